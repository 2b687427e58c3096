//! The coordinator: it applies commands to the world's table, routes work to the bands by gid, and
//! makes ticks and answers of what they report.

mod backlog;
mod balancer;
mod exchange;
mod filing;
mod last_tick;
mod queries;
mod scouting;
mod ticks;

pub(crate) use backlog::Backlog;
#[cfg(feature = "nats")]
pub(crate) use filing::Files;
pub(crate) use last_tick::LastTick;
pub(crate) use ticks::Committed;

use crate::{
    band::protocol::{Outcome, Request},
    geometry::Gid,
    index::{Key, Layout},
    model::{
        EntityId,
        batch::Batch,
        config::Config,
        dump::{CellDump, WorldDump},
        error::{Error, Reason, Rejected, Rejection},
        properties::Entity,
        stats::{BandStats, Stats},
        why::Why,
    },
    sight,
    world::{Crew, World, saved::SavedWorld},
};
use exchange::Exchange;
use std::{collections::BTreeMap, sync::Arc, time::Duration};

/// A state machine with no I/O. Its driver makes a tick or a query in three steps: `begin_…`; then it
/// passes each [`Self::next_request`] to its band and each outcome to [`Self::hear`], until no band is
/// [`Self::awaited`]; then `finish_…`.
pub struct Coordinator {
    config: Config,
    /// Bands hold it too while they work, and the coordinator changes it only while none does.
    world: Arc<World>,
    /// It works alone unless its driver gives it threads.
    pub crew: Crew,
    generation: u64,
    layout: Arc<Layout>,
    phase: Phase,
    exchange: Exchange,
    files: filing::Files,
    ticks: ticks::Ticks,
    balancer: balancer::Balancer,
    /// How many entities each band owned at the last tick.
    census: Vec<usize>,
    /// The last tick after which someone asked for an entity's watchers.
    watchers_asked_at: u64,
    pub(crate) backlog: Backlog,
}

/// What the bands are doing. Each phase begins once all of them have answered the one before.
enum Phase {
    Idle,
    /// They bring their cells up to the tick in hand, and then scout or tick.
    Filing,
    Scouting(scouting::Stragglers),
    Ticking,
    /// The tick will be refused, and they do nothing.
    TooManyLoans,
    /// They build the cells that queries about the last tick need, and then search.
    FilingForQueries(queries::Plan),
    Searching(queries::Plan),
}

impl Coordinator {
    /// The coordinator of an empty world, with a valid config.
    pub fn start(config: Config) -> Self {
        Self::new(config, SavedWorld::default(), Backlog::default())
    }

    /// `config` is valid, and `saved` is sound and of its rules.
    pub(crate) fn new(config: Config, saved: SavedWorld, backlog: Backlog) -> Self {
        let (bands, engine) = (config.bands(), &config.engine);
        let mut coordinator = Self {
            world: Arc::new(World::from_saved(config.rules.clone(), engine.max_entities, saved)),
            crew: Crew::default(),
            generation: 0,
            layout: Arc::new(Layout::even(config.grid(), bands, engine.balance)),
            phase: Phase::Idle,
            exchange: Exchange::new(bands),
            files: filing::Files::default(),
            ticks: ticks::Ticks::new(bands),
            balancer: balancer::Balancer::new(engine.bands.is_none() && config.nats.is_none()),
            census: vec![0; bands],
            watchers_asked_at: 0,
            backlog,
            // The number of cores is asked for once, as it can change.
            config: config.with_bands(bands),
        };
        coordinator.take_census();
        coordinator
    }

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    pub(crate) fn world(&self) -> &World {
        &self.world
    }

    /// A band that failed may not have let go of the world yet, and then this makes a copy.
    fn world_mut(&mut self) -> &mut World {
        Arc::make_mut(&mut self.world)
    }

    /// Applies a batch, and gives the commands of it that were rejected.
    pub fn apply(&mut self, batch: &Batch) -> Vec<Rejected> {
        Arc::make_mut(&mut self.world).apply(batch, &mut self.crew)
    }

    /// The next request, and the band that it is for. A band has at most one at a time.
    pub fn next_request(&mut self) -> Option<(usize, Request)> {
        let (band, job) = self.exchange.next_job()?;
        let task = job.task(|| self.files.take(band), || self.ticks.take_spares(band));
        let cells = if job.reads_cells() { self.files.lend() } else { Vec::new() };
        let (world, layout) = (self.world.clone(), self.layout.clone());
        Some((band, Request { world, generation: self.generation, layout, cells, band, task }))
    }

    /// Takes in a band's outcome, and how long the band worked on it.
    pub fn hear(&mut self, band: usize, Outcome(answer): Outcome, took: Duration) {
        self.exchange.hear(band, answer, took);
        self.advance();
    }

    /// Begins the next phase for as long as no band is awaited and there is one.
    fn advance(&mut self) {
        while self.awaited().is_none() {
            self.phase = match std::mem::replace(&mut self.phase, Phase::Idle) {
                Phase::Filing => self.after_filing(),
                Phase::Scouting(stragglers) => self.after_scouting(stragglers),
                Phase::FilingForQueries(plan) => self.search(plan),
                last => return self.ask_again_for_what_was_let_go(last),
            };
        }
    }

    /// A band that met its bounds has only counted. If all the counts are within the limits, it is
    /// asked again with no bound on what it may hold.
    fn ask_again_for_what_was_let_go(&mut self, phase: Phase) {
        let is_within_limits = match phase {
            Phase::Ticking => self.check_limits().is_ok(),
            _ => self.count_found() <= self.config.engine.max_events_per_tick,
        };
        if is_within_limits {
            self.exchange.lift_bounds();
        }
        self.phase = phase;
    }

    /// A band whose answer the call in hand still needs.
    pub fn awaited(&self) -> Option<usize> {
        self.exchange.awaited()
    }

    /// Whether the call in hand is so little work that waking another thread would cost more.
    pub(crate) fn is_light(&self) -> bool {
        match &self.phase {
            Phase::Searching(plan) => plan.is_light(),
            _ => self.balancer.is_light() && self.world.news.changed.len() < 256,
        }
    }

    /// Whether the world's ticks have been so little work that one band has all of it.
    pub(crate) fn is_small(&self) -> bool {
        self.balancer.uses_one_band(&self.layout) && self.balancer.is_light()
    }

    /// Has a new band take the place of one that failed, by its own fault or not. Nothing more may
    /// be heard from the old one. An error is the end of the engine.
    pub fn rebuild(&mut self, band: usize, is_its_fault: bool) -> Result<(), Error> {
        self.exchange.retry(band, is_its_fault)
    }

    /// Makes each band but the first begin at these spaces and gids. Only straight after a commit.
    pub fn move_borders(&mut self, borders: &[(u32, Gid)]) {
        self.set_borders(borders.iter().map(|&(space, gid)| Key::new(space, gid)).collect());
    }

    /// Has tiles split once they hold this many, from 2 to 64, so that a small world has several.
    pub fn limit_tiles(&mut self, capacity: u32) {
        self.world_mut().tiles.capacity = capacity;
    }

    fn set_borders(&mut self, borders: Vec<Key>) {
        self.layout = Arc::new(self.layout.with_borders(borders));
        self.files.share_out(&self.layout, self.config.grid());
        self.take_census();
    }

    fn take_census(&mut self) {
        self.census.fill(0);
        for body in self.world.last().bodies.iter().filter(|body| body.is_present()) {
            self.census[self.layout.owner(self.layout.key(body.space, body.gid))] += 1;
        }
    }

    /// Each entity as it stands after every command so far.
    pub fn get_batch(&self, ids: &[EntityId]) -> Vec<Result<Entity, Rejection>> {
        ids.iter().map(|&id| Ok(self.world.now.entity(self.world.find(id)?))).collect()
    }

    /// Explains the last tick, whatever has happened since. It asks no band.
    pub fn why(&self, watcher: EntityId, target: EntityId) -> Result<Why, Rejection> {
        let find = |id| {
            let message = format_args!("no entity had the id {id} at the last tick");
            self.world.find_last(id).ok_or_else(|| Rejection::new(Reason::UnknownEntity, message))
        };
        let mut why = sight::why::explain(&self.world.past, find(watcher)?, find(target)?);
        if self.world.last().lists_all {
            why.message += ", by this config; the last tick had another";
        }
        Ok(why)
    }

    pub(crate) fn dump(&self) -> WorldDump {
        let (now, grid) = (&self.world.now, self.config.grid());
        let mut cells = BTreeMap::<_, Vec<_>>::new();
        for (body, &id) in now.bodies.iter().zip(&now.ids).filter(|(body, _)| body.is_present()) {
            cells.entry((body.space, body.gid)).or_default().push(id);
        }
        let cells = cells
            .into_iter()
            .map(|((space, gid), members)| CellDump::new(grid, gid.into(), space, members));
        WorldDump {
            grid: grid.clone(),
            bands: self.band_stats().map(|band| band.rows).collect(),
            cells: cells.collect(),
        }
    }

    pub(crate) fn last_tick(&self) -> u64 {
        self.world.past.tick
    }

    pub(crate) fn entities(&self) -> usize {
        self.world.entities()
    }

    /// By band, without their hosts.
    pub(crate) fn band_stats(&self) -> impl Iterator<Item = BandStats> {
        self.census.iter().enumerate().map(|(band, &entities)| BandStats {
            rows: self.layout.rows(band, self.config.grid()),
            entities,
            busy: self.exchange.busy(band),
            host: None,
        })
    }

    pub(crate) fn stats(&self, coordinator_busy: Duration) -> Stats {
        Stats {
            tick: self.last_tick(),
            entities: self.entities(),
            band_restarts: self.exchange.restarts,
            coordinator_busy,
            bands: self.band_stats().collect(),
        }
    }

    /// Drives the call in hand to its end on this thread, with one band.
    pub(crate) fn serve(&mut self, band: &mut crate::band::Band) {
        while let Some((number, request)) = self.next_request() {
            let started = std::time::Instant::now();
            let outcome = band.handle(request);
            self.hear(number, outcome, started.elapsed());
        }
    }
}
