//! A signal that ends a run, and wakes whoever waits for a due time.

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use std::{
    convert::Infallible,
    io, process, thread,
    time::{Duration, Instant},
};

/// The exit status that shells give a command ended by Ctrl-C.
pub const INTERRUPTED: u8 = 130;

/// Windows ends a wait on a channel up to 15.6 ms late, which would count as the engine's latency.
/// `thread::sleep` is precise there too, so it takes this last part of every wait.
const LAST_STRETCH: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub struct Stop(Receiver<Infallible>);

/// Dropping it gives the signal.
pub type Trigger = Sender<Infallible>;

impl Stop {
    pub fn new() -> (Trigger, Self) {
        let (trigger, receiver) = crossbeam_channel::bounded(0);
        (trigger, Self(receiver))
    }

    /// Signalled by the first Ctrl-C. A second one ends the process at once.
    pub fn on_ctrl_c() -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        // Unlike `tokio::signal::ctrl_c`, these listen from now on rather than from their first poll.
        #[cfg(unix)]
        let listen = || tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt());
        #[cfg(windows)]
        let listen = tokio::signal::windows::ctrl_c;
        let mut presses = runtime.block_on(async { listen() })?;

        let (trigger, stop) = Self::new();
        thread::Builder::new().name("ctrl-c".into()).spawn(move || {
            runtime.block_on(presses.recv());
            drop(trigger);
            runtime.block_on(presses.recv());
            process::exit(INTERRUPTED.into());
        })?;
        Ok(stop)
    }

    pub fn is_signalled(&self) -> bool {
        self.0.try_recv().is_err_and(|error| error.is_disconnected())
    }

    /// Waits until `due` or the signal, and tells whether the signal came first.
    pub fn comes_before(&self, due: Instant) -> bool {
        let left = || due.saturating_duration_since(Instant::now());
        if let Some(most) = left().checked_sub(LAST_STRETCH)
            && self.0.recv_timeout(most) == Err(RecvTimeoutError::Disconnected)
        {
            return true;
        }
        thread::sleep(left());
        self.is_signalled()
    }
}
