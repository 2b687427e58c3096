//! Positions and places.

use super::{lending::start_of, status::Failure};
use crate::{Bounds, Gid, Place, Position};
use std::mem::offset_of;

/// A point in the world.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct NinegridPosition {
    pub x: f32,
    pub y: f32,
}

impl NinegridPosition {
    /// A tick's positions are lent to C without a copy.
    pub(super) fn start_of(positions: &[Position]) -> *const Self {
        const {
            assert!(size_of::<Position>() == size_of::<Self>());
            assert!(offset_of!(Position, x) == offset_of!(Self, x));
            assert!(offset_of!(Position, y) == offset_of!(Self, y));
        }
        start_of(positions).cast()
    }
}

impl From<NinegridPosition> for Position {
    fn from(NinegridPosition { x, y }: NinegridPosition) -> Self {
        Self::new(x, y)
    }
}

impl From<Position> for NinegridPosition {
    fn from(Position { x, y }: Position) -> Self {
        Self { x, y }
    }
}

/// A half-open rectangle.
#[repr(C)]
pub struct NinegridBounds {
    pub min: NinegridPosition,
    pub max: NinegridPosition,
}

impl From<Bounds> for NinegridBounds {
    fn from(Bounds { x, y }: Bounds) -> Self {
        let (min, max) = (Position::new(x.start, y.start), Position::new(x.end, y.end));
        Self { min: min.into(), max: max.into() }
    }
}

/// No place is given.
pub const NINEGRID_PLACE_NONE: u32 = 0;
/// The point `x`, `y`.
pub const NINEGRID_PLACE_POSITION: u32 = 1;
/// The cell `gid`. An entity put here stands at the cell's centre.
pub const NINEGRID_PLACE_CELL: u32 = 2;

/// A position or a cell.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct NinegridPlace {
    /// A `NINEGRID_PLACE_` constant.
    pub kind: u32,
    pub x: f32,
    pub y: f32,
    pub gid: u32,
}

impl NinegridPlace {
    pub(super) fn optional(&self) -> Result<Option<Place>, Failure> {
        match self.kind {
            NINEGRID_PLACE_NONE if (self.x, self.y, self.gid) == (0.0, 0.0, 0) => Ok(None),
            NINEGRID_PLACE_NONE => Err(Failure::invalid("`place` has a value but no `kind`")),
            NINEGRID_PLACE_POSITION => Ok(Some([self.x, self.y].into())),
            NINEGRID_PLACE_CELL => Ok(Some(Gid(self.gid).into())),
            kind => Err(Failure::unknown("place.kind", kind)),
        }
    }

    pub(super) fn required(&self) -> Result<Place, Failure> {
        self.optional()?.ok_or_else(|| Failure::invalid("it needs a `place`"))
    }
}
