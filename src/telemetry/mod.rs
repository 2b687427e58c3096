//! Metrics, through the [`metrics`] facade.
//!
//! The library installs no recorder. Install one before the engine starts: an engine looks its
//! metrics up once. `docs/metrics.md` lists them.

mod histograms;
mod recording;
#[cfg(feature = "exporter")]
mod server;

pub use histograms::{DURATION_BUCKETS, HISTOGRAMS};
pub(crate) use recording::Metrics;
#[cfg(feature = "exporter")]
pub use server::serve;

#[cfg(all(doctest, feature = "exporter"))]
#[doc = include_str!("../../docs/metrics.md")]
struct CompiledExamples;
