//! The entries of a stored list: one at a time, eight at a time, and all together.

use super::renumbering::Local;
use crate::sight::kernel::LANES;
use fearless_simd::{i32x8, mask32x8, prelude::*, u32x8};
use std::{
    array, mem,
    ops::{Deref, DerefMut},
};

/// Where a target stands with a watcher.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// No step within a cell can bring it into view, so it is dropped from the list.
    Gone,
    /// Not in sight, but near.
    Out,
    /// In sight through its family or a scout. With a parent, no view could hold it …
    Attached,
    /// … but without one, a view may come to.
    Borrowed,
    /// In sight whatever the view and the limit.
    Certain,
    /// In sight through the view, and so it counts towards the limit.
    InView,
}

impl Standing {
    #[inline(always)]
    pub fn is_in_sight(self) -> bool {
        self > Self::Out
    }

    /// In sight, with no help from its family or a scout.
    #[inline(always)]
    pub fn is_its_own(self) -> bool {
        self >= Self::Certain
    }
}

/// A target and its standing, in one word for the vector kernel.
#[derive(Clone, Copy)]
pub(super) struct Entry(u32);

impl Entry {
    const STANDING_SHIFT: u32 = 29;
    const TARGET_BITS: u32 = (1 << Self::STANDING_SHIFT) - 1;
    /// It stands [`Standing::Gone`], and a band that has a list has its target.
    const PADDING: Self = Self(0);

    #[inline(always)]
    pub fn new(target: Local, standing: Standing) -> Self {
        Self(target | (standing as u32) << Self::STANDING_SHIFT)
    }

    pub fn renamed(self, target: Local) -> Self {
        Self(self.0 & !Self::TARGET_BITS | target)
    }

    #[inline(always)]
    pub fn target(self) -> Local {
        self.0 & Self::TARGET_BITS
    }

    #[inline(always)]
    pub fn standing(self) -> Standing {
        use Standing::*;
        match self.0 >> Self::STANDING_SHIFT {
            0 => Gone,
            1 => Out,
            2 => Attached,
            3 => Borrowed,
            4 => Certain,
            _ => InView,
        }
    }
}

/// Eight entries.
#[derive(Clone, Copy)]
pub(super) struct Entries<S: Simd>(u32x8<S>);

impl<S: Simd> Entries<S> {
    #[inline(always)]
    pub fn new(simd: S, entries: &[Entry; LANES]) -> Self {
        Self(u32x8::load_array(simd, array::from_fn(|lane| entries[lane].0)))
    }

    /// With padding in place of all but the first few.
    #[inline(always)]
    pub fn first(self, count: usize) -> Self {
        let simd = self.0.simd;
        let lanes = i32x8::load_array(simd, array::from_fn(|lane| lane as i32));
        Self(lanes.simd_lt(count as i32).select(self.0, u32x8::splat(simd, Entry::PADDING.0)))
    }

    #[inline(always)]
    pub fn targets(self) -> u32x8<S> {
        self.0 & Entry::TARGET_BITS
    }

    #[inline(always)]
    pub fn stand(self, standing: Standing) -> mask32x8<S> {
        (self.0 >> Entry::STANDING_SHIFT).simd_eq(standing as u32)
    }

    /// Out or borrowed: a step may bring them into view.
    #[inline(always)]
    pub fn may_enter(self) -> mask32x8<S> {
        self.stand(Standing::Out) | self.stand(Standing::Borrowed)
    }

    #[inline(always)]
    pub fn are_in_sight(self) -> mask32x8<S> {
        let standings: i32x8<S> = (self.0 >> Entry::STANDING_SHIFT).bitcast();
        standings.simd_gt(Standing::Out as i32)
    }
}

/// Whole blocks of entries, so that no kernel has a last few to deal with. Its memory stays close to
/// what it holds.
#[derive(Clone, Default)]
pub(super) struct EntryList {
    /// All past `len` are padding.
    room: Box<[Entry]>,
    len: u32,
}

impl EntryList {
    #[inline(always)]
    pub fn blocks(&self) -> &[[Entry; LANES]] {
        &self.room.as_chunks().0[..self.len.div_ceil(LANES as u32) as usize]
    }

    #[inline(always)]
    pub fn place_of<S: Simd>(&self, simd: S, target: Local) -> Option<usize> {
        for (block, entries) in self.blocks().iter().enumerate() {
            let lanes = Entries::new(simd, entries).targets().simd_eq(target).to_bitmask();
            if lanes != 0 {
                let place = LANES * block + lanes.trailing_zeros() as usize;
                return (place < self.len()).then_some(place);
            }
        }
        None
    }

    #[inline(always)]
    pub fn append(&mut self, entries: impl ExactSizeIterator<Item = Entry>) {
        let (first, end) = (self.len as usize, self.len as usize + entries.len());
        if end > self.room.len() {
            self.make_room(end);
        }
        self.room[first..end].iter_mut().zip(entries).for_each(|(place, entry)| *place = entry);
        self.len = end as u32;
    }

    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        self[len..].fill(Entry::PADDING);
        self.len = len as u32;
    }

    /// Of those from `first` on.
    #[inline(never)]
    pub fn drop_gone(&mut self, first: usize) {
        let (entries, mut end) = (&mut **self, first);
        for place in first..entries.len() {
            entries[end] = entries[place];
            end += usize::from(entries[end].standing() != Standing::Gone);
        }
        self.truncate(end);
    }

    /// Gives back what it no longer needs.
    #[inline(always)]
    pub fn trim(&mut self) {
        if self.room.len() > 2 * self.len() + 2 * LANES {
            self.make_room(self.len());
        }
    }

    #[cold]
    fn make_room(&mut self, len: usize) {
        let (mut room, len) = (Vec::from(mem::take(&mut self.room)), len + len / 8);
        room.reserve_exact(len.next_multiple_of(LANES).saturating_sub(room.len()));
        room.resize(len.next_multiple_of(LANES), Entry::PADDING);
        self.room = room.into();
    }
}

impl Deref for EntryList {
    type Target = [Entry];

    #[inline(always)]
    fn deref(&self) -> &[Entry] {
        &self.room[..self.len as usize]
    }
}

impl DerefMut for EntryList {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Entry] {
        &mut self.room[..self.len as usize]
    }
}
