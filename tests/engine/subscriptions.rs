//! Subscribers get every tick, or are told that they didn't.

use crate::{
    oracle::Events,
    support::{config, start, tick},
};
use ninegrid::{Batch, RecvError};
use std::time::Duration;

#[test]
fn every_subscriber_gets_the_callers_ticks() {
    let engine = start(config());
    let subscriptions = [engine.subscribe(8).unwrap(), engine.subscribe(8).unwrap()];
    let ticks: Vec<_> =
        (0..5).map(|id| engine.tick(Batch::new().add(id, [5.0, 5.0])).unwrap()).collect();
    for mut subscription in subscriptions {
        for tick in &ticks {
            assert_eq!(Events::from(&subscription.recv_blocking().unwrap()), Events::from(tick));
        }
        assert!(subscription.recv_timeout(Duration::ZERO).unwrap().is_none());
    }
}

#[test]
fn a_subscriber_that_falls_behind_is_told_and_catches_up_from_the_picture() {
    let engine = start(config());
    let mut subscription = engine.subscribe(2).unwrap();
    engine.tick(Batch::new().add(1, [5.0, 5.0]).add(2, [6.0, 6.0])).unwrap();
    (0..4).for_each(|_| _ = tick(&engine));
    assert!(matches!(subscription.recv_blocking(), Err(RecvError::Lagged { missed: 3, .. })));

    engine.remove(2).unwrap();
    let picture = Events::from(&engine.picture().unwrap());
    assert_eq!(picture.number, 5);
    let seen_by = |id| picture.changes[&id].entered.iter().map(|it| (it.id, it.point));
    assert!(seen_by(1).eq([(2, Some(([6.0, 6.0].into(), 0.0)))]));
    assert!(seen_by(2).eq([(1, Some(([5.0, 5.0].into(), 0.0)))]));
    assert_eq!([(); 2].map(|()| subscription.recv_blocking().unwrap().number()), [4, 5]);
    tick(&engine);
    assert_eq!(subscription.recv_blocking().unwrap().leaves(), 2);
}
