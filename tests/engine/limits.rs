//! The largest worlds work, and past the limits comes a clear refusal.

use crate::{
    oracle::sorted,
    support::{config, start, tick},
};
use ninegrid::{
    Batch, BlockingEngine, Config, Error, Gid, Grid, Properties, Query, Reason, Tier, Update, View,
    limits::{DEFERRED_PAIR_WEIGHT, MAX_BATCH_LEN, MAX_PAIRS},
};

#[test]
fn a_hundred_thousand_on_one_spot_are_refused_by_cell_and_stay_pending() {
    let (engine, mut batch) = (start(config().with_max_events_per_tick(1_000_000)), Batch::new());
    (0..100_000)
        .for_each(|id| _ = batch.add_with(id, [250.0, 750.0], Properties::new().with_space(4)));
    let error = engine.tick(batch.remove(1 << 40)).unwrap_err();
    assert!(
        matches!(error, Error::TooManyEvents { gid: Gid(72), space: 4, entities: 100_000, .. }),
        "{error}"
    );
    assert!(error.to_string().contains("gid 72"));

    (2..100_000).for_each(|id| _ = batch.set(id, Update::new().with_view(View::None)));
    let next = engine.tick(&mut batch).unwrap();
    assert_eq!((next.number(), next.enters(), next.rejected().len()), (1, 2 * 99_999, 1));
}

/// Adds `count` watchers on one spot of cell 72 in space 4.
fn radius_crowd(count: u64) -> Batch {
    let (mut batch, watcher) = (Batch::new(), Properties::new().with_view(View::Radius(10.0)));
    (0..count).for_each(|id| _ = batch.add_with(id, [250.0, 750.0], watcher.with_space(4)));
    batch
}

#[test]
fn too_many_pairs_are_refused_by_cell_and_get_through_under_limits() {
    let (engine, mut batch) = (start(config().with_max_pairs(1000)), radius_crowd(100));
    let error = engine.tick(&mut batch).unwrap_err();
    assert!(
        matches!(
            error,
            Error::TooManyPairs { limit: 1000, gid: Gid(72), space: 4, entities: 100, .. }
        ),
        "{error}"
    );
    (0..100).for_each(|id| _ = batch.set(id, Update::new().with_limit(10)));
    let next = engine.tick(&mut batch).unwrap();
    assert_eq!((next.number(), next.enters()), (1, 1000));
}

#[test]
fn a_pair_that_waits_counts_for_more() {
    let pairs = 20 * 19;
    for (max_pairs, fits) in [(pairs, false), (pairs * (DEFERRED_PAIR_WEIGHT + 1), true)] {
        let (engine, mut batch) = (start(config().with_max_pairs(max_pairs)), radius_crowd(20));
        (0..20).for_each(|id| _ = batch.set(id, Update::new().with_enter_budget(0)));
        match engine.tick(&mut batch) {
            Ok(tick) if fits => assert_eq!(tick.enter_waits().waiting, pairs),
            Err(Error::TooManyPairs { .. }) if !fits => {}
            other => panic!("max_pairs = {max_pairs} gave {other:?}"),
        }
    }
}

#[test]
fn what_scouts_lend_has_the_same_limit_on_any_number_of_bands() {
    // Each of 20 scouts lends a group of its own all 20, itself included.
    let needed = 20 * 20 * ninegrid::limits::LOAN_WEIGHT;
    for (bands, max_pairs) in [1, 5].into_iter().flat_map(|it| [(it, needed - 1), (it, needed)]) {
        let engine = start(config().with_bands(bands).with_max_pairs(max_pairs));
        let mut batch = radius_crowd(20);
        (0..20).for_each(|id| _ = batch.join(id, id, ninegrid::Roles::new().with_scouts(true)));
        if max_pairs < needed {
            assert!(matches!(engine.tick(&mut batch), Err(Error::TooManyPairs { .. })));
            batch.part(0, 0);
        }
        assert_eq!(engine.tick(&mut batch).unwrap().enters(), 20 * 19);
    }
}

#[test]
fn a_world_with_too_many_pairs_goes_on_while_it_gains_none() {
    let roomy = start(config());
    roomy.tick(&mut radius_crowd(100)).unwrap();
    let snapshot = roomy.snapshot().unwrap();
    let engine = BlockingEngine::restore(config().with_max_pairs(1000), snapshot).unwrap();
    assert_eq!(engine.tick(Batch::new().remove(99)).unwrap().leaves(), 2 * 99);
    let refused = engine.tick(Batch::new().add_with(99, Gid(72), Properties::new().with_space(4)));
    assert!(matches!(refused, Err(Error::TooManyPairs { .. })), "{refused:?}");
}

/// With room for four enters a tick: three watchers in one cell, who all see each other.
fn trio() -> BlockingEngine {
    let engine = start(config().with_max_events_per_tick(4));
    engine.tick(Batch::new().add(1, Gid(0)).add(2, Gid(0))).unwrap();
    engine.tick(Batch::new().add(3, Gid(0))).unwrap();
    engine
}

#[test]
fn leaves_get_out_however_many_they_are() {
    assert_eq!(trio().tick(Batch::new().remove(1).remove(2).remove(3)).unwrap().leaves(), 6);

    let engine = start(config().with_max_events_per_tick(4));
    let beacon = Properties::new().with_view(View::None).with_beacon(ninegrid::Beacon::World);
    engine.add_with(9, Gid(99), beacon).unwrap();
    (0..5).for_each(|id| _ = engine.tick(Batch::new().add(id, Gid(2 * id as u32))).unwrap());
    assert_eq!(engine.tick(Batch::new().remove(9)).unwrap().leaves(), 5);
}

#[test]
fn too_many_refreshes_get_through_once_some_views_are_off() {
    let engine = trio();
    let refused = engine.tick(Batch::new().refresh(1).refresh(2).refresh(3));
    assert!(matches!(refused, Err(Error::TooManyEvents { .. })));
    let next = engine.tick(Batch::new().set(3, Update::new().with_view(View::None))).unwrap();
    assert_eq!((next.leaves(), next.enters()), (6, 4));
    let last = engine.tick(Batch::new().set(3, Update::new().with_view(View::Cells(1)))).unwrap();
    assert_eq!(last.enters(), 2);
}

#[test]
#[ignore = "needs 4 GB of memory"]
fn a_crowd_that_came_over_many_ticks_can_go_in_one() {
    let (engine, mut batch) = (start(config()), Batch::new());
    for first in (0..15_000).step_by(1000) {
        (first..first + 1000).for_each(|id| _ = batch.add(id, Gid(0)));
        engine.tick(&mut batch).unwrap();
    }
    (0..15_000).for_each(|id| _ = batch.remove(id));
    assert_eq!(engine.tick(&mut batch).unwrap().leaves(), 15_000 * 14_999);
}

#[test]
fn a_full_world_rejects_adds_until_there_is_room() {
    let engine = start(config().with_max_entities(1));
    let rejected =
        engine.apply(Batch::new().add(1, Gid(0)).add(2, Gid(0)).remove(1).add(2, Gid(0))).unwrap();
    assert_eq!(
        rejected.iter().map(|r| (r.index, r.rejection.reason())).collect::<Vec<_>>(),
        [(1, Reason::TooManyEntities)]
    );
}

#[test]
fn an_oversized_batch_is_refused_whole() {
    let (engine, mut batch) = (start(config()), Batch::new());
    (0..=MAX_BATCH_LEN).for_each(|_| _ = batch.move_to(1, [5.0, 5.0]));
    assert!(matches!(engine.tick(&mut batch), Err(Error::BatchTooLarge)));
    assert_eq!((batch.len(), tick(&engine).number()), (MAX_BATCH_LEN + 1, 1));
    let too_many = std::iter::repeat_n(Query::cell(Gid(0)), MAX_BATCH_LEN + 1);
    assert!(matches!(engine.query_batch(too_many), Err(Error::BatchTooLarge)));
}

#[test]
fn oversized_answers_are_refused() {
    let engine = start(config().with_max_events_per_tick(10));
    (0..4).for_each(|id| engine.add(id, Gid(0)).unwrap());
    let circles = |count| engine.query_batch(vec![Query::circle([50.0, 50.0], 1.0); count]);
    assert!(
        circles(2).is_ok() && matches!(circles(3), Err(Error::AnswerTooLarge { limit: 10, .. }))
    );
}

#[test]
fn the_largest_grid_works() {
    let engine = start(
        Config::new(Grid::new(0.0..16384.0, 16384, 0.0..16384.0, 16384).unwrap()).with_bands(3),
    );
    let last = Gid(ninegrid::limits::MAX_CELLS - 1);
    assert_eq!(
        engine.tick(Batch::new().add(1, last).add(2, last).add(3, Gid(0))).unwrap().enters(),
        2
    );
    assert_eq!(*engine.query(Query::nearest([0.0, 0.0], 2)).unwrap(), [3, 1]);
    assert_eq!(sorted(engine.nine_grid_at(last).unwrap().into_vec()), [1, 2]);
}

#[test]
#[ignore = "needs 4 GB of memory"]
fn ten_million_entities_in_sixteen_million_cells() {
    let (engine, mut batch) = (
        start(Config::new(Grid::new(0.0..4096.0, 4096, 0.0..4096.0, 4096).unwrap())),
        Batch::new(),
    );
    (0..10_000_000).for_each(|id| {
        _ = batch.add_with(id, Gid(id as u32 / 2), Properties::new().with_view(View::Cells(0)))
    });
    assert_eq!(engine.tick(&mut batch).unwrap().enters(), 10_000_000);
    assert_eq!(engine.tick(batch.remove(9_999_999)).unwrap().leaves(), 2);
}

#[test]
fn a_world_that_shrinks_after_a_burst_keeps_its_margins_follows_and_watchers() {
    let engine = start(config().with_radius_margin(5.0).with_report_watched(true));
    let (mut batch, hidden) = (Batch::new(), Properties::new().with_view(View::None).with_space(1));
    (10..20_000).for_each(|id| _ = batch.add_with(id, Gid(id as u32 % 100), hidden));
    batch.add_with(1, [100.0, 495.0], Properties::new().with_view(View::Radius(10.0)));
    batch
        .add_with(2, [100.0, 504.0], hidden.with_space(0))
        .add_with(3, Gid(99), hidden)
        .follow(1, 3);
    assert_eq!(engine.tick(&mut batch).unwrap().enters(), 2);
    (10..20_000).for_each(|id| _ = batch.remove(id));
    assert_eq!(engine.tick(batch.move_to(2, [100.0, 508.0])).unwrap().leaves(), 0);

    assert_eq!(sorted(engine.query(Query::visible_to(1)).unwrap().into_vec()), [2, 3]);
    let last = engine.tick(batch.move_to(2, [100.0, 511.0]).remove(3)).unwrap();
    assert_eq!((last.leaves(), sorted(last.unwatched().to_vec())), (2, vec![2, 3]));
}

#[test]
#[cfg(not(feature = "nats"))]
fn a_nats_table_is_refused_with_the_reason() {
    let error = Config::from_toml(include_str!("../../config/nats.toml")).unwrap_err();
    assert!(error.to_string().contains("with the cargo feature `nats`"), "{error}");
}

#[test]
fn impossible_settings_name_their_key() {
    for (config, key) in [
        (config().with_cell_margin(50.0), "cell_margin"),
        (config().with_cell_margin(f32::NAN), "cell_margin"),
        (config().with_radius_margin(-1.0), "radius_margin"),
        (config().with_radius_margin(100.1), "radius_margin"),
        (config().with_tiers([Tier::new(f32::NAN, 2)]), "beyond"),
        (config().with_tiers([Tier::new(5.0, 2), Tier::new(5.0, 4)]), "beyond"),
        (config().with_tiers([Tier::new(5.0, 3)]), "every"),
        (config().with_tiers([Tier::new(5.0, 0)]), "every"),
        (config().with_bands(0), "bands"),
        (config().with_bands(usize::MAX), "bands"),
        (config().with_max_entities(usize::MAX), "max_entities"),
        (config().with_max_events_per_tick(0), "max_events_per_tick"),
        (config().with_max_pairs(0), "max_pairs"),
        (config().with_max_pairs(MAX_PAIRS + 1), "max_pairs"),
        (config().with_queue_capacity(0), "queue_capacity"),
    ] {
        let error = BlockingEngine::start(config).unwrap_err();
        assert!(matches!(error, Error::Config(_)) && error.to_string().contains(key), "{error}");
    }
}
