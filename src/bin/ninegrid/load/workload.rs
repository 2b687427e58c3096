//! What the engine is given to do: a bare scene, a whole game or a scenario.

use super::{
    clients::Clients,
    game::{self, Game},
    herds::Herds,
    quantity::Rate,
    questions::TickQueries,
    scenario::{Run, Scenario},
    scene::{CELL, Command, Scene},
    step::{Arrival, Order, Step},
};
use ninegrid::{Config, Grid, GridError, Properties, View};

pub const MAX_ENTITIES: u64 = 10_000_000;
const ORDERS_PER_FIRST_TICK: usize = 1 << 18;

/// Gives the next step at each call, from step 0 on.
pub type Steps<'a> = Box<dyn FnMut() -> Step + 'a>;

pub enum Workload {
    Scene { title: String, scene: Scene, view: View },
    Game { title: String, game: Game },
    Scenario(Box<Scenario>),
}

impl Workload {
    pub fn title(&self) -> &str {
        match self {
            Self::Scene { title, .. } | Self::Game { title, .. } => title,
            Self::Scenario(scenario) => &scenario.title,
        }
    }

    pub fn entities(&self) -> u64 {
        match self {
            Self::Scene { scene, .. } => scene.entities,
            Self::Game { game, .. } => game.entities(),
            Self::Scenario(scenario) => scenario.entities(),
        }
    }

    /// How many of the entities are in populations that keep their size.
    pub fn fixed_entities(&self) -> u64 {
        match self {
            Self::Scene { .. } | Self::Game { .. } => 0,
            Self::Scenario(scenario) => scenario.fixed_entities(),
        }
    }

    pub fn has_rooms(&self) -> bool {
        matches!(self, Self::Scenario(scenario) if scenario.rooms.is_some())
    }

    pub fn with_entities(&self, entities: u64) -> anyhow::Result<Self> {
        Ok(match self {
            Self::Scene { title, scene, view } => Self::Scene {
                title: title.clone(),
                scene: scene.with_entities(entities),
                view: *view,
            },
            Self::Game { title, game } => {
                Self::Game { title: title.clone(), game: game.with_entities(entities) }
            }
            Self::Scenario(scenario) => Self::Scenario(Box::new(scenario.with_entities(entities)?)),
        })
    }

    pub fn config(&self) -> Result<Config, GridError> {
        match self {
            Self::Scene { scene, .. } => {
                let side = scene.side as f32;
                let cells = (side / CELL) as u32;
                Grid::new(0.0..side, cells, 0.0..side, cells).map(Config::new)
            }
            Self::Game { game, .. } => game.config(),
            Self::Scenario(scenario) => Ok(scenario.config.clone()),
        }
    }

    pub fn run(&self) -> Run {
        match self {
            Self::Scene { .. } | Self::Game { .. } => Run::default(),
            Self::Scenario(scenario) => scenario.run,
        }
    }

    pub fn clients(&self) -> &[Clients] {
        match self {
            Self::Scene { .. } | Self::Game { .. } => &[],
            Self::Scenario(scenario) => &scenario.clients,
        }
    }

    pub fn queries(&self) -> &[TickQueries] {
        match self {
            Self::Scene { .. } | Self::Game { .. } => &[],
            Self::Scenario(scenario) => &scenario.queries,
        }
    }

    /// Step 0 takes as many ticks of this size as it needs, so that a large world's first enters
    /// don't run into `max_events_per_tick`. A game is defined with one such tick: its tiers go by
    /// the tick's number, and its limits favour whoever was seen first.
    pub fn orders_per_first_tick(&self) -> usize {
        match self {
            Self::Scene { .. } | Self::Scenario(_) => ORDERS_PER_FIRST_TICK,
            Self::Game { .. } => usize::MAX,
        }
    }

    /// A scene has its seed already, and moves by the step rather than by the second.
    pub fn steps(&self, seed: u64, tick_rate: Rate) -> Steps<'_> {
        match self {
            Self::Scene { scene, view, .. } => {
                numbered(|step| scene_step(scene.commands(step), *view))
            }
            Self::Game { game, .. } => numbered(|step| game_step(game.commands(step))),
            Self::Scenario(scenario) => {
                let mut herds = Herds::new(scenario, seed, tick_rate);
                Box::new(move || herds.step())
            }
        }
    }
}

fn numbered<'a>(step: impl Fn(u64) -> Step + 'a) -> Steps<'a> {
    let mut next = 0;
    Box::new(move || {
        next += 1;
        step(next - 1)
    })
}

fn scene_step(commands: Vec<Command>, view: View) -> Step {
    let mut step = Step { orders: Vec::with_capacity(commands.len()), ..Step::default() };
    let mut leaver = None;
    for command in commands {
        match command {
            Command::Move { id, to } => step.orders.push(Order::Move { id, to: to.into() }),
            // In a scene, the next command is always the add that replaces it.
            Command::Remove { id } => leaver = Some(id),
            Command::Add { id, at, watches } => step.arrive(Arrival {
                id,
                at: at.into(),
                z: None,
                // In a bare scene, every watcher moves.
                walks: watches,
                properties: Properties::new().with_view(if watches { view } else { View::None }),
                replaces: leaver.take(),
            }),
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
            Add { id, at, traits } => step.arrive(Arrival {
                id,
                at: at.into(),
                z: None,
                // In a game, only the players wake.
                walks: traits.wakes,
                properties: traits.properties(),
                replaces: leaver.take(),
            }),
        }
    }
    step
}
