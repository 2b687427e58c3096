//! Fans queries out to the bands that own their rows, and puts the answers together.

use super::{router::Router, world::World};
use crate::{
    band::protocol::{Findings, Search, Searches, Stretch},
    collections::{
        buffers::Map,
        prefetch::{AHEAD, prefetch},
    },
    geometry::{Area, Cell, Extent, Place, Position, Site},
    model::{
        EntityId,
        answers::{Answer, Answers, Span},
        error::Rejection,
        query::{Filter, Query, Question},
        rules::{check_distance, check_finite},
    },
    partition::BandSet,
    sight::{Eye, Spot},
    table::Slot,
};

/// What is left to do for a batch of queries once the bands have answered.
#[derive(Default)]
pub struct Plan {
    answers: Vec<Answer>,
    /// For each query, its place in `answers`.
    of_query: Vec<u32>,
    /// By band, for each of its stretches: the answer, and which of its spans it is.
    stretch_uses: Vec<Vec<(u32, u32)>>,
    merges: Vec<Merge>,
}

/// An answer made of one search in each of some bands.
struct Merge {
    answer: usize,
    bands: BandSet,
    recipe: Recipe,
}

enum Recipe {
    All,
    Nearest(u32),
    VisibleTo(Slot),
    WatchersOf(Slot),
}

pub(super) struct Planner<'a> {
    world: &'a World,
    router: &'a Router,
    plan: Plan,
    searches: Vec<Searches>,
    /// The answer for each cell that was asked about, by a filter's number, the gid and whether its
    /// neighbours count.
    of_cell: Map<u64, u32>,
    /// A number for each filter, and the last one that was looked up.
    filters: Map<Filter, u32>,
    last_filter: Option<(Filter, u32)>,
}

impl<'a> Planner<'a> {
    /// Gives each band's searches too.
    pub fn plan(world: &'a World, router: &'a Router, queries: &[Query]) -> (Plan, Vec<Searches>) {
        let (bands, (of_cell, filters, last_filter)) = (router.layout.bands(), Default::default());
        let plan = Plan { stretch_uses: vec![Vec::new(); bands], ..Plan::default() };
        let searches = (0..bands).map(|_| Searches::default()).collect();
        let mut planner = Self { world, router, plan, searches, of_cell, filters, last_filter };
        let grid = &world.table.rules.grid;
        let place = |(index, query): (usize, &Query)| {
            prefetch(queries, index + 2 * AHEAD);
            if let Question::NineGrid(Place::Position(at)) = query.question
                && grid.contains(at)
            {
                return planner.cells(query.filter, grid.cell_at(at), 1);
            }
            planner.query(query).unwrap_or_else(|rejection| planner.plan.push(Err(rejection)))
        };
        let of_query = queries.iter().enumerate().map(place).collect();
        (Plan { of_query, ..planner.plan }, planner.searches)
    }

    /// Returns the place of the query's answer.
    #[inline(never)]
    fn query(&mut self, &Query { question, filter }: &Query) -> Result<u32, Rejection> {
        let (table, layout) = (&self.world.table, &self.router.layout);
        let (rules, entities) = (&table.rules, &table.entities);
        let cell_at = |place| rules.locate(place).map(|at| rules.grid.cell_at(at));
        let owners = |extent| {
            layout
                .owners(filter.space, &rules.grid.covering(extent, rules.view.cell_margin).rows)
                .collect()
        };
        let last_tick =
            |id| entities.find_old(id).and_then(|slot| Some((slot, entities.old(slot)?)));
        Ok(match question {
            Question::Cell(place) => self.cells(filter, cell_at(place)?, 0),
            Question::NineGrid(place) => self.cells(filter, cell_at(place)?, 1),
            Question::Circle { centre, radius } => {
                check_finite(centre).and(check_distance("the circle's radius", radius))?;
                let bands = owners(Extent::point(centre).grown(radius));
                self.merge(bands, Recipe::All, |_| Search::Circle { filter, centre, radius })
            }
            Question::Rect { min, max } => {
                check_finite(min).and(check_finite(max))?;
                let is_empty = min.x >= max.x || min.y >= max.y;
                let bands = if is_empty { BandSet::default() } else { owners(Extent { min, max }) };
                self.merge(bands, Recipe::All, |_| Search::Rect { filter, min, max })
            }
            Question::Nearest { centre, count } => {
                check_finite(centre)?;
                self.nearest(filter, centre, count)
            }
            Question::VisibleTo(id) => {
                let Some((slot, old)) = last_tick(id) else { return Ok(self.plan.push_empty()) };
                let is_plain = entities.profiles[old.profile].is_plain;
                let bands = is_plain.then(|| layout.owner(old.site())).into_iter().collect();
                self.merge(bands, Recipe::VisibleTo(slot), |_| Search::PlainView(slot))
            }
            Question::WatchersOf(id) => {
                let Some((slot, old)) = last_tick(id) else { return Ok(self.plan.push_empty()) };
                let profile = &entities.profiles[old.profile];
                let (target, beacon_span) = (Spot::new(&old, profile), profile.beacon_span);
                let search = |_| Search::WatchersNear { target, beacon_span };
                self.merge(self.router.near(table, &old), Recipe::WatchersOf(slot), search)
            }
        })
    }

    fn nearest(&mut self, filter: Filter, centre: Position, count: u32) -> u32 {
        let (grid, layout) = (&self.world.table.rules.grid, &self.router.layout);
        let Area { rows, columns } = grid.whole();
        let bands = layout.owners(filter.space, &rows).collect();
        self.merge(bands, Recipe::Nearest(count), |band| {
            let is_cut = layout.home(filter.space).is_none();
            let rows = if is_cut { layout.borders.rows(band) } else { rows.clone() };
            let corner = |row, column| grid.territory(Cell { row, column }, 0.0);
            let (min, max) = (corner(rows.start, 0).min, corner(rows.end - 1, columns.end - 1).max);
            Search::Nearest { filter, centre, count, within: Extent { min, max } }
        })
    }

    fn merge(&mut self, bands: BandSet, recipe: Recipe, search: impl Fn(usize) -> Search) -> u32 {
        bands
            .iter(self.searches.len())
            .for_each(|band| self.searches[band].others.push(search(band)));
        self.plan.merges.push(Merge { answer: self.plan.answers.len(), bands, recipe });
        self.plan.push_empty()
    }

    #[inline(always)]
    fn cells(&mut self, filter: Filter, cell: Cell, steps: u32) -> u32 {
        let number = match self.last_filter {
            Some((last, number)) if last == filter => number,
            _ => {
                let next = self.filters.len() as u32;
                self.last_filter.insert((filter, *self.filters.entry(filter).or_insert(next))).1
            }
        };
        let grid = &self.world.table.rules.grid;
        let key = u64::from(number) << 32 | u64::from(2 * grid.gid(cell).0 + steps);
        match self.of_cell.get(&key) {
            Some(&answer) => answer,
            None => self.stretches(key, filter, grid.around(cell, steps)),
        }
    }

    #[inline(never)]
    fn stretches(&mut self, key: u64, filter: Filter, Area { rows, columns }: Area) -> u32 {
        let answer = self.plan.push_empty();
        self.of_cell.insert(key, answer);
        for (span, row) in (0..).zip(rows) {
            let (first, cells) = (Cell { row, column: columns.start }, columns.len() as u32);
            let band = self.router.layout.owner(Site { space: filter.space, cell: first });
            self.searches[band].stretches.push(Stretch { filter, first, cells });
            self.plan.stretch_uses[band].push((answer, span));
        }
        answer
    }
}

impl Plan {
    fn push(&mut self, answer: Answer) -> u32 {
        self.answers.push(answer);
        self.answers.len() as u32 - 1
    }

    fn push_empty(&mut self) -> u32 {
        self.push(Ok(Default::default()))
    }

    /// `None` if there are more than `max_ids`.
    pub(super) fn finish(
        mut self,
        world: &World,
        findings: Vec<Findings>,
        max_ids: u64,
    ) -> Option<Answers> {
        let mut shared = 0;
        for (band, (findings, uses)) in (0..).zip(findings.iter().zip(&self.stretch_uses)) {
            shared += findings.others.first().map_or(findings.ids.len(), |ids| ids.start as usize);
            for (ids, &(answer, span)) in findings.stretches.iter().zip(uses) {
                if let Ok(spans) = &mut self.answers[answer as usize] {
                    spans[span as usize] = Span { part: band, start: ids.start, end: ids.end };
                }
            }
        }
        let room = max_ids.checked_sub(shared as u64)?;
        let mut ranges: Vec<_> = findings.iter().map(|findings| findings.others.iter()).collect();
        let mut distances: Vec<_> =
            findings.iter().map(|findings| findings.distances.iter()).collect();
        let (mut merged, mut nearest) = (Vec::new(), Vec::new());
        for Merge { answer, bands, recipe } in &self.merges {
            let start = merged.len();
            for band in bands.iter(findings.len()) {
                let range = ranges[band].next().expect("every search has an answer");
                let ids = &findings[band].ids[range.start as usize..range.end as usize];
                match recipe {
                    Recipe::Nearest(_) => nearest.extend(ids.iter().zip(&mut distances[band])),
                    _ => merged.extend_from_slice(ids),
                }
            }
            match *recipe {
                Recipe::All => {}
                Recipe::Nearest(count) => {
                    nearest.sort_unstable_by(|a, b| a.1.total_cmp(b.1).then(a.0.cmp(b.0)));
                    merged.extend(nearest.drain(..).take(count as usize).map(|(id, _)| id));
                }
                Recipe::VisibleTo(watcher) => {
                    merged.extend(
                        world.sights.list(watcher).iter().map(|&it| world.table.entities.id(it)),
                    );
                }
                Recipe::WatchersOf(target) => {
                    let near = merged.drain(start..).map(|slot| slot as Slot).collect();
                    merged.extend(watchers_of(world, target, near));
                }
            }
            if merged.len() as u64 > room {
                return None;
            }
            let span =
                Span { part: findings.len() as u32, start: start as u32, end: merged.len() as u32 };
            self.answers[*answer] = Ok([span, Span::default(), Span::default()]);
        }
        let parts = findings.into_iter().map(|findings| findings.ids).chain([merged]).collect();
        Some(Answers { tick: world.tick, parts, distinct: self.answers, of_query: self.of_query })
    }
}

/// Those of the watchers `near` a target, and of its followers, that saw it at the last tick.
fn watchers_of(world: &World, target: Slot, mut near: Vec<Slot>) -> impl Iterator<Item = EntityId> {
    let entities = &world.table.entities;
    near.extend(world.table.follows.old_followers_of(target));
    near.sort_unstable();
    near.dedup();
    let old = |slot| entities.old(slot).map(|old| (old, &entities.profiles[old.profile]));
    let spot = old(target).map_or(Spot::ABSENT, |(old, profile)| Spot::new(&old, profile));
    let saw = move |&watcher: &Slot| {
        let plain = old(watcher).filter(|(_, profile)| profile.is_plain && watcher != target);
        plain.is_some_and(|(old, profile)| Eye::new(&old, profile).has_in_view(&spot, false))
            || world.sights.list(watcher).contains(&target)
    };
    near.into_iter().filter(saw).map(|watcher| entities.id(watcher))
}
