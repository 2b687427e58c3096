//! Checks queries, and fans them out to the bands that own their cells.

use super::{
    merging::{Merge, Plan, Recipe},
    router::Router,
    world::World,
};
use crate::{
    band::protocol::{Nearest, Search, Searches, Stretch},
    collections::{
        buffers::Map,
        prefetch::{AHEAD, prefetch},
    },
    geometry::{Area, Cell, Extent, Place, Point, Position, Shape, Site},
    model::{
        error::{Reason, Rejection},
        query::{Filter, Query, Question, Refinement},
        rules::{check_distance, check_finite, check_number},
    },
    partition::BandSet,
    table::When,
};
use std::f32::consts::PI;

/// Room is made at once for the answers of up to this many queries. More may well share theirs.
const MOST_RESERVED: usize = 4096;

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
        let room = queries.len().min(MOST_RESERVED);
        let search =
            |_| Searches { others: Vec::with_capacity(room / bands), ..Searches::default() };
        let (plan, searches) = (Plan::new(bands, room), (0..bands).map(search).collect());
        let mut planner = Self { world, router, plan, searches, of_cell, filters, last_filter };
        let grid = &world.table.rules.grid;
        let place = |(index, query): (usize, &Query)| {
            prefetch(queries, index + 2 * AHEAD);
            if let Question::NineGrid(Place::Position(at)) = query.question
                && grid.contains(at)
                && query.refinement.is_none() & (query.z == 0.0) & !query.has_positions
            {
                return planner.cells(query.filter, grid.cell_at(at), 1);
            }
            planner
                .query(index, query)
                .unwrap_or_else(|rejection| planner.plan.push(Err(rejection)))
        };
        planner.plan.of_query = queries.iter().enumerate().map(place).collect();
        planner
            .searches
            .iter_mut()
            .for_each(|it| it.has_points |= !planner.plan.origins.is_empty());
        (planner.plan, planner.searches)
    }

    /// Returns the place of the query's answer.
    #[inline(never)]
    fn query(&mut self, index: usize, query: &Query) -> Result<u32, Rejection> {
        let &Query { question, filter, refinement, z, has_positions } = query;
        for (what, z) in [("z", Some(z)), ("min_z", refinement.min_z), ("max_z", refinement.max_z)]
        {
            z.map_or(Ok(()), |z| check_number(what, z))?;
        }
        let point = |at| Point { at, z };
        let (answer, origin) = match question {
            Question::Cell(place) | Question::NineGrid(place) => {
                let at = self.world.table.rules.locate(place)?;
                let steps = matches!(question, Question::NineGrid(_)).into();
                (self.around(at, steps, filter, refinement), point(at))
            }
            Question::Circle { centre, radius } => {
                check_finite(centre).and(check_distance("the circle's radius", radius))?;
                (self.shape(Shape::Circle { centre: point(centre), radius }, query), point(centre))
            }
            Question::Rect { min, max } => {
                check_finite(min).and(check_finite(max))?;
                let centre = Position::new(min.x.midpoint(max.x), min.y.midpoint(max.y));
                let is_empty = min.x >= max.x || min.y >= max.y;
                let answer = if is_empty {
                    self.plan.push_empty()
                } else {
                    self.shape(Shape::Rect { min, max }, query)
                };
                (answer, point(centre))
            }
            Question::Cone { tip, radius, facing, half_angle } => {
                check_finite(tip)
                    .and(check_distance("the cone's radius", radius))
                    .and(check_number("facing", facing))?;
                if !(0.0..=PI).contains(&half_angle) {
                    let message =
                        format_args!("half_angle is {half_angle}, but must be from 0 to pi");
                    return Err(Rejection::new(Reason::InvalidValue, message));
                }
                (self.shape(Shape::cone(tip, radius, facing, half_angle), query), point(tip))
            }
            Question::Capsule { from, to, radius } => {
                check_finite(from)
                    .and(check_finite(to))
                    .and(check_distance("the capsule's radius", radius))?;
                (self.shape(Shape::Capsule { from, to, radius }, query), point(from))
            }
            Question::Nearest { centre, count, radius } => {
                check_finite(centre)
                    .and(radius.map_or(Ok(()), |it| check_distance("the radius", it)))?;
                let nearest = Nearest {
                    centre: point(centre),
                    count,
                    radius: radius.unwrap_or(f32::INFINITY),
                };
                (self.nearest(nearest, filter, refinement), nearest.centre)
            }
            Question::VisibleTo(id) | Question::WatchersOf(id) => self.of_last_tick(id, query),
        };
        if has_positions {
            self.plan.origins.resize(index, None);
            self.plan.origins.push(Some(origin));
        }
        Ok(answer)
    }

    fn owners(&self, space: u32, extent: Extent) -> BandSet {
        let rules = &self.world.table.rules;
        self.router.layout.owners(space, &rules.grid.covering(extent, rules.view.cell_margin))
    }

    fn shape(&mut self, shape: Shape, &Query { filter, refinement, .. }: &Query) -> u32 {
        let bands = self.owners(filter.space, shape.extent());
        self.merge(bands, Recipe::All, Search::Shape(shape, filter, refinement))
    }

    fn nearest(&mut self, nearest: Nearest, filter: Filter, refinement: Refinement) -> u32 {
        if nearest.count == 0 {
            return self.plan.push_empty();
        }
        let bands =
            self.owners(filter.space, Extent::point(nearest.centre.at).grown(nearest.radius));
        bands.iter(self.searches.len()).for_each(|band| self.searches[band].has_points = true);
        self.merge(bands, Recipe::Nearest(nearest), Search::Nearest(nearest, filter, refinement))
    }

    fn of_last_tick(
        &mut self,
        id: u64,
        &Query { question, filter, refinement, .. }: &Query,
    ) -> (u32, Point) {
        let (world, table) = (self.world, &self.world.table);
        let Some(slot) = table.entities.find_old(id) else {
            return (self.plan.push_empty(), Point::default());
        };
        let is_visible_to = matches!(question, Question::VisibleTo(_));
        // Only a root is seen for being near.
        let sought = if is_visible_to { slot } else { table.ties.root(slot, When::LastTick) };
        let old = table.entities.old(sought).expect("it was there at the last tick");
        let profile = &table.entities.profiles[old.profile];
        let answer = if is_visible_to {
            let bands = profile
                .is_plain
                .then(|| self.router.layout.owner(old.site()))
                .into_iter()
                .collect();
            self.merge(bands, Recipe::VisibleTo(slot, filter, refinement), Search::PlainView(slot))
        } else {
            let search = Search::WatchersNear {
                target: world.old_spot(sought),
                beacon_span: profile.beacon_span,
            };
            self.merge(
                self.router.near(table, &old),
                Recipe::WatchersOf(slot, filter, refinement),
                search,
            )
        };
        (answer, world.old_spot(slot).point)
    }

    fn merge(&mut self, bands: BandSet, recipe: Recipe, search: Search) -> u32 {
        bands
            .iter(self.searches.len())
            .for_each(|band| self.searches[band].others.push(search.clone()));
        let answer = self.plan.push_empty();
        self.plan.merges.push(Merge { answer, bands, recipe });
        answer
    }

    fn around(&mut self, at: Position, steps: u32, filter: Filter, refinement: Refinement) -> u32 {
        let grid = &self.world.table.rules.grid;
        if refinement.is_none() {
            return self.cells(filter, grid.cell_at(at), steps);
        }
        self.area(grid.around(grid.cell_at(at), steps), filter, refinement)
    }

    fn area(&mut self, area: Area, filter: Filter, refinement: Refinement) -> u32 {
        let bands = self.router.layout.owners(filter.space, &area);
        self.merge(bands, Recipe::All, Search::Cells(area, filter, refinement))
    }

    /// Queries about the same cells share an answer.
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
    fn stretches(&mut self, key: u64, filter: Filter, area: Area) -> u32 {
        let (Area { rows, columns }, layout) = (area.clone(), &self.router.layout);
        let parts_a_stretch = |&cut: &Cell| area.contains(cut) && cut.column > columns.start;
        if layout.home(filter.space).is_none() && layout.borders.inner().iter().any(parts_a_stretch)
        {
            let answer = self.area(area, filter, Refinement::default());
            self.of_cell.insert(key, answer);
            return answer;
        }
        let answer = self.plan.push_empty();
        self.of_cell.insert(key, answer);
        for (span, row) in (0..).zip(rows) {
            let (first, cells) = (Cell { row, column: columns.start }, columns.len() as u32);
            let band = layout.owner(Site { space: filter.space, cell: first });
            self.searches[band].stretches.push(Stretch { filter, first, cells });
            self.plan.stretch_uses[band].push((answer, span));
        }
        answer
    }
}
