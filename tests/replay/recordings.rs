//! Recordings, as the library writes them.

use crate::support::{Case, Folder, SMALL_WORLD, cases, json_lines, replay};
use ninegrid::{Batch, Command, Config, InlineEngine, Properties, View};
use std::fs::{self, File};

fn small_world() -> InlineEngine {
    InlineEngine::start(Config::from_toml(SMALL_WORLD).unwrap()).unwrap()
}

fn record(mut engine: InlineEngine, play: impl FnOnce(&mut InlineEngine)) -> Vec<u8> {
    let folder = Folder::new();
    let recorder = engine.record(File::create(folder.path("recording")).unwrap(), u64::MAX);
    play(&mut engine);
    recorder.finish().unwrap();
    fs::read(folder.path("recording")).unwrap()
}

/// Ticks 2 and 3 of a world in which 1 and 2 saw each other.
pub fn two_ticks() -> Vec<u8> {
    let mut engine = small_world();
    engine.tick(Batch::new().add(1, [10.0, 10.0]).add(2, [20.0, 10.0])).unwrap();
    record(engine, |engine| {
        engine.tick(Batch::new().remove(7).move_to(2, [200.0, 10.0])).unwrap();
        engine.tick(Batch::new().follow(1, 2)).unwrap();
    })
}

const TICK_2: &str = r#"
{"tick":2,"id":7,"rejected":"unknown_entity"}
{"tick":2,"watcher":1,"leave":[2]}
{"tick":2,"watcher":2,"leave":[1]}
"#;
const TICK_3: &str = r#"{"tick":3,"watcher":1,"enter":[2]}"#;
/// The length of a tick's entry, and of the end's.
const BARE_ENTRY: usize = 17;

#[test]
fn a_recording_of_each_script_gives_its_events() {
    let events = |text: &str| -> Vec<_> {
        let lines = json_lines(text).into_iter();
        lines.filter(|line| line.get("tick").is_some() && line.get("rejected").is_none()).collect()
    };
    for (Case { name, script, config, expected }, flags) in
        cases().into_iter().zip(["", "--bands 3", "--inline"].into_iter().cycle())
    {
        let engine = InlineEngine::start(Config::from_toml(&config).unwrap()).unwrap();
        let recording = record(engine, |engine| {
            for line in script.lines() {
                if let Ok(command) = serde_json::from_str::<Command>(line) {
                    engine.apply(Batch::new().push(command)).unwrap();
                } else if line.contains(r#""tick""#) {
                    engine.tick(&mut Batch::new()).unwrap();
                }
            }
        });
        let run = replay(recording, flags);
        assert_eq!((run.code, events(&run.stdout)), (Some(0), events(&expected)), "{name}");
    }
}

#[test]
fn it_goes_on_from_its_snapshot() {
    let run = replay(two_ticks(), "");
    run.prints(&format!("{TICK_2}{TICK_3}"))
        .says("ticks 2, enters 1, leaves 2, moves 0, rejected 1");
    assert!(!run.stderr.contains("note"), "{run:?}");
}

#[test]
fn one_that_is_cut_off_plays_up_to_its_last_whole_tick() {
    let whole = two_ticks();
    let short_by = |bytes: usize| replay(&whole[..whole.len() - bytes], "");
    short_by(BARE_ENTRY).prints(&format!("{TICK_2}{TICK_3}")).says("is cut off after tick 3");
    short_by(BARE_ENTRY + 1)
        .prints(TICK_2)
        .says("input: note: the recording is cut off after tick 2");
    replay(&whole[..40], "")
        .fails_with("input: its snapshot can't be read: the recording is cut off");
}

#[test]
fn damage_ends_the_run_after_the_ticks_before_it() {
    let mut bytes = two_ticks();
    let in_last_batch = bytes.len() - 2 * BARE_ENTRY - 1;
    bytes[in_last_batch] ^= 1;
    let run = replay(bytes, "");
    run.fails_with("input: after tick 2: the recording is damaged");
    assert_eq!(json_lines(&run.stdout), json_lines(TICK_2));
}

#[test]
fn a_tick_that_was_refused_is_refused_again_and_the_run_goes_on() {
    let config = Config::from_toml(SMALL_WORLD).unwrap();
    let radius = Properties::new().with_view(View::Radius(30.0));
    for config in [config.clone().with_max_events_per_tick(1), config.with_max_pairs(1)] {
        let recording = record(InlineEngine::start(config).unwrap(), |engine| {
            engine
                .tick(Batch::new().add_with(1, [10.0, 10.0], radius).add_with(
                    2,
                    [20.0, 10.0],
                    radius,
                ))
                .unwrap_err();
            engine.tick(Batch::new().hide(2, 1)).unwrap();
        });
        replay(recording, "")
            .prints(r#"{"tick":1,"watcher":1,"enter":[2]}"#)
            .says("note: after tick 0: the tick was refused");
    }
}

#[test]
fn it_takes_a_config_that_fits_and_no_flag_for_traces() {
    let tiny =
        format!("{}\n[engine]\nmax_entities = 1", SMALL_WORLD.split("[engine]").next().unwrap());
    let folder = Folder::new()
        .with("input", two_ticks())
        .with("same.toml", SMALL_WORLD)
        .with("tiny.toml", tiny);
    folder.run("replay input --config same.toml").prints(&format!("{TICK_2}{TICK_3}"));
    folder.run("replay input --config tiny.toml").fails_with("input: the snapshot doesn't fit");
    folder.run("replay input --radius 3").fails_with("this is a recording");
}

#[test]
fn it_plays_under_other_cells() {
    let one_cell =
        "world = { min_x = 0, max_x = 250, cells_x = 1, min_y = 0, max_y = 250, cells_y = 1 }";
    let folder = Folder::new().with("input", two_ticks()).with("one.toml", one_cell);
    folder.run("replay input --config one.toml").says("ticks 2, enters 0, leaves 0");
}

#[test]
fn why_can_be_asked_of_it() {
    let why = |tick, sees, because| {
        format!(r#"{{"tick":{tick},"id":1,"target":2,"sees":{sees},"because":"{because}"}}"#)
    };
    let (second, third) = (why(2, false, "distance"), why(3, true, "follow"));
    replay(two_ticks(), "--why 1,2").prints(&format!("{TICK_2}{second}\n{TICK_3}\n{third}"));
}

#[test]
fn a_snapshot_is_refused_as_one() {
    let snapshot = include_bytes!("../released/world.snapshot");
    Folder::new().with("world", snapshot).run("replay world").fails_with("this is a snapshot");
}
