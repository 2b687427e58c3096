//! A connection as the threads that work hold it. The node, on its own thread, does the rest.

use super::{
    ending::Ending,
    pipe::MAX_WAITING_MESSAGES,
    wire::{ConnectionId, NodeId},
};
use bytes::Bytes;
use std::{
    sync::{Arc, OnceLock},
    thread,
};
use tokio::sync::mpsc::{self, error::TrySendError};

pub(super) enum NodeCommand {
    Open { id: ConnectionId, host: NodeId, deadline_ms: u32, inbox: Inbox },
    Send(ConnectionId, Bytes),
    End(ConnectionId, Ending),
}

/// A node's mailbox. Each connection has only a few unanswered requests, and that bounds it.
///
/// Sending may fail unheeded: a node that has gone has dropped every inbox, which is how the
/// connections find out.
pub(super) type Mailbox = mpsc::UnboundedSender<NodeCommand>;

/// Dropping this ends the connection.
pub(super) struct Connection {
    pub sender: ConnectionSender,
    messages: mpsc::Receiver<Vec<u8>>,
}

impl Connection {
    pub fn new(id: ConnectionId, node: Mailbox) -> (Self, Inbox) {
        let (deliver, messages) = mpsc::channel(MAX_WAITING_MESSAGES);
        let ending = Arc::new(OnceLock::new());
        let sender = ConnectionSender { id, node, ending: ending.clone() };
        (Self { sender, messages }, Inbox { messages: deliver, ending })
    }

    /// Opens a connection to a new band on `host`.
    pub fn open(node: &Mailbox, host: NodeId, deadline_ms: u32) -> Self {
        let id = ConnectionId::random();
        let (connection, inbox) = Self::new(id, node.clone());
        let _ = node.send(NodeCommand::Open { id, host, deadline_ms, inbox });
        connection
    }

    pub async fn receive(&mut self) -> Result<Vec<u8>, Ending> {
        let message = self.messages.recv().await;
        match self.sender.ending() {
            Some(ending) => Err(ending),
            None => message.ok_or(Ending::ShutDown),
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.sender.end(if thread::panicking() { Ending::Panicked } else { Ending::Freed });
    }
}

#[derive(Clone)]
pub(super) struct ConnectionSender {
    id: ConnectionId,
    node: Mailbox,
    ending: Arc<OnceLock<Ending>>,
}

impl ConnectionSender {
    pub fn send(&self, message: Bytes) {
        let _ = self.node.send(NodeCommand::Send(self.id, message));
    }

    /// Only a connection's first ending counts.
    pub fn end(&self, ending: Ending) {
        if self.ending.set(ending).is_ok() {
            let _ = self.node.send(NodeCommand::End(self.id, ending));
        }
    }

    pub fn ending(&self) -> Option<Ending> {
        self.ending.get().copied()
    }
}

/// Where the node puts what a [`Connection`] receives.
pub(super) struct Inbox {
    messages: mpsc::Sender<Vec<u8>>,
    ending: Arc<OnceLock<Ending>>,
}

impl Inbox {
    pub fn deliver(&self, message: Vec<u8>) -> Result<(), Ending> {
        match self.messages.try_send(message) {
            Err(TrySendError::Full(_)) => Err(Ending::Overrun),
            // A connection that was dropped has its ending on the way.
            Ok(()) | Err(TrySendError::Closed(_)) => Ok(()),
        }
    }

    pub fn close(self, ending: Ending) {
        let _ = self.ending.set(ending);
    }
}
