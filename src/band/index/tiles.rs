//! Entities by position, packed for the vector kernels: for radius views and for queries by shape.
//!
//! A tile is about as high as the usual radius, and much wider. Its entries are sorted by `x`, so
//! those near a watcher are a few runs of memory, whatever the size of the world's cells.
//!
//! An entry has an entity's position now and at the last tick. An entity that has *jumped* (gone
//! far, or changed its space or profile, or come or gone) has an entry at each place instead, in
//! which the other position is nowhere.

use super::{
    buckets::{Bucket, Buckets},
    tiling::Tiling,
};
use crate::{
    band::bodies::{Bodies, Body, Local},
    collections::{
        bits::Bits,
        prefetch::{AHEAD, prefetch},
    },
    geometry::{Cell, Extent, Grid, Position, Site},
    model::properties::View,
    sight::kernel::{LANES, Positions},
};

const ASPECT: f32 = 32.0;
/// The longest step that is no jump, in tile heights.
const LONGEST_STEP: f32 = 0.25;
const ENTRIES_PER_BIN: usize = 2;
/// The tiles stay until the usual radius is this many times their height, or as much less.
const DRIFT: f32 = 1.5;

/// Eight entries.
#[derive(Clone, Copy)]
pub(in crate::band) struct Block {
    pub at: Positions,
    pub layers: [u32; LANES],
    pub locals: [Local; LANES],
    pub was: Positions,
}

const EMPTY_BLOCK: Block = Block {
    at: Positions::NOWHERE,
    layers: [0; LANES],
    locals: [0; LANES],
    was: Positions::NOWHERE,
};

#[derive(Default)]
struct Tile {
    blocks: Vec<Block>,
    /// The entries are sorted into bins of equal width. This has each bin's first, then their count.
    starts: Vec<u32>,
    min_x: f32,
    bins_per_unit: f32,
    /// The band's own watchers with radius views, by `x`.
    watchers: Vec<Local>,
}

#[derive(Clone, Copy)]
struct Entry {
    x: f32,
    at: Position,
    was: Position,
    layers: u32,
    local: Local,
    watches: bool,
}

pub(in crate::band) struct TileIndex {
    height: f32,
    tiling: Tiling,
    /// A member is twice a local, plus one for the old place of an entity that jumped.
    tiles: Buckets<Site, Tile>,
    /// The occupied tiles, by space, row and column.
    order: Vec<(Site, u32)>,
    /// The entities that have changed since the tiles were last packed.
    stale: Bits,
    unpacked: Bits,
    /// The longest step on either axis since the last tick, jumps aside.
    longest_step: f32,
    entries: Vec<Entry>,
    sorted: Vec<u32>,
}

impl TileIndex {
    pub fn new(grid: &Grid, height: f32, bodies: &Bodies) -> Self {
        let (tiles, order, mut stale, unpacked, entries, sorted): (_, _, Bits, _, _, _) =
            Default::default();
        (0..bodies.all().len() as Local).for_each(|local| _ = stale.insert(local));
        let tiling = Tiling::new(grid, height, ASPECT);
        Self { height, tiling, tiles, order, stale, unpacked, longest_step: 0.0, entries, sorted }
    }

    pub fn height(&self) -> f32 {
        self.height
    }

    pub fn tile_at(&self, at: Position) -> Cell {
        self.tiling.tile_at(at)
    }

    pub fn suits(&self, height: f32) -> bool {
        (self.height / DRIFT..=self.height * DRIFT).contains(&height)
    }

    pub fn note(&mut self, changed: &Bits) {
        self.stale.insert_all(changed);
    }

    /// `changed` are those whose last positions are about to be their present ones.
    pub fn commit(&mut self, changed: &Bits) {
        self.note(changed);
        self.longest_step = 0.0;
    }

    #[inline(always)]
    pub fn has_jumped(&self, bodies: &Bodies, local: Local) -> bool {
        let is_other = || {
            let both = bodies.old(local).zip(bodies.now(local));
            both.is_none_or(|(old, now)| (old.space, old.profile) != (now.space, now.profile))
        };
        step_of(&bodies[local]) > LONGEST_STEP * self.height
            || bodies.is_altered(local) && is_other()
    }

    /// Packs the tiles in which anything has changed.
    pub fn catch_up(&mut self, bodies: &Bodies) {
        let (mut stale, mut unpacked) =
            (std::mem::take(&mut self.stale), std::mem::take(&mut self.unpacked));
        stale.iter().for_each(|local| {
            prefetch(bodies.all(), local as usize + 2 * AHEAD);
            let (body, has_jumped) = (&bodies[local], self.has_jumped(bodies, local));
            if !has_jumped {
                self.longest_step = self.longest_step.max(step_of(body));
            }
            let old = if has_jumped { bodies.old(local) } else { None };
            for (member, state) in [(2 * local, bodies.now(local)), (2 * local + 1, old)] {
                let site =
                    state.map(|it| Site { space: it.space, cell: self.tiling.tile_at(it.at) });
                self.tiles.put(member, site, |tile| _ = unpacked.insert(tile));
            }
        });
        unpacked.iter().for_each(|tile| self.pack(bodies, tile as usize));
        stale.clear();
        unpacked.clear();
        (self.stale, self.unpacked) = (stale, unpacked);
    }

    #[inline(always)]
    fn entry(&self, bodies: &Bodies, member: u32) -> Entry {
        let (local, nowhere) = (member / 2, Position::NOWHERE);
        if member % 2 == 1 {
            let old = bodies.old_spot(local);
            let (x, layers) = (old.at.x, old.layers);
            return Entry { x, at: nowhere, was: old.at, layers, local, watches: false };
        }
        let Body { spot, was, duty, profile, .. } = bodies[local];
        let was = if self.has_jumped(bodies, local) { nowhere } else { was };
        let watches =
            duty.owns & matches!(bodies.profile(profile).properties.view, View::Radius(_));
        Entry { x: spot.at.x, at: spot.at, was, layers: spot.layers, local, watches }
    }

    /// A counting sort.
    fn pack(&mut self, bodies: &Bodies, number: usize) {
        let mut entries = std::mem::take(&mut self.entries);
        let members = &self.tiles.all[number].members;
        entries.clear();
        members.iter().take(AHEAD).for_each(|member| prefetch(bodies.all(), *member as usize / 2));
        entries.extend(members.iter().enumerate().map(|(index, &member)| {
            members
                .get(index + AHEAD)
                .inspect(|later| prefetch(bodies.all(), **later as usize / 2));
            self.entry(bodies, member)
        }));

        let tile = &mut self.tiles.all[number].extra;
        let widen = |(min, max): (f32, f32), &Entry { x, .. }: &Entry| {
            (if x < min { x } else { min }, if x > max { x } else { max })
        };
        let (min_x, max_x) = entries.iter().fold((f32::INFINITY, f32::NEG_INFINITY), widen);
        let bins = entries.len() / ENTRIES_PER_BIN + 1;
        (tile.min_x, tile.bins_per_unit) = (min_x, (bins as f32 / (max_x - min_x)).min(f32::MAX));
        tile.starts.clear();
        tile.starts.resize(bins + 1, 0);
        for entry in &entries {
            let bin = tile.bin(entry.x);
            tile.starts[bin] += 1;
        }
        let mut end = 0;
        for start in &mut tile.starts {
            end += *start;
            *start = end;
        }
        self.sorted.resize(entries.len(), 0);
        for (index, entry) in (0..).zip(&entries) {
            let bin = tile.bin(entry.x);
            tile.starts[bin] -= 1;
            self.sorted[tile.starts[bin] as usize] = index;
        }

        let blocks = entries.len().div_ceil(LANES);
        tile.blocks.truncate(blocks.saturating_sub(1));
        tile.blocks.shrink_to(2 * blocks);
        tile.blocks.reserve_exact(blocks - tile.blocks.len());
        tile.blocks.resize(blocks, EMPTY_BLOCK);
        tile.watchers.resize(entries.len(), 0);
        let mut watchers = 0;
        for (block, indexes) in tile.blocks.iter_mut().zip(self.sorted.chunks(LANES)) {
            for (lane, &index) in indexes.iter().enumerate().take(LANES) {
                let Entry { at, was, layers, local, watches, .. } = entries[index as usize];
                block.at.set(lane, at);
                block.was.set(lane, was);
                (block.layers[lane], block.locals[lane], tile.watchers[watchers]) =
                    (layers, local, local);
                watchers += usize::from(watches);
            }
        }
        tile.watchers.truncate(watchers);
        self.entries = entries;
    }

    /// Shows `found` runs of blocks that hold every entry whose present position is in `extent`.
    #[inline(always)]
    pub fn visit<'a>(&'a self, space: u32, extent: Extent, mut found: impl FnMut(&'a [Block])) {
        self.tiles.visit(
            space,
            &self.tiling.covering(extent),
            #[inline(always)]
            |Bucket { extra: tile, .. }| {
                let first = tile.starts[tile.bin(extent.min.x)] as usize;
                let end = tile.starts[tile.bin(extent.max.x) + 1] as usize;
                found(&tile.blocks[first / LANES..end.div_ceil(LANES).max(first / LANES)]);
            },
        );
    }

    /// An entry whose last position is within some distance of a place is found by a visit that
    /// reaches this much farther.
    #[inline(always)]
    pub fn longest_step(&self) -> f32 {
        self.longest_step
    }

    /// Makes [`Self::watchers`] go from neighbour to neighbour, which share their targets.
    pub fn sort(&mut self) {
        let Self { tiles, order, .. } = self;
        let is_in_order = order.len() == tiles.all.len()
            && order.iter().all(|&(site, tile)| tiles.all[tile as usize].key == site);
        if !is_in_order {
            order.clear();
            order.extend(tiles.all.iter().map(|tile| tile.key).zip(0..));
            order.sort_unstable();
        }
    }

    /// The band's own watchers with radius views. Only after [`Self::sort`].
    pub fn watchers(&self) -> impl Iterator<Item = &[Local]> {
        self.order.iter().map(|&(_, tile)| &self.tiles.all[tile as usize].extra.watchers[..])
    }
}

impl Tile {
    /// It never falls as `x` rises.
    #[inline(always)]
    fn bin(&self, x: f32) -> usize {
        let bin = ((x - self.min_x) * self.bins_per_unit) as i32;
        (bin.max(0) as usize).min(self.starts.len() - 2)
    }
}

/// On the axis on which it is longer. NaN if the entity is absent at either tick.
#[inline(always)]
fn step_of(Body { spot, was, .. }: &Body) -> f32 {
    let (dx, dy) = ((spot.at.x - was.x).abs(), (spot.at.y - was.y).abs());
    if dx > dy { dx } else { dy }
}
