//! The tiles, beacons and signals around some watchers, found once for all of them.

use crate::{
    geometry::{Point, Region, padded},
    index::{Regions, TileIndexes},
    world::{Flags, Slot, TileId, World},
};

/// With more active entities than this around, a look costs less than asking whether one is near.
const MOST_STIRS: usize = 24;

/// A watcher, and where its view can reach.
#[derive(Clone, Copy)]
pub(super) struct Viewer {
    pub slot: Slot,
    pub region: Region,
}

#[derive(Clone, Copy)]
pub(super) struct Neighbour {
    pub tile: TileId,
    /// No watcher's squared distance to a member is less.
    pub gap_squared: f32,
    pub lowest_id: u64,
}

#[derive(Clone, Copy)]
pub(super) struct NearBeacon {
    pub slot: Slot,
    pub point: Point,
    /// Its distance, without any margin.
    pub reach: f32,
}

#[derive(Default)]
pub(super) struct Neighbourhood {
    /// Once it is [opened](Self::open), these are nearest first.
    pub tiles: Vec<Neighbour>,
    /// In step with `tiles`, the smallest region that holds the members of each.
    pub extents: Regions,
    pub beacons: Vec<NearBeacon>,
    /// The places among the orders of the signals at places that may reach a watcher.
    pub signals: Vec<u32>,
    /// The highest size and priority in the tiles.
    pub size: f32,
    pub priority: u8,
    pub has_specials: bool,
    /// The tiles in which anything has happened since the last tick.
    touched: Vec<TileId>,
    /// Where the watchers are, and the widest of their margins.
    origin: Region,
    margin: f32,
    is_open: bool,
    /// Whether there are too many stirs to list.
    is_busy: bool,
    stirs: Stirs,
    special_stirs: Stirs,
    measured: Vec<Region>,
}

/// The regions from which entities that something has happened to could be seen.
#[derive(Default)]
struct Stirs {
    are_listed: bool,
    regions: Vec<Region>,
}

fn reach_of(world: &World, slot: Slot) -> Region {
    Region::point(world.now.body(slot).point).grown(world.now.pad(slot, world.rules()))
}

impl Neighbourhood {
    /// Finds the tiles around some watchers of one space. If all of them read the cells, only the
    /// tiles with something that the cells lack.
    pub fn find(&mut self, world: &World, viewers: &[Viewer]) {
        let (mut region, mut lists) = (Region::EMPTY, false);
        (self.origin, self.margin) = (Region::EMPTY, world.rules().view.radius_margin);
        for viewer in viewers {
            let body = world.now.body(viewer.slot);
            region = region.including(&viewer.region);
            lists |= body.has(Flags::LISTS_VIEW);
            self.origin = self.origin.including(&Region::point(body.point));
            self.margin = self.margin.max(world.now.properties(viewer.slot).margin.unwrap_or(0.0));
        }
        self.tiles.clear();
        self.touched.clear();
        self.signals.clear();
        (self.is_open, self.has_specials) = (false, false);
        (self.stirs.are_listed, self.special_stirs.are_listed) = (false, false);
        world.tiles.search(
            world.now.body(viewers[0].slot).space,
            |tile| {
                (lists || tile.specials > 0 || tile.pad > 0.0)
                    && tile.region.is_near(&region, tile.pad)
            },
            |id| {
                let tile = &world.tiles[id];
                self.has_specials |= tile.specials > 0;
                self.signals.extend(world.agenda.signals.get(&id).into_iter().flatten());
                if tile.version > world.agenda.quiet_version {
                    self.touched.push(id);
                }
                if !tile.members.is_empty() {
                    self.tiles.push(Neighbour {
                        tile: id,
                        gap_squared: 0.0,
                        lowest_id: tile.ids[0],
                    });
                }
            },
        );
    }

    /// Readies the tiles and beacons for visits, unless it has already.
    #[inline]
    pub fn open(&mut self, world: &World, indexes: &mut TileIndexes) {
        if std::mem::replace(&mut self.is_open, true) {
            return;
        }
        let measure = world.rules().view.distance;
        (self.size, self.priority) = (0.0, 0);
        self.beacons.clear();
        for neighbour in &mut self.tiles {
            let index = indexes.renew(world, neighbour.tile);
            neighbour.gap_squared = index.extent.gap_squared(&self.origin, measure);
            (self.size, self.priority) =
                (self.size.max(index.size), self.priority.max(index.priority));
            for &slot in &index.beacons {
                let point = world.now.body(slot).point;
                let reach = world.now.properties(slot).beacon_distance().unwrap_or(0.0);
                if Region::point(point).gap_squared(&self.origin, measure)
                    <= padded(reach + self.margin).powi(2)
                {
                    self.beacons.push(NearBeacon { slot, point, reach });
                }
            }
        }
        // The bits of a squared distance are in its order.
        self.tiles.sort_unstable_by_key(|neighbour| {
            (neighbour.gap_squared.to_bits(), neighbour.lowest_id)
        });
        self.extents.fill(self.tiles.iter().map(|neighbour| indexes.get(neighbour.tile).extent));
    }

    /// Whether something may have come into, gone out of or happened in a view that is stored.
    pub fn disturbs_lister(&mut self, world: &World, viewer: &Viewer) -> bool {
        if !self
            .touched
            .iter()
            .any(|&tile| world.tiles[tile].region.is_near(&viewer.region, world.tiles[tile].pad))
        {
            return false;
        }
        let Stirs { are_listed, regions } = &mut self.stirs;
        if !std::mem::replace(are_listed, true) {
            let members = self.touched.iter().flat_map(|&tile| &world.tiles[tile].members);
            let active = members.filter(|&&slot| world.news.active.contains(slot));
            regions.clear();
            self.is_busy = active.clone().nth(MOST_STIRS).is_some();
            if !self.is_busy {
                regions.extend(active.map(|&slot| reach_of(world, slot)));
            }
        }
        self.is_busy
            || regions.iter().any(|region| region.is_near(&viewer.region, 0.0))
            || world
                .past
                .sight(viewer.slot)
                .stored
                .iter()
                .any(|&target| world.news.active.contains(target))
    }

    /// Whether a special target may have come into a view that reads the cells, or has news there.
    pub fn disturbs_reader(
        &mut self,
        world: &World,
        indexes: &mut TileIndexes,
        viewer: &Viewer,
    ) -> bool {
        if !self.has_specials {
            return false;
        }
        if !std::mem::replace(&mut self.special_stirs.are_listed, true) {
            self.special_stirs.regions.clear();
            self.measured.clear();
            for neighbour in
                self.tiles.iter().filter(|neighbour| world.tiles[neighbour.tile].specials > 0)
            {
                let index = indexes.renew(world, neighbour.tile);
                index.for_each(index.specials, |slot| {
                    if concerns_readers(world, slot, false) {
                        self.special_stirs.regions.push(reach_of(world, slot));
                    } else if world.now.body(slot).has(Flags::MEASURED) {
                        self.measured.push(reach_of(world, slot));
                    }
                });
            }
        }
        let is_near = |region: &Region| region.is_near(&viewer.region, 0.0);
        world.now.body(viewer.slot).has(Flags::CHANGED | Flags::CHANGED_CELL)
            || self.special_stirs.regions.iter().any(is_near)
            || world.news.active.contains(viewer.slot) && self.measured.iter().any(is_near)
    }
}

/// Whether what has happened to a target can matter to a watcher that reads the cells, for which a
/// move within a cell is mostly nothing.
#[inline]
pub(super) fn concerns_readers(world: &World, target: Slot, has_watcher_moved: bool) -> bool {
    let is_active = world.news.active.contains(target);
    (is_active || has_watcher_moved)
        && world.now.body(target).has(Flags::EVENTFUL | Flags::MEASURED)
}
