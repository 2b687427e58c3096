//! The way from a watcher's stored list to its change: gather, test, select, diff and schedule.
//! [`emit`](super::emit) then writes it.

mod candidates;
mod diff;
mod gather;
mod schedule;
mod select;
mod stages;
mod test;

pub(super) use schedule::RecentMoves;
pub(super) use stages::Pipeline;
