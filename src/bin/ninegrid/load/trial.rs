//! One run of a workload on a fresh engine.

use super::{
    Args,
    clients::RunningClients,
    features::Cast,
    memory::{self, Memory},
    pace::Pace,
    quantity::Rate,
    questions::{self, Sample, Subjects, TickQueries},
    refusals::Refusals,
    sabotage,
    step::{Order, Step},
    stop::Stop,
    summary::{Band, Batches, Percentiles, Queries, Summary},
    tally::{self, Tally},
    traffic::Meter,
    workload::{Steps, Workload},
};
use crate::{
    engine::Engine,
    report::{Ending, Latencies, Report, milliseconds},
};
use anyhow::bail;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ninegrid::{Batch, Costs, Tick};
use std::{
    path::Path,
    time::{Duration, Instant},
};

const PROGRESS_STEPS: f64 = 1000.0;

pub struct Trial<'a> {
    args: &'a Args,
    workload: &'a Workload,
    stop: &'a Stop,
    tick_rate: Rate,
    ticks: Option<u64>,
    budget_ms: Option<f64>,
}

/// A trial's result.
pub struct Finished {
    pub summary: Summary,
    report: Report,
    /// There is one only if a report is wanted.
    ending: Option<anyhow::Result<Ending>>,
}

/// What the measured ticks have come to so far.
#[derive(Default)]
struct Measured {
    tally: Tally,
    /// From when each tick was due.
    latencies: Latencies,
    /// From when each tick began.
    work: Latencies,
    /// The part of that spent on the tick's batch of queries.
    asking: Latencies,
    answered: u64,
    found: u64,
    over_budget: u64,
    refusals: Refusals,
    elapsed: Duration,
    slip: Duration,
}

impl<'a> Trial<'a> {
    pub fn new(args: &'a Args, workload: &'a Workload, stop: &'a Stop) -> Self {
        let run = workload.run();
        let tick_rate = args.tick_rate.unwrap_or(run.tick_rate);
        let ticks = args.ticks.or(args.seconds.is_none().then_some(run.ticks.get()));
        let period_ms = args.capacity.then(|| milliseconds(tick_rate.period()));
        let budget_ms = args.budget_ms.map(|budget| budget.0).or(period_ms);
        Self { args, workload, stop, tick_rate, ticks, budget_ms }
    }

    pub fn run(&self) -> anyhow::Result<Finished> {
        let (args, workload) = (self.args, self.workload);
        let progress = progress_bar("warming up");
        let config = args.config(workload)?;
        let costs = config.costs();
        let engine = Engine::start(config, args.inline)?;
        let mut game = Game::populate(&engine, self, costs)?;
        while game.step < args.warm_up && !self.stop.is_signalled() {
            let step = game.next_step();
            game.tick(&step, &step.orders)?;
            game.ask(&step)?;
            progress.tick();
        }

        let mut report = Report::new(workload.title());
        let (before, warm_memory) = (engine.stats()?, memory::resident());
        let clients = RunningClients::start(&engine, &args.clients(workload), &game.subjects)?;
        let measured = self.measure(&mut game, &clients, &mut report, &progress)?;
        let asked = clients.finish()?;
        let after = engine.stats()?;

        let (ticks, tick_ms) = (measured.latencies.len(), Percentiles::of(&measured.latencies));
        let queries =
            asked.as_ref().map(|it| Queries::of(it, &measured.work, self.tick_rate.period()));
        let is_sound = ticks > 0
            && !measured.refusals.any()
            && queries.as_ref().is_none_or(|queries| queries.kept_up);
        let Measured { answered, found, ref asking, .. } = measured;
        let batches = Batches { answered, found, work_ms: Percentiles::of(asking) };
        let summary = Summary {
            title: workload.title().into(),
            entities: after.entities as u64,
            ticks,
            seconds: measured.elapsed.as_secs_f64(),
            tick_rate: (!args.unpaced).then_some(self.tick_rate.0),
            period_ms: milliseconds(self.tick_rate.period()),
            generator_slip_ms: milliseconds(measured.slip),
            tally: measured.tally,
            traffic: game.meter.finish(),
            refused_ticks: measured.refusals,
            budget_ms: self.budget_ms,
            within_budget: self.budget_ms.map(|budget_ms| is_sound && tick_ms.p99 <= budget_ms),
            tick_ms,
            work_ms: Percentiles::of(&measured.work),
            queries,
            tick_queries: (answered > 0).then_some(batches),
            bands: Band::between(&before, &after),
            coordinator_busy_ms: milliseconds(after.coordinator_busy - before.coordinator_busy),
            band_restarts: after.band_restarts,
            resident_bytes: Memory::since(warm_memory),
            capacity: None,
            interrupted: self.stop.is_signalled(),
        };
        report.add_fact("World", engine.grid());
        report.count_work_since(before);
        if let Some(asked) = asked {
            report.set_queries(asked.latencies);
        }
        let ending = args.report.as_ref().map(|_| Ending::of(&engine));
        engine.shutdown()?;
        Ok(Finished { summary, report, ending })
    }

    fn measure(
        &self,
        game: &mut Game<'_>,
        clients: &RunningClients,
        report: &mut Report,
        progress: &ProgressBar,
    ) -> anyhow::Result<Measured> {
        let (start, mut measured) = (Instant::now(), Measured::default());
        let mut pace = (!self.args.unpaced).then(|| Pace::new(start, self.tick_rate.period()));
        let mut ended = start;
        while !self.is_over(&measured) && !clients.has_failed() {
            let step = game.next_step();
            let due = pace.as_mut().map(|pace| pace.next_due(ended, Instant::now()));
            if due.map_or_else(|| self.stop.is_signalled(), |due| self.stop.comes_before(due)) {
                break;
            }

            let began = Instant::now();
            let tick = match game.tick(&step, &step.orders) {
                Ok(tick) => Some(tick),
                Err(error) => measured.refusals.count(error).map(|()| None)?,
            };
            if let Some(tick) = &tick {
                tally::read(tick);
            }
            let ticked = Instant::now();
            measured.found += game.ask(&step)?;
            ended = Instant::now();

            let latency = ended - due.unwrap_or(began);
            report.record_tick(latency);
            measured.latencies.record(latency);
            measured.work.record(ended - began);
            measured.asking.record(ended - ticked);
            measured.answered += step.queries.len() as u64;
            measured.tally.commands += game.commands as u64;
            if let Some(tick) = &tick {
                measured.tally.add(game.step, tick);
                game.meter.add(tick);
            }
            measured.over_budget +=
                u64::from(self.budget_ms.is_some_and(|budget| milliseconds(latency) > budget));
            measured.elapsed = ended - start;
            measured.slip = pace.as_ref().map_or(Duration::ZERO, |pace| pace.slip);
            progress.set_position((self.share_done(&measured) * PROGRESS_STEPS) as u64);
            progress.set_message(format!("tick {}: {latency:.1?}", measured.latencies.len()));
        }
        Ok(measured)
    }

    fn share_done(&self, measured: &Measured) -> f64 {
        let ticks = self.ticks.map(|ticks| measured.latencies.len() as f64 / ticks as f64);
        let time = self.args.seconds.map(|seconds| measured.elapsed.as_secs_f64() / seconds.0);
        ticks.into_iter().chain(time).fold(0.0, f64::max)
    }

    /// A capacity search gives a trial up once it can no longer fit.
    fn is_over(&self, measured: &Measured) -> bool {
        let is_lost = measured.refusals.any()
            || self.ticks.is_some_and(|ticks| measured.over_budget > ticks / 100);
        self.share_done(measured) >= 1.0 || (self.args.capacity && is_lost)
    }
}

impl Finished {
    /// Writes the report if there is a path for it.
    pub fn write_report(mut self, path: Option<&Path>) -> anyhow::Result<Summary> {
        if let Some((path, ending)) = path.zip(self.ending) {
            self.summary.add_to(&mut self.report);
            self.report.write_with(&ending?, path)?;
        }
        Ok(self.summary)
    }
}

/// The game server's side of a trial.
struct Game<'a> {
    engine: &'a Engine,
    steps: Steps<'a>,
    /// The number of the last step made.
    step: u64,
    cast: Cast<'a>,
    subjects: Subjects,
    queries: &'a [TickQueries],
    sample: Sample,
    batch: Batch,
    /// How many the last tick was given.
    commands: usize,
    meter: Meter,
    bands: usize,
    kill_band_every: Option<u64>,
}

impl<'a> Game<'a> {
    /// Runs step 0, which adds everyone.
    fn populate(engine: &'a Engine, trial: &Trial<'a>, costs: Costs) -> anyhow::Result<Self> {
        let Trial { args, workload, tick_rate, .. } = *trial;
        let mut steps = workload.steps(args.seed, tick_rate);
        let mut first = steps();
        let mut cast = Cast::new(&args.features, engine.grid(), &first.arrivals);
        cast.dress(&mut first);
        let subjects = Subjects::new(&first.arrivals);
        let mut game = Self {
            engine,
            steps,
            step: 0,
            cast,
            queries: workload.queries(),
            sample: subjects.sample(!args.seed),
            subjects,
            batch: Batch::new(),
            commands: 0,
            meter: Meter::new(&first.arrivals, costs, tick_rate),
            bands: engine.stats()?.bands.len(),
            kill_band_every: args.kill_band_every,
        };
        for orders in first.orders.chunks(workload.orders_per_first_tick()) {
            game.tick(&first, orders)?;
        }
        Ok(game)
    }

    fn next_step(&mut self) -> Step {
        self.step += 1;
        let mut step = (self.steps)();
        self.cast.dress(&mut step);
        self.subjects.renew(&step.arrivals);
        self.meter.links.renew(&step.arrivals);
        self.queries.iter().for_each(|kind| step.queries.extend(kind.draw(&mut self.sample)));
        if let Some(every) = self.kill_band_every.filter(|&it| self.step.is_multiple_of(it)) {
            sabotage::doom(None, (self.step / every - 1) as usize % self.bands);
        }
        step
    }

    /// A rejection is an error: the load would not be the one that was asked for.
    fn tick(&mut self, step: &Step, orders: &[Order]) -> anyhow::Result<Tick> {
        step.fill(&mut self.batch, orders);
        self.commands = self.batch.len();
        let tick = self.engine.tick(&mut self.batch)?;
        if let Some(rejected) = tick.rejected().first() {
            bail!("the engine rejected a command of step {}: {}", self.step, rejected.rejection);
        }
        Ok(tick)
    }

    /// Gives the number of ids found.
    fn ask(&self, step: &Step) -> anyhow::Result<u64> {
        if step.queries.is_empty() { Ok(0) } else { questions::ask(self.engine, &step.queries) }
    }
}

/// Drawn only if standard error is a terminal, and gone when dropped.
fn progress_bar(message: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {percent:>3}% {elapsed:>4}  {msg}");
    let bar = ProgressBar::new(PROGRESS_STEPS as u64)
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear);
    bar.set_message(message);
    bar
}
