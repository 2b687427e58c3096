//! Carries the coordinator's requests to the band actors and their outcomes back, and replaces the
//! actors that fail.

use super::{
    band_actor::{BandActor, BandCall, BandRef, BandReply, RemoteBand, serve},
    local::Local,
};
use crate::{
    band::Band,
    coordinator::Coordinator,
    model::{batch::Batch, config::Config, error::Error},
    telemetry::Metrics,
    world::{Edits, World},
};
use fearless_simd::Level;
use ractor::{Actor, ActorCell};
use std::{
    panic::{self, AssertUnwindSafe},
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::sync::oneshot;

/// Other machines that run bands.
pub(crate) trait Hosts: Send {
    /// Frees a band on its host, and starts an empty band on the best host, if there is one.
    fn start(&mut self, band: usize) -> Option<Box<dyn RemoteBand>>;

    fn name(&self, band: usize) -> Option<&str>;

    /// Whether a band's failure lay with its host or the network, and not with the band. That
    /// happens only a few times in one tick, after which the band runs here.
    fn blame(&mut self, band: usize) -> bool;

    /// Hosts keep copies of the world, so they hear of each batch that was applied to it.
    fn note_batch(&mut self, batch: &Batch, world: &World);

    /// They also hear of each tick: of the edits that it is committed with, or that it was refused.
    fn note_tick(&mut self, edits: Option<&[Edits]>, world: &World);

    /// Called once after each tick: a band that would be better off on another host, if any.
    fn band_to_move(&mut self) -> Option<usize>;
}

#[derive(Default)]
struct Link {
    /// `None` once the band has failed, until it is replaced.
    actor: Option<BandRef>,
    unanswered: Option<oneshot::Receiver<BandReply>>,
}

impl Link {
    fn give_up(&mut self) {
        self.unanswered = None;
        if let Some(actor) = self.actor.take() {
            actor.stop(None);
        }
    }
}

pub(super) struct Links {
    engine: String,
    supervisor: ActorCell,
    links: Vec<Link>,
    pub hosts: Option<Box<dyn Hosts>>,
    metrics: Arc<Metrics>,
    /// How long the coordinator has waited for bands.
    pub waited: Duration,
    /// While a caller's thread drives the coordinator, this band does the work of any, on that thread.
    pub stays_here: bool,
    band_here: Option<Box<Band>>,
}

impl Links {
    pub async fn start(
        config: &Config,
        hosts: Option<Box<dyn Hosts>>,
        metrics: Arc<Metrics>,
        supervisor: ActorCell,
    ) -> Result<Self, Error> {
        let mut links = Self {
            engine: config.engine.name.clone(),
            supervisor,
            links: (0..config.bands()).map(|_| Link::default()).collect(),
            hosts,
            metrics,
            waited: Duration::ZERO,
            stays_here: false,
            band_here: None,
        };
        for band in 0..links.links.len() {
            links.replace(band).await?;
        }
        Ok(links)
    }

    pub fn host(&self, band: usize) -> Option<&str> {
        self.hosts.as_ref()?.name(band)
    }

    /// Starts an empty band in place of the one there was: on a host if there is one, or else here.
    async fn replace(&mut self, band: usize) -> Result<(), Error> {
        self.links[band].give_up();
        let remote = self.hosts.as_mut().and_then(|hosts| hosts.start(band));
        let actor = BandActor { engine: self.engine.clone() };
        let started = Actor::spawn_linked(None, actor, remote, self.supervisor.clone()).await;
        let cannot = |error| Error::failed(format_args!("band {band} could not start: {error}"));
        self.links[band].actor = Some(started.map_err(cannot)?.0);
        self.metrics.bands[band].set_host(self.host(band).unwrap_or("local"));
        Ok(())
    }

    /// Sends the requests that wait. A band that has failed misses its own, and is mended once its
    /// answer is needed.
    ///
    /// A task that is woken alone runs on the thread that woke it. So when the work is light, this
    /// sends one request at a time, and no other thread wakes.
    fn send(&mut self, coordinator: &mut Coordinator) {
        while let Some((band, request)) = coordinator.next_request() {
            let link = &mut self.links[band];
            let (reply, answer) = oneshot::channel();
            let call = Local(BandCall { request, reply });
            match link.actor.as_ref().is_some_and(|actor| actor.cast(call).is_ok()) {
                true => link.unanswered = Some(answer),
                false => link.give_up(),
            }
            if coordinator.is_light() && coordinator.awaited() == Some(band) && self.hosts.is_none()
            {
                return;
            }
        }
    }

    /// Waits until every band has answered. An error is the end of the engine.
    pub async fn await_answers(&mut self, coordinator: &mut Coordinator) -> Result<(), Error> {
        if self.stays_here {
            return self.answer_here(coordinator);
        }
        self.band_here.take_if(|_| !coordinator.is_small());
        self.send(coordinator);
        while let Some(band) = coordinator.awaited() {
            if !self.receive(band, coordinator).await {
                self.rebuild(band, coordinator)?;
                self.replace(band).await?;
            }
            self.send(coordinator);
        }
        Ok(())
    }

    fn answer_here(&mut self, coordinator: &mut Coordinator) -> Result<(), Error> {
        while let Some((number, request)) = coordinator.next_request() {
            let mut band =
                self.band_here.take().unwrap_or_else(|| Box::new(Band::new(Level::new())));
            let work = AssertUnwindSafe(|| serve(&mut band, request, &self.engine));
            match panic::catch_unwind(work) {
                Ok(BandReply { outcome, took }) => {
                    coordinator.hear(number, outcome, took);
                    self.band_here = Some(band);
                    self.waited += took;
                }
                Err(_) => self.rebuild(number, coordinator)?,
            }
        }
        Ok(())
    }

    fn rebuild(&mut self, band: usize, coordinator: &mut Coordinator) -> Result<(), Error> {
        let is_hosts_fault = self.hosts.as_mut().is_some_and(|hosts| hosts.blame(band));
        coordinator.rebuild(band, !is_hosts_fault)?;
        self.metrics.bands[band].restarts.increment(1);
        let last_tick = coordinator.last_tick();
        tracing::warn!(band, last_tick, "a band failed, and is being rebuilt");
        Ok(())
    }

    /// Whether the band lives.
    async fn receive(&mut self, band: usize, coordinator: &mut Coordinator) -> bool {
        let (link, since) = (&mut self.links[band], Instant::now());
        let Some(answer) = link.unanswered.take() else { return false };
        match answer.await {
            Ok(BandReply { outcome, took }) => coordinator.hear(band, outcome, took),
            Err(_) => link.give_up(),
        }
        self.waited += since.elapsed();
        link.actor.is_some()
    }

    /// Moves at most one band to a better host. Only between calls.
    pub async fn improve_placement(&mut self) -> Result<(), Error> {
        if let Some(band) = self.hosts.as_mut().and_then(|hosts| hosts.band_to_move()) {
            self.replace(band).await?;
        }
        Ok(())
    }
}
