//! A band's state, and what each request does to it.

use super::{
    bodies::Bodies,
    body::flag,
    entries::{Entry, Standing},
    index::TileIndex,
    lists::Lists,
    pipeline::RecentMoves,
    protocol::{
        Answer, Lent, Outcome, Report, Request, Search, Searches, Sight, Task, TickOrder, Updates,
    },
    renumbering::Disorder,
    scene::Scene,
    search::Searcher,
    tick::{Scratch, TooManyEvents, Walk},
    world::{Needs, World},
};
use crate::{model::config::Config, sight::Profile, table::Slot};
use fearless_simd::Level;
use std::mem::take;

/// One band, as a plain state machine.
pub struct Band {
    world: World,
    level: Level,
    state: State,
}

#[derive(Default)]
struct State {
    lists: Lists,
    recent_moves: RecentMoves,
    disorder: Disorder,
    scratch: Scratch,
    /// Nothing has happened since a tick that changed no list and left no debt, so the next would
    /// be empty.
    is_at_rest: bool,
    /// The number of the latest.
    tick: u64,
    top_priority: u8,
    /// Whether any watcher has new ties since the last tick.
    is_retied: bool,
    /// What the scouts saw at the last tick, if they were asked.
    lent: Option<Lent>,
    /// The first half of a tick, until the second is asked for.
    half: Option<Box<Report>>,
    spare: Box<Report>,
    /// Those heard of between the halves. The first missed them, so they are news in the next tick too.
    latecomers: Vec<Slot>,
}

impl Band {
    /// An empty band of a world with this config, that runs the kernels of an instruction set.
    pub fn new(config: &Config, level: Level) -> Self {
        Self { world: World::new(config.rules.clone(), false), level, state: State::default() }
    }

    /// Leaves the request empty, with its memory.
    pub fn handle(&mut self, request: &mut Request) -> Outcome {
        let Request { mut updates, task } = take(request);
        self.update(&mut updates);
        request.updates = updates.recycled();
        let answer = match task {
            Task::None => Ok(Answer::Done),
            Task::Scout(order) => self.scout(order),
            Task::Tick { order, spare } => self.tick(order, spare),
            Task::Commit => {
                self.commit();
                Ok(Answer::Done)
            }
            Task::Search(searches) => Ok(self.search(&searches)),
        };
        Outcome(answer.unwrap_or(Answer::TooMuch))
    }

    fn update(&mut self, updates: &mut Updates) {
        let Self { world, state, .. } = self;
        if let Some(start) = updates.starts_over {
            (*world, *state) =
                (World::new(world.rules.clone(), start.has_short_cut), State::default());
        }
        state.is_at_rest &= updates.weight() == 0;
        state.is_retied |= !updates.ties.is_empty();
        state.disorder.note_records(updates.cells.len() + updates.records.len());
        for &(id, properties) in &updates.profiles {
            world.bodies.define(id, Profile::new(properties, &world.rules, world.has_short_cut));
        }
        world.bodies.step(&updates.steps);
        world.cross(&updates.cells);
        let reports_moves = world.rules.view.report_moves;
        world.take_in(&updates.records, |local, record| {
            if reports_moves {
                state.recent_moves.note(local, record.last_move);
            }
            if !record.duty.owns {
                state.lists.remove(local);
            }
            state.latecomers.extend(state.half.is_some().then_some(record.slot));
        });

        let World { bodies, rosters, has_short_cut, .. } = world;
        let held = |bodies: &Bodies, slot| bodies.find(slot).expect("its record has come first");
        for Sight { watcher, seen, debts, owed } in &updates.sights {
            seen.iter().chain(owed).for_each(|&known| _ = bodies.find_or_add(known));
            if *has_short_cut {
                seen.iter().for_each(|target| bodies.note_listable(target.slot));
            }
            let watcher = held(bodies, *watcher);
            state.lists.remove(watcher);
            let mut list = state.lists.open(watcher, seen.len());
            list.entries
                .append(seen.iter().map(|it| Entry::new(held(bodies, it.slot), Standing::Certain)));
            list.seen = seen.len() as u32;
            list.debts = (!debts.is_empty()).then(|| Box::new(debts.map(|it| held(bodies, it))));
        }
        for (watcher, ties) in updates.ties.drain(..) {
            let watcher = held(bodies, watcher);
            if *has_short_cut {
                ties.certain.iter().for_each(|&target| bodies.note_listable(target));
            }
            if !ties.is_empty() || state.lists.holders().contains(watcher) {
                let mut list = state.lists.open(watcher, 0);
                list.set_ties(ties);
                list.is_stirred = true;
            }
        }
        updates.rosters.iter().for_each(|(group, update)| rosters.update(bodies, *group, update));
    }

    /// The first half of a tick, in a world with scouts.
    fn scout(&mut self, order: TickOrder) -> Result<Answer, TooManyEvents> {
        self.state.is_at_rest &= self.state.lent.is_some();
        if !self.state.is_at_rest {
            let mut report = take(&mut self.state.spare);
            self.begin(order, &mut report, true)?;
            (self.state.lent, self.state.half) =
                (Some(self.state.scratch.lending.finish()), Some(report));
        }
        Ok(Answer::Lent(self.state.lent.clone().unwrap_or_default()))
    }

    fn tick(&mut self, order: TickOrder, mut report: Box<Report>) -> Result<Answer, TooManyEvents> {
        if let Some(half) = self.state.half.take() {
            self.state.spare = std::mem::replace(&mut report, half);
            self.prepare(order);
            self.schedule_latecomers(order);
            self.walk(order, &mut report, false, |walk| walk.finish())?;
        } else {
            self.begin(order, &mut report, false)?;
        }
        let Report { edits, arrears, .. } = &*report;
        self.state.tick = order.number;
        self.state.is_at_rest = !take(&mut self.state.is_retied)
            && edits.edits.is_empty()
            && arrears.accounts.is_empty()
            && self.state.recent_moves.is_empty()
            && self.world.bodies.recorded().is_empty()
            && !self.world.rosters.have_changed();
        Ok(Answer::Report(report))
    }

    fn begin(
        &mut self,
        order: TickOrder,
        report: &mut Report,
        is_scouting: bool,
    ) -> Result<(), TooManyEvents> {
        report.recycle();
        self.prepare(order);
        let Self { world, state, .. } = self;
        if world.rules.view.report_moves {
            state.recent_moves.begin_tick(order.number, &world.tiers, &mut world.bodies);
        }
        if state.is_at_rest {
            return Ok(());
        }
        state.lent = None;
        if std::mem::replace(&mut state.top_priority, order.views.top_priority) < state.top_priority
        {
            state.lists.stir_all();
        }
        if let Some(tiles) =
            world.tiles.as_ref().filter(|_| order.views.any_listed && !state.lists.is_empty())
        {
            world.drift.measure(&world.bodies, tiles.radius());
        }
        world.landmarks.find(&world.bodies, state.recent_moves.movers());
        world.tiles.iter_mut().for_each(TileIndex::sort);
        world.collect_passers(order.views);
        self.walk(order, report, is_scouting, |walk| walk.run())
    }

    fn prepare(&mut self, order: TickOrder) {
        let world = &mut self.world;
        world.families.catch_up(&mut world.bodies);
        world.prepare(order.views, Needs::of(order.views));
    }

    fn schedule_latecomers(&mut self, order: TickOrder) {
        let (World { rules, tiers, bodies, .. }, state) = (&mut self.world, &mut self.state);
        for &slot in state.latecomers.iter().filter(|_| rules.view.report_moves) {
            if let Some(local) = bodies.find(slot) {
                state.recent_moves.work_out(local, order.number, tiers, bodies);
            }
        }
    }

    fn walk(
        &mut self,
        order: TickOrder,
        report: &mut Report,
        is_scouting: bool,
        walk: impl FnOnce(Walk) -> Result<(), TooManyEvents>,
    ) -> Result<(), TooManyEvents> {
        let Self { world, level, state: State { lists, scratch, recent_moves, is_retied, .. } } =
            self;
        let (bodies, passers, level) = (&world.bodies, &world.passers, *level);
        let is_calm = world.has_short_cut
            && !*is_retied
            && !bodies.recorded().iter().any(|&it| bodies.listable().contains(it));
        let scene = world.scene(order, Needs::of(order.views), recent_moves.movers());
        let scene = &Scene { is_calm, ..scene };
        scratch.meter.fine_rows = order.fine_rows;
        let mut memory = take(&mut scratch.neighbourhood);
        let neighbourhood = &mut memory;
        let outcome = walk(Walk {
            scene,
            passers,
            neighbourhood,
            lists,
            scratch,
            report,
            level,
            is_scouting,
        });
        scratch.neighbourhood = memory.reborrowed();
        outcome
    }

    fn commit(&mut self) {
        let Self { world, state, .. } = self;
        world.commit();
        state.lists.commit();
        if state.disorder.calls_for_new_numbers(state.tick, world.bodies.len())
            || world.bodies.is_misshapen()
        {
            let numbers = world.renumber();
            state.lists = take(&mut state.lists).renumbered(&numbers);
            state.recent_moves = state.recent_moves.renumbered(&numbers);
        }
        for slot in state.latecomers.drain(..) {
            world.bodies.find(slot).into_iter().for_each(|it| world.bodies.flag(it, flag::CHANGED));
        }
    }

    fn search(&mut self, searches: &Searches) -> Answer {
        let any = |test: fn(&Search) -> bool| searches.others.iter().any(test);
        let of_views = any(|search| matches!(search, Search::PlainView(_)));
        let views = if of_views { Needs::of(searches.views) } else { Needs::default() };
        let needs = Needs {
            cells: views.cells
                || !searches.stretches.is_empty()
                || any(|it| matches!(it, Search::Cells(..))),
            tiles: views.tiles || any(|it| !matches!(it, Search::PlainView(_) | Search::Cells(..))),
        };
        self.world.prepare(searches.views, needs);
        if of_views {
            self.world.collect_passers(searches.views);
        }
        let order = TickOrder { views: searches.views, ..TickOrder::default() };
        let scene = &self.world.scene(order, needs, self.state.recent_moves.movers());
        Searcher::new(scene, &self.world.passers, self.level, searches).run()
    }
}
