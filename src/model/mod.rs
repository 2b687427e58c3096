//! What a game says and hears: properties, commands, queries, events, errors and the config.

pub(crate) mod answers;
pub(crate) mod batch;
pub(crate) mod broadcast;
pub(crate) mod change;
pub(crate) mod command;
mod command_serde;
pub(crate) mod config;
pub(crate) mod dump;
pub(crate) mod error;
pub(crate) mod events;
pub mod limits;
#[cfg_attr(not(feature = "nats"), path = "nats_absent.rs")]
pub(crate) mod nats;
#[cfg(feature = "nats")]
pub(crate) mod nats_url;
pub(crate) mod properties;
mod property_serde;
pub(crate) mod query;
pub(crate) mod rules;
pub(crate) mod stats;
mod tables;
pub(crate) mod targets;
pub(crate) mod tick;
pub(crate) mod tiers;
pub(crate) mod why;

/// The game's name for an entity. Any value will do.
pub type EntityId = u64;

/// The game's name for a group. Any value will do, and a group exists while it has members.
pub type GroupId = u64;
