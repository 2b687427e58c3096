//! How far the members of a cell can go and remain its members.

use super::{area::Cell, axis::Axis, grid::Grid, position::Position};

/// Each column's and each row's bounds, widened by the cell margin and cut off at the world's edge.
pub(crate) struct CellMargins {
    columns: Vec<Span>,
    rows: Vec<Span>,
}

/// A half-open range of coordinates, as [`ordinal`]s. Every move is tested against two, and this takes
/// one comparison of integers where floats would take two slower ones.
struct Span {
    start: u32,
    len: u32,
}

/// A float's place among all floats. NaNs lie beyond the infinities.
#[inline(always)]
fn ordinal(coordinate: f32) -> u32 {
    let bits = coordinate.to_bits();
    bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
}

impl Span {
    fn new(start: f32, end: f32) -> Self {
        // The two zeros are equal, so a bound at either lies before both.
        let [start, end] = [start, end].map(|it| ordinal(if it == 0.0 { -0.0 } else { it }));
        Self { start, len: end.saturating_sub(start) }
    }

    #[inline(always)]
    fn contains(&self, coordinate: f32) -> bool {
        ordinal(coordinate).wrapping_sub(self.start) < self.len
    }
}

impl CellMargins {
    pub fn new(grid: &Grid, margin: f32) -> Self {
        let widen = |axis: &Axis| {
            let (world, cells) = (axis.span(), (0..axis.cells()).map(|index| axis.bounds(index)));
            let widened = cells.map(|cell| {
                Span::new(
                    (cell.start - margin).max(world.start),
                    (cell.end + margin).min(world.end),
                )
            });
            widened.collect()
        };
        Self { columns: widen(&grid.x), rows: widen(&grid.y) }
    }

    /// [`Self::keeps`] for a loop, which can then keep it in registers.
    #[inline(always)]
    pub fn keeper(&self) -> impl Fn(Cell, Position) -> bool {
        let (columns, rows) = (&self.columns[..], &self.rows[..]);
        move |cell, at| {
            let bounds = columns.get(cell.column as usize).zip(rows.get(cell.row as usize));
            bounds.is_some_and(|(x, y)| x.contains(at.x) && y.contains(at.y))
        }
    }

    /// Whether a member of `cell` that moves to `at` stays one. If so, both are in the world.
    #[inline(always)]
    pub fn keeps(&self, cell: Cell, at: Position) -> bool {
        self.keeper()(cell, at)
    }
}
