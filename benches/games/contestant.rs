//! ninegrid and the baselines behind one face, so that all are timed and checked alike.

use crate::harness::{
    game::{Command, Game},
    millis,
    tally::{self, Tally, WatcherEvents, read_ids},
};
use ninegrid::{Batch, BlockingEngine};
use std::{hint::black_box, time::Instant};

pub trait Contestant {
    /// Gives the time in milliseconds, from the ready commands until every id and position has been
    /// read once. The tally is outside it.
    fn play(&mut self, step: u64, commands: &[Command], tally: &mut Tally) -> f64;
}

pub struct Ours {
    pub engine: BlockingEngine,
    batch: Batch,
}

impl Ours {
    pub fn new(game: &Game) -> Self {
        Self { engine: BlockingEngine::start(game.config().unwrap()).unwrap(), batch: Batch::new() }
    }
}

impl Contestant for Ours {
    fn play(&mut self, step: u64, commands: &[Command], tally: &mut Tally) -> f64 {
        let started = Instant::now();
        for command in commands {
            match *command {
                Command::Add { id, at, traits } => self.batch.add_with(id, at, traits.properties()),
                Command::Move { id, to } => self.batch.move_to(id, to),
                Command::Remove { id } => self.batch.remove(id),
                Command::Follow { id, target } => self.batch.follow(id, target),
            };
        }
        let tick = self.engine.tick(&mut self.batch).unwrap();
        tally::read(&tick);
        let took = millis(started);
        tally.add(step, &tick);
        took
    }
}

pub trait Baseline {
    fn tick(&mut self, commands: &[Command]);
    fn read(&self, reader: impl FnMut(WatcherEvents<'_>));
    /// Who was unwatched, and who watched.
    fn waking(&self) -> [&[u64]; 2];
}

impl<B: Baseline> Contestant for B {
    fn play(&mut self, step: u64, commands: &[Command], tally: &mut Tally) -> f64 {
        let started = Instant::now();
        self.tick(commands);
        let [unwatched, watched] = self.waking();
        let mut sum = read_ids(read_ids(0, unwatched), watched);
        self.read(|events| sum = events.read(sum));
        black_box(sum);
        let took = millis(started);
        self.read(|events| tally.add_events(step, events));
        tally.add_waking(step, unwatched, watched);
        took
    }
}
