//! Work in flight is bounded.

use crate::support::{Stall, config, poll_once, start, tick};
use ninegrid::{Batch, Error, Reason, limits::MAX_WAITING_REJECTIONS};
use std::pin::pin;

fn adds(ids: std::ops::Range<u64>) -> Batch {
    let mut batch = Batch::new();
    ids.for_each(|id| _ = batch.add(id, [5.0, 5.0]));
    batch
}

#[test]
fn a_full_queue_refuses_or_holds_a_producer_and_loses_nothing() {
    let engine = start(config().with_queue_capacity(1000));
    let stall = Stall::new(&engine);
    let mut accepted = 0;
    let mut refused = loop {
        let mut batch = adds(accepted..accepted + 100);
        match engine.try_submit(&mut batch) {
            Ok(()) => accepted += 100,
            Err(Error::Full) => break batch,
            Err(other) => panic!("{other}"),
        }
    };
    assert_eq!((accepted, refused.len()), (1000, 100));
    assert!(poll_once(pin!(engine.as_async().submit(&mut refused))).is_none());
    assert_eq!(refused.len(), 100);

    drop(stall);
    engine.submit(&mut refused).unwrap();
    assert_eq!(engine.stats().unwrap().entities, 1100);
}

#[test]
fn a_batch_larger_than_the_queue_still_goes_through() {
    let engine = start(config().with_queue_capacity(1));
    assert!(engine.apply(&mut adds(0..500)).unwrap().is_empty());
    assert_eq!(engine.stats().unwrap().entities, 500);
}

#[test]
fn a_call_that_does_not_wait_gets_its_rejections_with_the_next_tick() {
    let engine = start(config());
    engine.submit(Batch::new().add(1, [5.0, 5.0]).remove(7)).unwrap();
    let first = engine.tick(Batch::new().add(1, [5.0, 5.0])).unwrap();
    let rejected: Vec<_> =
        first.rejected().iter().map(|r| (r.index, r.id, r.rejection.reason())).collect();
    assert_eq!(rejected, [(1, 7, Reason::UnknownEntity), (0, 1, Reason::DuplicateEntity)]);
    assert!(tick(&engine).rejected().is_empty());
}

#[test]
fn rejections_past_the_bound_are_counted() {
    let (engine, mut batch) = (start(config()), Batch::new());
    (0..MAX_WAITING_REJECTIONS as u64 + 5).for_each(|id| _ = batch.move_to(id, [5.0, 5.0]));
    engine.submit(&mut batch).unwrap();
    let tick = tick(&engine);
    assert_eq!((tick.rejected().len(), tick.unlisted_rejections()), (MAX_WAITING_REJECTIONS, 5));
}
