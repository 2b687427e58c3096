//! One watcher's visit: from what it saw at the last tick to what it is told in this one.

mod admit;
mod budgets;
mod compare;
mod linger;
mod schedule;
mod shared;
mod sighted;
mod terrain;
mod view;

use super::{
    neighbourhood::Neighbourhood,
    output::Output,
    rosters::{Roster, Rosters},
    round::Scene,
};
use crate::{
    collections::Set,
    index::{CellChanges, TileIndexes},
    model::{events::Draft, properties::Properties},
    sight::{Eye, Shares, Source},
    world::{Deferred, Flags, Sight, Slot, World},
};
use sighted::{Mark, Marks, Records, Sighted};
use smallvec::SmallVec;
use std::sync::Arc;

/// What a visit costs beside its pairs, in pairs.
const WORK_PER_VISIT: usize = 40;

/// The memory that visits use in turn. Each leaves the marks clear.
#[derive(Default)]
pub(super) struct Workspace {
    pub rosters: Rosters,
    marks: Marks,
    /// Entities that have a mark and may be in neither the old sight nor the new.
    also_marked: Vec<Slot>,
    /// The new sight, but for the shared targets that nothing has happened to.
    sighted: Sighted,
    ranking: view::Ranking,
    cell_changes: CellChanges,
    /// What was deferred at the last tick, with this tick's resends.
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

impl Workspace {
    pub fn begin_round(&mut self, world: &World) {
        self.rosters.clear();
        self.marks.lengthen(world.now.bodies.len());
    }
}

pub(super) struct Visit<'a> {
    scene: Scene<'a>,
    world: &'a World,
    near: &'a Neighbourhood,
    indexes: &'a TileIndexes,
    work: &'a mut Workspace,
    eye: Eye<'a>,
    /// The watcher's properties, what it stored and what it shared at the last tick.
    was: &'a Properties,
    old: &'a Sight,
    old_shares: Shares<'a>,
    shares: Shares<'a>,
    /// In step with the sources of `shares`.
    rosters: SmallVec<[Arc<Roster>; 2]>,
    is_refreshed: bool,
    /// Whether it stores a target that nothing nearby accounts for.
    sees_far: bool,
}

/// Visits a watcher and writes its change. Gives a measure of the work that this took.
pub(super) fn tell(mut visit: Visit, out: &mut Output) -> usize {
    let Visit { scene, world, near, indexes, .. } = visit;
    let slot = visit.eye.slot;
    visit.work.draft.clear();
    let is_new = world.now.body(slot).has(Flags::CHANGED) && !world.last().body(slot).is_present();
    // An id that was removed and added again has one change, with the leaves of the old entity.
    if let Some(predecessor) = is_new.then(|| world.predecessor(slot)).flatten() {
        Visit::new(scene, predecessor, near, indexes, visit.work).run(out);
    }
    visit.run(out);
    let draft = &mut visit.work.draft;
    if !draft.is_empty() || draft.reset && visit.is_refreshed {
        let counts =
            out.page.write(world.now.id(slot), visit.eye.properties.space, draft, &world.now);
        out.summary.counts.add(counts);
    }
    WORK_PER_VISIT + visit.work.sighted.len() + visit.work.lost.len()
}

impl<'a> Visit<'a> {
    #[inline]
    pub fn new(
        scene: Scene<'a>,
        slot: Slot,
        near: &'a Neighbourhood,
        indexes: &'a TileIndexes,
        work: &'a mut Workspace,
    ) -> Self {
        let (world, rules) = (scene.world, scene.world.rules());
        let (eye, shares) =
            (Eye::new(&world.now, rules, slot), Shares::new(&world.now, rules, slot));
        let body = world.now.body(slot);
        let is_changed = body.has(Flags::CHANGED);
        let links = &world.last().links;
        let shared_nothing = !is_changed
            && shares.view.is_none()
            && !world.is_related(slot)
            && links.world_beacons.is_empty();
        let old_shares =
            if shared_nothing { Shares::nothing } else { Shares::new }(world.last(), rules, slot);
        let rosters = shares
            .sources
            .iter()
            .map(|&source| work.rosters.get(world, source, shares.sees).clone())
            .collect();
        Self {
            was: if is_changed { world.last().properties(slot) } else { eye.properties },
            old: world.past.sight(slot),
            is_refreshed: is_changed && world.news.orders.refreshed.contains(&slot),
            sees_far: false,
            scene,
            world,
            near,
            indexes,
            work,
            eye,
            old_shares,
            shares,
            rosters,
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
        own.extend_from_slice(self.work.sighted.slots());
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
        let Workspace { marks, also_marked, sighted, .. } = self.work;
        for &slot in self.old.stored.iter().chain(sighted.slots()).chain(&*also_marked) {
            marks.take(slot);
        }
        self.shares.sources
    }

    /// Marks what the watcher stored and deferred at the last tick.
    #[inline]
    fn recall(&mut self) {
        let Workspace { marks, also_marked, sighted, records, .. } = self.work;
        sighted.clear();
        also_marked.clear();
        records.clear();
        for &target in &self.old.stored {
            marks.set(target, Mark::STORED | Mark::SAW);
        }
        // No step admits what is taken already.
        marks.set(self.eye.slot, Mark::TAKEN);
        also_marked.push(self.eye.slot);
        self.old.deferred().iter().for_each(|&deferred| *records.entry(deferred.target) = deferred);
        for (&target, &fields) in
            self.world.news.orders.resends.get(&self.eye.slot).into_iter().flatten()
        {
            records.entry(target).owe(
                self.world.tick(),
                self.world.rules().view.report_moves,
                fields,
            );
        }
        for record in records.all() {
            marks.add(record.target, Mark::EVENTFUL);
            also_marked.push(record.target);
        }
    }

    /// Whether a target was in sight at the last tick. Only until the sights are compared.
    #[inline]
    fn saw(&self, target: Slot) -> bool {
        self.work.marks.has(target, Mark::SAW) || self.old_shares.holds(target)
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
