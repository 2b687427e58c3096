//! Which band owns which cells.

use crate::{
    geometry::{Area, Bounds, Cell, Gid, Grid, Position, Region, Rows},
    model::rules::Rules,
    world::{Flags, Slot, Tile, World},
};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A band keeps its cells in strips of this many along a row, and a strip has one owner.
pub(crate) const STRIP_WIDTH: u32 = 16;

/// A place in the order that bands are runs of: by space, then by gid, and then within the cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Key {
    cell: u64,
    /// A cell is 256 rows of 256 parts, so that several bands can share a crowd in one.
    part: u16,
}

impl Key {
    pub const END: Self = Self { cell: u64::MAX, part: u16::MAX };

    /// Where a cell begins.
    #[inline(always)]
    pub fn new(space: u32, gid: Gid) -> Self {
        Self { cell: u64::from(space) << 32 | u64::from(gid.0), part: 0 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// Where each band but the first begins.
    pub borders: Vec<Key>,
    /// Without this, every space is cut where space 0 is.
    heeds_spaces: bool,
}

impl Layout {
    /// Gives each band about as many rows of space 0.
    pub fn even(grid: &Grid, bands: usize, heeds_spaces: bool) -> Self {
        let first_row =
            |band| (band as u64 * u64::from(grid.cells_y())).div_ceil(bands as u64) as u32;
        let borders =
            (1..bands).map(|band| Key::new(0, Gid(first_row(band) * grid.cells_x()))).collect();
        Self { borders, heeds_spaces }
    }

    pub fn with_borders(&self, borders: Vec<Key>) -> Self {
        Self { borders, ..*self }
    }

    pub fn bands(&self) -> usize {
        self.borders.len() + 1
    }

    #[inline(always)]
    pub fn key(&self, space: u32, gid: Gid) -> Key {
        Key::new(if self.heeds_spaces { space } else { 0 }, gid)
    }

    /// The key of the strip that a cell is in.
    #[inline(always)]
    pub fn strip_key(&self, space: u32, gid: Gid, grid: &Grid) -> Key {
        self.key(space, Gid(gid.0 - grid.cell_of(gid).column % STRIP_WIDTH))
    }

    /// The key of a point in a tile. Instances have the same tiles, so the point's row goes by the space,
    /// which spreads them over the bands even if those don't heed spaces.
    pub fn tile_key(
        &self,
        &Tile { region: Region { min, max }, space, .. }: &Tile,
        grid: &Grid,
    ) -> Key {
        // A hash of the space, from 0 to 1. It is one half for space 0.
        let share = (space.wrapping_mul(0x9E37_79B9) ^ 1 << 31) as f32 / 2_f32.powi(32);
        let at = Position::new(min[0].midpoint(max[0]), min[1] + share * (max[1] - min[1]));
        let cell = grid.cell_at(at);
        let Bounds { x, y } = grid.bounds_of(cell);
        let part =
            |at: f32, side: Range<f32>| (256.0 * (at - side.start) / (side.end - side.start)) as u8;
        Key {
            part: u16::from_be_bytes([part(at.y, y), part(at.x, x)]),
            ..self.key(space, grid.gid(cell))
        }
    }

    /// The keys from which to which those of the tiles and strips in a region of a space can be.
    #[inline]
    pub fn span(&self, space: u32, region: &Region, rules: &Rules) -> [Key; 2] {
        let (grid, Area { rows, columns }) =
            (&rules.grid, rules.grid.covering(region, rules.view.cell_margin));
        let first = grid.gid(Cell { row: rows.start, column: columns.start });
        let last = grid.gid(Cell { row: rows.end - 1, column: columns.end - 1 });
        [self.strip_key(space, first, grid), Key { part: u16::MAX, ..self.key(space, last) }]
    }

    /// The key that says which band works out what an entity sees: that of its strip if it reads the
    /// cells, and otherwise that of its tile.
    #[inline]
    pub fn key_of(&self, world: &World, slot: Slot) -> Key {
        let (grid, body) = (&world.rules().grid, world.latest_body(slot));
        match body.has(Flags::READS_CELLS) || !world.now.body(slot).is_present() {
            true => self.strip_key(body.space, body.gid, grid),
            false => self.tile_key(&world.tiles[body.address.tile()], grid),
        }
    }

    #[inline(always)]
    pub fn owner(&self, key: Key) -> usize {
        self.borders.partition_point(|&border| border <= key)
    }

    pub fn keys(&self, band: usize) -> Range<Key> {
        let start = band.checked_sub(1).map_or(Key::default(), |before| self.borders[before]);
        start..self.borders.get(band).copied().unwrap_or(Key::END)
    }

    /// The rows of space 0 that begin in a band.
    pub fn rows(&self, band: usize, grid: &Grid) -> Rows {
        let first_row = |key: Key| {
            key.cell
                .saturating_add(u64::from(key.part > 0))
                .div_ceil(grid.cells_x().into())
                .min(grid.cells_y().into()) as u32
        };
        let keys = self.keys(band);
        first_row(keys.start)..first_row(keys.end)
    }
}
