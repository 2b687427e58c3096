//! The parts of a band's tick that go from cell to cell, or take a tile's plain views together.

use super::{
    emit,
    index::{Member, Tile},
    renumbering::Local,
    short_cut::{ABREAST, News, Notices, Passage, Passer, Walker, Whom},
    tick::{Outcome, WORK_OF_A_VISIT, Walk},
};
use crate::{
    collections::buffers::keep_if,
    geometry::{Cell, Point, Site},
    sight::{Eye, Profile, ProfileId, State, kernel::dispatch},
};

const CELLS_AT_A_TIME: usize = 64;

/// Working memory that is kept from tick to tick.
#[derive(Default)]
pub(super) struct PlainScratch {
    notices: Notices,
    watchers: Vec<Member>,
    sharers: Vec<Member>,
    walkers: Vec<Walker>,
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
        let PlainScratch { notices, watchers: room, sharers, others, .. } = scratch;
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
            for (profile, mut watchers) in members.watchers(scene.bodies, room) {
                let eye = self.eye(*site, profile);
                if !self.is_only_plain(eye.profile) {
                    others.clear();
                    others.extend(watchers.iter().map(|it| it.local));
                    self.scratch.itinerary.add(others);
                    continue;
                }
                if !self.lists.is_empty() {
                    watchers.clone_into(sharers);
                    keep_if(sharers, |it| !self.lists.holders().contains(it.local));
                    watchers = sharers;
                }
                let row = members.is_cut.then_some(site.cell.row);
                self.share(
                    eye.profile,
                    [Some(&eye); 2],
                    Whom::Settled(notices, number),
                    watchers,
                    row,
                )?;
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
        sharers: &mut Vec<Member>,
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
                    sharers.push(member);
                    self.scratch.visited.insert(member.local);
                }
                let eyes = match passage {
                    Passage::Came => [None, Some(here)],
                    Passage::Went => [Some(here), None],
                    Passage::Crossed => [Some(there), Some(here)],
                };
                let row = passer.is_cut.then_some(here.cell.row);
                self.share(here.profile, eyes, Whom::Watcher(passer.member.local), sharers, row)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn share(
        &mut self,
        profile: &Profile,
        eyes: [Option<&Eye>; 2],
        of: Whom,
        watchers: &[Member],
        row: Option<u32>,
    ) -> Outcome {
        if !watchers.is_empty() {
            let news = News { scene: self.scene, passers: self.passers, eyes, of };
            let targets = emit::news(&news, watchers, profile.wakes(), self.report);
            self.scratch.meter.add(row, WORK_OF_A_VISIT + watchers.len() + targets, self.report);
        }
        self.check_size()
    }

    /// The watchers of a tile. Plain views that have only walked go a few neighbours at a time.
    #[inline(never)]
    pub fn visit_tile(&mut self, space: u32, tile: &Tile, scratch: &mut PlainScratch) -> Outcome {
        let (scene, PlainScratch { walkers, others, .. }) = (self.scene, scratch);
        walkers.clear();
        others.clear();
        for block in &tile.blocks {
            for lane in block.watchers() {
                let (local, profile) = (block.locals[lane], block.profiles[lane]);
                let ends = [block.was.get(lane), block.at.get(lane)];
                let has_leapt = ends[0].x.is_nan();
                match has_leapt
                    || self.lists.holders().contains(local)
                    || !self.is_only_plain(scene.bodies.profile(profile))
                {
                    true => others.push(local),
                    false => {
                        scene.bodies.prefetch_id(local);
                        walkers.push(Walker { local, profile, ends });
                    }
                }
            }
        }
        let mut rest = &walkers[..];
        dispatch!(self.level, simd => while let [first, later @ ..] = rest && self.check_size().is_ok() {
            let eye = self.eye(Site { space, cell: Cell::default() }, first.profile);
            let is_abreast = |it: &&Walker| it.profile == first.profile && it.ends[1].x - first.ends[1].x <= eye.profile.radius;
            let abreast;
            (abreast, rest) = rest.split_at(1 + later.iter().take(ABREAST - 1).take_while(is_abreast).count());
            self.neighbourhood.sweep(simd, scene, &eye, abreast);
            let crossings = &self.neighbourhood.crossings;
            emit::crossings(scene, abreast, eye.profile.wakes(), crossings, self.report);
            let row = tile.is_cut.then(|| scene.rules.grid.cell_at(first.ends[1]).row);
            let work = WORK_OF_A_VISIT + 2 * crossings.len() + abreast.len() * self.neighbourhood.len() / 2;
            self.scratch.meter.add(row, work, self.report);
        });
        self.scratch.itinerary.add(others);
        self.check_size()
    }
}
