//! The hosts that a coordinator knows of, and which of them should get a band.

use super::wire::{NodeId, Offer};
use crate::model::config::MAX_NAME_BYTES;
use std::{collections::BTreeMap, io, time::Duration};

const MAX_HOSTS: usize = 4096;

/// After this many deadlines of silence a host is forgotten, with its failures.
const MEMORY_DEADLINES: u32 = 8;

/// A host that keeps losing bands is left out for at most this many deadlines at a time.
const MAX_BAN_DEADLINES: u32 = 256;

struct KnownHost {
    offer: Offer,
    heard_at: Duration,
    banned_until: Duration,
    next_ban_deadlines: u32,
}

/// A world's bands for each core of a host.
pub(super) fn share(bands: usize, offer: &Offer) -> f64 {
    bands as f64 / f64::from(offer.cores)
}

pub(super) struct KnownHosts {
    deadline: Duration,
    now: Duration,
    hosts: BTreeMap<NodeId, KnownHost>,
}

impl KnownHosts {
    pub fn new(deadline: Duration) -> Self {
        Self { deadline, now: Duration::ZERO, hosts: BTreeMap::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.hosts.is_empty()
    }

    pub fn advance(&mut self, now: Duration) {
        self.now = now;
        self.hosts.retain(|_, host| now - host.heard_at < MEMORY_DEADLINES * self.deadline);
    }

    pub fn hear(&mut self, id: NodeId, offer: Offer) {
        let is_sound = offer.cores > 0 && check_name(&offer.name).is_ok();
        if let Some(host) = self.hosts.get_mut(&id) {
            host.offer.bands = offer.bands;
            host.heard_at = self.now;
        } else if is_sound && self.hosts.len() < MAX_HOSTS {
            tracing::info!(host = offer.name, cores = offer.cores, "a host answered");
            let banned_until = Duration::ZERO;
            let host = KnownHost { offer, heard_at: self.now, banned_until, next_ban_deadlines: 1 };
            self.hosts.insert(id, host);
        }
    }

    /// Each ban is twice as long as the last, so a host that answers but can't work costs less and
    /// less.
    pub fn ban(&mut self, id: NodeId) {
        if let Some(host) = self.hosts.get_mut(&id).filter(|host| host.banned_until <= self.now) {
            host.banned_until = self.now + host.next_ban_deadlines * self.deadline;
            host.next_ban_deadlines = (2 * host.next_ban_deadlines).min(MAX_BAN_DEADLINES);
        }
    }

    /// The host with the smallest share once it has one more band, and that share. Among equals it
    /// is the one that all worlds together load least.
    pub fn choose(&self, bands_on: impl Fn(NodeId) -> usize) -> Option<(NodeId, Offer, f64)> {
        let usable = self.hosts.iter().filter(|(_, host)| {
            host.banned_until <= self.now && self.now - host.heard_at < self.deadline * 3 / 4
        });
        let load = |offer: &Offer| share(offer.bands as usize, offer);
        let (id, offer, share) = usable
            .map(|(&id, host)| (id, &host.offer, share(bands_on(id) + 1, &host.offer)))
            .min_by(|(_, a, a_share), (_, b, b_share)| {
                a_share.total_cmp(b_share).then(load(a).total_cmp(&load(b)))
            })?;
        Some((id, offer.clone(), share))
    }
}

pub(super) fn check_name(name: &str) -> io::Result<()> {
    let fits = (1..=MAX_NAME_BYTES).contains(&name.len());
    if fits && name != "local" && !name.contains(|c: char| c.is_control() || c == '\\') {
        return Ok(());
    }
    let rule = format!(
        "a host's name must have 1 to {MAX_NAME_BYTES} bytes and no control character or \
         backslash, and must not be \"local\", which stands for the coordinator's process"
    );
    Err(io::Error::new(io::ErrorKind::InvalidInput, rule))
}

#[cfg(test)]
mod tests {
    use super::*;

    const DEADLINE: Duration = Duration::from_secs(1);

    fn offer(cores: u32) -> Offer {
        Offer { name: format!("{cores} cores"), cores, bands: 0 }
    }

    #[test]
    fn bands_follow_cores() {
        let (mut known, mut placed) = (KnownHosts::new(DEADLINE), Vec::new());
        let hosts = [0, 2, 6].map(|cores| (NodeId::random(), cores));
        hosts.iter().for_each(|&(id, cores)| known.hear(id, offer(cores)));
        let count = |placed: &[NodeId], id| placed.iter().filter(|&&host| host == id).count();
        for _ in 0..8 {
            placed.push(known.choose(|id| count(&placed, id)).unwrap().0);
        }
        assert_eq!(hosts.map(|(id, _)| count(&placed, id)), [0, 2, 6]);
    }

    #[test]
    fn a_host_that_answers_but_keeps_failing_is_tried_ever_less() {
        let (mut known, id, mut tries) = (KnownHosts::new(DEADLINE), NodeId::random(), Vec::new());
        for second in 0..40 {
            known.advance(second * DEADLINE);
            known.hear(id, offer(1));
            if known.choose(|_| 0).is_some() {
                tries.push(second);
                known.ban(id);
            }
        }
        assert_eq!(tries, [0, 1, 3, 7, 15, 31]);
    }
}
