//! The entries of a stored list: one at a time, and eight at a time.

use super::renumbering::Local;
use crate::sight::kernel::LANES;
use fearless_simd::{i32x8, mask32x8, prelude::*, u32x8};
use std::array;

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
    pub fn is_seen_unaided(self) -> bool {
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
    pub const PADDING: Self = Self(0);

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

    #[inline(always)]
    pub fn are_in_sight(self) -> mask32x8<S> {
        let standings: i32x8<S> = (self.0 >> Entry::STANDING_SHIFT).bitcast();
        standings.simd_gt(Standing::Out as i32)
    }
}
