//! The cells around a watcher.

use super::{Entity, World};
use std::collections::BTreeMap;

/// For each gid, the tick since which the cell has waited, or `None` once it is told.
#[derive(Clone, Default)]
pub struct Terrain(BTreeMap<u32, Option<u64>>);

impl Terrain {
    pub fn told(&self) -> impl Iterator<Item = u32> {
        self.0.iter().filter(|(_, since)| since.is_none()).map(|(&gid, _)| gid)
    }

    /// Each gid that waits, and since when.
    pub fn waiting(&self) -> impl Iterator<Item = (u32, u64)> {
        self.0.iter().filter_map(|(&gid, &since)| Some((gid, since?)))
    }

    pub fn waits(&self, gid: u32) -> bool {
        matches!(self.0.get(&gid), Some(Some(_)))
    }

    /// Gives the tick since which the cell had waited, if it did.
    pub fn tell(&mut self, gid: u32) -> Option<u64> {
        self.0.get_mut(&gid)?.take()
    }

    /// The terrain in tick `number` before any cell is told, and the gids that are left.
    pub fn next(&self, watcher: &Entity, world: &World, number: u64) -> (Self, Vec<u32>) {
        let starts_anew = watcher.has_changed_space() || world.is_regridded;
        let state = |gid: u32| match self.0.get(&gid) {
            Some(&old) if !starts_anew => (gid, old),
            _ => (gid, Some(number)),
        };
        let next = match watcher.properties.terrain.filter(|_| watcher.is_told()) {
            Some(k) => Self(world.gids_around(watcher, k).into_iter().map(state).collect()),
            None => Self::default(),
        };
        let left = self.told().filter(|gid| starts_anew || !next.0.contains_key(gid)).collect();
        (next, left)
    }
}

impl World {
    /// The cells at most `k` from an entity's own, by rising gid.
    pub fn gids_around(&self, entity: &Entity, k: u32) -> Vec<u32> {
        let near = |own: u32, cells: u32| own.saturating_sub(k)..cells.min(own + k + 1);
        let (setup, [column, row]) = (&self.setup, entity.cell);
        let of_row = |row| near(column, setup.x.cells).map(move |column| setup.gid([column, row]));
        near(row, setup.y.cells).flat_map(of_row).collect()
    }
}
