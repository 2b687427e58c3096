//! What an exporter must be told of the histograms.

pub(super) const TICK_DURATION: &str = "ninegrid_tick_duration_seconds";
pub(super) const QUERY_DURATION: &str = "ninegrid_query_duration_seconds";

/// The histograms that an engine records, all in seconds.
pub const HISTOGRAMS: &[&str] = &[TICK_DURATION, QUERY_DURATION];

/// Bucket bounds, in seconds, that suit [`HISTOGRAMS`]. Without buckets a Prometheus exporter
/// publishes summaries, which leaves the dashboard's percentile panels empty.
pub const DURATION_BUCKETS: &[f64] = &[
    0.000_01, 0.000_025, 0.000_05, 0.000_1, 0.000_25, 0.000_5, 0.001, 0.002, 0.003, 0.005, 0.007_5,
    0.01, 0.015, 0.025, 0.035, 0.05, 0.075, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0,
];
