//! The coordinator's line to each band actor.

use super::band_actor::{BandActor, BandCall, BandReply};
use crate::{
    Error,
    band::protocol::{Outcome, Request, Task, Updates},
    model::rules::Rules,
};
use ractor::{Actor, ActorCell, ActorRef};
use std::{
    collections::VecDeque,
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
    /// How long the coordinator has waited for bands.
    pub waited: Duration,
}

impl Crew {
    /// No band runs until [`Self::replace`].
    pub fn new(rules: Rules, bands: usize, supervisor: ActorCell) -> Self {
        let line = |_| Line {
            actor: None,
            unanswered: VecDeque::new(),
            spares: Vec::new(),
            busy: Duration::ZERO,
            fuse: None,
        };
        Self { rules, supervisor, lines: (0..bands).map(line).collect(), waited: Duration::ZERO }
    }

    /// Starts an empty band in place of the one there was.
    pub async fn replace(&mut self, band: usize) -> Result<(), Error> {
        self.give_up(band);
        let started =
            Actor::spawn_linked(None, BandActor, self.rules.clone(), self.supervisor.clone()).await;
        let (actor, _) = started
            .map_err(|error| Error::failed(format_args!("band {band} could not start: {error}")))?;
        self.lines[band].actor = Some(actor);
        Ok(())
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
        match line.actor.as_ref().map(|actor| actor.cast(call)) {
            Some(Ok(())) => line.unanswered.push_back(answer),
            _ => self.give_up(band),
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
