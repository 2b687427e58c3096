//! Cells by column and row, and rectangles of cells and of coordinates.

use super::position::Position;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A run of grid rows.
pub(crate) type Rows = Range<u32>;

/// A cell by row and column, which spares the division that a gid would need. Sorts as gids do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Cell {
    pub row: u32,
    pub column: u32,
}

impl Cell {
    /// How many cells apart two cells are, on the axis where that is more.
    #[inline]
    pub fn steps_to(self, other: Self) -> u32 {
        self.row.abs_diff(other.row).max(self.column.abs_diff(other.column))
    }
}

/// One cell of one space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Site {
    pub space: u32,
    pub cell: Cell,
}

/// A rectangle of cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Area {
    pub rows: Rows,
    pub columns: Range<u32>,
}

impl Area {
    #[inline]
    pub fn contains(&self, cell: Cell) -> bool {
        self.rows.contains(&cell.row) && self.columns.contains(&cell.column)
    }

    /// An area that holds all of its cells that `other` lacks, and as few more as a rectangle can.
    #[inline]
    pub fn beyond(self, other: &Self) -> Self {
        let less = |a: &Range<u32>, b: &Range<u32>| match (a.start < b.start, b.end < a.end) {
            (true, true) => a.clone(),
            (true, false) => a.start..b.start.min(a.end),
            (false, _) => b.end.clamp(a.start, a.end)..a.end,
        };
        let (rows, columns) = (less(&self.rows, &other.rows), less(&self.columns, &other.columns));
        if rows.is_empty() {
            Self { columns, ..self }
        } else if columns.is_empty() {
            Self { rows, ..self }
        } else {
            self
        }
    }
}

/// A closed rectangle of coordinates.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub min: Position,
    pub max: Position,
}

impl Extent {
    #[inline]
    pub fn point(at: Position) -> Self {
        Self { min: at, max: at }
    }

    #[inline]
    pub fn including(self, at: Position) -> Self {
        let low = |a: f32, b: f32| if b < a { b } else { a };
        let high = |a: f32, b: f32| if b > a { b } else { a };
        Self {
            min: Position::new(low(self.min.x, at.x), low(self.min.y, at.y)),
            max: Position::new(high(self.max.x, at.x), high(self.max.y, at.y)),
        }
    }

    /// Holds every position that [`Position::is_within`] puts within `distance` of one in `self`.
    /// That test rounds, so it can pass a little beyond the true distance.
    #[inline]
    pub fn grown(self, distance: f32) -> Self {
        let by = if (distance * distance).is_finite() { padded(distance) } else { f64::INFINITY };
        let shift = |at: Position, by: f64| {
            Position::new((f64::from(at.x) + by) as f32, (f64::from(at.y) + by) as f32)
        };
        Self { min: shift(self.min, -by), max: shift(self.max, by) }
    }

    /// No position in `self` is nearer to `to` than this one, even after rounding.
    #[inline]
    pub fn nearest(&self, to: Position) -> Position {
        Position::new(to.x.max(self.min.x).min(self.max.x), to.y.max(self.min.y).min(self.max.y))
    }

    /// No position in `self` is farther from `to` than this one, even after rounding.
    #[inline]
    pub fn farthest(&self, to: Position) -> Position {
        let far = |v: f32, min: f32, max: f32| if v - min > max - v { min } else { max };
        Position::new(far(to.x, self.min.x, self.max.x), far(to.y, self.min.y, self.max.y))
    }
}

/// `distance`, plus more than rounding and underflow can add to it.
#[inline]
pub(crate) fn padded(distance: f32) -> f64 {
    f64::from(distance) * (1.0 + 1e-6) + 1e-18
}
