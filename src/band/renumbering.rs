//! Now and then a band numbers its entities afresh, by place. Neighbours then lie side by side in
//! memory, a walk over the watchers reads it from front to back, and that of those who have gone is free.

use crate::collections::bits::Bits;
use std::mem;

/// An entity's number within one band. Unlike slots, these are dense.
pub(super) type Local = u32;

/// Entities drift slowly, so that leads to new numbers only after every so many ticks. Those are the
/// same ticks for all bands, as the next waits for the slowest.
const PERIOD: u64 = 256;

/// How much has happened since the numbers were given.
#[derive(Default)]
pub(super) struct Disorder {
    numbered: usize,
    /// How many there were a tick ago.
    entities: usize,
    records: usize,
}

impl Disorder {
    /// Each entity that comes or changes its cell counts.
    pub fn note_records(&mut self, count: usize) {
        self.records += count;
    }

    /// Asked after each tick.
    pub fn calls_for_new_numbers(&mut self, tick: u64, entities: usize) -> bool {
        // A border takes some ticks to move, and numbers given meanwhile would not last.
        let is_changing =
            entities.abs_diff(mem::replace(&mut self.entities, entities)) > entities / 256;
        let (fewer, more) = (entities.min(self.numbered), entities.max(self.numbered));
        let is_resized = more > fewer + fewer / if is_changing { 1 } else { 8 };
        let is_due = is_resized || tick.is_multiple_of(PERIOD) && self.records > entities / 4;
        if is_due {
            *self = Self { numbered: entities, entities, records: 0 };
        }
        is_due
    }
}

pub(super) struct Renumbering {
    /// By new number.
    pub olds: Vec<Local>,
    /// By old number.
    news: Vec<Local>,
}

impl Renumbering {
    /// `olds` are those of `count` numbers that stay in use, in their new order.
    pub fn new(olds: Vec<Local>, count: usize) -> Self {
        let mut news = vec![Local::MAX; count];
        (0..).zip(&olds).for_each(|(new, &old)| news[old as usize] = new);
        Self { olds, news }
    }

    #[inline]
    pub fn of(&self, old: Local) -> Local {
        self.news[old as usize]
    }

    /// For a set of numbers that all stay in use.
    pub fn rename(&self, set: &mut Bits) {
        mem::take(set).iter().for_each(|old| _ = set.insert(self.of(old)));
    }

    /// For a table that is by number.
    pub fn reorder<T: Clone>(&self, table: &mut Vec<T>) {
        let mut reordered = Vec::with_capacity(self.olds.len() + self.olds.len() / 16);
        reordered.extend(self.olds.iter().map(|&old| table[old as usize].clone()));
        *table = reordered;
    }
}
