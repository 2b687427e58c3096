//! ninegrid and the baselines behind one face, so that all are timed and checked alike.
#![allow(dead_code, reason = "each benchmark uses a part")]

use crate::harness::{
    Player, Ticker,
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

pub struct Ours<E = BlockingEngine> {
    pub engine: E,
    batch: Batch,
}

impl<E: Ticker> Ours<E> {
    pub fn new(game: &Game) -> Self {
        Self { engine: E::start(game.config().unwrap()), batch: Batch::new() }
    }
}

impl<E: Ticker> Contestant for Ours<E> {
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
        let tick = self.engine.run(&mut self.batch);
        tally::read(&tick);
        let took = millis(started);
        tally.add(step, &tick);
        took
    }
}

/// A contestant that goes through a game by itself.
pub struct WholeGame<C = Ours> {
    game: Game,
    pub contestant: C,
    pub steps: u64,
}

impl<C: Contestant> WholeGame<C> {
    /// Plays the first few steps.
    pub fn new(game: Game, contestant: C) -> Self {
        let mut warm = Self { game, contestant, steps: 0 };
        (0..10).for_each(|_| _ = warm.step());
        warm
    }
}

impl<C: Contestant> Player for WholeGame<C> {
    fn step(&mut self) -> f64 {
        let step = self.steps;
        self.steps += 1;
        self.contestant.play(step, &self.game.commands(step), &mut Tally::default())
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
