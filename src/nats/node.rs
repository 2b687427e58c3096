//! Serves all the connections of a coordinator or a host over its one endpoint.

use super::{
    connection::{Connection, Inbox, NodeCommand, NodeHandle},
    ending::Ending,
    endpoint::{Endpoint, Role},
    pipe::{MAX_CONNECTIONS, Pipe},
    wire::{Body, ConnectionId, NodeId, Offer},
};
use crate::model::nats::DEADLINES_MS;
use std::{
    collections::HashMap,
    mem,
    time::{Duration, Instant},
};
use tokio::{
    sync::mpsc,
    time::{Interval, MissedTickBehavior, interval},
};

const TIMER_INTERVAL: Duration = Duration::from_millis(25);

const HEARTBEATS_PER_DEADLINE: u32 = 8;

/// A host outwaits the coordinator, so that the coordinator decides what a silence means.
const DEADLINES_A_HOST_WAITS: u32 = 3;

/// What a node leaves to its owner.
pub(super) enum NodeEvent {
    /// [`Node::now`] has advanced.
    Timer,
    RollCall(NodeId),
    Offer(NodeId, Offer),
    /// A coordinator has opened a connection to this host.
    Opened(Connection),
}

struct OpenConnection {
    peer: NodeId,
    pipe: Pipe,
    inbox: Inbox,
}

pub(super) struct Node {
    pub endpoint: Endpoint,
    pub handle: NodeHandle,
    /// The time that this thread has been awake. A process that was itself frozen therefore blames
    /// nobody for the silence.
    pub now: Duration,
    commands: mpsc::UnboundedReceiver<NodeCommand>,
    timer: Interval,
    timer_fired_at: Instant,
    connections: HashMap<ConnectionId, OpenConnection>,
}

impl Node {
    pub fn new(endpoint: Endpoint) -> Self {
        let (sender, commands) = mpsc::unbounded_channel();
        let mut timer = interval(TIMER_INTERVAL);
        timer.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self {
            endpoint,
            handle: NodeHandle(sender),
            now: Duration::ZERO,
            commands,
            timer,
            timer_fired_at: Instant::now(),
            connections: HashMap::new(),
        }
    }

    pub fn connection_count(&self) -> usize {
        self.connections.len()
    }

    /// Serves the connections until there is something for the owner. The future may be dropped.
    pub async fn next(&mut self) -> NodeEvent {
        loop {
            tokio::select! {
                Some((peer, body)) = self.endpoint.receive() => {
                    if let Some(event) = self.on_message(peer, body) {
                        return event;
                    }
                }
                Some(command) = self.commands.recv() => self.on_command(command),
                _ = self.timer.tick() => {
                    self.on_timer();
                    return NodeEvent::Timer;
                }
            }
        }
    }

    /// Ends every connection. The peers' deadlines cover for it if the news doesn't reach them.
    pub async fn leave(mut self) {
        for id in self.connection_ids() {
            self.end(id, Ending::ShutDown);
        }
        self.endpoint.echo().await;
    }

    fn on_message(&mut self, peer: NodeId, body: Body) -> Option<NodeEvent> {
        match body {
            Body::RollCall => return Some(NodeEvent::RollCall(peer)),
            Body::Offer(offer) => return Some(NodeEvent::Offer(peer, offer)),
            Body::Open { id, deadline_ms } => {
                return self.accept(id, peer, deadline_ms).map(NodeEvent::Opened);
            }
            // The peer has missed this connection's end, or this node has missed its start.
            Body::Segment { id, .. } if !self.connections.contains_key(&id) => {
                self.endpoint.send(peer, &Body::End { id, ending: Ending::MessageLost });
            }
            Body::Segment { id, segment } => self.drive(id, |open, now| {
                let message = open.pipe.receive(now, segment)?;
                message.map_or(Ok(()), |message| open.inbox.deliver(message))
            }),
            Body::End { id, ending } => {
                if let Some(open) = self.connections.remove(&id) {
                    open.inbox.close(ending);
                }
            }
            Body::Echo => {}
        }
        None
    }

    fn on_command(&mut self, command: NodeCommand) {
        match command {
            NodeCommand::Open { id, host, deadline_ms, inbox } => {
                self.endpoint.send(host, &Body::Open { id, deadline_ms });
                self.insert(id, host, deadline_ms, inbox);
            }
            NodeCommand::Send(id, message) => self.drive(id, |open, _| open.pipe.send(message)),
            NodeCommand::End(id, ending) => self.end(id, ending),
        }
    }

    fn on_timer(&mut self) {
        let last = mem::replace(&mut self.timer_fired_at, Instant::now());
        self.now += (self.timer_fired_at - last).min(2 * TIMER_INTERVAL);
        let silence = if self.endpoint.has_server() { Ending::Silent } else { Ending::NoServer };
        for id in self.connection_ids() {
            self.drive(
                id,
                |open, now| if open.pipe.is_silent(now) { Err(silence) } else { Ok(()) },
            );
        }
    }

    fn connection_ids(&self) -> Vec<ConnectionId> {
        self.connections.keys().copied().collect()
    }

    fn accept(&mut self, id: ConnectionId, peer: NodeId, deadline_ms: u32) -> Option<Connection> {
        if self.endpoint.role != Role::Host || self.connections.contains_key(&id) {
            return None;
        }
        let ending = if !DEADLINES_MS.contains(&deadline_ms) {
            Ending::Nonsense
        } else if self.connections.len() >= MAX_CONNECTIONS {
            Ending::Full
        } else {
            let (connection, inbox) = Connection::new(id, self.handle.clone());
            self.insert(id, peer, deadline_ms, inbox);
            return Some(connection);
        };
        self.endpoint.send(peer, &Body::End { id, ending });
        None
    }

    fn insert(&mut self, id: ConnectionId, peer: NodeId, deadline_ms: u32, inbox: Inbox) {
        let deadline = Duration::from_millis(deadline_ms.into());
        let max_silence = match self.endpoint.role {
            Role::Coordinator => deadline,
            Role::Host => DEADLINES_A_HOST_WAITS * deadline,
        };
        let pipe = Pipe::new(self.now, deadline / HEARTBEATS_PER_DEADLINE, max_silence);
        self.connections.insert(id, OpenConnection { peer, pipe, inbox });
    }

    /// Applies `step` to a connection, unless it has ended, and transmits what follows from it.
    /// While there is no server the segments stay in their pipe, where they can't be lost.
    fn drive(
        &mut self,
        id: ConnectionId,
        step: impl FnOnce(&mut OpenConnection, Duration) -> Result<(), Ending>,
    ) {
        let count = self.connections.len();
        let Some(open) = self.connections.get_mut(&id) else { return };
        if let Err(ending) = step(open, self.now) {
            return self.end(id, ending);
        }
        if self.endpoint.has_server() {
            let room = self.endpoint.segment_room();
            while let Some(segment) = open.pipe.next_segment(self.now, room, count) {
                self.endpoint.send(open.peer, &Body::Segment { id, segment });
            }
        }
    }

    fn end(&mut self, id: ConnectionId, ending: Ending) {
        let Some(open) = self.connections.remove(&id) else { return };
        if matches!(ending, Ending::Undecodable | Ending::Nonsense | Ending::Overrun) {
            self.endpoint.record(|series| series.refused_messages.increment(1));
        }
        self.endpoint.send(open.peer, &Body::End { id, ending });
        open.inbox.close(ending);
    }
}
