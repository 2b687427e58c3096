//! A watcher's deferred events, as a visit looks them up.

use crate::{
    collections::buffers::lengthen,
    world::{Deferred, Slot},
};

/// One watcher's deferred events, which can be looked up by target.
#[derive(Default)]
pub(super) struct Records {
    all: Vec<Deferred>,
    /// By slot, a place in `all`. It counts only if the record there is of that slot, so nothing has
    /// to be cleared.
    places: Vec<u32>,
}

impl Records {
    #[inline]
    pub fn clear(&mut self) {
        self.all.clear();
    }

    #[inline]
    pub fn all(&self) -> &[Deferred] {
        &self.all
    }

    #[inline]
    pub fn get(&self, target: Slot) -> Option<&Deferred> {
        self.all
            .get(*self.places.get(target as usize)? as usize)
            .filter(|record| record.target == target)
    }

    /// Empties a target's record, if it has one.
    #[inline]
    pub fn cancel(&mut self, target: Slot) {
        if self.get(target).is_some() {
            *self.entry(target) = Deferred::of(target);
        }
    }

    #[inline(always)]
    pub fn entry(&mut self, target: Slot) -> &mut Deferred {
        if self.get(target).is_none() {
            lengthen(&mut self.places, target as usize + 1, || 0);
            self.places[target as usize] = self.all.len() as u32;
            self.all.push(Deferred::of(target));
        }
        &mut self.all[self.places[target as usize] as usize]
    }
}
