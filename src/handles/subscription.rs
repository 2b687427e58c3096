//! Ticks for those who don't run them.

use super::wait::{wait, wait_until};
use crate::{Error, Tick, actors::Gate};
use std::{
    fmt,
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::sync::broadcast::{self, error::RecvError as ChannelError};

/// Every tick since [`Engine::subscribe`](crate::Engine::subscribe), in order, over a bounded
/// channel. It doesn't keep the engine running.
///
/// ```
/// # use ninegrid::{Batch, BlockingEngine, Config, Grid};
/// # let engine = BlockingEngine::start(Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?))?;
/// let mut ticks = engine.subscribe(16)?;
/// let logger = std::thread::spawn(move || ticks.recv_blocking().map(|tick| tick.number()));
/// engine.tick(&mut Batch::new())?;
/// assert_eq!(logger.join().unwrap()?, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Subscription {
    pub(super) ticks: broadcast::Receiver<Tick>,
    pub(super) gate: Arc<Gate>,
}

/// Why a [`Subscription`] gave no tick.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecvError {
    /// The subscriber fell behind, and the oldest ticks were dropped. Later ticks still come.
    /// [`Engine::picture`](crate::Engine::picture) makes up for the gap.
    #[error("the subscriber fell behind and missed {missed} ticks")]
    #[non_exhaustive]
    Lagged {
        /// How many ticks were dropped.
        missed: u64,
    },
    /// The engine has ended, for this reason, and every tick has been delivered.
    #[error(transparent)]
    Ended(Error),
}

impl Subscription {
    /// Waits for the next tick. Dropping the future loses nothing.
    pub async fn recv(&mut self) -> Result<Tick, RecvError> {
        match self.ticks.recv().await {
            Ok(tick) => Ok(tick),
            Err(ChannelError::Lagged(missed)) => Err(RecvError::Lagged { missed }),
            Err(ChannelError::Closed) => Err(RecvError::Ended(self.gate.ending().await)),
        }
    }

    /// Blocks until the next tick.
    pub fn recv_blocking(&mut self) -> Result<Tick, RecvError> {
        wait(self.recv())
    }

    /// Blocks until the next tick, or gives `None` after `timeout`, which may be zero.
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<Option<Tick>, RecvError> {
        wait_until(Instant::now().checked_add(timeout), self.recv()).transpose()
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").field("buffered", &self.ticks.len()).finish()
    }
}
