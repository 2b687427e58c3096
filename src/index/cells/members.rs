//! Lists of entities, in the form in which events take them.

use crate::{
    collections::buffers::{append_short, push_if, reserve_gently},
    model::EntityId,
    world::Slot,
};
use std::ops::Range;

/// Most cells have no more members than this.
const FEW_MEMBERS: usize = 24;

/// Some entities, as two columns that are in step.
#[derive(Clone, Default)]
pub(crate) struct Members {
    pub ids: Vec<EntityId>,
    pub slots: Vec<Slot>,
}

/// Some members of a list that follow each other.
#[derive(Clone)]
pub(crate) struct Run<'a> {
    pub list: &'a Members,
    pub places: Range<usize>,
}

impl<'a> Run<'a> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.places.end - self.places.start
    }

    #[inline(always)]
    pub fn slots(&self) -> &'a [Slot] {
        &self.list.slots[self.places.clone()]
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (EntityId, Slot)> + use<'a> {
        self.list.ids[self.places.clone()].iter().copied().zip(self.slots().iter().copied())
    }

    /// It is quickest if there are at most `FEW`.
    #[inline(always)]
    pub fn append_ids<const FEW: usize>(&self, ids: &mut Vec<EntityId>) {
        append_short::<FEW, _>(ids, &self.list.ids, self.places.clone());
    }

    #[inline(always)]
    pub fn append_slots<const FEW: usize>(&self, slots: &mut Vec<Slot>) {
        append_short::<FEW, _>(slots, &self.list.slots, self.places.clone());
    }
}

impl Members {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    #[inline(always)]
    pub fn all(&self) -> Run<'_> {
        Run { list: self, places: 0..self.len() }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.resize(0);
    }

    #[inline(always)]
    pub fn push_if(&mut self, is_wanted: bool, id: EntityId, slot: Slot) {
        push_if(&mut self.ids, is_wanted, id);
        push_if(&mut self.slots, is_wanted, slot);
    }

    #[inline(always)]
    pub fn extend(&mut self, run: &Run) {
        run.append_ids::<FEW_MEMBERS>(&mut self.ids);
        run.append_slots::<FEW_MEMBERS>(&mut self.slots);
    }

    /// Keeps the order of the members that are wanted.
    pub fn retain(&mut self, mut is_wanted: impl FnMut(Slot) -> bool) {
        let mut kept = 0;
        for place in 0..self.len() {
            self.put(kept, self.ids[place], self.slots[place]);
            kept += usize::from(is_wanted(self.slots[place]));
        }
        self.resize(kept);
    }

    #[inline(always)]
    pub(super) fn put(&mut self, place: usize, id: EntityId, slot: Slot) {
        (self.ids[place], self.slots[place]) = (id, slot);
    }

    /// Any new places have yet to be filled.
    #[inline(always)]
    pub(super) fn resize(&mut self, len: usize) {
        self.ids.resize(len, 0);
        self.slots.resize(len, 0);
    }

    /// Likewise for a long-lived list, whose memory stays close to its length.
    pub(super) fn resize_gently(&mut self, len: usize) {
        let more = len.saturating_sub(self.len());
        reserve_gently(&mut self.ids, more);
        reserve_gently(&mut self.slots, more);
        self.resize(len);
        if self.slots.capacity() > 2 * len + 16 {
            self.ids.shrink_to_fit();
            self.slots.shrink_to_fit();
        }
    }

    #[inline]
    pub(super) fn shift(&mut self, places: Range<usize>, to: usize) {
        if places.start != to {
            self.ids.copy_within(places.clone(), to);
            self.slots.copy_within(places, to);
        }
    }
}
