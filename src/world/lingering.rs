//! The targets that watchers keep although they have gone out of sight.

use super::body::Slot;
use crate::collections::{Map, Multimap};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A pair costs nothing until its time is up, or something happens to its target or watcher.
#[derive(Clone, Default)]
pub(crate) struct Lingering {
    by_watcher: Map<Slot, Map<Slot, Lingerer>>,
    /// From each target to the watchers that keep it.
    pub keepers: Multimap<Slot, Slot>,
    deadlines: BTreeSet<Deadline>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lingerer {
    /// The first tick in which it lingered.
    pub since: u64,
    /// The tick in which it leaves, unless it stays for good or goes with its parent.
    pub deadline: Option<u64>,
    pub untold_fields: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Deadline {
    tick: u64,
    watcher: Slot,
    target: Slot,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct LingerEdit {
    pub watcher: Slot,
    pub target: Slot,
    /// `None` ends it.
    pub lingerer: Option<Lingerer>,
}

impl Lingering {
    #[inline]
    pub fn of(&self, watcher: Slot) -> Option<&Map<Slot, Lingerer>> {
        self.by_watcher.get(&watcher)
    }

    pub fn targets_of(&self, watcher: Slot) -> impl Iterator<Item = Slot> {
        self.of(watcher).into_iter().flat_map(|kept| kept.keys().copied())
    }

    /// Each watcher and target whose time is up at `tick`.
    pub fn due(&self, tick: u64) -> impl Iterator<Item = (Slot, Slot)> {
        let due = self.deadlines.iter().take_while(move |deadline| deadline.tick <= tick);
        due.map(|deadline| (deadline.watcher, deadline.target))
    }

    /// The edits that would make this of nothing.
    pub fn all(&self) -> impl Iterator<Item = LingerEdit> {
        self.by_watcher.iter().flat_map(|(&watcher, kept)| {
            kept.iter().map(move |(&target, &lingerer)| LingerEdit {
                watcher,
                target,
                lingerer: Some(lingerer),
            })
        })
    }

    pub fn edit(&mut self, LingerEdit { watcher, target, lingerer }: LingerEdit) {
        let kept = self.by_watcher.entry(watcher).or_default();
        let old = match lingerer {
            Some(lingerer) => kept.insert(target, lingerer),
            None => kept.remove(&target),
        };
        if kept.is_empty() {
            self.by_watcher.remove(&watcher);
        }
        self.keepers.set(target, watcher, lingerer.is_some());
        if let Some(tick) = old.and_then(|old| old.deadline) {
            self.deadlines.remove(&Deadline { tick, watcher, target });
        }
        if let Some(tick) = lingerer.and_then(|new| new.deadline) {
            self.deadlines.insert(Deadline { tick, watcher, target });
        }
    }
}
