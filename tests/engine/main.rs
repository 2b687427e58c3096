//! The engine's behaviour, through its public API.

mod generator;
mod oracle;
mod random_worlds;
mod support;
