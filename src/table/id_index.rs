//! From an id to its slot, in one cache line whose address follows from the id. A loop can have that
//! line fetched ahead, which no general hash table allows.

use super::rows::{Slot, UNKNOWN};
use crate::{
    collections::{buffers::Map, prefetch::prefetch},
    model::EntityId,
};
use std::hash::BuildHasher;

/// An entry has one more than a slot in its low bits, and a *print* of the id in the rest. It is 0 if
/// it is free. No two of a bucket have the same print.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Bucket([u32; 8]);

/// With this many to a bucket, fewer than one in a hundred spill.
const SLOTS_PER_BUCKET: usize = 4;

/// It keeps no ids, so its answers are guesses that the caller checks.
#[derive(Default)]
pub(super) struct IdIndex {
    buckets: Vec<Bucket>,
    slot_bits: u32,
    /// Those that found their bucket full, or their print in it.
    spilled: Map<EntityId, Slot>,
}

impl IdIndex {
    /// An empty one for the slots below `end`.
    pub fn with_room(end: usize) -> Self {
        let buckets = vec![Bucket::default(); end.div_ceil(SLOTS_PER_BUCKET)];
        let slot_bits = (SLOTS_PER_BUCKET * buckets.len() + 1).next_power_of_two() as u32 - 1;
        Self { buckets, slot_bits, spilled: Map::default() }
    }

    pub fn has_room_for(&self, slot: Slot) -> bool {
        (slot as usize) < SLOTS_PER_BUCKET * self.buckets.len()
    }

    /// An id's bucket and its print.
    #[inline(always)]
    fn place(&self, id: EntityId) -> (usize, u32) {
        let hash = self.spilled.hasher().hash_one(id);
        ((((hash >> 32) * self.buckets.len() as u64) >> 32) as usize, hash as u32 & !self.slot_bits)
    }

    #[inline(always)]
    pub fn prefetch(&self, id: EntityId) {
        prefetch(&self.buckets, self.place(id).0);
    }

    /// The id's slot, unless it has [spilled](Self::spilled) or has none. Then any slot, or [`UNKNOWN`].
    #[inline(always)]
    pub fn guess(&self, id: EntityId) -> Slot {
        let (bucket, print) = self.place(id);
        let Some(Bucket(entries)) = self.buckets.get(bucket) else { return UNKNOWN };
        let if_its = |&entry: &u32| entry * u32::from(entry & !self.slot_bits == print);
        (entries.iter().map(if_its).fold(0, |all, it| all | it) & self.slot_bits).wrapping_sub(1)
    }

    #[inline(never)]
    pub fn spilled(&self, id: EntityId) -> Option<Slot> {
        self.spilled.get(&id).copied()
    }

    /// Of an id that it lacks, and a slot that it [has room for](Self::has_room_for).
    pub fn insert(&mut self, id: EntityId, slot: Slot) {
        let ((bucket, print), is_print_new) = (self.place(id), self.guess(id) == UNKNOWN);
        match self.buckets[bucket].0.iter_mut().find(|entry| **entry == 0 && is_print_new) {
            Some(entry) => *entry = print | (slot + 1),
            None => _ = self.spilled.insert(id, slot),
        }
    }

    /// Of an id that it has, with its slot.
    pub fn remove(&mut self, id: EntityId, slot: Slot) {
        let (bucket, print) = self.place(id);
        match self.buckets[bucket].0.iter_mut().find(|entry| **entry == print | (slot + 1)) {
            Some(entry) => *entry = 0,
            None => _ = self.spilled.remove(&id),
        }
    }
}
