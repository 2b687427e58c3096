//! The bounded queue from an engine to the thread that writes its recording.

use super::{
    error::RecordingError,
    format::{self, Entry},
    frame,
};
use crate::{
    collections::buffers,
    model::{batch::Batch, limits::MAX_UNWRITTEN_BYTES},
};
use std::{
    mem,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, atomic::AtomicU64},
    thread::{self, Thread},
    time::{Duration, Instant},
};

/// The writer waits at most twice this for a call to end, as one that hangs is well worth having on record.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Spool {
    /// Never locked during a write, so the engine doesn't wait for the disk.
    queue: Mutex<Queue>,
    writer: OnceLock<Thread>,
    pub error: OnceLock<RecordingError>,
    pub written_bytes: AtomicU64,
}

#[derive(Default)]
struct Queue {
    frames: Vec<u8>,
    /// What follows those: at most a batch and a tick. The writer mostly comes to them before the
    /// engine's next call does, and so spares it the work.
    unframed: Vec<Call>,
    last_call: Option<Instant>,
    /// The writer may take them.
    is_due: bool,
    is_closed: bool,
}

#[derive(Clone)]
pub(super) enum Call {
    Batch(Arc<Batch>),
    Tick,
}

impl Queue {
    fn frame_all(&mut self) {
        for call in self.unframed.drain(..) {
            frame::append(&mut self.frames, |bytes| match call {
                Call::Batch(batch) => {
                    format::put(bytes, &Entry::Batch);
                    format::put_batch(bytes, &batch);
                }
                Call::Tick => format::put(bytes, &Entry::Tick),
            });
        }
    }
}

impl Spool {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives whether it takes more. Any room at all admits a frame of any size.
    pub fn push(&self, call: Call) -> bool {
        let mut queue = self.queue();
        if queue.is_closed {
            return false;
        }
        if !matches!((&queue.unframed[..], &call), ([Call::Batch(_)], Call::Tick)) {
            queue.frame_all();
        }
        if queue.frames.len() >= MAX_UNWRITTEN_BYTES {
            drop(queue);
            self.fail(RecordingError::TooSlow);
            return false;
        }
        queue.unframed.push(call);
        queue.last_call = Some(Instant::now());
        true
    }

    /// Lets the writer have the calls so far.
    pub fn release(&self) {
        let mut queue = self.queue();
        if !queue.unframed.is_empty() {
            queue.is_due = true;
            drop(queue);
            self.wake_writer();
        }
    }

    /// Takes no more frames. Those that it has are still written.
    pub fn close(&self) {
        self.queue().is_closed = true;
        self.wake_writer();
    }

    /// Closes it, and says why unless it has failed before.
    pub fn fail(&self, error: RecordingError) {
        if self.error.set(error.clone()).is_ok() {
            tracing::warn!(%error, "a recording has stopped, and the engine goes on");
        }
        self.close();
    }

    fn wake_writer(&self) {
        if let Some(writer) = self.writer.get() {
            writer.unpark();
        }
    }

    /// For the writer: waits until it can trade its `frames` for the next. Gives whether more may come.
    pub fn take(&self, frames: &mut Vec<u8>) -> bool {
        self.writer.get_or_init(thread::current);
        buffers::recycle(frames);
        loop {
            let mut queue = self.queue();
            let is_overdue = !queue.unframed.is_empty()
                && queue.last_call.is_some_and(|it| it.elapsed() >= PATIENCE);
            if mem::take(&mut queue.is_due) || is_overdue || queue.is_closed {
                queue.frame_all();
                mem::swap(frames, &mut queue.frames);
                return !queue.is_closed;
            }
            drop(queue);
            thread::park_timeout(PATIENCE);
        }
    }

    /// For the writer, once it has ended: frees what it will never write.
    pub fn discard(&self) {
        *self.queue() = Queue { is_closed: true, ..Queue::default() };
    }
}
