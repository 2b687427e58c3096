//! The targets that no watcher's cover allows for, in one tick: those that have just come, changed
//! or sprinted.

use super::{scatter::Scatter, tiling::Tiling};
use crate::{
    band::{bodies::Bodies, body::flag, renumbering::Local},
    collections::{bits::Bits, lazy::Lazy},
    geometry::{Area, Extent, Site},
};

const SPACES: u32 = 1 << 12;

/// Each half is made for the first watcher that asks.
#[derive(Default)]
pub(in crate::band) struct Arrivals {
    /// With the spaces that have any, as far as their last bits tell.
    by_tile: Lazy<(Scatter<Local>, Bits)>,
    by_cell: Lazy<Scatter<Local>>,
}

impl Arrivals {
    /// Before each tick.
    pub fn expire(&mut self) {
        self.by_tile.expire();
        self.by_cell.expire();
    }
}

pub(in crate::band) struct ArrivalIndex<'a> {
    pub bodies: &'a Bodies,
    pub sprinters: &'a [Local],
    pub arrivals: &'a Arrivals,
}

impl ArrivalIndex<'_> {
    fn flagged(&self, flags: u32) -> impl Iterator<Item = Local> {
        self.bodies.recorded().iter().copied().filter(move |&it| self.bodies[it].has(flags))
    }

    fn by_tile(&self, tiling: &Tiling) -> &(Scatter<Local>, Bits) {
        self.arrivals.by_tile.get(|(by_tile, spaces)| {
            spaces.clear();
            let placed = |local| {
                let now = self.bodies.now(local)?;
                spaces.insert(now.space % SPACES);
                Some((Site { space: now.space, cell: tiling.tile_at(now.point.at) }, local))
            };
            let arrivals = self.flagged(flag::CHANGED).chain(self.sprinters.iter().copied());
            by_tile.refill(arrivals.filter_map(placed));
        })
    }

    /// For radius views. False for most spaces that have none.
    pub fn any_in(&self, tiling: &Tiling, space: u32) -> bool {
        self.by_tile(tiling).1.contains(space % SPACES)
    }

    /// For radius views.
    pub fn near(&self, tiling: &Tiling, space: u32, extent: Extent, found: &mut Vec<Local>) {
        let (by_tile, _) = self.by_tile(tiling);
        by_tile.visit(space, &tiling.covering(extent), |&local| {
            found.extend(extent.contains(self.bodies[local].point.at).then_some(local));
        });
    }

    /// For views of cells, to which a change of cell is an arrival too.
    pub fn in_cells(&self, space: u32, area: &Area, found: &mut Vec<Local>) {
        let by_cell = self.arrivals.by_cell.get(|by_cell| {
            let placed = |local| Some((self.bodies.now(local)?.site(), local));
            by_cell.refill(self.flagged(flag::CHANGED | flag::CROSSED).filter_map(placed));
        });
        by_cell.visit(space, area, |&local| found.push(local));
    }
}
