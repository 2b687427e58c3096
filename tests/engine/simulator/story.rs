//! All that happens in one run, decided beforehand, so that any part of it can be left out.

use crate::{
    generator::Generator,
    oracle::{Oracle, Order, Question, Setup},
};
use ninegrid::{Command, Config};
use std::{collections::BTreeSet, fmt};

#[derive(Clone, Debug)]
pub struct Story {
    pub setup: Setup,
    pub bands: usize,
    pub max_events: u64,
    /// Seeds the delays, and each band's instruction set.
    pub luck: u64,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub enum Step {
    Apply(Vec<Order>),
    /// With the layout that follows it, if that is another.
    Tick(Option<Layout>),
    Ask(Vec<Question>),
    Get(u64),
    Picture,
    Restore {
        bands: usize,
    },
    /// The band dies once this many more messages have passed to or from it.
    Crash {
        band: usize,
        after: u32,
    },
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub first_rows: Vec<u32>,
    pub cut: BTreeSet<u32>,
}

impl Story {
    pub fn tell(mut random: Generator, steps: usize) -> Self {
        let (setup, rng) = (random.setup.clone(), &mut random.rng);
        let (bands, luck) = (rng.choice([1, 2, 2, 3, 4, 6, 70]).unwrap(), rng.u64(..));
        let max_events = if rng.u8(..8) == 0 { rng.u64(1..150) } else { 1 << 24 };
        let [lays_out, crashes, restores] = [(); 3].map(|()| rng.bool());
        let mut oracle = Oracle::new(setup.clone());
        let step = |_| match random.rng.u8(..24) {
            0..8 => Step::Apply(random.orders(&mut oracle)),
            8..11 => Step::Ask((0..random.rng.usize(..12)).map(|_| random.question()).collect()),
            11 => Step::Get(random.id()),
            12 => Step::Picture,
            13 if restores => Step::Restore { bands: random.rng.usize(1..7) },
            14..16 if crashes => {
                Step::Crash { band: random.rng.usize(..70), after: random.rng.u32(..6) }
            }
            16..19 if lays_out => {
                let rng = &mut random.rng;
                let mut first_rows: Vec<_> = (1..bands).map(|_| rng.u32(..setup.y.cells)).collect();
                first_rows.sort_unstable();
                let cut = [1, 2, u32::MAX].into_iter().filter(|_| rng.u8(..3) == 0).collect();
                Step::Tick(Some(Layout { first_rows, cut }))
            }
            _ => Step::Tick(None),
        };
        let steps = (0..steps).map(step).collect();
        Self { setup, bands, max_events, luck, steps }
    }

    pub fn config(&self, bands: usize) -> Config {
        self.setup.config().with_bands(bands).with_max_events_per_tick(self.max_events)
    }

    pub fn toml(&self) -> String {
        toml::to_string(&self.config(self.bands)).unwrap()
    }

    /// Its commands and ticks, and as notes the steps that a script has no words for.
    pub fn lines(&self) -> impl Iterator<Item = Result<String, &Step>> {
        let line = |&order| Ok(serde_json::to_string(&Command::from(order)).unwrap());
        let tick = || Ok(r#"{"op":"tick"}"#.into());
        self.steps.iter().flat_map(move |step| match step {
            Step::Apply(orders) => orders.iter().map(line).collect(),
            Step::Tick(None) => vec![tick()],
            Step::Tick(Some(_)) => vec![tick(), Err(step)],
            _ => vec![Err(step)],
        })
    }
}

impl fmt::Display for Story {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "The config:\n{}\nThe script:", self.toml())?;
        let (mut lines, mut notes) = (0, String::new());
        for line in self.lines() {
            match line {
                Ok(line) => writeln!(f, "{line}").map(|()| lines += 1)?,
                Err(step) => notes += &format!("After line {lines}: {step:?}\n"),
            }
        }
        f.write_str(&notes)
    }
}
