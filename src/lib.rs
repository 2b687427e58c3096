#![doc = include_str!("../README.md")]

mod actors;
mod band;
mod bits;
mod buffers;
#[cfg(feature = "capi")]
mod capi;
mod grid;
mod handles;
mod model;
#[cfg_attr(not(feature = "nats"), path = "nats/absent.rs")]
mod nats;
mod prefetch;
mod snapshot;
pub mod telemetry;

pub use grid::{Bounds, Gid, Grid, GridError, Place, Position};
pub use handles::{BlockingEngine, Engine, RecvError, Subscription};
pub use model::{
    EntityId,
    answers::{Answers, Found, Ids},
    batch::Batch,
    change::Change,
    command::Command,
    config::Config,
    dump::{CellDump, WorldDump},
    error::{ConfigError, Error, Reason, Rejected, Rejection, SnapshotError},
    limits,
    properties::{Beacon, Entity, Properties, Update, View},
    query::Query,
    rules::{OutOfBounds, Tier},
    stats::{BandStats, Stats},
    tick::Tick,
};
#[cfg(feature = "nats")]
pub use nats::{Host, Nats};
pub use snapshot::Snapshot;

/// Hooks for this crate's own tests, benchmarks and load test. They are no part of the API, and any
/// release may change them.
#[doc(hidden)]
pub mod internals {
    pub use crate::actors::Fault;
    pub use crate::band::{KernelProbe, SABOTAGE, VectorPath};
}

/// Runs the guides' examples as doctests.
#[cfg(doctest)]
#[doc = include_str!("../docs/views.md")]
#[doc = include_str!("../docs/zinx.md")]
struct Guides;
