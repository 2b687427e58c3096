//! The way from an entity's slot to its local, in memory that is in proportion to what the band holds.

use super::{body::Body, renumbering::Local};
use crate::{
    collections::{
        buffers,
        key_index::{KeyIndex, NO_ROW},
        prefetch::prefetch,
    },
    table::Slot,
};

/// A table by slot is faster than an index, and is worth its memory while the band holds one in this
/// many of the slots …
const SLOTS_PER_ENTITY: usize = 8;
/// … or there are only this many.
const FEW_SLOTS: usize = 8;

/// Each method's `bodies` are by local.
#[derive(Default)]
pub(super) struct Directory {
    by_slot: Vec<Local>,
    /// Those past its end.
    hashed: KeyIndex,
    len: usize,
    /// One more than the highest slot that it has had since it was last laid out.
    slots: usize,
}

impl Directory {
    pub fn of(bodies: &[Body]) -> Self {
        let end = bodies.iter().map(|body| body.slot as usize + 1).max().unwrap_or(0);
        let mut directory = match end <= room_for(bodies.len()) {
            true => Self { by_slot: vec![NO_ROW; end], ..Self::default() },
            false => Self { hashed: KeyIndex::with_room(bodies.len()), ..Self::default() },
        };
        (0..bodies.len() as Local).for_each(|local| directory.insert(local, bodies));
        directory
    }

    /// Whether it had better be laid out anew.
    pub fn is_misshapen(&self) -> bool {
        self.hashed.len() > 0 && 2 * self.slots <= room_for(self.len)
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot, bodies: &[Body]) -> Option<Local> {
        match self.by_slot.get(slot as usize) {
            Some(&local) => (local != NO_ROW).then_some(local),
            None => self.get_hashed(slot, bodies),
        }
    }

    #[inline(never)]
    fn get_hashed(&self, slot: Slot, bodies: &[Body]) -> Option<Local> {
        self.check(self.guess(slot), slot, bodies)
    }

    /// Nearly always its local, if it has one. No body is read for it.
    #[inline(always)]
    pub fn guess(&self, slot: Slot) -> Local {
        self.by_slot.get(slot as usize).copied().unwrap_or_else(|| self.hashed.guess(slot.into()))
    }

    /// [`Self::get`], from [`Self::guess`].
    #[inline(always)]
    pub fn check(&self, guess: Local, slot: Slot, bodies: &[Body]) -> Option<Local> {
        let is_sure = (slot as usize) < self.by_slot.len();
        let is_right = bodies.get(guess as usize).is_some_and(|body| is_sure || body.slot == slot);
        if is_right { Some(guess) } else { self.hashed.spilled(slot.into()) }
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: Slot) {
        match (slot as usize) < self.by_slot.len() {
            true => prefetch(&self.by_slot, slot as usize),
            false => self.hashed.prefetch(slot.into()),
        }
    }

    /// Of one that it lacks.
    pub fn insert(&mut self, local: Local, bodies: &[Body]) {
        let key_of = |local: Local| u64::from(bodies[local as usize].slot);
        let index = key_of(local) as usize;
        (self.len, self.slots) = (self.len + 1, self.slots.max(index + 1));
        if index < self.by_slot.len() || self.hashed.len() == 0 && index < room_for(self.len) {
            *buffers::entry(&mut self.by_slot, index, NO_ROW) = local;
        } else {
            self.hashed.insert(key_of(local), local, key_of);
        }
    }

    /// Of one that it has.
    pub fn remove(&mut self, slot: Slot, local: Local) {
        self.len -= 1;
        match self.by_slot.get_mut(slot as usize) {
            Some(local) => *local = NO_ROW,
            None => self.hashed.remove(slot.into(), local),
        }
    }
}

fn room_for(entities: usize) -> usize {
    SLOTS_PER_ENTITY * entities + FEW_SLOTS
}
