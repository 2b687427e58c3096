//! Each view feature's flag has the effect on the events that the feature must have.

use crate::run::{load, number, result_of};
use serde_json::Value;

fn small(flags: &str) -> Value {
    load(&format!("--scene small --ticks 10 --unpaced {flags}")).json()
}

fn enters(flags: &str) -> f64 {
    number(&small(flags)["enters"])
}

#[test]
fn margins_cut_the_events() {
    assert!(enters("--cell-margin 10") < enters(""));
    assert!(enters("--view radius --radius-margin 10") < enters("--view radius"));
}

#[test]
fn spaces_and_layers_part_the_entities() {
    for flag in ["--spaces", "--layers"] {
        let share = enters(&format!("{flag} 4")) / enters(&format!("{flag} 1"));
        assert!((0.2..0.3).contains(&share), "{flag}: {share}");
    }
}

#[test]
fn a_limit_matters_only_if_it_is_reached() {
    assert_eq!(enters("--limit 0"), 0.0);
    assert_eq!(small("--limit 1000")["digest"], small("")["digest"]);
}

#[test]
fn beacons_with_no_other_sight_give_the_events_of_a_radius() {
    let beacons = small("--limit 0 --beacons 1000 --beacon-distance 100");
    assert_eq!(beacons["digest"], small("--view radius")["digest"]);
}

#[test]
fn far_sighted_watchers_see_as_far_as_asked() {
    let everyone = "--view radius --far-sighted 1000 --far-cells";
    assert_eq!(small(&format!("{everyone} 1"))["digest"], small("--view radius")["digest"]);
    assert_eq!(enters(&format!("{everyone} 12")), 0.0);
    assert!(enters("--far-sighted 999") > 0.0);
}

/// In 100 steps of `churn`, each of 40 entities is replaced once, and no two at a time.
#[test]
fn whoever_replaces_an_entity_takes_over_its_role() {
    let seeing_all = 40 * 2 * 39;
    for (flags, events) in [
        ("--limit 0 --beacons 40", seeing_all),
        ("--limit 0 --beacons 1", 2 * 39),
        ("--far-sighted 40", seeing_all),
        ("--limit 0 --parties 1 --party-size 40", seeing_all),
        ("--limit 0 --parties 3", 15 * 2 * 4),
    ] {
        let result =
            load(&format!("--scene churn --entities 40 --ticks 100 --unpaced {flags}")).json();
        assert_eq!(result["enters"], events, "{flags}");
        assert_eq!(result["leaves"], events, "{flags}");
    }
}

#[test]
fn parties_are_of_players_and_not_of_monsters() {
    let tables = "[[population]]\ncount = 500\nmovers = 0\n\
                  [[population]]\ncount = 500\nproperties.wakes = false\nmovers = 0.5\n\
                  [[population]]\ncount = 10\nspeed = 0.1";
    let result = result_of(tables, "--limit 0 --report-moves --parties 2");
    assert_eq!(result["moves"], 10 * 4 * 10);
}

#[test]
fn moves_are_reported_on_request_and_thinned_by_tiers() {
    let [plain, all, thinned] = ["", "--report-moves", "--tier 50:4"].map(small);
    assert_eq!(plain["moves"], 0);
    assert!((1.0..number(&all["moves"]) / 2.0).contains(&number(&thinned["moves"])));
    assert_eq!(thinned["digest"], plain["digest"]);
}

#[test]
fn waking_is_reported_on_request() {
    let realm = "--scene realm --entities 5000 --ticks 20 --unpaced --view radius";
    assert_eq!(load(realm).json()["watched"], 0);
    let result = load(&format!("{realm} --report-watched")).json();
    assert!(number(&result["watched"]) > 0.0 && number(&result["unwatched"]) > 0.0);
}

#[test]
fn without_balancing_the_borders_stay_where_they_start() {
    let result =
        load("--scene coast --entities 10000 --ticks 100 --unpaced --bands 2 --no-balance");
    let bands = &result.json()["bands"];
    assert_eq!(bands[0]["rows"]["end"], 41);
    assert_eq!(bands[1]["entities"], 0);
}

#[test]
fn all_features_at_once_give_the_same_events_for_any_bands() {
    let [one, five] = [1, 5].map(|bands| {
        let flags = format!(
            "--scene churn --entities 2000 --view radius --ticks 10 --unpaced --bands {bands} \
             --kill-band-every 4 --radius-margin 5 --cell-margin 5 --spaces 2 --layers 2 \
             --beacons 3 --parties 50 --limit 10 --far-sighted 3 --tier 50:4 --report-watched"
        );
        let result = load(&flags).json();
        ["digest", "enters", "moves", "watched"].map(|key| result[key].clone())
    });
    assert_eq!(one, five);
}
