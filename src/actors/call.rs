//! What the handles ask of the coordinator.

use crate::{
    coordinator::LastTick,
    model::{
        EntityId,
        answers::Answers,
        batch::Batch,
        dump::WorldDump,
        error::{Error, Rejected, Rejection},
        properties::Entity,
        query::Query,
        stats::Stats,
        tick::Tick,
        why::Why,
    },
    recording::{Destination, Recorder},
    snapshot::Snapshot,
};
use std::sync::{Arc, Mutex, PoisonError};
use tokio::sync::{broadcast, oneshot};

pub(crate) type Reply<T> = oneshot::Sender<Result<T, Error>>;

/// A batch comes back with its reply, empty, so that its memory serves again.
pub(crate) enum Call {
    Apply { batch: Batch, reply: Option<Reply<(Claimable<Vec<Rejected>>, Batch)>> },
    Tick { batch: Batch, reply: Reply<(Claimable<Tick>, Batch)> },
    Query { queries: Vec<Query>, reply: Reply<Answers> },
    Get { ids: Vec<EntityId>, reply: Reply<Vec<Result<Entity, Rejection>>> },
    Why { watcher: EntityId, target: EntityId, reply: Reply<Why> },
    Subscribe { sender: broadcast::Sender<Tick>, capacity: usize, reply: Reply<()> },
    Picture { reply: Reply<LastTick> },
    Snapshot { reply: Reply<Snapshot> },
    Record { destination: Destination, reply: Reply<Recorder> },
    Dump { reply: Reply<WorldDump> },
    Stats { reply: Reply<Stats> },
}

/// Where the contents of [`Claimable`]s end up that nobody claimed. There are never more of them than
/// calls that were in flight together.
pub(crate) struct Returns<T>(Arc<Mutex<Vec<T>>>);

/// An answer that must not be lost, even if its caller's future is dropped before or after it is sent.
pub(crate) struct Claimable<T> {
    contents: Option<T>,
    returns: Returns<T>,
}

impl<T> Default for Returns<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Returns<T> {
    pub fn wrap(&self, contents: T) -> Claimable<T> {
        Claimable { contents: Some(contents), returns: Self(self.0.clone()) }
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut Vec<T>) -> R) -> R {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl<T> Claimable<T> {
    pub fn claim(mut self) -> T {
        self.contents.take().expect("only this and `drop` take the contents")
    }
}

impl<T> Drop for Claimable<T> {
    fn drop(&mut self) {
        if let Some(contents) = self.contents.take() {
            self.returns.with(|returns| returns.push(contents));
        }
    }
}
