//! Turns the numbers by which the engine knows a trace's names back into those, for printing.

use ninegrid::EntityId;
use std::fmt;

/// No distance or count is this large, so a name's number can be told in a sentence too.
pub const FIRST_NAMED: EntityId = 10_u64.pow(19);

/// A trace's ids that are text, in rising order. Their numbers count up from [`FIRST_NAMED`].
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

    pub fn name_of(&self, id: EntityId) -> Option<&str> {
        Some(self.0.get(usize::try_from(id.checked_sub(FIRST_NAMED)?).ok()?)?)
    }

    pub fn label(&self, id: EntityId) -> Label<'_> {
        self.name_of(id).map_or(Label::Number(id), Label::Name)
    }

    /// A sentence of the engine's, with names in the place of their numbers.
    pub fn reword(&self, sentence: &str) -> String {
        let pieces = sentence.split_inclusive(|c: char| !c.is_ascii_digit()).map(|piece| {
            let digits = piece.trim_end_matches(|c: char| !c.is_ascii_digit());
            let name = digits.parse().ok().and_then(|id| self.name_of(id));
            name.map_or_else(|| piece.into(), |name| piece.replacen(digits, name, 1))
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
