//! From a key to its row in some table, in one cache line whose address follows from the key. A loop can
//! have that line fetched ahead, which no general hash table allows.

use super::{buffers::Map, prefetch::prefetch};
use std::{hash::BuildHasher, mem};

/// A row beyond any table.
pub(crate) const NO_ROW: u32 = u32::MAX;

/// An entry has one more than a row in its low bits, and a *print* of the key in the rest. It is 0 if
/// it is free. No two of a bucket have the same print.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Bucket([u32; 8]);

/// With this many to a bucket, fewer than one in a hundred spill.
const ROWS_PER_BUCKET: usize = 4;

/// It keeps no keys, so its answers are guesses that the table has to check.
#[derive(Default)]
pub(crate) struct KeyIndex {
    buckets: Vec<Bucket>,
    row_bits: u32,
    len: usize,
    /// Those that found their bucket full, or their print in it.
    spilled: Map<u64, u32>,
}

impl KeyIndex {
    /// An empty one for the rows below `end`.
    pub fn with_room(end: usize) -> Self {
        let buckets = vec![Bucket::default(); end.div_ceil(ROWS_PER_BUCKET)];
        let row_bits = (ROWS_PER_BUCKET * buckets.len() + 1).next_power_of_two() as u32 - 1;
        Self { buckets, row_bits, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// A key's bucket and its print.
    #[inline(always)]
    fn place(&self, key: u64) -> (usize, u32) {
        let hash = self.spilled.hasher().hash_one(key);
        ((((hash >> 32) * self.buckets.len() as u64) >> 32) as usize, hash as u32 & !self.row_bits)
    }

    #[inline(always)]
    pub fn prefetch(&self, key: u64) {
        prefetch(&self.buckets, self.place(key).0);
    }

    /// The key's row, unless it has [spilled](Self::spilled) or has none. Then another key's, or [`NO_ROW`].
    #[inline(always)]
    pub fn guess(&self, key: u64) -> u32 {
        let (bucket, print) = self.place(key);
        let Some(Bucket(entries)) = self.buckets.get(bucket) else { return NO_ROW };
        let if_its = |&entry: &u32| entry * u32::from(entry & !self.row_bits == print);
        (entries.iter().map(if_its).fold(0, |all, it| all | it) & self.row_bits).wrapping_sub(1)
    }

    #[inline(never)]
    pub fn spilled(&self, key: u64) -> Option<u32> {
        self.spilled.get(&key).copied()
    }

    /// Of a key that it lacks. `key_of` gives those of the rows that it has.
    pub fn insert(&mut self, key: u64, row: u32, key_of: impl Fn(u32) -> u64) {
        if row as usize >= ROWS_PER_BUCKET * self.buckets.len() {
            let old = mem::replace(self, Self::with_room((row + row / 2 + 1) as usize));
            let entries = old.buckets.iter().flat_map(|it| it.0).filter(|&entry| entry != 0);
            let rows = entries.map(|entry| (entry & old.row_bits) - 1);
            rows.chain(old.spilled.into_values()).for_each(|row| self.put(key_of(row), row));
        }
        self.put(key, row);
    }

    fn put(&mut self, key: u64, row: u32) {
        let ((bucket, print), is_print_new) = (self.place(key), self.guess(key) == NO_ROW);
        match self.buckets[bucket].0.iter_mut().find(|entry| **entry == 0 && is_print_new) {
            Some(entry) => *entry = print | (row + 1),
            None => _ = self.spilled.insert(key, row),
        }
        self.len += 1;
    }

    /// Of a key that it has, with its row.
    pub fn remove(&mut self, key: u64, row: u32) {
        let (bucket, print) = self.place(key);
        match self.buckets[bucket].0.iter_mut().find(|entry| **entry == print | (row + 1)) {
            Some(entry) => *entry = 0,
            None => _ = self.spilled.remove(&key),
        }
        self.len -= 1;
    }
}
