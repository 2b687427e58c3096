//! A scenario's groups, owners, hides, attachments, heights and jumps give the events that they must.

use crate::run::{Folder, number, result_of, scenario};
use serde_json::Value;

const SEES_ALL: &str = "properties.view.cells = 5";
const SEES_NOBODY: &str = "properties.limit = 0";
/// Everyone is replaced in every tick, so each tick's enters are all the pairs in sight.
const FLEETING: &str = "session_s = 0.05";

fn tables(populations: &[&str]) -> String {
    populations.iter().map(|keys| format!("[[population]]\n{keys}\n")).collect()
}

fn run(view: &str, populations: &[&str]) -> Value {
    result_of(&format!("[view]\n{view}\n{}", tables(populations)), "")
}

fn pairs(populations: &[&str]) -> f64 {
    number(&run("", populations)["enters"]) / 10.0
}

#[test]
fn parties_have_their_populations_size_and_share_a_space() {
    let party = |size| format!("count = 12\nparty_size = {size}\n{SEES_NOBODY}\n{FLEETING}");
    assert_eq!(pairs(&[&party(3), &party(5)]), (12 * 2 + 10 * 4 + 2) as f64);
    let instances = format!("count = 12\nparty_size = 3\nspaces = 4\n{SEES_ALL}\n{FLEETING}");
    assert_eq!(pairs(&[&instances]), 24.0);
}

#[test]
fn scouts_lend_their_views_to_their_own_groups() {
    let monsters = "count = 7\nwatchers = 0\nproperties.layers = 2";
    let scouts = "count = 2\njoins = [{ group = 1, groups = 2, roles = { sees = false, scouts = true } }]\n\
                  properties = { view = { cells = 5 }, sees = 2, silent = true }";
    let generals = format!(
        "count = 3\njoins = [{{ group = 1, groups = 3, roles.seen = false }}]\n{SEES_NOBODY}\n{FLEETING}"
    );
    assert_eq!(pairs(&[monsters, scouts, &generals]), 2.0 * (7.0 + 1.0));
}

#[test]
fn only_the_owner_sees_what_it_owns() {
    let owners = format!("name = 'a'\ncount = 4\nspaces = 2\nproperties.layers = 0\n{SEES_ALL}");
    let drops = "count = 12\nowned_by = 'a'\nwatchers = 0";
    assert_eq!(pairs(&[&format!("{owners}\n{FLEETING}"), drops]), 12.0);
    assert_eq!(pairs(&[&owners, &format!("{drops}\n{FLEETING}")]), 12.0);
}

#[test]
fn hides_outlast_the_log_out_of_either_side() {
    assert_eq!(pairs(&[&format!("count = 10\nhides = 3\n{SEES_ALL}\n{FLEETING}")]), 60.0);
    let result = run("", &[&format!("count = 10\nhides = 255\n{SEES_ALL}\nsession_s = 0.2")]);
    assert!(number(&result["commands"]) > 200.0);
    assert_eq!(result["enters"], 0);
}

#[test]
fn a_family_comes_and_goes_together_and_only_its_movers_move() {
    let family = |horses: &str| {
        let populations = [
            &format!("name = 'horses'\ncount = 50\nwatchers = 0\n{horses}"),
            "name = 'riders'\ncount = 50\nwatchers = 0\nattached_to = 'horses'",
            "count = 50\nwatchers = 0\nattached_to = 'riders'\nmovers = 0",
            "count = 5\nmovers = 0\nproperties = { view = { radius = 150 }, layers = 0, limit = 4 }",
        ];
        run("report_moves = true", &populations)
    };
    let galloping = family("speed = 500");
    assert_eq!(galloping["commands"], 100 * 10);
    let enters = number(&galloping["enters"]);
    assert!(enters > 0.0 && enters % 3.0 == 0.0, "{enters}");
    assert_eq!(family(FLEETING)["commands"], (150 * 2 + 100) * 10);
}

#[test]
fn floors_part_the_watchers_that_have_a_height() {
    let tower = |height| {
        let z = "z = { min = 0, max = 30, floors = 4 }";
        pairs(&[&format!("count = 100\n{z}\nproperties.height = {height}\n{SEES_ALL}\n{FLEETING}")])
    };
    assert_eq!(tower(30), 9900.0);
    assert_eq!(tower(9), tower(0));
    assert!((0.2..0.3).contains(&(tower(9) / 9900.0)));
}

#[test]
fn solid_distance_counts_the_height() {
    let decks = format!(
        "count = 100\nz = {{ min = 0, max = 5000, floors = 2 }}\nproperties.view.radius = 1000\n{FLEETING}"
    );
    assert_eq!(pairs(&[&decks]), 9900.0);
    let solid = number(&run("distance = 'solid'", &[&decks])["enters"]) / 10.0;
    assert!((0.45..0.55).contains(&(solid / 9900.0)), "{solid}");
}

#[test]
fn range_and_beacons_decide_what_is_seen_from_afar() {
    let seen = |prop: &str, watcher: &str| {
        let props = format!("count = 3\nwatchers = 0\nproperties = {{ range = 0, {prop} }}");
        let keys = format!("properties = {{ view.cells = 5, layers = 0, {watcher} }}");
        pairs(&[&props, &format!("count = 4\n{keys}\n{FLEETING}")])
    };
    assert_eq!(seen("priority = 1", "margin = 0"), 0.0);
    assert_eq!(seen("beacon = 'world'", "beacons = true"), 12.0);
    assert_eq!(seen("beacon = 'world'", "beacons = false"), 0.0);
}

#[test]
fn without_floors_movers_climb_and_sink() {
    let enters = |floors| {
        let z = format!("z = {{ min = 0, max = 30{floors} }}");
        let keys = format!("count = 50\nspeed = 50\n{z}\nproperties.height = 5\n{SEES_ALL}");
        number(&run("", &[&keys])["enters"])
    };
    assert_eq!(enters(", floors = 4"), 0.0);
    assert!(enters("") > 0.0);
}

#[test]
fn a_teleport_is_a_jump_for_a_mount_and_its_rider() {
    let mounts = "name = 'a'\ncount = 3\nwatchers = 0\nteleport_every_s = 0.05";
    let riders = "count = 3\nwatchers = 0\nattached_to = 'a'";
    let populations = [mounts, riders, &format!("count = 1\n{SEES_ALL}")];
    assert_eq!(run("report_jumps = true", &populations)["jumps"], 6 * 10);
    assert_eq!(run("", &populations)["jumps"], 0);
}

#[test]
fn a_rule_that_cannot_hold_is_refused_with_the_cause() {
    for (keys, cause) in [
        (
            "name = 'b'\nattached_to = 'b'",
            "number 2: attached_to is \"b\", but no earlier population",
        ),
        ("name = 'a'", "an earlier population is named \"a\" too"),
        ("attached_to = 'a'\nowned_by = 'a'", "owned_by cannot be used with attached_to"),
        ("attached_to = 'a'\nspaces = 2", "spaces cannot be used with attached_to"),
        ("owned_by = 'a'\nproperties.audience = 1", "an audience cannot be used with owned_by"),
        ("z = { min = 5, max = 1 }", "a min of 5, which is above its max of 1"),
        ("z = { min = 0, max = nan }", "NaN is not a height"),
        ("party_size = 0", "party_size"),
        ("hides = 256", "hides"),
        ("joins = [{ group = 1, scouts = true }]", "unknown field `scouts`"),
        ("properties.range = -1", "range is -1"),
    ] {
        let tables = tables(&["name = 'a'\ncount = 1", &format!("count = 1\n{keys}")]);
        scenario(&Folder::new(), &tables, "").fails_with(cause);
    }
}
