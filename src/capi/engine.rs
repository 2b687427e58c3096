//! An engine's life, and the calls that hand it commands.

use super::{
    batch::NinegridBatch,
    boundary::{Lent, call, create, free, required},
    config::NinegridConfig,
    snapshot::NinegridSnapshot,
    status::{NinegridError, NinegridStatus},
    tick::{NinegridRejections, NinegridTick},
};
use crate::{BlockingEngine, Config};

/// A running engine. Any number of threads may use it at once.
pub struct NinegridEngine {
    pub(super) handle: BlockingEngine,
    /// The most ids in the answers to one call.
    pub(super) max_answer_ids: u64,
}

impl NinegridEngine {
    fn new(handle: BlockingEngine, config: &Config) -> Self {
        Self { handle, max_answer_ids: config.engine.max_events_per_tick }
    }
}

impl Drop for NinegridEngine {
    /// Waits, so that no thread of the engine outlives the call that frees it.
    fn drop(&mut self) {
        // A caller that wants to hear of a fault calls `ninegrid_shutdown` first.
        let _ = self.handle.shutdown();
    }
}

/// Starts an engine with an empty world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_start(
    config: Option<&NinegridConfig>,
    out: *mut *mut NinegridEngine,
    error: *mut NinegridError,
) -> NinegridStatus {
    let start = || {
        let NinegridConfig(config) = required(config, "config")?;
        Ok(NinegridEngine::new(BlockingEngine::start(config.clone())?, config))
    };
    unsafe { create(out, error, start) }
}

/// Starts an engine that gives the same events as the one that `snapshot` was taken of would. The
/// config's `[world]` and `[view]` must be the snapshot's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_restore(
    config: Option<&NinegridConfig>,
    snapshot: Option<&NinegridSnapshot>,
    out: *mut *mut NinegridEngine,
    error: *mut NinegridError,
) -> NinegridStatus {
    let restore = || {
        let NinegridConfig(config) = required(config, "config")?;
        let NinegridSnapshot(snapshot) = required(snapshot, "snapshot")?;
        Ok(NinegridEngine::new(BlockingEngine::restore(config.clone(), snapshot.clone())?, config))
    };
    unsafe { create(out, error, restore) }
}

/// Applies a batch, which may be empty, then reports the net change since the last tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_tick(
    engine: Option<&NinegridEngine>,
    batch: Option<&mut NinegridBatch>,
    out: *mut *mut NinegridTick,
    error: *mut NinegridError,
) -> NinegridStatus {
    let tick = || {
        let tick = required(engine, "engine")?.handle.tick(&mut required(batch, "batch")?.0)?;
        Ok(NinegridTick::lend(tick))
    };
    unsafe { Lent::create(out, error, tick) }
}

/// Applies a batch, and lists the commands of it that were rejected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_apply(
    engine: Option<&NinegridEngine>,
    batch: Option<&mut NinegridBatch>,
    out: *mut *mut NinegridRejections,
    error: *mut NinegridError,
) -> NinegridStatus {
    let apply = || {
        let engine = &required(engine, "engine")?.handle;
        Ok(NinegridRejections::lend(&engine.apply(&mut required(batch, "batch")?.0)?))
    };
    unsafe { Lent::create(out, error, apply) }
}

/// Hands a batch over as soon as the queue has room, without waiting for it to apply. Its rejections
/// come with the next tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_submit(
    engine: Option<&NinegridEngine>,
    batch: Option<&mut NinegridBatch>,
    error: *mut NinegridError,
) -> NinegridStatus {
    let submit =
        || Ok(required(engine, "engine")?.handle.submit(&mut required(batch, "batch")?.0)?);
    unsafe { call(error, submit) }
}

/// Like `ninegrid_submit`, but never waits: with no room it gives `NINEGRID_FULL`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_try_submit(
    engine: Option<&NinegridEngine>,
    batch: Option<&mut NinegridBatch>,
    error: *mut NinegridError,
) -> NinegridStatus {
    let submit =
        || Ok(required(engine, "engine")?.handle.try_submit(&mut required(batch, "batch")?.0)?);
    unsafe { call(error, submit) }
}

/// Finishes the calls already accepted, and waits until the engine's threads have ended. Later calls
/// give `NINEGRID_STOPPED`. Gives the fault, if one ended the engine first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_shutdown(
    engine: Option<&NinegridEngine>,
    error: *mut NinegridError,
) -> NinegridStatus {
    unsafe { call(error, || Ok(required(engine, "engine")?.handle.shutdown()?)) }
}

/// Shuts an engine down if it still runs, and frees it. No other thread may be using it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_engine_free(engine: *mut NinegridEngine) {
    unsafe { free(engine) }
}
