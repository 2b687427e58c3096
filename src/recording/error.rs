//! What can go wrong with a recording.

use crate::model::limits::MAX_UNWRITTEN_BYTES;
use std::{io, sync::Arc};

/// Why a recording stopped by itself, or can't be read any further.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordingError {
    /// A write or a read failed, as on a full disk.
    #[error("{0}")]
    Io(Arc<io::Error>),
    /// It has reached its size. It is whole, unless its snapshot alone didn't fit.
    #[error("the recording has reached its limit of {max_bytes} bytes")]
    #[non_exhaustive]
    Limit {
        /// The size that it was given.
        max_bytes: u64,
    },
    /// The disk fell [`MAX_UNWRITTEN_BYTES`] behind. Those are still written.
    #[error("the disk is too slow: {} MiB were waiting for it", MAX_UNWRITTEN_BYTES >> 20)]
    TooSlow,
    /// It doesn't start as a recording does.
    #[error("not a ninegrid recording")]
    NotARecording,
    /// It ends early, as after a crash, on a full disk, or while it is still being written. All that
    /// came before is right.
    #[error("the recording is cut off")]
    CutOff,
    /// A checksum is wrong, or its contents are impossible.
    #[error("the recording is damaged: {0}")]
    Damaged(String),
    /// A later release wrote it.
    #[error("the recording, or its snapshot, has a format that is newer than this release reads")]
    Newer,
}

impl RecordingError {
    pub(super) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}

impl From<io::Error> for RecordingError {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}
