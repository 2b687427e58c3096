//! How even the ticks of a whole game are, and how much they allocate.
//!
//! Words after `--` choose games: `cargo bench --bench steady -- continent`.

#[path = "games/contestant.rs"]
mod contestant;
mod harness;

use contestant::{Contestant, Ours};
use harness::{
    Ticker, chosen, figure,
    game::{GAMES, Game},
    median, quantile,
    tally::Tally,
    world::game,
};
use ninegrid::{BlockingEngine, InlineEngine};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::alloc::System;

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const WARM_UP_STEPS: u64 = 60;
/// More than lie between two renumberings of a band.
const STEPS: u64 = 400;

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
        let ((ms, ()), count) =
            counted(|| (ours.play(step, &commands, &mut tally), finish(&ours.engine)));
        (ms, count - of_finish)
    };
    let (times, counts): (Vec<_>, Vec<_>) = (0..WARM_UP_STEPS + STEPS).map(play).unzip();
    let [times, counts] = [&times, &counts].map(|all| &all[WARM_UP_STEPS as usize..]);
    let [p99, slowest] = [0.99, 1.0].map(|it| figure(quantile(times, it) / median(times)));
    let (ms, count) = (figure(median(times)), median(counts));
    println!("| {label} | {ms} | {p99}× | {slowest}× | {count} |");
}

fn main() {
    let names = chosen(&GAMES);
    println!("| Game | Median, ms | 99th percentile | Slowest | Allocations in the median tick |");
    println!("|---|--:|--:|--:|--:|");
    for name in names {
        if name == "arena" {
            measure("arena, inline", game(name), |_: &InlineEngine| {});
        }
        measure(name, game(name), |engine: &BlockingEngine| drop(engine.stats().unwrap()));
    }
}
