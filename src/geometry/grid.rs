//! A world cut into cells.

use super::{
    area::{Area, Cell},
    axis::{Axis, GridError},
    position::{Gid, Position},
    region::Region,
};
use std::{fmt, ops::Range};

pub const MAX_CELLS: u32 = 1 << 28;

/// A half-open rectangle: the world, or one of its cells.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bounds {
    /// The `x` coordinates inside it.
    pub x: Range<f32>,
    /// The `y` coordinates inside it.
    pub y: Range<f32>,
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "x {}..{}, y {}..{}", self.x.start, self.x.end, self.y.start, self.y.end)
    }
}

/// A rectangular world cut into equal cells. Pure geometry, and cheap to clone.
///
/// Edge `k` of an axis is `min + k * (max - min) / cells`, worked out in `f64` and rounded to `f32`.
/// A position lies in the one cell whose half-open bounds contain it.
///
/// ```
/// use ninegrid::{Gid, Grid};
///
/// let grid = Grid::new(85.0..410.0, 10, 75.0..400.0, 20)?;
/// assert_eq!(grid.cell_width(), 32.5);
/// assert_eq!(grid.gid_at([405.0, 100.0]), Some(Gid(19)));
/// assert!(grid.nine_grid(Gid(0)).unwrap().eq([0, 1, 10, 11].map(Gid)));
/// # Ok::<(), ninegrid::GridError>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Grid {
    pub(super) x: Axis,
    pub(super) y: Axis,
    /// Just over 2⁶³ / `cells_x`. Multiplying by it is quicker than dividing, and exact for any gid.
    rows_per_gid: u64,
}

impl Grid {
    /// A world that spans `x` in `cells_x` columns and `y` in `cells_y` rows.
    pub fn new(
        x: Range<f32>,
        cells_x: u32,
        y: Range<f32>,
        cells_y: u32,
    ) -> Result<Self, GridError> {
        let cells = u64::from(cells_x) * u64::from(cells_y);
        if cells > u64::from(MAX_CELLS) {
            return Err(GridError(format!(
                "cells_x × cells_y is {cells}, but must be at most {MAX_CELLS}"
            )));
        }
        let (x, y) = (Axis::new('x', x, cells_x)?, Axis::new('y', y, cells_y)?);
        Ok(Self { x, y, rows_per_gid: (1 << 63) / u64::from(cells_x) + 1 })
    }

    /// The whole world.
    pub fn bounds(&self) -> Bounds {
        Bounds { x: self.x.span(), y: self.y.span() }
    }

    /// The number of columns.
    #[inline]
    pub fn cells_x(&self) -> u32 {
        self.x.cells()
    }

    /// The number of rows.
    #[inline]
    pub fn cells_y(&self) -> u32 {
        self.y.cells()
    }

    /// The size of a cell along `x`.
    pub fn cell_width(&self) -> f32 {
        self.x.side()
    }

    /// The size of a cell along `y`.
    pub fn cell_height(&self) -> f32 {
        self.y.side()
    }

    /// The cell that holds `position`, or `None` outside the world.
    pub fn gid_at(&self, position: impl Into<Position>) -> Option<Gid> {
        let position = position.into();
        self.contains(position).then(|| self.gid(self.cell_at(position)))
    }

    /// The bounds of a cell, or `None` if the world has no such cell.
    pub fn cell_bounds(&self, gid: Gid) -> Option<Bounds> {
        self.cell(gid).map(|cell| self.bounds_of(cell))
    }

    /// A cell and those of its eight neighbours that exist, in rising order, or `None` if the world
    /// has no such cell.
    pub fn nine_grid(&self, gid: Gid) -> Option<impl Iterator<Item = Gid> + use<>> {
        let Area { rows, columns } = self.around(self.cell(gid)?, 1);
        let cells_x = self.cells_x();
        Some(
            rows.flat_map(move |row| {
                columns.clone().map(move |column| Gid(row * cells_x + column))
            }),
        )
    }

    #[inline]
    pub(crate) fn contains(&self, at: Position) -> bool {
        self.x.span().contains(&at.x) && self.y.span().contains(&at.y)
    }

    pub(crate) fn clamp(&self, at: Position) -> Position {
        Position::new(self.x.clamp(at.x), self.y.clamp(at.y))
    }

    /// The cell that holds `at`, or the nearest one.
    #[inline]
    pub(crate) fn cell_at(&self, at: Position) -> Cell {
        Cell { row: self.y.index(at.y), column: self.x.index(at.x) }
    }

    pub(crate) fn cell(&self, Gid(gid): Gid) -> Option<Cell> {
        Some(self.cell_of(Gid(gid))).filter(|cell| cell.row < self.cells_y())
    }

    /// The cell of a gid that the grid has.
    #[inline]
    pub(crate) fn cell_of(&self, Gid(gid): Gid) -> Cell {
        let row = ((u128::from(gid) * u128::from(self.rows_per_gid)) >> 63) as u32;
        Cell { row, column: gid - row * self.cells_x() }
    }

    #[inline]
    pub(crate) fn gid(&self, cell: Cell) -> Gid {
        Gid(cell.row * self.cells_x() + cell.column)
    }

    #[inline]
    pub(crate) fn bounds_of(&self, cell: Cell) -> Bounds {
        Bounds { x: self.x.bounds(cell.column), y: self.y.bounds(cell.row) }
    }

    pub(crate) fn centre(&self, cell: Cell) -> Position {
        Position::new(self.x.centre(cell.column), self.y.centre(cell.row))
    }

    pub(crate) fn shorter_side(&self) -> f32 {
        self.cell_width().min(self.cell_height())
    }

    /// The cells at most `reach` from `cell` on both axes.
    #[inline]
    pub(crate) fn around(&self, cell: Cell, reach: u32) -> Area {
        let span = |at: u32, cells: u32| {
            at.saturating_sub(reach)..at.saturating_add(reach).saturating_add(1).min(cells)
        };
        Area { rows: span(cell.row, self.cells_y()), columns: span(cell.column, self.cells_x()) }
    }

    /// The cells at most `reach` from one of an area's on both axes.
    pub(crate) fn widened(&self, Area { rows, columns }: &Area, reach: u32) -> Area {
        let first = self.around(Cell { row: rows.start, column: columns.start }, reach);
        let last = self.around(Cell { row: rows.end - 1, column: columns.end - 1 }, reach);
        Area {
            rows: first.rows.start..last.rows.end,
            columns: first.columns.start..last.columns.end,
        }
    }

    /// Holds all that views of `reach` cells can hold from within `region`, if members may stray `margin`
    /// from their cell.
    #[inline]
    pub(crate) fn region_in_view(&self, region: &Region, reach: u32, margin: f32) -> Region {
        self.region_of(&self.widened(&self.covering(region, margin), reach), margin)
    }

    /// The cells that can have a member in `region`, if members may stray `margin` from their cell.
    #[inline]
    pub(crate) fn covering(&self, region: &Region, margin: f32) -> Area {
        let Region { min, max } = region.grown(self.stray(margin));
        let first = self.cell_at(Position::new(min[0], min[1]));
        let last = self.cell_at(Position::new(max[0], max[1]));
        Area { rows: first.row..last.row + 1, columns: first.column..last.column + 1 }
    }

    /// Where the members of some cells can be, if they may stray `margin` from their cell.
    #[inline]
    pub(crate) fn region_of(&self, Area { rows, columns }: &Area, margin: f32) -> Region {
        let (left, right) =
            (self.x.bounds(columns.start).start, self.x.bounds(columns.end - 1).end);
        let (top, bottom) = (self.y.bounds(rows.start).start, self.y.bounds(rows.end - 1).end);
        Region::column(
            Position::new(left - margin, top - margin),
            Position::new(right + margin, bottom + margin),
        )
    }

    /// `margin`, plus the most that rounding adds to it at any edge.
    fn stray(&self, margin: f32) -> f32 {
        let Bounds { x, y } = self.bounds();
        let largest = x.start.abs().max(x.end.abs()).max(y.start.abs()).max(y.end.abs());
        margin + 2.0 * (largest + margin) * f32::EPSILON
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (width, height) = (self.cell_width(), self.cell_height());
        let (columns, rows) = (self.cells_x(), self.cells_y());
        write!(f, "{} in {columns} × {rows} cells of {width} × {height}", self.bounds())
    }
}

impl fmt::Debug for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Grid({self})")
    }
}
