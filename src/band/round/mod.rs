//! A band's part of a tick: it goes through its tiles a few at a time, and visits the watchers in them
//! that may have a change.

mod clusters;
mod concern;
mod disturbance;
mod scouting;

use super::{
    neighbourhood::{Neighbourhood, Outlook},
    output::Output,
    scene::Scene,
    shared_lists::SharedList,
    visit::{self, Viewer, Visit},
};
use crate::{
    collections::{Bits, prefetch},
    geometry::Region,
    index::{Key, TileIndexes},
    sight::{Source, Watcher},
    world::{Flags, Patch, Slot, World},
};
use clusters::{Cluster, Fetched};
use disturbance::{DirtyRegions, Reaches};
use smallvec::SmallVec;
use std::{mem, ops::Range};

/// The memory that a band keeps from tick to tick.
#[derive(Default)]
pub(super) struct Workspace {
    visit: visit::Workspace,
    near: Neighbourhood,
    reaches: Reaches,
    dirty_regions: DirtyRegions,
    /// The band's own watchers that may need a visit, in the order of their clusters.
    candidates: Vec<Patch>,
    clusters: Vec<Cluster>,
    /// Those whose cluster has yet to be closed.
    unclustered: Vec<Patch>,
    viewers: Vec<Viewer>,
    visited: Bits,
}

pub(super) struct Round<'a> {
    pub scene: Scene<'a>,
    pub world: &'a World,
    indexes: &'a mut TileIndexes,
    work: &'a mut Workspace,
    own_keys: Range<Key>,
}

impl<'a> Round<'a> {
    pub fn new(scene: Scene<'a>, indexes: &'a mut TileIndexes, work: &'a mut Workspace) -> Self {
        work.visit.shared_lists.clear();
        work.visit.broods.clear();
        work.visited.clear();
        let own_keys = scene.cells.layout.keys(scene.band);
        Self { scene, world: scene.world, indexes, work, own_keys }
    }

    pub fn visit_all(&mut self, out: &mut Output) {
        if !self.own_keys.is_empty() {
            self.visit_tiles(out);
            self.visit_the_removed(out);
        }
    }

    /// The watchers that a cohort might count on, and that have had their visit in this tick.
    #[inline(always)]
    pub fn visited(&self) -> &Bits {
        &self.work.visited
    }

    pub fn shared_list(&mut self, source: Source, sees: u32) -> &SharedList {
        self.work.visit.shared_lists.get(self.world, source, sees)
    }

    fn visit_tiles(&mut self, out: &mut Output) {
        self.list_clusters();
        let (candidates, clusters) =
            (mem::take(&mut self.work.candidates), mem::take(&mut self.work.clusters));
        let with_listers = clusters.iter().filter(|cluster| cluster.has_listers);
        let tiles = with_listers.flat_map(|cluster| &candidates[cluster.candidates.clone()]);
        self.indexes.renew_all(self.world, tiles.map(|patch| patch.tile));
        let mut fetched = Fetched::default();
        for cluster in &clusters {
            if out.is_hopeless() {
                break;
            }
            fetched.advance(
                cluster.candidates.end,
                cluster.has_listers,
                &candidates,
                self.world,
                self.indexes,
            );
            let watchers = &candidates[cluster.candidates.clone()];
            if cluster.has_listers
                || cluster.may_disturb_readers && self.has_specials_near(cluster.space, watchers)
            {
                self.visit_together(cluster.space, watchers, cluster.has_listers, out);
            } else {
                self.visit_concerned(watchers, out);
            }
        }
        (self.work.candidates, self.work.clusters) = (candidates, clusters);
    }

    /// Whether any view of cells could reach a special target or a signal from some tiles.
    fn has_specials_near(&mut self, space: u32, cluster: &[Patch]) -> bool {
        let (world, grid) = (self.world, self.scene.cells.grid);
        let regions = cluster.iter().map(|patch| &world.tiles[patch.tile].region);
        let whole = regions.fold(Region::EMPTY, |all, region| all.including(region));
        let widest = world.widest_cell_view().unwrap_or(0);
        let region = grid.region_in_view(&whole, widest, world.rules().view.cell_margin);
        self.work
            .near
            .find(world, &Outlook { space, region, has_listers: false, has_cell_views: true });
        self.work.near.has_specials || !self.work.near.signals.is_empty()
    }

    fn visit_together(
        &mut self,
        space: u32,
        cluster: &[Patch],
        has_listers: bool,
        out: &mut Output,
    ) {
        let world = self.world;
        let mut outlook =
            Outlook { space, region: Region::EMPTY, has_listers, has_cell_views: false };
        for patch in cluster {
            let index = self.indexes.renew(world, patch.tile);
            outlook.region = outlook.region.including(&index.view_region(world.rules()));
            outlook.has_cell_views |= index.widest_cell_view.is_some();
        }
        let has_beacon_news = self.has_beacon_news(space);
        self.work.near.find(world, &outlook);
        self.work.reaches.forget();

        let mut viewers = mem::take(&mut self.work.viewers);
        for &Patch { tile, lanes } in cluster {
            let disturbed = self.disturbed(Patch { tile, lanes }, has_beacon_news);
            let lanes = disturbed | self.concerned(Patch { tile, lanes: lanes & !disturbed });
            let viewer =
                |address| Viewer { slot: world.now.member(address), address, is_copied: true };
            viewers.extend(Patch { tile, lanes }.addresses().map(viewer));
            let others = Patch { tile, lanes: lanes & world.tiles[tile].readers };
            world.now.members(others).for_each(|slot| self.work.visited.insert(slot));
        }
        if !viewers.is_empty() {
            cluster.iter().for_each(|patch| world.past.sights.prefetch_deferred(patch.tile));
            self.work.near.open(world, self.indexes);
            self.visit().tell_each(&viewers, out);
            viewers.clear();
        }
        self.work.viewers = viewers;
    }

    fn visit_concerned(&mut self, cluster: &[Patch], out: &mut Output) {
        for &patch in cluster {
            let concerned = Patch { lanes: self.concerned(patch), ..patch };
            self.visit_alone(
                &self.world.now.members(concerned).collect::<SmallVec<[_; 32]>>(),
                out,
            );
        }
    }

    fn visit_the_removed(&mut self, out: &mut Output) {
        for &slot in self.world.news.removed.values() {
            if self.owns(slot) && self.needs_seeing_off(slot) {
                self.visit_alone(&[slot], out);
            }
        }
    }

    pub fn owns(&self, slot: Slot) -> bool {
        self.own_keys.contains(&self.scene.cells.layout.key_of(self.world, slot))
    }

    /// Visits some watchers that are near each other, and whose neighbourhood has yet to be found.
    pub fn visit_alone(&mut self, slots: &[Slot], out: &mut Output) {
        if slots.is_empty() || out.is_hopeless() {
            return;
        }
        slots.iter().for_each(|&slot| self.work.visited.insert(slot));
        self.open_neighbourhood(slots);
        let viewers: SmallVec<[_; 32]> =
            slots.iter().map(|&slot| Viewer::of(self.world, slot)).collect();
        self.visit().tell_each(&viewers, out);
    }

    /// Finds and opens the neighbourhood of some entities of one space.
    pub fn open_neighbourhood(&mut self, slots: &[Slot]) {
        let (world, space) = (self.world, self.world.now.body(slots[0]).space);
        let mut outlook =
            Outlook { space, region: Region::EMPTY, has_listers: false, has_cell_views: false };
        slots.iter().for_each(|&slot| prefetch(world.now.properties(slot)));
        for &slot in slots.iter().filter(|&&slot| world.now.body(slot).has(Flags::WATCHES)) {
            let watcher = Watcher::new(&world.now, world.rules(), slot);
            outlook.region = outlook.region.including(&watcher.view_region());
            outlook.has_listers |= world.now.body(slot).has(Flags::LISTS_VIEW);
            outlook.has_cell_views |= watcher.area.is_some();
        }
        self.work.near.find(world, &outlook);
        self.work.near.open(world, self.indexes);
    }

    /// For the watchers of the neighbourhood that is open.
    pub fn visit(&mut self) -> Visit<'_> {
        Visit::new(self.scene, &self.work.near, self.indexes, &mut self.work.visit)
    }
}
