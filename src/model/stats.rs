//! An engine's figures, for callers that want them without a metrics recorder.

use std::{ops::Range, time::Duration};

/// How an engine is doing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The number of the last tick, or 0 before the first.
    pub tick: u64,
    /// How many entities the world holds now.
    pub entities: usize,
    /// How often a band had to be rebuilt after a fault.
    pub band_restarts: u64,
    /// The time that the coordinator has worked, which no number of cores shortens.
    pub coordinator_busy: Duration,
    /// The bands, from the lowest rows up.
    pub bands: Vec<BandStats>,
}

/// How one band is doing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BandStats {
    /// The rows that it owns.
    pub rows: Range<u32>,
    /// How many entities it owned at the last tick.
    pub entities: usize,
    /// The time that it has worked since the engine started.
    pub busy: Duration,
    /// The name of the host that it runs on, or `None` if it runs in this process.
    pub host: Option<String>,
}
