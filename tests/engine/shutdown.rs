//! Shutting down finishes what was accepted.

use crate::{
    sabotage::Saboteur,
    support::{Stall, config, poll_once, start},
};
use ninegrid::{Batch, BlockingEngine, Error, Properties, RecvError, View};
use std::pin::pin;

#[tokio::test]
async fn accepted_calls_finish_and_later_ones_are_refused() {
    let (blocking, mut batch) = (start(config()), Batch::new());
    let (engine, stall) = (blocking.as_async(), Stall::new(&blocking));
    engine.try_submit(Batch::new().add(1, [5.0, 5.0]).add(2, [6.0, 6.0])).unwrap();
    let (mut tick, mut shutdown) = (pin!(engine.tick(&mut batch)), pin!(engine.shutdown()));
    assert!(poll_once(tick.as_mut()).is_none() && poll_once(shutdown.as_mut()).is_none());

    let mut late = Batch::new();
    assert!(matches!(engine.apply(late.remove(1)).await, Err(Error::Stopped)));
    assert_eq!(late.len(), 1);
    drop(stall);
    shutdown.await.unwrap();
    assert_eq!(tick.await.unwrap().enters(), 2);
    engine.shutdown().await.unwrap();
}

#[test]
fn dropping_the_last_handle_ends_the_engine() {
    let engine = start(config());
    let mut subscription = engine.subscribe(4).unwrap();
    engine.clone().tick(&mut Batch::new()).unwrap();
    drop(engine);
    assert_eq!(subscription.recv_blocking().unwrap().number(), 1);
    assert!(matches!(subscription.recv_blocking(), Err(RecvError::Ended(Error::Stopped))));
}

/// Shuts down while a tick of `batch` still waits, and gives its enters.
async fn last_tick(blocking: BlockingEngine, mut batch: Batch) -> u64 {
    let (engine, stall) = (blocking.as_async(), Stall::new(&blocking));
    let (mut tick, mut shutdown) = (pin!(engine.tick(&mut batch)), pin!(engine.shutdown()));
    assert!(poll_once(tick.as_mut()).is_none() && poll_once(shutdown.as_mut()).is_none());
    drop(stall);
    shutdown.await.unwrap();
    tick.await.unwrap().enters()
}

#[tokio::test]
async fn a_band_that_fails_during_a_shutdown_is_rebuilt() {
    let saboteur = Saboteur::new();
    let (engine, mut batch) = (start(saboteur.mark(config())), Batch::new());
    saboteur.kill_band(0, 1);
    batch.add(1, [5.0, 5.0]).add(2, [6.0, 6.0]);
    assert_eq!(last_tick(engine, batch).await, 2);
}

/// A world that empties gives its memory back, by starting new bands.
#[tokio::test]
async fn a_large_world_can_empty_in_its_last_tick() {
    let (engine, mut batch) = (start(config()), Batch::new());
    let npc = Properties::new().with_view(View::None);
    (0..10_000).for_each(|id| _ = batch.add_with(id, [5.0, 5.0], npc));
    engine.tick(&mut batch).unwrap();
    (0..10_000).for_each(|id| _ = batch.remove(id));
    assert_eq!(last_tick(engine, batch).await, 0);
}
