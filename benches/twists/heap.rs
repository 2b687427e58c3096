//! The live heap, by a counting allocator.

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use std::{alloc::System, sync::mpsc, thread, time::Duration};

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn live_megabytes() -> f64 {
    let stats = HEAP.stats();
    (stats.bytes_allocated as f64 - stats.bytes_deallocated as f64) / 1e6
}

/// With the most megabytes by which the heap had grown meanwhile, as seen once a millisecond.
pub fn with_peak<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let (before, (working, ended)) = (live_megabytes(), mpsc::channel::<()>());
    let watcher = thread::spawn(move || {
        let mut peak = before;
        while ended.recv_timeout(Duration::from_millis(1)) == Err(mpsc::RecvTimeoutError::Timeout) {
            peak = peak.max(live_megabytes());
        }
        peak
    });
    let (result, after) = (work(), live_megabytes());
    drop(working);
    (result, watcher.join().unwrap().max(after) - before)
}
