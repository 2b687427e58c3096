//! The way into the coordinator's mailbox: it bounds the work in flight, and knows why the engine
//! has ended.

use super::{call::Call, local::Local};
use crate::{model::error::Error, telemetry::Metrics};
use ractor::ActorRef;
use std::{
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::Instant,
};
use tokio::sync::{Notify, SetOnce};

/// What a call costs beside its commands, in commands.
const LEAST_WEIGHT: usize = 64;

pub(crate) struct Envelope {
    pub call: Call,
    pub sent: Instant,
    pub ticket: Ticket,
}

pub(crate) enum Mail {
    Call(Envelope),
    /// Stops the coordinator. ractor's `drain` would too, but no band can be started meanwhile.
    Last,
}

pub(crate) struct Gate {
    /// `None` before the start, and once no more calls are accepted.
    mailbox: Mutex<Option<ActorRef<Local<Mail>>>>,
    in_flight: AtomicUsize,
    capacity: usize,
    room: Notify,
    failure: OnceLock<Error>,
    drained: AtomicBool,
    ended: SetOnce<()>,
    pub metrics: Arc<Metrics>,
}

/// A call's share of the capacity, which is free again when this is dropped.
pub(crate) struct Ticket {
    gate: Arc<Gate>,
    weight: usize,
}

impl Gate {
    pub fn new(capacity: usize, metrics: Arc<Metrics>) -> Arc<Self> {
        Arc::new(Self {
            mailbox: Mutex::new(None),
            in_flight: AtomicUsize::new(0),
            capacity,
            room: Notify::new(),
            failure: OnceLock::new(),
            drained: AtomicBool::new(false),
            ended: SetOnce::new(),
            metrics,
        })
    }

    fn mailbox(&self) -> MutexGuard<'_, Option<ActorRef<Local<Mail>>>> {
        self.mailbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn open(&self, coordinator: ActorRef<Local<Mail>>) {
        *self.mailbox() = Some(coordinator);
    }

    /// Waits for room, then makes the call and sends it with no pause between.
    ///
    /// Room is not handed out in turn. A waiter's task may be stuck behind a blocking call on the
    /// same thread, and room kept for it would never be used.
    pub async fn send(
        self: &Arc<Self>,
        weight: usize,
        call: impl FnOnce() -> Call,
    ) -> Result<(), Error> {
        let sent = Instant::now();
        if let Some(ticket) = self.admit(weight) {
            return self.deliver(ticket, sent, call);
        }
        self.metrics.queue_full.increment(1);
        loop {
            let room = self.room.notified();
            if let Some(ticket) = self.admit(weight) {
                return self.deliver(ticket, sent, call);
            }
            self.check_open()?;
            room.await;
        }
    }

    pub fn try_send(
        self: &Arc<Self>,
        weight: usize,
        call: impl FnOnce() -> Call,
    ) -> Result<(), Error> {
        let Some(ticket) = self.admit(weight) else {
            self.check_open()?;
            self.metrics.queue_full.increment(1);
            return Err(Error::Full);
        };
        self.deliver(ticket, Instant::now(), call)
    }

    /// Any room at all admits a call of any size, so small calls can't crowd out a large one.
    fn admit(self: &Arc<Self>, weight: usize) -> Option<Ticket> {
        let weight = weight.max(LEAST_WEIGHT);
        self.in_flight
            .fetch_update(SeqCst, SeqCst, |now| (now < self.capacity).then_some(now + weight))
            .ok()?;
        self.metrics.queue_depth.increment(weight as f64);
        Some(Ticket { gate: self.clone(), weight })
    }

    /// Admits a call that bypasses the mailbox, if no other is in flight that it could overtake.
    pub(super) fn admit_alone(self: &Arc<Self>, weight: usize) -> Option<Ticket> {
        let is_alone = self.in_flight.load(SeqCst) == 0 && self.check_open().is_ok();
        if is_alone { self.admit(weight) } else { None }
    }

    fn deliver(
        &self,
        ticket: Ticket,
        sent: Instant,
        call: impl FnOnce() -> Call,
    ) -> Result<(), Error> {
        let mailbox = self.mailbox();
        let coordinator = mailbox.as_ref().ok_or_else(|| self.reason())?;
        coordinator
            .cast(Local(Mail::Call(Envelope { call: call(), sent, ticket })))
            .map_err(|_| self.fail(Error::failed(COORDINATOR_DIED)))
    }

    fn check_open(&self) -> Result<(), Error> {
        self.mailbox().as_ref().map(drop).ok_or_else(|| self.reason())
    }

    /// Accepts no more calls. The coordinator finishes those that it has, and stops.
    pub fn close(&self) {
        if let Some(coordinator) = self.mailbox().take() {
            // This fails only if it has stopped already.
            let _ = coordinator.cast(Local(Mail::Last));
        }
        self.room.notify_waiters();
    }

    /// Notes what is ending the engine, unless something else already is, and returns that.
    pub fn fail(&self, error: Error) -> Error {
        self.failure.get_or_init(|| error).clone()
    }

    /// Says that the coordinator has finished every accepted call.
    pub fn note_drained(&self) {
        self.drained.store(true, SeqCst);
    }

    pub fn has_stopped_well(&self) -> bool {
        self.drained.load(SeqCst) && self.failure.get().is_none()
    }

    /// Says that the coordinator and the bands are gone.
    pub fn end(&self) {
        self.close();
        let _ = self.ended.set(());
    }

    /// Waits until the engine has ended, and says why it did.
    pub async fn ending(&self) -> Error {
        self.ended.wait().await;
        self.reason()
    }

    fn reason(&self) -> Error {
        self.failure.get().cloned().unwrap_or(Error::Stopped)
    }
}

pub(crate) const COORDINATOR_DIED: &str = "the coordinator panicked";

impl Drop for Ticket {
    fn drop(&mut self) {
        let gate = &self.gate;
        gate.metrics.queue_depth.decrement(self.weight as f64);
        if gate.in_flight.fetch_sub(self.weight, SeqCst) >= gate.capacity {
            gate.room.notify_waiters();
        }
    }
}
