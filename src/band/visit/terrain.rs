//! The cells around a watcher that it is told of.

use super::Visit;
use crate::{
    geometry::Gid,
    world::{Terrain, WaitingCell},
};

impl Visit<'_> {
    /// Drafts the cells that the watcher has left, and gives its terrain with the new cells waiting.
    #[inline]
    pub(super) fn survey_terrain(&mut self) -> Option<Terrain> {
        let (is, old, grid) =
            (self.watcher.properties, self.old.terrain(), &self.watcher.rules.grid);
        let reach = is.terrain.filter(|_| is.is_told());
        if reach.is_none() && old.is_none() {
            return None;
        }
        let area = reach.map(|cells| {
            grid.around(grid.cell_of(self.world.now.body(self.watcher.slot).gid), cells)
        });
        let kept =
            old.filter(|old| self.goes_on && old.space == is.space && old.former_columns.is_none());
        if let Some(kept) = kept.filter(|kept| Some(&kept.area) == area.as_ref()) {
            return Some(kept.clone());
        }
        let stays = |gid| {
            kept.is_some() && area.as_ref().is_some_and(|area| area.contains(grid.cell_of(gid)))
        };
        let told = old.into_iter().flat_map(|old| old.told(grid.cells_x()));
        self.work.draft.cells_left.extend(told.filter(|&gid| !stays(gid)));

        let area = area?;
        let waiting = area.cells().filter_map(|cell| match kept {
            Some(kept) if kept.area.contains(cell) => {
                kept.waiting_place(grid.gid(cell)).map(|place| kept.waiting[place])
            }
            _ => Some(WaitingCell { gid: grid.gid(cell), since: self.world.tick() as u32 }),
        });
        Some(Terrain { space: is.space, waiting: waiting.collect(), area, former_columns: None })
    }

    /// A cell's squared distance is flat, and from the watcher itself to the cell's centre.
    pub(super) fn cell_distance_squared(&self, gid: Gid) -> f32 {
        let grid = &self.watcher.rules.grid;
        self.watcher.point.at.distance_squared(grid.centre(grid.cell_of(gid)))
    }
}
