//! Which places of a list have changed sides in this tick.

use crate::collections::{bits::ones, buffers};
use std::mem;

/// A bit for each target that it saw and that is now out of sight, and for each other one that is in
/// sight. So they are a list's net change. None is set between one watcher and the next.
#[derive(Default)]
pub(super) struct Flips(Vec<u64>);

impl Flips {
    pub fn make_room(&mut self, last_place: usize) {
        buffers::entry(&mut self.0, last_place / 64, 0);
    }

    #[inline(always)]
    pub fn flip_if(&mut self, place: usize, flips: bool) {
        self.0[place / 64] ^= u64::from(flips) << (place % 64);
    }

    /// Shows `found` those from `first` on in a list of `len`, in rising order.
    #[inline(always)]
    pub fn for_each(&self, first: usize, len: usize, mut found: impl FnMut(usize)) {
        let mut open = u64::MAX << (first % 64);
        for word in first / 64..len.div_ceil(64) {
            for bit in ones(self.0[word] & mem::replace(&mut open, u64::MAX)) {
                found(64 * word + bit as usize);
            }
        }
    }

    /// Moves them all to `places`, in rising order.
    #[inline(always)]
    pub fn drain_into(&mut self, len: usize, places: &mut Vec<u32>) {
        places.clear();
        for (word, bits) in (0..).zip(&mut self.0[..len.div_ceil(64)]) {
            ones(mem::take(bits)).for_each(|bit| places.push(64 * word + bit));
        }
    }
}
