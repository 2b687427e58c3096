//! One life of a band on a host. Its first message is an [`Opening`], and each later one a request.

use super::{ending::Ending, line::Line, packing::PackedPage, wire};
use crate::{
    actors::{BandActor, BandCall, BandRef, BandReply, Local},
    band::protocol::{Answer, Outcome, Request, Task},
    model::config::Config,
};
use metrics::{Counter, Gauge};
use ractor::Actor;
use serde::{Deserialize, Serialize};
use std::{
    convert::Infallible,
    mem,
    time::{Duration, Instant},
};
use tokio::sync::oneshot;

/// Which band of which world this is to be.
#[derive(Serialize, Deserialize)]
pub(super) struct Opening {
    pub number: usize,
    pub config: Config,
}

/// What goes back for each request.
#[derive(Serialize, Deserialize)]
pub(super) struct Response {
    outcome: Outcome,
    /// That of its report, if it has one.
    page: PackedPage,
    /// With the decoding, which the band's core pays for too.
    took_ns: u64,
}

impl Response {
    fn new(outcome: Outcome, took: Duration) -> Self {
        let page = match &outcome.0 {
            Answer::Report(report) => PackedPage::new(&report.page),
            _ => PackedPage::default(),
        };
        Self { outcome, page, took_ns: took.as_nanos() as u64 }
    }

    pub fn open(self) -> Result<(Outcome, Duration), Ending> {
        let Self { mut outcome, page, took_ns } = self;
        if let Answer::Report(report) = &mut outcome.0 {
            report.page = page.unpack().ok_or(Ending::Nonsense)?;
        }
        Ok((outcome, Duration::from_nanos(took_ns)))
    }
}

#[derive(Clone)]
pub(super) struct Workload {
    pub bands: Gauge,
    pub requests: Counter,
    pub busy_seconds: Gauge,
}

pub(super) async fn run(mut line: Line, workload: Workload) {
    let Err(ending) = live(&mut line, &workload).await;
    match ending {
        Ending::Freed | Ending::ShutDown => tracing::debug!("freed a band"),
        cause => tracing::warn!(%cause, "freed a band"),
    }
    line.outlet.end(ending);
}

async fn live(line: &mut Line, workload: &Workload) -> Result<Infallible, Ending> {
    let Opening { number, config } = wire::unpack(&line.receive().await?)?;
    let (band, task) =
        Actor::spawn(None, BandActor { config, number }, ()).await.map_err(|_| Ending::Panicked)?;
    workload.bands.increment(1);
    let ending = serve(line, &band, workload).await;
    band.stop(None);
    let _ = task.await;
    workload.bands.decrement(1);
    ending
}

async fn serve(line: &mut Line, band: &BandRef, workload: &Workload) -> Result<Infallible, Ending> {
    let mut last_report = Box::default();
    loop {
        let message = line.receive().await?;
        let started = Instant::now();
        let mut request: Request = wire::unpack(&message)?;
        let decoding = started.elapsed();
        if let Task::Tick { spare, .. } = &mut request.task {
            mem::swap(spare, &mut last_report);
        }
        let (reply, replied) = oneshot::channel();
        band.cast(Local(BandCall { request, reply })).map_err(|_| Ending::Panicked)?;
        let BandReply { outcome, took, .. } = replied.await.map_err(|_| Ending::Panicked)?;

        let (started, took) = (Instant::now(), decoding + took);
        let response = Response::new(outcome, took);
        let message = wire::pack(&response);
        workload.requests.increment(1);
        workload.busy_seconds.increment(took + started.elapsed());
        line.outlet.send(message);
        if let Answer::Report(report) = response.outcome.0 {
            last_report = report;
        }
    }
}
