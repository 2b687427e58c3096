//! The rules for one watcher and one target. `saw` always means that the target was in the
//! watcher's sight at the last tick.

use super::profile::{Profile, State};
use crate::{
    geometry::{Cell, Position},
    model::properties::{Beacon, View},
};
use serde::{Deserialize, Serialize};

/// An entity as a target, at one tick.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Spot {
    pub at: Position,
    pub cell: Cell,
    pub space: u32,
    pub layers: u32,
}

impl Spot {
    /// Of an entity that isn't there. No view or beacon admits it.
    pub const ABSENT: Self =
        Self { at: Position::NOWHERE, cell: Cell { row: 0, column: 0 }, space: 0, layers: 0 };

    #[inline]
    pub fn new(&State { at, cell, space, .. }: &State, profile: &Profile) -> Self {
        Self { at, cell, space, layers: profile.properties.layers }
    }

    #[inline]
    pub fn is_present(&self) -> bool {
        !self.at.x.is_nan()
    }
}

/// An entity as a watcher, at one tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Eye {
    pub at: Position,
    pub cell: Cell,
    pub space: u32,
    pub sees: u32,
    pub view: View,
    margin: f32,
}

impl Eye {
    #[inline(always)]
    pub fn new(&State { at, cell, space, .. }: &State, profile: &Profile) -> Self {
        let (sees, view) = (profile.properties.sees, profile.properties.view);
        Self { at, cell, space, sees, view, margin: profile.margin }
    }

    #[inline(always)]
    pub fn distance_squared(&self, target: &Spot) -> f32 {
        self.at.distance_squared(target.at)
    }

    /// What views and beacons both need: the same space, and a layer that it sees.
    #[inline(always)]
    pub fn can_see(&self, target: &Spot) -> bool {
        (self.space == target.space) & (self.sees & target.layers != 0)
    }

    #[inline(always)]
    pub fn has_in_view(&self, target: &Spot, saw: bool) -> bool {
        self.can_see(target)
            & match self.view {
                View::None => false,
                View::Cells(steps) => self.cell.steps_to(target.cell) <= steps,
                View::Radius(radius) => self.is_within(radius, target, saw),
            }
    }

    #[inline(always)]
    pub fn sees_beacon(&self, target: &Spot, beacon: Beacon, saw: bool) -> bool {
        self.can_see(target) & self.is_within(beacon.distance(), target, saw)
    }

    /// A limit keeps the lowest ranks, and among equals the lowest ids.
    #[inline(always)]
    pub fn rank(&self, distance_squared: f32, saw: bool) -> f32 {
        distance_squared.sqrt() - self.allowance(saw)
    }

    /// The targets that it saw and that lie within this distance all rank before `rank`.
    #[inline(always)]
    pub fn distance_ranking_before(&self, rank: f32) -> f32 {
        0.999 * (rank + self.allowance(true))
    }

    #[inline(always)]
    fn is_within(&self, distance: f32, target: &Spot, saw: bool) -> bool {
        self.at.is_within(distance + self.allowance(saw), target.at)
    }

    /// The margin against flicker.
    #[inline(always)]
    fn allowance(&self, saw: bool) -> f32 {
        if saw { self.margin } else { 0.0 }
    }
}
