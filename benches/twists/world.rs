//! Plays a plan, and times the engine's part.

use crate::{
    harness::{
        self, additions, millis,
        scene::{CELL, Command, RADIUS, Scene},
    },
    plan::{Base, Effect, PLAYERS, Plan, Rule, Turn, When, Who},
};
use ninegrid::{
    Batch, BlockingEngine, Config, EntityId, Error, Grid, InlineEngine, Properties, Tick, Tier,
    View,
};
use std::{collections::HashMap, time::Instant};

/// The ticks before the twists begin, of which the first adds everyone.
const PLAIN_STEPS: u64 = 3;

/// One tick with the queries after it.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    /// On an inline engine this is processor time.
    pub ms: f64,
    /// The part of that which went to queries.
    pub asking_ms: f64,
    pub commands: u64,
    pub events: u64,
    /// The queries, and the ids that they found.
    pub answers: u64,
    pub rejected: u64,
}

impl Sample {
    pub fn work(&self) -> f64 {
        (self.commands + self.events + self.answers) as f64
    }
}

pub fn events(tick: &Tick) -> u64 {
    let of_sight =
        tick.enters() + tick.leaves() + (tick.watched().len() + tick.unwatched().len()) as u64;
    let of_news = tick.moves() + tick.jumps() + tick.touches() + tick.signals();
    of_sight + of_news + tick.cells_entered() + tick.cells_left()
}

/// The host's side of a plan: it knows where everyone is, and fills the batches.
pub struct Script {
    plan: Plan,
    scene: Scene,
    grid: Grid,
    ids: Vec<EntityId>,
    neighbours: Vec<EntityId>,
    places: Vec<[f32; 2]>,
    step: u64,
}

impl Script {
    fn new(plan: &Plan) -> Self {
        let cells = (80.0 * (plan.entities as f64 / 1e5).sqrt()).round().max(3.0) as u64;
        let scene = Scene::square(plan.entities as u64, cells * CELL as u64, 0);
        let grid = harness::config(scene).grid().clone();
        let (ids, places): (Vec<_>, Vec<_>) = additions(scene).unzip();
        let mut last_in_cell = HashMap::new();
        let mut neighbours = vec![0; ids.len()];
        for (number, &id) in ids.iter().enumerate().rev() {
            let last = last_in_cell.insert(grid.gid_at(places[number]), id);
            neighbours[number] = last.unwrap_or(ids[(number + 1) % ids.len()]);
        }
        Self { plan: plan.clone(), scene, grid, ids, neighbours, places, step: 0 }
    }

    fn config(&self) -> Config {
        let plain = Config::new(self.grid.clone());
        let base = match self.plan.base {
            Base::NineGrid => plain,
            Base::Game => plain
                .with_radius_margin(5.0)
                .with_report_moves(true)
                .with_tiers([Tier::new(50.0, 4)]),
        };
        self.plan.rules.iter().fold(base, |config, rule| match rule.effect {
            Effect::Configure(change) => change(config),
            _ => config,
        })
    }

    fn add_everyone(&self, batch: &mut Batch) {
        for (number, (&id, &at)) in self.ids.iter().zip(&self.places).enumerate() {
            let properties = match self.plan.base {
                Base::NineGrid => Properties::new(),
                Base::Game if Who::Players.holds(number) => player(),
                Base::Game => Properties::new().with_view(View::None),
            };
            batch.add_with(id, at, properties);
        }
    }

    /// The effects that apply to an entity in this step.
    fn effects(&self, number: usize) -> impl Iterator<Item = Effect> {
        let is_due = move |rule: &&Rule| match rule.when {
            When::Once => self.step == PLAIN_STEPS && rule.who.holds(number),
            When::Always => self.step >= PLAIN_STEPS && rule.who.holds(number),
        };
        self.plan.rules.iter().filter(is_due).map(|rule| rule.effect)
    }

    fn turn(&self, number: usize) -> Turn<'_> {
        let mut turn = Turn {
            number,
            id: self.ids[number],
            at: self.places[number],
            z: None,
            age: self.step.saturating_sub(PLAIN_STEPS) as u32,
            neighbour: self.neighbours[number],
            ids: &self.ids,
            places: &self.places,
            grid: &self.grid,
        };
        for effect in self.effects(number) {
            match effect {
                Effect::Walk(to) => turn.at = to(&turn).map(|at| at.clamp(0.0, turn.side() - 0.01)),
                Effect::Lift(to) => turn.z = Some(to(&turn)),
                _ => {}
            }
        }
        turn
    }

    /// Appends the commands of the next step.
    pub fn fill(&mut self, batch: &mut Batch) {
        self.step += 1;
        for (number, command) in self.scene.commands(self.step).into_iter().enumerate() {
            if let (Command::Move { to, .. }, true) = (command, self.plan.movers.holds(number)) {
                self.places[number] = to;
            }
        }
        for number in 0..self.ids.len() {
            let (turn, mut moves) = (self.turn(number), self.plan.movers.holds(number));
            for effect in self.effects(number) {
                match effect {
                    Effect::Set(update) => _ = batch.set(turn.id, update(&turn)),
                    Effect::Do(commands) => _ = commands(batch, &turn),
                    Effect::Send(commands) => {
                        commands(batch, &turn);
                        moves = false;
                    }
                    _ => {}
                }
            }
            if moves {
                batch.move_to(turn.id, turn.place());
            }
        }
    }

    pub fn ids(&self) -> &[EntityId] {
        &self.ids
    }
}

pub fn player() -> Properties {
    Properties::new().with_view(View::Radius(RADIUS)).with_limit(100).with_layers(1 | PLAYERS)
}

/// Either kind of engine.
pub trait Ticks {
    fn tick(&mut self, batch: &mut Batch) -> Result<Tick, Error>;
}

impl Ticks for InlineEngine {
    fn tick(&mut self, batch: &mut Batch) -> Result<Tick, Error> {
        Self::tick(self, batch)
    }
}

impl Ticks for BlockingEngine {
    /// It waits for the upkeep after the tick too, as an inline tick does.
    fn tick(&mut self, batch: &mut Batch) -> Result<Tick, Error> {
        let tick = Self::tick(self, batch)?;
        self.stats().map(|_| tick)
    }
}

pub struct World<E> {
    pub engine: E,
    pub script: Script,
    pub batch: Batch,
}

impl<E: Ticks> World<E> {
    /// Plays up to the tick in which the twists begin.
    fn start(plan: &Plan, start: impl FnOnce(Config) -> Result<E, Error>) -> Result<Self, Error> {
        let script = Script::new(plan);
        let mut world = Self { engine: start(script.config())?, script, batch: Batch::new() };
        world.script.add_everyone(&mut world.batch);
        world.tick()?;
        (1..PLAIN_STEPS).try_for_each(|_| world.step().map(drop))?;
        Ok(world)
    }

    /// A tick of the batch as it is.
    pub fn tick(&mut self) -> Result<Sample, Error> {
        let (commands, started) = (self.batch.len() as u64, Instant::now());
        let tick = self.engine.tick(&mut self.batch)?;
        let (ms, rejected) = (millis(started), tick.rejected().len() as u64);
        Ok(Sample { ms, commands, events: events(&tick), rejected, ..Sample::default() })
    }

    pub fn step(&mut self) -> Result<Sample, Error> {
        self.script.fill(&mut self.batch);
        self.tick()
    }
}

impl World<BlockingEngine> {
    pub fn with_bands(plan: &Plan, bands: usize) -> Result<Self, Error> {
        Self::start(plan, |config| BlockingEngine::start(config.with_bands(bands)))
    }
}

impl World<InlineEngine> {
    pub fn inline(plan: &Plan) -> Result<Self, Error> {
        Self::start(plan, InlineEngine::start)
    }

    /// A step, and the plan's queries and calls after it.
    pub fn frame(&mut self) -> Result<Sample, Error> {
        let (mut sample, script) = (self.step()?, &self.script);
        let (mut queries, mut calls) = (Vec::new(), Vec::new());
        for number in 0..script.ids.len() {
            for effect in script.effects(number) {
                match effect {
                    Effect::Ask(query) => queries.push(query(&script.turn(number))),
                    Effect::Call(call) => calls.push((call, script.turn(number))),
                    _ => {}
                }
            }
        }
        sample.answers = (queries.len() + calls.len()) as u64;
        let started = Instant::now();
        calls.iter().try_for_each(|(call, turn)| call(&self.engine, turn))?;
        let answers =
            (!queries.is_empty()).then(|| self.engine.query_batch(queries)).transpose()?;
        sample.asking_ms = millis(started);
        sample.ms += sample.asking_ms;
        for answer in answers.iter().flat_map(|answers| answers.iter()) {
            match answer {
                Ok(ids) => sample.answers += ids.len() as u64,
                Err(_) => sample.rejected += 1,
            }
        }
        Ok(sample)
    }
}
