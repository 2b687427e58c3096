//! Targets' coordinates, laid out for the kernel.

use super::store::Spot;
use crate::Position;
use fearless_simd::{f32x4, prelude::*};
use std::ops::Range;

/// The lanes of a vector.
pub(super) const WIDTH: usize = 8;

/// The coordinates of some targets: old x, old y, new x and new y. NaN where there is none to see.
#[derive(Default)]
pub(super) struct Columns {
    values: Vec<f32>,
    /// Where the first column starts, so that no load straddles two cache lines.
    start: usize,
    /// A multiple of [`WIDTH`].
    capacity: usize,
}

impl Columns {
    #[inline]
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    #[cold]
    pub fn grow(&mut self, capacity: usize) {
        let capacity = capacity.next_multiple_of(WIDTH);
        let values = vec![f32::NAN; 4 * capacity + WIDTH];
        let start = values.as_ptr().align_offset(size_of::<[f32; WIDTH]>()).min(WIDTH);
        let old = std::mem::replace(self, Self { values, start, capacity });
        let columns = old.vectors(old.capacity / WIDTH);
        for (to, from) in self.slices_mut(0..old.capacity).into_iter().zip(columns) {
            to.copy_from_slice(from.as_flattened());
        }
    }

    /// The first `count` vectors of each column.
    #[inline(always)]
    pub fn vectors(&self, count: usize) -> [&[[f32; WIDTH]]; 4] {
        let column = |place: usize| {
            &self.values[self.start + place * self.capacity..].as_chunks().0[..count]
        };
        [column(0), column(1), column(2), column(3)]
    }

    #[inline(always)]
    fn slices_mut(&mut self, lanes: Range<usize>) -> [&mut [f32]; 4] {
        let (old, new) = self.values[self.start..].split_at_mut(2 * self.capacity);
        let ((old_x, old_y), (new_x, new_y)) =
            (old.split_at_mut(self.capacity), new.split_at_mut(self.capacity));
        [
            &mut old_x[lanes.clone()],
            &mut old_y[lanes.clone()],
            &mut new_x[lanes.clone()],
            &mut new_y[lanes],
        ]
    }

    /// Overwrites the lanes from `first` on.
    #[inline(always)]
    pub fn set(&mut self, first: usize, spots: &[Spot]) {
        let [old_x, old_y, new_x, new_y] = self.slices_mut(first..first + spots.len());
        transpose(spots, old_x, old_y, new_x, new_y);
    }

    /// [`Self::set`] for whole vectors, with less ado.
    #[inline(always)]
    pub fn set_vectors<S: Simd>(&mut self, simd: S, first: usize, spots: &[[Spot; WIDTH]]) {
        let [old_x, old_y, new_x, new_y] = self.slices_mut(first..first + spots.len() * WIDTH);
        let fours = |column: &'_ mut [f32], place: usize, values: f32x4<S>| {
            column[4 * place..][..4].copy_from_slice(&*values);
        };
        for (place, spots) in spots.as_flattened().as_chunks::<4>().0.iter().enumerate() {
            let values = spots.map(|Spot { was, at }| [was.x, was.y, at.x, at.y]);
            let values = values.as_flattened().try_into().expect("four times four");
            let [a, b, c, d] = simd.load_four_interleaved_f32x4(values);
            fours(old_x, place, a);
            fours(old_y, place, b);
            fours(new_x, place, c);
            fours(new_y, place, d);
        }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Spot {
        let value = |column: usize| self.values[self.start + column * self.capacity + lane];
        Spot { was: Position::new(value(0), value(1)), at: Position::new(value(2), value(3)) }
    }
}

/// Columns that fill up, with a number for each lane that says whom it stands for.
#[derive(Default)]
pub(super) struct Gathered {
    pub columns: Columns,
    pub sources: Vec<u32>,
    pub len: usize,
}

impl Gathered {
    /// For `more` lanes, and a vector after them.
    #[inline(always)]
    pub fn make_room(&mut self, more: usize) {
        let needed = self.len + more + WIDTH;
        if self.columns.capacity() < needed {
            self.columns.grow(2 * needed);
            self.sources.resize(self.columns.capacity(), 0);
        }
    }

    /// There must be room.
    #[inline(always)]
    pub fn push(&mut self, spot: Spot, source: u32) {
        self.columns.set(self.len, &[spot]);
        self.sources[self.len] = source;
        self.len += 1;
    }
}

/// As arguments, the columns are known not to overlap, which lets the compiler use vectors.
#[inline]
fn transpose(
    spots: &[Spot],
    old_x: &mut [f32],
    old_y: &mut [f32],
    new_x: &mut [f32],
    new_y: &mut [f32],
) {
    for (spot, ((old_x, old_y), (new_x, new_y))) in
        spots.iter().zip(old_x.iter_mut().zip(old_y).zip(new_x.iter_mut().zip(new_y)))
    {
        (*old_x, *old_y, *new_x, *new_y) = (spot.was.x, spot.was.y, spot.at.x, spot.at.y);
    }
}
