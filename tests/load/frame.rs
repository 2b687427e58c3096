//! A scenario's touches, signals, terrain, riders, rooms, sizes and lingering, and the game `zone`.

use crate::run::{Folder, load, number, result_of, scenario};
use serde_json::json;

const SEES_ALL: &str = "properties.view.cells = 5";

#[test]
fn touches_and_signals_count_deliveries() {
    let crowd = |keys| result_of(&format!("[[population]]\ncount = 20\n{SEES_ALL}\n{keys}"), "");
    let touching = crowd("touch_every_s = 0.05");
    assert_eq!([&touching["touches"], &touching["signals"]], [20 * 19 * 10, 0]);
    let chatting = number(&crowd("signal_every_s = 0.1")["signals"]);
    assert!((0.4..0.6).contains(&(chatting / (20.0 * 19.0 * 10.0))), "{chatting}");
}

#[test]
fn the_carried_get_no_moves_and_come_and_go_with_their_parents() {
    let family = |carried: bool| {
        let tables = format!(
            "[view]\nreport_moves = true\n\
             [[population]]\nname = 'horses'\ncount = 50\nwatchers = 0\nspeed = 500\n\
             [[population]]\ncount = 50\nattached_to = 'horses'\ncarried = {carried}\n\
             properties.view.radius = 80"
        );
        result_of(&tables, "")
    };
    let (carried, steered) = (family(true), family(false));
    assert_eq!([&carried["commands"], &steered["commands"]], [50 * 10, 100 * 10]);
    assert!(number(&carried["enters"]) > 0.0);
    assert_eq!(carried["digest"], steered["digest"]);
    assert!(number(&carried["moves"]) < number(&steered["moves"]));
}

/// Ten in each of three rooms of the lowest row, who have these further keys.
fn corridor(rooms: &str, keys: &str) -> String {
    let crowd = |x| {
        let crowd = format!("crowd = {{ x = {x}, y = 50, radius = 10 }}");
        format!("[[population]]\ncount = 10\nmovers = 0\n{crowd}\n{SEES_ALL}\n{keys}\n")
    };
    format!("[rooms]\nside = 100\n{rooms}\n{}", [50, 150, 250].map(crowd).concat())
}

#[test]
fn a_room_sees_its_neighbours_and_no_farther() {
    let result = result_of(&corridor("", "session_s = 0.05"), "");
    assert_eq!(result["enters"], (3 * 10 * 9 + 4 * 10 * 10) * 10);
}

#[test]
fn doors_swing_and_a_linger_outlasts_them() {
    let swinging = |keys| result_of(&corridor("door_every_s = 0.05", keys), "");
    let plain = swinging("");
    assert_eq!(plain["commands"], 40 * 10);
    assert_eq!([&plain["enters"], &plain["leaves"]], [2 * 200 * 5; 2]);
    assert_eq!(swinging("properties.linger = 2")["leaves"], 0);
}

#[test]
fn movers_change_their_rooms() {
    let runners = format!("[[population]]\ncount = 50\nspeed = 500\n{SEES_ALL}");
    assert_eq!(result_of(&runners, "")["leaves"], 0);
    assert!(number(&result_of(&format!("[rooms]\nside = 100\n{runners}"), "")["leaves"]) > 0.0);
}

#[test]
fn a_size_is_seen_from_farther() {
    let tables = "[[population]]\ncount = 3\nwatchers = 0\nproperties.size = 800\n\
                  [[population]]\ncount = 4\nsession_s = 0.05\n\
                  properties = { view = { radius = 0 }, layers = 0 }";
    assert_eq!(result_of(tables, "")["enters"], 3 * 4 * 10);
}

#[test]
fn rooms_and_riders_that_cannot_be_are_refused_with_the_cause() {
    let one = "[[population]]\ncount = 1\n";
    for (tables, flags, cause) in [
        ("carried = true", "", "carried needs attached_to"),
        ("[rooms]\nside = 1e-9", "", "more than 1000000 rooms"),
        ("properties.room = 3\n[rooms]\nside = 50", "", "no population can have a room"),
        ("[rooms]\nside = 50", "--spaces 2", "--spaces cannot be used with [rooms]"),
    ] {
        scenario(&Folder::new(), &format!("{one}{tables}"), flags).fails_with(cause);
    }
}

#[test]
fn zone_gives_the_same_events_inline_and_with_band_panics() {
    let keys = ["digest", "detail_digest", "touches", "signals", "cells_entered", "cells_left"];
    let [inline, killed] = ["--inline", "--bands 3 --kill-band-every 4"].map(|flags| {
        let result =
            load(&format!("--scene zone --entities 4000 --ticks 12 --unpaced {flags}")).json();
        keys.map(|key| result[key].clone())
    });
    assert_eq!(inline, killed);
    assert!(!inline.contains(&json!(0)), "{inline:?}");
}

#[test]
fn a_light_world_has_each_band_killed_too() {
    let result = result_of("[[population]]\ncount = 5", "--kill-band-every 1");
    assert_eq!(result["band_restarts"], 10);
}

/// Step 0 fits, as few start in sight. They linger for ever, so the pairs only grow.
#[test]
fn refused_ticks_are_counted_and_fail_the_run() {
    let tables = "[engine]\nmax_pairs = 300\n[[population]]\ncount = 50\nteleport_every_s = 0.05\n\
                  properties = { view = { radius = 50 }, linger = 'forever' }";
    let output = scenario(&Folder::new(), tables, "--json").output();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("(max_pairs)"));
    let result = crate::run::json_of(&output);
    assert_eq!(result["ticks"], 10);
    assert_eq!(result["refused_ticks"]["max_events_per_tick"], 0);
    assert!(number(&result["refused_ticks"]["max_pairs"]) > 0.0);

    let capacity = &result_of(tables, "--capacity --budget-ms 1e9")["capacity"];
    assert!((1.0..50.0).contains(&number(&capacity["entities"])), "{capacity}");
}
