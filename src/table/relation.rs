//! Pairs of an entity and another number, now and at the last tick, to be looked up from either side.

use super::rows::Slot;
use crate::collections::{
    buffers::{Map, recycle_map},
    small_set::SmallSet,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum When {
    LastTick,
    Now,
}

#[derive(Default)]
pub(crate) struct Relation {
    forward: Side,
    backward: Side,
}

#[derive(Default)]
struct Side {
    /// No set is empty.
    partners: Map<u64, SmallSet>,
    /// The pairs that have begun or ended since the last tick.
    toggled: Map<u64, SmallSet>,
}

impl Side {
    fn partners(&self, of: u64, when: When) -> impl Iterator<Item = u64> {
        static NONE: SmallSet = SmallSet::EMPTY;
        let toggled = (when == When::LastTick).then(|| self.toggled.get(&of)).flatten();
        self.partners.get(&of).unwrap_or(&NONE).symmetric_difference(toggled.unwrap_or(&NONE))
    }

    fn count(&self, of: u64) -> usize {
        self.partners.get(&of).map_or(0, SmallSet::len)
    }
}

fn toggle(sets: &mut Map<u64, SmallSet>, of: u64, partner: u64) {
    let set = sets.entry(of).or_default();
    set.toggle(partner);
    if set.len() == 0 {
        sets.remove(&of);
    }
}

impl Relation {
    /// Whether that is a change.
    pub(super) fn set(&mut self, slot: Slot, key: u64, holds: bool) -> bool {
        let is_change = self.contains(slot, key) != holds;
        if is_change {
            for (side, of, partner) in
                [(&mut self.forward, slot.into(), key), (&mut self.backward, key, slot.into())]
            {
                toggle(&mut side.partners, of, partner);
                toggle(&mut side.toggled, of, partner);
            }
        }
        is_change
    }

    pub fn contains(&self, slot: Slot, key: u64) -> bool {
        self.forward.partners.get(&slot.into()).is_some_and(|keys| keys.contains(key))
    }

    /// In rising order, as are the next two.
    pub fn keys_of(&self, slot: Slot, when: When) -> impl Iterator<Item = u64> {
        self.forward.partners(slot.into(), when)
    }

    /// For a relation whose keys are slots.
    pub fn targets_of(&self, slot: Slot, when: When) -> impl Iterator<Item = Slot> {
        self.keys_of(slot, when).map(|key| key as Slot)
    }

    pub fn slots_of(&self, key: impl Into<u64>, when: When) -> impl Iterator<Item = Slot> {
        self.backward.partners(key.into(), when).map(|slot| slot as Slot)
    }

    pub fn count_keys(&self, slot: Slot) -> usize {
        self.forward.count(slot.into())
    }

    pub fn count_slots(&self, key: impl Into<u64>) -> usize {
        self.backward.count(key.into())
    }

    /// Those that have any slot now, in no order.
    pub fn keys(&self) -> impl Iterator<Item = u64> {
        self.backward.partners.keys().copied()
    }

    /// Whether it has no pair now, and had none at the last tick.
    pub fn is_unused(&self) -> bool {
        self.forward.partners.is_empty() && self.forward.toggled.is_empty()
    }

    /// Ends a key's pairs, as part of a commit.
    pub(super) fn forget(&mut self, key: u64) {
        for slot in self.backward.partners.remove(&key).unwrap_or_default().iter() {
            toggle(&mut self.forward.partners, slot, key);
        }
    }

    pub(super) fn commit(&mut self) {
        for side in [&mut self.forward, &mut self.backward] {
            if !side.toggled.is_empty() {
                side.toggled.clear();
                recycle_map(&mut side.toggled);
            }
        }
    }
}
