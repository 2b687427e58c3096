//! What a band tells the balancer of a tick.

use crate::{collections::buffers, geometry::Cell};
use serde::{Deserialize, Serialize};

/// A meter remembers where it has put this many loads.
const RECENT_LOADS: u32 = 1024;

/// What a band did in a tick, in no unit: only a load's share of the total counts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Work {
    pub total: u64,
    /// For the spaces that are cut. A row or cell may come more than once.
    pub loads: Vec<Load>,
}

/// The work in a cell of a [fine row](FineRows), or else in the row that the cell begins.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Load {
    pub cell: Cell,
    pub work: u64,
}

/// The rows whose work is told cell by cell, so that a border can lie within them. Rows that are 64
/// apart share a bit, which does no harm.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct FineRows(u64);

impl FineRows {
    pub fn with(self, row: u32) -> Self {
        Self(self.0 | 1 << (row % u64::BITS))
    }

    #[inline]
    pub fn contains(self, row: u32) -> bool {
        self.0 >> (row % u64::BITS) & 1 != 0
    }
}

/// Adds up a tick's work.
#[derive(Default)]
pub(crate) struct WorkMeter {
    pub fine_rows: FineRows,
    /// By a hash of a load's cell: its place, unless another has come since.
    places: Vec<u32>,
}

impl WorkMeter {
    /// `cell` is `None` in a space that is not cut.
    #[inline(always)]
    pub fn add(&mut self, cell: Option<Cell>, work: usize, Work { total, loads }: &mut Work) {
        let work = work as u64;
        *total += work;
        if let Some(Cell { row, column }) = cell {
            let cell = Cell { row, column: column * u32::from(self.fine_rows.contains(row)) };
            let hash = row.wrapping_add(cell.column.wrapping_mul(37)) % RECENT_LOADS;
            let place = buffers::entry(&mut self.places, hash as usize, 0);
            match loads.get_mut(*place as usize).filter(|known| known.cell == cell) {
                Some(known) => known.work += work,
                None => {
                    *place = loads.len() as u32;
                    loads.push(Load { cell, work });
                }
            }
        }
    }
}
