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
    /// Why this watcher saw each entity, or didn't.
    Why(u64),
    /// Whom each of these saw, and who saw it.
    Sights(Vec<u64>),
    Picture,
    Restore {
        bands: usize,
    },
    /// A restore under other settings, which are refused if they have no room for the world.
    Retune(Setup),
    /// The band dies once this many more messages have passed to or from it.
    Crash {
        band: usize,
        after: u32,
    },
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub first_cells: Vec<ninegrid::Gid>,
    pub cut: BTreeSet<u32>,
}

struct Teller {
    story: Story,
    random: Generator,
    oracle: Oracle,
    lays_out: bool,
    crashes: bool,
    restores: bool,
}

impl Teller {
    fn new(mut random: Generator) -> Self {
        let (setup, rng) = (random.setup.clone(), &mut random.rng);
        let (bands, luck) = (rng.choice([1, 2, 2, 3, 4, 6, 70]).unwrap(), rng.u64(..));
        let max_events = if rng.u8(..8) == 0 { rng.u64(1..150) } else { 1 << 24 };
        let [lays_out, crashes, restores] = [(); 3].map(|()| rng.bool());
        let oracle = Oracle::new(setup.clone());
        let story = Story { setup, bands, max_events, luck, steps: Vec::new() };
        Self { story, random, oracle, lays_out, crashes, restores }
    }

    fn orders(&mut self) {
        self.story.steps.push(Step::Apply(self.random.orders(&mut self.oracle)));
    }

    fn walk(&mut self) {
        self.story
            .steps
            .extend([Step::Apply(self.random.walk(&mut self.oracle)), Step::Tick(None)]);
    }

    fn retune(&mut self) {
        self.story.steps.push(Step::Retune(self.random.retune(&mut self.oracle)));
        let ids = (0..8).map(|_| self.random.id());
        self.story.steps.push(Step::Sights(ids.collect()));
    }

    fn anything_but_orders(&mut self) {
        let Self { story: Story { bands, steps, .. }, random, .. } = self;
        steps.push(match random.rng.u8(..16) {
            0..2 => Step::Ask((0..random.rng.usize(..12)).map(|_| random.question()).collect()),
            // Repeats may share one answer.
            2 => Step::Ask(vec![random.question(); random.rng.usize(..100)]),
            3 => Step::Get(random.id()),
            4 => Step::Picture,
            5 if self.restores => Step::Restore { bands: random.rng.usize(1..7) },
            6..8 if self.crashes => {
                Step::Crash { band: random.rng.usize(..70), after: random.rng.u32(..6) }
            }
            8..11 if self.lays_out => {
                let (rng, setup) = (&mut random.rng, &random.setup);
                let unit = if rng.bool() { setup.x.cells } else { 1 };
                let gid = |_| rng.u32(..setup.x.cells * setup.y.cells / unit) * unit;
                let mut first_cells: Vec<_> = (1..*bands).map(gid).map(ninegrid::Gid).collect();
                first_cells.sort_unstable();
                let cut = [1, 2, u32::MAX].into_iter().filter(|_| rng.u8(..3) == 0).collect();
                Step::Tick(Some(Layout { first_cells, cut }))
            }
            _ => Step::Tick(None),
        });
        steps.push(Step::Why(random.id()));
    }
}

impl Story {
    /// Batches of any orders, with now and then a short walk.
    pub fn tell(random: Generator, steps: usize) -> Self {
        let mut teller = Teller::new(random);
        let is_counted = |step: &&Step| !matches!(step, Step::Why(_));
        while teller.story.steps.iter().filter(is_counted).count() < steps {
            match teller.random.rng.u8(..100) {
                0..33 => teller.orders(),
                33 => (0..8).for_each(|_| teller.walk()),
                _ => teller.anything_but_orders(),
            }
        }
        teller.story
    }

    /// A world that is set up, and then sees little but small steps.
    pub fn walk(random: Generator, ticks: usize) -> Self {
        let mut teller = Teller::new(random);
        (0..6).for_each(|_| teller.orders());
        for _ in 0..ticks {
            teller.walk();
            match teller.random.rng.u8(..100) {
                0 => teller.orders(),
                1..15 => teller.anything_but_orders(),
                _ => {}
            }
        }
        teller.story
    }

    /// A world that is given other settings every few ticks, and sometimes twice between two.
    pub fn retune(random: Generator, rounds: usize) -> Self {
        let mut teller = Teller::new(random);
        (0..3).for_each(|_| teller.orders());
        for _ in 0..rounds {
            match teller.random.rng.u8(..10) {
                0..2 => teller.orders(),
                2..5 => teller.walk(),
                5..7 => teller.retune(),
                _ => teller.anything_but_orders(),
            }
        }
        teller.story
    }

    pub fn config(&self, setup: &Setup, bands: usize) -> Config {
        setup.config().with_bands(bands).with_max_events_per_tick(self.max_events)
    }

    pub fn toml(&self) -> String {
        toml::to_string(&self.config(&self.setup, self.bands)).unwrap()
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
