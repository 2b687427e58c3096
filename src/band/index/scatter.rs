//! A few items by site, for one tick.

use super::atlas::{Atlas, STRIP_CELLS, StripKey};
use crate::{
    collections::buffers::recycle,
    geometry::{Area, Site},
};

pub(in crate::band) struct Scatter<T> {
    /// By site.
    sorted: Vec<T>,
    /// The place of each cell's first, and then the strip's end.
    starts: Atlas<[u32; STRIP_CELLS + 1]>,
    /// With the places of their strips, and of their cells in those.
    unsorted: Vec<(T, u32, u32)>,
    order: Vec<(StripKey, u32)>,
}

impl<T> Default for Scatter<T> {
    fn default() -> Self {
        Self {
            sorted: Vec::new(),
            starts: Atlas::default(),
            unsorted: Vec::new(),
            order: Vec::new(),
        }
    }
}

impl<T: Copy> Scatter<T> {
    pub fn clear(&mut self) {
        recycle(&mut self.sorted);
        recycle(&mut self.unsorted);
        self.starts.clear();
    }

    pub fn refill(&mut self, items: impl Iterator<Item = (Site, T)>) {
        self.clear();
        items.for_each(|(site, item)| self.push(site, item));
        self.sort();
    }

    /// [`Self::sort`] comes after the last of these.
    #[inline(always)]
    pub fn push(&mut self, site: Site, item: T) {
        let (key, cell) = StripKey::of(site);
        let (strip, counts) = self.starts.get_or_add(key);
        counts[cell] += 1;
        self.unsorted.push((item, strip, cell as u32));
    }

    /// A counting sort.
    pub fn sort(&mut self) {
        let (strips, mut end) = (&mut self.starts.strips, 0);
        self.order.extend(strips.iter().map(|(key, _)| *key).zip(0..));
        self.order.sort_unstable();
        for (_, strip) in self.order.drain(..) {
            for start in &mut strips[strip as usize].1 {
                end += *start;
                *start = end;
            }
        }
        self.sorted.extend(self.unsorted.iter().map(|&(item, ..)| item));
        for &(item, strip, cell) in &self.unsorted {
            let start = &mut self.starts.strips[strip as usize].1[cell as usize];
            *start -= 1;
            self.sorted[*start as usize] = item;
        }
    }

    pub fn all(&self) -> &[T] {
        &self.sorted
    }

    /// For a new order among those of one site.
    pub fn all_mut(&mut self) -> &mut [T] {
        &mut self.sorted
    }

    #[inline(always)]
    pub fn visit(&self, space: u32, area: &Area, mut found: impl FnMut(&T)) {
        self.starts.visit(
            space,
            area,
            #[inline(always)]
            |starts, cells| {
                for item in &self.sorted[starts[cells.start] as usize..starts[cells.end] as usize] {
                    found(item);
                }
            },
        );
    }
}
