//! One watcher's part of a tick's changes.

use super::{
    EntityId,
    events::{Entry, Extras, Page, Span},
};
use crate::geometry::{Gid, Position};
use std::fmt;

/// What changed for one watcher. Handle [`left`](Self::left) before [`entered`](Self::entered), as an
/// id that was removed and added again is in both, and then the other lists.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub(super) watcher: EntityId,
    /// The entry's list, less the watcher.
    pub(super) moved: Span,
    pub(super) entry: &'a Entry,
    pub(super) page: &'a Page,
}

/// A target of a [`Change`], and where it is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sighting {
    /// The target.
    pub id: EntityId,
    /// Where it is.
    pub position: Position,
    /// Its height.
    pub z: f32,
    /// Its space, in a world with `report_jumps`.
    pub space: Option<u32>,
}

/// Declares a getter for each list. The row `moved: [EntityId] = ids[moved];` gives the part of the
/// page's column `ids` that the span `self.moved` covers.
macro_rules! lists {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $column:ident[$($span:tt)+];)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(&self) -> &'a $type {
            self.$($span)+.of(&self.page.$column)
        }
    )*};
}

impl<'a> Change<'a> {
    /// Whose view changed.
    #[inline]
    pub fn watcher(&self) -> EntityId {
        self.watcher
    }

    /// Whether the watcher was removed or refreshed since the last tick. Its leaves are then for
    /// the game's bookkeeping alone, as the client that they concern is gone. A refreshed watcher
    /// gets this change even if all its lists are empty.
    #[inline]
    pub fn is_reset(&self) -> bool {
        self.entry.reset
    }

    lists! {
        /// The targets it saw and no longer sees. A parent comes after its children.
        left: [EntityId] = left[entry.left];
        /// The targets it sees and didn't. A parent comes before its children.
        entered: [EntityId] = ids[entry.entered];
        /// With `report_moves`: the targets it saw and still sees that have moved.
        moved: [EntityId] = ids[moved];
        /// With `report_jumps`: the targets it saw and still sees that have changed their space, or were
        /// moved [as a jump](crate::Update::with_jump). No tier or budget delays these, and
        /// [`moved`](Self::moved) is as it would be without them.
        jumped: [EntityId] = ids[extras().jumped];
        /// The targets it saw and still sees whose state was [touched](crate::Batch::touch).
        touched: [EntityId] = ids[extras().touched];
        /// For each target of [`touched`](Self::touched), all the fields that it has yet to be told of.
        touched_fields: [u32] = fields[extras().fields];
        /// The tags of the [signals](crate::Batch::signal) that reach it, in the order they were given.
        signals: [u64] = signals[extras().signals];
        /// The cells that are no longer in its [`terrain`](crate::Properties::terrain).
        cells_left: [Gid] = cells[extras().cells_left];
        /// The cells of its terrain that it is told of now, nearest first.
        cells_entered: [Gid] = cells[extras().cells_entered];
        /// With `report_moves` or `report_jumps`: where each target of [`entered`](Self::entered) is.
        /// Otherwise empty.
        entered_positions: [Position] = positions[entry.entered];
        /// Where each target of [`moved`](Self::moved) is.
        moved_positions: [Position] = positions[moved];
    }

    /// [`entered_positions`](Self::entered_positions), with ids, heights and spaces.
    pub fn entered_sightings(&self) -> impl ExactSizeIterator<Item = Sighting> + use<'a> {
        self.sightings(self.entry.entered)
    }

    /// [`moved`](Self::moved), with positions, heights and spaces.
    pub fn moved_sightings(&self) -> impl ExactSizeIterator<Item = Sighting> + use<'a> {
        self.sightings(self.moved)
    }

    /// [`jumped`](Self::jumped), with positions, heights and spaces.
    pub fn jumped_sightings(&self) -> impl ExactSizeIterator<Item = Sighting> + use<'a> {
        self.sightings(self.extras().jumped)
    }

    lists! {
        /// The [key](crate::Target::key) of each target of [`entered`](Self::entered).
        entered_keys: [u32] = keys[entry.entered];
        /// The key of each target of [`moved`](Self::moved).
        moved_keys: [u32] = keys[moved];
        /// The key of each target of [`jumped`](Self::jumped).
        jumped_keys: [u32] = keys[extras().jumped];
        /// The key of each target of [`touched`](Self::touched).
        touched_keys: [u32] = keys[extras().touched];
    }

    #[inline]
    fn extras(&self) -> Extras {
        self.page.extras_of(self.entry)
    }

    fn sightings(&self, list: Span) -> impl ExactSizeIterator<Item = Sighting> + use<'a> {
        let Self { page, entry, .. } = *self;
        let placed = list.of(&page.positions).len() as u32;
        (list.start..list.start + placed).map(move |place| page.sighting(entry, place))
    }
}

/// What a page holds of one list's targets, for the C API to lend without a copy.
#[cfg(feature = "capi")]
pub(crate) struct ListColumns<'a> {
    pub positions: &'a [Position],
    pub heights: &'a [f32],
    /// With `report_jumps`: the space of the targets that are not `elsewhere`.
    pub space: Option<u32>,
    pub elsewhere: &'a [super::events::Elsewhere],
    /// The place of the first target, as `elsewhere` counts places.
    pub first_place: u32,
}

#[cfg(feature = "capi")]
impl<'a> Change<'a> {
    pub(crate) fn has_extras(&self) -> bool {
        self.entry.extras != 0
    }

    pub(crate) fn entered_columns(&self) -> ListColumns<'a> {
        self.columns(self.entry.entered)
    }

    pub(crate) fn moved_columns(&self) -> ListColumns<'a> {
        self.columns(self.moved)
    }

    pub(crate) fn jumped_columns(&self) -> ListColumns<'a> {
        self.columns(self.extras().jumped)
    }

    fn columns(&self, list: Span) -> ListColumns<'a> {
        let page = self.page;
        let before = |place| page.elsewhere.partition_point(|target| target.place < place);
        ListColumns {
            positions: list.of(&page.positions),
            heights: list.of(&page.heights),
            space: page.columns.spaces.then_some(self.entry.space),
            elsewhere: &page.elsewhere[before(list.start)..before(list.end)],
            first_place: list.start,
        }
    }
}

impl Page {
    /// The change of the watcher at `place` among an entry's.
    #[inline]
    pub(super) fn change<'a>(&'a self, entry: &'a Entry, place: u32) -> Change<'a> {
        let Span { start, end } = entry.moved;
        let moved = match place < entry.moving_watchers {
            true => Span { start: start + place + 1, end: end + place },
            false => entry.moved,
        };
        let watcher = self.watchers[(entry.watchers.start + place) as usize];
        Change { watcher, moved, entry, page: self }
    }

    /// The target at `place` of a page that has positions.
    #[inline]
    pub(super) fn sighting(&self, entry: &Entry, place: u32) -> Sighting {
        let elsewhere = self.elsewhere.binary_search_by_key(&place, |target| target.place);
        let space = elsewhere.map_or(entry.space, |found| self.elsewhere[found].space);
        Sighting {
            id: self.ids[place as usize],
            position: self.positions[place as usize],
            z: self.heights.get(place as usize).copied().unwrap_or(0.0),
            space: self.columns.spaces.then_some(space),
        }
    }
}

impl Default for Change<'_> {
    fn default() -> Self {
        static EMPTY: std::sync::LazyLock<(Entry, Page)> =
            std::sync::LazyLock::new(Default::default);
        Self { watcher: 0, moved: Span::default(), entry: &EMPTY.0, page: &EMPTY.1 }
    }
}

impl fmt::Debug for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Change")
            .field("watcher", &self.watcher)
            .field("reset", &self.is_reset())
            .field("left", &self.left())
            .field("entered", &self.entered())
            .field("moved", &self.moved())
            .field("jumped", &self.jumped())
            .field("touched", &self.touched())
            .field("signals", &self.signals())
            .finish_non_exhaustive()
    }
}
