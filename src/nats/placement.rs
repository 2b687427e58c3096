//! Where a coordinator's bands run.

use super::{
    connection::{Connection, ConnectionSender, Mailbox},
    contents::Opening,
    discovery,
    ending::Ending,
    journal::Journal,
    known_hosts::{KnownHosts, share},
    network_thread::NetworkThread,
    proxy::Proxy,
    wire::{self, NodeId, Offer},
};
use crate::{
    actors::{Hosts, RemoteBand},
    model::{batch::Batch, config::Config, error::Error, nats::Nats},
    world::{Edits, World},
};
use tokio::sync::{oneshot, watch};

/// A band that is lost this many times within one tick runs locally for the rest of it.
const MAX_LOSSES: u32 = 3;

struct Placement {
    host: NodeId,
    offer: Offer,
    connection: ConnectionSender,
}

pub(crate) struct NatsHosts {
    /// What a host is told: the world's config without its `[nats]`.
    config: Config,
    journal: Journal,
    deadline_ms: u32,
    /// The network's thread keeps this up to date.
    hosts: watch::Sender<KnownHosts>,
    node: Mailbox,
    /// Each band's placement, or `None` if it runs in this process.
    placements: Vec<Option<Placement>>,
    /// How often each band has been lost since the last tick.
    losses: Vec<u32>,
    _thread: NetworkThread,
}

impl NatsHosts {
    /// Fails unless a host answers within the deadline.
    pub async fn find(nats: &Nats, config: &Config) -> Result<Self, Error> {
        let hosts = watch::Sender::new(KnownHosts::new(nats.deadline()));
        let (found, has_found) = oneshot::channel();
        let thread = NetworkThread::spawn({
            let (nats, hosts) = (nats.clone(), hosts.clone());
            let name = format!("ninegrid world {}", config.engine.name);
            |network, stop| network.block_on(discovery::run(nats, name, hosts, found, stop))
        });
        let thread = thread.map_err(Error::failed)?;
        let Ok(node) = has_found.await else { return Err(Error::failed(thread.failure())) };
        Ok(Self {
            config: Config { nats: None, ..config.clone() },
            journal: Journal::default(),
            deadline_ms: nats.deadline_ms,
            hosts,
            node,
            placements: (0..config.bands()).map(|_| None).collect(),
            losses: vec![0; config.bands()],
            _thread: thread,
        })
    }

    fn bands_on(&self, host: NodeId) -> usize {
        self.placements.iter().flatten().filter(|placement| placement.host == host).count()
    }
}

impl Hosts for NatsHosts {
    fn start(&mut self, band: usize) -> Option<Box<dyn RemoteBand>> {
        if let Some(placement) = self.placements[band].take() {
            placement.connection.end(Ending::Freed);
        }
        if self.losses[band] >= MAX_LOSSES {
            return None;
        }
        let (host, offer, _) = self.hosts.borrow().choose(|host| self.bands_on(host))?;
        tracing::debug!(band, host = offer.name, "a band starts on a host");
        let connection = Connection::open(&self.node, host, self.deadline_ms);
        let sender = connection.sender.clone();
        sender.send(wire::pack(&Opening { number: band, config: self.config.clone() }));
        self.placements[band] = Some(Placement { host, offer, connection: sender });
        Some(Box::new(Proxy { connection, journal: self.journal.clone(), reached: None }))
    }

    fn name(&self, band: usize) -> Option<&str> {
        self.placements[band].as_ref().map(|placement| &*placement.offer.name)
    }

    fn blame(&mut self, band: usize) -> bool {
        let Some(placement) = &self.placements[band] else { return false };
        let cause = placement.connection.ending().unwrap_or(Ending::Panicked);
        let should_avoid_host = match cause {
            // A proxy that panics leaves its connection open, or frees it.
            Ending::Panicked | Ending::Freed => return false,
            Ending::NoServer => false,
            // Once may be a server's doing, and a host that is really gone answers no roll call.
            Ending::MessageLost | Ending::Silent => self.losses[band] > 0,
            _ => true,
        };
        tracing::warn!(band, host = placement.offer.name, %cause, "a remote band was lost");
        if should_avoid_host {
            self.hosts.send_modify(|hosts| hosts.ban(placement.host));
        }
        self.losses[band] += 1;
        true
    }

    fn note_batch(&mut self, batch: &Batch, world: &World) {
        self.journal.note_batch(batch, world);
    }

    fn note_tick(&mut self, edits: Option<&[Edits]>, world: &World) {
        self.journal.note_tick(edits, world);
    }

    fn band_to_move(&mut self) -> Option<usize> {
        self.losses.fill(0);
        let (_, _, best) = self.hosts.borrow().choose(|host| self.bands_on(host))?;
        self.placements.iter().position(|placement| match placement {
            None => true,
            // A band that is already lost is left to be found, so that it counts as a restart.
            Some(Placement { host, offer, connection }) => {
                connection.ending().is_none() && share(self.bands_on(*host), offer) > best
            }
        })
    }
}
