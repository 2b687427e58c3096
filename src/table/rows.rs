//! A row for each entity, and the way from an id to its row: the coordinator's main cost.

use super::move_order::MoveOrder;
use crate::{
    collections::{
        bits::Bits,
        buffers,
        key_index::{KeyIndex, NO_ROW},
        prefetch::{AHEAD, prefetch},
    },
    geometry::{Cell, Position},
    model::{EntityId, batch::Move},
};
use std::ops::{Index, IndexMut};

/// An entity's row in the table. A removed entity keeps its slot until the tick that reports it,
/// so an id that is added again is a different slot.
pub(crate) type Slot = u32;

/// The cell of an entity that isn't there.
pub(super) const ABSENT: Cell = Cell { row: u32::MAX, column: u32::MAX };

/// How many moves are looked up after each wrong guess in a row, before the next guess. That waits for
/// memory thrice, so there are few once the order seems to be new.
const LOOKED_UP: [usize; 4] = [1, 1, 128, 2048];
/// A look-up reads the index so many moves ahead, and fetches that twice as far.
const LEAD: usize = 2 * AHEAD;

/// All that a step within a cell needs. Half a cache line, so that it waits for memory once.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Row {
    pub id: EntityId,
    pub at: Position,
    pub cell: Cell,
    /// The bands that hold it, and so are told of a step, as bits. No bit is set while it is unsent.
    pub listeners: u64,
}

impl Row {
    const VACANT: Self = Self { id: 0, at: Position::NOWHERE, cell: ABSENT, listeners: 0 };

    #[inline]
    pub fn is_present(&self) -> bool {
        self.cell.row != ABSENT.row
    }
}

#[derive(Default)]
pub(super) struct Rows {
    rows: Vec<Row>,
    slots: KeyIndex,
    vacant: Vec<Slot>,
    order: MoveOrder,
    /// Those of this tick's earlier rounds.
    moved: Bits,
    /// Since the last right one.
    wrong_guesses: usize,
}

impl Rows {
    /// The number of entities.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub fn all(&self) -> &[Row] {
        &self.rows
    }

    #[inline]
    pub fn find(&self, id: EntityId) -> Option<Slot> {
        self.check(self.slots.guess(id), id)
    }

    /// An id's slot, from the index's guess at it.
    #[inline(always)]
    fn check(&self, guess: Slot, id: EntityId) -> Option<Slot> {
        if self.is_at(guess, id) { Some(guess) } else { self.slots.spilled(id) }
    }

    /// Offers `apply` the rows of the leading moves for as long as they come in the last round's
    /// order and it takes them. Returns how many it took.
    #[inline(always)]
    pub fn follow_order(
        &mut self,
        moves: &[Move],
        mut apply: impl FnMut(Slot, &mut Row, Position) -> bool,
    ) -> usize {
        if self.order.round().len() >= self.rows.len() {
            note(&mut self.moved, self.order.round());
            self.order.end_round(self.rows.len());
        }
        let (guesses, rows) = (self.order.guesses(), &mut self.rows[..]);
        let mut taken = 0;
        // Near the round's end, a row that is here already stands in for the later one.
        let laters =
            guesses.get(4 * AHEAD..).filter(|it| it.len() >= moves.len()).unwrap_or(guesses);
        for ((&slot, &later), next) in guesses.iter().zip(laters).zip(moves) {
            prefetch(rows, later as usize);
            prefetch(moves, taken + 8 * AHEAD);
            let Some(row) = rows.get_mut(slot as usize) else { break };
            if row.id != next.id || !apply(slot, row, next.to) {
                break;
            }
            taken += 1;
        }
        self.order.confirm(taken);
        self.wrong_guesses *= usize::from(taken == 0);
        taken
    }

    /// The slot of the next move's id, if that comes in the last round's order.
    #[inline]
    pub fn take_guess(&mut self, id: EntityId) -> Option<Slot> {
        let guess = self.order.guesses().first().copied().filter(|&it| self.is_at(it, id))?;
        self.order.confirm(1);
        Some(guess)
    }

    /// For one or more of `moves`, of which the first doesn't.
    #[inline(always)]
    pub fn look_up<'a>(&mut self, moves: &'a [Move]) -> Lookup<'a> {
        let count = LOOKED_UP[self.wrong_guesses.min(LOOKED_UP.len() - 1)];
        let mut lookup =
            Lookup { moves: &moves[..count.min(moves.len())], guesses: [0; LEAD], turn: 0 };
        self.wrong_guesses += 1;
        self.order.depart();
        lookup.moves.iter().take(2 * LEAD).for_each(|it| self.slots.prefetch(it.id));
        for (guess, it) in lookup.guesses.iter_mut().zip(lookup.moves) {
            *guess = self.guess(it.id);
        }
        lookup
    }

    /// From the index. The row is on its way.
    #[inline(always)]
    fn guess(&self, id: EntityId) -> Slot {
        let guess = self.slots.guess(id);
        prefetch(&self.rows, guess as usize);
        guess
    }

    #[inline]
    fn is_at(&self, slot: Slot, id: EntityId) -> bool {
        self.rows.get(slot as usize).is_some_and(|row| row.id == id && row.is_present())
    }

    /// Shows `moved` each row that has been looked up for a move since the last call, with one that
    /// comes later. Those moves are the guess for those to come.
    pub fn end_tick(&mut self, mut moved: impl FnMut(Slot, &Row, Slot)) {
        let rows = &self.rows[..];
        let mut visit = |slot: Slot, later: Slot| {
            prefetch(rows, later as usize);
            rows.get(slot as usize).inspect(|row| moved(slot, row, later));
        };
        if self.order.is_as_guessed() {
            // Such an order is mostly that of the rows too.
            let round = self.order.round();
            for (turn, &slot) in round.iter().enumerate() {
                visit(slot, round.get(turn + 2 * AHEAD).copied().unwrap_or(slot));
            }
        } else {
            note(&mut self.moved, self.order.round());
        }
        self.moved.for_each_with_later(visit);
        self.moved.clear();
        self.order.end_round(self.rows.len());
    }

    /// Gives a new entity a row. It is not present until it gets a cell.
    pub fn insert(&mut self, id: EntityId) -> Slot {
        let slot = self.vacant.pop().unwrap_or(self.rows.len() as Slot);
        buffers::entry(&mut self.rows, slot as usize, Row::VACANT).id = id;
        self.slots.insert(id, slot, |slot| self.rows[slot as usize].id);
        slot
    }

    /// Frees an entity's id. Its row stays taken until [`Self::vacate`].
    pub fn remove(&mut self, slot: Slot) {
        let row = &mut self.rows[slot as usize];
        (row.at, row.cell) = (Position::NOWHERE, ABSENT);
        self.slots.remove(row.id, slot);
    }

    pub fn vacate(&mut self, slot: Slot) {
        self.vacant.push(slot);
    }
}

/// Moves in a new order, whose slots are found while those before them apply.
pub(super) struct Lookup<'a> {
    moves: &'a [Move],
    /// For the moves from `turn` on, in a ring.
    guesses: [Slot; LEAD],
    turn: usize,
}

impl Lookup<'_> {
    /// The next move's slot, which is out of range for an unknown id.
    #[inline(always)]
    pub fn next(&mut self, rows: &mut Rows) -> Option<Slot> {
        let Self { moves, turn, .. } = *self;
        let Some(&Move { id, .. }) = moves.get(turn) else {
            rows.order.resume();
            return None;
        };
        let guess = &mut self.guesses[turn % LEAD];
        let slot = rows.check(*guess, id).unwrap_or(NO_ROW);
        rows.order.push(slot);
        prefetch(moves, turn + 4 * LEAD);
        moves.get(turn + 2 * LEAD).inspect(|later| rows.slots.prefetch(later.id));
        moves.get(turn + LEAD).inspect(|soon| *guess = rows.guess(soon.id));
        self.turn += 1;
        Some(slot)
    }
}

fn note(moved: &mut Bits, round: &[Slot]) {
    round.iter().filter(|&&slot| slot != NO_ROW).for_each(|&slot| _ = moved.insert(slot));
}

impl Index<Slot> for Rows {
    type Output = Row;

    #[inline]
    fn index(&self, slot: Slot) -> &Row {
        &self.rows[slot as usize]
    }
}

impl IndexMut<Slot> for Rows {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut Row {
        &mut self.rows[slot as usize]
    }
}
