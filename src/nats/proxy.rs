//! The actor that stands in for a band on a host. It takes the same calls, and fails the same way:
//! by dropping their replies.

use super::{
    ending::Ending,
    line::{Line, Outlet},
    soundness::{Examiner, Expectation},
    tenant::Response,
    wire,
};
use crate::{
    actors::{BandCall, BandRef, BandReply, Local, announce},
    band::protocol::Request,
};
use ractor::ActorProcessingErr;
use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
};
use tokio::sync::oneshot;

struct Waiting {
    reply: oneshot::Sender<BandReply>,
    expectation: Expectation,
    emptied: Request,
}

/// The calls that wait for answers, in order, or `None` once no more will come.
struct Queue(Mutex<Option<VecDeque<Waiting>>>);

impl Queue {
    fn with<R>(&self, work: impl FnOnce(&mut Option<VecDeque<Waiting>>) -> R) -> R {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[derive(Clone)]
pub(super) struct Proxy {
    pub engine: String,
    pub band: usize,
}

pub(super) struct Writer {
    outlet: Outlet,
    examiner: Examiner,
    queue: Arc<Queue>,
}

#[ractor::actor(message = Local<BandCall>, state = Writer, arguments = (Line, Examiner))]
impl Proxy {
    async fn pre_start(
        &self,
        _: BandRef,
        arguments: (Line, Examiner),
    ) -> Result<Writer, ActorProcessingErr> {
        let (line, examiner) = arguments;
        let queue = Arc::new(Queue(Mutex::new(Some(VecDeque::new()))));
        let writer = Writer { outlet: line.outlet.clone(), examiner, queue: queue.clone() };
        tokio::spawn(Reader { proxy: self.clone(), line, queue }.run());
        Ok(writer)
    }

    async fn handle(
        &self,
        _: BandRef,
        call: Local<BandCall>,
        writer: &mut Writer,
    ) -> Result<(), ActorProcessingErr> {
        let Local(BandCall { request, reply }) = call;
        let (message, expectation) = (wire::pack(&request), writer.examiner.expect(&request));
        let waiting = Waiting {
            reply,
            expectation,
            emptied: Request { updates: request.updates.recycled(), ..Request::default() },
        };
        if writer.queue.with(|queue| queue.as_mut().map(|queue| queue.push_back(waiting))).is_some()
        {
            writer.outlet.send(message);
        }
        Ok(())
    }
}

/// Runs until the life ends.
struct Reader {
    proxy: Proxy,
    line: Line,
    queue: Arc<Queue>,
}

impl Reader {
    async fn run(mut self) {
        // The ending is known before any reply is dropped, as that makes the coordinator ask for it.
        while let Ok(message) = self.line.receive().await {
            let (outcome, took) = match wire::unpack(&message).and_then(Response::open) {
                Ok(response) => response,
                Err(ending) => return self.line.outlet.end(ending),
            };
            let is_met = |queue: &mut Option<VecDeque<Waiting>>| {
                Some(queue.as_ref()?.front()?.expectation.is_met_by(&outcome))
            };
            if self.queue.with(is_met) != Some(true) {
                return self.line.outlet.end(Ending::Nonsense);
            }
            announce(&self.proxy.engine, self.proxy.band, &outcome);
            if let Some(waiting) = self.queue.with(|queue| queue.as_mut()?.pop_front()) {
                let _ = waiting.reply.send(BandReply { outcome, took, emptied: waiting.emptied });
            }
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.line.outlet.end(Ending::Panicked);
        }
        self.queue.with(Option::take);
    }
}
