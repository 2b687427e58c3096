//! The search for the most entities whose p99 tick fits the budget.

use super::{
    Args,
    capacity::Capacity,
    scenario::MAX_ENTITIES,
    stop::Stop,
    trial::{self, Finished},
    workload::Workload,
};
use anyhow::Context;
use indicatif::HumanCount;

/// Gives the largest trial that fitted, or else the last.
pub fn run(args: &Args, workload: &Workload, stop: &Stop) -> anyhow::Result<Finished> {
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
