//! The types of format 1, which format 2 builds on and opens. They are frozen.

use super::format_3::{self, Events, StoredChange, StoredGrid, StoredTarget};
use crate::{
    geometry::{Gid, Point, Position},
    model::{
        properties::{Beacon, Properties, View},
        rules::{self, OutOfBounds, ViewRules},
        tiers::Tier,
    },
};
use serde::Deserialize;
use std::iter;

#[derive(Deserialize)]
pub(super) struct Payload {
    pub rules: Rules,
    pub tick: u64,
    pub profiles: Vec<Profile>,
    pub entities: Vec<Entity>,
    pub old_follows: Vec<Pair<u64>>,
    pub follows: Vec<Pair<u64>>,
    /// The pairs that were seen at the last tick only through a margin or a limit.
    pub held: Vec<Pair>,
    pub rejections: Rejections,
    pub unclaimed: Vec<Tick>,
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
pub(super) struct Tick {
    pub number: u64,
    pub events: Events<Change>,
    pub rejections: Rejections,
}

#[derive(Deserialize)]
pub(super) struct Change {
    watcher: u64,
    reset: bool,
    left: Vec<u64>,
    entered: Vec<u64>,
    entered_positions: Vec<Position>,
    moved: Vec<u64>,
    moved_positions: Vec<Position>,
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

/// An entity's place among the entities, and another's or a group.
pub(super) type Pair<T = u32> = (u32, T);
