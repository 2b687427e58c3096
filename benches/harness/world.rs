//! An engine that a script drives, for worlds that are no standard scene.

use super::{
    Player,
    game::{self, Game},
    millis,
    scene::{self, Scene},
    tally,
};
use ninegrid::{Batch, BlockingEngine, Config, Properties};
use std::time::Instant;

/// Appends the commands of the step with this number.
pub type Script = Box<dyn FnMut(u64, &mut Batch)>;

pub struct World {
    pub engine: BlockingEngine,
    /// Of the last tick.
    pub events: u64,
    pub batch: Batch,
    script: Script,
    steps: u64,
}

impl World {
    /// Plays step 0, which adds everyone.
    pub fn new(config: Config, script: impl FnMut(u64, &mut Batch) + 'static) -> Self {
        let (engine, script) = (BlockingEngine::start(config).unwrap(), Box::new(script));
        let mut world = Self { engine, events: 0, script, batch: Batch::new(), steps: 0 };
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
        self.events = tick.enters() + tick.leaves() + tick.moves();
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

/// Appends a step of a bare scene. `arrive` is given each newcomer's number, id and position.
pub fn play(
    scene: Scene,
    step: u64,
    batch: &mut Batch,
    mut arrive: impl FnMut(&mut Batch, usize, u64, [f32; 2]),
) {
    for (number, command) in scene.commands(step).into_iter().enumerate() {
        match command {
            scene::Command::Add { id, at, .. } => arrive(batch, number, id, at),
            scene::Command::Move { id, to } => _ = batch.move_to(id, to),
            scene::Command::Remove { id } => _ = batch.remove(id),
        }
    }
}

/// [`play`], for newcomers that need only properties.
pub fn play_as(scene: Scene, step: u64, batch: &mut Batch, of: impl Fn(usize) -> Properties) {
    play(scene, step, batch, |batch, number, id, at| _ = batch.add_with(id, at, of(number)));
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
