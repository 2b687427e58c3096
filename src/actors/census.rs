//! How many entities each row, each band and each space had at the last tick.

use super::{directory::Directory, router::Router};
use crate::{
    band::protocol::{Site, Slot},
    buffers::Map,
};
use std::collections::hash_map::Entry;

#[derive(Default)]
pub(super) struct Census {
    /// A folded space counts in its home row.
    rows: Vec<u32>,
    bands: Vec<usize>,
    /// The occupied ones, but for 0.
    spaces: Map<u32, usize>,
}

impl Census {
    pub fn new(directory: &Directory, router: &Router) -> Self {
        let rows = vec![0; directory.rules.grid.cells_y() as usize];
        let mut census = Self { rows, ..Self::default() };
        let slots = 0..directory.table.rows().len() as Slot;
        for old in slots.filter_map(|slot| directory.record(slot).old) {
            let site = directory.site(&old);
            census.rows[router.folds.row_of(site) as usize] += 1;
            census.change_space(0, site.space);
        }
        census.recount_bands(router);
        census
    }

    pub fn of_row(&self, row: u32) -> usize {
        self.rows[row as usize] as usize
    }

    pub fn of_band(&self, band: usize) -> usize {
        self.bands[band]
    }

    pub fn of_spaces(&self) -> &Map<u32, usize> {
        &self.spaces
    }

    pub fn total(&self) -> usize {
        self.bands.iter().sum()
    }

    pub fn recount_bands(&mut self, router: &Router) {
        let count = |band| router.borders.rows(band).map(|row| self.of_row(row)).sum();
        self.bands = router.bands().map(count).collect();
    }

    /// Takes in the jumps of a tick, and returns how many of them went from one band to another.
    pub fn count_jumps(&mut self, directory: &Directory, router: &Router) -> u64 {
        let mut handovers = 0;
        for pending in &directory.pending {
            let sites = [pending.old, pending.sent.and_then(|sent| sent.new)]
                .map(|state| state.map(|state| directory.site(&state)));
            let [from, to] = sites.map(|site| site.map_or(0, |site: Site| site.space));
            self.change_space(from, to);
            let [old, new] = sites.map(|site| site.map(|site| router.folds.row_of(site)));
            let owner = |row| router.borders.owner(row);
            if let Some(row) = old {
                self.rows[row as usize] -= 1;
                self.bands[owner(row)] -= 1;
            }
            if let Some(row) = new {
                self.rows[row as usize] += 1;
                self.bands[owner(row)] += 1;
            }
            handovers += u64::from(old.zip(new).is_some_and(|(old, new)| owner(old) != owner(new)));
        }
        if self.spaces.capacity() > 8 * self.spaces.len() + 1024 {
            self.spaces.shrink_to(2 * self.spaces.len());
        }
        handovers
    }

    /// Being in no space counts as being in 0.
    #[inline]
    fn change_space(&mut self, from: u32, to: u32) {
        if from != to && to != 0 {
            *self.spaces.entry(to).or_default() += 1;
        }
        if from != to
            && let Entry::Occupied(mut members) = self.spaces.entry(from)
        {
            *members.get_mut() -= 1;
            if *members.get() == 0 {
                members.remove();
            }
        }
    }
}
