//! The payload of format 3, which is the one that is written: the rules, an [`Image`], and what waits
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
    world::image::Image,
};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

pub(super) const VERSION: u32 = 3;

#[derive(Serialize, Deserialize)]
pub(super) struct Payload<'a> {
    grid: StoredGrid,
    out_of_bounds: OutOfBounds,
    view: ViewRules,
    image: Cow<'a, Image>,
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

#[derive(Serialize, Deserialize)]
pub(super) struct Rejections {
    pub listed: Vec<StoredRejection>,
    pub unlisted: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredRejection {
    pub batch: u64,
    pub index: u32,
    pub id: EntityId,
    pub reason: Reason,
    pub message: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredTick {
    pub number: u64,
    /// The rules that it was made under decided these, and may not be the payload's.
    pub columns: Columns,
    pub changes: Vec<StoredChange>,
    pub unwatched: Vec<EntityId>,
    pub watched: Vec<EntityId>,
    pub delays: Delays,
    pub rejections: Rejections,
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
    pub fn new(Snapshot { rules, image, backlog }: &'a Snapshot) -> Self {
        let (bounds, grid) = (rules.grid.bounds(), &rules.grid);
        let x = StoredAxis { min: bounds.x.start, max: bounds.x.end, cells: grid.cells_x() };
        let y = StoredAxis { min: bounds.y.start, max: bounds.y.end, cells: grid.cells_y() };
        Self {
            grid: StoredGrid { x, y },
            out_of_bounds: rules.out_of_bounds,
            view: rules.view.clone(),
            image: Cow::Borrowed(image),
            rejections: Rejections::new(&backlog.rejected, backlog.unlisted_rejections),
            unclaimed: backlog.unclaimed.iter().map(StoredTick::new).collect(),
        }
    }

    pub fn open(self) -> Result<Snapshot, String> {
        let rules =
            Rules { grid: self.grid.open()?, out_of_bounds: self.out_of_bounds, view: self.view };
        let backlog = self.rejections.open_with(self.unclaimed);
        soundness::checked(Snapshot { rules, image: self.image.into_owned(), backlog })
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

    /// The backlog of these and some ticks.
    pub fn open_with(self, unclaimed: Vec<StoredTick>) -> Backlog {
        let open = |StoredRejection { batch, index, id, reason, message }| Rejected {
            batch,
            index: index as usize,
            id,
            rejection: Rejection::new(reason, message),
        };
        Backlog {
            rejected: self.listed.into_iter().map(open).collect(),
            unlisted_rejections: self.unlisted,
            unclaimed: unclaimed.into_iter().map(StoredTick::open).collect(),
        }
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
        Self {
            number: tick.number(),
            columns: tick.data.pages.first().map(|page| page.columns).unwrap_or_default(),
            changes: changes.collect(),
            unwatched: tick.unwatched().into(),
            watched: tick.watched().into(),
            delays: tick.data.delays,
            rejections: Rejections::new(tick.rejected(), tick.unlisted_rejections()),
        }
    }

    fn open(self) -> Tick {
        let Self { number, columns, changes, unwatched, watched, delays, rejections } = self;
        let Backlog { rejected, unlisted_rejections, .. } = rejections.open_with(Vec::new());
        let mut data = TickData {
            number,
            unwatched,
            watched,
            delays,
            rejected,
            unlisted_rejections,
            ..TickData::default()
        };
        let (mut page, mut targets) = (Page { columns, ..Page::default() }, Targets::default());
        for change in changes {
            let StoredChange { reset, left, signals, cells_left, cells_entered, .. } = change;
            let (touched, fields): (Vec<_>, _) = change.touched.into_iter().unzip();
            let [entered, moved, jumped, touched] =
                [change.entered, change.moved, change.jumped, touched]
                    .map(|list| list.into_iter().map(|target| targets.key(target)).collect());
            let draft = Draft {
                reset,
                left,
                entered,
                moved,
                jumped,
                touched,
                fields,
                signals,
                cells_left,
                cells_entered,
            };
            page.write_with((change.watcher, 0), &draft, &targets, &mut data.counts, |_, _| {});
        }
        TickData { pages: vec![page], key_count: targets.all.len(), ..data }.into()
    }
}

/// The targets of a stored tick, each with a key.
#[derive(Default)]
struct Targets {
    all: Vec<StoredTarget>,
    keys: Map<EntityId, u32>,
}

impl Targets {
    fn key(&mut self, target: StoredTarget) -> u32 {
        *self.keys.entry(target.id).or_insert_with(|| {
            self.all.push(target);
            self.all.len() as u32 - 1
        })
    }
}

impl Directory for Targets {
    fn describe(&self, key: u32) -> Described {
        let target = &self.all[key as usize];
        Described { id: target.id, key, point: target.point, space: target.space }
    }
}
