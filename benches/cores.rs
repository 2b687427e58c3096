//! What many cores would give. One thread drives a coordinator and 32 bands in turn, and times each,
//! so the figures are processor time whatever the machine.
//!
//! Words after `--` choose worlds: `cargo bench --bench cores -- continent row`.

mod harness;

use fearless_simd::Level;
use harness::{
    chosen, figure, median, millis,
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

fn measure(name: &str, bands: usize) -> Times {
    let (config, mut script) = match name {
        "row" => row(),
        _ => (game(name).config().unwrap(), script_of(game(name))),
    };
    let (mut cluster, mut batch) = (Cluster::new(config, bands), Batch::new());
    let play = |step| {
        batch.clear();
        script(step, &mut batch);
        cluster.tick(&batch)
    };
    let ticks: Vec<_> = (0..WARM_UP_STEPS + STEPS).map(play).collect();
    let of = |part: fn(&Times) -> f64| {
        median(&ticks[WARM_UP_STEPS as usize..].iter().map(part).collect::<Vec<_>>())
    };
    Times {
        routing: of(|it| it.routing),
        upkeep: of(|it| it.upkeep),
        bands: of(|it| it.bands),
        busiest: of(|it| it.busiest),
    }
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
        let alone = measure(name, 1);
        for count in BANDS {
            let Times { routing, upkeep, bands, busiest } = measure(name, count);
            let serial = routing + upkeep;
            let share = 100.0 * serial / (serial + bands);
            let speed_up =
                figure((alone.routing + alone.upkeep + alone.bands) / (serial + busiest));
            let times = [routing, upkeep, bands, busiest].map(figure).join(" | ");
            println!("| {name} | {count} | {times} | {share:.0}% | {speed_up}× |");
        }
    }
}
