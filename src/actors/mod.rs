//! The actors that drive the coordinator and the bands, with their supervision and back-pressure.

mod band_actor;
mod call;
mod coordinator_actor;
mod driver;
mod gate;
mod links;
mod local;
mod seat;

#[cfg(feature = "nats")]
pub(crate) use band_actor::{Asking, BandReply, RemoteBand};
pub(crate) use call::{Call, Reply};
pub(crate) use coordinator_actor::run;
pub(crate) use gate::Gate;
pub(crate) use links::Hosts;
pub(crate) use seat::Seat;
