//! The coordinator with its directory of entities, the band actors, supervision and balancing.

mod balance;
mod band_actor;
mod call;
mod census;
mod coordinator;
mod crew;
mod directory;
mod fault;
mod gate;
mod joining;
mod loading;
mod positions;
mod querying;
mod reporting;
mod router;
mod ticking;
mod visitors;
mod waking;
mod world;

pub(crate) use band_actor::BandCall;
#[cfg(feature = "nats")]
pub(crate) use band_actor::{BandActor, BandReply};
pub(crate) use call::{Call, Reply};
pub(crate) use coordinator::run;
pub use fault::Fault;
pub(crate) use gate::Gate;
