//! The truth about every entity, now and as of the last tick. Bands are built from it.

mod commands;
mod follows;
mod image;
mod old_positions;
mod profiles;
mod table;
mod trail;

use crate::{
    Entity, EntityId, Rejection,
    band::protocol::{FollowList, Halves, Jump, Outlook, Record, Site, Slot, State},
    bits::Bits,
    buffers::{self, Map, recycle, recycle_map},
    grid::Leash,
    model::rules::Rules,
    prefetch::{AHEAD, prefetch},
};
pub(super) use commands::Listener;
use follows::Follows;
use old_positions::OldPositions;
use profiles::{Profile, Profiles};
pub(super) use table::BLOCK;
use table::Table;

/// An entity that has jumped since the last tick. Its place in the list is its jump's number.
#[derive(Clone, Copy)]
pub(super) struct Pending {
    pub slot: Slot,
    /// Its cell and profile at the last tick. For its position then, see [`Directory::record`].
    pub old: Option<State>,
    pub refreshed: bool,
    /// What the bands last heard of it.
    pub sent: Option<Sent>,
    is_unsent: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Sent {
    pub id: EntityId,
    pub new: Option<State>,
    pub halves: Halves,
    /// Of `new`, whose profile may have been released since.
    space: u32,
}

/// The entities that have some trait, or had it at the last tick.
#[derive(Default)]
pub(super) struct Roster {
    slots: Bits,
    len: usize,
}

impl Roster {
    fn set(&mut self, slot: Slot, is_member: bool) {
        if is_member {
            self.len += usize::from(self.slots.insert(slot));
        } else {
            self.len -= usize::from(self.slots.remove(slot));
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = Slot> {
        self.slots.iter().take(self.len)
    }
}

pub(super) struct Directory {
    pub rules: Rules,
    max_entities: usize,
    pub table: Table,
    pub profiles: Profiles,
    pub follows: Follows,
    leash: Leash,
    old_positions: OldPositions,
    /// May have moved within its cell in an earlier tick, and the bands weren't told.
    untold: Bits,
    pub pending: Vec<Pending>,
    unsent: Vec<u32>,
    /// The ids of the last tick that have been removed since, with the slots they had.
    pub removed: Map<EntityId, Slot>,
    /// By slot. Kept only for tiers.
    last_moves: Vec<u64>,
    pub beacons: Roster,
    pub far: Roster,
    /// Those with a radius view or a beacon of some distance.
    pub circles: Roster,
    /// Whether [`Self::outlook`] may have changed since it was last taken.
    pub outlook_is_stale: bool,
}

impl Directory {
    pub fn new(rules: Rules, max_entities: usize) -> Self {
        Self {
            leash: Leash::new(&rules.grid, rules.view.cell_margin),
            rules,
            max_entities,
            table: Table::default(),
            profiles: Profiles::default(),
            follows: Follows::default(),
            old_positions: OldPositions::default(),
            untold: Bits::default(),
            pending: Vec::new(),
            unsent: Vec::new(),
            removed: Map::default(),
            last_moves: Vec::new(),
            beacons: Roster::default(),
            far: Roster::default(),
            circles: Roster::default(),
            outlook_is_stale: true,
        }
    }

    pub fn get(&self, id: EntityId) -> Result<Entity, Rejection> {
        let row = self.table.present(self.slot_of(id)?);
        let properties = self.profiles.get(row.profile).properties;
        Ok(Entity { id, position: row.at, gid: self.rules.grid.gid(row.cell), properties })
    }

    /// The slot that `id` had at the last tick, if it had one; otherwise perhaps its new one.
    #[inline]
    pub fn old_slot_of(&self, id: EntityId) -> Option<Slot> {
        self.removed.get(&id).copied().or_else(|| self.table.find(id))
    }

    #[inline]
    pub fn jump_number(&self, slot: Slot) -> Option<u32> {
        self.table[slot].jump()
    }

    pub fn prefetch_record(&self, slot: Slot) {
        prefetch(self.table.rows(), slot as usize);
        self.old_positions.prefetch(slot);
    }

    #[inline]
    pub fn record(&self, slot: Slot) -> Record {
        let old = match self.jump_number(slot) {
            Some(number) => self.pending[number as usize].old,
            None => self.table.state(slot),
        };
        self.record_from(slot, old)
    }

    #[inline(always)]
    fn record_from(&self, slot: Slot, old: Option<State>) -> Record {
        let row = &self.table[slot];
        let last_move =
            self.last_moves.get(slot as usize).copied().filter(|_| old.is_some()).unwrap_or(0);
        let kept = self.old_positions.get(slot);
        let old = old.map(|old| State { at: kept.unwrap_or(old.at), ..old });
        Record { slot, id: row.id, old, new: self.table.state(slot), last_move }
    }

    #[inline]
    pub fn profile(&self, state: &State) -> &Profile {
        self.profiles.get(state.profile)
    }

    #[inline(always)]
    pub fn site(&self, state: &State) -> Site {
        Site { space: self.profiles.space(state.profile), cell: state.cell }
    }

    /// Where an entity is now, unless it has been removed.
    #[inline(always)]
    pub fn site_of(&self, slot: Slot) -> Option<Site> {
        self.table.state(slot).map(|state| self.site(&state))
    }

    #[inline(always)]
    pub fn jump(&self, number: u32) -> Jump {
        let Pending { slot, old, .. } = self.pending[number as usize];
        Jump { record: self.record_from(slot, old), number, halves: self.halves(number) }
    }

    #[inline(always)]
    fn halves(&self, number: u32) -> Halves {
        let Pending { slot, old, refreshed, .. } = self.pending[number as usize];
        let states = [old, self.table.state(slot)];
        let has_only_moved = matches!(states, [Some(old), Some(new)] if old.profile == new.profile)
            && !refreshed
            && !self.follows.have_changed(slot);
        if has_only_moved && !self.profiles.any_limited() {
            return Halves::Net;
        }
        let [old, new] = states.map(|state| {
            state
                .map(|state| &self.profile(&state).properties)
                .filter(|properties| properties.watches())
        });
        match old.zip(new) {
            Some(_) if refreshed => Halves::Reset,
            Some((old, new))
                if new.limit.is_some()
                    || old.wakes != new.wakes
                    || self.follows.have_changed(slot) =>
            {
                Halves::Whole
            }
            _ => Halves::Net,
        }
    }

    pub fn unsent_jumps(&self) -> usize {
        self.unsent.len()
    }

    /// The next jump that the bands have not heard of, and the sites that it concerns: its old one, its
    /// new one, and the one at which they last had it.
    #[inline(always)]
    pub fn take_unsent(&mut self) -> Option<(Jump, [Option<Site>; 3])> {
        let number = self.unsent.pop()?;
        let jump @ Jump { record: Record { id, old, new, .. }, halves, .. } = self.jump(number);
        let [from, to] = [old, new].map(|state| state.map(|state| self.site(&state)));
        let pending = &mut self.pending[number as usize];
        pending.is_unsent = false;
        let earlier =
            pending.sent.replace(Sent { id, new, halves, space: to.map_or(0, |to| to.space) });
        let earlier =
            earlier.and_then(|Sent { new, space, .. }| Some(Site { space, cell: new?.cell }));
        Some((jump, [from, to, earlier]))
    }

    fn mark_unsent(&mut self, number: u32) {
        if !std::mem::replace(&mut self.pending[number as usize].is_unsent, true) {
            self.unsent.push(number);
        }
    }

    /// Has the jumpers that moved on within their new cell sent again.
    pub fn resend_moved_jumps(&mut self) {
        for number in 0..self.pending.len() {
            let Pending { slot, sent, .. } = self.pending_ahead(number);
            if sent.is_some_and(|sent| sent.new != self.table.state(slot)) {
                self.mark_unsent(number as u32);
            }
        }
    }

    /// `pending[number]`, for a loop that goes on to their rows.
    #[inline]
    fn pending_ahead(&self, number: usize) -> Pending {
        if let Some(later) = self.pending.get(number + AHEAD) {
            prefetch(self.table.rows(), later.slot as usize);
        }
        self.pending[number]
    }

    /// For bands that have heard of no move within a cell lately: all whose positions they may lack.
    pub fn take_untold(&mut self) -> Bits {
        let mut untold = std::mem::take(&mut self.untold);
        untold.insert_all(self.table.moved());
        untold
    }

    pub fn outlook(&self) -> Outlook {
        let far = self.far.iter().map(|slot| self.record(slot));
        let mut far: Vec<_> = far
            .flat_map(|record| [record.old, record.new])
            .flatten()
            .map(|state| self.site(&state))
            .collect();
        far.sort_unstable();
        far.dedup();
        let beacons = self.beacons.iter().map(|slot| self.record(slot));
        let is_beacon = |record: &Record| {
            record.states().any(|state| self.profile(state).properties.beacon.is_some())
        };
        Outlook {
            reach: self.profiles.common_reach(),
            has_limits: self.profiles.any_limited(),
            far,
            beacons: beacons.filter(is_beacon).collect(),
        }
    }

    /// Makes now the last tick. `told` says whether the bands heard of its moves within cells. If not,
    /// its positions are lost unless [`Self::keep_positions_of`] follows.
    pub fn commit(&mut self, tick: u64, changed_follows: &Map<Slot, FollowList>, told: bool) {
        let mut moved = self.table.end_tick();
        if !told {
            self.untold.insert_all(&moved);
        }
        self.pending.iter().for_each(|pending| _ = moved.insert(pending.slot));
        if self.rules.has_tiers() {
            self.note_last_moves(tick, &moved);
        }
        for number in 0..self.pending.len() {
            let Pending { slot, old, .. } = self.pending_ahead(number);
            let new = self.table.state(slot);
            self.table[slot].set_jump(None);
            if old.map(|old| old.profile) != new.map(|new| new.profile) {
                self.enrol(slot, [new, None]);
            }
            if let Some(old) = old {
                self.profiles.release(old.profile);
                if new.is_none() {
                    self.table.vacate(slot);
                }
            }
        }
        let positions_matter =
            self.rules.view.report_moves || self.circles.len() > 0 || self.profiles.any_limited();
        match told && positions_matter {
            true => self.old_positions.keep_all(&self.table, &moved),
            false => self.keep_positions_of(&[]),
        }
        self.follows.commit(changed_follows);
        self.outlook_is_stale = true;
        recycle(&mut self.pending);
        self.unsent.shrink_to(self.pending.capacity());
        recycle_map(&mut self.removed);
    }

    /// Only straight after a commit.
    pub fn keep_positions_of(&mut self, slots: &[Slot]) {
        self.old_positions.keep_only(&self.table, slots);
    }

    fn note_last_moves(&mut self, tick: u64, moved: &Bits) {
        for slot in moved.iter() {
            let motion = self.record(slot).motion();
            let last_move = if motion.was == motion.at { motion.last_move } else { tick };
            *buffers::entry(&mut self.last_moves, slot as usize, 0) = last_move;
        }
    }

    /// Puts an entity on the rosters that either of its states calls for, and takes it off the rest.
    fn enrol(&mut self, slot: Slot, states: [Option<State>; 2]) {
        let any = |has: fn(&Profile) -> bool| {
            states.iter().flatten().any(|state| has(self.profiles.get(state.profile)))
        };
        let (is_beacon, is_far) =
            (any(|profile| profile.properties.beacon.is_some()), any(Profile::is_far));
        self.outlook_is_stale |= is_beacon || self.beacons.slots.contains(slot);
        self.beacons.set(slot, is_beacon);
        self.far.set(slot, is_far);
        self.circles.set(slot, any(Profile::has_circle));
    }

    /// Whether most of the table is left over from a burst.
    pub fn is_oversized(&self) -> bool {
        self.table.rows().len() > 4 * self.table.len() + 4096
    }
}
