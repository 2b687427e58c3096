//! Each entity's state, now and at the last tick, and what the bands have yet to hear of.

use super::{
    profiles::Profiles,
    rows::{Rows, Slot},
};
use crate::{
    collections::{
        bits::Bits,
        buffers::{self, Map, recycle_map},
        prefetch::prefetch,
    },
    geometry::Point,
    model::EntityId,
    sight::{Profile, ProfileId, State},
};

/// What a step within a cell doesn't need.
#[derive(Clone, Copy, Default)]
struct Detail {
    z: f32,
    space: u32,
    profile: ProfileId,
    old: Option<State>,
    /// The last finished tick in which its position changed, or 0.
    last_move: u64,
}

#[derive(Default)]
pub(crate) struct Entities {
    pub profiles: Profiles,
    pub(super) rows: Rows,
    /// Those whose state may differ from the last tick's.
    pub(super) changed: Bits,
    details: Vec<Detail>,
    refreshed: Bits,
    jumped: Bits,
    /// Whether any has ever had a height.
    pub has_heights: bool,
    /// The ids of the last tick that have been removed since, with the slots they had.
    removed: Map<EntityId, Slot>,
    /// Those that have done more than step within a cell since the bands last heard of them.
    unsent: Vec<Slot>,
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
        &self.profiles[self.details[slot as usize].profile]
    }

    /// `None` once it has been removed.
    #[inline]
    pub fn now(&self, slot: Slot) -> Option<State> {
        let (row, &Detail { z, space, profile, .. }) =
            (&self.rows[slot], &self.details[slot as usize]);
        row.is_present().then_some(State {
            point: Point { at: row.at, z },
            cell: row.cell,
            space,
            profile,
        })
    }

    /// At the last tick.
    #[inline]
    pub fn old(&self, slot: Slot) -> Option<State> {
        self.details[slot as usize].old
    }

    #[inline]
    pub fn profile(&self, state: Option<State>) -> Option<&Profile> {
        state.map(|state| &self.profiles[state.profile])
    }

    pub fn last_move(&self, slot: Slot) -> u64 {
        self.details[slot as usize].last_move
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

    #[inline]
    pub fn prefetch(&self, slot: Slot) {
        prefetch(self.rows.all(), slot as usize);
        prefetch(&self.details, slot as usize);
    }

    /// Takes over one use of the state's profile.
    pub fn insert(&mut self, id: EntityId, state: State) -> Slot {
        if let Some(&earlier) = self.removed.get(&id) {
            self.mark_unsent(earlier);
        }
        let slot = self.rows.insert(id);
        *buffers::entry(&mut self.details, slot as usize, Detail::default()) = Detail::default();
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
        let detail = &mut self.details[slot as usize];
        (detail.z, detail.space, detail.profile) = (z, space, profile);
        self.has_heights |= z != 0.0;
        self.mark_unsent(slot);
    }

    pub fn set_last_move(&mut self, slot: Slot, tick: u64) {
        self.details[slot as usize].last_move = tick;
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
        self.profiles.release(self.details[slot as usize].profile);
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
        self.changed.insert(slot);
        if self.is_unsent.insert(slot) {
            prefetch(&self.details, slot as usize);
            self.rows[slot].listeners = 0;
            self.unsent.push(slot);
        }
    }

    pub fn unsent(&self) -> &[Slot] {
        &self.unsent
    }

    /// Ends an entity's being unsent. Each slot of [`Self::unsent`] gets this before
    /// [`Self::clear_unsent`].
    pub fn set_listeners(&mut self, slot: Slot, listeners: u64) {
        self.is_unsent.remove(slot);
        self.rows[slot].listeners = listeners;
    }

    pub fn clear_unsent(&mut self) {
        buffers::recycle(&mut self.unsent);
    }

    /// Makes now the last tick. `on_change` hears of the old and the new state of each entity that
    /// did more than step within a cell.
    pub(super) fn commit(
        &mut self,
        tick: u64,
        mut on_change: impl FnMut(&Profiles, Slot, [Option<State>; 2]),
    ) {
        let mut changed = std::mem::take(&mut self.changed);
        changed.iter().for_each(|slot| {
            let (old, new) = (self.old(slot), self.now(slot));
            let detail = &mut self.details[slot as usize];
            detail.old = new;
            if old.zip(new).is_some_and(|(old, new)| old.point != new.point) {
                detail.last_move = tick;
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
        changed.clear();
        self.changed = changed;
        self.refreshed.clear();
        self.jumped.clear();
        self.rows.end_round();
        recycle_map(&mut self.removed);
    }

    /// Whether most of the slots are left over from a burst.
    pub fn is_oversized(&self) -> bool {
        self.details.len() > 4 * self.len() + 4096
    }
}
