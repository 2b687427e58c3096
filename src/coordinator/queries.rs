//! Checks queries, and fans them out to the bands that own the cells where they begin.

use super::{Coordinator, Phase, exchange::Job, ticks::HELD_ON_TRUST};
use crate::{
    band::protocol::{Answer, Search, Sought},
    collections::Map,
    geometry::{Area, Point, Position, Shape},
    model::{
        answers::{Address, Answers, Findings},
        error::{Error, Reason, Rejection},
        query::{Filter, Query, Question},
        rules::{check_distance, check_finite, check_number},
    },
    world::World,
};
use std::{f32::consts::PI, mem, sync::Arc};

/// Fewer searches than this are over before another thread would have woken.
const FEW_SEARCHES: usize = 64;

pub(super) struct Plan {
    /// By band, until they are sent.
    searches: Vec<Vec<Search>>,
    count: usize,
    of_query: Vec<Address>,
    rejections: Vec<Rejection>,
}

impl Plan {
    pub fn is_light(&self) -> bool {
        self.count < FEW_SEARCHES
    }
}

/// Queries about cells that agree in this share an answer.
#[derive(PartialEq, Eq, Hash)]
struct SharedCells {
    area: Area,
    space: Option<u32>,
    layers: Option<u32>,
}

impl Coordinator {
    /// Begins to answer a batch of queries.
    pub fn begin_queries(&mut self, queries: &[Query]) {
        let plan = self.plan(queries);
        let asks = |is_wanted: fn(&Question) -> bool| {
            queries.iter().any(|query| is_wanted(&query.question))
        };
        if asks(|question| matches!(question, Question::VisibleTo(_) | Question::WatchersOf(_))) {
            self.file_for_queries();
            if asks(|question| matches!(question, Question::WatchersOf(_))) {
                self.watchers_asked_at = self.last_tick();
                self.world_mut().index_storers();
            }
        }
        self.phase = Phase::FilingForQueries(plan);
        self.advance();
    }

    fn plan(&self, queries: &[Query]) -> Plan {
        let mut searches: Vec<Vec<Search>> = vec![Vec::new(); self.layout.bands()];
        let (mut shared, mut rejections) = (Map::default(), Vec::new());
        let address = |query: &Query| {
            let Located { sought, origin, space } = match locate(&self.world, query) {
                Ok(located) => located,
                Err(rejection) => {
                    rejections.push(rejection);
                    return Address::Rejected(rejections.len() as u32 - 1);
                }
            };
            let (grid, filter) = (self.config.grid(), query.filter);
            let mut add = |sought| {
                let band =
                    self.layout.owner(self.layout.key(space, grid.gid(grid.cell_at(origin.at))));
                searches[band].push(Search {
                    sought,
                    filter,
                    origin: query.has_positions.then_some(origin),
                    uses: 0,
                });
                (band, searches[band].len() - 1)
            };
            let Filter { space, layers, .. } = filter;
            let (band, answer) = match &sought {
                Sought::Cells(area)
                    if !query.has_positions
                        && filter == (Filter { space, layers, ..Filter::default() }) =>
                {
                    *shared
                        .entry(SharedCells { area: area.clone(), space, layers })
                        .or_insert_with(|| add(sought))
                }
                _ => add(sought),
            };
            searches[band][answer].uses += 1;
            Address::Found { band: band as u16, answer: answer as u32 }
        };
        let of_query = queries.iter().map(address).collect();
        Plan { count: searches.iter().map(Vec::len).sum(), searches, of_query, rejections }
    }

    pub(super) fn search(&mut self, mut plan: Plan) -> Phase {
        self.take_filed_cells();
        let bounds = self.bounds(HELD_ON_TRUST / self.layout.bands() as u64);
        for (band, searches) in
            plan.searches.drain(..).enumerate().filter(|(_, searches)| !searches.is_empty())
        {
            self.exchange.give(band, Job::Search(Arc::new(searches), bounds));
        }
        Phase::Searching(plan)
    }

    pub(super) fn count_found(&self) -> u64 {
        self.exchange
            .answers()
            .map(|answer| if let Answer::Found(found) = answer { found.count } else { 0 })
            .sum()
    }

    /// The answers to the queries that were begun.
    pub fn finish_queries(&mut self) -> Result<Answers, Error> {
        let Phase::Searching(Plan { of_query, rejections, .. }) =
            mem::replace(&mut self.phase, Phase::Idle)
        else {
            unreachable!("queries are finished only once they are begun and no band is awaited")
        };
        let (count, limit) = (self.count_found(), self.config.engine.max_events_per_tick);
        let mut findings = vec![Findings::default(); self.layout.bands()];
        for (band, answer) in self.exchange.take_answers() {
            if let Answer::Found(found) = answer {
                findings[band] = found.findings.unwrap_or_default();
            }
        }
        if count > limit {
            return Err(Error::AnswerTooLarge { limit });
        }
        Ok(Answers {
            tick: self.last_tick(),
            findings,
            of_query,
            rejections,
            distance: self.config.rules.view.distance,
        })
    }
}

/// What a query seeks, and its own point and space.
struct Located {
    sought: Sought,
    origin: Point,
    space: u32,
}

#[inline]
fn locate(world: &World, &Query { question, filter, z, .. }: &Query) -> Result<Located, Rejection> {
    for (what, z) in [("z", Some(z)), ("min_z", filter.min_z), ("max_z", filter.max_z)] {
        check_number(what, z.unwrap_or(0.0))?;
    }
    let (rules, point) = (world.rules(), |at| Point { at, z });
    let (sought, origin) = match question {
        Question::Cell(place) | Question::NineGrid(place) => {
            let (at, reach) =
                (rules.locate(place)?, matches!(question, Question::NineGrid(_)).into());
            (Sought::Cells(rules.grid.around(rules.grid.cell_at(at), reach)), at)
        }
        Question::Circle { centre, radius } => {
            check_finite(centre).and(check_distance("the circle's radius", radius))?;
            (Sought::Shape(Shape::Circle { centre: point(centre), radius }), centre)
        }
        Question::Rect { min, max } => {
            check_finite(min).and(check_finite(max))?;
            (
                Sought::Shape(Shape::Rect { min, max }),
                Position::new(min.x.midpoint(max.x), min.y.midpoint(max.y)),
            )
        }
        Question::Cone { tip, radius, facing, half_angle } => {
            check_finite(tip)
                .and(check_distance("the cone's radius", radius))
                .and(check_number("facing", facing))?;
            if !(0.0..=PI).contains(&half_angle) {
                let message = format_args!("half_angle is {half_angle}, but must be from 0 to pi");
                return Err(Rejection::new(Reason::InvalidValue, message));
            }
            (Sought::Shape(Shape::cone(tip, radius, facing, half_angle)), tip)
        }
        Question::Capsule { from, to, radius } => {
            check_finite(from)
                .and(check_finite(to))
                .and(check_distance("the capsule's radius", radius))?;
            (Sought::Shape(Shape::Capsule { from, to, radius }), from)
        }
        Question::Nearest { centre, count, radius } => {
            check_finite(centre).and(check_distance("the radius", radius.unwrap_or(0.0)))?;
            let nearest = Sought::Nearest {
                centre: point(centre),
                count,
                radius: radius.unwrap_or(f32::INFINITY),
            };
            (if count == 0 { Sought::Nothing } else { nearest }, centre)
        }
        Question::VisibleTo(id) | Question::WatchersOf(id) => {
            let Some(slot) = world.find_last(id) else {
                return Ok(Located { sought: Sought::Nothing, origin: Point::default(), space: 0 });
            };
            let sought = if let Question::VisibleTo(_) = question {
                Sought::VisibleTo(slot)
            } else {
                Sought::WatchersOf(slot)
            };
            let body = world.last().body(slot);
            return Ok(Located { sought, origin: body.point, space: body.space });
        }
    };
    Ok(Located { sought, origin: point(origin), space: filter.space.unwrap_or(0) })
}
