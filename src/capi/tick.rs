//! A tick and its rejections, as arrays that C reads in place.

use super::{
    change::{ChangeArray, NinegridChange},
    prelude::*,
    sharing::{BroadcastArray, NinegridTarget},
};
use crate::{EntityId, Rejected, Tick, Waits, collections::Map};
use std::sync::OnceLock;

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

/// A tick with all that it points into. As with a [`Lent`], a pointer to `view` is one to the whole.
#[repr(C)]
pub(super) struct LentTick {
    view: NinegridTick,
    pub tick: Tick,
    array: ChangeArray,
    kept: Kept,
    /// Each of these is made by the first call that needs it.
    index_of_watcher: OnceLock<Map<EntityId, usize>>,
    pub targets: OnceLock<Vec<NinegridTarget>>,
    pub broadcasts: OnceLock<BroadcastArray>,
}

impl LentTick {
    pub unsafe fn create(
        out: *mut *mut NinegridTick,
        error: *mut NinegridError,
        body: impl FnOnce() -> Result<Tick, Failure>,
    ) -> NinegridStatus {
        unsafe { create(out.cast(), error, || body().map(Self::new)) }
    }

    pub unsafe fn of<'a>(view: *const NinegridTick) -> Option<&'a Self> {
        unsafe { view.cast::<Self>().as_ref() }
    }

    fn new(tick: Tick) -> Self {
        let mut kept = Kept::default();
        let array = ChangeArray::new(|| tick.changes());
        let rejections = NinegridRejections::new(tick.rejected(), &mut kept);
        let view = NinegridTick {
            number: tick.number(),
            changes: start_of(&array.changes),
            change_count: array.changes.len(),
            key_count: tick.key_count(),
            unwatched: start_of(tick.unwatched()),
            unwatched_count: tick.unwatched().len(),
            watched: start_of(tick.watched()),
            watched_count: tick.watched().len(),
            rejected: rejections.rejected,
            rejected_count: rejections.rejected_count,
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
        };
        let (index_of_watcher, targets, broadcasts) = Default::default();
        Self { view, tick, array, kept, index_of_watcher, targets, broadcasts }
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
    let Some(LentTick { array, index_of_watcher, .. }) = (unsafe { LentTick::of(tick) }) else {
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
    unsafe { free(tick.cast::<LentTick>()) }
}

/// The rejected commands of one batch.
#[repr(C)]
pub struct NinegridRejections {
    pub rejected: *const NinegridRejected,
    pub rejected_count: usize,
}

impl NinegridRejections {
    pub(super) fn new(rejected: &[Rejected], kept: &mut Kept) -> Self {
        let convert = |&Rejected { batch, index, id, ref rejection }| NinegridRejected {
            id,
            label: batch,
            index,
            message: kept.text(rejection),
            status: status_of(rejection.reason()),
        };
        let list = rejected.iter().map(convert).collect();
        let (rejected, rejected_count) = kept.array(list);
        Self { rejected, rejected_count }
    }
}

/// Frees rejections and all that they point to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_rejections_free(rejections: *mut NinegridRejections) {
    unsafe { Lent::free(rejections) }
}
