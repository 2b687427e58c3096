//! All that happens in one run, decided beforehand, so that any part of it can be left out.

use crate::{
    generator::Generator,
    oracle::{Oracle, Question, Setup},
};
use ninegrid::{Command, Config};
use std::fmt;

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
    Apply(Vec<Command>),
    /// If it has a seed, that places the borders of the bands afterwards.
    Tick(Option<u64>),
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
        let (bands, luck) = (rng.choice([1, 1, 2, 2, 2, 3, 3, 4, 6, 9, 70]).unwrap(), rng.u64(..));
        let max_events = if rng.u8(..10) == 0 { rng.u64(1..300) } else { 1 << 24 };
        let [lays_out, crashes, restores] = [(); 3].map(|()| rng.bool());
        let oracle = Oracle::new(setup.clone());
        let story = Story { setup, bands, max_events, luck, steps: Vec::new() };
        Self { story, random, oracle, lays_out, crashes, restores }
    }

    fn orders(&mut self) {
        self.story.steps.push(Step::Apply(self.random.orders(&mut self.oracle)));
    }

    fn tick(&mut self) {
        let rng = &mut self.random.rng;
        let borders = (self.lays_out && rng.u8(..4) == 0).then(|| rng.u64(..));
        self.story.steps.push(Step::Tick(borders));
        self.oracle.world.skip_tick();
    }

    fn populate(&mut self) {
        self.story.steps.push(Step::Apply(self.random.populate(&mut self.oracle)));
    }

    fn walk(&mut self) {
        self.story.steps.push(Step::Apply(self.random.walk(&mut self.oracle)));
        self.tick();
    }

    fn stir(&mut self) {
        self.story.steps.push(Step::Apply(self.random.stir(&mut self.oracle)));
        self.tick();
    }

    fn retune(&mut self) {
        self.story.steps.push(Step::Retune(self.random.retune(&mut self.oracle)));
        let ids = (0..8).map(|_| self.random.id());
        self.story.steps.push(Step::Sights(ids.collect()));
    }

    fn anything_but_orders(&mut self) {
        let random = &mut self.random;
        let step = match random.rng.u8(..16) {
            0..2 => Step::Ask((0..random.rng.usize(..12)).map(|_| random.question()).collect()),
            // Repeats may share one answer.
            2 => Step::Ask(vec![random.question(); random.rng.usize(..100)]),
            3 if random.rng.bool() => Step::Get(random.id()),
            3 => Step::Sights((0..4).map(|_| random.id()).collect()),
            4 => Step::Picture,
            5 if self.restores => Step::Restore { bands: random.rng.usize(1..7) },
            6..8 if self.crashes => {
                Step::Crash { band: random.rng.usize(..70), after: random.rng.u32(..6) }
            }
            _ => Step::Tick(None),
        };
        match step {
            Step::Tick(_) => self.tick(),
            other => self.story.steps.push(other),
        }
        self.story.steps.push(Step::Why(self.random.id()));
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
                34 => (0..8).for_each(|_| teller.stir()),
                _ => teller.anything_but_orders(),
            }
        }
        teller.story
    }

    /// A world that is set up, and then sees little but small steps.
    pub fn walk(random: Generator, ticks: usize) -> Self {
        let mut teller = Teller::new(random);
        teller.populate();
        (0..4).for_each(|_| teller.orders());
        for _ in 0..ticks {
            teller.walk();
            match teller.random.rng.u8(..100) {
                0 => teller.orders(),
                1..15 => teller.anything_but_orders(),
                15..20 => (0..3).for_each(|_| teller.stir()),
                _ => {}
            }
        }
        teller.story
    }

    /// A world that is set up, and then sees a command or two in a tick, or none.
    pub fn quiet(random: Generator, ticks: usize) -> Self {
        let mut teller = Teller::new(random);
        teller.populate();
        (0..3).for_each(|_| teller.orders());
        for _ in 0..ticks {
            teller.stir();
            match teller.random.rng.u8(..100) {
                0 => teller.orders(),
                1..4 => teller.walk(),
                4..15 => teller.anything_but_orders(),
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
                2..4 => teller.walk(),
                4 => teller.stir(),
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
        let line = |command: &Command| Ok(serde_json::to_string(command).unwrap());
        let tick = || Ok(r#"{"op":"tick"}"#.into());
        self.steps.iter().flat_map(move |step| match step {
            Step::Apply(commands) => commands.iter().map(line).collect(),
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
