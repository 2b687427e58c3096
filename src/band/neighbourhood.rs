//! The tiles, beacons and signals around some watchers, found once for all of them.

use crate::{
    collections::{buffers::lengthen, ones},
    geometry::Region,
    index::{Regions, TileIndexes, Zone},
    model::EntityId,
    world::{Node, Patch, TileId, World},
};

/// With more dirty members than this, all of a tile counts as dirty.
pub(super) const FEW_DIRTY_LANES: u32 = 4;

/// Where some watchers of one space can see.
pub(super) struct Outlook {
    pub space: u32,
    pub region: Region,
    /// If none of them lists its view, they need only the tiles with something that the cells lack.
    pub has_listers: bool,
    pub has_cell_views: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Neighbour {
    pub tile: TileId,
    pad: f32,
    /// No member's id is lower.
    pub lowest_id: EntityId,
}

#[derive(Default)]
pub(super) struct Neighbourhood {
    pub tiles: Vec<Neighbour>,
    /// By tile, a place in `tiles`. It counts only if that tile is there.
    places: Vec<u32>,
    /// The places among the orders of the signals at places that may reach a watcher.
    pub signals: Vec<u32>,
    pub has_specials: bool,
    /// Whether anything has happened in any tile since the last tick.
    pub is_dirty: bool,
    has_cell_views: bool,

    /// Whether the fields that follow are filled.
    is_open: bool,
    /// In step with `tiles`, the smallest region that holds the members of each.
    pub extents: Regions,
    /// For each run of 64 tiles, a bit for each that has beacons with a distance.
    pub beacons: Vec<u64>,
    pub has_beacons: bool,
    pub has_parents: bool,
    pub has_jumps_or_touches: bool,
    /// The highest beacon's distance, size and priority in the tiles.
    pub beacon: f32,
    pub size: f32,
    pub priority: u8,
}

impl Neighbourhood {
    pub fn find(&mut self, world: &World, outlook: &Outlook) {
        self.tiles.clear();
        self.signals.clear();
        (self.is_open, self.has_specials, self.is_dirty) = (false, false, false);
        self.has_cell_views = outlook.has_cell_views;
        let Some(root) = world.tiles.tree.root(outlook.space) else { return };
        let is_wanted = |node: &Node| {
            (outlook.has_listers | (node.specials > 0) | (node.pad > 0.0))
                & node.region.is_near(&outlook.region, node.pad)
        };
        world.tiles.tree.search(root, is_wanted, |tile, node| {
            self.has_specials |= node.specials > 0;
            self.is_dirty |= world.tiles.dirty.of(tile) != 0;
            self.signals.extend(world.agenda.signals.get(&tile).into_iter().flatten());
            if world.tiles[tile].occupied != 0 {
                self.tiles.push(Neighbour { tile, pad: node.pad, lowest_id: node.ids[0] });
            }
        });
    }

    /// Readies the tiles for visits, unless it has already.
    pub fn open(&mut self, world: &World, indexes: &mut TileIndexes) {
        if std::mem::replace(&mut self.is_open, true) {
            return;
        }
        (self.has_beacons, self.beacon, self.size, self.priority) = (false, 0.0, 0.0, 0);
        (self.has_parents, self.has_jumps_or_touches) = (false, false);
        self.beacons.clear();
        self.beacons.resize(self.tiles.len().div_ceil(64), 0);
        self.extents.clear();
        lengthen(&mut self.places, world.tiles.bound() as usize, || 0);
        self.tiles.iter().for_each(|neighbour| indexes.prefetch_once(world, neighbour.tile));
        for (place, &Neighbour { tile, .. }) in self.tiles.iter().enumerate() {
            let index = indexes.renew(world, tile);
            self.places[tile as usize] = place as u32;
            self.extents.push(index.extent);
            self.has_parents |= index.kinds.parents != 0;
            self.has_jumps_or_touches |= index.events.jumped | index.events.touched != 0;
            (self.size, self.priority) =
                (self.size.max(index.size), self.priority.max(index.priority));
            if index.kinds.beacons != 0 {
                self.beacons[place / 64] |= 1 << (place % 64);
                (self.has_beacons, self.beacon) = (true, self.beacon.max(index.beacon));
            }
            if self.has_cell_views {
                indexes.add_cells(world, tile);
            }
        }
    }

    /// The place of a tile, once the neighbourhood is open.
    #[inline(always)]
    pub fn place_of(&self, tile: TileId) -> Option<usize> {
        let place = self.places[tile as usize] as usize;
        self.tiles.get(place).is_some_and(|neighbour| neighbour.tile == tile).then_some(place)
    }

    /// Lists the zones of the special targets in the tiles that something has happened to, or of the others.
    /// A zone that only cells bound is left out, unless its target is refiled.
    pub fn list_zones(
        &self,
        world: &World,
        indexes: &mut TileIndexes,
        are_dirty: bool,
        zones: &mut Vec<Zone>,
    ) {
        zones.clear();
        for &Neighbour { tile, .. } in &self.tiles {
            let (index, dirty) = (indexes.renew(world, tile), world.tiles.dirty.of(tile));
            let may_matter = index.kinds.bounded | index.kinds.beacons | index.events.refiled;
            let lanes = index.kinds.specials & may_matter & if are_dirty { dirty } else { !dirty };
            Zone::list(world, index, Patch { tile, lanes }, zones);
        }
    }

    /// Whether any special target in the tiles, which have been renewed, has no audience.
    pub fn has_public_specials(&self, indexes: &TileIndexes) -> bool {
        let mut kinds = self.tiles.iter().map(|neighbour| &indexes.get(neighbour.tile).kinds);
        kinds.any(|kinds| kinds.specials & !kinds.with_audience != 0)
    }

    /// Lists the regions from which the dirty members of the tiles could be seen.
    pub fn list_reaches(&self, world: &World, indexes: &mut TileIndexes, reaches: &mut Regions) {
        reaches.clear();
        for &Neighbour { tile, pad, .. } in &self.tiles {
            let chosen = world.tiles.dirty.of(tile) & world.tiles[tile].occupied;
            if chosen == 0 {
                continue;
            }
            let index = indexes.renew(world, tile);
            // Only these are seen from beyond a view.
            let far_seen = index.kinds.beacons | index.kinds.sized;
            for (lanes, pad) in [(chosen & far_seen, pad), (chosen & !far_seen, 0.0)] {
                if lanes.count_ones() > FEW_DIRTY_LANES {
                    reaches.push(index.extent.grown(pad));
                } else {
                    ones(lanes)
                        .for_each(|it| reaches.push(Region::point(index.point(it)).grown(pad)));
                }
            }
        }
    }
}
