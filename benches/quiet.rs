//! What stands still, each against a world without it.
//!
//! Words after `--` choose pairs: `cargo bench --bench quiet -- sleepers beacons`.

mod harness;

use harness::{
    Player, additions, chosen, config, figure,
    game::Command::Move,
    paired,
    scene::{RADIUS, Scene},
    world::{World, game, play_as},
};
use ninegrid::{Beacon, Command, Properties, View};

const NAMES: [&str; 4] = ["still", "sleepers", "follows", "beacons"];
const WARM_UP_STEPS: usize = 8;
const ROUNDS: usize = 21;
/// An id that no scene has.
const STAR: u64 = 0;

fn thing() -> Properties {
    Properties::new().with_view(View::None)
}

/// `continent`, in which only the first few that move go on doing so.
fn with_walkers(count: usize) -> World {
    let land = game("continent");
    let mover = |command| if let Move { id, .. } = command { Some(id) } else { None };
    let walkers: Vec<_> = land.commands(1).into_iter().filter_map(mover).take(count).collect();
    World::new(land.config().unwrap(), move |step, batch| {
        let commands = land.commands(step).into_iter();
        let is_played = |&it: &_| step == 0 || mover(it).is_some_and(|id| walkers.contains(&id));
        batch.extend(commands.filter(is_played).map(Command::from));
    })
}

/// `continent` in a corner of `planet`, with monsters asleep in the land to its east.
fn sleepers(count: u64) -> World {
    let (land, wilds) = (game("continent"), Scene::square(count, 20_000, 1));
    World::new(game("planet").config().unwrap(), move |step, batch| {
        batch.extend(land.commands(step).into_iter().map(Command::from));
        if step == 0 {
            let add =
                |(id, [x, y]): (_, [f32; 2])| _ = batch.add_with(id, [x + 11_500.0, y], thing());
            additions(wilds).for_each(add);
        }
    })
}

/// 99,000 who stand still, and may follow a star that does too. A stranger walks among them.
fn followers(view: View, follow: bool) -> World {
    const STRANGER: u64 = 1;
    let scene = Scene::square(99_000, harness::scene("open").side, 0);
    World::new(config(scene), move |step, batch| {
        let place = [4_000.0 + (step % 1_000) as f32, 4_000.0];
        if step > 0 {
            batch.move_to(STRANGER, place);
            return;
        }
        batch.add_with(STAR, [50.0, 50.0], thing()).add_with(STRANGER, place, thing());
        play_as(scene, step, batch, |_| Properties::new().with_view(view));
        additions(scene).filter(|_| follow).for_each(|(id, _)| _ = batch.follow(id, STAR));
    })
}

/// 20,000 who walk, and 1,000 landmarks that may be world beacons.
fn landmarks(has_moves: bool, beacon: Option<Beacon>) -> World {
    let (scene, landmarks) = (Scene::square(20_000, 3_600, 0), Scene::square(1_000, 3_600, 1));
    World::new(config(scene).with_report_moves(has_moves), move |step, batch| {
        play_as(scene, step, batch, |_| Properties::new().with_view(View::Radius(RADIUS)));
        if step == 0 {
            play_as(landmarks, step, batch, |_| thing().with_beacon(beacon));
        }
    })
}

fn compare(name: &str, what: &str, goal: &str, mut worlds: [World; 2]) {
    worlds.iter_mut().for_each(|world| (0..WARM_UP_STEPS).for_each(|_| _ = world.step()));
    let [first, second] = &mut worlds;
    let times = paired(ROUNDS, first, second);
    let [first_ms, ms, ratio] = [times.first_ms, times.second_ms, times.ratio].map(figure);
    println!("| {name} | {what} | {first_ms} | {ms} | {ratio}× | {goal} |");
}

fn run(name: &str) {
    match name {
        "still" => {
            for (count, who, goal) in [(0, "nobody moves", "0.03×"), (100, "only 100 move", "")] {
                let worlds = [World::of(game("continent")), with_walkers(count)];
                compare(name, &format!("`continent`: {who}"), goal, worlds);
            }
        }
        "sleepers" => {
            let what = "`continent`: a million monsters sleep far from it";
            compare(name, what, "1.1×", [0, 1_000_000].map(sleepers));
        }
        "follows" => {
            for (label, view) in harness::VIEWS {
                let what = format!("99,000 stand still while one walks, {label}: all follow one");
                compare(name, &what, "1×", [false, true].map(|follow| followers(view, follow)));
            }
        }
        "beacons" => {
            for (has_moves, label) in [(false, ""), (true, ", with moves")] {
                let what = format!("20,000 walk{label}: 1,000 landmarks are world beacons");
                let worlds = [None, Some(Beacon::World)].map(|it| landmarks(has_moves, it));
                compare(name, &what, "1×", worlds);
            }
        }
        _ => unreachable!("{name} is not among the names"),
    }
}

fn main() {
    let names = chosen(&NAMES);
    println!("Median tick in ms, and the time with the change over that without.\n");
    println!("| Pair | World: change | Without, ms | With, ms | Ratio | Goal |");
    println!("|---|---|--:|--:|--:|--:|");
    names.into_iter().for_each(run);
}
