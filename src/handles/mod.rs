//! The async and the blocking API, over the same messages.

mod blocking;
mod engine;
mod runtime;
mod subscription;
mod wait;

pub use blocking::BlockingEngine;
pub use engine::Engine;
pub use subscription::{RecvError, Subscription};
