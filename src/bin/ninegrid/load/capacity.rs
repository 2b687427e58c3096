//! The search for the most entities whose p99 tick fits the budget.

use super::{
    Args,
    stop::Stop,
    trial::{self, Finished},
    workload::{MAX_ENTITIES, Workload},
};
use crate::{
    report::{Tone, Verdict},
    say,
};
use anyhow::Context;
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
    fn record(&mut self, entities: u64, fits: bool) {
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

    fn announce(&mut self, entities: u64, outcome: &str) {
        let count = HumanCount(entities).to_string();
        say(format_args!("{count:>10} entities: {outcome}"));
        self.trials.push(format!("{count} entities: {outcome}"));
    }

    /// Doubles until a trial fails, then halves the gap. Both go by the entities that aren't fixed.
    fn next_trial(&self, most: u64) -> Option<u64> {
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

/// Gives the largest trial that fitted, or else the last.
pub fn search(args: &Args, workload: &Workload, stop: &Stop) -> anyhow::Result<Finished> {
    let most = args.up_to.unwrap_or(MAX_ENTITIES);
    let mut capacity =
        Capacity { fixed: workload.scenario.fixed_entities(), ..Capacity::default() };
    let mut shown = None;
    let mut next = Some(workload.entities().min(most));
    while let Some(entities) = next {
        match trial::run(args, &workload.with_entities(entities)?, stop) {
            Ok(finished) => {
                let summary = &finished.summary;
                let fits = !summary.interrupted && summary.within_budget == Some(true);
                if !summary.interrupted {
                    let verdict = match summary.why_clients_fell_behind() {
                        Some(why) => format!("the clients fell behind: {why}"),
                        None if summary.refused_ticks.any() => "a tick was refused".into(),
                        None => if fits { "fits" } else { "too slow" }.into(),
                    };
                    let p99 = summary.tick_ms.quantile_ms(0.99);
                    capacity.announce(entities, &format!("p99 {p99:.3} ms, {verdict}"));
                    capacity.record(entities, fits);
                }
                if fits || capacity.entities == 0 {
                    shown = Some(finished);
                }
            }
            Err(error) if passes_a_limit(&error) => {
                capacity.announce(entities, &format!("{error:#}"));
                capacity.record(entities, false);
            }
            Err(error) => {
                return Err(error.context(format!("with {} entities", HumanCount(entities))));
            }
        }
        next = capacity.next_trial(most).filter(|_| !stop.is_signalled());
    }
    let mut shown = shown.context("no trial ran to its end")?;
    shown.summary.capacity = Some(capacity);
    shown.summary.interrupted = stop.is_signalled();
    Ok(shown)
}

fn passes_a_limit(error: &anyhow::Error) -> bool {
    use ninegrid::Error::{AnswerTooLarge, TooManyEvents, TooManyPairs};
    matches!(
        error.downcast_ref(),
        Some(TooManyEvents { .. } | TooManyPairs { .. } | AnswerTooLarge { .. })
    )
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
