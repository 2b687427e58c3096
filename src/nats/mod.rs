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
//! - A [`node`] is an endpoint with a pipe for each connection. It has a thread to itself, so no
//!   amount of work makes it fall silent. The threads that work hold a [`connection`].
//! - On the coordinator, [`discovery`] finds hosts, and [`placement`] puts bands on them, each
//!   behind a [`proxy`]. On a [`host`], a [`hosted_band`] feeds the same band actor that would have
//!   run in the coordinator's process.
//!
//! Only [`contents`], [`packing`] and [`soundness`] look inside a band's requests and outcomes.

mod client;
mod connection;
mod contents;
mod discovery;
mod ending;
mod endpoint;
mod host;
mod hosted_band;
mod known_hosts;
mod login;
mod network_thread;
mod node;
mod packing;
mod pipe;
mod placement;
mod proxy;
#[cfg(test)]
mod shape;
mod soundness;
mod tls;
mod wire;

pub use host::Host;
pub(crate) use placement::NatsHosts;
