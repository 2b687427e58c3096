//! A band on a host. It lives as long as its connection.

use super::{
    connection::Connection,
    contents::{Opening, Response, SpareReport},
    ending::Ending,
    wire,
};
use crate::actors::{BandActor, BandCall, BandRef, BandReply, Local};
use metrics::{Counter, Gauge};
use ractor::Actor;
use std::{convert::Infallible, time::Instant};
use tokio::sync::oneshot;

#[derive(Clone)]
pub(super) struct Workload {
    pub bands: Gauge,
    pub requests: Counter,
    pub busy_seconds: Gauge,
}

pub(super) async fn run(mut connection: Connection, workload: Workload) {
    let Err(ending) = run_actor(&mut connection, &workload).await;
    match ending {
        Ending::Freed | Ending::ShutDown => tracing::debug!("freed a band"),
        cause => tracing::warn!(%cause, "freed a band"),
    }
    connection.sender.end(ending);
}

async fn run_actor(connection: &mut Connection, workload: &Workload) -> Result<Infallible, Ending> {
    let Opening { number, config } = wire::unpack(&connection.receive().await?)?;
    let (band, task) =
        Actor::spawn(None, BandActor { config, number }, ()).await.map_err(|_| Ending::Panicked)?;
    workload.bands.increment(1);
    let ending = answer_requests(connection, &band, workload).await;
    band.stop(None);
    let _ = task.await;
    workload.bands.decrement(1);
    ending
}

async fn answer_requests(
    connection: &mut Connection,
    band: &BandRef,
    workload: &Workload,
) -> Result<Infallible, Ending> {
    let mut spare = SpareReport::default();
    loop {
        let message = connection.receive().await?;
        let started = Instant::now();
        let mut request = wire::unpack(&message)?;
        let decoding = started.elapsed();

        spare.lend_to(&mut request);
        let (reply, replied) = oneshot::channel();
        band.cast(Local(BandCall { request, reply })).map_err(|_| Ending::Panicked)?;
        let BandReply { outcome, took, .. } = replied.await.map_err(|_| Ending::Panicked)?;

        let encoding = Instant::now();
        let response = Response::new(outcome, decoding + took);
        let message = wire::pack(&response);
        workload.requests.increment(1);
        workload.busy_seconds.increment(decoding + took + encoding.elapsed());
        connection.sender.send(message);
        spare.take_from(response);
    }
}
