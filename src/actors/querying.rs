//! Fans queries out to the bands that own their rows, and gathers the answers.

use super::world::World;
use crate::{
    Answers, EntityId, Error, Place, Query, Rejection,
    band::protocol::{Findings, Outcome, Record, Search, Searches, Site, Stretch, Task},
    buffers::Map,
    grid::{Area, Cell},
    model::{
        answers::Answer,
        events::Span,
        query::{Filter, Question},
        rules::{check_distance, check_finite},
    },
    prefetch::{AHEAD, prefetch},
    telemetry::add_each,
};
use std::{ops::Range, sync::Arc};

/// An answer made of one search in each of some bands.
struct Merge {
    answer: usize,
    bands: Range<usize>,
    search: Search,
}

#[derive(Clone, Default)]
struct BandPlan {
    searches: Searches,
    /// For each stretch: the answer, and which of its spans it is.
    stretch_uses: Vec<(u32, u32)>,
}

/// A filter's number, a gid and whether its neighbours count.
type CellKey = u64;

#[derive(Default)]
struct Plan {
    answers: Vec<Answer>,
    /// The answer for each cell that was asked about, alone or with its neighbours.
    of_cell: Map<CellKey, u32>,
    /// A number for each filter, and the last one that was looked up.
    filters: Map<Filter, u32>,
    last_filter: Option<(Filter, u32)>,
    counts: [u64; Question::KINDS.len()],
    bands: Vec<BandPlan>,
    merges: Vec<Merge>,
    needs_positions: bool,
    needs_outlook: bool,
}

impl Plan {
    #[inline(always)]
    fn number(&mut self, filter: Filter) -> u32 {
        match self.last_filter {
            Some((last, number)) if last == filter => number,
            _ => {
                let next = self.filters.len() as u32;
                self.last_filter.insert((filter, *self.filters.entry(filter).or_insert(next))).1
            }
        }
    }
}

impl World {
    pub async fn query(&mut self, queries: &[Query]) -> Result<Answers, Error> {
        let (plan, of_query) = self.plan_all(queries);
        add_each(&self.metrics.queries, plan.counts);
        let answers = self.carry_out(plan, of_query).await;
        self.publish_busy_times();
        answers
    }

    /// [`Self::query`] for the engine's own needs, which the metrics leave out.
    pub async fn answer(&mut self, queries: &[Query]) -> Result<Answers, Error> {
        let (plan, of_query) = self.plan_all(queries);
        self.carry_out(plan, of_query).await
    }

    /// Gives the place of each query's answer too.
    fn plan_all(&self, queries: &[Query]) -> (Plan, Vec<u32>) {
        let mut plan =
            Plan { bands: vec![BandPlan::default(); self.router.bands().len()], ..Plan::default() };
        let grid = &self.directory.rules.grid;
        let place = |(index, query): (usize, &Query)| {
            prefetch(queries, index + 2 * AHEAD);
            plan.counts[query.question.kind()] += 1;
            if let Question::NineGrid(Place::Position(at)) = query.question
                && grid.contains(at)
            {
                return self.plan_cells(&mut plan, query.filter, grid.cell_at(at), 1);
            }
            self.plan(&mut plan, query).unwrap_or_else(|rejection| {
                self.metrics.count_rejection(&rejection);
                plan.answers.push(Err(rejection));
                plan.answers.len() as u32 - 1
            })
        };
        let of_query = queries.iter().enumerate().map(place).collect();
        (plan, of_query)
    }

    async fn carry_out(&mut self, mut plan: Plan, of_query: Vec<u32>) -> Result<Answers, Error> {
        if plan.needs_positions {
            self.send_positions_for_query().await;
        }
        self.route_jumps().await;
        if plan.needs_outlook {
            self.route_outlook();
        }
        let limit = self.config.engine.max_events_per_tick;
        let task = |band: &mut BandPlan| {
            let searches = Searches { max_ids: limit, ..std::mem::take(&mut band.searches) };
            (searches.stretches.len() + searches.others.len() > 0)
                .then(|| Task::Search(Arc::new(searches)))
        };
        let tasks: Vec<_> = plan.bands.iter_mut().map(task).collect();
        let found =
            self.ask(|band| tasks[band].clone()).await?.into_iter().map(|outcome| match outcome {
                Outcome::Findings(findings) => findings,
                _ => Some(Findings::default()),
            });
        let findings = found.collect::<Option<Vec<_>>>();
        let within_limit = |all: &Vec<Findings>| {
            all.iter().map(|findings| findings.ids.len() as u64).sum::<u64>() <= limit
        };
        let findings = findings.filter(within_limit).ok_or(Error::AnswerTooLarge { limit })?;

        for (band, (findings, band_plan)) in findings.iter().zip(&plan.bands).enumerate() {
            for (ids, &(answer, span)) in findings.stretches.iter().zip(&band_plan.stretch_uses) {
                if let Ok(spans) = &mut plan.answers[answer as usize] {
                    spans[span as usize] =
                        Span { part: band as u32, start: ids.start, end: ids.end };
                }
            }
        }
        let merged = self.merge(&mut plan, &findings);
        let parts = findings.into_iter().map(|findings| findings.ids).chain([merged]).collect();
        Ok(Answers { tick: self.tick, parts, distinct: plan.answers, of_query })
    }

    /// Returns the place of the query's answer.
    #[inline(never)]
    fn plan(&self, plan: &mut Plan, &Query { question, filter }: &Query) -> Result<u32, Rejection> {
        let directory = &self.directory;
        let as_of_last_tick = |id| {
            directory
                .old_slot_of(id)
                .map(|slot| directory.record(slot))
                .filter(|record| record.old.is_some())
        };
        let cell_at =
            |place| directory.rules.locate(place).map(|at| directory.rules.grid.cell_at(at));
        let search = match question {
            Question::Cell(place) => return Ok(self.plan_cells(plan, filter, cell_at(place)?, 0)),
            Question::NineGrid(place) => {
                return Ok(self.plan_cells(plan, filter, cell_at(place)?, 1));
            }
            Question::Circle { centre, radius } => {
                check_finite(centre).and(check_distance("the circle's radius", radius))?;
                Some(Search::Circle { filter, centre, radius })
            }
            Question::Rect { min, max } => {
                check_finite(min).and(check_finite(max))?;
                (min.x < max.x && min.y < max.y).then_some(Search::Rect { filter, min, max })
            }
            Question::Nearest { centre, count } => {
                check_finite(centre)?;
                Some(Search::Nearest { filter, centre, count })
            }
            Question::VisibleTo(id) => as_of_last_tick(id).map(|watcher| Search::VisibleTo {
                watcher,
                is_visitor: self.is_visitor(watcher.slot),
            }),
            Question::WatchersOf(id) => as_of_last_tick(id).map(Search::WatchersOf),
        };
        let answer = plan.answers.len();
        plan.answers.push(Ok(Default::default()));
        if let Some(search) = search {
            let looks_back = matches!(search, Search::VisibleTo { .. } | Search::WatchersOf(_));
            plan.needs_outlook |= looks_back;
            plan.needs_positions |= !looks_back;
            let bands = self.bands_for(&search);
            plan.bands[bands.clone()]
                .iter_mut()
                .for_each(|band| band.searches.others.push(search.clone()));
            plan.merges.push(Merge { answer, bands, search });
        }
        Ok(answer as u32)
    }

    #[inline(always)]
    fn plan_cells(&self, plan: &mut Plan, filter: Filter, cell: Cell, steps: u32) -> u32 {
        let gid = self.directory.rules.grid.gid(cell).0;
        let key = u64::from(plan.number(filter)) << 32 | u64::from(2 * gid + steps);
        match plan.of_cell.get(&key) {
            Some(&answer) => answer,
            None => self.plan_stretches(
                plan,
                key,
                filter,
                self.directory.rules.grid.around(cell, steps),
            ),
        }
    }

    #[inline(never)]
    fn plan_stretches(&self, plan: &mut Plan, key: CellKey, filter: Filter, area: Area) -> u32 {
        let answer = plan.answers.len() as u32;
        plan.of_cell.insert(key, answer);
        plan.answers.push(Ok(Default::default()));
        for (span, row) in (0..).zip(area.rows) {
            let (first, cells) =
                (Cell { row, column: area.columns.start }, area.columns.len() as u32);
            let band =
                &mut plan.bands[self.router.owner(Site { space: filter.space, cell: first })];
            band.searches.stretches.push(Stretch { filter, first, cells });
            band.stretch_uses.push((answer, span));
        }
        answer
    }

    fn bands_for(&self, search: &Search) -> Range<usize> {
        let (directory, router) = (&self.directory, &self.router);
        let (grid, margin) = (&directory.rules.grid, directory.rules.view.cell_margin);
        match search {
            Search::Circle { filter, .. }
            | Search::Rect { filter, .. }
            | Search::Nearest { filter, .. } => {
                let area =
                    search.extent().map_or(grid.whole(), |extent| grid.covering(extent, margin));
                router.owners(filter.space, area.rows)
            }
            Search::VisibleTo { watcher: Record { old: Some(old), .. }, is_visitor: false } => {
                let owner = router.owner(directory.site(old));
                owner..owner + 1
            }
            Search::WatchersOf(Record { old: Some(old), .. }) => {
                let site = directory.site(old);
                match directory.profile(old).properties.beacon {
                    None => self
                        .owners_of_visitors_near(site)
                        .fold(router.around(site), |bands, band| {
                            bands.start.min(band)..bands.end.max(band + 1)
                        }),
                    Some(_) => router.owners(site.space, grid.whole().rows),
                }
            }
            _ => router.bands(),
        }
    }

    /// Gives each merged answer its span, and returns the ids of those that had to be written anew.
    fn merge(&self, plan: &mut Plan, findings: &[Findings]) -> Vec<EntityId> {
        let mut merged = Vec::new();
        let mut ranges: Vec<_> = findings.iter().map(|findings| findings.others.iter()).collect();
        let mut distances: Vec<_> =
            findings.iter().map(|findings| findings.distances.iter()).collect();
        for Merge { answer, bands, search } in &plan.merges {
            let start = merged.len();
            let mut nearest = Vec::new();
            for band in bands.clone() {
                let range = ranges[band].next().expect("every search has an answer");
                let ids = &findings[band].ids[range.start as usize..range.end as usize];
                match search {
                    Search::Nearest { .. } => nearest.extend(ids.iter().zip(&mut distances[band])),
                    _ => merged.extend_from_slice(ids),
                }
            }
            match search {
                Search::Nearest { count, .. } => {
                    nearest.sort_unstable_by(|a, b| a.1.total_cmp(b.1).then(a.0.cmp(b.0)));
                    merged.extend(nearest.iter().take(*count as usize).map(|&(id, _)| id));
                }
                Search::WatchersOf(target) => self.add_followers(target, &mut merged, start),
                _ => {}
            }
            let span = Span::new(findings.len(), start..merged.len());
            plan.answers[*answer] = Ok([span, Span::default(), Span::default()]);
        }
        merged
    }

    /// Adds those that saw `target` by following it to the watchers from `start` on.
    fn add_followers(&self, target: &Record, ids: &mut Vec<EntityId>, start: usize) {
        let directory = &self.directory;
        let followers =
            directory.follows.old_followers(target.slot).map(|slot| directory.record(slot));
        let had_view = |record: &Record| {
            record.old.is_some_and(|old| directory.profile(&old).properties.watches())
        };
        let mut all: Vec<_> = followers.filter(had_view).map(|record| record.id).collect();
        if !all.is_empty() {
            all.extend(ids.drain(start..));
            all.sort_unstable();
            all.dedup();
            ids.append(&mut all);
        }
    }
}
