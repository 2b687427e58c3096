//! The vector code that tests a tile's members. It repeats [`Point::distance_squared`] operation for
//! operation, with no fused multiply-add, so every instruction set agrees with the scalar rules.

use super::tile_index::{Block, LANES, Lanes, TileIndex};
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
    /// The flags that keep a target from being [`Judgement::held`].
    pub doubts: Flags,
    /// The squared distance at which each ring of the tiers ends.
    pub ring_ends: &'a [f32],
}

/// What a lens makes of one tile.
#[derive(Clone, Copy, Default)]
pub(crate) struct Judgement {
    /// The members that it lets through.
    pub passed: Lanes,
    /// Those of them that were ordinary and have none of its doubts.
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

/// A mask as one word for each block.
type Words = [u16; Lanes::BITS as usize / LANES];

#[inline(always)]
fn prepend<S: Simd>(lanes: &mut Lanes, mask: mask32x16<S>) {
    *lanes = *lanes << LANES | Lanes::from(mask.to_bitmask());
}

#[inline(always)]
fn words(lanes: Lanes) -> Words {
    std::array::from_fn(|block| (lanes >> (block * LANES)) as u16)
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
        for block in self.blocks.iter().rev() {
            for (lanes, flags) in lanes.iter_mut().zip(flags) {
                prepend(lanes, has_any(simd, &block.flags, flags.bits()));
            }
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
        let mut hits = 0;
        for block in self.blocks.iter().rev() {
            let mut found =
                distances(simd, block, probe.centre, probe.measure).simd_le(probe.reach_squared);
            if let Some(layers) = probe.layers {
                found &= has_any(simd, &block.layers, layers);
            }
            if let Some(Region { min, max }) = &probe.region {
                for axis in 0..3 {
                    let values = f32x16::load_array_ref(simd, &block.axes[axis]);
                    found &= values.simd_ge(min[axis]) & values.simd_le(max[axis]);
                }
            }
            prepend(&mut hits, found);
        }
        hits
    }

    /// Tests every member. The `ordinary` ones may be held, and the `strangers` are those to find the
    /// nearest of.
    #[inline(always)]
    pub fn judge<S: Simd>(
        &self,
        simd: S,
        lens: &Lens,
        ordinary: Lanes,
        strangers: Lanes,
    ) -> Judgement {
        let is_plain = self.rules.is_empty() && lens.height == f32::INFINITY && lens.room == 0;
        match is_plain {
            true => self.judge_with::<S, false>(simd, lens, ordinary, strangers),
            false => self.judge_with::<S, true>(simd, lens, ordinary, strangers),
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
        let (ordinary, strangers, mut judgement) =
            (words(ordinary), words(strangers), Judgement::default());
        let bound = (lens.radius + lens.margin) * (lens.radius + lens.margin);
        // The bits of a squared distance are in its order.
        let (mut farthest, mut nearest) =
            (u32x16::splat(simd, 0), u32x16::splat(simd, f32::INFINITY.to_bits()));
        for (place, block) in self.blocks.iter().enumerate().take(ordinary.len()).rev() {
            let distances = distances(simd, block, lens.centre, lens.measure);
            let is_in_reach = match HAS_RULES {
                true => self.obey_rules(simd, place, lens, distances),
                false => distances.simd_le(bound),
            };
            let passed = is_in_reach
                & has_any(simd, &block.layers, lens.sees)
                & !has_any(simd, &block.flags, Flags::CHILD.bits());
            let held = passed
                & mask32x16::from_bitmask(simd, ordinary[place].into())
                & !has_any(simd, &block.flags, lens.doubts.bits());
            let is_stranger = passed & mask32x16::from_bitmask(simd, strangers[place].into());
            farthest = held.select(farthest.max(distances.bitcast::<u32x16<S>>()), farthest);
            nearest = is_stranger.select(nearest.min(distances.bitcast::<u32x16<S>>()), nearest);
            let mut ring = u32x16::splat(simd, 1);
            for &end in lens.ring_ends {
                ring = distances.simd_gt(end).select(ring + ring, ring);
            }
            prepend(&mut judgement.passed, passed);
            prepend(&mut judgement.held, held);
            prepend(
                &mut judgement.due,
                !(u32x16::load_array_ref(simd, &block.flags) & ring).simd_eq(0),
            );
        }
        judgement.farthest = f32::from_bits(farthest.reduce_max());
        judgement.nearest_stranger = f32::from_bits(nearest.reduce_min());
        judgement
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
