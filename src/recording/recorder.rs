//! The game's hold on a recording that is being written.

use super::{error::RecordingError, spool::Spool};
use std::{
    fmt,
    sync::{Arc, atomic::Ordering::Relaxed},
    thread::JoinHandle,
};

/// A recording that is being written, from [`Engine::record`](crate::Engine::record). Dropping it
/// ends the recording without waiting for the disk, and so does the engine's end.
///
/// ```
/// use ninegrid::{Batch, BlockingEngine, Config, Grid};
/// use std::fs::File;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("world.recording");
/// let engine = BlockingEngine::start(Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?))?;
/// let recorder = engine.record(File::create_new(&path)?, 1 << 30)?;
/// engine.tick(Batch::new().add(1, [10.0, 10.0]).add(2, [20.0, 20.0]))?;
/// recorder.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "dropping a recorder ends its recording"]
pub struct Recorder {
    pub(super) spool: Arc<Spool>,
    /// `None` if it couldn't start, which the spool then says.
    pub(super) writer: Option<JoinHandle<()>>,
}

impl Recorder {
    /// How many bytes have been written so far.
    pub fn written_bytes(&self) -> u64 {
        self.spool.written_bytes.load(Relaxed)
    }

    /// Why the recording has stopped by itself, if it has. That is also logged, as a warning.
    pub fn error(&self) -> Option<RecordingError> {
        self.spool.error.get().cloned()
    }

    /// Ends the recording after every call that the engine has answered, and waits until all that
    /// is written. This blocks on the disk. Gives [`error`](Self::error), if there is one by then.
    pub fn finish(mut self) -> Result<(), RecordingError> {
        self.spool.close();
        // The writer catches its own panics.
        let _ = self.writer.take().map(JoinHandle::join);
        self.error().map_or(Ok(()), Err)
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.spool.close();
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder")
            .field("written_bytes", &self.written_bytes())
            .field("error", &self.error())
            .finish()
    }
}
