//! Serves all the connections of a coordinator or a host over its one endpoint.

use super::{
    connection::{Connection, Inbox, Mailbox, NodeCommand},
    ending::Ending,
    endpoint::Endpoint,
    host_metrics::HostMetrics,
    hosted_band,
    known_hosts::KnownHosts,
    network_thread::Stop,
    pipe::{MAX_CONNECTIONS, Pipe},
    wire::{Body, ConnectionId, NodeId, Offer},
};
use crate::model::nats::{DEADLINES_MS, Nats};
use std::{
    collections::HashMap,
    io, mem,
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::{
    runtime::Handle,
    sync::{mpsc, watch},
    time::{Interval, MissedTickBehavior, interval},
};

const TIMER_INTERVAL: Duration = Duration::from_millis(25);

const MAX_ROLL_CALL_INTERVAL: Duration = Duration::from_millis(250);

const HEARTBEATS_PER_DEADLINE: u32 = 8;

/// A host outwaits the coordinator, so that the coordinator decides what a silence means.
const DEADLINES_A_HOST_WAITS: u32 = 3;

pub(super) enum Role {
    /// It keeps calling the roll, and notes who answers in `hosts`.
    Coordinator { hosts: watch::Sender<KnownHosts>, deadline: Duration, next_roll_call: Duration },
    /// It answers roll calls, and runs a band on `workers` for each connection.
    Host { offer: Offer, workers: Handle, metrics: Arc<HostMetrics> },
}

struct OpenConnection {
    peer: NodeId,
    pipe: Pipe,
    inbox: Inbox,
}

pub(super) struct Node {
    pub endpoint: Endpoint,
    pub mailbox: Mailbox,
    /// The time that this thread has been awake. A process that was itself frozen therefore blames
    /// nobody for the silence.
    pub now: Duration,
    role: Role,
    commands: mpsc::UnboundedReceiver<NodeCommand>,
    timer: Interval,
    timer_fired_at: Instant,
    connections: HashMap<ConnectionId, OpenConnection>,
}

impl Node {
    pub async fn start(nats: &Nats, name: &str, role: Role) -> io::Result<Self> {
        let metrics = if let Role::Host { metrics, .. } = &role { Some(metrics) } else { None };
        let endpoint = Endpoint::start(nats, name, metrics.cloned()).await?;
        let (mailbox, commands) = mpsc::unbounded_channel();
        let mut timer = interval(TIMER_INTERVAL);
        timer.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Ok(Self {
            endpoint,
            mailbox,
            now: Duration::ZERO,
            role,
            commands,
            timer,
            timer_fired_at: Instant::now(),
            connections: HashMap::new(),
        })
    }

    /// Handles the next thing that happens. The future may be dropped.
    pub async fn step(&mut self) {
        tokio::select! {
            Some((peer, body)) = self.endpoint.receive() => self.on_message(peer, body),
            Some(command) = self.commands.recv() => self.on_command(command),
            _ = self.timer.tick() => self.on_timer(),
        }
    }

    /// At the `stop` it ends every connection. The peers' deadlines cover for it if the news doesn't
    /// reach them.
    pub async fn serve_until(mut self, mut stop: Stop) {
        loop {
            tokio::select! {
                () = self.step() => {}
                _ = &mut stop => break,
            }
        }
        for id in self.connection_ids() {
            self.end(id, Ending::ShutDown);
        }
        self.endpoint.echo().await;
    }

    fn on_message(&mut self, peer: NodeId, body: Body) {
        match body {
            Body::RollCall => {
                if let Role::Host { offer, .. } = &self.role {
                    let offer = Offer { bands: self.connections.len() as u32, ..offer.clone() };
                    self.endpoint.send(peer, &Body::Offer(offer));
                }
            }
            Body::Offer(offer) => {
                if let Role::Coordinator { hosts, .. } = &self.role {
                    hosts.send_modify(|hosts| hosts.hear(peer, offer));
                }
            }
            Body::Open { id, deadline_ms } => self.accept(id, peer, deadline_ms),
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
        match &mut self.role {
            Role::Host { metrics, .. } => metrics.refresh(),
            Role::Coordinator { hosts, deadline, next_roll_call } => {
                hosts.send_modify(|hosts| hosts.advance(self.now));
                if self.now >= *next_roll_call {
                    *next_roll_call = self.now + (*deadline / 8).min(MAX_ROLL_CALL_INTERVAL);
                    self.endpoint.call_roll();
                }
            }
        }
    }

    fn connection_ids(&self) -> Vec<ConnectionId> {
        self.connections.keys().copied().collect()
    }

    fn accept(&mut self, id: ConnectionId, peer: NodeId, deadline_ms: u32) {
        let Role::Host { workers, metrics, .. } = &self.role else { return };
        if self.connections.contains_key(&id) {
            return;
        }
        if !DEADLINES_MS.contains(&deadline_ms) {
            self.endpoint.send(peer, &Body::End { id, ending: Ending::Nonsense });
        } else if self.connections.len() >= MAX_CONNECTIONS {
            self.endpoint.send(peer, &Body::End { id, ending: Ending::Full });
        } else {
            let (connection, inbox) = Connection::new(id, self.mailbox.clone());
            workers.spawn(hosted_band::run(connection, metrics.clone()));
            self.insert(id, peer, deadline_ms, inbox);
        }
    }

    fn insert(&mut self, id: ConnectionId, peer: NodeId, deadline_ms: u32, inbox: Inbox) {
        let deadline = Duration::from_millis(deadline_ms.into());
        let max_silence = match self.role {
            Role::Coordinator { .. } => deadline,
            Role::Host { .. } => DEADLINES_A_HOST_WAITS * deadline,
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
