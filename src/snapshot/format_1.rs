//! Reads format 1, as a file of format 2 that uses none of what that added. These types are frozen.

use super::{
    Snapshot,
    format_2::{self, Pair},
    format_3::{self, Events, StoredChange, StoredGrid, StoredTarget},
};
use crate::{
    geometry::{Gid, Point, Position},
    model::{
        events::{Columns, Delays},
        properties::{Beacon, Properties, View},
        rules::{self, OutOfBounds, ViewRules},
        tiers::Tier,
    },
};
use serde::Deserialize;
use std::iter;

#[derive(Deserialize)]
pub(super) struct Payload {
    rules: Rules,
    tick: u64,
    profiles: Vec<Profile>,
    entities: Vec<Entity>,
    old_follows: Vec<Pair<u64>>,
    follows: Vec<Pair<u64>>,
    /// The pairs that were seen at the last tick only through a margin or a limit.
    held: Vec<Pair>,
    rejections: Rejections,
    unclaimed: Vec<Tick>,
}

#[derive(Deserialize)]
pub(super) struct Rules {
    grid: StoredGrid,
    out_of_bounds: OutOfBounds,
    cell_margin: f32,
    radius_margin: f32,
    report_moves: bool,
    report_watched: bool,
    tiers: Vec<Tier>,
}

#[derive(Deserialize)]
pub(super) struct Profile {
    view: View,
    space: u32,
    layers: u32,
    sees: u32,
    beacon: Option<Beacon>,
    limit: Option<u32>,
    wakes: bool,
}

#[derive(Deserialize)]
pub(super) struct Entity {
    pub id: u64,
    pub old: Option<Placed>,
    pub new: Option<Placed>,
    pub is_refreshed: bool,
    /// The last tick in which it moved, or 0.
    pub last_move: u64,
    pub wakers: u32,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Placed {
    pub at: Position,
    pub gid: Gid,
    pub profile: u32,
}

pub(super) type Rejections = format_3::Rejections<NoLabel>;

/// Batches had no labels yet. This takes no bytes.
#[derive(Deserialize)]
pub(super) struct NoLabel;

impl From<NoLabel> for u64 {
    fn from(_: NoLabel) -> Self {
        0
    }
}

#[derive(Deserialize)]
struct Tick {
    number: u64,
    events: Events<Change>,
    rejections: Rejections,
}

#[derive(Deserialize)]
struct Change {
    watcher: u64,
    reset: bool,
    left: Vec<u64>,
    entered: Vec<u64>,
    entered_positions: Vec<Position>,
    moved: Vec<u64>,
    moved_positions: Vec<Position>,
}

impl Payload {
    pub fn open(self) -> Result<Snapshot, String> {
        let rules = self.rules.open()?;
        let columns = Columns { positions: rules.view.report_moves, ..Columns::default() };
        let open = |Tick { number, events, rejections }| {
            events.open(number, columns, Delays::default(), rejections)
        };
        let backlog = self.rejections.open(self.unclaimed.into_iter().map(open).collect());
        let only_follows = |follows| [follows, vec![], vec![], vec![], vec![], vec![]];
        let world = format_2::World {
            tick: self.tick,
            leaves_out_evident_pairs: true,
            entities: self.entities.into_iter().map(format_2::Entity::from).collect(),
            profiles: self.profiles.into_iter().map(format_2::Profile::from).collect(),
            old_ties: only_follows(self.old_follows),
            ties: only_follows(self.follows),
            seen: self.held,
            ..Default::default()
        };
        world.open(rules, backlog)
    }
}

impl Rules {
    pub fn open(self) -> Result<rules::Rules, String> {
        let Self { cell_margin, radius_margin, report_moves, report_watched, tiers, .. } = self;
        let view = ViewRules {
            cell_margin,
            radius_margin,
            report_moves,
            report_watched,
            tiers,
            report_jumps: Some(false),
            ..ViewRules::default()
        };
        Ok(rules::Rules { grid: self.grid.open()?, out_of_bounds: self.out_of_bounds, view })
    }
}

impl Profile {
    pub fn open(&self) -> Properties {
        let &Self { view, space, layers, sees, beacon, limit, wakes } = self;
        Properties { view, space, layers, sees, beacon, limit, wakes, ..Properties::new() }
    }
}

impl From<Change> for StoredChange {
    fn from(change: Change) -> Self {
        let targets = |ids: Vec<u64>, positions: Vec<Position>| {
            let positions = positions.into_iter().chain(iter::repeat(Position::default()));
            ids.into_iter()
                .zip(positions)
                .map(|(id, at)| StoredTarget { id, point: Point { at, z: 0.0 }, space: 0 })
                .collect()
        };
        Self {
            watcher: change.watcher,
            reset: change.reset,
            left: change.left,
            entered: targets(change.entered, change.entered_positions),
            moved: targets(change.moved, change.moved_positions),
            ..Self::default()
        }
    }
}
