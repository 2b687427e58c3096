//! The actor around a band.

use super::local::Local;
use crate::band::{
    Band,
    protocol::{Answer, Outcome, Request, Task},
};
use fearless_simd::Level;
use ractor::{ActorProcessingErr, ActorRef};
use std::{
    pin::Pin,
    time::{Duration, Instant},
};
use tokio::sync::oneshot;

pub(super) type BandRef = ActorRef<Local<BandCall>>;

/// A request and the way back. A band that fails drops `reply`, which is how the coordinator finds
/// out. So no answer can be late, or be taken for another's.
pub(super) struct BandCall {
    pub request: Request,
    pub reply: oneshot::Sender<BandReply>,
}

pub(crate) struct BandReply {
    pub outcome: Outcome,
    pub took: Duration,
}

/// A band on another machine. It only scouts and ticks: its actor files and searches by itself, as the
/// world is at hand, so no query waits for the network.
pub(crate) trait RemoteBand: Send {
    /// Gives `None` if the band is lost.
    fn ask(&mut self, request: Request) -> Asking<'_>;
}

pub(crate) type Asking<'a> = Pin<Box<dyn Future<Output = Option<BandReply>> + Send + 'a>>;

/// Logs that a band has its part of a tick, before the coordinator hears of it.
fn announce(engine: &str, band: usize, Outcome(answer): &Outcome) {
    if let Answer::Ticked(report) = answer {
        let events = report.summary.counts.leaves + report.summary.counts.limited();
        tracing::trace!(target: "ninegrid::band", engine, band, events, "a band has worked out its part of a tick");
    }
}

pub(super) fn serve(band: &mut Band, request: Request, engine: &str) -> BandReply {
    let (started, number) = (Instant::now(), request.band);
    let outcome = tracing::trace_span!("band").in_scope(|| band.handle(request));
    announce(engine, number, &outcome);
    BandReply { outcome, took: started.elapsed() }
}

pub(super) struct BandActor {
    pub engine: String,
}

type Remote = Option<Box<dyn RemoteBand>>;

pub(super) struct State {
    band: Band,
    remote: Remote,
}

#[ractor::actor(message = Local<BandCall>, state = State, arguments = Remote)]
impl BandActor {
    async fn pre_start(&self, _: BandRef, remote: Remote) -> Result<State, ActorProcessingErr> {
        Ok(State { band: Band::new(Level::new()), remote })
    }

    #[ractor::message(Local(call))]
    async fn answer(&self, call: BandCall, state: &mut State) {
        let BandCall { request, reply } = call;
        let number = request.band;
        let answer = match &mut state.remote {
            Some(remote) if matches!(request.task, Task::Scout { .. } | Task::Tick { .. }) => {
                let Some(answer) = remote.ask(request).await else { return };
                announce(&self.engine, number, &answer.outcome);
                answer
            }
            _ => serve(&mut state.band, request, &self.engine),
        };
        // The coordinator has stopped listening only if it has given this band up.
        let _ = reply.send(answer);
    }
}
