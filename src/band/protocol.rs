//! What the coordinator and a band say to each other: plain data, so it can cross a network.

use crate::{
    collections::{buffers::recycle, shared_set::SharedSet},
    geometry::{Area, Cell, Point, Shape},
    model::{
        EntityId, GroupId,
        events::{Columns, EventCounts, Page, Waits},
        properties::Properties,
        query::{Filter, Refinement},
    },
    partition::{FineRows, Work},
    sight::{ProfileId, Spot, State},
    table::{Kin, Slot, Step, Views},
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
    pub starts_over: Option<FreshStart>,
    pub profiles: Vec<(ProfileId, Properties)>,
    pub steps: Vec<Step>,
    pub cells: Vec<NewCell>,
    pub records: Vec<Record>,
    /// Of the watchers that the band takes over.
    pub sights: Vec<Sight>,
    pub ties: Vec<(Slot, Ties)>,
    pub rosters: Vec<(GroupId, RosterUpdate)>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct FreshStart {
    pub has_short_cut: bool,
}

impl Updates {
    /// Roughly the work in it, counted in steps.
    #[inline]
    pub fn weight(&self) -> usize {
        let Self { starts_over, profiles, steps, cells, records, sights, ties, rosters } = self;
        let others = cells.len()
            + records.len()
            + profiles.len()
            + sights.len()
            + ties.len()
            + rosters.len();
        steps.len() + 16 * others + usize::from(starts_over.is_some())
    }

    /// Empty, for the sake of its memory.
    pub fn recycled(mut self) -> Self {
        self.steps.clear();
        self.cells.clear();
        self.records.clear();
        Self { steps: self.steps, cells: self.cells, records: self.records, ..Self::default() }
    }
}

/// All that a band needs to hear of most [strides](crate::table::Stride).
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct NewCell {
    pub slot: Slot,
    pub cell: Cell,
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
    pub has_jumped: bool,
    pub kin: Kin,
    pub duty: Duty,
}

/// An entity of the last tick, with all that its leave needs, as the band may not hold it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Known {
    pub slot: Slot,
    pub id: EntityId,
    pub old_depth: u8,
}

/// A watcher's stored list as of the last tick, and what its budgets held back.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Sight {
    pub watcher: Slot,
    pub seen: Vec<Known>,
    pub debts: Debts,
    /// The targets of those.
    pub owed: Vec<Known>,
}

/// An enter or a move that a budget holds back.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Debt {
    /// A slot, but for a band, which keeps its own numbers here.
    pub target: u32,
    /// The low bits of the tick in which it fell due.
    pub since: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Debts {
    pub enters: Vec<Debt>,
    pub moves: Vec<Debt>,
}

impl Debts {
    pub fn targets(&self) -> impl Iterator<Item = u32> {
        self.enters.iter().chain(&self.moves).map(|debt| debt.target)
    }

    pub fn is_empty(&self) -> bool {
        self.enters.is_empty() && self.moves.is_empty()
    }

    /// With the targets named in another way.
    pub fn map(&self, name: impl Fn(u32) -> u32) -> Self {
        let [enters, moves] = [&self.enters, &self.moves].map(|debts| {
            debts.iter().map(|it| Debt { target: name(it.target), since: it.since }).collect()
        });
        Self { enters, moves }
    }
}

/// What ties a watcher to others, wherever they are. Every list is sorted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ties {
    /// Those it follows, and the members of its groups that no [`Roster`] has.
    pub certain: Vec<Slot>,
    pub hidden: Box<[Slot]>,
    pub sees_in: Box<[GroupId]>,
    pub scouts_for: Box<[GroupId]>,
    /// Those of `sees_in` that have a roster …
    pub rosters: Box<[GroupId]>,
    /// … and those that showed it theirs at the last tick.
    pub old_rosters: Box<[GroupId]>,
}

impl Ties {
    pub fn is_empty(&self) -> bool {
        let Self { certain, hidden, sees_in, scouts_for, rosters, old_rosters } = self;
        certain.is_empty()
            && hidden.is_empty()
            && [sees_in, scouts_for, rosters, old_rosters].iter().all(|groups| groups.is_empty())
    }
}

/// What a large group, or one with scouts, shows to the members that see.
///
/// The first two are the same for all those watchers, and so are kept once and not in each one's
/// list. They hold only *simple* targets: in no family, with no audience, and hidden from nobody.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Roster {
    pub members: SharedSet,
    /// What the scouts see, less `members`.
    pub lent: SharedSet,
    /// What they see that isn't simple. Each watcher tests and lists these itself.
    pub offered: SharedSet,
}

impl Roster {
    pub fn shows(&self, target: Slot) -> bool {
        self.members.contains(target) || self.lent.contains(target)
    }

    pub fn shown(&self) -> impl Iterator<Item = Slot> {
        self.members.iter().chain(self.lent.iter())
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum RosterUpdate {
    /// The last tick's, for a band that lacks it, and who is in that.
    Start(Roster, Vec<Known>),
    Now(Roster),
    End,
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
    /// The entity's work counts towards its cell.
    pub is_cut: bool,
    /// Only a tie brings it here, so no search has to find it.
    pub is_far: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) enum Task {
    #[default]
    None,
    /// In a world with scouts, the first half of the next tick: all but the watchers with rosters.
    Scout(TickOrder),
    /// Works out the next tick, or the rest of it. A [`Task::Commit`] follows, or else the band starts over.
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
    pub columns: Columns,
    /// Now or at the last tick.
    pub has_families: bool,
    pub views: Views,
    pub fine_rows: FineRows,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Searches {
    pub stretches: Vec<Stretch>,
    pub others: Vec<Search>,
    pub max_ids: u64,
    /// Past this many, the band only counts the ids.
    pub most_kept: u64,
    /// Always with a [`Search::Nearest`].
    pub has_points: bool,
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
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Search {
    Cells(Area, Filter, Refinement),
    Shape(Shape, Filter, Refinement),
    Nearest(Nearest, Filter, Refinement),
    /// The *slots* of what a plain view held at the last tick.
    PlainView(Slot),
    /// The *slots* of the watchers whose views, or else the target's beacon, came as far as the
    /// target at the last tick, margins included.
    WatchersNear {
        target: Spot,
        beacon_span: Option<f32>,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Nearest {
    pub centre: Point,
    pub count: u32,
    pub radius: f32,
}

/// A band's answer to a [`Request`].
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outcome(pub(crate) Answer);

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) enum Answer {
    #[default]
    Done,
    Report(Box<Report>),
    /// What the band's scouts see, by group.
    Lent(Lent),
    Findings(Findings),
    /// In place of findings past [`Searches::most_kept`].
    Counted(u64),
    /// The band gave up, as it alone has too many events or ids.
    TooMuch,
}

pub(crate) type Lent = Vec<(GroupId, SharedSet)>;

/// A band's part of a tick.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Report {
    /// A network carries it in a form of its own.
    #[serde(skip)]
    pub page: Page,
    /// Of the page.
    pub counts: EventCounts,
    pub parts: Vec<Part>,
    pub edits: ListEdits,
    pub arrears: Arrears,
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
        recycle(&mut self.arrears.accounts);
        recycle(&mut self.arrears.debts);
        (self.arrears.enters, self.arrears.moves) = Default::default();
        recycle(&mut self.wakers);
        self.work.loads.clear();
        self.work.total = 0;
    }
}

/// Part of a change, which the coordinator joins with the rest. A change is split when a plain view
/// leaps to another band, and when an id is removed and added again. Neither has moves.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    pub watcher: Slot,
    pub left: Vec<Slot>,
    pub entered: Vec<Slot>,
}

/// All that budgets hold back after a tick. It is written anew each time, as nearly all of it changes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Arrears {
    pub accounts: Vec<Account>,
    /// Each account's enters, and then its moves.
    pub debts: Vec<Debt>,
    pub enters: Waits,
    pub moves: Waits,
}

impl Arrears {
    pub fn open_account(&mut self, watcher: Slot, debts: &Debts, slot_of: impl Fn(u32) -> Slot) {
        if !debts.is_empty() {
            let Debts { enters, moves } = debts;
            self.accounts.push(Account {
                watcher,
                enters: enters.len() as u32,
                moves: moves.len() as u32,
            });
            for debts in [enters, moves] {
                self.debts.extend(
                    debts.iter().map(|it| Debt { target: slot_of(it.target), since: it.since }),
                );
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Account {
    pub watcher: Slot,
    pub enters: u32,
    pub moves: u32,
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
    /// In step with `ids`, with [`Searches::has_points`].
    pub points: Vec<Point>,
}
