//! Applies the moves of a batch that concern only the mover, which nearly all do, before its other commands.
//!
//! A move is *simple* if it stays in the entity's tile, and nothing else in the batch depends on where
//! the entity is. Those of different entities can be applied in any order, so the crew shares them out by
//! slot. The rest are left for their turn. Touches travel with the moves, and are nearly all simple too.

use super::{
    World,
    address::Addresses,
    body::{Body, Flags, Slot},
    crew::Crew,
    state::NOBODY,
    tiles::Tiles,
};
use crate::{
    collections::{Bits, BitsPart, buffers::recycle, prefetch},
    geometry::{CellMargins, Place, Point},
    model::{
        EntityId,
        batch::{Batch, Move},
        error::Rejection,
        rules::Rules,
    },
};
use std::mem;

/// Moves are taken this many at a time, so that the waits for their memory overlap.
const MOVES_AT_ONCE: usize = 128;

/// With no more tiles than this, their regions stay in the caches and need no prefetch.
const TILES_IN_CACHE: u32 = 4096;

/// The memory that one batch leaves to the next.
#[derive(Clone, Default)]
pub(super) struct Workspace {
    /// In step with the moves.
    slots: Vec<Slot>,
    /// The entities whose moves must wait for their turn from now on. It is empty between batches.
    held: Bits,
    notes: Vec<Notes>,
}

/// What the moves of one part have come to.
#[derive(Clone, Default)]
struct Notes {
    stirred: Addresses,
    changed_cell: Vec<Slot>,
    jumped: Vec<Slot>,
    touched: Vec<(Slot, u32)>,
    has_heights: bool,
    /// The places of the moves that aren't simple.
    left: Vec<u32>,
}

/// A run of slots.
struct Part<'a> {
    first: Slot,
    bodies: &'a mut [Body],
    active: BitsPart<'a>,
    held: BitsPart<'a>,
    notes: &'a mut Notes,
}

/// What all parts read.
#[derive(Clone, Copy)]
struct Terms<'a> {
    rules: &'a Rules,
    margins: &'a CellMargins,
    tiles: &'a Tiles,
}

impl World {
    /// Gives the places among the batch's moves of those that are left to apply, rising.
    pub(super) fn apply_simple_moves(&mut self, batch: &Batch, crew: &mut Crew) -> Vec<u32> {
        let moves = batch.moves();
        if moves.is_empty() || self.now.bodies.is_empty() {
            return (0..moves.len() as u32).collect();
        }
        let (mut work, parts) = (mem::take(&mut self.moves), crew.parts(moves.len()));
        work.slots.resize(moves.len(), NOBODY);
        let len = moves.len().div_ceil(parts);
        let chunks = moves.chunks(len).zip(work.slots.chunks_mut(len));
        crew.share(parts, chunks, |(moves, slots)| self.look_up(moves, slots));

        let named: Vec<_> =
            batch.placed_ids().filter_map(|id| self.slots.get(&id).copied()).collect();
        named.iter().for_each(|&slot| work.held.insert(slot));
        self.move_in_parts(moves, &mut work, parts, crew);

        let mut left = Vec::new();
        for notes in &mut work.notes[..parts] {
            self.has_heights |= mem::take(&mut notes.has_heights);
            self.news.changed_cell.append(&mut notes.changed_cell);
            self.news.orders.jumped.extend(notes.jumped.drain(..));
            for (place, &(slot, fields)) in notes.touched.iter().enumerate() {
                notes.touched.get(place + 16).inspect(|later| prefetch(self.now.body(later.0)));
                self.touch(slot, fields);
            }
            recycle(&mut notes.touched);
            left.append(&mut notes.left);
        }
        left.sort_unstable();
        let held = left.iter().map(|&place| work.slots[place as usize]).chain(named);
        held.for_each(|slot| work.held.set(slot, false));
        if work.slots.capacity() > 4 * moves.len().max(self.entities()) {
            recycle(&mut work.slots);
        }
        self.moves = work;
        left
    }

    /// The entity that the move at a place among the batch's is for, after the commands so far.
    #[inline]
    pub(super) fn find_mover(&self, place: usize, id: EntityId) -> Result<Slot, Rejection> {
        let looked_up = self.moves.slots.get(place).copied().filter(|&slot| self.is_at(slot, id));
        looked_up.map_or_else(|| self.find(id), Ok)
    }

    #[inline(always)]
    fn is_at(&self, slot: Slot, id: EntityId) -> bool {
        self.present.contains(slot) && self.now.id(slot) == id
    }

    fn look_up(&self, moves: &[Move], slots: &mut [Slot]) {
        let find = |command: &Move| self.slots.get(&command.id).copied().unwrap_or(NOBODY);
        for (moves, slots) in moves.chunks(MOVES_AT_ONCE).zip(slots.chunks_mut(MOVES_AT_ONCE)) {
            // Many games move their entities in the same order in each tick.
            let is_at = |slot: Slot, command: &Move| self.is_at(slot, command.id);
            let has_repeated = is_at(slots[0], &moves[0])
                && is_at(slots[moves.len() - 1], &moves[moves.len() - 1]);
            for (slot, command) in slots.iter_mut().zip(moves) {
                if !(has_repeated && is_at(*slot, command)) {
                    *slot = find(command);
                }
            }
        }
    }

    fn move_in_parts(
        &mut self,
        moves: &[Move],
        work: &mut Workspace,
        count: usize,
        crew: &mut Crew,
    ) {
        let Workspace { slots, held, notes } = work;
        notes.resize_with(notes.len().max(count), Notes::default);
        mem::swap(&mut notes[0].stirred, &mut self.tiles.stirred);
        notes[1..count].iter_mut().for_each(|notes| notes.stirred.lengthen(self.tiles.bound()));

        let (all, len) = (self.now.bodies.len(), Bits::part_len(self.now.bodies.len(), count));
        let terms = Terms { rules: &self.past.rules, margins: &self.margins, tiles: &self.tiles };
        let sets = self.news.active.parts(all, len).zip(held.parts(all, len));
        let parts =
            (0..).step_by(len).zip(self.now.bodies.chunks_mut(len)).zip(sets).zip(&mut notes[..]);
        let parts = parts.map(|(((first, bodies), (active, held)), notes)| Part {
            first,
            bodies,
            active,
            held,
            notes,
        });
        crew.share(count, parts, |mut part| part.apply(terms, moves, slots));

        mem::swap(&mut notes[0].stirred, &mut self.tiles.stirred);
        for notes in &mut notes[1..count] {
            self.tiles.stirred.insert_all(&notes.stirred);
            notes.stirred.clear();
        }
    }
}

impl Part<'_> {
    /// Goes through all moves, and applies its own. Those of unknown ids are the first part's.
    fn apply(&mut self, terms: Terms, moves: &[Move], slots: &[Slot]) {
        let (mut own, mut count) = ([0; 2 * MOVES_AT_ONCE], 0);
        let (first, len, takes_unknown) = (self.first, self.bodies.len() as Slot, self.first == 0);
        let is_own =
            |slot: Slot| (slot.wrapping_sub(first) < len) | (takes_unknown & (slot == NOBODY));
        let mut runs = (0..).step_by(MOVES_AT_ONCE).zip(slots.chunks(MOVES_AT_ONCE)).peekable();
        while let Some((start, run)) = runs.next() {
            // Moves that come in the order of their slots make runs that are all of one part.
            let owned = run.iter().map(|&slot| u32::from(is_own(slot))).sum::<u32>() as usize;
            if owned == run.len() {
                own[count..][..owned].iter_mut().zip(start..).for_each(|(own, place)| *own = place);
                count += owned;
            } else if owned > 0 {
                for (place, &slot) in (start..).zip(run) {
                    own[count % own.len()] = place;
                    count += usize::from(is_own(slot));
                }
            }
            if count >= MOVES_AT_ONCE || runs.peek().is_none() {
                self.apply_some(terms, moves, slots, &own[..mem::take(&mut count)]);
            }
        }
    }

    #[inline(always)]
    fn apply_some(&mut self, terms: Terms, moves: &[Move], slots: &[Slot], places: &[u32]) {
        for &place in places {
            self.bodies
                .get((slots[place as usize] - self.first) as usize)
                .inspect(|&it| prefetch(it));
        }
        if terms.tiles.bound() > TILES_IN_CACHE {
            for &place in places {
                let body = self.bodies.get((slots[place as usize] - self.first) as usize);
                body.inspect(|body| prefetch(&terms.tiles[body.address.tile()]));
            }
        }
        for &place in places {
            let slot = slots[place as usize];
            if self.apply_if_simple(terms, &moves[place as usize], slot).is_none() {
                self.notes.left.push(place);
                if slot != NOBODY {
                    self.held.insert(slot);
                }
            }
        }
    }

    #[inline(always)]
    fn apply_if_simple(&mut self, terms: Terms, command: &Move, slot: Slot) -> Option<()> {
        let (body, grid) = (self.bodies.get_mut((slot - self.first) as usize)?, &terms.rules.grid);
        if let Some(fields) = command.fields() {
            return (!self.held.contains(slot)).then(|| self.notes.touched.push((slot, fields)));
        }
        let at = match command.place() {
            Place::Position(at) => at,
            place => terms.rules.locate(place).ok()?,
        };
        let point = Point { at, z: command.z().unwrap_or(body.point.z) };
        // A point in a tile is in the world, and so is valid.
        let is_simple = terms.tiles[body.address.tile()].region.holds_below_max(point)
            & (point.z > f32::NEG_INFINITY)
            & !body.has(Flags::CARRIED)
            & !self.held.contains(slot);
        is_simple.then_some(())?;

        body.point = point;
        self.active.insert(slot);
        self.notes.stirred.insert(body.address);
        self.notes.has_heights |= point.z != 0.0;
        if command.jumps {
            self.notes.jumped.push(slot);
        }
        if !terms.margins.keeps(grid.cell_of(body.gid), at)
            && body.enter_cell(grid.gid(grid.cell_at(at)))
        {
            self.notes.changed_cell.push(slot);
        }
        Some(())
    }
}
