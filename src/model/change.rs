//! One watcher's part of a tick's changes, and the way through them all.

use super::{
    EntityId,
    events::{Entry, Page},
};
use crate::{
    collections::prefetch::{AHEAD, prefetch, prefetch_lines},
    geometry::Position,
};
use std::{fmt, ops::Range, slice};

/// What changed for one watcher. Handle [`left`](Self::left), then [`entered`](Self::entered), then
/// [`moved`](Self::moved): an id that was removed and added again is in the first two.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    watcher: EntityId,
    left: &'a [EntityId],
    entered: &'a [EntityId],
    entry: &'a Entry,
    page: &'a Page,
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

    /// The targets it saw and no longer sees. A parent comes after its children.
    #[inline]
    pub fn left(&self) -> &'a [EntityId] {
        self.left
    }

    /// The targets it sees and didn't. A parent comes before its children.
    #[inline]
    pub fn entered(&self) -> &'a [EntityId] {
        self.entered
    }

    /// With `report_moves`: the targets it saw and still sees that have moved.
    #[inline]
    pub fn moved(&self) -> &'a [EntityId] {
        self.ids(self.entry.moved())
    }

    /// With `report_jumps`: the targets it saw and still sees that have changed their space, or were
    /// moved [as a jump](crate::Update::with_jump). No tier or budget delays these, and
    /// [`moved`](Self::moved) is as it would be without them.
    #[inline]
    pub fn jumped(&self) -> &'a [EntityId] {
        self.ids(self.entry.jumped())
    }

    /// With `report_moves` or `report_jumps`: where each target of [`entered`](Self::entered) is.
    /// Otherwise empty.
    #[inline]
    pub fn entered_positions(&self) -> &'a [Position] {
        self.column(&self.page.positions, self.entry.entered())
    }

    /// Where each target of [`moved`](Self::moved) is.
    #[inline]
    pub fn moved_positions(&self) -> &'a [Position] {
        self.column(&self.page.positions, self.entry.moved())
    }

    /// [`entered_positions`](Self::entered_positions), with ids, heights and spaces.
    pub fn entered_sightings(&self) -> impl ExactSizeIterator<Item = Sighting> + use<'a> {
        self.sightings(self.entry.entered())
    }

    /// [`moved`](Self::moved), with positions, heights and spaces.
    pub fn moved_sightings(&self) -> impl ExactSizeIterator<Item = Sighting> + use<'a> {
        self.sightings(self.entry.moved())
    }

    /// [`jumped`](Self::jumped), with positions, heights and spaces.
    pub fn jumped_sightings(&self) -> impl ExactSizeIterator<Item = Sighting> + use<'a> {
        self.sightings(self.entry.jumped())
    }

    /// The positions, heights and spaces of those entered, moved and jumped, as they are stored.
    #[cfg(feature = "capi")]
    pub(crate) fn columns(&self) -> [(&'a [Position], &'a [f32], &'a [u32]); 3] {
        let Page { positions, heights, spaces, .. } = self.page;
        [self.entry.entered(), self.entry.moved(), self.entry.jumped()].map(|list| {
            let positions = self.column(positions, list.clone());
            (positions, self.column(heights, list.clone()), self.column(spaces, list))
        })
    }

    #[inline]
    fn ids(&self, list: Range<usize>) -> &'a [EntityId] {
        &self.page.ids[self.entry.first_id + self.left.len()..][list]
    }

    #[inline]
    fn column<T>(&self, column: &'a [T], Range { start, end }: Range<usize>) -> &'a [T] {
        let first = self.entry.first_position;
        column.get(first + start..first + end).unwrap_or_default()
    }

    fn sightings(&self, list: Range<usize>) -> impl ExactSizeIterator<Item = Sighting> + use<'a> {
        let Page { positions, heights, spaces, .. } = self.page;
        let (heights, spaces) =
            (self.column(heights, list.clone()), self.column(spaces, list.clone()));
        let placed = self.ids(list.clone()).iter().zip(self.column(positions, list));
        placed.enumerate().map(move |(index, (&id, &position))| {
            let (z, space) = (heights.get(index).copied(), spaces.get(index).copied());
            Sighting { id, position, z: z.unwrap_or(0.0), space }
        })
    }
}

impl Default for Change<'_> {
    fn default() -> Self {
        const ENTRY: Entry = Entry {
            first_id: 0,
            first_position: 0,
            left: 0,
            entered: 0,
            moved: 0,
            jumped: 0,
            watchers: 0,
            reset: false,
        };
        static PAGE: Page = Page {
            ids: vec![],
            positions: vec![],
            heights: vec![],
            spaces: vec![],
            entries: vec![],
        };
        Self { watcher: 0, left: &[], entered: &[], entry: &ENTRY, page: &PAGE }
    }
}

impl fmt::Debug for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut change = f.debug_struct("Change");
        change.field("watcher", &self.watcher).field("reset", &self.is_reset());
        change.field("left", &self.left).field("entered", &self.entered);
        change.field("moved", &self.moved()).field("jumped", &self.jumped()).finish_non_exhaustive()
    }
}

impl Page {
    /// The entry's change, without its watcher, and its watchers.
    #[inline(always)]
    pub fn read<'a>(&'a self, entry: &'a Entry) -> (Change<'a>, &'a [EntityId]) {
        let (left, rest) = self.ids[entry.first_id..].split_at(entry.left as usize);
        let change =
            Change { watcher: 0, left, entered: &rest[entry.entered()], entry, page: self };
        (change, &rest[entry.jumped().end..][..entry.watchers as usize])
    }

    pub fn change_for(&self, entry: usize, watcher: EntityId) -> Change<'_> {
        Change { watcher, ..self.read(&self.entries[entry]).0 }
    }
}

/// The changes of a run of entries, which are numbered through all pages.
pub(super) struct Changes<'a> {
    /// The first is the one that `entries` are of.
    pages: &'a [Page],
    entries: slice::Iter<'a, Entry>,
    /// How many more are to come from later pages.
    later: usize,
    change: Change<'a>,
    watchers: slice::Iter<'a, EntityId>,
}

impl<'a> Changes<'a> {
    #[inline]
    pub fn new(mut pages: &'a [Page], run: Range<usize>) -> Self {
        let mut skipped = run.start;
        while let [first, rest @ ..] = pages
            && skipped >= first.entries.len()
        {
            (pages, skipped) = (rest, skipped - first.entries.len());
        }
        let entries = pages.first().map_or(&[][..], |page| &page.entries[skipped..]);
        let entries = &entries[..entries.len().min(run.len())];
        let (later, change, watchers) = (run.len() - entries.len(), Change::default(), [].iter());
        Self { pages, entries: entries.iter(), later, change, watchers }
    }
}

impl<'a> Iterator for Changes<'a> {
    type Item = Change<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Change<'a>> {
        loop {
            if let Some(&watcher) = self.watchers.next() {
                return Some(Change { watcher, ..self.change });
            }
            let (page, rest) = self.pages.split_first()?;
            let Some(entry) = self.entries.next() else {
                *self = Self::new(rest, 0..self.later);
                continue;
            };
            // Another core wrote these, so they are far away.
            prefetch(self.entries.as_slice(), AHEAD);
            prefetch_lines(&page.ids, entry.first_id + 8 * AHEAD, 3);
            if !page.positions.is_empty() {
                prefetch_lines(&page.ids, entry.first_id + 16 * AHEAD, 6);
                prefetch_lines(&page.positions, entry.first_position + 16 * AHEAD, 6);
            }
            let (change, watchers) = page.read(entry);
            (self.change, self.watchers) = (change, watchers.iter());
        }
    }
}
