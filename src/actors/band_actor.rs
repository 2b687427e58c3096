//! The actor around a band.

use crate::{
    band::{
        Band,
        protocol::{Outcome, Request, Updates},
    },
    model::rules::Rules,
};
use ractor::{Actor, ActorProcessingErr, ActorRef};
use std::time::{Duration, Instant};
use tokio::sync::oneshot;

/// A request and the way back. A band that fails drops `reply`, which is how the coordinator finds
/// out. So no answer can be late, or be taken for another's.
pub(crate) struct BandCall {
    pub request: Request,
    pub reply: oneshot::Sender<BandReply>,
}

pub(crate) struct BandReply {
    pub outcome: Outcome,
    pub took: Duration,
    /// The request's emptied buffers, for reuse.
    pub spare: Updates,
}

pub(crate) struct BandActor;

impl Actor for BandActor {
    type Msg = BandCall;
    type State = Band;
    type Arguments = Rules;

    async fn pre_start(
        &self,
        _: ActorRef<BandCall>,
        rules: Rules,
    ) -> Result<Band, ActorProcessingErr> {
        Ok(Band::new(rules))
    }

    async fn handle(
        &self,
        _: ActorRef<BandCall>,
        call: BandCall,
        band: &mut Band,
    ) -> Result<(), ActorProcessingErr> {
        let (started, Request { updates, task }) = (Instant::now(), call.request);
        let outcome = tracing::trace_span!("band").in_scope(|| band.handle(&updates, task));
        // The coordinator has stopped listening only if it has given this band up.
        let _ = call.reply.send(BandReply {
            outcome,
            took: started.elapsed(),
            spare: updates.recycled(),
        });
        Ok(())
    }
}
