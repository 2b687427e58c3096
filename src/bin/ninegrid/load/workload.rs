//! What the engine is given to do: a standard scene or a scenario.

use super::{
    clients::Clients,
    population::Population,
    quantity::Rate,
    scenario::{Run, Scenario},
    scene::{CELL, Command, Scene},
    step::{Arrival, Order, Step},
};
use ninegrid::{Config, Grid, GridError, Properties, View};

pub const MAX_ENTITIES: u64 = 10_000_000;

/// Gives the next step at each call, from step 0 on.
pub type Steps<'a> = Box<dyn FnMut() -> Step + 'a>;

pub enum Workload {
    Scene { title: String, scene: Scene, view: View },
    Scenario(Box<Scenario>),
}

impl Workload {
    pub fn title(&self) -> &str {
        match self {
            Self::Scene { title, .. } => title,
            Self::Scenario(scenario) => &scenario.title,
        }
    }

    pub fn entities(&self) -> u64 {
        match self {
            Self::Scene { scene, .. } => scene.entities,
            Self::Scenario(scenario) => scenario.entities(),
        }
    }

    pub fn with_entities(&self, entities: u64) -> Self {
        match self {
            Self::Scene { title, scene, view } => Self::Scene {
                title: title.clone(),
                scene: scene.with_entities(entities),
                view: *view,
            },
            Self::Scenario(scenario) => Self::Scenario(Box::new(scenario.with_entities(entities))),
        }
    }

    pub fn config(&self) -> Result<Config, GridError> {
        match self {
            Self::Scene { scene, .. } => {
                let side = scene.side as f32;
                let cells = (side / CELL) as u32;
                Grid::new(0.0..side, cells, 0.0..side, cells).map(Config::new)
            }
            Self::Scenario(scenario) => Ok(scenario.config.clone()),
        }
    }

    pub fn run(&self) -> Run {
        match self {
            Self::Scene { .. } => Run::default(),
            Self::Scenario(scenario) => scenario.run,
        }
    }

    pub fn clients(&self) -> &[Clients] {
        match self {
            Self::Scene { .. } => &[],
            Self::Scenario(scenario) => &scenario.clients,
        }
    }

    /// A scene has its seed already, and moves by the step rather than by the second.
    pub fn steps(&self, seed: u64, tick_rate: Rate) -> Steps<'_> {
        match self {
            Self::Scene { scene, view, .. } => {
                let mut next = 0;
                Box::new(move || {
                    next += 1;
                    step_of(scene.commands(next - 1), *view)
                })
            }
            Self::Scenario(scenario) => {
                let mut population = Population::new(scenario, seed, tick_rate);
                Box::new(move || population.step())
            }
        }
    }
}

fn step_of(commands: Vec<Command>, view: View) -> Step {
    let mut step = Step { orders: Vec::with_capacity(commands.len()), arrivals: Vec::new() };
    let mut leaver = None;
    for command in commands {
        match command {
            Command::Move { id, to } => step.orders.push(Order::Move { id, to: to.into() }),
            // In a scene, the next command is always the add that replaces it.
            Command::Remove { id } => leaver = Some(id),
            Command::Add { id, at, watches } => step.arrive(Arrival {
                id,
                at: at.into(),
                properties: Properties::new().with_view(if watches { view } else { View::None }),
                replaces: leaver.take(),
            }),
        }
    }
    step
}
