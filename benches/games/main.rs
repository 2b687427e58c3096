//! The whole games on ninegrid and on two baselines, checking that their events agree.
//!
//! Words after `--` choose games: `cargo bench --bench games -- continent battle`.

mod contestant;
mod direct;
#[path = "../harness/mod.rs"]
mod harness;
#[cfg(target_arch = "x86_64")]
mod lists;
mod table;

use contestant::{Contestant, Ours};
use harness::{
    Paired, chosen, figure,
    game::{GAMES, Game},
    median,
    tally::Tally,
};

const ROUNDS: u64 = 21;

/// A contestant, and what it has done so far.
struct Entry {
    name: &'static str,
    contestant: Box<dyn Contestant>,
    tally: Tally,
    /// The median of each round.
    ms: Vec<f64>,
}

impl Entry {
    fn new(name: &'static str, contestant: impl Contestant + 'static) -> Self {
        Self { name, contestant: Box::new(contestant), tally: Tally::default(), ms: Vec::new() }
    }
}

fn entries(game: &Game) -> Vec<Entry> {
    let always = [
        Entry::new("ninegrid", <Ours>::new(game)),
        Entry::new("direct", direct::Direct::new(game)),
    ];
    #[cfg(target_arch = "x86_64")]
    let lists = lists::Lists::new(game).map(|lists| Entry::new("lists", lists));
    #[cfg(not(target_arch = "x86_64"))]
    let lists = None;
    always.into_iter().chain(lists).collect()
}

/// All play the same steps in turn, so that the machine's moods and the game's hit them alike.
fn play(name: &str) -> Vec<Entry> {
    let game = Game::named(name, 0).expect("a whole game");
    let (mut entries, everyone) = (entries(&game), game.commands(0));
    for Entry { contestant, tally, .. } in &mut entries {
        contestant.play(0, &everyone, tally);
    }
    // Several steps in a row give a world that fits the caches its warm ticks.
    let steps_per_round = if game.entities() > 500_000 { 1 } else { 5 };
    for round in 0..ROUNDS {
        let steps = round * steps_per_round + 1..=(round + 1) * steps_per_round;
        let steps: Vec<_> = steps.map(|step| (step, game.commands(step))).collect();
        for Entry { contestant, tally, ms, .. } in &mut entries {
            let times =
                steps.iter().map(|(step, commands)| contestant.play(*step, commands, tally));
            ms.push(median(&times.collect::<Vec<_>>()));
        }
        for Entry { name: baseline, tally, .. } in &entries[1..] {
            assert_eq!(entries[0].tally, *tally, "ninegrid and {baseline} disagree on {name}");
        }
    }
    entries
}

fn main() {
    let (games, mut lacks_lists) = (chosen(&GAMES), false);
    println!("Median tick in ms, and in brackets its ratio to ninegrid's in paired runs.\n");
    println!("| Game | ninegrid | direct | lists |\n|---|--:|--:|--:|");
    for game in games {
        let entries = play(game);
        let [direct, lists] = [1, 2].map(|index| {
            let times = Paired::of(&entries[0].ms, &entries.get(index)?.ms);
            Some(format!("{} ({}×)", figure(times.second_ms), figure(times.ratio)))
        });
        lacks_lists |= lists.is_none();
        let [direct, lists] = [direct, lists].map(Option::unwrap_or_default);
        println!("| {game} | {} | {direct} | {lists} |", figure(median(&entries[0].ms)));
    }
    if lacks_lists {
        println!("\n`lists` was skipped: it needs AVX2 and BMI2, which this processor lacks.");
    }
}
