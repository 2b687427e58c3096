//! All of one band's copies of tiles: when they are made, renewed, fetched into the caches and dropped.

use super::tile_index::TileIndex;
use crate::{
    collections::{Bits, prefetch},
    world::{Patch, TileId, World},
};
use fearless_simd::Level;

/// A copy that no tick or query has used for this many ticks is dropped.
const IDLE_TICKS: u64 = 64;

/// The copies that one band has. It makes or renews each only when a watcher or a query looks there.
pub(crate) struct TileIndexes {
    copies: Vec<Option<Box<TileIndex>>>,
    level: Level,
    dirty: Vec<TileId>,
    fetched: Bits,
}

impl TileIndexes {
    pub fn new(level: Level) -> Self {
        Self { copies: Vec::new(), level, dirty: Vec::new(), fetched: Bits::default() }
    }

    #[inline]
    pub fn renew(&mut self, world: &World, tile: TileId) -> &TileIndex {
        if self.copies.len() <= tile as usize {
            self.copies.resize_with(world.tiles.bound() as usize, || None);
        }
        let index = self.copies[tile as usize].get_or_insert_with(TileIndex::empty);
        if index.clock != world.tiles.clock {
            index.renew(self.level, world, tile);
        }
        index
    }

    /// Renews many copies, and asks for the memory of each while it works on those before it.
    pub fn renew_all(&mut self, world: &World, tiles: impl Iterator<Item = TileId>) {
        let mut dirty = std::mem::take(&mut self.dirty);
        dirty.clear();
        self.fetched.clear();
        dirty.extend(tiles.filter(|&tile| world.tiles.dirty.of(tile) != 0));
        for (place, &tile) in dirty.iter().enumerate() {
            if let Some(&later) = dirty.get(place + 6) {
                prefetch(&world.now.occupants[later as usize]);
                if let Some(index) = self.copy(later) {
                    index.prefetch_for_renewal();
                }
            }
            if let Some(&tile) = dirty.get(place + 3) {
                let lanes = world.tiles.dirty.of(tile) & world.tiles[tile].occupied;
                world
                    .now
                    .members(Patch { tile, lanes })
                    .for_each(|slot| prefetch(world.now.body(slot)));
            }
            self.renew(world, tile);
        }
        self.dirty = dirty;
    }

    #[inline(always)]
    fn copy(&self, tile: TileId) -> Option<&TileIndex> {
        self.copies.get(tile as usize)?.as_deref()
    }

    /// Asks for all that visits read of a tile.
    #[inline]
    pub fn prefetch(&self, world: &World, tile: TileId) {
        prefetch(&world.now.occupants[tile as usize]);
        if let Some(index) = self.copy(tile) {
            prefetch(index);
        }
    }

    /// Like [`Self::prefetch`], unless it has done so since the last [`Self::renew_all`].
    #[inline]
    pub fn prefetch_once(&mut self, world: &World, tile: TileId) {
        if !self.fetched.contains(tile) {
            self.fetched.insert(tile);
            self.prefetch(world, tile);
        }
    }

    /// Asks for the properties of some watchers, and the targets that those of their tile follow.
    #[inline]
    pub fn prefetch_watchers(&self, world: &World, watchers: Patch) {
        if let Some(index) = self.copy(watchers.tile) {
            index.prefetch_watchers(world, watchers);
        }
    }

    /// Gives a renewed copy the columns that a view of cells needs.
    pub fn add_cells(&mut self, world: &World, tile: TileId) {
        if let Some(index) = &mut self.copies[tile as usize] {
            index.add_cells(world, tile);
        }
    }

    /// The copy of a tile, if it has been renewed since the world last changed.
    #[inline(always)]
    pub fn renewed(&self, world: &World, tile: TileId) -> Option<&TileIndex> {
        self.copy(tile).filter(|index| index.clock == world.tiles.clock)
    }

    /// The copy of a tile that has been renewed since the world last changed.
    #[inline(always)]
    pub fn get(&self, tile: TileId) -> &TileIndex {
        self.copies[tile as usize].as_ref().expect("it has been renewed")
    }

    pub fn drop_idle(&mut self, tick: u64) {
        if tick.is_multiple_of(IDLE_TICKS) {
            for index in &mut self.copies {
                index.take_if(|index| index.last_used + IDLE_TICKS < tick);
            }
        }
    }
}
