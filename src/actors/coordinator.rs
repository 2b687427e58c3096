//! The coordinator actor. It handles one call at a time, to its end, which is what gives all calls
//! one order.

use super::{
    Fault,
    call::{Call, Envelope, Mail, Parcel, Reply, Returns},
    gate::{COORDINATOR_DIED, Gate},
    ticking::Leftovers,
    world::World,
};
use crate::{
    Batch, Config, Error, Rejected, Snapshot, Tick,
    band::{SABOTAGE, protocol::Task},
    limits::MAX_WAITING_REJECTIONS,
    model::image::{Image, Rejections, TickImage},
};
use ractor::{Actor, ActorProcessingErr, ActorRef, SupervisionEvent};
use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::sync::broadcast;
use tracing::Instrument;

/// Runs an engine on the current runtime until it is shut down or fails. Calls `started` once it
/// accepts calls.
pub(crate) async fn run(config: Config, image: Image, gate: Arc<Gate>, started: impl FnOnce()) {
    let Ok((coordinator, task)) =
        Actor::spawn(None, CoordinatorActor, (config, image, gate.clone())).await
    else {
        gate.fail(Error::failed(COORDINATOR_DIED));
        return;
    };
    gate.open(coordinator);
    started();
    if task.await.is_err() || !gate.has_drained() {
        let error = gate.fail(Error::failed(COORDINATOR_DIED));
        tracing::error!(%error, "the engine has ended");
    }
}

struct CoordinatorActor;

struct Subscriber {
    sender: broadcast::Sender<Tick>,
    capacity: usize,
}

struct Coordinator {
    world: World,
    gate: Arc<Gate>,
    leftovers: Leftovers,
    subscribers: Vec<Subscriber>,
    /// Rejections that wait for the next tick.
    rejected: Vec<Rejected>,
    unlisted_rejections: u64,
    unheard: Returns<Vec<Rejected>>,
    unclaimed: Returns<Tick>,
    /// The time spent handling calls, waits for bands included.
    occupied: Duration,
}

impl Actor for CoordinatorActor {
    type Msg = Mail;
    type State = Coordinator;
    type Arguments = (Config, Image, Arc<Gate>);

    async fn pre_start(
        &self,
        myself: ActorRef<Mail>,
        (config, image, gate): Self::Arguments,
    ) -> Result<Coordinator, ActorProcessingErr> {
        let world = World::start(config, &image, gate.metrics.clone(), myself.get_cell()).await;
        Ok(Coordinator {
            world: world.map_err(|error| gate.fail(error))?,
            gate,
            leftovers: Leftovers::default(),
            subscribers: Vec::new(),
            rejected: image.rejections.listed(),
            unlisted_rejections: image.rejections.unlisted,
            unheard: Returns::new(Vec::new()),
            unclaimed: Returns::new(image.unclaimed.into_iter().map(Tick::from).collect()),
            occupied: Duration::ZERO,
        })
    }

    async fn handle(
        &self,
        myself: ActorRef<Mail>,
        mail: Mail,
        coordinator: &mut Coordinator,
    ) -> Result<(), ActorProcessingErr> {
        let Mail::Call(Envelope { call, sent, ticket }) = mail else {
            myself.stop(None);
            return Ok(());
        };
        let started = Instant::now();
        let handled = coordinator.handle(call, sent).await;
        drop(ticket);
        coordinator.occupied += started.elapsed();
        coordinator.world.metrics.coordinator_busy.set(coordinator.busy());
        Ok(handled.map_err(|error| coordinator.gate.fail(error))?)
    }

    /// A band's failure shows as a missing reply, and is mended there. This only logs its cause.
    async fn handle_supervisor_evt(
        &self,
        _: ActorRef<Mail>,
        event: SupervisionEvent,
        _: &mut Coordinator,
    ) -> Result<(), ActorProcessingErr> {
        if let SupervisionEvent::ActorFailed(_, cause) = event {
            tracing::warn!(%cause, "a band stopped");
        }
        Ok(())
    }

    /// Not run after a panic or an error.
    async fn post_stop(
        &self,
        _: ActorRef<Mail>,
        coordinator: &mut Coordinator,
    ) -> Result<(), ActorProcessingErr> {
        coordinator.gate.note_drained();
        Ok(())
    }
}

/// Passes on any error that isn't the engine's end. A caller that has gone needs no answer.
fn answer<T>(reply: Reply<T>, result: Result<T, Error>) -> Result<(), Error> {
    match result {
        Err(fatal @ Error::Failed { .. }) => return Err(fatal),
        result => drop(reply.send(result)),
    }
    Ok(())
}

impl Coordinator {
    /// An error is the end of the engine.
    async fn handle(&mut self, call: Call, sent: Instant) -> Result<(), Error> {
        for rejected in self.unheard.with(mem::take) {
            self.defer(rejected);
        }
        match call {
            Call::Apply { batch, reply } => {
                let span = tracing::debug_span!("apply", commands = batch.len());
                let rejected = self.world.apply(&batch).instrument(span).await;
                match reply {
                    Some(reply) => {
                        return answer(reply, Ok((self.unheard.wrap(rejected), batch.recycled())));
                    }
                    None => self.defer(rejected),
                }
                Ok(())
            }
            Call::Tick { batch, reply } => {
                let span = tracing::debug_span!(
                    "tick",
                    number = self.world.tick + 1,
                    commands = batch.len()
                );
                self.tick(batch, reply, sent).instrument(span).await
            }
            Call::Query { queries, reply } => {
                let span = tracing::debug_span!("query", queries = queries.len());
                let answers = self.world.query(&queries).instrument(span).await;
                self.world.metrics.query_duration.record(sent.elapsed());
                answer(reply, answers)
            }
            Call::Get { id, reply } => {
                let entity = self
                    .world
                    .directory
                    .get(id)
                    .inspect_err(|why| self.world.metrics.count_rejection(why));
                answer(reply, entity.map_err(Error::from))
            }
            Call::Subscribe { sender, capacity, reply } => {
                self.subscribers.retain(|subscriber| subscriber.sender.receiver_count() > 0);
                self.subscribers.push(Subscriber { sender, capacity });
                answer(reply, Ok(()))
            }
            Call::Picture { reply } => answer(reply, self.world.picture().await),
            Call::Snapshot { reply } => answer(reply, Ok(self.snapshot())),
            Call::Dump { reply } => answer(reply, Ok(self.world.dump())),
            Call::Stats { reply } => answer(reply, Ok(self.world.stats(self.busy()))),
            Call::Inject { fault, reply } => {
                self.inject(fault).await;
                answer(reply, Ok(()))
            }
        }
    }

    async fn tick(
        &mut self,
        batch: Batch,
        reply: Reply<(Parcel<Tick>, Batch)>,
        sent: Instant,
    ) -> Result<(), Error> {
        let mut rejected = self.world.apply(&batch).await;
        let batch = batch.recycled();
        if reply.is_closed() {
            self.defer(rejected);
            return Ok(());
        }
        if let Some(earlier) = self.oldest_unclaimed() {
            self.defer(rejected);
            return answer(reply, Ok((self.unclaimed.wrap(earlier), batch)));
        }
        let (mut tick, prepared) = match self.world.prepare_tick(&mut self.leftovers).await {
            Ok(prepared) => prepared,
            Err(error) => {
                self.defer(rejected);
                return answer(reply, Err(error));
            }
        };
        tick.rejected = mem::take(&mut self.rejected);
        tick.rejected.append(&mut rejected);
        tick.unlisted_rejections = mem::take(&mut self.unlisted_rejections);
        let tick = Tick(Arc::new(tick));
        self.world.metrics.record_tick(&tick, sent.elapsed());
        self.publish(&tick);
        self.leftovers.keep(&tick);
        answer(reply, Ok((self.unclaimed.wrap(tick), batch)))?;
        self.world.commit(prepared).await
    }

    fn oldest_unclaimed(&self) -> Option<Tick> {
        self.unclaimed.with(|ticks| {
            ticks.sort_unstable_by_key(|tick| std::cmp::Reverse(tick.number()));
            ticks.pop()
        })
    }

    fn publish(&mut self, tick: &Tick) {
        self.subscribers.retain(|Subscriber { sender, capacity }| {
            if sender.len() >= *capacity {
                self.world.metrics.missed_ticks.increment(1);
            }
            sender.send(tick.clone()).is_ok()
        });
    }

    /// Keeps rejections for the next tick.
    fn defer(&mut self, mut rejected: Vec<Rejected>) {
        let room = MAX_WAITING_REJECTIONS.saturating_sub(self.rejected.len());
        self.unlisted_rejections =
            self.unlisted_rejections.saturating_add(rejected.len().saturating_sub(room) as u64);
        rejected.truncate(room);
        self.rejected.append(&mut rejected);
    }

    fn snapshot(&self) -> Snapshot {
        let image = Image {
            rejections: Rejections::new(&self.rejected, self.unlisted_rejections),
            unclaimed: self.unclaimed.with(|ticks| ticks.iter().map(TickImage::from).collect()),
            ..self.world.image()
        };
        Snapshot::new(self.world.config.rules.clone(), image)
    }

    fn busy(&self) -> Duration {
        self.occupied.saturating_sub(self.world.crew.waited)
    }

    async fn inject(&mut self, fault: Fault) {
        let world = &mut self.world;
        let bands = world.router.bands();
        match fault {
            Fault::PanicMidTick { band, times } => world.sabotage[band % bands.len()] = times,
            Fault::PanicAfter { band, messages } => {
                world.crew.light_fuse(band % bands.len(), messages)
            }
            Fault::PanicCoordinator => panic!("{SABOTAGE}"),
            Fault::MoveBorders(rows) => {
                world.balancer.forced = Some(world.router.borders.moved_to(rows))
            }
            Fault::UnfoldOnly(spaces) => {
                world.balancer.forced_folds = Some(world.router.folds.all_but(spaces))
            }
            Fault::UseVectorPath(path) => {
                world.vector_path = Some(path);
                for band in bands {
                    world.post(band, Task::UseVectorPath(path)).await;
                }
            }
        }
    }
}
