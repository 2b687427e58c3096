//! A tick and its rejections, as arrays that C reads in place.

use super::{
    boundary::{Lent, Messages, start_of},
    place::NinegridPosition,
    status::{NinegridStatus, status_of},
};
use crate::{Change, EntityId, Rejected, Tick, Waits, collections::buffers::Map};
use std::{ffi::c_char, ptr, sync::OnceLock};

/// In `NinegridChange.flags`: the watcher was removed or refreshed since the last tick. Its leaves
/// are for the game's bookkeeping alone, as the client that they concern is gone.
pub const NINEGRID_CHANGE_RESET: u32 = 1 << 0;

/// What changed for one watcher. Handle `left`, then `entered`, then `moved` and `jumped`. An array
/// that has no count of its own is in step with the list that it is named after, or else null.
#[repr(C)]
pub struct NinegridChange {
    pub watcher: u64,
    /// `NINEGRID_CHANGE_` bits.
    pub flags: u32,
    /// The targets it saw and no longer sees. A parent comes after its children.
    pub left: *const u64,
    pub left_count: usize,
    /// The targets it sees and didn't. A parent comes before its children.
    pub entered: *const u64,
    /// Where each target that entered is, with `report_moves` or `report_jumps`.
    pub entered_positions: *const NinegridPosition,
    /// The height of each target that entered, where it has a position. It may be empty if all are 0.
    pub entered_z: *const f32,
    /// The space of each target that entered, with `report_jumps`.
    pub entered_spaces: *const u32,
    pub entered_count: usize,
    /// The targets it saw and still sees that have moved, with `report_moves`.
    pub moved: *const u64,
    /// Where each target that moved is.
    pub moved_positions: *const NinegridPosition,
    /// The height of each target that moved, where it has a position. It may be empty if all are 0.
    pub moved_z: *const f32,
    /// The space of each target that moved, with `report_jumps`.
    pub moved_spaces: *const u32,
    pub moved_count: usize,
    /// The targets it saw and still sees that have changed their space or were moved as a jump, with
    /// `report_jumps`.
    pub jumped: *const u64,
    /// Where each target that jumped is.
    pub jumped_positions: *const NinegridPosition,
    /// The height of each target that jumped, where it has a position. It may be empty if all are 0.
    pub jumped_z: *const f32,
    /// The space of each target that jumped.
    pub jumped_spaces: *const u32,
    pub jumped_count: usize,
}

impl NinegridChange {
    fn new(change: Change) -> Self {
        let [entered, moved, jumped] = change.columns();
        let (entered_positions, entered_z, entered_spaces) = entered;
        let (moved_positions, moved_z, moved_spaces) = moved;
        let (jumped_positions, jumped_z, jumped_spaces) = jumped;
        Self {
            watcher: change.watcher(),
            flags: if change.is_reset() { NINEGRID_CHANGE_RESET } else { 0 },
            left: start_of(change.left()),
            left_count: change.left().len(),
            entered: start_of(change.entered()),
            entered_positions: NinegridPosition::start_of(entered_positions),
            entered_z: start_of(entered_z),
            entered_spaces: start_of(entered_spaces),
            entered_count: change.entered().len(),
            moved: start_of(change.moved()),
            moved_positions: NinegridPosition::start_of(moved_positions),
            moved_z: start_of(moved_z),
            moved_spaces: start_of(moved_spaces),
            moved_count: change.moved().len(),
            jumped: start_of(change.jumped()),
            jumped_positions: NinegridPosition::start_of(jumped_positions),
            jumped_z: start_of(jumped_z),
            jumped_spaces: start_of(jumped_spaces),
            jumped_count: change.jumped().len(),
        }
    }
}

/// What budgets did to one kind of event in a tick, over all watchers.
#[repr(C)]
pub struct NinegridWaits {
    /// How many wait for a later tick.
    pub waiting: u64,
    /// How many of those that the tick reports had waited.
    pub late: u64,
    /// The ticks that those had waited, added up.
    pub late_ticks: u64,
    /// The most ticks that one of those had waited.
    pub longest_ticks: u64,
}

impl From<Waits> for NinegridWaits {
    fn from(Waits { waiting, late, late_ticks, longest_ticks }: Waits) -> Self {
        Self { waiting, late, late_ticks, longest_ticks }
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

/// The net change since the tick before.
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
    /// The number of events of each kind, over all watchers.
    pub leaves: u64,
    pub enters: u64,
    pub moves: u64,
    pub jumps: u64,
    pub enter_waits: NinegridWaits,
    pub move_waits: NinegridWaits,
}

/// What a [`NinegridTick`] points into.
struct TickOwner {
    tick: Tick,
    changes: Vec<NinegridChange>,
    rejected: (Vec<NinegridRejected>, Messages),
    /// Made by the first look-up.
    index_of_watcher: OnceLock<Map<EntityId, usize>>,
}

impl NinegridTick {
    pub(super) fn lend(tick: Tick) -> Lent<Self> {
        let mut changes = Vec::with_capacity(tick.changes().count());
        changes.extend(tick.changes().map(NinegridChange::new));
        let rejected = list_rejected(tick.rejected());
        let owner = TickOwner { tick, changes, rejected, index_of_watcher: OnceLock::new() };
        Lent::new(owner, |TickOwner { tick, changes, rejected: (rejected, _), .. }| Self {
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
            leaves: tick.leaves(),
            enters: tick.enters(),
            moves: tick.moves(),
            jumps: tick.jumps(),
            enter_waits: tick.enter_waits().into(),
            move_waits: tick.move_waits().into(),
        })
    }
}

/// The element of `tick->changes` for one watcher, or null if it has none or `tick` is null. The
/// first call on a tick indexes its watchers, and later calls take constant time. `tick` must be the
/// library's own pointer, not one to a copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_tick_change_for(
    tick: *const NinegridTick,
    watcher: u64,
) -> *const NinegridChange {
    let Some(TickOwner { changes, index_of_watcher, .. }) = (unsafe { Lent::owner(tick) }) else {
        return ptr::null();
    };
    let index = || changes.iter().map(|change| change.watcher).zip(0..).collect();
    let found = index_of_watcher.get_or_init(index).get(&watcher);
    found.map_or(ptr::null(), |&index| changes[index..].as_ptr())
}

/// Frees a tick and all that it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_tick_free(tick: *mut NinegridTick) {
    unsafe { Lent::free(tick) }
}

/// The rejected commands of one batch.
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
