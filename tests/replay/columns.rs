//! Which column of a trace is which, with and without `--columns`.

use crate::support::{Folder, Run, SMALL_WORLD, WALK, WALK_EVENTS, in_project, replay};
use std::fs;

const EVENTS: &str = include_str!("../cases/traces/all.expected");

fn read(name: &str) -> String {
    fs::read_to_string(in_project("tests/cases/traces").join(name)).unwrap()
}

fn case(name: &str, flags: &str) -> Run {
    replay(read(name), &format!("--radius 2 {flags}"))
}

#[test]
fn each_shape_gives_the_same_walk() {
    for (name, columns) in [
        ("height-before-y.txt", "frame=1,id=2,x=3,y=5"),
        ("height-before-y.txt", "y=5,z=4"),
        ("id-first.txt", "id=1,frame=2,x=3,y=4"),
        ("id-first.txt", "id=1,frame=2"),
        ("player-header.csv", "id=player,z=z"),
        ("player-header.csv", "x=3,y=4"),
        ("estimates.csv", "x=x_est,y=y_est"),
        ("estimates.csv", "X=X_EST,y=5"),
        ("estimates.csv", "id=1,frame=2,x=4,y=5"),
    ] {
        case(name, &format!("--columns {columns}")).prints(EVENTS);
    }
    case("player-header.csv", "").prints(EVENTS);
    case("units-in-a-comment.txt", "").prints(EVENTS);
}

#[test]
fn a_line_that_names_columns_is_the_header_or_a_refusal() {
    let rows = read("id-first.txt");
    for header in [
        "# id frame x/m y/m z/m",
        "#ID\tFR\tX\tY\tZ",
        "# columns: id frame x y z",
        "# PersID, Frame, x (m), y (m), z (m)",
        "# x y by frame and id\nuid frame_id x y z\n# id and frame, then x y",
    ] {
        replay(format!("# run 7\n{header}\n{rows}"), "--radius 2").prints(EVENTS);
    }
    replay(format!("# id frame x y z\n{}", rows.replace([' ', '\t'], ", ")), "--radius 2")
        .prints(EVENTS);
    for header in [
        "# id frame east north up",
        "# id step east north up",
        "# the id comes first, and then the frame",
        "# 1=id 2=frame 3=x 4=y",
        "# column 1: id\n# column 2: frame\n# column 3: x\n# column 4: y",
    ] {
        let trace = format!("{header}\n{rows}");
        assert_eq!(replay(&trace, "--radius 2").fails_with("--columns").stdout, "");
        replay(&trace, "--radius 2 --columns id=1,frame=2,x=3,y=4").prints(EVENTS);
    }
}

#[test]
fn without_the_flag_a_doubt_names_it() {
    case("height-before-y.txt", "")
        .fails_with("column 4 never changes and column 5 does")
        .says("--columns");
    case("estimates.csv", "").fails_with("no `x` column and no `y` column").says("--columns");
    let run = case("id-first.txt", "");
    run.prints(&case("id-first.txt", "--columns frame=1,id=2,x=3,y=4").stdout)
        .says("columns 1, 2, 3, 4 are read as frame, id, x, y")
        .says("--columns");
    assert_ne!(run.stdout, EVENTS);
    for trace in [
        "0,1,2,5,3,5",
        "frame,id,x,y,X\n0,1,0,0,0",
        "frame,PersID,team_id,x,y\n0,1,1,0,0",
        "frame,id,x,y\n0,1,0,0\n0,1,5,5",
        ",1,2,3,4\n0,2,2,3,4",
        "0 ped 1 2 3",
    ] {
        replay(trace, "").fails_with("--columns");
    }
}

#[test]
fn a_walk_along_a_line_is_no_height() {
    let near = r#"{"tick":1,"watcher":1,"enter":[2]}
        {"tick":1,"watcher":2,"enter":[1]}"#;
    for (trace, flags) in [
        ("0 1 0 0\n0 2 1 0", ""),
        ("0 1 0 0 1.7 walks\n0 2 1 0 1.70 runs", ""),
        ("frame id x y speed\n0 1 0 0 5\n0 2 1 0 9", ""),
        ("0 1 0 0 5\n0 2 1 0 9", "--columns y=4"),
        ("0 1 0 0 5\n0 2 1 0 9", "--columns z=5"),
    ] {
        replay(trace, &format!("--radius 2 {flags}")).prints(near);
    }
}

#[test]
fn z_counts_if_it_is_named_and_distances_are_solid() {
    let trace = "frame,id,x,y,z\n0,1,5,5,0\n0,2,5,5,9\n1,1,5,5,0\n1,2,5,5,1";
    let meeting = |tick| {
        format!(
            r#"{{"tick":{tick},"watcher":1,"enter":[2]}}
            {{"tick":{tick},"watcher":2,"enter":[1]}}"#
        )
    };
    let folder = Folder::new()
        .with("lift.csv", trace)
        .with("solid.toml", format!("{SMALL_WORLD}[view]\ndistance = 'solid'"));
    let run = |flags| folder.run(&format!("replay lift.csv --radius 2 {flags}"));
    run("--config solid.toml").prints(&meeting(1));
    run("--columns z=z").prints(&meeting(1)).says("distance = \"solid\"");
    run("--columns z=z --config solid.toml").prints(&meeting(2));
}

#[test]
fn the_flag_settles_what_is_refused_without_it() {
    let rows = WALK.split_once('\n').unwrap().1;
    let numbered = "frame=1,id=2,x=3,y=4";
    for (trace, columns) in [
        (format!("when,who,east,north\n{rows}when,who,east,north"), numbered),
        (format!("when,who,East_(m),north\n{rows}"), "frame=when,id=who,x=east,y=north"),
        (format!("frame,id,x,y,X\n{}", rows.replace('\n', ",0\n")), "x=x"),
        (rows.replace('\n', ",-1,-1,-1,-1\n"), numbered),
    ] {
        replay(&trace, "--radius 3").fails_with("--columns");
        replay(&trace, &format!("--radius 3 --columns {columns}")).prints(WALK_EVENTS);
    }
}

#[test]
fn player_is_the_id_only_if_nothing_else_is() {
    let named = WALK.replace('\n', ",anna\n").replacen("id,x,y,anna", "track_id,x,y,player", 1);
    for trace in [named, format!("Player X Y by frame\n{WALK}")] {
        replay(trace, "--radius 3").prints(WALK_EVENTS);
    }
}

#[test]
fn a_choice_that_cannot_be_met_is_refused() {
    for (name, columns, cause) in [
        ("id-first.txt", "w=1", "`w` is none of frame, id, x, y and z"),
        ("id-first.txt", "x", "`x` needs a number or a header name"),
        ("id-first.txt", "x=0", "columns count from 1"),
        ("id-first.txt", "x=3,x=4", "`x` comes twice"),
        ("id-first.txt", "id=1", "line 1: column 1 would be both frame and id"),
        ("id-first.txt", "x=east", "line 1: there is no header, and so no `east` column"),
        ("id-first.txt", "z=up", "line 1: there is no header, and so no `up` column"),
        ("id-first.txt", "y=9", "line 1: `1 0 1.0 1 1.7` starts neither a script nor a trace"),
        ("estimates.csv", "x=east,y=y_est", "has no `east` column"),
        ("estimates.csv", "x=4,y=9", "has no column 9"),
        ("estimates.csv", "x=4,y=x_est", "column 4 would be both x and y"),
        ("estimates.csv", "x=4,y=5,z=label", "line 2: z is `ped`, which is not a number"),
        ("player-header.csv", "z=team", "line 2: z is empty"),
    ] {
        case(name, &format!("--columns {columns}")).fails_with(cause).says("--columns");
    }
    replay(r#"{"op":"tick"}"#, "--columns x=3").fails_with("this is a script");
}
