//! A band's tick: a walk over its watchers, neighbour by neighbour.

use super::{
    emit::{self, WorkMeter},
    index::Tile,
    lending::Lending,
    lists::{List, Lists},
    pipeline::{Budgets, Pipeline, Union},
    protocol::{ListEdits, Report, Ties},
    renumbering::Local,
    scene::{Draft, Scene},
    short_cut::{self, ABREAST, Neighbourhood, Notices, Passers, Walker},
};
use crate::{
    collections::{bits::Bits, buffers::keep_if},
    geometry::{Cell, Point, Site},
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
    notices: Notices,
    walkers: Vec<Walker>,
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
        for (space, tile) in scene.tiles.iter().flat_map(|tiles| tiles.watched()) {
            match scene.has_short_cut {
                true => self.cut_short(space, tile)?,
                false => self.visit_each(&tile.watchers)?,
            }
        }
        if scene.cells.is_some() {
            self.visit_cells()?;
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

    /// The settled watchers with views of cells.
    #[inline(never)]
    fn visit_cells(&mut self) -> Outcome {
        let (scene, cells) = (self.scene, self.scene.cells());
        let (mut notices, mut room) =
            (take(&mut self.scratch.notices), take(&mut self.scratch.others));
        notices.post(&scene.rules.grid, cells, self.passers);
        let are_plain = !cells.has_other_views() && scene.order.views.farthest_beacon.is_none();
        let due = notices.cells().filter(|_| are_plain);
        for index in 0..due.map_or(cells.all().len() as u32, |due| due.len() as u32) {
            let number = due.map_or(index, |due| due[index as usize]);
            due.inspect(|due| cells.prefetch_cells(&due[index as usize..]));
            let &(Site { space, cell }, ref members) = &cells.all()[number as usize];
            for (profile, watchers) in cells.watchers(scene.bodies, members, &mut room) {
                let state = State { point: Point::NOWHERE, cell, space, profile };
                let eye = scene.bodies.eye(&state);
                if self.is_only_plain(eye.profile) {
                    self.scratch.draft.clear();
                    notices.news(scene, self.passers, number, &eye, &mut self.scratch.draft);
                    self.share(eye.profile, members.is_cut.then_some(cell.row), watchers)?;
                } else {
                    self.visit_each(watchers)?;
                }
            }
        }
        room.clear();
        (self.scratch.notices, self.scratch.others) = (notices, room);
        Ok(())
    }

    /// Gives the drafted change to those of `watchers` that have no list.
    #[inline(always)]
    fn share(&mut self, profile: &Profile, row: Option<u32>, watchers: &[Local]) -> Outcome {
        let (scene, Scratch { draft, sharers: room, meter, .. }) = (self.scene, &mut *self.scratch);
        let mut sharers = watchers;
        if draft.len() > 0 && !self.lists.is_empty() {
            watchers.clone_into(room);
            keep_if(room, |watcher| !self.lists.holders().contains(watcher));
            sharers = room;
        }
        if draft.len() == 0 || sharers.is_empty() {
            return Ok(());
        }
        emit::change(scene, sharers, false, draft, self.report);
        emit::wakers(
            scene,
            draft,
            [sharers.len() as i32 * i32::from(profile.wakes()); 2],
            self.report,
        );
        meter.add(row, WORK_OF_A_VISIT + sharers.len() + draft.len(), self.report);
        self.check_size()
    }

    /// The plain radius views of a tile that have only walked, a few neighbours at a time.
    #[inline(never)]
    fn cut_short(&mut self, space: u32, tile: &Tile) -> Outcome {
        let (scene, bodies) = (self.scene, self.scene.bodies);
        let (mut walkers, mut others) =
            (take(&mut self.scratch.walkers), take(&mut self.scratch.others));
        for block in &tile.blocks {
            for lane in block.watchers() {
                let (local, ends) = (block.locals[lane], [block.was.get(lane), block.at.get(lane)]);
                let (has_leapt, profile) = (ends[0].x.is_nan(), block.profiles[lane]);
                match has_leapt
                    || self.lists.holders().contains(local)
                    || !self.is_only_plain(bodies.profile(profile))
                {
                    true => others.push(local),
                    false => walkers.push(Walker { local, profile, ends }),
                }
            }
        }
        let (mut rest, is_cut) = (&walkers[..], bodies.detail(tile.watchers[0]).duty.is_cut);
        dispatch!(self.level, simd => while let [first, later @ ..] = rest && self.check_size().is_ok() {
            let profile = first.profile;
            let eye = bodies.eye(&State { point: Point::NOWHERE, cell: Cell::default(), space, profile });
            let is_abreast = |it: &&Walker| it.ends[1].x - first.ends[1].x <= eye.profile.radius && it.profile == profile;
            let abreast;
            (abreast, rest) = rest.split_at(1 + later.iter().take(ABREAST - 1).take_while(is_abreast).count());
            let row = is_cut.then(|| scene.rules.grid.cell_at(first.ends[1]).row);
            self.neighbourhood.sweep(simd, scene, &eye, abreast);
            let crossings = &self.neighbourhood.crossings;
            emit::crossings(scene, abreast, eye.profile.wakes(), crossings, self.report);
            let work = WORK_OF_A_VISIT + 2 * crossings.len() + abreast.len() * self.neighbourhood.len() / 2;
            self.scratch.meter.add(row, work, self.report);
        });
        self.check_size()?;
        self.visit_each(&others)?;
        walkers.clear();
        others.clear();
        (self.scratch.walkers, self.scratch.others) = (walkers, others);
        Ok(())
    }

    /// Those that may have a change, though no index has led to a visit: they have gone, lost their
    /// view, aren't settled in their cell or can't share its change.
    fn stragglers(&mut self) -> Outcome {
        let (bodies, mut stragglers) = (self.scene.bodies, take(&mut self.scratch.others));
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
        let mut may_overlap = false;
        if scene.has_short_cut {
            let is_akin = !is_refreshed && State::are_akin(old, new);
            let has_before = if duty.is_split { duty.owned } else { duty.owns };
            may_overlap = self.plain_view(watcher, [before.filter(|_| has_before), now], is_akin);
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
            (work, may_overlap) = (work + list.entries.len(), scene.has_short_cut);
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
        let detail = bodies.detail(watcher);
        meter.add(duty.is_cut.then_some(detail.cell.row), work + 2 * draft.len(), report);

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
    fn plain_view(&mut self, watcher: Local, eyes: [Option<Eye>; 2], is_akin: bool) -> bool {
        let (scene, draft) = (self.scene, &mut self.scratch.draft);
        let [old, new] = eyes.each_ref().map(|eye| eye.as_ref().filter(|eye| eye.profile.is_plain));
        let has_leapt =
            |eye: &Eye| eye.profile.radius.is_finite() && scene.tiles().has_leapt(watcher);
        let is_one_view = is_akin && !new.is_some_and(has_leapt);
        let views = if is_one_view { &[[old, new]][..] } else { &[[old, None], [None, new]] };
        dispatch!(self.level, simd => for &eyes in views {
            short_cut::change(simd, scene, (self.passers, &mut self.neighbourhood), watcher, eyes, draft);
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
