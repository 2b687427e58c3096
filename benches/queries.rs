//! Pairs of query batches whose answers are about as large, and so should take about as long.
//!
//! Words after `--` choose rows: `cargo bench --bench queries -- hunt refusals`.

mod harness;

use harness::{
    Paired, Player, VIEWS, additions, chosen, config, figure,
    game::Command::Add,
    millis,
    scene::{RADIUS, Scene},
    world::{World, game, play_as},
};
use ninegrid::{Beacon, Config, Error, Grid, Properties, Query, View};
use std::{
    fs,
    hint::black_box,
    thread,
    time::{Duration, Instant},
};

const NAMES: [&str; 7] =
    ["hunt", "nobody", "outside", "watchers-of", "visible-to", "circles", "refusals"];
const WARM_UP_ROUNDS: usize = 3;
/// Long enough for the borders to settle.
const SETTLING_STEPS: usize = 60;
const ROUNDS: usize = 41;
const PLAYERS: u32 = 1;
const MONSTERS: u32 = 2;

/// A world, and the batch that is asked of it after each tick.
struct Side {
    label: &'static str,
    world: World,
    queries: Vec<Query>,
}

impl Side {
    /// The time in milliseconds until every id and position has been read, and the number of ids.
    fn ask(&self) -> (f64, usize) {
        let started = Instant::now();
        let answers = self.world.engine.query_batch(self.queries.iter().copied()).unwrap();
        let mut found = 0;
        for ids in answers.iter().map(Result::unwrap) {
            found += ids.len();
            match ids.hits() {
                Some(hits) => hits.for_each(|hit| _ = black_box(hit)),
                None => _ = black_box(ids.iter().fold(0, u64::wrapping_add)),
            }
        }
        (millis(started), found)
    }

    /// Times a tick, the batch after it, and the same batch again. The first batch pays for any
    /// index that the tick left stale, which could hide the cost of the queries themselves.
    fn round(&mut self) -> [f64; 3] {
        [self.world.step(), self.ask().0, self.ask().0]
    }
}

fn rounds<T>(round: impl FnMut() -> T) -> Vec<T> {
    std::iter::repeat_with(round).take(WARM_UP_ROUNDS + ROUNDS).skip(WARM_UP_ROUNDS).collect()
}

/// Prints a row from each round's two times: after a tick, and again.
fn print(name: &str, goal: &str, sides: [(&str, usize); 2], rounds: &[[[f64; 2]; 2]]) {
    let [fresh, again] = [0, 1].map(|batch| {
        let (firsts, seconds): (Vec<_>, Vec<_>) =
            rounds.iter().map(|[first, second]| (first[batch], second[batch])).unzip();
        Paired::of(&firsts, &seconds)
    });
    print!("| {name} |");
    for ((label, ids), ms) in sides.into_iter().zip([fresh.first_ms, fresh.second_ms]) {
        print!(" {label} | {} | {ids} |", figure(ms));
    }
    println!(" {}× | {}× | {goal} |", figure(fresh.ratio), figure(again.ratio));
}

fn compare(name: &str, goal: &str, mut sides: [Side; 2]) -> [usize; 2] {
    let times = rounds(|| sides.each_mut().map(Side::round).map(|[_, batches @ ..]| batches));
    let sides = sides.map(|side| (side.label, side.ask().1));
    print(name, goal, sides, &times);
    sides.map(|(_, ids)| ids)
}

fn compare_equals(name: &str, goal: &str, sides: [Side; 2]) {
    let [first, second] = compare(name, goal, sides);
    assert_eq!(first, second, "{name}: the two sides must find as many ids");
}

fn unseeing() -> Properties {
    Properties::new().with_view(View::None)
}

fn world(scene: Scene, config: Config, of: impl Fn(usize) -> Properties + 'static) -> World {
    World::new(config, move |step, batch| play_as(scene, step, batch, &of))
}

/// One query about each of a scene's first `count` entities.
fn about(scene: Scene, count: usize, query: impl Fn(u64, [f32; 2]) -> Query) -> Vec<Query> {
    additions(scene).take(count).map(|(id, at)| query(id, at)).collect()
}

/// 300 of 50,000 monsters on a map of 8,000 look for the 200 players, who are all in one town.
fn hunt(label: &'static str, query: fn([f32; 2]) -> Query) -> Side {
    let (monsters, town) = (Scene::square(50_000, 8_000, 0), Scene::square(200, 300, 1));
    let world = World::new(config(monsters), move |step, batch| {
        play_as(monsters, step, batch, |_| unseeing().with_layers(MONSTERS));
        play_as(town, step, batch, |_| Properties::new().with_view(View::Radius(RADIUS)));
    });
    Side { label, world, queries: about(monsters, 300, |_, at| query(at).on_layers(PLAYERS)) }
}

/// 300 usual queries for the 10 nearest on `coast`, and 300 unusual ones.
fn nearest_and(label: &'static str, unusual: fn([f32; 2]) -> Query) -> [Side; 2] {
    let (coast, usual) = (harness::scene("coast"), (|at| Query::nearest(at, 10)) as fn(_) -> _);
    [("300 of the nearest 10", usual), (label, unusual)].map(|(label, query)| Side {
        label,
        world: world(coast, config(coast), |_| unseeing()),
        queries: about(coast, 300, |_, at| query(at)),
    })
}

/// 200,000 views of radius 100, on a map of 11,600 cut into this many cells a side.
fn watchers_of(label: &'static str, cells: u32) -> Side {
    let scene = Scene::square(200_000, 11_600, 0);
    let config = Config::new(Grid::new(0.0..11_600.0, cells, 0.0..11_600.0, cells).unwrap());
    let world = world(scene, config, |_| Properties::new().with_view(View::Radius(RADIUS)));
    Side { label, world, queries: about(scene, 1_000, |id, _| Query::watchers_of(id)) }
}

fn visible_to(label: &'static str, view: View, beacons: usize) -> Side {
    let open = harness::scene("open");
    let world = world(open, config(open), move |number| {
        let beacon = (number < beacons).then_some(Beacon::Within(50.0));
        Properties::new().with_view(view).with_beacon(beacon)
    });
    Side { label, world, queries: about(open, 1_000, |id, _| Query::visible_to(id)) }
}

/// The blasts fall where entities logged in, so mostly where the crowds are.
fn circles(name: &str) {
    let continent = game("continent");
    let blasts = continent.commands(0).into_iter().filter_map(|command| match command {
        Add { at, .. } => Some(Query::circle(at, 20.0).with_positions()),
        _ => None,
    });
    let (label, queries) = ("1,000 circles of 20, with positions", blasts.take(1_000).collect());
    let mut side = Side { label, world: World::of(continent), queries };
    (0..SETTLING_STEPS).for_each(|_| _ = side.world.step());
    for (label, pause) in
        [("a tick of `continent`", 0.0), ("the same, and then as long a pause", 1.0)]
    {
        let times = rounds(|| {
            let tick = side.world.step();
            thread::sleep(Duration::from_secs_f64(pause * tick / 1e3));
            [[tick; 2], [side.ask().0, side.ask().0]]
        });
        let tick = (label, side.world.events as usize);
        print(name, "0.05×", [tick, (side.label, side.ask().1)], &times);
    }
}

/// The process's highest resident memory in megabytes, on Linux.
fn peak_mb() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim_end_matches("kB").trim().parse::<u64>().ok()? / 1024)
}

/// Batches whose answers would hold about 300 million ids, against a limit of 200 million.
fn refusals() {
    println!(
        "\n| 100,000 queries | Outcome | ms | Rise of the peak memory, MB |\n|---|---|--:|--:|"
    );
    let scene = Scene::square(100_000, 1_700, 0);
    let world = world(scene, config(scene), |_| unseeing());
    for (label, queries) in [
        ("nine-grids", about(scene, usize::MAX, |_, at| Query::nine_grid(at))),
        ("circles of 175", about(scene, usize::MAX, |_, at| Query::circle(at, 175.0))),
    ] {
        let (before, started) = (peak_mb(), Instant::now());
        let outcome = match world.engine.query_batch(queries) {
            Ok(_) => "NOT REFUSED",
            Err(Error::AnswerTooLarge { .. }) => "refused",
            Err(error) => panic!("{label}: {error}"),
        };
        let ms = figure(millis(started));
        let rise = peak_mb().zip(before).map(|(after, before)| after.saturating_sub(before));
        let rise = rise.map(|mb| mb.to_string()).unwrap_or_default();
        println!("| {label} | {outcome} | {ms} | {rise} |");
    }
}

fn run(name: &str) {
    match name {
        "hunt" => {
            let circles = || hunt("300 circles of 30", |at| Query::circle(at, 30.0));
            let anywhere = hunt("the nearest player", |at| Query::nearest(at, 1));
            compare(name, "10×", [circles(), anywhere]);
            let near = hunt("the nearest within 30", |at| Query::nearest_within(at, 1, 30.0));
            compare(name, "1×", [circles(), near]);
        }
        "nobody" => {
            let query = |at| Query::nearest(at, 10).on_layers(MONSTERS);
            compare(name, "3×", nearest_and("on a layer that nobody is on", query));
        }
        "outside" => {
            let inland = |[x, y]: [f32; 2]| Query::nearest([x, y + 20_000.0], 10);
            compare_equals(name, "3×", nearest_and("from 20,000 inland", inland));
            let beyond = |[x, y]: [f32; 2]| Query::nearest([x + 50_000.0, y - 50_000.0], 10);
            compare_equals(name, "3×", nearest_and("from far outside the world", beyond));
        }
        "watchers-of" => {
            let under = watchers_of("1,000, with views of 1.99 cells", 231);
            compare_equals(name, "1.5×", [under, watchers_of("of 2 cells", 232)]);
        }
        "visible-to" => {
            for ((_, view), label) in VIEWS.into_iter().zip(["1,000, cells", "1,000, radius"]) {
                let among = visible_to("among 10,000 beacons of 50", view, 10_000);
                compare_equals(name, "1.5×", [visible_to(label, view, 0), among]);
            }
        }
        "circles" => circles(name),
        _ => unreachable!("{name} is not among the pairs"),
    }
}

fn main() {
    let (alone, pairs): (Vec<_>, Vec<_>) =
        chosen(&NAMES).into_iter().partition(|&name| name == "refusals");
    // First, while no larger world has raised the peak.
    if !alone.is_empty() {
        refusals();
    }
    if !pairs.is_empty() {
        println!(
            "\nMedian ms of a batch after a tick, the ids it found, and the second's time over the"
        );
        println!("first's: after a tick, and when asked again.\n");
        println!("| Pair | First | ms | Ids | Second | ms | Ids | Ratio | Again | Goal |");
        println!("|---|---|--:|--:|---|--:|--:|--:|--:|--:|");
        pairs.into_iter().for_each(run);
    }
}
