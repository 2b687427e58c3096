//! Metrics, through the [`metrics`] facade.
//!
//! The library installs no recorder. An engine keeps to the one that it finds when it starts, or else
//! to the first that is installed later. `docs/metrics.md` lists them.

mod engine_label;
mod engine_metrics;
mod histograms;
mod series;
#[cfg(feature = "exporter")]
mod server;

#[cfg(feature = "nats")]
pub(crate) use engine_label::RecorderId;
pub(crate) use engine_metrics::Metrics;
pub use histograms::{DURATION_BUCKETS, HISTOGRAMS};
#[cfg(feature = "exporter")]
pub use server::serve;
use std::sync::{Mutex, MutexGuard, PoisonError};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(all(doctest, feature = "exporter"))]
#[doc = include_str!("../../docs/metrics.md")]
struct CompiledExamples;
