//! Cells by column and row, and rectangles of cells and of coordinates.

use super::position::Position;
use crate::collections::bits::ones;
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
    pub fn first_of(row: u32) -> Self {
        Self { row, column: 0 }
    }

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
    pub const EMPTY: Self = Self { rows: 0..0, columns: 0..0 };

    #[inline]
    pub fn of(Cell { row, column }: Cell) -> Self {
        Self { rows: row..row + 1, columns: column..column + 1 }
    }

    /// With the cells up to `steps` from it, whether the grid has them or not.
    #[inline]
    pub fn grown(&self, steps: u32) -> Self {
        let grown =
            |run: &Range<u32>| run.start.saturating_sub(steps)..run.end.saturating_add(steps);
        Self { rows: grown(&self.rows), columns: grown(&self.columns) }
    }

    #[inline(always)]
    pub fn contains(&self, Cell { row, column }: Cell) -> bool {
        let has = |run: &Range<u32>, at: u32| at.wrapping_sub(run.start) < run.end - run.start;
        has(&self.rows, row) & has(&self.columns, column)
    }

    /// The cells that `other` has too.
    #[inline(always)]
    pub fn within(&self, other: &Self) -> Self {
        let cut = |a: &Range<u32>, b: &Range<u32>| {
            let start = b.start.max(a.start).min(a.end);
            start..b.end.max(start).min(a.end)
        };
        Self { rows: cut(&self.rows, &other.rows), columns: cut(&self.columns, &other.columns) }
    }

    /// The cells that `other` lacks, as up to four areas.
    #[inline(always)]
    pub fn beyond(&self, other: &Self) -> impl Iterator<Item = Self> + use<> {
        let (Self { rows, columns }, shared) = (self.clone(), self.within(other));
        let parts = [
            Self { rows: rows.start..shared.rows.start, columns: columns.clone() },
            Self { rows: shared.rows.end..rows.end, columns: columns.clone() },
            Self { rows: shared.rows.clone(), columns: columns.start..shared.columns.start },
            Self { rows: shared.rows, columns: shared.columns.end..columns.end },
        ];
        // Which they are is anybody's guess, so there is no branch on it.
        let filled =
            parts.iter().rfold(0, |filled, part| filled << 1 | u64::from(!part.is_empty()));
        ones(filled).map(move |part| parts[part as usize % 4].clone())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() | self.columns.is_empty()
    }
}

/// A closed rectangle of coordinates.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub min: Position,
    pub max: Position,
}

impl Extent {
    pub const EMPTY: Self = Self {
        min: Position::new(f32::INFINITY, f32::INFINITY),
        max: Position::new(f32::NEG_INFINITY, f32::NEG_INFINITY),
    };

    #[inline]
    pub fn point(at: Position) -> Self {
        Self { min: at, max: at }
    }

    #[inline(always)]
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
