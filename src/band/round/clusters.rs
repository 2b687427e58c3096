//! Lists a band's watchers that may need a visit, in *clusters* of those that are near each other.

use super::{Round, Workspace};
use crate::{
    collections::prefetch,
    index::TileIndexes,
    world::{Content, Node, NodeId, Patch, TileId, World},
};
use std::{mem, ops::Range};

/// The watchers in at most this many tiles share a neighbourhood.
const TILES_IN_A_CLUSTER: usize = 8;

/// The candidates in some neighbouring tiles.
#[derive(Clone)]
pub(super) struct Cluster {
    pub space: u32,
    pub candidates: Range<usize>,
    pub has_listers: bool,
    pub may_disturb_readers: bool,
}

/// The way through one space.
struct Walk {
    space: u32,
    /// Whether anything could disturb its watchers that list their views, and those that read the cells.
    may_disturb_listers: bool,
    may_disturb_readers: bool,
    has_beacon_news: bool,
}

impl Round<'_> {
    pub(super) fn list_clusters(&mut self) {
        self.work.candidates.clear();
        self.work.clusters.clear();
        let (world, agenda) = (self.world, &self.world.agenda);
        let are_all_dirty = !(agenda.signals.is_empty() && agenda.relinked_rooms.is_empty());
        let dirty_spaces = world.tiles.dirty_spaces();
        self.work.dirty_regions.survey(world, are_all_dirty);
        let has_readers = world.widest_cell_view().is_some();
        let has_any_to_check = !agenda.to_check.is_empty();
        for (space, root) in world.tiles.tree.roots() {
            let Node { specials, pad, .. } = world.tiles.tree[root];
            let is_quiet = !(are_all_dirty || dirty_spaces.contains(&space));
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
        if lanes & tile.listers != 0 && !walk.has_beacon_news && !self.may_see_dirty_tiles(id) {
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
}

/// How many candidates have had their memory asked for: that which their tile leads to, and then that
/// which this leads to in turn.
#[derive(Default)]
pub(super) struct Fetched {
    tiles: usize,
    watchers: usize,
}

impl Fetched {
    /// Keeps ahead of the visits to the candidates before `end`.
    pub fn advance(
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
