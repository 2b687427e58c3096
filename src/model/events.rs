//! How a tick's changes are stored.

use super::EntityId;
use crate::{
    collections::{
        buffers::{self, fit, push_if, recycle, reserve_gently},
        prefetch::{prefetch, prefetch_lines},
    },
    geometry::{Point, Position},
};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The changes that one band, or the coordinator, wrote for a tick.
#[derive(Clone, Debug, Default)]
pub(crate) struct Page {
    pub ids: Vec<EntityId>,
    pub positions: Vec<Position>,
    /// Each is in step with `positions`, or empty.
    pub heights: Vec<f32>,
    pub spaces: Vec<u32>,
    pub entries: Vec<Entry>,
}

/// One change and the watchers that it is true for. Its ids lie one after another, in the order of
/// the fields that count them. So do the positions of all but those left, if there are any.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    #[serde(skip)]
    pub first_id: usize,
    #[serde(skip)]
    pub first_position: usize,
    pub left: u32,
    pub entered: u32,
    pub moved: u32,
    pub jumped: u32,
    pub watchers: u32,
    pub reset: bool,
}

/// The parts of a change that is about to be written, with the targets named in any way.
pub(crate) struct Lists<'a, T> {
    pub reset: bool,
    pub left: &'a [T],
    pub entered: &'a [T],
    pub moved: &'a [T],
    pub jumped: &'a [T],
    pub watchers: &'a [T],
}

/// An enter or a leave for one of a few watchers, with the target named in any way.
#[derive(Clone, Copy)]
pub(crate) struct Crossing<T> {
    /// Its place among them.
    pub watcher: u8,
    pub enters: bool,
    pub target: T,
}

/// What a page says of its targets beside their ids. The last two need the first.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Columns {
    pub positions: bool,
    pub heights: bool,
    pub spaces: bool,
}

impl Entry {
    /// These three are counted from the first that entered.
    #[inline]
    pub(super) fn entered(&self) -> Range<usize> {
        0..self.entered as usize
    }

    #[inline]
    pub(super) fn moved(&self) -> Range<usize> {
        self.entered().end..self.entered().end + self.moved as usize
    }

    #[inline]
    pub(super) fn jumped(&self) -> Range<usize> {
        self.moved().end..self.moved().end + self.jumped as usize
    }

    #[inline]
    pub fn counts(&self) -> EventCounts {
        let for_all = |events: u32| u64::from(events) * u64::from(self.watchers);
        EventCounts {
            leaves: for_all(self.left),
            enters: for_all(self.entered),
            moves: for_all(self.moved),
            jumps: for_all(self.jumped),
        }
    }
}

impl Page {
    #[inline(always)]
    pub fn write<T: Copy>(
        &mut self,
        Lists { reset, left, entered, moved, jumped, watchers }: Lists<T>,
        columns: Columns,
        id: impl Fn(T) -> EntityId + Copy,
        point: impl Fn(T) -> Point + Copy,
        space: impl Fn(T) -> u32,
    ) -> EventCounts {
        let entry = Entry {
            first_id: self.ids.len(),
            first_position: self.positions.len(),
            left: left.len() as u32,
            entered: entered.len() as u32,
            moved: moved.len() as u32,
            jumped: jumped.len() as u32,
            watchers: watchers.len() as u32,
            reset,
        };
        // The core that read this memory last still has it.
        prefetch_lines(&self.ids, self.ids.len() + 32, 4);
        prefetch(&self.entries, self.entries.len() + 4);
        if !columns.positions {
            append(&mut self.ids, [left, entered, moved, jumped, watchers], id);
        } else {
            let placed = [entered, moved, jumped];
            append(&mut self.ids, [left], id);
            let count = placed.iter().map(|list| list.len()).sum::<usize>();
            reserve_gently(&mut self.ids, count, 64);
            reserve_gently(&mut self.positions, count, 64);
            self.positions.resize(entry.first_position + count, Position::default());
            let mut positions = &mut self.positions[entry.first_position..];
            for list in placed.into_iter().filter(|list| !list.is_empty()) {
                let room = positions.split_off_mut(..list.len()).unwrap_or_default();
                self.ids.extend(list.iter().zip(room).map(move |(&target, position)| {
                    let (id, at) = (id(target), point(target).at);
                    *position = at;
                    id
                }));
            }
            append(&mut self.ids, [watchers], id);
            if columns.heights {
                append(&mut self.heights, placed, |target| point(target).z);
            }
            if columns.spaces {
                append(&mut self.spaces, placed, space);
            }
        }
        self.entries.push(entry);
        entry.counts()
    }

    /// Makes a change of the last ids, on a page without positions: the first of those that left, of
    /// those that entered, and of the watchers are at these places.
    #[inline(always)]
    pub fn close(&mut self, [first_id, entered, watchers]: [usize; 3], reset: bool) -> EventCounts {
        let [left, entered, watchers] =
            [entered - first_id, watchers - entered, self.ids.len() - watchers].map(|it| it as u32);
        let entry = Entry { first_id, left, entered, watchers, reset, ..Entry::default() };
        prefetch_lines(&self.ids, self.ids.len() + 48, 4);
        prefetch(&self.entries, self.entries.len() + 4);
        self.entries.push(entry);
        entry.counts()
    }

    /// Writes a change for each of up to `N` watchers that has any crossing, on a page without
    /// positions. Most have none, one or two, so there is no branch on how many.
    #[inline(always)]
    pub fn write_crossings<T: Copy, const N: usize>(
        &mut self,
        watchers: impl Iterator<Item = T>,
        crossings: &[Crossing<T>],
        id: impl Fn(T) -> EntityId,
    ) -> EventCounts {
        let (mut lens, mut places, mut end) = ([[0; 2]; N], [[0; 2]; N], self.ids.len());
        crossings.iter().for_each(|it| lens[usize::from(it.watcher)][usize::from(it.enters)] += 1);
        prefetch_lines(&self.ids, end + 48, 3);
        prefetch_lines(&self.entries, self.entries.len() + 2 * N, 4);
        self.ids.resize(end + crossings.len() + N, 0);
        for ((watcher, [left, entered]), places) in watchers.zip(lens).zip(&mut places) {
            let (first_id, events) = (end, left as usize + entered as usize);
            *places = [end, end + left as usize];
            self.ids[end + events] = id(watcher);
            end += events + usize::from(events > 0);
            push_if(
                &mut self.entries,
                Entry { first_id, left, entered, watchers: 1, ..Entry::default() },
                events > 0,
            );
        }
        self.ids.truncate(end);
        for &Crossing { watcher, enters, target } in crossings {
            let place = &mut places[usize::from(watcher)][usize::from(enters)];
            self.ids[*place] = id(target);
            *place += 1;
        }
        let enters = lens.iter().map(|&[_, entered]| u64::from(entered)).sum();
        EventCounts { enters, leaves: crossings.len() as u64 - enters, ..EventCounts::default() }
    }

    pub fn recycle(&mut self) {
        recycle(&mut self.ids);
        recycle(&mut self.positions);
        recycle(&mut self.heights);
        recycle(&mut self.spaces);
        recycle(&mut self.entries);
    }

    pub fn is_roomy(&self) -> bool {
        buffers::is_roomy(&self.ids)
    }

    pub fn fit(&mut self) {
        fit(&mut self.ids);
        fit(&mut self.positions);
        fit(&mut self.heights);
        fit(&mut self.spaces);
        fit(&mut self.entries);
    }
}

#[inline(always)]
fn append<T: Copy, V, const N: usize>(
    column: &mut Vec<V>,
    lists: [&[T]; N],
    value: impl Fn(T) -> V,
) {
    reserve_gently(column, lists.iter().map(|list| list.len()).sum(), 64);
    for list in lists {
        match *list {
            [] => {}
            [only] => column.push(value(only)),
            _ => column.extend(list.iter().map(|&item| value(item))),
        }
    }
}

/// How many events of each kind.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct EventCounts {
    pub leaves: u64,
    pub enters: u64,
    pub moves: u64,
    pub jumps: u64,
}

impl EventCounts {
    /// Those that count towards `max_events_per_tick`. Leaves don't: they are owed, and no command
    /// could make them fewer.
    #[inline]
    pub fn limited(self) -> u64 {
        self.enters + self.moves + self.jumps
    }

    #[inline]
    pub fn add(&mut self, other: Self) {
        self.leaves += other.leaves;
        self.enters += other.enters;
        self.moves += other.moves;
        self.jumps += other.jumps;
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
    #[inline]
    pub(crate) fn add(&mut self, other: Self) {
        self.waiting = self.waiting.saturating_add(other.waiting);
        self.late = self.late.saturating_add(other.late);
        self.late_ticks = self.late_ticks.saturating_add(other.late_ticks);
        self.longest_ticks = self.longest_ticks.max(other.longest_ticks);
    }
}
