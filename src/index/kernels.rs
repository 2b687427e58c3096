//! The vector code that tests a tile's members. It repeats [`Point::distance_squared`] operation for
//! operation, with no fused multiply-add, so every instruction set agrees with the scalar rules.

use super::tile_index::{Block, GROUP, LANES, Lanes, TileIndex};
use crate::{
    geometry::{Distance, Point, Region},
    world::Flags,
};
use fearless_simd::{Level, dispatch, f32x16, mask32x16, prelude::*, u32x16};

/// What a scan looks for.
pub(crate) struct Probe {
    pub centre: Point,
    pub measure: Distance,
    pub reach_squared: f32,
    /// With `None`, it finds entities on no layer too.
    pub layers: Option<u32>,
    /// If given, it finds only what is in this too.
    pub region: Option<Region>,
}

impl Probe {
    pub fn of_region(region: Region, layers: Option<u32>) -> Self {
        let (centre, measure) = (Point::default(), Distance::Flat);
        Self { centre, measure, reach_squared: f32::INFINITY, layers, region: Some(region) }
    }
}

/// A view, in the form that the vector twin of [`Eye::verdict`](crate::sight::Eye::verdict) needs. That
/// twin gives every target the margins. It knows nothing of hides, audiences or cells.
pub(crate) struct Lens<'a> {
    pub centre: Point,
    pub measure: Distance,
    pub sees: u32,
    pub radius: f32,
    pub margin: f32,
    pub height: f32,
    pub room: u32,
    /// The rooms that are linked to `room`. With `None`, no room is ruled out.
    pub linked_rooms: Option<&'a [u32]>,
    /// The squared distance at which each ring of the tiers ends. Most worlds have at most two.
    pub first_ring_ends: [f32; 2],
    pub later_ring_ends: &'a [f32],
}

/// What a lens makes of one tile.
#[derive(Clone, Copy, Default)]
pub(crate) struct Judgement {
    /// The members that it lets through.
    pub passed: Lanes,
    /// Those of them that are ordinary.
    pub held: Lanes,
    /// The members whose moves are due at their distance.
    pub due: Lanes,
    /// The squared distance of the farthest that is held, and of the nearest stranger that has passed.
    pub farthest: f32,
    pub nearest_stranger: f32,
}

#[inline(always)]
fn distances<S: Simd>(simd: S, block: &Block, centre: Point, measure: Distance) -> f32x16<S> {
    let axis = |axis: usize| f32x16::load_array_ref(simd, &block.axes[axis]);
    let (dx, dy) = (axis(0) - centre.at.x, axis(1) - centre.at.y);
    match measure {
        Distance::Flat => dx * dx + dy * dy,
        Distance::Solid => {
            let dz = axis(2) - centre.z;
            dx * dx + dy * dy + dz * dz
        }
    }
}

#[inline(always)]
fn has_any<S: Simd>(simd: S, column: &[u32; LANES], bits: u32) -> mask32x16<S> {
    !(u32x16::load_array_ref(simd, column) & bits).simd_eq(0)
}

/// Hands `test` each block with its first lane, and gathers the `N` masks that it gives. Blocks come
/// in groups of four, so that the loop has no end to guess.
#[inline(always)]
fn gather<S: Simd, const N: usize>(
    blocks: &[Block],
    mut test: impl FnMut(&Block, usize) -> [mask32x16<S>; N],
) -> [Lanes; N] {
    let mut lanes = [0; N];
    for (first, group) in [0, 64].into_iter().zip(blocks.as_chunks::<GROUP>().0) {
        let mut words = [0; N];
        for (place, block) in group.iter().enumerate() {
            for (word, mask) in words.iter_mut().zip(test(block, first + place * LANES)) {
                *word |= mask.to_bitmask() << (place * LANES);
            }
        }
        for (lanes, word) in lanes.iter_mut().zip(words) {
            *lanes |= Lanes::from(word) << first;
        }
    }
    lanes
}

#[inline(always)]
fn mask_of<S: Simd>(simd: S, lanes: Lanes, first: usize) -> mask32x16<S> {
    let word = if first < 64 { lanes as u64 } else { (lanes >> 64) as u64 };
    mask32x16::from_bitmask(simd, word >> (first % 64) & 0xFFFF)
}

impl TileIndex {
    /// The region that the members are in, and for each set of flags the members that have any.
    pub(super) fn survey<const N: usize>(
        &self,
        level: Level,
        flags: [Flags; N],
    ) -> (Region, [Lanes; N]) {
        dispatch!(level, simd => self.survey_with(simd, flags))
    }

    #[inline(always)]
    fn survey_with<S: Simd, const N: usize>(
        &self,
        simd: S,
        flags: [Flags; N],
    ) -> (Region, [Lanes; N]) {
        let (mut extent, mut lanes) = (Region::EMPTY, [0; N]);
        for axis in 0..3 {
            let mut min = f32x16::splat(simd, f32::INFINITY);
            let mut max = f32x16::splat(simd, f32::NEG_INFINITY);
            for block in &self.blocks {
                let values = f32x16::load_array_ref(simd, &block.axes[axis]);
                (min, max) = (
                    values.simd_lt(min).select(values, min),
                    values.simd_gt(max).select(values, max),
                );
            }
            (extent.min[axis], extent.max[axis]) = (min.reduce_min(), max.reduce_max());
        }
        for (lanes, flags) in lanes.iter_mut().zip(flags) {
            [*lanes] = gather(
                &self.blocks,
                #[inline(always)]
                |block, _| [has_any(simd, &block.flags, flags.bits())],
            );
        }
        (extent, lanes)
    }

    /// The members that a probe finds.
    #[inline]
    pub fn scan(&self, level: Level, probe: &Probe) -> Lanes {
        dispatch!(level, simd => self.scan_with(simd, probe))
    }

    #[inline(always)]
    fn scan_with<S: Simd>(&self, simd: S, probe: &Probe) -> Lanes {
        let [hits] = gather(
            &self.blocks,
            #[inline(always)]
            |block, _| {
                let mut found = distances(simd, block, probe.centre, probe.measure)
                    .simd_le(probe.reach_squared);
                if let Some(layers) = probe.layers {
                    found &= has_any(simd, &block.layers, layers);
                }
                if let Some(Region { min, max }) = &probe.region {
                    for axis in 0..3 {
                        let values = f32x16::load_array_ref(simd, &block.axes[axis]);
                        found &= values.simd_ge(min[axis]) & values.simd_le(max[axis]);
                    }
                }
                [found]
            },
        );
        hits
    }

    /// Tests every member. The `ordinary` ones are held if they pass, and the `strangers` are those to
    /// find the nearest of.
    #[inline(always)]
    pub fn judge<S: Simd>(
        &self,
        simd: S,
        lens: &Lens,
        ordinary: Lanes,
        strangers: Lanes,
    ) -> Judgement {
        match self.rules.is_empty() && lens.height == f32::INFINITY && lens.room == 0 {
            true => self.judge_with::<S, false>(simd, lens, ordinary, strangers & !self.children),
            false => self.judge_with::<S, true>(simd, lens, ordinary, strangers & !self.children),
        }
    }

    #[inline(always)]
    fn judge_with<S: Simd, const HAS_RULES: bool>(
        &self,
        simd: S,
        lens: &Lens,
        ordinary: Lanes,
        strangers: Lanes,
    ) -> Judgement {
        let bound = (lens.radius + lens.margin) * (lens.radius + lens.margin);
        // The bits of a squared distance are in its order.
        let (mut farthest, mut nearest) =
            (u32x16::splat(simd, 0), u32x16::splat(simd, f32::INFINITY.to_bits()));
        let [passed, due] = gather(
            &self.blocks,
            #[inline(always)]
            |block, first| {
                let distances = distances(simd, block, lens.centre, lens.measure);
                let is_in_reach = match HAS_RULES {
                    true => self.obey_rules(simd, first / LANES, lens, distances),
                    false => distances.simd_le(bound),
                };
                let (passed, bits) = (
                    is_in_reach & has_any(simd, &block.layers, lens.sees),
                    distances.bitcast::<u32x16<S>>(),
                );
                farthest =
                    (passed & mask_of(simd, ordinary, first)).select(farthest.max(bits), farthest);
                nearest =
                    (passed & mask_of(simd, strangers, first)).select(nearest.min(bits), nearest);
                let mut ring = u32x16::splat(simd, 1);
                let mut pass = |end: f32| ring = distances.simd_gt(end).select(ring + ring, ring);
                lens.first_ring_ends.into_iter().for_each(&mut pass);
                lens.later_ring_ends.iter().copied().for_each(pass);
                [passed, !(u32x16::load_array_ref(simd, &block.flags) & ring).simd_eq(0)]
            },
        );
        let (farthest, nearest) =
            (f32::from_bits(farthest.reduce_max()), f32::from_bits(nearest.reduce_min()));
        Judgement {
            passed: passed & !self.children,
            held: passed & ordinary,
            due,
            farthest,
            nearest_stranger: nearest,
        }
    }

    /// The members of a block that are within the view's radius and height and their own ranges, and
    /// in a room that it can see.
    #[inline(always)]
    fn obey_rules<S: Simd>(
        &self,
        simd: S,
        block: usize,
        lens: &Lens,
        distances: f32x16<S>,
    ) -> mask32x16<S> {
        let rise = f32x16::load_array_ref(simd, &self.blocks[block].axes[2]) - lens.centre.z;
        let (mut reach, mut rooms) = (f32x16::splat(simd, lens.radius), u32x16::splat(simd, 0));
        if let Some(rules) = self.rules.get(block) {
            reach = (reach + f32x16::load_array_ref(simd, &rules.sizes))
                .min(f32x16::load_array_ref(simd, &rules.ranges));
            rooms = u32x16::load_array_ref(simd, &rules.rooms);
        }
        let mut passed = distances.simd_le((reach + lens.margin) * (reach + lens.margin))
            & rise.abs().simd_le(lens.height);
        if let Some(linked) = lens.linked_rooms {
            let mut is_in_room = rooms.simd_eq(lens.room);
            for &room in linked {
                is_in_room |= rooms.simd_eq(room);
            }
            passed &= is_in_room;
        }
        passed
    }
}

/// Some regions, as columns.
#[derive(Default)]
pub(crate) struct Regions {
    /// For each sixteen, the least and then the greatest of each axis.
    blocks: Vec<[[[f32; LANES]; 3]; 2]>,
}

/// A squared distance for each of some regions.
#[derive(Default)]
pub(crate) struct Gaps(Vec<[f32; LANES]>);

impl Regions {
    pub fn fill(&mut self, regions: impl ExactSizeIterator<Item = Region>) {
        self.blocks.clear();
        self.blocks.resize(regions.len().div_ceil(LANES), [[[f32::NAN; LANES]; 3]; 2]);
        for (place, Region { min, max }) in regions.enumerate() {
            for axis in 0..3 {
                let [mins, maxes] = &mut self.blocks[place / LANES];
                (mins[axis][place % LANES], maxes[axis][place % LANES]) = (min[axis], max[axis]);
            }
        }
    }

    /// The vector twin of [`Region::gap_squared`], from a point to each.
    #[inline(always)]
    pub fn measure<S: Simd>(&self, simd: S, from: Point, measure: Distance, gaps: &mut Gaps) {
        gaps.0.resize(self.blocks.len(), [0.0; LANES]);
        for ([mins, maxes], gaps) in self.blocks.iter().zip(&mut gaps.0) {
            let mut sum = f32x16::splat(simd, 0.0);
            for (axis, at) in from
                .axes()
                .into_iter()
                .enumerate()
                .take(if measure == Distance::Solid { 3 } else { 2 })
            {
                let below = f32x16::load_array_ref(simd, &mins[axis]) - at;
                let above = f32x16::splat(simd, at) - f32x16::load_array_ref(simd, &maxes[axis]);
                // An unused lane stays NaN, and so is within no reach.
                let gap = below.simd_gt(above).select(below, above);
                let gap = gap.simd_lt(0.0).select(f32x16::splat(simd, 0.0), gap);
                sum += gap * gap;
            }
            sum.store_array(gaps);
        }
    }
}

impl Gaps {
    /// The first place from `start` on whose gap is within a reach.
    #[inline(always)]
    pub fn next_within<S: Simd>(&self, simd: S, start: usize, reach_squared: f32) -> Option<usize> {
        let mut wanted = u64::MAX << (start % LANES);
        for (block, gaps) in self.0.iter().enumerate().skip(start / LANES) {
            let found =
                f32x16::load_array_ref(simd, gaps).simd_le(reach_squared).to_bitmask() & wanted;
            if found != 0 {
                return Some(block * LANES + found.trailing_zeros() as usize);
            }
            wanted = u64::MAX;
        }
        None
    }

    #[inline(always)]
    pub fn get(&self, place: usize) -> f32 {
        self.0[place / LANES][place % LANES]
    }
}
