//! The engine that a command drives: with actors, or with `--inline` without them.

use ninegrid::{
    Answers, Batch, BlockingEngine, Config, Entity, EntityId, Error, Found, Grid, InlineEngine,
    Query, Rejected, Snapshot, Stats, Tick, Why, WorldDump,
};
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Clone)]
pub struct Engine {
    grid: Grid,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    Actors(BlockingEngine),
    /// Shared with the load test's clients.
    Inline(Arc<Mutex<InlineEngine>>),
}

/// Defines methods that both kinds have. `inline in Ok` marks one that can't fail without actors.
macro_rules! forward {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty $(, inline in $ok:path)?;)*) => {$(
        pub fn $name(&self, $($argument: $type),*) -> Result<$output, Error> {
            match &self.kind {
                Kind::Actors(engine) => engine.$name($($argument),*),
                Kind::Inline(engine) => {
                    let engine = &mut *engine.lock().unwrap_or_else(PoisonError::into_inner);
                    $($ok)?(engine.$name($($argument),*))
                }
            }
        }
    )*};
}

impl Engine {
    pub fn start(config: Config, inline: bool) -> Result<Self, Error> {
        let grid = config.grid().clone();
        let kind = match inline {
            true => Kind::Inline(Arc::new(InlineEngine::start(config)?.into())),
            false => Kind::Actors(BlockingEngine::start(config)?),
        };
        Ok(Self { grid, kind })
    }

    pub fn restore(config: Config, snapshot: Snapshot, inline: bool) -> Result<Self, Error> {
        let grid = config.grid().clone();
        let kind = match inline {
            true => Kind::Inline(Arc::new(InlineEngine::restore(config, snapshot)?.into())),
            false => Kind::Actors(BlockingEngine::restore(config, snapshot)?),
        };
        Ok(Self { grid, kind })
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    forward! {
        fn apply(batch: &mut Batch) -> Vec<Rejected>;
        fn tick(batch: &mut Batch) -> Tick;
        fn get(id: EntityId) -> Entity;
        fn query(query: Query) -> Found;
        fn query_batch(queries: impl Iterator<Item = Query>) -> Answers;
        fn why(watcher: EntityId, target: EntityId) -> Why;
        fn snapshot() -> Snapshot, inline in Ok;
        fn stats() -> Stats, inline in Ok;
        fn dump() -> WorldDump, inline in Ok;
    }

    pub fn shutdown(&self) -> Result<(), Error> {
        match &self.kind {
            Kind::Actors(engine) => engine.shutdown(),
            Kind::Inline(_) => Ok(()),
        }
    }
}
