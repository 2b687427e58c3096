//! A watcher and a target that `--why` follows from tick to tick.

use super::{
    input::Names,
    output::{Json, Output},
};
use crate::engine::Engine;
use anyhow::{Context, Result};
use ninegrid::{Because, EntityId, Error};

#[derive(Clone, Copy)]
pub struct Pair {
    pub id: EntityId,
    pub target: EntityId,
    /// At the last tick, if both were there.
    because: Option<Because>,
}

impl Pair {
    /// From the value of `--why`.
    pub fn parse(text: &str, names: &Names) -> Result<Self> {
        // A name may hold a comma too.
        let pair = text.match_indices(',').find_map(|(comma, _)| {
            let id = names.id_of(text[..comma].trim())?;
            Some(Self { id, target: names.id_of(text[comma + 1..].trim())?, because: None })
        });
        pair.with_context(|| {
            format!(
                "--why is {text:?}, but must be a watcher's id and a target's, such as 17,4031, or \
                 names that the trace has"
            )
        })
    }

    /// After each tick.
    pub fn follow(&mut self, engine: &Engine, output: &mut Output) -> Result<()> {
        let Self { id, target, because: before } = *self;
        let why = match engine.why(id, target) {
            Err(Error::Rejected(_)) => None,
            why => Some(why?),
        };
        self.because = why.as_ref().map(|why| why.because);
        let Some(why) = why.filter(|_| self.because != before) else { return Ok(()) };
        let about = Json::tick(why.tick).with("id", output.names.label(id));
        output.why(about.with("target", output.names.label(target)), &why)
    }
}
