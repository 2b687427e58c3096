//! A few items by site, for one tick.

use crate::{
    collections::buffers::{Map, recycle, recycle_map},
    geometry::{Area, Site},
};
use std::ops::Range;

pub(in crate::band) struct Scatter<T> {
    sorted: Vec<(Site, T)>,
    /// In step with `sorted`.
    columns: Vec<u32>,
    /// By space and row.
    rows: Map<u64, Range<u32>>,
}

impl<T> Default for Scatter<T> {
    fn default() -> Self {
        Self { sorted: Vec::new(), columns: Vec::new(), rows: Map::default() }
    }
}

#[inline(always)]
fn key(space: u32, row: u32) -> u64 {
    u64::from(space) << 32 | u64::from(row)
}

impl<T> Scatter<T> {
    pub fn clear(&mut self) {
        recycle(&mut self.sorted);
        recycle(&mut self.columns);
        recycle_map(&mut self.rows);
    }

    /// [`Self::sort`] comes after the last of these.
    #[inline]
    pub fn push(&mut self, site: Site, item: T) {
        self.sorted.push((site, item));
    }

    pub fn sort(&mut self) {
        let row_of = |(site, _): &(Site, T)| key(site.space, site.cell.row);
        self.sorted
            .sort_unstable_by_key(|it| u128::from(row_of(it)) << 32 | u128::from(it.0.cell.column));
        self.columns.extend(self.sorted.iter().map(|(site, _)| site.cell.column));
        let mut start = 0;
        for row in self.sorted.chunk_by(|a, b| row_of(a) == row_of(b)) {
            self.rows.insert(row_of(&row[0]), start..start + row.len() as u32);
            start += row.len() as u32;
        }
    }

    #[inline(always)]
    pub fn visit_row(&self, space: u32, row: u32, columns: &Range<u32>, mut found: impl FnMut(&T)) {
        let Some(run) = self.rows.get(&key(space, row)) else { return };
        let run = run.start as usize..run.end as usize;
        let mut place =
            run.start + self.columns[run.clone()].partition_point(|&it| it < columns.start);
        while place < run.end && self.columns[place] < columns.end {
            found(&self.sorted[place].1);
            place += 1;
        }
    }

    /// At a cost of at most all that there are.
    #[inline(always)]
    pub fn visit(&self, space: u32, area: &Area, mut found: impl FnMut(&T)) {
        if self.sorted.len() <= 2 * area.rows.len() {
            let inside =
                self.sorted.iter().filter(|it| it.0.space == space && area.contains(it.0.cell));
            inside.for_each(|(_, item)| found(item));
        } else {
            area.rows.clone().for_each(|row| self.visit_row(space, row, &area.columns, &mut found));
        }
    }
}

impl<T> FromIterator<(Site, T)> for Scatter<T> {
    fn from_iter<I: IntoIterator<Item = (Site, T)>>(items: I) -> Self {
        let mut scatter = Self { sorted: items.into_iter().collect(), ..Self::default() };
        scatter.sort();
        scatter
    }
}
