//! What a band keeps for each of its own watchers from one tick to the next.

use super::{
    cover::Cover,
    entries::{Entries, Entry, EntryList},
    gate::Keys,
    protocol::{Debts, Ties},
    renumbering::{Local, Renumbering},
};
use crate::{
    collections::{
        bits::Bits,
        buffers,
        prefetch::{prefetch, prefetch_all, prefetch_lines},
    },
    sight::kernel::LANES,
};
use fearless_simd::Simd;
use std::slice;

#[derive(Clone, Default)]
pub(super) struct List {
    /// First its sight at the last tick, less what a plain view or a roster held, in the order of the
    /// coordinator's copy. Then the targets that are near.
    pub entries: EntryList,
    /// How many are of the first kind …
    pub seen: u32,
    /// … and how many stand in view, and are borrowed.
    pub in_view: u32,
    pub borrowed: u32,
    pub cover: Cover,
    /// Its standings can't be relied on.
    pub is_stirred: bool,
    /// These five spare most ticks a look at `ties`.
    pub keys: Keys,
    pub has_certain: bool,
    pub hides: bool,
    pub scouts: bool,
    pub has_rosters: bool,
    pub ties: Option<Box<Ties>>,
    pub debts: Option<Box<Debts>>,
}

impl List {
    pub fn set_ties(&mut self, ties: Ties) {
        (self.hides, self.scouts) = (!ties.hidden.is_empty(), !ties.scouts_for.is_empty());
        (self.keys, self.has_certain) = (Keys::new(&ties.sees_in), !ties.certain.is_empty());
        self.has_rosters = !(ties.rosters.is_empty() && ties.old_rosters.is_empty());
        self.ties = (ties != Ties::default()).then(|| Box::new(ties));
    }

    #[inline(always)]
    pub fn seen(&self) -> &[Entry] {
        &self.entries[..self.seen as usize]
    }

    /// [`Self::seen`], padded.
    #[inline(always)]
    pub fn seen_blocks<S: Simd>(&self, simd: S) -> impl ExactSizeIterator<Item = Entries<S>> {
        let blocks = self.entries.blocks()[..(self.seen as usize).div_ceil(LANES)].iter();
        let seen = self.seen as usize;
        blocks.enumerate().map(
            #[inline(always)]
            move |(block, entries)| Entries::new(simd, entries).first(seen - LANES * block),
        )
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
            for entry in list.entries.iter_mut() {
                *entry = entry.renamed(numbers.of(entry.target()));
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
            prefetch_all(entries);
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
