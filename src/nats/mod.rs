//! Bands on other machines. From the bottom up:
//!
//! - [`wire`] is one NATS message, and [`pipe`] makes whole, ordered messages of any size of them.
//! - A [`node`] is a coordinator's or a host's connection, with one pipe for each life of a band.
//!   It has a thread to itself, so no amount of work makes it fall silent. The threads that
//!   work reach it through a [`line`].
//! - On the coordinator, [`hosts`] places bands, each behind a [`proxy`]. On a [`host`], a
//!   [`tenant`] feeds the same band actor that would have run in the coordinator's process.

mod connection;
mod ending;
mod host;
mod hosts;
mod line;
mod login;
mod network_thread;
mod node;
mod packing;
mod pipe;
mod proxy;
mod roster;
#[cfg(test)]
mod shape;
mod soundness;
mod tenant;
mod tls;
mod wire;

pub use host::Host;
pub(crate) use hosts::NatsHosts;
