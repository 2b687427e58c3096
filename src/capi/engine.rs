//! An engine's life, and the calls that hand it commands.

use super::{
    batch::NinegridBatch,
    boundary::{Lent, call, create, free, required},
    config::NinegridConfig,
    status::{Failure, NINEGRID_UNSUPPORTED, NinegridError, NinegridStatus},
    tick::{NinegridRejections, NinegridTick},
};
use crate::{BlockingEngine, Config, Error, InlineEngine};
use std::sync::Mutex;

/// A running engine. Any number of threads may use it at once.
pub struct NinegridEngine {
    handle: Handle,
}

pub(super) enum Handle {
    Threaded(BlockingEngine),
    /// Empty once it is shut down.
    Inline(Mutex<Option<Box<InlineEngine>>>),
}

/// Calls a method that both kinds of engine have. `Ok(method())` is for one that can't fail inline.
macro_rules! on_either {
    ($engine:expr, Ok($method:ident())) => {
        $engine.either((), |it, ()| it.$method(), |it, ()| Ok(it.$method()))
    };
    ($engine:expr, $method:ident($($argument:ident),*)) => {
        $engine.either(
            ($($argument,)*),
            |it, ($($argument,)*)| it.$method($($argument),*),
            |it, ($($argument,)*)| it.$method($($argument),*),
        )
    };
}
pub(super) use on_either;

impl From<BlockingEngine> for Handle {
    fn from(engine: BlockingEngine) -> Self {
        Self::Threaded(engine)
    }
}

impl From<InlineEngine> for Handle {
    fn from(engine: InlineEngine) -> Self {
        Self::Inline(Mutex::new(Some(Box::new(engine))))
    }
}

impl NinegridEngine {
    pub(super) fn new<E: Into<Handle>>(
        config: Option<&NinegridConfig>,
        start: impl FnOnce(Config) -> Result<E, Failure>,
    ) -> Result<Self, Failure> {
        let NinegridConfig(config) = required(config, "config")?;
        Ok(Self { handle: start(config.clone())?.into() })
    }

    pub(super) fn either<A, T>(
        &self,
        arguments: A,
        threaded: impl FnOnce(&BlockingEngine, A) -> Result<T, Error>,
        inline: impl FnOnce(&mut InlineEngine, A) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match &self.handle {
            Handle::Threaded(engine) => threaded(engine, arguments),
            Handle::Inline(engine) => {
                let mut engine = engine.lock().map_err(|_| left_half_done())?;
                inline(engine.as_mut().ok_or(Error::Stopped)?, arguments)
            }
        }
    }

    pub(super) fn threaded(&self) -> Result<&BlockingEngine, Failure> {
        match &self.handle {
            Handle::Threaded(engine) => Ok(engine),
            Handle::Inline(_) => Err(Failure::new(
                NINEGRID_UNSUPPORTED,
                "an inline engine has no queue, so nothing to submit to or subscribe to",
            )),
        }
    }

    fn shutdown(&self) -> Result<(), Error> {
        match &self.handle {
            Handle::Threaded(engine) => engine.shutdown(),
            Handle::Inline(engine) => {
                *engine.lock().map_err(|_| left_half_done())? = None;
                Ok(())
            }
        }
    }
}

fn left_half_done() -> Error {
    Error::failed("an earlier call panicked")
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
    let start = |config| Ok(BlockingEngine::start(config)?);
    unsafe { create(out, error, || NinegridEngine::new(config, start)) }
}

/// Like `ninegrid_start`, but the engine has no threads: each call does its work on the caller's,
/// and calls from several threads take turns. It gives the same events.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_start_inline(
    config: Option<&NinegridConfig>,
    out: *mut *mut NinegridEngine,
    error: *mut NinegridError,
) -> NinegridStatus {
    let start = |config| Ok(InlineEngine::start(config)?);
    unsafe { create(out, error, || NinegridEngine::new(config, start)) }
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
        let (engine, NinegridBatch(batch)) =
            (required(engine, "engine")?, required(batch, "batch")?);
        Ok(NinegridTick::lend(on_either!(engine, tick(batch))?))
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
        let (engine, NinegridBatch(batch)) =
            (required(engine, "engine")?, required(batch, "batch")?);
        Ok(NinegridRejections::lend(&on_either!(engine, apply(batch))?))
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
