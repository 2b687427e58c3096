//! The phases of a tick, and what follows it.

use super::{Coordinator, Phase, exchange::Job};
use crate::{
    band::protocol::{Answer, Bounds, Report, Spares},
    collections::Map,
    model::{
        error::{Error, Rejected},
        tick::{Tick, TickData},
    },
    world::{Edits, World, saved::SavedWorld},
};
use std::{mem, sync::Arc};

/// How many events and edits all bands together may hold before it is known that the tick is within
/// its limits, beyond twice what they held in the last tick.
pub(super) const HELD_ON_TRUST: u64 = 1 << 24;
/// `watchers_of` needs an index, which is kept for this many ticks after its last use.
const STORERS_KEPT_TICKS: u64 = 1024;

/// What one tick leaves to the next.
pub(super) struct Ticks {
    /// By band.
    spares: Vec<Spares>,
    held: Vec<u64>,
    /// The last two ticks, with the band that wrote each page. The game has usually let go of one,
    /// whose memory can serve again.
    handed_out: Vec<(Tick, Vec<usize>)>,
    /// The edits of a tick that is finished and not yet committed, by band.
    edits: Vec<Edits>,
}

/// What a commit came to.
pub struct Committed {
    pub(crate) handovers: u64,
    pub(crate) has_moved_borders: bool,
}

impl Ticks {
    pub fn new(bands: usize) -> Self {
        let spares = (0..bands).map(|_| Spares::default()).collect();
        Self { spares, held: vec![0; bands], handed_out: Vec::new(), edits: Vec::new() }
    }

    pub fn take_spares(&mut self, band: usize) -> Spares {
        mem::take(&mut self.spares[band])
    }

    fn reclaim_pages(&mut self) {
        let is_free = |(tick, _): &mut (Tick, _)| Arc::get_mut(&mut tick.data).is_some();
        let Some((mut tick, writers)) = self.handed_out.extract_if(.., is_free).last() else {
            return;
        };
        let pages = Arc::get_mut(&mut tick.data).into_iter().flat_map(|data| data.pages.drain(..));
        for (page, band) in pages.zip(writers) {
            self.spares[band].pages.push(page);
        }
    }
}

impl Coordinator {
    /// Begins the next tick.
    pub fn begin_tick(&mut self) {
        Arc::make_mut(&mut self.world).prepare(&mut self.crew);
        self.ticks.reclaim_pages();
        self.file_for_tick();
        self.phase = Phase::Filing;
        self.advance();
    }

    /// The bands that a tick asks. One that has nothing, because the work isn't worth sharing, is left asleep.
    pub(super) fn working_bands(&self) -> std::ops::Range<usize> {
        0..if self.balancer.uses_one_band(&self.layout) { 1 } else { self.layout.bands() }
    }

    pub(super) fn after_filing(&mut self) -> Phase {
        self.take_filed_cells();
        self.begin_scouting()
    }

    /// Has the bands work out their watchers' changes.
    pub(super) fn begin_ticking(&mut self) -> Phase {
        for band in self.working_bands() {
            let bounds = self.bounds(
                2 * self.ticks.held[band] + HELD_ON_TRUST / self.working_bands().len() as u64,
            );
            self.exchange.give(band, Job::Tick(bounds));
        }
        Phase::Ticking
    }

    pub(super) fn bounds(&self, most_held: u64) -> Bounds {
        let engine = &self.config.engine;
        Bounds { max_events: engine.max_events_per_tick, max_pairs: engine.max_pairs, most_held }
    }

    pub(super) fn check_limits(&self) -> Result<(), Limit> {
        let (mut events, mut gained_pairs, mut growth) = (0_u64, 0_u64, 0_i64);
        for answer in self.exchange.answers() {
            let Answer::Ticked(report) = answer else { continue };
            events = events.saturating_add(report.summary.counts.limited());
            gained_pairs = gained_pairs.saturating_add(report.summary.gained_pairs);
            growth = growth.saturating_add(report.edits.growth);
        }
        let Bounds { max_events, max_pairs, .. } = self.bounds(0);
        if events > max_events {
            Err(Limit::Events)
        } else if gained_pairs > max_pairs
            || growth > 0 && self.world.pairs.saturating_add_signed(growth) > max_pairs
        {
            Err(Limit::Pairs)
        } else {
            Ok(())
        }
    }

    /// `rejected` is of the tick's own batch. After a refusal nothing has changed. After a tick,
    /// [`Self::commit`] comes before any other call.
    pub fn finish_tick(&mut self, mut rejected: Vec<Rejected>) -> Result<Tick, Error> {
        let checked = match mem::replace(&mut self.phase, Phase::Idle) {
            Phase::TooManyLoans => Err(Limit::Pairs),
            _ => self.check_limits(),
        };
        if let Err(limit) = checked {
            self.exchange.take_answers().for_each(drop);
            let error = self.refusal(limit);
            self.world_mut().abandon();
            self.files.discard();
            self.backlog.defer(rejected);
            return Err(error);
        }
        let mut data = TickData {
            number: self.world.tick(),
            key_count: self.world.now.bodies.len(),
            ..TickData::default()
        };
        let (mut writers, mut wakers) = (Vec::new(), Vec::new());
        for (band, answer) in self.exchange.take_answers().collect::<Vec<_>>() {
            let Answer::Ticked(report) = answer else { continue };
            let Report { mut pages, edits, mut summary } = *report;
            writers.resize(writers.len() + pages.len(), band);
            data.pages.append(&mut pages);
            data.counts.add(summary.counts);
            data.delays.add(summary.delays);
            wakers.append(&mut summary.wakers);
            self.ticks.held[band] = summary.held;
            self.ticks.edits.push(edits);
            self.balancer.observe(band, &summary.samples, self.exchange.busy(band));
        }
        if self.config.rules.view.report_watched {
            self.world_mut().count_wakers(&wakers, &mut data);
        }
        let own_rejections = rejected.len();
        data.rejected = mem::take(&mut self.backlog.rejected);
        data.rejected.append(&mut rejected);
        data.unlisted_rejections = mem::take(&mut self.backlog.unlisted_rejections);
        let tick = Tick { data: Arc::new(data), own_rejections };
        self.ticks.handed_out.truncate(1);
        self.ticks.handed_out.insert(0, (tick.clone(), writers));
        Ok(tick)
    }

    /// The error for a tick that would pass a limit. It names the most crowded cell.
    fn refusal(&self, limit: Limit) -> Error {
        let mut crowds = Map::<_, usize>::default();
        for body in self.world.now.bodies.iter().filter(|body| body.is_present()) {
            *crowds.entry((body.space, body.gid)).or_default() += 1;
        }
        let Some(((space, gid), entities)) =
            crowds.into_iter().max_by_key(|&(cell, entities)| (entities, cell))
        else {
            return Error::failed("a band passed a limit in an empty world");
        };
        let engine = &self.config.engine;
        match limit {
            Limit::Events => {
                Error::TooManyEvents { limit: engine.max_events_per_tick, gid, space, entities }
            }
            Limit::Pairs => Error::TooManyPairs { limit: engine.max_pairs, gid, space, entities },
        }
    }

    /// What the finished tick will be committed with, by band.
    pub(crate) fn edits(&self) -> &[Edits] {
        &self.ticks.edits
    }

    /// Makes the finished tick the last tick. The game is already reading its events, so this is
    /// also the time for upkeep.
    pub fn commit(&mut self) -> Committed {
        let handovers = self.follow_census();
        self.commit_in_place();
        let world = Arc::make_mut(&mut self.world);
        if world.past.tick > self.watchers_asked_at + STORERS_KEPT_TICKS {
            world.storers = None;
        }
        if world.is_oversized() {
            *world = World::from_saved(
                world.rules().clone(),
                self.config.engine.max_entities,
                SavedWorld::of(world).packed(),
            );
            self.generation += 1;
            self.files.discard();
        }
        let borders =
            self.balancer.advise(self.last_tick(), &self.layout, self.config.engine.balance);
        let has_moved_borders = borders.is_some();
        if let Some(borders) = borders {
            self.set_borders(borders);
        }
        Committed { handovers, has_moved_borders }
    }

    /// The part of a commit that leaves every entity in its slot.
    pub(crate) fn commit_in_place(&mut self) {
        let (world, edits) = (Arc::make_mut(&mut self.world), mem::take(&mut self.ticks.edits));
        for (spares, edits) in self.ticks.spares.iter_mut().zip(world.commit(edits, &mut self.crew))
        {
            spares.edits = edits;
        }
    }

    /// Counts the entities of the finished tick to their bands, and gives how many have changed bands.
    fn follow_census(&mut self) -> u64 {
        let (world, layout, mut handovers) = (&self.world, &self.layout, 0);
        for slot in world.refiled() {
            let [from, to] = [world.last().body(slot), world.now.body(slot)].map(|body| {
                body.is_present().then(|| layout.owner(layout.key(body.space, body.gid)))
            });
            from.into_iter().for_each(|band| self.census[band] -= 1);
            to.into_iter().for_each(|band| self.census[band] += 1);
            handovers += u64::from(from.zip(to).is_some_and(|(from, to)| from != to));
        }
        handovers
    }
}

pub(super) enum Limit {
    Events,
    Pairs,
}
