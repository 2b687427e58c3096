//! Which layers there are in each tile, in each square of 4 by 4 tiles, and so on up to the whole map.
//! A search for the nearest passes over empty land and other layers in a few steps.

use crate::{
    collections::buffers::Map,
    geometry::{Cell, Site},
};

/// The layers as bits, and [`ANYONE`].
pub(in crate::band) type Presence = u64;

/// Set whatever the layers.
pub(in crate::band) const ANYONE: Presence = 1 << 32;

/// A tile is a square of level 0.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::band) struct Square {
    pub level: u32,
    pub site: Site,
}

impl Square {
    /// Its first tile, and the one past its last on both axes.
    pub fn corners(self) -> [Cell; 2] {
        let Cell { row, column } = self.site.cell;
        [0, 1].map(|far| Cell {
            row: (row + far) << (2 * self.level),
            column: (column + far) << (2 * self.level),
        })
    }
}

pub(in crate::band) struct Pyramid {
    top_level: u32,
    /// For each square that has anyone in it: what its parts have, row by row.
    squares: Map<Square, [Presence; 16]>,
}

impl Pyramid {
    pub fn new(last_tile: Cell) -> Self {
        let top_level = (last_tile.row | last_tile.column | 1).ilog2() / 2 + 1;
        Self { top_level, squares: Map::default() }
    }

    pub fn set(&mut self, Site { space, mut cell }: Site, mut presence: Presence) {
        for level in 1..=self.top_level {
            let part = (cell.row % 4 * 4 + cell.column % 4) as usize;
            cell = Cell { row: cell.row / 4, column: cell.column / 4 };
            let square = Square { level, site: Site { space, cell } };
            let parts = self.squares.entry(square).or_default();
            parts[part] = presence;
            presence = parts.iter().fold(0, |all, part| all | part);
            if presence == 0 {
                self.squares.remove(&square);
            }
        }
    }

    pub fn top(&self, space: u32) -> Square {
        Square { level: self.top_level, site: Site { space, cell: Cell::default() } }
    }

    /// Those of a square's parts that have any of `wanted`.
    #[inline]
    pub fn parts(&self, square: Square, wanted: Presence) -> impl Iterator<Item = Square> {
        let Site { space, cell: Cell { row, column } } = square.site;
        let parts = (0..).zip(self.squares.get(&square).into_iter().flatten());
        parts.filter(move |&(_, presence)| presence & wanted != 0).map(move |(part, _)| {
            let cell = Cell { row: 4 * row + part / 4, column: 4 * column + part % 4 };
            Square { level: square.level - 1, site: Site { space, cell } }
        })
    }
}
