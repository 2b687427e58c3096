//! The coordinator as a plain state machine: calls and outcomes in, requests for the bands out. It has
//! no async, clock, thread, metric or I/O.

mod backlog;
mod evidence;
mod exchange;
mod groups;
pub(crate) mod image;
mod last_tick;
mod ledger;
mod machine;
mod merging;
mod planner;
mod queries;
mod retuned;
mod router;
mod sights;
mod ticks;
mod tying;
mod why;
mod world;

pub(crate) use backlog::Backlog;
pub use machine::{Committed, Coordinator};
