//! A ready-made Prometheus endpoint.

use super::{DURATION_BUCKETS, HISTOGRAMS};
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder};
use std::{io, net::SocketAddr};

/// Installs a Prometheus recorder for the whole process, and serves it at `http://ADDRESS/metrics`
/// until the process ends. Call it once, before starting an engine.
///
/// Fails if the address can't be bound or the process already has a recorder.
///
/// ```no_run
/// ninegrid::telemetry::serve(([127, 0, 0, 1], 9464).into())?;
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn serve(address: SocketAddr) -> io::Result<()> {
    let install = move || {
        let mut builder = PrometheusBuilder::new().with_http_listener(address);
        for &name in HISTOGRAMS {
            builder =
                builder.set_buckets_for_metric(Matcher::Full(name.into()), DURATION_BUCKETS)?;
        }
        builder.install()
    };
    // Away from any runtime of the caller's, the exporter starts its own, which outlives theirs.
    let installed = std::thread::Builder::new().spawn(install)?.join();
    let refuse = |cause: &dyn std::fmt::Display| {
        io::Error::other(format!("can't serve metrics on {address}: {cause}"))
    };
    installed.map_err(|_| refuse(&"the exporter panicked"))?.map_err(|error| refuse(&error))
}
