//! A row for each entity, and the way from an id to its row: the coordinator's main cost.

use crate::{
    EntityId, Position,
    band::protocol::{ProfileId, Slot, State},
    buffers::{self, recycle},
    grid::Cell,
    model::batch::Move,
    prefetch::{AHEAD, prefetch},
};
use hashbrown::{DefaultHashBuilder, HashTable};
use std::{
    hash::BuildHasher,
    ops::{Index, IndexMut, Range},
};

/// The slot of an id that no entity has.
const UNKNOWN: Slot = Slot::MAX;

/// After this many wrong guesses in a row, the order is taken to be new …
const PATIENCE: usize = 2;
/// … and this many moves are looked up at a time.
const BLOCK: usize = 128;

/// Only what a move within a cell needs, as those are bound by how fast memory delivers rows.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub id: EntityId,
    pub at: Position,
    pub cell: Cell,
}

impl Row {
    const REMOVED: Cell = Cell { row: u32::MAX, column: u32::MAX };

    #[inline]
    pub fn is_present(&self) -> bool {
        self.cell.row != Self::REMOVED.row
    }
}

#[derive(Default)]
pub(crate) struct Table {
    rows: Vec<Row>,
    profiles: Vec<ProfileId>,
    /// By slot: the place of its latest move in the trail.
    turns: Vec<u32>,
    slots: HashTable<Slot>,
    hasher: DefaultHashBuilder,
    vacant: Vec<Slot>,
    /// The slots that the last round of moves was for. Hosts tend to repeat their order, so this is
    /// a good guess at the next round, and a guess is far cheaper than a hash lookup.
    last_trail: Vec<Slot>,
    trail: Vec<Slot>,
    cursor: usize,
    /// In a row.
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
        row.is_present().then(|| State {
            at: row.at,
            cell: row.cell,
            profile: self.profiles[slot as usize],
        })
    }

    /// The state of an entity that is present.
    #[inline]
    pub(super) fn present(&self, slot: Slot) -> State {
        self.state(slot).expect("an id leads only to a present entity")
    }

    pub(super) fn set_state(&mut self, slot: Slot, State { at, cell, profile }: State) {
        (self[slot].at, self[slot].cell, self.profiles[slot as usize]) = (at, cell, profile);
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
            self.end_round();
        }
        let (guesses, rows) =
            (self.last_trail.get(self.cursor..).unwrap_or_default(), &mut self.rows[..]);
        let mut taken = 0;
        for (&slot, next) in guesses.iter().zip(moves) {
            let later = guesses.get(taken + 2 * AHEAD).and_then(|&later| rows.get(later as usize));
            prefetch(later.map(|row| &row.id));
            prefetch(later.map(|row| &row.cell.column));
            prefetch(moves.get(taken + 4 * AHEAD));
            let Some(row) = rows.get_mut(slot as usize) else { break };
            if row.id != next.id || !apply(slot, row, next.to) {
                break;
            }
            taken += 1;
        }
        // If the two trails are in step, these slots keep their turns.
        if self.trail.len() != self.cursor {
            (self.trail.len() as u32..)
                .zip(&guesses[..taken])
                .for_each(|(turn, &slot)| self.turns[slot as usize] = turn);
        }
        self.trail.extend_from_slice(&guesses[..taken]);
        self.cursor += taken;
        self.wrong_guesses *= usize::from(taken == 0);
        taken
    }

    /// Finds the slots for one or more of `moves`, from the first on, and returns their turns.
    pub(super) fn look_up(&mut self, moves: &[Move]) -> Range<usize> {
        let start = self.trail.len();
        let is_right = |rows: &[Row], slot: Slot, id| {
            rows.get(slot as usize).is_some_and(|row| row.id == id && row.is_present())
        };
        if let Some(&guess) = self.last_trail.get(self.cursor)
            && is_right(&self.rows, guess, moves[0].id)
        {
            self.trail.push(guess);
            self.cursor += 1;
            return start..start + 1;
        }
        self.wrong_guesses += 1;
        let moves =
            &moves[..moves.len().min(if self.wrong_guesses > PATIENCE { BLOCK } else { 1 })];
        // Short loops, in which no load waits for another move's, so that cache misses overlap.
        let likely = |next: &Move| {
            self.slots.find(self.hasher.hash_one(next.id), |_| true).map_or(UNKNOWN, |&slot| slot)
        };
        self.trail.extend(moves.iter().map(likely));
        self.trail[start..].iter().for_each(|&slot| {
            prefetch(self.rows.get(slot as usize).map(|row| &row.id));
            prefetch(self.rows.get(slot as usize).map(|row| &row.cell.column));
        });
        for (turn, next) in (start..).zip(moves) {
            if !is_right(&self.rows, self.trail[turn], next.id) {
                self.trail[turn] = self.find(next.id).unwrap_or(UNKNOWN);
            }
        }
        if let Some(&turn) = self.turns.get(self.trail[self.trail.len() - 1] as usize) {
            self.cursor = turn as usize + 1;
        }
        start..self.trail.len()
    }

    /// The slot that the move at `turn` of the trail is for, or `None` for an unknown id.
    #[inline]
    pub(super) fn take_turn(&mut self, turn: usize) -> Option<Slot> {
        let slot = self.trail[turn];
        *self.turns.get_mut(slot as usize)? = turn as u32;
        Some(slot)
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
        let row = Row { id, at: Position::NOWHERE, cell: Row::REMOVED };
        *buffers::entry(&mut self.rows, slot as usize, row) = row;
        buffers::entry(&mut self.profiles, slot as usize, 0);
        buffers::entry(&mut self.turns, slot as usize, 0);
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
