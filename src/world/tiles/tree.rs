//! Each space's tree: the space, halved again and again. A cut is in the middle, so the tree never needs
//! balancing. A crowd on one spot is fenced in and then cut by id, which lets a limit take the lowest ids
//! without judging the rest.

use crate::{
    collections::{Map, Slab, prefetch},
    geometry::{Distance, Point, Position, Region},
    model::{EntityId, rules::Rules},
    world::TileId,
};
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};
use std::mem;

pub(crate) type NodeId = u32;

/// Once a node's side is less than this share of the world's, a crowd on one spot is cut off just at each
/// side of the spot. Halving down to it would leave dozens of empty tiles.
const FENCED_SIDE: f32 = 1.0 / 256.0;

/// Few searches take more.
const MOST_REHEARSED_STEPS: usize = 32;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Node {
    /// Its upper sides belong to its neighbours.
    pub region: Region,
    /// The widest [pad](crate::world::State::pad) under it. It may be too wide until the next tick.
    pub pad: f32,
    /// How many special targets are under it.
    pub specials: u32,
    pub content: Content,
    /// It holds only ids from the first of these to the second.
    pub ids: [EntityId; 2],
    pub(super) parent: Option<NodeId>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Content {
    Tile(TileId),
    /// The lower half, and the upper.
    Halves([NodeId; 2]),
}

impl Node {
    #[inline]
    fn holds(&self, point: Point, id: EntityId) -> bool {
        self.region.holds_below_max(point) & (self.ids[0] <= id) & (id <= self.ids[1])
    }

    /// Its two halves, with its own content: across its longest side, or by id if `crowd` is one spot.
    pub(super) fn halved(&self, crowd: &Region, highest_id: EntityId, rules: &Rules) -> [Self; 2] {
        let Region { min, max } = self.region;
        let world_side =
            rules.grid.shorter_side() * rules.grid.cells_x().max(rules.grid.cells_y()) as f32;
        let is_fenced = |axis: usize| {
            crowd.min[..2] == crowd.max[..2]
                && axis < 2
                && max[axis] - min[axis] < world_side * FENCED_SIDE
        };
        let middle = |axis: usize| match (min[axis].is_finite(), max[axis].is_finite()) {
            _ if is_fenced(axis) => crowd.min[axis].max(min[axis].next_up()),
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
        let [mut lower, mut upper] = [Self { pad: 0.0, specials: 0, ..*self }; 2];
        match (0..3).max_by(|&a, &b| worth(a).total_cmp(&worth(b))) {
            Some(axis) if worth(axis) > 0.0 => {
                (lower.region.max[axis], upper.region.min[axis]) = (middle(axis), middle(axis));
            }
            _ => {
                // Most games use only low ids.
                let middle = self.ids[0].midpoint(self.ids[1]).min(highest_id.saturating_mul(2));
                (lower.ids[1], upper.ids[0]) = (middle, middle + 1);
            }
        }
        [lower, upper]
    }

    /// Whether an entity in the parent of this upper half belongs to it.
    #[inline]
    pub(super) fn begins_before(&self, point: Point, id: EntityId) -> bool {
        let ([x, y, z], min) = (point.axes(), self.region.min);
        (min[0] <= x) & (min[1] <= y) & (min[2] <= z) & (self.ids[0] <= id)
    }
}

/// The trees of all spaces that have entities.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Tree {
    pub(super) nodes: Slab<Node>,
    pub(super) roots: Map<u32, NodeId>,
}

impl std::ops::Index<NodeId> for Tree {
    type Output = Node;

    #[inline(always)]
    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node]
    }
}

impl Tree {
    /// Every node's id is below this.
    pub fn bound(&self) -> NodeId {
        self.nodes.bound()
    }

    #[inline]
    pub fn root(&self, space: u32) -> Option<NodeId> {
        self.roots.get(&space).copied()
    }

    /// Each space, with its root.
    pub fn roots(&self) -> impl Iterator<Item = (u32, NodeId)> {
        self.roots.iter().map(|(&space, &root)| (space, root))
    }

    /// Goes down from `top` through the nodes that `enters` accepts, lower halves first, and hands each
    /// tile to `found`.
    #[inline]
    pub fn search(
        &self,
        top: NodeId,
        enters: impl Fn(&Node) -> bool,
        mut found: impl FnMut(TileId, &Node),
    ) {
        let mut stack: SmallVec<[NodeId; 32]> = smallvec![top];
        while let Some(node) = stack.pop().map(|node| &self[node]) {
            match node.content {
                _ if !enters(node) => {}
                Content::Tile(tile) => found(tile, node),
                Content::Halves([lower, upper]) => {
                    prefetch(&self[upper]);
                    stack.push(upper);
                    stack.push(lower);
                }
            }
        }
    }

    /// Takes many searches a step at a time, and asks for the nodes of each one's next step, so that the waits
    /// for them overlap. It hands `found` the tiles in which they end, ids aside.
    pub fn rehearse(
        &self,
        searches: impl Iterator<Item = (NodeId, Point)>,
        found: impl Fn(TileId),
    ) {
        // A search goes on from the first of two nodes that holds its point, or else up from the second.
        let mut searches: SmallVec<[_; 32]> =
            searches.map(|(node, point)| ([node; 2], point)).collect();
        searches.iter().for_each(|&([node, _], _)| prefetch(&self[node]));
        for _ in 0..MOST_REHEARSED_STEPS {
            searches.retain(|(nodes, point)| {
                let node =
                    &self[nodes[usize::from(!self[nodes[0]].region.holds_below_max(*point))]];
                match (node.region.holds_below_max(*point), node.content, node.parent) {
                    (true, Content::Halves(halves), _) => *nodes = halves,
                    (false, _, Some(parent)) => *nodes = [parent; 2],
                    (true, Content::Tile(tile), _) => {
                        found(tile);
                        return false;
                    }
                    (false, _, None) => return false,
                }
                nodes.iter().for_each(|&next| prefetch(&self[next]));
                true
            });
        }
    }

    /// The tile for an entity at a point of the world. The search begins at `node`, in the same space.
    pub fn tile_at(&self, mut node: NodeId, point: Point, id: EntityId) -> TileId {
        while let Some(parent) = self[node].parent.filter(|_| !self[node].holds(point, id)) {
            node = parent;
        }
        loop {
            match self[node].content {
                Content::Tile(tile) => return tile,
                Content::Halves(halves) => {
                    node = halves[usize::from(self[halves[1]].begins_before(point, id))];
                }
            }
        }
    }

    /// Gives a space its root, which is one tile.
    pub(super) fn plant(&mut self, space: u32, tile: TileId, rules: &Rules) -> NodeId {
        let world = rules.grid.bounds();
        let root = self.nodes.insert(Node {
            region: Region::column(
                Position::new(world.x.start, world.y.start),
                Position::new(world.x.end, world.y.end),
            ),
            pad: 0.0,
            specials: 0,
            content: Content::Tile(tile),
            ids: [0, EntityId::MAX],
            parent: None,
        });
        self.roots.insert(space, root);
        root
    }

    /// Counts more or fewer special targets under a node, and makes its pad at least `pad`.
    pub(super) fn add(&mut self, node: NodeId, specials: i32, pad: f32) {
        let mut next = Some(node);
        while let Some(node) = next.map(|node| &mut self.nodes[node]) {
            node.specials = node.specials.wrapping_add_signed(specials);
            (node.pad, next) = (node.pad.max(pad), node.parent);
        }
    }

    /// Gives a tile's node the pad that it needs, and its ancestors theirs.
    pub(super) fn set_pad(&mut self, leaf: NodeId, pad: f32) {
        self.nodes[leaf].pad = pad;
        let mut next = self[leaf].parent;
        while let Some(node) = next {
            let Content::Halves([lower, upper]) = self[node].content else { return };
            let pad = self[lower].pad.max(self[upper].pad);
            let has_changed = mem::replace(&mut self.nodes[node].pad, pad) != pad;
            next = self[node].parent.filter(|_| has_changed);
        }
    }
}
