//! The lists and tables that a visit works in.

use crate::{
    collections::buffers::lengthen,
    world::{Deferred, Flags, Slot},
};
use fearless_simd::{Level, dispatch};

bitflags::bitflags! {
    /// What the visit in hand knows of an entity.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct Mark: u8 {
        /// The watcher stored it at the last tick.
        const STORED = 1;
        /// It was in sight at the last tick. A shared target may lack this mark.
        const SAW = 2;
        /// It has been dealt with. What the view admits gets this mark only if a later step needs it.
        const TAKEN = 4;
        /// It is in sight only because it is shared, and so isn't to be stored.
        const SHARED = 8;
        /// It needs a closer look than a target that merely stays in sight.
        const EVENTFUL = 16;
    }
}

/// A [`Mark`] for each slot.
#[derive(Default)]
pub(super) struct Marks(pub Vec<Mark>);

impl Marks {
    pub fn lengthen(&mut self, slots: usize) {
        lengthen(&mut self.0, slots, Mark::empty);
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Mark {
        self.0[slot as usize]
    }

    #[inline(always)]
    pub fn has(&self, slot: Slot, mark: Mark) -> bool {
        self.get(slot).intersects(mark)
    }

    #[inline(always)]
    pub fn set(&mut self, slot: Slot, mark: Mark) {
        self.0[slot as usize] = mark;
    }

    #[inline(always)]
    pub fn add(&mut self, slot: Slot, mark: Mark) {
        self.0[slot as usize] |= mark;
    }

    #[inline(always)]
    pub fn take(&mut self, slot: Slot) -> Mark {
        std::mem::take(&mut self.0[slot as usize])
    }
}

const LANES: usize = 16;

/// The targets in sight, as columns. These are always longer than the list, by enough for vector code.
#[derive(Default)]
pub(super) struct Sighted {
    len: usize,
    slots: Vec<Slot>,
    /// Squared.
    distances: Vec<f32>,
    flags: Vec<Flags>,
    /// Every flag that any target has had.
    pub any_flags: Flags,
}

/// The unused part of each column.
pub(super) struct Room<'a> {
    pub slots: &'a mut [Slot],
    pub distances: &'a mut [f32],
    pub flags: &'a mut [Flags],
}

impl Sighted {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn slots(&self) -> &[Slot] {
        &self.slots[..self.len]
    }

    #[inline(always)]
    pub fn distances(&self) -> &[f32] {
        &self.distances[..self.len]
    }

    #[inline(always)]
    pub fn flags(&self) -> &[Flags] {
        &self.flags[..self.len]
    }

    #[inline]
    pub fn clear(&mut self) {
        (self.len, self.any_flags) = (0, Flags::empty());
    }

    /// Room for `count` more, of which [`Self::commit`] then keeps some.
    #[inline(always)]
    pub fn room(&mut self, count: usize) -> Room<'_> {
        let places = self.len..self.len + count;
        if self.slots.len() < places.end + LANES {
            self.grow(2 * (places.end + LANES));
        }
        Room {
            slots: &mut self.slots[places.clone()],
            distances: &mut self.distances[places.clone()],
            flags: &mut self.flags[places],
        }
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        self.slots.resize(len, 0);
        self.distances.resize(len, 0.0);
        self.flags.resize(len, Flags::empty());
    }

    #[inline(always)]
    pub fn commit(&mut self, count: usize, any_flags: Flags) {
        self.len += count;
        self.any_flags |= any_flags;
    }

    #[inline(always)]
    pub fn push(&mut self, slot: Slot, distance_squared: f32, flags: Flags) {
        let room = self.room(1);
        (room.slots[0], room.distances[0], room.flags[0]) = (slot, distance_squared, flags);
        self.commit(1, flags);
    }

    /// The last target takes the place of this one.
    #[inline]
    pub fn swap_remove(&mut self, place: usize) {
        self.len -= 1;
        self.slots[place] = self.slots[self.len];
        self.distances[place] = self.distances[self.len];
        self.flags[place] = self.flags[self.len];
    }

    /// Gives each target another distance.
    pub fn remeasure(&mut self, measure: impl Fn(Slot, f32) -> f32) {
        for (&slot, distance) in self.slots[..self.len].iter().zip(&mut self.distances) {
            *distance = measure(slot, *distance);
        }
    }

    /// Leaves each target the flag `DUE` only if its move is due in the ring that it is in.
    #[inline]
    pub fn narrow_due(&mut self, level: Level, ring_ends: &[f32]) {
        let blocks = self.len.div_ceil(LANES);
        let distances = self.distances.as_chunks::<LANES>().0.iter().take(blocks);
        let blocks = distances.zip(self.flags.as_chunks_mut::<LANES>().0);
        dispatch!(level, _ => for (distances, flags) in blocks {
            let mut rings = [1_u32; LANES];
            for &end in ring_ends {
                for (ring, &distance) in rings.iter_mut().zip(distances) {
                    *ring += if distance > end { *ring } else { 0 };
                }
            }
            for (flags, ring) in flags.iter_mut().zip(rings) {
                *flags = Flags::from_bits_retain(flags.bits() & (ring | !Flags::DUE.bits()));
            }
        })
    }
}

/// One watcher's deferred events, which can be looked up by target.
#[derive(Default)]
pub(super) struct Records {
    all: Vec<Deferred>,
    /// By slot, a place in `all`. It counts only if the record there is of that slot, so nothing has
    /// to be cleared.
    places: Vec<u32>,
}

impl Records {
    #[inline]
    pub fn clear(&mut self) {
        self.all.clear();
    }

    #[inline]
    pub fn all(&self) -> &[Deferred] {
        &self.all
    }

    #[inline]
    pub fn get(&self, target: Slot) -> Option<&Deferred> {
        self.all
            .get(*self.places.get(target as usize)? as usize)
            .filter(|record| record.target == target)
    }

    #[inline]
    pub fn entry(&mut self, target: Slot) -> &mut Deferred {
        if self.get(target).is_none() {
            lengthen(&mut self.places, target as usize + 1, || 0);
            self.places[target as usize] = self.all.len() as u32;
            self.all.push(Deferred::of(target));
        }
        &mut self.all[self.places[target as usize] as usize]
    }
}
