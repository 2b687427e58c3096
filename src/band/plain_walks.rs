//! The parts of a band's tick that go from cell to cell, or take a tile's plain views together.

use super::{
    emit,
    index::{Member, Tile},
    renumbering::Local,
    short_cut::{ABREAST, News, Notices, Passage, Passer, Walker, Whom},
    tick::{Outcome, WORK_OF_A_VISIT, Walk},
};
use crate::{
    collections::{bits::ones, buffers::keep_if},
    geometry::{Cell, Point, Site},
    model::EntityId,
    sight::{Eye, ProfileId, State, kernel::dispatch},
};
use fearless_simd::Simd;

const CELLS_AT_A_TIME: usize = 64;

/// Working memory that is kept from tick to tick.
#[derive(Default)]
pub(super) struct PlainScratch {
    notices: Notices,
    watchers: Vec<(ProfileId, Member)>,
    sharers: Vec<EntityId>,
    /// These two are in step.
    walkers: Vec<Walker>,
    profiles: Vec<ProfileId>,
    /// Those that need a visit of their own.
    others: Vec<Local>,
}

impl<'s> Walk<'_, 's> {
    #[inline(always)]
    fn eye(&self, Site { space, cell }: Site, profile: ProfileId) -> Eye<'s> {
        self.scene.bodies.eye(&State { point: Point::NOWHERE, cell, space, profile })
    }

    /// The watchers with views of cells, but for some that are altered.
    #[inline(never)]
    pub fn visit_cells(&mut self, scratch: &mut PlainScratch) -> Outcome {
        let PlainScratch { notices, watchers, sharers, others, .. } = scratch;
        let (scene, cells) = (self.scene, self.scene.cells());
        let are_all_due = cells.has_other_views() || scene.order.views.farthest_beacon.is_some();
        notices.post(&scene.rules.grid, cells, self.passers, are_all_due);
        let mut passers = self.passers.all();
        for (index, &number) in notices.due().iter().enumerate() {
            cells.prefetch_cells(&notices.due()[index..]);
            let (site, members) = &cells.all()[number as usize];
            if index % CELLS_AT_A_TIME == 0 {
                // Cells are mostly numbered row by row, so these have the cells around them in the cache.
                let cell = Cell { row: site.cell.row.saturating_sub(2), ..site.cell };
                self.visit_passers(&mut passers, Some(Site { cell, ..*site }), sharers)?;
            }
            let (of, cell) = (Whom::Settled(notices, number), members.is_cut.then_some(site.cell));
            let common =
                members.common_profile().filter(|_| scene.is_calm || self.lists.is_empty());
            if let Some(eye) =
                common.map(|it| self.eye(*site, it)).filter(|it| self.may_share(it.profile))
            {
                self.share([Some(&eye); 2], of, members.settled_ids(), cell)?;
                continue;
            }
            members.list_watchers(watchers);
            for alike in watchers.chunk_by(|a, b| a.0 == b.0) {
                let (eye, alike) = (self.eye(*site, alike[0].0), alike.iter().map(|it| it.1));
                if self.may_share(eye.profile) {
                    let unlisted = alike.filter(|it| !self.has_list_to_check(it.local));
                    sharers.clear();
                    sharers.extend(unlisted.map(|it| it.id));
                    self.share([Some(&eye); 2], of, sharers, cell)?;
                } else {
                    others.clear();
                    others.extend(alike.map(|it| it.local));
                    self.scratch.itinerary.add(others);
                }
            }
        }
        self.visit_passers(&mut passers, None, sharers)
    }

    /// Takes those from the front of `passers` that lie before `end`, and gives them their changes if
    /// they have done no more than come, go or change their cell.
    #[inline(never)]
    fn visit_passers(
        &mut self,
        passers: &mut [&[Passer]; 2],
        end: Option<Site>,
        sharers: &mut Vec<EntityId>,
    ) -> Outcome {
        for passers in passers {
            while let Some(passer) =
                passers.first().filter(|it| end.is_none_or(|end| it.site < end))
            {
                let (company, rest) = passers.split_at(
                    1 + passers[1..].iter().take_while(|it| it.goes_with(passer)).count(),
                );
                *passers = rest;
                let Some(passage) = passer.passage else { continue };
                let [here, there] =
                    &[passer.site, passer.other_site()].map(|it| self.eye(it, passer.profile));
                if !self.is_only_plain(here.profile) {
                    continue;
                }
                sharers.clear();
                for member in company
                    .iter()
                    .map(|it| it.member)
                    .filter(|it| !self.lists.holders().contains(it.local))
                {
                    sharers.push(member.id);
                    self.scratch.visited.insert(member.local);
                }
                let eyes = match passage {
                    Passage::Came => [None, Some(here)],
                    Passage::Went => [Some(here), None],
                    Passage::Crossed => [Some(there), Some(here)],
                };
                let cell = passer.is_cut.then_some(here.cell);
                self.share(eyes, Whom::Watcher(passer.member.local), sharers, cell)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn share(
        &mut self,
        eyes: [Option<&Eye>; 2],
        of: Whom,
        watchers: &[EntityId],
        cell: Option<Cell>,
    ) -> Outcome {
        if !watchers.is_empty() {
            let news = News { scene: self.scene, passers: self.passers, eyes, of };
            let targets = emit::news(&news, watchers, self.report);
            if self.scene.rules.view.report_watched {
                let (draft, wakes) = (
                    &mut self.scratch.draft,
                    eyes.map(|eye| eye.is_some_and(|it| it.profile.wakes())),
                );
                draft.clear();
                news.draft(draft);
                emit::wakers(
                    self.scene,
                    draft,
                    wakes.map(|it| i32::from(it) * watchers.len() as i32),
                    self.report,
                );
            }
            self.scratch.meter.add(
                cell,
                WORK_OF_A_VISIT + watchers.len() + targets,
                &mut self.report.work,
            );
        }
        self.check_size()
    }

    /// The watchers of a tile. Plain views that have only walked go a few neighbours at a time.
    #[inline(never)]
    pub fn visit_tile(&mut self, space: u32, tile: &Tile, scratch: &mut PlainScratch) -> Outcome {
        let (scene, PlainScratch { walkers, profiles, others, .. }) = (self.scene, scratch);
        walkers.clear();
        profiles.clear();
        others.clear();
        let mut last = None;
        for block in &tile.blocks {
            for lane in block.watchers() {
                let (local, profile) = (block.locals[lane], block.profiles[lane]);
                let ends = [block.was.get(lane), block.at.get(lane)];
                let has_leapt = ends[0].x.is_nan();
                last.take_if(|(known, _)| *known != profile);
                let (_, may_share) = *last.get_or_insert_with(|| {
                    (profile, self.may_share(scene.bodies.profile(profile)))
                });
                match has_leapt || !may_share || self.has_list_to_check(local) {
                    true => others.push(local),
                    false => {
                        scene.bodies.prefetch_id(local);
                        walkers.push(Walker { local, ends });
                        profiles.push(profile);
                    }
                }
            }
        }
        let mut done = 0;
        dispatch!(self.level, simd => while done < walkers.len() && self.check_size().is_ok() {
            let (first, profile) = (walkers[done].ends[1], profiles[done]);
            let eye = self.eye(Site { space, cell: Cell::default() }, profile);
            let is_abreast = |&it: &usize| profiles[it] == profile && walkers[it].ends[1].x - first.x <= eye.profile.radius;
            let abreast = 1 + (done + 1..walkers.len()).take(ABREAST - 1).take_while(is_abreast).count();
            self.sweep(simd, &eye, &walkers[done..][..abreast], tile.is_cut, others);
            done += abreast;
        });
        self.scratch.itinerary.add(others);
        self.check_size()
    }

    /// Writes the changes of a few walkers, but leaves those whose lists may change to `others`.
    #[inline(always)]
    fn sweep<S: Simd>(
        &mut self,
        simd: S,
        eye: &Eye,
        walkers: &[Walker],
        is_cut: bool,
        others: &mut Vec<Local>,
    ) {
        let are_only_plain = self.is_only_plain(eye.profile);
        let Self { scene, neighbourhood, scratch, report, lists, .. } = self;
        neighbourhood.sweep(simd, scene, eye, walkers);
        if scene.is_calm && !(are_only_plain && lists.is_empty()) {
            let crossings = &mut neighbourhood.crossings;
            let listable =
                crossings.iter().filter(|it| scene.bodies.listable().contains(it.target));
            let places = listable.fold(0, |places, it| places | 1 << it.watcher);
            others.extend(ones(places).map(|place| walkers[place as usize].local));
            keep_if(crossings, |it| places >> it.watcher & 1 == 0);
        }
        emit::crossings(scene, walkers, &neighbourhood.crossings, report);
        if scene.rules.view.report_watched && eye.profile.wakes() {
            scratch.draft.clear();
            neighbourhood.draft(&mut scratch.draft);
            emit::wakers(scene, &scratch.draft, [1; 2], report);
        }
        let cell = is_cut.then(|| scene.rules.grid.cell_at(walkers[0].ends[1]));
        let tests = walkers.len() * neighbourhood.len();
        scratch.meter.add(
            cell,
            WORK_OF_A_VISIT + 2 * neighbourhood.crossings.len() + tests / 2,
            &mut report.work,
        );
    }
}
