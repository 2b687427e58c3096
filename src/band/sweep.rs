//! A tick: walks the due cells, and takes each watcher down the cheapest path that is exact for it.

use super::{
    atlas::BucketId,
    beacons::NearBeacons,
    cell_views::CellViews,
    circle_views::{CircleViews, Input, Output, Rover},
    index::Index,
    kernel::MOST_WATCHERS,
    lanes::Lanes,
    ledger::{Books, Ledger},
    passers::{Passer, Passers},
    profile::{Body, Profile, Shortcut},
    protocol::{COMMON_REACH, Crowd, Half, Halves, Report, RowWork, Side, Site, Slot, TickOrder},
    store::Bucket,
    watcher::{Role, Watcher},
};
use crate::{
    EntityId, Position,
    bits::Bits,
    buffers::append_range,
    model::events::{Draft, Events, Group, Lists},
    prefetch::{AHEAD, prefetch, prefetch_lines},
};
use fearless_simd::Level;
use std::{ops::Range, sync::Arc};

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
    sharer_ids: Vec<EntityId>,
    circles: CircleViews,
}

pub(super) struct Sweep<'a> {
    index: &'a Index,
    passers: &'a Passers,
    cell_views: CellViews<'a>,
    order: &'a TickOrder,
    level: Level,
    scratch: &'a mut Scratch,
    beacons: NearBeacons<'a>,
    /// The cell's watchers by path: stayers with a view of cells, plain circles, and the ledger's.
    sharers: Vec<(&'a Profile, EntityId)>,
    rovers: Vec<Rover<'a>>,
    watchers: Vec<Watcher<'a>>,
    report: Report,
    uncounted: u64,
    work: u64,
    /// Counts the events and keeps none.
    rehearsing: bool,
}

impl<'a> Sweep<'a> {
    pub fn new(
        cell_views: CellViews<'a>,
        order: &'a TickOrder,
        level: Level,
        scratch: &'a mut Scratch,
    ) -> Self {
        let CellViews { index, passers, .. } = cell_views;
        scratch.circles.ribbon.forget();
        scratch.books.held = index.held.successor();
        scratch.visited.clear();
        Self {
            index,
            passers,
            cell_views,
            order,
            level,
            scratch,
            beacons: NearBeacons::default(),
            sharers: Vec::new(),
            rovers: Vec::new(),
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
        let store = &self.index.store;
        for (place, &id) in due.iter().enumerate() {
            if self.report.overflowed {
                return;
            }
            if let Some(&later) = due.get(place + AHEAD / 2) {
                prefetch(&store.buckets, later as usize);
                let soon = store.bucket(due[place + AHEAD / 4]);
                match self.index.shared_profile(soon) {
                    Some(profile) if profile.watches => {
                        prefetch_lines(&store.ids, soon.members().start, 4)
                    }
                    Some(_) => {}
                    None => prefetch_lines(&store.tags, soon.members().start, 4),
                }
            }
            let bucket = store.bucket(id);
            self.visit(id, bucket);
            let row = bucket.site.cell.row;
            let work = std::mem::take(&mut self.work) + bucket.members().len() as u64;
            match self.report.work.last_mut() {
                Some(last) if last.row == row => last.work += work,
                _ => self.report.work.push(RowWork { row, work }),
            }
        }
    }

    #[inline(always)]
    fn visit(&mut self, id: BucketId, bucket: &'a Bucket) {
        self.beacons.move_to(self.index, bucket.site);
        self.visit_stayers(id, bucket);
        self.passers.places(id).for_each(|place| self.visit_passer(place));
        if !self.rovers.is_empty() {
            self.visit_rovers(bucket.site);
        }
        if !self.watchers.is_empty() {
            self.visit_watchers();
        }
    }

    #[inline(always)]
    fn visit_stayers(&mut self, id: BucketId, bucket: &'a Bucket) {
        let (index, store) = (self.index, &self.index.store);
        let are_alike = self.beacons.unsteady.is_empty() && !index.follows_anyone();
        match index.shared_profile(bucket).map(|profile| (profile, profile.shortcut)) {
            Some((_, Shortcut::Skip)) => {}
            Some((profile, Shortcut::Cells(_))) if are_alike => {
                self.share(id, profile, &store.ids, bucket.stayers());
            }
            Some((profile, Shortcut::Circle)) if are_alike => {
                let (ids, spots) = (&store.ids[bucket.stayers()], &store.spots[bucket.stayers()]);
                let members = ids.iter().zip(spots).zip(bucket.stayers());
                self.rovers.extend(members.map(|((&id, &spot), member)| Rover {
                    id,
                    spot,
                    profile,
                    role: Role::Stayer,
                    place: member as u32,
                }));
            }
            _ => self.visit_each_stayer(id, bucket),
        }
    }

    #[inline(never)]
    fn visit_each_stayer(&mut self, bucket_id: BucketId, bucket: &'a Bucket) {
        let (index, store) = (self.index, &self.index.store);
        for member in bucket.stayers().filter(|&member| index.profile_at(member).watches) {
            let (id, profile) = (store.ids[member], index.profile_at(member));
            let is_plain = (self.beacons.unsteady.is_empty()
                || !self.beacons.concern(store.spots[member]))
                && index.followed_by(store.tags[member].slot).is_empty();
            match profile.shortcut {
                Shortcut::Cells(_) if is_plain => self.sharers.push((profile, id)),
                Shortcut::Circle if is_plain => {
                    let (spot, place) = (store.spots[member], member as u32);
                    self.rovers.push(Rover { id, spot, profile, role: Role::Stayer, place });
                }
                _ => self.watchers.push(Watcher::stayer(index, bucket, member)),
            }
        }
        let mut ids = std::mem::take(&mut self.scratch.sharer_ids);
        while let Some(&(leader, _)) = self.sharers.first() {
            ids.clear();
            self.sharers.retain(|&(profile, id)| {
                let is_alike = (profile.lens, profile.wakes) == (leader.lens, leader.wakes);
                ids.extend(is_alike.then_some(id));
                !is_alike
            });
            self.share(bucket_id, leader, &ids, 0..ids.len());
        }
        self.scratch.sharer_ids = ids;
    }

    /// Stayers with the same view of whole cells have the same change, which is written once.
    #[inline(always)]
    fn share(
        &mut self,
        bucket: BucketId,
        profile: &Profile,
        ids: &[EntityId],
        watchers: Range<usize>,
    ) {
        if !self.cell_views.may_have_news(bucket, profile)
            || watchers.is_empty()
            || self.report.overflowed
        {
            return;
        }
        let Report { events, counts, .. } = &mut self.report;
        let start = events.ids.len();
        self.cell_views.list_stayers(bucket, profile, Side::Old, &mut events.ids);
        let middle = events.ids.len();
        self.cell_views.list_stayers(bucket, profile, Side::New, &mut events.ids);
        let lists = Lists::new(start, middle, events.ids.len());
        self.work += 16 + lists.len() as u64;
        if lists.len() > 0 {
            counts.add_lists(lists, watchers.len());
            events.groups.push(Group {
                lists,
                watchers: watchers.len() as u32,
                wakes: profile.wakes,
            });
            append_range(&mut events.ids, ids, watchers);
            self.check_size();
        }
    }

    #[inline(never)]
    fn visit_passer(&mut self, place: usize) {
        let (index, passer) = (self.index, &self.passers.all()[place]);
        let plain = passer.plain.map(|profile| &index.profiles[profile as usize]);
        let plain =
            plain.filter(|_| !self.follows(passer.slot) && !self.beacons.concern(passer.spot()));
        match plain.map(|profile| (profile, profile.shortcut)) {
            _ if self.report.overflowed => {}
            Some((_, Shortcut::Skip)) => {}
            Some((profile, Shortcut::Circle)) => {
                self.rovers.push(Rover::passer(passer, place, profile))
            }
            Some((profile, Shortcut::Cells(_))) => {
                let there = Body { at: Position::NOWHERE, cell: passer.there.site.cell, profile };
                self.report.events.prefetch_room();
                let ids = &mut self.report.events.ids;
                let start = ids.len();
                self.cell_views.list_half(place, profile, passer.is_there().then_some(there), ids);
                let (end, Passer { number, side, .. }) = (ids.len(), *passer);
                let lists = Lists::new(start, if side == Side::Old { end } else { start }, end);
                self.work += 24 + lists.len() as u64 / 4;
                self.note_visited(passer.slot);
                if end > start {
                    self.report.counts.add_lists(lists, 1);
                    self.report.halves.push(Half { number, side, lists });
                    self.check_size();
                }
            }
            _ => self.visit_odd_passer(place, passer),
        }
    }

    #[inline(never)]
    fn visit_odd_passer(&mut self, place: usize, passer: &Passer) {
        let index = self.index;
        let Some(watcher) = Watcher::jumper(index, index.jump_at(passer.jump), passer.side) else {
            return;
        };
        let sees_cells = |body: Body| matches!(body.profile.shortcut, Shortcut::Cells(_));
        let needs_only_cells = sees_cells(watcher.here)
            && watcher.there.is_none_or(sees_cells)
            && watcher.halves == Halves::Net
            && !self.follows(watcher.slot);
        if !needs_only_cells {
            return self.watchers.push(watcher);
        }
        let books = &mut self.scratch.books;
        books.draft.clear();
        let Draft { left, entered, .. } = &mut books.draft;
        let list = if passer.side == Side::Old { left } else { &mut entered.ids };
        self.cell_views.list_half(place, watcher.here.profile, watcher.there, list);
        if !self.beacons.seen.is_empty() {
            let mut ledger = Ledger::open(index, self.order, &watcher, books);
            self.beacons.seen.iter().for_each(|beacon| ledger.note_beacon(beacon));
            ledger.close();
        }
        self.work += 32;
        self.record(&watcher);
    }

    #[inline]
    fn follows(&self, watcher: Slot) -> bool {
        !self.index.followed_by(watcher).is_empty() || self.order.refollows.contains_key(&watcher)
    }

    #[inline(never)]
    fn visit_rovers(&mut self, site: Site) {
        let input = Input { index: self.index, passers: self.passers, level: self.level };
        let mut rovers = std::mem::take(&mut self.rovers);
        // Far watchers go apart, so that the rest aren't tested against all that those see.
        let reach = |rover: &Rover| rover.profile.reach.max(COMMON_REACH);
        let any_far = self.index.outlook.far.binary_search(&site).is_ok();
        if any_far {
            rovers.sort_unstable_by_key(reach);
        }
        for alike in rovers.chunk_by(|a, b| !any_far || reach(a) == reach(b)) {
            let scope = self.scratch.circles.gather(input, site, alike);
            self.work += (scope.core.len() * (alike.len() + 2) / 2 + 4 * alike.len()) as u64;
            for rovers in alike.chunks(MOST_WATCHERS) {
                if !self.report.overflowed {
                    let Scratch { books, visited, circles, .. } = &mut *self.scratch;
                    let out = Output { report: &mut self.report, held: &mut books.held, visited };
                    circles.sweep(input, site.cell.row, &scope, rovers, out);
                    self.check_size();
                }
            }
        }
        rovers.clear();
        self.rovers = rovers;
    }

    #[inline(never)]
    fn visit_watchers(&mut self) {
        let mut watchers = std::mem::take(&mut self.watchers);
        watchers.sort_unstable_by_key(|watcher| watcher.kin);
        for group in watchers.chunk_by(Watcher::shares_targets_with) {
            if self.report.overflowed {
                break;
            }
            self.scratch.lanes.gather(self.index, Some(self.passers), group);
            self.work +=
                (self.scratch.lanes.len() * (group.len() + 4) / 8 + 16 * group.len()) as u64;
            for watcher in group {
                if !self.report.overflowed {
                    self.visit_by_ledger(watcher);
                }
            }
        }
        watchers.clear();
        self.watchers = watchers;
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
        self.note_visited(watcher.slot);
        let (draft, Report { events, halves, counts, .. }) =
            (&self.scratch.books.draft, &mut self.report);
        if draft.len() == 0 {
            return;
        }
        let lists = events.write(draft);
        self.work += lists.len() as u64 / 4;
        match watcher.halves {
            Halves::Whole => self.uncounted += lists.len() as u64,
            Halves::Net | Halves::Reset => counts.add_lists(lists, 1),
        }
        if watcher.role == Role::Stayer {
            events.ids.push(watcher.id);
            events.groups.push(Group { lists, watchers: 1, wakes: watcher.here.profile.wakes });
        } else {
            halves.push(Half { number: watcher.jump_number, side: watcher.role.side(), lists });
        }
        self.check_size();
    }

    #[inline(always)]
    fn note_visited(&mut self, watcher: Slot) {
        if !self.index.held.is_empty() {
            self.scratch.visited.insert(watcher);
        }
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
