//! A grid of a band's own choosing, which has nothing to do with the world's cells.

use crate::geometry::{Area, Bounds, Cell, Extent, Grid, Position};

/// No tile is a smaller share of the world's longer side.
const FINEST: f32 = 1.0 / 65_536.0;

pub(super) const MOST_STEPS: u32 = 1 << 22;

/// The whole part of `offset`, or one less if it has no other, from 0 to `last`, which is at most
/// [`MOST_STEPS`]. NaN, as infinity times zero is, gives 0.
#[inline(always)]
pub(super) fn step_at(offset: f32, last: u32) -> u32 {
    /// From here on floats have no fraction, and their low bits count.
    const WHOLE: f32 = (1 << 23) as f32;
    let (offset, last) = (if offset > 0.5 { offset - 0.5 } else { 0.0 }, last as i32 as f32);
    (if offset < last { offset } else { last } + WHOLE).to_bits() - WHOLE.to_bits()
}

#[derive(Clone, Copy)]
pub(in crate::band) struct Tiling {
    origin: Position,
    columns_per_unit: f32,
    rows_per_unit: f32,
    last: Cell,
}

impl Tiling {
    /// With tiles that are `aspect` times as wide as they are high. The height may be infinite.
    pub fn new(grid: &Grid, height: f32, aspect: f32) -> Self {
        let Bounds { x, y } = grid.bounds();
        let height = height.max(FINEST * (x.end - x.start).max(y.end - y.start));
        let endless = Self {
            origin: Position::new(x.start, y.start),
            columns_per_unit: (height * aspect).recip(),
            rows_per_unit: height.recip(),
            last: Cell { row: MOST_STEPS, column: MOST_STEPS },
        };
        Self { last: endless.tile_at(Position::new(x.end, y.end)), ..endless }
    }

    /// It never falls as a coordinate rises, so rounding can't put a position outside the
    /// [`Self::covering`] of an extent that holds it.
    #[inline(always)]
    pub fn tile_at(&self, at: Position) -> Cell {
        Cell {
            row: step_at((at.y - self.origin.y) * self.rows_per_unit, self.last.row),
            column: step_at((at.x - self.origin.x) * self.columns_per_unit, self.last.column),
        }
    }

    pub fn last(&self) -> Cell {
        self.last
    }

    /// Holds all positions of the tiles from the first of these up to the second, rounding included.
    pub fn between(&self, [first, end]: [Cell; 2]) -> Extent {
        let corner = |cell: Cell, beyond: f64| {
            let along = |origin: f32, index: u32, per_unit: f32| {
                (f64::from(origin) + (f64::from(index) + beyond) / f64::from(per_unit)) as f32
            };
            let x = along(self.origin.x, cell.column, self.columns_per_unit);
            Position::new(x, along(self.origin.y, cell.row, self.rows_per_unit))
        };
        Extent { min: corner(first, -0.03), max: corner(end, 0.03) }
    }

    #[inline(always)]
    pub fn covering(&self, Extent { min, max }: Extent) -> Area {
        let (low, high) = (self.tile_at(min), self.tile_at(max));
        Area { rows: low.row..high.row + 1, columns: low.column..high.column + 1 }
    }
}
