//! A snapshot and all that an engine was told after it, written as the engine runs and read back.
//! `docs/debugging.md` describes the file.

mod error;
pub(crate) mod format;
mod frame;
mod reader;
mod recorder;
mod spool;
mod taps;
mod writer;

pub use error::RecordingError;
pub use reader::{Recorded, Recording};
pub use recorder::Recorder;
pub(crate) use {taps::Taps, writer::Destination};
