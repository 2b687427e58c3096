//! Answers queries.

use super::{
    protocol::{Bounds, Found, Search, Sought},
    round::Scene,
    told,
};
use crate::{
    geometry::{Point, Region, Shape},
    index::{Probe, TileIndexes},
    model::{
        EntityId,
        answers::{Answer, Findings},
        query::Filter,
    },
    world::{Flags, Slot, State, TileId, World},
};
use std::{cmp::Reverse, collections::BinaryHeap};

pub(super) fn run(
    scene: Scene,
    indexes: &mut TileIndexes,
    searches: &[Search],
    bounds: Bounds,
) -> Found {
    let mut searcher =
        Searcher { scene, indexes, slots: Vec::new(), layers: TileLayers::default() };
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

struct Searcher<'a> {
    scene: Scene<'a>,
    indexes: &'a mut TileIndexes,
    /// What the last search found.
    slots: Vec<Slot>,
    layers: TileLayers,
}

/// The layers that are in or under each tile, so that a search for a rare layer can pass most tiles by.
/// Finding them takes a pass over the world, which waits until searches have wasted as much.
#[derive(Default)]
struct TileLayers {
    by_tile: Vec<u32>,
    wasted_tiles: TileId,
}

impl TileLayers {
    fn may_have(&self, tile: TileId, layers: Option<u32>) -> bool {
        layers.zip(self.by_tile.get(tile as usize)).is_none_or(|(wanted, has)| wanted & has != 0)
    }

    fn note_waste(&mut self, world: &World) {
        self.wasted_tiles = self.wasted_tiles.saturating_add(1);
        if self.wasted_tiles == world.tiles.bound() {
            self.by_tile.resize(world.tiles.bound() as usize, 0);
            for root in world.tiles.spaces().filter_map(|space| world.tiles.root(space)) {
                self.survey(world, root);
            }
        }
    }

    fn survey(&mut self, world: &World, id: TileId) -> u32 {
        let tile = &world.tiles[id];
        let of_members = tile.members.iter().map(|&slot| world.now.body(slot).layers);
        let of_halves = tile.halves().into_iter().flatten().map(|half| self.survey(world, half));
        let layers = of_members.chain(of_halves).fold(0, |all, layers| all | layers);
        self.by_tile[id as usize] = layers;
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
                self.within(region, false, filter, |slot| {
                    area.contains(rules.grid.cell_of(now.body(slot).gid))
                });
            }
            Sought::Shape(shape) => {
                let (measure, has_sizes) =
                    (rules.view.distance, !matches!(shape, Shape::Rect { .. }));
                let holds = |slot| shape.holds(now.body(slot).point, now.size(slot), measure);
                self.within(shape.region(measure), has_sizes, filter, holds);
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

    /// Finds what `holds` accepts. All that is in `region`, or with `has_sizes` reaches into it.
    fn within(
        &mut self,
        mut region: Region,
        has_sizes: bool,
        filter: &Filter,
        holds: impl Fn(Slot) -> bool,
    ) {
        let Scene { world, level, .. } = self.scene;
        let pad = |pad: f32| if has_sizes { pad } else { 0.0 };
        let heights = |region: &mut Region| {
            region.min[2] = region.min[2].max(filter.min_z.unwrap_or(f32::NEG_INFINITY));
            region.max[2] = region.max[2].min(filter.max_z.unwrap_or(f32::INFINITY));
        };
        let whole = region;
        heights(&mut region);
        world.tiles.search(
            filter.space.unwrap_or(0),
            |tile| {
                tile.region.is_near(if tile.pad > 0.0 { &whole } else { &region }, pad(tile.pad))
            },
            |tile| {
                let index = self.indexes.renew(world, tile);
                let mut region = whole.grown(pad(index.size));
                heights(&mut region);
                let probe = Probe::of_region(region, filter.layers);
                index.for_each(index.scan(level, &probe), |slot| {
                    if holds(slot) && passes(filter, &world.now, slot) {
                        self.slots.push(slot);
                    }
                });
            },
        );
    }

    /// Takes the tiles nearest first, until none can hold an entity that is nearer than those it has.
    fn nearest(&mut self, centre: Point, count: usize, radius: f32, filter: &Filter) {
        /// The bits of a squared distance are in its order.
        #[derive(PartialEq, Eq, PartialOrd, Ord)]
        struct Near<T> {
            distance: u32,
            id: EntityId,
            what: T,
        }
        let Scene { world, level, .. } = self.scene;
        let (now, measure, mut reach_squared) =
            (&world.now, world.rules().view.distance, radius * radius);
        let near = |tile: TileId| {
            let gap = world.tiles[tile].region.gap_squared(&Region::point(centre), measure);
            Reverse(Near { distance: gap.to_bits(), id: world.tiles[tile].ids[0], what: tile })
        };
        let mut tiles: BinaryHeap<_> =
            world.tiles.root(filter.space.unwrap_or(0)).map(near).into_iter().collect();
        let mut found = BinaryHeap::new();
        while let Some(Reverse(Near { what: tile, .. })) =
            tiles.pop().filter(|next| next.0.distance <= reach_squared.to_bits())
        {
            if !self.layers.may_have(tile, filter.layers) {
                continue;
            }
            if let Some(halves) = world.tiles[tile].halves() {
                tiles.extend(halves.map(near));
                continue;
            }
            let index = self.indexes.renew(world, tile);
            let probe =
                Probe { centre, measure, reach_squared, layers: filter.layers, region: None };
            let candidates = index.scan(level, &probe);
            if candidates == 0 && filter.layers.is_some() {
                self.layers.note_waste(world);
            }
            index.for_each(candidates, |slot| {
                let distance = centre.distance_squared(now.body(slot).point, measure);
                if distance <= reach_squared && passes(filter, now, slot) {
                    found.push(Near { distance: distance.to_bits(), id: now.id(slot), what: slot });
                    if found.len() > count {
                        found.pop();
                    }
                    if let Some(farthest) = found.peek().filter(|_| found.len() == count) {
                        reach_squared = f32::from_bits(farthest.distance);
                    }
                }
            });
        }
        self.slots.extend(found.into_sorted_vec().iter().map(|near| near.what));
    }
}
