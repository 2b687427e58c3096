//! How far the members of a cell can go and remain its members.

use super::{area::Cell, axis::Axis, grid::Grid, position::Position};
use fearless_simd::{Level, dispatch, f32x4, prelude::*};

/// Each column's and each row's bounds, widened by the cell margin and cut off at the world's edge.
pub(crate) struct CellMargins {
    columns: Vec<Span>,
    rows: Vec<Span>,
}

/// The start and the end of a half-open range of coordinates.
type Span = [f32; 2];

impl CellMargins {
    pub fn new(grid: &Grid, margin: f32) -> Self {
        let widen = |axis: &Axis| {
            let (world, cells) = (axis.span(), (0..axis.cells()).map(|index| axis.bounds(index)));
            cells
                .map(|it| [(it.start - margin).max(world.start), (it.end + margin).min(world.end)])
                .collect()
        };
        Self { columns: widen(&grid.x), rows: widen(&grid.y) }
    }

    /// [`Self::keeps`] for a loop, which can then keep it in registers.
    #[inline(always)]
    pub fn keeper(&self) -> impl Fn(Cell, Position) -> bool {
        let (columns, rows) = (&self.columns[..], &self.rows[..]);
        move |cell, at| {
            let bounds = columns.get(cell.column as usize).zip(rows.get(cell.row as usize));
            bounds.is_some_and(|(&[left, right], &[top, bottom])| {
                // Every move takes this test, so its four comparisons are one.
                dispatch!(Level::baseline(), simd => {
                    let bounds = f32x4::load_array(simd, [left, right, top, bottom]);
                    let has_reached = bounds.simd_le(f32x4::load_array(simd, [at.x, at.x, at.y, at.y]));
                    has_reached.to_bitmask() == 0b0101
                })
            })
        }
    }

    /// Whether a member of `cell` that moves to `at` stays one. If so, both are in the world.
    #[inline(always)]
    pub fn keeps(&self, cell: Cell, at: Position) -> bool {
        self.keeper()(cell, at)
    }
}
