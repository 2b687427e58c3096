//! What the load test asks, and about whom.

use super::{
    features::spread,
    quantity::{HalfAngle, Positive},
    scene::mix,
    step::Arrival,
};
use crate::engine::Engine;
use anyhow::{Context, anyhow, bail};
use ninegrid::{EntityId, Query};
use serde::Deserialize;
use std::{
    collections::HashMap,
    f32::consts::TAU,
    hint::black_box,
    str::FromStr,
    sync::{Arc, Mutex, PoisonError},
};

const SUBJECTS: usize = 4096;

/// A query that lacks only the entity that it is about.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Question {
    Cell,
    #[default]
    NineGrid,
    Circle(Positive),
    Rect(Positive),
    Cone {
        radius: Positive,
        half_angle: HalfAngle,
    },
    Capsule {
        length: Positive,
        radius: Positive,
    },
    Nearest(u32),
    VisibleTo,
    WatchersOf,
}

impl FromStr for Question {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        Ok(match *text.split(':').collect::<Vec<_>>() {
            ["cell"] => Self::Cell,
            ["nine_grid"] => Self::NineGrid,
            ["visible_to"] => Self::VisibleTo,
            ["watchers_of"] => Self::WatchersOf,
            ["circle", radius] => Self::Circle(radius.parse()?),
            ["rect", side] => Self::Rect(side.parse()?),
            ["cone", radius, angle] => {
                Self::Cone { radius: radius.parse()?, half_angle: angle.parse()? }
            }
            ["capsule", length, radius] => {
                Self::Capsule { length: length.parse()?, radius: radius.parse()? }
            }
            ["nearest", count] => Self::Nearest(count.parse()?),
            _ => bail!(
                "expected cell, nine_grid, circle:RADIUS, rect:SIDE, cone:RADIUS:HALF_ANGLE, \
                 capsule:LENGTH:RADIUS, nearest:COUNT, visible_to or watchers_of"
            ),
        })
    }
}

impl Question {
    fn about(self, &Arrival { id, at, z, properties, .. }: &Arrival, facing: f32) -> Query {
        let around =
            |middle: f32, side: f64| middle - side as f32 / 2.0..middle + side as f32 / 2.0;
        let query = match self {
            Self::Cell => Query::cell(at),
            Self::NineGrid => Query::nine_grid(at),
            Self::Circle(Positive(radius)) => Query::circle(at, radius as f32),
            Self::Rect(Positive(side)) => Query::rect(around(at.x, side), around(at.y, side)),
            Self::Cone { radius, half_angle } => {
                Query::cone(at, radius.0 as f32, facing, half_angle.0 as f32)
            }
            Self::Capsule { length, radius } => {
                let [dx, dy] = [facing.cos(), facing.sin()].map(|part| part * length.0 as f32);
                Query::capsule(at, [at.x + dx, at.y + dy], radius.0 as f32)
            }
            Self::Nearest(count) => Query::nearest(at, count),
            Self::VisibleTo => return Query::visible_to(id),
            Self::WatchersOf => return Query::watchers_of(id),
        };
        query.in_space(properties.space).at_z(z.unwrap_or(0.0))
    }
}

/// One `[[queries]]` table: a part of the batch that is asked in each tick.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TickQueries {
    pub count: u32,
    #[serde(default)]
    query: Question,
    layers: Option<u32>,
    #[serde(default)]
    positions: bool,
}

impl TickQueries {
    pub fn draw(self, sample: &mut Sample) -> impl Iterator<Item = Query> {
        (0..self.count).map(move |_| {
            let query = sample.draw(self.query);
            let query = self.layers.map_or(query, |layers| query.on_layers(layers));
            if self.positions { query.with_positions() } else { query }
        })
    }
}

/// Asks a batch and reads every id and position once. Gives the number of ids.
pub fn ask(engine: &Engine, queries: &[Query]) -> anyhow::Result<u64> {
    if queries.is_empty() {
        return Ok(0);
    }
    let answers = engine.query_batch(queries.iter().copied()).context("a query failed")?;
    answers.iter().try_fold(0, |found, ids| {
        let ids = ids.map_err(|rejection| anyhow!("the engine rejected a query: {rejection}"))?;
        match ids.hits() {
            Some(hits) => hits.for_each(|hit| _ = black_box(hit)),
            None => _ = black_box(ids.iter().fold(0, |sum, id| sum ^ id)),
        }
        Ok(found + ids.len() as u64)
    })
}

/// The part of the population that queries are about, so that they go where the entities are.
pub struct Subjects {
    subjects: Arc<[Mutex<Arrival>]>,
    places: HashMap<EntityId, usize>,
}

impl Subjects {
    pub fn new(everyone: &[Arrival]) -> Self {
        let chosen = || spread(everyone.iter(), SUBJECTS);
        Self {
            subjects: chosen().map(|&arrival| Mutex::new(arrival)).collect(),
            places: chosen().map(|arrival| arrival.id).zip(0..).collect(),
        }
    }

    /// Swaps the subjects that have logged out for those who replaced them.
    pub fn renew(&mut self, arrivals: &[Arrival]) {
        for arrival in arrivals {
            if let Some(place) = arrival.replaces.and_then(|id| self.places.remove(&id)) {
                *self.subjects[place].lock().unwrap_or_else(PoisonError::into_inner) = *arrival;
                self.places.insert(arrival.id, place);
            }
        }
    }

    pub fn sample(&self, seed: u64) -> Sample {
        Sample { subjects: self.subjects.clone(), dice: seed }
    }
}

/// One asker's random picks from the [`Subjects`].
pub struct Sample {
    subjects: Arc<[Mutex<Arrival>]>,
    dice: u64,
}

impl Sample {
    pub fn draw(&mut self, question: Question) -> Query {
        self.dice = mix(self.dice);
        let subject = &self.subjects[self.dice as usize % self.subjects.len()];
        let facing = (self.dice >> 48) as f32 / 65_536.0 * TAU;
        question.about(&subject.lock().unwrap_or_else(PoisonError::into_inner), facing)
    }
}
