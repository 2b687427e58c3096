//! Which band owns which rows.

use crate::geometry::Rows;

/// The rows of a grid, cut into bands of at least one row each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Borders {
    /// Strictly rising, from 0 to the number of rows.
    cuts: Vec<u32>,
}

impl Borders {
    pub fn even(rows: u32, bands: usize) -> Self {
        let cut = |band| (u64::from(rows) * band as u64 / bands as u64) as u32;
        Self { cuts: (0..=bands).map(cut).collect() }
    }

    /// The borders nearest to `wanted`, the first row of each band but the first, that leave every
    /// band a row.
    pub fn moved_to(&self, wanted: impl IntoIterator<Item = u32>) -> Self {
        let (bands, mut cuts) = (self.bands(), self.cuts.clone());
        for (band, first_row) in (1..bands).zip(wanted) {
            cuts[band] = first_row;
        }
        for band in 1..bands {
            let highest = cuts[bands] - (bands - band) as u32;
            cuts[band] = cuts[band].clamp(cuts[band - 1] + 1, highest);
        }
        Self { cuts }
    }

    pub fn bands(&self) -> usize {
        self.cuts.len() - 1
    }

    pub fn rows(&self, band: usize) -> Rows {
        self.cuts[band]..self.cuts[band + 1]
    }

    /// Each band's rows.
    #[inline]
    pub fn all(&self) -> impl Iterator<Item = Rows> {
        self.cuts.windows(2).map(|cuts| cuts[0]..cuts[1])
    }

    /// The first row of each band but the first.
    pub fn inner(&self) -> &[u32] {
        &self.cuts[1..self.bands()]
    }

    #[inline]
    pub fn owner(&self, row: u32) -> usize {
        self.inner().partition_point(|&cut| cut <= row)
    }

    /// The bands that own any of `rows`.
    pub fn owners(&self, rows: &Rows) -> std::ops::Range<usize> {
        if rows.is_empty() { 0..0 } else { self.owner(rows.start)..self.owner(rows.end - 1) + 1 }
    }
}
