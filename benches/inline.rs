//! Small worlds on the caller's thread.
//!
//! Words after `--` choose pairs: `cargo bench --bench inline -- arena worlds`.

#[path = "games/contestant.rs"]
mod contestant;
mod harness;
#[cfg(target_arch = "x86_64")]
#[path = "games/lists.rs"]
mod lists;
#[allow(dead_code)]
#[path = "peers/peer.rs"]
mod peer;
#[path = "peers/plain.rs"]
mod plain;
#[cfg(target_arch = "x86_64")]
#[path = "games/table.rs"]
mod table;

use contestant::{Ours, WholeGame};
use harness::{Host, Player, chosen, figure, paired, scene::Scene, world::game};
use ninegrid::{InlineEngine, View};

const NAMES: [&str; 4] = ["arena", "small", "worlds", "threads"];
const WARM_UP_STEPS: usize = 20;
const ROUNDS: usize = 101;

struct Worlds<P>(Vec<P>);

impl<P: Player> Player for Worlds<P> {
    fn step(&mut self) -> f64 {
        self.0.iter_mut().map(P::step).sum()
    }
}

fn bare(scene: Scene, view: View) -> Host<InlineEngine> {
    Host::start(scene, view, harness::config(scene))
}

fn compare(what: &str, goal: &str, mut first: impl Player, mut second: impl Player) {
    (0..WARM_UP_STEPS).for_each(|_| _ = (first.step(), second.step()));
    let times = paired(ROUNDS, &mut first, &mut second);
    let [first_ms, ms, ratio] = [times.first_ms, times.second_ms, times.ratio].map(figure);
    println!("| {what} | {first_ms} | {ms} | {ratio}× | {goal} |");
}

fn run(name: &str) {
    match name {
        "arena" =>
        {
            #[cfg(target_arch = "x86_64")]
            if let Some(lists) = lists::Lists::new(&game(name)) {
                let ours = WholeGame::new(game(name), Ours::<InlineEngine>::new(&game(name)));
                compare(
                    "`lists` : `arena` inline",
                    "0.67×",
                    WholeGame::new(game(name), lists),
                    ours,
                );
            }
        }
        "small" => {
            let scene = harness::scene(name);
            let plain = peer::Theirs::new(Box::new(plain::Plain::new(scene.side)), scene);
            compare("`plain` : `small` inline", "1×", plain, bare(scene, View::Cells(1)));
        }
        "worlds" => {
            for (label, view) in harness::VIEWS {
                // Both have 11 entities to a cell.
                let many = (0..1_000).map(|seed| bare(Scene::square(100, 300, seed), view));
                let what = format!("one world of 100,000 : 1,000 of 100, {label}");
                compare(
                    &what,
                    "2×",
                    bare(Scene::square(100_000, 9_500, 0), view),
                    Worlds(many.collect()),
                );
            }
        }
        "threads" => {
            for (label, view) in harness::VIEWS {
                for (entities, side) in
                    [(1_000, 800), (3_000, 1_400), (6_000, 2_000), (10_000, 2_600)]
                {
                    let scene = Scene::square(entities, side, 0);
                    let what = format!("inline : the default engine, {entities}, {label}");
                    compare(
                        &what,
                        "1.2×",
                        bare(scene, view),
                        Host::new(scene, view, harness::config(scene)),
                    );
                }
            }
        }
        _ => unreachable!("{name} is not among the names"),
    }
}

fn main() {
    let names = chosen(&NAMES);
    println!("Median tick in ms, and the second's time over the first's.\n");
    println!("| First : second | First, ms | Second, ms | Ratio | Goal |\n|---|--:|--:|--:|--:|");
    names.into_iter().for_each(run);
}
