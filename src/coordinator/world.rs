//! All that the coordinator knows of the world, bands aside.

use super::{groups::Groups, ledger::Ledger, retuned::Retuned, sights::Sights};
use crate::{
    band::protocol::Known,
    geometry::Site,
    model::{
        dump::{CellDump, WorldDump},
        error::Error,
        events::Columns,
        rules::Rules,
    },
    partition::Layout,
    table::{Slot, Table, When},
};

pub(super) struct World {
    /// The number of the last tick.
    pub tick: u64,
    pub table: Table,
    pub groups: Groups,
    pub sights: Sights,
    pub ledger: Ledger,
    pub retuned: Option<Retuned>,
}

impl World {
    pub fn new(rules: Rules, max_entities: usize, has_short_cut: bool) -> Self {
        let (groups, sights, ledger) = Default::default();
        Self {
            tick: 0,
            table: Table::new(rules, max_entities, has_short_cut),
            groups,
            sights,
            ledger,
            retuned: None,
        }
    }

    #[inline]
    pub fn known(&self, slot: Slot) -> Known {
        Known {
            slot,
            id: self.table.entities.id(slot),
            old_depth: self.table.ties.depth(slot, When::LastTick),
        }
    }

    /// Those of a page that has positions.
    pub fn all_columns(&self) -> Columns {
        let Table { rules, entities, .. } = &self.table;
        Columns { positions: true, heights: entities.has_heights, spaces: rules.view.report_jumps }
    }

    /// Those of a tick's pages.
    pub fn columns(&self) -> Columns {
        if self.table.rules.gives_positions() { self.all_columns() } else { Columns::default() }
    }

    fn members_by_site(&self) -> Vec<(Site, u64)> {
        let entities = &self.table.entities;
        let placed = |slot| Some((entities.now(slot)?.site(), entities.id(slot)));
        let mut members: Vec<_> = entities.slots().filter_map(placed).collect();
        members.sort_unstable();
        members
    }

    pub fn dump(&self, layout: &Layout) -> WorldDump {
        let (grid, members) = (&self.table.rules.grid, self.members_by_site());
        let cells = members.chunk_by(|a, b| a.0 == b.0).map(|members| {
            let (Site { space, cell }, members) =
                (members[0].0, members.iter().map(|it| it.1).collect());
            CellDump { gid: grid.gid(cell), space, bounds: grid.bounds_of(cell), members }
        });
        let bands = (0..layout.bands()).map(|band| layout.borders.rows(band)).collect();
        WorldDump { grid: grid.clone(), bands, cells: cells.collect() }
    }

    pub fn too_many_events(&self, limit: u64) -> Error {
        let members = self.members_by_site();
        match members.chunk_by(|a, b| a.0 == b.0).max_by_key(|cell| cell.len()) {
            Some(crowd @ &[(Site { space, cell }, _), ..]) => {
                let gid = self.table.rules.grid.gid(cell);
                Error::TooManyEvents { limit, gid, space, entities: crowd.len() }
            }
            _ => Error::failed("a band had too many enters in an empty world"),
        }
    }
}
