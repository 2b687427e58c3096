//! The oracle is only worth what it gets right: it gives the changes of each script in `tests/cases`.

use crate::oracle::{Axis, Change, Oracle, Setup};
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json};
use std::{fs, path::Path};

fn key<T: DeserializeOwned + Default>(table: &Value, name: &str) -> T {
    table.get(name).map_or_else(T::default, |value| from_value(value.clone()).unwrap())
}

fn setup(config: &Value) -> Setup {
    let (world, view) = (&config["world"], &config["view"]);
    let axis = |[min, max, cells]: [&str; 3]| Axis {
        min: key(world, min),
        max: key(world, max),
        cells: key(world, cells),
    };
    let report_moves = key(view, "report_moves");
    Setup {
        x: axis(["min_x", "max_x", "cells_x"]),
        y: axis(["min_y", "max_y", "cells_y"]),
        clamp: world["out_of_bounds"] == "clamp",
        cell_margin: key(view, "cell_margin"),
        radius_margin: key(view, "radius_margin"),
        report_moves,
        report_watched: key(view, "report_watched"),
        report_jumps: view["report_jumps"].as_bool().unwrap_or(report_moves),
        height_margin: key(view, "height_margin"),
        solid: view["distance"] == "solid",
        tiers: key(view, "tiers"),
        costs: key(view, "costs"),
    }
}

/// A change as a script's output has it.
fn line(tick: u64, watcher: u64, change: &Change) -> Value {
    let mut change = change.sorted();
    change.cells_entered.sort_unstable();
    let [enter, moved, jumped]: [Vec<_>; 3] = [change.entered, change.moved, change.jumped]
        .map(|list| list.iter().map(|target| target.id).collect());
    let touched: Vec<_> =
        change.touched.iter().map(|(target, fields)| (target.id, fields)).collect();
    let mut line = json!({
        "tick": tick, "watcher": watcher, "reset": change.reset, "leave": change.left, "enter": enter,
        "moved": moved, "jumped": jumped, "touched": touched, "signals": change.signals,
        "cells_left": change.cells_left, "cells_entered": change.cells_entered,
    });
    line.as_object_mut().unwrap().retain(|_, value| *value != false && *value != json!([]));
    line
}

fn assert_plays(script: &Path) {
    let read = |extension| fs::read_to_string(script.with_extension(extension)).unwrap();
    let lines = |text: String| -> Vec<Value> {
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let mut oracle = Oracle::new(setup(&toml::from_str(&read("toml")).unwrap()));
    let mut changes = Vec::new();
    for step in lines(read("jsonl")) {
        if step["op"] == "tick" {
            let events = oracle.tick();
            changes
                .extend(events.changes.iter().map(|(&id, change)| line(events.number, id, change)));
        } else if let Ok(command) = from_value(step) {
            oracle.apply_all(&[command]);
        }
    }
    let mut expected = lines(read("expected"));
    expected.retain(|line| line.get("watcher").is_some());
    assert_eq!(changes, expected, "{}", script.display());
}

#[test]
fn the_oracle_gives_the_changes_of_every_script() {
    let paths = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let folders = paths(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases"));
    let mut scripts: Vec<_> = folders.flat_map(|folder| paths(&folder)).collect();
    scripts.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    assert!(scripts.len() > 60, "only {} scripts were found", scripts.len());
    scripts.iter().for_each(|script| assert_plays(script));
}
