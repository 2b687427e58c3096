//! The only pairs that are stored. All others follow from positions and properties.

use super::{
    Territory,
    protocol::{Site, Slot},
};
use crate::{
    bits::Bits,
    buffers,
    prefetch::{prefetch, prefetch_lines},
};
use serde::{Deserialize, Serialize};
use std::{ops::Range, sync::Arc};

/// The targets that watchers see only because of their history: those in a `radius_margin`, and
/// those that made a `limit`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Held {
    entries: Vec<Entry>,
    targets: Vec<Slot>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Entry {
    holder: Holder,
    end: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Holder {
    pub slot: Slot,
    pub space: u32,
    pub row: u32,
}

impl Holder {
    #[inline]
    pub fn new(slot: Slot, site: Site) -> Self {
        Self { slot, space: site.space, row: site.cell.row }
    }

    #[inline]
    pub fn is_owned_by(self, territory: &Territory) -> bool {
        territory.owned_in(self.space).contains(&self.row)
    }
}

impl Held {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline]
    pub fn push(&mut self, holder: Holder, targets: &[Slot]) {
        self.targets.extend_from_slice(targets);
        self.finish(holder);
    }

    /// Fetches the memory that the next few lists go to.
    #[inline]
    pub fn prefetch_room(&self) {
        prefetch_lines(&self.entries, self.entries.len(), 5);
        prefetch_lines(&self.targets, self.targets.len(), 4);
    }

    /// Adds a target to the list that the next [`Self::finish`] closes.
    #[inline]
    pub fn hold(&mut self, target: Slot) {
        self.targets.push(target);
    }

    /// Adds the first `count` of `targets`. Copying them all is faster than stopping there.
    #[inline(always)]
    pub fn hold_first<const N: usize>(&mut self, targets: &[Slot; N], count: usize) {
        let len = self.targets.len() + count;
        self.targets.extend_from_slice(targets);
        self.targets.truncate(len);
    }

    #[inline]
    pub fn finish(&mut self, holder: Holder) {
        if self.targets.len() > self.entries.last().map_or(0, |last| last.end) {
            self.entries.push(Entry { holder, end: self.targets.len() });
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Holder, &[Slot])> {
        (0..self.entries.len()).map(|index| (self.entries[index].holder, self.targets(index)))
    }

    /// [`Self::iter`], for some watchers only.
    pub fn of_any<'a>(&'a self, watchers: &'a Bits) -> impl Iterator<Item = (Holder, &'a [Slot])> {
        let entries = self
            .entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| watchers.contains(entry.holder.slot));
        entries.map(|(index, entry)| (entry.holder, self.targets(index)))
    }

    #[inline]
    fn targets(&self, index: usize) -> &[Slot] {
        &self.targets[self.range(index)]
    }

    #[inline]
    fn range(&self, index: usize) -> Range<usize> {
        index.checked_sub(1).map_or(0, |before| self.entries[before].end)..self.entries[index].end
    }
}

/// A band's [`Held`] pairs as of the last tick, by watcher.
#[derive(Default)]
pub(super) struct HeldIndex {
    /// Shared with the coordinator, which keeps it in case the band fails.
    own: Arc<Held>,
    adopted: Held,
    /// By slot: an entry of `own`, or past those of `adopted`. It counts only if the entry agrees,
    /// so nothing here is ever cleared.
    entry_of: Vec<u32>,
    longest: usize,
}

impl HeldIndex {
    pub fn is_empty(&self) -> bool {
        self.own.is_empty() && self.adopted.is_empty()
    }

    /// The length of the longest list.
    #[inline]
    pub fn longest(&self) -> usize {
        self.longest
    }

    /// Gets ready for [`Self::of`].
    #[inline]
    pub fn prefetch(&self, watcher: Slot) {
        prefetch(&self.entry_of, watcher as usize);
    }

    #[inline]
    pub fn of(&self, watcher: Slot) -> &[Slot] {
        let (targets, count) = self.padded(watcher);
        &targets[..count]
    }

    /// A watcher's targets with whatever follows them, and how many are its own.
    #[inline(always)]
    pub fn padded(&self, watcher: Slot) -> (&[Slot], usize) {
        let index = self.entry_of.get(watcher as usize).map_or(0, |&index| index as usize);
        let (held, index) = match index.checked_sub(self.own.entries.len()) {
            None => (&*self.own, index),
            Some(index) => (&self.adopted, index),
        };
        match held.entries.get(index) {
            Some(entry) if entry.holder.slot == watcher => {
                let range = held.range(index);
                (&held.targets[range.start..], range.len())
            }
            _ => (&held.targets, 0),
        }
    }

    pub fn adopt(&mut self, held: &Held) {
        for (holder, targets) in held.iter() {
            if self.of(holder.slot).is_empty() {
                let index = self.own.entries.len() + self.adopted.entries.len();
                *buffers::entry(&mut self.entry_of, holder.slot as usize, 0) = index as u32;
                self.adopted.push(holder, targets);
                self.longest = self.longest.max(targets.len());
            }
        }
    }

    pub fn replace(&mut self, held: Arc<Held>) {
        for (index, entry) in (0..).zip(&held.entries) {
            *buffers::entry(&mut self.entry_of, entry.holder.slot as usize, 0) = index;
        }
        self.longest = held.iter().map(|(_, targets)| targets.len()).max().unwrap_or(0);
        (self.own, self.adopted) = (held, Held::default());
    }

    /// An empty successor, with room for about as much again.
    pub fn successor(&self) -> Held {
        let roomy = |len: usize| len + len / 8;
        Held {
            entries: Vec::with_capacity(roomy(self.own.entries.len())),
            targets: Vec::with_capacity(roomy(self.own.targets.len())),
        }
    }

    /// Copies the lists of the watchers that a tick had no reason to look at.
    pub fn carry_over(&self, visited: &Bits, territory: &Territory, to: &mut Held) {
        for (holder, targets) in self.own.iter().chain(self.adopted.iter()) {
            if !visited.contains(holder.slot) && holder.is_owned_by(territory) {
                to.push(holder, targets);
            }
        }
    }
}
