//! Ticks that the engine refused for passing one of its limits.

use ninegrid::Error;
use serde::Serialize;

/// How many ticks each limit refused.
#[derive(Default, Serialize)]
pub struct Refusals {
    max_events_per_tick: u64,
    max_pairs: u64,
    /// The error of the first, which names the crowd.
    #[serde(skip)]
    pub first: Option<String>,
}

impl Refusals {
    /// Gives any other error back.
    pub fn count(&mut self, error: anyhow::Error) -> anyhow::Result<()> {
        match error.downcast_ref() {
            Some(Error::TooManyEvents { .. }) => self.max_events_per_tick += 1,
            Some(Error::TooManyPairs { .. }) => self.max_pairs += 1,
            _ => return Err(error),
        }
        self.first.get_or_insert_with(|| error.to_string());
        Ok(())
    }

    pub fn any(&self) -> bool {
        self.first.is_some()
    }

    pub fn describe(&self) -> Option<String> {
        let Self { max_events_per_tick: events, max_pairs: pairs, .. } = self;
        self.any()
            .then(|| format!("REFUSED: {events} for max_events_per_tick, {pairs} for max_pairs"))
    }
}
