//! Signals, and whom they reach.

use super::{Entity, Setup, client::Client, setup::Point};

#[derive(Clone)]
pub struct Signal {
    pub tag: u64,
    source: Source,
    point: Point,
    space: u32,
    radius: Option<f32>,
}

#[derive(Clone, PartialEq)]
enum Source {
    Place,
    Entity { life: u64 },
    Removed { life: u64, hidden_from: Vec<u64> },
}

impl Signal {
    pub fn at_entity(tag: u64, entity: &Entity, radius: Option<f32>) -> Self {
        let source = Source::Entity { life: entity.life };
        Self { tag, source, point: entity.point(), space: entity.properties.space, radius }
    }

    pub fn at_place(tag: u64, point: Point, space: u32, radius: f32) -> Self {
        Self { tag, source: Source::Place, point, space, radius: Some(radius) }
    }

    pub fn note_removal(&mut self, gone: &Entity, hidden_from: &[u64]) {
        if self.source == (Source::Entity { life: gone.life }) {
            self.source = Source::Removed { life: gone.life, hidden_from: hidden_from.to_vec() };
        }
    }

    /// The watcher's client was `before` at the last tick, or is empty after a reset, and is `now`
    /// at this one.
    pub fn reaches(&self, watcher: &Entity, before: &Client, now: &Client, setup: &Setup) -> bool {
        let is_in_earshot = |radius: f32| {
            watcher.properties.space == self.space
                && setup.distance_squared(self.point, watcher.point()) <= radius * radius
        };
        if !(watcher.hears_news() && self.radius.is_none_or(is_in_earshot)) {
            return false;
        }
        match &self.source {
            Source::Place => true,
            Source::Entity { life } => {
                now.told().any(|pair| pair.life == *life && pair.state.is_in_sight())
            }
            Source::Removed { life, hidden_from } => {
                before.told().any(|pair| pair.life == *life) && !hidden_from.contains(&watcher.id)
            }
        }
    }
}
