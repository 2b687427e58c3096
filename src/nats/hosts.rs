//! Where a coordinator's bands run.

use super::{
    ending::Ending,
    line::{Orders, Outlet},
    network_thread::{NetworkThread, Stop},
    node::{Event, Node, Role, Traffic},
    proxy::Proxy,
    roster::{Roster, Share},
    soundness::Examiner,
    tenant::Opening,
    wire::{self, NodeId, Offer, Refusal},
};
use crate::{
    actors::{Hosts, Starting},
    model::{config::Config, error::Error, nats::Nats},
};
use metrics::Counter;
use ractor::{Actor, ActorCell};
use std::{
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};
use tokio::sync::oneshot;

/// A band that loses this many hosts within one tick runs locally for the rest of it.
const MAX_LOSSES: u32 = 3;

const MAX_ROLL_CALL_INTERVAL: Duration = Duration::from_millis(250);

/// How long a start waits for further hosts after the first has answered.
const GATHERING: Duration = Duration::from_millis(200);

/// A band's present life on a host.
struct Seat {
    host: NodeId,
    offer: Offer,
    outlet: Outlet,
}

pub(crate) struct NatsHosts {
    /// The world's name and rules alone, which is what a host is told.
    rules: Config,
    deadline_ms: u32,
    roster: Arc<Mutex<Roster>>,
    orders: Orders,
    /// By band. `None` for one that runs in this process.
    seats: Vec<Option<Seat>>,
    /// By band: the hosts that it has lost since the last tick.
    losses: Vec<u32>,
    _thread: NetworkThread,
}

fn lock(roster: &Mutex<Roster>) -> MutexGuard<'_, Roster> {
    roster.lock().unwrap_or_else(PoisonError::into_inner)
}

impl NatsHosts {
    /// Fails unless a host answers within the deadline.
    pub async fn find(nats: &Nats, config: &Config) -> Result<Self, Error> {
        let bands = config.bands();
        let roster = Arc::new(Mutex::new(Roster::new(nats.deadline())));
        let scout = Scout {
            nats: nats.clone(),
            roster: roster.clone(),
            next_roll_call: Duration::ZERO,
            other_version: None,
        };
        let name = format!("ninegrid world {}", config.engine.name);
        let (found, has_found) = oneshot::channel();
        let thread =
            NetworkThread::spawn(|network, stop| network.block_on(scout.run(name, found, stop)));
        let thread = thread.map_err(Error::failed)?;
        let Ok(orders) = has_found.await else { return Err(Error::failed(thread.failure())) };
        Ok(Self {
            rules: Config { rules: config.rules.clone(), ..Config::new(config.grid().clone()) }
                .with_name(&config.engine.name),
            deadline_ms: nats.deadline_ms,
            roster,
            orders,
            seats: (0..bands).map(|_| None).collect(),
            losses: vec![0; bands],
            _thread: thread,
        })
    }

    fn bands_on(&self, host: NodeId) -> usize {
        self.seats.iter().flatten().filter(|seat| seat.host == host).count()
    }
}

impl Hosts for NatsHosts {
    fn start(&mut self, band: usize, supervisor: ActorCell) -> Option<Starting> {
        if let Some(seat) = self.seats[band].take() {
            seat.outlet.end(Ending::Freed);
        }
        if self.losses[band] >= MAX_LOSSES {
            return None;
        }
        let (host, offer) = lock(&self.roster)
            .choose(|host| self.bands_on(host))
            .map(|(host, offer, _)| (host, offer.clone()))?;
        tracing::debug!(band, host = offer.name, "a band starts on a host");
        let line = self.orders.open(host, self.deadline_ms);
        line.outlet.send(wire::pack(&Opening { number: band, config: self.rules.clone() }));
        self.seats[band] = Some(Seat { host, offer, outlet: line.outlet.clone() });
        let arguments = (line, Examiner::new(self.rules.grid()));
        let proxy = Proxy { engine: self.rules.engine.name.clone(), band };
        Some(Box::pin(async {
            Ok(Actor::spawn_linked(None, proxy, arguments, supervisor).await?.0)
        }))
    }

    fn name(&self, band: usize) -> Option<&str> {
        self.seats[band].as_ref().map(|seat| &*seat.offer.name)
    }

    /// A host that is to blame gets no band for a while.
    fn blame(&mut self, band: usize) -> bool {
        let Some(seat) = &self.seats[band] else { return false };
        let cause = seat.outlet.ending().unwrap_or(Ending::Nonsense);
        if cause == Ending::Panicked {
            return false;
        }
        tracing::warn!(band, host = seat.offer.name, %cause, "a band lost its host");
        lock(&self.roster).ban(seat.host);
        self.losses[band] += 1;
        true
    }

    fn band_to_move(&mut self) -> Option<usize> {
        self.losses.fill(0);
        let (_, _, best) = lock(&self.roster).choose(|host| self.bands_on(host))?;
        self.seats.iter().position(|seat| match seat {
            None => true,
            // A life that is over is left to be found, so that it counts as a restart.
            Some(Seat { host, offer, outlet }) => {
                outlet.ending().is_none() && Share::new(self.bands_on(*host), offer) > best
            }
        })
    }
}

/// Keeps the roster up to date, on the network's thread.
struct Scout {
    nats: Nats,
    roster: Arc<Mutex<Roster>>,
    next_roll_call: Duration,
    other_version: Option<String>,
}

impl Scout {
    async fn run(
        mut self,
        name: String,
        found: oneshot::Sender<Orders>,
        mut stop: Stop,
    ) -> io::Result<()> {
        let mut node = self.gather(&name).await?;
        let _ = found.send(node.orders());
        loop {
            tokio::select! {
                () = self.step(&mut node) => {}
                _ = &mut stop => break,
            }
        }
        node.leave().await;
        Ok(())
    }

    async fn gather(&mut self, name: &str) -> io::Result<Node> {
        let uncounted = Traffic {
            received_bytes: Counter::noop(),
            sent_bytes: Counter::noop(),
            refused_messages: Counter::noop(),
        };
        let mut node = Node::start(&self.nats, Role::Coordinator, name, uncounted).await?;
        while lock(&self.roster).is_empty() {
            if node.now > self.nats.deadline() {
                return Err(node.error(self.why_no_host()));
            }
            self.step(&mut node).await;
        }
        let until = node.now + GATHERING;
        while node.now < until {
            self.step(&mut node).await;
        }
        Ok(node)
    }

    fn why_no_host(&self) -> String {
        match &self.other_version {
            Some(version) => format!(
                "no host can be used: one speaks protocol version {version:?}, and this is version \
                 {:?}; run the same release of ninegrid everywhere",
                wire::VERSION
            ),
            None => format!(
                "no host answered within {} ms: start one with `ninegrid host --nats URL`",
                self.nats.deadline_ms
            ),
        }
    }

    async fn step(&mut self, node: &mut Node) {
        match node.next().await {
            Event::Pulse => {
                lock(&self.roster).advance(node.now);
                if node.now >= self.next_roll_call {
                    let interval = (self.nats.deadline() / 8).min(MAX_ROLL_CALL_INTERVAL);
                    self.next_roll_call = node.now + interval;
                    node.call_roll();
                }
            }
            Event::Offer(host, offer) => lock(&self.roster).hear(host, offer),
            Event::Refused(Refusal::OtherVersion { version, .. }) => {
                self.other_version = Some(version);
            }
            Event::Refused(_) | Event::RollCall(_) | Event::Opened(_) => {}
        }
    }
}
