//! A distribution of times.

use hdrhistogram::Histogram;
use std::time::Duration;

pub fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

/// An HDR histogram of nanoseconds, exact to three digits. It grows with the longest time, not with
/// their number.
pub struct Latencies {
    histogram: Histogram<u64>,
    longest: Duration,
}

impl Default for Latencies {
    fn default() -> Self {
        let histogram = Histogram::new(3).expect("three digits are allowed");
        Self { histogram, longest: Duration::ZERO }
    }
}

impl Latencies {
    pub fn record(&mut self, time: Duration) {
        self.histogram.record(time.as_nanos() as u64).expect("the histogram grows to fit");
        self.longest = self.longest.max(time);
    }

    pub fn add(&mut self, other: &Self) {
        self.histogram.add(&other.histogram).expect("the histogram grows to fit");
        self.longest = self.longest.max(other.longest);
    }

    pub fn len(&self) -> u64 {
        self.histogram.len()
    }

    /// The time that this share of all stayed within, or 0 if there are none.
    pub fn quantile_ms(&self, share: f64) -> f64 {
        let rounded_up = Duration::from_nanos(self.histogram.value_at_quantile(share));
        milliseconds(rounded_up.min(self.longest))
    }
}
