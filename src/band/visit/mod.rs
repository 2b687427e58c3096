//! One watcher's visit: from what it saw at the last tick to what it is told in this one.

mod admit;
mod budgets;
mod compare;
mod deferred;
mod limit;
mod linger;
mod looks;
mod marks;
mod plain;
mod recall;
mod schedule;
mod shared;
mod store;
mod terrain;
mod urgency;
mod view;

use super::{
    broods::Broods,
    neighbourhood::Neighbourhood,
    output::Output,
    scene::Scene,
    shared_lists::{SharedList, SharedLists},
    told::list_cell_view,
};
use crate::{
    collections::{Map, Set},
    index::{CellMap, Gaps, Key, TileIndex, TileIndexes},
    model::{events::Draft, properties::Properties},
    sight::{Shares, Source, Watcher},
    world::{Address, Deferred, Flags, Patch, Sight, Slot, World},
};
use deferred::DeferredTable;
use fearless_simd::{Simd, dispatch};
use looks::Looks;
use marks::Marks;
use smallvec::SmallVec;
use std::sync::Arc;

/// What a visit costs, and each tile that it marks, in moves that are told.
const WORK_PER_VISIT: usize = 30;
const WORK_PER_TILE: usize = 15;

/// The memory that visits use in turn. Each visit leaves the lists of events empty.
#[derive(Default)]
pub(super) struct Workspace {
    pub shared_lists: SharedLists,
    pub broods: Broods,
    marks: Marks,
    singles: Vec<marks::Single>,
    /// From the watcher to each tile of the neighbourhood.
    gaps: Gaps,
    viewed: Vec<view::Viewed>,
    ranking: limit::Ranking,
    /// The targets in sight that have a family, which has yet to be admitted.
    relatives: Vec<Slot>,
    cells: shared::Workspace,
    plain: plain::PlainEvents,
    /// The targets that need a closer look: in sight, staying there with a touch, and gone out of it.
    eventful: Vec<compare::Eventful>,
    touched: Vec<Patch>,
    lost: Vec<Address>,
    deferred_table: DeferredTable,
    /// The targets in the deferred table that have been removed. They are lost too, unless a snapshot was forged.
    gone: Vec<Address>,
    /// The targets that it was told and no longer is.
    leaving: Vec<Address>,
    /// Those that enter unless a budget holds them back.
    enters: Vec<Deferred>,
    /// The roots of the changed families of which the watcher is still told a member.
    told_roots: Set<Slot>,
    /// The lingering targets that are back in sight.
    returned: Set<Slot>,
    /// The places among the orders of the signals that it is told.
    signals: Vec<u32>,
    queue: budgets::Queue,
    draft: Draft<Address>,
}

/// A watcher to visit.
#[derive(Clone, Copy)]
pub(super) struct Viewer {
    pub slot: Slot,
    pub address: Address,
    /// Whether the copy of its tile has been renewed, so that nothing of it has to be looked up by slot.
    pub is_copied: bool,
}

/// It visits the watchers of one neighbourhood in turn. [`Self::begin`] sets the fields from `watcher` on, but
/// leaves the shares and shared lists alone if they are empty and would stay so.
pub(super) struct Visit<'a> {
    scene: Scene<'a>,
    world: &'a World,
    near: &'a Neighbourhood,
    indexes: &'a TileIndexes,
    work: &'a mut Workspace,

    watcher: Watcher<'a>,
    flags: Flags,
    address: Address,
    /// That of its tile, if that has been renewed.
    copy: Option<&'a TileIndex>,
    /// The watcher's address, properties, what it stored and what it shared at the last tick.
    last_address: Option<Address>,
    was: &'a Properties,
    old: &'a Sight,
    old_shares: Shares<'a>,
    shares: Shares<'a>,
    /// Whether either of those is anything.
    has_shares: bool,
    /// In step with the sources of `shares`.
    shared_lists: SmallVec<[Arc<SharedList>; 2]>,
    /// By target, the fields that it is to be sent again.
    resends: Option<&'a Map<Slot, u32>>,
    is_refreshed: bool,
    /// Whether what it was told at the last tick still stands. If not, all that leaves, and all of its
    /// sight enters anew if it is told now.
    goes_on: bool,
    /// Whether it is told of moves, jumps, touches and signals.
    hears: bool,
    hears_moves: bool,
    has_budget: bool,
    /// Whether a target that stays in sight, and has no news, needs nothing done.
    is_steady: bool,
    /// Whether it goes on, and nothing waits for it or lingers.
    tells_at_once: bool,

    /// Whether a target that it stored has a new address.
    has_strays: bool,
    /// Whether something that concerns it may happen where nothing nearby shows it.
    sees_far: bool,
    is_restless: bool,
    /// How many targets the view has admitted, and how many have come into sight.
    viewed: usize,
    gained: usize,
    /// By how much its pairs that count towards `max_pairs` have grown.
    growth: i64,
    /// Every flag that any eventful target has.
    eventful_flags: Flags,
}

impl<'a> Visit<'a> {
    /// Visits each watcher and writes its change.
    pub fn tell_each(&mut self, viewers: &[Viewer], out: &mut Output) {
        dispatch!(self.scene.level, simd => self.tell_each_with(simd, viewers, out));
    }

    #[inline(always)]
    fn tell_each_with<S: Simd>(&mut self, simd: S, viewers: &[Viewer], out: &mut Output) {
        for &viewer in viewers {
            self.begin(viewer);
            // An id that was removed and added again has one change, with the leaves of the old entity.
            if self.last_address.is_none()
                && let Some(predecessor) = self.world.predecessor(viewer.slot)
            {
                self.see_off(predecessor, out);
                self.begin(viewer);
            }
            self.run(simd, out);
            let work = self.write(out);
            out.end_change(|| self.key(), work);
            if out.is_hopeless() {
                return;
            }
        }
    }

    /// Adds the watcher's change to its events, and the edits to what it stores to `out`.
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, out: &mut Output) {
        self.recall();
        if self.watcher.properties.watches() {
            self.admit_own_sight(simd);
            self.admit_loans();
            self.admit_families(simd);
        }
        self.conclude(out);
    }

    /// The steps whose targets a scout lends.
    #[inline(always)]
    fn admit_own_sight<S: Simd>(&mut self, simd: S) {
        let optics = self.focus(simd);
        self.admit_from_afar();
        self.admit_near_beacons(simd, &optics);
        self.admit_view(simd, &optics);
    }

    #[inline(always)]
    fn conclude(&mut self, out: &mut Output) {
        self.add_shared();
        self.compare(out);
        if self.has_more_to_tell() {
            self.tell_the_rest(out);
        }
        self.store(out);
    }

    /// Whether there is anything but plain events.
    #[inline(always)]
    fn has_more_to_tell(&self) -> bool {
        let Workspace { eventful, touched, lost, .. } = &*self.work;
        !self.tells_at_once
            || self.has_budget
            || eventful.len() + touched.len() + lost.len() + self.near.signals.len() > 0
            || self.watcher.properties.terrain.is_some()
            || self.old.pending.is_some()
    }

    #[inline(never)]
    fn tell_the_rest(&mut self, out: &mut Output) {
        self.schedule();
        self.leave_or_linger(out);
        self.gather_what_is_owed();
        let terrain = self.survey_terrain();
        let pending = self.tell_within_budgets(terrain, out);
        self.store_pending(pending, out);
        self.forget_the_rest();
    }

    /// Visits a watcher that is gone.
    #[inline(never)]
    fn see_off(&mut self, slot: Slot, out: &mut Output) {
        self.begin(Viewer::of(self.world, slot));
        self.recall();
        self.conclude(out);
    }

    /// Writes the watcher's change, and gives a measure of the work that the visit took.
    #[inline(always)]
    fn write(&mut self, out: &mut Output) -> usize {
        let looks = self.looks();
        let (now, Workspace { plain, draft, marks, .. }) = (&self.world.now, &mut *self.work);
        let (work, written) = (WORK_PER_VISIT + WORK_PER_TILE * marks.len(), out.page.ids.len());
        if !(plain.is_empty() && draft.is_empty()) || draft.reset && self.is_refreshed {
            let (id, space) = match self.copy {
                Some(index) => (index.ids[self.address.lane()], self.watcher.properties.space),
                None => (now.id(self.watcher.slot), now.body(self.watcher.slot).space),
            };
            let (page, counts) = (&mut out.page, &mut out.summary.counts);
            page.write_with(
                (id, space),
                draft,
                &looks,
                counts,
                #[inline(always)]
                |list, page| plain.write(list, self.indexes, now, page),
            );
        }
        draft.clear();
        work + (out.page.ids.len() - written)
    }

    /// Lists what a scout lends. Gives the sources whose own members belong to that too, and may be missing.
    pub fn list_own_sight(&mut self, scout: Slot, own: &mut Vec<Slot>) -> SmallVec<[Source; 2]> {
        self.begin(Viewer::of(self.world, scout));
        self.recall();
        dispatch!(self.scene.level, simd => self.admit_own_sight(simd));
        for marks in self.work.marks.iter() {
            own.extend(self.world.now.members(marks.patch(marks.seen)));
        }
        let first = own.len();
        list_cell_view(&self.shares, self.scene.cells, scout, own);
        // A view holds no child by itself, so a scout lends none.
        own.extract_if(first.., |target| self.world.now.body(*target).has(Flags::CHILD))
            .for_each(drop);
        self.work.relatives.clear();
        self.forget_the_rest();
        self.shares.sources.clone()
    }

    fn forget_the_rest(&mut self) {
        self.work.eventful.clear();
        self.work.touched.clear();
        self.work.lost.clear();
        self.work.gone.clear();
        self.work.deferred_table.records.clear();
    }

    /// Where the balancer is told that the visit was.
    fn key(&self) -> Key {
        let CellMap { layout, grid, .. } = self.scene.cells;
        match self.flags.intersects(Flags::LISTS_VIEW) {
            true => layout.tile_key(&self.world.tiles[self.address.tile()], grid),
            false => layout.key_of(self.world, self.watcher.slot),
        }
    }

    #[inline(always)]
    fn looks(&self) -> Looks<'a> {
        Looks { world: self.world, indexes: self.indexes }
    }

    #[inline(always)]
    fn is_present(&self) -> bool {
        !self.watcher.point.at.x.is_nan()
    }
}
