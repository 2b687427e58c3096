//! Many regions as columns, which are measured sixteen at a time.

use super::columns::{BLOCKS, WIDTH};
use crate::geometry::{Distance, Point, Region};
use fearless_simd::{f32x16, mask32x16, prelude::*};

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Block([f32; WIDTH]);

impl Block {
    /// NaN is within no reach and near no region.
    const UNUSED: Self = Self([f32::NAN; WIDTH]);

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }
}

#[derive(Clone, Copy)]
struct Sides {
    min: [Block; 3],
    max: [Block; 3],
}

impl Sides {
    #[inline(always)]
    fn touching<S: Simd>(&self, simd: S, region: &Region) -> mask32x16<S> {
        let mut touches = mask32x16::splat(simd, true);
        for axis in 0..3 {
            touches &= self.min[axis].load(simd).simd_le(region.max[axis])
                & self.max[axis].load(simd).simd_ge(region.min[axis]);
        }
        touches
    }
}

#[derive(Default)]
pub(crate) struct Regions {
    blocks: Vec<Sides>,
    len: usize,
}

/// A squared distance for each of some regions, but for those that have been ruled out.
#[derive(Default)]
pub(crate) struct Gaps(Vec<Block>);

impl Regions {
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.len = 0;
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn push(&mut self, Region { min, max }: Region) {
        let (block, place) = (self.len / WIDTH, self.len % WIDTH);
        if place == 0 {
            self.blocks.push(Sides { min: [Block::UNUSED; 3], max: [Block::UNUSED; 3] });
        }
        let sides = &mut self.blocks[block];
        for axis in 0..3 {
            (sides.min[axis].0[place], sides.max[axis].0[place]) = (min[axis], max[axis]);
        }
        self.len += 1;
    }

    #[inline(always)]
    pub fn any_touches<S: Simd>(&self, simd: S, region: &Region) -> bool {
        for sides in &self.blocks {
            if sides.touching(simd, region).any_true() {
                return true;
            }
        }
        false
    }

    /// The vector twin of [`Region::gap_squared`], from a point to each.
    #[inline(always)]
    pub fn measure<S: Simd>(&self, simd: S, from: Point, measure: Distance, gaps: &mut Gaps) {
        if gaps.0.len() != self.blocks.len() {
            gaps.0.resize(self.blocks.len(), Block::UNUSED);
        }
        for (sides, gaps) in self.blocks.iter().zip(&mut gaps.0) {
            let mut sum = f32x16::splat(simd, 0.0);
            for (axis, at) in from.axes().into_iter().enumerate() {
                if axis < 2 || measure == Distance::Solid {
                    let below = sides.min[axis].load(simd) - at;
                    let above = f32x16::splat(simd, at) - sides.max[axis].load(simd);
                    let gap = below.simd_gt(above).select(below, above);
                    let gap = gap.simd_lt(0.0).select(f32x16::splat(simd, 0.0), gap);
                    sum += gap * gap;
                }
            }
            sum.store_array(&mut gaps.0);
        }
    }

    #[inline(always)]
    pub fn rule_out_beyond<S: Simd>(&self, simd: S, region: &Region, gaps: &mut Gaps) {
        for (sides, gaps) in self.blocks.iter().zip(&mut gaps.0) {
            let kept =
                sides.touching(simd, region).select(gaps.load(simd), Block::UNUSED.load(simd));
            kept.store_array(&mut gaps.0);
        }
    }
}

impl Gaps {
    /// The first place of each run of 64.
    #[inline(always)]
    pub fn runs(&self) -> impl Iterator<Item = usize> + use<> {
        (0..self.0.len().div_ceil(BLOCKS)).map(|run| run * BLOCKS * WIDTH)
    }

    /// A bit for each place of a run whose gap is within a reach.
    #[inline(always)]
    pub fn within<S: Simd>(&self, simd: S, run: usize, reach_squared: f32) -> u64 {
        let mut found = 0;
        for (block, gaps) in self.0[run / WIDTH..].iter().take(BLOCKS).enumerate() {
            found |= gaps.load(simd).simd_le(reach_squared).to_bitmask() << (block * WIDTH);
        }
        found
    }

    /// The first of the places with the least gap, if that is within a reach.
    #[inline(always)]
    pub fn nearest<S: Simd>(&self, simd: S, reach_squared: f32) -> Option<usize> {
        let mut least = f32x16::splat(simd, reach_squared);
        for gaps in &self.0 {
            least = gaps.load(simd).simd_lt(least).select(gaps.load(simd), least);
        }
        let least = least.reduce_min();
        for run in self.runs() {
            if let found @ 1.. = self.within(simd, run, least) {
                return Some(run + found.trailing_zeros() as usize);
            }
        }
        None
    }

    #[inline(always)]
    pub fn get(&self, place: usize) -> f32 {
        self.0[place / WIDTH].0[place % WIDTH]
    }

    #[inline(always)]
    pub fn rule_out(&mut self, place: usize) {
        self.0[place / WIDTH].0[place % WIDTH] = f32::NAN;
    }
}
