//! How often a tick of a whole game allocates. `twists` measures how even ticks are.
//!
//! Words after `--` choose games: `cargo bench --bench steady -- continent`.

#[path = "games/contestant.rs"]
mod contestant;
mod harness;

use contestant::{Contestant, Ours};
use harness::{
    Ticker, chosen,
    game::{GAMES, Game},
    median,
    tally::Tally,
    world::game,
};
use ninegrid::{BlockingEngine, InlineEngine};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::alloc::System;

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const WARM_UP_STEPS: u64 = 60;
const STEPS: u64 = 100;

/// With the allocations that were made meanwhile, on any thread.
fn counted<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let (region, result) = (Region::new(HEAP), work());
    let change = region.change();
    (result, (change.allocations + change.reallocations) as f64)
}

/// `finish` waits for the upkeep that follows a tick. Its own allocations don't count.
fn measure<E: Ticker>(label: &str, game: Game, finish: impl Fn(&E)) {
    let (mut ours, mut tally) = (Ours::new(&game), Tally::default());
    let of_finish = median(&[(); 9].map(|()| counted(|| finish(&ours.engine)).1));
    let play = |step| {
        let commands = game.commands(step);
        counted(|| (ours.play(step, &commands, &mut tally), finish(&ours.engine))).1 - of_finish
    };
    let counts: Vec<_> = (0..WARM_UP_STEPS + STEPS).map(play).collect();
    println!("| {label} | {} |", median(&counts[WARM_UP_STEPS as usize..]));
}

fn main() {
    let names = chosen(&GAMES);
    println!("| Game | Allocations in the median tick |");
    println!("|---|--:|");
    for name in names {
        if name == "arena" {
            measure("arena, inline", game(name), |_: &InlineEngine| {});
        }
        measure(name, game(name), |engine: &BlockingEngine| drop(engine.stats().unwrap()));
    }
}
