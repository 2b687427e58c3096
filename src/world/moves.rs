//! Applies the moves of a batch that concern only the mover, which nearly all do, before its other commands.
//!
//! A move is *simple* if it stays within the entity's [fence](super::fences), and nothing else in the batch
//! depends on where the entity is. Those of different entities can be applied in any order, so the crew shares
//! them out by slot. The rest are left for their turn. Touches travel with the moves, and are nearly all simple too.

use super::{
    World,
    address::{Addresses, TileId},
    body::{Body, Flags, NOBODY, Slot},
    crew::Crew,
};
use crate::{
    collections::{Bits, BitsPart, buffers::recycle, prefetch},
    geometry::{Point, Position, Region},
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

/// The memory that one batch leaves to the next.
#[derive(Clone, Default)]
pub(super) struct Workspace {
    /// In step with the moves.
    slots: Vec<Slot>,
    /// The entities that a command of the batch needs in their turn. Their fences are empty meanwhile.
    held: Vec<Slot>,
    notes: Vec<Notes>,
}

/// What the moves of one part have come to.
#[derive(Clone, Default)]
struct Notes {
    dirty: Addresses,
    has_heights: bool,
    touched: Vec<(Slot, u32)>,
    /// The places of the moves that aren't simple.
    left: Vec<u32>,
}

/// A run of slots.
struct Part<'a> {
    first: Slot,
    bodies: &'a mut [Body],
    fences: &'a mut [Region],
    active: BitsPart<'a>,
    notes: &'a mut Notes,
    rules: &'a Rules,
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

        self.fence_recut_tiles();
        work.held.extend(batch.placed_ids().filter_map(|id| self.slots.get(&id)));
        work.held.iter().for_each(|&slot| self.fences[slot as usize] = Region::EMPTY);
        self.move_in_parts(moves, &mut work, parts, crew);

        let mut left = Vec::new();
        for notes in &mut work.notes[..parts] {
            self.has_heights |= mem::take(&mut notes.has_heights);
            for (place, &(slot, fields)) in notes.touched.iter().enumerate() {
                if let Some(&(later, _)) = notes.touched.get(place + 16) {
                    prefetch(self.now.body(later));
                }
                self.touch(slot, fields);
            }
            recycle(&mut notes.touched);
            left.append(&mut notes.left);
        }
        left.sort_unstable();
        work.held.extend(left.iter().map(|&place| work.slots[place as usize]));
        if work.slots.capacity() > 4 * moves.len().max(self.entities()) {
            recycle(&mut work.slots);
        }
        self.moves = work;
        left
    }

    /// Ends a batch, and gives each entity its fence back.
    pub(super) fn release_the_held(&mut self) {
        let mut held = mem::take(&mut self.moves.held);
        for &slot in &held {
            if self.present.contains(slot) && self.fences[slot as usize].is_empty() {
                self.fence(slot);
            }
        }
        recycle(&mut held);
        self.moves.held = held;
    }

    /// Asks for what some of the moves that are left will read, so that the waits for it overlap.
    pub(super) fn prefetch_movers(&self, batch: &Batch, places: &[u32]) {
        let movers = places.iter().filter_map(|&place| {
            let slot = *self.moves.slots.get(place as usize)?;
            Some((slot, self.now.bodies.get(slot as usize)?, &batch.moves()[place as usize]))
        });
        for (slot, body, command) in movers.clone() {
            prefetch(command);
            prefetch(body);
            prefetch(self.last().body(slot));
            prefetch(&self.now.ids[slot as usize]);
            prefetch(&self.fences[slot as usize]);
        }
        let prefetch_tile = |tile: TileId| {
            prefetch(&self.tiles[tile]);
            prefetch(&self.now.occupants[tile as usize]);
        };
        let movers = movers.filter(|(_, body, _)| body.is_present());
        movers.clone().for_each(|(_, body, _)| prefetch_tile(body.address.tile()));
        let searches = movers.filter_map(|(_, body, command)| {
            let (tile, point) =
                (&self.tiles[body.address.tile()], Point { at: command.position()?, ..body.point });
            (!tile.region.holds_below_max(point)).then_some((tile.node, point))
        });
        self.tiles.tree.rehearse(searches, prefetch_tile);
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
        let Workspace { slots, notes, .. } = work;
        notes.resize_with(notes.len().max(count), Notes::default);
        mem::swap(&mut notes[0].dirty, &mut self.tiles.dirty);
        notes[1..count].iter_mut().for_each(|notes| notes.dirty.lengthen(self.tiles.bound()));

        let (all, len) = (self.now.bodies.len(), Bits::part_len(self.now.bodies.len(), count));
        let (rules, active) = (&self.past.rules, self.news.active.parts(all, len));
        let columns = self.now.bodies.chunks_mut(len).zip(self.fences.chunks_mut(len));
        let parts = (0..).step_by(len).zip(columns).zip(active).zip(&mut notes[..]);
        let parts = parts.map(|(((first, (bodies, fences)), active), notes)| Part {
            first,
            bodies,
            fences,
            active,
            notes,
            rules,
        });
        crew.share(count, parts, |mut part| part.apply(moves, slots));

        mem::swap(&mut notes[0].dirty, &mut self.tiles.dirty);
        for notes in &mut notes[1..count] {
            self.tiles.dirty.insert_all(&notes.dirty);
            notes.dirty.clear();
        }
    }
}

impl Part<'_> {
    /// Goes through all moves, and applies its own. Those of unknown ids are the first part's.
    fn apply(&mut self, moves: &[Move], slots: &[Slot]) {
        let (mut own, mut count) = ([0; 2 * MOVES_AT_ONCE], 0);
        let (first, len, takes_unknown) = (self.first, self.bodies.len() as Slot, self.first == 0);
        let is_own =
            |slot: Slot| (slot.wrapping_sub(first) < len) | (takes_unknown & (slot == NOBODY));
        for (start, run) in (0..).step_by(MOVES_AT_ONCE).zip(slots.chunks(MOVES_AT_ONCE)) {
            let owned = run.iter().map(|&slot| u32::from(is_own(slot))).sum::<u32>() as usize;
            // Moves that come in the order of their slots need no sorting out and no prefetch.
            if owned == run.len() && run[owned - 1].wrapping_sub(run[0]) as usize <= 2 * owned {
                self.apply_scattered(moves, slots, &own[..mem::take(&mut count)]);
                self.apply_each(moves[start as usize..].iter().zip(run).zip(start..));
            } else if owned > 0 {
                for (place, &slot) in (start..).zip(run) {
                    own[count % own.len()] = place;
                    count += usize::from(is_own(slot));
                }
            }
            if count >= MOVES_AT_ONCE {
                self.apply_scattered(moves, slots, &own[..mem::take(&mut count)]);
            }
        }
        self.apply_scattered(moves, slots, &own[..count]);
    }

    fn apply_scattered(&mut self, moves: &[Move], slots: &[Slot], places: &[u32]) {
        for own in places.iter().map(|&place| (slots[place as usize] - self.first) as usize) {
            if let (Some(body), Some(fence)) = (self.bodies.get(own), self.fences.get(own)) {
                prefetch(body);
                prefetch(fence);
            }
        }
        self.apply_each(places.iter().map(|&it| ((&moves[it as usize], &slots[it as usize]), it)));
    }

    /// Each move comes with its slot, and its place in the batch.
    #[inline(never)]
    fn apply_each<'a>(&mut self, moves: impl Iterator<Item = ((&'a Move, &'a Slot), u32)>) {
        let Self { first, rules, .. } = *self;
        let (bodies, mut active) = (&mut *self.bodies, self.active.reborrow());
        let Notes { dirty, touched, left, has_heights } = &mut *self.notes;
        let (fences, dirty, mut heights) = (&mut self.fences[..bodies.len()], dirty.lanes_mut(), 0);
        for ((command, &slot), place) in moves {
            let own = (slot - first) as usize;
            if own >= bodies.len() {
                push_rarely(left, place);
                continue;
            }
            let (body, fence) = (&mut bodies[own], &mut fences[own]);
            if let Some(fields) = command.fields().filter(|_| !fence.is_empty()) {
                push_rarely(touched, (slot, fields));
                continue;
            }
            let at = command.position().unwrap_or_else(|| locate(rules, command));
            let point = Point { at, z: command.z().unwrap_or(body.point.z) };
            // A point within a fence is in the world, and so is valid.
            if fence.holds_below_max(point) {
                body.point = point;
                if command.jumps {
                    body.flags |= Flags::TOLD_TO_JUMP;
                }
                heights |= point.z.to_bits();
                active.insert(slot);
                dirty[body.address.tile() as usize] |= body.address.bit();
            } else {
                push_rarely(left, place);
                *fence = Region::EMPTY;
            }
        }
        *has_heights |= f32::from_bits(heights) != 0.0;
    }
}

/// This and the next are kept out of the loop over the moves, which can then stay in registers.
#[cold]
#[inline(never)]
fn push_rarely<T>(list: &mut Vec<T>, item: T) {
    list.push(item);
}

/// Where a move by gid goes. It is within no fence if there is no such cell.
#[cold]
#[inline(never)]
fn locate(rules: &Rules, command: &Move) -> Position {
    rules.locate(command.place()).unwrap_or(Point::NOWHERE.at)
}
