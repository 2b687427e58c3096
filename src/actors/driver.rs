//! Takes a call through the coordinator and its bands. It handles one at a time, to its end, which is what
//! gives all calls one order.

use super::{
    call::{Call, Claimable, Reply, Returns},
    gate::{Envelope, Gate},
    links::Links,
};
use crate::{
    coordinator::Coordinator,
    model::{
        answers::Answers,
        batch::Batch,
        error::{Error, Rejected},
        query::Query,
        stats::Stats,
        tick::Tick,
    },
    recording::Taps,
};
use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::sync::broadcast;
use tracing::Instrument;

struct Subscriber {
    sender: broadcast::Sender<Tick>,
    capacity: usize,
}

pub(super) struct Driver {
    pub coordinator: Coordinator,
    pub links: Links,
    gate: Arc<Gate>,
    subscribers: Vec<Subscriber>,
    taps: Taps,
    unheard: Returns<Vec<Rejected>>,
    unclaimed: Returns<Tick>,
    /// The time spent handling calls, waits for bands included.
    occupied: Duration,
    /// Whether it has begun a call and not finished it well. Between calls, that means a panic or the engine's end.
    pub is_unfinished: bool,
}

/// Passes on any error that isn't the engine's end. A caller that has gone needs no answer.
fn answer<T>(reply: Reply<T>, result: Result<T, Error>) -> Result<(), Error> {
    match result {
        Err(fatal @ Error::Failed { .. }) => return Err(fatal),
        result => drop(reply.send(result)),
    }
    Ok(())
}

impl Driver {
    pub fn new(coordinator: Coordinator, links: Links, gate: Arc<Gate>) -> Self {
        gate.metrics.record_sizes(&coordinator);
        Self {
            coordinator,
            links,
            gate,
            subscribers: Vec::new(),
            taps: Taps::default(),
            unheard: Returns::default(),
            unclaimed: Returns::default(),
            occupied: Duration::ZERO,
            is_unfinished: false,
        }
    }

    /// An error is the end of the engine.
    pub async fn take(&mut self, Envelope { call, sent, ticket }: Envelope) -> Result<(), Error> {
        let started = Instant::now();
        self.is_unfinished = true;
        let handled = self.handle(call, sent).await;
        self.is_unfinished = handled.is_err();
        drop(ticket);
        self.taps.release();
        self.occupied += started.elapsed();
        self.gate.metrics.coordinator_busy.set(self.busy());
        handled.map_err(|error| self.gate.fail(error))
    }

    async fn handle(&mut self, call: Call, sent: Instant) -> Result<(), Error> {
        self.take_back_returns();
        match call {
            Call::Apply { batch, reply } => {
                let span = tracing::debug_span!("apply", commands = batch.len());
                let (rejected, batch) = span.in_scope(|| self.apply(batch));
                let Some(reply) = reply else {
                    self.coordinator.backlog.defer(rejected);
                    return Ok(());
                };
                answer(reply, Ok((self.unheard.wrap(rejected), batch)))
            }
            Call::Tick { batch, reply } => {
                let number = self.coordinator.last_tick() + 1;
                let span = tracing::debug_span!("tick", number, commands = batch.len());
                self.tick(batch, reply, sent).instrument(span).await
            }
            Call::Query { queries, reply } => {
                let span = tracing::debug_span!("query", queries = queries.len());
                let answers = self.query(&queries).instrument(span).await;
                let took = sent.elapsed();
                self.gate.metrics.record_queries(&self.coordinator, &queries, &answers, took);
                answer(reply, answers)
            }
            Call::Get { ids, reply } => answer(reply, Ok(self.coordinator.get_batch(&ids))),
            Call::Why { watcher, target, reply } => {
                answer(reply, self.coordinator.why(watcher, target).map_err(Error::from))
            }
            Call::Subscribe { sender, capacity, reply } => {
                self.subscribers.retain(|subscriber| subscriber.sender.receiver_count() > 0);
                self.subscribers.push(Subscriber { sender, capacity });
                answer(reply, Ok(()))
            }
            Call::Picture { reply } => answer(reply, Ok(self.coordinator.copy_last_tick())),
            Call::Snapshot { reply } => answer(reply, Ok(self.coordinator.snapshot())),
            Call::Record { destination, reply } => {
                answer(reply, Ok(self.taps.start(&self.coordinator, destination)))
            }
            Call::Dump { reply } => answer(reply, Ok(self.coordinator.dump())),
            Call::Stats { reply } => answer(reply, Ok(self.stats())),
        }
    }

    /// What callers have dropped waits for the next tick.
    fn take_back_returns(&mut self) {
        let backlog = &mut self.coordinator.backlog;
        self.unheard.with(mem::take).into_iter().for_each(|rejected| backlog.defer(rejected));
        self.unclaimed.with(|ticks| backlog.unclaimed.append(ticks));
    }

    /// Gives an empty batch too.
    fn apply(&mut self, batch: Batch) -> (Vec<Rejected>, Batch) {
        let batch = self.taps.batch(batch);
        let rejected = self.coordinator.apply(&batch);
        if let Some(hosts) = &mut self.links.hosts {
            hosts.note_batch(&batch, self.coordinator.world());
        }
        self.gate.metrics.record_commands(&self.coordinator, &batch, &rejected);
        (rejected, self.taps.recycle(batch))
    }

    async fn query(&mut self, queries: &[Query]) -> Result<Answers, Error> {
        self.coordinator.begin_queries(queries);
        self.links.await_answers(&mut self.coordinator).await?;
        self.coordinator.finish_queries()
    }

    async fn tick(
        &mut self,
        batch: Batch,
        reply: Reply<(Claimable<Tick>, Batch)>,
        sent: Instant,
    ) -> Result<(), Error> {
        let (rejected, batch) = self.apply(batch);
        self.take_back_returns();
        if reply.is_closed() {
            self.coordinator.backlog.defer(rejected);
            return Ok(());
        }
        if let Some(earlier) = self.coordinator.backlog.claim() {
            self.coordinator.backlog.defer(rejected);
            return answer(reply, Ok((self.unclaimed.wrap(earlier), batch)));
        }
        self.taps.tick();
        self.coordinator.begin_tick();
        self.links.await_answers(&mut self.coordinator).await?;
        let tick = self.coordinator.finish_tick(rejected);
        self.gate.metrics.record_tick(&tick, sent.elapsed());
        let has_ticked = tick.is_ok();
        if let Ok(tick) = &tick {
            self.publish(tick);
        }
        answer(reply, tick.map(|tick| (self.unclaimed.wrap(tick), batch)))?;
        if let Some(hosts) = &mut self.links.hosts {
            hosts.note_tick(has_ticked.then(|| self.coordinator.edits()), self.coordinator.world());
        }
        if has_ticked {
            let committed = self.coordinator.commit();
            self.gate.metrics.record_commit(&self.coordinator, committed);
            self.links.improve_placement().await?;
        }
        Ok(())
    }

    fn publish(&mut self, tick: &Tick) {
        self.subscribers.retain(|Subscriber { sender, capacity }| {
            if sender.len() >= *capacity {
                self.gate.metrics.missed_ticks.increment(1);
            }
            sender.send(tick.clone()).is_ok()
        });
    }

    fn stats(&self) -> Stats {
        let mut stats = self.coordinator.stats(self.busy());
        for (number, band) in stats.bands.iter_mut().enumerate() {
            band.host = self.links.host(number).map(String::from);
        }
        stats
    }

    fn busy(&self) -> Duration {
        self.occupied.saturating_sub(self.links.waited)
    }
}
