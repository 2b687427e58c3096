//! A watcher and a target that `--why` follows from tick to tick.

use super::output::{About, Output};
use crate::engine::Engine;
use anyhow::Result;
use ninegrid::{Because, EntityId, Error};
use std::str::FromStr;

#[derive(Clone)]
pub struct Pair {
    id: EntityId,
    target: EntityId,
    /// At the last tick, if both were there.
    because: Option<Because>,
}

impl Pair {
    /// After each tick.
    pub fn follow(&mut self, engine: &Engine, output: &mut Output) -> Result<()> {
        let Self { id, target, because: before } = *self;
        let why = match engine.why(id, target) {
            Err(Error::Rejected(_)) => None,
            why => Some(why?),
        };
        self.because = why.as_ref().map(|why| why.because);
        let news = why.filter(|_| self.because != before);
        news.map_or(Ok(()), |why| output.why(About::Pair { tick: why.tick, id, target }, &why))
    }
}

impl FromStr for Pair {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let pair = text.split_once(',').and_then(|(id, target)| {
            Some(Self {
                id: id.trim().parse().ok()?,
                target: target.trim().parse().ok()?,
                because: None,
            })
        });
        pair.ok_or("it must be a watcher's id and a target's, such as 17,4031")
    }
}
