//! ninegrid against itself: what metrics, skew, size and recording cost.
//!
//! Words after `--` narrow it down: `cargo bench --bench costs -- shapes coast`.

#[path = "games/contestant.rs"]
mod contestant;
mod harness;

use contestant::{Ours, WholeGame};
use harness::{
    Host, Player, VIEWS, additions, figure, game::GAMES, is_wanted, millis, paired, scene::Command,
    world::game,
};
use metrics_exporter_prometheus::PrometheusBuilder;
use ninegrid::{Config, View};
use std::{
    io::Seek,
    thread,
    time::{Duration, Instant},
};

fn warm(name: &str, view: View) -> Host {
    let scene = harness::scene(name);
    let mut host = Host::new(scene, view, harness::config(scene));
    (0..25).for_each(|_| _ = host.step());
    host
}

/// Prints a row with a cell for each view.
fn row(words: [&str; 2], label: &str, mut cell: impl FnMut(View) -> String) {
    let cells =
        VIEWS.map(|(name, view)| is_wanted(&[words[0], words[1], name]).then(|| cell(view)));
    if cells.iter().any(Option::is_some) {
        println!("| {label} | {} |", cells.map(Option::unwrap_or_default).join(" | "));
    }
}

/// A small cost takes many rounds to stand out from the noise.
fn ratio(first: &mut dyn Player, second: &mut dyn Player) -> String {
    let mut times = paired(7, first, second);
    if times.ratio < 1.25 {
        times = paired(41, first, second);
    }
    format!("{:.2}× ({} ms)", times.ratio, figure(times.second_ms))
}

/// 100,000 entities in a thousand groups, each 250 across: laid out by `place`, which is given a
/// group and a position in it.
struct Groups {
    host: Host,
    place: Layout,
}

type Layout = fn(u32, [f32; 2]) -> (u32, [f32; 2]);

impl Groups {
    fn new(view: View, config: Config, place: Layout) -> Self {
        let mut groups = Self { host: Host::empty(harness::scene("open"), view, config), place };
        for (n, (id, at)) in (0..).zip(additions(groups.host.scene)) {
            let (space, at) = place(n % 1000, Self::fold(at));
            groups.host.batch.add_with(
                id,
                at,
                ninegrid::Properties::new().with_view(view).with_space(space),
            );
        }
        groups.host.engine.tick(&mut groups.host.batch).unwrap();
        (0..40).for_each(|_| _ = groups.step());
        groups
    }

    /// Folds a position of `open` into a square of 250, keeping its speed.
    fn fold(at: [f32; 2]) -> [f32; 2] {
        at.map(|v| (v % 500.0 - 250.0).abs())
    }
}

impl Player for Groups {
    fn step(&mut self) -> f64 {
        self.host.steps += 1;
        let mut commands = self.host.scene.commands(self.host.steps);
        for (n, command) in (0..).zip(&mut commands) {
            if let Command::Move { to, .. } = command {
                *to = (self.place)(n % 1000, Self::fold(*to)).1;
            }
        }
        self.host.run(&commands).0
    }
}

fn shapes() {
    println!("\n| Shape | cells | radius |\n|---|--:|--:|");
    row(["shapes", "coast"], "`coast` over `open`", |view| {
        ratio(&mut warm("open", view), &mut warm("coast", view))
    });
    row(["shapes", "million"], "`million` over `open`, for each entity", |view| {
        format!(
            "{:.2}×",
            paired(7, &mut warm("open", view), &mut warm("million", view)).ratio / 10.0
        )
    });
    let world = |x, y| {
        Config::new(
            ninegrid::Grid::new(0.0..100.0 * x as f32, x, 0.0..100.0 * y as f32, y).unwrap(),
        )
    };
    let spread = |group, [x, y]: [f32; 2]| {
        (0, [x + 500.0 * (group % 32) as f32, y + 500.0 * (group / 32) as f32])
    };
    let stacked = |group, at| (group, at);
    row(
        ["shapes", "spaces"],
        "a thousand spaces on one spot, over the same groups spread out",
        |view| {
            let groups = |place: Layout| Groups::new(view, world(160, 160), place);
            ratio(&mut groups(spread), &mut groups(stacked))
        },
    );
    row(["shapes", "row"], "everyone in one row, over the same in one column", |view| {
        let in_column = |group, [x, y]: [f32; 2]| (0, [x * 0.39, y + 500.0 * group as f32]);
        let in_row = |group, [x, y]: [f32; 2]| (0, [y + 500.0 * group as f32, x * 0.39]);
        ratio(
            &mut Groups::new(view, world(8, 5000), in_column),
            &mut Groups::new(view, world(5000, 8), in_row),
        )
    });
    row(["shapes", "huge"], "`small` in 16 million cells, over in its 64", |view| {
        ratio(
            &mut warm("small", view),
            &mut Host::new(harness::scene("small"), view, world(4096, 4096)),
        )
    });
}

fn whole(name: &str) -> WholeGame {
    WholeGame::new(game(name), Ours::new(&game(name)))
}

/// Into a file in the system's folder for temporary ones.
fn recording() {
    println!("\n| Game | Tick while recording | Starting it, ms | kB a tick |\n|---|--:|--:|--:|");
    for game in GAMES.into_iter().filter(|game| is_wanted(&["recording", game])) {
        let [mut plain, mut recorded] = [game; 2].map(whole);
        let (engine, first_step) = (recorded.contestant.engine.clone(), recorded.steps);
        let snapshot_bytes = engine.snapshot().unwrap().to_bytes().len() as u64;
        let mut file = tempfile::tempfile().unwrap();
        let started = Instant::now();
        let recorder = engine.record(file.try_clone().unwrap(), u64::MAX).unwrap();
        let start_ms = figure(millis(started));
        // Writing the snapshot is a cost of starting, and not of a tick.
        while recorder.written_bytes() < snapshot_bytes {
            assert!(recorder.error().is_none(), "{:?}", recorder.error());
            thread::sleep(Duration::from_millis(10));
        }
        let cost = ratio(&mut plain, &mut recorded);
        recorder.finish().unwrap();
        let bytes = file.stream_position().unwrap() - snapshot_bytes;
        let kilobytes = figure(bytes as f64 / 1e3 / (recorded.steps - first_step) as f64);
        println!("| {game} | {cost} | {start_ms} | {kilobytes} |");
    }
}

fn main() {
    println!("| `open` with | cells | radius |\n|---|--:|--:|");
    row(["metrics", "prometheus"], "a Prometheus recorder", |view| {
        let recorder = PrometheusBuilder::new().build_recorder();
        let mut recorded = metrics::with_local_recorder(&recorder, || warm("open", view));
        ratio(&mut warm("open", view), &mut recorded)
    });
    shapes();
    recording();
}
