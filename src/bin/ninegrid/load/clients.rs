//! Threads that ask queries on a schedule while the ticks run.

use super::{
    features::spread,
    quantity::{Positive, Rate},
    scene::mix,
    step::Arrival,
    stop::{Stop, Trigger},
};
use crate::engine::Engine;
use crate::report::Latencies;
use anyhow::{Context, bail, ensure};
use ninegrid::{EntityId, Position, Query};
use serde::Deserialize;
use std::{
    collections::HashMap,
    hint::black_box,
    panic::resume_unwind,
    str::FromStr,
    sync::{Arc, Mutex, PoisonError},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

const MAX_CLIENTS: u64 = 256;
const SUBJECTS: usize = 4096;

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

/// A query that lacks only the entity that it is about.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    Cell,
    #[default]
    NineGrid,
    Circle(Positive),
    Rect(Positive),
    Nearest(u32),
    VisibleTo,
    WatchersOf,
}

impl FromStr for Question {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        Ok(match (text, text.split_once(':')) {
            ("cell", _) => Self::Cell,
            ("nine_grid", _) => Self::NineGrid,
            ("visible_to", _) => Self::VisibleTo,
            ("watchers_of", _) => Self::WatchersOf,
            (_, Some(("circle", radius))) => Self::Circle(radius.parse()?),
            (_, Some(("rect", side))) => Self::Rect(side.parse()?),
            (_, Some(("nearest", count))) => Self::Nearest(count.parse()?),
            _ => bail!(
                "expected cell, nine_grid, circle:RADIUS, rect:SIDE, nearest:COUNT, visible_to or \
                 watchers_of"
            ),
        })
    }
}

impl Question {
    fn about(self, Subject { id, at, space }: Subject) -> Query {
        let around =
            |middle: f32, side: f64| middle - side as f32 / 2.0..middle + side as f32 / 2.0;
        match self {
            Self::Cell => Query::cell(at).in_space(space),
            Self::NineGrid => Query::nine_grid(at).in_space(space),
            Self::Circle(Positive(radius)) => Query::circle(at, radius as f32).in_space(space),
            Self::Rect(Positive(side)) => {
                Query::rect(around(at.x, side), around(at.y, side)).in_space(space)
            }
            Self::Nearest(count) => Query::nearest(at, count).in_space(space),
            Self::VisibleTo => Query::visible_to(id),
            Self::WatchersOf => Query::watchers_of(id),
        }
    }
}

/// An entity, and where it logged in.
#[derive(Clone, Copy)]
struct Subject {
    id: EntityId,
    at: Position,
    space: u32,
}

impl From<&Arrival> for Subject {
    fn from(arrival: &Arrival) -> Self {
        Self { id: arrival.id, at: arrival.at, space: arrival.properties.space }
    }
}

/// The sample of the population that clients ask about, so that queries go where the entities are.
pub struct Subjects {
    sample: Arc<[Mutex<Subject>]>,
    places: HashMap<EntityId, usize>,
}

impl Subjects {
    pub fn new(everyone: &[Arrival]) -> Self {
        let chosen = || spread(everyone.iter(), SUBJECTS);
        Self {
            sample: chosen().map(|arrival| Mutex::new(arrival.into())).collect(),
            places: chosen().map(|arrival| arrival.id).zip(0..).collect(),
        }
    }

    /// Swaps the subjects that have logged out for those who replaced them.
    pub fn renew(&mut self, arrivals: &[Arrival]) {
        for arrival in arrivals {
            if let Some(place) = arrival.replaces.and_then(|id| self.places.remove(&id)) {
                *self.sample[place].lock().unwrap_or_else(PoisonError::into_inner) = arrival.into();
                self.places.insert(arrival.id, place);
            }
        }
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
}

struct Client {
    engine: Engine,
    sample: Arc<[Mutex<Subject>]>,
    question: Question,
    period: Duration,
    due: Instant,
    dice: u64,
    stop: Stop,
}

impl Client {
    fn run(mut self) -> anyhow::Result<Asked> {
        let mut asked = Asked::default();
        while !self.stop.comes_before(self.due) {
            self.dice = mix(self.dice);
            let subject = &self.sample[self.dice as usize % self.sample.len()];
            let subject = *subject.lock().unwrap_or_else(PoisonError::into_inner);
            let found =
                self.engine.query(self.question.about(subject)).context("a query failed")?;
            black_box(found.iter().fold(0, |sum, id| sum ^ id));
            asked.latencies.record(self.due.elapsed());
            asked.found += found.len() as u64;
            self.due += self.period;
        }
        asked.unsent = self.due.elapsed().div_duration_f64(self.period) as u64;
        Ok(asked)
    }
}

/// The clients while they run.
pub struct Audience {
    trigger: Trigger,
    threads: Vec<JoinHandle<anyhow::Result<Asked>>>,
}

impl Audience {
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
                    sample: subjects.sample.clone(),
                    question: kind.query,
                    period,
                    // Staggered, so that they don't all ask at the same moment.
                    due: Instant::now() + period * index / kind.count,
                    dice: threads.len() as u64,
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
        }
        Ok(total)
    }
}
