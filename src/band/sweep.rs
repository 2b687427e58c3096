//! A tick: walks the due cells, and takes each watcher down the cheapest path that is exact for it.

use super::{
    atlas::BucketId,
    beacons::NearBeacons,
    cell_views,
    circle_views::{CircleViews, Output},
    index::Index,
    lanes::Lanes,
    ledger::{Books, Ledger},
    passers::{self, Passers},
    profile::{Body, Profile},
    protocol::{Crowd, Half, Halves, Report, RowWork, Slot, TickOrder},
    store::Bucket,
    watcher::{Role, Watcher},
};
use crate::{
    EntityId,
    bits::Bits,
    model::events::Events,
    prefetch::{AHEAD, prefetch},
};
use fearless_simd::Level;
use std::sync::Arc;

/// The most ids in whole halves, which may cancel out and so don't count as events. With it, every
/// place in a report fits 32 bits.
const MAX_UNCOUNTED_IDS: u64 = 1 << 29;

/// Working memory that is kept from tick to tick.
#[derive(Default)]
pub(super) struct Scratch {
    pub lanes: Lanes,
    pub books: Books,
    /// The watchers whose held lists this tick has made anew.
    visited: Bits,
    sharers: Vec<EntityId>,
    circles: CircleViews,
}

pub(super) struct Sweep<'a> {
    index: &'a Index,
    passers: &'a Passers,
    /// How far along `passers` and their notices the sweep is.
    cursor: usize,
    notice_cursor: usize,
    order: &'a TickOrder,
    level: Level,
    scratch: &'a mut Scratch,
    beacons: NearBeacons<'a>,
    /// The cell's watchers that need targets gathered.
    watchers: Vec<Watcher<'a>>,
    report: Report,
    uncounted: u64,
    work: u64,
    /// Counts the events and keeps none.
    rehearsing: bool,
}

impl<'a> Sweep<'a> {
    pub fn new(
        index: &'a Index,
        passers: &'a Passers,
        order: &'a TickOrder,
        level: Level,
        scratch: &'a mut Scratch,
    ) -> Self {
        scratch.books.held = index.held.successor();
        scratch.visited.clear();
        Self {
            index,
            passers,
            cursor: 0,
            notice_cursor: 0,
            order,
            level,
            scratch,
            beacons: NearBeacons::default(),
            watchers: Vec::new(),
            report: Report::default(),
            uncounted: 0,
            work: 0,
            rehearsing: false,
        }
    }

    pub fn rehearse(mut self, due: &[BucketId]) -> Report {
        self.rehearsing = true;
        self.run(due, Events::default(), false)
    }

    pub fn run(mut self, due: &[BucketId], spare: Events, sabotage: bool) -> Report {
        self.report.events = spare;
        let (first, second) = due.split_at(due.len() / 2);
        self.visit_all(first);
        assert!(!sabotage, "{}", super::SABOTAGE);
        self.visit_all(second);

        let Self { index, scratch, mut report, .. } = self;
        let mut held = std::mem::take(&mut scratch.books.held);
        index.held.carry_over(&scratch.visited, &index.territory.owned, &mut held);
        report.held = Arc::new(held);
        report
    }

    fn visit_all(&mut self, due: &[BucketId]) {
        for (place, &bucket) in due.iter().enumerate() {
            if self.report.overflowed {
                return;
            }
            if let Some(&later) = due.get(place + AHEAD / 4) {
                let members = self.index.store.bucket(later).members();
                members
                    .step_by(8)
                    .take(3)
                    .for_each(|member| prefetch(self.index.store.ids.get(member)));
            }
            let bucket = self.index.store.bucket(bucket);
            self.visit(bucket);
            let (row, work) = (
                bucket.site.cell.row,
                std::mem::take(&mut self.work) + bucket.members().len() as u64,
            );
            match self.report.work.last_mut() {
                Some(last) if last.row == row => last.work += work,
                _ => self.report.work.push(RowWork { row, work }),
            }
        }
    }

    fn visit(&mut self, bucket: &'a Bucket) {
        let index = self.index;
        self.beacons.move_to(index, bucket.site);
        self.watchers.clear();
        self.visit_stayers(bucket);
        for passer in
            self.passers.at(passers::key(&index.rules.grid, bucket.site), &mut self.cursor)
        {
            prefetch(self.passers.later(self.cursor).map(|later| index.jump_at(later.jump)));
            match Watcher::jumper(index, index.jump_at(passer.jump), passer.side) {
                Some(watcher) if self.needs_only_cells(&watcher) => self.visit_by_cells(&watcher),
                watcher => self.watchers.extend(watcher),
            }
        }
        if !self.watchers.is_empty() {
            let mut watchers = std::mem::take(&mut self.watchers);
            if !watchers.is_sorted_by_key(|watcher| watcher.kin) {
                watchers.sort_unstable_by_key(|watcher| watcher.kin);
            }
            for group in watchers.chunk_by(Watcher::shares_targets_with) {
                self.visit_by_lanes(group);
            }
            self.watchers = watchers;
        }
    }

    /// Stayers with the same view of whole cells have the same change, which is written once.
    fn visit_stayers(&mut self, bucket: &'a Bucket) {
        let index = self.index;
        let (store, stayers) = (&index.store, bucket.stayers());
        let may_share = !index.rules.view.report_moves && self.beacons.unsteady.is_empty();
        let shares = |profile: &Profile| may_share && profile.sees_whole_cells();
        match index.shared_profile(bucket) {
            Some(profile) if !profile.watches => return,
            Some(profile) if shares(profile) && !index.follows_anyone() => {
                return self.share(bucket, profile, &store.ids[stayers]);
            }
            _ => {}
        }
        let first = self.watchers.len();
        let watching = stayers.filter(|&member| index.profile_at(member).watches);
        self.watchers.extend(watching.map(|member| Watcher::stayer(index, bucket, member)));
        let is_sharer = |watcher: &Watcher| {
            shares(watcher.here.profile) && index.followed_by(watcher.slot).is_empty()
        };
        while let Some(leader) = self.watchers[first..].iter().find(|watcher| is_sharer(watcher)) {
            let profile = leader.here.profile;
            let key = |profile: &Profile| (profile.sees, profile.cells, profile.wakes);
            let mut sharers = std::mem::take(&mut self.scratch.sharers);
            let alike = |watcher: &mut Watcher| {
                key(watcher.here.profile) == key(profile) && is_sharer(watcher)
            };
            sharers.extend(self.watchers.extract_if(first.., alike).map(|watcher| watcher.id));
            self.share(bucket, profile, &sharers);
            sharers.clear();
            self.scratch.sharers = sharers;
        }
    }

    #[inline]
    fn share(&mut self, bucket: &Bucket, profile: &Profile, watchers: &[EntityId]) {
        if watchers.is_empty() || self.report.overflowed {
            return;
        }
        let draft = &mut self.scratch.books.draft;
        draft.clear();
        let body = Body { at: crate::Position::NOWHERE, cell: bucket.site.cell, profile };
        cell_views::stayers_change(self.index, self.passers, &mut self.notice_cursor, &body, draft);
        self.work += 16 + draft.len() as u64;
        if draft.len() > 0 {
            self.report.counts.add_draft(draft, watchers.len());
            self.report.events.write_group(draft, watchers, profile.wakes);
            self.check_size();
        }
    }

    fn needs_only_cells(&self, watcher: &Watcher) -> bool {
        watcher.here.profile.sees_whole_cells()
            && watcher.there.is_none_or(|there| there.profile.sees_whole_cells())
            && watcher.halves == Halves::Net
            && !self.index.rules.view.report_moves
            && !self.follows(watcher.slot)
    }

    fn follows(&self, watcher: Slot) -> bool {
        !self.index.followed_by(watcher).is_empty() || self.order.refollows.contains_key(&watcher)
    }

    fn visit_by_cells(&mut self, watcher: &Watcher<'a>) {
        if self.report.overflowed {
            return;
        }
        let books = &mut self.scratch.books;
        books.draft.clear();
        cell_views::jumpers_half(self.index, self.passers, watcher, &mut books.draft);
        if !self.beacons.seen.is_empty() {
            let mut ledger = Ledger::open(self.index, self.order, watcher, books);
            self.beacons.seen.iter().for_each(|beacon| ledger.note_beacon(beacon));
            ledger.close();
        }
        self.work += 16;
        self.record(watcher);
    }

    fn visit_by_lanes(&mut self, group: &[Watcher<'a>]) {
        if self.report.overflowed {
            return;
        }
        self.scratch.lanes.gather(self.index, Some(self.passers), group);
        self.work += (self.scratch.lanes.len() * (group.len() + 4) / 16 + 4 * group.len()) as u64;
        let mut rest = group;
        while !rest.is_empty() && !self.report.overflowed {
            let plain = rest
                .iter()
                .take(CircleViews::MOST)
                .take_while(|watcher| self.has_plain_circle(watcher))
                .count();
            match plain {
                0 => self.visit_by_ledger(&rest[0]),
                _ => self.visit_plain_circles(&rest[..plain]),
            }
            rest = &rest[plain.max(1)..];
        }
    }

    #[inline]
    fn has_plain_circle(&self, watcher: &Watcher) -> bool {
        let profile = watcher.here.profile;
        watcher.role == Role::Stayer
            && profile.cells.is_none()
            && profile.limit.is_none()
            && !self.index.rules.view.report_moves
            && self.beacons.unsteady.is_empty()
            && self.index.followed_by(watcher.slot).is_empty()
    }

    fn visit_plain_circles(&mut self, watchers: &[Watcher]) {
        let (Scratch { lanes, books, visited, circles, .. }, report) =
            (&mut *self.scratch, &mut self.report);
        let out = Output {
            events: &mut report.events,
            counts: &mut report.counts,
            held: &mut books.held,
            visited,
        };
        circles.sweep(self.level, self.index, lanes, watchers, out);
        self.check_size();
    }

    #[inline(never)]
    fn visit_by_ledger(&mut self, watcher: &Watcher<'a>) {
        let Scratch { lanes, books, .. } = &mut *self.scratch;
        books.draft.clear();
        let mut ledger = Ledger::open(self.index, self.order, watcher, books);
        lanes.show(self.level, self.index, watcher, &mut ledger);
        let beacons =
            if watcher.role == Role::Stayer { &self.beacons.unsteady } else { &self.beacons.seen };
        beacons.iter().for_each(|beacon| ledger.note_beacon(beacon));
        ledger.close();
        self.record(watcher);
    }

    /// Moves the draft into the report.
    #[inline(always)]
    fn record(&mut self, watcher: &Watcher) {
        if !self.index.held.is_empty() {
            self.scratch.visited.insert(watcher.slot);
        }
        let (draft, report) = (&self.scratch.books.draft, &mut self.report);
        if draft.len() == 0 {
            return;
        }
        self.work += draft.len() as u64 / 4;
        match watcher.halves {
            Halves::Whole => self.uncounted += draft.len() as u64,
            Halves::Net | Halves::Reset => report.counts.add_draft(draft, 1),
        }
        if watcher.role == Role::Stayer {
            report.events.write_group(draft, &[watcher.id], watcher.here.profile.wakes);
        } else {
            let lists = report.events.write(draft);
            report.halves.push(Half {
                number: watcher.jump_number,
                side: watcher.role.side(),
                lists,
            });
        }
        self.check_size();
    }

    #[inline(always)]
    fn check_size(&mut self) {
        self.report.overflowed = self.report.counts.total() > self.order.max_events
            || self.uncounted > MAX_UNCOUNTED_IDS;
        if self.rehearsing {
            self.report.events.clear();
        }
    }
}

/// The most crowded of the due cells, before or after the tick.
pub(super) fn fullest(index: &Index, due: &[BucketId]) -> Option<Crowd> {
    let crowds = due.iter().map(|&bucket| {
        let bucket = index.store.bucket(bucket);
        let before = bucket.stayers().len() + index.ghosts(bucket).count();
        Crowd { site: bucket.site, entities: bucket.members().len().max(before) }
    });
    crowds.max_by_key(|crowd| crowd.entities)
}
