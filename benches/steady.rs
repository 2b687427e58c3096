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
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use std::alloc::System;

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const WARM_UP_STEPS: u64 = 60;
/// More than lie between two renumberings of a band.
const STEPS: u64 = 400;

fn allocations() -> usize {
    HEAP.stats().allocations + HEAP.stats().reallocations
}

/// `finish` waits for the upkeep that follows a tick.
fn measure<E: Ticker>(label: &str, game: Game, finish: impl Fn(&E)) {
    let (mut ours, mut tally) = (Ours::new(&game), Tally::default());
    let play = |step| {
        let (commands, before) = (game.commands(step), allocations());
        let ms = ours.play(step, &commands, &mut tally);
        finish(&ours.engine);
        (ms, (allocations() - before) as f64)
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
