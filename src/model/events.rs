//! How a tick's changes are stored, and one watcher's part of them.

use super::EntityId;
use crate::{
    collections::{
        buffers::recycle,
        prefetch::{AHEAD, prefetch, prefetch_lines},
    },
    geometry::Position,
};
use serde::{Deserialize, Serialize};
use std::{ops::Range, slice};

/// What changed for one watcher. Handle [`left`](Self::left), then [`entered`](Self::entered), then
/// [`moved`](Self::moved): an id that was removed and added again is in the first two.
#[derive(Clone, Copy, Debug, Default)]
pub struct Change<'a> {
    watcher: EntityId,
    reset: bool,
    left: &'a [EntityId],
    entered: &'a [EntityId],
    moved: &'a [EntityId],
    entered_positions: &'a [Position],
    moved_positions: &'a [Position],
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
        self.reset
    }

    /// The targets it saw and no longer sees.
    #[inline]
    pub fn left(&self) -> &'a [EntityId] {
        self.left
    }

    /// The targets it sees and didn't.
    #[inline]
    pub fn entered(&self) -> &'a [EntityId] {
        self.entered
    }

    /// With `report_moves`: the targets it saw and still sees that have moved.
    #[inline]
    pub fn moved(&self) -> &'a [EntityId] {
        self.moved
    }

    /// With `report_moves`: where each target of [`entered`](Self::entered) is. Otherwise empty.
    #[inline]
    pub fn entered_positions(&self) -> &'a [Position] {
        self.entered_positions
    }

    /// Where each target of [`moved`](Self::moved) is.
    #[inline]
    pub fn moved_positions(&self) -> &'a [Position] {
        self.moved_positions
    }
}

/// The changes that one band, or the coordinator, wrote for a tick.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Page {
    pub ids: Vec<EntityId>,
    pub positions: Vec<Position>,
    pub entries: Vec<Entry>,
}

/// One change and the watchers that it is true for. Its ids lie one after another, in the order of
/// the fields that count them. So do the positions of those entered and moved, if there are any.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub first_id: usize,
    pub first_position: usize,
    pub left: u32,
    pub entered: u32,
    pub moved: u32,
    pub watchers: u32,
    pub reset: bool,
}

/// The parts of a change that is about to be written, with the targets named in any way.
pub(crate) struct Lists<'a, T> {
    pub reset: bool,
    pub left: &'a [T],
    pub entered: &'a [T],
    pub moved: &'a [T],
    pub watchers: &'a [T],
}

impl Entry {
    #[inline]
    pub fn counts(&self) -> EventCounts {
        let for_all = |events: u32| u64::from(events) * u64::from(self.watchers);
        EventCounts {
            leaves: for_all(self.left),
            enters: for_all(self.entered),
            moves: for_all(self.moved),
        }
    }
}

impl Page {
    /// `position` is `None` in a world that doesn't report moves.
    #[inline(always)]
    pub fn write<T: Copy>(
        &mut self,
        Lists { reset, left, entered, moved, watchers }: Lists<T>,
        id: impl Fn(T) -> EntityId,
        position: Option<impl Fn(T) -> Position>,
    ) -> EventCounts {
        let entry = Entry {
            first_id: self.ids.len(),
            first_position: self.positions.len(),
            left: left.len() as u32,
            entered: entered.len() as u32,
            moved: moved.len() as u32,
            watchers: watchers.len() as u32,
            reset,
        };
        // The core that read this memory last still has it.
        prefetch_lines(&self.ids, self.ids.len() + 32, 4);
        prefetch(&self.entries, self.entries.len() + 4);
        for list in [left, entered, moved, watchers] {
            self.ids.extend(list.iter().map(|&entity| id(entity)));
        }
        if let Some(position) = position {
            for list in [entered, moved] {
                self.positions.extend(list.iter().map(|&entity| position(entity)));
            }
        }
        self.entries.push(entry);
        entry.counts()
    }

    /// The entry's change, without its watcher, and its watchers.
    #[inline(always)]
    pub fn read(&self, entry: &Entry) -> (Change<'_>, &[EntityId]) {
        let (left, rest) = self.ids[entry.first_id..].split_at(entry.left as usize);
        let (entered, rest) = rest.split_at(entry.entered as usize);
        let (moved, rest) = rest.split_at(entry.moved as usize);
        let positions = self.positions[entry.first_position..].get(..entered.len() + moved.len());
        let (entered_positions, moved_positions) =
            positions.map(|positions| positions.split_at(entered.len())).unwrap_or_default();
        let reset = entry.reset;
        (
            Change { watcher: 0, reset, left, entered, moved, entered_positions, moved_positions },
            &rest[..entry.watchers as usize],
        )
    }

    pub fn change_for(&self, entry: usize, watcher: EntityId) -> Change<'_> {
        Change { watcher, ..self.read(&self.entries[entry]).0 }
    }

    pub fn recycle(&mut self) {
        recycle(&mut self.ids);
        recycle(&mut self.positions);
        recycle(&mut self.entries);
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
            let (change, watchers) = page.read(entry);
            (self.change, self.watchers) = (change, watchers.iter());
        }
    }
}

/// How many events of each kind.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct EventCounts {
    pub leaves: u64,
    pub enters: u64,
    pub moves: u64,
}

impl EventCounts {
    /// Those that count towards `max_events_per_tick`. Leaves don't: they are owed, and no command
    /// could make them fewer.
    #[inline]
    pub fn limited(self) -> u64 {
        self.enters + self.moves
    }

    #[inline]
    pub fn add(&mut self, other: Self) {
        self.leaves += other.leaves;
        self.enters += other.enters;
        self.moves += other.moves;
    }
}
