//! A row for each entity, and the way from an id to its row: the coordinator's main cost.

use super::trail::Trail;
use crate::{
    EntityId, Position,
    band::protocol::{ProfileId, Slot, State},
    bits::Bits,
    buffers,
    grid::Cell,
    model::batch::Move,
    prefetch::{AHEAD, prefetch},
};
use hashbrown::{DefaultHashBuilder, HashTable};
use std::{
    hash::BuildHasher,
    num::NonZero,
    ops::{Index, IndexMut},
};

/// The slot of an id that no entity has.
const UNKNOWN: Slot = Slot::MAX;

/// After this many wrong guesses in a row, the order is taken to be new …
const PATIENCE: usize = 2;
/// … and this many moves are looked up at a time.
pub(crate) const BLOCK: usize = 128;

/// Half a cache line, so that a command waits for memory once.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(crate) struct Row {
    pub id: EntityId,
    pub at: Position,
    pub cell: Cell,
    pub(super) profile: ProfileId,
    /// One more than the number of its jump.
    jump: Option<NonZero<u32>>,
}

impl Row {
    const REMOVED: Cell = Cell { row: u32::MAX, column: u32::MAX };
    const VACANT: Self =
        Self { id: 0, at: Position::NOWHERE, cell: Self::REMOVED, profile: 0, jump: None };

    #[inline]
    fn is_present(&self) -> bool {
        self.cell.row != Self::REMOVED.row
    }

    /// The number of its jump, if it has jumped since the last tick.
    #[inline]
    pub fn jump(&self) -> Option<u32> {
        self.jump.map(|jump| jump.get() - 1)
    }

    #[inline]
    pub(super) fn set_jump(&mut self, number: Option<u32>) {
        self.jump = number.and_then(|number| NonZero::new(number + 1));
    }
}

#[derive(Default)]
pub(crate) struct Table {
    rows: Vec<Row>,
    slots: HashTable<Slot>,
    hasher: DefaultHashBuilder,
    vacant: Vec<Slot>,
    trail: Trail,
    /// Since the last right one.
    wrong_guesses: usize,
}

impl Table {
    /// The number of entities.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// `None` once it has been removed.
    #[inline]
    pub fn state(&self, slot: Slot) -> Option<State> {
        let row = &self[slot];
        row.is_present().then_some(State { at: row.at, cell: row.cell, profile: row.profile })
    }

    /// The state of an entity that is present.
    #[inline]
    pub(super) fn present(&self, slot: Slot) -> State {
        self.state(slot).expect("an id leads only to a present entity")
    }

    pub(super) fn set_state(&mut self, slot: Slot, State { at, cell, profile }: State) {
        self[slot] = Row { at, cell, profile, ..self[slot] };
    }

    #[inline]
    pub fn find(&self, id: EntityId) -> Option<Slot> {
        self.slots
            .find(self.hasher.hash_one(id), |&slot| self.rows[slot as usize].id == id)
            .copied()
    }

    /// Offers `apply` the rows of the leading moves for as long as they come in the last round's
    /// order and it takes them. Returns how many it took.
    #[inline(always)]
    pub(super) fn follow_trail(
        &mut self,
        moves: &[Move],
        mut apply: impl FnMut(Slot, &mut Row, Position) -> bool,
    ) -> usize {
        if self.trail.len() >= self.rows.len() {
            self.trail.end_round(self.rows.len());
        }
        let (guesses, rows) = (self.trail.guesses(), &mut self.rows[..]);
        let mut taken = 0;
        for (&slot, next) in guesses.iter().zip(moves) {
            if let Some(&later) = guesses.get(taken + 2 * AHEAD) {
                prefetch(rows, later as usize);
            }
            prefetch(moves, taken + 4 * AHEAD);
            let Some(row) = rows.get_mut(slot as usize) else { break };
            if row.id != next.id || !apply(slot, row, next.to) {
                break;
            }
            taken += 1;
        }
        self.trail.confirm(taken);
        self.wrong_guesses *= usize::from(taken == 0);
        taken
    }

    /// The slots of one or more of `moves`, from the first on. An unknown id's is out of range.
    #[inline]
    pub(super) fn look_up<'a>(
        &mut self,
        moves: &[Move],
        room: &'a mut [Slot; BLOCK],
    ) -> &'a [Slot] {
        if let Some(&guess) = self.trail.guesses().first()
            && self.is_at(guess, moves[0].id)
        {
            self.trail.confirm(1);
            room[0] = guess;
            return &room[..1];
        }
        self.wrong_guesses += 1;
        let slots =
            &mut room[..moves.len().min(if self.wrong_guesses > PATIENCE { BLOCK } else { 1 })];
        self.find_all(moves, |next| next.id, slots);
        self.trail.extend(slots);
        slots
    }

    /// [`Self::find`] for the ids of the first few `items`. An unknown id's slot is out of range.
    #[inline]
    pub fn find_all<T>(&self, items: &[T], id: impl Fn(&T) -> EntityId, slots: &mut [Slot]) {
        // Short loops, in which no load waits for another id's, so that cache misses overlap.
        for (slot, item) in slots.iter_mut().zip(items) {
            let likely = self.slots.find_bucket_index(self.hasher.hash_one(id(item)), |_| true);
            *slot = likely.map_or(UNKNOWN, |bucket| bucket as u32);
        }
        for slot in slots.iter_mut() {
            *slot = self.slots.get_bucket(*slot as usize).map_or(UNKNOWN, |&slot| slot);
        }
        slots.iter().for_each(|&slot| prefetch(&self.rows, slot as usize));
        for (slot, item) in slots.iter_mut().zip(items) {
            if !self.is_at(*slot, id(item)) {
                *slot = self.find(id(item)).unwrap_or(UNKNOWN);
            }
        }
    }

    #[inline]
    fn is_at(&self, slot: Slot, id: EntityId) -> bool {
        self.rows.get(slot as usize).is_some_and(|row| row.id == id && row.is_present())
    }

    /// Notes a move that came neither by [`Self::follow_trail`] nor by [`Self::look_up`].
    pub(super) fn note_move(&mut self, slot: Slot) {
        self.trail.note(slot);
    }

    /// Every slot that has moved since [`Self::end_tick`], and perhaps others.
    pub(super) fn moved(&mut self) -> &Bits {
        self.trail.moved(self.rows.len())
    }

    /// Returns [`Self::moved`], and starts it anew.
    pub(super) fn end_tick(&mut self) -> Bits {
        self.trail.end_round(self.rows.len());
        self.trail.take_moved()
    }

    /// Gives a new entity a row. It is not present until it gets a cell. A slot that was taken and
    /// vacated since the last tick keeps its jump.
    pub(super) fn insert(&mut self, id: EntityId) -> Slot {
        let slot = self.vacant.pop().unwrap_or(self.rows.len() as Slot);
        buffers::entry(&mut self.rows, slot as usize, Row::VACANT).id = id;
        let hash = |slot: &Slot| self.hasher.hash_one(self.rows[*slot as usize].id);
        self.slots.insert_unique(hash(&slot), slot, hash);
        slot
    }

    /// Frees an entity's id. Its row stays taken until [`Self::vacate`].
    pub(super) fn remove(&mut self, slot: Slot) {
        let row = &mut self.rows[slot as usize];
        row.cell = Row::REMOVED;
        let entry = self.slots.find_entry(self.hasher.hash_one(row.id), |&other| other == slot);
        entry.expect("every present entity is listed").remove();
    }

    pub(super) fn vacate(&mut self, slot: Slot) {
        self.vacant.push(slot);
    }
}

impl Index<Slot> for Table {
    type Output = Row;

    #[inline]
    fn index(&self, slot: Slot) -> &Row {
        &self.rows[slot as usize]
    }
}

impl IndexMut<Slot> for Table {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut Row {
        &mut self.rows[slot as usize]
    }
}
