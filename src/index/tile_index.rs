//! A band's own copy of a tile's positions, laid out to be tested sixteen at a time.

use crate::{
    geometry::{Distance, Point, Region},
    world::{Flags, Slot, TILE_CAPACITY, TileId, World},
};
use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};

const LANES: usize = 16;
/// A copy that no tick or query has used for this many ticks is dropped.
const IDLE_TICKS: u64 = 64;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Block {
    axes: [[f32; LANES]; 3],
    /// An unused lane is nowhere, so it fails every test.
    layers: [u32; LANES],
}

/// In each mask, a member has the bit of its place in `slots`.
#[derive(Default)]
pub(crate) struct TileIndex {
    version: u64,
    last_used: u64,
    blocks: Vec<Block>,
    pub slots: Vec<Slot>,
    /// The smallest region that holds the members.
    pub extent: Region,
    /// No member's id is lower, and no member's size or priority higher.
    pub lowest_id: u64,
    pub size: f32,
    pub priority: u8,
    pub prioritised: u128,
    pub specials: u128,
    pub watchers: u128,
    /// The members whose beacons have a distance.
    pub beacons: Vec<Slot>,
}

const _: () = assert!(TILE_CAPACITY <= u128::BITS as usize);

/// What a scan looks for. It finds all that the exact rules could admit, and seldom more.
pub(crate) struct Probe {
    pub centre: Point,
    pub measure: Distance,
    pub reach_squared: f32,
    /// With `None`, it finds entities on no layer too.
    pub layers: Option<u32>,
    /// If given, it finds only what is in this too.
    pub region: Option<Region>,
}

impl TileIndex {
    fn fill(&mut self, world: &World, tile: TileId) {
        let (tile, now) = (&world.tiles[tile], &world.now);
        let (mut blocks, mut slots, mut beacons) = (
            std::mem::take(&mut self.blocks),
            std::mem::take(&mut self.slots),
            std::mem::take(&mut self.beacons),
        );
        slots.clone_from(&tile.members);
        beacons.clear();
        blocks.clear();
        blocks.reserve_exact(slots.len().div_ceil(LANES));
        blocks.resize(
            slots.len().div_ceil(LANES),
            Block { axes: [[f32::NAN; LANES]; 3], layers: [0; LANES] },
        );
        *self = Self { version: tile.version, lowest_id: tile.ids[0], ..Self::default() };
        for ((first, members), block) in
            (0..).step_by(LANES).zip(slots.chunks(LANES)).zip(&mut blocks)
        {
            let (mut watchers, mut specials) = (0_u32, 0_u32);
            for (lane, &slot) in members.iter().enumerate() {
                let body = now.body(slot);
                [block.axes[0][lane], block.axes[1][lane], block.axes[2][lane]] = body.point.axes();
                block.layers[lane] = body.layers;
                watchers |= u32::from(body.has(Flags::WATCHES)) << lane;
                specials |= u32::from(body.has(Flags::SPECIAL)) << lane;
                if body.has(Flags::WEIGHTED | Flags::BEACON) {
                    self.size = self.size.max(now.size(slot));
                    self.priority = self.priority.max(now.priority(slot));
                    self.prioritised |= u128::from(now.priority(slot) > 0) << (first + lane);
                    beacons.extend(now.properties(slot).beacon_distance().map(|_| slot));
                }
            }
            self.watchers |= u128::from(watchers) << first;
            self.specials |= u128::from(specials) << first;
        }
        self.extent = extent_of(&blocks);
        (self.blocks, self.slots, self.beacons) = (blocks, slots, beacons);
    }

    /// The members that a probe finds.
    #[inline]
    pub fn scan(&self, level: Level, probe: &Probe) -> u128 {
        dispatch!(level, simd => self.scan_with(simd, probe))
    }

    /// It repeats [`Point::distance_squared`] operation for operation, so every instruction set agrees.
    #[inline(always)]
    fn scan_with<S: Simd>(&self, simd: S, probe: &Probe) -> u128 {
        let (centre, mut hits) = (probe.centre.axes(), 0);
        for block in self.blocks.iter().rev() {
            let axis = |axis: usize| f32x16::load_array_ref(simd, &block.axes[axis]);
            let (dx, dy) = (axis(0) - centre[0], axis(1) - centre[1]);
            let mut distances = dx * dx + dy * dy;
            if probe.measure == Distance::Solid {
                let dz = axis(2) - centre[2];
                distances += dz * dz;
            }
            let mut found = distances.simd_le(probe.reach_squared);
            if let Some(layers) = probe.layers {
                found &= !(u32x16::load_array_ref(simd, &block.layers) & layers).simd_eq(0);
            }
            if let Some(Region { min, max }) = &probe.region {
                for side in 0..3 {
                    found &= axis(side).simd_ge(min[side]) & axis(side).simd_le(max[side]);
                }
            }
            hits = hits << LANES | u128::from(found.to_bitmask());
        }
        hits
    }

    /// Hands each member in a mask to `take`.
    #[inline(always)]
    pub fn for_each(&self, mask: u128, mut take: impl FnMut(Slot)) {
        for (first, bits) in [(0, mask as u64), (64, (mask >> 64) as u64)] {
            for place in crate::collections::ones(bits) {
                take(self.slots[first + place]);
            }
        }
    }
}

fn extent_of(blocks: &[Block]) -> Region {
    let mut extent = Region::EMPTY;
    for axis in 0..3 {
        let (mut min, mut max) = ([f32::INFINITY; LANES], [f32::NEG_INFINITY; LANES]);
        for values in blocks.iter().map(|block| &block.axes[axis]) {
            min = std::array::from_fn(|lane| {
                if values[lane] < min[lane] { values[lane] } else { min[lane] }
            });
            max = std::array::from_fn(|lane| {
                if values[lane] > max[lane] { values[lane] } else { max[lane] }
            });
        }
        extent.min[axis] = min.into_iter().fold(f32::INFINITY, |a, b| if b < a { b } else { a });
        extent.max[axis] =
            max.into_iter().fold(f32::NEG_INFINITY, |a, b| if b > a { b } else { a });
    }
    extent
}

/// The copies that one band has. It makes or renews each only when a watcher or a query looks there.
#[derive(Default)]
pub(crate) struct TileIndexes(Vec<Option<Box<TileIndex>>>);

impl TileIndexes {
    #[inline]
    pub fn renew(&mut self, world: &World, tile: TileId) -> &TileIndex {
        if self.0.len() <= tile as usize {
            self.0.resize_with(world.tiles.bound() as usize, || None);
        }
        let is_new = self.0[tile as usize].is_none();
        let index = self.0[tile as usize].get_or_insert_default();
        if is_new || index.version != world.tiles[tile].version {
            index.fill(world, tile);
        }
        index.last_used = world.past.tick;
        index
    }

    /// The copy of a tile that has been renewed since the world last changed.
    #[inline(always)]
    pub fn get(&self, tile: TileId) -> &TileIndex {
        self.0[tile as usize].as_ref().expect("it has been renewed")
    }

    pub fn drop_idle(&mut self, tick: u64) {
        if tick.is_multiple_of(IDLE_TICKS) {
            for index in &mut self.0 {
                index.take_if(|index| index.last_used + IDLE_TICKS < tick);
            }
        }
    }
}
