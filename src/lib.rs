#![doc = include_str!("../README.md")]

mod actors;
mod band;
#[cfg(feature = "capi")]
mod capi;
mod collections;
mod coordinator;
mod files;
mod geometry;
mod handles;
mod index;
mod model;
#[cfg(feature = "nats")]
mod nats;
mod recording;
mod sight;
mod sigpipe;
mod snapshot;
pub mod telemetry;
mod world;

pub use geometry::{Bounds, Distance, Gid, Grid, GridError, Place, Position};
pub use handles::{BlockingEngine, Engine, InlineEngine, RecvError, Subscription};
pub use model::{
    EntityId, GroupId,
    answers::{Answers, Found, Hit, Ids},
    batch::Batch,
    broadcast::Broadcast,
    change::{Change, Sighting},
    command::Command,
    config::Config,
    dump::{CellDump, WorldDump},
    error::{ConfigError, Error, Reason, Rejected, Rejection, SnapshotError},
    events::Waits,
    limits,
    properties::{Beacon, Entity, Linger, Properties, Roles, Update, View},
    query::Query,
    rules::{Costs, OutOfBounds},
    stats::{BandStats, Stats},
    targets::Target,
    tick::Tick,
    tiers::Tier,
    why::{Because, Why},
};
pub use recording::{Recorded, Recorder, Recording, RecordingError};
pub use snapshot::Snapshot;
#[cfg(feature = "nats")]
pub use {model::nats::Nats, nats::Host};

/// The two state machines, for this crate's simulator to drive, and what its command shares with the
/// library. They are no part of the API, and any release may change them.
#[doc(hidden)]
pub mod internals {
    pub use crate::{
        band::{
            Band,
            protocol::{Outcome, Request},
        },
        coordinator::Coordinator,
        files::{read_toml, save_file},
        world::{Crew, Rehearsal},
    };
}

/// Runs the guides' examples as doctests.
#[cfg(doctest)]
#[doc = include_str!("../docs/budgets.md")]
#[doc = include_str!("../docs/debugging.md")]
#[doc = include_str!("../docs/queries.md")]
#[doc = include_str!("../docs/recipes.md")]
#[doc = include_str!("../docs/snapshots.md")]
#[doc = include_str!("../docs/state.md")]
#[doc = include_str!("../docs/tutorial.md")]
#[doc = include_str!("../docs/views.md")]
#[doc = include_str!("../docs/zinx.md")]
struct Guides;
