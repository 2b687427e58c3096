//! Reads a recording, an entry at a time.

use super::{
    error::RecordingError,
    format::{self, Entry},
    frame,
};
use crate::{
    model::{batch::Batch, config::Config, error::SnapshotError, limits::MAX_PAIRS},
    snapshot::Snapshot,
};
use std::{
    fmt,
    io::{BufReader, Read},
    iter::FusedIterator,
};

/// What [`Engine::record`](crate::Engine::record) wrote: a snapshot, and then as an iterator all that
/// the engine was told, in order. The iterator ends after its first error.
///
/// ```
/// use ninegrid::{Batch, InlineEngine, Recorded, Recording};
/// use std::fs::File;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("world.recording");
/// # let grid = ninegrid::Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?;
/// # let mut engine = InlineEngine::start(ninegrid::Config::new(grid))?;
/// # let recorder = engine.record(File::create(&path)?, 1 << 30);
/// # engine.tick(Batch::new().add(17, [10.0, 10.0]).add(4031, [20.0, 20.0]))?;
/// # recorder.finish()?;
/// let recording = Recording::open(File::open(&path)?)?;
/// let mut engine = InlineEngine::restore(recording.config(), recording.snapshot().clone())?;
/// for recorded in recording {
///     match recorded? {
///         Recorded::Batch(mut batch) => println!("{:?}", engine.apply(&mut batch)?),
///         Recorded::Tick => println!("{}", engine.tick(&mut Batch::new())?.enters()),
///         _ => {}
///     }
/// }
/// assert!(engine.why(17, 4031)?.sees());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Recording<R> {
    from: BufReader<R>,
    version: u32,
    config: Config,
    snapshot: Snapshot,
    payload: Vec<u8>,
    has_ended: bool,
}

/// One thing that a recorded engine was told.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Recorded {
    /// The commands of one call, rejected ones included.
    Batch(Batch),
    /// A tick, which may have been refused. Its own batch came before it.
    Tick,
}

impl<R: Read> Recording<R> {
    /// Reads as far as the end of the snapshot.
    pub fn open(from: R) -> Result<Self, RecordingError> {
        let (mut from, mut payload) = (BufReader::new(from), Vec::new());
        let version = frame::read_preamble(&mut from)?;
        match version {
            0 => return Err(RecordingError::damaged("there is no format version 0")),
            1..=format::VERSION => frame::read(&mut from, &mut payload)?,
            _ => return Err(RecordingError::Newer),
        }
        let mut rest = &payload[..];
        let (settings, max_pairs) = match format::take(&mut rest)? {
            Entry::Start(settings) => (settings, MAX_PAIRS),
            Entry::StartWithMaxPairs(settings, max_pairs) => (settings, max_pairs),
            _ => return Err(RecordingError::damaged("it doesn't start with a snapshot")),
        };
        let snapshot = Snapshot::from_bytes(rest).map_err(|error| match error {
            SnapshotError::Newer { .. } => RecordingError::Newer,
            error => RecordingError::damaged(error),
        })?;
        let config = settings.apply_to(snapshot.config()).with_max_pairs(max_pairs);
        config.validate().map_err(RecordingError::damaged)?;
        Ok(Self { from, version, config, snapshot, payload: Vec::new(), has_ended: false })
    }

    /// The engine's `[world]`, `[view]`, `bands`, `max_entities`, `max_events_per_tick` and `max_pairs`, and the
    /// defaults for the rest. With it, the same commands and ticks are refused as were then.
    pub fn config(&self) -> Config {
        self.config.clone()
    }

    /// The world as the recording began.
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    fn read(&mut self) -> Result<Option<Recorded>, RecordingError> {
        frame::read(&mut self.from, &mut self.payload)?;
        let mut rest = &self.payload[..];
        match (format::take(&mut rest)?, rest) {
            (Entry::Batch, runs) => {
                Ok(Some(Recorded::Batch(format::take_batch(runs, self.version)?)))
            }
            (Entry::Tick, []) => Ok(Some(Recorded::Tick)),
            (Entry::End, []) => match frame::read_up_to(&mut self.from, 1, &mut self.payload)? {
                true => Err(RecordingError::damaged("there are bytes after its end")),
                false => Ok(None),
            },
            _ => Err(RecordingError::damaged("an entry is out of place")),
        }
    }
}

impl<R: Read> Iterator for Recording<R> {
    type Item = Result<Recorded, RecordingError>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = if self.has_ended { None } else { self.read().transpose() };
        self.has_ended = !matches!(next, Some(Ok(_)));
        next
    }
}

impl<R: Read> FusedIterator for Recording<R> {}

impl<R> fmt::Debug for Recording<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("snapshot", &self.snapshot).finish_non_exhaustive()
    }
}
