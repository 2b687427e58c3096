//! How many entities each row and each band had at the last tick.

use super::directory::Directory;
use crate::{band::protocol::Slot, grid::Borders};

#[derive(Default)]
pub(super) struct Census {
    rows: Vec<u32>,
    bands: Vec<usize>,
}

impl Census {
    pub fn new(directory: &Directory, borders: &Borders) -> Self {
        let mut census =
            Self { rows: vec![0; directory.rules.grid.cells_y() as usize], bands: Vec::new() };
        for old in
            (0..directory.table.rows().len() as Slot).filter_map(|slot| directory.record(slot).old)
        {
            census.rows[old.cell.row as usize] += 1;
        }
        census.recount_bands(borders);
        census
    }

    pub fn of_row(&self, row: u32) -> usize {
        self.rows[row as usize] as usize
    }

    pub fn of_band(&self, band: usize) -> usize {
        self.bands[band]
    }

    pub fn total(&self) -> usize {
        self.bands.iter().sum()
    }

    pub fn recount_bands(&mut self, borders: &Borders) {
        self.bands = (0..borders.bands())
            .map(|band| borders.rows(band).map(|row| self.of_row(row)).sum())
            .collect();
    }

    /// Takes in the jumps of a tick, and returns how many of them went from one band to another.
    pub fn count_jumps(&mut self, directory: &Directory, borders: &Borders) -> u64 {
        let mut handovers = 0;
        for pending in &directory.pending {
            let [old, new] = [pending.old, pending.sent.and_then(|sent| sent.new)]
                .map(|state| state.map(|state| state.cell.row));
            if let Some(row) = old {
                self.rows[row as usize] -= 1;
                self.bands[borders.owner(row)] -= 1;
            }
            if let Some(row) = new {
                self.rows[row as usize] += 1;
                self.bands[borders.owner(row)] += 1;
            }
            handovers += u64::from(
                old.zip(new).is_some_and(|(old, new)| borders.owner(old) != borders.owner(new)),
            );
        }
        handovers
    }
}
