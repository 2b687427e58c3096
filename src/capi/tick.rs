//! A tick and its rejections, as arrays that C reads in place.

use super::{
    boundary::{Lent, Messages, start_of},
    place::NinegridPosition,
    status::{NinegridStatus, status_of},
};
use crate::{Change, Rejected, Tick};
use std::ffi::c_char;

/// In `NinegridChange.flags`: the watcher was removed or refreshed since the last tick. Its leaves
/// are for the game's bookkeeping alone, as the client that they concern is gone.
pub const NINEGRID_CHANGE_RESET: u32 = 1 << 0;

/// What changed for one watcher. Handle `left`, then `entered`, then `moved`.
#[repr(C)]
pub struct NinegridChange {
    pub watcher: u64,
    /// `NINEGRID_CHANGE_` bits. Later releases may add some.
    pub flags: u32,
    /// The targets it saw and no longer sees.
    pub left: *const u64,
    pub left_count: usize,
    /// The targets it sees and didn't.
    pub entered: *const u64,
    /// With `report_moves`: where each of them is. Otherwise null.
    pub entered_positions: *const NinegridPosition,
    pub entered_count: usize,
    /// With `report_moves`: the targets it saw and still sees that have moved.
    pub moved: *const u64,
    /// Where each of them is.
    pub moved_positions: *const NinegridPosition,
    pub moved_count: usize,
}

impl NinegridChange {
    fn new(change: Change) -> Self {
        Self {
            watcher: change.watcher(),
            flags: if change.is_reset() { NINEGRID_CHANGE_RESET } else { 0 },
            left: start_of(change.left()),
            left_count: change.left().len(),
            entered: start_of(change.entered()),
            entered_positions: NinegridPosition::start_of(change.entered_positions()),
            entered_count: change.entered().len(),
            moved: start_of(change.moved()),
            moved_positions: NinegridPosition::start_of(change.moved_positions()),
            moved_count: change.moved().len(),
        }
    }
}

/// A command that was refused. It changed nothing, and the rest of its batch applied.
#[repr(C)]
pub struct NinegridRejected {
    /// The entity that it was about.
    pub id: u64,
    /// Its place in its batch, from 0.
    pub index: usize,
    /// Names the value at fault.
    pub message: *const c_char,
    pub status: NinegridStatus,
}

fn list_rejected(rejected: &[Rejected]) -> (Vec<NinegridRejected>, Messages) {
    let mut messages = Messages::default();
    let list = rejected.iter().map(|&Rejected { index, id, ref rejection }| NinegridRejected {
        id,
        index,
        message: messages.keep(rejection),
        status: status_of(rejection.reason()),
    });
    (list.collect(), messages)
}

/// The net change since the tick before. The library allocates it, and it may grow at its end.
#[repr(C)]
pub struct NinegridTick {
    /// Counts from 1.
    pub number: u64,
    /// One change for each watcher that has any, in no particular order.
    pub changes: *const NinegridChange,
    pub change_count: usize,
    /// With `report_watched`: the entities that lost their last watcher, or were removed while
    /// watched. Handle these before `watched`.
    pub unwatched: *const u64,
    pub unwatched_count: usize,
    /// With `report_watched`: the entities that gained their first watcher.
    pub watched: *const u64,
    pub watched_count: usize,
    /// The rejected commands of batches submitted since the last tick, then of this tick's own.
    pub rejected: *const NinegridRejected,
    pub rejected_count: usize,
    /// How many more were rejected while too many were already waiting for this tick.
    pub unlisted_rejections: u64,
}

impl NinegridTick {
    pub(super) fn lend(tick: Tick) -> Lent<Self> {
        let changes: Vec<_> = tick.changes().map(NinegridChange::new).collect();
        let (rejected, messages) = list_rejected(tick.rejected());
        Lent::new((tick, changes, rejected, messages), |(tick, changes, rejected, _)| Self {
            number: tick.number(),
            changes: start_of(changes),
            change_count: changes.len(),
            unwatched: start_of(tick.unwatched()),
            unwatched_count: tick.unwatched().len(),
            watched: start_of(tick.watched()),
            watched_count: tick.watched().len(),
            rejected: start_of(rejected),
            rejected_count: rejected.len(),
            unlisted_rejections: tick.unlisted_rejections(),
        })
    }
}

/// Frees a tick and all that it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_tick_free(tick: *mut NinegridTick) {
    unsafe { Lent::free(tick) }
}

/// The rejected commands of one batch. The library allocates it, and it may grow at its end.
#[repr(C)]
pub struct NinegridRejections {
    pub rejected: *const NinegridRejected,
    pub rejected_count: usize,
}

impl NinegridRejections {
    pub(super) fn lend(rejected: &[Rejected]) -> Lent<Self> {
        Lent::new(list_rejected(rejected), |(rejected, _)| Self {
            rejected: start_of(rejected),
            rejected_count: rejected.len(),
        })
    }
}

/// Frees rejections and all that they point to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_rejections_free(rejections: *mut NinegridRejections) {
    unsafe { Lent::free(rejections) }
}
