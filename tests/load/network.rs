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
    let costs = TEN_MOVERS.replace("[view]", "[view]\ncosts = { move = 9 }");
    assert_eq!(result_of(&costs, "")["network"]["bytes_per_s"], 4 * 10 * 20 * 9);
    scenario(&Folder::new(), &format!("{costs}[run]\nevent_bytes = {{}}"), "")
        .fails_with("only one");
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

/// Each of four watchers is told 10 moves in every fourth tick, and two ticks are left over.
#[test]
fn a_link_goes_by_whole_seconds_and_leaves_monsters_out() {
    let tables = "[view]\nreport_moves = true\ntiers = [{ beyond = 0.001, every = 4 }]\n\
        [run]\ntick_rate = 4\n\
        [[population]]\ncount = 10\nspeed = 0.1\nproperties = { view = { cells = 5 }, wakes = false }\n\
        [[population]]\ncount = 4\nmovers = 0\nproperties.view.cells = 5\n\
        [[population]]\ncount = 9\nmovers = 0\nproperties.silent = true";
    let network = &result_of(tables, "")["network"];
    assert_eq!(network["watchers"], 4);
    assert_eq!(network["watcher_bytes_per_s"], json!({ "p50": 200, "p99": 200, "max": 200 }));
}

#[test]
fn every_kind_of_event_has_its_size() {
    let bytes = |keys: &str| {
        let watcher = "count = 1\nmovers = 0\nproperties.view.cells = 5";
        let tables =
            format!("[[population]]\n{watcher}\n[[population]]\ncount = 1\nwatchers = 0\n{keys}");
        result_of(&tables, "--event-bytes touch=3,signal=5")["network"]["bytes_per_s"].clone()
    };
    assert_eq!(bytes("touch_every_s = 0.05"), 3 * 20);
    assert_eq!(bytes("signal_every_s = 0.05"), 5 * 20);
    assert_eq!(bytes("session_s = 0.05\nproperties.enter_cost = 1000"), (1000 + 8) * 20);
}

/// The link carries one of the 25 cells in each tick.
#[test]
fn terrain_fills_a_slow_link() {
    let tables =
        "[[population]]\ncount = 1\nmovers = 0\nproperties = { terrain = 5, bandwidth = 256 }";
    let result = result_of(tables, "");
    assert_eq!(result["cells_entered"], 10);
    assert_eq!(result["cell_waits"]["waiting"], 14);
    assert_eq!(result["full_links"], json!({ "last": 1, "most": 1 }));
    assert_eq!(result["network"]["watcher_bytes_per_s"]["max"], 256 * 20);
    let text = scenario(&Folder::new(), tables, "").text();
    assert!(text.contains("Cell wait  10 late") && text.contains("Full links 1 in"), "{text}");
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
            "to a client in a tick: median 3, p99 3, most 3",
            "bytes to a client in a second: median 2,040",
            "a mean of 2,040 B/s each",
        ] {
            assert!(shown.contains(part), "{part:?} is not in:\n{shown}");
        }
    }
}
