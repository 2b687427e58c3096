//! The actor around a band.

use super::local::Local;
use crate::{
    band::{
        Band,
        protocol::{Answer, Outcome, Request},
    },
    model::config::Config,
};
use fearless_simd::Level;
use ractor::{ActorProcessingErr, ActorRef};
use std::time::{Duration, Instant};
use tokio::sync::oneshot;

/// A band's actor, or one that stands in for a band elsewhere.
pub(crate) type BandRef = ActorRef<Local<BandCall>>;

/// A request and the way back. A band that fails drops `reply`, which is how the coordinator finds
/// out. So no answer can be late, or be taken for another's.
pub(crate) struct BandCall {
    pub request: Request,
    pub reply: oneshot::Sender<BandReply>,
}

pub(crate) struct BandReply {
    pub outcome: Outcome,
    pub took: Duration,
}

/// Logs that a band has its part of a tick, before the coordinator hears of it.
pub(crate) fn announce(engine: &str, band: usize, Outcome(answer): &Outcome) {
    if let Answer::Ticked(report) = answer {
        let events = report.summary.counts.leaves + report.summary.counts.limited();
        tracing::trace!(target: "ninegrid::band", engine, band, events, "a band has worked out its part of a tick");
    }
}

pub(super) fn serve(band: &mut Band, request: Request, config: &Config) -> BandReply {
    let (started, number) = (Instant::now(), request.band);
    let outcome = tracing::trace_span!("band").in_scope(|| band.handle(request));
    announce(&config.engine.name, number, &outcome);
    BandReply { outcome, took: started.elapsed() }
}

pub(crate) struct BandActor {
    pub config: Config,
}

#[ractor::actor(message = Local<BandCall>, state = Band, arguments = ())]
impl BandActor {
    async fn pre_start(&self, _: BandRef, _: ()) -> Result<Band, ActorProcessingErr> {
        Ok(Band::new(Level::new()))
    }

    async fn handle(
        &self,
        _: BandRef,
        call: Local<BandCall>,
        band: &mut Band,
    ) -> Result<(), ActorProcessingErr> {
        let Local(BandCall { request, reply }) = call;
        // The coordinator has stopped listening only if it has given this band up.
        let _ = reply.send(serve(band, request, &self.config));
        Ok(())
    }
}
