//! A tick: walks the due cells, and takes each watcher down the cheapest path that is exact for it.

mod jumpers;
mod recorder;
mod stayers;
mod visitors;

use super::{
    atlas::BucketId,
    beacons::NearBeacons,
    cell_views::CellViews,
    circle_views::{CircleViews, Input, Output, Rover},
    index::Index,
    kernel::MOST_WATCHERS,
    lanes::Lanes,
    ledger::{Books, Ledger},
    passers::Passers,
    protocol::{COMMON_REACH, Crowd, Report, Site, Slot, TickOrder},
    store::Bucket,
    watcher::{Role, Watcher},
};
use crate::{
    EntityId,
    bits::Bits,
    grid::EVERY_ROW,
    model::events::Events,
    prefetch::{AHEAD, prefetch, prefetch_lines},
};
use fearless_simd::Level;
use recorder::Recorder;
use std::sync::Arc;

/// See [`Sweep::divert_rovers`].
const CROWD: usize = 256;

/// Working memory that is kept from tick to tick.
#[derive(Default)]
pub(super) struct Scratch {
    pub lanes: Lanes,
    pub books: Books,
    /// The watchers whose held lists this tick has made anew.
    visited: Bits,
    /// The passers, if anyone follows anyone.
    passing: Bits,
    /// The places in the store of a cell's stayers with views of cells, and room for their ids.
    sharers: Vec<usize>,
    ids: Vec<EntityId>,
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
    /// The cell's watchers with plain circles, and those that need the ledger.
    rovers: Vec<Rover<'a>>,
    watchers: Vec<Watcher<'a>>,
    recorder: Recorder,
}

impl<'a> Sweep<'a> {
    pub fn new(
        cell_views: CellViews<'a>,
        order: &'a TickOrder,
        level: Level,
        scratch: &'a mut Scratch,
    ) -> Self {
        let CellViews { index, passers, .. } = cell_views;
        scratch.circles.begin_tick();
        scratch.books.held = index.held.successor();
        scratch.visited.clear();
        if index.follows_anyone() {
            scratch.passing.clear();
            passers.all().iter().for_each(|passer| _ = scratch.passing.insert(passer.slot));
        }
        Self {
            index,
            passers,
            cell_views,
            order,
            level,
            scratch,
            beacons: NearBeacons::default(),
            rovers: Vec::new(),
            watchers: Vec::new(),
            recorder: Recorder::new(order.max_events),
        }
    }

    pub fn rehearse(mut self, due: &[BucketId]) -> Report {
        self.recorder.rehearsing = true;
        self.run(due, Events::default(), false)
    }

    pub fn run(mut self, due: &[BucketId], spare: Events, sabotage: bool) -> Report {
        self.recorder.report.events = spare;
        let (first, second) = due.split_at(due.len() / 2);
        self.visit_all(first);
        assert!(!sabotage, "{}", super::SABOTAGE);
        self.visit_all(second);
        self.serve_visitors();

        let Self { index, scratch, recorder: Recorder { mut report, .. }, .. } = self;
        let mut held = std::mem::take(&mut scratch.books.held);
        index.held.carry_over(&scratch.visited, &index.territory, &mut held);
        report.held = Arc::new(held);
        report
    }

    fn visit_all(&mut self, due: &[BucketId]) {
        let store = &self.index.store;
        for (place, &id) in due.iter().enumerate() {
            if self.recorder.is_full() {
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
                if self.beacons.may_cut(soon.site) {
                    prefetch_lines(&store.spots, soon.members().start, 4);
                    prefetch_lines(&store.tags, soon.members().start, 4);
                }
            }
            let bucket = store.bucket(id);
            self.visit(id, bucket);
            let row = self.index.territory.folds.row_of(bucket.site);
            self.recorder.end_cell(row, bucket.members().len());
        }
    }

    #[inline(always)]
    fn visit(&mut self, id: BucketId, bucket: &'a Bucket) {
        self.beacons.move_to(self.index, bucket.site);
        self.visit_stayers(id, bucket);
        self.passers.places(id).for_each(|place| self.visit_passer(place));
        if !self.rovers.is_empty() {
            self.divert_rovers(bucket);
            self.visit_rovers(bucket.site);
        }
        if !self.watchers.is_empty() {
            self.visit_watchers();
        }
    }

    /// The ledger is the cheaper path for a very long held list, which it doesn't search, and for
    /// a crowd that stands still, which it tests only against those that move.
    #[inline(always)]
    fn divert_rovers(&mut self, bucket: &Bucket) {
        let input @ Input { index, passers, .. } = self.input();
        let is_still =
            |rover: &Rover| rover.role == Role::Stayer && rover.spot.was == rover.spot.at;
        let is_idle = self.rovers.len() > CROWD
            && self.rovers.iter().all(|rover| is_still(rover) || rover.role != Role::Stayer);
        if is_idle || index.held.longest() > CROWD {
            let diverts = |rover: &mut Rover| {
                is_idle && is_still(rover) || index.held.of(input.slot_of(rover)).len() > CROWD
            };
            self.watchers.extend(self.rovers.extract_if(.., diverts).filter_map(|rover| {
                if rover.role == Role::Stayer {
                    return Some(Watcher::stayer(index, bucket, rover.place as usize));
                }
                let passer = &passers.all()[rover.place as usize];
                Watcher::jumper(index, index.jump_at(passer.jump), passer.side)
            }));
        }
    }

    #[inline(always)]
    fn input(&self) -> Input<'a> {
        Input { index: self.index, passers: self.passers, level: self.level }
    }

    #[inline(never)]
    fn visit_rovers(&mut self, site: Site) {
        let input = self.input();
        let mut rovers = std::mem::take(&mut self.rovers);
        // Far watchers go apart, so that the rest aren't tested against all that those see.
        let reach = |rover: &Rover| rover.profile.reach.max(COMMON_REACH);
        let any_far = self.index.outlook.far.binary_search(&site).is_ok();
        if any_far {
            rovers.sort_unstable_by_key(reach);
        }
        for alike in rovers.chunk_by(|a, b| !any_far || reach(a) == reach(b)) {
            let scope = self.scratch.circles.gather(input, site, alike);
            self.recorder.work +=
                (scope.core.len() * (alike.len() + 2) / 2 + 4 * alike.len()) as u64;
            for rovers in alike.chunks(MOST_WATCHERS) {
                if !self.recorder.is_full() {
                    let Scratch { books, visited, circles, .. } = &mut *self.scratch;
                    let out = Output {
                        report: &mut self.recorder.report,
                        held: &mut books.held,
                        visited,
                    };
                    circles.sweep(input, site, &scope, rovers, out);
                    self.recorder.check_size();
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
            if self.recorder.is_full() {
                break;
            }
            self.scratch.lanes.gather(self.index, Some(self.passers), group, &EVERY_ROW);
            self.recorder.work +=
                (self.scratch.lanes.len() * (group.len() + 4) / 8 + 16 * group.len()) as u64;
            for watcher in group {
                if !self.recorder.is_full() {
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

        let beacons =
            if watcher.role == Role::Stayer { &self.beacons.unsteady } else { &self.beacons.seen };
        beacons.iter().for_each(|beacon| ledger.note_beacon(beacon));
        lanes.show(self.level, self.index, watcher, &mut ledger);
        ledger.close();
        self.record(watcher);
    }

    /// Moves the draft into the report.
    #[inline(always)]
    fn record(&mut self, watcher: &Watcher) {
        self.note_visited(watcher.slot);
        self.recorder.add_draft(watcher, &self.scratch.books.draft);
    }

    #[inline(always)]
    fn note_visited(&mut self, watcher: Slot) {
        if !self.index.held.is_empty() {
            self.scratch.visited.insert(watcher);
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
