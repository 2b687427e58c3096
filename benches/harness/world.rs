//! An engine that a script drives, for worlds that are no standard scene.

use super::{
    Player,
    game::{self, Game},
    millis, tally,
};
use ninegrid::{Batch, BlockingEngine, Config};
use std::time::Instant;

/// Appends the commands of the step with this number.
pub type Script = Box<dyn FnMut(u64, &mut Batch)>;

pub struct World {
    pub engine: BlockingEngine,
    pub batch: Batch,
    script: Script,
    steps: u64,
}

impl World {
    /// Plays step 0, which adds everyone.
    pub fn new(config: Config, script: impl FnMut(u64, &mut Batch) + 'static) -> Self {
        let (engine, script) = (BlockingEngine::start(config).unwrap(), Box::new(script));
        let mut world = Self { engine, script, batch: Batch::new(), steps: 0 };
        world.step();
        world
    }

    /// A whole game as it is.
    pub fn of(game: Game) -> Self {
        Self::new(game.config().unwrap(), script_of(game))
    }
}

impl Player for World {
    /// The script's work is not timed, and so neither is filling the batch.
    fn step(&mut self) -> f64 {
        (self.script)(self.steps, &mut self.batch);
        self.steps += 1;
        let started = Instant::now();
        let tick = self.engine.tick(&mut self.batch).unwrap();
        tally::read(&tick);
        let took = millis(started);
        assert!(tick.rejected().is_empty(), "{:?}", tick.rejected()[0]);
        took
    }
}

pub fn game(name: &str) -> Game {
    Game::named(name, 0).expect("a whole game")
}

pub fn script_of(game: Game) -> Script {
    Box::new(move |step, batch| {
        batch.extend(game.commands(step).into_iter().map(ninegrid::Command::from));
    })
}

impl From<game::Command> for ninegrid::Command {
    fn from(command: game::Command) -> Self {
        match command {
            game::Command::Add { id, at, traits } => {
                Self::Add { id, place: at.into(), properties: traits.properties() }
            }
            game::Command::Move { id, to } => Self::Move { id, place: to.into() },
            game::Command::Remove { id } => Self::Remove { id, place: None },
            game::Command::Follow { id, target } => Self::Follow { id, target },
        }
    }
}
