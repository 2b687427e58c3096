//! The actor that stands in for a band on a host. It takes the same calls, and fails the same way:
//! by dropping their replies.

use super::{
    line::{Line, Outlet},
    soundness::{Examiner, Expectation},
    tenant::Answer,
    wire::{self, Ending},
};
use crate::{
    actors::{BandCall, BandReply},
    band::protocol::Updates,
};
use ractor::{Actor, ActorProcessingErr, ActorRef};
use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};
use tokio::sync::oneshot;

struct Waiting {
    reply: oneshot::Sender<BandReply>,
    expectation: Expectation,
    spare: Updates,
}

/// The calls that wait for answers, in order, or `None` once no more will come.
struct Queue(Mutex<Option<VecDeque<Waiting>>>);

impl Queue {
    fn with<R>(&self, work: impl FnOnce(&mut Option<VecDeque<Waiting>>) -> R) -> R {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

pub(super) struct Proxy;

pub(super) struct Writer {
    outlet: Outlet,
    examiner: Examiner,
    queue: Arc<Queue>,
}

impl Actor for Proxy {
    type Msg = BandCall;
    type State = Writer;
    type Arguments = (Line, Examiner);

    async fn pre_start(
        &self,
        _: ActorRef<BandCall>,
        (line, examiner): Self::Arguments,
    ) -> Result<Writer, ActorProcessingErr> {
        let queue = Arc::new(Queue(Mutex::new(Some(VecDeque::new()))));
        let writer = Writer { outlet: line.outlet.clone(), examiner, queue: queue.clone() };
        tokio::spawn(Reader { line, queue }.run());
        Ok(writer)
    }

    async fn handle(
        &self,
        _: ActorRef<BandCall>,
        BandCall { request, reply }: BandCall,
        writer: &mut Writer,
    ) -> Result<(), ActorProcessingErr> {
        let (message, expectation) = (wire::pack(&request), writer.examiner.expect(&request));
        let waiting = Waiting { reply, expectation, spare: request.updates.recycled() };
        if writer.queue.with(|queue| queue.as_mut().map(|queue| queue.push_back(waiting))).is_some()
        {
            writer.outlet.send(message);
        }
        Ok(())
    }
}

/// Runs until the life ends.
struct Reader {
    line: Line,
    queue: Arc<Queue>,
}

impl Reader {
    async fn run(mut self) {
        // The ending is known before any reply is dropped, as that makes the coordinator ask for it.
        while let Ok(message) = self.line.receive().await {
            let Ok(Answer { outcome, took_ns }) = wire::unpack(&message) else {
                return self.line.outlet.end(Ending::Undecodable);
            };
            let next = self.queue.with(|queue| Some(queue.as_ref()?.front()?.expectation));
            if !next.is_some_and(|expectation| expectation.is_met_by(&outcome)) {
                return self.line.outlet.end(Ending::Nonsense);
            }
            if let Some(waiting) = self.queue.with(|queue| queue.as_mut()?.pop_front()) {
                let took = Duration::from_nanos(took_ns);
                let _ = waiting.reply.send(BandReply { outcome, took, spare: waiting.spare });
            }
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.queue.with(Option::take);
    }
}
