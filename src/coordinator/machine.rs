//! The coordinator's state, and the steps of each call.

use super::{
    backlog::Backlog,
    exchange::{CHUNK_WEIGHT, Exchange, Question},
    image::Image,
    router::Router,
    ticks::{self, OldTicks},
    tying,
    world::World,
};
use crate::{
    band::protocol::{Answer, FreshStart, Outcome, Report, Request, Task, TickOrder},
    collections::bits::ones,
    geometry::Gid,
    model::{
        batch::{Batch, Run},
        config::Config,
        dump::WorldDump,
        error::{Error, Rejected},
        stats::{BandStats, Stats},
        tick::Tick,
    },
    partition::{Balancer, BandSet, Layout},
    table::Tie,
};
use std::{collections::BTreeSet, mem, ops::Range, time::Duration};

/// A band that fails more often than this over one question would fail for ever.
const MAX_REBUILDS: u32 = 3;

/// Its driver makes a call in three steps: `begin_…`; then it passes each [`Self::next_request`] to
/// its band and each outcome to [`Self::hear`], until no band is [`Self::awaited`]; then `finish_…`.
/// Requests may wait for any time, but each band must get its own in order.
pub struct Coordinator {
    pub(super) config: Config,
    pub(super) world: World,
    pub(super) router: Router,
    pub(super) exchange: Exchange,
    pub(super) round: Round,
    balancer: Balancer,
    pub(crate) backlog: Backlog,
    bands: Vec<BandHistory>,
    /// The commands applied since the last flush.
    unflushed: usize,
    /// Of a tick that is finished and not yet committed.
    #[expect(clippy::vec_box, reason = "they travel in their boxes")]
    reports: Vec<Box<Report>>,
    old_ticks: OldTicks,
    /// The bands have yet to be told that the last tick stands. Until then they get only searches of
    /// the present.
    owes_commits: bool,
}

/// What the bands are being asked. The answers to two of these may lead to another round.
#[derive(Clone, Copy)]
pub(super) enum Round {
    Other,
    Scouting(TickOrder),
    Ticking,
    Searching,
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
        let image = Image::empty(&config.rules);
        Self::new(config, image)
    }

    /// `config` is valid, `image` is sound and of its rules, and the bands are empty.
    pub(crate) fn new(config: Config, image: Image) -> Self {
        let bands = config.bands();
        let mut coordinator = Self {
            world: World::new(config.rules.clone(), 0, false),
            round: Round::Other,
            router: Router::new(Layout::new(config.grid(), bands, config.engine.balance), false),
            exchange: Exchange::new(bands),
            balancer: Balancer::new(bands),
            backlog: Backlog::default(),
            bands: vec![BandHistory::default(); bands],
            unflushed: 0,
            reports: Vec::new(),
            old_ticks: OldTicks::default(),
            owes_commits: false,
            config,
        };
        coordinator.fill(&image);
        Self { backlog: image.backlog, ..coordinator }
    }

    /// Starts over from `image`, and has the bands do so.
    fn fill(&mut self, image: &Image) {
        self.world = World::new(
            self.config.rules.clone(),
            self.config.engine.max_entities,
            image.has_short_cut,
        );
        self.router = Router::new(self.router.layout.clone(), self.router.sends_steps);
        self.balancer = Balancer::new(self.bands.len());
        image.fill(&mut self.world, &mut self.router, |it| {
            self.balancer.advise(0, &it.layout, &it.census)
        });
        self.router.sends_steps |= self.world.table.entities.profiles.need_steps;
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
        match self.round {
            Round::Scouting(order) if self.awaited().is_none() => self.finish_scouting(order),
            Round::Searching if self.awaited().is_none() => self.finish_counting(),
            _ => {}
        }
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
        self.finish_tidying();
        self.ask(|_| None);
        let start = FreshStart { has_short_cut: self.world.table.entities.profiles.has_short_cut };
        let questions: Vec<_> =
            bands.clone().map(|band| self.exchange.recall(band, start)).collect();
        self.router.load(bands.clone(), &mut self.world, &mut self.exchange);
        if matches!(self.round, Round::Scouting(_) | Round::Ticking) {
            tying::send_ties(&mut self.world, &self.router, &mut self.exchange);
        }
        bands.zip(questions).for_each(|(band, question)| self.exchange.ask(band, question));
    }

    /// From now on, the bands know every position.
    pub(super) fn send_steps(&mut self) {
        if !mem::replace(&mut self.router.sends_steps, true) {
            let image = self.whole_image();
            self.fill(&image);
        }
    }

    /// Posts all that the bands have yet to hear, and then their questions.
    pub(super) fn ask(&mut self, mut question: impl FnMut(usize) -> Option<Question>) {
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
        self.finish_tidying();
        let (table, outboxes) = (&mut self.world.table, &mut self.exchange.outboxes[..]);
        // The loop is tighter for knowing that nobody listens, or that no two bands share a bit.
        match (self.router.sends_steps, outboxes.len()) {
            (false, _) => table.apply_moves(moves, first_index, |_, _| {}, rejected),
            (true, ..=BandSet::WIDTH) => {
                let tell = |listeners, step| {
                    ones(listeners).for_each(|band| outboxes[band as usize].steps.push(step))
                };
                table.apply_moves(moves, first_index, tell, rejected)
            }
            (true, bands) => {
                let tell = |listeners, step| {
                    BandSet(listeners).iter(bands).for_each(|band| outboxes[band].steps.push(step))
                };
                table.apply_moves(moves, first_index, tell, rejected)
            }
        }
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
        if table.has_outgrown_the_short_cut() {
            let mut image = Image { has_short_cut: false, ..self.whole_image() };
            image.add_evident_pairs(&self.config.rules);
            self.fill(&image);
        } else if table.entities.profiles.need_steps && !self.router.sends_steps {
            self.send_steps();
        } else if self.unflushed
            + 16 * (table.entities.unsent().len() + table.entities.strides.len())
            >= CHUNK_WEIGHT * self.bands.len()
        {
            self.ask(|_| None);
        }
    }

    /// Asks every band for its part of the next tick.
    pub fn begin_tick(&mut self) {
        self.finish_tidying();
        for (spare, page) in self.exchange.spare_reports.iter_mut().zip(self.old_ticks.take_pages())
        {
            spare.get_or_insert_default().page = page;
        }
        let Self { world, router, exchange, .. } = self;
        router.flush(world, exchange);
        tying::send_ties(world, router, exchange);
        let ties = &world.table.ties;
        let order = TickOrder {
            number: world.tick + 1,
            max_events: self.config.engine.max_events_per_tick,
            columns: world.columns(),
            has_families: !ties[Tie::Parent].is_unused(),
            views: world.table.entities.profiles.views(),
            fine_rows: self.balancer.fine_rows(&router.layout.borders),
        };
        let question;
        (self.round, question) = match ties[Tie::Scouts].keys().next() {
            Some(_) => (Round::Scouting(order), Question::Scout(order)),
            None => (Round::Ticking, Question::Tick(order)),
        };
        self.ask(|_| Some(question.clone()));
    }

    /// Asks for the second half of a tick, unless the first has had too many events.
    fn finish_scouting(&mut self, order: TickOrder) {
        self.round = Round::Ticking;
        let lent = |answer: &Answer| {
            if let Answer::Lent(lent) = answer { Some(lent.clone()) } else { None }
        };
        if let Some(lent) = self.exchange.answers().map(lent).collect() {
            tying::send_lent(&mut self.world, &mut self.router, &mut self.exchange, lent);
            self.ask(|_| Some(Question::Tick(order)));
        }
    }

    /// `rejected` is of the tick's own batch. After [`Error::TooManyEvents`] nothing has changed.
    /// After a tick, [`Self::commit`] comes before any other call.
    pub fn finish_tick(&mut self, mut rejected: Vec<Rejected>) -> Result<Tick, Error> {
        self.round = Round::Other;
        let limit = self.config.engine.max_events_per_tick;
        let report = |answer| if let Answer::Report(report) = answer { Some(report) } else { None };
        self.reports.extend(self.exchange.take_answers().filter_map(report));
        let (tick, reports) = (self.old_ticks.blank(), &mut self.reports);
        if reports.len() < self.bands.len()
            || ticks::assemble(&mut self.world, reports, limit, tick).is_none()
        {
            self.reports.clear();
            // The bands have changed their lists already.
            self.reload(0..self.bands.len());
            self.backlog.defer(rejected);
            return Err(self.world.too_many_events(limit));
        }
        tick.rejected = mem::take(&mut self.backlog.rejected);
        tick.rejected.append(&mut rejected);
        tick.unlisted_rejections = mem::take(&mut self.backlog.unlisted_rejections);
        self.owes_commits = true;
        Ok(self.old_ticks.hand_out())
    }

    /// Makes the finished tick the last tick. The game is already reading its events, so this is
    /// also the time for upkeep.
    pub fn commit(&mut self) -> Committed {
        self.world.tick += 1;
        self.world.ledger.replace(self.reports.iter_mut().map(|report| &mut report.arrears));
        self.world.sights.take(self.reports.iter_mut().map(|report| &mut report.edits));
        self.world.groups.commit(&mut self.world.table);
        for (band, report) in self.reports.drain(..).enumerate() {
            let history = &mut self.bands[band];
            let busy = history.busy - mem::replace(&mut history.busy_at_last_tick, history.busy);
            self.balancer.observe(band, &report.work, busy);
            self.exchange.spare_reports[band] = Some(report);
        }
        let handovers = self.router.commit(self.world.tick, &mut self.world.table);
        let layout =
            self.balancer.advise(self.world.tick, &self.router.layout, &self.router.census);
        let has_moved_borders =
            layout.as_ref().is_some_and(|it| it.borders != self.router.layout.borders);
        layout.into_iter().for_each(|layout| self.take_up(layout));
        if self.world.retuned.take().is_some() && self.config.rules.allows_plain_views() {
            self.regain_the_short_cut();
        }
        if self.world.table.entities.is_oversized() {
            let image = self.whole_image();
            self.fill(&image);
        }
        Committed { handovers, has_moved_borders }
    }

    /// Does a little of the upkeep that [`Self::commit`] has left, so that queries needn't wait for it.
    /// Gives whether there was any.
    pub fn tidy(&mut self) -> bool {
        self.world.sights.apply_some() || self.post_commits()
    }

    /// Lets the bands do their part of that upkeep. Gives whether they had yet to be told.
    #[inline]
    pub(crate) fn post_commits(&mut self) -> bool {
        if self.owes_commits {
            (0..self.bands.len()).for_each(|band| self.exchange.post(band, Task::Commit));
        }
        mem::take(&mut self.owes_commits)
    }

    /// `why` and `snapshot` need this first. Other calls see to it themselves.
    #[inline]
    pub fn finish_tidying(&mut self) {
        while self.tidy() {}
    }

    fn whole_image(&mut self) -> Image {
        self.finish_tidying();
        Image::of(&self.world)
    }

    fn regain_the_short_cut(&mut self) {
        let image = self.whole_image();
        if image.suits_the_short_cut(&self.config.rules) {
            self.fill(&Image { has_short_cut: true, ..image });
        }
    }

    /// Puts the borders as near as they can be to `first_cells`, those of each band but the first, and
    /// cuts only space 0 and `cut` at them. Only straight after a commit.
    pub fn lay_out(&mut self, first_cells: &[Gid], cut: BTreeSet<u32>) {
        let cells = first_cells.iter().filter_map(|&gid| self.config.grid().cell(gid));
        let borders = self.router.layout.borders.moved_to(cells);
        self.take_up(Layout { borders, cut: Some(cut), reaches: self.router.census.reaches() });
    }

    fn take_up(&mut self, layout: Layout) {
        if layout != self.router.layout {
            self.finish_tidying();
            self.router.lay_out(layout, &mut self.world.table);
            self.ask(|_| None);
        }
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
