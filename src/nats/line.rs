//! How the threads that work talk to the one that has the network.

use super::{
    ending::Ending,
    pipe::MAX_WAITING_MESSAGES,
    wire::{Life, NodeId},
};
use bytes::Bytes;
use std::sync::{Arc, OnceLock};
use tokio::sync::mpsc;

pub(super) enum Order {
    Open { life: Life, host: NodeId, deadline_ms: u32, line: LineEnd },
    Send(Life, Bytes),
    End(Life, Ending),
}

/// A node's mailbox. Each life's unanswered requests are few, and that bounds it.
#[derive(Clone)]
pub(super) struct Orders(mpsc::UnboundedSender<Order>);

impl Orders {
    pub fn new() -> (Self, mpsc::UnboundedReceiver<Order>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self(sender), receiver)
    }

    /// Starts a life on a host.
    pub fn open(&self, host: NodeId, deadline_ms: u32) -> Line {
        let life = Life::random();
        let (line, end) = self.line(life);
        self.give(Order::Open { life, host, deadline_ms, line: end });
        line
    }

    pub fn line(&self, life: Life) -> (Line, LineEnd) {
        let (inbox, messages) = mpsc::channel(MAX_WAITING_MESSAGES);
        let ending = Arc::new(OnceLock::new());
        let outlet = Outlet { life, orders: self.clone(), ending: ending.clone() };
        (Line { outlet, messages }, LineEnd { inbox, ending })
    }

    /// A node that has gone has closed every line, which is how their holders find out.
    fn give(&self, order: Order) {
        let _ = self.0.send(order);
    }
}

/// One life, as the side that does its work holds it. Dropping it ends the life.
pub(super) struct Line {
    pub outlet: Outlet,
    messages: mpsc::Receiver<Vec<u8>>,
}

impl Line {
    pub async fn receive(&mut self) -> Result<Vec<u8>, Ending> {
        let message = self.messages.recv().await;
        self.outlet.ending().map_or(message.ok_or(Ending::ShutDown), Err)
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.outlet.end(Ending::Freed);
    }
}

#[derive(Clone)]
pub(super) struct Outlet {
    life: Life,
    orders: Orders,
    ending: Arc<OnceLock<Ending>>,
}

impl Outlet {
    pub fn send(&self, message: Bytes) {
        self.orders.give(Order::Send(self.life, message));
    }

    /// Only a life's first ending counts.
    pub fn end(&self, ending: Ending) {
        if self.ending.set(ending).is_ok() {
            self.orders.give(Order::End(self.life, ending));
        }
    }

    pub fn ending(&self) -> Option<Ending> {
        self.ending.get().copied()
    }
}

/// The node's end of a [`Line`].
pub(super) struct LineEnd {
    inbox: mpsc::Sender<Vec<u8>>,
    ending: Arc<OnceLock<Ending>>,
}

impl LineEnd {
    pub fn deliver(&self, message: Vec<u8>) -> Result<(), Ending> {
        match self.inbox.try_send(message) {
            Err(mpsc::error::TrySendError::Full(_)) => Err(Ending::Overrun),
            // A line that was dropped has its ending on the way.
            _ => Ok(()),
        }
    }

    pub fn close(self, ending: Ending) {
        let _ = self.ending.set(ending);
    }
}
