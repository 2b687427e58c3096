//! Bands on other machines.
//!
//! A coordinator has one *connection* to each band that runs on a host. It carries messages whole
//! and in order, or it ends. Nothing is ever sent twice: a band whose connection ends is rebuilt, as
//! a band that panics is.
//!
//! From the bottom up:
//!
//! - [`wire`] is the format of one NATS message, and an [`endpoint`] sends and receives those.
//! - A [`pipe`] cuts one connection's messages into segments, paces them, and notices a loss.
//! - A [`node`] is an endpoint with a pipe for each connection, and calls or answers the roll. It has a
//!   thread to itself, so no amount of work makes it fall silent. The threads that work hold a
//!   [`connection`].
//! - On the coordinator, [`discovery`] finds hosts, and [`placement`] puts bands on them, each
//!   behind a [`proxy`]. On a [`host`], each [`hosted_band`] reads a [`replica`] of the world, which
//!   follows the coordinator's [`journal`].
//!
//! [`contents`] has what they say to each other, with events in [`packing`], and [`soundness`] checks it.

mod client;
mod connection;
mod contents;
mod discovery;
mod ending;
mod endpoint;
mod host;
mod host_metrics;
mod hosted_band;
mod journal;
mod known_hosts;
mod login;
mod network_thread;
mod node;
mod packing;
mod pipe;
mod placement;
mod proxy;
mod replica;
#[cfg(test)]
mod shape;
mod soundness;
mod tls;
mod wire;

pub use host::Host;
pub(crate) use placement::NatsHosts;
