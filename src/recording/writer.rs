//! The thread that does all of a recording's I/O.

use super::{
    error::RecordingError,
    format::{self, Entry},
    frame,
    spool::Spool,
};
use crate::{sigpipe, snapshot::Snapshot};
use std::{
    io::{self, Write},
    panic::{self, AssertUnwindSafe},
    sync::atomic::Ordering::Relaxed,
    thread,
    time::Duration,
};

/// Waking the writer costs the engine as much as a thousand moves, so it rests after each write.
const REST: Duration = Duration::from_millis(5);

/// Where a recording goes.
pub(crate) struct Destination {
    pub to: Box<dyn Write + Send>,
    pub max_bytes: u64,
}

pub(super) fn run(spool: &Spool, destination: Destination, settings: Entry, start: Snapshot) {
    let write = move || write_all(spool, destination, settings, start);
    let panicked = |_| Err(io::Error::other("its writer panicked").into());
    if let Err(error) = panic::catch_unwind(AssertUnwindSafe(write)).unwrap_or_else(panicked) {
        spool.fail(error);
    }
    spool.discard();
}

fn write_all(
    spool: &Spool,
    Destination { mut to, max_bytes }: Destination,
    settings: Entry,
    start: Snapshot,
) -> Result<(), RecordingError> {
    sigpipe::block_on_this_thread()?;
    let mut write = |bytes: &[u8]| -> Result<(), RecordingError> {
        to.write_all(bytes)?;
        to.flush()?;
        spool.written_bytes.fetch_add(bytes.len() as u64, Relaxed);
        Ok(())
    };
    let preamble = frame::preamble(format::VERSION);
    let (mut frames, mut end) = (Vec::new(), Vec::new());
    frame::append(&mut end, |bytes| format::put(bytes, &Entry::End));
    frame::append(&mut frames, move |bytes| {
        format::put(bytes, &settings);
        bytes.append(&mut start.to_bytes());
    });
    if (preamble.len() + frames.len() + end.len()) as u64 > max_bytes {
        return Err(RecordingError::Limit { max_bytes });
    }
    write(&preamble)?;

    let mut has_more = true;
    loop {
        let (len, taken) = (frames.len(), spool.written_bytes.load(Relaxed) + end.len() as u64);
        let sealed = frame::seal(&mut frames, max_bytes - taken);
        write(sealed)?;
        if sealed.len() < len {
            spool.fail(RecordingError::Limit { max_bytes });
        }
        if sealed.len() < len || !has_more {
            return write(frame::seal(&mut end, u64::MAX));
        }
        thread::sleep(REST);
        has_more = spool.take(&mut frames);
    }
}
