//! A band's tick: a walk over its watchers, neighbour by neighbour.

use super::{
    emit,
    lending::Lending,
    lists::{List, Lists},
    pipeline::{Budgets, Pipeline, Union},
    plain_walks::PlainScratch,
    protocol::{ListEdits, Report, Ties},
    renumbering::Local,
    scene::{Draft, Scene},
    short_cut::{self, Neighbourhood, Passers},
};
use crate::{
    collections::{bits::Bits, buffers::recycle},
    partition::WorkMeter,
    sight::{Eye, Profile, State, kernel::dispatch},
};
use fearless_simd::{Level, Simd};
use std::mem::take;

/// What a watcher costs beside its targets, in targets …
pub(super) const WORK_OF_A_VISIT: usize = 48;
/// … and what it costs more for having a list, which mostly is the wait for memory.
const WORK_OF_A_LIST: usize = 112;
/// The most watchers that share a look at their surroundings.
const NEIGHBOURS: usize = 24;
/// So many watchers on, a walk is past its run of neighbours …
const RUN_AHEAD: usize = NEIGHBOURS + 8;
/// … and mostly past the next row of tiles, which holds targets of this one's.
const ROWS_AHEAD: usize = 768;

/// The watchers that get a visit of their own, in one line, so that those to come can be fetched.
#[derive(Default)]
pub(super) struct Itinerary {
    watchers: Vec<Local>,
    /// How many are in each run that shares a look at its surroundings.
    runs: Vec<u8>,
}

impl Itinerary {
    /// They are of one tile, or of one cell with one profile.
    pub fn add(&mut self, neighbours: &[Local]) {
        self.watchers.extend_from_slice(neighbours);
        self.runs.extend(neighbours.chunks(NEIGHBOURS).map(|run| run.len() as u8));
    }
}

/// Working memory that is kept from tick to tick.
#[derive(Default)]
pub(super) struct Scratch {
    pub lending: Lending,
    pub draft: Draft,
    pipeline: Pipeline,
    union: Union,
    budgets: Budgets,
    pub meter: WorkMeter,
    pub neighbourhood: Neighbourhood<'static>,
    plain: PlainScratch,
    /// Of those that are altered.
    pub visited: Bits,
    pub itinerary: Itinerary,
    set: Bits,
    /// Those whose change waits for the scouts of all bands.
    waiting: Vec<Local>,
    trial: (Lists, ListEdits),
}

pub(super) struct Walk<'a, 's> {
    pub scene: &'a Scene<'s>,
    pub passers: &'a Passers,
    pub neighbourhood: &'a mut Neighbourhood<'s>,
    pub lists: &'a mut Lists,
    pub scratch: &'a mut Scratch,
    pub report: &'a mut Report,
    pub level: Level,
    /// Whether the watchers with rosters are put off until [`Self::finish`].
    pub is_scouting: bool,
}

/// The band alone has more than `max_events`.
pub(super) struct TooManyEvents;

pub(super) type Outcome = Result<(), TooManyEvents>;

impl Walk<'_, '_> {
    pub fn run(mut self) -> Outcome {
        let (scene, mut plain) = (self.scene, take(&mut self.scratch.plain));
        for (space, tile) in scene.tiles.iter().flat_map(|tiles| tiles.watched()) {
            match scene.has_short_cut {
                true => self.visit_tile(space, tile, &mut plain)?,
                false => self.scratch.itinerary.add(&tile.watchers),
            }
        }
        if scene.cells.is_some() {
            self.visit_cells(&mut plain)?;
        }
        self.scratch.plain = plain;
        self.add_stragglers();
        self.visit_all()
    }

    pub fn finish(mut self) -> Outcome {
        let Scratch { waiting, itinerary, .. } = &mut *self.scratch;
        // A team's watchers read the same targets.
        waiting
            .sort_by_cached_key(|&it| self.lists.get(it)?.ties.as_ref()?.rosters.first().copied());
        waiting.drain(..).for_each(|watcher| itinerary.add(&[watcher]));
        self.visit_all()
    }

    pub fn check_size(&self) -> Outcome {
        let is_over = self.report.counts.limited() > self.scene.order.max_events;
        if is_over { Err(TooManyEvents) } else { Ok(()) }
    }

    /// Whether the short cut gives the whole change of such a watcher, unless it has a list.
    #[inline(always)]
    pub fn is_only_plain(&self, profile: &Profile) -> bool {
        profile.is_plain && !self.scene.beacons.any_beyond(profile.covers)
    }

    /// Whether such a watcher that has only walked needs no visit of its own, unless it
    /// [has a list to check](Self::has_list_to_check) or something listable crosses its view's edge.
    #[inline(always)]
    pub fn may_share(&self, profile: &Profile) -> bool {
        self.is_only_plain(profile) || self.scene.is_calm_for(profile)
    }

    #[inline(always)]
    pub fn has_list_to_check(&self, watcher: Local) -> bool {
        !self.scene.is_calm && self.lists.holders().contains(watcher)
    }

    /// Those that may have a change, though no index has led to a visit: they have gone, lost their
    /// view, aren't settled in their cell or can't share its change.
    fn add_stragglers(&mut self) {
        let (bodies, mut itinerary) = (self.scene.bodies, take(&mut self.scratch.itinerary));
        let is_straggler = |&local: &Local| {
            let (duty, now) = (bodies.detail(local).duty, bodies.now(local));
            match now.map(|now| bodies.profile(now.profile)).filter(|it| duty.owns && it.watches())
            {
                Some(profile) => {
                    profile.radius.is_infinite()
                        && (bodies.is_altered(local) || self.is_only_plain(profile))
                }
                None => duty.owns || duty.owned,
            }
        };
        let unvisited =
            bodies.altered().iter().filter(|&local| !self.scratch.visited.contains(local));
        unvisited.filter(is_straggler).for_each(|it| itinerary.add(&[it]));
        if self.scene.has_short_cut && !self.scene.is_calm && self.scene.cells.is_some() {
            let holders = self.lists.holders().iter().filter(|&local| !bodies.is_altered(local));
            holders.filter(is_straggler).for_each(|it| itinerary.add(&[it]));
        }
        self.scratch.visited.clear();
        self.scratch.itinerary = itinerary;
    }

    #[inline(never)]
    fn visit_all(&mut self) -> Outcome {
        let (scene, Itinerary { mut watchers, mut runs }) =
            (self.scene, take(&mut self.scratch.itinerary));
        let mut rest = &watchers[..];
        dispatch!(self.level, simd => for &run in &runs {
            if self.check_size().is_err() {
                break;
            }
            self.scratch.pipeline.around.look_up(scene, self.lists, &rest[..run.into()]);
            for _ in 0..run {
                self.prefetch(rest);
                self.visit(simd, rest[0]);
                rest = &rest[1..];
            }
        });
        recycle(&mut watchers);
        recycle(&mut runs);
        self.scratch.itinerary = Itinerary { watchers, runs };
        self.check_size()
    }

    /// For a walk that comes to these watchers next. Each step fetches what the next one reads.
    #[inline(always)]
    fn prefetch(&self, watchers: &[Local]) {
        let Self { scene, lists, .. } = self;
        if let Some(&far) = watchers.get(ROWS_AHEAD) {
            scene.bodies.prefetch_from(far);
            scene.families.prefetch_from(scene.bodies, far);
        }
        if let Some(&later) = watchers.get(2 * RUN_AHEAD) {
            lists.prefetch_place(later);
        }
        if let Some(&soon) = watchers.get(RUN_AHEAD) {
            scene.bodies.prefetch(soon);
            lists.prefetch_list(soon);
        }
        lists.prefetch(watchers, scene.bodies.all(), scene.has_short_cut);
    }

    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, watcher: Local) {
        let (scene, bodies) = (self.scene, self.scene.bodies);
        let (new, duty) = (bodies.now(watcher), bodies.detail(watcher).duty);
        let now = new.map(|new| bodies.eye(&new)).filter(|eye| duty.owns && eye.profile.watches());
        let (profiles, is_refreshed) = (
            [bodies.old_profile(watcher), now.map(|eye| eye.profile)],
            bodies.is_refreshed(watcher),
        );
        let [was_told, is_told] = profiles.map(|it| it.is_some_and(Profile::is_told));
        let wakes = profiles.map(|it| i32::from(it.is_some_and(Profile::wakes)));
        self.scratch.draft.clear();
        let mut may_overlap = scene.has_short_cut && self.plain_view(watcher, now);

        let needs_list = now.is_some_and(|eye| !self.is_only_plain(eye.profile));
        let (report, mut work) = (&mut *self.report, WORK_OF_A_VISIT);
        let Scratch {
            draft, pipeline, union, budgets, lending, meter, set, waiting, trial, ..
        } = &mut *self.scratch;
        if needs_list || self.lists.holders().contains(watcher) {
            // What a scout lends doesn't depend on what it is lent, so a trial on a copy shows it.
            let put_off = self.lists.get(watcher).filter(|it| self.is_scouting && it.has_rosters);
            let (is_put_off, most) = (put_off.is_some(), bodies.all().len());
            waiting.extend(is_put_off.then_some(watcher));
            let (mut open, edits) = match put_off {
                None => (self.lists.open(watcher, most), &mut report.edits),
                Some(list) if !list.scouts => return,
                Some(_) => {
                    trial.0.copy_one(self.lists, watcher);
                    trial.1 = ListEdits::default();
                    (trial.0.open(0, most), &mut trial.1)
                }
            };
            let list = &mut open;
            let stayed = match now {
                Some(eye) => pipeline.run(simd, scene, watcher, eye, list, draft, edits),
                None => pipeline.blind(scene, watcher, list, draft, edits),
            };
            if self.is_scouting && list.scouts && now.is_some() {
                list.ties
                    .iter()
                    .for_each(|ties| lending.add(scene, watcher, ties, &pipeline.scouted));
            }
            if is_put_off {
                return;
            }
            (work, may_overlap) = (work + WORK_OF_A_LIST + list.entries.len(), scene.has_short_cut);
            emit::wakers(scene, draft, wakes, report);
            let stayers = || list.seen()[..stayed].iter().map(|entry| entry.target());
            if scene.rules.view.report_watched {
                emit::add_wakers(bodies, stayers(), wakes[1] - wakes[0], report);
            }

            let restarts = is_refreshed || was_told != is_told;
            if list.has_rosters && (was_told || is_told) {
                let eye = now.filter(|eye| eye.profile.properties.moves);
                union.apply(scene, watcher, eye, list, stayed, restarts, draft);
            }
            if restarts || !is_told {
                draft.restart(stayers(), was_told, is_told);
            }
            if list.debts.is_some() || now.is_some_and(|eye| eye.profile.has_budgets()) {
                let eye = now.filter(|_| is_told);
                budgets.apply(
                    simd,
                    scene,
                    pipeline.marks(),
                    watcher,
                    eye,
                    list,
                    draft,
                    &mut report.arrears,
                );
            }
            let is_kept = keeps(list, now);
            drop(open);
            if !is_kept {
                self.lists.remove(watcher);
            }
        } else {
            emit::wakers(scene, draft, wakes, report);
        }
        let detail = bodies.detail(watcher);
        meter.add(duty.is_cut.then_some(detail.cell), work + 2 * draft.len(), &mut report.work);

        if may_overlap && !is_refreshed {
            emit::cancel(set, draft);
        }
        if scene.order.has_families {
            emit::order_families(bodies, draft);
        }
        if duty.is_split {
            emit::part(bodies, watcher, draft, report);
        } else if draft.len() > 0 || is_refreshed && was_told && duty.owns {
            emit::change(
                scene,
                &[watcher],
                was_told && (is_refreshed || new.is_none()),
                draft,
                report,
            );
        }
    }

    /// Drafts the change of the watcher's plain view, at either tick or both. Gives whether a target
    /// may be listed as both left and entered.
    #[inline(never)]
    fn plain_view(&mut self, watcher: Local, now: Option<Eye>) -> bool {
        let (scene, bodies, draft) = (self.scene, self.scene.bodies, &mut self.scratch.draft);
        let (old, duty) = (bodies.old(watcher), bodies.detail(watcher).duty);
        let is_akin = !bodies.is_refreshed(watcher) && State::are_akin(old, bodies.now(watcher));
        let has_before = if duty.is_split { duty.owned } else { duty.owns };
        let eyes = [old.filter(|_| has_before).map(|old| bodies.eye(&old)), now];
        let [old, new] = eyes.each_ref().map(|eye| eye.as_ref().filter(|eye| eye.profile.is_plain));
        let has_leapt =
            |eye: &Eye| eye.profile.radius.is_finite() && scene.tiles().has_leapt(watcher);
        let is_one_view = is_akin && !new.is_some_and(has_leapt);
        let views = if is_one_view { &[[old, new]][..] } else { &[[old, None], [None, new]] };
        dispatch!(self.level, simd => for &eyes in views {
            short_cut::change(simd, scene, (self.passers, self.neighbourhood), watcher, eyes, draft);
        });
        !is_one_view
    }
}

/// Readies a list for the next tick, and gives whether there is anything in it to keep.
#[inline(always)]
fn keeps(list: &mut List, eye: Option<Eye>) -> bool {
    if let Some(ties) =
        list.has_rosters.then(|| list.ties.take_if(|it| it.old_rosters != it.rosters)).flatten()
    {
        list.set_ties(Ties { old_rosters: ties.rosters.clone(), ..*ties });
    }
    let follows = || list.ties.as_ref().is_some_and(|ties| !ties.certain.is_empty());
    eye.is_some_and(|eye| !eye.profile.is_plain || !list.entries.is_empty() || follows())
}
