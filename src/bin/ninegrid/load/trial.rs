//! One run of a workload on a fresh engine.

use super::{
    Args,
    clients::RunningClients,
    memory::{self, Memory},
    pace::Pace,
    questions,
    server::Server,
    stop::Stop,
    summary::{Band, Summary},
    tally,
    workload::Workload,
};
use crate::report::{Report, milliseconds, work_between};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::Instant;

const PROGRESS_STEPS: f64 = 1000.0;

/// A trial's result.
pub struct Finished {
    pub summary: Summary,
    /// There is one only if it is wanted.
    pub report: Option<anyhow::Result<Report>>,
}

pub fn run(args: &Args, workload: &Workload, stop: &Stop) -> anyhow::Result<Finished> {
    let progress = progress_bar();
    let mut server = Server::start(args, workload)?;
    while server.step < args.warm_up && !stop.is_signalled() {
        let step = server.next_step();
        server.tick(&step, &step.orders)?;
        questions::ask(&server.engine, &step.queries)?;
        progress.tick();
    }

    let period_ms = milliseconds(server.tick_rate.period());
    let summary = Summary {
        title: workload.title.clone(),
        tick_rate: (!args.unpaced).then_some(server.tick_rate.0),
        period_ms,
        budget_ms: args.budget_ms.map(|budget| budget.0).or(args.capacity.then_some(period_ms)),
        ..Summary::default()
    };
    let ticks = args.ticks.or(args.seconds.is_none().then_some(workload.scenario.run.ticks.get()));
    let report = Report::new(&workload.title);
    let mut trial = Trial { args, stop, ticks, over_budget: 0, summary, report, progress };
    let (before, warm_memory) = (server.engine.stats()?, memory::resident());
    let clients = RunningClients::start(&server.engine, &args.clients(workload), &server.subjects)?;
    trial.measure(&mut server, &clients)?;

    let Trial { mut summary, mut report, .. } = trial;
    // A client that keeps up may wait out the slowest tick, but has caught up a period later. The
    // budget plays no part, so a generous one doesn't excuse a backlog that keeps growing.
    summary.queries = clients.finish(summary.work_ms.quantile_ms(1.0) + period_ms)?;
    let work = work_between(&before, server.engine.stats()?);
    summary.entities = work.entities as u64;
    summary.network = server.links.finish();
    summary.bands = work.bands.into_iter().map(Band::from).collect();
    summary.coordinator_busy_ms = milliseconds(work.coordinator_busy);
    summary.band_restarts = work.band_restarts;
    summary.resident_bytes = Memory::since(warm_memory);
    summary.within_budget =
        summary.budget_ms.map(|ms| summary.ticks > 0 && summary.miss(ms).is_none());
    summary.interrupted = stop.is_signalled();

    report.add_fact("World", server.engine.grid());
    report.count_work_since(before);
    let report = args.report.as_ref().map(|_| report.draw_world(&server.engine).map(|()| report));
    server.engine.shutdown()?;
    Ok(Finished { summary, report })
}

/// The measured ticks, and what they have come to so far.
struct Trial<'a> {
    args: &'a Args,
    stop: &'a Stop,
    /// How many end it.
    ticks: Option<u64>,
    over_budget: u64,
    summary: Summary,
    report: Report,
    progress: ProgressBar,
}

impl Trial<'_> {
    fn measure(&mut self, server: &mut Server<'_>, clients: &RunningClients) -> anyhow::Result<()> {
        let start = Instant::now();
        let mut pace = (!self.args.unpaced).then(|| Pace::new(start, server.tick_rate.period()));
        let mut ended = start;
        while !self.is_over() && !clients.has_failed() {
            let step = server.next_step();
            let due = pace.as_mut().map(|pace| pace.next_due(ended, Instant::now()));
            if due.map_or_else(|| self.stop.is_signalled(), |due| self.stop.comes_before(due)) {
                break;
            }

            let summary = &mut self.summary;
            let began = Instant::now();
            let tick = match server.tick(&step, &step.orders) {
                Ok(tick) => Some(tick),
                Err(error) => summary.refused_ticks.count(error).map(|()| None)?,
            };
            if let Some(tick) = &tick {
                tally::read(tick);
            }
            let ticked = Instant::now();
            let found = questions::ask(&server.engine, &step.queries)?;
            ended = Instant::now();

            let latency = ended - due.unwrap_or(began);
            self.report.record_tick(latency);
            summary.ticks += 1;
            summary.tick_ms.record(latency);
            summary.work_ms.record(ended - began);
            summary.tally.commands += server.commands as u64;
            if !step.queries.is_empty() {
                let batches = summary.tick_queries.get_or_insert_default();
                batches.answered += step.queries.len() as u64;
                batches.found += found;
                batches.work_ms.record(ended - ticked);
            }
            if let Some(tick) = &tick {
                summary.tally.add(server.step, tick);
                summary.backlog.add(tick);
                server.links.add(tick);
            }
            self.over_budget +=
                u64::from(summary.budget_ms.is_some_and(|ms| milliseconds(latency) > ms));
            summary.seconds = (ended - start).as_secs_f64();
            summary.generator_slip_ms = pace.as_ref().map_or(0.0, |pace| milliseconds(pace.slip));
            self.progress.set_message(format!("tick {}: {latency:.1?}", summary.ticks));
            self.progress.set_position((self.share_done() * PROGRESS_STEPS) as u64);
        }
        Ok(())
    }

    fn share_done(&self) -> f64 {
        let ticks = self.ticks.map_or(0.0, |ticks| self.summary.ticks as f64 / ticks as f64);
        ticks.max(self.args.seconds.map_or(0.0, |seconds| self.summary.seconds / seconds.0))
    }

    /// A capacity search gives a trial up once it can no longer fit.
    fn is_over(&self) -> bool {
        let is_lost = self.summary.refused_ticks.any()
            || self.ticks.is_some_and(|ticks| self.over_budget > ticks / 100);
        self.share_done() >= 1.0 || (self.args.capacity && is_lost)
    }
}

/// Drawn only if standard error is a terminal, and gone when dropped.
fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {percent:>3}% {elapsed:>4}  {msg}");
    let bar = ProgressBar::new(PROGRESS_STEPS as u64)
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear);
    bar.set_message("warming up");
    bar
}
