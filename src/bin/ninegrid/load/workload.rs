//! What the engine is given to do: a bare scene, a whole game or a scenario.

use super::{
    game::{self, Game},
    herds::Herds,
    quantity::Rate,
    scenario::Scenario,
    scene::{Command, Scene},
    step::{Arrival, Order, Step},
};
use anyhow::Context;
use ninegrid::{Config, GridError, Properties, View, internals::read_toml};
use std::path::Path;

const ORDERS_PER_FIRST_TICK: usize = 1 << 18;

/// Gives the step with this number. It must be asked for each in turn, from 0 on.
pub type Steps<'a> = Box<dyn FnMut(u64) -> Step + 'a>;

#[derive(Clone)]
pub struct Workload {
    pub title: String,
    source: Source,
    /// That of a scene or a game is empty, and has the default run.
    pub scenario: Scenario,
}

/// Where the world and the commands come from.
#[derive(Clone)]
pub enum Source {
    Scene(Scene, View),
    Game(Game),
    Scenario(Box<Config>),
}

impl Workload {
    pub fn new(title: String, source: Source) -> Self {
        Self { title, source, scenario: Scenario::default() }
    }

    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let title = path.file_name().unwrap_or_default().display().to_string();
        let read = || Self::parse(title, &read_toml(path)?);
        read().with_context(|| path.display().to_string())
    }

    pub fn parse(title: String, text: &str) -> anyhow::Result<Self> {
        let (scenario, config) = Scenario::parse(text)?;
        Ok(Self { title, source: Source::Scenario(config.into()), scenario })
    }

    pub fn entities(&self) -> u64 {
        match &self.source {
            Source::Scene(scene, _) => scene.entities,
            Source::Game(game) => game.entities(),
            Source::Scenario(_) => self.scenario.entities(),
        }
    }

    pub fn with_entities(&self, entities: u64) -> anyhow::Result<Self> {
        let mut scaled = self.clone();
        match &mut scaled.source {
            Source::Scene(scene, _) => *scene = scene.with_entities(entities),
            Source::Game(game) => *game = game.with_entities(entities),
            Source::Scenario(config) => scaled.scenario.scale(entities, config.grid())?,
        }
        Ok(scaled)
    }

    pub fn config(&self) -> Result<Config, GridError> {
        match &self.source {
            Source::Scene(scene, _) => game::square_grid(scene.side).map(Config::new),
            Source::Game(game) => game.config(),
            Source::Scenario(config) => Ok(Config::clone(config)),
        }
    }

    /// Step 0 takes as many ticks of this size as it needs, so that a large world's first enters
    /// don't run into `max_events_per_tick`. A game is defined with one such tick: its tiers go by
    /// the tick's number, and its limits favour whoever was seen first.
    pub fn orders_per_first_tick(&self) -> usize {
        if matches!(self.source, Source::Game(_)) { usize::MAX } else { ORDERS_PER_FIRST_TICK }
    }

    /// A scene has its seed already, and moves by the step rather than by the second.
    pub fn steps(&self, seed: u64, tick_rate: Rate) -> Steps<'_> {
        match &self.source {
            Source::Scene(scene, view) => Box::new(|step| scene_step(scene.commands(step), *view)),
            Source::Game(game) => Box::new(|step| game_step(game.commands(step))),
            Source::Scenario(config) => {
                let mut herds = Herds::new(&self.scenario, config.grid(), seed, tick_rate);
                Box::new(move |step| herds.step(step))
            }
        }
    }
}

fn scene_step(commands: Vec<Command>, view: View) -> Step {
    let mut step = Step { orders: Vec::with_capacity(commands.len()), ..Step::default() };
    let mut leaver = None;
    for command in commands {
        match command {
            Command::Move { id, to } => step.orders.push(Order::Move { id, to: to.into() }),
            // In a scene, the next command is always the add that replaces it.
            Command::Remove { id } => leaver = Some(id),
            Command::Add { id, at, watches } => {
                let properties =
                    Properties::new().with_view(if watches { view } else { View::None });
                step.arrive(Arrival::flat(id, at, properties, leaver.take()));
            }
        }
    }
    step
}

fn game_step(commands: Vec<game::Command>) -> Step {
    use game::Command::{Add, Follow, Move, Remove};
    let mut step = Step { orders: Vec::with_capacity(commands.len()), ..Step::default() };
    let mut leaver = None;
    for command in commands {
        match command {
            Move { id, to } => step.orders.push(Order::Move { id, to: to.into() }),
            Follow { id, target } => step.orders.push(Order::Follow { id, target }),
            Remove { id } => leaver = Some(id),
            Add { id, at, traits } => {
                step.arrive(Arrival::flat(id, at, traits.properties(), leaver.take()));
            }
        }
    }
    step
}
