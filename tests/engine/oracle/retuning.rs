//! A restart under other settings. Who saw whom stays as it was, and the next tick does the rest.

use super::{Oracle, Setup};
use std::sync::Arc;

impl Oracle {
    /// Gives whether `setup` has room for every entity. If not, nothing changes.
    pub fn retune(&mut self, setup: &Setup) -> bool {
        let (old, mut world) = (self.world.setup.clone(), self.world.clone());
        world.setup = setup.clone();
        let mut entities = world.entities.values();
        if !entities.all(|it| setup.clamped(it.at) == it.at && world.is_valid(&it.properties)) {
            return false;
        }
        let is_same_grid = (&old.x, &old.y) == (&setup.x, &setup.y);
        for entity in world.entities.values_mut() {
            if !(is_same_grid && setup.keeps(entity.cell, entity.at)) {
                entity.cell = setup.cell_at(entity.at);
            }
        }
        (self.world, self.causes) = (world, None);

        let last = Arc::make_mut(&mut self.last);
        if !setup.report_watched {
            last.watched.clear();
        }
        let largest = old.tiers.iter().map(|tier| tier.every.into()).max().unwrap_or(1);
        let has_other_tiers = old.report_moves && old.tiers != setup.tiers;
        for (watcher, sight) in &mut last.sights {
            for sighted in sight {
                let is_turn = |tick: u64| tick.wrapping_add(sighted.id).is_multiple_of(largest);
                let moved_in = last.entities[&sighted.id].moved_in;
                let has_had_no_turn = moved_in.is_some_and(|it| !(it..=last.number).any(is_turn));
                let hears_moves = last.entities[watcher].properties.moves;
                if !setup.report_moves {
                    sighted.cancel_move();
                } else if has_other_tiers && has_had_no_turn && hears_moves {
                    sighted.owe_move(last.number + 1);
                }
            }
        }
        self.had_any_outside |= last.entities.values().any(|it| setup.clamped(it.at) != it.at);
        true
    }

    /// Whether a retune since the last tick has left a position of that tick outside the world.
    pub fn had_any_outside(&self) -> bool {
        self.had_any_outside
    }
}
