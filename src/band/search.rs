//! A band's answers to queries.

use super::{
    bodies::{Body, Local},
    protocol::{Findings, Search, Searches, Stretch},
    scene::{Draft, Scene},
    short_cut::{self, Passers},
};
use crate::{
    collections::bits::ones,
    geometry::{Cell, Extent, Position, Site},
    model::{EntityId, properties::Beacon, query::Filter},
    sight::{Spot, kernel::LANES},
    table::Slot,
};
use fearless_simd::{Level, dispatch};

pub(super) struct Searcher<'a> {
    pub scene: &'a Scene<'a>,
    pub passers: &'a Passers,
    pub level: Level,
    pub findings: Findings,
}

impl Searcher<'_> {
    /// `None` if there are more than `max_ids`.
    pub fn run(mut self, searches: &Searches) -> Option<Findings> {
        self.stretches(&searches.stretches, searches.max_ids)?;
        let mut ids = std::mem::take(&mut self.findings.ids);
        for &search in &searches.others {
            let start = ids.len() as u32;
            match search {
                Search::Circle { filter, centre, radius } => {
                    self.in_circle(filter, centre, radius, |body| ids.push(body.id));
                }
                Search::Rect { filter, min, max } => self.in_rect(filter, min, max, &mut ids),
                Search::Nearest { filter, centre, count, within } => {
                    self.nearest(filter, centre, count as usize, within, &mut ids);
                }
                Search::PlainView(watcher) => self.plain_view(watcher, &mut ids),
                Search::WatchersNear { target, beacon_span } => {
                    self.watchers_near(&target, beacon_span, searches.views.widest, &mut ids);
                }
            }
            if ids.len() as u64 > searches.max_ids {
                return None;
            }
            self.findings.others.push(start..ids.len() as u32);
        }
        Some(Findings { ids, ..self.findings })
    }

    /// Overlapping stretches share their ids.
    fn stretches(&mut self, stretches: &[Stretch], max_ids: u64) -> Option<()> {
        let (bodies, Findings { ids, stretches: ranges, .. }) =
            (self.scene.bodies, &mut self.findings);
        let mut order: Vec<_> = stretches.iter().map(sort_key).zip(0u32..).collect();
        order.sort_unstable_by_key(|&(key, _)| key);
        ranges.resize(stretches.len(), 0..0);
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
                cuts.push(ids.len() as u32);
                *run.insert((filter, first))
            });
            let offset = (first.column - start.column) as usize;
            while cuts.len() <= offset + cells as usize {
                let cell = Cell { column: start.column + cuts.len() as u32 - 1, ..start };
                let members = self.scene.cells().members(Site { space: filter.space, cell });
                let members = members.iter().map(|&member| &bodies[member]);
                ids.extend(members.filter(|body| passes(body, filter)).map(|body| body.id));
                cuts.push(ids.len() as u32);
            }
            ranges[place as usize] = cuts[offset]..cuts[offset + cells as usize];
            if ids.len() as u64 > max_ids {
                return None;
            }
        }
        Some(())
    }

    fn in_circle(
        &self,
        filter: Filter,
        centre: Position,
        radius: f32,
        mut found: impl FnMut(&Body),
    ) {
        let extent = Extent::point(centre).grown(radius);
        dispatch!(self.level, simd => self.scene.tiles().visit(filter.space, extent, #[inline(always)] |blocks| {
            for block in blocks {
                for lane in ones(block.at.within(simd, radius, centre).into()) {
                    let body = &self.scene.bodies[block.locals[lane as usize]];
                    if passes(body, filter) {
                        found(body);
                    }
                }
            }
        }));
    }

    fn in_rect(&self, filter: Filter, min: Position, max: Position, ids: &mut Vec<EntityId>) {
        self.scene.tiles().visit(filter.space, Extent { min, max }, |blocks| {
            for (block, lane) in
                blocks.iter().flat_map(|block| (0..LANES).map(move |lane| (block, lane)))
            {
                let at = block.at.get(lane);
                if (min.x..max.x).contains(&at.x) && (min.y..max.y).contains(&at.y) {
                    let body = &self.scene.bodies[block.locals[lane]];
                    ids.extend(passes(body, filter).then_some(body.id));
                }
            }
        });
    }

    /// Searches ever wider circles, starting where the band's entities do, until one holds enough.
    fn nearest(
        &mut self,
        filter: Filter,
        centre: Position,
        count: usize,
        within: Extent,
        ids: &mut Vec<EntityId>,
    ) {
        let distance_to = |at| centre.distance_squared(at).sqrt();
        let (gap, all) =
            (distance_to(within.nearest(centre)), distance_to(within.farthest(centre)));
        let mut beyond = self.scene.tiles().height() / 2.0;
        let mut found: Vec<(f32, EntityId)> = Vec::new();
        while found.len() < count {
            let radius = if gap + beyond < all { gap + beyond } else { f32::INFINITY };
            found.clear();
            self.in_circle(filter, centre, radius, |body| {
                found.push((body.spot.at.distance_squared(centre), body.id));
            });
            if radius.is_infinite() {
                break;
            }
            beyond *= 2.0;
        }
        if count < found.len() {
            found.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            found.truncate(count);
        }
        self.findings.distances.extend(found.iter().map(|&(distance, _)| distance));
        ids.extend(found.iter().map(|&(_, id)| id));
    }

    /// What a view held is what it would leave if it were taken away.
    fn plain_view(&self, watcher: Slot, ids: &mut Vec<EntityId>) {
        let (bodies, mut draft) = (self.scene.bodies, Draft::default());
        let Some(local) = bodies.find(watcher).filter(|&it| bodies[it].duty.owned) else { return };
        let eye = bodies.old(local).map(|old| bodies.eye(&old));
        dispatch!(self.level, simd => {
            short_cut::change(simd, self.scene, self.passers, local, [eye.as_ref(), None], &mut draft)
        });
        ids.extend(draft.left.iter().map(|&target| bodies[target].id));
    }

    fn watchers_near(
        &self,
        target: &Spot,
        beacon_span: Option<f32>,
        widest: f32,
        slots: &mut Vec<u64>,
    ) {
        let (bodies, tiles) = (self.scene.bodies, self.scene.tiles());
        let comes_as_far = |local: Local| {
            bodies.old(local).map(|old| bodies.eye(&old)).is_some_and(|eye| {
                let is_lit = |span| eye.sees_beacon(target, Beacon::Within(span), false);
                eye.has_in_view(target, true) || beacon_span.is_some_and(is_lit)
            })
        };
        let reach = widest.max(beacon_span.unwrap_or(0.0)) + tiles.longest_step();
        tiles.visit(target.space, Extent::point(target.at).grown(reach), |blocks| {
            for (block, lane) in
                blocks.iter().flat_map(|block| (0..LANES).map(move |lane| (block, lane)))
            {
                let local = block.locals[lane];
                if block.was.get(lane).is_finite()
                    && bodies[local].duty.owned
                    && comes_as_far(local)
                {
                    slots.push(bodies[local].slot.into());
                }
            }
        });
    }
}

/// Sorts by filter, row and column.
fn sort_key(&Stretch { filter, first, .. }: &Stretch) -> u128 {
    let layers = filter.layers.map_or(1 << 32, u128::from);
    (layers << 32 | u128::from(filter.space)) << 48
        | u128::from(first.row) << 24
        | u128::from(first.column)
}

#[inline]
fn passes(body: &Body, filter: Filter) -> bool {
    body.duty.owns && filter.layers.is_none_or(|layers| body.spot.layers & layers != 0)
}
