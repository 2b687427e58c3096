//! How a world is shared out among its bands.

use super::borders::Borders;
use crate::{
    collections::bits::{Bits, ones},
    geometry::{Area, Cell, Grid, Site},
};
use std::{collections::BTreeSet, ops::BitOr};

/// Some bands, in one word. Bands whose numbers differ by [`Self::WIDTH`] share a bit, which does
/// no harm: a band may hold more entities than it needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BandSet(pub u64);

impl BandSet {
    pub const WIDTH: usize = 64;

    #[inline]
    pub fn of(band: usize) -> Self {
        Self(1 << (band % Self::WIDTH))
    }

    #[inline]
    pub fn contains(self, band: usize) -> bool {
        self.0 & Self::of(band).0 != 0
    }

    #[inline]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Its members among the first `bands`.
    #[inline]
    pub fn iter(self, bands: usize) -> impl Iterator<Item = usize> {
        let (mut first, mut bits) = (0, ones(self.0));
        std::iter::from_fn(move || {
            let band = bits.next().or_else(|| {
                (first, bits) = (first + Self::WIDTH, ones(self.0));
                bits.next()
            });
            band.map(|bit| first + bit as usize).filter(|&band| band < bands)
        })
    }
}

impl BitOr for BandSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<usize> for BandSet {
    #[inline]
    fn from_iter<I: IntoIterator<Item = usize>>(bands: I) -> Self {
        bands.into_iter().map(Self::of).fold(Self::default(), Self::bitor)
    }
}

/// A space is either *cut* at the borders, or goes *whole* to one band. Instances tend to lie on
/// the same few rows, where no border could share them out.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layout {
    pub borders: Borders,
    /// The spaces that are cut, besides 0. `None` stands for all.
    pub cut: Option<BTreeSet<u32>>,
    /// By band: how many cells beyond its own it holds a copy of. See [`Profile::reach`](crate::sight::Profile::reach).
    pub reaches: Vec<u32>,
}

impl Layout {
    pub fn new(grid: &Grid, bands: usize, keeps_spaces_whole: bool) -> Self {
        let cut = (keeps_spaces_whole && bands > 1).then(BTreeSet::new);
        Self { borders: Borders::even(grid, bands), cut, reaches: vec![0; bands] }
    }

    pub fn bands(&self) -> usize {
        self.reaches.len()
    }

    /// The band that has all of a space, unless the space is cut.
    #[inline]
    pub fn home(&self, space: u32) -> Option<usize> {
        let is_whole = space != 0 && self.cut.as_ref().is_some_and(|cut| !cut.contains(&space));
        // The golden ratio spreads evenly spaced numbers evenly.
        let share = u64::from(space.wrapping_mul(0x9E37_79B9));
        is_whole.then(|| ((share * self.bands() as u64) >> 32) as usize)
    }

    #[inline]
    pub fn owner(&self, Site { space, cell }: Site) -> usize {
        self.home(space).unwrap_or_else(|| self.borders.owner(cell))
    }

    /// The rows, and a few more, in which the owners or holders of a space that both cut are not
    /// those of another layout.
    pub fn rows_unlike(&self, other: &Self) -> Bits {
        let (mut rows, end) = (Bits::default(), self.borders.rows(self.bands() - 1).end);
        let cuts = self.borders.inner().iter().zip(other.borders.inner());
        for (border, (ours, theirs)) in cuts.enumerate() {
            let reaches = [self, other].map(|it| [it.reaches[border], it.reaches[border + 1]]);
            if ours != theirs || reaches[0] != reaches[1] {
                let reach = reaches.into_iter().flatten().fold(0, u32::max) + 1;
                let (low, high) = (ours.min(theirs).row, ours.max(theirs).row);
                (low.saturating_sub(reach)..end.min(high + reach))
                    .for_each(|it| _ = rows.insert(it));
            }
        }
        rows
    }

    /// The bands that own any of an area of a space.
    pub fn owners(&self, space: u32, area: &Area) -> BandSet {
        if let Some(home) = self.home(space) {
            return BandSet::of(home);
        }
        self.borders
            .owners_of(&area.rows)
            .filter(|&band| self.borders.touches(band, area))
            .collect()
    }

    /// The bands [around](Self::around) two cells of a space that is cut, if those and their owners are the same.
    #[inline]
    pub fn around_both(&self, cells: [Cell; 2]) -> Option<BandSet> {
        let [from, to] = cells.map(|cell| Site { space: 0, cell });
        let around = self.around(to, 0);
        (self.owner(from) == self.owner(to) && self.around(from, 0) == around).then_some(around)
    }

    /// The bands whose watchers can have `site` in view, or are within `steps` cells of it.
    #[inline]
    pub fn around(&self, Site { space, cell }: Site, steps: u32) -> BandSet {
        if let Some(home) = self.home(space) {
            return BandSet::of(home);
        }
        let farthest = self.reaches.iter().copied().fold(steps, u32::max);
        let (bands, mut near) = (self.borders.owners_of(&Area::of(cell).grown(farthest).rows), 0);
        for (band, &reach) in bands.clone().zip(&self.reaches[bands]) {
            let is_near = self.borders.touches(band, &Area::of(cell).grown(reach.max(steps)));
            near |= BandSet::of(band).0 * u64::from(is_near);
        }
        BandSet(near)
    }
}
