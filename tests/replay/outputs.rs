//! The files that a replay writes.

use crate::support::{Folder, SMALL_WORLD, WALK, WALK_EVENTS};
use std::{fs, io};

const WALK_CSV: &str = "\
tick,frame,event,watcher,target,reset,value
3,20,enter,1,2,false,
3,20,enter,1,3,false,
3,20,enter,2,1,false,
3,20,enter,2,3,false,
3,20,enter,3,1,false,
3,20,enter,3,2,false,
4,30,leave,1,3,false,
4,30,leave,2,3,false,
4,30,leave,3,1,true,
4,30,leave,3,2,true,
";

#[test]
fn the_csv_has_one_event_a_row() {
    let folder = Folder::new().with("walk.csv", WALK);
    folder.run("replay walk.csv --radius 3 --csv events.csv").prints(WALK_EVENTS);
    assert_eq!(folder.read("events.csv"), WALK_CSV);
}

#[test]
fn a_script_has_no_frames_and_waking_has_no_watcher() {
    let script = r#"{"op":"add","id":1,"gid":0}
        {"op":"add","id":2,"gid":0,"view":"none"}
        {"op":"tick"}"#;
    let config = format!("{SMALL_WORLD}[view]\nreport_watched = true");
    let folder = Folder::new().with("script", script).with("world.toml", config);
    folder.run("replay script --config world.toml --csv events.csv").says("ticks 1");
    assert!(folder.read("events.csv").ends_with("\n1,,enter,1,2,false,\n1,,watched,,2,false,\n"));
}

#[test]
fn a_jump_is_a_row_and_is_counted() {
    let script = r#"{"op":"add","id":1,"gid":0}
        {"op":"add","id":2,"gid":0,"view":"none"}
        {"op":"tick"}
        {"op":"move","id":2,"gid":1,"jump":true}
        {"op":"tick"}"#;
    let config = format!("{SMALL_WORLD}[view]\nreport_jumps = true");
    let folder = Folder::new().with("script", script).with("world.toml", config);
    folder.run("replay script --config world.toml --csv events.csv").says("jumps 1");
    assert!(folder.read("events.csv").ends_with("\n2,,jumped,1,2,false,\n"));
}

#[test]
fn a_touch_a_signal_and_a_cell_have_their_number_in_the_last_column() {
    let script = r#"{"op":"add","id":1,"gid":0,"terrain":0}
        {"op":"add","id":2,"gid":0,"view":"none"}
        {"op":"tick"}
        {"op":"move","id":1,"gid":1}
        {"op":"touch","id":2,"fields":5}
        {"op":"signal","id":2,"tag":18446744073709551615}
        {"op":"tick"}"#;
    let folder = Folder::new().with("script", script);
    folder
        .run("replay script --csv events.csv")
        .says("touches 1, signals 1, cells left 1, cells entered 2");
    let rows = "2,,touched,1,2,false,5\n2,,signals,1,,false,18446744073709551615\n\
                2,,cells_left,1,,false,0\n2,,cells_entered,1,,false,1\n";
    assert!(folder.read("events.csv").ends_with(rows));
}

#[test]
fn the_files_are_whole_even_if_nobody_reads_what_is_printed() {
    let trace: String = (0..200).map(|id| format!("0,{id},0,0\n")).collect();
    let folder = Folder::new().with("crowd", trace);
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let mut command = folder.command("replay crowd --csv events.csv --report crowd.html");
    assert!(command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().success());
    assert!(folder.read("crowd.html").contains("Replay of crowd"));
    assert_eq!(folder.read("events.csv").lines().count(), 1 + 200 * 199);
}

#[test]
fn the_report_has_the_counts() {
    let folder = Folder::new().with("walk.csv", WALK);
    folder.run("replay walk.csv --radius 3 --report walk.html").prints(WALK_EVENTS);
    let page = folder.read("walk.html");
    assert!(page.contains("Replay of walk.csv") && page.contains("ticks 4, enters 6, leaves 4"));
}

#[test]
#[cfg(unix)]
fn a_report_is_written_through_a_link() {
    let folder = Folder::new().with("walk.csv", WALK).with("page.html", "");
    std::os::unix::fs::symlink("page.html", folder.path("link.html")).unwrap();
    folder.run("replay walk.csv --radius 3 --report link.html").prints(WALK_EVENTS);
    assert!(folder.path("link.html").is_symlink());
    assert!(folder.read("page.html").contains("Replay of walk.csv"));
}

#[test]
fn no_output_replaces_an_input_or_the_other_output() {
    let folder = Folder::new().with("walk.csv", WALK).with("world.toml", SMALL_WORLD);
    fs::hard_link(folder.path("walk.csv"), folder.path("link.csv")).unwrap();
    for flags in [
        "--csv walk.csv",
        "--report ./walk.csv",
        "--csv link.csv",
        "--config world.toml --csv world.toml",
        "--csv both --report ./both",
    ] {
        folder.run(&format!("replay walk.csv {flags}")).fails_with("that would overwrite");
    }
    assert_eq!([folder.read("walk.csv"), folder.read("world.toml")], [WALK, SMALL_WORLD]);
}

#[test]
fn an_output_without_a_folder_is_refused_before_the_run() {
    let run = Folder::new().with("walk.csv", WALK).run("replay walk.csv --report absent/walk.html");
    assert_eq!(run.fails_with("can't write absent/walk.html").stdout, "");
}

#[test]
fn a_refused_trace_leaves_an_earlier_csv_alone() {
    let folder = Folder::new().with("bad", "0,1,0,0\n0,1,0,0").with("events.csv", WALK_CSV);
    folder.run("replay bad --csv events.csv").fails_with("line 2");
    assert_eq!(folder.read("events.csv"), WALK_CSV);
}
