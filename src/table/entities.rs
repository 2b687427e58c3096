//! Each entity's state, now and at the last tick, and what the bands have yet to hear of.

use super::{
    profiles::Profiles,
    rows::{ABSENT, Row, Rows, Slot},
};
use crate::{
    collections::{
        bits::Bits,
        buffers::{self, Map, recycle_map},
        prefetch::prefetch,
    },
    geometry::{Cell, Point, Position},
    model::EntityId,
    sight::{Profile, ProfileId, State},
};
use std::mem;

/// What a step within a cell doesn't need, in half a cache line.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Detail {
    now: Setting,
    /// These two are of the last tick.
    old: Setting,
    old_cell: Cell,
}

impl Default for Detail {
    fn default() -> Self {
        Self { now: Setting::default(), old: Setting::default(), old_cell: ABSENT }
    }
}

/// A [`State`], less what is in a row.
#[derive(Clone, Copy, Default)]
struct Setting {
    z: f32,
    space: u32,
    profile: ProfileId,
}

impl Setting {
    #[inline]
    fn at(self, at: Position, cell: Cell) -> State {
        State { point: Point { at, z: self.z }, cell, space: self.space, profile: self.profile }
    }
}

/// All that a commit writes for such a step.
#[derive(Clone, Copy, Default)]
struct Trail {
    /// At the last tick.
    at: Position,
    /// The last finished tick in which its position changed, or 0.
    last_move: u64,
}

/// A change of cell, by an entity that had done no more than step since the last tick.
#[derive(Clone, Copy)]
pub(crate) struct Stride {
    pub slot: Slot,
    pub cells: [Cell; 2],
    pub listeners: u64,
}

#[derive(Default)]
pub(crate) struct Entities {
    pub profiles: Profiles,
    pub(super) rows: Rows,
    /// Those that may have done more than step within a cell since the last tick.
    altered: Bits,
    details: Vec<Detail>,
    trails: Vec<Trail>,
    refreshed: Bits,
    jumped: Bits,
    /// Whether any has ever had a height.
    pub has_heights: bool,
    /// The ids of the last tick that have been removed since, with the slots they had.
    removed: Map<EntityId, Slot>,
    /// Since the bands last heard: the strides, and those that have done more than step or stride.
    pub strides: Vec<Stride>,
    unsent: Vec<Slot>,
    /// In step with `unsent`.
    earlier_listeners: Vec<u64>,
    is_unsent: Bits,
}

impl Entities {
    pub fn new(has_short_cut: bool) -> Self {
        Self { profiles: Profiles::new(has_short_cut), ..Self::default() }
    }

    /// How many there are now.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Every slot, vacant ones included.
    pub fn slots(&self) -> std::ops::Range<Slot> {
        0..self.details.len() as Slot
    }

    pub fn find(&self, id: EntityId) -> Option<Slot> {
        self.rows.find(id)
    }

    /// The slot that `id` had at the last tick.
    pub fn find_old(&self, id: EntityId) -> Option<Slot> {
        let slot = self.removed.get(&id).copied().or_else(|| self.find(id))?;
        self.old(slot).map(|_| slot)
    }

    #[inline]
    pub fn id(&self, slot: Slot) -> EntityId {
        self.rows[slot].id
    }

    #[inline]
    pub fn profile_of(&self, slot: Slot) -> &Profile {
        &self.profiles[self.details[slot as usize].now.profile]
    }

    /// `None` once it has been removed.
    #[inline]
    pub fn now(&self, slot: Slot) -> Option<State> {
        let row = &self.rows[slot];
        row.is_present().then(|| self.details[slot as usize].now.at(row.at, row.cell))
    }

    /// At the last tick.
    #[inline]
    pub fn old(&self, slot: Slot) -> Option<State> {
        let Detail { old, old_cell, .. } = self.details[slot as usize];
        (old_cell != ABSENT).then(|| old.at(self.trails[slot as usize].at, old_cell))
    }

    #[inline]
    pub fn profile(&self, state: Option<State>) -> Option<&Profile> {
        state.map(|state| &self.profiles[state.profile])
    }

    pub fn last_move(&self, slot: Slot) -> u64 {
        self.trails[slot as usize].last_move
    }

    pub fn is_refreshed(&self, slot: Slot) -> bool {
        self.refreshed.contains(slot)
    }

    /// Whether a command since the last tick was a jump.
    pub fn was_told_to_jump(&self, slot: Slot) -> bool {
        self.jumped.contains(slot)
    }

    /// Whether its id stands for one entity at the last tick and for another now.
    #[inline]
    pub fn shares_its_id(&self, slot: Slot) -> bool {
        let id = self.id(slot);
        !self.removed.is_empty() && self.removed.contains_key(&id) && self.find(id).is_some()
    }

    /// Takes over one use of the state's profile.
    pub fn insert(&mut self, id: EntityId, state: State) -> Slot {
        if let Some(&earlier) = self.removed.get(&id) {
            self.mark_unsent(earlier);
        }
        let slot = self.rows.insert(id);
        *buffers::entry(&mut self.details, slot as usize, Detail::default()) = Detail::default();
        *buffers::entry(&mut self.trails, slot as usize, Trail::default()) = Trail::default();
        self.set(slot, state);
        slot
    }

    /// Leaves the profiles' uses to the caller.
    pub(super) fn set(
        &mut self,
        slot: Slot,
        State { point: Point { at, z }, cell, space, profile }: State,
    ) {
        (self.rows[slot].at, self.rows[slot].cell) = (at, cell);
        self.details[slot as usize].now = Setting { z, space, profile };
        self.has_heights |= z != 0.0;
        self.mark_unsent(slot);
    }

    #[inline]
    pub(super) fn cross(&mut self, slot: Slot, cell: Cell) {
        let row = &mut self.rows[slot];
        let (cells, listeners) = ([mem::replace(&mut row.cell, cell), cell], row.listeners);
        match self.altered.insert(slot) {
            true => self.strides.push(Stride { slot, cells, listeners }),
            false => self.mark_unsent(slot),
        }
    }

    pub fn set_last_move(&mut self, slot: Slot, tick: u64) {
        self.trails[slot as usize].last_move = tick;
    }

    pub fn refresh(&mut self, slot: Slot) {
        self.refreshed.insert(slot);
        self.mark_unsent(slot);
    }

    pub fn jump(&mut self, slot: Slot) {
        self.jumped.insert(slot);
        self.mark_unsent(slot);
    }

    pub(super) fn remove(&mut self, slot: Slot) {
        self.profiles.release(self.details[slot as usize].now.profile);
        self.rows.remove(slot);
        self.refreshed.remove(slot);
        self.jumped.remove(slot);
        self.mark_unsent(slot);
        match self.old(slot) {
            Some(_) => _ = self.removed.insert(self.id(slot), slot),
            // No tick ever hears of it.
            None => self.rows.vacate(slot),
        }
    }

    #[inline]
    pub fn mark_unsent(&mut self, slot: Slot) {
        self.altered.insert(slot);
        if self.is_unsent.insert(slot) {
            prefetch(&self.details, slot as usize);
            prefetch(&self.trails, slot as usize);
            self.earlier_listeners.push(mem::take(&mut self.rows[slot].listeners));
            self.unsent.push(slot);
        }
    }

    pub fn unsent(&self) -> &[Slot] {
        &self.unsent
    }

    /// Of one of [`Self::unsent`], by its place there.
    pub fn earlier_listeners(&self, place: usize) -> u64 {
        self.earlier_listeners[place]
    }

    /// No bit is set while it is unsent.
    #[inline]
    pub fn listeners(&self, slot: Slot) -> u64 {
        self.rows[slot].listeners
    }

    /// Ends an entity's being unsent. Each slot of [`Self::unsent`] gets this before
    /// [`Self::clear_unsent`].
    pub fn set_listeners(&mut self, slot: Slot, listeners: u64) {
        self.is_unsent.remove(slot);
        self.rows[slot].listeners = listeners;
    }

    pub fn clear_unsent(&mut self) {
        buffers::recycle(&mut self.unsent);
        buffers::recycle(&mut self.earlier_listeners);
    }

    /// Makes now the last tick. `on_change` hears of the old and the new state of each entity that
    /// did more than step within a cell.
    pub(super) fn commit(
        &mut self,
        tick: u64,
        mut on_change: impl FnMut(&Profiles, Slot, [Option<State>; 2]),
    ) {
        let mut altered = mem::take(&mut self.altered);
        altered.for_each_with_later(|slot, later| {
            prefetch(self.rows.all(), later as usize);
            prefetch(&self.details, later as usize);
            prefetch(&self.trails, later as usize);
            let (old, new) = (self.old(slot), self.now(slot));
            let (detail, trail) =
                (&mut self.details[slot as usize], &mut self.trails[slot as usize]);
            let Row { at, cell, .. } = self.rows[slot];
            (detail.old, detail.old_cell, trail.at) = (detail.now, cell, at);
            if old.zip(new).is_some_and(|(old, new)| old.point != new.point) {
                trail.last_move = tick;
            }
            if !State::are_alike(old, new) {
                on_change(&self.profiles, slot, [old, new]);
                new.inspect(|new| self.profiles.retain(new.profile));
                old.inspect(|old| self.profiles.release(old.profile));
                if new.is_none() {
                    self.rows.vacate(slot);
                }
            }
        });
        altered.clear();
        self.altered = altered;
        self.rows.end_tick(|slot, &Row { at, .. }, later| {
            prefetch(&self.trails, later as usize);
            let trail = &mut self.trails[slot as usize];
            *trail = Trail { at, last_move: if at == trail.at { trail.last_move } else { tick } };
        });
        self.refreshed.clear();
        self.jumped.clear();
        recycle_map(&mut self.removed);
    }

    /// Whether most of the slots are left over from a burst.
    pub fn is_oversized(&self) -> bool {
        self.details.len() > 4 * self.len() + 4096
    }
}
