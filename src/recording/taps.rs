//! The engine's end of its recordings.

use super::{
    format::Entry,
    recorder::Recorder,
    spool::{Call, Spool},
    writer::{self, Destination},
};
use crate::{coordinator::Coordinator, model::batch::Batch};
use std::{mem, sync::Arc, thread};

/// A driver tells this of each batch and tick before the coordinator, so that a recording has the
/// call that ended an engine.
#[derive(Default)]
pub(crate) struct Taps {
    spools: Vec<Arc<Spool>>,
    held: Option<Arc<Batch>>,
    /// For its memory.
    wrapper: Option<Arc<Batch>>,
}

impl Taps {
    pub fn start(&mut self, coordinator: &Coordinator, destination: Destination) -> Recorder {
        let settings = Entry::start(coordinator.config());
        // A replay reports rejections as they happen, and has no caller for an earlier tick.
        let start = coordinator.snapshot().without_backlog();
        let spool = Arc::new(Spool::default());
        let write = {
            let spool = spool.clone();
            move || writer::run(&spool, destination, settings, start)
        };
        let writer = thread::Builder::new().name("ninegrid-record".into()).spawn(write);
        self.spools.push(spool.clone());
        Recorder { writer: writer.map_err(|error| spool.fail(error.into())).ok(), spool }
    }

    /// [`Self::recycle`] follows, once the batch is applied.
    pub fn batch(&mut self, batch: Batch) -> Arc<Batch> {
        let mut shared = self.wrapper.take().unwrap_or_default();
        *Arc::make_mut(&mut shared) = batch;
        if !shared.is_empty() {
            self.spools.retain(|spool| spool.push(Call::Batch(shared.clone())));
        }
        shared
    }

    /// An empty batch for the game to fill: this one, or the one before it while a recording holds this.
    pub fn recycle(&mut self, mut batch: Arc<Batch>) -> Batch {
        self.held.take_if(|_| self.spools.is_empty());
        if Arc::get_mut(&mut batch).is_none() {
            batch = self.held.replace(batch).unwrap_or_default();
        }
        let Some(free) = Arc::get_mut(&mut batch).map(mem::take) else { return Batch::new() };
        self.wrapper = Some(batch);
        free.recycled()
    }

    pub fn tick(&mut self) {
        self.spools.retain(|spool| spool.push(Call::Tick));
    }

    /// At the end of a call, so that the writers take no core from the bands.
    pub fn release(&self) {
        self.spools.iter().for_each(|spool| spool.release());
    }
}

impl Drop for Taps {
    fn drop(&mut self) {
        self.spools.iter().for_each(|spool| spool.close());
    }
}
