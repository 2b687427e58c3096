//! The held lists of one cell's watchers, while crossings change them. Most hold two or three
//! targets, so they are worked on a vector at a time, with no branch on their lengths.

use super::{
    columns::WIDTH,
    held::{Held, HeldIndex},
    kernel::MOST_WATCHERS,
    protocol::Slot,
};
use crate::buffers::push_if;
use fearless_simd::{prelude::*, u32x8};

/// Marks a slot that is no longer held. No slot is this large.
const RELEASED: Slot = 1 << 31;

#[derive(Default)]
pub(super) struct Margins {
    /// Each watcher has at least one. Spare lanes have every bit set.
    vectors: Vec<[Slot; WIDTH]>,
    /// Where each watcher's vectors start, and the last one's end.
    cuts: Vec<usize>,
    /// The targets that are newly held, each with its watcher.
    added: Vec<(u32, Slot)>,
    /// How many of those each watcher has.
    counts: [usize; MOST_WATCHERS],
    stored: usize,
}

impl Margins {
    #[inline(always)]
    pub fn load<S: Simd>(
        &mut self,
        simd: S,
        held: &HeldIndex,
        watchers: impl Iterator<Item = Slot>,
    ) {
        self.vectors.clear();
        self.added.clear();
        self.cuts.clear();
        self.cuts.push(0);
        (self.counts, self.stored) = ([0; MOST_WATCHERS], 0);
        let lanes = u32x8::simd_from(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        for watcher in watchers {
            let (targets, count) = held.padded(watcher);
            for first in (0..count.max(1)).step_by(WIDTH) {
                let vector = targets[first..].first_chunk().copied().unwrap_or_else(|| {
                    std::array::from_fn(|lane| targets.get(first + lane).copied().unwrap_or(0))
                });
                let is_own = lanes.simd_lt((count - first) as u32);
                let spare = u32x8::splat(simd, Slot::MAX);
                self.vectors.push(*is_own.select(u32x8::simd_from(simd, vector), spare));
            }
            self.cuts.push(self.vectors.len());
        }
    }

    /// Whether a watcher held `target` at the last tick. If so, it still does only if it `stays`.
    #[inline(always)]
    pub fn review<S: Simd>(&mut self, simd: S, watcher: u32, target: Slot, stays: bool) -> bool {
        let (watcher, mut was_held) = (watcher as usize, false);
        let verdict = u32x8::splat(simd, target | (RELEASED * u32::from(!stays)));
        for vector in &mut self.vectors[self.cuts[watcher]..self.cuts[watcher + 1]] {
            let slots = u32x8::simd_from(simd, *vector);
            let is_it = (slots & !RELEASED).simd_eq(target);
            was_held |= is_it.any_true();
            *vector = *is_it.select(verdict, slots);
        }
        was_held
    }

    #[inline(always)]
    pub fn add_if(&mut self, watcher: u32, target: Slot, wanted: bool) {
        push_if(&mut self.added, (watcher, target), wanted);
        self.counts[watcher as usize] += usize::from(wanted);
    }

    /// Comes after the last [`Self::add_if`].
    #[inline(always)]
    pub fn close(&mut self) {
        self.added.sort_by_key(|&(watcher, _)| watcher);
        // Padding, so that `store` can always copy two.
        self.added.extend([(0, 0); 2]);
    }

    /// Adds a watcher's new list to `held`: if it `keeps` any, what is left of the old one, and then
    /// what was added. Watchers must come in order.
    #[inline(always)]
    pub fn store<S: Simd>(&mut self, simd: S, watcher: usize, keeps: bool, held: &mut Held) {
        for &vector in &self.vectors[self.cuts[watcher]..self.cuts[watcher + 1]] {
            let slots = u32x8::simd_from(simd, vector);
            let stays = slots.simd_lt(RELEASED);
            let count = stays.to_bitmask().count_ones() as usize * usize::from(keeps);
            held.hold_first(&simd.compress_u32x8(slots, stays), count);
        }
        let (added, count) = (&self.added[self.stored..], self.counts[watcher]);
        held.hold_first(&[added[0].1, added[1].1], count.min(2));
        added[..count].iter().skip(2).for_each(|&(_, target)| held.hold(target));
        self.stored += count;
    }
}
