//! The figures match what was done.

use crate::exporter::{Exporter, config};
use crate::sabotage::Saboteur;
use ninegrid::{Batch, Error, Properties, Query, Roles, Update, View};

const LOW: [f32; 2] = [50.0, 50.0];
const HIGH: [f32; 2] = [50.0, 950.0];

#[test]
fn commands_are_counted_by_kind_and_rejections_by_reason() {
    let exporter = Exporter::new();
    let engine = exporter.start(config());
    let mut batch = Batch::new();
    for id in 1..=7 {
        batch.add(id, LOW);
    }
    let repeat = |batch: &mut Batch, times, push: fn(&mut Batch) -> &mut Batch| {
        (0..times).for_each(|_| _ = push(batch));
    };
    repeat(&mut batch, 6, |batch| batch.move_to(1, [-1.0, 0.0]));
    repeat(&mut batch, 5, |batch| batch.set(1, Update::new().with_space(1)));
    repeat(&mut batch, 4, |batch| batch.remove(7));
    repeat(&mut batch, 3, |batch| batch.refresh(1));
    repeat(&mut batch, 2, |batch| batch.follow(1, 2));
    batch.join(1, 9, Roles::new()).part(1, 9).hide(1, 2).unhide(1, 2).attach(1, 2).detach(1);
    engine.apply(batch.unfollow(1, 2)).unwrap();

    let kinds = [("add", 7), ("move", 6), ("set", 5), ("remove", 4), ("refresh", 3)];
    exporter.assert_by("commands_total", "kind", &kinds);
    exporter.assert_by("commands_total", "kind", &[("follow", 2), ("unfollow", 1)]);
    let ties = ["join", "part", "hide", "unhide", "attach", "detach"].map(|kind| (kind, 1));
    exporter.assert_by("commands_total", "kind", &ties);
    let reasons = [("out_of_bounds", 6), ("unknown_entity", 3), ("duplicate_entity", 0)];
    exporter.assert_by("rejections_total", "reason", &reasons);
    assert_eq!(exporter.value("entities", ""), 6.0);
}

#[test]
fn a_get_that_finds_nothing_is_no_rejection() {
    let exporter = Exporter::new();
    let threaded = exporter.start(config());
    let inline = exporter.start_inline(config().with_name("inline"));
    assert!(threaded.get(1).is_err() && threaded.get_batch([2]).unwrap()[0].is_err());
    assert!(inline.get(1).is_err() && inline.get_batch([2]).unwrap()[0].is_err());
    let mut counts = exporter.samples();
    counts.retain(|(series, _)| series.contains(r#"reason="unknown_entity""#));
    assert_eq!(counts.iter().map(|(_, count)| *count).collect::<Vec<_>>(), [0.0, 0.0]);
}

#[test]
fn queries_are_counted_one_by_one_and_timed_by_the_call() {
    let exporter = Exporter::new();
    let engine = exporter.start(config());
    let kinds = [
        ("cell", Query::cell([f32::NAN, 0.0])),
        ("nine_grid", Query::nine_grid(LOW)),
        ("circle", Query::circle(LOW, 1.0)),
        ("rect", Query::rect(0.0..1.0, 0.0..1.0)),
        ("nearest", Query::nearest(LOW, 1)),
        ("cone", Query::cone(LOW, 1.0, 0.0, 1.0)),
        ("capsule", Query::capsule(LOW, HIGH, 1.0)),
        ("visible_to", Query::visible_to(1)),
        ("watchers_of", Query::watchers_of(1)),
    ];
    for (times, (kind, query)) in (1..).zip(kinds) {
        engine.query_batch(vec![query; times as usize]).unwrap();
        exporter.assert_by("queries_total", "kind", &[(kind, times)]);
    }
    exporter.assert_by("rejections_total", "reason", &[("not_finite", 1)]);
    assert_eq!(exporter.value("query_duration_seconds_bucket", r#"le="+Inf""#), 9.0);
}

#[test]
fn ticks_and_their_events_are_counted() {
    let exporter = Exporter::new();
    let engine = exporter.start(config().with_report_moves(true).with_report_watched(true));
    engine.tick(Batch::new().add(1, LOW).add(2, LOW).add(3, LOW)).unwrap();
    engine.tick(Batch::new().move_to(1, [60.0, 60.0])).unwrap();
    engine.tick(Batch::new().move_to(1, HIGH)).unwrap();

    let events = [("enter", 6), ("moved", 2), ("leave", 4), ("watched", 3), ("unwatched", 1)];
    exporter.assert_by("events_total", "kind", &events);
    assert_eq!(exporter.value("ticks_total", ""), 3.0);
    assert_eq!(exporter.value("tick_duration_seconds_bucket", r#"le="+Inf""#), 3.0);
}

#[test]
fn jumps_are_counted() {
    let exporter = Exporter::new();
    let engine = exporter.start(config().with_report_jumps(true));
    engine.tick(Batch::new().add(1, LOW).add(2, LOW).add(3, LOW)).unwrap();
    engine.tick(Batch::new().jump_to(1, [60.0, 60.0])).unwrap();
    exporter.assert_by("events_total", "kind", &[("jumped", 2), ("moved", 0)]);
}

#[test]
fn touches_and_signals_are_counted_as_given_and_as_delivered() {
    let exporter = Exporter::new();
    let engine = exporter.start(config());
    engine.tick(Batch::new().add(1, LOW).add(2, LOW).add(3, LOW)).unwrap();
    engine.tick(Batch::new().touch(1, 1).signal(7, 1, None).signal(8, 2, None)).unwrap();
    exporter.assert_by("commands_total", "kind", &[("touch", 1), ("signal", 2)]);
    exporter.assert_by("events_total", "kind", &[("touched", 2), ("signal", 4)]);
}

/// A corner has four cells of terrain, and the link carries one in a tick.
#[test]
fn a_link_is_full_until_its_terrain_has_come() {
    let exporter = Exporter::new();
    let (engine, mut batch) = (exporter.start(config()), Batch::new());
    batch.add_with(1, LOW, Properties::new().with_terrain(1).with_bandwidth(256));
    for (waiting, full_links) in [(3, 1.0), (2, 1.0), (1, 1.0), (0, 0.0)] {
        engine.tick(&mut batch).unwrap();
        exporter.assert_by("waiting_events", "kind", &[("cell_entered", waiting)]);
        assert_eq!(exporter.value("full_links", ""), full_links);
    }
    exporter.assert_by("waited_ticks_total", "kind", &[("cell_entered", 1 + 2 + 3)]);

    engine.tick(Batch::new().move_to(1, HIGH)).unwrap();
    exporter.assert_by("events_total", "kind", &[("cell_entered", 5), ("cell_left", 4)]);
    engine.shutdown().unwrap();
    assert_eq!(exporter.value("full_links", ""), 0.0);
}

#[test]
fn what_budgets_hold_back_is_counted_until_the_engine_ends() {
    let exporter = Exporter::new();
    let (engine, mut batch) = (exporter.start(config().with_report_moves(true)), Batch::new());
    let expect = |kind, values: [u32; 4]| {
        let names =
            ["waiting_events", "late_events_total", "waited_ticks_total", "longest_wait_ticks"];
        for (name, value) in names.into_iter().zip(values) {
            exporter.assert_by(name, "kind", &[(kind, value)]);
        }
    };
    batch.add_with(0, LOW, Properties::new().with_enter_budget(1).with_move_budget(1));
    (1..=3).for_each(|id| _ = batch.add_with(id, LOW, Properties::new().with_view(View::None)));
    for enters in [[2, 0, 0, 0], [1, 1, 1, 1], [0, 2, 3, 2]] {
        engine.tick(&mut batch).unwrap();
        expect("enter", enters);
    }
    (1..=3).for_each(|id| _ = batch.move_to(id, [60.0, 60.0]));
    for moves in [[2, 0, 0, 0], [1, 1, 1, 1]] {
        engine.tick(&mut batch).unwrap();
        expect("moved", moves);
    }
    engine.shutdown().unwrap();
    expect("moved", [0, 1, 1, 0]);
}

#[test]
fn bands_show_their_entities_rows_and_work() {
    let exporter = Exporter::new();
    let engine = exporter.start(config());
    engine.tick(Batch::new().add(1, LOW).add(2, LOW).add(3, LOW)).unwrap();
    engine.tick(Batch::new().move_to(1, HIGH)).unwrap();
    // A tick's upkeep follows its answer, and comes before the next call.
    let stats = engine.stats().unwrap();

    exporter.assert_by("band_entities", "band", &[("0", 2), ("1", 1)]);
    exporter.assert_by("band_first_row", "band", &[("0", 0), ("1", 5)]);
    exporter.assert_by("band_rows", "band", &[("0", 5), ("1", 5)]);
    assert_eq!(exporter.value("handovers_total", ""), 1.0);
    let busy = exporter.value("band_busy_seconds", r#"band="1""#);
    assert!(busy > 0.0 && (busy - stats.bands[1].busy.as_secs_f64()).abs() < 1e-6);
    assert!(exporter.value("coordinator_busy_seconds", "") >= stats.coordinator_busy.as_secs_f64());
}

#[test]
fn a_border_that_moves_is_counted() {
    let exporter = Exporter::new();
    let (engine, mut batch) = (exporter.start(config().with_balance(true)), Batch::new());
    let at = |id: u64, step: u64| [(id % 500 * 2 + step % 2) as f32, (id / 500 * 10) as f32];
    let watcher = Properties::new().with_view(View::Radius(10.0));
    (0..20_000).for_each(|id| _ = batch.add_with(id, at(id, 0), watcher));
    for step in 1..=12 {
        engine.tick(&mut batch).unwrap();
        (0..20_000).for_each(|id| _ = batch.move_to(id, at(id, step)));
    }
    let border = engine.stats().unwrap().bands[1].rows.start;

    assert!(border < 5 && exporter.value("border_moves_total", "") >= 1.0);
    exporter.assert_by("band_first_row", "band", &[("0", 0), ("1", border)]);
    exporter.assert_by("band_rows", "band", &[("0", border), ("1", 10 - border)]);
}

#[test]
fn a_restart_counts_for_its_band_and_repeats_no_event() {
    let (exporter, saboteur) = (Exporter::new(), Saboteur::new());
    let engine = exporter.start(saboteur.mark(config()));
    saboteur.kill_band(1, 2);
    engine.tick(Batch::new().add(1, HIGH).add(2, HIGH)).unwrap();

    exporter.assert_by("band_restarts_total", "band", &[("0", 0), ("1", 2)]);
    exporter.assert_by("events_total", "kind", &[("enter", 2)]);
}

#[test]
fn a_refused_tick_is_no_tick() {
    let exporter = Exporter::new();
    let engine = exporter.start(config().with_max_events_per_tick(1));
    let refused = engine.tick(Batch::new().add(1, LOW).add(2, LOW));

    assert!(matches!(refused, Err(Error::TooManyEvents { .. })));
    exporter.assert_by(
        "refused_ticks_total",
        "limit",
        &[("max_events_per_tick", 1), ("max_pairs", 0)],
    );
    assert_eq!(exporter.value("ticks_total", ""), 0.0);
}

#[test]
fn a_tick_with_too_many_pairs_counts_for_that_limit() {
    let exporter = Exporter::new();
    let (engine, mut batch) = (exporter.start(config().with_max_pairs(1)), Batch::new());
    (1..=3)
        .for_each(|id| _ = batch.add_with(id, LOW, Properties::new().with_view(View::Radius(9.0))));

    assert!(matches!(engine.tick(&mut batch), Err(Error::TooManyPairs { .. })));
    exporter.assert_by(
        "refused_ticks_total",
        "limit",
        &[("max_events_per_tick", 0), ("max_pairs", 1)],
    );
}

#[test]
fn ticks_dropped_for_a_subscriber_are_counted() {
    let exporter = Exporter::new();
    let engine = exporter.start(config());
    let _never_read = engine.subscribe(2).unwrap();
    for _ in 0..5 {
        engine.tick(&mut Batch::new()).unwrap();
    }
    assert_eq!(exporter.value("missed_ticks_total", ""), 3.0);
}

#[test]
fn a_full_queue_is_counted_and_drains_to_zero() {
    let exporter = Exporter::new();
    let engine = exporter.start(config().with_queue_capacity(1));
    let is_full = |_: &u32| matches!(engine.try_submit(&mut Batch::new()), Err(Error::Full));
    assert_eq!((0..10_000_000).filter(is_full).take(3).count(), 3);
    engine.shutdown().unwrap();

    assert_eq!(exporter.value("queue_full_total", ""), 3.0);
    assert_eq!(exporter.value("queue_depth", ""), 0.0);
}
