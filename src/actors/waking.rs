//! Counts each entity's watchers, for `report_watched`.

use super::directory::Directory;
use crate::{
    EntityId,
    band::protocol::{Side, Slot},
    bits::Bits,
    buffers,
    model::{image::Image, tick::TickData},
};

#[derive(Default)]
pub(super) struct Wakers {
    /// By slot: how many watchers with `wakes` see it.
    counts: Vec<u32>,
    /// The slots whose counts this tick has changed, each with whether it was watched before.
    changed: Vec<(Slot, bool)>,
    is_changed: Bits,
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
        for &id in targets {
            let slot = if side == Side::Old {
                directory.old_slot_of(id)
            } else {
                directory.table.find(id)
            };
            // Only a faulty remote band names an entity that isn't known.
            let Some(slot) = slot else { continue };
            let count = buffers::entry(&mut self.counts, slot as usize, 0);
            if self.is_changed.insert(slot) {
                self.changed.push((slot, *count > 0));
            }
            *count = if side == Side::Old {
                count.wrapping_sub(watchers)
            } else {
                count.wrapping_add(watchers)
            };
        }
    }

    pub fn report(&mut self, directory: &Directory, tick: &mut TickData) {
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
