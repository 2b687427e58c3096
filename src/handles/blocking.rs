//! The blocking handle.

use super::{engine::Engine, subscription::Subscription, wait::wait};
use crate::{
    Answers, Batch, CellDump, Config, Entity, EntityId, Error, Found, Grid, Place, Query, Recorder,
    Rejected, Rejection, Snapshot, Stats, Tick, Why, WorldDump,
};
use std::io::Write;

/// A handle to a running engine, for a game loop that has no async runtime. It has every method of
/// [`Engine`], with the same guarantees. Cheap to clone, and usable from many threads at once.
///
/// Inside a runtime it neither panics nor deadlocks, but it does block the calling thread. In a world
/// whose ticks are too small to share, that thread does the work itself, which spares it waking others.
///
/// ```
/// use ninegrid::{Batch, BlockingEngine, Config, Grid};
///
/// let engine = BlockingEngine::start(Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?))?;
/// let mut batch = Batch::new();
/// batch.add(1, [50.0, 50.0]).add(2, [150.0, 50.0]);
/// assert_eq!(engine.tick(&mut batch)?.enters(), 2);
///
/// batch.move_to(2, [450.0, 50.0]);
/// assert_eq!(engine.tick(&mut batch)?.leaves(), 2);
/// engine.shutdown()?;
/// # Ok::<(), ninegrid::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BlockingEngine {
    engine: Engine,
    as_async: Engine,
}

/// Declares the blocking twin of each async method.
macro_rules! blocking {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $answer:ty;)*) => {$(
        #[doc = concat!("[`Engine::", stringify!($name), "`], blocking.")]
        pub fn $name(&self, $($argument: $type),*) -> Result<$answer, Error> {
            wait(self.engine.$name($($argument),*))
        }
    )*};
}

impl BlockingEngine {
    /// [`Engine::start`], blocking.
    pub fn start(config: Config) -> Result<Self, Error> {
        wait(Engine::start(config)).map(Self::from)
    }

    /// [`Engine::restore`], blocking.
    pub fn restore(config: Config, snapshot: Snapshot) -> Result<Self, Error> {
        wait(Engine::restore(config, snapshot)).map(Self::from)
    }

    /// An async handle to the same engine.
    pub fn as_async(&self) -> &Engine {
        &self.as_async
    }

    /// The world's geometry.
    pub fn grid(&self) -> &Grid {
        self.engine.grid()
    }

    /// [`Engine::try_submit`], which never blocks.
    pub fn try_submit(&self, batch: &mut Batch) -> Result<(), Error> {
        self.engine.try_submit(batch)
    }

    blocking! {
        fn apply(batch: &mut Batch) -> Vec<Rejected>;
        fn submit(batch: &mut Batch) -> ();
        fn tick(batch: &mut Batch) -> Tick;
        fn get(id: EntityId) -> Entity;
        fn get_batch(ids: impl IntoIterator<Item = EntityId>) -> Vec<Result<Entity, Rejection>>;
        fn nine_grid_at(place: impl Into<Place>) -> Found;
        fn query(query: Query) -> Found;
        fn query_batch(queries: impl IntoIterator<Item = Query>) -> Answers;
        fn why(watcher: EntityId, target: EntityId) -> Why;
        fn subscribe(capacity: usize) -> Subscription;
        fn picture() -> Tick;
        fn snapshot() -> Snapshot;
        fn record(to: impl Write + Send + 'static, max_bytes: u64) -> Recorder;
        fn dump() -> WorldDump;
        fn dump_cell(place: impl Into<Place>, space: u32) -> CellDump;
        fn stats() -> Stats;
        fn shutdown() -> ();
    }
}

impl Engine {
    /// A blocking handle to the same engine.
    pub fn blocking(&self) -> BlockingEngine {
        self.clone().into()
    }
}

impl From<Engine> for BlockingEngine {
    fn from(as_async: Engine) -> Self {
        let mut engine = as_async.clone();
        engine.blocks = true;
        Self { engine, as_async }
    }
}
