//! Which band owns which cells.

use crate::{
    geometry::{Gid, Grid, Rows},
    world::{Body, Flags},
};
use serde::{Deserialize, Serialize};

/// A band keeps its cells in strips of this many along a row, and a strip has one owner.
pub(super) const STRIP_WIDTH: u32 = 16;

/// A cell's place in the order that bands are runs of: by space, and then by gid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Key(u64);

impl Key {
    pub const END: Self = Self(u64::MAX);

    #[inline(always)]
    pub fn new(space: u32, gid: Gid) -> Self {
        Self(u64::from(space) << 32 | u64::from(gid.0))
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

    /// The key that says which band works out what an entity sees.
    #[inline(always)]
    pub fn key_of(&self, body: &Body, grid: &Grid) -> Key {
        match body.has(Flags::READS_CELLS) {
            true => self.strip_key(body.space, body.gid, grid),
            false => self.key(body.space, body.gid),
        }
    }

    #[inline(always)]
    pub fn owner(&self, key: Key) -> usize {
        self.borders.partition_point(|&border| border <= key)
    }

    pub fn keys(&self, band: usize) -> std::ops::Range<Key> {
        let start = band.checked_sub(1).map_or(Key::default(), |before| self.borders[before]);
        start..self.borders.get(band).copied().unwrap_or(Key::END)
    }

    /// The rows of space 0 that begin in a band.
    pub fn rows(&self, band: usize, grid: &Grid) -> Rows {
        let first_row =
            |key: Key| key.0.div_ceil(grid.cells_x().into()).min(grid.cells_y().into()) as u32;
        let keys = self.keys(band);
        first_row(keys.start)..first_row(keys.end)
    }
}
