//! The entities that a band holds, now and as of the last tick.

use super::{protocol::{Duty, Record}, renumbering::Renumbering};
use crate::{
    collections::{
        bits::Bits,
        buffers::{self, Map, recycle_map},
        prefetch::{AHEAD, prefetch},
    },
    geometry::Position,
    model::{EntityId, properties::Properties, rules::Rules},
    sight::{Due, Eye, Profile, ProfileId, Spot, State},
    table::{Slot, Step},
};
use std::{cell::Cell, mem::take, ops::Index};

/// An entity's number within one band. Unlike slots, these are dense.
pub(super) type Local = u32;

const UNKNOWN: Local = Local::MAX;

/// One cache line with all that a tick asks of a target.
#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Body {
    pub spot: Spot,
    pub id: EntityId,
    /// Its position at the last tick, or nowhere.
    pub was: Position,
    pub slot: Slot,
    pub profile: ProfileId,
    pub due: Due,
    pub duty: Duty,
    /// See [`Marks`](super::marks::Marks).
    pub mark: Cell<u32>,
}

impl Body {
    fn absent(slot: Slot, id: EntityId) -> Self {
        let (due, duty, mark) = Default::default();
        Self { spot: Spot::ABSENT, id, was: Position::NOWHERE, slot, profile: 0, due, duty, mark }
    }

    #[inline(always)]
    fn state_at(&self, at: Position) -> Option<State> {
        let Spot { cell, space, .. } = self.spot;
        (!at.x.is_nan()).then_some(State { at, cell, space, profile: self.profile })
    }
}

/// Of an entity that is *altered*: since the last tick it has done more than step within its cell.
#[derive(Clone, Copy)]
struct Past {
    old: Option<State>,
    is_refreshed: bool,
}

#[derive(Default)]
pub(super) struct Bodies {
    all: Vec<Body>,
    /// By slot.
    locals: Vec<Local>,
    vacant: Vec<Local>,
    profiles: Vec<Profile>,
    pasts: Map<Local, Past>,
    /// The keys of `pasts`.
    altered: Bits,
    /// Those heard of since [`Self::settle`] …
    fresh: Bits,
    /// … and those heard of between the last tick and that.
    changed: Bits,
    beacons: Bits,
}

impl Bodies {
    #[inline(always)]
    pub fn all(&self) -> &[Body] {
        &self.all
    }

    pub fn set_due(&mut self, local: Local, due: Due) {
        self.all[local as usize].due = due;
    }

    pub fn find(&self, slot: Slot) -> Option<Local> {
        self.locals.get(slot as usize).copied().filter(|&local| local != UNKNOWN)
    }

    #[inline(always)]
    pub fn profile(&self, id: ProfileId) -> &Profile {
        &self.profiles[id as usize]
    }

    #[inline(always)]
    pub fn now(&self, local: Local) -> Option<State> {
        self[local].state_at(self[local].spot.at)
    }

    /// At the last tick.
    #[inline(always)]
    pub fn old(&self, local: Local) -> Option<State> {
        match self.is_altered(local) {
            true => self.pasts[&local].old,
            false => self[local].state_at(self[local].was),
        }
    }

    #[inline(always)]
    pub fn eye(&self, state: &State) -> Eye {
        Eye::new(state, self.profile(state.profile))
    }

    #[inline]
    pub fn old_spot(&self, local: Local) -> Spot {
        self.old(local).map_or(Spot::ABSENT, |old| Spot::new(&old, self.profile(old.profile)))
    }

    #[inline(always)]
    pub fn is_altered(&self, local: Local) -> bool {
        self.altered.contains(local)
    }

    #[inline(always)]
    pub fn is_refreshed(&self, local: Local) -> bool {
        self.is_altered(local) && self.pasts[&local].is_refreshed
    }

    pub fn altered(&self) -> &Bits {
        &self.altered
    }

    /// As of the last [`Self::settle`].
    pub fn changed(&self) -> &Bits {
        &self.changed
    }

    pub fn beacons(&self) -> &Bits {
        &self.beacons
    }

    pub fn define(&mut self, id: ProfileId, properties: Properties, rules: &Rules) {
        let profile = Profile::new(properties, rules);
        *buffers::entry(&mut self.profiles, id as usize, profile) = profile;
    }

    pub fn step(&mut self, steps: &[Step]) {
        for (index, &Step { slot, to }) in steps.iter().enumerate() {
            if let Some([soon, .., later]) = steps.get(index + AHEAD..index + 2 * AHEAD) {
                prefetch(&self.locals, later.slot as usize);
                prefetch(&self.all, self.locals[soon.slot as usize] as usize);
            }
            let local = self.locals[slot as usize];
            self.all[local as usize].spot.at = to;
            self.fresh.insert(local);
        }
    }

    #[inline]
    pub fn prefetch(&self, slot: Slot) {
        self.find(slot).inspect(|&local| prefetch(&self.all, local as usize));
    }

    /// An entity that the band lacks becomes one that is absent, until the next tick has passed.
    pub fn find_or_add(&mut self, slot: Slot, id: EntityId) -> Local {
        self.find(slot).unwrap_or_else(|| {
            let local = self.vacant.pop().unwrap_or(self.all.len() as Local);
            let body = Body::absent(slot, id);
            *buffers::entry(&mut self.all, local as usize, body.clone()) = body.clone();
            *buffers::entry(&mut self.locals, slot as usize, UNKNOWN) = local;
            self.fresh.insert(local);
            local
        })
    }

    pub fn record(
        &mut self,
        &Record { slot, id, old, new, is_refreshed, duty, .. }: &Record,
    ) -> Local {
        let local = self.find_or_add(slot, id);
        let profile = new.map(|new| *self.profile(new.profile));
        let body = &mut self.all[local as usize];
        body.spot = new.zip(profile).map_or(Spot::ABSENT, |(new, it)| Spot::new(&new, &it));
        body.was = old.map_or(Position::NOWHERE, |old| old.at);
        (body.id, body.profile, body.duty) = (id, new.map_or(0, |new| new.profile), duty);
        if !State::are_alike(old, new) || is_refreshed || duty.is_split {
            self.altered.insert(local);
            self.pasts.insert(local, Past { old, is_refreshed });
        } else if self.altered.remove(local) {
            self.pasts.remove(&local);
        }
        match profile.and_then(|profile| profile.beacon_span) {
            Some(_) => self.beacons.insert(local),
            None => self.beacons.remove(local),
        };
        self.fresh.insert(local);
        local
    }

    /// Shows `note` those heard of since the last call.
    pub fn settle(&mut self, note: impl FnOnce(&Bits)) {
        note(&self.fresh);
        self.changed.insert_all(&self.fresh);
        self.fresh.clear();
    }

    /// Makes now the last tick, and lets go of those that are absent.
    pub fn commit(&mut self) {
        self.changed.iter().for_each(|local| {
            let body = &mut self.all[local as usize];
            body.was = body.spot.at;
            (body.duty.owned, body.duty.is_split) = (body.duty.owns, false);
            if !body.spot.is_present() {
                body.duty = Duty::default();
                self.locals[body.slot as usize] = UNKNOWN;
                self.vacant.push(local);
            }
        });
        self.changed.clear();
        self.altered.clear();
        recycle_map(&mut self.pasts);
    }

    /// How many there are. Only straight after a commit, as is [`Self::renumber`].
    pub fn len(&self) -> usize {
        self.all.len() - self.vacant.len()
    }

    pub fn renumber<K: Ord>(&mut self, key: impl Fn(&Spot) -> K) -> Renumbering {
        let present = self.all.iter().zip(0..).filter(|(body, _)| body.spot.is_present());
        let mut keyed: Vec<_> = present.map(|(body, local)| (key(&body.spot), local)).collect();
        keyed.sort_unstable();
        let numbers = Renumbering::new(keyed.into_iter().map(|it| it.1).collect(), self.all.len());
        let (before, beacons) = (take(&mut self.all), take(&mut self.beacons));
        self.all.reserve_exact(numbers.olds.len() + numbers.olds.len() / 16);
        for (new, &old) in (0..).zip(&numbers.olds) {
            self.all.push(before[old as usize].clone());
            self.locals[before[old as usize].slot as usize] = new;
            if beacons.contains(old) {
                self.beacons.insert(new);
            }
        }
        self.vacant = Vec::new();
        numbers
    }
}

impl Index<Local> for Bodies {
    type Output = Body;

    #[inline(always)]
    fn index(&self, local: Local) -> &Body {
        &self.all[local as usize]
    }
}
