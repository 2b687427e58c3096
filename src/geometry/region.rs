//! Boxes of coordinates, which searches use to rule out what is far away.

use super::position::{Distance, Point, Position};
use serde::{Deserialize, Serialize};
use std::array;

/// A closed box on the axes `x`, `y` and `z`. A side may be at infinity.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Region {
    pub min: [f32; 3],
    pub max: [f32; 3],
}

impl Default for Region {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Region {
    pub const EMPTY: Self = Self { min: [f32::INFINITY; 3], max: [f32::NEG_INFINITY; 3] };

    #[inline]
    pub fn point(point: Point) -> Self {
        Self { min: point.axes(), max: point.axes() }
    }

    /// A rectangle of the map, at every height.
    #[inline]
    pub fn column(min: Position, max: Position) -> Self {
        Self { min: [min.x, min.y, f32::NEG_INFINITY], max: [max.x, max.y, f32::INFINITY] }
    }

    pub fn at_every_height(mut self) -> Self {
        (self.min[2], self.max[2]) = (f32::NEG_INFINITY, f32::INFINITY);
        self
    }

    /// The points that `other` holds too.
    #[inline(always)]
    pub fn overlap(&self, other: &Self) -> Self {
        let swapped = |it: &Self| Self { min: it.max, max: it.min };
        swapped(&swapped(self).including(&swapped(other)))
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.min[0] > self.max[0]
    }

    /// Holds every point that is within `radius` of `centre`.
    #[inline]
    pub fn around(centre: Point, radius: f32, distance: Distance) -> Self {
        match distance {
            Distance::Flat => Self::column(centre.at, centre.at).grown(radius),
            Distance::Solid => Self::point(centre).grown(radius),
        }
    }

    #[inline(always)]
    pub fn including(&self, other: &Self) -> Self {
        let lower = |a: f32, b: f32| if b < a { b } else { a };
        let higher = |a: f32, b: f32| if b > a { b } else { a };
        Self {
            min: array::from_fn(|axis| lower(self.min[axis], other.min[axis])),
            max: array::from_fn(|axis| higher(self.max[axis], other.max[axis])),
        }
    }

    /// Holds every point that is within `distance` of one in `self`.
    #[inline]
    pub fn grown(&self, distance: f32) -> Self {
        let by = padded(distance);
        Self { min: self.min.map(|low| low - by), max: self.max.map(|high| high + by) }
    }

    /// Whether it holds a point that is on none of its upper sides.
    #[inline(always)]
    pub fn holds_below_max(&self, point: Point) -> bool {
        let holds = |axis: usize, at| (self.min[axis] <= at) & (at < self.max[axis]);
        holds(0, point.at.x) & holds(1, point.at.y) & holds(2, point.z)
    }

    /// The nearest point that [`Self::holds_below_max`] accepts.
    pub fn nearest_to(&self, point: Point) -> Point {
        let [x, y, z] = array::from_fn(|axis| {
            point.axes()[axis].clamp(self.min[axis], self.max[axis].next_down())
        });
        Point { at: Position::new(x, y), z }
    }

    /// Whether the two are at most `pad` apart on every axis.
    #[inline(always)]
    pub fn is_near(&self, other: &Self, pad: f32) -> bool {
        // Branches on these would be hard to predict.
        let is_near_on = |axis: usize| {
            (self.min[axis] - other.max[axis] <= pad) & (other.min[axis] - self.max[axis] <= pad)
        };
        is_near_on(0) & is_near_on(1) & is_near_on(2)
    }

    /// No two points of theirs have a smaller squared distance, even after rounding.
    #[inline(always)]
    pub fn gap_squared(&self, other: &Self, distance: Distance) -> f32 {
        let higher = |a: f32, b: f32| if a > b { a } else { b };
        let [x, y, z] = array::from_fn(|axis| {
            higher(higher(self.min[axis] - other.max[axis], other.min[axis] - self.max[axis]), 0.0)
        });
        match distance {
            Distance::Flat => x * x + y * y,
            Distance::Solid => x * x + y * y + z * z,
        }
    }
}

/// No two points that pass for within `distance` are farther apart than this. That test rounds, and
/// where its square overflows, it lets everything pass.
#[inline]
pub(crate) fn padded(distance: f32) -> f32 {
    if (distance * distance).is_finite() { distance * 1.000_01 + 1e-18 } else { f32::INFINITY }
}
