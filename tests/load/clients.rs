//! Query clients run beside the ticks.

use crate::run::{Folder, WORLD, json_of, load, number};
use serde_json::Value;

/// The clients' figures, from a run that was long enough for them to get a turn.
fn queries(run: impl Fn(u32) -> Value) -> Value {
    let mut runs = (4..12).map(|doublings| run(1 << doublings)["queries"].take());
    runs.find(|queries| number(&queries["answered"]) >= 10.0).expect("the clients never asked")
}

#[test]
fn every_kind_of_query_finds_what_it_must() {
    let folder = Folder::new();
    let huddle = "[[population]]\ncount = 60\nspaces = 2\ncrowd = { x = 250, y = 250, radius = 9 }";
    let scenario = folder.write("huddle.toml", format!("{WORLD}{huddle}"));
    for (query, found) in [
        ("cell", 30.0),
        ("nine_grid", 30.0),
        ("circle:20", 30.0),
        ("rect:40", 30.0),
        ("cone:20:3.14159265", 30.0),
        ("capsule:5:20", 30.0),
        ("nearest:7", 7.0),
        ("visible_to", 29.0),
        ("watchers_of", 29.0),
    ] {
        let queries = queries(|ticks| {
            let flags = format!("--ticks {ticks} --tick-rate 200 --clients 3 --query {query}");
            load(&flags).with("--scenario", &scenario).json()
        });
        assert_eq!(number(&queries["found"]), found * number(&queries["answered"]), "{query}");
        assert!(number(&queries["latency_ms"]["p50"]) > 0.0);
    }
}

#[test]
fn clients_that_fall_behind_say_so() {
    let flags = "--scene small --tick-rate 200 --clients 1 --query-rate 1000000";
    let queries = queries(|ticks| load(&format!("{flags} --ticks {ticks}")).json());
    assert!(number(&queries["unsent"]) > 0.0);
}

/// No machine answers a million single queries a second, so the backlog grows with the run.
const SWAMPED: &str = "--scene small --entities 100 --seconds 0.5 --tick-rate 1000 --clients 2 \
                       --query-rate 1000000 --query nearest:100 --budget-ms 1e9";

#[test]
fn clients_that_fall_behind_miss_any_budget() {
    let output = load(SWAMPED).output();
    assert_eq!(output.status.code(), Some(3));
    let text = String::from_utf8(output.stdout).unwrap();
    for part in ["FELL BEHIND", "% never sent", "MISSED by the clients"] {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[test]
fn clients_that_fall_behind_fail_a_trial() {
    let output = load(&format!("{SWAMPED} --capacity --up-to 2 --json")).output();
    assert_eq!(output.status.code(), Some(3));
    let result = json_of(&output);
    assert_eq!(result["capacity"]["entities"], 0);
    assert_eq!(result["queries"]["kept_up"], false);
    assert!(String::from_utf8(output.stderr).unwrap().contains("the clients fell behind"));
}

/// They may be late by a period of the tick rate, which is 1,000 seconds here.
#[test]
fn clients_that_keep_up_meet_the_budget() {
    let flags = "--scene small --ticks 5 --unpaced --tick-rate 0.001 --clients 1 --budget-ms 1e9";
    let result = load(flags).json();
    assert_eq!(result["queries"]["kept_up"], true);
    assert_eq!(result["within_budget"], true);
}

#[test]
fn a_query_that_fails_ends_the_run_with_its_cause() {
    let folder = Folder::new();
    let tables = "[engine]\nmax_events_per_tick = 10\n[[population]]\ncount = 99\nwatchers = 0\n\
                  [[clients]]\ncount = 1\nquery = { circle = 9000 }";
    load("--seconds 600")
        .with("--scenario", folder.write("greedy.toml", format!("{WORLD}{tables}")))
        .fails_with("a query failed: the answers would hold more than 10 ids");
}
