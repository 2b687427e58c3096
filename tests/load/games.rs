//! The whole games give their known events, and take the flags that other workloads take.

use crate::run::{load, ninegrid, number};
use serde_json::{Value, json};

const KEYS: [&str; 5] = ["enters", "leaves", "moves", "digest", "detail_digest"];

/// The values of [`KEYS`] for 10 ticks with seed 0.
fn answer(game: &str) -> Value {
    match game {
        "arena" => json!([131, 15, 8_373, "9db46ec83dc5a43b", "6364a11c80bee8fe"]),
        "continent" => json!([30_716, 22_327, 4_022_671, "3e7d88a3a80da9de", "0db1209ea57ac8ca"]),
        "battle" => json!([90_592, 90_592, 7_923_460, "b2d1d014072c6b4a", "8c07cfd0a9ef9834"]),
        "dungeons" => json!([4_888, 2_572, 163_010, "4b529fda52d5440e", "1bb6ba755869fa4e"]),
        "planet" => json!([320_670, 237_778, 40_253_277, "c03a8ac07f20617f", "d0f44ccca78d494d"]),
        _ => panic!("{game} is no game"),
    }
}

fn play(game: &str, flags: &str) -> Value {
    load(&format!("--scene {game} --ticks 10 --unpaced {flags}")).json()
}

fn events(result: &Value) -> Value {
    KEYS.iter().map(|key| result[key].clone()).collect()
}

fn check(game: &str, flags: &str) -> Value {
    let result = play(game, flags);
    assert_eq!(events(&result), answer(game), "{game} {flags}");
    result
}

fn check_with_bands(game: &str, band_counts: &[usize]) {
    for &bands in band_counts {
        let result = check(game, &format!("--bands {bands}"));
        assert_eq!(result["bands"].as_array().unwrap().len(), bands);
    }
}

#[test]
fn arena() {
    check_with_bands("arena", &[1, 2, 5]);
}

#[test]
fn arena_inline() {
    check("arena", "--inline");
    check("arena", "--inline --bands 3");
}

#[test]
fn arena_with_band_panics_and_queries() {
    let result = check("arena", "--bands 3 --kill-band-every 3 --clients 2 --query-rate 1000");
    assert_eq!(result["band_restarts"], 3);
}

#[test]
fn arena_inline_with_queries() {
    let result = check("arena", "--inline --clients 2 --query-rate 1000");
    assert_eq!(result["bands"].as_array().unwrap().len(), 1);
}

#[test]
fn dungeons() {
    check_with_bands("dungeons", &[1, 3]);
}

#[test]
#[ignore = "needs a release build to be quick"]
fn continent_and_battle() {
    for game in ["continent", "battle"] {
        check_with_bands(game, &[1, 2, 5]);
        assert_eq!(check(game, "--bands 3 --kill-band-every 3")["band_restarts"], 3);
    }
}

/// The only game whose step 0 is larger than other workloads put in one tick.
#[test]
#[ignore = "needs a release build to be quick"]
fn planet() {
    check_with_bands("planet", &[1, 3]);
}

#[test]
#[ignore = "needs a release build to be quick"]
fn no_command_plays_zone() {
    let text = ninegrid().text();
    assert!(text.starts_with("zone, a whole game: 23,900 entities"), "{text}");
    for part in ["paced at 20", "A tick takes", "Touches", "Signals", "Cells in", "Full links"] {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[test]
fn no_scene_plays_open() {
    let text = load("--entities 100 --ticks 1 --unpaced").text();
    assert!(text.starts_with("open with nine-grid views"), "{text}");
}

#[test]
fn the_text_gives_the_counts_and_the_digest_on_one_screen() {
    let text = load("--scene arena --ticks 10 --tick-rate 100 --bands 6").text();
    for part in ["arena, a whole game", " 131 (", " 15 (", " 8,373 (", "9db46ec83dc5a43b"] {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
    // Only a busy machine gets the generator's line.
    assert!(text.lines().filter(|line| !line.starts_with("Generator")).count() <= 24, "{text}");
}

#[test]
fn a_view_is_refused() {
    load("--scene arena --view radius").fails_with("--view cannot be used with arena");
}

#[test]
fn another_seed_gives_other_events() {
    for seed in [1, u64::MAX] {
        assert_ne!(events(&play("arena", &format!("--seed {seed}"))), answer("arena"));
    }
}

/// The sizes cut parties short, and leave some groups empty.
#[test]
fn every_game_scales_to_any_size() {
    for game in ["arena", "continent", "battle", "dungeons", "planet"] {
        for entities in [1, 33, 1_013] {
            assert_eq!(play(game, &format!("--entities {entities}"))["entities"], entities);
        }
    }
}

#[test]
fn a_scaled_game_keeps_its_density() {
    check("arena", "--entities 1000");
    for (game, entities, scale) in [("arena", 9_000, 9.0), ("dungeons", 10_000, 0.1)] {
        let moves = number(&play(game, &format!("--entities {entities}"))["moves"]);
        let ratio = moves / (scale * number(&answer(game)[2]));
        assert!((0.8..1.3).contains(&ratio), "{game}: {ratio}");
    }
}

#[test]
fn the_capacity_search_grows_a_game() {
    let result = play("arena", "--capacity --budget-ms 1e9 --up-to 3000");
    assert_eq!(result["capacity"], json!({ "entities": 3000, "too_many": null }));
    assert_eq!(result["entities"], 3000);
}

#[test]
fn a_feature_flag_replaces_the_games_own_setting() {
    check("arena", "--radius-margin 5 --tier 30:2 --tier 60:4 --limit 100 --report-watched");
    let [own, thinned] = ["", "--tier 1:8"].map(|flags| play("arena", flags));
    assert_eq!(thinned["digest"], own["digest"]);
    assert!(number(&thinned["moves"]) < number(&own["moves"]) / 2.0);
    assert!(number(&play("arena", "--radius-margin 0")["leaves"]) > number(&own["leaves"]));
}

/// With every watcher in a party, some follows repeat the game's own, and some members log out.
#[test]
fn all_features_at_once_give_the_same_events_for_any_bands() {
    let [one, five] = [1, 5].map(|bands| {
        let flags = format!(
            "--entities 3000 --bands {bands} --cell-margin 5 --spaces 2 --layers 2 --beacons 3 \
             --parties 3000 --party-size 40 --limit 10 --far-sighted 3"
        );
        events(&play("battle", &flags))
    });
    assert_eq!(one, five);
}
