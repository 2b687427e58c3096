//! The vector code that tests a tile's members. It repeats [`Point::distance_squared`] operation for
//! operation, with no fused multiply-add, so every instruction set agrees with the scalar rules.

use super::{
    columns::{BLOCKS, Column, Distances, distances, lanes_where, margins, mask_of},
    tile_index::{TileIndex, audience_digest},
};
use crate::{
    geometry::{Area, Distance, Point, Region},
    model::{GroupId, tiers::Rings},
    world::{Flags, Lanes},
};
use fearless_simd::{Level, dispatch, f32x16, prelude::*, u8x64, u32x16};
use std::ops::Range;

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

/// A view, in the form that the vector twin of [`Watcher::verdict`](crate::sight::Watcher::verdict) needs. That
/// twin knows nothing of hides, audiences or attachments.
pub(crate) struct Lens<'a> {
    pub sees: u32,
    pub radius: f32,
    pub margin: f32,
    pub area: Option<Area>,
    pub slab: Option<Heights>,
    pub room: u32,
    /// The rooms that are linked to `room`. With `None`, no room is ruled out.
    pub linked_rooms: Option<&'a [u32]>,
}

/// How far up and down a view reaches.
#[derive(Clone, Copy)]
pub(crate) struct Heights {
    pub z: f32,
    pub height: f32,
    pub margin: f32,
}

impl TileIndex {
    #[inline(always)]
    pub fn distances<S: Simd>(&self, simd: S, from: Point, measure: Distance) -> Distances<S> {
        distances(simd, &self.axes, from, measure)
    }

    /// The members that are within a view's radius and on its layers, if those in `saw` have the margin.
    #[inline(always)]
    pub fn in_radius<S: Simd>(&self, simd: S, lens: &Lens, at: &Distances<S>, saw: Lanes) -> Lanes {
        let reach = lens.radius + lens.margin;
        let (inner, outer) =
            (f32x16::splat(simd, lens.radius * lens.radius), f32x16::splat(simd, reach * reach));
        lanes_where!(block => {
            at.0[block].simd_le(mask_of(simd, saw, block).select(outer, inner)) & self.layers.has_any(simd, block, lens.sees)
        })
    }

    /// The members that a view holds, if those in `saw` have the margins.
    #[inline(always)]
    pub fn in_view<S: Simd>(&self, simd: S, lens: &Lens, at: &Distances<S>, saw: Lanes) -> Lanes {
        let mut held = match self.traits.as_ref().filter(|_| self.kinds.bounded != 0) {
            None => self.in_radius(simd, lens, at, saw),
            Some(traits) => lanes_where!(block => {
                let reach = (traits.sizes.block(simd, block) + lens.radius)
                    .min(traits.ranges.block(simd, block))
                    + margins(simd, saw, block, lens.margin);
                at.0[block].simd_le(reach * reach) & self.layers.has_any(simd, block, lens.sees)
            }),
        };
        if let Some(area) = &lens.area {
            held &= self.in_area(simd, area);
        }
        if let Some(Heights { z, height, margin }) = lens.slab {
            held &= lanes_where!(block => {
                let rise = self.axes[2].block(simd, block) - z;
                rise.abs().simd_le(margins(simd, saw, block, margin) + height)
            });
        }
        if let Some(linked) =
            lens.linked_rooms.filter(|_| lens.room != 0 || self.kinds.in_rooms != 0)
        {
            held &= self.in_rooms(simd, lens.room, linked);
        }
        held
    }

    #[inline(always)]
    fn in_area<S: Simd>(&self, simd: S, Area { rows, columns }: &Area) -> Lanes {
        let cells = self.cells.as_ref().expect("a view of cells has asked for them");
        let width = |run: &Range<u32>| run.end - run.start;
        lanes_where!(block => {
            (cells.rows.block(simd, block) - rows.start).simd_lt(width(rows))
                & (cells.columns.block(simd, block) - columns.start).simd_lt(width(columns))
        })
    }

    #[inline(always)]
    fn in_rooms<S: Simd>(&self, simd: S, own: u32, linked: &[u32]) -> Lanes {
        static OUTDOORS: Column<u32> = Column::of(0);
        let rooms = self.traits.as_ref().map_or(&OUTDOORS, |traits| &traits.rooms);
        rooms.among(simd, linked.iter().copied().chain([own]))
    }

    /// The members whose audiences are surely none of some groups.
    #[inline(always)]
    pub fn closed_to<S: Simd>(&self, simd: S, groups: &[GroupId]) -> Lanes {
        let Some(traits) = self.traits.as_ref().filter(|_| self.kinds.with_audience != 0) else {
            return 0;
        };
        self.kinds.with_audience
            & !traits.audiences.among(simd, groups.iter().copied().map(audience_digest))
    }

    #[inline(always)]
    pub fn on_layers<S: Simd>(&self, simd: S, layers: u32) -> Lanes {
        lanes_where!(block => self.layers.has_any(simd, block, layers))
    }

    /// The members whose beacons reach a watcher, audiences aside, if those in `saw` have the margin.
    #[inline(always)]
    pub fn shining<S: Simd>(&self, simd: S, lens: &Lens, at: &Distances<S>, saw: Lanes) -> Lanes {
        let Some(traits) = &self.traits else { return 0 };
        lanes_where!(block => {
            let reach = traits.beacons.block(simd, block) + margins(simd, saw, block, lens.margin);
            at.0[block].simd_le(reach * reach) & self.layers.has_any(simd, block, lens.sees)
        })
    }

    /// The members whose moves are due at their distances.
    #[inline(always)]
    pub fn due<S: Simd>(&self, simd: S, rings: &Rings, at: &Distances<S>) -> Lanes {
        let mut own_rings = [u32x16::splat(simd, 1); BLOCKS];
        for &end in rings.ends() {
            for (ring, distances) in own_rings.iter_mut().zip(at.0) {
                *ring = distances.simd_gt(end).select(*ring + *ring, *ring);
            }
        }
        lanes_where!(block => !(self.flags.block(simd, block) & own_rings[block]).simd_eq(0))
    }

    #[inline(always)]
    pub fn with_priority_from<S: Simd>(&self, simd: S, least: u8) -> Lanes {
        match &self.traits {
            Some(traits) => {
                u8x64::load_array_ref(simd, &traits.priorities).simd_ge(least).to_bitmask()
            }
            None if least == 0 => Lanes::MAX,
            None => 0,
        }
    }

    /// The members that have any of `flags`.
    #[inline(always)]
    pub(super) fn having<S: Simd>(&self, simd: S, flags: Flags) -> Lanes {
        lanes_where!(block => self.flags.has_any(simd, block, flags.bits()))
    }

    #[inline(always)]
    pub(super) fn clear_flags<S: Simd>(&mut self, simd: S, flags: Flags) {
        for block in self.flags.as_chunks_mut().0 {
            (u32x16::load_array_ref(simd, block) & !flags.bits()).store_array(block);
        }
    }

    #[inline(always)]
    pub(super) fn measure_extent<S: Simd>(&self, simd: S) -> Region {
        let mut extent = Region::EMPTY;
        for (axis, column) in self.axes.iter().enumerate() {
            let mut min = f32x16::splat(simd, f32::INFINITY);
            let mut max = f32x16::splat(simd, f32::NEG_INFINITY);
            for block in 0..BLOCKS {
                let values = column.block(simd, block);
                min = values.simd_lt(min).select(values, min);
                max = values.simd_gt(max).select(values, max);
            }
            (extent.min[axis], extent.max[axis]) = (min.reduce_min(), max.reduce_max());
        }
        extent
    }

    /// The members that a probe finds.
    #[inline]
    pub fn scan(&self, level: Level, probe: &Probe) -> Lanes {
        dispatch!(level, simd => self.scan_with(simd, probe))
    }

    #[inline(always)]
    fn scan_with<S: Simd>(&self, simd: S, probe: &Probe) -> Lanes {
        let distances = self.distances(simd, probe.centre, probe.measure);
        lanes_where!(block => {
            let mut found = distances.0[block].simd_le(probe.reach_squared);
            if let Some(layers) = probe.layers {
                found &= self.layers.has_any(simd, block, layers);
            }
            if let Some(Region { min, max }) = &probe.region {
                for (axis, column) in self.axes.iter().enumerate() {
                    let values = column.block(simd, block);
                    found &= values.simd_ge(min[axis]) & values.simd_le(max[axis]);
                }
            }
            found
        })
    }
}
