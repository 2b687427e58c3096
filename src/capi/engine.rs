//! An engine's life, and the calls that hand it commands.

use super::{config::copy_of, prelude::*, tick::NinegridRejections};
use crate::{BlockingEngine, Error, InlineEngine};
use std::sync::{Mutex, MutexGuard};

/// A running engine. Any number of threads may use it at once.
pub enum NinegridEngine {
    Threaded(BlockingEngine),
    Inline(SharedInline),
}

/// Empty once it is shut down.
type SharedInline = Mutex<Option<Box<InlineEngine>>>;

/// Calls a method that both kinds of engine have. `Ok(method())` is for one that can't fail inline.
macro_rules! on_either {
    ($engine:expr, Ok($($call:tt)*)) => {
        match $engine {
            NinegridEngine::Threaded(engine) => engine.$($call)*,
            NinegridEngine::Inline(engine) => in_turn(engine, |engine| Ok(engine.$($call)*)),
        }
    };
    ($engine:expr, $($call:tt)*) => {
        match $engine {
            NinegridEngine::Threaded(engine) => engine.$($call)*,
            NinegridEngine::Inline(engine) => in_turn(engine, |engine| engine.$($call)*),
        }
    };
}
pub(super) use on_either;

pub(super) fn in_turn<T>(
    engine: &SharedInline,
    call: impl FnOnce(&mut InlineEngine) -> Result<T, Error>,
) -> Result<T, Error> {
    call(lock(engine)?.as_mut().ok_or(Error::Stopped)?)
}

fn lock(engine: &SharedInline) -> Result<MutexGuard<'_, Option<Box<InlineEngine>>>, Error> {
    engine.lock().map_err(|_| Error::failed("an earlier call panicked"))
}

impl NinegridEngine {
    pub(super) fn inline(engine: InlineEngine) -> Self {
        Self::Inline(Mutex::new(Some(Box::new(engine))))
    }

    pub(super) fn threaded(&self) -> Result<&BlockingEngine, Failure> {
        match self {
            Self::Threaded(engine) => Ok(engine),
            Self::Inline(_) => Err(Failure::new(
                NINEGRID_UNSUPPORTED,
                "an inline engine has no queue, so nothing to submit to or subscribe to",
            )),
        }
    }

    fn shutdown(&self) -> Result<(), Error> {
        match self {
            Self::Threaded(engine) => engine.shutdown(),
            Self::Inline(engine) => lock(engine).map(|mut engine| *engine = None),
        }
    }
}

impl Drop for NinegridEngine {
    /// Waits, so that no thread of the engine outlives the call that frees it.
    fn drop(&mut self) {
        // A caller that wants to hear of a fault calls `ninegrid_shutdown` first.
        let _ = self.shutdown();
    }
}

/// Starts an engine with an empty world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_start(
    config: Option<&NinegridConfig>,
    out: *mut *mut NinegridEngine,
    error: *mut NinegridError,
) -> NinegridStatus {
    let start = || Ok(NinegridEngine::Threaded(BlockingEngine::start(copy_of(config)?)?));
    unsafe { create(out, error, start) }
}

/// Like `ninegrid_start`, but the engine has no threads: each call does its work on the caller's,
/// and calls from several threads take turns. It gives the same events.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_start_inline(
    config: Option<&NinegridConfig>,
    out: *mut *mut NinegridEngine,
    error: *mut NinegridError,
) -> NinegridStatus {
    let start = || Ok(NinegridEngine::inline(InlineEngine::start(copy_of(config)?)?));
    unsafe { create(out, error, start) }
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
        let engine = required(engine, "engine")?;
        let NinegridBatch(batch) = required(batch, "batch")?;
        Ok(on_either!(engine, tick(batch))?)
    };
    unsafe { LentTick::create(out, error, tick) }
}

/// Applies a batch, and lists the commands of it that were rejected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_apply(
    engine: Option<&NinegridEngine>,
    batch: Option<&mut NinegridBatch>,
    out: *mut *mut NinegridRejections,
    error: *mut NinegridError,
) -> NinegridStatus {
    let apply = |kept: &mut Kept| {
        let engine = required(engine, "engine")?;
        let NinegridBatch(batch) = required(batch, "batch")?;
        Ok(NinegridRejections::new(&on_either!(engine, apply(batch))?, kept))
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
        || Ok(required(engine, "engine")?.threaded()?.submit(&mut required(batch, "batch")?.0)?);
    unsafe { call(error, submit) }
}

/// Like `ninegrid_submit`, but never waits: with no room it gives `NINEGRID_FULL`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_try_submit(
    engine: Option<&NinegridEngine>,
    batch: Option<&mut NinegridBatch>,
    error: *mut NinegridError,
) -> NinegridStatus {
    let submit = || {
        Ok(required(engine, "engine")?.threaded()?.try_submit(&mut required(batch, "batch")?.0)?)
    };
    unsafe { call(error, submit) }
}

/// Finishes the calls already accepted, and waits until the engine's threads have ended. Later calls
/// give `NINEGRID_STOPPED`. Gives the fault, if one ended the engine first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_shutdown(
    engine: Option<&NinegridEngine>,
    error: *mut NinegridError,
) -> NinegridStatus {
    unsafe { call(error, || Ok(required(engine, "engine")?.shutdown()?)) }
}

/// Shuts an engine down if it still runs, and frees it. No other thread may be using it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_engine_free(engine: *mut NinegridEngine) {
    unsafe { free(engine) }
}
