//! The handle that has no threads.

use crate::{
    Answers, Batch, CellDump, Config, ConfigError, Entity, EntityId, Error, Found, Grid, Place,
    Query, Rejected, Rejection, Snapshot, Stats, Tick, Why, WorldDump,
    band::Band,
    coordinator::Coordinator,
    model::batch::collect_batch,
    recording::{Destination, Recorder, Taps},
    telemetry::Metrics,
};
use fearless_simd::Level;
use std::{
    fmt,
    io::Write,
    time::{Duration, Instant},
};

/// An engine that does all its work on the caller's thread, with no runtime and no threads of its
/// own. It suits small worlds, tests, and servers that run a world on each thread.
///
/// It gives the same events as an [`Engine`](crate::Engine), and their snapshots are the same. It
/// has one band, whatever the config says, and no queue, so nothing to submit to or subscribe to.
///
/// ```
/// use ninegrid::{Batch, Config, Grid, InlineEngine};
///
/// let mut engine = InlineEngine::start(Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?))?;
/// engine.add(1, [50.0, 50.0])?;
/// assert_eq!(engine.tick(Batch::new().add(2, [150.0, 50.0]))?.enters(), 2);
/// # Ok::<(), ninegrid::Error>(())
/// ```
pub struct InlineEngine {
    coordinator: Coordinator,
    band: Band,
    metrics: Metrics,
    taps: Taps,
    /// The time spent in calls, the band's included.
    occupied: Duration,
}

impl InlineEngine {
    /// An engine with an empty world. The config can't have `[nats]`.
    pub fn start(config: Config) -> Result<Self, Error> {
        Ok(Self::around(Coordinator::start(for_one_band(config)?)))
    }

    /// [`Engine::restore`](crate::Engine::restore), inline.
    pub fn restore(config: Config, snapshot: Snapshot) -> Result<Self, Error> {
        Coordinator::restore(for_one_band(config)?, snapshot).map(Self::around)
    }

    fn around(coordinator: Coordinator) -> Self {
        let config = coordinator.config();
        let (band, metrics) = (Band::new(Level::new()), Metrics::new(&config.engine.name, 1, 0));
        metrics.record_sizes(&coordinator);
        Self { coordinator, band, metrics, taps: Taps::default(), occupied: Duration::ZERO }
    }

    /// The world's geometry.
    pub fn grid(&self) -> &Grid {
        self.coordinator.config().grid()
    }

    /// Applies and empties a batch, and returns the commands of it that were rejected.
    pub fn apply(&mut self, batch: &mut Batch) -> Result<Vec<Rejected>, Error> {
        batch.checked_len()?;
        let started = Instant::now();
        let taken = self.taps.batch(std::mem::take(batch));
        let rejected = self.coordinator.apply(&taken);
        self.metrics.record_commands(&self.coordinator, &taken, &rejected);
        *batch = self.taps.recycle(taken);
        self.taps.release();
        self.note_time_since(started);
        Ok(rejected)
    }

    /// Applies and empties a batch, then reports the net change since the last tick. Rejected
    /// commands are no error: [`Tick::rejected`] lists them.
    pub fn tick(&mut self, batch: &mut Batch) -> Result<Tick, Error> {
        let (called, rejected) = (Instant::now(), self.apply(batch)?);
        let started = Instant::now();
        let Self { coordinator, band, metrics, taps, .. } = self;
        // Only a snapshot of another kind of engine brings one.
        if let Some(unclaimed) = coordinator.backlog.claim() {
            coordinator.backlog.defer(rejected);
            return Ok(unclaimed);
        }
        taps.tick();
        coordinator.begin_tick();
        coordinator.serve(band);
        let tick = coordinator.finish_tick(rejected);
        if tick.is_ok() {
            let committed = coordinator.commit();
            metrics.record_commit(coordinator, committed);
        }
        metrics.record_tick(&tick, called.elapsed());
        taps.release();
        self.note_time_since(started);
        tick
    }

    /// An entity's place and properties, after every command so far.
    pub fn get(&self, id: EntityId) -> Result<Entity, Error> {
        Ok(self.get_batch([id])?.remove(0)?)
    }

    /// [`get`](Self::get) for many ids, in their order.
    pub fn get_batch(
        &self,
        ids: impl IntoIterator<Item = EntityId>,
    ) -> Result<Vec<Result<Entity, Rejection>>, Error> {
        Ok(self.coordinator.get_batch(&collect_batch(ids)?))
    }

    /// [`Engine::nine_grid_at`](crate::Engine::nine_grid_at), inline.
    pub fn nine_grid_at(&mut self, place: impl Into<Place>) -> Result<Found, Error> {
        self.query(Query::nine_grid(place))
    }

    /// Answers one query.
    pub fn query(&mut self, query: Query) -> Result<Found, Error> {
        self.query_batch([query])?.into_found()
    }

    /// Answers many queries, all from the same moment.
    pub fn query_batch(
        &mut self,
        queries: impl IntoIterator<Item = Query>,
    ) -> Result<Answers, Error> {
        let (queries, started) = (collect_batch(queries)?, Instant::now());
        self.coordinator.begin_queries(&queries);
        self.coordinator.serve(&mut self.band);
        let answers = self.coordinator.finish_queries();
        self.metrics.record_queries(&self.coordinator, &queries, &answers, started.elapsed());
        self.note_time_since(started);
        answers
    }

    /// [`Engine::why`](crate::Engine::why), inline.
    pub fn why(&self, watcher: EntityId, target: EntityId) -> Result<Why, Error> {
        Ok(self.coordinator.why(watcher, target)?)
    }

    /// [`Engine::picture`](crate::Engine::picture), inline.
    pub fn picture(&mut self) -> Result<Tick, Error> {
        self.coordinator.picture()
    }

    /// The whole world, with the changes that wait for the next tick.
    pub fn snapshot(&self) -> Snapshot {
        self.coordinator.snapshot()
    }

    /// [`Engine::record`](crate::Engine::record), inline. The recording has a thread of its own.
    pub fn record(&mut self, to: impl Write + Send + 'static, max_bytes: u64) -> Recorder {
        self.taps.start(&self.coordinator, Destination { to: Box::new(to), max_bytes })
    }

    /// The world's occupied cells, for printing.
    pub fn dump(&self) -> WorldDump {
        self.coordinator.dump()
    }

    /// One cell of one space, for printing.
    pub fn dump_cell(&mut self, place: impl Into<Place>, space: u32) -> Result<CellDump, Error> {
        let place = place.into();
        let members = self.query(Query::cell(place).in_space(space))?.into_vec();
        Ok(CellDump::new(self.grid(), place, space, members))
    }

    /// The engine's figures.
    pub fn stats(&self) -> Stats {
        self.coordinator.stats(self.coordinator_busy())
    }

    fn coordinator_busy(&self) -> Duration {
        self.occupied.saturating_sub(self.coordinator.band_stats().map(|band| band.busy).sum())
    }

    fn note_time_since(&mut self, started: Instant) {
        self.occupied += started.elapsed();
        self.metrics.coordinator_busy.set(self.coordinator_busy());
    }
}

fn for_one_band(config: Config) -> Result<Config, ConfigError> {
    config.validate()?;
    if config.nats.is_some() {
        let problem = "[nats] puts bands on other machines, but this engine is inline";
        return Err(ConfigError(problem.into()));
    }
    Ok(config.with_bands(1))
}

impl fmt::Debug for InlineEngine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InlineEngine").field("grid", self.grid()).finish_non_exhaustive()
    }
}
