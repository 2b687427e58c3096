//! The directory to and from an [`Image`].

use super::{Directory, Listener};
use crate::{
    band::{
        Held, Holder,
        protocol::{ProfileId, Shift, Slot, State},
    },
    buffers::{self, Map},
    model::image::{EntityImage, Image, Pair, Placed},
};
use std::sync::Arc;

/// New bands are loaded from the finished directory.
struct NoBands;

impl Listener for NoBands {
    fn is_listening(&self) -> bool {
        false
    }

    fn shifted(&mut self, _: ProfileId, _: u32, _: Shift) {}
}

impl Directory {
    /// Those that were there at the last tick come first, so [`Self::fill`] gives each entity its
    /// place in the image as its slot.
    pub fn image(&self, tick: u64, held: &[Arc<Held>], wakers: impl Fn(Slot) -> u32) -> Image {
        let mut image = Image { tick, ..Image::default() };
        let mut profile_places = Map::default();
        let mut places = vec![0; self.table.rows().len()];
        for existed in [true, false] {
            for slot in 0..places.len() as Slot {
                let record = self.record(slot);
                if record.old.is_some() != existed || record.states().next().is_none() {
                    continue;
                }
                let mut placed = |state: State| {
                    let profile = *profile_places.entry(state.profile).or_insert_with(|| {
                        image.profiles.push(self.profile(&state).properties);
                        image.profiles.len() as u32 - 1
                    });
                    Placed { at: state.at, gid: self.rules.grid.gid(state.cell), profile }
                };
                let (old, new) = (record.old.map(&mut placed), record.new.map(&mut placed));
                let refreshed = self
                    .jump_number(slot)
                    .is_some_and(|number| self.pending[number as usize].refreshed);
                places[slot as usize] = image.entities.len() as u32;
                let (id, last_move) = (record.id, record.last_move);
                image.entities.push(EntityImage {
                    id,
                    old,
                    new,
                    refreshed,
                    last_move,
                    wakers: wakers(slot),
                });
            }
        }
        let pair = |watcher: Slot, target: Slot| Pair {
            watcher: places[watcher as usize],
            target: places[target as usize],
        };
        for (&watcher, list) in self.follows.lists() {
            image.old_follows.extend(list.iter().map(|followed| pair(watcher, followed.slot)));
        }
        image.follows.extend(self.follows.pairs().map(|(watcher, target)| pair(watcher, target)));
        for (holder, targets) in held.iter().flat_map(|held| held.iter()) {
            // Only a faulty remote band holds a slot that doesn't exist.
            let known = targets.iter().filter(|&&target| (target as usize) < places.len());
            image.held.extend(known.map(|&target| pair(holder.slot, target)));
        }
        for pairs in [&mut image.old_follows, &mut image.follows, &mut image.held] {
            pairs.sort_unstable();
        }
        image
    }

    /// Fills an empty directory from a sound image: first the last tick, then what came after it.
    pub fn fill(&mut self, image: &Image) -> Held {
        let entities = || (0..).zip(&image.entities);
        for (_, entity) in entities() {
            if let Some(old) = entity.old {
                let (slot, state) = (self.table.insert(entity.id), self.acquire(image, old));
                self.jump_to(slot, state);
            }
        }
        for &Pair { watcher, target } in &image.old_follows {
            self.follows.begin(watcher, target);
        }
        self.unsent.clear();
        self.commit(image.tick, &self.follows.changed_lists(&self.table), true);
        let mut held = Held::default();
        for pairs in image.held.chunk_by(|a, b| a.watcher == b.watcher) {
            pairs.iter().for_each(|pair| held.hold(pair.target));
            let watcher = pairs[0].watcher;
            held.finish(Holder::new(watcher, self.site(&self.table.present(watcher))));
        }

        for (slot, entity) in entities() {
            if self.rules.has_tiers() {
                *buffers::entry(&mut self.last_moves, slot as usize, 0) = entity.last_move;
            }
            match (entity.old, entity.new.map(|new| self.acquire(image, new))) {
                (Some(_), Some(new)) => {
                    let before = self.table.present(slot).profile;
                    self.change(slot, new, &mut NoBands);
                    self.profiles.release(before);
                }
                (None, Some(new)) => {
                    self.table.insert(entity.id);
                    self.jump_to(slot, new);
                }
                (_, None) => self.remove(slot),
            }
            if entity.refreshed {
                self.begin_jump(slot).refreshed = true;
            }
        }
        for &Pair { watcher, target } in
            image.old_follows.iter().filter(|pair| image.follows.binary_search(pair).is_err())
        {
            self.follows.end(watcher, target);
            self.begin_jump(watcher);
        }
        for &Pair { watcher, target } in &image.follows {
            if self.follows.begin(watcher, target) {
                self.begin_jump(watcher);
            }
        }
        held
    }

    fn acquire(&mut self, image: &Image, placed: Placed) -> State {
        State {
            at: placed.at,
            cell: self.rules.grid.cell(placed.gid).expect("the image is sound"),
            profile: self.profiles.acquire(&image.profiles[placed.profile as usize], &self.rules),
        }
    }
}
