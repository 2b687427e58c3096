//! Dropped futures, and blocking calls where they don't belong.

use crate::support::{Stall, abandon_tick, config, poll_once, start, tick};
use ninegrid::{Batch, BlockingEngine, Snapshot};
use std::pin::pin;

fn two_neighbours() -> Batch {
    Batch::new().add(1, [5.0, 5.0]).add(2, [6.0, 6.0]).remove(3).clone()
}

#[test]
fn a_tick_dropped_before_it_begins_applies_its_batch_and_never_happens() {
    let (engine, mut batch) = (start(config()), two_neighbours());
    let stall = Stall::new(&engine);
    assert!(poll_once(pin!(engine.as_async().tick(&mut batch))).is_none());
    assert!(batch.is_empty());
    drop(stall);
    let next = tick(&engine);
    assert_eq!((next.number(), next.enters(), next.rejected().len()), (1, 2, 1));
}

#[test]
fn a_tick_dropped_after_it_ran_goes_to_the_next_caller() {
    let engine = start(config());
    abandon_tick(&engine, two_neighbours());
    let first = engine.tick(Batch::new().remove(2)).unwrap();
    assert_eq!(
        (first.number(), first.enters(), first.leaves(), first.rejected().len()),
        (1, 2, 0, 1)
    );
    let second = tick(&engine);
    assert_eq!((second.number(), second.leaves()), (2, 2));
}

#[test]
fn a_snapshot_keeps_a_tick_that_nobody_has_taken() {
    let engine = start(config());
    abandon_tick(&engine, two_neighbours());
    let snapshot = Snapshot::from_bytes(&engine.snapshot().unwrap().to_bytes()).unwrap();
    let first = tick(&BlockingEngine::restore(config(), snapshot).unwrap());
    assert_eq!((first.number(), first.enters(), first.rejected().len()), (1, 2, 1));
}

#[test]
fn the_rejections_of_a_dropped_call_come_with_the_next_tick() {
    let engine = start(config());
    let stall = Stall::new(&engine);
    assert!(poll_once(pin!(engine.as_async().remove(7))).is_none());
    drop(stall);
    assert_eq!(tick(&engine).rejected()[0].id, 7);
}

#[tokio::test]
async fn the_blocking_handle_works_inside_a_runtime() {
    let engine = start(config().with_queue_capacity(1));
    // A task of this same thread waits for room, and can't run while the thread blocks.
    let (stall, waiter) = (Stall::new(&engine), engine.as_async().clone());
    let waiter = tokio::spawn(async move { waiter.add(0, [5.0, 5.0]).await });
    tokio::task::yield_now().await;
    drop(stall);
    // More calls than a task's budget allows between yields.
    (1..500).for_each(|id| engine.add(id, [5.0, 5.0]).unwrap());
    waiter.await.unwrap().unwrap();
    assert_eq!(engine.stats().unwrap().entities, 500);
    engine.shutdown().unwrap();
}
