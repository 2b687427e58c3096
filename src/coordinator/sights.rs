//! The coordinator's copy of the stored lists, as of the last tick. It rebuilds a band, goes with a
//! watcher that changes bands, and answers who saw whom.

use crate::{
    band::protocol::ListEdits,
    collections::{
        bits::Bits,
        buffers::{self, recycle},
        prefetch::{AHEAD, prefetch},
        sparse_lists::SparseLists,
    },
    table::Slot,
};
use std::{collections::BTreeSet, mem};

#[derive(Default)]
pub(super) struct Sights {
    /// By watcher.
    lists: SparseLists,
    /// By target: how many watchers with `wakes` see it, through plain views too.
    wakers: Vec<u32>,
    marked: Bits,
    /// The targets that had no waker at some point of this tick, each with whether it was watched before.
    stirred: Vec<(Slot, bool)>,
    /// By band: the last tick's edits, with each lost place turned into the target that had it.
    last_edits: Vec<ListEdits>,
    /// How far they have been applied to `lists`.
    next: Cursor,
}

/// A place in the last tick's edits.
#[derive(Default)]
struct Cursor {
    band: usize,
    edit: usize,
    lost: usize,
    gained: usize,
}

/// So many edits take a few microseconds, and wait for memory together.
const EDITS_AT_A_TIME: usize = 64;

impl Sights {
    /// Only once no edit [waits](Self::apply_some).
    pub fn list(&self, watcher: Slot) -> &[Slot] {
        debug_assert!(self.next.band == self.last_edits.len());
        self.lists.get(watcher)
    }

    /// For an empty world that is given its last tick.
    pub fn restore(&mut self, watcher: Slot, target: Slot) {
        self.lists.edit(watcher, |list| buffers::extend_snugly(list, &[target]));
    }

    pub fn wakers(&self, target: Slot) -> u32 {
        self.wakers.get(target as usize).copied().unwrap_or(0)
    }

    /// A watcher's list one tick before the last. Until this world's first commit, it is the last's.
    pub fn earlier_list(&self, watcher: Slot) -> BTreeSet<Slot> {
        let mut list: BTreeSet<_> = self.list(watcher).iter().copied().collect();
        for ListEdits { edits, lost, gained } in self.last_edits.iter().rev() {
            let (mut lost, mut gained) = (lost.iter(), gained.iter());
            for edit in edits {
                let (lost, gained) = (
                    lost.by_ref().take(edit.lost as usize),
                    gained.by_ref().take(edit.gained as usize),
                );
                let is_its = edit.watcher == watcher;
                gained.filter(|_| is_its).for_each(|target| _ = list.remove(target));
                list.extend(lost.filter(|_| is_its));
            }
        }
        list
    }

    /// Takes each band's edits, and leaves its last ones, which are applied, in their place.
    pub fn take<'a>(&mut self, edits: impl ExactSizeIterator<Item = &'a mut ListEdits>) {
        self.last_edits.resize_with(edits.len(), ListEdits::default);
        self.last_edits.iter_mut().zip(edits).for_each(|(last, taken)| mem::swap(last, taken));
        self.next = Cursor::default();
    }

    /// Applies a few of the edits that wait. False if none did.
    pub fn apply_some(&mut self) -> bool {
        let Self { lists, last_edits, next, .. } = self;
        let Some(ListEdits { edits, lost, gained }) = last_edits.get_mut(next.band) else {
            return false;
        };
        let end = edits.len().min(next.edit + EDITS_AT_A_TIME);
        let batch = &edits[next.edit..end];
        lists.prefetch(batch.iter().map(|edit| edit.watcher));
        let mut places = lost.iter().skip(next.lost);
        for edit in batch {
            let list = lists.get(edit.watcher);
            prefetch(list, list.len().saturating_sub(1));
            places.by_ref().take(edit.lost as usize).for_each(|&it| prefetch(list, it as usize));
        }
        for edit in batch {
            let gains = next.gained..next.gained + edit.gained as usize;
            lists.edit(edit.watcher, |list| {
                for place in lost.iter_mut().skip(next.lost).take(edit.lost as usize) {
                    // Only a host that talks nonsense names another place.
                    if (*place as usize) < list.len() {
                        *place = list.swap_remove(*place as usize);
                    }
                }
                buffers::extend_snugly(list, gained.get(gains.clone()).unwrap_or(&[]));
            });
            (next.lost, next.gained) = (next.lost + edit.lost as usize, gains.end);
        }
        next.edit = end;
        if end == edits.len() {
            *next = Cursor { band: next.band + 1, ..Cursor::default() };
        }
        true
    }

    /// Counts watchers in or out. [`Self::settle_wakers`] ends the tick's counting.
    pub fn count_wakers(&mut self, changes: &[(Slot, i32)]) {
        for (index, &(target, change)) in changes.iter().enumerate() {
            prefetch(changes, index + 8 * AHEAD);
            changes.get(index + 2 * AHEAD).inspect(|it| prefetch(&self.wakers, it.0 as usize));
            let wakers = buffers::entry(&mut self.wakers, target as usize, 0);
            let was_watched = mem::replace(wakers, wakers.wrapping_add_signed(change)) != 0;
            if was_watched != (*wakers != 0) && self.marked.insert(target) {
                self.stirred.push((target, was_watched));
            }
        }
    }

    /// Tells `found` of each target that gained its first waker, with true, or lost its last.
    pub fn settle_wakers(&mut self, mut found: impl FnMut(Slot, bool)) {
        for &(target, was_watched) in &self.stirred {
            self.marked.remove(target);
            if was_watched != (self.wakers[target as usize] > 0) {
                found(target, !was_watched);
            }
        }
        recycle(&mut self.stirred);
    }
}
