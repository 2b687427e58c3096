//! Threads that ask queries on a schedule while the ticks run.

use super::{
    quantity::Rate,
    questions::{Question, Sample, Subjects},
    stop::{Stop, Trigger},
};
use crate::{
    engine::Engine,
    report::{Latencies, milliseconds},
};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::{
    hint::black_box,
    panic::resume_unwind,
    thread::{self, JoinHandle},
    time::Instant,
};

const MAX_CLIENTS: u64 = 256;

/// One `[[clients]]` table: clients that ask alike.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Clients {
    pub count: u32,
    #[serde(default = "Clients::default_rate")]
    pub rate: Rate,
    #[serde(default)]
    pub query: Question,
}

impl Clients {
    pub fn default_rate() -> Rate {
        Rate(100.0)
    }

    /// Asks as one of these clients, from when its first query is `due` until the signal.
    fn ask(
        self,
        engine: Engine,
        mut sample: Sample,
        mut due: Instant,
        stop: Stop,
    ) -> Result<Asked> {
        let (mut asked, period) = (Asked::default(), self.rate.period());
        while !stop.comes_before(due) {
            let found = engine.query(sample.draw(self.query)).context("a query failed")?;
            black_box(found.iter().fold(0, |sum, id| sum ^ id));
            asked.latency_ms.record(due.elapsed());
            asked.found += found.len() as u64;
            due += period;
        }
        let backlog = due.elapsed();
        asked.backlog_ms = milliseconds(backlog);
        asked.unsent = backlog.div_duration_f64(period) as u64;
        Ok(asked)
    }
}

/// What clients have asked and been told.
#[derive(Default, Serialize)]
pub struct Asked {
    pub answered: u64,
    /// Queries that fell due, but were still waiting behind earlier ones at the end.
    unsent: u64,
    /// How many ids the answers held.
    found: u64,
    pub latency_ms: Latencies,
    /// How long the oldest of the unsent had waited.
    backlog_ms: f64,
    allowed_ms: f64,
    kept_up: bool,
}

impl Asked {
    fn late_ms(&self) -> f64 {
        self.latency_ms.quantile_ms(0.99).max(self.backlog_ms)
    }

    pub fn why_behind(&self) -> Option<String> {
        let Self { answered, unsent, allowed_ms, kept_up, .. } = *self;
        let percent = 100.0 * unsent as f64 / (answered + unsent).max(1) as f64;
        let late_ms = self.late_ms();
        (!kept_up).then(|| {
            format!("{late_ms:.0} ms late, against {allowed_ms:.0} ms; {percent:.0}% never sent")
        })
    }
}

pub struct RunningClients {
    trigger: Trigger,
    threads: Vec<JoinHandle<Result<Asked>>>,
}

impl RunningClients {
    pub fn start(engine: &Engine, kinds: &[Clients], subjects: &Subjects) -> Result<Self> {
        let total: u64 = kinds.iter().map(|kind| u64::from(kind.count)).sum();
        ensure!(
            total <= MAX_CLIENTS,
            "there are {total} clients, but at most {MAX_CLIENTS} may run"
        );
        let ((trigger, stop), mut threads) = (Stop::new(), Vec::new());
        for &kind in kinds {
            for index in 0..kind.count {
                let (engine, stop) = (engine.clone(), stop.clone());
                let sample = subjects.sample(threads.len() as u64);
                // Staggered, so that they don't all ask at the same moment.
                let due = Instant::now() + kind.rate.period() * index / kind.count;
                let client = move || kind.ask(engine, sample, due, stop);
                let thread = thread::Builder::new().name("client".into()).spawn(client);
                threads.push(thread.context("a client could not start")?);
            }
        }
        Ok(Self { trigger, threads })
    }

    /// A client ends by itself only if a query fails.
    pub fn has_failed(&self) -> bool {
        self.threads.iter().any(JoinHandle::is_finished)
    }

    /// Ends the clients, who may have been `allowed_ms` late. Gives `None` if there were none.
    pub fn finish(self, allowed_ms: f64) -> Result<Option<Asked>> {
        drop(self.trigger);
        if self.threads.is_empty() {
            return Ok(None);
        }
        let mut total = Asked { allowed_ms, ..Asked::default() };
        for thread in self.threads {
            let asked = thread.join().unwrap_or_else(|panic| resume_unwind(panic))?;
            total.latency_ms.add(&asked.latency_ms);
            total.answered += asked.latency_ms.len();
            total.found += asked.found;
            total.unsent += asked.unsent;
            total.backlog_ms = total.backlog_ms.max(asked.backlog_ms);
        }
        total.kept_up = total.late_ms() <= allowed_ms;
        Ok(Some(total))
    }
}
