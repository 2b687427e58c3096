//! Cells by column and row, and rectangles of cells and of coordinates.

use super::position::Position;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A run of grid rows.
pub(crate) type Rows = Range<u32>;

/// A cell by row and column, which spares the division that a gid would need. Sorts as gids do.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Area {
    pub rows: Rows,
    pub columns: Range<u32>,
}

impl Area {
    #[inline]
    pub fn contains(&self, cell: Cell) -> bool {
        self.rows.contains(&cell.row) && self.columns.contains(&cell.column)
    }

    pub const EMPTY: Self = Self { rows: 0..0, columns: 0..0 };

    /// The cells that `other` lacks.
    #[inline]
    pub fn beyond(&self, other: &Self) -> [Self; 4] {
        let cut = |a: &Range<u32>, b: &Range<u32>| {
            let start = b.start.clamp(a.start, a.end);
            let end = b.end.clamp(start, a.end);
            [a.start..start, start..end, end..a.end]
        };
        let [below, level, above] = cut(&self.rows, &other.rows);
        let [left, _, right] = cut(&self.columns, &other.columns);
        let all = || self.columns.clone();
        [(below, all()), (above, all()), (level.clone(), left), (level, right)]
            .map(|(rows, columns)| Self { rows, columns })
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() || self.columns.is_empty()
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

    #[inline]
    pub fn contains(&self, at: Position) -> bool {
        (self.min.x..=self.max.x).contains(&at.x) && (self.min.y..=self.max.y).contains(&at.y)
    }

    /// No position in `self` is nearer to `to` than this one, even after rounding.
    #[inline]
    pub fn nearest(&self, to: Position) -> Position {
        Position::new(to.x.max(self.min.x).min(self.max.x), to.y.max(self.min.y).min(self.max.y))
    }
}

/// `distance`, plus more than rounding and underflow can add to it.
#[inline]
pub(crate) fn padded(distance: f32) -> f64 {
    f64::from(distance) * (1.0 + 1e-6) + 1e-18
}
