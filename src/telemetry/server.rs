//! A ready-made Prometheus endpoint.

use super::histograms::{DURATION_BUCKETS, HISTOGRAMS};
use crate::sigpipe;
use hyper::{
    Request, Response, body::Incoming, header::CONTENT_TYPE, server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder, PrometheusHandle};
use std::{error::Error, future, io, net::SocketAddr, sync::mpsc, thread, time::Duration};
use tokio::{
    net::{TcpListener, TcpStream},
    runtime::{Builder, Runtime},
    task::JoinSet,
    time::{sleep, timeout},
};

/// Each takes one of the game's descriptors. More wait to be accepted.
const MAX_CONNECTIONS: usize = 32;
const CONNECTION_DEADLINE: Duration = Duration::from_secs(30);
/// What makes accepting fail, such as a lack of descriptors, would make it fail again at once.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// Without upkeep, the histograms' samples pile up between scrapes.
const UPKEEP_PERIOD: Duration = Duration::from_secs(5);

/// Installs a Prometheus recorder for the whole process, and serves it at `http://ADDRESS/metrics`
/// until the process ends. Call it once.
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
        Ok((runtime, listener, recorder)) => {
            let _ = report.send(Ok(()));
            runtime.spawn(keep_up(recorder.clone()));
            runtime.block_on(accept(listener, recorder));
        }
        Err(error) => _ = report.send(Err(error.to_string())),
    };
    thread::Builder::new().name("ninegrid-metrics".into()).spawn(run)?;
    let outcome = outcome.recv().unwrap_or_else(|_| Err("the exporter panicked".into()));
    outcome.map_err(|cause| io::Error::other(format!("can't serve metrics on {address}: {cause}")))
}

fn install(
    address: SocketAddr,
) -> Result<(Runtime, TcpListener, PrometheusHandle), Box<dyn Error>> {
    sigpipe::block_on_this_thread()?;
    let mut builder = PrometheusBuilder::new();
    for &name in HISTOGRAMS {
        builder = builder.set_buckets_for_metric(Matcher::Full(name.into()), DURATION_BUCKETS)?;
    }
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let listener = runtime.block_on(TcpListener::bind(address))?;
    Ok((runtime, listener, builder.install_recorder()?))
}

async fn keep_up(recorder: PrometheusHandle) {
    loop {
        sleep(UPKEEP_PERIOD).await;
        recorder.run_upkeep();
    }
}

/// The exporter has a listener of its own, but that retries without a pause and logs every try.
async fn accept(listener: TcpListener, recorder: PrometheusHandle) {
    let (mut connections, mut is_failing) = (JoinSet::new(), false);
    loop {
        if connections.len() == MAX_CONNECTIONS {
            connections.join_next().await;
        }
        match listener.accept().await {
            Ok((stream, _)) => {
                is_failing = false;
                connections.spawn(timeout(CONNECTION_DEADLINE, answer(stream, recorder.clone())));
            }
            Err(error) => {
                if !is_failing {
                    tracing::warn!(%error, "the metrics endpoint can't accept a scrape, and keeps trying");
                }
                is_failing = true;
                sleep(PAUSE_AFTER_FAILURE).await;
            }
        }
    }
}

async fn answer(stream: TcpStream, recorder: PrometheusHandle) {
    let page = service_fn(|request: Request<Incoming>| {
        let text = if request.uri().path() == "/health" { "OK".into() } else { recorder.render() };
        future::ready(Response::builder().header(CONTENT_TYPE, "text/plain").body(text))
    });
    let served =
        http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), page);
    if let Err(error) = served.await {
        tracing::debug!(%error, "a scrape failed");
    }
}
