//! The rules for one watcher and one target. `saw` always means that the target was in the
//! watcher's sight at the last tick.

use super::profile::{Profile, State};
use crate::{
    geometry::{Cell, Distance, Point},
    model::properties::{Beacon, View},
};
use fearless_simd::{f32x8, prelude::*};
use serde::{Deserialize, Serialize};

/// An entity as a target, at one tick.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Spot {
    pub point: Point,
    pub cell: Cell,
    pub space: u32,
    pub layers: u32,
}

impl Spot {
    /// Of an entity that isn't there. No view or beacon admits it.
    pub const ABSENT: Self =
        Self { point: Point::NOWHERE, cell: Cell { row: 0, column: 0 }, space: 0, layers: 0 };

    #[inline]
    pub fn new(&State { point, cell, space, .. }: &State, profile: &Profile) -> Self {
        Self { point, cell, space, layers: profile.properties.layers }
    }

    /// As plain views have it.
    #[inline]
    pub fn plain(state: &State, profile: &Profile) -> Self {
        Self { layers: profile.plain_layers, ..Self::new(state, profile) }
    }
}

/// An entity as a watcher, at one tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Eye<'a> {
    pub point: Point,
    pub cell: Cell,
    pub space: u32,
    pub profile: &'a Profile,
}

impl<'a> Eye<'a> {
    #[inline(always)]
    pub fn new(&State { point, cell, space, .. }: &State, profile: &'a Profile) -> Self {
        Self { point, cell, space, profile }
    }

    #[inline(always)]
    pub fn view(&self) -> View {
        self.profile.properties.view
    }

    #[inline(always)]
    pub fn distance_squared(&self, target: Point) -> f32 {
        self.point.distance_squared(target, self.profile.distance)
    }

    #[inline(always)]
    pub fn sees_layers(&self, layers: u32) -> bool {
        self.profile.properties.sees & layers != 0
    }

    /// What views and beacons both need: the same space, and a layer that it sees.
    #[inline(always)]
    pub fn can_see(&self, target: &Spot) -> bool {
        (self.space == target.space) & self.sees_layers(target.layers)
    }

    /// The part of [`Self::has_in_view`] that no step within a cell can change.
    #[inline(always)]
    pub fn may_have_in_view(&self, target: &Spot) -> bool {
        self.can_see(target)
            & match self.view() {
                View::None => false,
                View::Cells(steps) => self.cell.steps_to(target.cell) <= steps,
                View::Radius(_) => true,
            }
    }

    #[inline(always)]
    pub fn has_in_view(&self, target: &Spot, saw: bool) -> bool {
        self.may_have_in_view(target) & self.reaches(target.point, saw)
    }

    /// The other part.
    #[inline(always)]
    pub fn reaches(&self, target: Point, saw: bool) -> bool {
        self.is_within(self.profile.radius, target, saw)
            & ((target.z - self.point.z).abs() <= self.height(saw))
    }

    #[inline(always)]
    pub fn sees_beacon(&self, target: &Spot, beacon: Beacon, saw: bool) -> bool {
        self.profile.properties.beacons
            & self.can_see(target)
            & self.is_within(beacon.distance(), target.point, saw)
    }

    /// For a view's radius, a beacon's distance and a target's range.
    #[inline(always)]
    pub fn is_within(&self, distance: f32, target: Point, saw: bool) -> bool {
        self.distance_squared(target) <= self.bound(distance, saw)
    }

    /// The largest squared distance that is within `distance`.
    #[inline(always)]
    pub fn bound(&self, distance: f32, saw: bool) -> f32 {
        let reach = distance + self.allowance(saw);
        reach * reach
    }

    /// How far above and below it sees.
    #[inline(always)]
    pub fn height(&self, saw: bool) -> f32 {
        self.profile.heights[usize::from(saw)]
    }

    /// Whether heights have any say in its view or its distances.
    #[inline(always)]
    pub fn heeds_heights(&self) -> bool {
        self.profile.properties.height.is_some() | (self.profile.distance == Distance::Solid)
    }

    /// Within a priority, a limit keeps the lowest ranks, and among equals the lowest ids.
    #[inline(always)]
    pub fn rank(&self, distance_squared: f32, saw: bool) -> f32 {
        distance_squared.sqrt() - self.allowance(saw)
    }

    /// The vector twin of [`Self::rank`], for targets that it saw.
    #[inline(always)]
    pub fn ranks_of_seen<S: Simd>(&self, distances_squared: f32x8<S>) -> f32x8<S> {
        distances_squared.sqrt() - self.allowance(true)
    }

    /// The margin against flicker.
    #[inline(always)]
    pub fn allowance(&self, saw: bool) -> f32 {
        if saw { self.profile.margin } else { 0.0 }
    }
}
