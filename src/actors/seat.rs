//! Where the driver sits. The coordinator actor takes it for each call in its mailbox. While there is none,
//! a caller that blocks anyway may take it instead, which spares a small world the waking of two threads.

use super::{
    call::Call,
    driver::Driver,
    gate::{COORDINATOR_DIED, Envelope, Gate},
};
use crate::model::error::Error;
use std::{
    panic::{self, AssertUnwindSafe},
    pin::pin,
    sync::Arc,
    task::{Context, Poll, Waker},
    time::Instant,
};
use tokio::sync::Mutex;

/// A heavier call is worth the time that it takes to wake the engine's threads.
const MOST_WEIGHT_HERE: usize = 1 << 14;

/// It is empty until the engine has started, and once it has stopped.
#[derive(Default)]
pub(crate) struct Seat(pub(super) Mutex<Option<Driver>>);

impl Seat {
    /// Takes a call to its end on this thread, if the world is small and no other call is in flight.
    /// Otherwise it gives `call` back.
    pub fn take_here<F: FnOnce() -> Call>(
        &self,
        gate: &Arc<Gate>,
        weight: usize,
        call: F,
    ) -> Option<F> {
        let Ok(mut seat) = self.0.try_lock() else { return Some(call) };
        let Some(driver) = seat.as_mut() else { return Some(call) };
        if weight > MOST_WEIGHT_HERE || driver.is_unfinished || !driver.coordinator.is_small() {
            return Some(call);
        }
        let Some(ticket) = gate.admit_alone(weight) else { return Some(call) };
        let envelope = Envelope { call: call(), sent: Instant::now(), ticket };
        driver.links.stays_here = true;
        // With no actor to wait for, one poll finishes it.
        let poll = || pin!(driver.take(envelope)).poll(&mut Context::from_waker(Waker::noop()));
        if let Ok(Poll::Ready(Ok(()))) = panic::catch_unwind(AssertUnwindSafe(poll)) {
            driver.links.stays_here = false;
        } else {
            gate.fail(Error::failed(COORDINATOR_DIED));
            *seat = None;
            gate.close();
        }
        None
    }
}
