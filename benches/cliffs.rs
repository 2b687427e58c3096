//! Pairs of worlds that ask for about the same work, and so should take about the same time.
//!
//! Words after `--` choose pairs: `cargo bench --bench cliffs -- beacons removal`.

mod harness;

use harness::{
    Host, Player, VIEWS, additions, chosen, figure, paired,
    scene::{RADIUS, Scene},
};
use ninegrid::{Beacon, Config, Grid, Properties, Tick, Update, View};

const NAMES: [&str; 5] = ["idle", "cell-size", "far", "beacons", "removal"];
const WARM_UP_STEPS: usize = 3;
const ROUNDS: usize = 11;

/// One world of a pair.
struct Side {
    label: String,
    host: Host,
    /// Plays one timed tick, and whatever must come before it.
    play: fn(&mut Host) -> (f64, Tick),
    /// Of each timed tick.
    events: Vec<u64>,
}

impl Side {
    fn new(label: impl Into<String>, host: Host, play: fn(&mut Host) -> (f64, Tick)) -> Self {
        let mut side = Self { label: label.into(), host, play, events: Vec::new() };
        (0..WARM_UP_STEPS).for_each(|_| _ = side.step());
        side.events.clear();
        side
    }
}

impl Player for Side {
    fn step(&mut self) -> f64 {
        let (took, tick) = (self.play)(&mut self.host);
        assert!(tick.rejected().is_empty(), "{}: {:?}", self.label, tick.rejected()[0]);
        self.events.push(tick.enters() + tick.leaves());
        took
    }
}

/// Prints a row, and gives each side's events in the steps that both played.
fn compare(name: &str, what: &str, [mut first, mut second]: [Side; 2]) -> [u64; 2] {
    let times = paired(ROUNDS, &mut first, &mut second);
    let steps = first.events.len().min(second.events.len());
    let events = [&first, &second].map(|side| side.events[..steps].iter().sum::<u64>());
    print!("| {name} | {what} |");
    for (side, ms, events) in
        [(first, times.first_ms, events[0]), (second, times.second_ms, events[1])]
    {
        print!(" {} | {} | {} |", side.label, figure(ms), events / steps as u64);
    }
    println!(" {}× |", figure(times.ratio));
    events
}

fn compare_equals(name: &str, what: &str, sides: [Side; 2]) {
    let [first, second] = compare(name, what, sides);
    assert_eq!(first, second, "{name}: the two sides must have as many events");
}

fn cut_into(cells: u32, play: fn(&mut Host) -> (f64, Tick)) -> Side {
    let scene = Scene::square(20_000, 3_600, 0);
    let side = scene.side as f32;
    let config = Config::new(Grid::new(0.0..side, cells, 0.0..side, cells).unwrap());
    Side::new(format!("{cells} cells a side"), Host::new(scene, View::Radius(RADIUS), config), play)
}

/// `open` as it is, and with `update` applied to `count` of its entities.
fn open_and(label: &str, view: View, count: usize, update: Update) -> [Side; 2] {
    let scene = harness::scene("open");
    [("as it is", 0), (label, count)].map(|(label, count)| {
        let mut host = Host::new(scene, view, harness::config(scene));
        additions(scene).take(count).for_each(|(id, _)| _ = host.batch.set(id, update));
        Side::new(label, host, Host::play)
    })
}

/// An id that no scene has.
const STAR: u64 = 0;

fn add_star(host: &mut Host, beacon: Option<Beacon>) {
    let properties = Properties::new().with_view(View::None).with_beacon(beacon);
    host.batch.add_with(STAR, [host.scene.side as f32 / 2.0; 2], properties);
}

/// Times the tick in which everyone, who has come to see the star, loses it.
fn remove_star(host: &mut Host) -> (f64, Tick) {
    assert_eq!(host.run(&[]).1.enters(), host.scene.entities);
    // This waits for the upkeep after that tick, which is no cost of the removal.
    host.run(&[]);
    host.run(&[harness::scene::Command::Remove { id: STAR }])
}

fn removals() -> [Side; 2] {
    let scene = Scene::square(99_000, harness::scene("open").side, 0);
    let host = || Host::new(scene, View::Cells(1), harness::config(scene));
    [
        Side::new("a world beacon", host(), |host| {
            add_star(host, Some(Beacon::World));
            remove_star(host)
        }),
        Side::new("followed by all", host(), |host| {
            add_star(host, None);
            additions(host.scene).for_each(|(id, _)| _ = host.batch.follow(id, STAR));
            remove_star(host)
        }),
    ]
}

fn run(name: &str) {
    match name {
        "idle" => {
            let sides = [71, 72].map(|cells| cut_into(cells, |host| host.run(&[])));
            compare_equals(name, "20,000 radius views, none moving", sides);
        }
        "cell-size" => {
            let sides = [36, 288].map(|cells| cut_into(cells, Host::play));
            compare_equals(name, "20,000 radius views, all moving", sides);
        }
        "far" => {
            let far = Update::new().with_view(View::Cells(32));
            let sides = open_and("1,600 see 32 cells far", View::Cells(1), 1_600, far);
            compare(name, "`open`, cells", sides);
        }
        "beacons" => {
            for (view_name, view) in VIEWS {
                let beacon = Update::new().with_beacon(Beacon::Within(50.0));
                let sides = open_and("10,000 beacons of 50", view, 10_000, beacon);
                compare_equals(name, &format!("`open`, {view_name}"), sides);
            }
        }
        "removal" => compare_equals(name, "removing one that 99,000 see", removals()),
        _ => unreachable!("{name} is not among the names"),
    }
}

fn main() {
    let names = chosen(&NAMES);
    println!("Median tick in ms, mean events a tick, and the second's time over the first's.\n");
    println!("| Pair | World | First | ms | Events | Second | ms | Events | Ratio |");
    println!("|---|---|---|--:|--:|---|--:|--:|--:|");
    names.into_iter().for_each(run);
}
