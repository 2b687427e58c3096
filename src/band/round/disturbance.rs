//! Which watchers need a visit because they are *disturbed*: something has happened near them.

use super::{Round, Workspace};
use crate::{
    band::neighbourhood::FEW_DIRTY_LANES,
    collections::ones,
    index::{Regions, Trails, Zone},
    sight::Watcher,
    world::{Address, Flags, Lanes, Patch, Role, TileId, World},
};
use fearless_simd::{Simd, dispatch};
use std::mem;

/// From where in a neighbourhood something could be seen. Each list is made when it is first needed.
#[derive(Default)]
pub(super) struct Reaches {
    /// Those of the entities that anything has happened to.
    dirty: Regions,
    has_dirty: bool,
    /// Those of the special targets that anything has happened to, and of the others.
    dirty_zones: Vec<Zone>,
    has_dirty_zones: bool,
    still_zones: Vec<Zone>,
    has_still_zones: bool,
}

impl Reaches {
    pub fn forget(&mut self) {
        (self.has_dirty, self.has_dirty_zones, self.has_still_zones) = (false, false, false);
    }
}

/// To test so many zones takes about as long as a visit.
const ZONES_PER_VISIT: usize = 16;

/// With more dirty tiles than this, to test them all costs as much as to find a neighbourhood.
const FEW_DIRTY_TILES: u32 = 512;

/// In a tick in which little has happened, the regions from which any of it could be seen, in any space.
#[derive(Default)]
pub(super) struct DirtyRegions {
    regions: Regions,
    are_everywhere: bool,
}

impl DirtyRegions {
    pub fn survey(&mut self, world: &World, are_everywhere: bool) {
        let (tiles, most) = (&world.tiles, FEW_DIRTY_TILES.min(world.tiles.bound() / 4));
        self.are_everywhere = are_everywhere || tiles.dirty.patches().nth(most as usize).is_some();
        self.regions.clear();
        for Patch { tile, lanes } in tiles.dirty.patches().take_while(|_| !self.are_everywhere) {
            let members = world.now.members(Patch { tile, lanes: lanes & tiles[tile].occupied });
            let pad = members.map(|slot| world.now.pad(slot, world.rules())).fold(0.0, f32::max);
            self.regions.push(tiles[tile].region.grown(pad));
        }
    }
}

impl Round<'_> {
    /// False only if nothing has happened that a view from a tile could notice.
    #[inline]
    pub fn may_see_dirty_tiles(&mut self, tile: TileId) -> bool {
        let DirtyRegions { regions, are_everywhere } = &self.work.dirty_regions;
        *are_everywhere || {
            let region = self.indexes.renew(self.world, tile).view_region(self.world.rules());
            dispatch!(self.scene.level, simd => regions.any_touches(simd, &region))
        }
    }

    /// Those among some watchers that are disturbed. Their tile has been renewed, and their neighbourhood found.
    pub fn disturbed(&mut self, watchers: Patch, has_beacon_news: bool) -> Lanes {
        let (world, Patch { tile, lanes }) = (self.world, watchers);
        let (listers, readers) =
            (lanes & world.tiles[tile].listers, lanes & world.tiles[tile].readers);
        let dirty = world.tiles.dirty.of(tile);
        let mut disturbed = if has_beacon_news || dirty.count_ones() > FEW_DIRTY_LANES {
            listers
        } else {
            listers & dirty
        };
        if listers != disturbed && self.work.near.is_dirty {
            disturbed |= self.disturbed_listers(Patch { tile, lanes: listers ^ disturbed });
        }
        let has_anything_happened = self.work.near.is_dirty || readers & dirty != 0;
        if readers != 0 && self.work.near.has_specials && has_anything_happened {
            disturbed |= self.disturbed_readers(Patch { tile, lanes: readers });
        }
        let (near, rooms) = (&self.work.near, &world.agenda.relinked_rooms);
        if rooms.is_empty() && near.signals.is_empty() {
            return disturbed;
        }
        for address in (Patch { tile, lanes: (listers | readers) & !disturbed }).addresses() {
            let slot = world.now.member(address);
            let body = world.now.body(slot);
            let has_new_links = (near.has_specials || body.has(Flags::LISTS_VIEW))
                && rooms.contains(&[body.space, world.now.properties(slot).room]);
            if has_new_links || near.signals.iter().any(|&place| world.is_in_earshot(place, body)) {
                disturbed |= address.bit();
            }
        }
        disturbed
    }

    /// Those in whose views something may have come, gone or happened. They aren't dirty themselves.
    fn disturbed_listers(&mut self, listers: Patch) -> Lanes {
        let (world, work) = (self.world, &mut *self.work);
        if !mem::replace(&mut work.reaches.has_dirty, true) {
            work.near.list_reaches(world, self.indexes, &mut work.reaches.dirty);
        }
        let mut disturbed = self.within_reach(listers, &self.work.reaches.dirty);
        for address in (Patch { lanes: listers.lanes ^ disturbed, ..listers }).addresses() {
            let stored = &world.past.sights.at(Some(address)).stored;
            if stored.iter().any(|patch| patch.lanes & world.tiles.dirty.of(patch.tile) != 0) {
                disturbed |= address.bit();
            }
        }
        disturbed
    }

    /// Those that a special target may have come into sight of, or gone out of sight of.
    fn disturbed_readers(&mut self, readers @ Patch { tile, lanes }: Patch) -> Lanes {
        let (world, Workspace { near, reaches, .. }) = (self.world, &mut *self.work);
        if !mem::replace(&mut reaches.has_dirty_zones, true) {
            near.list_zones(world, self.indexes, true, &mut reaches.dirty_zones);
        }
        if lanes & world.tiles.dirty.of(tile) != 0
            && !mem::replace(&mut reaches.has_still_zones, true)
        {
            near.list_zones(world, self.indexes, false, &mut reaches.still_zones);
        }
        let mut refiled = lanes & self.indexes.get(tile).events.refiled;
        if refiled != 0 && !near.has_public_specials(self.indexes) {
            refiled &= self.indexes.get(tile).kinds.related;
        }
        dispatch!(self.scene.level, simd => self.crossing_zones(simd, readers, refiled))
    }

    /// Adds the watchers that cross the edge of a zone to those that are `disturbed`.
    #[inline(always)]
    fn crossing_zones<S: Simd>(&self, simd: S, readers: Patch, mut disturbed: Lanes) -> Lanes {
        let (world, index, mut trails) = (self.world, self.indexes.get(readers.tile), None);
        let Reaches { dirty_zones, still_zones, .. } = &self.work.reaches;
        let movers = readers.lanes & world.tiles.dirty.of(readers.tile);
        let (measure, groups) = (world.rules().view.distance, world.now.links.groups(Role::Sees));
        let still_zones = if movers == 0 { &[] } else { &still_zones[..] };
        for (zones, watchers) in [(&dirty_zones[..], readers.lanes), (still_zones, movers)] {
            if zones.len() > ZONES_PER_VISIT * watchers.count_ones() as usize {
                disturbed |= watchers;
                continue;
            }
            for zone in zones {
                // Only a watcher that sees in a group can be in an audience.
                let eligible =
                    if zone.audience.is_some() { index.kinds.related } else { Lanes::MAX };
                let unsure = watchers & eligible & !disturbed;
                if unsure == 0 {
                    continue;
                }
                let trails = trails.get_or_insert_with(|| Trails::of(world, index, readers));
                let lanes = unsure & trails.crossing(simd, zone, measure);
                for address in (Patch { lanes, ..readers }).addresses() {
                    let watcher = world.now.member(address);
                    if zone.audience.is_none_or(|group| groups.contains(watcher, group)) {
                        disturbed |= address.bit();
                    }
                }
            }
        }
        disturbed
    }

    /// Those among some watchers whose views touch any of some regions.
    fn within_reach(&self, watchers: Patch, reaches: &Regions) -> Lanes {
        if reaches.is_empty() || watchers.lanes == 0 {
            return 0;
        }
        dispatch!(self.scene.level, simd => self.within_reach_with(simd, watchers, reaches))
    }

    #[inline(always)]
    fn within_reach_with<S: Simd>(&self, simd: S, watchers: Patch, reaches: &Regions) -> Lanes {
        let (world, index, mut found) = (self.world, self.indexes.get(watchers.tile), 0);
        if !reaches.any_touches(simd, &index.view_region(world.rules())) {
            return 0;
        }
        for lane in ones(watchers.lanes) {
            let Some(properties) = index.watcher(lane) else { continue };
            let slot = world.now.member(Address::new(watchers.tile, lane));
            let watcher =
                Watcher::at(&world.now, world.rules(), slot, index.point(lane), properties);
            found |= Lanes::from(reaches.any_touches(simd, &watcher.view_region())) << lane;
        }
        found
    }
}
