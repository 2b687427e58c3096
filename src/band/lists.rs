//! What a band keeps for each of its own watchers from one tick to the next.

use super::{
    cover::Cover,
    gate::Keys,
    protocol::{Debts, Ties},
    renumbering::{Local, Renumbering},
};
use crate::{
    collections::{
        bits::Bits,
        buffers,
        prefetch::{SHORT_TABLE_LINES, prefetch, prefetch_all, prefetch_lines},
    },
    sight::kernel::LANES,
};
use fearless_simd::{i32x8, mask32x8, prelude::*, u32x8};
use std::{array, slice};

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
}

/// A target and its standing, in one word for the vector kernel.
#[derive(Clone, Copy)]
pub(super) struct Entry(u32);

impl Entry {
    const STANDING_SHIFT: u32 = 29;
    const TARGET_BITS: u32 = (1 << Self::STANDING_SHIFT) - 1;

    #[inline(always)]
    pub fn new(target: Local, standing: Standing) -> Self {
        Self(target | (standing as u32) << Self::STANDING_SHIFT)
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

    /// Those past the end stand [`Standing::Gone`].
    #[inline(always)]
    pub fn of_block(simd: S, entries: &[Entry], block: usize) -> Self {
        let rest = &entries[block * LANES..];
        match rest.first_chunk() {
            Some(full) => Self::new(simd, full),
            None => {
                let entry = |lane: usize| rest[lane.min(rest.len() - 1)].0;
                let is_there = mask32x8::from_bitmask(simd, (1 << rest.len()) - 1);
                let repeated = u32x8::load_array(simd, array::from_fn(entry));
                Self(is_there.select(repeated, u32x8::splat(simd, 0)))
            }
        }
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

#[derive(Clone, Default)]
pub(super) struct List {
    /// First its sight at the last tick, less what a plain view or a roster held, in the order of the
    /// coordinator's copy. Then the targets that are near.
    pub entries: Vec<Entry>,
    /// How many are of the first kind …
    pub seen: u32,
    /// … and how many stand [`Standing::InView`].
    pub in_view: u32,
    pub cover: Cover,
    /// Its standings can't be relied on.
    pub is_stirred: bool,
    /// These four spare most ticks a look at `ties`.
    pub keys: Keys,
    pub hides: bool,
    pub scouts: bool,
    pub has_rosters: bool,
    pub ties: Option<Box<Ties>>,
    pub debts: Option<Box<Debts>>,
}

impl List {
    pub fn set_ties(&mut self, ties: Ties) {
        (self.hides, self.scouts) = (!ties.hidden.is_empty(), !ties.scouts_for.is_empty());
        self.keys = Keys::new(&ties.sees_in);
        self.has_rosters = !(ties.rosters.is_empty() && ties.old_rosters.is_empty());
        self.ties = (ties != Ties::default()).then(|| Box::new(ties));
    }

    #[inline(always)]
    pub fn seen(&self) -> &[Entry] {
        &self.entries[..self.seen as usize]
    }
}

/// Every watcher has a list, but for one with a plain view that has nothing to keep.
#[derive(Default)]
pub(super) struct Lists {
    all: Vec<List>,
    vacant: Vec<u32>,
    removed: Vec<u32>,
    /// By watcher, for the `holders`.
    places: Vec<u32>,
    holders: Bits,
}

impl Lists {
    #[inline(always)]
    pub fn holders(&self) -> &Bits {
        &self.holders
    }

    pub fn is_empty(&self) -> bool {
        self.all.len() == self.vacant.len() + self.removed.len()
    }

    #[inline(always)]
    pub fn get(&self, watcher: Local) -> Option<&List> {
        self.holders.contains(watcher).then(|| &self.all[self.places[watcher as usize] as usize])
    }

    #[inline(always)]
    pub fn get_or_add(&mut self, watcher: Local) -> &mut List {
        if !self.holders.contains(watcher) {
            self.add(watcher, List { is_stirred: true, ..List::default() });
        }
        &mut self.all[self.places[watcher as usize] as usize]
    }

    fn add(&mut self, watcher: Local, list: List) {
        let place =
            self.vacant.pop().or_else(|| self.removed.pop()).unwrap_or(self.all.len() as u32);
        buffers::put(&mut self.all, place as usize, list);
        *buffers::entry(&mut self.places, watcher as usize, 0) = place;
        self.holders.insert(watcher);
    }

    pub fn remove(&mut self, watcher: Local) {
        if self.holders.remove(watcher) {
            self.removed.push(self.places[watcher as usize]);
        }
    }

    /// Frees the lists that were removed, which a tick has no time for.
    pub fn commit(&mut self) {
        self.removed.iter().for_each(|&place| self.all[place as usize] = List::default());
        self.vacant.extend_from_slice(&self.removed);
        buffers::recycle(&mut self.removed);
    }

    pub fn stir_all(&mut self) {
        self.all.iter_mut().for_each(|list| list.is_stirred = true);
    }

    /// The copies are made in the watchers' order, so most of them lie in that order too.
    pub fn renumbered(&self, numbers: &Renumbering) -> Self {
        let mut lists = Self::default();
        for (new, &old) in (0..).zip(&numbers.olds) {
            let Some(mut list) = self.get(old).cloned() else { continue };
            for entry in &mut list.entries {
                *entry = Entry::new(numbers.of(entry.target()), entry.standing());
            }
            list.debts.iter_mut().for_each(|debts| **debts = debts.map(|it| numbers.of(it)));
            lists.add(new, list);
        }
        lists
    }

    #[inline(always)]
    pub fn prefetch_place(&self, watcher: Local) {
        prefetch(&self.places, watcher as usize);
    }

    #[inline(always)]
    pub fn prefetch_list(&self, watcher: Local) {
        self.places
            .get(watcher as usize)
            .inspect(|&&place| prefetch_lines(&self.all, place as usize, 2));
    }

    /// For a walk that comes to these watchers next. Each step fetches what the next one reads.
    #[inline(always)]
    pub fn prefetch(&self, watchers: &[Local], has_short_cut: bool) {
        let list = |steps: usize| self.get(*watchers.get(steps)?);
        if let Some(List { entries, debts, ties, scouts, .. }) = list(2) {
            prefetch_lines(entries, 0, SHORT_TABLE_LINES);
            debts.iter().for_each(|debts| prefetch_all(slice::from_ref(&**debts)));
            ties.iter()
                .filter(|_| *scouts | has_short_cut)
                .for_each(|ties| prefetch_all(slice::from_ref(&**ties)));
        }
        if let Some(List { debts, ties, scouts, .. }) = list(1) {
            debts.iter().for_each(|debts| prefetch_all(&debts.moves));
            ties.iter().filter(|_| *scouts).for_each(|ties| prefetch_all(&ties.scouts_for));
            ties.iter().filter(|_| has_short_cut).for_each(|ties| prefetch_all(&ties.certain));
        }
    }
}
