//! Turns the numbers by which the engine knows a trace's names back into those, for printing.

use super::input::trace::{FIRST_NAMED, name_of};
use ninegrid::EntityId;
use std::fmt;

/// Those of a trace, or none.
#[derive(Default)]
pub struct Names(pub Vec<String>);

/// An id as the input has it.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(untagged)]
pub enum Label<'a> {
    Number(EntityId),
    Name(&'a str),
}

impl Names {
    pub fn id_of(&self, text: &str) -> Option<EntityId> {
        let place = self.0.binary_search_by(|name| name.as_str().cmp(text));
        place.map(|place| FIRST_NAMED + place as u64).ok().or_else(|| text.parse().ok())
    }

    pub fn label(&self, id: EntityId) -> Label<'_> {
        name_of(id, &self.0).map_or(Label::Number(id), Label::Name)
    }

    /// A sentence of the engine's, with names in the place of their numbers.
    pub fn reword(&self, sentence: &str) -> String {
        let pieces = sentence.split_inclusive(|c: char| !c.is_ascii_digit()).map(|piece| {
            let digits = piece.trim_end_matches(|c: char| !c.is_ascii_digit());
            match digits.parse().map(|id| self.label(id)) {
                Ok(Label::Name(name)) => piece.replacen(digits, name, 1),
                _ => piece.into(),
            }
        });
        pieces.collect()
    }
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(id) => id.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}
