//! All that the coordinator knows of the world, bands aside.

use super::sights::Sights;
use crate::{
    geometry::Site,
    model::{
        dump::{CellDump, WorldDump},
        error::Error,
        rules::Rules,
    },
    partition::Layout,
    table::Table,
};

pub(super) struct World {
    /// The number of the last tick.
    pub tick: u64,
    pub table: Table,
    pub sights: Sights,
}

impl World {
    pub fn new(rules: Rules, max_entities: usize) -> Self {
        Self { tick: 0, table: Table::new(rules, max_entities), sights: Sights::default() }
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
