//! The directory and the bands, kept in step.

use super::{
    balance::Balancer, census::Census, crew::Crew, directory::Directory, positions::Survey,
    router::Router, waking::Wakers,
};
use crate::{
    Batch, Config, Error, Rejected,
    band::{
        Folds, Held, VectorPath,
        protocol::{Outcome, Slot, Task},
    },
    grid::Borders,
    model::{command::CommandKind, image::Image},
    telemetry::{Metrics, add_each},
};
use ractor::ActorCell;
use std::sync::Arc;

/// A band that panics more often than this over one request would fail for ever.
const MAX_REBUILDS: u32 = 3;

/// How many commands or records are routed between looks at the outboxes.
pub(super) const STRIDE: usize = 4096;

pub(super) struct World {
    /// The number of the last tick.
    pub tick: u64,
    pub config: Config,
    pub directory: Directory,
    pub router: Router,
    pub crew: Crew,
    /// What the bands held after the last tick. Opaque here, but for who owns which watcher.
    pub held: Vec<Arc<Held>>,
    pub wakers: Wakers,
    pub census: Census,
    pub balancer: Balancer,
    pub metrics: Arc<Metrics>,
    pub restarts: u64,
    /// Queries need exact positions in the bands until this tick.
    pub positions_wanted_until: u64,
    pub survey: Survey,
    /// As chosen for the last tick that was tried.
    pub visitors: Vec<Slot>,
    pub vector_path: Option<VectorPath>,
    /// By band: how many more of its ticks are to panic.
    pub sabotage: Vec<u32>,
}

impl World {
    pub async fn start(
        config: Config,
        image: &Image,
        metrics: Arc<Metrics>,
        supervisor: ActorCell,
    ) -> Result<Self, Error> {
        let (rules, bands) = (&config.rules, metrics.bands.len());
        let rows = rules.grid.cells_y();
        let folds =
            if config.engine.balance && bands > 1 { Folds::new(rows) } else { Folds::default() };
        let mut world = Self {
            tick: image.tick,
            directory: Directory::new(rules.clone(), config.engine.max_entities),
            router: Router::new(Borders::even(rows, bands), folds),
            crew: Crew::new(&config, metrics.clone(), supervisor).await?,
            held: Vec::new(),
            wakers: Wakers::default(),
            census: Census::default(),
            balancer: Balancer::new(bands),
            metrics,
            restarts: 0,
            positions_wanted_until: 0,
            survey: Survey::default(),
            visitors: Vec::new(),
            vector_path: None,
            sabotage: vec![0; bands],
            config,
        };
        world.fill(image).await?;
        Ok(world)
    }

    /// Starts over from `image`, with new bands.
    pub async fn fill(&mut self, image: &Image) -> Result<(), Error> {
        self.directory = Directory::new(self.config.rules.clone(), self.config.engine.max_entities);
        self.held = vec![Arc::new(self.directory.fill(image))];
        self.wakers = Wakers::from_image(image);
        self.census = Census::new(&self.directory, &self.router);
        self.set_folds(self.balancer.advise_folds(&self.router.folds, &self.census, true));
        self.visitors.clear();
        self.survey = Survey::default();
        self.router.assign(self.territories_needed(false), &self.directory);
        // The bands are about to be told all there is.
        self.router.sends_shifts = self.needs_every_position();
        while self.directory.take_unsent().is_some() {}
        self.rebuild(self.router.bands()).await?;
        self.publish_sizes();
        Ok(())
    }

    pub fn image(&self) -> Image {
        self.directory.image(self.tick, &self.held, |slot| self.wakers.of(slot))
    }

    /// Applies a batch, and returns its rejected commands.
    pub async fn apply(&mut self, batch: &Batch) -> Vec<Rejected> {
        let mut rejected = Vec::new();
        let mut counts = [0; CommandKind::NAMES.len()];
        for run in batch.runs() {
            for (stride, moves) in run.moves.chunks(STRIDE).enumerate() {
                self.directory.apply_moves(
                    moves,
                    run.first_index + stride * STRIDE,
                    &mut self.router,
                    &mut rejected,
                );
                self.keep_bands_fed().await;
            }
            counts[CommandKind::Move as usize] += run.moves.len() as u64;
            if let Some(command) = run.then {
                counts[command.kind() as usize] += 1;
                if let Err(rejection) = self.directory.apply(command, &mut self.router) {
                    rejected.push(Rejected {
                        index: run.first_index + run.moves.len(),
                        id: command.id(),
                        rejection,
                    });
                }
                self.keep_bands_fed().await;
            }
        }
        add_each(&self.metrics.commands, counts);
        rejected.iter().for_each(|rejected| self.metrics.count_rejection(&rejected.rejection));
        self.metrics.entities.set(self.directory.table.len() as f64);
        rejected
    }

    /// Lets the bands work on the start of a batch while the rest is applied.
    async fn keep_bands_fed(&mut self) {
        self.router.send_shifts();
        if self.directory.unsent_jumps() >= STRIDE / 32 {
            self.route_jumps().await;
        } else {
            self.post_full().await;
        }
    }

    /// Routes the jumps that the bands have not heard of.
    pub async fn route_jumps(&mut self) {
        if self.directory.profiles.any_changed_space() {
            // A band reads a message's profiles first, so it would take a waiting jump for one into that space.
            for band in self.router.bands() {
                self.post_jumps(band).await;
            }
        }
        let profiles = self.directory.profiles.take_unsent();
        profiles.iter().for_each(|(id, properties)| self.router.learn(*id, properties.space));
        for outbox in &mut self.router.outboxes {
            outbox.profiles.extend_from_slice(&profiles);
        }
        let mut routed = 0;
        while let Some((jump, sites)) = self.directory.take_unsent() {
            self.router.send_jump(&jump, sites);
            routed += 1;
            if routed % STRIDE == 0 {
                self.post_full().await;
            }
        }
        self.post_full().await;
    }

    /// Follows [`Self::route_jumps`], as it names profiles.
    pub fn route_outlook(&mut self) {
        if std::mem::take(&mut self.directory.outlook_is_stale) {
            let outlook = Arc::new(self.directory.outlook());
            self.router
                .outboxes
                .iter_mut()
                .for_each(|outbox| outbox.outlook = Some(outlook.clone()));
        }
    }

    pub async fn post_full(&mut self) {
        let mut posted = false;
        for band in self.router.bands() {
            if self.router.is_full(band) {
                self.post(band, Task::None).await;
                posted = true;
            }
        }
        if posted {
            // tokio keeps the task that was woken last for this thread, which is busy routing. Once
            // another takes its place, an idle thread can have it.
            tokio::spawn(async {});
        }
    }

    /// Sends a band its outbox if any jump waits there.
    pub async fn post_jumps(&mut self, band: usize) {
        if !self.router.outboxes[band].jumps.is_empty() {
            self.post(band, Task::None).await;
        }
    }

    pub async fn post(&mut self, band: usize, task: Task) {
        self.crew.post(band, &mut self.router.outboxes[band], task).await;
    }

    /// Gives each band the task that `task_for` makes for it, if any, and waits for the outcomes. A
    /// band that fails is rebuilt and asked again. An error is the end of the engine.
    pub async fn ask(
        &mut self,
        mut task_for: impl FnMut(usize) -> Option<Task>,
    ) -> Result<Vec<Outcome>, Error> {
        let mut asked = Vec::new();
        for band in self.router.bands() {
            if let Some(task) = task_for(band) {
                self.post(band, task).await;
                asked.push(band);
            }
        }
        self.await_outcomes(asked, task_for).await
    }

    /// The second half of [`Self::ask`], for bands whose last posted task is the one of `task_for`.
    pub async fn await_outcomes(
        &mut self,
        asked: impl IntoIterator<Item = usize>,
        mut task_for: impl FnMut(usize) -> Option<Task>,
    ) -> Result<Vec<Outcome>, Error> {
        let mut outcomes = vec![Outcome::Done; self.router.bands().len()];
        for band in asked {
            let mut panics = 0;
            outcomes[band] = loop {
                if let Some(outcome) = self.crew.collect(band).await {
                    break outcome;
                }
                panics += u32::from(!self.crew.blame_host(band));
                if panics > MAX_REBUILDS {
                    return Err(Error::failed(format_args!(
                        "band {band} failed {panics} times in a row"
                    )));
                }
                self.restarts += 1;
                self.metrics.bands[band].restarts.increment(1);
                tracing::warn!(band, last_tick = self.tick, "a band failed, and is being rebuilt");
                self.rebuild(band..band + 1).await?;
                self.post(band, task_for(band).unwrap_or_default()).await;
            };
        }
        Ok(outcomes)
    }

    pub fn publish_sizes(&self) {
        self.metrics.entities.set(self.directory.table.len() as f64);
        for (band, metrics) in self.metrics.bands.iter().enumerate() {
            metrics.set_rows(&self.router.borders.rows(band));
            metrics.entities.set(self.census.of_band(band) as f64);
        }
        self.publish_busy_times();
    }

    pub fn publish_busy_times(&self) {
        for (band, metrics) in self.metrics.bands.iter().enumerate() {
            metrics.busy.set(self.crew.busy(band));
        }
    }
}
