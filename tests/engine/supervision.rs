//! Faults that are mended, and those that end the engine.

use crate::{
    sabotage::{Saboteur, die, on_coordinator},
    support::{Stall, config, start, tick},
};
use ninegrid::{Batch, Error, Query, RecvError};
use std::thread;

#[test]
fn a_band_that_panics_is_rebuilt_and_counted() {
    let saboteur = Saboteur::new();
    let engine = start(saboteur.mark(config()));
    saboteur.kill_band(1, 3);
    assert_eq!(
        engine.tick(Batch::new().add(1, [5.0, 499.0]).add(2, [5.0, 501.0])).unwrap().enters(),
        2
    );
    assert_eq!(*engine.query(Query::visible_to(1)).unwrap(), [2]);
    assert_eq!(engine.stats().unwrap().band_restarts, 3);
}

#[test]
fn a_band_that_keeps_failing_ends_the_engine_with_an_error_to_everyone() {
    let saboteur = Saboteur::new();
    let engine = start(saboteur.mark(config()));
    let mut subscription = engine.subscribe(1).unwrap();
    saboteur.kill_band(1, 4);
    let ticked = engine.tick(&mut Batch::new()).unwrap_err();
    let Err(RecvError::Ended(told)) = subscription.recv_blocking() else {
        panic!("the engine went on")
    };
    for error in [ticked, told, engine.get(1).unwrap_err(), engine.shutdown().unwrap_err()] {
        assert_eq!(error.to_string(), "the engine failed: band 1 failed 4 times in a row");
    }
}

#[test]
fn a_dead_coordinator_fails_queued_waiting_and_later_calls() {
    let engine = start(config().with_queue_capacity(256));
    let stall = Stall::then(&engine, die);
    thread::scope(|scope| {
        let callers: Vec<_> =
            (0..8).map(|_| scope.spawn(|| engine.tick(&mut Batch::new()))).collect();
        drop(stall);
        for caller in callers {
            assert!(matches!(caller.join().unwrap(), Err(Error::Failed { .. })));
        }
    });
    assert!(matches!(engine.try_submit(&mut Batch::new()), Err(Error::Failed { .. })));
    assert_eq!(
        engine.shutdown().unwrap_err().to_string(),
        "the engine failed: the coordinator panicked"
    );
}

#[test]
fn one_engines_end_leaves_another_alone() {
    let (doomed, other) = (start(config()), start(config()));
    other.add(1, [5.0, 5.0]).unwrap();
    on_coordinator(&doomed, die);
    doomed.shutdown().unwrap_err();
    other.add(2, [5.0, 5.0]).unwrap();
    assert_eq!(tick(&other).enters(), 2);
}
