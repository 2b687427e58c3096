//! A bad flag gets an error that names the cause.

use crate::run::load;

#[test]
fn bad_values_are_refused() {
    for (flags, cause) in [
        ("--view square", "cells, radius"),
        ("--ticks 0", "--ticks"),
        ("--tick-rate 0", "not a rate"),
        ("--seconds NaN", "not a number above 0"),
        ("--budget-ms -1", "not a number above 0"),
        ("--entities 99999999999", "--entities"),
        ("--bands 0", "bands is 0"),
        ("--kill-band-every 0", "--kill-band-every"),
        ("--metrics nowhere", "expected a port"),
        ("--radius-margin -1", "radius_margin is -1"),
        ("--cell-margin 50", "cell_margin is 50"),
        ("--tier 50", "such as 50:4"),
        ("--tier 50:3", "power of two"),
        ("--beacons 1 --beacon-distance -5", "the beacon's distance is -5"),
        ("--event-bytes entre=5", "unknown field `entre`"),
        ("--event-bytes move=-1", "such as enter=100,move=12"),
        ("--party-size 3", "--parties"),
        ("--clients 1000", "at most 256"),
        ("--clients 1 --query circle", "circle:RADIUS"),
        ("--clients 1 --query cone:30", "cone:RADIUS:HALF_ANGLE"),
        ("--clients 1 --query cone:30:45", "45 is not an angle from 0 to pi"),
        ("--scenario mine.toml", "cannot be used with"),
    ] {
        load(&format!("--scene small {flags}")).fails_with(cause);
    }
}

#[test]
fn an_unknown_scene_lists_the_known_ones() {
    load("--scene moon").fails_with(
        "small, open, siege, churn, coast, million, realm, arena, continent, battle, dungeons, planet",
    );
}

#[test]
#[cfg(not(feature = "nats"))]
fn nats_without_its_feature_says_how_to_build_it() {
    load("--scene small --nats nats://127.0.0.1:1").fails_with("--features nats");
}
