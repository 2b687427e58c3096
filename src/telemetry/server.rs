//! A ready-made Prometheus endpoint.

use super::histograms::{DURATION_BUCKETS, HISTOGRAMS};
use crate::sigpipe;
use metrics_exporter_prometheus::{ExporterFuture, Matcher, PrometheusBuilder};
use std::{error::Error, io, net::SocketAddr, sync::mpsc, thread};
use tokio::runtime::{Builder, Runtime};

/// Installs a Prometheus recorder for the whole process, and serves it at `http://ADDRESS/metrics`
/// until the process ends. Call it once, before starting an engine.
///
/// Fails if the address can't be bound or the process already has a recorder. The address is
/// then left free.
///
/// ```no_run
/// ninegrid::telemetry::serve(([127, 0, 0, 1], 9464).into())?;
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn serve(address: SocketAddr) -> io::Result<()> {
    let (report, outcome) = mpsc::sync_channel(1);
    // A runtime of its own, which outlives any of the caller's.
    let run = move || match install(address) {
        Ok((runtime, exporter)) => {
            let _ = report.send(Ok(()));
            if let Err(error) = runtime.block_on(exporter) {
                tracing::error!(?error, "the metrics endpoint stopped");
            }
        }
        Err(error) => _ = report.send(Err(error.to_string())),
    };
    thread::Builder::new().name("ninegrid-metrics".into()).spawn(run)?;
    let outcome = outcome.recv().unwrap_or_else(|_| Err("the exporter panicked".into()));
    outcome.map_err(|cause| io::Error::other(format!("can't serve metrics on {address}: {cause}")))
}

/// The exporter's own `install` keeps listening after it has failed to set the recorder.
fn install(address: SocketAddr) -> Result<(Runtime, ExporterFuture), Box<dyn Error>> {
    sigpipe::block_on_this_thread()?;
    let mut builder = PrometheusBuilder::new().with_http_listener(address);
    for &name in HISTOGRAMS {
        builder = builder.set_buckets_for_metric(Matcher::Full(name.into()), DURATION_BUCKETS)?;
    }
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let (recorder, exporter) = runtime.block_on(async { builder.build() })?;
    metrics::set_global_recorder(recorder)?;
    Ok((runtime, exporter))
}
