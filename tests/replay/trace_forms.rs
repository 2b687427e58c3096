//! A trace gives the same events however it was saved, or else a message with the line and cause.

use crate::support::{WALK, WALK_EVENTS, replay, utf16};

/// The fixture's rows, each rewritten from its frame, id, x and y.
fn rows(write: impl Fn([&str; 4]) -> String) -> String {
    let row = |line: &str| write(line.split(',').collect::<Vec<_>>().try_into().unwrap()) + "\n";
    WALK.lines().skip(1).map(row).collect()
}

#[track_caller]
fn is_the_walk(variants: &[&str]) {
    for variant in variants {
        println!("{variant}");
        replay(variant, "--radius 3").prints(WALK_EVENTS);
    }
}

#[test]
fn any_separator_with_or_without_a_header() {
    for separator in ["\t", ",", ", ", ";", "|", " ", "   ", " \t"] {
        let table = WALK.replace(',', separator);
        is_the_walk(&[&table, table.split_once('\n').unwrap().1]);
    }
}

#[test]
fn decimal_commas_and_thousands_separators() {
    let european = WALK.replace(',', ";").replace('.', ",");
    is_the_walk(&[
        &european,
        &european.replace(';', "\t"),
        &european.replace(";120", ";1.20"),
        &european.replace(";120", ";1\u{a0}20"),
        &rows(|row| row.join(" ").replace('.', ",")),
        &rows(|row| format!("\"{}\"", row.join("\",\"")).replace('.', ",")),
        &rows(|row| format!(" \"{}\" ", row.join("\" , \"")).replace('.', ",")),
        &rows(|row| format!("\"{}\"", row.join("\" \t \"")).replace("120", "1 20")),
        &rows(|row| row.join("\t").replace("\t120", "\t1,20")),
        &WALK.replace('-', "−"),
    ]);
}

#[test]
fn headers_in_any_case_and_order_with_extra_columns() {
    let plain = rows(|row| row.join(","));
    is_the_walk(&[
        &format!(" Tick , ID , X , Y \n{plain}"),
        &format!("Time (s),track_id,pos_x [m],pos_y [m]\n{plain}"),
        &format!("frame,id,x,y\ns,,m,m\n{plain}"),
        &format!("# frame id x y\n{}", rows(|row| row.join("\t"))),
        &format!("Y,time,X,id,frame\n{}", rows(|[f, id, x, y]| format!("{y},0,{x},{id},{f}"))),
        &format!(
            "colour,frame,id,x,y,note\n{}",
            rows(|row| format!("#fff,{},\"a, \"\"b\"\"\n0,9,0,0\"", row.join(",")))
        ),
        &rows(|row| format!(",{},walking,", row.join(","))),
    ]);
}

#[test]
fn titles_blank_rows_and_comments() {
    let plain = rows(|row| row.join(","));
    is_the_walk(&[
        &format!("sep=,\nThe square, 2nd run\nfps,25,,\n\n{WALK}"),
        &format!("The square,,,\n# 1 2 3\n{plain}"),
        &format!("Walkers on the square\n{}", plain.replace(',', " ")),
        &WALK.replace("\n20,1", "\n\n,,,\n----\n# a break\nframe,id,x,y\n20,1"),
    ]);
}

#[test]
fn whole_numbers_written_as_floats_and_rows_in_any_order() {
    let float = |value: &str| format!("{:.18e}", value.parse::<f64>().unwrap());
    is_the_walk(&[
        &rows(|[frame, id, x, y]| format!("{frame}.0\t{id}.0\t{x}\t{y}")),
        &rows(|row| row.map(float).join(" ")),
        &rows(|row| row.join(",")).lines().rev().collect::<Vec<_>>().join("\n"),
    ]);
}

#[test]
fn encodings_and_line_ends() {
    let windows = WALK.replace('\n', "\r\n");
    is_the_walk(&[&format!("\u{feff}{windows}"), &WALK.replace('\n', "\r"), WALK.trim_end()]);
    let latin_1 = [b"Caf\xe9\n", WALK.as_bytes()].concat();
    for bytes in [utf16(&windows, u16::to_le_bytes), utf16(WALK, u16::to_be_bytes), latin_1] {
        replay(bytes, "--radius 3").prints(WALK_EVENTS);
    }
}

#[test]
fn three_decimals_are_read_as_the_rest_of_the_file_or_the_flag_says() {
    let near = r#"{"tick":1,"watcher":1,"enter":[2]}
        {"tick":1,"watcher":2,"enter":[1]}"#;
    replay("0;1;1,234;0\n0;2;2,5;0", "--radius 3").prints(near);
    replay("0,1,1.234,0\n0,2,2,0", "--radius 3").prints(near);
    let doubtful = "0;1;1.234;0\n0;2;2;0";
    replay(doubtful, "--radius 3").fails_with("line 1: x is `1.234`, which is ambiguous");
    replay(doubtful, "--radius 3 --decimal point").prints(near);
    replay(doubtful, "--radius 3 --decimal comma").prints("");
}

#[test]
fn what_is_damaged_or_ambiguous_is_refused_with_its_line_and_cause() {
    for (trace, message) in [
        ("0,1,0,0\n\n0,1.0,5,5", "line 3: id 1 comes twice in frame 0: also on line 1"),
        ("0\t1\t2.5\t0\n0\t2\t1,234\t0", "line 2: x is `1,234`, which is ambiguous"),
        ("0;1;987;0\n0;2;1,234;0", "line 2: x is `1,234`, which is ambiguous"),
        ("0;1,234;2.5;0", "line 1: id is `1,234`, which is ambiguous"),
        ("0,1,2,5,3,5", "line 1: the row is ambiguous"),
        ("0,1,2.5,oops\n0,2,0,0", "line 1: `0,1,2.5,oops` looks like a damaged row"),
        ("0 1 2.5\n0 2 0 0", "line 1: `0 1 2.5` looks like a damaged row"),
        ("#N/A,1,2,3\n0,2,0,0", "line 1: `#N/A,1,2,3` looks like a damaged row"),
        ("0,1,0,0\n#N/A,2,0,0", "line 2: frame is `#N/A`, which is not a number"),
        ("frame,id,x,y\noops\n0,2,0,0", "line 2: the row has 1 of the 4 fields that line 1 has"),
        ("frame,id,x,y\n0,1,2,5,3", "line 2: the row has 5 fields, but line 1 has 4"),
        (",1,2,3,4\n0,2,2,3,4", "line 2: the row has a value where line 1 starts with an empty"),
        ("frame,id,x,y\n0,1,,3", "line 2: x is empty"),
        ("frame,id,x,y\n0,1,n/a,3", "line 2: x is `n/a`, which is not a number"),
        ("frame,id,x,y\nNaN,1,0,3", "line 2: frame is `NaN`, which is not a number"),
        ("0,1.5,0,0", "line 1: id is `1.5`, which is not a whole number"),
        ("0,-1,0,0", "line 1: id is `-1`, which is negative"),
        ("0,18446744073709551616,0,0", "line 1: id is `18446744073709551616`, which is too large"),
        ("0,9007199254740993.0,0,0", "line 1: id is `9007199254740993.0`, which may have been"),
        ("0,1.23457E+11,0,0", "line 1: id is `1.23457E+11`, which may have been rounded"),
        ("frame,id,x,z\n0,1,0,0", "line 1: this looks like a header, but has no `y` column"),
        ("frame,id,x\n0,1,0", "line 1: this looks like a header, but has no `y` column"),
        ("who,when,east,north\n0,1,0,0", "line 1: this looks like a header"),
        ("id step east north\n0 1 0 0", "line 1: this looks like a header"),
        ("frame,id,x,y,X\n0,1,0,0,0", "line 1: both `x` and `X` could be the x column"),
        ("frame,id,x,y,n\n0,1,0,0,\"a\n0,2,0,0,b", "line 2: a quoted field is never closed"),
        ("frame,id,x,y,n\n0,1,0,0,\"a\n0,2,0,0,\"b", "line 2: a quoted field goes on after"),
        ("frame,id,x,y,n\n0,1,0,0,\"a\n0,2,0,0,\"b\"", "line 2: a quoted field goes on after"),
        ("PK\u{3}\u{4}\0\0", "line 1: this is not text"),
        ("hello\nworld", "line 1: `hello` starts neither a script nor a trace"),
    ] {
        let run = replay(trace, "--radius 3");
        run.fails_with(&format!("input: {message}"));
        assert_eq!(run.stdout, "");
    }
}
