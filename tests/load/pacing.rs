//! What the times count. These hold on a machine of any speed.

use crate::run::{load, number};

#[test]
fn by_default_no_tick_starts_before_it_is_due() {
    let result = load("--scene small --ticks 4").json();
    assert_eq!(result["tick_rate"], 20.0);
    assert!(number(&result["seconds"]) >= 0.2);
}

#[test]
fn ticks_that_queue_up_are_charged_for_their_wait() {
    let result = load("--scene small --ticks 100 --tick-rate 1000000").json();
    // The last tick waited for all the others, half of which took the median or longer.
    assert!(number(&result["tick_ms"]["max"]) > 40.0 * number(&result["work_ms"]["p50"]));
}

#[test]
fn a_generator_that_cannot_keep_up_is_reported() {
    let flags = "--scene small --ticks 100 --tick-rate 1000000";
    let result = load(flags).json();
    let [slip_ms, wait_ms] = [&result["generator_slip_ms"], &result["tick_ms"]["max"]].map(number);
    assert!(slip_ms > 0.0);
    // The run is the schedule's 0.1 ms, the slip and the last tick's wait, none counted twice.
    assert!((number(&result["seconds"]) * 1e3 - 0.1 - slip_ms - wait_ms).abs() < 0.01);
}

#[test]
fn unpaced_ticks_never_wait() {
    let result = load("--scene small --ticks 10 --unpaced --tick-rate 0.001").json();
    assert!(result["tick_rate"].is_null());
    assert_eq!(result["tick_ms"], result["work_ms"]);
}

#[test]
fn a_run_ends_with_its_seconds_or_its_ticks_whichever_come_first() {
    assert!(number(&load("--scene small --unpaced --seconds 0.3").json()["seconds"]) >= 0.3);
    assert_eq!(load("--scene small --unpaced --seconds 1e9 --ticks 3").json()["ticks"], 3);
}
