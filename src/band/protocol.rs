//! What the coordinator and a band say to each other: plain data, so it can cross a network.

use super::{Territory, VectorPath, held::Held};
use crate::{
    EntityId, Position, Properties,
    buffers::{Map, recycle},
    grid::{Cell, Extent},
    model::{
        events::{EventCounts, Events, Lists},
        query::Filter,
    },
};
use serde::{Deserialize, Serialize};
use std::{ops::Range, sync::Arc};

/// An entity's row in the coordinator's table. A removed entity keeps its slot until the tick that
/// reports it, so an id that is added again is a different slot.
pub(crate) type Slot = u32;

/// The number of one distinct set of [`Properties`].
pub(crate) type ProfileId = u32;

/// Views that reach at most this many cells are the common kind, for which every band mirrors rows.
/// The rest are *far*, and bands are told where they are.
pub(crate) const COMMON_REACH: u32 = 2;

/// One cell of one space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Site {
    pub space: u32,
    pub cell: Cell,
}

/// An entity at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    pub at: Position,
    pub cell: Cell,
    pub profile: ProfileId,
}

/// An entity at the last tick and now. `None` means that it wasn't, or isn't, in the world.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub slot: Slot,
    pub id: EntityId,
    pub old: Option<State>,
    pub new: Option<State>,
    /// The last finished tick in which its position changed, or 0. Kept only for tiers.
    pub last_move: u64,
}

/// An entity that did more since the last tick than move within its cell. It is a *ghost* in its
/// old cell, where its leaves are found, and an *arrival* in its new one, where its enters are.
/// Every other entity is a *stayer*.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Jump {
    pub record: Record,
    /// Names the two halves of its change.
    pub number: u32,
    pub halves: Halves,
}

/// What the two halves of a jumping watcher's change hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Halves {
    /// The leaves, and the enters and moves.
    Net,
    /// All it saw, and all it sees. The coordinator takes the difference, since neither half could.
    Whole,
    /// All it saw, and all it sees, and that is its change.
    Reset,
}

/// A stayer's move.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Shift {
    pub slot: Slot,
    pub to: Position,
}

/// The few entities that matter beyond their neighbourhood.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Outlook {
    /// The reach of the widest common view.
    pub reach: u32,
    /// Whether any watcher has a limit.
    pub has_limits: bool,
    /// Where the far watchers are and were, in rising order.
    pub far: Vec<Site>,
    /// Every entity that is a beacon, or was at the last tick.
    pub beacons: Vec<Record>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Followed {
    pub slot: Slot,
    pub id: EntityId,
}

/// Whom one watcher follows, by rising slot.
pub(crate) type FollowList = Arc<[Followed]>;

/// A target's movement.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Motion {
    pub was: Position,
    pub at: Position,
    pub last_move: u64,
}

/// Changes to a band's index. They apply in the order of the fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Updates {
    /// Gives up rows only straight after a commit.
    pub territory: Option<Territory>,
    pub profiles: Vec<(ProfileId, Properties)>,
    pub outlook: Option<Arc<Outlook>>,
    /// As of the last tick.
    pub follows: Vec<(Slot, FollowList)>,
    /// For watchers that another band, or this one before a fault, answered for at the last tick.
    pub held: Held,
    /// Stayers that are new to the band, or whose positions it wasn't told.
    pub stayers: Vec<Record>,
    pub shifts: Vec<Shift>,
    /// A later jump of a slot replaces an earlier one.
    pub jumps: Vec<Jump>,
}

impl Updates {
    /// Roughly the work in it, counted in shifts.
    #[inline]
    pub fn weight(&self) -> usize {
        self.shifts.len() + 8 * (self.stayers.len() + self.profiles.len()) + 64 * self.jumps.len()
    }

    pub fn recycled(mut self) -> Self {
        recycle(&mut self.stayers);
        self.shifts.clear();
        self.jumps.clear();
        Self { stayers: self.stayers, shifts: self.shifts, jumps: self.jumps, ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TickOrder {
    pub number: u64,
    pub max_events: u64,
    /// The follow lists that changed since the last tick.
    pub refollows: Map<Slot, FollowList>,
    /// If moves are reported: every followed target, as it may be in rows that the band lacks.
    pub followed: Map<Slot, Motion>,
    /// The far watchers for which each band looks through its own rows.
    pub visitors: Vec<Jump>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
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
    Nearest {
        filter: Filter,
        centre: Position,
        count: u32,
    },
    /// For a visitor, each band answers for its own rows.
    VisibleTo {
        watcher: Record,
        is_visitor: bool,
    },
    WatchersOf(Record),
    /// The slots of the stayers whose exact positions decide who is inside an entity's radius or
    /// beacon, if it stands within `slack` of where it is said to.
    Rim {
        of: State,
        slack: f32,
    },
}

/// Adjacent cells of one row.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Stretch {
    pub filter: Filter,
    pub first: Cell,
    pub cells: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Searches {
    pub stretches: Vec<Stretch>,
    pub others: Vec<Search>,
    pub max_ids: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Findings {
    pub ids: Vec<EntityId>,
    /// Where each stretch's answer lies in `ids`.
    pub stretches: Vec<Range<u32>>,
    /// Where each other search's does.
    pub others: Vec<Range<u32>>,
    /// The squared distance of each id that [`Search::Nearest`] found, in order.
    pub distances: Vec<f32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) enum Task {
    #[default]
    None,
    /// Works out the events, and changes nothing. `spare` is only there for its memory.
    Tick {
        order: Arc<TickOrder>,
        #[serde(skip)]
        spare: Events,
        /// Panic half-way, on purpose.
        sabotage: bool,
    },
    /// Makes the last [`Task::Tick`] the last tick.
    Commit,
    /// Names the fullest of the cells that a tick would look at.
    FindCrowd,
    Search(Arc<Searches>),
    UseVectorPath(VectorPath),
    /// Panics, on purpose.
    Sabotage,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Request {
    pub updates: Updates,
    pub task: Task,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Side {
    Old,
    New,
}

/// One half of a jumping watcher's change.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Half {
    pub number: u32,
    pub side: Side,
    pub lists: Lists,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct RowWork {
    /// For a folded space, its home.
    pub row: u32,
    /// In no unit: only its share of the band's total counts.
    pub work: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Crowd {
    pub site: Site,
    pub entities: usize,
}

/// A band's part of a tick.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Report {
    pub events: Events,
    pub halves: Vec<Half>,
    /// The events of the groups, and of the halves that aren't [`Halves::Whole`].
    pub counts: EventCounts,
    /// The band gave up, as it alone has too many events.
    pub overflowed: bool,
    pub held: Arc<Held>,
    /// What the visitors hold in the band's rows.
    pub visitors_held: Held,
    pub work: Vec<RowWork>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Outcome {
    Done,
    Report(Report),
    Crowd(Option<Crowd>),
    /// `None` if there were more than [`Searches::max_ids`].
    Findings(Option<Findings>),
}

impl Record {
    #[inline]
    pub fn on(&self, side: Side) -> Option<&State> {
        match side {
            Side::Old => self.old.as_ref(),
            Side::New => self.new.as_ref(),
        }
    }

    #[inline]
    pub fn states(&self) -> impl Iterator<Item = &State> {
        self.old.iter().chain(&self.new)
    }

    /// An entity that has just been added has not moved.
    #[inline]
    pub fn motion(&self) -> Motion {
        let at = self.new.map_or(Position::NOWHERE, |new| new.at);
        Motion { was: self.old.map_or(at, |old| old.at), at, last_move: self.last_move }
    }
}

impl Side {
    #[inline]
    pub fn other(self) -> Self {
        match self {
            Self::Old => Self::New,
            Self::New => Self::Old,
        }
    }
}

impl Search {
    /// The coordinates that a circle or rectangle covers.
    pub fn extent(&self) -> Option<Extent> {
        match *self {
            Self::Circle { centre, radius, .. } => Some(Extent::point(centre).grown(radius)),
            Self::Rect { min, max, .. } => Some(Extent { min, max }),
            _ => None,
        }
    }
}
