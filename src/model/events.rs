//! How a tick's events are stored: flat lists of ids, shared by the watchers they are true for.

use super::EntityId;
use crate::{buffers::recycle, grid::Position};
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
}

impl Group {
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

/// One enter or leave.
#[derive(Clone, Copy)]
pub(crate) struct Sighting {
    pub id: EntityId,
    pub enters: bool,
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

    #[inline]
    pub fn write_group(&mut self, draft: &Draft, watchers: &[EntityId], wakes: bool) {
        let lists = self.write(draft);
        append(&mut self.ids, watchers);
        self.groups.push(Group { lists, watchers: watchers.len() as u32, wakes });
    }

    /// Writes one watcher's enters and leaves, which may come in any order.
    #[inline]
    pub fn write_sightings(
        &mut self,
        sightings: &[Sighting],
        watcher: EntityId,
        wakes: bool,
    ) -> EventCounts {
        let (start, end) = (self.ids.len(), self.ids.len() + sightings.len());
        self.ids.extend(std::iter::repeat_n(watcher, sightings.len() + 1));
        // Leaves fill the room from the front and enters from the back.
        let (mut front, mut back) = (start, end);
        for &Sighting { id, enters } in sightings {
            back -= usize::from(enters);
            self.ids[std::hint::select_unpredictable(enters, back, front)] = id;
            front += usize::from(!enters);
        }
        let lists = Lists { cuts: [start, front, end, end].map(|cut| cut as u32) };
        self.groups.push(Group { lists, watchers: 1, wakes });
        EventCounts { leaves: (front - start) as u64, enters: (end - back) as u64, moves: 0 }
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
    pub fn add_draft(&mut self, draft: &Draft, watchers: usize) {
        self.leaves += (draft.left.len() * watchers) as u64;
        self.enters += (draft.entered.ids.len() * watchers) as u64;
        self.moves += (draft.moved.ids.len() * watchers) as u64;
    }
}
