//! Random worlds and commands. Each seed turns on its own mix of features, each at its own rate, so
//! that the paths for plain worlds, for rare features and for common ones all get their turn.

mod commands;
mod dice;
mod mix;
mod questions;
mod worlds;
mod writer;

use crate::oracle::{Axis, Oracle, Question, Setup};
use dice::Dice;
use fastrand::Rng;
use mix::{Mix, RichMix};
use ninegrid::{Command, Costs, Position, Tier};
use std::{collections::BTreeMap, f32::consts::TAU};
use writer::Writer;

fn random_costs(rng: &mut Rng) -> Costs {
    let mut costs = Costs::default();
    let Costs { enter, leave, r#move, touch, jump, signal, cell, .. } = &mut costs;
    for cost in [enter, leave, r#move, touch, jump, signal, cell] {
        *cost = rng.choice([0, 1, 10, 10, 25, 50, 100]).unwrap();
    }
    costs
}

impl Setup {
    fn random(rng: &mut Rng) -> Self {
        let (scale, is_square) =
            (rng.choice([1.0, 1.0, 1.0, 0.001, 0.37, 4096.0]).unwrap(), rng.bool());
        let mut axis = || {
            let cells = rng.choice([1, 2, 3, 5, 8, 12, 20, 40]).unwrap();
            let side = scale * if is_square { 10.0 } else { 5.0 + 15.0 * rng.f32() };
            let min = scale * rng.choice([0.0, 0.0, -30.0, 85.3, -100_000.0]).unwrap();
            Axis { min, max: min + side * cells as f32, cells }
        };
        let (x, y) = (axis(), axis());
        let side = x.side().min(y.side());
        let tiers = [
            Tier::new(side, 4),
            Tier::new(side / 2.0, 2),
            Tier::new(2.5 * side, rng.choice([1, 8]).unwrap()),
        ];
        let report_moves = rng.bool();
        Self {
            x,
            y,
            clamp: rng.bool(),
            cell_margin: side * rng.choice([0.0, 0.0, 0.1, 0.49]).unwrap(),
            radius_margin: side * rng.choice([0.0, 0.0, 0.1, 0.25, 1.0]).unwrap(),
            report_moves,
            report_watched: rng.bool(),
            report_jumps: report_moves != (rng.u8(..3) == 0),
            height_margin: side * rng.choice([0.0, 0.0, 0.25, 2.0]).unwrap(),
            solid: rng.u8(..4) == 0,
            tiers: tiers[..rng.choice([0, 0, 1, 2, 3]).unwrap()].to_vec(),
            costs: if rng.bool() { Costs::default() } else { random_costs(rng) },
        }
    }

    /// Leaves the settings of the plainest games.
    fn simplify(&mut self) {
        self.radius_margin = 0.0;
        (self.report_moves, self.report_jumps, self.solid) = (false, false, false);
    }

    /// Keeps the size of a cell, but for rounding.
    fn resize(&mut self, columns: u32, rows: u32) {
        for (axis, cells) in [(&mut self.x, columns), (&mut self.y, rows)] {
            (axis.max, axis.cells) = (axis.min + axis.side() * cells as f32, cells);
        }
        self.radius_margin = self.radius_margin.min(self.side());
    }
}

pub struct Generator {
    pub rng: Rng,
    pub setup: Setup,
    pub ids: Vec<u64>,
    mix: Mix,
    groups: Vec<u64>,
    /// Where the huddle is, as shares of the world's width and depth.
    huddle: [f32; 2],
    /// The rules that come into the mix after `plain_batches` more batches.
    rich: RichMix,
    plain_batches: u32,
    /// The way that each walker goes, in radians.
    headings: BTreeMap<u64, f32>,
    /// The chance that a walker sprints, and that one logs out or in, in each tick of a walk.
    unrest: f32,
}

impl Generator {
    pub fn new(seed: u64, most_entities: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut setup = Setup::random(&mut rng);
        let (mix, rich) = (Mix::new(&mut rng), RichMix::new(&mut rng));
        let late = rng.u32(2..16);
        let plain_batches = rng.choice([0, 0, 0, 0, 0, late, late, u32::MAX]).unwrap();
        if rng.u8(..8) < if plain_batches > 0 { 4 } else { 1 } {
            setup.simplify();
        }
        let mut ids = vec![0, u64::MAX];
        ids.extend(
            (0..rng.usize(1..most_entities))
                .map(|n| if rng.bool() { n as u64 + 1 } else { rng.u64(..) }),
        );
        let groups = [0, u64::MAX].into_iter().chain(1..);
        let groups = groups.take(rng.choice([1, 2, 2, 3, 2 + ids.len() / 4]).unwrap()).collect();
        let (huddle, headings) = ([rng.f32(), rng.f32()], BTreeMap::new());
        Self { rng, setup, ids, mix, groups, huddle, rich, plain_batches, headings, unrest: 0.0 }
    }

    fn dice(&mut self) -> Dice<'_> {
        let Self { rng, setup, ids, mix, groups, huddle, .. } = self;
        Dice { rng, setup, ids, mix, groups, huddle: *huddle }
    }

    fn begin_batch(&mut self) {
        match self.plain_batches.checked_sub(1) {
            Some(fewer) => self.plain_batches = fewer,
            None => self.mix.rich = self.rich.clone(),
        }
    }

    /// Goes on under other settings, unless they have no room for what `oracle` holds.
    pub fn retune(&mut self, oracle: &mut Oracle) -> Setup {
        let (rng, old) = (&mut self.rng, &self.setup);
        let mut setup = Setup { x: old.x.clone(), y: old.y.clone(), ..Setup::random(rng) };
        let is_regridded = rng.bool();
        for axis in [&mut setup.x, &mut setup.y].into_iter().filter(|_| is_regridded) {
            let side = axis.side();
            let mut shift = || side * rng.choice([0.0, 0.0, 0.0, 0.3, 2.0, -0.2]).unwrap();
            (axis.min, axis.max) = (axis.min - shift(), axis.max + shift());
            let cells = (axis.max - axis.min) / side * rng.choice([0.4, 1.0, 1.0, 1.7]).unwrap();
            axis.cells = (cells as u32).clamp(1, 130);
        }
        let side = setup.side();
        setup.cell_margin = side * rng.choice([0.0, 0.1, 0.49]).unwrap();
        setup.radius_margin = side * rng.choice([0.0, 0.25, 1.0]).unwrap();
        setup.height_margin = side * rng.choice([0.0, 0.25]).unwrap();
        (1..).zip(&mut setup.tiers).for_each(|(nth, tier)| tier.beyond = side * nth as f32 / 2.0);
        match rng.u8(..6) {
            0 => setup.simplify(),
            1 | 2 => (setup.report_moves, setup.tiers) = (old.report_moves, old.tiers.clone()),
            _ => {}
        }
        if oracle.retune(&setup) {
            self.setup = setup.clone();
        }
        setup
    }

    pub fn id(&mut self) -> u64 {
        self.dice().id()
    }

    pub fn question(&mut self) -> Question {
        questions::question(&mut self.dice())
    }

    /// A batch, which `oracle` then knows of.
    pub fn orders(&mut self, oracle: &mut Oracle) -> Vec<Command> {
        self.begin_batch();
        let mut writer = Writer::new(self.dice(), &mut oracle.world);
        writer.turn();
        writer.finish()
    }

    /// A batch that adds all who are missing.
    pub fn populate(&mut self, oracle: &mut Oracle) -> Vec<Command> {
        self.begin_batch();
        let mut writer = Writer::new(self.dice(), &mut oracle.world);
        writer.populate();
        writer.finish()
    }

    /// A batch of very few commands. Half of these batches draw on all features, whatever the mix.
    pub fn stir(&mut self, oracle: &mut Oracle) -> Vec<Command> {
        let mut lavish =
            Mix { huddle: self.mix.huddle, nonsense: 0.01, ..Mix::at_rates(|often| often) };
        lavish.rich = RichMix::at_rates(|often| often);
        let mix = if self.rng.bool() { lavish } else { self.mix.clone() };
        let mut writer = Writer::new(Dice { mix: &mix, ..self.dice() }, &mut oracle.world);
        writer.stir();
        writer.finish()
    }

    /// A batch in which those present take a small step, each much as it did before. It seldom has
    /// anything else.
    pub fn walk(&mut self, oracle: &mut Oracle) -> Vec<Command> {
        self.begin_batch();
        let mut steps = Vec::new();
        for entity in self.ids.iter().filter_map(|id| oracle.world.entities.get(id)) {
            // The same ones stand every time, and those that are carried seldom step.
            let is_idle = Rng::with_seed(entity.id).f32() < self.mix.idle;
            if is_idle || entity.is_carried() && self.rng.u8(..16) > 0 {
                continue;
            }
            let (rng, length) = (&mut self.rng, self.setup.side());
            let heading = self.headings.entry(entity.id).or_insert_with(|| TAU * rng.f32());
            let pace = if rng.f32() < self.unrest { 10.0 } else { 1.0 };
            let length = pace * length * (0.02 + 0.08 * rng.f32());
            let (sine, cosine) = heading.sin_cos();
            let ahead = Position::new(entity.at.x + length * cosine, entity.at.y + length * sine);
            let to = self.setup.clamped(ahead);
            let place = match self.mix.rich.z > 0.1 {
                true => [to.x, to.y, entity.z + length * (3.0 * *heading).sin()].into(),
                false => to.into(),
            };
            steps.push(Command::Move { id: entity.id, place });
            if to != ahead || rng.u8(..40) == 0 {
                *heading = TAU * rng.f32();
            }
        }
        let unrest = self.unrest;
        let mut writer = Writer::new(self.dice(), &mut oracle.world);
        steps.into_iter().for_each(|step| writer.write(step));
        writer.turn_over(unrest);
        writer.now_and_then();
        writer.finish()
    }
}
