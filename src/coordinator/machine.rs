//! The coordinator's state, and the steps of each call.

use super::{
    backlog::Backlog,
    exchange::{Exchange, Question},
    image::Image,
    queries::{Plan, Planner},
    router::{CHUNK_WEIGHT, Router},
    ticks::{self, OldTicks},
    world::World,
};
use crate::{
    band::protocol::{Answer, Findings, Outcome, Report, Request, Searches, Task, TickOrder},
    collections::bits::ones,
    geometry::Position,
    model::{
        EntityId,
        answers::Answers,
        batch::{Batch, Run},
        config::Config,
        dump::WorldDump,
        error::{Error, Rejected, Rejection},
        events::{Lists, Page},
        properties::Entity,
        query::Query,
        stats::{BandStats, Stats},
        tick::{Tick, TickData},
    },
    partition::{Balancer, Layout},
};
use std::{collections::BTreeSet, mem, ops::Range, sync::Arc, time::Duration};

/// A band that fails more often than this over one question would fail for ever.
const MAX_REBUILDS: u32 = 3;

/// Its driver makes a call in three steps: `begin_…`; then it passes each [`Self::next_request`] to
/// its band and each outcome to [`Self::hear`], until no band is [`Self::awaited`]; then `finish_…`.
/// Requests may wait for any time, but each band must get its own in order.
pub struct Coordinator {
    config: Config,
    world: World,
    router: Router,
    exchange: Exchange,
    balancer: Balancer,
    pub(crate) backlog: Backlog,
    bands: Vec<BandHistory>,
    /// The commands applied since the last flush.
    unflushed: usize,
    /// Of a tick that is finished and not yet committed.
    #[expect(clippy::vec_box, reason = "they travel in their boxes")]
    reports: Vec<Box<Report>>,
    old_ticks: OldTicks,
}

#[derive(Clone, Default)]
struct BandHistory {
    busy: Duration,
    busy_at_last_tick: Duration,
    restarts: u64,
    /// Its own, since it last answered.
    failures: u32,
}

/// What a commit came to.
pub struct Committed {
    pub(crate) handovers: u64,
    pub(crate) has_moved_borders: bool,
}

impl Coordinator {
    /// Of an empty world, with a valid config.
    pub fn start(config: Config) -> Self {
        Self::new(config, Image::default())
    }

    /// `config` is valid, `image` is sound and of its rules, and the bands are empty.
    pub(crate) fn new(config: Config, image: Image) -> Self {
        let (bands, rows) = (config.bands(), config.grid().cells_y());
        let mut coordinator = Self {
            world: World::new(config.rules.clone(), config.engine.max_entities),
            router: Router::new(Layout::new(rows, bands, config.engine.balance)),
            exchange: Exchange::new(bands),
            balancer: Balancer::new(bands),
            backlog: Backlog::default(),
            bands: vec![BandHistory::default(); bands],
            unflushed: 0,
            reports: Vec::new(),
            old_ticks: OldTicks::default(),
            config,
        };
        coordinator.fill(&image);
        Self { backlog: image.backlog, ..coordinator }
    }

    /// Starts over from `image`, and has the bands do so.
    fn fill(&mut self, image: &Image) {
        self.world = World::new(self.config.rules.clone(), self.config.engine.max_entities);
        self.router = Router::new(self.router.layout.clone());
        self.balancer = Balancer::new(self.bands.len());
        image.fill(&mut self.world, &mut self.router, |it| {
            self.balancer.advise(0, &it.layout, &it.census)
        });
        self.reload(0..self.bands.len());
    }

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    /// The next request, and the band that it is for.
    #[inline]
    pub fn next_request(&mut self) -> Option<(usize, Request)> {
        self.exchange.next_request()
    }

    /// Takes in a band's outcome, the request that it has emptied, and how long it took.
    pub fn hear(
        &mut self,
        band: usize,
        Outcome(answer): Outcome,
        emptied: Request,
        took: Duration,
    ) {
        let history = &mut self.bands[band];
        history.busy += took;
        history.failures *= u32::from(matches!(answer, Answer::Done));
        self.exchange.hear(band, answer, emptied.updates);
    }

    /// A band whose answer the call in hand still needs.
    pub fn awaited(&self) -> Option<usize> {
        self.exchange.awaited()
    }

    /// Has a new band take the place of one that failed, by its own fault or not. Nothing more may
    /// be heard from the old one. An error is the end of the engine.
    pub fn rebuild(&mut self, band: usize, is_its_fault: bool) -> Result<(), Error> {
        let history = &mut self.bands[band];
        history.failures += u32::from(is_its_fault);
        if history.failures > MAX_REBUILDS {
            return Err(Error::failed(format_args!(
                "band {band} failed {} times in a row",
                history.failures
            )));
        }
        history.restarts += 1;
        self.reload(band..band + 1);
        Ok(())
    }

    /// Has bands start over from the table.
    pub(crate) fn reload(&mut self, bands: Range<usize>) {
        self.ask(|_| None);
        let questions: Vec<_> = bands.clone().map(|band| self.exchange.recall(band)).collect();
        self.router.load(bands.clone(), &self.world, &mut self.exchange);
        bands.zip(questions).for_each(|(band, question)| self.exchange.ask(band, question));
    }

    /// Posts all that the bands have yet to hear, and then their questions.
    fn ask(&mut self, mut question: impl FnMut(usize) -> Option<Question>) {
        self.router.flush(&mut self.world, &mut self.exchange);
        (0..self.bands.len()).for_each(|band| self.exchange.ask(band, question(band)));
        self.unflushed = 0;
    }

    /// Applies a batch, and gives the commands of it that were rejected. `between` is called every
    /// few thousand commands, so that bands can work on those.
    pub fn apply(&mut self, batch: &Batch, mut between: impl FnMut(&mut Self)) -> Vec<Rejected> {
        let mut rejected = Vec::new();
        for run in batch.runs() {
            self.apply_run(run, &mut rejected);
            between(self);
        }
        rejected
    }

    /// One step of [`Self::apply`], for a driver that has to wait in between.
    #[inline]
    pub(crate) fn apply_run(
        &mut self,
        Run { first_index, moves, then }: Run,
        rejected: &mut Vec<Rejected>,
    ) {
        let (table, outboxes) = (&mut self.world.table, &mut self.exchange.outboxes[..]);
        let tell = |listeners, step| {
            ones(listeners).for_each(|band| outboxes[band as usize].steps.push(step))
        };
        table.apply_moves(moves, first_index, tell, rejected);
        if let Some(command) = then
            && let Err(rejection) = table.apply(command)
        {
            rejected.push(Rejected {
                index: first_index + moves.len(),
                id: command.id(),
                rejection,
            });
        }
        self.unflushed += moves.len() + 1;
        if self.unflushed + 16 * table.entities.unsent().len() >= CHUNK_WEIGHT * self.bands.len() {
            self.ask(|_| None);
        }
    }

    /// Asks every band for its part of the next tick.
    pub fn begin_tick(&mut self) {
        for (spare, page) in self.exchange.spare_reports.iter_mut().zip(self.old_ticks.take_pages())
        {
            spare.get_or_insert_default().page = page;
        }
        let (number, max_events) = (self.world.tick + 1, self.config.engine.max_events_per_tick);
        let order =
            TickOrder { number, max_events, views: self.world.table.entities.profiles.views() };
        self.ask(|_| Some(Question::Tick(order)));
    }

    /// `rejected` is of the tick's own batch. After [`Error::TooManyEvents`] nothing has changed.
    /// After a tick, [`Self::commit`] comes before any other call.
    pub fn finish_tick(&mut self, mut rejected: Vec<Rejected>) -> Result<Tick, Error> {
        let limit = self.config.engine.max_events_per_tick;
        let report = |answer| if let Answer::Report(report) = answer { Some(report) } else { None };
        let mut reports: Option<Vec<_>> =
            self.exchange.take_answers().into_iter().map(report).collect();
        let Some(mut tick) =
            reports.as_mut().and_then(|it| ticks::assemble(&mut self.world, it, limit))
        else {
            // The bands have changed their lists already.
            self.reload(0..self.bands.len());
            self.backlog.defer(rejected);
            return Err(self.world.too_many_events(limit));
        };
        self.reports = reports.unwrap_or_default();
        tick.rejected = mem::take(&mut self.backlog.rejected);
        tick.rejected.append(&mut rejected);
        tick.unlisted_rejections = mem::take(&mut self.backlog.unlisted_rejections);
        let tick = Tick(Arc::new(tick));
        self.old_ticks.keep(&tick);
        (0..self.bands.len()).for_each(|band| self.exchange.post(band, Task::Commit));
        Ok(tick)
    }

    /// Makes the finished tick the last tick. The game is already reading its events, so this is
    /// also the time for upkeep.
    pub fn commit(&mut self) -> Committed {
        self.world.tick += 1;
        for (band, report) in self.reports.drain(..).enumerate() {
            let history = &mut self.bands[band];
            let busy = history.busy - mem::replace(&mut history.busy_at_last_tick, history.busy);
            self.world.sights.edit(&report.edits);
            self.balancer.observe(band, &report.work, busy);
            self.exchange.spare_reports[band] = Some(report);
        }
        let handovers = self.router.commit(self.world.tick, &mut self.world.table);
        let layout =
            self.balancer.advise(self.world.tick, &self.router.layout, &self.router.census);
        let has_moved_borders = layout.borders != self.router.layout.borders;
        self.take_up(layout);
        if self.world.table.entities.is_oversized() {
            self.fill(&Image::of(&self.world));
        }
        Committed { handovers, has_moved_borders }
    }

    /// Puts the borders as near as they can be to `first_rows`, those of each band but the first, and
    /// cuts only space 0 and `cut` at them. Only straight after a commit.
    pub fn lay_out(&mut self, first_rows: &[u32], cut: BTreeSet<u32>) {
        let borders = self.router.layout.borders.moved_to(first_rows.iter().copied());
        self.take_up(Layout { borders, cut: Some(cut), reaches: self.router.census.reaches() });
    }

    fn take_up(&mut self, layout: Layout) {
        if layout != self.router.layout {
            self.router.lay_out(layout, &mut self.world.table);
            self.ask(|_| None);
        }
    }

    /// Asks the bands that own the queries' rows.
    pub fn begin_queries(&mut self, queries: &[Query]) -> Plan {
        let (plan, mut searches) = Planner::plan(&self.world, &self.router, queries);
        let (max_ids, views) =
            (self.config.engine.max_events_per_tick, self.world.table.entities.profiles.views());
        self.ask(|band| {
            let searches = Searches { max_ids, views, ..mem::take(&mut searches[band]) };
            let is_asked = searches.stretches.len() + searches.others.len() > 0;
            is_asked.then(|| Question::Search(Arc::new(searches)))
        });
        plan
    }

    /// Puts the bands' findings together.
    pub fn finish_queries(&mut self, plan: Plan) -> Result<Answers, Error> {
        let findings = self.exchange.take_answers().into_iter().map(|answer| match answer {
            Answer::Findings(findings) => Some(findings),
            Answer::Done => Some(Findings::default()),
            Answer::Report(_) | Answer::TooMuch => None,
        });
        let (findings, limit) =
            (findings.collect::<Option<_>>(), self.config.engine.max_events_per_tick);
        let answers = findings.and_then(|findings| plan.finish(&self.world, findings, limit));
        answers.ok_or(Error::AnswerTooLarge { limit })
    }

    fn old_watchers(&self) -> impl Iterator<Item = EntityId> {
        let entities = &self.world.table.entities;
        let watched =
            |&slot: &u32| entities.profile(entities.old(slot)).is_some_and(|it| it.watches());
        entities.slots().filter(watched).map(|slot| entities.id(slot))
    }

    /// Asks what every watcher saw at the last tick.
    pub fn begin_picture(&mut self) -> Plan {
        self.begin_queries(&self.old_watchers().map(Query::visible_to).collect::<Vec<_>>())
    }

    /// The last tick's sights, as a tick in which everything enters.
    pub fn finish_picture(&mut self, plan: Plan) -> Result<Tick, Error> {
        let (answers, entities) = (self.finish_queries(plan)?, &self.world.table.entities);
        let (mut page, mut picture) =
            (Page::default(), TickData { number: self.world.tick, ..TickData::default() });
        for (watcher, seen) in
            self.old_watchers().zip(answers.iter().flatten()).filter(|it| !it.1.is_empty())
        {
            let lists = Lists {
                reset: false,
                left: &[],
                entered: &seen.to_vec(),
                moved: &[],
                watchers: &[watcher],
            };
            picture.counts.add(page.write(lists, |id| id, None::<fn(_) -> Position>));
        }
        let watched = entities.slots().filter(|&slot| self.world.sights.wakers(slot) > 0);
        (picture.pages, picture.watched) =
            (vec![page], watched.map(|slot| entities.id(slot)).collect());
        Ok(Tick(Arc::new(picture)))
    }

    /// An entity's place and properties, after every command so far.
    pub fn get(&self, id: EntityId) -> Result<Entity, Rejection> {
        self.world.table.get(id)
    }

    pub(crate) fn image(&self) -> Image {
        Image { backlog: self.backlog.clone(), ..Image::of(&self.world) }
    }

    pub(crate) fn dump(&self) -> WorldDump {
        self.world.dump(&self.router.layout)
    }

    pub(crate) fn last_tick(&self) -> u64 {
        self.world.tick
    }

    pub(crate) fn entities(&self) -> usize {
        self.world.table.entities.len()
    }

    /// By band, without their hosts.
    pub(crate) fn band_stats(&self) -> impl Iterator<Item = BandStats> {
        self.bands.iter().enumerate().map(|(band, history)| BandStats {
            rows: self.router.layout.borders.rows(band),
            entities: self.router.census.of_band(band),
            busy: history.busy,
            host: None,
        })
    }

    pub(crate) fn stats(&self, coordinator_busy: Duration) -> Stats {
        let band_restarts = self.bands.iter().map(|history| history.restarts).sum();
        let (tick, entities, bands) =
            (self.world.tick, self.entities(), self.band_stats().collect());
        Stats { tick, entities, band_restarts, coordinator_busy, bands }
    }
}
