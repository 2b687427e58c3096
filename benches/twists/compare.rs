//! Plays two worlds in turn, so that the machine's moods hit both.

use crate::{
    harness::{figure, median},
    world::{Sample, World},
};
use ninegrid::{Error, InlineEngine};
use std::time::Instant;

const FEWEST_ROUNDS: usize = 3;

/// How long a comparison may go on.
#[derive(Clone, Copy)]
pub struct Effort {
    pub warm_up_ticks: usize,
    pub most_rounds: usize,
    pub seconds: f64,
}

/// A tick of each world.
#[derive(Clone, Copy)]
pub struct Round {
    pub base: Sample,
    pub twisted: Sample,
}

impl Round {
    pub fn time(&self) -> f64 {
        self.twisted.ms / self.base.ms
    }

    pub fn work(&self) -> f64 {
        self.twisted.work() / self.base.work()
    }

    /// More work excuses more time. Less work doesn't ask for less than the base world's.
    pub fn time_for_work(&self) -> f64 {
        self.time() / self.work().max(1.0)
    }
}

pub struct Comparison {
    /// The one in which the twist began.
    pub first: Round,
    rounds: Vec<Round>,
}

impl Comparison {
    pub fn of(
        base: &mut World<InlineEngine>,
        twisted: &mut World<InlineEngine>,
        effort: Effort,
    ) -> Result<Self, Error> {
        let mut play = || Ok::<_, Error>(Round { base: base.frame()?, twisted: twisted.frame()? });
        let first = play()?;
        (0..effort.warm_up_ticks).try_for_each(|_| play().map(drop))?;
        let (mut rounds, started) = (Vec::new(), Instant::now());
        while rounds.len() < FEWEST_ROUNDS
            || rounds.len() < effort.most_rounds && started.elapsed().as_secs_f64() < effort.seconds
        {
            rounds.push(play()?);
        }
        Ok(Self { first, rounds })
    }

    pub fn median(&self, of: impl Fn(&Round) -> f64) -> f64 {
        median(&self.rounds.iter().map(of).collect::<Vec<_>>())
    }

    /// Says so if commands or queries were rejected, since those are no work.
    pub fn remark(&self) -> String {
        let rounds = self.rounds.iter().chain([&self.first]);
        match rounds.map(|round| round.base.rejected + round.twisted.rejected).sum::<u64>() {
            0 => String::new(),
            count => format!(" ({count} rejected)"),
        }
    }
}

/// Two cells of a row: a ratio, marked if it is over its goal, and the goal.
pub fn against(ratio: f64, goal: f64) -> String {
    format!("{}{} | {goal}", figure(ratio), if ratio <= goal { "" } else { " OVER" })
}
