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

/// Calls a method that both kinds have.
macro_rules! call {
    ($self:ident.$method:ident($($argument:expr),*) $(in $wrap:path)?) => {
        match &$self.kind {
            Kind::Actors(engine) => engine.$method($($argument),*),
            Kind::Inline(engine) => {
                $($wrap)?(engine.lock().unwrap_or_else(PoisonError::into_inner).$method($($argument),*))
            }
        }
    };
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

    pub fn apply(&self, batch: &mut Batch) -> Result<Vec<Rejected>, Error> {
        call!(self.apply(batch))
    }

    pub fn tick(&self, batch: &mut Batch) -> Result<Tick, Error> {
        call!(self.tick(batch))
    }

    pub fn get(&self, id: EntityId) -> Result<Entity, Error> {
        call!(self.get(id))
    }

    pub fn query(&self, query: Query) -> Result<Found, Error> {
        call!(self.query(query))
    }

    pub fn query_batch(&self, queries: impl Iterator<Item = Query>) -> Result<Answers, Error> {
        call!(self.query_batch(queries))
    }

    pub fn why(&self, watcher: EntityId, target: EntityId) -> Result<Why, Error> {
        call!(self.why(watcher, target))
    }

    pub fn snapshot(&self) -> Result<Snapshot, Error> {
        call!(self.snapshot() in Ok)
    }

    pub fn stats(&self) -> Result<Stats, Error> {
        call!(self.stats() in Ok)
    }

    pub fn dump(&self) -> Result<WorldDump, Error> {
        call!(self.dump() in Ok)
    }

    pub fn shutdown(&self) -> Result<(), Error> {
        match &self.kind {
            Kind::Actors(engine) => engine.shutdown(),
            Kind::Inline(_) => Ok(()),
        }
    }
}
