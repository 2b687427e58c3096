//! A band's answers to queries.

use super::{
    index::{ANYONE, Block, Member, Members, Stretches},
    protocol::{Answer, Findings, Nearest, Search, Searches, Stretch},
    renumbering::Local,
    scene::{Draft, Scene},
    short_cut::{self, Neighbourhood, Passers},
};
use crate::{
    collections::{
        bits::ones,
        prefetch::{AHEAD, prefetch},
    },
    geometry::{Cell, Extent, Point, Shape, Site},
    model::{
        EntityId,
        query::{Filter, Refinement},
    },
    sight::{
        Spot,
        kernel::{self, LANES, dispatch, on_layers},
    },
    table::Slot,
};
use fearless_simd::{Level, mask32x8, prelude::*, u32x8};
use std::{cmp::Reverse, collections::BinaryHeap, mem::take};

pub(super) struct Searcher<'a> {
    scene: &'a Scene<'a>,
    passers: &'a Passers,
    level: Level,
    searches: &'a Searches,
    findings: Findings,
    /// The ids that were found and not kept.
    counted: u64,
    /// The candidates of a few searches, and where each one's end.
    hits: Vec<Local>,
    ends: [usize; AHEAD],
    nearest: Kept,
    stretches: Stretches,
    neighbourhood: Neighbourhood<'a>,
    draft: Draft,
}

impl<'a> Searcher<'a> {
    pub fn new(
        scene: &'a Scene<'a>,
        passers: &'a Passers,
        level: Level,
        searches: &'a Searches,
    ) -> Self {
        let (counted, hits, ends, nearest, stretches, neighbourhood, draft) = Default::default();
        let (count, room) = (searches.others.len(), searches.others.len().min(1 << 16) * 4);
        let points = Vec::with_capacity(if searches.has_points { room } else { 0 });
        let (ids, others) = (Vec::with_capacity(room), Vec::with_capacity(count));
        let findings = Findings { ids, points, others, ..Findings::default() };
        Self {
            scene,
            passers,
            level,
            searches,
            findings,
            counted,
            hits,
            ends,
            nearest,
            stretches,
            neighbourhood,
            draft,
        }
    }

    pub fn run(mut self) -> Answer {
        let Searches { stretches, others, max_ids, most_kept, .. } = self.searches;
        if self.stretches(stretches).is_none() {
            return Answer::TooMuch;
        }
        let shared = self.findings.ids.len();
        dispatch!(self.level, simd => for (index, search) in others.iter().enumerate() {
            if index % AHEAD == 0 {
                self.look_ahead(simd, &others[index..others.len().min(index + AHEAD)]);
            }
            let start = self.findings.ids.len();
            self.search(simd, index % AHEAD, search);
            let Findings { ids, points, others, .. } = &mut self.findings;
            others.push(start as u32..ids.len() as u32);
            if self.counted > 0 || (ids.len() - shared) as u64 > *most_kept {
                self.counted += (ids.len() - shared) as u64;
                ids.truncate(shared);
                points.truncate(shared);
            }
            if self.counted > *max_ids {
                break;
            }
        });
        if self.counted > 0 {
            Answer::Counted(self.counted)
        } else {
            Answer::Findings(self.findings)
        }
    }

    /// Finds the candidates of the shapes among a few searches, and fetches what the others will read.
    #[inline(always)]
    fn look_ahead<S: Simd>(&mut self, simd: S, searches: &[Search]) {
        let Self { scene, hits, ends, stretches, .. } = self;
        let Some(tiles) = scene.tiles else { return };
        let extents = searches.iter().enumerate().filter_map(|(number, search)| match *search {
            Search::Shape(shape, filter, _) => Some((number, filter.space, shape.extent())),
            Search::Nearest(Nearest { centre, radius, .. }, filter, _)
                if radius <= tiles.radius() =>
            {
                Some((number, filter.space, Extent::point(centre.at).grown(radius)))
            }
            _ => None,
        });
        hits.clear();
        *ends = [0; AHEAD];
        tiles.visit_many(
            extents,
            stretches,
            Block::QUERIED_LINES,
            #[inline(always)]
            |number, blocks| {
                let Search::Shape(shape, filter, _) = searches[number] else { return };
                let extent = shape.extent();
                kernel::append(
                    hits,
                    blocks.iter(),
                    #[inline(always)]
                    |block| {
                        let inside = match shape {
                            Shape::Circle { centre, radius } => {
                                block.at.within(simd, radius * radius, centre.at)
                            }
                            _ => block.at.inside(simd, extent),
                        };
                        let inside =
                            inside & block.owned(simd) & passing(simd, filter, &block.layers);
                        (u32x8::load_array_ref(simd, &block.locals), inside)
                    },
                );
                ends[number..].fill(hits.len());
            },
        );
        hits.iter().take(8 * AHEAD).for_each(|&local| prefetch(scene.bodies.all(), local as usize));
    }

    #[inline(always)]
    fn search<S: Simd>(&mut self, simd: S, number: usize, search: &Search) {
        match *search {
            Search::Cells(ref area, filter, refinement) => {
                self.scene
                    .cells()
                    .visit(filter.space, area, |it| self.members(it, filter, &refinement));
            }
            Search::Shape(shape, _, refinement) => self.in_shape(number, shape, refinement),
            Search::Nearest(nearest, filter, refinement) => {
                self.nearest(simd, nearest, filter, refinement)
            }
            Search::PlainView(watcher) => self.plain_view(simd, watcher),
            Search::WatchersNear { target, beacon_span } => {
                self.watchers_near(simd, &target, beacon_span)
            }
        }
    }

    #[inline(always)]
    fn keep(&mut self, local: Local, name: u64) {
        self.findings.ids.push(name);
        if self.searches.has_points {
            self.findings.points.push(self.scene.bodies[local].point);
        }
    }

    #[inline(always)]
    fn members(&mut self, members: &Members, filter: Filter, refinement: &Refinement) {
        let bodies = self.scene.bodies;
        // A cell's members have one owner.
        if members.all().next().is_some_and(|first| bodies.detail(first.local).duty.owns) {
            for Member { id, local } in members.all() {
                if filter.passes(bodies.layers()[local as usize])
                    && (refinement.is_none() || refinement.passes(id, bodies[local].point.z))
                {
                    self.keep(local, id);
                }
            }
        }
    }

    /// Overlapping stretches share their ids. `None` if even so there are too many.
    fn stretches(&mut self, stretches: &[Stretch]) -> Option<()> {
        let mut order: Vec<_> = stretches.iter().map(sort_key).zip(0u32..).collect();
        order.sort_unstable_by_key(|&(key, _)| key);
        self.findings.stretches.resize(stretches.len(), 0..0);
        // The run of adjacent cells written last: its first cell, and where each starts and the last ends.
        let mut run: Option<(Filter, Cell)> = None;
        let mut cuts: Vec<u32> = Vec::new();
        for (_, place) in order {
            let Stretch { filter, first, cells } = stretches[place as usize];
            let continues = |&(run_filter, start): &(Filter, Cell)| {
                (run_filter, start.row) == (filter, first.row)
                    && ((first.column - start.column) as usize) < cuts.len()
            };
            let (_, start) = run.filter(continues).unwrap_or_else(|| {
                cuts.clear();
                cuts.push(self.findings.ids.len() as u32);
                *run.insert((filter, first))
            });
            let offset = (first.column - start.column) as usize;
            while cuts.len() <= offset + cells as usize {
                let cell = Cell { column: start.column + cuts.len() as u32 - 1, ..start };
                if let Some(members) =
                    self.scene.cells().members(Site { space: filter.space, cell })
                {
                    self.members(members, filter, &Refinement::default());
                }
                cuts.push(self.findings.ids.len() as u32);
            }
            self.findings.stretches[place as usize] = cuts[offset]..cuts[offset + cells as usize];
            if self.findings.ids.len() as u64 > self.searches.max_ids {
                return None;
            }
        }
        Some(())
    }

    /// `number` is its place among the searches of the last [`Self::look_ahead`].
    #[inline(always)]
    fn in_shape(&mut self, number: usize, shape: Shape, refinement: Refinement) {
        let (scene, distance) = (self.scene, self.scene.rules.view.distance);
        let is_plain_circle = matches!(shape, Shape::Circle { .. })
            && distance == Default::default()
            && refinement.is_none();
        let hits = number.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[number];
        if self.counted > 0 && is_plain_circle {
            return self.counted += hits.len() as u64;
        }
        for hit in hits {
            let (local, body) = (self.hits[hit], &scene.bodies[self.hits[hit]]);
            if is_plain_circle
                || shape.holds(body.point, distance) && refinement.passes(body.id, body.point.z)
            {
                self.keep(local, body.id);
            }
        }
    }

    /// Opens the pyramid's squares, nearest first, until the next is beyond all that are kept.
    #[inline(always)]
    fn nearest<S: Simd>(
        &mut self,
        simd: S,
        nearest: Nearest,
        filter: Filter,
        refinement: Refinement,
    ) {
        let (Nearest { centre, count, radius }, scene, tiles) =
            (nearest, self.scene, self.scene.tiles());
        let kept = take(&mut self.nearest);
        let mut race = Race {
            scene,
            centre,
            count: count as usize,
            filter,
            refinement,
            kept,
            bound: radius * radius,
        };
        if radius <= tiles.radius() {
            tiles.visit(
                filter.space,
                Extent::point(centre.at).grown(radius),
                #[inline(always)]
                |blocks| {
                    for block in blocks {
                        race.offer(simd, block);
                    }
                },
            );
        } else {
            let mut squares = BinaryHeap::with_capacity(64);
            squares.push(Reverse((0, tiles.pyramid().top(filter.space))));
            while let Some(Reverse((_, square))) =
                squares.pop().filter(|it| it.0.0 <= race.bound.to_bits())
            {
                if square.level == 0 {
                    for block in tiles.blocks_from(square.site, centre.at.x) {
                        race.offer(simd, block);
                    }
                    continue;
                }
                for part in tiles.pyramid().parts(square, filter.layers.map_or(ANYONE, u64::from)) {
                    let gap = centre.at.distance_squared(tiles.extent_of(part).nearest(centre.at));
                    squares.extend((gap <= race.bound).then_some(Reverse((gap.to_bits(), part))));
                }
            }
        }
        race.kept.drain().for_each(|(_, id, local)| self.keep(local, id));
        self.nearest = race.kept;
    }

    /// What a view held is what it would leave if it were taken away.
    #[inline(always)]
    fn plain_view<S: Simd>(&mut self, simd: S, watcher: Slot) {
        let bodies = self.scene.bodies;
        let Some(local) = bodies.find(watcher).filter(|&it| bodies.detail(it).duty.owned) else {
            return;
        };
        let eye = bodies.old(local).map(|old| bodies.eye(&old));
        let (around, mut draft) = ((self.passers, &mut self.neighbourhood), take(&mut self.draft));
        short_cut::change(simd, self.scene, around, local, [eye.as_ref(), None], &mut draft);
        draft.left.drain(..).for_each(|target| self.keep(target, bodies[target].slot.into()));
        self.draft = draft;
    }

    #[inline(always)]
    fn watchers_near<S: Simd>(&mut self, simd: S, target: &Spot, beacon_span: Option<f32>) {
        let (bodies, tiles) = (self.scene.bodies, self.scene.tiles());
        let comes_as_far = |local: Local| {
            bodies.old(local).map(|old| bodies.eye(&old)).is_some_and(|eye| {
                let is_lit = |span| eye.can_see(target) && eye.is_within(span, target.point, false);
                eye.has_in_view(target, true)
                    || eye.profile.watches() && beacon_span.is_some_and(is_lit)
            })
        };
        let reach = self.searches.views.widest.max(beacon_span.unwrap_or(0.0));
        let extent = Extent::point(target.point.at).grown(reach).grown(tiles.longest_step());
        tiles.visit(
            target.space,
            extent,
            #[inline(always)]
            |blocks| {
                for block in blocks {
                    let near = block.at.inside(simd, extent) | block.was.inside(simd, extent);
                    for lane in ones(near.to_bitmask()).map(|lane| lane as usize % LANES) {
                        // Of the two entries of one that has leapt, only that of its old place counts.
                        let local = block.locals[lane];
                        let is_old = block.at.get(lane).x.is_nan() == tiles.has_leapt(local);
                        if is_old && bodies.detail(local).duty.owned && comes_as_far(local) {
                            self.keep(local, bodies[local].slot.into());
                        }
                    }
                }
            },
        );
    }
}

/// A search for the nearest, while it runs.
struct Race<'a> {
    scene: &'a Scene<'a>,
    centre: Point,
    count: usize,
    filter: Filter,
    refinement: Refinement,
    kept: Kept,
    /// Nothing beyond this squared distance can be kept.
    bound: f32,
}

/// The nearest so far, the farthest of them on top: squared distances as bits, ids and locals.
type Kept = BinaryHeap<(u32, EntityId, Local)>;

impl Race<'_> {
    #[inline(always)]
    fn offer<S: Simd>(&mut self, simd: S, block: &Block) {
        let Self { scene, centre, count, filter, refinement, kept, bound } = self;
        let near = block.at.within(simd, *bound, centre.at)
            & block.owned(simd)
            & passing(simd, *filter, &block.layers);
        for local in ones(near.to_bitmask()).map(|lane| block.locals[lane as usize % LANES]) {
            let body = &scene.bodies[local];
            let distance = centre.distance_squared(body.point, scene.rules.view.distance);
            if distance <= *bound && refinement.passes(body.id, body.point.z) {
                kept.push((distance.to_bits(), body.id, local));
                (kept.len() > *count).then(|| kept.pop());
                let last = kept.peek().filter(|_| kept.len() == *count);
                *bound = last.map_or(*bound, |last| f32::from_bits(last.0));
            }
        }
    }
}

#[inline(always)]
fn passing<S: Simd>(simd: S, filter: Filter, layers: &[u32; LANES]) -> mask32x8<S> {
    match filter.layers {
        Some(wanted) => on_layers(simd, layers, wanted),
        None => mask32x8::splat(simd, true),
    }
}

/// Sorts by filter, row and column.
fn sort_key(&Stretch { filter, first, .. }: &Stretch) -> u128 {
    let layers = filter.layers.map_or(1 << 32, u128::from);
    (layers << 32 | u128::from(filter.space)) << 48
        | u128::from(first.row) << 24
        | u128::from(first.column)
}
