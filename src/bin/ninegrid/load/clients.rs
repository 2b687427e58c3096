//! Threads that ask queries on a schedule while the ticks run.

use super::{
    quantity::Rate,
    questions::{Question, Sample, Subjects},
    stop::{Stop, Trigger},
};
use crate::{engine::Engine, report::Latencies};
use anyhow::{Context, ensure};
use serde::Deserialize;
use std::{
    hint::black_box,
    panic::resume_unwind,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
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
}

/// What clients have asked and been told.
#[derive(Default)]
pub struct Asked {
    pub latencies: Latencies,
    /// How many ids the answers held.
    pub found: u64,
    /// Queries that fell due, but were still waiting behind earlier ones at the end.
    pub unsent: u64,
    /// How long the oldest of those had waited.
    pub backlog: Duration,
}

struct Client {
    engine: Engine,
    sample: Sample,
    question: Question,
    period: Duration,
    due: Instant,
    stop: Stop,
}

impl Client {
    fn run(mut self) -> anyhow::Result<Asked> {
        let mut asked = Asked::default();
        while !self.stop.comes_before(self.due) {
            let found =
                self.engine.query(self.sample.draw(self.question)).context("a query failed")?;
            black_box(found.iter().fold(0, |sum, id| sum ^ id));
            asked.latencies.record(self.due.elapsed());
            asked.found += found.len() as u64;
            self.due += self.period;
        }
        asked.backlog = self.due.elapsed();
        asked.unsent = asked.backlog.div_duration_f64(self.period) as u64;
        Ok(asked)
    }
}

pub struct RunningClients {
    trigger: Trigger,
    threads: Vec<JoinHandle<anyhow::Result<Asked>>>,
}

impl RunningClients {
    pub fn start(engine: &Engine, kinds: &[Clients], subjects: &Subjects) -> anyhow::Result<Self> {
        let total: u64 = kinds.iter().map(|kind| u64::from(kind.count)).sum();
        ensure!(
            total <= MAX_CLIENTS,
            "there are {total} clients, but at most {MAX_CLIENTS} may run"
        );
        let ((trigger, stop), mut threads) = (Stop::new(), Vec::new());
        for kind in kinds {
            for index in 0..kind.count {
                let period = kind.rate.period();
                let client = Client {
                    engine: engine.clone(),
                    sample: subjects.sample(threads.len() as u64),
                    question: kind.query,
                    period,
                    // Staggered, so that they don't all ask at the same moment.
                    due: Instant::now() + period * index / kind.count,
                    stop: stop.clone(),
                };
                let thread = thread::Builder::new().name("client".into()).spawn(|| client.run());
                threads.push(thread.context("a client could not start")?);
            }
        }
        Ok(Self { trigger, threads })
    }

    /// A client ends by itself only if a query fails.
    pub fn has_failed(&self) -> bool {
        self.threads.iter().any(JoinHandle::is_finished)
    }

    /// Ends the clients. Gives `None` if there were none.
    pub fn finish(self) -> anyhow::Result<Option<Asked>> {
        drop(self.trigger);
        let mut total = None;
        for thread in self.threads {
            let asked = thread.join().unwrap_or_else(|panic| resume_unwind(panic))?;
            let total: &mut Asked = total.get_or_insert_default();
            total.latencies.add(&asked.latencies);
            total.found += asked.found;
            total.unsent += asked.unsent;
            total.backlog = total.backlog.max(asked.backlog);
        }
        Ok(total)
    }
}
