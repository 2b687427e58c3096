//! How far the members of a cell can go and remain its members.

use super::{
    area::Cell,
    axis::Axis,
    grid::Grid,
    position::{Point, Position},
    region::Region,
};

/// Each column's and each row's bounds, widened by the cell margin and cut off at the world's edge.
#[derive(Clone)]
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

    /// Whether a member of `cell` that moves to `at` stays one. If so, `at` is in the world.
    #[inline(always)]
    pub fn keeps(&self, cell: Cell, at: Position) -> bool {
        self.region(cell).holds_below_max(Point { at, z: 0.0 })
    }

    /// The points that it [keeps](Self::keeps) in a cell, at any finite height.
    #[inline(always)]
    pub fn region(&self, cell: Cell) -> Region {
        let ([left, right], [top, bottom]) =
            (self.columns[cell.column as usize], self.rows[cell.row as usize]);
        Region { min: [left, top, f32::MIN], max: [right, bottom, f32::INFINITY] }
    }
}
