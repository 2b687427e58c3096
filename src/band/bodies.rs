//! The entities that a band holds, now and as of the last tick.

use super::{
    body::{Body, Detail, Past, flag},
    directory::Directory,
    gate::Gate,
    protocol::{Duty, Known, NewCell, Record},
    renumbering::{Local, Renumbering},
};
use crate::{
    collections::{
        bits::Bits,
        buffers::{self, recycle},
        prefetch::{AHEAD, prefetch, prefetch_lines},
    },
    geometry::Point,
    model::{
        EntityId,
        properties::{Beacon, Properties},
    },
    sight::{DUE_BITS, Due, Eye, Profile, ProfileId, Spot, State},
    table::{Kin, Slot, Step},
};
use std::{num::NonZero, ops::Index};

#[derive(Default)]
pub(super) struct Bodies {
    /// These six are by local. The short cut reads ids and layers, and little else.
    all: Vec<Body>,
    details: Vec<Detail>,
    /// Only with the short cut.
    ids: Option<Vec<EntityId>>,
    layers: Vec<u32>,
    gates: Vec<Gate>,
    /// At the last tick, or nowhere.
    old_points: Vec<Point>,
    locals: Directory,
    vacant: Vec<Local>,
    profiles: Vec<Profile>,
    pasts: Vec<Past>,
    altered: Bits,
    /// Those heard of since [`Self::settle`] …
    fresh: Bits,
    /// … and those heard of between the last tick and that.
    changed: Bits,
    /// Those of which more than steps have been heard since the last tick.
    recorded: Vec<Local>,
    is_recorded: Bits,
    beacons: Bits,
    /// Those that a plain view's list may hold, and some more: they are or were beacons, followed, or in
    /// a list that was handed over.
    listable: Bits,
    /// Whether any gate has ever been other than open.
    pub has_gates: bool,
}

impl Bodies {
    pub fn new(has_short_cut: bool) -> Self {
        Self { ids: has_short_cut.then(Vec::new), ..Self::default() }
    }

    #[inline(always)]
    pub fn all(&self) -> &[Body] {
        &self.all
    }

    #[inline(always)]
    pub fn ids(&self) -> &[EntityId] {
        self.ids.as_deref().unwrap_or_default()
    }

    #[inline(always)]
    pub fn layers(&self) -> &[u32] {
        &self.layers
    }

    #[inline(always)]
    pub fn gates(&self) -> &[Gate] {
        &self.gates
    }

    #[inline(always)]
    pub fn detail(&self, local: Local) -> &Detail {
        &self.details[local as usize]
    }

    #[inline(always)]
    pub fn old_points(&self) -> &[Point] {
        &self.old_points
    }

    #[inline(always)]
    pub fn old_point(&self, local: Local) -> Point {
        self.old_points[local as usize]
    }

    #[inline(always)]
    pub fn find(&self, slot: Slot) -> Option<Local> {
        self.locals.get(slot, &self.all)
    }

    /// Good enough for a prefetch.
    #[inline(always)]
    pub fn guess(&self, slot: Slot) -> Local {
        self.locals.guess(slot)
    }

    #[inline(always)]
    pub fn find_present(&self, slot: Slot) -> Option<Local> {
        self.find(slot).filter(|&local| self[local].is_present())
    }

    #[inline(always)]
    pub fn profile(&self, id: ProfileId) -> &Profile {
        &self.profiles[id as usize]
    }

    /// Of one that is present.
    #[inline(always)]
    pub fn profile_of(&self, local: Local) -> &Profile {
        self.profile(self.detail(local).profile)
    }

    #[inline(always)]
    pub fn now(&self, local: Local) -> Option<State> {
        let (body, &Detail { cell, space, profile, .. }) = (&self[local], self.detail(local));
        body.is_present().then_some(State { point: body.point, cell, space, profile })
    }

    /// At the last tick.
    #[inline(always)]
    pub fn old(&self, local: Local) -> Option<State> {
        match self.is_altered(local) {
            true => self.past(local).old,
            false => self.now(local).map(|now| State { point: self.old_point(local), ..now }),
        }
    }

    #[inline(always)]
    pub fn old_profile(&self, local: Local) -> Option<&Profile> {
        match self.is_altered(local) {
            true => self.past(local).old.map(|old| self.profile(old.profile)),
            false => self[local].is_present().then(|| self.profile_of(local)),
        }
    }

    #[inline(always)]
    fn past(&self, local: Local) -> &Past {
        &self.pasts[self.detail(local).past.map_or(0, NonZero::get) as usize - 1]
    }

    #[inline(always)]
    pub fn eye(&self, state: &State) -> Eye<'_> {
        Eye::new(state, self.profile(state.profile))
    }

    #[inline(always)]
    pub fn spot(&self, local: Local) -> Spot {
        let &Detail { cell, space, .. } = self.detail(local);
        Spot { point: self[local].point, cell, space, layers: self.layers[local as usize] }
    }

    #[inline]
    pub fn plain_spot(&self, state: Option<State>) -> Spot {
        state.map_or(Spot::ABSENT, |state| Spot::plain(&state, self.profile(state.profile)))
    }

    /// Of one that is present.
    #[inline(always)]
    pub fn plain_layers(&self, local: Local) -> u32 {
        match self.beacons.contains(local) {
            true => self.profile_of(local).plain_layers,
            false => self.layers[local as usize],
        }
    }

    #[inline(always)]
    pub fn is_altered(&self, local: Local) -> bool {
        self.altered.contains(local)
    }

    #[inline(always)]
    pub fn is_refreshed(&self, local: Local) -> bool {
        self.is_altered(local) && self.past(local).is_refreshed
    }

    pub fn altered(&self) -> &Bits {
        &self.altered
    }

    /// Of those that are altered.
    pub fn pasts(&self) -> impl Iterator<Item = &Past> {
        self.pasts.iter().filter(|past| self.is_altered(past.local))
    }

    /// As of the last [`Self::settle`].
    pub fn changed(&self) -> &Bits {
        &self.changed
    }

    pub fn recorded(&self) -> &[Local] {
        &self.recorded
    }

    #[inline(always)]
    pub fn listable(&self) -> &Bits {
        &self.listable
    }

    pub fn note_listable(&mut self, slot: Slot) {
        self.find(slot).inspect(|&local| _ = self.listable.insert(local));
    }

    pub fn beacons(&self) -> &Bits {
        &self.beacons
    }

    #[inline(always)]
    pub fn set_due(&mut self, local: Local, due: Due) {
        let flags = &mut self.all[local as usize].flags;
        *flags = *flags & !DUE_BITS | due;
    }

    /// Until the commit, with some of the flags that are news.
    #[inline(always)]
    pub fn flag(&mut self, local: Local, news: u32) {
        self.all[local as usize].flags |= news;
        self.fresh.insert(local);
        if self.is_recorded.insert(local) {
            self.recorded.push(local);
        }
    }

    pub fn define(&mut self, id: ProfileId, profile: Profile) {
        *buffers::entry(&mut self.profiles, id as usize, profile) = profile;
    }

    pub fn step(&mut self, steps: &[Step]) {
        let (all, locals) = (&mut self.all[..], &self.locals);
        let mut note = self.fresh.inserter(if steps.is_empty() { 0 } else { all.len() });
        // Each is looked up a few turns before it is taken.
        let mut found = [0; AHEAD];
        for turn in 0..steps.len() + AHEAD {
            let local = &mut found[turn % AHEAD];
            if let Some(step) = steps.get(turn.wrapping_sub(AHEAD)) {
                let local =
                    locals.check(*local, step.slot, all).expect("its record has come first");
                all[local as usize].point.at = step.to;
                note(local);
            }
            if let Some(soon) = steps.get(turn) {
                *local = locals.guess(soon.slot);
                prefetch(all, *local as usize);
            }
            steps.get(turn + AHEAD).inspect(|later| locals.prefetch(later.slot));
        }
    }

    #[inline(always)]
    pub fn prefetch_local(&self, slot: Slot) {
        self.locals.prefetch(slot);
    }

    #[inline(always)]
    pub fn prefetch(&self, local: Local) {
        prefetch(&self.all, local as usize);
        prefetch(&self.details, local as usize);
    }

    /// Bodies are numbered by place, so the next few lie near it.
    #[inline(always)]
    pub fn prefetch_from(&self, from: Local) {
        prefetch_lines(&self.all, from as usize, 3);
    }

    #[inline(always)]
    pub fn prefetch_points(&self, local: Local) {
        prefetch(&self.all, local as usize);
        self.prefetch_old_point(local);
    }

    #[inline(always)]
    pub fn prefetch_old_point(&self, local: Local) {
        prefetch(&self.old_points, local as usize);
    }

    #[inline(always)]
    pub fn prefetch_id(&self, local: Local) {
        prefetch(self.ids(), local as usize);
    }

    /// An entity that the band lacks becomes one that is absent, until the next tick has passed.
    #[inline]
    pub fn find_or_add(&mut self, Known { slot, id, old_depth }: Known) -> Local {
        self.find(slot).unwrap_or_else(|| {
            let local = self.vacant.pop().unwrap_or(self.all.len() as Local);
            let body = Body { point: Point::NOWHERE, flags: 0, id, slot, mark: 0.into() };
            let detail = Detail { old_depth, ..Detail::default() };
            buffers::put(&mut self.all, local as usize, body);
            buffers::put(&mut self.details, local as usize, detail);
            self.ids.iter_mut().for_each(|ids| buffers::put(ids, local as usize, id));
            buffers::put(&mut self.layers, local as usize, 0);
            buffers::put(&mut self.gates, local as usize, Gate::OPEN);
            buffers::put(&mut self.old_points, local as usize, Point::NOWHERE);
            self.locals.insert(local, &self.all);
            self.flag(local, flag::CHANGED);
            local
        })
    }

    #[inline]
    pub fn record(&mut self, record: &Record) -> Local {
        let &Record { slot, id, old, new, is_refreshed, has_jumped, kin, duty, .. } = record;
        let Kin { depth, old_depth, .. } = kin;
        let local = self.find_or_add(Known { slot, id, old_depth });
        let (index, known) = (local as usize, self.details[local as usize].duty);
        let is_changed = !State::are_akin(self.now(local), new)
            || !State::are_akin(old, new)
            || kin.is_new
            || is_refreshed
            || (duty.owns, duty.is_far, duty.is_cut) != (known.owns, known.is_far, known.is_cut);
        if is_changed {
            self.describe(local, record);
        }
        let (body, detail) = (&mut self.all[index], &mut self.details[index]);
        body.point = new.map_or(Point::NOWHERE, |new| new.point);
        body.flags &= !(DUE_BITS | flag::CROSSED | flag::JUMPED);
        let (cell, space, profile) =
            new.map(|it| (it.cell, it.space, it.profile)).unwrap_or_default();
        *detail = Detail { cell, space, profile, duty, depth, old_depth, past: detail.past };
        self.old_points[index] = old.map_or(Point::NOWHERE, |old| old.point);
        let has_crossed = !State::are_alike(old, new);
        if has_crossed || is_refreshed || duty.is_split {
            self.alter(Past { local, id, old, new, is_refreshed, duty });
        } else {
            self.altered.remove(local);
        }
        self.flag(local, flag::those([(flag::CROSSED, has_crossed), (flag::JUMPED, has_jumped)]));
        local
    }

    #[inline]
    pub fn cross(&mut self, &NewCell { slot, cell }: &NewCell) -> Local {
        let local = self.find(slot).expect("its record has come first");
        let (id, old, duty) = (self[local].id, self.old(local), self.detail(local).duty);
        self.details[local as usize].cell = cell;
        self.alter(Past { local, id, old, new: self.now(local), is_refreshed: false, duty });
        self.flag(local, flag::CROSSED);
        local
    }

    #[inline(always)]
    fn alter(&mut self, past: Past) {
        self.altered.insert(past.local);
        prefetch_lines(&self.pasts, self.pasts.len() + 4, 2);
        let next = NonZero::<u32>::MIN.saturating_add(self.pasts.len() as u32);
        let place = self.details[past.local as usize].past.get_or_insert(next).get() as usize - 1;
        buffers::put(&mut self.pasts, place, past);
    }

    /// Takes in all that only a change can alter.
    #[inline(never)]
    fn describe(&mut self, local: Local, &Record { id, new, kin, duty, .. }: &Record) {
        let (index, nothing) = (local as usize, Properties::new().with_layers(0));
        let Properties { layers, audience, range, beacon, priority, .. } =
            new.map_or(nothing, |new| self.profile(new.profile).properties);
        let flags = flag::those([
            (flag::CHANGED, true),
            (flag::RANGED, range.is_some() || matches!(beacon, Some(Beacon::Within(_)))),
            (flag::FAR, duty.is_far),
            (
                flag::RULED,
                kin.parent.is_some() || audience.is_some() || range.is_some() || beacon.is_some(),
            ),
            (flag::KIN, kin.parent.is_some() || kin.has_children),
        ]);
        let body = &mut self.all[index];
        (body.id, body.flags) = (id, flags | u32::from(priority) << flag::PRIORITY_SHIFT);
        let gate = Gate::new(kin.parent.is_some(), audience);
        (self.layers[index], self.gates[index]) = (layers, gate);
        self.ids.iter_mut().for_each(|ids| ids[index] = id);
        self.has_gates |= gate != Gate::OPEN;
        match beacon {
            Some(_) => self.beacons.insert(local) | self.listable.insert(local),
            None => self.beacons.remove(local),
        };
    }

    /// Shows `note` those heard of since the last call.
    pub fn settle(&mut self, note: impl FnOnce(&Bits)) {
        note(&self.fresh);
        self.changed.insert_all(&self.fresh);
        self.fresh.clear();
    }

    /// Makes now the last tick, and lets go of those that are absent.
    pub fn commit(&mut self) {
        let (all, old_points) = (&self.all[..], &mut self.old_points[..]);
        self.changed.for_each_with_later(|local, later| {
            prefetch(all, later as usize);
            prefetch(old_points, later as usize);
            old_points[local as usize] = all[local as usize].point;
        });
        for &local in &self.recorded {
            let (body, Detail { duty, depth, old_depth, past, .. }) =
                (&mut self.all[local as usize], &mut self.details[local as usize]);
            (body.flags, *past) = (body.flags & !flag::NEWS, None);
            (duty.owned, duty.is_split, *old_depth) = (duty.owns, false, *depth);
            if !body.is_present() {
                *duty = Duty::default();
                self.locals.remove(body.slot, local);
                self.vacant.push(local);
                self.listable.remove(local);
            }
        }
        recycle(&mut self.recorded);
        [&mut self.changed, &mut self.altered, &mut self.is_recorded]
            .into_iter()
            .for_each(Bits::clear);
        recycle(&mut self.pasts);
    }

    /// How many there are. Only straight after a commit, as is [`Self::renumber`].
    pub fn len(&self) -> usize {
        self.all.len() - self.vacant.len()
    }

    pub fn is_misshapen(&self) -> bool {
        self.locals.is_misshapen()
    }

    pub fn renumber<K: Ord>(&mut self, key: impl Fn(State) -> K) -> Renumbering {
        // Families get numbers apart from the rest, so that their links lie side by side.
        let keyed = |local| Some(((self[local].has(flag::KIN), key(self.now(local)?)), local));
        let mut keyed: Vec<_> = (0..self.all.len() as Local).filter_map(keyed).collect();
        keyed.sort_unstable();
        let numbers = Renumbering::new(keyed.into_iter().map(|it| it.1).collect(), self.all.len());
        numbers.reorder(&mut self.all);
        numbers.reorder(&mut self.details);
        self.ids.iter_mut().for_each(|ids| numbers.reorder(ids));
        numbers.reorder(&mut self.layers);
        numbers.reorder(&mut self.gates);
        numbers.reorder(&mut self.old_points);
        self.locals = Directory::of(&self.all);
        numbers.rename(&mut self.beacons);
        numbers.rename(&mut self.listable);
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
