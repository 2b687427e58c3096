//! Something for each site that is in use, by a number that stays the same for as long as it is.

use super::atlas::{Atlas, STRIP_CELLS, StripKey};
use crate::{
    collections::bits::ones,
    geometry::{Area, Site},
};
use std::ops::{Index, IndexMut};

#[derive(Default)]
struct Strip {
    /// A bit for each cell that is open.
    open: u32,
    numbers: [u32; STRIP_CELLS],
}

#[derive(Default)]
pub(super) struct Sites<T> {
    /// By number. One that is closed keeps what it had, for the next.
    pub all: Vec<(Site, T)>,
    /// Set whenever a number is given to a site.
    pub has_opened: bool,
    strips: Atlas<Strip>,
    vacant: Vec<u32>,
}

impl<T: Default> Sites<T> {
    #[inline(always)]
    pub fn find(&self, site: Site) -> Option<u32> {
        let (key, cell) = StripKey::of(site);
        self.strips.get(key).filter(|it| it.open >> cell & 1 == 1).map(|it| it.numbers[cell])
    }

    #[inline(always)]
    pub fn site(&self, number: u32) -> Site {
        self.all[number as usize].0
    }

    #[inline]
    pub fn find_or_open(&mut self, site: Site) -> u32 {
        let (key, cell) = StripKey::of(site);
        let (_, Strip { open, numbers }) = self.strips.get_or_add(key);
        if *open >> cell & 1 == 0 {
            (*open, self.has_opened) = (*open | 1 << cell, true);
            numbers[cell] = self.vacant.pop().unwrap_or_else(|| {
                self.all.push((site, T::default()));
                self.all.len() as u32 - 1
            });
            self.all[numbers[cell] as usize].0 = site;
        }
        numbers[cell]
    }

    pub fn close(&mut self, number: u32) {
        let (key, cell) = StripKey::of(self.site(number));
        let (_, strip) = self.strips.get_or_add(key);
        strip.open &= !(1 << cell);
        if strip.open == 0 {
            self.strips.remove(key);
        }
        self.vacant.push(number);
    }

    /// Shows `found` the numbers of the open sites of an area, at a cost of at most all that there are.
    #[inline(always)]
    pub fn visit(&self, space: u32, area: &Area, mut found: impl FnMut(u32)) {
        self.strips.visit(
            space,
            area,
            #[inline(always)]
            |strip, cells| {
                for cell in ones(u64::from(strip.open) & ((1 << cells.end) - (1 << cells.start))) {
                    found(strip.numbers[cell as usize % STRIP_CELLS]);
                }
            },
        );
    }
}

impl<T> Index<u32> for Sites<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, number: u32) -> &T {
        &self.all[number as usize].1
    }
}

impl<T> IndexMut<u32> for Sites<T> {
    #[inline(always)]
    fn index_mut(&mut self, number: u32) -> &mut T {
        &mut self.all[number as usize].1
    }
}
