//! A band's tick: a walk over its watchers, neighbour by neighbour.

use super::{
    bodies::Local,
    emit::{self, WorkMeter},
    index::Group,
    lists::{List, Lists},
    marks::Marks,
    pipeline::Pipeline,
    protocol::Report,
    scene::{Draft, Scene},
    short_cut::{self, Passers},
};
use crate::{
    collections::{bits::Bits, prefetch::prefetch},
    geometry::{Position, Site},
    model::properties::View,
    sight::{Profile, State},
};
use fearless_simd::{Level, Simd, dispatch};

/// What a watcher costs beside its targets, in targets.
const WORK_OF_A_VISIT: usize = 48;

/// Working memory that is kept from tick to tick.
#[derive(Default)]
pub(super) struct Scratch {
    draft: Draft,
    marks: Marks,
    pipeline: Pipeline,
    meter: WorkMeter,
    empty_list: Option<Box<List>>,
    sharers: Vec<Local>,
    rest: Bits,
    stragglers: Vec<Local>,
}

pub(super) struct Walk<'a> {
    pub scene: &'a Scene<'a>,
    pub passers: &'a Passers,
    pub lists: &'a mut Lists,
    pub scratch: &'a mut Scratch,
    pub report: &'a mut Report,
    pub level: Level,
    pub max_events: u64,
}

/// The band alone has more than `max_events`.
pub(super) struct TooManyEvents;

impl Walk<'_> {
    pub fn run(mut self) -> Result<(), TooManyEvents> {
        let scene = self.scene;
        for watchers in scene.tiles.iter().flat_map(|tiles| tiles.watchers()) {
            self.visit_each(watchers)?;
        }
        for group in scene.cells.iter().flat_map(|cells| cells.groups()) {
            match self.may_share(scene.bodies.profile(group.profile)) {
                true => self.share(group)?,
                false => self.visit_each(group.watchers)?,
            }
        }
        let stragglers = self.stragglers();
        self.visit_each(&stragglers)?;
        self.scratch.stragglers = stragglers;
        Ok(())
    }

    fn check_size(&self) -> Result<(), TooManyEvents> {
        if self.report.counts.limited() > self.max_events { Err(TooManyEvents) } else { Ok(()) }
    }

    /// Whether the watchers of a cell that have this profile have the same change, but for those that
    /// are altered or have a list.
    #[inline(always)]
    fn may_share(&self, profile: &Profile) -> bool {
        profile.is_plain
            && matches!(profile.properties.view, View::Cells(_))
            && !self.scene.beacons.any_beyond(profile.covers)
    }

    #[inline(always)]
    fn share(
        &mut self,
        Group { site: Site { space, cell }, profile, watchers }: Group,
    ) -> Result<(), TooManyEvents> {
        let (scene, Scratch { draft, sharers, meter, .. }) = (self.scene, &mut *self.scratch);
        let bodies = scene.bodies;
        let eye = bodies.eye(&State { at: Position::NOWHERE, cell, space, profile });
        let profile = bodies.profile(profile);
        draft.clear();
        prefetch(watchers, 0);
        self.passers.news(&eye, &scene.rules.grid.around(cell, profile.steps), draft);
        if draft.len() == 0 {
            return Ok(());
        }
        let is_alone =
            |watcher| bodies.is_altered(watcher) || self.lists.holders().contains(watcher);
        sharers.clear();
        sharers.extend(watchers.iter().filter(|&&watcher| !is_alone(watcher)));
        let Some(&first) = sharers.first() else { return Ok(()) };
        emit::change(scene, sharers, false, draft, self.report);
        if scene.rules.view.report_watched && profile.properties.wakes {
            emit::wakers(bodies, &draft.left, -(sharers.len() as i32), self.report);
            emit::wakers(bodies, &draft.entered, sharers.len() as i32, self.report);
        }
        meter.add(bodies, first, WORK_OF_A_VISIT + sharers.len() + draft.len(), self.report);
        self.check_size()
    }

    /// Those that may have a change, though no index has led to a visit: they have gone, lost their
    /// view, or can't share their cell's change.
    fn stragglers(&mut self) -> Vec<Local> {
        let (bodies, mut stragglers) =
            (self.scene.bodies, std::mem::take(&mut self.scratch.stragglers));
        self.scratch.rest.clone_from(bodies.altered());
        if self.scene.rules.allows_plain_views() {
            self.scratch.rest.insert_all(self.lists.holders());
        }
        let is_straggler = |&local: &Local| {
            let duty = bodies[local].duty;
            let profile = bodies.now(local).map(|now| bodies.profile(now.profile));
            match profile.filter(|profile| duty.owns && profile.watches()) {
                Some(profile) => self.may_share(profile),
                None => duty.owns || duty.owned,
            }
        };
        stragglers.clear();
        stragglers.extend(self.scratch.rest.iter().filter(is_straggler));
        stragglers
    }

    #[inline(never)]
    fn visit_each(&mut self, watchers: &[Local]) -> Result<(), TooManyEvents> {
        dispatch!(self.level, simd => {
            for (index, &watcher) in watchers.iter().enumerate() {
                if let Some(&[next, soon, later]) = watchers.get(index + 1..index + 4) {
                    prefetch(self.scene.bodies.all(), later as usize);
                    self.lists.prefetch([next, soon, later]);
                }
                self.visit(simd, watcher);
                self.check_size()?;
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, watcher: Local) {
        let (scene, report) = (self.scene, &mut *self.report);
        let (bodies, Scratch { draft, marks, pipeline, meter, empty_list, .. }) =
            (scene.bodies, &mut *self.scratch);
        let (old, new, duty) = (bodies.old(watcher), bodies.now(watcher), bodies[watcher].duty);
        let [before, now] = [old, new].map(|state| {
            state.map(|state| bodies.profile(state.profile)).filter(|profile| profile.watches())
        });
        let is_refreshed = bodies.is_refreshed(watcher);
        draft.clear();

        if scene.rules.allows_plain_views() {
            let is_plain =
                |profile: Option<&Profile>| profile.is_some_and(|profile| profile.is_plain);
            let old = old.filter(|_| duty.owned && is_plain(before));
            let new = new.filter(|_| duty.owns && is_plain(now));
            let eyes = [old, new].map(|state| state.map(|state| bodies.eye(&state)));
            let is_same_view = !is_refreshed
                && old
                    .zip(new)
                    .is_none_or(|(old, new)| (old.space, old.profile) == (new.space, new.profile))
                && !scene.tiles.is_some_and(|tiles| tiles.has_jumped(bodies, watcher));
            let [old, new] = eyes.each_ref().map(Option::as_ref);
            let views = if is_same_view { &[[old, new]][..] } else { &[[old, None], [None, new]] };
            for &eyes in views {
                short_cut::change(simd, scene, self.passers, watcher, eyes, draft);
            }
        }

        let wakes = [before, now].map(|it| i32::from(it.is_some_and(|it| it.properties.wakes)));
        let (list, mut stayed) = (self.lists.take(watcher), 0);
        let needs_list = |now: &Profile| !now.is_plain || scene.beacons.any_beyond(now.covers);
        if list.is_some() || duty.owns && now.is_some_and(needs_list) {
            let mut list = list.or_else(|| empty_list.take()).unwrap_or_default();
            stayed = pipeline.run(simd, scene, marks, watcher, &mut list, draft, &mut report.edits);
            if is_refreshed {
                draft.left.extend_from_slice(&list.seen[..stayed]);
                draft.entered.extend_from_slice(&list.seen[..stayed]);
                draft.moved.clear();
            } else if scene.rules.view.report_watched {
                emit::wakers(bodies, &list.seen[..stayed], wakes[1] - wakes[0], report);
            }
            if let Some(empty) = self.lists.put(watcher, list) {
                *empty_list = Some(empty);
            }
        }
        meter.add(bodies, watcher, WORK_OF_A_VISIT + stayed + draft.len(), report);

        if scene.rules.view.report_watched {
            emit::wakers(bodies, &draft.left, -wakes[0], report);
            emit::wakers(bodies, &draft.entered, wakes[1], report);
        }
        if scene.rules.allows_plain_views() && !is_refreshed {
            emit::cancel(bodies, marks, draft);
        }
        if duty.is_split {
            emit::part(bodies, watcher, draft, report);
        } else if draft.len() > 0 || is_refreshed && before.is_some() && duty.owns {
            let reset = before.is_some() && (is_refreshed || new.is_none());
            emit::change(scene, &[watcher], reset, draft, report);
        }
    }
}
