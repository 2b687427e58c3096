//! The way from a watcher's stored list to its change: gather, test, select, diff and schedule.
//! [`emit`](super::emit) then writes it.

mod budgets;
mod candidates;
mod diff;
mod flips;
mod gather;
mod limit;
mod measure;
mod schedule;
mod select;
mod stages;
mod test;
mod union;

pub(super) use budgets::Budgets;
pub(super) use schedule::RecentMoves;
pub(super) use stages::Pipeline;
pub(super) use union::Union;
