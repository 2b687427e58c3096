//! Events for each watcher, the bytes that they mean, and what budgets hold back.

use crate::run::{Folder, number, result_of, scenario};
use serde_json::json;
use std::fs;

/// Four watchers are told 10 moves each tick, and six are told none.
const TEN_MOVERS: &str = "[view]\nreport_moves = true\n\
    [[population]]\ncount = 10\nwatchers = 0\nspeed = 0.1\n\
    [[population]]\ncount = 4\nmovers = 0\nproperties.view.cells = 5\n\
    [[population]]\ncount = 6\nmovers = 0\nproperties.sees = 0\n";

#[test]
fn watchers_without_a_change_count_as_zero() {
    let network = &result_of(TEN_MOVERS, "")["network"];
    assert_eq!(network["watchers"], 10);
    assert_eq!(network["watcher_events_per_tick"], json!({ "p50": 0, "p99": 10, "max": 10 }));
    assert_eq!(network["watcher_bytes_per_s"], json!({ "p50": 0, "p99": 4000, "max": 4000 }));
    assert_eq!(network["bytes_per_s"], 4 * 10 * 20 * 20);
}

#[test]
fn sizes_come_from_the_flag_or_else_the_scenario() {
    let tables = format!("{TEN_MOVERS}[run]\ntick_rate = 10\nevent_bytes = {{ move = 7 }}");
    for (flags, size) in [("", 7), ("--event-bytes enter=1,move=3", 3)] {
        assert_eq!(result_of(&tables, flags)["network"]["bytes_per_s"], 4 * 10 * 10 * size);
    }
}

#[test]
fn nothing_is_sent_to_a_watcher_that_has_logged_out() {
    let tables = "[[population]]\ncount = 5\nsession_s = 0.05\nproperties.view.cells = 5";
    let result = result_of(tables, "");
    assert_eq!(result["leaves"], 10 * 5 * 4);
    assert_eq!(result["network"]["bytes_per_s"], 5 * 4 * 64 * 20);
}

/// One of 13 enters at step 0, and one in each of the ten ticks after it.
const ONE_AT_A_TIME: &str = "[view]\nreport_moves = true\n\
    [[population]]\ncount = 13\nwatchers = 0\nspeed = 0.1\n\
    [[population]]\ncount = 1\nmovers = 0\n\
    properties = { view = { cells = 5 }, enter_budget = 1, move_budget = 2 }";

#[test]
fn the_json_says_what_waited_and_how_long() {
    let result = result_of(ONE_AT_A_TIME, "");
    assert_eq!(
        result["enter_waits"],
        json!({ "waiting": 2, "most_waiting": 11, "late": 10, "late_ticks": 55, "longest_ticks": 10 })
    );
    assert_eq!(result["move_waits"]["waiting"], 8);
    assert!(number(&result["move_waits"]["late"]) > 0.0);
    assert_eq!(result["network"]["watcher_events_per_tick"]["max"], 3);
}

#[test]
fn the_summary_and_the_report_say_so_too() {
    let folder = Folder::new();
    let text = scenario(&folder, ONE_AT_A_TIME, "").with("--report", folder.path("a.html")).text();
    for shown in [text, fs::read_to_string(folder.path("a.html")).unwrap()] {
        for part in [
            "10 late by 5.5 ticks (most 10); up to 11 waiting",
            "Move wait",
            "for each watcher a tick: median 3, p99 3, most 3",
            "for each watcher a second: median 2,080",
            "at 20 ticks/s; enter 64 B, leave 8, move 20, jump 24",
        ] {
            assert!(shown.contains(part), "{part:?} is not in:\n{shown}");
        }
    }
}
