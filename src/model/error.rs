//! What can go wrong, and why.

use super::{EntityId, limits::MAX_BATCH_LEN, tables::named_enum};
use crate::geometry::{Gid, GridError};
use serde::{Deserialize, Serialize};
use std::{fmt, sync::Arc};

/// Why a call failed.
///
/// ```
/// use ninegrid::{BlockingEngine, Config, Error, Grid, Reason};
///
/// let engine = BlockingEngine::start(Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?))?;
/// let Err(Error::Rejected(rejection)) = engine.add(1, [600.0, 0.0]) else { panic!() };
/// assert_eq!(rejection.reason(), Reason::OutOfBounds);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The command or query was bad, and changed nothing.
    #[error(transparent)]
    Rejected(#[from] Rejection),
    /// The config is impossible.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// A snapshot could not be written, read or restored.
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
    /// The queue has no room, and the call was one that doesn't wait. The batch is untouched.
    #[error("the engine's queue is full")]
    Full,
    /// The batch is longer than [`MAX_BATCH_LEN`]. None of it was handed over.
    #[error("a batch may hold at most {MAX_BATCH_LEN} commands or queries")]
    BatchTooLarge,
    /// The tick's events would pass `max_events_per_tick`, so it didn't happen. Its batch
    /// has applied, and all changes stay pending: remove watchers, or narrow or limit their views,
    /// and tick again. Leaves don't count, so that always leads to a good tick.
    #[error(
        "the tick would have more than {limit} events (max_events_per_tick), from a \
         crowd, a beacon or many refreshes; the most crowded cell is gid {gid} in space {space}, \
         with {entities} entities; the changes stay pending"
    )]
    #[non_exhaustive]
    TooManyEvents {
        /// The value of `max_events_per_tick`.
        limit: u64,
        /// The most crowded cell.
        gid: Gid,
        /// That cell's space.
        space: u32,
        /// How many entities are in it.
        entities: usize,
    },
    /// The tick would store more pairs of a watcher and a target than `max_pairs`, so it didn't
    /// happen. As with [`TooManyEvents`](Self::TooManyEvents), its batch has applied and all changes
    /// stay pending. A tick that stores no more pairs than the last is never refused for this.
    #[error(
        "the tick would store more than {limit} pairs of a watcher and a target (max_pairs); the \
         most crowded cell is gid {gid} in space {space}, with {entities} entities; give the \
         watchers there a limit, or narrow their views; the changes stay pending"
    )]
    #[non_exhaustive]
    TooManyPairs {
        /// The value of `max_pairs`.
        limit: u64,
        /// The most crowded cell.
        gid: Gid,
        /// That cell's space.
        space: u32,
        /// How many entities are in it.
        entities: usize,
    },
    /// The answers to one call would hold more ids than `max_events_per_tick`.
    #[error(
        "the answers would hold more than {limit} ids (max_events_per_tick): ask for less at once"
    )]
    #[non_exhaustive]
    AnswerTooLarge {
        /// The value of `max_events_per_tick`.
        limit: u64,
    },
    /// The engine was shut down.
    #[error("the engine was shut down")]
    Stopped,
    /// The engine could not start, or has ended on a fault that it could not mend.
    #[error("the engine failed: {cause}")]
    #[non_exhaustive]
    Failed {
        /// What happened.
        cause: String,
    },
}

impl Error {
    /// The outcome of a batch of one.
    pub(crate) fn from_first(mut rejected: Vec<Rejected>) -> Result<(), Self> {
        rejected.pop().map_or(Ok(()), |rejected| Err(rejected.rejection.into()))
    }

    pub(crate) fn failed(cause: impl fmt::Display) -> Self {
        Self::Failed { cause: cause.to_string() }
    }
}

/// Lets `?` work on the items of [`Answers`](crate::Answers).
impl From<&Rejection> for Error {
    fn from(rejection: &Rejection) -> Self {
        Self::Rejected(rejection.clone())
    }
}

impl From<GridError> for Error {
    fn from(error: GridError) -> Self {
        Self::Config(error.into())
    }
}

// Snapshots rely on the order of the variants: add new ones last.
named_enum! {
    /// The kind of a [`Rejection`].
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    #[non_exhaustive]
    pub enum Reason {
        /// The position is outside the world.
        OutOfBounds = "out_of_bounds",
        /// A coordinate is NaN or infinite.
        NotFinite = "not_finite",
        /// The world has no cell with this gid.
        UnknownCell = "unknown_cell",
        /// The entity is not in the cell that the remove named.
        WrongCell = "wrong_cell",
        /// No entity has this id.
        UnknownEntity = "unknown_entity",
        /// An entity already has this id.
        DuplicateEntity = "duplicate_entity",
        /// A distance or view is negative, not finite or too large, or a limit would be passed.
        InvalidValue = "invalid_value",
        /// The world already holds `max_entities`.
        TooManyEntities = "too_many_entities",
    }
}

impl Reason {
    /// The name used in script output and metric labels, such as `out_of_bounds`.
    pub fn as_str(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

/// Why a command or query was refused. Its `Display` names the value at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Rejection {
    reason: Reason,
    message: Box<str>,
}

impl Rejection {
    #[cold]
    pub(crate) fn new(reason: Reason, message: impl fmt::Display) -> Self {
        Self { reason, message: message.to_string().into() }
    }

    /// The kind of fault.
    pub fn reason(&self) -> Reason {
        self.reason
    }
}

/// A command of a batch that was refused. It changed nothing, and the rest of the batch applied.
///
/// ```
/// # use ninegrid::{Batch, BlockingEngine, Config, Grid, Reason};
/// # let engine = BlockingEngine::start(Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?))?;
/// let tick = engine.tick(Batch::new().add(1, [10.0, 10.0]).remove(7))?;
/// let rejected = &tick.rejected()[0];
/// assert_eq!((rejected.index, rejected.id), (1, 7));
/// assert_eq!(rejected.rejection.reason(), Reason::UnknownEntity);
/// # Ok::<(), ninegrid::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("command {index}, for entity {id}: {rejection}")]
#[non_exhaustive]
pub struct Rejected {
    /// The [label](crate::Batch::label) of its batch.
    pub batch: u64,
    /// Its place in its batch, from 0.
    pub index: usize,
    /// The entity that it was about, or 0 if it was about none.
    pub id: EntityId,
    /// Why it was refused.
    pub rejection: Rejection,
}

/// A config that can't be read or is impossible. The message names the file, if there is one, the
/// key and what is allowed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(crate) String);

impl From<GridError> for ConfigError {
    fn from(error: GridError) -> Self {
        Self(format!("[world] {error}"))
    }
}

/// Why a snapshot was refused.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// The file could not be read or written.
    #[error("{}: {error}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: std::path::PathBuf,
        /// What the system said.
        error: Arc<std::io::Error>,
    },
    /// It doesn't start as a snapshot does.
    #[error("not a ninegrid snapshot")]
    NotASnapshot,
    /// It ends early.
    #[error("the snapshot is truncated: it has {found} bytes of {expected}")]
    #[non_exhaustive]
    Truncated {
        /// How long it should be, at least.
        expected: u64,
        /// How long it is.
        found: u64,
    },
    /// Its checksum is wrong, or its contents are impossible.
    #[error("the snapshot is damaged: {0}")]
    Damaged(String),
    /// A later release wrote it.
    #[error("the snapshot has format version {version}, which is newer than this release reads")]
    #[non_exhaustive]
    Newer {
        /// The file's format version.
        version: u32,
    },
    /// The config to restore it with can't hold its entities: their number, their places or their views.
    #[error("the snapshot doesn't fit the config: {0}")]
    Mismatch(String),
}
