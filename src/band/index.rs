//! A band's copy of its rows, both now and as of the last tick.

use super::{
    Territory,
    atlas::{BucketId, NO_BUCKET},
    beacons::Beacons,
    held::{Held, HeldIndex},
    profile::{Body, Profile, Shortcut},
    protocol::{
        FollowList, Followed, Jump, Motion, Outlook, Record, Shift, Side, Slot, State, Updates,
    },
    store::{Bucket, Link, Member, Spot, Store},
};
use crate::{
    buffers::{self, Map, recycle},
    grid::Area,
    model::rules::Rules,
    prefetch::{AHEAD, prefetch},
};
use std::{num::NonZero, sync::Arc};

struct Jumper {
    jump: Jump,
    /// Where it is linked as a ghost, if the band has its old row.
    ghost_in: BucketId,
    next_ghost: Link,
    /// Where it is a member, if the band had its new row when it last heard of it. Rows that the
    /// band has gained since don't count: it would have heard again were the jump still true.
    arrival_in: BucketId,
}

pub(super) struct Index {
    /// With the nearest tier first.
    pub rules: Rules,
    pub territory: Territory,
    pub profiles: Vec<Profile>,
    /// The layers that every entity is on and ever was.
    pub common_layers: u32,
    /// Whether any entity has or ever had a plain nine-grid.
    pub has_nine_grids: bool,
    pub store: Store,
    pub outlook: Arc<Outlook>,
    pub beacons: Beacons,
    pub held: HeldIndex,
    follows: Map<Slot, FollowList>,
    /// By slot. Kept only for tiers.
    last_moves: Vec<u64>,
    jumpers: Vec<Jumper>,
    /// By jump number.
    jumper_of: Vec<Link>,
    /// The stayers that moved, until they are too many to be worth listing.
    shifted: Vec<Slot>,
    many_shifted: bool,
}

impl Index {
    pub fn new(mut rules: Rules) -> Self {
        rules.view.tiers.sort_by(|a, b| a.beyond.total_cmp(&b.beyond));
        Self {
            rules,
            territory: Territory::default(),
            profiles: Vec::new(),
            common_layers: u32::MAX,
            has_nine_grids: false,
            store: Store::new(),
            outlook: Arc::default(),
            beacons: Beacons::default(),
            held: HeldIndex::default(),
            follows: Map::default(),
            last_moves: Vec::new(),
            jumpers: Vec::new(),
            jumper_of: Vec::new(),
            shifted: Vec::new(),
            many_shifted: false,
        }
    }

    pub fn update(&mut self, updates: &Updates) {
        if let Some(territory) = &updates.territory {
            self.store.keep(|site| territory.mirrors(site));
            self.territory = territory.clone();
        }
        for (id, properties) in &updates.profiles {
            let profile = Profile::new(properties, &self.rules);
            self.common_layers &= profile.layers;
            self.has_nine_grids |= profile.shortcut == Shortcut::Cells && profile.reach == 1;
            *buffers::entry(&mut self.profiles, *id as usize, profile) = profile;
        }
        if let Some(outlook) = &updates.outlook {
            self.beacons = Beacons::new(&outlook.beacons, &self.profiles);
            self.outlook = outlook.clone();
        }
        for (watcher, list) in &updates.follows {
            match list.is_empty() {
                true => self.follows.remove(watcher),
                false => self.follows.insert(*watcher, list.clone()),
            };
        }
        self.held.adopt(&updates.held);
        for stayers in updates.stayers.chunks(AHEAD) {
            self.store.prefetch_spots(stayers.iter().map(|stayer| stayer.slot));
            stayers.iter().for_each(|stayer| self.place_stayer(stayer));
        }
        self.shift(&updates.shifts);
        for jumps in updates.jumps.chunks(AHEAD) {
            self.prefetch(jumps);
            jumps.iter().for_each(|jump| self.jump(jump));
        }
        // Commits compact. This is for games that only ever query, and is beyond what a bulk load wastes.
        if self.store.is_wasteful() && self.store.ids.len() > 8 * self.store.members() {
            let renumbered = self.store.compact();
            for Jumper { ghost_in, arrival_in, .. } in &mut self.jumpers {
                (*ghost_in, *arrival_in) =
                    (renumbered[*ghost_in as usize], renumbered[*arrival_in as usize]);
            }
        }
    }

    fn place_stayer(&mut self, record: &Record) {
        let (Some(old), Some(new)) = (record.old, record.new) else {
            unreachable!("a stayer has both states")
        };
        let spot = Spot { was: old.at, at: new.at };
        match self.store.spot_mut(record.slot) {
            Some(known) => *known = spot,
            None => self.store.insert_stayer(self.body(&new).site(), member(record, &new, spot)),
        }
        self.note_last_move(record.slot, record.last_move);
        if old.at != new.at {
            self.note_shifted([record.slot].into_iter());
        }
    }

    fn shift(&mut self, shifts: &[Shift]) {
        self.store.change_spots(shifts, |shift| shift.slot, |shift, spot| spot.at = shift.to);
        self.note_shifted(shifts.iter().map(|shift| shift.slot));
    }

    fn note_shifted(&mut self, slots: impl ExactSizeIterator<Item = Slot>) {
        self.many_shifted |= self.shifted.len() + slots.len() > self.store.members() / 4;
        if !self.many_shifted {
            self.shifted.extend(slots);
        }
    }

    fn note_last_move(&mut self, slot: Slot, tick: u64) {
        if self.rules.has_tiers() {
            *buffers::entry(&mut self.last_moves, slot as usize, 0) = tick;
        }
    }

    fn prefetch(&self, jumps: &[Jump]) {
        let mut moves = [(0, NO_BUCKET); AHEAD];
        for (next, Jump { record, .. }) in moves.iter_mut().zip(jumps) {
            let to = self.body_on(record, Side::New).and_then(|to| self.store.atlas.get(to.site()));
            *next = (record.slot, to.unwrap_or(NO_BUCKET));
        }
        self.store.prefetch_moves(&moves[..jumps.len()]);
    }

    fn jump(&mut self, jump: &Jump) {
        let Self { store, jumpers, profiles, territory, .. } = self;
        let link = buffers::entry(&mut self.jumper_of, jump.number as usize, None);
        let link = *link.get_or_insert_with(|| {
            let (ghost_in, arrival_in) = (NO_BUCKET, NO_BUCKET);
            jumpers.push(Jumper { jump: *jump, ghost_in, next_ghost: None, arrival_in });
            NonZero::new(jumpers.len() as u32).expect("one has just been pushed")
        });
        let (jumper, record) = (&mut jumpers[link.get() as usize - 1], &jump.record);
        let mirrored = |state: Option<State>| {
            Some(Body::new(&state?, profiles).site()).filter(|&site| territory.mirrors(site))
        };
        let left = store.remove(record.slot);
        if let (Some(site), NO_BUCKET) = (mirrored(record.old), jumper.ghost_in) {
            let stayed_in = left.filter(|&bucket| store.bucket(bucket).site == site);
            jumper.ghost_in = stayed_in.unwrap_or_else(|| store.open(site));
            jumper.next_ghost = store.bucket_mut(jumper.ghost_in).ghosts.replace(link);
        }
        jumper.jump = *jump;
        jumper.arrival_in =
            mirrored(record.new).zip(record.new).map_or(NO_BUCKET, |(site, new)| {
                store.insert(site, member(record, &new, Spot { was: new.at, at: new.at }))
            });
        if let Some(bucket) = left {
            store.close_if_empty(bucket);
        }
    }

    /// Lists the owned cells whose watchers can have a change, by space and then by gid.
    pub fn list_due(&mut self, follows_anyone: bool, due: &mut Vec<BucketId>) {
        let Self { rules, store, outlook, territory, .. } = self;
        let (grid, owned) = (&rules.grid, |space| territory.owned_in(space));
        // Far followed targets and thinned moves are news where nothing has happened.
        let restless = rules.has_tiers() || rules.view.report_moves && follows_anyone;
        let changes = self.shifted.len() + 2 * self.jumpers.len();
        let marks = changes * (2 * outlook.reach as usize + 1).pow(2);
        if restless || self.many_shifted || marks > 2 * store.occupied_cells() {
            return store.atlas.list_rows(owned, due);
        }
        let passed = self.jumpers.iter().flat_map(|jumper| [jumper.ghost_in, jumper.arrival_in]);
        let mark_around = |store: &mut Store, bucket| {
            if bucket != NO_BUCKET {
                let site = store.bucket(bucket).site;
                let area = grid.around(site.cell, outlook.reach).within_rows(&owned(site.space));
                store.atlas.mark_due(site.space, &area);
            }
        };
        passed.for_each(|bucket| mark_around(store, bucket));
        for &slot in &self.shifted {
            mark_around(store, store.bucket_of(slot).unwrap_or(NO_BUCKET));
        }
        let mut mark =
            |space, area: Area| store.atlas.mark_due(space, &area.within_rows(&owned(space)));
        outlook.far.iter().for_each(|site| mark(site.space, grid.around(site.cell, 0)));
        Beacons::areas_of_change(outlook, &self.profiles, rules, mark);
        store.atlas.take_due(due);
    }

    /// Makes now the last tick.
    pub fn commit(&mut self, tick: u64, held: Arc<Held>) {
        self.held.replace(held);
        self.commit_shifts(tick);
        for index in 0..self.jumpers.len() {
            let Jumper { jump: Jump { record, .. }, ghost_in, arrival_in, .. } =
                self.jumpers[index];
            self.store.settle(ghost_in);
            self.store.settle(arrival_in);
            if arrival_in != NO_BUCKET {
                let Motion { was, at, last_move } = record.motion();
                self.note_last_move(record.slot, if was == at { last_move } else { tick });
            }
        }
        recycle(&mut self.jumpers);
        recycle(&mut self.jumper_of);
        if self.store.is_wasteful() {
            self.store.compact();
        }
    }

    fn commit_shifts(&mut self, tick: u64) {
        let Self { store, last_moves, .. } = self;
        if self.rules.has_tiers() {
            for index in store.buckets.iter().flat_map(Bucket::stayers) {
                if store.spots[index].was != store.spots[index].at {
                    last_moves[store.tags[index].slot as usize] = tick;
                }
            }
        }
        if std::mem::take(&mut self.many_shifted) {
            store.spots.iter_mut().for_each(|spot| spot.was = spot.at);
        }
        store.change_spots(&self.shifted, |&slot| slot, |_, spot| spot.was = spot.at);
        recycle(&mut self.shifted);
    }

    #[inline]
    pub fn body(&self, state: &State) -> Body<'_> {
        Body::new(state, &self.profiles)
    }

    #[inline]
    pub fn body_on(&self, record: &Record, side: Side) -> Option<Body<'_>> {
        record.on(side).map(|state| self.body(state))
    }

    /// The profile of the member at `index` of the store's columns.
    #[inline]
    pub fn profile_at(&self, index: usize) -> &Profile {
        &self.profiles[self.store.tags[index].profile as usize]
    }

    #[inline]
    pub fn shared_profile(&self, bucket: &Bucket) -> Option<&Profile> {
        bucket.shared_profile().map(|profile| &self.profiles[profile as usize])
    }

    #[inline]
    pub fn last_move(&self, slot: Slot) -> u64 {
        self.last_moves.get(slot as usize).copied().unwrap_or(0)
    }

    pub fn follows_anyone(&self) -> bool {
        !self.follows.is_empty()
    }

    /// Whom `watcher` followed at the last tick.
    #[inline]
    pub fn followed_by(&self, watcher: Slot) -> &[Followed] {
        self.follows.get(&watcher).map_or(&[], |list| list)
    }

    /// For each jump, where the band has its ghost and its arrival.
    pub fn jump_buckets(&self) -> impl Iterator<Item = [BucketId; 2]> {
        self.jumpers.iter().map(|jumper| [jumper.ghost_in, jumper.arrival_in])
    }

    #[inline]
    pub fn prefetch_jump(&self, place: u32) {
        prefetch(&self.jumpers, place as usize);
        prefetch(&self.jumpers, place as usize + 1);
    }

    #[inline]
    pub fn jump_at(&self, place: u32) -> &Jump {
        &self.jumpers[place as usize].jump
    }

    /// A bucket's ghosts, for the time between ticks. A tick has them sorted, with the arrivals.
    pub fn ghosts(&self, bucket: &Bucket) -> impl Iterator<Item = &Jump> + use<'_> {
        let mut link = bucket.ghosts;
        std::iter::from_fn(move || {
            let jumper = &self.jumpers[link?.get() as usize - 1];
            link = jumper.next_ghost;
            Some(&jumper.jump)
        })
    }

    /// Calls `visit` for each occupied cell of `area`.
    #[inline(always)]
    pub fn visit<'a>(&'a self, space: u32, area: &Area, mut visit: impl FnMut(&'a Bucket)) {
        self.store.atlas.visit(
            space,
            area,
            #[inline(always)]
            |bucket| visit(self.store.bucket(bucket)),
        );
    }
}

fn member(record: &Record, state: &State, spot: Spot) -> Member {
    Member { slot: record.slot, id: record.id, profile: state.profile, spot }
}
