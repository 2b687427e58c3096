//! An engine's figures, for callers that want them without a metrics recorder.

use std::{ops::Range, time::Duration};

/// How an engine is doing, from [`Engine::stats`](crate::Engine::stats).
///
/// Busy times are totals, so compare two of these to get the work in between:
///
/// ```
/// # use ninegrid::{Batch, BlockingEngine, Config, Grid};
/// # let engine = BlockingEngine::start(Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?))?;
/// let before = engine.stats()?;
/// engine.tick(Batch::new().add(1, [10.0, 10.0]))?;
/// let after = engine.stats()?;
/// assert_eq!((after.tick, after.entities), (1, 1));
/// for (before, after) in before.bands.iter().zip(&after.bands) {
///     println!("rows {:?} took {:?}", after.rows, after.busy - before.busy);
/// }
/// # Ok::<(), ninegrid::Error>(())
/// ```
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
    /// The rows of space 0 that it owns. Several bands may share a crowded row, which is listed for
    /// the first of them. With balancing, a band may own other spaces in place of any rows.
    pub rows: Range<u32>,
    /// How many entities it owned at the last tick.
    pub entities: usize,
    /// The time that it has worked since the engine started.
    pub busy: Duration,
    /// The name of the host that it runs on, or `None` if it runs in this process.
    pub host: Option<String>,
}
