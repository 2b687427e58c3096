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

/// The jumps, heights and spaces of one `NinegridChange`. Each array is in step with its list.
#[repr(C)]
pub struct NinegridChangeDetails {
    /// With `report_jumps`: the targets it saw and still sees that have changed their space, or were
    /// moved as a jump.
    pub jumped: *const u64,
    pub jumped_positions: *const NinegridPosition,
    pub jumped_count: usize,
    /// Heights come with positions, but may be null if all are 0.
    pub entered_z: *const f32,
    pub moved_z: *const f32,
    pub jumped_z: *const f32,
    /// Spaces come with `report_jumps`. Otherwise null.
    pub entered_spaces: *const u32,
    pub moved_spaces: *const u32,
    pub jumped_spaces: *const u32,
}

impl NinegridChangeDetails {
    fn new(change: Change) -> Self {
        let [entered, moved, jumped] = change.columns();
        Self {
            jumped: start_of(change.jumped()),
            jumped_positions: NinegridPosition::start_of(jumped.0),
            jumped_count: change.jumped().len(),
            entered_z: start_of(entered.1),
            moved_z: start_of(moved.1),
            jumped_z: start_of(jumped.1),
            entered_spaces: start_of(entered.2),
            moved_spaces: start_of(moved.2),
            jumped_spaces: start_of(jumped.2),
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
    /// In step with `changes`. Null if the tick has no jumps, heights or spaces to tell.
    pub details: *const NinegridChangeDetails,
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
    details: Vec<NinegridChangeDetails>,
    rejected: (Vec<NinegridRejected>, Messages),
    /// Made by the first look-up.
    index_of_watcher: OnceLock<Map<EntityId, usize>>,
}

impl NinegridTick {
    pub(super) fn lend(tick: Tick) -> Lent<Self> {
        let pages = &tick.0.pages;
        let count =
            pages.iter().flat_map(|page| &page.entries).map(|it| it.watchers as usize).sum();
        let mut changes = Vec::with_capacity(count);
        changes.extend(tick.changes().map(NinegridChange::new));
        let mut details = Vec::new();
        if pages.iter().any(|page| !page.heights.is_empty() || !page.spaces.is_empty()) {
            details.reserve_exact(count);
            details.extend(tick.changes().map(NinegridChangeDetails::new));
        }
        let rejected = list_rejected(tick.rejected());
        let owner =
            TickOwner { tick, changes, details, rejected, index_of_watcher: OnceLock::new() };
        Lent::new(owner, |TickOwner { tick, changes, details, rejected: (rejected, _), .. }| Self {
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
            details: start_of(details),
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
