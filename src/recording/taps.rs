//! The engine's end of its recordings.

use super::{
    format_1::{self, Entry, Settings},
    recorder::Recorder,
    spool::Spool,
    writer::{self, Destination},
};
use crate::{coordinator::Coordinator, model::batch::Batch};
use std::{sync::Arc, thread};

/// A driver tells this of each batch and tick before the coordinator, so that a recording has the
/// call that ended an engine.
#[derive(Default)]
pub(crate) struct Taps(Vec<Arc<Spool>>);

impl Taps {
    pub fn start(&mut self, coordinator: &Coordinator, destination: Destination) -> Recorder {
        let settings = Settings::new(coordinator.config());
        // A replay reports rejections as they happen, and has no caller for an earlier tick.
        let start = coordinator.snapshot().without_backlog();
        let spool = Arc::new(Spool::default());
        let write = {
            let spool = spool.clone();
            move || writer::run(&spool, destination, settings, start)
        };
        let writer = thread::Builder::new().name("ninegrid-record".into()).spawn(write);
        self.0.push(spool.clone());
        Recorder { writer: writer.map_err(|error| spool.fail(error.into())).ok(), spool }
    }

    pub fn batch(&mut self, batch: &Batch) {
        if !batch.is_empty() {
            self.0.retain(|spool| spool.push(|bytes| format_1::put_batch(bytes, batch)));
        }
    }

    pub fn tick(&mut self) {
        self.0.retain(|spool| spool.push(|bytes| format_1::put(bytes, &Entry::Tick)));
    }
}

impl Drop for Taps {
    fn drop(&mut self) {
        self.0.iter().for_each(|spool| spool.close());
    }
}
