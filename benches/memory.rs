//! The engine's live heap and its allocations, by a counting allocator.
//!
//! `cargo bench --bench memory -- soak` plays `churn` for ten minutes instead.

mod harness;

use harness::{Host, Player, VIEWS, is_wanted};
use ninegrid::{Batch, Gid, Query};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use std::{alloc::System, time::Instant};

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn live_bytes() -> f64 {
    let stats = HEAP.stats();
    stats.bytes_allocated as f64 - stats.bytes_deallocated as f64
}

/// Without the batch, which is the caller's, and once every band has answered and so is idle.
fn engine_bytes(host: &mut Host, before: f64) -> f64 {
    host.batch = Batch::new();
    let cells_x = host.engine.grid().cells_x();
    let every_row = (0..host.engine.grid().cells_y()).map(|row| Query::cell(Gid(row * cells_x)));
    drop(host.engine.query_batch(every_row).unwrap());
    live_bytes() - before
}

fn footprint() {
    println!(
        "| Scene | View | Bytes an entity after 20 ticks | Allocations in a steady tick | Megabytes after all have left |"
    );
    println!("|---|---|--:|--:|--:|");
    for name in ["open", "million"] {
        for (view_name, view) in
            VIEWS.into_iter().filter(|(view_name, _)| is_wanted(&[name, view_name]))
        {
            let (scene, before) = (harness::scene(name), live_bytes());
            let mut host = Host::new(scene, view, harness::config(scene));
            (0..20).for_each(|_| _ = host.step());
            let bytes =
                engine_bytes(&mut host, before) / host.engine.stats().unwrap().entities as f64;
            let allocations = |_| {
                let commands = scene.commands(host.steps);
                host.steps += 1;
                let count = || HEAP.stats().allocations + HEAP.stats().reallocations;
                let before = count();
                host.run(&commands);
                (count() - before) as f64
            };
            let allocations = harness::median(&(0..21).map(allocations).collect::<Vec<_>>());
            for id in host.engine.dump().unwrap().cells.into_iter().flat_map(|cell| cell.members) {
                host.batch.remove(id);
            }
            (0..4).for_each(|_| _ = host.run(&[]));
            let left = engine_bytes(&mut host, before) / 1e6;
            println!("| {name} | {view_name} | {bytes:.0} | {allocations} | {left:.1} |");
            host.engine.shutdown().unwrap();
        }
    }
}

/// Both views in turn, in one process.
fn soak() {
    let (scene, before, started) = (harness::scene("churn"), live_bytes(), Instant::now());
    let mut hosts = VIEWS.map(|(_, view)| Host::new(scene, view, harness::config(scene)));
    println!("| Minute | Ticks of each view | Live megabytes |\n|--:|--:|--:|");
    for minute in 1..=10 {
        while started.elapsed().as_secs() < 60 * minute {
            hosts.iter_mut().for_each(|host| _ = host.step());
        }
        println!("| {minute} | {} | {:.1} |", hosts[0].steps, (live_bytes() - before) / 1e6);
    }
}

fn main() {
    if std::env::args().any(|word| word == "soak") { soak() } else { footprint() }
}
