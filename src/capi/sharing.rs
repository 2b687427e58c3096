//! What lets a game encode once: a tick's distinct targets, and the changes that watchers share.

use super::{
    change::{ChangeArray, NinegridChange},
    prelude::*,
};
use crate::{Target, Tick};

/// In `NinegridTarget.events`: some watcher has it in `entered`.
pub const NINEGRID_TARGET_ENTERED: u32 = 1 << 0;
/// Some watcher has it in `moved`.
pub const NINEGRID_TARGET_MOVED: u32 = 1 << 1;
/// Some watcher has it in `jumped`.
pub const NINEGRID_TARGET_JUMPED: u32 = 1 << 2;

/// An entity that some watcher is told of in a tick.
#[repr(C)]
pub struct NinegridTarget {
    pub id: u64,
    /// A number below the tick's `key_count` that stands for it throughout this tick. A change gives
    /// the key of each of its targets, so an array can take a map's place.
    pub key: u32,
    /// `NINEGRID_TARGET_` bits.
    pub events: u32,
    /// The fields that any watcher is told of.
    pub touched_fields: u32,
    /// Where it is, with `report_moves` or `report_jumps`. Otherwise these are 0.
    pub position: NinegridPosition,
    pub z: f32,
    /// Its space, with `report_jumps`. Otherwise 0.
    pub space: u32,
}

impl From<&Target> for NinegridTarget {
    fn from(target: &Target) -> Self {
        let Target { id, key, sighting, touched_fields, .. } = *target;
        Self {
            id,
            key,
            events: u32::from(target.has_entered) * NINEGRID_TARGET_ENTERED
                + u32::from(target.has_moved) * NINEGRID_TARGET_MOVED
                + u32::from(target.has_jumped) * NINEGRID_TARGET_JUMPED,
            touched_fields,
            position: sighting.map(|seen| seen.position.into()).unwrap_or_default(),
            z: sighting.map_or(0.0, |seen| seen.z),
            space: sighting.and_then(|seen| seen.space).unwrap_or(0),
        }
    }
}

/// A tick's targets, in no particular order. They are freed with the tick.
#[repr(C)]
pub struct NinegridTargets {
    pub targets: *const NinegridTarget,
    pub target_count: usize,
}

/// Gives each entity that any watcher has in `entered`, `moved`, `jumped` or `touched`, once. The
/// first call on a tick takes a pass over its events. `tick` must be the library's own pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_tick_targets(
    tick: *const NinegridTick,
    out: *mut NinegridTargets,
    error: *mut NinegridError,
) -> NinegridStatus {
    let list = || {
        let LentTick { tick, targets, .. } = required(unsafe { LentTick::of(tick) }, "tick")?;
        let targets = targets.get_or_init(|| tick.targets().iter().map(Into::into).collect());
        Ok(NinegridTargets { targets: start_of(targets), target_count: targets.len() })
    };
    unsafe { fill(out, error, list) }
}

/// One change for one or more watchers. Nine-grid watchers that stay in one cell are told the same,
/// so a game can build their packet once.
#[repr(C)]
pub struct NinegridBroadcast {
    pub watchers: *const u64,
    pub watcher_count: usize,
    /// What all of them are told, as a change of the first. Its `moved` may hold some of the watchers
    /// themselves: each is told that list less itself.
    pub shared: *const NinegridChange,
}

/// A tick's broadcasts, in no particular order. They are freed with the tick.
#[repr(C)]
pub struct NinegridBroadcasts {
    pub broadcasts: *const NinegridBroadcast,
    pub broadcast_count: usize,
}

/// Broadcasts as C reads them, with the changes that they point to.
pub(super) struct BroadcastArray {
    broadcasts: Vec<NinegridBroadcast>,
    _shared: ChangeArray,
}

impl BroadcastArray {
    fn new(tick: &Tick) -> Self {
        let shared = ChangeArray::new(|| tick.broadcasts().map(|broadcast| broadcast.shared()));
        let broadcasts =
            tick.broadcasts().zip(&shared.changes).map(|(broadcast, shared)| NinegridBroadcast {
                watchers: start_of(broadcast.watchers()),
                watcher_count: broadcast.watchers().len(),
                shared,
            });
        Self { broadcasts: broadcasts.collect(), _shared: shared }
    }
}

/// Gives the same changes as `tick->changes`, with the watchers that share one together. The first
/// call on a tick lists them. `tick` must be the library's own pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_tick_broadcasts(
    tick: *const NinegridTick,
    out: *mut NinegridBroadcasts,
    error: *mut NinegridError,
) -> NinegridStatus {
    let list = || {
        let LentTick { tick, broadcasts, .. } = required(unsafe { LentTick::of(tick) }, "tick")?;
        let all = &broadcasts.get_or_init(|| BroadcastArray::new(tick)).broadcasts;
        Ok(NinegridBroadcasts { broadcasts: start_of(all), broadcast_count: all.len() })
    };
    unsafe { fill(out, error, list) }
}
