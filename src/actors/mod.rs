//! The actors that drive the coordinator and the bands, with their supervision and back-pressure.

mod band_actor;
mod call;
mod coordinator_actor;
mod gate;
mod links;
mod local;

pub(crate) use call::{Call, Reply};
pub(crate) use coordinator_actor::run;
pub(crate) use gate::Gate;
pub(crate) use links::Hosts;
#[cfg(feature = "nats")]
pub(crate) use {
    band_actor::{BandCall, BandRef, BandReply, announce},
    links::Starting,
    local::Local,
};
