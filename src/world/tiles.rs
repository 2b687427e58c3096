//! Tiles: each space, halved again and again until no piece holds more than [`TILE_CAPACITY`] entities.
//!
//! So the cost of a search follows the density around it, and not the size of the world's cells or of
//! anyone's view. A cut is always in the middle, so the tree never needs balancing. A crowd on one
//! spot is cut by id, which lets a limit take the lowest ids without looking at the rest.

use super::{
    body::{Body, Flags, Slot},
    state::State,
};
use crate::{
    collections::{Map, buffers::lengthen},
    geometry::{Distance, Point, Position, Region},
    model::{EntityId, rules::Rules},
};
use smallvec::{SmallVec, smallvec};
use std::mem;

pub(crate) const TILE_CAPACITY: usize = 128;
/// Two halves that hold this few are made one again.
const FEW_ENOUGH_TO_MERGE: usize = TILE_CAPACITY * 3 / 8;

pub(crate) type TileId = u32;

/// A node of a space's tree. It has either halves or members.
#[derive(Clone, Default)]
pub(crate) struct Tile {
    /// Its upper sides belong to its neighbours.
    pub region: Region,
    /// The [clock](Tiles::clock) when a member last came, went or had anything happen to it.
    pub version: u64,
    halves: Option<Halves>,
    /// The widest [pad](State::pad) in it or under it. It may be too wide until the next tick.
    pub pad: f32,
    /// How many special targets are in it or under it.
    pub specials: u32,
    /// How many of its members list their views.
    pub listers: u32,
    pub space: u32,
    pub members: Vec<Slot>,
    /// It holds only ids from the first of these to the second.
    pub ids: [EntityId; 2],
    parent: Option<TileId>,
    has_stale_pad: bool,
}

#[derive(Clone, Copy)]
struct Halves {
    cut: Cut,
    tiles: [TileId; 2],
}

/// Where the upper half begins.
#[derive(Clone, Copy)]
enum Cut {
    Axis(u8, f32),
    Id(EntityId),
}

impl Cut {
    #[inline]
    fn side_of(self, point: Point, id: EntityId) -> usize {
        match self {
            Self::Axis(axis, at) => usize::from(point.axes()[usize::from(axis)] >= at),
            Self::Id(first) => usize::from(id >= first),
        }
    }
}

impl Tile {
    #[inline(always)]
    fn holds(&self, point: Point) -> bool {
        let ([x, y, z], Region { min, max }) = (point.axes(), &self.region);
        min[0] <= x && x < max[0] && min[1] <= y && y < max[1] && min[2] <= z && z < max[2]
    }

    pub fn halves(&self) -> Option<[TileId; 2]> {
        self.halves.map(|halves| halves.tiles)
    }

    /// Across its longest side, or by id once its members are on one spot.
    fn choose_cut(&self, state: &State, rules: &Rules) -> Cut {
        let points = self.members.iter().map(|&slot| Region::point(state.body(slot).point));
        let crowd = points.fold(Region::EMPTY, |all, point| all.including(&point));
        let Region { min, max } = self.region;
        let world_side =
            rules.grid.shorter_side() * rules.grid.cells_x().max(rules.grid.cells_y()) as f32;
        let middle = |axis: usize| match (min[axis].is_finite(), max[axis].is_finite()) {
            (true, true) => min[axis].midpoint(max[axis]),
            (true, false) => (2.0 * min[axis] + world_side).min(f32::MAX),
            (false, true) => (2.0 * max[axis] - world_side).max(f32::MIN),
            (false, false) => 0.0,
        };
        let worth = |axis: usize| {
            let (side, spread) = (max[axis] - min[axis], crowd.max[axis] - crowd.min[axis]);
            match axis {
                _ if !(min[axis] < middle(axis) && middle(axis) < max[axis]) => 0.0,
                2 if rules.view.distance == Distance::Solid => spread,
                2 => 0.0,
                _ if spread == 0.0 && side < world_side * f32::EPSILON => 0.0,
                _ => side,
            }
        };
        match (0..3).max_by(|&a, &b| worth(a).total_cmp(&worth(b))) {
            Some(axis) if worth(axis) > 0.0 => Cut::Axis(axis as u8, middle(axis)),
            _ => Cut::Id(self.ids[0].midpoint(self.ids[1]) + 1),
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Tiles {
    tiles: Vec<Tile>,
    free: Vec<TileId>,
    roots: Map<u32, TileId>,
    stale_pads: Vec<TileId>,
    /// By slot: the entity's tile times [`TILE_CAPACITY`], plus its place in that. During a tick, those
    /// that are gone have addresses past every tile's. All are below the bound.
    pub addresses: Vec<u32>,
    pub address_bound: usize,
    /// It goes up whenever bands have looked at the tiles, so a tile's version tells a band whether
    /// its copy is still good.
    pub clock: u64,
}

impl std::ops::Index<TileId> for Tiles {
    type Output = Tile;

    #[inline(always)]
    fn index(&self, tile: TileId) -> &Tile {
        &self.tiles[tile as usize]
    }
}

impl Tiles {
    /// Every tile's id is below this.
    pub fn bound(&self) -> TileId {
        self.tiles.len() as TileId
    }

    #[inline]
    pub fn root(&self, space: u32) -> Option<TileId> {
        self.roots.get(&space).copied()
    }

    pub fn spaces(&self) -> impl Iterator<Item = u32> {
        self.roots.keys().copied()
    }

    pub fn has_specials(&self, space: u32) -> bool {
        self.root(space).is_some_and(|root| self[root].specials > 0)
    }

    /// Goes down a space's tree through the tiles that `enters` accepts, and hands each leaf to `found`.
    #[inline]
    pub fn search(
        &self,
        space: u32,
        enters: impl Fn(&Tile) -> bool,
        mut found: impl FnMut(TileId),
    ) {
        let Some(root) = self.root(space).filter(|&root| enters(&self[root])) else { return };
        let mut stack: SmallVec<[TileId; 32]> = smallvec![root];
        while let Some(tile) = stack.pop() {
            match self[tile].halves() {
                Some(halves) => {
                    stack.extend(halves.into_iter().filter(|&half| enters(&self[half])))
                }
                None => found(tile),
            }
        }
    }

    /// The leaf for an entity at `point`, or the nearest one if that is outside the world.
    pub fn leaf_at(&self, space: u32, point: Point, id: EntityId) -> Option<TileId> {
        let mut tile = self.root(space)?;
        while let Some(Halves { cut, tiles }) = self[tile].halves {
            tile = tiles[cut.side_of(point, id)];
        }
        Some(tile)
    }

    #[inline(always)]
    pub(super) fn touch(&mut self, tile: TileId) {
        self.tiles[tile as usize].version = self.clock;
    }

    /// Notes that a member is now at `point`, and gives whether it stays a member.
    #[inline(always)]
    pub(super) fn keeps(&mut self, tile: TileId, point: Point) -> bool {
        self.touch(tile);
        self[tile].holds(point)
    }

    pub(super) fn insert(&mut self, slot: Slot, state: &mut State, rules: &Rules) {
        let Body { space, point, .. } = *state.body(slot);
        let tile = self
            .leaf_at(space, point, state.id(slot))
            .unwrap_or_else(|| self.add_root(space, rules));
        lengthen(&mut self.addresses, state.bodies.len(), || 0);
        self.enlist(slot, tile, state);
        self.count(slot, state, rules, 1);
        let mut overfull = Some(tile).filter(|&tile| self[tile].members.len() > TILE_CAPACITY);
        while let Some(tile) = overfull {
            let halves = self.split(tile, state, rules);
            overfull = halves.into_iter().find(|&half| self[half].members.len() > TILE_CAPACITY);
        }
    }

    pub(super) fn remove(&mut self, slot: Slot, state: &mut State, rules: &Rules) {
        self.count(slot, state, rules, -1);
        let mut tile = state.body(slot).tile;
        let members = &mut self.tiles[tile as usize].members;
        let address = self.addresses[slot as usize];
        let place = address as usize % TILE_CAPACITY;
        members.swap_remove(place);
        if let Some(&moved) = members.get(place) {
            self.addresses[moved as usize] = address;
        }
        while let Some(parent) =
            self[tile].parent.filter(|_| self[tile].members.len() <= FEW_ENOUGH_TO_MERGE)
        {
            if !self.merge(parent, state) {
                return;
            }
            tile = parent;
        }
        if self[tile].members.is_empty() {
            self.roots.remove(&self.tiles[tile as usize].space);
            self.release(tile);
        }
    }

    /// The address of one too many is wrong, until the tile is split.
    fn enlist(&mut self, slot: Slot, tile: TileId, state: &mut State) {
        let members = &mut self.tiles[tile as usize].members;
        self.addresses[slot as usize] = (tile as usize * TILE_CAPACITY + members.len()) as u32;
        members.push(slot);
        state.body_mut(slot).tile = tile;
    }

    /// Gives addresses to the entities that are gone.
    pub(super) fn address_the_removed(&mut self, removed: impl Iterator<Item = Slot>) {
        self.address_bound = self.tiles.len() * TILE_CAPACITY;
        for slot in removed {
            self.addresses[slot as usize] = self.address_bound as u32;
            self.address_bound += 1;
        }
    }

    /// Counts an entity into its tile with a `sign` of 1, or out of it with -1.
    pub(super) fn count(&mut self, slot: Slot, state: &State, rules: &Rules, sign: i32) {
        let (body, pad) = (state.body(slot), state.pad(slot, rules));
        let tile = &mut self.tiles[body.tile as usize];
        tile.version = self.clock;
        tile.listers =
            tile.listers.wrapping_add_signed(sign * i32::from(body.has(Flags::LISTS_VIEW)));
        let specials = sign * i32::from(body.has(Flags::SPECIAL));
        if specials != 0 || pad > 0.0 {
            self.for_lineage(body.tile, |tile| {
                tile.specials = tile.specials.wrapping_add_signed(specials);
                tile.pad = tile.pad.max(pad);
            });
        }
        if sign < 0 && pad > 0.0 {
            self.doubt_pad(body.tile);
        }
    }

    /// Makes searches find a tile from `pad` away, until the pads are next narrowed.
    pub(super) fn widen_for_a_tick(&mut self, tile: TileId, pad: f32) {
        self.for_lineage(tile, |tile| tile.pad = tile.pad.max(pad));
        self.doubt_pad(tile);
    }

    /// Works out anew the pads that may be wider than their members need.
    pub(super) fn narrow_pads(&mut self, state: &State, rules: &Rules) {
        while let Some(stale) = self.stale_pads.pop() {
            self.tiles[stale as usize].has_stale_pad = false;
            let mut next = Some(stale);
            while let Some(tile) = next {
                let of_members = self[tile].members.iter().map(|&slot| state.pad(slot, rules));
                let of_halves =
                    self[tile].halves().into_iter().flatten().map(|half| self[half].pad);
                let pad = of_members.chain(of_halves).fold(0.0, f32::max);
                let has_changed = mem::replace(&mut self.tiles[tile as usize].pad, pad) != pad;
                next = self[tile].parent.filter(|_| has_changed || tile == stale);
            }
        }
    }

    fn doubt_pad(&mut self, tile: TileId) {
        if !mem::replace(&mut self.tiles[tile as usize].has_stale_pad, true) {
            self.stale_pads.push(tile);
        }
    }

    fn for_lineage(&mut self, leaf: TileId, mut change: impl FnMut(&mut Tile)) {
        let mut next = Some(leaf);
        while let Some(tile) = next {
            change(&mut self.tiles[tile as usize]);
            next = self[tile].parent;
        }
    }

    fn add_root(&mut self, space: u32, rules: &Rules) -> TileId {
        let world = rules.grid.bounds();
        let region = Region::column(
            Position::new(world.x.start, world.y.start),
            Position::new(world.x.end, world.y.end),
        );
        let root =
            self.allocate(Tile { region, space, ids: [0, EntityId::MAX], ..Tile::default() });
        self.roots.insert(space, root);
        root
    }

    fn split(&mut self, tile: TileId, state: &mut State, rules: &Rules) -> [TileId; 2] {
        let (cut, Tile { region, space, ids, .. }) =
            (self[tile].choose_cut(state, rules), &self[tile]);
        let whole = Tile {
            region: *region,
            space: *space,
            ids: *ids,
            parent: Some(tile),
            ..Tile::default()
        };
        let mut halves = [whole.clone(), whole];
        match cut {
            Cut::Axis(axis, at) => {
                halves[0].region.max[usize::from(axis)] = at;
                halves[1].region.min[usize::from(axis)] = at;
            }
            Cut::Id(first) => (halves[0].ids[1], halves[1].ids[0]) = (first - 1, first),
        }
        let tiles = halves.map(|half| self.allocate(half));
        let whole = &mut self.tiles[tile as usize];
        (whole.halves, whole.listers) = (Some(Halves { cut, tiles }), 0);
        for slot in mem::take(&mut whole.members) {
            let (body, pad) = (*state.body(slot), state.pad(slot, rules));
            let side = tiles[cut.side_of(body.point, state.id(slot))];
            self.enlist(slot, side, state);
            let half = &mut self.tiles[side as usize];
            half.listers += u32::from(body.has(Flags::LISTS_VIEW));
            half.specials += u32::from(body.has(Flags::SPECIAL));
            half.pad = half.pad.max(pad);
        }
        tiles
    }

    /// Makes a tile a leaf again if its halves are leaves that hold few, and gives whether it did.
    fn merge(&mut self, tile: TileId, state: &mut State) -> bool {
        let Some(halves) = self[tile].halves() else { return false };
        let members: usize = halves.iter().map(|&half| self[half].members.len()).sum();
        if members > FEW_ENOUGH_TO_MERGE || halves.iter().any(|&half| self[half].halves.is_some()) {
            return false;
        }
        for half in halves {
            let Tile { members, listers, .. } = self.release(half);
            members.into_iter().for_each(|slot| self.enlist(slot, tile, state));
            let whole = &mut self.tiles[tile as usize];
            whole.listers += listers;
            (whole.halves, whole.version) = (None, self.clock);
        }
        self.doubt_pad(tile);
        true
    }

    fn allocate(&mut self, tile: Tile) -> TileId {
        let id = self.free.pop().unwrap_or_else(|| {
            self.tiles.push(Tile::default());
            self.bound() - 1
        });
        let has_stale_pad = self[id].has_stale_pad;
        self.tiles[id as usize] = Tile { version: self.clock, has_stale_pad, ..tile };
        id
    }

    fn release(&mut self, tile: TileId) -> Tile {
        self.free.push(tile);
        let vacant = Tile { has_stale_pad: self[tile].has_stale_pad, ..Tile::default() };
        mem::replace(&mut self.tiles[tile as usize], vacant)
    }
}
