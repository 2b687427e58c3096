//! A tick and its rejections, as arrays that C reads in place.

use super::{
    boundary::{Lent, Messages, start_of},
    change::{ChangeArray, NinegridChange},
    sharing::{BroadcastArray, NinegridTarget},
    status::{NinegridStatus, status_of},
};
use crate::{EntityId, Rejected, Tick, Waits, collections::Map};
use std::{ffi::c_char, ptr, sync::OnceLock};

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
    /// The entity that it was about, or 0 if it was about none.
    pub id: u64,
    /// What `ninegrid_batch_label` gave its batch, or 0.
    pub label: u64,
    /// Its place in its batch, from 0.
    pub index: usize,
    /// Names the value at fault.
    pub message: *const c_char,
    pub status: NinegridStatus,
}

fn list_rejected(rejected: &[Rejected]) -> (Vec<NinegridRejected>, Messages) {
    let mut messages = Messages::default();
    let list =
        rejected.iter().map(|&Rejected { batch, index, id, ref rejection }| NinegridRejected {
            id,
            label: batch,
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
    /// Every key of this tick's targets is below this, which is about the number of entities.
    pub key_count: usize,
    /// With `report_watched`: the entities that lost their last watcher, or were removed while
    /// watched. Handle these before `watched`.
    pub unwatched: *const u64,
    pub unwatched_count: usize,
    /// With `report_watched`: the entities that gained their first watcher.
    pub watched: *const u64,
    pub watched_count: usize,
    /// All the commands that were rejected since the last tick, in order.
    pub rejected: *const NinegridRejected,
    pub rejected_count: usize,
    /// The first so many of `rejected` are of other batches, such as those that were submitted. The
    /// rest are of the batch that was given to the call that returned this tick.
    pub earlier_rejected_count: usize,
    /// How many more were rejected while too many were already waiting for this tick.
    pub unlisted_rejections: u64,
    /// The number of events of each kind, over all watchers.
    pub leaves: u64,
    pub enters: u64,
    pub moves: u64,
    pub jumps: u64,
    pub touches: u64,
    pub signals: u64,
    pub cells_left: u64,
    pub cells_entered: u64,
    /// What budgets and bandwidths held back. A target's move and its touched fields wait as one.
    pub enter_waits: NinegridWaits,
    pub move_waits: NinegridWaits,
    pub cell_waits: NinegridWaits,
    /// The number of watchers whose `bandwidth` held something back.
    pub full_links: u64,
}

/// What a [`NinegridTick`] points into.
pub(super) struct TickOwner {
    pub tick: Tick,
    array: ChangeArray,
    rejected: (Vec<NinegridRejected>, Messages),
    /// Each of these is made by the first call that needs it.
    index_of_watcher: OnceLock<Map<EntityId, usize>>,
    pub targets: OnceLock<Vec<NinegridTarget>>,
    pub broadcasts: OnceLock<BroadcastArray>,
}

impl TickOwner {
    pub unsafe fn of<'a>(tick: *const NinegridTick) -> Option<&'a Self> {
        unsafe { Lent::owner(tick) }
    }
}

impl NinegridTick {
    pub(super) fn lend(tick: Tick) -> Lent<Self> {
        let owner = TickOwner {
            array: ChangeArray::new(|| tick.changes()),
            rejected: list_rejected(tick.rejected()),
            tick,
            index_of_watcher: OnceLock::new(),
            targets: OnceLock::new(),
            broadcasts: OnceLock::new(),
        };
        Lent::new(owner, |TickOwner { tick, array, rejected: (rejected, _), .. }| Self {
            number: tick.number(),
            changes: start_of(&array.changes),
            change_count: array.changes.len(),
            key_count: tick.key_count(),
            unwatched: start_of(tick.unwatched()),
            unwatched_count: tick.unwatched().len(),
            watched: start_of(tick.watched()),
            watched_count: tick.watched().len(),
            rejected: start_of(rejected),
            rejected_count: rejected.len(),
            earlier_rejected_count: tick.earlier_rejections().len(),
            unlisted_rejections: tick.unlisted_rejections(),
            leaves: tick.leaves(),
            enters: tick.enters(),
            moves: tick.moves(),
            jumps: tick.jumps(),
            touches: tick.touches(),
            signals: tick.signals(),
            cells_left: tick.cells_left(),
            cells_entered: tick.cells_entered(),
            enter_waits: tick.enter_waits().into(),
            move_waits: tick.move_waits().into(),
            cell_waits: tick.cell_waits().into(),
            full_links: tick.full_links(),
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
    let Some(TickOwner { array, index_of_watcher, .. }) = (unsafe { TickOwner::of(tick) }) else {
        return ptr::null();
    };
    let changes = &array.changes;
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
