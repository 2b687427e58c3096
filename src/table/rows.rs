//! A row for each entity, and the way from an id to its row: the coordinator's main cost.

use super::{id_index::IdIndex, move_order::MoveOrder};
use crate::{
    collections::{
        bits::Bits,
        buffers,
        prefetch::{AHEAD, prefetch},
    },
    geometry::{Cell, Position},
    model::{EntityId, batch::Move},
};
use std::ops::{Index, IndexMut};

/// An entity's row in the table. A removed entity keeps its slot until the tick that reports it,
/// so an id that is added again is a different slot.
pub(crate) type Slot = u32;

/// The slot of an id that no entity has.
pub(super) const UNKNOWN: Slot = Slot::MAX;

/// The cell of an entity that isn't there.
pub(super) const ABSENT: Cell = Cell { row: u32::MAX, column: u32::MAX };

/// After this many wrong guesses in a row, the order is taken to be new …
const PATIENCE: usize = 2;
/// … and this many moves are looked up at a time …
pub(super) const BLOCK: usize = 128;
/// … with a new guess, which waits for memory thrice, only after every few such blocks.
const BLOCKS_PER_GUESS: usize = 8;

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
    slots: IdIndex,
    len: usize,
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
        self.len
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

    /// The slots of one or more of `moves`, from the first on. An unknown id's is out of range.
    #[inline]
    pub fn look_up<'a>(&mut self, moves: &[Move], room: &'a mut [Slot; BLOCK]) -> &'a [Slot] {
        if let Some(&guess) = self.order.guesses().first()
            && self.is_at(guess, moves[0].id)
        {
            self.order.confirm(1);
            room[0] = guess;
            return &room[..1];
        }
        self.wrong_guesses += 1;
        let slots =
            &mut room[..moves.len().min(if self.wrong_guesses > PATIENCE { BLOCK } else { 1 })];
        self.find_all(moves, slots);
        self.order.extend(slots);
        if self.wrong_guesses <= PATIENCE || self.wrong_guesses % BLOCKS_PER_GUESS == PATIENCE + 1 {
            self.order.resume();
        }
        slots
    }

    /// [`Self::find`] for the ids of the first few `moves`. An unknown id's slot is out of range.
    #[inline]
    fn find_all(&self, moves: &[Move], slots: &mut [Slot]) {
        for (index, (slot, &Move { id, .. })) in slots.iter_mut().zip(moves).enumerate() {
            prefetch(moves, index + 8 * AHEAD);
            moves.get(index + 2 * AHEAD).inspect(|later| self.slots.prefetch(later.id));
            *slot = self.slots.guess(id);
            prefetch(&self.rows, *slot as usize);
        }
        for (slot, &Move { id, .. }) in slots.iter_mut().zip(moves) {
            *slot = self.check(*slot, id).unwrap_or(UNKNOWN);
        }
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
        if !self.slots.has_room_for(slot) {
            self.slots = IdIndex::with_room(self.rows.len() + self.rows.len() / 2);
            let present = (0..).zip(&self.rows).filter(|(_, row)| row.is_present());
            present.for_each(|(slot, row)| self.slots.insert(row.id, slot));
        }
        self.slots.insert(id, slot);
        self.len += 1;
        slot
    }

    /// Frees an entity's id. Its row stays taken until [`Self::vacate`].
    pub fn remove(&mut self, slot: Slot) {
        let row = &mut self.rows[slot as usize];
        (row.at, row.cell) = (Position::NOWHERE, ABSENT);
        self.slots.remove(row.id, slot);
        self.len -= 1;
    }

    pub fn vacate(&mut self, slot: Slot) {
        self.vacant.push(slot);
    }
}

fn note(moved: &mut Bits, round: &[Slot]) {
    round.iter().filter(|&&slot| slot != UNKNOWN).for_each(|&slot| _ = moved.insert(slot));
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
