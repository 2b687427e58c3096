//! A band on a host. It lives as long as its connection, and a panic ends only that.

use super::{
    connection::Connection, ending::Ending, host_metrics::HostMetrics, replica::Replica, wire,
};
use std::{convert::Infallible, sync::Arc, time::Instant};

pub(super) async fn run(mut connection: Connection, metrics: Arc<HostMetrics>) {
    let Err(ending) = serve(&mut connection, &metrics).await;
    match ending {
        Ending::Freed | Ending::ShutDown => tracing::debug!("freed a band"),
        cause => tracing::warn!(%cause, "freed a band"),
    }
    connection.sender.end(ending);
}

async fn serve(connection: &mut Connection, metrics: &HostMetrics) -> Result<Infallible, Ending> {
    let opening = wire::unpack(&connection.receive().await?)?;
    let _counted = metrics.count_band();
    let mut replica = Replica::new(opening);
    loop {
        let message = connection.receive().await?;
        let mut steps = &message[..];
        while !steps.is_empty() {
            let started = Instant::now();
            let response = replica.obey(wire::take(&mut steps)?)?;
            let response = response.as_ref().map(wire::pack);
            metrics.record(|series| series.busy_seconds.increment(started.elapsed()));
            if let Some(response) = response {
                metrics.record(|series| series.requests.increment(1));
                connection.sender.send(response);
            }
        }
    }
}
