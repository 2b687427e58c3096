//! Something for each strip of cells that is in use. It finds those of an area without looking at the rest.

use crate::{
    collections::buffers::{self, Map, recycle, recycle_map},
    geometry::{Area, Site},
};
use std::{
    hash::{Hash, Hasher},
    mem,
    ops::Range,
};

/// A strip is this many adjacent cells of a row, so that one look-up serves a row of a nine-grid.
pub(super) const STRIP_CELLS: usize = 16;
const WIDTH: u32 = STRIP_CELLS as u32;
const USUAL_ROWS: u32 = 1024;
const USUAL_STRIPS: u32 = 32;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct StripKey {
    space: u32,
    row: u32,
    index: u32,
}

impl StripKey {
    /// With the cell's place in the strip.
    #[inline(always)]
    pub fn of(Site { space, cell }: Site) -> (Self, usize) {
        (Self { space, row: cell.row, index: cell.column / WIDTH }, (cell.column % WIDTH) as usize)
    }

    /// Its place in [`Atlas::usual`], if it has one.
    #[inline(always)]
    fn usual(self) -> Option<usize> {
        let is_usual = self.space | (self.row / USUAL_ROWS) | (self.index / USUAL_STRIPS) == 0;
        is_usual.then(|| (self.row * USUAL_STRIPS + self.index) as usize)
    }
}

impl Hash for StripKey {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [space, row, index] = [self.space, self.row, self.index].map(u128::from);
        state.write_u128(space << 64 | row << 32 | index);
    }
}

#[derive(Default)]
pub(super) struct Atlas<T> {
    pub strips: Vec<(StripKey, T)>,
    /// Their places. Most worlds lie in the first rows and columns of space 0, which need no hashing.
    usual: Vec<u32>,
    others: Map<StripKey, u32>,
}

impl<T: Default> Atlas<T> {
    pub fn clear(&mut self) {
        self.strips.iter().filter_map(|(key, _)| key.usual()).for_each(|it| self.usual[it] = NONE);
        recycle(&mut self.strips);
        recycle_map(&mut self.others);
    }

    #[inline(always)]
    pub fn get(&self, key: StripKey) -> Option<&T> {
        let place = match key.usual() {
            Some(usual) => self.usual.get(usual),
            None => self.others.get(&key),
        };
        self.strips.get(*place? as usize).map(|(_, strip)| strip)
    }

    #[inline(always)]
    fn place_mut(&mut self, key: StripKey) -> &mut u32 {
        match key.usual() {
            Some(usual) => buffers::entry(&mut self.usual, usual, NONE),
            None => self.others.entry(key).or_insert(NONE),
        }
    }

    /// With its place among the strips.
    #[inline(always)]
    pub fn get_or_add(&mut self, key: StripKey) -> (u32, &mut T) {
        let (next, known) = (self.strips.len() as u32, self.place_mut(key));
        let place = next.min(*known);
        *known = place;
        if place == next {
            self.strips.push((key, T::default()));
        }
        (place, &mut self.strips[place as usize].1)
    }

    /// Of one that is there.
    pub fn remove(&mut self, key: StripKey) {
        let place = mem::replace(self.place_mut(key), NONE);
        self.others.remove(&key);
        self.strips.swap_remove(place as usize);
        if let Some(&(shifted, _)) = self.strips.get(place as usize) {
            *self.place_mut(shifted) = place;
        }
    }

    /// Shows `found` the strips of an area, each with the places of its cells that are in it. That
    /// costs at most all the strips that there are.
    #[inline(always)]
    pub fn visit<'a>(
        &'a self,
        space: u32,
        area: &Area,
        mut found: impl FnMut(&'a T, Range<usize>),
    ) {
        let Area { rows, columns } = area;
        if area.is_empty() {
            return;
        }
        let mut indexes = columns.start / WIDTH..columns.end.div_ceil(WIDTH);
        let is_vast = rows.len() * indexes.len() > self.strips.len().max(8);
        let mut keys = self.strips.iter().map(|(key, _)| key);
        // One loop for both ways, so that `found` is compiled once.
        while let Some((index, rows)) = match is_vast {
            true => keys
                .find(|key| key.space == space && rows.contains(&key.row))
                .map(|key| (key.index, key.row..key.row + 1)),
            false => indexes.next().map(|index| (index, rows.clone())),
        } {
            let place = |column: u32| column.saturating_sub(index * WIDTH).min(WIDTH) as usize;
            for row in rows {
                if let Some(strip) = self.get(StripKey { space, row, index }) {
                    found(strip, place(columns.start)..place(columns.end));
                }
            }
        }
    }
}
