//! A row for each entity, and the way from an id to its row: the coordinator's main cost.

use crate::{
    EntityId, Position,
    band::protocol::{ProfileId, Slot, State},
    buffers::{self, recycle},
    grid::Cell,
    model::batch::Move,
};
use hashbrown::{DefaultHashBuilder, HashTable};
use std::{
    hash::BuildHasher,
    ops::{Index, IndexMut, Range},
};

/// The slot of an id that no entity has.
const UNKNOWN: Slot = Slot::MAX;

/// How many moves are looked up before any is applied, so that their cache misses overlap.
pub(super) const BLOCK: usize = 128;

#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub id: EntityId,
    pub at: Position,
    /// Its position at the last tick, if it has been touched since.
    pub was: Position,
    pub cell: Cell,
    pub profile: ProfileId,
    /// The place of its latest move in the trail.
    turn: u32,
}

impl Row {
    const REMOVED: Cell = Cell { row: u32::MAX, column: u32::MAX };

    #[inline]
    pub fn is_present(&self) -> bool {
        self.cell.row != Self::REMOVED.row
    }

    #[inline]
    pub fn state(&self) -> Option<State> {
        self.is_present().then_some(State { at: self.at, cell: self.cell, profile: self.profile })
    }
}

#[derive(Default)]
pub(crate) struct Table {
    rows: Vec<Row>,
    slots: HashTable<Slot>,
    hasher: DefaultHashBuilder,
    vacant: Vec<Slot>,
    /// The slots that the last round of moves was for. Hosts tend to repeat their order, so this is
    /// a good guess at the next round, and a guess is far cheaper than a hash lookup.
    last_trail: Vec<Slot>,
    trail: Vec<Slot>,
    cursor: usize,
}

impl Table {
    /// The number of entities.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    #[inline]
    pub fn find(&self, id: EntityId) -> Option<Slot> {
        self.slots
            .find(self.hasher.hash_one(id), |&slot| self.rows[slot as usize].id == id)
            .copied()
    }

    /// Looks up a [`BLOCK`] of moves, and gives their places in the trail for [`Self::take_turn`].
    #[inline]
    pub(super) fn find_all(&mut self, moves: &[Move]) -> Range<usize> {
        /// After this many wrong guesses in a block, the order is taken to be new.
        const PATIENCE: usize = 4;
        if self.trail.len() >= self.rows.len() {
            self.end_round();
        }
        let start = self.trail.len();
        let (mut rest, mut wrong_guesses) = (moves, 0);
        while wrong_guesses < PATIENCE {
            let guesses = self.last_trail.get(self.cursor..).unwrap_or_default();
            let is_right = |(&slot, next): (&Slot, &Move)| {
                self.rows
                    .get(slot as usize)
                    .is_some_and(|row| row.id == next.id && row.is_present())
            };
            let right = guesses.iter().zip(rest).take_while(|&pair| is_right(pair)).count();
            self.trail.extend_from_slice(&guesses[..right]);
            self.cursor += right;
            rest = &rest[right..];
            let Some((next, later)) = rest.split_first() else { break };
            let slot = self.find(next.id);
            self.cursor =
                slot.map_or(self.cursor, |slot| self.rows[slot as usize].turn as usize + 1);
            self.trail.push(slot.unwrap_or(UNKNOWN));
            (rest, wrong_guesses) = (later, wrong_guesses + 1);
        }
        for next in rest {
            self.trail.push(self.find(next.id).unwrap_or(UNKNOWN));
        }
        start..self.trail.len()
    }

    /// The row that the move at `turn` of the trail is for, or `None` for an unknown id.
    #[inline]
    pub(super) fn take_turn(&mut self, turn: usize) -> Option<(Slot, &mut Row)> {
        let slot = self.trail[turn];
        let row = self.rows.get_mut(slot as usize)?;
        row.turn = turn as u32;
        Some((slot, row))
    }

    pub(super) fn end_round(&mut self) {
        if !self.trail.is_empty() {
            std::mem::swap(&mut self.trail, &mut self.last_trail);
            recycle(&mut self.trail);
            self.cursor = 0;
        }
    }

    /// Gives a new entity a row. It is not present until it gets a cell.
    pub(super) fn insert(&mut self, id: EntityId) -> Slot {
        let slot = self.vacant.pop().unwrap_or(self.rows.len() as Slot);
        let row = Row {
            id,
            at: Position::NOWHERE,
            was: Position::NOWHERE,
            cell: Row::REMOVED,
            profile: 0,
            turn: 0,
        };
        *buffers::entry(&mut self.rows, slot as usize, row) = row;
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
