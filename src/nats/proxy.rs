//! The actor that stands in for a band on a host. It takes the same calls, and fails the same way:
//! by dropping their replies.

use super::{
    connection::{Connection, ConnectionSender},
    contents::{Response, emptied},
    ending::Ending,
    soundness::{Examiner, Expectation},
    wire,
};
use crate::{
    actors::{BandCall, BandRef, BandReply, Local, announce},
    band::protocol::Request,
};
use ractor::ActorProcessingErr;
use std::{collections::VecDeque, sync::mpsc};
use tokio::sync::oneshot;

struct SentCall {
    reply: oneshot::Sender<BandReply>,
    expectation: Expectation,
    emptied: Request,
}

#[derive(Clone)]
pub(super) struct Proxy {
    pub engine: String,
    pub band: usize,
}

pub(super) struct RequestWriter {
    sender: ConnectionSender,
    examiner: Examiner,
    /// The coordinator leaves only a few calls unanswered, and that bounds this.
    sent_calls: mpsc::Sender<SentCall>,
}

#[ractor::actor(message = Local<BandCall>, state = RequestWriter, arguments = (Connection, Examiner))]
impl Proxy {
    async fn pre_start(
        &self,
        _: BandRef,
        arguments: (Connection, Examiner),
    ) -> Result<RequestWriter, ActorProcessingErr> {
        let (connection, examiner) = arguments;
        let (sent_calls, new_calls) = mpsc::channel();
        let writer = RequestWriter { sender: connection.sender.clone(), examiner, sent_calls };
        let reader =
            ResponseReader { connection, proxy: self.clone(), new_calls, calls: VecDeque::new() };
        tokio::spawn(reader.run());
        Ok(writer)
    }

    async fn handle(
        &self,
        _: BandRef,
        call: Local<BandCall>,
        writer: &mut RequestWriter,
    ) -> Result<(), ActorProcessingErr> {
        let Local(BandCall { request, reply }) = call;
        let message = wire::pack(&request);
        let expectation = writer.examiner.expect(&request);
        let call = SentCall { reply, expectation, emptied: emptied(request) };
        if writer.sent_calls.send(call).is_ok() {
            writer.sender.send(message);
        }
        Ok(())
    }
}

/// A dropped reply makes the coordinator ask why the connection ended. So `connection` is the first
/// field, and a call stays in `calls` until it is answered, even through a panic.
struct ResponseReader {
    connection: Connection,
    proxy: Proxy,
    new_calls: mpsc::Receiver<SentCall>,
    calls: VecDeque<SentCall>,
}

impl ResponseReader {
    async fn run(mut self) {
        loop {
            let message = self.connection.receive().await;
            if let Err(ending) = message.and_then(|message| self.answer_oldest_call(&message)) {
                return self.connection.sender.end(ending);
            }
        }
    }

    fn answer_oldest_call(&mut self, message: &[u8]) -> Result<(), Ending> {
        let (outcome, took) = wire::unpack::<Response>(message)?.open()?;
        self.calls.extend(self.new_calls.try_iter());
        if !self.calls.front().is_some_and(|call| call.expectation.is_met_by(&outcome)) {
            return Err(Ending::Nonsense);
        }
        announce(&self.proxy.engine, self.proxy.band, &outcome);
        if let Some(SentCall { reply, emptied, .. }) = self.calls.pop_front() {
            let _ = reply.send(BandReply { outcome, took, emptied });
        }
        Ok(())
    }
}
