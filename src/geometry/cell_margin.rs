//! How far the members of a cell can go and remain its members.

use super::{area::Cell, axis::Axis, grid::Grid, position::Position};
use std::ops::Range;

/// Each column's and each row's bounds, widened by the cell margin and cut off at the world's edge.
pub(crate) struct CellMargins {
    columns: Vec<Range<f32>>,
    rows: Vec<Range<f32>>,
}

impl CellMargins {
    pub fn new(grid: &Grid, margin: f32) -> Self {
        let widen = |axis: &Axis| {
            let world = axis.span();
            let widened = |cell: Range<f32>| {
                (cell.start - margin).max(world.start)..(cell.end + margin).min(world.end)
            };
            (0..axis.cells()).map(|index| widened(axis.bounds(index))).collect()
        };
        Self { columns: widen(&grid.x), rows: widen(&grid.y) }
    }

    /// [`Self::keeps`] for a loop, which can then keep it in registers.
    #[inline(always)]
    pub fn keeper(&self) -> impl Fn(Cell, Position) -> bool {
        let (columns, rows) = (&self.columns[..], &self.rows[..]);
        move |cell, at| {
            let bounds = columns.get(cell.column as usize).zip(rows.get(cell.row as usize));
            bounds.is_some_and(|(x, y)| {
                (x.start <= at.x) & (y.start <= at.y) & (at.x < x.end) & (at.y < y.end)
            })
        }
    }

    /// Whether a member of `cell` that moves to `at` stays one. If so, both are in the world.
    #[inline(always)]
    pub fn keeps(&self, cell: Cell, at: Position) -> bool {
        self.keeper()(cell, at)
    }
}
