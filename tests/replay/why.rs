//! `--why`, and the words of the `why` op. `tests/cases/why` has its answers.

use crate::support::replay;

const SCRIPT: &str = r#"{"op":"add","id":1,"x":0,"y":0,"view":{"radius":30},"silent":true}
{"op":"tick"}
{"op":"add","id":2,"x":40,"y":0,"view":"none"}
{"op":"tick"}
{"op":"tick"}
{"op":"set","id":1,"silent":false}
{"op":"tick"}
"#;

#[test]
fn the_flag_speaks_when_both_are_there_and_the_reason_changes() {
    replay(SCRIPT, "--why 1,2 --why 2,1").prints(
        r#"
{"tick":2,"id":1,"target":2,"sees":false,"because":"silent"}
{"tick":2,"id":2,"target":1,"sees":false,"because":"no_view"}
{"tick":4,"id":1,"target":2,"sees":false,"because":"distance"}"#,
    );
    replay(SCRIPT, "--why 1").fails_with("such as 17,4031");
}

#[test]
fn the_op_gives_the_figures_in_words_and_needs_both_ids() {
    let run = replay(format!(r#"{SCRIPT}{{"op":"why","id":1,"target":2}}"#), "");
    let answer =
        r#""sees":false,"because":"distance","message":"2 is 40 away, and 1's view reaches 30""#;
    assert_eq!(run.stdout, format!("{{\"line\":8,{answer}}}\n"));
    replay(r#"{"op":"why","id":1}"#, "").fails_with("line 1: the key `target` is missing");
}
