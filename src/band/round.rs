//! A band's part of a tick: it goes through its tiles a few at a time, and visits the watchers in them
//! that may have a change.

use super::{
    concern::{Reaches, Stirs},
    neighbourhood::{Neighbourhood, Outlook},
    output::Output,
    rosters::Roster,
    scene::Scene,
    visit::{self, Viewer, Visit},
};
use crate::{
    collections::{Bits, prefetch},
    geometry::Region,
    index::{Key, TileIndexes},
    sight::{Eye, Source},
    world::{Content, Flags, Node, NodeId, Patch, Slot, TileId, World},
};
use smallvec::SmallVec;
use std::{mem, ops::Range};

/// The watchers in at most this many tiles share a neighbourhood.
const TILES_IN_A_CLUSTER: usize = 8;

/// The memory that a band keeps from tick to tick.
#[derive(Default)]
pub(super) struct Workspace {
    pub visit: visit::Workspace,
    pub near: Neighbourhood,
    pub reaches: Reaches,
    pub stirs: Stirs,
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
    pub indexes: &'a mut TileIndexes,
    pub work: &'a mut Workspace,
    own_keys: Range<Key>,
}

/// The candidates in some neighbouring tiles.
#[derive(Clone)]
struct Cluster {
    space: u32,
    candidates: Range<usize>,
    has_listers: bool,
    may_disturb_readers: bool,
}

/// The way through one space.
struct Walk {
    space: u32,
    /// Whether anything could disturb its watchers that list their views, and those that read the cells.
    may_disturb_listers: bool,
    may_disturb_readers: bool,
    has_beacon_news: bool,
}

impl<'a> Round<'a> {
    pub fn new(scene: Scene<'a>, indexes: &'a mut TileIndexes, work: &'a mut Workspace) -> Self {
        work.visit.rosters.clear();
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

    pub fn roster(&mut self, source: Source, sees: u32) -> &Roster {
        self.work.visit.rosters.get(self.world, source, sees)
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

    fn list_clusters(&mut self) {
        self.work.candidates.clear();
        self.work.clusters.clear();
        let (world, agenda) = (self.world, &self.world.agenda);
        let are_all_stirred = !(agenda.signals.is_empty() && agenda.relinked_rooms.is_empty());
        let stirred_spaces = world.tiles.stirred_spaces();
        self.work.stirs.survey(world, are_all_stirred);
        let has_readers = world.widest_cell_view().is_some();
        let has_any_to_check = !agenda.to_check.is_empty();
        for (space, root) in world.tiles.tree.roots() {
            let Node { specials, pad, .. } = world.tiles.tree[root];
            let is_quiet = !(are_all_stirred || stirred_spaces.contains(&space));
            let walk = Walk {
                space,
                may_disturb_listers: !is_quiet && world.has_listers(),
                may_disturb_readers: !is_quiet && has_readers && (specials > 0 || pad > 0.0),
                has_beacon_news: self.has_beacon_news(space),
            };
            if walk.may_disturb_listers || walk.may_disturb_readers || has_any_to_check {
                self.descend(&walk, root, self.scene.cells.layout.bands() == 1);
                self.close_cluster(&walk, 0);
            }
        }
    }

    /// Lists the candidates under a node, and clusters those that are near each other. Gives how many
    /// tiles the node has, counting another band's node as a whole cluster. `is_own` says that the band is known to own all of it.
    fn descend(&mut self, walk: &Walk, node: NodeId, mut is_own: bool) -> usize {
        let Node { region, content, .. } = &self.world.tiles.tree[node];
        if !is_own {
            let [first, last] =
                self.scene.cells.layout.span(walk.space, region, self.world.rules());
            if last < self.own_keys.start || self.own_keys.end <= first {
                return TILES_IN_A_CLUSTER;
            }
            is_own = self.own_keys.start <= first && last < self.own_keys.end;
        }
        match *content {
            Content::Tile(tile) => {
                self.list_candidates(walk, tile, is_own);
                1
            }
            Content::Halves([lower, upper]) => {
                prefetch(&self.world.tiles.tree[upper]);
                let first = self.work.unclustered.len();
                let in_lower = self.descend(walk, lower, is_own);
                let middle = self.work.unclustered.len();
                let tiles = in_lower + self.descend(walk, upper, is_own);
                if tiles > TILES_IN_A_CLUSTER {
                    self.close_cluster(walk, middle);
                    self.close_cluster(walk, first);
                }
                tiles
            }
        }
    }

    fn list_candidates(&mut self, walk: &Walk, id: TileId, is_own: bool) {
        let (world, tile) = (self.world, &self.world.tiles[id]);
        let mut lanes = world.agenda.to_check.of(id);
        lanes |= if walk.may_disturb_listers { tile.listers } else { 0 };
        lanes |= if walk.may_disturb_readers { tile.readers } else { 0 };
        if lanes != 0 && !is_own {
            let key = self.scene.cells.layout.tile_key(tile, self.scene.cells.grid);
            let readers = Patch { tile: id, lanes: lanes & tile.readers };
            lanes &= if self.own_keys.contains(&key) { !tile.readers } else { 0 };
            for address in readers.addresses().filter(|&it| self.owns(world.now.member(it))) {
                lanes |= address.bit();
            }
        }
        if lanes & tile.listers != 0 && !walk.has_beacon_news && !self.may_be_stirred(id) {
            lanes &= world.agenda.to_check.of(id);
        }
        if lanes != 0 {
            self.work.unclustered.push(Patch { tile: id, lanes });
        }
    }

    /// Makes a cluster of the unclustered candidates from `first` on, if there are any.
    fn close_cluster(&mut self, &Walk { space, may_disturb_readers, .. }: &Walk, first: usize) {
        let Workspace { candidates, clusters, unclustered, .. } = self.work;
        if first < unclustered.len() {
            let (start, tiles) = (candidates.len(), &self.world.tiles);
            let has_listers =
                unclustered[first..].iter().any(|it| it.lanes & tiles[it.tile].listers != 0);
            candidates.extend(unclustered.drain(first..));
            clusters.push(Cluster {
                space,
                candidates: start..candidates.len(),
                has_listers,
                may_disturb_readers,
            });
        }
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
            let eye = Eye::new(&world.now, world.rules(), slot);
            outlook.region = outlook.region.including(&eye.view_region());
            outlook.has_listers |= world.now.body(slot).has(Flags::LISTS_VIEW);
            outlook.has_cell_views |= eye.area.is_some();
        }
        self.work.near.find(world, &outlook);
        self.work.near.open(world, self.indexes);
    }

    /// For the watchers of the neighbourhood that is open.
    pub fn visit(&mut self) -> Visit<'_> {
        Visit::new(self.scene, &self.work.near, self.indexes, &mut self.work.visit)
    }
}

/// How many candidates have had their memory asked for: that which their tile leads to, and then that
/// which this leads to in turn.
#[derive(Default)]
struct Fetched {
    tiles: usize,
    watchers: usize,
}

impl Fetched {
    /// Keeps ahead of the visits to the candidates before `end`.
    fn advance(
        &mut self,
        end: usize,
        is_wanted: bool,
        candidates: &[Patch],
        world: &World,
        indexes: &TileIndexes,
    ) {
        let ahead = |done: &mut usize, by: usize| {
            let start = mem::replace(done, candidates.len().min(end + by));
            if is_wanted { &candidates[start..*done] } else { &[] }
        };
        for &Patch { tile, .. } in ahead(&mut self.tiles, 4) {
            indexes.prefetch(world, tile);
            world.past.sights.prefetch(tile);
        }
        for &patch in ahead(&mut self.watchers, 2) {
            indexes.prefetch_watchers(world, patch);
            world.past.sights.prefetch_more(patch.tile);
        }
    }
}
