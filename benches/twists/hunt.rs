//! Takes both worlds through every twist, alone and in random combinations.

use crate::{
    Options,
    catalogue::{TWISTS, Twist},
    compare::{Comparison, Effort, Round, against},
    harness::figure,
    plan::{Base, Effect, Plan, Rule, When, Who},
    world::World,
};
use ninegrid::{Error, InlineEngine};

/// There are hundreds of rows, so the worlds have a quarter of their usual size.
const ENTITIES: usize = 25_000;
const EFFORT: Effort = Effort { warm_up_ticks: 2, most_rounds: 9, seconds: 0.1 };
const GOAL: f64 = 2.0;
const COMBINATIONS: usize = 40;
const WORST_SHOWN: usize = 40;
/// A twist is first tried on a world this many times smaller, since no tick can be interrupted.
const REHEARSAL_DIVISOR: usize = 10;
/// If a tick takes longer there, the twist is left at that.
const LONGEST_REHEARSED_MS: f64 = 60.0;
const HEADER: &str = "| Twist | Time for work | Goal | Time | Work | ms | First tick, time for work |\n\
                      |---|--:|--:|--:|--:|--:|--:|";

/// A twist, whom it concerns and how often.
#[derive(Clone, Copy)]
struct Trial {
    twist: &'static Twist,
    who: Who,
    when: When,
}

/// Whether it is done once or in every tick, as opposed to lasting by its nature.
fn is_command(effect: &Effect) -> bool {
    matches!(effect, Effect::Set(_) | Effect::Do(_))
}

impl Trial {
    /// The ways of trying a twist that differ.
    fn all_of(twist: &'static Twist) -> impl Iterator<Item = Self> {
        let is_config = twist.1.iter().all(|effect| matches!(effect, Effect::Configure(_)));
        let has_commands = twist.1.iter().any(is_command);
        let whos = [Who::One, Who::Tenth, Who::All].into_iter();
        whos.flat_map(move |who| [When::Once, When::Always].map(|when| Self { twist, who, when }))
            .filter(move |trial| trial.who == Who::All || !is_config)
            .filter(move |trial| trial.when == When::Always || has_commands)
    }

    fn name(&self) -> String {
        format!("{} ({:?}, {:?})", self.twist.0, self.who, self.when).to_lowercase()
    }

    fn rules(&self) -> impl Iterator<Item = Rule> {
        self.twist.1.iter().map(|&effect| {
            let when = if is_command(&effect) { self.when } else { When::Always };
            Rule { effect, who: self.who, when }
        })
    }
}

/// Each trial alone, and then some together.
fn mixes(seed: u64) -> Vec<Vec<Trial>> {
    let alone: Vec<_> = TWISTS.iter().flat_map(Trial::all_of).collect();
    let mut random = fastrand::Rng::with_seed(seed);
    let mut combination =
        |_| (0..random.usize(2..=4)).map(|_| alone[random.usize(..alone.len())]).collect();
    alone.iter().map(|&trial| vec![trial]).chain((0..COMBINATIONS).map(&mut combination)).collect()
}

/// The time of the first tick that is too slow in a small world, if one is.
fn rehearse(plan: &Plan) -> Result<Option<f64>, Error> {
    let entities = (plan.entities / REHEARSAL_DIVISOR).max(100);
    let mut world = World::inline(&Plan { entities, ..plan.clone() })?;
    for _ in 0..3 {
        let ms = world.frame()?.ms;
        if ms > LONGEST_REHEARSED_MS {
            return Ok(Some(ms));
        }
    }
    Ok(None)
}

/// A row's cells, and its time for work if it could be measured.
struct Finding {
    cells: String,
    ratio: Option<f64>,
}

fn measure(base: &mut World<InlineEngine>, plan: &Plan) -> Result<Finding, Error> {
    if let Some(ms) = rehearse(plan)? {
        let cells = format!("TOO SLOW: {ms:.0} ms in a world {REHEARSAL_DIVISOR} times smaller");
        return Ok(Finding { cells, ratio: None });
    }
    let found = Comparison::of(base, &mut World::inline(plan)?, EFFORT)?;
    let (ratio, first) = (found.median(Round::time_for_work), found.first.time_for_work());
    let [time, work, ms] =
        [Round::time, Round::work, |it: &Round| it.twisted.ms].map(|it| found.median(it));
    let figures = [time, work, ms, first].map(figure).join(" | ");
    let cells = format!("{} | {figures}{}", against(ratio, GOAL), found.remark());
    Ok(Finding { cells, ratio: Some(ratio) })
}

pub fn run(options: &Options) {
    let entities = options.scaled(ENTITIES);
    println!(
        "Worlds of {entities}. Time and work (commands, events and answers) are over the base"
    );
    println!("world's.\n\n{HEADER}");
    // Lower limits than the defaults end a flood of events sooner.
    let guard = Effect::Configure(|config| {
        let most = 20_000 * u64::from(config.grid().cells_x() * config.grid().cells_y());
        config.with_max_events_per_tick(most.min(1 << 28)).with_max_pairs(most)
    });
    let mut findings = Vec::new();
    for base in Base::BOTH {
        let plain = base.with_entities(entities).once(Who::All, guard);
        let mut world = World::inline(&plain).expect("a base world");
        for mix in mixes(options.seed) {
            let names: Vec<_> = mix.iter().map(Trial::name).collect();
            let name = format!("{}: {}", base.name(), names.join(" + "));
            if options.wants(&name) {
                let plan = mix
                    .iter()
                    .flat_map(Trial::rules)
                    .fold(plain.clone(), |plan, rule| plan.with(rule));
                let finding = measure(&mut world, &plan)
                    .unwrap_or_else(|error| Finding { cells: refusal(&error), ratio: None });
                println!("| {name} | {} |", finding.cells);
                findings.push((name, finding));
            }
        }
    }
    summarise(findings);
}

fn refusal(error: &Error) -> String {
    match error {
        Error::TooManyEvents { .. } => "REFUSED: too many events".into(),
        Error::TooManyPairs { .. } => "REFUSED: too many pairs".into(),
        Error::AnswerTooLarge { .. } => "REFUSED: too large an answer".into(),
        error => format!("FAILED: {error}"),
    }
}

fn summarise(mut findings: Vec<(String, Finding)>) {
    findings.sort_by(|(_, a), (_, b)| b.ratio.unwrap_or(0.0).total_cmp(&a.ratio.unwrap_or(0.0)));
    let (measured, others): (Vec<_>, Vec<_>) =
        findings.iter().partition(|(_, it)| it.ratio.is_some());
    let over = measured.iter().filter(|(_, it)| it.ratio > Some(GOAL)).count();
    println!("\n{over} of {} are over the goal. These are the worst, and then the", measured.len());
    println!("{} that could not be measured.\n\n{HEADER}", others.len());
    for (name, finding) in measured.into_iter().take(WORST_SHOWN).chain(others) {
        println!("| {name} | {} |", finding.cells);
    }
}
