//! How a tick's changes are stored.

use super::EntityId;
use crate::{
    collections::buffers::{recycle, reserve_gently},
    geometry::{Gid, Point, Position},
};
use serde::{Deserialize, Serialize};

/// Some of a tick's changes, as columns. Each [`Entry`] names its stretch of each.
#[derive(Clone, Debug, Default)]
pub(crate) struct Page {
    pub columns: Columns,
    pub entries: Vec<Entry>,
    pub extras: Vec<Extras>,
    pub watchers: Vec<EntityId>,
    pub left: Vec<EntityId>,
    /// The targets that entered, moved, jumped or were touched.
    pub ids: Vec<EntityId>,
    /// In step with `ids`, as are `positions` and `heights` unless `columns` leaves them out.
    pub keys: Vec<u32>,
    pub positions: Vec<Position>,
    pub heights: Vec<f32>,
    /// The few targets that are in another space than their entry's, by rising place.
    pub elsewhere: Vec<Elsewhere>,
    pub fields: Vec<u32>,
    pub signals: Vec<u64>,
    pub cells: Vec<Gid>,
}

/// What a page says of its targets beside their ids. The last two need the first.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Columns {
    pub positions: bool,
    pub heights: bool,
    pub spaces: bool,
}

/// A stretch of one of a page's columns.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Appends `items` to a column, and gives their stretch of it.
    #[inline]
    pub fn append<T>(column: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = column.len() as u32;
        column.extend(items);
        Self { start, end: column.len() as u32 }
    }

    /// The stretch that the next `count` items of a column will have.
    #[inline(always)]
    pub fn of_next<T>(count: usize, column: &[T]) -> Self {
        Self { start: column.len() as u32, end: (column.len() + count) as u32 }
    }

    #[inline]
    pub fn len(self) -> u32 {
        self.end - self.start
    }

    /// Its part of a column, which is nothing if the page leaves that column out.
    #[inline]
    pub fn of<T>(self, column: &[T]) -> &[T] {
        column.get(self.start as usize..self.end as usize).unwrap_or_default()
    }
}

/// One change, and the watchers that it is true for.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub watchers: Span,
    pub left: Span,
    pub entered: Span,
    pub moved: Span,
    /// The first of the watchers are also the first of `moved`, and this is their number. The page
    /// repeats them after `moved`, so that the list of each, less itself, is still one slice.
    pub moving_watchers: u32,
    /// One more than its place in the page's `extras`, or 0 if it has none.
    pub extras: u32,
    /// The space of its targets, but for those that the page lists as elsewhere.
    pub space: u32,
    pub reset: bool,
}

/// The lists that most changes lack.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Extras {
    pub jumped: Span,
    pub touched: Span,
    pub fields: Span,
    pub signals: Span,
    pub cells_left: Span,
    pub cells_entered: Span,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Elsewhere {
    /// Its place in the page's `ids`.
    pub place: u32,
    pub space: u32,
}

/// One watcher's change before it is written. A [`Directory`] knows its targets by their `Name`s.
#[derive(Debug, Default)]
pub(crate) struct Draft<Name = u32> {
    pub reset: bool,
    pub left: Vec<EntityId>,
    pub entered: Vec<Name>,
    pub moved: Vec<Name>,
    pub jumped: Vec<Name>,
    pub touched: Vec<Name>,
    /// In step with `touched`.
    pub fields: Vec<u32>,
    pub signals: Vec<u64>,
    pub cells_left: Vec<Gid>,
    pub cells_entered: Vec<Gid>,
}

impl<Name> Draft<Name> {
    #[inline]
    fn has_extras(&self) -> bool {
        self.jumped.len()
            + self.touched.len()
            + self.signals.len()
            + self.cells_left.len()
            + self.cells_entered.len()
            > 0
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.left.len() + self.entered.len() + self.moved.len() == 0 && !self.has_extras()
    }

    #[inline]
    pub fn clear(&mut self) {
        self.reset = false;
        self.left.clear();
        self.entered.clear();
        self.moved.clear();
        self.jumped.clear();
        self.touched.clear();
        self.fields.clear();
        self.signals.clear();
        self.cells_left.clear();
        self.cells_entered.clear();
    }
}

/// The lists that most changes have.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum List {
    Left,
    Entered,
    Moved,
}

/// Where a page finds the targets that it is given by some name.
pub(crate) trait Directory<Name = u32> {
    fn describe(&self, target: Name) -> Described;
}

pub(crate) struct Described {
    pub id: EntityId,
    pub key: u32,
    pub point: Point,
    pub space: u32,
}

impl Page {
    /// Writes the change of one watcher, whose targets are mostly in `space`, and adds it to `counts`.
    /// `begin` may append targets to each list before those of the draft.
    #[inline(always)]
    pub fn write_with<Name: Copy>(
        &mut self,
        (watcher, space): (EntityId, u32),
        draft: &Draft<Name>,
        targets: &impl Directory<Name>,
        counts: &mut EventCounts,
        mut begin: impl FnMut(List, &mut Self),
    ) {
        let [first, left, entered] =
            [self.watchers.len(), self.left.len(), self.ids.len()].map(|it| it as u32);
        self.watchers.push(watcher);
        begin(List::Left, self);
        if !draft.left.is_empty() {
            self.left.extend_from_slice(&draft.left);
        }
        begin(List::Entered, self);
        let moved = self.append(&draft.entered, space, targets).end;
        begin(List::Moved, self);
        let entry = Entry {
            watchers: Span { start: first, end: first + 1 },
            left: Span { start: left, end: self.left.len() as u32 },
            entered: Span { start: entered, end: moved },
            moved: Span { start: moved, ..self.append(&draft.moved, space, targets) },
            moving_watchers: 0,
            extras: self.append_extras(draft, space, targets),
            space,
            reset: draft.reset,
        };
        self.close(entry, counts);
    }

    /// Appends the lists of a draft that most changes lack, and gives what its entry has as `extras`.
    #[inline(always)]
    pub fn append_extras<Name: Copy>(
        &mut self,
        draft: &Draft<Name>,
        space: u32,
        targets: &impl Directory<Name>,
    ) -> u32 {
        if !draft.has_extras() {
            return 0;
        }
        let extras = Extras {
            jumped: self.append(&draft.jumped, space, targets),
            touched: self.append(&draft.touched, space, targets),
            fields: Span::append(&mut self.fields, draft.fields.iter().copied()),
            signals: Span::append(&mut self.signals, draft.signals.iter().copied()),
            cells_left: Span::append(&mut self.cells, draft.cells_left.iter().copied()),
            cells_entered: Span::append(&mut self.cells, draft.cells_entered.iter().copied()),
        };
        self.extras.push(extras);
        self.extras.len() as u32
    }

    /// Adds an entry whose lists are written, and its events over all its watchers to `counts`.
    #[inline(always)]
    pub fn close(&mut self, entry: Entry, counts: &mut EventCounts) {
        self.count(&entry, counts);
        self.entries.push(entry);
    }

    /// Appends targets to `ids` and to the columns that are in step with it.
    #[inline(always)]
    pub fn append<Name: Copy>(
        &mut self,
        names: &[Name],
        space: u32,
        targets: &impl Directory<Name>,
    ) -> Span {
        let start = self.ids.len() as u32;
        if !names.is_empty() {
            self.append_some(names, space, targets);
        }
        Span { start, end: start + names.len() as u32 }
    }

    fn append_some<Name: Copy>(
        &mut self,
        names: &[Name],
        own_space: u32,
        targets: &impl Directory<Name>,
    ) {
        let (Columns { positions, heights, spaces }, first) = (self.columns, self.ids.len() as u32);
        let ((ids, keys, places), mut has_strangers) = (self.make_room(names.len()), false);
        for (place, &name) in names.iter().enumerate() {
            let Described { id, key, point, space } = targets.describe(name);
            (ids[place], keys[place]) = (id, key);
            if let Some(position) = places.get_mut(place) {
                *position = point.at;
            }
            has_strangers |= space != own_space;
        }
        if positions && heights {
            self.heights.extend(names.iter().map(|&name| targets.describe(name).point.z));
        }
        if positions && spaces && has_strangers {
            let all = (first..)
                .zip(names)
                .map(|(place, &it)| Elsewhere { place, space: targets.describe(it).space });
            self.elsewhere.extend(all.filter(|target| target.space != own_space));
        }
    }

    /// Brings the other columns into step with `ids` and `keys`, whose last targets are in their entry's space.
    #[inline(always)]
    pub fn locate_the_rest(&mut self, targets: &impl Directory) {
        if self.columns.positions {
            let keys = &self.keys[self.positions.len()..];
            self.positions.extend(keys.iter().map(|&key| targets.describe(key).point.at));
            if self.columns.heights {
                self.heights.extend(keys.iter().map(|&key| targets.describe(key).point.z));
            }
        }
    }

    /// Adds blank targets, and gives their ids, keys and any positions to fill in. Heights are left out.
    #[inline(always)]
    pub fn make_room(&mut self, count: usize) -> (&mut [EntityId], &mut [u32], &mut [Position]) {
        #[inline(always)]
        fn grow<T: Clone + Default>(column: &mut Vec<T>, count: usize) -> &mut [T] {
            let start = column.len();
            reserve_gently(column, count);
            column.resize(start + count, T::default());
            &mut column[start..][..count]
        }
        let positions = if self.columns.positions { count } else { 0 };
        (
            grow(&mut self.ids, count),
            grow(&mut self.keys, count),
            grow(&mut self.positions, positions),
        )
    }

    #[inline]
    pub fn extras_of(&self, entry: &Entry) -> Extras {
        self.extras.get((entry.extras as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub fn count(&self, entry: &Entry, counts: &mut EventCounts) {
        let for_all = |list: Span| u64::from(list.len()) * u64::from(entry.watchers.len());
        counts.leaves += for_all(entry.left);
        counts.enters += for_all(entry.entered);
        counts.moves += for_all(entry.moved) - u64::from(entry.moving_watchers);
        if entry.extras != 0 {
            let extras = self.extras_of(entry);
            counts.jumps += for_all(extras.jumped);
            counts.touches += for_all(extras.touched);
            counts.signals += for_all(extras.signals);
            counts.cells_left += for_all(extras.cells_left);
            counts.cells_entered += for_all(extras.cells_entered);
        }
    }

    /// How many items its columns hold, as a measure of its memory.
    #[inline]
    pub fn len(&self) -> usize {
        self.watchers.len()
            + self.left.len()
            + self.ids.len()
            + self.signals.len()
            + self.cells.len()
    }

    /// Empties it for another tick.
    pub fn recycle(&mut self, columns: Columns) {
        self.columns = columns;
        recycle(&mut self.entries);
        recycle(&mut self.extras);
        recycle(&mut self.watchers);
        recycle(&mut self.left);
        recycle(&mut self.ids);
        recycle(&mut self.keys);
        recycle(&mut self.positions);
        recycle(&mut self.heights);
        recycle(&mut self.elsewhere);
        recycle(&mut self.fields);
        recycle(&mut self.signals);
        recycle(&mut self.cells);
    }
}

/// How many events of each kind.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct EventCounts {
    pub leaves: u64,
    pub enters: u64,
    pub moves: u64,
    pub jumps: u64,
    pub touches: u64,
    pub signals: u64,
    pub cells_left: u64,
    pub cells_entered: u64,
}

impl EventCounts {
    /// Those that count towards `max_events_per_tick`. Leaves don't: they are owed, and no command
    /// could make them fewer.
    #[inline]
    pub fn limited(&self) -> u64 {
        self.enters + self.moves + self.jumps + self.touches + self.signals + self.cells_entered
    }

    #[inline]
    pub fn add(&mut self, other: Self) {
        self.leaves += other.leaves;
        self.enters += other.enters;
        self.moves += other.moves;
        self.jumps += other.jumps;
        self.touches += other.touches;
        self.signals += other.signals;
        self.cells_left += other.cells_left;
        self.cells_entered += other.cells_entered;
    }
}

/// What budgets held back in a tick.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Delays {
    pub enters: Waits,
    pub updates: Waits,
    pub cells: Waits,
    pub full_links: u64,
}

impl Delays {
    pub fn add(&mut self, other: Self) {
        self.enters.add(other.enters);
        self.updates.add(other.updates);
        self.cells.add(other.cells);
        self.full_links = self.full_links.saturating_add(other.full_links);
    }
}

/// What budgets did to one kind of event in a tick, over all watchers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Waits {
    /// How many wait for a later tick.
    pub waiting: u64,
    /// How many of those that the tick reports had waited.
    pub late: u64,
    /// The ticks that those had waited, added up.
    pub late_ticks: u64,
    /// The most ticks that one of those had waited.
    pub longest_ticks: u64,
}

impl Waits {
    /// Counts an event that is told after waiting for this many ticks.
    #[inline]
    pub(crate) fn note_told(&mut self, waited: u32) {
        self.late += u64::from(waited > 0);
        self.late_ticks += u64::from(waited);
        self.longest_ticks = self.longest_ticks.max(waited.into());
    }

    #[inline]
    pub(crate) fn add(&mut self, other: Self) {
        self.waiting = self.waiting.saturating_add(other.waiting);
        self.late = self.late.saturating_add(other.late);
        self.late_ticks = self.late_ticks.saturating_add(other.late_ticks);
        self.longest_ticks = self.longest_ticks.max(other.longest_ticks);
    }
}
