//! The ways to name a place: a position, a gid, or either.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A point in the world.
///
/// ```
/// use ninegrid::Position;
///
/// let position = Position::new(3.0, 4.0);
/// assert_eq!(position, [3.0, 4.0].into());
/// assert_eq!(position, (3.0, 4.0).into());
/// assert_eq!(position, mint::Point2 { x: 3.0, y: 4.0 }.into());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[repr(C)]
pub struct Position {
    /// The coordinate that picks the column.
    pub x: f32,
    /// The coordinate that picks the row.
    pub y: f32,
}

impl Position {
    /// Compares false with everything, so it is within no distance of anything.
    pub(crate) const NOWHERE: Self = Self::new(f32::NAN, f32::NAN);

    /// The point at `x`, `y`.
    #[inline]
    pub const fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }

    /// Converts the vector of any maths crate that speaks `mint`, such as glam's `Vec2` or
    /// nalgebra's `Point2`.
    #[inline]
    pub fn from_mint(point: impl Into<mint::Point2<f32>>) -> Self {
        point.into().into()
    }

    #[inline]
    pub(crate) fn is_finite(self) -> bool {
        self.x.is_finite() && self.y.is_finite()
    }

    /// The one definition of distance. The vector kernel repeats it operation for operation.
    #[inline]
    pub(crate) fn distance_squared(self, other: Self) -> f32 {
        let (dx, dy) = (other.x - self.x, other.y - self.y);
        dx * dx + dy * dy
    }

    #[inline]
    pub(crate) fn is_within(self, distance: f32, of: Self) -> bool {
        self.distance_squared(of) <= distance * distance
    }
}

impl From<[f32; 2]> for Position {
    #[inline]
    fn from([x, y]: [f32; 2]) -> Self {
        Self::new(x, y)
    }
}

impl From<(f32, f32)> for Position {
    #[inline]
    fn from((x, y): (f32, f32)) -> Self {
        Self::new(x, y)
    }
}

impl From<mint::Point2<f32>> for Position {
    #[inline]
    fn from(point: mint::Point2<f32>) -> Self {
        Self::new(point.x, point.y)
    }
}

impl From<mint::Vector2<f32>> for Position {
    #[inline]
    fn from(vector: mint::Vector2<f32>) -> Self {
        Self::new(vector.x, vector.y)
    }
}

impl From<Position> for [f32; 2] {
    #[inline]
    fn from(position: Position) -> Self {
        [position.x, position.y]
    }
}

impl From<Position> for mint::Point2<f32> {
    #[inline]
    fn from(Position { x, y }: Position) -> Self {
        Self { x, y }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

/// A position and its height.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Point {
    pub at: Position,
    pub z: f32,
}

impl Point {
    /// `x`, `y` and `z`.
    #[inline(always)]
    pub fn axes(self) -> [f32; 3] {
        [self.at.x, self.at.y, self.z]
    }

    pub const NOWHERE: Self = Self { at: Position::NOWHERE, z: 0.0 };

    #[inline(always)]
    pub fn distance_squared(self, other: Self, distance: Distance) -> f32 {
        let (flat, dz) = (self.at.distance_squared(other.at), other.z - self.z);
        match distance {
            Distance::Flat => flat,
            Distance::Solid => flat + dz * dz,
        }
    }
}

/// Whether heights count in distances: for views, beacons, ranges, limits, tiers and queries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Distance {
    /// As on a map.
    #[default]
    Flat,
    /// In three dimensions.
    Solid,
}

/// The number of a cell: `row * cells_x + column`, counted from the world's lowest corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
#[repr(transparent)]
pub struct Gid(pub u32);

impl fmt::Display for Gid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A position or a cell. Whatever converts to a [`Position`] converts to a place, as does a [`Gid`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Place {
    /// This very point.
    Position(Position),
    /// This cell. An entity put here stands at the cell's centre.
    Cell(Gid),
    /// This point, at a height `z`. An entity that is given a place without one keeps its own.
    PositionWithZ(Position, f32),
    /// This cell, at a height `z`.
    CellWithZ(Gid, f32),
}

impl Place {
    /// The same place at a height. `[x, y, z]` converts to such a place too.
    #[must_use]
    pub fn with_z(self, z: f32) -> Self {
        match self {
            Self::Position(at) | Self::PositionWithZ(at, _) => Self::PositionWithZ(at, z),
            Self::Cell(gid) | Self::CellWithZ(gid, _) => Self::CellWithZ(gid, z),
        }
    }

    /// The place on the map, and its height if it has one.
    #[inline]
    pub(crate) fn split(self) -> (Self, Option<f32>) {
        match self {
            Self::PositionWithZ(at, z) => (Self::Position(at), Some(z)),
            Self::CellWithZ(gid, z) => (Self::Cell(gid), Some(z)),
            flat => (flat, None),
        }
    }
}

impl From<[f32; 3]> for Place {
    #[inline]
    fn from([x, y, z]: [f32; 3]) -> Self {
        Self::PositionWithZ(Position::new(x, y), z)
    }
}

impl<P: Into<Position>> From<P> for Place {
    #[inline]
    fn from(position: P) -> Self {
        Self::Position(position.into())
    }
}

impl From<Gid> for Place {
    #[inline]
    fn from(gid: Gid) -> Self {
        Self::Cell(gid)
    }
}
