//! The engine's behaviour, through its public API.

mod back_pressure;
mod balancing;
mod budgets;
mod cancellation;
mod fan_out;
mod faults;
mod generator;
mod geometry;
mod limits;
mod oracle;
mod random_worlds;
mod rare_events;
mod recording_faults;
mod recordings;
mod relation_limits;
mod retuning;
mod sabotage;
mod shutdown;
mod simulator;
mod snapshots;
mod subscriptions;
mod supervision;
mod support;
mod why;
