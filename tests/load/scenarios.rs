//! A scenario's keys do what they say, and a broken scenario is refused with the cause.

use crate::run::{Folder, WORLD, load, number};
use serde_json::Value;
use std::fs;

fn run_file(contents: impl AsRef<[u8]>, flags: &str) -> Value {
    let folder = Folder::new();
    load(&format!("--unpaced {flags}")).with("--scenario", folder.write("a.toml", contents)).json()
}

/// Ten ticks of 200 entities, who have these further keys.
fn run_group(keys: &str, flags: &str) -> Value {
    run_file(format!("{WORLD}[run]\nticks = 10\n[[population]]\ncount = 200\n{keys}"), flags)
}

#[test]
fn every_example_runs_and_gives_the_same_events_for_any_bands() {
    let examples = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/config/scenarios")).unwrap();
    let paths: Vec<_> = examples.map(|example| example.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let [one, five] = [1, 5].map(|bands| {
            let flags = format!("--unpaced --ticks 10 --entities 4999 --bands {bands}");
            load(&flags).with("--scenario", &path).json()
        });
        assert_eq!(one["entities"], 4999);
        assert!(number(&one["enters"]) > 0.0, "{path:?}");
        assert_eq!(one["digest"], five["digest"], "{path:?}");
    }
}

#[test]
fn only_movers_move_and_only_watchers_see() {
    assert_eq!(run_group("", "")["commands"], 2000);
    assert_eq!(run_group("movers = 0", "")["commands"], 0);
    assert!((300.0..700.0).contains(&number(&run_group("movers = 0.25", "")["commands"])));
    assert_eq!(run_group("watchers = 0\nspeed = 500", "")["enters"], 0);
}

#[test]
fn a_crowd_stays_together() {
    let crowd = "speed = 100\ncrowd = { x = 0, y = 499, radius = 30 }\n\
                 watchers = 0.1\nproperties = { view = { radius = 61 } }";
    let result = run_group(crowd, "--bands 5 --no-balance --report-moves");
    assert_eq!(result["bands"][4]["entities"], 200);
    assert_eq!(result["leaves"], 0);
    assert!((20_000.0..=20.0 * 199.0 * 10.0).contains(&number(&result["moves"])));
}

#[test]
fn speed_is_by_the_second() {
    let digest = |keys, flags| run_group(keys, flags)["digest"].clone();
    // One tick, because headings also change by the second.
    let slow_ticks = digest("speed = 100", "--ticks 1 --tick-rate 10");
    assert_eq!(slow_ticks, digest("speed = 200", "--ticks 1 --tick-rate 20"));
    assert_ne!(slow_ticks, digest("speed = 100", "--ticks 1 --tick-rate 20"));
}

#[test]
fn teleports_move_even_those_who_stand_still() {
    let result = run_group("movers = 0\nteleport_every_s = 0.5", "");
    assert!((150.0..250.0).contains(&number(&result["commands"])));
    assert!(number(&result["enters"]) > 1000.0);
}

#[test]
fn each_log_out_is_followed_by_a_log_in_to_the_same_space() {
    let keys = "session_s = 0.05\nspaces = 50\nproperties = { view = { cells = 5 } }";
    let result = run_group(keys, "");
    assert_eq!(result["entities"], 200);
    assert_eq!(result["commands"], 2 * 200 * 10);
    assert_eq!(result["enters"], 200 * 3 * 10);
    assert_eq!(result["leaves"], 200 * 3 * 10);
}

#[test]
fn the_seed_decides_the_events() {
    let digest = |seed| run_group("speed = 99", &format!("--seed {seed}"))["digest"].clone();
    assert_eq!(digest(u64::MAX), digest(u64::MAX));
    assert_ne!(digest(u64::MAX), digest(0));
}

#[test]
fn flags_override_the_file() {
    let file = format!("{WORLD}[engine]\nbands = 4\n[run]\nticks = 7\n[[population]]\ncount = 9");
    for (flags, bands, ticks) in [("", 4, 7), ("--bands 3 --ticks 2", 3, 2)] {
        let result = run_file(&file, flags);
        assert_eq!(result["bands"].as_array().unwrap().len(), bands);
        assert_eq!(result["ticks"], ticks);
    }
}

#[test]
fn a_file_saved_on_windows_gives_the_same_events() {
    let clean = format!("{WORLD}[[population]]\ncount = 200\nspeed = 99\n");
    let marked = format!("\u{feff}\n{clean}\n").replace('\n', "\r\n");
    let utf_16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let digest = |bytes: &[u8]| run_file(bytes, "--ticks 5")["digest"].clone();
    assert_eq!(digest(marked.as_bytes()), digest(clean.as_bytes()));
    assert_eq!(digest(&utf_16), digest(clean.as_bytes()));
    assert_eq!(digest(&[b"# Caf\xe9\n", clean.as_bytes()].concat()), digest(clean.as_bytes()));
}

#[test]
fn a_broken_file_is_refused_with_its_name_and_the_cause() {
    let folder = Folder::new();
    let group = |keys: &str| format!("{WORLD}[[population]]\ncount = 5\n{keys}");
    for (contents, cause) in [
        (String::new(), "missing field `world`"),
        (WORLD.into(), "[[population]] tables total 0"),
        (group("[[population]]\ncount = 4000000000"), "must total from 1 to 10000000"),
        (group("sped = 3"), "line 10: unknown field `sped`"),
        (group("movers = 80"), "line 10: 80 is not a share from 0 to 1 in `population.movers`"),
        (group("speed = nan"), "line 10: NaN is not a number above 0"),
        (group("crowd = { x = 500, y = 0, radius = 5 }"), "number 1: the crowd's centre"),
        (group("spaces = 2\nproperties = { space = 4294967295 }"), "spaces run past"),
        (group("[run]\ntick_rate = 0"), "line 11: 0 is not a rate"),
        (group("[view]\nmargin = 1"), "line 11: unknown field `margin`"),
        (group("").replace("cells_x = 5", "cells_x = 0"), "cells_x is 0"),
        (group(&"#".repeat(1 << 20)), "at most 1048576 bytes"),
    ] {
        let path = folder.write("broken.toml", contents);
        assert!(load("").with("--scenario", path).fails_with(cause).contains("broken.toml"));
    }
    load("").with("--scenario", folder.path("absent.toml")).fails_with("absent.toml");
}

#[test]
fn a_load_that_the_engine_rejects_is_not_measured() {
    let folder = Folder::new();
    let file = format!("{WORLD}[[population]]\ncount = 5\nproperties.view.radius = 9999");
    load("").with("--scenario", folder.write("a.toml", file)).fails_with("radius is 9999");
}
