//! Tiles: the pieces that each space is cut into, so that none holds more than [`LANES`] entities.
//!
//! So the cost of a search follows the density around it, and not the size of the world's cells or of
//! anyone's view. The same commands give the same tiles and lanes in any copy of a world.

mod tree;

pub(crate) use tree::{Content, Node, NodeId, Tree};

use super::{
    address::{Address, Addresses, LANES, Lanes, Patch, TileId},
    body::{Body, Flags, NOBODY, Slot},
    state::State,
};
use crate::{
    collections::{Bits, Set, Slab, buffers::lengthen},
    geometry::{Point, Region},
    model::rules::Rules,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[repr(align(64))]
pub(crate) struct Tile {
    /// That of its node. It is empty for a tile of the removed.
    pub region: Region,
    pub node: NodeId,
    pub space: u32,
    pub occupied: Lanes,
    /// The members with the flags `LISTS_VIEW` and `READS_CELLS`.
    pub listers: Lanes,
    pub readers: Lanes,
    /// The [clock](Tiles::clock) of the last committed tick in which it was dirty.
    pub last_dirty: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tiles {
    pub tree: Tree,
    tiles: Slab<Tile>,
    /// The lanes in which anything has happened since the last tick.
    pub dirty: Addresses,
    /// Those of them that an entity has come to or gone from.
    pub reassigned: Addresses,
    /// Until the commit, the entities of the last tick that are gone lie in these, which are in no tree.
    of_the_removed: Vec<TileId>,
    /// The tiles whose pads may be wider than their members need.
    #[serde(skip)]
    stale_pads: Bits,
    /// The tiles whose regions have changed since their members were last fenced.
    #[serde(skip)]
    pub(super) recut: Set<TileId>,
    /// It goes up before the world changes, so it tells a band whether its copy of a tile is still good.
    pub clock: u64,
    /// A tile with this many members is split before it takes another.
    pub capacity: u32,
    /// A hash of all the addresses that have been given, by which a replica shows that it is one.
    pub history: u64,
}

impl Default for Tiles {
    fn default() -> Self {
        let (tree, tiles, dirty, reassigned, of_the_removed, stale_pads) = Default::default();
        let (clock, capacity, history) = (1, Lanes::BITS, 0);
        Self {
            tree,
            tiles,
            dirty,
            reassigned,
            of_the_removed,
            stale_pads,
            recut: Set::default(),
            clock,
            capacity,
            history,
        }
    }
}

impl std::ops::Index<TileId> for Tiles {
    type Output = Tile;

    #[inline(always)]
    fn index(&self, tile: TileId) -> &Tile {
        &self.tiles[tile]
    }
}

impl Tiles {
    /// Every tile's id is below this.
    pub fn bound(&self) -> TileId {
        self.tiles.bound()
    }

    /// Puts an entity that is in no tile in the one that holds its point.
    pub(super) fn insert(&mut self, slot: Slot, state: &mut State, rules: &Rules) {
        let space = state.body(slot).space;
        let root = self.tree.root(space).unwrap_or_else(|| {
            let tile = self.allocate(space, state);
            let root = self.tree.plant(space, tile, rules);
            self.hang(tile, root);
            root
        });
        self.insert_near(root, slot, state, rules);
    }

    fn insert_near(&mut self, node: NodeId, slot: Slot, state: &mut State, rules: &Rules) {
        let (point, id) = (state.body(slot).point, state.id(slot));
        let mut tile = self.tree.tile_at(node, point, id);
        while self[tile].occupied.count_ones() >= self.capacity {
            let node = self[tile].node;
            self.split(tile, state, rules);
            tile = self.tree.tile_at(node, point, id);
        }
        self.give_lane(slot, tile, state);
        self.count(slot, state, rules, true);
    }

    /// Takes an entity that has left its tile's region to the one that holds it now.
    pub(super) fn relocate(&mut self, slot: Slot, state: &mut State, rules: &Rules) {
        let Body { address, space, .. } = *state.body(slot);
        let Tile { node, space: old_space, .. } = self[address.tile()];
        self.count(slot, state, rules, false);
        self.vacate(address, state);
        match space == old_space {
            true => self.insert_near(node, slot, state, rules),
            false => self.insert(slot, state, rules),
        }
        self.merge_if_sparse(address.tile(), state);
    }

    pub(super) fn remove(&mut self, slot: Slot, state: &mut State, rules: &Rules) {
        let address = state.body(slot).address;
        self.count(slot, state, rules, false);
        self.vacate(address, state);
        self.merge_if_sparse(address.tile(), state);
    }

    /// Gives an address to an entity of the last tick that is gone, as watchers may still have it.
    pub(super) fn keep_removed(&mut self, slot: Slot, state: &mut State) {
        let last = self.of_the_removed.last().filter(|&&tile| self[tile].occupied != Lanes::MAX);
        let tile = last.copied().unwrap_or_else(|| {
            let tile = self.allocate(0, state);
            self.of_the_removed.push(tile);
            tile
        });
        self.give_lane(slot, tile, state);
    }

    /// Counts an entity's flags and pad into its tile, or out of it.
    pub(super) fn count(&mut self, slot: Slot, state: &State, rules: &Rules, is_in: bool) {
        let (body, pad) = (state.body(slot), state.pad(slot, rules));
        self.mark_watcher(body, is_in);
        self.dirty.insert(body.address);
        let specials = i32::from(body.has(Flags::SPECIAL)) * if is_in { 1 } else { -1 };
        if specials != 0 || pad > 0.0 {
            self.tree.add(self[body.address.tile()].node, specials, pad);
        }
        if !is_in && pad > 0.0 {
            self.stale_pads.insert(body.address.tile());
        }
    }

    fn mark_watcher(&mut self, body: &Body, is_in: bool) {
        let (tile, bit) = (&mut self.tiles[body.address.tile()], body.address.bit());
        for (lanes, flag) in
            [(&mut tile.listers, Flags::LISTS_VIEW), (&mut tile.readers, Flags::READS_CELLS)]
        {
            *lanes = *lanes & !bit | if is_in && body.has(flag) { bit } else { 0 };
        }
    }

    /// The tile that holds a point, or a nearest one if that is outside the world. Searches find it from
    /// `pad` away, until the pads are next narrowed.
    pub(super) fn widen_at(&mut self, space: u32, point: Point, pad: f32) -> Option<TileId> {
        let root = self.tree.root(space)?;
        let tile = self.tree.tile_at(root, self.tree[root].region.nearest_to(point), 0);
        self.tree.add(self[tile].node, 0, pad);
        self.stale_pads.insert(tile);
        Some(tile)
    }

    pub(super) fn narrow_pads(&mut self, state: &State, rules: &Rules) {
        for tile in self.stale_pads.iter() {
            let Tile { node, occupied: lanes, .. } = self.tiles[tile];
            let pads = state.members(Patch { tile, lanes }).map(|slot| state.pad(slot, rules));
            self.tree.set_pad(node, pads.fold(0.0, f32::max));
        }
        self.stale_pads.clear();
    }

    /// Makes the addresses of `now` those of the last tick.
    pub(super) fn commit(&mut self, now: &mut State, last: &mut State) {
        for tile in std::mem::take(&mut self.of_the_removed) {
            now.occupants[tile as usize] = [NOBODY; LANES];
            self.release(tile);
        }
        lengthen(&mut last.occupants, now.occupants.len(), || [NOBODY; LANES]);
        for patch in self.reassigned.patches() {
            for address in patch.addresses() {
                let slot = now.member(address);
                last.occupants[address.tile() as usize][address.lane()] = slot;
                if let Some(body) = last.bodies.get_mut(slot as usize) {
                    body.address = address;
                }
            }
        }
        for patch in self.dirty.patches() {
            self.tiles[patch.tile].last_dirty = self.clock;
        }
        self.dirty.clear();
        self.reassigned.clear();
        self.clock += 1;
    }

    fn give_lane(&mut self, slot: Slot, tile: TileId, state: &mut State) {
        let address = Address::new(tile, self[tile].occupied.trailing_ones() as usize);
        self.assign(address, slot, state);
        state.body_mut(slot).address = address;
        self.history = (self.history.rotate_left(5) ^ u64::from(slot) << 32 ^ u64::from(tile))
            .wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }

    fn vacate(&mut self, address: Address, state: &mut State) {
        self.assign(address, NOBODY, state);
    }

    fn assign(&mut self, address: Address, slot: Slot, state: &mut State) {
        state.occupants[address.tile() as usize][address.lane()] = slot;
        self.tiles[address.tile()].occupied ^= address.bit();
        self.dirty.insert(address);
        self.reassigned.insert(address);
    }

    /// Takes some members of a tile to another, and leaves the tree's counts as they are.
    fn transfer(&mut self, members: Patch, to: TileId, state: &mut State) {
        for address in members.addresses() {
            let slot = state.member(address);
            self.mark_watcher(state.body(slot), false);
            self.vacate(address, state);
            self.give_lane(slot, to, state);
            self.mark_watcher(state.body(slot), true);
        }
    }

    /// The fuller half keeps the tile, so that the fewest members get new addresses.
    fn split(&mut self, tile: TileId, state: &mut State, rules: &Rules) {
        let Tile { node, space, occupied, .. } = self[tile];
        let members =
            || Patch { tile, lanes: occupied }.addresses().map(|it| (it, state.member(it)));
        let points = members().map(|(_, slot)| Region::point(state.body(slot).point));
        let crowd = points.fold(Region::EMPTY, |all, point| all.including(&point));
        let highest_id = members().fold(0, |highest, (_, slot)| state.id(slot).max(highest));
        let (mut halves, mut lanes) = (self.tree[node].halved(&crowd, highest_id, rules), [0; 2]);
        for (address, slot) in members() {
            let body = state.body(slot);
            let side = usize::from(halves[1].begins_before(body.point, state.id(slot)));
            lanes[side] |= address.bit();
            halves[side].specials += u32::from(body.has(Flags::SPECIAL));
            halves[side].pad = halves[side].pad.max(state.pad(slot, rules));
        }
        let (mut tiles, emptier) =
            ([tile; 2], usize::from(lanes[1].count_ones() < lanes[0].count_ones()));
        tiles[emptier] = self.allocate(space, state);
        self.transfer(Patch { tile, lanes: lanes[emptier] }, tiles[emptier], state);
        let halves = [0, 1].map(|side| {
            let half = self.tree.nodes.insert(Node { parent: Some(node), ..halves[side] });
            self.hang(tiles[side], half);
            half
        });
        self.tree.nodes[node].content = Content::Halves(halves);
    }

    /// After a tile has lost a member: merges it with its other half for as long as they hold few, and
    /// drops a space that is empty.
    fn merge_if_sparse(&mut self, mut tile: TileId, state: &mut State) {
        while let Some(parent) = self.tree[self[tile].node].parent {
            let Content::Halves(halves) = self.tree[parent].content else { return };
            let [Content::Tile(lower), Content::Tile(upper)] =
                halves.map(|it| self.tree[it].content)
            else {
                return;
            };
            let [in_lower, in_upper] = [lower, upper].map(|tile| self[tile].occupied.count_ones());
            if in_lower + in_upper > self.capacity * 3 / 4 {
                return;
            }
            let emptier;
            (tile, emptier) = if in_upper > in_lower { (upper, lower) } else { (lower, upper) };
            self.transfer(Patch { tile: emptier, lanes: self[emptier].occupied }, tile, state);
            self.release(emptier);
            halves.into_iter().for_each(|half| self.tree.nodes.remove(half));
            self.hang(tile, parent);
            self.stale_pads.insert(tile);
        }
        if let Tile { occupied: 0, node, space, .. } = self[tile] {
            self.tree.roots.remove(&space);
            self.tree.nodes.remove(node);
            self.release(tile);
        }
    }

    /// Makes a tile the content of a node. All of it counts as dirty, as what was in that region may
    /// have gone from another tile.
    fn hang(&mut self, tile: TileId, node: NodeId) {
        self.tree.nodes[node].content = Content::Tile(tile);
        (self.tiles[tile].node, self.tiles[tile].region) = (node, self.tree[node].region);
        self.dirty.insert_tile(tile);
        self.recut.insert(tile);
    }

    fn allocate(&mut self, space: u32, state: &mut State) -> TileId {
        let tile = self.tiles.insert(Tile { space, last_dirty: self.clock, ..Tile::default() });
        assert!(tile < u32::MAX / LANES as u32, "the world has more tiles than addresses can name");
        lengthen(&mut state.occupants, self.bound() as usize, || [NOBODY; LANES]);
        self.dirty.lengthen(self.bound());
        self.reassigned.lengthen(self.bound());
        tile
    }

    /// The spaces in which anything has happened since the last tick.
    pub fn dirty_spaces(&self) -> Set<u32> {
        self.dirty.patches().map(|patch| self[patch.tile].space).collect()
    }

    fn release(&mut self, tile: TileId) {
        self.stale_pads.set(tile, false);
        self.tiles[tile] = Tile::default();
        self.tiles.remove(tile);
    }

    /// Has the next tick work out every pad anew.
    #[cfg(feature = "nats")]
    pub(super) fn doubt_all_pads(&mut self) {
        for (_, root) in self.tree.roots() {
            self.tree.search(root, |node| node.pad > 0.0, |tile, _| self.stale_pads.insert(tile));
        }
    }
}
