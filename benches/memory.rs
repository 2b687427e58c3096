//! The engine's live heap after 20 ticks, by a counting allocator.
//!
//! `cargo bench --bench memory -- soak` plays 100,000 ticks of churn instead.

mod harness;

use harness::{
    Host, Player, VIEWS, figure,
    game::GAMES,
    is_wanted,
    world::{World, game, script_of},
};
use ninegrid::{Batch, BlockingEngine};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use std::{alloc::System, thread, time::Duration};

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn live_bytes() -> f64 {
    let stats = HEAP.stats();
    stats.bytes_allocated as f64 - stats.bytes_deallocated as f64
}

/// Once the bands have done their upkeep. A query would wait for that, but might have them build an index.
fn bytes_since(before: f64, engine: &BlockingEngine) -> f64 {
    drop(engine.stats().unwrap());
    thread::sleep(Duration::from_secs(2));
    live_bytes() - before
}

/// Without the batch, which is the caller's.
fn engine_bytes(host: &mut Host, before: f64) -> f64 {
    host.batch = Batch::new();
    bytes_since(before, &host.engine)
}

fn whole_games() {
    println!("| Game | Bands | Visible pairs an entity | Bytes an entity | Less 8 a pair |");
    println!("|---|--:|--:|--:|--:|");
    for name in GAMES.into_iter().filter(|name| is_wanted(&[name])) {
        for bands in [2, 32] {
            let (config, before) = (game(name).config().unwrap().with_bands(bands), live_bytes());
            let (bands, mut world) = (config.bands(), World::new(config, script_of(game(name))));
            (0..20).for_each(|_| _ = world.step());
            world.batch = Batch::new();
            let entities = game(name).entities() as f64;
            let bytes = bytes_since(before, &world.engine) / entities;
            let pairs = world.engine.picture().unwrap().enters() as f64 / entities;
            let figures = [pairs, bytes, bytes - 8.0 * pairs].map(figure).join(" | ");
            println!("| {name} | {bands} | {figures} |");
            world.engine.shutdown().unwrap();
        }
    }
}

fn bare_scenes() {
    println!("\n| Scene | View | Bytes an entity | Megabytes after all have left |");
    println!("|---|---|--:|--:|");
    for name in ["open", "million"] {
        for (view_name, view) in
            VIEWS.into_iter().filter(|(view_name, _)| is_wanted(&[name, view_name]))
        {
            let (scene, before) = (harness::scene(name), live_bytes());
            let mut host = Host::new(scene, view, harness::config(scene));
            (0..20).for_each(|_| _ = host.step());
            let bytes =
                engine_bytes(&mut host, before) / host.engine.stats().unwrap().entities as f64;
            for id in host.engine.dump().unwrap().cells.into_iter().flat_map(|cell| cell.members) {
                host.batch.remove(id);
            }
            (0..4).for_each(|_| _ = host.run(&[]));
            let left = engine_bytes(&mut host, before) / 1e6;
            println!("| {name} | {view_name} | {bytes:.0} | {left:.1} |");
            host.engine.shutdown().unwrap();
        }
    }
}

/// A fiftieth of `continent`, whose players keep being replaced.
fn soak() {
    let before = live_bytes();
    let mut world = World::of(game("continent").with_entities(2_000));
    println!("| Ticks | Live megabytes |\n|--:|--:|");
    for tick in 1..=100_000 {
        world.step();
        if tick == 1_000 || tick % 20_000 == 0 {
            println!("| {tick} | {} |", figure(bytes_since(before, &world.engine) / 1e6));
        }
    }
}

fn main() {
    if std::env::args().any(|word| word == "soak") {
        return soak();
    }
    whole_games();
    bare_scenes();
}
