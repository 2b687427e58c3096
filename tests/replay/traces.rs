//! What a trace means.

use crate::support::{Folder, SMALL_WORLD, WALK, WALK_EVENTS, replay};

#[test]
fn each_frame_is_a_tick_and_the_counts_go_to_standard_error() {
    for bands in [1, 2, 5] {
        replay(WALK, &format!("--radius 3 --bands {bands}"))
            .prints(WALK_EVENTS)
            .says("input: ticks 4, enters 6, leaves 4, moves 0, rejected 0");
    }
}

#[test]
fn frames_are_ordered_as_exact_numbers() {
    // Entity 2 is there in every other frame, if no two are merged or swapped.
    let frames = ["-1", "0.25", "9", "10", "1700000000000000001", "1700000000000000002"];
    let rows = frames.iter().enumerate().rev().map(|(index, frame)| match index % 2 {
        0 => format!("{frame} 1 0 0\n{frame} 2 0 0\n"),
        _ => format!("{frame} 1 0 0\n"),
    });
    replay(rows.collect::<String>(), "--radius 1").prints(
        &[1, 3, 5]
            .map(|tick| {
                format!(
                    r#"{{"tick":{tick},"watcher":1,"enter":[2]}}
                    {{"tick":{tick},"watcher":2,"enter":[1]}}
                    {{"tick":{next},"watcher":1,"leave":[2]}}
                    {{"tick":{next},"watcher":2,"reset":true,"leave":[1]}}"#,
                    next = tick + 1
                )
            })
            .join("\n"),
    );
}

#[test]
fn ids_keep_all_their_bits() {
    replay("0,18446744073709551615,0,0\n0,18446744073709551614,0,0", "--radius 1").prints(
        r#"{"tick":1,"watcher":18446744073709551614,"enter":[18446744073709551615]}
        {"tick":1,"watcher":18446744073709551615,"enter":[18446744073709551614]}"#,
    );
}

#[test]
fn a_rejected_row_changes_nothing_and_the_next_row_tries_again() {
    let trace = "1,1,10,10\n1,2,-5,10\n1,3,NaN,10\n2,1,10,10\n2,2,60,10\n3,1,10,10\n3,2,999,10";
    let folder = Folder::new().with("trace.jsonl", trace).with("world.toml", SMALL_WORLD);
    folder.run("replay trace.jsonl --config world.toml").prints(
        r#"{"line":2,"rejected":"out_of_bounds"}
        {"line":3,"rejected":"not_finite"}
        {"tick":2,"watcher":1,"enter":[2]}
        {"tick":2,"watcher":2,"enter":[1]}
        {"line":7,"rejected":"out_of_bounds"}"#,
    );
}

#[test]
fn an_impossible_radius_is_refused_before_the_first_tick() {
    let folder = Folder::new().with("walk.csv", WALK).with("world.toml", SMALL_WORLD);
    folder.run("replay walk.csv --config world.toml --radius 1601").fails_with("at most 1600");
    for radius in ["-1", "NaN", "inf", "far"] {
        folder.run(&format!("replay walk.csv --radius {radius}")).fails_with("at least 0");
    }
}

#[test]
fn a_file_without_rows_says_so() {
    for input in ["", "\n\n", "frame,id,x,y\n"] {
        replay(input, "--radius 3").prints("").says("there is nothing to replay");
    }
}
