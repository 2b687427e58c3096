//! What the benchmarks share: the scenes, the engine as a host drives it, and paired timing.
#![allow(dead_code, reason = "each benchmark uses a part")]

#[path = "../../src/bin/ninegrid/load/game.rs"]
pub mod game;
#[path = "../../src/bin/ninegrid/load/scene.rs"]
pub mod scene;
#[path = "../../src/bin/ninegrid/load/tally.rs"]
pub mod tally;
pub mod world;

use ninegrid::{Batch, BlockingEngine, Config, Grid, InlineEngine, Properties, Tick, View};
use scene::{CELL, Command, RADIUS, Scene};
use std::{hint::black_box, time::Instant};

pub const VIEWS: [(&str, View); 2] = [("cells", View::Cells(1)), ("radius", View::Radius(RADIUS))];

/// The words after `cargo bench --bench NAME --`.
fn words() -> impl Iterator<Item = String> {
    std::env::args().skip(1).filter(|word| !word.starts_with("--"))
}

/// Whether the words, if any, are all among `names`.
pub fn is_wanted(names: &[&str]) -> bool {
    words().all(|word| names.contains(&word.as_str()))
}

/// Those of `names` that the words choose, or all if there are none. Exits on an unknown word.
pub fn chosen(names: &[&'static str]) -> Vec<&'static str> {
    let named = |word: String| {
        names.iter().copied().find(|name| *name == word).unwrap_or_else(|| {
            eprintln!("error: {word} is not one of {}", names.join(", "));
            std::process::exit(2)
        })
    };
    let chosen: Vec<_> = words().map(named).collect();
    if chosen.is_empty() { names.to_vec() } else { chosen }
}

pub fn scene(name: &str) -> Scene {
    Scene::named(name, 0).expect("a standard scene")
}

/// Everyone's id, and where it starts.
pub fn additions(scene: Scene) -> impl Iterator<Item = (u64, [f32; 2])> {
    scene.commands(0).into_iter().filter_map(|command| match command {
        Command::Add { id, at, .. } => Some((id, at)),
        _ => None,
    })
}

pub fn config(scene: Scene) -> Config {
    let (side, cells) = (scene.side as f32, (scene.side as f32 / CELL) as u32);
    Config::new(Grid::new(0.0..side, cells, 0.0..side, cells).unwrap())
}

/// Plays a scene step by step.
pub trait Player {
    /// The next step's time in milliseconds, from a ready list of commands until every event has
    /// been read once.
    fn step(&mut self) -> f64;
}

/// Either kind of engine.
pub trait Ticker {
    fn start(config: Config) -> Self;
    fn run(&mut self, batch: &mut Batch) -> Tick;
}

impl Ticker for BlockingEngine {
    fn start(config: Config) -> Self {
        Self::start(config).unwrap()
    }

    fn run(&mut self, batch: &mut Batch) -> Tick {
        self.tick(batch).unwrap()
    }
}

impl Ticker for InlineEngine {
    fn start(config: Config) -> Self {
        Self::start(config).unwrap()
    }

    fn run(&mut self, batch: &mut Batch) -> Tick {
        self.tick(batch).unwrap()
    }
}

pub struct Host<E = BlockingEngine> {
    pub engine: E,
    pub batch: Batch,
    pub scene: Scene,
    view: View,
    pub steps: u64,
}

impl Host {
    pub fn new(scene: Scene, view: View, config: Config) -> Self {
        Self::start(scene, view, config)
    }
}

impl<E: Ticker> Host<E> {
    /// Plays step 0, which adds everyone.
    pub fn start(scene: Scene, view: View, config: Config) -> Self {
        let mut host = Self::empty(scene, view, config);
        host.play();
        host
    }

    pub fn empty(scene: Scene, view: View, config: Config) -> Self {
        Self { engine: E::start(config), batch: Batch::new(), scene, view, steps: 0 }
    }

    pub fn fill(&mut self, commands: &[Command]) {
        for &command in commands {
            match command {
                Command::Add { id, at, watches } => self.batch.add_with(
                    id,
                    at,
                    Properties::new().with_view(if watches { self.view } else { View::None }),
                ),
                Command::Move { id, to } => self.batch.move_to(id, to),
                Command::Remove { id } => self.batch.remove(id),
            };
        }
    }

    pub fn play(&mut self) -> (f64, Tick) {
        let commands = self.scene.commands(self.steps);
        self.steps += 1;
        self.run(&commands)
    }

    pub fn run(&mut self, commands: &[Command]) -> (f64, Tick) {
        let started = Instant::now();
        self.fill(commands);
        let tick = self.engine.run(&mut self.batch);
        let mut sum = 0u64;
        for change in tick.changes() {
            let read = |sum: u64, target: &u64| sum.wrapping_add(change.watcher() ^ target);
            sum =
                change.left().iter().chain(change.entered()).chain(change.moved()).fold(sum, read);
        }
        black_box(sum);
        (millis(started), tick)
    }
}

impl<E: Ticker> Player for Host<E> {
    fn step(&mut self) -> f64 {
        self.play().0
    }
}

pub fn millis(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}

pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    values[((values.len() as f64 * share) as usize).min(values.len() - 1)]
}

pub fn median(values: &[f64]) -> f64 {
    quantile(values, 0.5)
}

pub struct Paired {
    pub first_ms: f64,
    pub second_ms: f64,
    /// The median, over the rounds, of the second's time over the first's.
    pub ratio: f64,
}

impl Paired {
    /// From each one's time in each round.
    pub fn of(firsts: &[f64], seconds: &[f64]) -> Self {
        let ratios: Vec<_> =
            firsts.iter().zip(seconds).map(|(first, second)| second / first).collect();
        Self { first_ms: median(firsts), second_ms: median(seconds), ratio: median(&ratios) }
    }
}

/// Runs the two in turn, so that the machine's moods hit both. In a round each plays up to 7
/// steps, or until it has taken a tenth of a second, and its median counts.
pub fn paired(rounds: usize, first: &mut dyn Player, second: &mut dyn Player) -> Paired {
    let burst = |player: &mut dyn Player| {
        let mut times = Vec::new();
        while times.len() < 7 && times.iter().sum::<f64>() < 100.0 {
            times.push(player.step());
        }
        median(&times)
    };
    let (firsts, seconds): (Vec<_>, Vec<_>) =
        (0..rounds).map(|_| (burst(first), burst(second))).unzip();
    Paired::of(&firsts, &seconds)
}

/// Three figures or so.
pub fn figure(value: f64) -> String {
    format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 3.0) as usize)
}
