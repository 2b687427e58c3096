//! Cells by column and row, and rectangles of cells.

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
    pub fn cells_to(self, other: Self) -> u32 {
        self.row.abs_diff(other.row).max(self.column.abs_diff(other.column))
    }
}

/// A rectangle of cells.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Area {
    pub rows: Rows,
    pub columns: Range<u32>,
}

impl Area {
    pub const EMPTY: Self = Self { rows: 0..0, columns: 0..0 };

    /// Its cells, in the order of their gids.
    pub fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        let Self { rows, columns } = self.clone();
        rows.flat_map(move |row| columns.clone().map(move |column| Cell { row, column }))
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

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() || self.columns.is_empty()
    }
}
