//! What many cores would give. One thread drives a coordinator and its bands in turn, and times each
//! step, so the prediction needs no big machine.
//!
//! A predicted tick is the sum of every serial step, the longest part of each step that the coordinator
//! shares, the busiest band of each phase, and a measured hand-off for the call and for each fork. It
//! leaves out what cores cost each other in caches and memory. To show how much that is, the prediction
//! for two is set beside a real engine's time.
//!
//! Words after `--` choose worlds: `cargo bench --bench cores -- continent row`.

mod harness;

use fearless_simd::Level;
use harness::{
    chosen, figure, median, millis,
    scene::{self, RADIUS, Scene},
    world::game,
};
use ninegrid::{
    Batch, BlockingEngine, Command, Config, Grid, Properties, View,
    internals::{Band, Coordinator, Crew},
};
use std::{
    iter, thread,
    time::{Duration, Instant},
};

const NAMES: [&str; 5] = ["planet", "continent", "dungeons", "battle", "row"];
/// The first is what the others are compared with, and the second is also measured.
const BANDS: [usize; 4] = [1, 2, 8, 32];
/// Long enough for the borders to settle.
const WARM_UP_STEPS: u64 = 40;
const STEPS: u64 = 15;

/// Appends a step's commands from a ready list, as a host would.
type Fill = Box<dyn Fn(&mut Batch)>;
type Script = Box<dyn Fn(u64) -> Fill>;

/// What it takes to give work to sleeping threads, in milliseconds.
#[derive(Clone, Copy)]
struct HandOff {
    /// The sender's time to wake one.
    wake: f64,
    /// Until the answer of one has woken the sender.
    round_trip: f64,
}

impl HandOff {
    fn measure() -> Self {
        let (ask, asked) = crossbeam_channel::bounded(1);
        let (answer, answered) = crossbeam_channel::bounded(1);
        // The worker is busy for long enough that the sender falls asleep too.
        thread::spawn(move || {
            for () in asked {
                let started = Instant::now();
                while millis(started) < 0.5 {}
                answer.send(millis(started)).unwrap();
            }
        });
        let exchange = |_| {
            thread::sleep(Duration::from_millis(1));
            let started = Instant::now();
            ask.send(()).unwrap();
            let (wake, worked) = (millis(started), answered.recv().unwrap());
            (wake, millis(started) - worked)
        };
        let (wakes, round_trips): (Vec<_>, Vec<_>) = (0..201).map(exchange).unzip();
        Self { wake: median(&wakes), round_trip: median(&round_trips) }
    }

    /// The last band to be woken may be the busiest.
    fn fork_and_join(self, bands: usize) -> f64 {
        self.round_trip + self.wake * (bands - 1) as f64
    }

    /// Takes off a step's time what the coordinator's crew would have done side by side, and gives what its
    /// forks and joins would have cost.
    fn share(self, coordinator: &mut Coordinator, ms: &mut f64) -> f64 {
        let rehearsal = coordinator.crew.take_rehearsal();
        *ms -= 1e3 * rehearsal.saved.as_secs_f64();
        rehearsal.forks.into_iter().map(|parts| self.fork_and_join(parts)).sum()
    }
}

/// The milliseconds of one tick, by step.
#[derive(Clone, Copy, Default)]
struct Times {
    fill: f64,
    apply: f64,
    begin: f64,
    /// The coordinator's, in making requests and hearing outcomes.
    between: f64,
    finish: f64,
    /// The caller has its tick by then, but the next one waits for this.
    commit: f64,
    hand_offs: f64,
    /// The sum, over the phases, of the busiest band's time.
    busiest: f64,
    all_bands: f64,
}

impl Times {
    fn with_a_core_each(&self) -> f64 {
        let serial = self.fill + self.apply + self.begin + self.between + self.finish + self.commit;
        serial + self.hand_offs + self.busiest
    }
}

/// Adds the time that it takes to `ms`.
fn timed<T>(ms: &mut f64, work: impl FnOnce() -> T) -> T {
    let (started, result) = (Instant::now(), work());
    *ms += millis(started);
    result
}

struct Model {
    coordinator: Coordinator,
    bands: Vec<Band>,
    hand_off: HandOff,
}

impl Model {
    fn new(config: Config, count: usize, hand_off: HandOff) -> Self {
        let bands = (0..count).map(|_| Band::new(Level::new())).collect();
        let mut coordinator = Coordinator::start(config.with_bands(count));
        coordinator.crew = Crew::rehearsing(count, None);
        Self { coordinator, bands, hand_off }
    }

    fn tick(&mut self, fill: &Fill, batch: &mut Batch) -> Times {
        let (Self { coordinator, bands, hand_off }, mut times) = (self, Times::default());
        timed(&mut times.fill, || fill(batch));
        times.hand_offs += hand_off.round_trip;
        let rejected = timed(&mut times.apply, || coordinator.apply(batch));
        times.hand_offs += hand_off.share(coordinator, &mut times.apply);
        timed(&mut times.begin, || coordinator.begin_tick());
        times.hand_offs += hand_off.share(coordinator, &mut times.begin);
        while coordinator.awaited().is_some() {
            let phase: Vec<_> = timed(&mut times.between, || {
                iter::from_fn(|| coordinator.next_request()).collect()
            });
            times.hand_offs += hand_off.fork_and_join(phase.len());
            let mut busiest = 0.0_f64;
            for (band, request) in phase {
                let mut ms = 0.0;
                let outcome = timed(&mut ms, || bands[band].handle(request));
                (busiest, times.all_bands) = (busiest.max(ms), times.all_bands + ms);
                let took = Duration::from_secs_f64(ms / 1e3);
                timed(&mut times.between, || coordinator.hear(band, outcome, took));
            }
            times.busiest += busiest;
        }
        let tick = timed(&mut times.finish, || coordinator.finish_tick(rejected)).unwrap();
        assert!(tick.rejected().is_empty(), "{:?}", tick.rejected()[0]);
        timed(&mut times.commit, || coordinator.commit());
        times.hand_offs += hand_off.share(coordinator, &mut times.commit);
        batch.clear();
        times
    }
}

/// The same steps as the model's, on a real engine. The call for its figures waits for the commit.
fn real_tick(engine: &BlockingEngine, fill: &Fill, batch: &mut Batch) -> f64 {
    let started = Instant::now();
    fill(batch);
    engine.tick(batch).unwrap();
    engine.stats().unwrap();
    millis(started)
}

/// 100,000 watchers in one row of cells, of a world that has 64.
fn row() -> (Config, Script) {
    let scene = Scene::square(100_000, 8_200, 0);
    let config = Config::new(Grid::new(0.0..8_200.0, 82, 0.0..524_800.0, 64).unwrap());
    let seeing = Properties::new().with_view(View::Radius(RADIUS));
    let script = move |step| -> Fill {
        let commands = scene.commands(step);
        Box::new(move |batch| {
            for &command in &commands {
                match command {
                    scene::Command::Add { id, at, .. } => batch.add_with(id, at, seeing),
                    scene::Command::Move { id, to } => batch.move_to(id, to),
                    scene::Command::Remove { id } => batch.remove(id),
                };
            }
        })
    };
    (config, Box::new(script))
}

fn whole_game(name: &str) -> (Config, Script) {
    let game = game(name);
    let config = game.config().unwrap();
    let script = move |step| -> Fill {
        let commands = game.commands(step);
        Box::new(move |batch| batch.extend(commands.iter().copied().map(Command::from)))
    };
    (config, Box::new(script))
}

/// One step, as each model and the real engine played it.
struct Step {
    models: [Times; BANDS.len()],
    real: f64,
}

impl Step {
    /// One band needs no hand-off, as an inline engine shows.
    fn on_one_core(&self) -> f64 {
        self.models[0].with_a_core_each() - self.models[0].hand_offs
    }
}

/// All take turns, so that the machine's moods hit each.
fn play(name: &str, hand_off: HandOff) -> Vec<Step> {
    let (config, script) = if name == "row" { row() } else { whole_game(name) };
    let mut models = BANDS.map(|bands| Model::new(config.clone(), bands, hand_off));
    let engine = BlockingEngine::start(config.with_bands(BANDS[1])).unwrap();
    let mut batch = Batch::new();
    let step = |number| {
        let fill = script(number);
        let models = models.each_mut().map(|model| model.tick(&fill, &mut batch));
        Step { models, real: real_tick(&engine, &fill, &mut batch) }
    };
    let mut steps: Vec<_> = (0..WARM_UP_STEPS + STEPS).map(step).collect();
    engine.shutdown().unwrap();
    steps.split_off(WARM_UP_STEPS as usize)
}

fn print(name: &str, steps: &[Step]) {
    let of = |part: &dyn Fn(&Step) -> f64| median(&steps.iter().map(part).collect::<Vec<_>>());
    let columns: [fn(&Times) -> f64; 10] = [
        |it| it.fill,
        |it| it.apply,
        |it| it.begin,
        |it| it.between,
        |it| it.finish,
        |it| it.commit,
        |it| it.hand_offs,
        |it| it.busiest,
        |it| it.all_bands,
        Times::with_a_core_each,
    ];
    for (model, bands) in BANDS.into_iter().enumerate() {
        let predicted = |step: &Step| step.models[model].with_a_core_each();
        let times = columns.map(|column| figure(of(&|step| column(&step.models[model]))));
        let speed_up = of(&|step| step.on_one_core() / predicted(step));
        print!("| {name} | {bands} | {} | {speed_up:.1}× |", times.join(" | "));
        if model == 1 {
            let error = 100.0 * (of(&|step| predicted(step) / step.real) - 1.0);
            print!(" {} (predicted {error:+.0}%)", figure(of(&|step| step.real)));
        }
        println!(" |");
    }
}

fn main() {
    let (names, hand_off) = (chosen(&NAMES), HandOff::measure());
    let [wake, round_trip] = [hand_off.wake, hand_off.round_trip].map(|ms| figure(1e3 * ms));
    println!("Median ms of a tick, with a core for each band. The speed-up is over one thread.");
    println!("Waking a thread takes {wake} µs, and hearing back from it {round_trip} µs.\n");
    println!(
        "| World | Bands | Fill | Apply | Begin | Between | Finish | Commit | Hand-offs | Busiest \
         | All bands | Predicted | Speed-up | Measured |"
    );
    println!("|---|{}", "--:|".repeat(13));
    for name in names {
        print(name, &play(name, hand_off));
    }
}
