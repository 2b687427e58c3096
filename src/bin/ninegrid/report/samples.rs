//! Distributions of counts and of times.

use hdrhistogram::Histogram;
use indicatif::HumanCount;
use serde::{Serialize, Serializer};
use std::{fmt, time::Duration};

/// The name and the share of each percentile that is given of a time.
pub const PERCENTILES: [(&str, f64); 4] = [("p50", 0.5), ("p90", 0.9), ("p99", 0.99), ("max", 1.0)];

pub fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

/// An HDR histogram, exact to three digits. It grows with the largest value, not with their number.
#[derive(Clone)]
pub struct Samples {
    histogram: Histogram<u64>,
    most: u64,
}

impl Default for Samples {
    fn default() -> Self {
        Self { histogram: Histogram::new(3).expect("three digits are allowed"), most: 0 }
    }
}

impl Samples {
    pub fn record(&mut self, value: u64, times: u64) {
        // The histogram can grow no further than this.
        let held = value.min(u64::MAX / 4);
        self.histogram.record_n(held, times).expect("the histogram grows to fit");
        self.most = self.most.max(value);
    }

    /// The value that this share of all stayed within, or 0 if there are none.
    fn quantile(&self, share: f64) -> u64 {
        self.histogram.value_at_quantile(share).min(self.most)
    }
}

impl Serialize for Samples {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let [p50, p99] = [0.5, 0.99].map(|share| self.quantile(share));
        to.collect_map([("p50", p50), ("p99", p99), ("max", self.most)])
    }
}

impl fmt::Display for Samples {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [p50, p99] = [0.5, 0.99].map(|share| HumanCount(self.quantile(share)));
        write!(f, "median {p50}, p99 {p99}, most {}", HumanCount(self.most))
    }
}

/// Times, which are kept in nanoseconds and given in milliseconds.
#[derive(Clone, Default)]
pub struct Latencies(Samples);

impl Latencies {
    pub fn record(&mut self, time: Duration) {
        self.0.record(time.as_nanos() as u64, 1);
    }

    pub fn add(&mut self, Self(other): &Self) {
        self.0.histogram.add(&other.histogram).expect("the histogram grows to fit");
        self.0.most = self.0.most.max(other.most);
    }

    pub fn len(&self) -> u64 {
        self.0.histogram.len()
    }

    pub fn quantile_ms(&self, share: f64) -> f64 {
        milliseconds(Duration::from_nanos(self.0.quantile(share)))
    }
}

impl Serialize for Latencies {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(PERCENTILES.map(|(name, share)| (name, self.quantile_ms(share))))
    }
}
