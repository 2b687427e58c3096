//! Every bare scene gives its known events, whatever the bands and whatever befalls them.

use crate::run::{json_of, load};
use serde_json::Value;

/// For 10 ticks with seed 0.
const ANSWERS: [Answer; 14] = [
    Answer::new("small", "cells", 10_442, 11_148, "ebb79157475abd80"),
    Answer::new("small", "radius", 4_350, 4_112, "87de86b1674a5157"),
    Answer::new("open", "cells", 1_296_318, 1_297_812, "2a8b9d49b81b9c73"),
    Answer::new("open", "radius", 465_448, 465_288, "bb36e5c0b1b0d6b4"),
    Answer::new("siege", "cells", 2_252_446, 2_183_292, "4d32a1c174957520"),
    Answer::new("siege", "radius", 1_011_582, 1_004_730, "59ee5a8f3a835338"),
    Answer::new("churn", "cells", 3_893_702, 3_890_242, "5d3ae34559eb1fe9"),
    Answer::new("churn", "radius", 1_380_064, 1_377_230, "fd9a567c886853a0"),
    Answer::new("coast", "cells", 1_264_702, 1_264_032, "6c534246eaf64b41"),
    Answer::new("coast", "radius", 463_702, 461_088, "21cb99ccb7c765c3"),
    Answer::new("realm", "cells", 149_476, 149_729, "9c33f3a485fe3d58"),
    Answer::new("realm", "radius", 71_783, 71_712, "643bd7b1daccadac"),
    Answer::new("million", "cells", 13_499_552, 13_484_366, "e8e624a29565d721"),
    Answer::new("million", "radius", 4_733_550, 4_736_510, "293e3f28f4b60346"),
];

struct Answer {
    scene: &'static str,
    view: &'static str,
    enters: u64,
    leaves: u64,
    digest: &'static str,
}

impl Answer {
    const fn new(
        scene: &'static str,
        view: &'static str,
        enters: u64,
        leaves: u64,
        digest: &'static str,
    ) -> Self {
        Self { scene, view, enters, leaves, digest }
    }

    fn check(&self, flags: &str) -> Value {
        let flags = format!("--scene {} --view {} --ticks 10 {flags}", self.scene, self.view);
        let result = load(&flags).json();
        assert_eq!(result["enters"], self.enters, "{flags}");
        assert_eq!(result["leaves"], self.leaves, "{flags}");
        assert_eq!(result["digest"], self.digest, "{flags}");
        result
    }
}

fn answers_of(scenes: &[&str]) -> Vec<&'static Answer> {
    let answers: Vec<_> = ANSWERS.iter().filter(|answer| scenes.contains(&answer.scene)).collect();
    assert_eq!(answers.len(), 2 * scenes.len());
    answers
}

fn check_with_bands(scenes: &[&str], band_counts: &[usize]) {
    for answer in answers_of(scenes) {
        for &bands in band_counts {
            let result = answer.check(&format!("--unpaced --bands {bands}"));
            assert_eq!(result["bands"].as_array().unwrap().len(), bands);
        }
    }
}

fn check_with_kills(scene: &str, band_counts: &[usize]) {
    for answer in answers_of(&[scene]) {
        for bands in band_counts {
            let result = answer.check(&format!("--unpaced --bands {bands} --kill-band-every 3"));
            assert_eq!(result["band_restarts"], 3);
        }
    }
}

#[test]
fn small() {
    check_with_bands(&["small"], &[1, 2, 5, 8]);
}

#[test]
fn small_inline() {
    for answer in answers_of(&["small"]) {
        answer.check("--unpaced --inline");
        answer.check("--tick-rate 200 --inline --bands 3 --clients 2 --query-rate 1000");
    }
}

#[test]
fn small_when_paced_and_queried() {
    for answer in answers_of(&["small"]) {
        answer.check("--tick-rate 200 --clients 2 --query-rate 1000");
    }
}

#[test]
fn small_with_band_panics() {
    check_with_kills("small", &[1, 2, 5]);
}

#[test]
#[ignore = "needs a release build to be quick"]
fn scenes_of_a_hundred_thousand() {
    check_with_bands(&["open", "siege", "churn", "coast"], &[1, 2, 5]);
}

#[test]
#[ignore = "needs a release build to be quick"]
fn scenes_of_a_million() {
    check_with_bands(&["million", "realm"], &[1, 3]);
}

#[test]
#[ignore = "needs a release build to be quick"]
fn churn_with_band_panics() {
    check_with_kills("churn", &[2, 5]);
}

#[test]
fn bands_panic_in_turn_and_are_logged_without_the_panic_message() {
    let output =
        load("--scene small --ticks 3 --unpaced --bands 3 --kill-band-every 1 --json").output();
    assert_eq!(json_of(&output)["band_restarts"], 3);
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(!log.contains("panicked at"), "{log}");
    assert!((0..3).all(|band| log.contains(&format!("band={band}"))), "{log}");
}

#[test]
fn warm_up_ticks_are_left_out_of_the_digest() {
    let digest = |flags| {
        let result = load(&format!("--scene small --unpaced {flags}")).json();
        u64::from_str_radix(result["digest"].as_str().unwrap(), 16).unwrap()
    };
    let whole = digest("--ticks 4").wrapping_add(digest("--warm-up 4 --ticks 6"));
    assert_eq!(format!("{whole:016x}"), ANSWERS[0].digest);
}

#[test]
fn another_seed_gives_other_events() {
    for seed in [1, u64::MAX] {
        let result = load(&format!("--scene small --ticks 10 --unpaced --seed {seed}")).json();
        assert_ne!(result["digest"], ANSWERS[0].digest);
    }
}
