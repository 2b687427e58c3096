//! The coordinator's line to each band actor.

use super::band_actor::{BandActor, BandCall, BandReply};
use crate::{
    Config, Error,
    band::protocol::{Outcome, Request, Task, Updates},
    model::rules::Rules,
    nats::Hosts,
    telemetry::Metrics,
};
use ractor::{Actor, ActorCell, ActorRef};
use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::sync::oneshot;

/// The most requests that a band has unanswered. Actors' mailboxes have no bound of their own.
const WINDOW: usize = 8;

struct Line {
    /// `None` once the band has failed, until it is replaced.
    actor: Option<ActorRef<BandCall>>,
    unanswered: VecDeque<oneshot::Receiver<BandReply>>,
    spares: Vec<Updates>,
    busy: Duration,
    /// How many more requests it handles before it is made to panic.
    fuse: Option<u32>,
}

pub(super) struct Crew {
    rules: Rules,
    supervisor: ActorCell,
    lines: Vec<Line>,
    /// `None` unless the config has `[nats]`.
    hosts: Option<Hosts>,
    metrics: Arc<Metrics>,
    /// How long the coordinator has waited for bands.
    pub waited: Duration,
}

impl Crew {
    /// No band runs until [`Self::replace`].
    pub async fn new(
        config: &Config,
        metrics: Arc<Metrics>,
        supervisor: ActorCell,
    ) -> Result<Self, Error> {
        let (rules, bands) = (config.rules.clone(), metrics.bands.len());
        let hosts = match &config.nats {
            Some(nats) => Some(Hosts::find(nats, config, bands).await?),
            None => None,
        };
        let line = |_| Line {
            actor: None,
            unanswered: VecDeque::new(),
            spares: Vec::new(),
            busy: Duration::ZERO,
            fuse: None,
        };
        let lines = (0..bands).map(line).collect();
        Ok(Self { rules, supervisor, lines, hosts, metrics, waited: Duration::ZERO })
    }

    /// Starts an empty band in place of the one there was: on a host if there is one, or else here.
    pub async fn replace(&mut self, band: usize) -> Result<(), Error> {
        self.give_up(band);
        let proxy = match &mut self.hosts {
            Some(hosts) => hosts.start(band, self.supervisor.clone()).await,
            None => None,
        };
        let started = match proxy {
            Some(started) => started,
            None => {
                Actor::spawn_linked(None, BandActor, self.rules.clone(), self.supervisor.clone())
                    .await
                    .map(|(actor, _)| actor)
            }
        };
        let actor = started
            .map_err(|error| Error::failed(format_args!("band {band} could not start: {error}")))?;
        self.lines[band].actor = Some(actor);
        self.metrics.bands[band].set_host(self.host(band).unwrap_or("local"));
        Ok(())
    }

    pub fn host(&self, band: usize) -> Option<&str> {
        self.hosts.as_ref()?.name(band)
    }

    /// Whether a band failed because it lost its host. That happens only a few times in one tick,
    /// after which the band runs here.
    pub fn blame_host(&mut self, band: usize) -> bool {
        self.hosts.as_mut().is_some_and(|hosts| hosts.blame(band))
    }

    /// Asked once after each tick: a band that [`Self::replace`] would move to a better host.
    pub fn band_to_move(&mut self) -> Option<usize> {
        self.hosts.as_mut()?.band_to_move()
    }

    fn give_up(&mut self, band: usize) {
        let line = &mut self.lines[band];
        line.unanswered.clear();
        if let Some(actor) = line.actor.take() {
            actor.stop(None);
        }
    }

    /// Sends a band its outbox and a task. A band that has failed misses them, and
    /// [`Self::collect`] tells of it.
    pub async fn post(&mut self, band: usize, outbox: &mut Updates, mut task: Task) {
        if self.lines[band].unanswered.len() >= WINDOW {
            self.receive(band).await;
        }
        let line = &mut self.lines[band];
        if line.fuse == Some(0) {
            task = Task::Sabotage;
        }
        line.fuse = line.fuse.and_then(|fuse| fuse.checked_sub(1));
        let updates = std::mem::replace(outbox, line.spares.pop().unwrap_or_default());
        let (reply, answer) = oneshot::channel();
        let call = BandCall { request: Request { updates, task }, reply };
        if line.actor.as_ref().is_some_and(|actor| actor.cast(call).is_ok()) {
            line.unanswered.push_back(answer);
        } else {
            self.give_up(band);
        }
    }

    /// The outcome of the last task posted to a band, or `None` if the band has failed.
    pub async fn collect(&mut self, band: usize) -> Option<Outcome> {
        let mut outcome = None;
        while !self.lines[band].unanswered.is_empty() {
            outcome = self.receive(band).await;
        }
        outcome
    }

    async fn receive(&mut self, band: usize) -> Option<Outcome> {
        let (line, since) = (&mut self.lines[band], Instant::now());
        let answer = line.unanswered.pop_front()?.await;
        self.waited += since.elapsed();
        let Ok(BandReply { outcome, took, spare }) = answer else {
            self.give_up(band);
            return None;
        };
        line.busy += took;
        line.spares.push(spare);
        Some(outcome)
    }

    /// How long a band has worked, over all its lives.
    pub fn busy(&self, band: usize) -> Duration {
        self.lines[band].busy
    }

    pub fn light_fuse(&mut self, band: usize, requests: u32) {
        self.lines[band].fuse = Some(requests);
    }
}
