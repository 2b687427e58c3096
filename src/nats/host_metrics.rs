//! Ties a host to a recorder, which may be installed after the host has started.

use crate::telemetry::RecorderId;
use metrics::{Counter, Gauge, counter, describe_counter, describe_gauge, gauge};
use std::sync::{
    OnceLock,
    atomic::{AtomicI32, Ordering::Relaxed},
};

pub(super) struct HostMetrics {
    host: String,
    series: OnceLock<HostSeries>,
    /// The change in the number of bands that no recorder has been told of.
    untold_bands: AtomicI32,
}

pub(super) struct HostSeries {
    pub received_bytes: Counter,
    pub sent_bytes: Counter,
    pub refused_messages: Counter,
    pub requests: Counter,
    pub busy_seconds: Gauge,
    bands: Gauge,
}

/// A band counts until this is dropped.
pub(super) struct CountedBand<'a>(&'a HostMetrics);

impl HostMetrics {
    pub fn new(host: &str) -> Self {
        let metrics = Self { host: host.into(), series: OnceLock::new(), untold_bands: 0.into() };
        metrics.refresh();
        metrics
    }

    /// While there is no recorder, this only looks for one.
    pub fn record(&self, write: impl FnOnce(&HostSeries)) {
        if self.series.get().is_some() || RecorderId::current().is_some() {
            write(self.series.get_or_init(|| HostSeries::register(&self.host)));
        }
    }

    /// Brings the recorder, if there is one by now, up to date.
    pub fn refresh(&self) {
        self.record(|series| series.bands.increment(self.untold_bands.swap(0, Relaxed)));
    }

    pub fn count_band(&self) -> CountedBand<'_> {
        self.add_bands(1);
        CountedBand(self)
    }

    fn add_bands(&self, change: i32) {
        self.untold_bands.fetch_add(change, Relaxed);
        self.refresh();
    }
}

impl Drop for CountedBand<'_> {
    fn drop(&mut self) {
        self.0.add_bands(-1);
    }
}

impl HostSeries {
    fn register(host: &str) -> Self {
        let labels = [("host", host.to_owned())];
        let counter = |name: &'static str, help: &'static str| {
            describe_counter!(name, help);
            counter!(name, &labels)
        };
        let gauge = |name: &'static str, help: &'static str| {
            describe_gauge!(name, help);
            gauge!(name, &labels)
        };
        Self {
            received_bytes: counter(
                "ninegrid_host_received_bytes_total",
                "Bytes of the NATS messages that the host received.",
            ),
            sent_bytes: counter(
                "ninegrid_host_sent_bytes_total",
                "Bytes of the NATS messages that the host sent.",
            ),
            refused_messages: counter(
                "ninegrid_host_refused_messages_total",
                "Messages that could not be decoded, or were of another protocol version.",
            ),
            requests: counter(
                "ninegrid_host_requests_total",
                "Requests that the host's bands answered.",
            ),
            busy_seconds: gauge(
                "ninegrid_host_busy_seconds",
                "Time the host's bands have worked, decoding and encoding included. Only rises.",
            ),
            bands: gauge("ninegrid_host_bands", "Bands that the host runs, for all worlds."),
        }
    }
}
