//! Which band owns which cells.

use crate::geometry::{Area, Cell, Grid, Rows};
use std::ops::Range;

/// The cells of a grid in the order of their gids, cut into bands of at least one cell each. Only a
/// crowded row is cut within.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Borders {
    columns: u32,
    /// Each band's first cell, and then the start of the row past the last.
    cuts: Vec<Cell>,
}

impl Borders {
    pub fn even(grid: &Grid, bands: usize) -> Self {
        let row = |band| (u64::from(grid.cells_y()) * band as u64 / bands as u64) as u32;
        Self { columns: grid.cells_x(), cuts: (0..=bands).map(row).map(Cell::first_of).collect() }
    }

    /// The borders nearest to `wanted`, the first cell of each band but the first, that leave every
    /// band a cell, or a row if none of them lies within one.
    pub fn moved_to(&self, wanted: impl IntoIterator<Item = Cell>) -> Self {
        let (bands, columns, mut cuts) = (self.bands(), self.columns, self.cuts.clone());
        (1..bands).zip(wanted).for_each(|(band, first)| cuts[band] = first);
        let least = if cuts.iter().all(|cut| cut.column == 0) { columns } else { 1 };
        let gid = |Cell { row, column }| row * columns + column;
        for band in 1..bands {
            let highest = gid(cuts[bands]) - (bands - band) as u32 * least;
            let gid = gid(cuts[band]).clamp(gid(cuts[band - 1]) + least, highest);
            cuts[band] = Cell { row: gid / columns, column: gid % columns };
        }
        Self { columns, cuts }
    }

    pub fn bands(&self) -> usize {
        self.cuts.len() - 1
    }

    /// The rows whose first cells a band owns.
    pub fn rows(&self, band: usize) -> Rows {
        let next_row = |cut: Cell| cut.row + u32::from(cut.column > 0);
        next_row(self.cuts[band])..next_row(self.cuts[band + 1])
    }

    /// The first cell of each band but the first.
    pub fn inner(&self) -> &[Cell] {
        &self.cuts[1..self.bands()]
    }

    #[inline]
    pub fn owner(&self, cell: Cell) -> usize {
        let order = |Cell { row, column }| u64::from(row) << 32 | u64::from(column);
        self.inner().partition_point(|&cut| order(cut) <= order(cell))
    }

    /// The bands that own any of some rows, and perhaps one more.
    #[inline]
    pub fn owners_of(&self, rows: &Rows) -> Range<usize> {
        self.owner(Cell::first_of(rows.start))..self.owner(Cell::first_of(rows.end)) + 1
    }

    /// Whether a band owns any of an area that is not empty.
    #[inline]
    pub fn touches(&self, band: usize, Area { rows, columns }: &Area) -> bool {
        let (first, end) = (self.cuts[band], self.cuts[band + 1]);
        let from = first.row + u32::from(first.column >= columns.end);
        let until = end.row + u32::from(end.column > columns.start);
        from.max(rows.start) < until.min(rows.end)
    }

    /// A rectangle around a cell that its owner has all of: its whole rows, or its part of that one.
    pub fn block(&self, cell: Cell) -> Area {
        let band = self.owner(cell);
        let (first, end) = (self.cuts[band], self.cuts[band + 1]);
        let columns = (if cell.row == first.row { first.column } else { 0 })
            ..(if cell.row == end.row { end.column } else { self.columns });
        let is_whole = columns == (0..self.columns);
        let rows = if is_whole { self.rows(band).start..end.row } else { cell.row..cell.row + 1 };
        Area { rows, columns }
    }
}
