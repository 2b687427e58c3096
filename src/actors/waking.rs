//! Counts each entity's watchers, for `report_watched`.

use super::directory::{BLOCK, Directory};
use crate::{
    EntityId,
    band::protocol::{Side, Slot},
    bits::Bits,
    buffers,
    model::{image::Image, tick::TickData},
    prefetch::prefetch,
};

#[derive(Default)]
pub(super) struct Wakers {
    /// By slot: how many watchers with `wakes` see it.
    counts: Vec<u32>,
    /// The slots whose counts this tick has changed, each with whether it was watched before.
    changed: Vec<(Slot, bool)>,
    is_changed: Bits,
    /// Wait to be looked up together.
    uncounted: Vec<Gain>,
}

struct Gain {
    target: EntityId,
    /// Negative for leaves.
    watchers: i32,
}

impl Wakers {
    pub fn from_image(image: &Image) -> Self {
        let any =
            image.entities.iter().rposition(|entity| entity.wakers > 0).map_or(0, |last| last + 1);
        Self {
            counts: image.entities[..any].iter().map(|entity| entity.wakers).collect(),
            ..Self::default()
        }
    }

    pub fn of(&self, slot: Slot) -> u32 {
        self.counts.get(slot as usize).copied().unwrap_or(0)
    }

    /// Counts `watchers` out of the targets that they saw, or into those that they see.
    pub fn count(
        &mut self,
        directory: &Directory,
        side: Side,
        targets: &[EntityId],
        watchers: u32,
    ) {
        let watchers = if side == Side::Old { -(watchers as i32) } else { watchers as i32 };
        for &target in targets {
            self.uncounted.push(Gain { target, watchers });
            if self.uncounted.len() == BLOCK {
                self.settle(directory);
            }
        }
    }

    fn settle(&mut self, directory: &Directory) {
        let slots = &mut [0; BLOCK][..self.uncounted.len()];
        directory.table.find_all(&self.uncounted, |gain| gain.target, slots);
        slots.iter().for_each(|&slot| prefetch(&self.counts, slot as usize));
        for (Gain { target, watchers }, &slot) in self.uncounted.drain(..).zip(&*slots) {
            let slot =
                directory.removed.get(&target).filter(|_| watchers < 0).map_or(slot, |&old| old);
            // Only a faulty remote band names an entity that isn't known.
            if slot as usize >= directory.table.rows().len() {
                continue;
            }
            let count = buffers::entry(&mut self.counts, slot as usize, 0);
            if self.is_changed.insert(slot) {
                self.changed.push((slot, *count > 0));
            }
            *count = count.wrapping_add_signed(watchers);
        }
    }

    pub fn report(&mut self, directory: &Directory, tick: &mut TickData) {
        self.settle(directory);
        for &(slot, was_watched) in &self.changed {
            self.is_changed.remove(slot);
            match (was_watched, self.counts[slot as usize] > 0) {
                (true, false) => tick.unwatched.push(directory.table[slot].id),
                (false, true) => tick.watched.push(directory.table[slot].id),
                _ => {}
            }
        }
        buffers::recycle(&mut self.changed);
    }
}
