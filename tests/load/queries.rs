//! A scenario's batch of queries in each tick.

use crate::run::{Folder, number, result_of, scenario};

const HUDDLE: &str = "[[population]]\ncount = 20\ncrowd = { x = 250, y = 250, radius = 9 }\n\
    [[population]]\ncount = 10\ncrowd = { x = 250, y = 250, radius = 9 }\nproperties.layers = 2\n";

fn found(keys: &str) -> f64 {
    let result = result_of(&format!("{HUDDLE}[[queries]]\ncount = 10\n{keys}"), "");
    number(&result["tick_queries"]["found"]) / 100.0
}

#[test]
fn all_tables_are_asked_in_each_measured_tick_and_within_its_time() {
    let tables =
        format!("{HUDDLE}[[queries]]\ncount = 7\n[[queries]]\ncount = 3\nquery.nearest = 2");
    for flags in ["--warm-up 3", "--inline"] {
        let result = result_of(&tables, flags);
        let batches = &result["tick_queries"];
        assert_eq!(batches["answered"], 100);
        assert_eq!(batches["found"], 10 * (7 * 30 + 3 * 2));
        let longest = number(&batches["work_ms"]["max"]);
        assert!(0.0 < longest && longest < number(&result["tick_ms"]["max"]));
    }
    assert!(scenario(&Folder::new(), &tables, "").text().contains("its queries"));
}

#[test]
fn shapes_and_layers_decide_what_is_found() {
    assert_eq!(found("query.circle = 20\npositions = true"), 30.0);
    assert_eq!(found("query.circle = 20\nlayers = 2"), 10.0);
    assert_eq!(found("query.capsule = { length = 50, radius = 20 }"), 30.0);
    assert!((1.0..15.0).contains(&found("query.capsule = { length = 50, radius = 2 }")));
    assert!((3.0..15.0).contains(&found("query.cone = { radius = 20, half_angle = 0.8 }")));
}

#[test]
fn a_batch_that_cannot_be_asked_is_refused_with_the_cause() {
    for (tables, cause) in [
        ("[[queries]]\ncount = 1000001", "must total at most 1000000"),
        ("[[queries]]\ncount = 1\nquery.cone = { radius = 5 }", "missing field `half_angle`"),
        ("[[queries]]\ncount = 1\nrate = 5", "unknown field `rate`"),
        (
            "[[queries]]\ncount = 99\nquery.circle = 20\n[engine]\nmax_events_per_tick = 1000",
            "the answers would hold more than 1000 ids",
        ),
    ] {
        scenario(&Folder::new(), &format!("{HUDDLE}{tables}"), "").fails_with(cause);
    }
}
