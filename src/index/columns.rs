//! A value for each lane of a tile, and the pieces that vector code on such columns is made of.

use crate::{
    geometry::{Distance, Point},
    world::{LANES, Lanes},
};
use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};
use std::ops::{Deref, DerefMut};

/// A vector holds a *block* of this many lanes.
pub(super) const WIDTH: usize = 16;
pub(super) const BLOCKS: usize = LANES / WIDTH;

/// A value for each lane of a tile.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Column<T>([T; LANES]);

impl<T: Copy> Column<T> {
    #[inline(always)]
    pub const fn of(value: T) -> Self {
        Self([value; LANES])
    }
}

impl<T> Deref for Column<T> {
    type Target = [T; LANES];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> DerefMut for Column<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl Column<f32> {
    #[inline(always)]
    pub(super) fn block<S: Simd>(&self, simd: S, block: usize) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.as_chunks().0[block])
    }
}

impl Column<u32> {
    #[inline(always)]
    pub(super) fn block<S: Simd>(&self, simd: S, block: usize) -> u32x16<S> {
        u32x16::load_array_ref(simd, &self.as_chunks().0[block])
    }

    #[inline(always)]
    pub(super) fn has_any<S: Simd>(&self, simd: S, block: usize, bits: u32) -> mask32x16<S> {
        !(self.block(simd, block) & bits).simd_eq(0)
    }
}

/// The lanes that pass a test, which is written for one block.
macro_rules! lanes_where {
    ($block:ident => $test:expr) => {{
        let mut lanes: Lanes = 0;
        for $block in 0..$crate::index::columns::BLOCKS {
            lanes |= { $test }.to_bitmask() << ($block * $crate::index::columns::WIDTH);
        }
        lanes
    }};
}
pub(super) use lanes_where;

#[inline(always)]
pub(super) fn mask_of<S: Simd>(simd: S, lanes: Lanes, block: usize) -> mask32x16<S> {
    mask32x16::from_bitmask(simd, lanes >> (block * WIDTH) & 0xFFFF)
}

/// `margin` in the lanes of a block that are among `saw`, and 0 in the others.
#[inline(always)]
pub(super) fn margins<S: Simd>(simd: S, saw: Lanes, block: usize, margin: f32) -> f32x16<S> {
    mask_of(simd, saw, block).select(f32x16::splat(simd, margin), f32x16::splat(simd, 0.0))
}

/// The squared distances of a tile's members from one point.
pub(crate) struct Distances<S: Simd>(pub(super) [f32x16<S>; BLOCKS]);

#[inline(always)]
pub(super) fn distances<S: Simd>(
    simd: S,
    axes: &[Column<f32>; 3],
    from: Point,
    measure: Distance,
) -> Distances<S> {
    let mut sums = [f32x16::splat(simd, 0.0); BLOCKS];
    for (block, sum) in sums.iter_mut().enumerate() {
        let dx = axes[0].block(simd, block) - from.at.x;
        let dy = axes[1].block(simd, block) - from.at.y;
        *sum = dx * dx + dy * dy;
    }
    if measure == Distance::Solid {
        for (block, sum) in sums.iter_mut().enumerate() {
            let dz = axes[2].block(simd, block) - from.z;
            *sum += dz * dz;
        }
    }
    Distances(sums)
}

impl Column<u32> {
    /// The lanes that have any of some values.
    #[inline(always)]
    pub(super) fn among<S: Simd>(&self, simd: S, values: impl Iterator<Item = u32>) -> Lanes {
        let mut found = [mask32x16::splat(simd, false); BLOCKS];
        for value in values {
            for (block, found) in found.iter_mut().enumerate() {
                *found |= self.block(simd, block).simd_eq(value);
            }
        }
        lanes_where!(block => found[block])
    }
}
