//! How a tick's events are stored: flat lists of ids, shared by the watchers they are true for.

use super::EntityId;
use crate::{buffers::recycle, grid::Position, prefetch::prefetch_lines};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A stretch of one of several lists of ids.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub part: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(part: usize, range: Range<usize>) -> Self {
        Self { part: part as u32, start: range.start as u32, end: range.end as u32 }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Where three lists lie, one after another, in [`Events::ids`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Lists {
    cuts: [u32; 4],
}

impl Lists {
    /// Leaves from `start` and enters from `middle` to `end`, with no moves.
    #[inline]
    pub fn new(start: usize, middle: usize, end: usize) -> Self {
        Self { cuts: [start as u32, middle as u32, end as u32, end as u32] }
    }

    /// Of all three.
    #[inline]
    pub fn len(self) -> usize {
        (self.cuts[3] - self.cuts[0]) as usize
    }

    #[inline]
    pub fn left(self) -> Range<usize> {
        self.cuts[0] as usize..self.cuts[1] as usize
    }

    #[inline]
    pub fn entered(self) -> Range<usize> {
        self.cuts[1] as usize..self.cuts[2] as usize
    }

    #[inline]
    pub fn moved(self) -> Range<usize> {
        self.cuts[2] as usize..self.cuts[3] as usize
    }
}

/// Watchers with the same change. Their ids follow its lists.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Group {
    pub lists: Lists,
    pub watchers: u32,
    pub wakes: bool,
    /// Whether the moves start with the watchers themselves, and end with them again. Each one's
    /// are those between its two mentions.
    pub slides: bool,
}

impl Group {
    #[inline]
    pub fn new(lists: Lists, watchers: usize, wakes: bool) -> Self {
        Self { lists, watchers: watchers as u32, wakes, slides: false }
    }

    #[inline]
    pub fn watchers(&self) -> Range<usize> {
        let start = self.lists.moved().end;
        start..start + self.watchers as usize
    }
}

/// Targets, with their positions if the world reports moves.
#[derive(Debug, Default)]
pub(crate) struct Targets {
    pub ids: Vec<EntityId>,
    pub positions: Vec<Position>,
}

impl Targets {
    #[inline]
    pub fn push(&mut self, id: EntityId, at: Option<Position>) {
        self.ids.push(id);
        if let Some(at) = at {
            self.positions.push(at);
        }
    }
}

/// One change while it is being worked out.
#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub left: Vec<EntityId>,
    pub entered: Targets,
    pub moved: Targets,
}

impl Draft {
    #[inline]
    pub fn len(&self) -> usize {
        self.left.len() + self.entered.ids.len() + self.moved.ids.len()
    }

    #[inline]
    pub fn clear(&mut self) {
        self.left.clear();
        for targets in [&mut self.entered, &mut self.moved] {
            targets.ids.clear();
            targets.positions.clear();
        }
    }
}

/// The events that one band, or the coordinator, wrote for a tick.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Events {
    pub ids: Vec<EntityId>,
    /// In step with `ids` as far as the last target that has a position.
    pub positions: Vec<Position>,
    pub groups: Vec<Group>,
}

impl Events {
    #[inline]
    pub fn write(&mut self, draft: &Draft) -> Lists {
        let start = self.ids.len() as u32;
        append(&mut self.ids, &draft.left);
        let mut cuts = [start, self.ids.len() as u32, 0, 0];
        for (cut, targets) in [(2, &draft.entered), (3, &draft.moved)] {
            if !targets.positions.is_empty() {
                self.positions.resize(self.ids.len(), Position::default());
                self.positions.extend_from_slice(&targets.positions);
            }
            append(&mut self.ids, &targets.ids);
            cuts[cut] = self.ids.len() as u32;
        }
        Lists { cuts }
    }

    /// Fetches the memory that the next few changes go to. The core that read it last still has it.
    #[inline(always)]
    pub fn prefetch_room(&self) {
        prefetch_lines(&self.ids, self.ids.len() + 32, 8);
        prefetch_lines(&self.groups, self.groups.len() + 4, 4);
    }

    /// Empty if the world doesn't report moves.
    #[inline]
    pub fn positions(&self, range: Range<usize>) -> &[Position] {
        self.positions.get(range).unwrap_or_default()
    }

    pub fn clear(&mut self) {
        self.ids.clear();
        self.positions.clear();
        self.groups.clear();
    }

    pub fn recycle(&mut self) {
        recycle(&mut self.ids);
        recycle(&mut self.positions);
        recycle(&mut self.groups);
    }
}

/// Most lists hold one id or none, which is not worth a call to `memcpy`.
#[inline]
fn append(to: &mut Vec<EntityId>, ids: &[EntityId]) {
    match *ids {
        [] => {}
        [id] => to.push(id),
        _ => to.extend_from_slice(ids),
    }
}

/// A change whose leaves were found around the watcher's old place and the rest around its new
/// one, perhaps by two bands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Joined {
    pub watcher: EntityId,
    pub reset: bool,
    pub left: Span,
    pub entered: Span,
    pub moved: Span,
}

/// How many events of each kind.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct EventCounts {
    pub leaves: u64,
    pub enters: u64,
    pub moves: u64,
}

impl EventCounts {
    #[inline]
    pub fn total(self) -> u64 {
        self.leaves + self.enters + self.moves
    }

    #[inline]
    pub fn add(&mut self, other: Self) {
        self.leaves += other.leaves;
        self.enters += other.enters;
        self.moves += other.moves;
    }

    #[inline]
    pub fn add_group(&mut self, group: &Group) {
        self.add_lists(group.lists, group.watchers as usize);
        if group.slides {
            let watchers = u64::from(group.watchers);
            self.moves -= watchers * (watchers + 1);
        }
    }

    #[inline]
    pub fn add_lists(&mut self, lists: Lists, watchers: usize) {
        let [left, entered, moved, end] = lists.cuts.map(u64::from);
        self.leaves += (entered - left) * watchers as u64;
        self.enters += (moved - entered) * watchers as u64;
        self.moves += (end - moved) * watchers as u64;
    }
}
