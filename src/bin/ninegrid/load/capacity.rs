//! What a search for a world's capacity knows so far, and what it tries next.

use crate::{
    report::{Tone, Verdict},
    say,
};
use indicatif::HumanCount;
use serde::Serialize;

/// The search ends when the answer is known to within one part in this many.
const PRECISION: u64 = 20;

#[derive(Default, Serialize)]
pub struct Capacity {
    /// The most that fitted, or 0.
    pub entities: u64,
    /// The fewest that didn't, if any didn't.
    pub too_many: Option<u64>,
    /// How many of either are in fixed populations.
    #[serde(skip_serializing_if = "is_zero")]
    pub fixed: u64,
    /// What each trial came to, in order.
    #[serde(skip)]
    pub trials: Vec<String>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Capacity {
    pub fn record(&mut self, entities: u64, fits: bool) {
        if fits { self.entities = entities } else { self.too_many = Some(entities) }
    }

    pub fn verdict(&self) -> Verdict {
        let [scaled, fixed] =
            [self.entities.saturating_sub(self.fixed), self.fixed].map(HumanCount);
        let beside = if self.fixed > 0 { format!(" beside {fixed} fixed") } else { String::new() };
        let bound = self.too_many.map_or("no trial was too slow".into(), |too_many| {
            format!("{} are too many", HumanCount(too_many - self.fixed))
        });
        let tone = if self.entities > 0 { Tone::Good } else { Tone::Bad };
        Verdict { name: "Capacity", text: format!("{scaled} entities{beside}; {bound}"), tone }
    }

    pub fn announce(&mut self, entities: u64, outcome: &str) {
        let count = HumanCount(entities).to_string();
        say(format_args!("{count:>10} entities: {outcome}"));
        self.trials.push(format!("{count} entities: {outcome}"));
    }

    /// Doubles until a trial fails, then halves the gap. Both go by the entities that aren't fixed.
    pub fn next_trial(&self, most: u64) -> Option<u64> {
        let fitted = self.entities.max(self.fixed);
        let scaled = fitted - self.fixed;
        match self.too_many {
            None => (fitted < most).then(|| (fitted + scaled).min(most)),
            Some(too_many) => {
                (too_many - fitted > (scaled / PRECISION).max(1)).then(|| fitted.midpoint(too_many))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_ends_within_five_percent_under_the_truth() {
        let most = 1_000_000;
        for truth in [0, 1, 7, 999, 1_000, 1_001, 123_456, most, 2 * most] {
            let (mut capacity, mut next, mut trials) = (Capacity::default(), Some(1_000), 0);
            while let Some(entities) = next {
                capacity.record(entities, entities <= truth);
                (next, trials) = (capacity.next_trial(most), trials + 1);
            }
            let (found, reachable) = (capacity.entities, truth.min(most));
            assert!((found..=found + found / 20).contains(&reachable), "{found} for {truth}");
            assert!(trials <= 15, "{trials} trials for {truth}");
        }
    }
}
