//! Answers queries.

use super::{
    protocol::{Bounds, Found, Search, Sought},
    scene::Scene,
    told,
};
use crate::{
    collections::{buffers::push_if, ones},
    geometry::{Point, Region, Shape},
    index::{Probe, TileIndexes},
    model::{
        EntityId,
        answers::{Answer, Findings},
        query::Filter,
    },
    world::{Content, Flags, Node, NodeId, Patch, Slot, State, World},
};
use smallvec::SmallVec;

pub(super) fn run(
    scene: Scene,
    indexes: &mut TileIndexes,
    searches: &[Search],
    bounds: Bounds,
) -> Found {
    let mut searcher = Searcher {
        scene,
        indexes,
        slots: Vec::new(),
        nearest: Vec::new(),
        layers: TileLayers::default(),
    };
    let (mut findings, mut count) = (Some(Findings::default()), 0);
    for search in searches {
        let state = searcher.find(search);
        count += searcher.slots.len() as u64 * search.uses;
        findings.take_if(|findings| {
            (findings.ids.len() + searcher.slots.len()) as u64 > bounds.most_held
        });
        if count > bounds.max_events {
            break;
        }
        if let Some(Findings { ids, points, answers }) = &mut findings {
            let (first, slots) = (ids.len(), &searcher.slots);
            answers.push(Answer {
                ids: first..first + slots.len(),
                first_point: points.len(),
                origin: search.origin,
            });
            ids.extend(slots.iter().map(|&slot| state.id(slot)));
            if search.origin.is_some() {
                points.extend(slots.iter().map(|&slot| state.body(slot).point));
            }
        }
    }
    Found { findings, count }
}

/// Whether an entity gets through a filter, its space aside.
#[inline(always)]
fn passes(filter: &Filter, state: &State, slot: Slot) -> bool {
    let body = state.body(slot);
    let room = || if body.has(Flags::RULED) { state.properties(slot).room } else { 0 };
    filter.layers.is_none_or(|layers| layers & body.layers != 0)
        && filter.min_z.is_none_or(|min| min <= body.point.z)
        && filter.max_z.is_none_or(|max| body.point.z < max)
        && filter.except.is_none_or(|id| id != state.id(slot))
        && filter.room.is_none_or(|wanted| state.links.joins(body.space, [wanted, room()]))
}

/// Whether a filter asks for more than a space and layers, which a scan of tiles sees to.
fn is_picky(filter: &Filter) -> bool {
    *filter != Filter { space: filter.space, layers: filter.layers, ..Filter::default() }
}

/// A candidate for the nearest. The bits of a squared distance are in its order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Near {
    distance: u32,
    id: EntityId,
    slot: Slot,
}

struct Searcher<'a> {
    scene: Scene<'a>,
    indexes: &'a mut TileIndexes,
    /// What the last search found.
    slots: Vec<Slot>,
    nearest: Vec<Near>,
    layers: TileLayers,
}

/// The layers that are under each node, so that a search for a rare layer can pass most tiles by. Finding
/// them takes a pass over the world, which waits until searches have wasted as much.
#[derive(Default)]
struct TileLayers {
    by_node: Vec<u32>,
    wasted_tiles: u32,
}

impl TileLayers {
    fn may_have(&self, node: NodeId, layers: Option<u32>) -> bool {
        layers.zip(self.by_node.get(node as usize)).is_none_or(|(wanted, has)| wanted & has != 0)
    }

    fn note_waste(&mut self, world: &World) {
        self.wasted_tiles = self.wasted_tiles.saturating_add(1);
        if self.wasted_tiles == world.tiles.bound() {
            self.by_node.resize(world.tiles.tree.bound() as usize, 0);
            for (_, root) in world.tiles.tree.roots() {
                self.survey(world, root);
            }
        }
    }

    fn survey(&mut self, world: &World, node: NodeId) -> u32 {
        let layers = match world.tiles.tree[node].content {
            Content::Halves([lower, upper]) => {
                self.survey(world, lower) | self.survey(world, upper)
            }
            Content::Tile(tile) => {
                let members = world.now.members(Patch { tile, lanes: world.tiles[tile].occupied });
                members.fold(0, |all, slot| all | world.now.body(slot).layers)
            }
        };
        self.by_node[node as usize] = layers;
        layers
    }
}

impl<'a> Searcher<'a> {
    /// Gives the state that what it has found is of.
    fn find(&mut self, Search { sought, filter, .. }: &Search) -> &'a State {
        let Scene { world, cells, .. } = self.scene;
        let (now, rules) = (&world.now, world.rules());
        self.slots.clear();
        match sought {
            Sought::Nothing => {}
            Sought::Cells(area) => {
                let region = rules.grid.region_of(area, rules.view.cell_margin);
                self.within(region, None, filter, |slot, _, _| {
                    area.contains(rules.grid.cell_of(now.body(slot).gid))
                });
            }
            Sought::Shape(shape) => {
                let measure = rules.view.distance;
                let sized = Some(shape).filter(|shape| !matches!(shape, Shape::Rect { .. }));
                self.within(shape.region(measure), sized, filter, |_, point, size| {
                    shape.holds(point, size, measure)
                });
            }
            &Sought::Nearest { centre, count, radius } => {
                self.nearest(centre, count as usize, radius, filter)
            }
            &Sought::VisibleTo(slot) | &Sought::WatchersOf(slot) => {
                match sought {
                    Sought::VisibleTo(_) => {
                        told::told_to(&world.past, cells, slot, &mut self.slots)
                    }
                    _ => told::watchers_of(world, cells, slot, &mut self.slots),
                }
                let last = world.last();
                if *filter != Filter::default() {
                    let is_in_space =
                        |slot| filter.space.is_none_or(|space| space == last.body(slot).space);
                    self.slots.retain(|&slot| is_in_space(slot) && passes(filter, last, slot));
                }
                return last;
            }
        }
        now
    }

    /// Finds the entities that `holds` accepts. Each lies in `region`, or reaches into it by its size if
    /// `sized` is given.
    fn within(
        &mut self,
        mut region: Region,
        sized: Option<&Shape>,
        filter: &Filter,
        holds: impl Fn(Slot, Point, f32) -> bool,
    ) {
        let Scene { world, level, .. } = self.scene;
        let pad = |pad: f32| if sized.is_some() { pad } else { 0.0 };
        let heights = |region: &mut Region| {
            region.min[2] = region.min[2].max(filter.min_z.unwrap_or(f32::NEG_INFINITY));
            region.max[2] = region.max[2].min(filter.max_z.unwrap_or(f32::INFINITY));
        };
        let (whole, is_picky) = (region, is_picky(filter));
        heights(&mut region);
        let Some(root) = world.tiles.tree.root(filter.space.unwrap_or(0)) else { return };
        let is_near = |node: &Node| {
            node.region.is_near(if node.pad > 0.0 { &whole } else { &region }, pad(node.pad))
        };
        world.tiles.tree.search(root, is_near, |tile, _| {
            let index = self.indexes.renew(world, tile);
            if sized.is_some_and(|shape| shape.misses(&index.extent, index.size)) {
                return;
            }
            let mut region = whole.grown(pad(index.size));
            heights(&mut region);
            let lanes = index.scan(level, &Probe::of_region(region, filter.layers));
            for (lane, slot) in ones(lanes).zip(world.now.members(Patch { tile, lanes })) {
                let size =
                    if index.kinds.sized >> lane & 1 != 0 { world.now.size(slot) } else { 0.0 };
                let is_found = holds(slot, index.point(lane), size)
                    && (!is_picky || passes(filter, &world.now, slot));
                push_if(&mut self.slots, is_found, slot);
            }
        });
    }

    /// Goes down the nearer half of each node first, and passes those by that can't hold a nearer entity
    /// than it has.
    fn nearest(&mut self, centre: Point, count: usize, radius: f32, filter: &Filter) {
        let Scene { world, level, .. } = self.scene;
        let (tree, measure, is_picky) =
            (&world.tiles.tree, world.rules().view.distance, is_picky(filter));
        let gap =
            |node: NodeId| (tree[node].region.gap_squared(&Region::point(centre), measure), node);
        let mut nodes: SmallVec<[_; 32]> =
            tree.root(filter.space.unwrap_or(0)).map(gap).into_iter().collect();
        let (found, mut reach_squared, mut enough) = (&mut self.nearest, radius * radius, count);
        found.clear();
        while let Some((gap_squared, node)) = nodes.pop() {
            let tile = match tree[node].content {
                _ if gap_squared > reach_squared || !self.layers.may_have(node, filter.layers) => {
                    continue;
                }
                Content::Halves(halves) => {
                    let [lower, upper] = halves.map(gap);
                    nodes.extend(if upper.0 < lower.0 { [lower, upper] } else { [upper, lower] });
                    continue;
                }
                Content::Tile(tile) => tile,
            };
            let index = self.indexes.renew(world, tile);
            let lanes = index.scan(
                level,
                &Probe { centre, measure, reach_squared, layers: filter.layers, region: None },
            );
            if lanes == 0 && filter.layers.is_some() {
                self.layers.note_waste(world);
            }
            let candidates = ones(lanes).zip(world.now.members(Patch { tile, lanes }));
            found.extend(
                candidates.filter(|&(_, slot)| !is_picky || passes(filter, &world.now, slot)).map(
                    |(lane, slot)| Near {
                        distance: centre.distance_squared(index.point(lane), measure).to_bits(),
                        id: index.ids[lane],
                        slot,
                    },
                ),
            );
            if found.len() >= enough {
                reach_squared = f32::from_bits(found.select_nth_unstable(count - 1).1.distance);
                found.truncate(count);
                enough = count + count.div_ceil(2);
            }
        }
        found.sort_unstable();
        self.slots.extend(found.iter().take(count).map(|near| near.slot));
    }
}
