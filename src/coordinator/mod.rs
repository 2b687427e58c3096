//! The coordinator as a plain state machine: calls and outcomes in, requests for the bands out. It has
//! no async, clock, thread, metric or I/O.

mod backlog;
mod exchange;
pub(crate) mod image;
mod machine;
mod queries;
mod router;
mod sights;
mod ticks;
mod world;

pub(crate) use backlog::Backlog;
pub use machine::{Committed, Coordinator};
