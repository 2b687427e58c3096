//! A world that can be saved, and started again.

mod format_1;
mod format_2;
mod format_3;
pub(crate) mod frame;
mod listing;
mod retune;
pub(crate) mod soundness;

use crate::{
    coordinator::{Backlog, Coordinator},
    files::save_file,
    model::{
        config::Config,
        error::{Error, SnapshotError},
        rules::Rules,
    },
    world::saved::SavedWorld,
};
use std::{fmt, fs::File, io, path::Path, sync::Arc};

/// A world at one moment, with the changes that wait for its next tick. It has no trace of bands,
/// so it can be restored with any number of them, and under any config whose world holds its entities.
///
/// ```
/// use ninegrid::{Batch, BlockingEngine, Config, Grid, Snapshot};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("world.snapshot");
/// let config = Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?);
/// let engine = BlockingEngine::start(config.clone())?;
/// engine.tick(Batch::new().add(1, [10.0, 10.0]).add(2, [20.0, 20.0]))?;
/// engine.snapshot()?.save(&path)?;
///
/// let engine = BlockingEngine::restore(config, Snapshot::load(&path)?)?;
/// let tick = engine.tick(Batch::new().remove(2))?;
/// assert_eq!((tick.number(), tick.leaves()), (2, 2));
/// # Ok::<(), ninegrid::Error>(())
/// ```
#[derive(Clone)]
pub struct Snapshot {
    rules: Rules,
    saved: SavedWorld,
    backlog: Backlog,
}

impl Snapshot {
    /// The number of the last tick before it was taken.
    pub fn tick(&self) -> u64 {
        self.saved.tick
    }

    /// The `[world]` and `[view]` that it was taken with, and the defaults for the rest.
    pub fn config(&self) -> Config {
        Config { rules: self.rules.clone(), ..Config::new(self.rules.grid.clone()) }
    }

    /// Writes it to a file atomically: the path holds the old file or the whole new one, even
    /// after a crash. A symbolic link is followed, and the file keeps its mode. This blocks on the disk.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), SnapshotError> {
        save_file(path.as_ref(), &self.to_bytes()).map_err(|error| io_error(path.as_ref(), error))
    }

    /// Reads a file that [`save`](Self::save) wrote. This blocks on the disk.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SnapshotError> {
        let bytes = File::open(&path).and_then(frame::read);
        Self::from_bytes(&bytes.map_err(|error| io_error(path.as_ref(), error))?)
    }

    /// The bytes of its file, for storing elsewhere.
    pub fn to_bytes(&self) -> Vec<u8> {
        frame::encode(format_3::VERSION, &format_3::Payload::new(self))
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SnapshotError> {
        let opened = match frame::check(bytes, format_3::VERSION)? {
            (1, payload) => frame::decode::<format_1::Payload>(payload)?.open(),
            (2, payload) => frame::decode::<format_2::Payload>(payload)?.open(),
            (_, payload) => frame::decode::<format_3::Payload>(payload)?.open(),
        };
        opened.map_err(SnapshotError::Damaged)
    }

    pub(crate) fn without_backlog(mut self) -> Self {
        self.backlog = Default::default();
        self
    }
}

impl Coordinator {
    /// The whole world, with the changes that wait for the next tick.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            rules: self.config().rules.clone(),
            saved: SavedWorld::of(self.world()),
            backlog: self.backlog.clone(),
        }
    }

    /// A coordinator that goes on from `snapshot`.
    pub fn restore(
        config: Config,
        Snapshot { rules, saved, backlog }: Snapshot,
    ) -> Result<Self, Error> {
        config.validate()?;
        let entities = saved.entities.iter().filter(|entity| entity.now.is_some()).count();
        let max_entities = config.engine.max_entities;
        if entities > max_entities {
            let problem = format!("it has {entities} entities, and max_entities is {max_entities}");
            return Err(SnapshotError::Mismatch(problem).into());
        }
        let saved =
            retune::retune(saved, &rules, &config.rules).map_err(SnapshotError::Mismatch)?;
        Ok(Self::new(config, saved, backlog))
    }
}

fn io_error(path: &Path, error: io::Error) -> SnapshotError {
    SnapshotError::Io { path: path.into(), error: Arc::new(error) }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("grid", &self.rules.grid)
            .field("tick", &self.tick())
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Batch, BlockingEngine, Grid};

    #[test]
    fn wrong_counts_of_wakers_change_no_enter_or_leave() {
        let grid = Grid::new(0.0..1.0, 1, 0.0..1.0, 1).unwrap();
        let (config, at) = (Config::new(grid).with_report_watched(true), [0.5, 0.5]);
        let original = BlockingEngine::start(config.clone()).unwrap();
        original.tick(Batch::new().add(1, at).add(2, at)).unwrap();
        for wakers in [0, 7, u32::MAX] {
            let mut forged = original.snapshot().unwrap();
            forged.saved.entities.iter_mut().for_each(|entity| entity.wakers = wakers);
            let forged = Snapshot::from_bytes(&forged.to_bytes()).unwrap();
            let engine = BlockingEngine::restore(config.clone(), forged).unwrap();
            assert_eq!(engine.tick(Batch::new().remove(2)).unwrap().leaves(), 2);
            assert_eq!(engine.tick(Batch::new().add(3, at).add(4, at)).unwrap().enters(), 6);
            assert_eq!(engine.picture().unwrap().enters(), 6);
            engine.shutdown().unwrap();
        }
    }
}
