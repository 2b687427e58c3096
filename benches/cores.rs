//! What many cores would give. One thread drives a coordinator and its bands in turn, and times each,
//! so the figures are processor time whatever the machine.
//!
//! Words after `--` choose worlds: `cargo bench --bench cores -- continent row`.

mod harness;

use fearless_simd::Level;
use harness::{
    chosen, figure,
    game::Game,
    median, millis,
    scene::{RADIUS, Scene},
    world::{Script, game, script_of},
};
use ninegrid::{
    Batch, Config, Grid, Properties, View,
    internals::{Band, Coordinator},
};
use std::time::Instant;

const NAMES: [&str; 4] = ["continent", "planet", "dungeons", "row"];
const BANDS: [usize; 3] = [8, 32, 64];
/// Long enough for the borders to settle.
const WARM_UP_STEPS: u64 = 60;
const STEPS: u64 = 12;

/// The milliseconds of one tick.
#[derive(Clone, Copy, Default)]
struct Times {
    /// The coordinator's until the tick is handed over, and in its upkeep after that.
    routing: f64,
    upkeep: f64,
    bands: f64,
    busiest: f64,
}

impl Times {
    fn with_a_core_each(&self) -> f64 {
        self.routing + self.upkeep + self.busiest
    }
}

struct Cluster {
    coordinator: Coordinator,
    bands: Vec<Band>,
}

/// Adds each band's time to `busy`.
fn serve(coordinator: &mut Coordinator, bands: &mut [Band], busy: &mut [f64]) {
    while let Some((band, mut request)) = coordinator.next_request() {
        let (started, outcome) = (Instant::now(), bands[band].handle(&mut request));
        busy[band] += millis(started);
        coordinator.hear(band, outcome, request, started.elapsed());
    }
}

impl Cluster {
    fn new(config: Config, count: usize) -> Self {
        let config = config.with_bands(count);
        let bands = (0..count).map(|_| Band::new(&config, Level::new())).collect();
        Self { coordinator: Coordinator::start(config), bands }
    }

    fn tick(&mut self, batch: &Batch) -> Times {
        let (Self { coordinator, bands }, started) = (self, Instant::now());
        let mut busy = vec![0.0; bands.len()];
        let rejected = coordinator.apply(batch, |it| serve(it, bands, &mut busy));
        coordinator.begin_tick();
        serve(coordinator, bands, &mut busy);
        assert!(coordinator.finish_tick(rejected).unwrap().rejected().is_empty());
        let routing = millis(started) - busy.iter().sum::<f64>();
        coordinator.commit();
        coordinator.finish_tidying();
        serve(coordinator, bands, &mut busy);
        let (bands, busiest) = (busy.iter().sum(), busy.into_iter().fold(0.0, f64::max));
        Times { routing, upkeep: millis(started) - routing - bands, bands, busiest }
    }
}

/// 100,000 watchers in one row of cells, of a world that has 64.
fn row() -> (Config, Script) {
    let scene = Scene::square(100_000, 8_200, 0);
    let config = Config::new(Grid::new(0.0..8_200.0, 82, 0.0..524_800.0, 64).unwrap());
    let seeing = Properties::new().with_view(View::Radius(RADIUS));
    (config, Box::new(move |step, batch| harness::world::play_as(scene, step, batch, |_| seeing)))
}

/// Its map has three rows, and there are never more bands than rows. So it gets some empty ones.
fn dungeons() -> (Config, Script) {
    let grid = Grid::new(0.0..300.0, 3, 0.0..6_400.0, 64).unwrap();
    (Game::config_on(grid), script_of(game("dungeons")))
}

/// The median times with some bands, and their speed-up over one band that plays in turn with them.
fn measure(name: &str, bands: usize) -> (Times, f64) {
    let (config, mut script) = match name {
        "row" => row(),
        "dungeons" => dungeons(),
        _ => (game(name).config().unwrap(), script_of(game(name))),
    };
    let (mut clusters, mut batch) =
        ([1, bands].map(|bands| Cluster::new(config.clone(), bands)), Batch::new());
    let play = |step| {
        batch.clear();
        script(step, &mut batch);
        clusters.each_mut().map(|cluster| cluster.tick(&batch))
    };
    let ticks: Vec<_> = (0..WARM_UP_STEPS + STEPS).map(play).collect();
    let of = |part: fn(&[Times; 2]) -> f64| {
        median(&ticks[WARM_UP_STEPS as usize..].iter().map(part).collect::<Vec<_>>())
    };
    let times = Times {
        routing: of(|it| it[1].routing),
        upkeep: of(|it| it[1].upkeep),
        bands: of(|it| it[1].bands),
        busiest: of(|it| it[1].busiest),
    };
    (times, of(|[one, many]| one.with_a_core_each() / many.with_a_core_each()))
}

fn main() {
    let names = chosen(&NAMES);
    println!(
        "Median ms of a tick. The speed-up is one band's whole time over the coordinator's and"
    );
    println!("the busiest band's.\n");
    println!(
        "| World | Bands | Routing | Upkeep | All bands | Busiest | Serial share | Speed-up |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for name in names {
        for count in BANDS {
            let (Times { routing, upkeep, bands, busiest }, speed_up) = measure(name, count);
            let serial = routing + upkeep;
            let share = 100.0 * serial / (serial + bands);
            let times = [routing, upkeep, bands, busiest].map(figure).join(" | ");
            println!("| {name} | {count} | {times} | {share:.0}% | {speed_up:.1}× |");
        }
    }
}
