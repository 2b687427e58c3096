//! A coordinator's or a host's place on the network: its connection, and a pipe for each life.

use super::{
    connection::{connect, server_error},
    ending::Ending,
    line::{Line, LineEnd, Order, Orders},
    pipe::{MAX_PIPES, Pipe, Segment},
    wire::{self, Body, Life, NodeId, Offer, ROLL_CALL_SUBJECT, Refusal},
};
use crate::model::{
    nats::{DEADLINES_MS, Nats},
    nats_url::Servers,
};
use async_nats::{Client, Message, Subscriber, connection::State};
use futures_util::{FutureExt, StreamExt, stream::SelectAll};
use metrics::Counter;
use std::{
    collections::{HashMap, VecDeque},
    fmt::Display,
    io,
    time::{Duration, Instant},
};
use tokio::{
    sync::mpsc,
    task::coop::unconstrained,
    time::{Interval, MissedTickBehavior, interval, timeout},
};

const PULSE: Duration = Duration::from_millis(25);

const HEARTBEATS_PER_DEADLINE: u32 = 8;

/// A host outwaits the coordinator, so that the coordinator decides what a silence means.
const LEASE_DEADLINES: u32 = 3;

/// How many lives a host runs at once, and how many past ones a node remembers.
const MAX_LIVES: usize = MAX_PIPES;

/// A flood of bad messages is logged once in this time.
const REFUSAL_LOG_INTERVAL: Duration = Duration::from_secs(10);

/// How long an echo is waited for, and how often at the start.
const ECHO_WAIT: Duration = Duration::from_millis(250);
const FIRST_ECHOES: u32 = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Coordinator,
    Host,
}

/// What a node leaves to its owner.
pub(super) enum Event {
    Pulse,
    RollCall(NodeId),
    Offer(NodeId, Offer),
    /// Only on a host: a coordinator has started a life.
    Opened(Line),
    Refused(Refusal),
}

pub(super) struct Traffic {
    pub received_bytes: Counter,
    pub sent_bytes: Counter,
    pub refused_messages: Counter,
}

struct Link {
    peer: NodeId,
    deadline_ms: u32,
    pipe: Pipe,
    line: LineEnd,
}

struct Transmitter {
    id: NodeId,
    client: Client,
    sent_bytes: Counter,
}

impl Transmitter {
    /// Never waits. What can't go out now is as good as lost, which the protocol mends.
    fn publish(&self, subject: String, body: &Body) {
        if self.client.connection_state() != State::Connected {
            return;
        }
        let message = wire::encode(self.id, body);
        let bytes = message.len() as u64;
        if let Some(Ok(())) = unconstrained(self.client.publish(subject, message)).now_or_never() {
            self.sent_bytes.increment(bytes);
        }
    }
}

pub(super) struct Node {
    servers: Servers,
    /// The time that this thread has been awake. A process that was itself frozen therefore blames
    /// nobody for the silence.
    pub now: Duration,
    role: Role,
    transmitter: Transmitter,
    traffic: Traffic,
    messages: SelectAll<Subscriber>,
    orders: (Orders, mpsc::UnboundedReceiver<Order>),
    pulses: Interval,
    pulsed_at: Instant,
    links: HashMap<Life, Link>,
    /// Keeps a late message from starting a life again, and answers one whose end was lost.
    ended: VecDeque<(Life, Ending)>,
    log_refusals_from: Duration,
}

impl Node {
    pub async fn start(nats: &Nats, role: Role, name: &str, traffic: Traffic) -> io::Result<Self> {
        let (id, (client, servers)) = (NodeId::random(), connect(nats, name).await?);
        let mut messages = SelectAll::new();
        let roll_calls = (role == Role::Host).then(|| ROLL_CALL_SUBJECT.into());
        for subject in roll_calls.into_iter().chain([id.subject()]) {
            let subscribed = client.subscribe(subject).await;
            messages.push(subscribed.map_err(|error| server_error(&servers, error))?);
        }
        let mut pulses = interval(PULSE);
        pulses.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut node = Self {
            servers,
            now: Duration::ZERO,
            role,
            transmitter: Transmitter { id, client, sent_bytes: traffic.sent_bytes.clone() },
            traffic,
            messages,
            orders: Orders::new(),
            pulses,
            pulsed_at: Instant::now(),
            links: HashMap::new(),
            ended: VecDeque::new(),
            log_refusals_from: Duration::ZERO,
        };
        for _ in 0..FIRST_ECHOES {
            if node.echo(0).await {
                return Ok(node);
            }
        }
        Err(node.error(
            "no message gets through: this user must be allowed to publish and subscribe to ninegrid.>",
        ))
    }

    pub fn error(&self, problem: impl Display) -> io::Error {
        server_error(&self.servers, problem)
    }

    /// Ends every life. The peers' deadlines cover for it if the news doesn't reach them.
    pub async fn leave(mut self) {
        for life in self.links.keys().copied().collect::<Vec<_>>() {
            self.end(life, Ending::ShutDown);
        }
        self.echo(1).await;
    }

    async fn echo(&mut self, number: u32) -> bool {
        self.tell(self.transmitter.id, &Body::Echo(number));
        let heard = async {
            while let Some(message) = self.messages.next().await {
                if matches!(wire::decode(&message.payload), Ok((_, Body::Echo(n))) if n == number) {
                    return true;
                }
            }
            false
        };
        timeout(ECHO_WAIT, heard).await == Ok(true)
    }

    pub fn orders(&self) -> Orders {
        self.orders.0.clone()
    }

    pub fn lives(&self) -> usize {
        self.links.len()
    }

    pub fn tell(&self, peer: NodeId, body: &Body) {
        self.transmitter.publish(peer.subject(), body);
    }

    pub fn call_roll(&self) {
        self.transmitter.publish(ROLL_CALL_SUBJECT.into(), &Body::RollCall);
    }

    /// Serves the pipes until there is something for the owner. The future may be dropped.
    pub async fn next(&mut self) -> Event {
        loop {
            tokio::select! {
                Some(message) = self.messages.next() => {
                    if let Some(event) = self.hear(message) {
                        return event;
                    }
                }
                Some(order) = self.orders.1.recv() => self.obey(order),
                _ = self.pulses.tick() => {
                    self.pulse();
                    return Event::Pulse;
                }
            }
        }
    }

    fn pulse(&mut self) {
        let last = std::mem::replace(&mut self.pulsed_at, Instant::now());
        self.now += (self.pulsed_at - last).min(2 * PULSE);
        for life in self.links.keys().copied().collect::<Vec<_>>() {
            self.drive(life, |link, now| link.pipe.pulse(now));
        }
    }

    fn obey(&mut self, order: Order) {
        match order {
            Order::Open { life, host, deadline_ms, line } => {
                self.open(life, host, deadline_ms, line);
            }
            Order::Send(life, message) => self.drive(life, |link, _| link.pipe.send(message)),
            Order::End(life, ending) => self.end(life, ending),
        }
    }

    fn hear(&mut self, message: Message) -> Option<Event> {
        self.traffic.received_bytes.increment(message.payload.len() as u64);
        match wire::decode(&message.payload) {
            Ok((peer, Body::RollCall)) => Some(Event::RollCall(peer)),
            Ok((peer, Body::Offer(offer))) => Some(Event::Offer(peer, offer)),
            Ok((peer, Body::Segment { life, deadline_ms, segment })) => {
                self.hear_segment(peer, life, deadline_ms, segment).map(Event::Opened)
            }
            Ok((_, Body::End { life, ending })) => {
                self.forget(life, ending);
                None
            }
            Ok((_, Body::Echo(_))) => None,
            Err(refusal) => {
                self.note(&refusal);
                match refusal {
                    // The answer tells that coordinator why it can't use this host.
                    Refusal::OtherVersion { sender, .. }
                        if message.subject.as_str() == ROLL_CALL_SUBJECT =>
                    {
                        Some(Event::RollCall(sender))
                    }
                    refusal => Some(Event::Refused(refusal)),
                }
            }
        }
    }

    fn note(&mut self, refusal: &Refusal) {
        self.traffic.refused_messages.increment(1);
        if self.now >= self.log_refusals_from {
            self.log_refusals_from = self.now + REFUSAL_LOG_INTERVAL;
            tracing::warn!("refused a NATS message: {refusal}");
        }
    }

    /// Returns the line of the life that the segment starts, if it does.
    fn hear_segment(
        &mut self,
        peer: NodeId,
        life: Life,
        deadline_ms: u32,
        segment: Segment,
    ) -> Option<Line> {
        let mut opened = None;
        if !self.links.contains_key(&life) {
            if let Some(ending) = self.why_not_start(life, deadline_ms, &segment) {
                self.tell(peer, &Body::End { life, ending });
                return None;
            }
            let (line, end) = self.orders.0.line(life);
            self.open(life, peer, deadline_ms, end);
            opened = Some(line);
        }
        self.drive(life, |link, now| {
            link.pipe.receive(now, segment)?.into_iter().try_for_each(|got| link.line.deliver(got))
        });
        opened
    }

    fn why_not_start(&self, life: Life, deadline_ms: u32, segment: &Segment) -> Option<Ending> {
        if let Some(ending) = self.ending_of(life) {
            Some(ending)
        } else if self.role == Role::Coordinator || segment.received > 0 {
            Some(Ending::Freed)
        } else if !DEADLINES_MS.contains(&deadline_ms) {
            Some(Ending::Nonsense)
        } else {
            (self.links.len() >= MAX_LIVES).then_some(Ending::Full)
        }
    }

    fn ending_of(&self, life: Life) -> Option<Ending> {
        self.ended.iter().rev().find(|ended| ended.0 == life).map(|ended| ended.1)
    }

    fn open(&mut self, life: Life, peer: NodeId, deadline_ms: u32, line: LineEnd) {
        let deadline = Duration::from_millis(deadline_ms.into());
        let patience = if self.role == Role::Host { LEASE_DEADLINES * deadline } else { deadline };
        let pipe = Pipe::new(self.now, deadline / HEARTBEATS_PER_DEADLINE, patience);
        self.links.insert(life, Link { peer, deadline_ms, pipe, line });
    }

    /// Takes a step with a life, unless it is over, and transmits what follows from it.
    fn drive(&mut self, life: Life, step: impl FnOnce(&mut Link, Duration) -> Result<(), Ending>) {
        let pipes = self.links.len();
        let Some(link) = self.links.get_mut(&life) else { return };
        if let Err(ending) = step(link, self.now) {
            return self.end(life, ending);
        }
        let max_payload = self.transmitter.client.max_payload().max(wire::MIN_PAYLOAD);
        let room = max_payload - wire::SEGMENT_OVERHEAD;
        while let Some(segment) = link.pipe.next_segment(self.now, room, pipes) {
            let body = Body::Segment { life, deadline_ms: link.deadline_ms, segment };
            self.transmitter.publish(link.peer.subject(), &body);
        }
    }

    fn end(&mut self, life: Life, ending: Ending) {
        if let Some(link) = self.links.get(&life) {
            if matches!(ending, Ending::Undecodable | Ending::Nonsense | Ending::Overrun) {
                self.traffic.refused_messages.increment(1);
            }
            self.tell(link.peer, &Body::End { life, ending });
            self.forget(life, ending);
        }
    }

    fn forget(&mut self, life: Life, ending: Ending) {
        if let Some(link) = self.links.remove(&life) {
            link.line.close(ending);
        } else if self.ending_of(life).is_some() {
            return;
        }
        if self.ended.len() == MAX_LIVES {
            self.ended.pop_front();
        }
        self.ended.push_back((life, ending));
    }
}
