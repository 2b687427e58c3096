//! The game server's side of a trial: it makes up each step, and gives it to its engine.

use super::{
    Args,
    features::Cast,
    links::Links,
    quantity::Rate,
    questions::{Sample, Subjects, TickQueries},
    sabotage,
    step::{Order, Step},
    workload::{Steps, Workload},
};
use crate::engine::Engine;
use anyhow::bail;
use ninegrid::{Batch, Tick};

pub struct Server<'a> {
    pub engine: Engine,
    pub tick_rate: Rate,
    steps: Steps<'a>,
    /// The number of the last step made.
    pub step: u64,
    cast: Cast<'a>,
    pub subjects: Subjects,
    queries: &'a [TickQueries],
    sample: Sample,
    batch: Batch,
    /// How many the last tick was given.
    pub commands: usize,
    pub links: Links,
    bands: usize,
    kill_band_every: Option<u64>,
}

impl<'a> Server<'a> {
    /// Starts an engine and runs step 0, which adds everyone.
    pub fn start(args: &'a Args, workload: &'a Workload) -> anyhow::Result<Self> {
        let tick_rate = args.tick_rate.unwrap_or(workload.scenario.run.tick_rate);
        let config = args.config(workload)?;
        let mut links = Links::new(config.costs(), tick_rate);
        let engine = Engine::start(config, args.inline)?;
        let mut steps = workload.steps(args.seed, tick_rate);
        let mut first = steps(0);
        let mut cast = Cast::new(&args.features, engine.grid(), &first.arrivals);
        cast.dress(&mut first);
        links.renew(&first.arrivals);
        let subjects = Subjects::new(&first.arrivals);
        let mut server = Self {
            bands: engine.stats()?.bands.len(),
            engine,
            tick_rate,
            steps,
            step: 0,
            cast,
            queries: &workload.scenario.queries,
            sample: subjects.sample(!args.seed),
            subjects,
            batch: Batch::new(),
            commands: 0,
            links,
            kill_band_every: args.kill_band_every,
        };
        for orders in first.orders.chunks(workload.orders_per_first_tick()) {
            server.tick(&first, orders)?;
        }
        Ok(server)
    }

    pub fn next_step(&mut self) -> Step {
        self.step += 1;
        let mut step = (self.steps)(self.step);
        self.cast.dress(&mut step);
        self.subjects.renew(&step.arrivals);
        self.links.renew(&step.arrivals);
        self.queries.iter().for_each(|kind| step.queries.extend(kind.draw(&mut self.sample)));
        if let Some(every) = self.kill_band_every.filter(|&every| self.step.is_multiple_of(every)) {
            sabotage::doom(None, (self.step / every - 1) as usize % self.bands);
        }
        step
    }

    /// A rejection is an error: the load would not be the one that was asked for.
    pub fn tick(&mut self, step: &Step, orders: &[Order]) -> anyhow::Result<Tick> {
        step.fill(&mut self.batch, orders);
        self.commands = self.batch.len();
        let tick = self.engine.tick(&mut self.batch)?;
        if let Some(rejected) = tick.rejected().first() {
            bail!("the engine rejected a command of step {}: {}", self.step, rejected.rejection);
        }
        Ok(tick)
    }
}
