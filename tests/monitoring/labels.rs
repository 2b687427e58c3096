//! The `engine` label.

use crate::exporter::{Exporter, config};
use ninegrid::Batch;

#[test]
fn two_engines_keep_apart() {
    let exporter = Exporter::new();
    let _idle = exporter.start(config().with_name("idle"));
    let of_idle = || {
        let mut samples = exporter.samples();
        samples.retain(|(series, _)| !series.contains(r#"engine="busy""#));
        samples.sort_by(|a, b| a.0.cmp(&b.0));
        samples
    };
    let before = of_idle();

    let busy = exporter.start(config().with_name("busy").with_bands(3));
    busy.tick(Batch::new().add(1, [5.0, 5.0]).add(2, [5.0, 5.0]).remove(3)).unwrap();
    busy.nine_grid_at([5.0, 5.0]).unwrap();
    exporter.assert_by("ticks_total", "engine", &[("idle", 0), ("busy", 1)]);
    assert_eq!(of_idle(), before);
}

#[test]
fn an_odd_name_stays_text() {
    let exporter = Exporter::new();
    for (name, written) in [
        (r#"the "keep""#, r#"the \"keep\""#),
        ("two\nlines", r"two\nlines"),
        (r"a\b", r"a\\b"),
        (r"a\\b", r"a\\\\b"),
        (r#"a\"b"#, r#"a\\\"b"#),
        ("a\\\nb\\", r"a\\\nb\\"),
        ("东 {x=1}, <b>", "东 {x=1}, <b>"),
    ] {
        exporter.start(config().with_name(name)).tick(&mut Batch::new()).unwrap();
        exporter.assert_by("ticks_total", "engine", &[(written, 1)]);
    }
}

#[test]
fn a_successor_of_the_same_name_counts_on() {
    let exporter = Exporter::new();
    let first = exporter.start(config());
    first.tick(&mut Batch::new()).unwrap();
    first.shutdown().unwrap();
    let second = exporter.start(config().with_bands(1));
    drop(first);
    second.tick(&mut Batch::new()).unwrap();

    assert_eq!(exporter.value("ticks_total", ""), 2.0);
    exporter.assert_by("band_placement", "band", &[("0", 1), ("1", 0)]);
}

#[test]
fn running_engines_of_one_name_get_a_label_each() {
    let exporter = Exporter::new();
    let [first, second, third] = [(); 3].map(|()| exporter.start(config()));
    first.tick(Batch::new().add(1, [5.0, 5.0])).unwrap();
    second.tick(Batch::new().add(1, [5.0, 5.0]).add(2, [5.0, 5.0])).unwrap();
    exporter.assert_by("entities", "engine", &[("default", 1), ("default-2", 2), ("default-3", 0)]);

    second.shutdown().unwrap();
    exporter.start(config()).tick(&mut Batch::new()).unwrap();
    third.shutdown().unwrap();
    exporter.assert_by(
        "ticks_total",
        "engine",
        &[("default", 1), ("default-2", 2), ("default-3", 0)],
    );
}

#[test]
fn a_dropped_engine_leaves_its_label_at_once() {
    let exporter = Exporter::new();
    for _ in 0..5 {
        exporter.start(config()).tick(&mut Batch::new()).unwrap();
    }
    exporter.assert_by("ticks_total", "engine", &[("default", 5)]);
}

#[test]
fn a_successor_with_fewer_bands_shows_only_its_own_gauges() {
    let exporter = Exporter::new();
    let first = exporter.start(config());
    first.tick(Batch::new().add(1, [5.0, 5.0]).add(2, [5.0, 995.0])).unwrap();
    first.shutdown().unwrap();
    let second = exporter.start(config().with_bands(1).with_queue_capacity(999));
    second.tick(Batch::new().add(1, [5.0, 5.0])).unwrap();
    // A tick's upkeep follows its answer, and comes before the next call.
    second.stats().unwrap();

    exporter.assert_by("band_entities", "band", &[("0", 1), ("1", 0)]);
    exporter.assert_by("band_first_row", "band", &[("0", 0), ("1", 0)]);
    exporter.assert_by("band_rows", "band", &[("0", 10), ("1", 0)]);
    exporter.assert_by("band_placement", "band", &[("0", 1), ("1", 0)]);
    exporter.assert_by("band_busy_seconds", "band", &[("1", 0)]);
    assert_eq!(exporter.value("entities", ""), 1.0);
    assert_eq!(exporter.value("queue_capacity", ""), 999.0);
}
