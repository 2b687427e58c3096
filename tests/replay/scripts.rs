//! How scripts are read: what is rejected, what is malformed, and what is tolerated.

use crate::support::{Folder, SMALL_WORLD, json_lines, replay, utf16};
use ninegrid::{
    Batch, Beacon, BlockingEngine, Command, Config, Gid, Properties, Roles, Update, View,
};

const PAIR: &str = r#"{"op":"add","id":1,"x":10,"y":10}
{"op":"add","id":2,"x":20,"y":20}
{"op":"tick"}
"#;
const PAIR_EVENTS: &str = r#"{"tick":1,"watcher":1,"enter":[2]}
{"tick":1,"watcher":2,"enter":[1]}
"#;

#[test]
fn the_output_is_compact_and_in_a_fixed_key_order() {
    let run = replay(format!("{PAIR}{}", r#"{"op":"get","id":2}"#), "");
    assert_eq!(run.stdout, format!("{PAIR_EVENTS}{}\n", r#"{"line":4,"x":20.0,"y":20.0,"gid":0}"#));
    run.says("with no --config, the world is x 0..250, y 0..250 in 5 × 5 cells");
}

#[test]
fn a_bad_value_is_rejected_and_changes_nothing() {
    let lines = [
        (r#"{"op":"move","id":1,"gid":-1}"#, "unknown_cell"),
        (r#"{"op":"move","id":1,"gid":4294967296}"#, "unknown_cell"),
        (r#"{"op":"cell","gid":1e999}"#, "unknown_cell"),
        (r#"{"op":"remove","id":1,"gid":0.5}"#, "unknown_cell"),
        (r#"{"op":"move","id":1,"x":1e999,"y":0}"#, "not_finite"),
        (r#"{"op":"circle","x":0,"y":-1e999,"radius":1}"#, "not_finite"),
        (r#"{"op":"circle","x":0,"y":0,"radius":-1}"#, "invalid_value"),
        (r#"{"op":"set","id":1,"gid":24,"view":{"cells":-1}}"#, "invalid_value"),
        (r#"{"op":"set","id":1,"view":{"cells":33}}"#, "invalid_value"),
        (r#"{"op":"set","id":1,"view":{"radius":1e999}}"#, "invalid_value"),
        (r#"{"op":"set","id":1,"limit":-1}"#, "invalid_value"),
        (r#"{"op":"set","id":1,"beacon":-1}"#, "invalid_value"),
        (r#"{"op":"set","id":1,"sees":4294967296}"#, "invalid_value"),
        (r#"{"op":"nearest","x":0,"y":0,"count":-1}"#, "invalid_value"),
        (r#"{"op":"add","id":-1,"gid":0}"#, "invalid_value"),
        (r#"{"op":"add","id":18446744073709551616,"gid":0}"#, "invalid_value"),
        (r#"{"op":"add","id":9007199254740993.0,"gid":0}"#, "invalid_value"),
        (r#"{"op":"get","id":9}"#, "unknown_entity"),
        (r#"{"op":"move","id":1,"gid":24,"z":1e999}"#, "not_finite"),
        (r#"{"op":"set","id":1,"z":-1e999}"#, "not_finite"),
        (r#"{"op":"set","id":1,"range":-1}"#, "invalid_value"),
        (r#"{"op":"set","id":1,"height":1e999}"#, "invalid_value"),
        (r#"{"op":"set","id":1,"margin":51}"#, "invalid_value"),
        (r#"{"op":"set","id":1,"audience":-1}"#, "invalid_value"),
        (r#"{"op":"set","id":1,"priority":256}"#, "invalid_value"),
        (r#"{"op":"set","id":1,"enter_budget":-1}"#, "invalid_value"),
        (r#"{"op":"set","id":1,"move_budget":0.5}"#, "invalid_value"),
        (r#"{"op":"join","id":1,"group":-1}"#, "invalid_value"),
        (r#"{"op":"join","id":9,"group":1}"#, "unknown_entity"),
        (r#"{"op":"hide","id":1,"target":9}"#, "unknown_entity"),
        (r#"{"op":"attach","id":1,"parent":9}"#, "unknown_entity"),
        (r#"{"op":"attach","id":1,"parent":1}"#, "invalid_value"),
        (r#"{"op":"cone","x":0,"y":0,"radius":1,"facing":0,"half_angle":4}"#, "invalid_value"),
        (r#"{"op":"capsule","x":0,"y":0,"to_x":1e999,"to_y":0,"radius":1}"#, "not_finite"),
        (r#"{"op":"nearest","x":0,"y":0,"count":1,"radius":-1}"#, "invalid_value"),
        (r#"{"op":"touch","id":1,"fields":4294967296}"#, "invalid_value"),
        (r#"{"op":"resend","id":1,"target":2,"fields":-1}"#, "invalid_value"),
        (r#"{"op":"signal","tag":0.5,"id":1}"#, "invalid_value"),
        (r#"{"op":"link_rooms","rooms":[1,-2]}"#, "invalid_value"),
        (r#"{"op":"set","id":1,"linger":-1,"bandwidth":1e10}"#, "invalid_value"),
        (r#"{"op":"set","id":1,"terrain":33}"#, "invalid_value"),
        (r#"{"op":"set","id":1,"size":1e999}"#, "invalid_value"),
        (r#"{"op":"cell","gid":0,"room":-1}"#, "invalid_value"),
        (r#"{"op":"cell","gid":0,"except":-1}"#, "invalid_value"),
    ];
    let (mut script, mut expected) = (PAIR.to_owned(), PAIR_EVENTS.to_owned());
    for (number, (line, reason)) in (4..).zip(lines) {
        script += &format!("{line}\n");
        expected += &format!("{{\"line\":{number},\"rejected\":\"{reason}\"}}\n");
    }
    replay(script + r#"{"op":"tick"}"#, "").prints(&expected).says("ticks 2,");
}

#[test]
fn a_malformed_line_ends_the_run_after_the_output_of_earlier_lines() {
    let many_keys: String = (0..99).map(|key| format!(",\"{key}\":0")).collect();
    for (line, cause) in [
        (r#"{"op":"tick""#, "bad JSON: EOF while parsing an object at line 6 column 12"),
        (r#"{"op":"tick"} {"op":"tick"}"#, "bad JSON: trailing characters at line 6 column 15"),
        ("[1]", "each line of a script must be one JSON object"),
        (r#"{"op":"jump"}"#, "unknown op `jump`"),
        (r#"{"id":1}"#, "the key `op` is missing"),
        (r#"{"op":"move","id":1,"x":1}"#, "a place is either `x` and `y`, or `gid`"),
        (r#"{"op":"move","id":1}"#, "`move` needs `x` and `y`, or `gid`"),
        (r#"{"op":"set","id":1,"z":null}"#, "`z` is `null`, but only a property can be cleared"),
        (r#"{"op":"cell"}"#, "the place is missing"),
        (
            r#"{"op":"link_rooms","rooms":[-1]}"#,
            "`rooms` is `[-1]`, but must be an array of length 2",
        ),
        (r#"{"op":"set","id":1,"silent":0.5}"#, "`silent` is `0.5`, but must be true or false"),
        (r#"{"op":"move","id":1,"x":1,"y":1,"gid":0}"#, "a place is either"),
        (r#"{"op":"move","id":1,"gid":-1,"speed":3}"#, "`move` takes no key `speed`"),
        (r#"{"op":"visible_to","id":1,"space":3}"#, "`visible_to` takes no key `space`"),
        (r#"{"op":"get","id":1,"\u0069d":2}"#, "the key `id` comes twice"),
        (r#"{"op":"get","id":"1"}"#, "`id` is `\"1\"`, but must be a whole number"),
        (r#"{"op":"move","id":1,"x":[],"y":1}"#, "`x` is `[]`, but must be a number"),
        (r#"{"op":"set","id":1,"view":{"cells":1,"radius":2}}"#, "`view` is"),
        (r#"{"op":"set","id":1,"wakes":1}"#, "`wakes` is `1`, but must be true or false"),
        (r#"{"op":"set","id":1,"range":"far"}"#, "`range` is `\"far\"`, but must be a number"),
        (r#"{"op":"join","id":1,"group":1,"sees":1}"#, "`join` takes no properties"),
        (r#"{"op":"add","id":3,"gid":0,"jump":true}"#, "`add` takes no `jump`"),
        (r#"{"op":"attach","id":1}"#, "`attach` needs `parent`"),
        (r#"{"op":"cell","gid":0,"z":1}"#, "`cell` takes no key `z`"),
        (&format!("{{\"op\":\"tick\"{many_keys}}}"), "the object has too many keys"),
        (&"x".repeat((1 << 20) + 1), "the line is too long: the limit is 1048576 bytes"),
    ] {
        let run = replay(format!("{PAIR}{{\"op\":\"refresh\",\"id\":9}}\n\n{line}\n{PAIR}"), "");
        run.fails_with(&format!("input: line 6: {cause}"));
        let earlier = format!("{PAIR_EVENTS}{}", r#"{"line":4,"rejected":"unknown_entity"}"#);
        assert_eq!(json_lines(&run.stdout), json_lines(&earlier));
    }
}

#[test]
fn a_script_with_a_bad_first_line_is_still_blamed_as_a_script() {
    replay(format!("oops\n{PAIR}"), "").fails_with("line 1: each line of a script");
}

#[test]
fn ids_keep_all_their_bits() {
    let script = r#"{"op":"add","id":18446744073709551615,"gid":0}
        {"op":"add","id":18446744073709551614,"gid":0}
        {"op":"add","id":7.0,"gid":1.0}
        {"op":"nearest","x":0,"y":0,"count":99999999999}"#;
    replay(script, "")
        .prints(r#"{"line":4,"found":[18446744073709551614,18446744073709551615,7]}"#);
}

#[test]
fn marks_line_ends_and_blank_lines_are_tolerated_and_counted() {
    let script = format!("\n{PAIR}  \n{}", r#"{"op":"cell","gid":0}"#);
    let expected = format!("{PAIR_EVENTS}{}", r#"{"line":6,"found":[1,2]}"#);
    for variant in [
        format!("\u{feff}{script}").into_bytes(),
        script.replace('\n', "\r\n").into_bytes(),
        script.replace('\n', "\r").into_bytes(),
        utf16(&script.replace('\n', "\r\n"), u16::to_le_bytes),
    ] {
        replay(variant, "").prints(&expected);
    }
}

#[test]
fn the_output_keeps_the_order_of_a_script_longer_than_a_batch() {
    let (mut script, mut expected) = (String::new(), String::new());
    for line in 1..=40_000 {
        let (op, answer) = match line {
            ..20_000 => (r#""refresh","id":1"#, r#""rejected":"unknown_entity""#),
            _ if line % 1000 == 0 => (r#""cell","gid":-1"#, r#""rejected":"unknown_cell""#),
            _ => (r#""cell","gid":1"#, r#""found":[]"#),
        };
        script += &format!("{{\"op\":{op}}}\n");
        expected += &format!("{{\"line\":{line},{answer}}}\n");
    }
    replay(script, "").prints(&expected);
}

#[test]
fn the_event_limit_refuses_a_tick_but_not_queries_that_each_keep_to_it() {
    let adds = (1..=3).map(|id| format!("{{\"op\":\"add\",\"id\":{id},\"gid\":7}}\n"));
    let queries = "{\"op\":\"cell\",\"gid\":7}\n{\"op\":\"nearest\",\"x\":0,\"y\":0,\"count\":3}\n";
    let run = Folder::new()
        .with("crowd.jsonl", adds.collect::<String>() + queries + r#"{"op":"tick"}"#)
        .with("world.toml", format!("{SMALL_WORLD}[engine]\nmax_events_per_tick = 4"))
        .run("replay crowd.jsonl --config world.toml");
    run.fails_with("crowd.jsonl: line 6: the tick was refused").says("gid 7");
    assert_eq!(run.stdout, "{\"line\":4,\"found\":[1,2,3]}\n{\"line\":5,\"found\":[1,2,3]}\n");
}

#[test]
fn serialised_commands_are_a_script() {
    let seer = Properties::new().with_view(View::Radius(5.0)).with_limit(3);
    let commands = [
        Command::Add { id: 1, place: [1.0, 1.0].into(), properties: seer },
        Command::Add { id: 2, place: Gid(24).into(), properties: seer.with_view(View::None) },
        Command::Set { id: 2, update: Update::new().with_beacon(Beacon::World).with_limit(None) },
        Command::Follow { id: 1, target: 2 },
        Command::Unfollow { id: 1, target: 2 },
    ];
    let script = commands.map(|command| serde_json::to_string(&command).unwrap()).join("\n");
    replay(script + "\n{\"op\":\"tick\"}", "").prints(r#"{"tick":1,"watcher":1,"enter":[2]}"#);
}

#[test]
fn a_script_takes_every_key_that_a_command_serialises() {
    let all = Properties::new().with_range(9.0).with_height(9.0).with_margin(1.0).with_audience(7);
    let all = all.with_priority(255).with_enter_budget(1).with_move_budget(1);
    let commands = [
        Command::Add { id: 1, place: [1.0, 1.0, 5.0].into(), properties: all },
        Command::Add { id: 2, place: Gid(0).into(), properties: Properties::new() },
        Command::Join { id: 2, group: u64::MAX, roles: Roles::new().with_scouts(true) },
        Command::Part { id: 2, group: u64::MAX },
        Command::Hide { id: 1, target: 2 },
        Command::Unhide { id: 1, target: 2 },
        Command::Attach { id: 1, parent: 2 },
        Command::Detach { id: 1 },
        Command::Set { id: 1, update: Update::from(all).with_place([2.0, 2.0]).with_jump(true) },
        Command::Remove { id: 2, place: Some([1.0, 1.0, 0.0].into()) },
    ];
    let script = commands.map(|command| serde_json::to_string(&command).unwrap()).join("\n");
    replay(script + "\n{\"op\":\"get\",\"id\":1}", "")
        .prints(r#"{"line":11,"x":2.0,"y":2.0,"z":5.0,"gid":0}"#);
}

#[test]
fn unsorted_lists_are_in_the_order_that_the_library_gives() {
    let adds = (1..=20).map(|n| Command::Add {
        id: n * 7 % 23,
        place: [n as f32 * 4.0, 10.0].into(),
        properties: Properties::new(),
    });
    let (mut batch, mut script) = (Batch::new(), String::new());
    for add in adds {
        script += &(serde_json::to_string(&add).unwrap() + "\n");
        batch.push(add);
    }
    script += r#"{"op":"tick"}"#;
    let config = Config::from_toml(SMALL_WORLD).unwrap().with_bands(1);
    let tick = BlockingEngine::start(config).unwrap().tick(&mut batch).unwrap();
    let mut changes: Vec<_> = tick.changes().collect();
    changes.sort_by_key(|change| change.watcher());
    assert!(changes.iter().any(|change| !change.entered().is_sorted()));
    let lines = changes.iter().map(|change| {
        format!(
            "{{\"tick\":1,\"watcher\":{},\"enter\":{:?}}}\n",
            change.watcher(),
            change.entered()
        )
    });
    replay(script, "--bands 1 --unsorted").prints(&lines.collect::<String>());
}

#[test]
fn a_radius_is_refused_for_a_script() {
    replay(PAIR, "--radius 3").fails_with("this is a script");
}

#[test]
fn a_missing_file_is_named() {
    Folder::new().run("replay absent.jsonl").fails_with("absent.jsonl: ");
}
