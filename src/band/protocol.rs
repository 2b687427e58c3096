//! What the coordinator and a band say to each other: plain data, so it can cross a network.

use crate::{
    collections::buffers::recycle,
    geometry::{Cell, Extent, Position},
    model::{
        EntityId,
        events::{EventCounts, Page},
        properties::Properties,
        query::Filter,
    },
    partition::Work,
    sight::{ProfileId, Spot, State},
    table::{Slot, Step, Views},
};
use serde::{Deserialize, Serialize};
use std::{ops::Range, sync::Arc};

/// A message to a band. Each gets one [`Outcome`], in order.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Request {
    pub(crate) updates: Updates,
    pub(crate) task: Task,
}

/// Changes to what a band holds. They apply in the order of the fields.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Updates {
    /// The band forgets all that it holds.
    pub starts_over: bool,
    pub profiles: Vec<(ProfileId, Properties)>,
    pub steps: Vec<Step>,
    pub records: Vec<Record>,
    /// The stored lists of the watchers that the band takes over, as of the last tick. They have
    /// ids, as the band may lack a target that is about to leave.
    pub lists: Vec<(Slot, Vec<(Slot, EntityId)>)>,
    /// All that each of these watchers follows.
    pub follows: Vec<(Slot, Vec<Slot>)>,
}

impl Updates {
    /// Roughly the work in it, counted in steps.
    #[inline]
    pub fn weight(&self) -> usize {
        let others =
            self.records.len() + self.profiles.len() + self.lists.len() + self.follows.len();
        self.steps.len() + 16 * others + usize::from(self.starts_over)
    }

    /// Empty, for the sake of its memory.
    pub fn recycled(mut self) -> Self {
        self.steps.clear();
        self.records.clear();
        Self { steps: self.steps, records: self.records, ..Self::default() }
    }
}

/// All that a band knows of an entity. It replaces what the band knew.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub slot: Slot,
    pub id: EntityId,
    /// At the last tick.
    pub old: Option<State>,
    /// `None` if it was removed, or has gone where the band doesn't need it.
    pub new: Option<State>,
    /// The last finished tick in which its position changed, or 0.
    pub last_move: u64,
    pub is_refreshed: bool,
    pub duty: Duty,
}

/// What a band does for an entity. With none of these, it only holds a copy for others to see.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Duty {
    /// It was the owner at the last tick.
    pub owned: bool,
    /// It is the owner now, or was the last one of a removed entity.
    pub owns: bool,
    /// The entity's change is a [`Part`].
    pub is_split: bool,
    /// The entity's work counts towards its row.
    pub is_cut: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) enum Task {
    #[default]
    None,
    /// Works out the next tick. A [`Task::Commit`] follows, or else the band starts over.
    Tick {
        order: TickOrder,
        /// Only there for its memory.
        #[serde(skip)]
        spare: Box<Report>,
    },
    /// Makes now the last tick.
    Commit,
    Search(Arc<Searches>),
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TickOrder {
    pub number: u64,
    pub max_events: u64,
    pub views: Views,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Searches {
    pub stretches: Vec<Stretch>,
    pub others: Vec<Search>,
    pub max_ids: u64,
    pub views: Views,
}

/// Adjacent cells of one row.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Stretch {
    pub filter: Filter,
    pub first: Cell,
    pub cells: u32,
}

/// A band answers only for the entities that it owns.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Search {
    Circle {
        filter: Filter,
        centre: Position,
        radius: f32,
    },
    Rect {
        filter: Filter,
        min: Position,
        max: Position,
    },
    /// All that the band owns in the space is `within`.
    Nearest {
        filter: Filter,
        centre: Position,
        count: u32,
        within: Extent,
    },
    /// What a plain view held at the last tick.
    PlainView(Slot),
    /// The *slots* of the watchers whose views, or else the target's beacon, came as far as the
    /// target at the last tick, margins included.
    WatchersNear {
        target: Spot,
        beacon_span: Option<f32>,
    },
}

/// A band's answer to a [`Request`].
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outcome(pub(crate) Answer);

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) enum Answer {
    #[default]
    Done,
    Report(Box<Report>),
    Findings(Findings),
    /// The band gave up, as it alone has too many events or ids.
    TooMuch,
}

/// A band's part of a tick.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Report {
    pub page: Page,
    /// Of the page.
    pub counts: EventCounts,
    pub parts: Vec<Part>,
    pub edits: ListEdits,
    /// With `report_watched`: targets, and how many watchers with `wakes` each gained or lost.
    pub wakers: Vec<(Slot, i32)>,
    pub work: Work,
}

impl Report {
    pub fn recycle(&mut self) {
        self.page.recycle();
        self.counts = EventCounts::default();
        self.parts.clear();
        recycle(&mut self.edits.edits);
        recycle(&mut self.edits.lost);
        recycle(&mut self.edits.gained);
        recycle(&mut self.wakers);
        self.work.rows.clear();
        self.work.total = 0;
    }
}

/// Part of a change, which the coordinator joins with the rest. A change is split when a plain view
/// passes to another band, and when an id is removed and added again. Neither has moves.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    pub watcher: Slot,
    pub left: Vec<Slot>,
    pub entered: Vec<Slot>,
}

/// What a tick did to the stored lists.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ListEdits {
    pub edits: Vec<ListEdit>,
    /// Each edit's places in its list, which are taken out in turn with `swap_remove` …
    pub lost: Vec<u32>,
    /// … and the targets that are then appended.
    pub gained: Vec<Slot>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct ListEdit {
    pub watcher: Slot,
    pub lost: u32,
    pub gained: u32,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Findings {
    pub ids: Vec<EntityId>,
    /// Where each stretch's answer lies in `ids`.
    pub stretches: Vec<Range<u32>>,
    /// Where each other search's does.
    pub others: Vec<Range<u32>>,
    /// The squared distance of each id that [`Search::Nearest`] found, in order.
    pub distances: Vec<f32>,
}
