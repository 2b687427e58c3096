//! What a run prints.

use crate::run::{load, number};

#[test]
fn the_text_fits_one_screen_however_many_bands_there_are() {
    let text = load("--scene small --ticks 10 --tick-rate 100 --bands 8").text();
    for part in ["1,000 entities, 8 bands", "p99", "10,442", "ebb79157475abd80", "Tick rate"] {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
    assert!(text.lines().count() <= 24 && text.lines().all(|line| line.len() <= 80), "{text}");
}

#[test]
fn off_a_terminal_there_is_no_progress_bar() {
    let output = load("--scene small --ticks 10 --unpaced").output();
    assert!(output.status.success());
    assert_eq!(String::from_utf8(output.stderr).unwrap(), "");
}

#[test]
fn the_json_accounts_for_every_row_and_entity() {
    let result = load("--scene small --ticks 10 --unpaced --bands 3").json();
    assert_eq!(result["commands"], 10_000);
    let times = ["p50", "p90", "p99", "max"].map(|key| number(&result["tick_ms"][key]));
    assert!(times[0] > 0.0 && times.is_sorted());

    let (mut rows, mut entities) = (0.0, 0.0);
    for band in result["bands"].as_array().unwrap() {
        assert_eq!(band["rows"]["start"], rows);
        assert!(number(&band["busy_ms"]) > 0.0);
        rows = number(&band["rows"]["end"]);
        entities += number(&band["entities"]);
    }
    assert_eq!((rows, entities), (8.0, 1000.0));
    assert!(number(&result["coordinator_busy_ms"]) > 0.0);
}

#[test]
#[cfg(target_os = "linux")]
fn the_json_gives_resident_memory() {
    let result = load("--scene small --ticks 1 --unpaced").json();
    let [warm, end, peak] =
        ["warm", "end", "peak"].map(|key| number(&result["resident_bytes"][key]));
    assert!(warm > 1e6 && end > 1e6 && peak >= warm.max(end));
}
