//! The targets that no watcher's cover allows for, in one tick: those that have just come, changed
//! or sprinted.

use super::{scatter::Scatter, tiling::Tiling};
use crate::{
    band::{bodies::Bodies, body::flag, renumbering::Local},
    collections::bits::Bits,
    geometry::{Area, Extent, Site},
};
use std::cell::OnceCell;

const SPACES: u32 = 1 << 12;

/// Each half is made for the first watcher that asks.
pub(in crate::band) struct ArrivalIndex<'a> {
    bodies: &'a Bodies,
    sprinters: &'a [Local],
    /// With the spaces that have any, as far as their last bits tell.
    by_tile: OnceCell<(Scatter<Local>, Bits)>,
    by_cell: OnceCell<Scatter<Local>>,
}

impl<'a> ArrivalIndex<'a> {
    pub fn new(bodies: &'a Bodies, sprinters: &'a [Local]) -> Self {
        Self { bodies, sprinters, by_tile: OnceCell::new(), by_cell: OnceCell::new() }
    }

    fn flagged(&self, flags: u32) -> impl Iterator<Item = Local> {
        self.bodies.recorded().iter().copied().filter(move |&it| self.bodies[it].has(flags))
    }

    /// For radius views.
    pub fn near(&self, tiling: &Tiling, space: u32, extent: Extent, found: &mut Vec<Local>) {
        let (by_tile, spaces) = self.by_tile.get_or_init(|| {
            let mut spaces = Bits::default();
            let placed = |local| {
                let now = self.bodies.now(local)?;
                spaces.insert(now.space % SPACES);
                Some((Site { space: now.space, cell: tiling.tile_at(now.point.at) }, local))
            };
            let arrivals = self.flagged(flag::CHANGED).chain(self.sprinters.iter().copied());
            (arrivals.filter_map(placed).collect(), spaces)
        });
        if !spaces.contains(space % SPACES) {
            return;
        }
        by_tile.visit(space, &tiling.covering(extent), |&local| {
            found.extend(extent.contains(self.bodies[local].point.at).then_some(local));
        });
    }

    /// For views of cells, to which a change of cell is an arrival too.
    pub fn in_cells(&self, space: u32, area: &Area, found: &mut Vec<Local>) {
        let by_cell = self.by_cell.get_or_init(|| {
            let placed = |local| Some((self.bodies.now(local)?.site(), local));
            self.flagged(flag::CHANGED | flag::CROSSED).filter_map(placed).collect()
        });
        by_cell.visit(space, area, |&local| found.push(local));
    }
}
