//! One watcher's part of a tick, as arrays that C reads in place.

use super::{lending::start_of, place::NinegridPosition, spaces::SpaceArrays};
use crate::{Change, Gid};
use std::ptr;

/// In `NinegridChange.flags`: the watcher was removed or refreshed since the last tick. Its leaves
/// are for the game's bookkeeping alone, as the client that they concern is gone.
pub const NINEGRID_CHANGE_RESET: u32 = 1 << 0;

/// What changed for one watcher. Handle `left`, then `entered`, then the other lists. An array that
/// has no count of its own is in step with the list that it is named after, or else null.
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
    /// The key of each target that entered.
    pub entered_keys: *const u32,
    /// Where each target that entered is, with `report_moves` or `report_jumps`.
    pub entered_positions: *const NinegridPosition,
    /// The height of each target that entered, where it has a position. It may be empty if all are 0.
    pub entered_z: *const f32,
    /// The space of each target that entered, with `report_jumps`.
    pub entered_spaces: *const u32,
    pub entered_count: usize,
    /// The targets it saw and still sees that have moved, with `report_moves`.
    pub moved: *const u64,
    /// The key of each target that moved.
    pub moved_keys: *const u32,
    /// Where each target that moved is.
    pub moved_positions: *const NinegridPosition,
    /// The height of each target that moved, where it has a position. It may be empty if all are 0.
    pub moved_z: *const f32,
    /// The space of each target that moved, with `report_jumps`.
    pub moved_spaces: *const u32,
    pub moved_count: usize,
    /// Its jumps, touches, signals and cells. This is never null.
    pub extras: *const NinegridExtras,
}

/// The lists that most changes lack.
#[repr(C)]
pub struct NinegridExtras {
    /// The targets it saw and still sees that have changed their space or were moved as a jump, with
    /// `report_jumps`.
    pub jumped: *const u64,
    /// The key of each target that jumped.
    pub jumped_keys: *const u32,
    /// Where each target that jumped is.
    pub jumped_positions: *const NinegridPosition,
    /// The height of each target that jumped, where it has a position. It may be empty if all are 0.
    pub jumped_z: *const f32,
    /// The space of each target that jumped.
    pub jumped_spaces: *const u32,
    pub jumped_count: usize,
    /// The targets it saw and still sees whose state was touched.
    pub touched: *const u64,
    /// The key of each target that was touched.
    pub touched_keys: *const u32,
    /// The fields of each touched target that it has yet to be told of.
    pub touched_fields: *const u32,
    pub touched_count: usize,
    /// The tags of the signals that reach it, in the order they were given.
    pub signals: *const u64,
    pub signals_count: usize,
    /// The gids of the cells that are no longer in its terrain.
    pub cells_left: *const u32,
    pub cells_left_count: usize,
    /// The gids of the cells of its terrain that it is told of now, nearest first.
    pub cells_entered: *const u32,
    pub cells_entered_count: usize,
}

impl NinegridChange {
    fn new(change: Change, extras: *const NinegridExtras, spaces: &mut SpaceArrays) -> Self {
        let (entered, moved) = (change.entered_columns(), change.moved_columns());
        Self {
            watcher: change.watcher(),
            flags: if change.is_reset() { NINEGRID_CHANGE_RESET } else { 0 },
            left: start_of(change.left()),
            left_count: change.left().len(),
            entered: start_of(change.entered()),
            entered_keys: start_of(change.entered_keys()),
            entered_positions: NinegridPosition::start_of(entered.positions),
            entered_z: start_of(entered.heights),
            entered_spaces: spaces.of(&entered),
            entered_count: change.entered().len(),
            moved: start_of(change.moved()),
            moved_keys: start_of(change.moved_keys()),
            moved_positions: NinegridPosition::start_of(moved.positions),
            moved_z: start_of(moved.heights),
            moved_spaces: spaces.of(&moved),
            moved_count: change.moved().len(),
            extras,
        }
    }
}

impl NinegridExtras {
    fn new(change: Change, spaces: &mut SpaceArrays) -> Self {
        let jumped = change.jumped_columns();
        Self {
            jumped: start_of(change.jumped()),
            jumped_keys: start_of(change.jumped_keys()),
            jumped_positions: NinegridPosition::start_of(jumped.positions),
            jumped_z: start_of(jumped.heights),
            jumped_spaces: spaces.of(&jumped),
            jumped_count: change.jumped().len(),
            touched: start_of(change.touched()),
            touched_keys: start_of(change.touched_keys()),
            touched_fields: start_of(change.touched_fields()),
            touched_count: change.touched().len(),
            signals: start_of(change.signals()),
            signals_count: change.signals().len(),
            cells_left: start_of_gids(change.cells_left()),
            cells_left_count: change.cells_left().len(),
            cells_entered: start_of_gids(change.cells_entered()),
            cells_entered_count: change.cells_entered().len(),
        }
    }
}

/// A `Gid` is a transparent `u32`.
fn start_of_gids(gids: &[Gid]) -> *const u32 {
    start_of(gids).cast()
}

/// Changes as C reads them, with what they point to beside their tick.
pub(super) struct ChangeArray {
    pub changes: Vec<NinegridChange>,
    _extras: Vec<NinegridExtras>,
    _spaces: SpaceArrays,
}

impl ChangeArray {
    /// `list` must give the same changes each time.
    pub fn new<'a, I: Iterator<Item = Change<'a>>>(list: impl Fn() -> I) -> Self {
        let mut spaces = SpaceArrays::default();
        // The changes that have no extras share the first, which is empty.
        let mut extras = vec![NinegridExtras::new(Change::default(), &mut spaces)];
        let mut count = 0;
        for change in list() {
            count += 1;
            if change.has_extras() {
                extras.push(NinegridExtras::new(change, &mut spaces));
            }
        }

        let mut changes = Vec::with_capacity(count);
        let mut used = 0;
        for change in list() {
            used += usize::from(change.has_extras());
            let own = &extras[if change.has_extras() { used } else { 0 }];
            changes.push(NinegridChange::new(change, ptr::from_ref(own), &mut spaces));
        }
        Self { changes, _extras: extras, _spaces: spaces }
    }
}
