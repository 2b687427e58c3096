//! The capacity search. No test here depends on the machine's speed.

use crate::run::{Folder, WORLD, json_of, load, number, result_of, scenario};
use serde_json::json;

#[test]
fn it_grows_a_scene_up_to_the_ceiling() {
    let result =
        load("--scene small --ticks 2 --unpaced --capacity --budget-ms 1e9 --up-to 5000").json();
    assert_eq!(result["capacity"], json!({ "entities": 5000, "too_many": null }));
    assert_eq!(result["entities"], 5000);
}

#[test]
fn the_tick_rate_is_the_default_budget() {
    let output = load("--scene small --ticks 2 --tick-rate 250 --capacity --up-to 10 --json");
    assert_eq!(json_of(&output.output())["budget_ms"], 4.0);
}

#[test]
fn it_fails_if_nothing_fits() {
    let output = load("--scene small --unpaced --capacity --budget-ms 0.000001 --json").output();
    assert_eq!(output.status.code(), Some(3));
    let result = json_of(&output);
    assert_eq!(result["capacity"], json!({ "entities": 0, "too_many": 1 }));
    assert_eq!(result["ticks"], 2, "two slow ticks of 100 decide a trial");
}

/// Everyone sees everyone, so 100 entities make 9,900 enters and 101 make 10,100.
#[test]
fn it_closes_in_on_the_limit_of_a_scenario_and_reports_the_best_trial() {
    let folder = Folder::new();
    let tables = "[engine]\nmax_events_per_tick = 10000\n\
                  [[population]]\ncount = 7\nproperties = { view = { cells = 5 } }";
    let result = load("--ticks 2 --unpaced --capacity --budget-ms 1e9")
        .with("--scenario", folder.write("hall.toml", format!("{WORLD}{tables}")))
        .with("--report", folder.path("report.html"))
        .json();
    let entities = number(&result["capacity"]["entities"]);
    assert!((95.0..=100.0).contains(&entities), "{entities}");
    let page = std::fs::read_to_string(folder.path("report.html")).unwrap();
    assert!(page.contains(&format!("<b>{entities}</b>entities")));
}

/// Each watcher sees all 1,000 monsters and nobody else, so 50 watchers reach the limit.
const BESIDE_MONSTERS: &str = "[engine]\nmax_events_per_tick = 50000\n\
    [[population]]\ncount = 1000\nfixed = true\nwatchers = 0\n\
    [[population]]\ncount = 3\nproperties = { view = { cells = 5 }, layers = 0 }";

#[test]
fn a_fixed_population_keeps_its_size_and_the_precision_goes_by_the_rest() {
    let capacity = &result_of(BESIDE_MONSTERS, "--capacity --budget-ms 1e9")["capacity"];
    assert_eq!(capacity["fixed"], 1000);
    assert!((1048.0..=1050.0).contains(&number(&capacity["entities"])), "{capacity}");
    assert_eq!(result_of(BESIDE_MONSTERS, "--entities 1020")["network"]["watchers"], 20);

    let flags = "--capacity --budget-ms 1e9 --up-to 1010";
    let text = scenario(&Folder::new(), BESIDE_MONSTERS, flags).text();
    assert!(text.contains("10 entities beside 1,000 fixed"), "{text}");
}

#[test]
fn scaling_needs_room_and_something_to_scale() {
    let folder = Folder::new();
    for flags in ["--entities 1000", "--capacity --up-to 5"] {
        scenario(&folder, BESIDE_MONSTERS, flags).fails_with("no room beside the 1000 fixed");
    }
    scenario(&folder, "[[population]]\ncount = 5\nfixed = true", "--capacity")
        .fails_with("every population is fixed");
    let riders = "[[population]]\nname = \"horses\"\ncount = 1\n\
        [[population]]\ncount = 99\nattached_to = \"horses\"";
    scenario(&folder, riders, "--entities 10").fails_with("no earlier population with entities");
}
