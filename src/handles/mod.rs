//! The three ways to hold an engine: async and blocking, over the same actors, and inline.

mod blocking;
mod engine;
mod inline;
mod runtime;
mod single_commands;
mod subscription;
mod wait;

pub use blocking::BlockingEngine;
pub use engine::Engine;
pub use inline::InlineEngine;
pub use subscription::{RecvError, Subscription};
