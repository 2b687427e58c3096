//! A restart under other settings. Who saw whom stays as it was, and the next tick does the rest.

use super::{
    Entity, Oracle, Setup,
    client::{Owed, State},
};
use std::sync::Arc;

impl Oracle {
    /// Gives whether `setup` has room for every entity. If not, nothing changes.
    pub fn retune(&mut self, setup: &Setup) -> bool {
        let (old, mut world) = (self.world.setup.clone(), self.world.clone());
        world.setup = setup.clone();
        let fits = |entity: &Entity| {
            setup.clamped(entity.at) == entity.at && world.is_valid(&entity.properties)
        };
        if !world.entities.values().all(fits) {
            return false;
        }
        let is_same_grid = (&old.x, &old.y) == (&setup.x, &setup.y);
        world.is_regridded |= !is_same_grid;
        for entity in world.entities.values_mut() {
            if !(is_same_grid && setup.keeps(entity.cell, entity.at)) {
                entity.cell = setup.cell_at(entity.at);
            }
        }
        self.world = world;

        let last = Arc::make_mut(&mut self.last);
        last.reasons = None;
        if !setup.report_watched {
            last.watched.clear();
        }
        if !setup.report_moves || old.tiers != setup.tiers {
            self.hand_over_moves(&old);
        }
        true
    }

    /// Owes the moves that the `old` tiers held back, or cancels all moves if none are reported now.
    fn hand_over_moves(&mut self, old: &Setup) {
        let last = Arc::make_mut(&mut self.last);
        for (watcher, client) in &mut last.clients {
            let hears_news = last.entities[watcher].hears_news();
            for pair in client.pairs.iter_mut().filter(|_| hears_news) {
                let State::Told { owed, .. } = &mut pair.state else { continue };
                let is_unsent = last.entities[&pair.id].unsent & old.largest_every() != 0;
                *owed = match self.world.setup.report_moves {
                    true => Owed::add(*owed, last.number + 1, is_unsent, 0),
                    false => owed.and_then(|owed| Owed::add(None, owed.since, false, owed.fields)),
                };
            }
        }
        for entity in self.world.entities.values_mut().chain(last.entities.values_mut()) {
            entity.unsent = 0;
        }
    }
}
