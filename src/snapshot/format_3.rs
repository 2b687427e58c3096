//! The payload of format 3, which is the one that is written: the rules, an [`SavedWorld`], and what waits
//! for the next caller of a tick. A change to these types is a new format: see `docs/snapshots.md`.

use super::{Snapshot, soundness};
use crate::{
    collections::Map,
    coordinator::Backlog,
    geometry::{Gid, Grid, Point},
    model::{
        EntityId,
        change::Sighting,
        error::{Reason, Rejected, Rejection},
        events::{Columns, Delays, Described, Directory, Draft, Page},
        rules::{OutOfBounds, Rules, ViewRules},
        tick::{Tick, TickData},
    },
    world::saved::SavedWorld,
};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

pub(super) const VERSION: u32 = 3;

#[derive(Serialize, Deserialize)]
pub(super) struct Payload<'a> {
    grid: StoredGrid,
    out_of_bounds: OutOfBounds,
    view: ViewRules,
    saved: Cow<'a, SavedWorld>,
    rejections: Rejections,
    unclaimed: Vec<StoredTick>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredGrid {
    x: StoredAxis,
    y: StoredAxis,
}

#[derive(Serialize, Deserialize)]
struct StoredAxis {
    min: f32,
    max: f32,
    cells: u32,
}

/// `Label` is that of each rejected command's batch, which older formats lack.
#[derive(Serialize, Deserialize)]
pub(super) struct Rejections<Label = u64> {
    listed: Vec<StoredRejection<Label>>,
    unlisted: u64,
}

#[derive(Serialize, Deserialize)]
struct StoredRejection<Label> {
    batch: Label,
    index: u32,
    id: EntityId,
    reason: Reason,
    message: String,
}

#[derive(Serialize, Deserialize)]
struct StoredTick {
    number: u64,
    /// The rules that it was made under decided these, and may not be the payload's.
    columns: Columns,
    events: Events<StoredChange>,
    delays: Delays,
    rejections: Rejections,
}

/// The events of a tick. Each format has its own `Change`.
#[derive(Serialize, Deserialize)]
pub(super) struct Events<Change> {
    changes: Vec<Change>,
    unwatched: Vec<EntityId>,
    watched: Vec<EntityId>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct StoredChange {
    pub watcher: EntityId,
    pub reset: bool,
    pub left: Vec<EntityId>,
    pub entered: Vec<StoredTarget>,
    pub moved: Vec<StoredTarget>,
    pub jumped: Vec<StoredTarget>,
    pub touched: Vec<(StoredTarget, u32)>,
    pub signals: Vec<u64>,
    pub cells_left: Vec<Gid>,
    pub cells_entered: Vec<Gid>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct StoredTarget {
    pub id: EntityId,
    pub point: Point,
    pub space: u32,
}

impl<'a> Payload<'a> {
    pub fn new(Snapshot { rules, saved, backlog }: &'a Snapshot) -> Self {
        let (bounds, grid) = (rules.grid.bounds(), &rules.grid);
        let x = StoredAxis { min: bounds.x.start, max: bounds.x.end, cells: grid.cells_x() };
        let y = StoredAxis { min: bounds.y.start, max: bounds.y.end, cells: grid.cells_y() };
        Self {
            grid: StoredGrid { x, y },
            out_of_bounds: rules.out_of_bounds,
            view: rules.view.clone(),
            saved: Cow::Borrowed(saved),
            rejections: Rejections::new(&backlog.rejected, backlog.unlisted_rejections),
            unclaimed: backlog.unclaimed.iter().map(StoredTick::new).collect(),
        }
    }

    pub fn open(self) -> Result<Snapshot, String> {
        let rules =
            Rules { grid: self.grid.open()?, out_of_bounds: self.out_of_bounds, view: self.view };
        let open = |StoredTick { number, columns, events, delays, rejections }| {
            events.open(number, columns, delays, rejections)
        };
        let backlog = self.rejections.open(self.unclaimed.into_iter().map(open).collect());
        soundness::checked(Snapshot { rules, saved: self.saved.into_owned(), backlog })
    }
}

impl StoredGrid {
    pub fn open(self) -> Result<Grid, String> {
        let Self { x, y } = self;
        Grid::new(x.min..x.max, x.cells, y.min..y.max, y.cells).map_err(|why| why.to_string())
    }
}

impl Rejections {
    fn new(rejected: &[Rejected], unlisted: u64) -> Self {
        let stored = |Rejected { batch, index, id, rejection }: &Rejected| StoredRejection {
            batch: *batch,
            index: *index as u32,
            id: *id,
            reason: rejection.reason(),
            message: rejection.to_string(),
        };
        Self { listed: rejected.iter().map(stored).collect(), unlisted }
    }
}

impl<Label: Into<u64>> Rejections<Label> {
    /// The backlog of these and some ticks.
    pub fn open(self, unclaimed: Vec<Tick>) -> Backlog {
        let open = |StoredRejection { batch, index, id, reason, message }| Rejected {
            batch: Label::into(batch),
            index: index as usize,
            id,
            rejection: Rejection::new(reason, message),
        };
        let rejected = self.listed.into_iter().map(open).collect();
        Backlog { rejected, unlisted_rejections: self.unlisted, unclaimed }
    }
}

impl StoredTick {
    fn new(tick: &Tick) -> Self {
        let place = |id, sighting: Option<Sighting>| {
            let point = sighting.map(|it| Point { at: it.position, z: it.z }).unwrap_or_default();
            StoredTarget { id, point, space: sighting.and_then(|it| it.space).unwrap_or(0) }
        };
        let targets: Map<_, _> =
            tick.targets().iter().map(|it| (it.key, place(it.id, it.sighting))).collect();
        let list = |keys: &[u32]| keys.iter().map(|key| targets[key]).collect::<Vec<_>>();
        let changes = tick.changes().map(|change| StoredChange {
            watcher: change.watcher(),
            reset: change.is_reset(),
            left: change.left().into(),
            entered: list(change.entered_keys()),
            moved: list(change.moved_keys()),
            jumped: list(change.jumped_keys()),
            touched: list(change.touched_keys())
                .into_iter()
                .zip(change.touched_fields().iter().copied())
                .collect(),
            signals: change.signals().into(),
            cells_left: change.cells_left().into(),
            cells_entered: change.cells_entered().into(),
        });
        let (unwatched, watched) = (tick.unwatched().into(), tick.watched().into());
        Self {
            number: tick.number(),
            columns: tick.data.pages.first().map(|page| page.columns).unwrap_or_default(),
            events: Events { changes: changes.collect(), unwatched, watched },
            delays: tick.data.delays,
            rejections: Rejections::new(tick.rejected(), tick.unlisted_rejections()),
        }
    }
}

impl<Change: Into<StoredChange>> Events<Change> {
    pub fn open(
        self,
        number: u64,
        columns: Columns,
        delays: Delays,
        rejections: Rejections<impl Into<u64>>,
    ) -> Tick {
        let Backlog { rejected, unlisted_rejections, .. } = rejections.open(Vec::new());
        let mut data =
            TickData { number, delays, rejected, unlisted_rejections, ..TickData::default() };
        let (mut page, mut targets) = (Page { columns, ..Page::default() }, Targets::default());
        for change in self.changes.into_iter().map(Change::into) {
            let mut add = |target: StoredTarget| {
                let key = targets.len() as u32;
                targets.entry(target.id).or_insert((key, target));
                target.id
            };
            let draft = Draft {
                reset: change.reset,
                left: change.left,
                entered: change.entered.into_iter().map(&mut add).collect(),
                moved: change.moved.into_iter().map(&mut add).collect(),
                jumped: change.jumped.into_iter().map(&mut add).collect(),
                touched: change.touched.iter().map(|&(target, _)| add(target)).collect(),
                fields: change.touched.iter().map(|&(_, fields)| fields).collect(),
                signals: change.signals,
                cells_left: change.cells_left,
                cells_entered: change.cells_entered,
            };
            page.write_with((change.watcher, 0), &draft, &targets, &mut data.counts, |_, _| {});
        }
        let Self { unwatched, watched, .. } = self;
        TickData { pages: vec![page], key_count: targets.len(), unwatched, watched, ..data }.into()
    }
}

/// The targets of a stored tick, each with a key.
type Targets = Map<EntityId, (u32, StoredTarget)>;

impl Directory<EntityId> for Targets {
    fn describe(&self, id: EntityId) -> Described {
        let (key, StoredTarget { point, space, .. }) = self[&id];
        Described { id, key, point, space }
    }
}
