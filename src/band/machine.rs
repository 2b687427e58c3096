//! A band's state, and what each request does to it.

use super::{
    bodies::Bodies,
    index::{BeaconIndex, CellIndex, TileIndex},
    lists::Lists,
    pipeline::RecentMoves,
    protocol::{
        Answer, Findings, Outcome, Report, Request, Search, Searches, Task, TickOrder, Updates,
    },
    renumbering::Disorder,
    scene::Scene,
    search::Searcher,
    short_cut::Passers,
    tick::{Scratch, TooManyEvents, Walk},
};
use crate::{
    geometry::Site,
    model::{config::Config, rules::Rules},
    sight::Tiers,
    table::Views,
};
use fearless_simd::Level;

/// An index is dropped once it has gone unused for this many ticks.
const IDLE_TICKS: u32 = 16;

/// One band, as a plain state machine.
pub struct Band {
    world: World,
    level: Level,
    lists: Lists,
    recent_moves: RecentMoves,
    disorder: Disorder,
    scratch: Scratch,
    /// Nothing has happened since a tick that changed no list, so the next would be empty.
    is_at_rest: bool,
}

/// The entities and their indexes.
struct World {
    rules: Rules,
    tiers: Tiers,
    bodies: Bodies,
    cells: Option<CellIndex>,
    tiles: Option<TileIndex>,
    /// The ticks since each was last needed.
    idle: Needs<u32>,
    passers: Passers,
    has_passers: bool,
}

#[derive(Clone, Copy, Default)]
struct Needs<T = bool> {
    cells: T,
    tiles: T,
}

impl Band {
    /// An empty band of a world with this config, that runs the kernels of an instruction set.
    pub fn new(config: &Config, level: Level) -> Self {
        Self::with_rules(config.rules.clone(), level)
    }

    fn with_rules(rules: Rules, level: Level) -> Self {
        let (bodies, idle, passers, lists, recent_moves, disorder, scratch) = Default::default();
        let tiers = Tiers::new(&rules.view.tiers);
        let world = World {
            rules,
            tiers,
            bodies,
            cells: None,
            tiles: None,
            idle,
            passers,
            has_passers: false,
        };
        Self { world, level, lists, recent_moves, disorder, scratch, is_at_rest: false }
    }

    /// Leaves the request empty, with its memory.
    pub fn handle(&mut self, request: &mut Request) -> Outcome {
        let Request { updates, task } = std::mem::take(request);
        self.update(&updates);
        request.updates = updates.recycled();
        Outcome(match task {
            Task::None => Answer::Done,
            Task::Tick { order, spare } => self.tick(order, spare),
            Task::Commit => {
                self.world.commit();
                self.tidy();
                Answer::Done
            }
            Task::Search(searches) => {
                self.search(&searches).map_or(Answer::TooMuch, Answer::Findings)
            }
        })
    }

    fn update(&mut self, updates: &Updates) {
        if updates.starts_over {
            *self = Self::with_rules(self.world.rules.clone(), self.level);
        }
        self.disorder.note_records(updates.records.len());
        self.is_at_rest &= updates.weight() == 0;
        let World { rules, bodies, cells, has_passers, .. } = &mut self.world;
        *has_passers &= updates.records.is_empty();
        updates.profiles.iter().for_each(|&(id, properties)| bodies.define(id, properties, rules));
        bodies.step(&updates.steps);
        updates.records.iter().for_each(|record| bodies.prefetch(record.slot));
        for record in &updates.records {
            let local = bodies.record(record);
            cells.iter_mut().for_each(|cells| cells.update(bodies, local));
            if rules.view.report_moves {
                self.recent_moves.note(local, record.last_move);
            }
            if !record.duty.owns {
                self.lists.take(local);
            }
        }
        let held = |bodies: &Bodies, slot| bodies.find(slot).expect("its record has come first");
        for (watcher, seen) in &updates.lists {
            let seen = seen.iter().map(|&(slot, id)| bodies.find_or_add(slot, id)).collect();
            self.lists.edit(held(bodies, *watcher), |list| list.seen = seen);
        }
        for (watcher, follows) in &updates.follows {
            let follows = follows.iter().map(|&target| held(bodies, target)).collect();
            self.lists.edit(held(bodies, *watcher), |list| list.follows = follows);
        }
    }

    fn tick(
        &mut self,
        TickOrder { number, max_events, views }: TickOrder,
        mut report: Box<Report>,
    ) -> Answer {
        let Self { world, lists, recent_moves, scratch, level, .. } = self;
        report.recycle();
        world.prepare(views, Needs::of(views));
        if self.is_at_rest {
            return Answer::Report(report);
        }
        if world.rules.view.report_moves {
            recent_moves.begin_tick(number, &world.tiers, &mut world.bodies);
        }
        world.tiles.iter_mut().for_each(TileIndex::sort);
        world.collect_passers(views);
        let (scene, passers) = (&world.scene(Needs::of(views)), &world.passers);
        let walk =
            Walk { scene, passers, lists, scratch, report: &mut report, level: *level, max_events };
        match walk.run() {
            Ok(()) => {
                self.is_at_rest = report.edits.edits.is_empty() && recent_moves.is_empty();
                Answer::Report(report)
            }
            Err(TooManyEvents) => Answer::TooMuch,
        }
    }

    /// Plain views of cells look at few entities in a tick, and gain nothing by this.
    fn tidy(&mut self) {
        let World { rules, bodies, cells, tiles, .. } = &mut self.world;
        let gains = tiles.is_some() || !self.lists.holders().is_empty();
        if !(gains && self.disorder.calls_for_new_numbers(bodies.len())) {
            return;
        }
        let numbers = bodies.renumber(|spot| {
            let cell = tiles.as_ref().map_or(spot.cell, |tiles| tiles.tile_at(spot.at));
            (Site { space: spot.space, cell }, (spot.at.x - rules.grid.bounds().x.start).to_bits())
        });
        self.lists = self.lists.renumbered(&numbers);
        self.recent_moves = self.recent_moves.renumbered(&numbers);
        cells.iter_mut().for_each(|cells| *cells = CellIndex::new(bodies));
        if let Some(tiles) = tiles {
            *tiles = TileIndex::new(&rules.grid, tiles.height(), bodies);
            tiles.catch_up(bodies);
        }
    }

    fn search(&mut self, searches: &Searches) -> Option<Findings> {
        let is_of_view = |search: &Search| matches!(search, Search::PlainView(_));
        let of_views = searches.others.iter().any(is_of_view);
        let views = if of_views { Needs::of(searches.views) } else { Needs::default() };
        let needs = Needs {
            cells: views.cells || !searches.stretches.is_empty(),
            tiles: views.tiles || !searches.others.iter().all(is_of_view),
        };
        self.world.prepare(searches.views, needs);
        if of_views {
            self.world.collect_passers(searches.views);
        }
        let (scene, passers) = (&self.world.scene(needs), &self.world.passers);
        Searcher { scene, passers, level: self.level, findings: Findings::default() }.run(searches)
    }
}

impl Needs {
    fn of(views: Views) -> Self {
        Self { cells: views.any_of_cells, tiles: views.usual_radius.is_some() }
    }
}

impl World {
    fn prepare(&mut self, views: Views, needs: Needs) {
        let Self { rules, bodies, cells, tiles, idle, .. } = self;
        bodies.settle(|changed| tiles.iter_mut().for_each(|tiles| tiles.note(changed)));
        if needs.cells {
            idle.cells = 0;
            cells.get_or_insert_with(|| CellIndex::new(bodies));
        }
        if needs.tiles {
            idle.tiles = 0;
            let height = views.usual_radius.unwrap_or(rules.grid.shorter_side());
            tiles.take_if(|tiles| !tiles.suits(height));
            tiles
                .get_or_insert_with(|| TileIndex::new(&rules.grid, height, bodies))
                .catch_up(bodies);
        }
    }

    fn collect_passers(&mut self, views: Views) {
        if views.any_of_cells && self.rules.allows_plain_views() && !self.has_passers {
            self.passers.collect(&self.bodies);
            self.has_passers = true;
        }
    }

    /// Only after [`Self::prepare`] for the same needs.
    fn scene(&self, needs: Needs) -> Scene<'_> {
        let Self { rules, tiers, bodies, .. } = self;
        let cells = self.cells.as_ref().filter(|_| needs.cells);
        let tiles = self.tiles.as_ref().filter(|_| needs.tiles);
        Scene { rules, tiers, bodies, cells, tiles, beacons: BeaconIndex::new(&rules.grid, bodies) }
    }

    fn commit(&mut self) {
        let Self { bodies, cells, tiles, idle, .. } = self;
        *idle = Needs { cells: idle.cells.saturating_add(1), tiles: idle.tiles.saturating_add(1) };
        cells.take_if(|_| idle.cells > IDLE_TICKS);
        tiles.take_if(|_| idle.tiles > IDLE_TICKS);
        tiles.iter_mut().for_each(|tiles| tiles.commit(bodies.changed()));
        bodies.commit();
        self.has_passers = false;
    }
}
