//! The async handle.

use super::{runtime::Running, subscription::Subscription};
use crate::{
    Answers, Batch, CellDump, Config, Entity, EntityId, Error, Found, Grid, Place, Query, Recorder,
    Rejected, Rejection, Snapshot, Stats, Tick, Why, WorldDump,
    actors::{Call, Reply},
    coordinator::Coordinator,
    limits::MAX_SUBSCRIPTION_TICKS,
    model::batch::collect_batch,
    recording::Destination,
};
use std::{fmt, io::Write, mem, sync::Arc};
use tokio::sync::{broadcast, oneshot};

/// A handle to a running engine, for async code. Cheap to clone, and usable from any thread and any
/// executor: the engine has threads of its own, so its work never stalls the game's tasks.
///
/// All calls, from any handle, take effect in one order that keeps each caller's own. Each call is
/// a round trip to the coordinator, so send a tick's commands as one [`Batch`].
///
/// Any future here may be dropped. A batch is then either handed over whole, and empty, or
/// untouched. Rejections that nobody heard come with the next tick.
///
/// ```
/// use ninegrid::{Batch, Config, Engine, Grid};
///
/// # #[tokio::main] async fn main() -> Result<(), ninegrid::Error> {
/// let engine = Engine::start(Config::new(Grid::new(0.0..8200.0, 82, 0.0..8200.0, 82)?)).await?;
/// engine.add(1, [120.0, 80.0]).await?;
/// assert_eq!(*engine.nine_grid_at([100.0, 100.0]).await?, [1]);
///
/// let tick = engine.tick(Batch::new().add(2, [130.0, 80.0])).await?;
/// assert_eq!(tick.enters(), 2);
/// engine.shutdown().await
/// # }
/// ```
#[derive(Clone)]
pub struct Engine {
    running: Arc<Running>,
    /// Whether its caller blocks anyway, and so may as well do a small call's work itself.
    pub(super) blocks: bool,
}

impl Engine {
    /// Starts an engine with an empty world.
    pub async fn start(config: Config) -> Result<Self, Error> {
        config.validate()?;
        Ok(Self { running: Running::start(Coordinator::start(config)).await?, blocks: false })
    }

    /// Starts an engine that gives the same events as the one that `snapshot` was taken of would.
    ///
    /// The config may be any whose world holds the snapshot's entities. If its `[world]` or `[view]`
    /// differs from [`Snapshot::config`]'s, the first tick reports the difference that this makes.
    pub async fn restore(config: Config, snapshot: Snapshot) -> Result<Self, Error> {
        let coordinator = Coordinator::restore(config, snapshot)?;
        Ok(Self { running: Running::start(coordinator).await?, blocks: false })
    }

    /// The world's geometry.
    pub fn grid(&self) -> &Grid {
        &self.running.grid
    }

    /// Applies a batch, and returns the commands of it that were rejected.
    pub async fn apply(&self, batch: &mut Batch) -> Result<Vec<Rejected>, Error> {
        let weight = batch.checked_len()?;
        let call = |reply| Call::Apply { batch: mem::take(batch), reply: Some(reply) };
        let (rejected, emptied) = self.call_weighing(weight, call).await?;
        *batch = emptied;
        Ok(rejected.claim())
    }

    /// Hands a batch over as soon as the queue has room, without waiting for it to apply. Its
    /// rejections come with the next tick.
    pub async fn submit(&self, batch: &mut Batch) -> Result<(), Error> {
        let weight = batch.checked_len()?;
        let call = || Call::Apply { batch: mem::take(batch), reply: None };
        self.running.gate.send(weight, call).await
    }

    /// Like [`submit`](Self::submit), but never waits: with no room it gives [`Error::Full`].
    pub fn try_submit(&self, batch: &mut Batch) -> Result<(), Error> {
        let weight = batch.checked_len()?;
        self.running.gate.try_send(weight, || Call::Apply { batch: mem::take(batch), reply: None })
    }

    /// Applies a batch, then reports the net change since the last tick. Rejected commands are no
    /// error: [`Tick::rejected`] lists them.
    ///
    /// If an earlier call was dropped after its tick had begun, this call returns that tick instead
    /// of running a new one. Its own batch still applies, and the next tick reports it. So the
    /// callers of `tick` get every tick exactly once.
    pub async fn tick(&self, batch: &mut Batch) -> Result<Tick, Error> {
        let weight = batch.checked_len()?;
        let call = |reply| Call::Tick { batch: mem::take(batch), reply };
        let (tick, emptied) = self.call_weighing(weight, call).await?;
        *batch = emptied;
        Ok(tick.claim())
    }

    /// An entity's place and properties, after every command so far.
    pub async fn get(&self, id: EntityId) -> Result<Entity, Error> {
        Ok(self.get_batch([id]).await?.remove(0)?)
    }

    /// [`get`](Self::get) for many ids in one call, in their order.
    pub async fn get_batch(
        &self,
        ids: impl IntoIterator<Item = EntityId>,
    ) -> Result<Vec<Result<Entity, Rejection>>, Error> {
        let ids = collect_batch(ids)?;
        self.call_weighing(ids.len(), |reply| Call::Get { ids, reply }).await
    }

    /// The entities of space 0 in the nine-grid of a position or cell: short for
    /// [`Query::nine_grid`].
    pub async fn nine_grid_at(&self, place: impl Into<Place>) -> Result<Found, Error> {
        self.query(Query::nine_grid(place)).await
    }

    /// Answers one query.
    pub async fn query(&self, query: Query) -> Result<Found, Error> {
        self.query_batch([query]).await?.into_found()
    }

    /// Answers many queries in one fan-out, all from the same moment.
    pub async fn query_batch(
        &self,
        queries: impl IntoIterator<Item = Query>,
    ) -> Result<Answers, Error> {
        let queries = collect_batch(queries)?;
        self.call_weighing(queries.len(), |reply| Call::Query { queries, reply }).await
    }

    /// Why `watcher` saw `target` at the last tick, or didn't, whatever has happened since. It is
    /// rejected as an unknown entity if either wasn't there then.
    ///
    /// This is for debugging: it asks no band, but reads the watcher's sight, its scouts', and the
    /// last tick's enters and leaves.
    pub async fn why(&self, watcher: EntityId, target: EntityId) -> Result<Why, Error> {
        self.call(|reply| Call::Why { watcher, target, reply }).await
    }

    /// Delivers every later tick, whoever runs it. At least `capacity` ticks are buffered, up to
    /// [`MAX_SUBSCRIPTION_TICKS`]: asking for more gives that many, and logs a warning. The engine
    /// never waits for a subscriber.
    pub async fn subscribe(&self, capacity: usize) -> Result<Subscription, Error> {
        if capacity > MAX_SUBSCRIPTION_TICKS {
            tracing::warn!(
                "a subscription asked to buffer {capacity} ticks, and gets the limit of \
                 {MAX_SUBSCRIPTION_TICKS}"
            );
        }
        let capacity = capacity.min(MAX_SUBSCRIPTION_TICKS).next_power_of_two();
        let (sender, ticks) = broadcast::channel(capacity);
        self.call(|reply| Call::Subscribe { sender, capacity, reply }).await?;
        Ok(Subscription { ticks, gate: self.running.gate.clone() })
    }

    /// Who saw whom at the last tick, as one tick of that number in which everything enters, and
    /// everything watched is listed so. It has the positions of that tick.
    ///
    /// This is how a subscriber starts late or catches up: it forgets what it knew, applies the
    /// picture, and skips the ticks up to the picture's number.
    ///
    /// The engine only copies the last tick. The picture is worked out from that on the caller's thread.
    ///
    /// Gives [`Error::AnswerTooLarge`] if more than `max_events_per_tick` pairs are in sight.
    ///
    /// ```
    /// # use ninegrid::{Batch, BlockingEngine, Config, Grid};
    /// # let engine = BlockingEngine::start(Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?))?;
    /// let mut ticks = engine.subscribe(16)?;
    /// engine.tick(Batch::new().add(1, [10.0, 10.0]).add(2, [20.0, 20.0]))?;
    /// let picture = engine.picture()?;
    /// assert_eq!(picture.enters(), 2);
    ///
    /// engine.tick(Batch::new().remove(2))?;
    /// let next = loop {
    ///     let tick = ticks.recv_blocking()?;
    ///     if tick.number() > picture.number() {
    ///         break tick;
    ///     }
    /// };
    /// assert_eq!(next.leaves(), 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub async fn picture(&self) -> Result<Tick, Error> {
        self.call(|reply| Call::Picture { reply }).await?.picture()
    }

    /// The whole world, with the changes that wait for the next tick. Other calls wait while it is
    /// copied, but not while it is saved.
    pub async fn snapshot(&self) -> Result<Snapshot, Error> {
        self.call(|reply| Call::Snapshot { reply }).await
    }

    /// Writes a snapshot and then every command and tick, from any handle, to a file or any other
    /// writer, for [`Recording`](crate::Recording) or `ninegrid replay` to play back. Other calls
    /// wait while the snapshot is copied.
    ///
    /// A thread of its own writes, at most `max_bytes`. If that is reached, or the disk is full or
    /// too slow, the recording stops and [`Recorder::error`] says why. The engine never waits for it.
    pub async fn record(
        &self,
        to: impl Write + Send + 'static,
        max_bytes: u64,
    ) -> Result<Recorder, Error> {
        let destination = Destination { to: Box::new(to), max_bytes };
        self.call(|reply| Call::Record { destination, reply }).await
    }

    /// The world's bands and occupied cells, for printing.
    pub async fn dump(&self) -> Result<WorldDump, Error> {
        self.call(|reply| Call::Dump { reply }).await
    }

    /// One cell of one space, for printing.
    pub async fn dump_cell(&self, place: impl Into<Place>, space: u32) -> Result<CellDump, Error> {
        let place = place.into();
        let members = self.query(Query::cell(place).in_space(space)).await?.into_vec();
        Ok(CellDump::new(self.grid(), place, space, members))
    }

    /// The engine's figures.
    pub async fn stats(&self) -> Result<Stats, Error> {
        self.call(|reply| Call::Stats { reply }).await
    }

    /// Refuses new calls from every handle, finishes those already accepted, and waits until the
    /// engine's threads have ended. Gives the fault, if one ended the engine first.
    ///
    /// Dropping the last handle does the same without waiting.
    pub async fn shutdown(&self) -> Result<(), Error> {
        self.running.shutdown().await
    }

    async fn call<T>(&self, call: impl FnOnce(Reply<T>) -> Call) -> Result<T, Error> {
        self.call_weighing(1, call).await
    }

    async fn call_weighing<T>(
        &self,
        weight: usize,
        call: impl FnOnce(Reply<T>) -> Call,
    ) -> Result<T, Error> {
        let (reply, answer) = oneshot::channel();
        let (gate, call) = (&self.running.gate, || call(reply));
        let untaken = match self.blocks.then(|| self.running.seat.upgrade()).flatten() {
            Some(seat) => seat.take_here(gate, weight, call),
            None => Some(call),
        };
        if let Some(call) = untaken {
            gate.send(weight, call).await?;
        }
        match answer.await {
            Ok(answer) => answer,
            Err(_) => Err(gate.ending().await),
        }
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").field("grid", self.grid()).finish_non_exhaustive()
    }
}
