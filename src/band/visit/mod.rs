//! One watcher's visit: from what it saw at the last tick to what it is told in this one.

mod admit;
mod budgets;
mod compare;
mod limit;
mod linger;
mod marks;
mod records;
mod schedule;
mod shared;
mod terrain;
mod view;

use super::{
    neighbourhood::Neighbourhood,
    output::Output,
    rosters::{Roster, Rosters},
    round::Scene,
};
use crate::{
    collections::{Map, Set},
    index::{CellChanges, Gaps, TileIndexes},
    model::{events::Draft, properties::Properties},
    sight::{Eye, Shares, Source},
    world::{Deferred, Flags, Sight, Slot, World},
};
use marks::{Mark, Marks};
use records::Records;
use smallvec::SmallVec;
use std::sync::Arc;
use view::Judged;

/// What a visit costs beside its pairs, in pairs.
const WORK_PER_VISIT: usize = 40;

/// The memory that visits use in turn.
#[derive(Default)]
pub(super) struct Workspace {
    pub rosters: Rosters,
    marks: Vec<u8>,
    lists: Lists,
}

/// A target in sight.
#[derive(Clone, Copy)]
struct Seen {
    target: Slot,
    distance_squared: f32,
    flags: Flags,
}

#[derive(Default)]
struct Lists {
    /// Entities that have a mark and may be in neither the old sight nor the new.
    also_marked: Vec<Slot>,
    /// The new sight, but for the targets that are held, and the shared ones that nothing has happened to.
    sighted: Vec<Seen>,
    judged: Vec<view::Judged>,
    /// From the watcher to each tile of the neighbourhood.
    gaps: Gaps,
    ranking: limit::Ranking,
    cell_changes: CellChanges,
    /// What is owed or piled of each target, beyond a plain move.
    records: Records,
    /// The entries of `sighted` that are more than a target that stays and may have moved.
    eventful: Vec<compare::Eventful>,
    /// The targets that have come into sight, and gone out of it.
    gained: Vec<Slot>,
    lost: Vec<Slot>,
    /// The lost targets that weren't stored. They wait here until the sights are compared.
    newly_unshared: Vec<Slot>,
    /// The targets that it was told and no longer is.
    leaving: Vec<Slot>,
    /// What is told unless a budget holds it back.
    enters: Vec<Deferred>,
    updates: Vec<Deferred>,
    /// What stays deferred.
    deferred: Vec<Deferred>,
    /// The roots of the changed families of which the watcher is still told a member.
    told_roots: Set<Slot>,
    /// The lingering targets that are back in sight.
    returned: Set<Slot>,
    /// The places among the orders of the signals that it is told.
    signals: Vec<u32>,
    queue: budgets::Queue,
    draft: Draft,
}

pub(super) struct Visit<'a> {
    scene: Scene<'a>,
    world: &'a World,
    near: &'a Neighbourhood,
    indexes: &'a TileIndexes,
    work: &'a mut Lists,
    marks: Marks<'a>,
    eye: Eye<'a>,
    /// The watcher's properties, what it stored and what it shared at the last tick.
    was: &'a Properties,
    old: &'a Sight,
    old_shares: Shares<'a>,
    shares: Shares<'a>,
    /// In step with the sources of `shares`.
    rosters: SmallVec<[Arc<Roster>; 2]>,
    is_refreshed: bool,
    /// By target, the fields that it is to be sent again.
    resends: Option<&'a Map<Slot, u32>>,
    /// Whether it stores a target that nothing nearby accounts for.
    sees_far: bool,
    /// Every flag that any sighted target has had.
    any_flags: Flags,
    /// How many stored targets the steps before the view have taken, and how many the view holds.
    taken_stored: usize,
    held: usize,
    /// Whether the held targets have marks again.
    are_held_marked: bool,
}

/// Visits a watcher and writes its change. Gives a measure of the work that this took.
#[inline]
pub(super) fn tell(
    scene: Scene,
    slot: Slot,
    near: &Neighbourhood,
    indexes: &TileIndexes,
    work: &mut Workspace,
    out: &mut Output,
) -> usize {
    let (world, body) = (scene.world, scene.world.now.body(slot));
    work.lists.draft.clear();
    let is_new = body.has(Flags::CHANGED) && !world.last().body(slot).is_present();
    // An id that was removed and added again has one change, with the leaves of the old entity.
    let predecessor = is_new.then(|| world.predecessor(slot)).flatten();
    let (mut effort, mut is_refreshed) = (WORK_PER_VISIT, false);
    for slot in predecessor.into_iter().chain([slot]) {
        let mut visit = Visit::new(scene, slot, near, indexes, work);
        visit.run(out);
        effort += visit.held / 2 + 4 * (visit.work.sighted.len() + visit.work.lost.len());
        is_refreshed = visit.is_refreshed;
    }
    let draft = &work.lists.draft;
    if !draft.is_empty() || draft.reset && is_refreshed {
        out.page.write(world.now.id(slot), body.space, draft, &world.now, &mut out.summary.counts);
    }
    effort
}

impl<'a> Visit<'a> {
    #[inline(always)]
    pub fn new(
        scene: Scene<'a>,
        slot: Slot,
        near: &'a Neighbourhood,
        indexes: &'a TileIndexes,
        work: &'a mut Workspace,
    ) -> Self {
        let (world, rules, body) = (scene.world, scene.world.rules(), scene.world.now.body(slot));
        let (is_changed, eye) = (body.has(Flags::CHANGED), Eye::new(&world.now, rules, slot));
        let mut visit = Self {
            was: if is_changed { world.last().properties(slot) } else { eye.properties },
            old: world.past.sight(slot),
            old_shares: Shares::nothing(world.last(), rules, slot),
            shares: Shares::nothing(&world.now, rules, slot),
            rosters: SmallVec::new(),
            is_refreshed: is_changed && world.news.orders.refreshed.contains(&slot),
            resends: world.news.orders.resends.get(&slot),
            sees_far: false,
            any_flags: Flags::empty(),
            taken_stored: 0,
            held: 0,
            are_held_marked: false,
            marks: Marks::new(&mut work.marks, world),
            work: &mut work.lists,
            scene,
            world,
            near,
            indexes,
            eye,
        };
        if is_changed || body.has(Flags::READS_CELLS) || Shares::may_have_sources(world, slot) {
            visit.find_shares(&mut work.rosters);
        }
        visit
    }

    fn find_shares(&mut self, rosters: &mut Rosters) {
        let (world, slot) = (self.world, self.eye.slot);
        self.old_shares = Shares::new(world.last(), world.rules(), slot);
        self.shares = Shares::new(&world.now, world.rules(), slot);
        for &source in &self.shares.sources {
            self.rosters.push(rosters.get(world, source, self.shares.sees).clone());
        }
    }

    /// Adds the watcher's change to the draft, and the edits to what it stores to `out`.
    fn run(&mut self, out: &mut Output) {
        self.recall();
        if self.eye.properties.watches() {
            self.admit_follows_and_groups();
            self.admit_beacons();
            self.admit_view();
            self.admit_loans();
            self.admit_families();
        }
        self.add_shared();
        let edit = self.compare(out);
        self.schedule();
        self.leave_or_linger(out);
        self.gather_what_is_owed();
        let terrain = self.survey_terrain();
        let pending = self.tell_within_budgets(terrain, out);
        self.store(edit, pending, out);
    }

    /// Lists what the first three steps admit, which is what a scout lends. Gives the sources whose
    /// own members belong to that too, and may be missing.
    pub fn list_own_sight(mut self, own: &mut Vec<Slot>) -> SmallVec<[Source; 2]> {
        self.recall();
        self.admit_follows_and_groups();
        self.admit_beacons();
        self.admit_view();
        own.extend(self.work.sighted.iter().map(|seen| seen.target));
        for &Judged { tile, judgement, .. } in &self.work.judged {
            self.indexes.get(tile).for_each(judgement.held, |target| own.push(target));
        }
        if let Some(view) = &self.shares.view {
            self.scene.cells.for_members(view.space, &view.area, |member| {
                if member.layers & view.sees != 0
                    && member.slot != self.eye.slot
                    && self.eye.hidden(member.slot).is_none()
                {
                    own.push(member.slot);
                }
            });
        }
        for marked in [&self.old.stored, &*own, &self.work.also_marked] {
            self.marks.set_all(marked, Mark::empty());
        }
        self.shares.sources
    }

    /// Marks what the watcher stored and deferred at the last tick.
    #[inline]
    fn recall(&mut self) {
        let (marks, Lists { also_marked, sighted, judged, records, .. }) =
            (&mut self.marks, &mut *self.work);
        sighted.clear();
        judged.clear();
        also_marked.clear();
        records.clear();
        marks.set_all(&self.old.stored, Mark::ORDINARY);
        // No step admits what is taken already.
        marks.set(self.eye.slot, Mark::TAKEN);
        also_marked.push(self.eye.slot);
        for &deferred in self.old.deferred() {
            *records.entry(deferred.target) = deferred;
        }
        let waiting = self.old.waiting_enters().map(|enter| enter.target);
        for target in
            waiting.chain(self.resends.into_iter().flat_map(|resends| resends.keys().copied()))
        {
            marks.add(target, Mark::EVENTFUL);
            also_marked.push(target);
        }
    }

    #[inline(always)]
    fn push(&mut self, seen: Seen) {
        self.any_flags |= seen.flags;
        self.work.sighted.push(seen);
    }

    /// Whether a target that stays in sight, and has no news, needs nothing done.
    #[inline]
    fn is_steady(&self) -> bool {
        let (was, is) = (self.was, self.eye.properties);
        (self.goes_on() || !is.is_told() && !was.is_told()) && is.wakes == was.wakes
    }

    /// Whether a target was in sight at the last tick. Only until the sights are compared.
    #[inline]
    fn saw(&self, target: Slot) -> bool {
        self.marks.has(target, Mark::SAW) || self.old_shares.holds(target)
    }

    /// Whether the client that was told the last tick's sight is gone.
    #[inline]
    fn is_reset(&self) -> bool {
        self.was.is_told()
            && (self.is_refreshed || !self.world.now.body(self.eye.slot).is_present())
    }

    /// Whether what it was told at the last tick still stands. If not, all that leaves, and all of its
    /// sight enters anew if it is told now.
    #[inline]
    fn goes_on(&self) -> bool {
        self.was.is_told() && self.eye.properties.is_told() && !self.is_refreshed
    }

    /// Whether it is told of moves, jumps, touches and signals.
    #[inline]
    fn hears(&self) -> bool {
        self.eye.properties.is_told() && self.eye.properties.moves
    }
}
