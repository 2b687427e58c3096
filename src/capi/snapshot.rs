//! Snapshots, as files or as bytes.

use super::{config::copy_of, prelude::*};
use crate::{BlockingEngine, InlineEngine, Snapshot};

/// A world at one moment, with the changes that wait for its next tick.
pub struct NinegridSnapshot(pub(super) Snapshot);

/// Starts an engine that gives the same events as the one that `snapshot` was taken of would. The
/// config may be any whose world holds its entities: the first tick reports what it changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_restore(
    config: Option<&NinegridConfig>,
    snapshot: Option<&NinegridSnapshot>,
    out: *mut *mut NinegridEngine,
    error: *mut NinegridError,
) -> NinegridStatus {
    let restore = || {
        let (config, snapshot) = (copy_of(config)?, required(snapshot, "snapshot")?.0.clone());
        Ok(NinegridEngine::Threaded(BlockingEngine::restore(config, snapshot)?))
    };
    unsafe { create(out, error, restore) }
}

/// Like `ninegrid_restore`, for an engine like that of `ninegrid_start_inline`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_restore_inline(
    config: Option<&NinegridConfig>,
    snapshot: Option<&NinegridSnapshot>,
    out: *mut *mut NinegridEngine,
    error: *mut NinegridError,
) -> NinegridStatus {
    let restore = || {
        let (config, snapshot) = (copy_of(config)?, required(snapshot, "snapshot")?.0.clone());
        Ok(NinegridEngine::inline(InlineEngine::restore(config, snapshot)?))
    };
    unsafe { create(out, error, restore) }
}

/// The bytes of a snapshot's file.
#[repr(C)]
pub struct NinegridBytes {
    pub bytes: *const u8,
    pub byte_count: usize,
}

/// Takes a snapshot. Other calls wait while the world is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_snapshot(
    engine: Option<&NinegridEngine>,
    out: *mut *mut NinegridSnapshot,
    error: *mut NinegridError,
) -> NinegridStatus {
    let take = || Ok(NinegridSnapshot(on_either!(required(engine, "engine")?, Ok(snapshot()))?));
    unsafe { create(out, error, take) }
}

/// Writes a snapshot atomically: the path holds the old file or the whole new one, even after a crash.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_snapshot_save(
    snapshot: Option<&NinegridSnapshot>,
    path: *const c_char,
    error: *mut NinegridError,
) -> NinegridStatus {
    unsafe { call(error, || Ok(required(snapshot, "snapshot")?.0.save(text(path, "path")?)?)) }
}

/// Reads a file that `ninegrid_snapshot_save` wrote.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_snapshot_load(
    path: *const c_char,
    out: *mut *mut NinegridSnapshot,
    error: *mut NinegridError,
) -> NinegridStatus {
    unsafe { create(out, error, || Ok(NinegridSnapshot(Snapshot::load(text(path, "path")?)?))) }
}

/// Gives the bytes of a snapshot's file, for storing elsewhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_snapshot_to_bytes(
    snapshot: Option<&NinegridSnapshot>,
    out: *mut *mut NinegridBytes,
    error: *mut NinegridError,
) -> NinegridStatus {
    let encode = |kept: &mut Kept| {
        let (bytes, byte_count) = kept.array(required(snapshot, "snapshot")?.0.to_bytes());
        Ok(NinegridBytes { bytes, byte_count })
    };
    unsafe { Lent::create(out, error, encode) }
}

/// Reads what `ninegrid_snapshot_to_bytes` gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_snapshot_from_bytes(
    bytes: *const u8,
    count: usize,
    out: *mut *mut NinegridSnapshot,
    error: *mut NinegridError,
) -> NinegridStatus {
    let decode =
        || Ok(NinegridSnapshot(Snapshot::from_bytes(unsafe { array(bytes, count, "bytes") }?)?));
    unsafe { create(out, error, decode) }
}

/// Gives the number of the last tick before a snapshot was taken.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_snapshot_tick(
    snapshot: Option<&NinegridSnapshot>,
    out: *mut u64,
    error: *mut NinegridError,
) -> NinegridStatus {
    unsafe { fill(out, error, || Ok(required(snapshot, "snapshot")?.0.tick())) }
}

/// Gives the `[world]` and `[view]` that a snapshot was taken with, and the defaults for the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_snapshot_config(
    snapshot: Option<&NinegridSnapshot>,
    out: *mut *mut NinegridConfig,
    error: *mut NinegridError,
) -> NinegridStatus {
    unsafe { create(out, error, || Ok(NinegridConfig(required(snapshot, "snapshot")?.0.config()))) }
}

/// Frees a snapshot. An engine that was restored from it doesn't need it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_snapshot_free(snapshot: *mut NinegridSnapshot) {
    unsafe { free(snapshot) }
}

/// Frees a snapshot's bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_bytes_free(bytes: *mut NinegridBytes) {
    unsafe { Lent::free(bytes) }
}
