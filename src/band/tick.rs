//! A band's tick: a walk over its watchers, neighbour by neighbour.

use super::{
    emit::{self, WorkMeter},
    index::Group,
    lending::Lending,
    lists::{List, Lists},
    pipeline::{Budgets, Pipeline, Union},
    protocol::{ListEdits, Report, Ties},
    renumbering::Local,
    scene::{Draft, Scene},
    short_cut::{self, Neighbourhood, Passers},
};
use crate::{
    collections::{bits::Bits, buffers::keep_if, prefetch::prefetch},
    geometry::{Extent, Point, Site},
    sight::{Eye, Profile, State, kernel::dispatch},
};
use fearless_simd::{Level, Simd};
use std::mem::take;

/// What a watcher costs beside its targets, in targets.
const WORK_OF_A_VISIT: usize = 48;
/// The most watchers that share a look at their surroundings.
const NEIGHBOURS: usize = 24;

/// Working memory that is kept from tick to tick.
#[derive(Default)]
pub(super) struct Scratch {
    pub lending: Lending,
    draft: Draft,
    pipeline: Pipeline,
    union: Union,
    budgets: Budgets,
    meter: WorkMeter,
    sharers: Vec<Local>,
    others: Vec<Local>,
    set: Bits,
    /// Those whose change waits for the scouts of all bands.
    waiting: Vec<Local>,
}

pub(super) struct Walk<'a, 's> {
    pub scene: &'a Scene<'s>,
    pub passers: &'a Passers,
    pub neighbourhood: Neighbourhood<'s>,
    pub lists: &'a mut Lists,
    pub scratch: &'a mut Scratch,
    pub report: &'a mut Report,
    pub level: Level,
    /// Whether the watchers with rosters are put off until [`Self::finish`].
    pub is_scouting: bool,
}

/// The band alone has more than `max_events`.
pub(super) struct TooManyEvents;

type Outcome = Result<(), TooManyEvents>;

impl Walk<'_, '_> {
    pub fn run(mut self) -> Outcome {
        let scene = self.scene;
        for watchers in scene.tiles.iter().flat_map(|tiles| tiles.watchers()) {
            match scene.has_short_cut {
                true => self.cut_short(watchers)?,
                false => self.visit_each(watchers)?,
            }
        }
        for group in scene.cells.iter().flat_map(|cells| cells.groups()) {
            match self.is_only_plain(scene.bodies.profile(group.profile)) {
                true => self.share(group)?,
                false => self.visit_each(group.watchers)?,
            }
        }
        self.stragglers()
    }

    pub fn finish(mut self) -> Outcome {
        let mut waiting = take(&mut self.scratch.waiting);
        // A team's watchers read the same targets.
        waiting
            .sort_by_cached_key(|&it| self.lists.get(it)?.ties.as_ref()?.rosters.first().copied());
        waiting.chunks(1).try_for_each(|watcher| self.visit_each(watcher))
    }

    fn check_size(&self) -> Outcome {
        let is_over = self.report.counts.limited() > self.scene.order.max_events;
        if is_over { Err(TooManyEvents) } else { Ok(()) }
    }

    /// Whether the short cut gives the whole change of such a watcher, unless it has a list.
    #[inline(always)]
    fn is_only_plain(&self, profile: &Profile) -> bool {
        profile.is_plain && !self.scene.beacons.any_beyond(profile.covers)
    }

    /// The watchers of a cell that have the same plain view have the same change, but for those that
    /// are altered or have a list.
    #[inline(always)]
    fn share(&mut self, Group { site: Site { space, cell }, profile, watchers }: Group) -> Outcome {
        let (scene, Scratch { draft, sharers, meter, .. }) = (self.scene, &mut *self.scratch);
        let (bodies, holders) = (scene.bodies, self.lists.holders());
        let eye = bodies.eye(&State { point: Point::NOWHERE, cell, space, profile });
        draft.clear();
        prefetch(watchers, 0);
        self.passers.news(&eye, &scene.rules.grid.around(cell, eye.profile.steps), draft);
        if draft.len() == 0 {
            return Ok(());
        }
        watchers.clone_into(sharers);
        keep_if(sharers, |watcher| !(bodies.is_altered(watcher) | holders.contains(watcher)));
        let Some(&first) = sharers.first() else { return Ok(()) };
        emit::change(scene, sharers, false, draft, self.report);
        emit::wakers(
            scene,
            draft,
            [sharers.len() as i32 * i32::from(eye.profile.wakes()); 2],
            self.report,
        );
        meter.add(bodies, first, WORK_OF_A_VISIT + sharers.len() + draft.len(), self.report);
        self.check_size()
    }

    /// The plain radius views of a tile that have only walked, a few neighbours at a time.
    #[inline(never)]
    fn cut_short(&mut self, mut watchers: &[Local]) -> Outcome {
        let (scene, mut others) = (self.scene, take(&mut self.scratch.others));
        let (bodies, tiles) = (scene.bodies, scene.tiles());
        dispatch!(self.level, simd => while let [first, ..] = *watchers {
            let (detail, start) = (bodies.detail(first), bodies[first].point.at);
            let (profile, mut extent, mut count) = (bodies.profile(detail.profile), Extent::point(start), 0);
            for &watcher in watchers.iter().take(NEIGHBOURS * usize::from(self.is_only_plain(profile))) {
                let at = bodies[watcher].point.at;
                let is_special = tiles.has_leapt(watcher) | self.lists.holders().contains(watcher)
                    || bodies.is_refreshed(watcher) | bodies.detail(watcher).duty.is_split;
                if is_special || bodies.detail(watcher).profile != detail.profile || at.x - start.x > 0.4 * profile.radius {
                    break;
                }
                (extent, count) = (extent.including(at).including(bodies.old_point(watcher).at), count + 1);
            }
            if count == 0 {
                others.extend(watchers.split_off_first());
                continue;
            }
            self.neighbourhood.look_up(tiles, detail.space, extent, profile.radius);
            let (Scratch { draft, meter, set, .. }, mut work) = (&mut *self.scratch, 0);
            for &watcher in &watchers[..count] {
                draft.clear();
                let ends = [bodies.old_point(watcher).at, bodies[watcher].point.at];
                self.neighbourhood.change(simd, watcher, profile, ends, draft);
                if tiles.has_leapers() {
                    emit::cancel(set, draft);
                }
                if draft.len() > 0 {
                    emit::change(scene, &[watcher], false, draft, self.report);
                    emit::wakers(scene, draft, [profile.wakes().into(); 2], self.report);
                }
                work += WORK_OF_A_VISIT / 2 + 4 * draft.len() + self.neighbourhood.len();
            }
            meter.add(bodies, first, work, self.report);
            watchers = &watchers[count..];
            if self.check_size().is_err() {
                break;
            }
        });
        self.check_size()?;
        self.visit_each(&others)?;
        others.clear();
        self.scratch.others = others;
        Ok(())
    }

    /// Those that may have a change, though no index has led to a visit: they have gone, lost their
    /// view, or can't share their cell's change.
    fn stragglers(&mut self) -> Outcome {
        let (bodies, mut stragglers) = (self.scene.bodies, take(&mut self.scratch.others));
        let shares =
            |profile: &Profile| self.is_only_plain(profile) && profile.radius.is_infinite();
        let is_straggler = |&local: &Local| {
            let (duty, now) = (bodies.detail(local).duty, bodies.now(local));
            match now.map(|now| bodies.profile(now.profile)).filter(|it| duty.owns && it.watches())
            {
                Some(profile) => shares(profile),
                None => duty.owns || duty.owned,
            }
        };
        stragglers.extend(bodies.altered().iter().filter(is_straggler));
        if self.scene.has_short_cut && self.scene.cells.is_some() {
            let holders = self.lists.holders().iter().filter(|&local| !bodies.is_altered(local));
            stragglers.extend(holders.filter(is_straggler));
        }
        stragglers.chunks(1).try_for_each(|watcher| self.visit_each(watcher))?;
        stragglers.clear();
        self.scratch.others = stragglers;
        Ok(())
    }

    /// They are of one tile, or of one cell with one profile.
    #[inline(never)]
    fn visit_each(&mut self, watchers: &[Local]) -> Outcome {
        dispatch!(self.level, simd => {
            for (index, &watcher) in watchers.iter().enumerate() {
                if index % NEIGHBOURS == 0 {
                    let neighbours = &watchers[index..watchers.len().min(index + NEIGHBOURS)];
                    self.scratch.pipeline.around.look_up(self.scene, self.lists, neighbours);
                }
                self.lists.prefetch(&watchers[index..]);
                self.visit(simd, watcher);
                self.check_size()?;
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, watcher: Local) {
        let (scene, bodies) = (self.scene, self.scene.bodies);
        let (old, new, duty) =
            (bodies.old(watcher), bodies.now(watcher), bodies.detail(watcher).duty);
        let eye_of =
            |state: Option<State>| Some(bodies.eye(&state?)).filter(|eye| eye.profile.watches());
        let (before, now) = (eye_of(old), eye_of(new).filter(|_| duty.owns));
        let is_refreshed = bodies.is_refreshed(watcher);
        let test = |test: fn(&Profile) -> bool| {
            [before, now].map(|eye| eye.is_some_and(|eye| test(eye.profile)))
        };
        let ([was_told, is_told], wakes) =
            (test(Profile::is_told), test(Profile::wakes).map(i32::from));
        self.scratch.draft.clear();
        if scene.has_short_cut {
            let is_akin = !is_refreshed && State::are_akin(old, new);
            self.plain_view(watcher, [before.filter(|_| duty.owned), now], is_akin);
        }

        let needs_list = now.is_some_and(|eye| !self.is_only_plain(eye.profile));
        let (report, mut work) = (&mut *self.report, WORK_OF_A_VISIT);
        let Scratch { draft, pipeline, union, budgets, lending, meter, set, waiting, .. } =
            &mut *self.scratch;
        if needs_list || self.lists.holders().contains(watcher) {
            let list = self.lists.get_or_add(watcher);
            // What a scout lends doesn't depend on what it is lent, so a trial on a copy shows it.
            let is_put_off = self.is_scouting && list.has_rosters;
            let mut trial =
                (is_put_off && list.scouts).then(|| (list.clone(), ListEdits::default()));
            if is_put_off {
                waiting.push(watcher);
            }
            let (list, edits) = match &mut trial {
                Some((list, edits)) => (list, edits),
                None if is_put_off => return,
                None => (list, &mut report.edits),
            };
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
            work += list.entries.len();
            emit::wakers(scene, draft, wakes, report);
            let stayers = || list.seen()[..stayed].iter().map(|entry| entry.target());
            if scene.rules.view.report_watched {
                emit::add_wakers(bodies, stayers(), wakes[1] - wakes[0], report);
            }

            let restarts = is_refreshed || was_told != is_told;
            if list.has_rosters && (was_told || is_told) {
                let eye = now.filter(|eye| eye.profile.properties.moves);
                let marks = pipeline.marks();
                union.apply(simd, scene, marks, watcher, eye, list, stayed, restarts, draft);
            }
            if restarts || !is_told {
                draft.restart(stayers(), was_told, is_told);
            }
            if list.debts.is_some() || now.is_some_and(|eye| eye.profile.has_budgets()) {
                let eye = now.filter(|_| is_told);
                budgets.apply(
                    scene,
                    pipeline.marks(),
                    watcher,
                    eye,
                    list,
                    draft,
                    &mut report.arrears,
                );
            }
            if !keeps(list, now) {
                self.lists.remove(watcher);
            }
        } else {
            emit::wakers(scene, draft, wakes, report);
        }
        meter.add(bodies, watcher, work + 2 * draft.len(), report);

        if scene.has_short_cut && !is_refreshed {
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

    /// Adds the change of the watcher's plain view, at either tick or both.
    #[inline(never)]
    fn plain_view(&mut self, watcher: Local, eyes: [Option<Eye>; 2], is_akin: bool) {
        let (scene, Scratch { draft, set, .. }) = (self.scene, &mut *self.scratch);
        let [old, new] = eyes.each_ref().map(|eye| eye.as_ref().filter(|eye| eye.profile.is_plain));
        let has_leapt =
            |eye: &Eye| eye.profile.radius.is_finite() && scene.tiles().has_leapt(watcher);
        let is_one_view = is_akin && !new.is_some_and(has_leapt);
        let views = if is_one_view { &[[old, new]][..] } else { &[[old, None], [None, new]] };
        dispatch!(self.level, simd => for &eyes in views {
            let mut part = Draft::default();
            let target = if draft.len() == 0 { &mut *draft } else { &mut part };
            short_cut::change(simd, scene, (self.passers, &mut self.neighbourhood), watcher, eyes, target);
            emit::cancel(set, target);
            draft.entered.append(&mut part.entered);
        });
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
