//! Traces whose ids are text.

use crate::support::{Folder, replay};

const PLAYERS: &str = include_str!("../cases/traces/named-players.csv");

#[test]
fn names_are_printed_in_the_place_of_numbers() {
    let mut events = include_str!("../cases/traces/all.expected").to_owned();
    for (id, name) in [(1, "ann"), (2, "bob"), (3, "cy")] {
        events = events.replace(&format!("[{id}]"), &format!("[{name:?}]"));
        events = events.replace(&format!("r\":{id}"), &format!("r\":{name:?}"));
    }
    for trace in [PLAYERS, PLAYERS.split_once('\n').unwrap().1] {
        replay(trace, "--radius 2").prints(&events).says("ids are read as text");
    }
}

#[test]
fn beside_a_name_every_id_keeps_its_spelling() {
    let trace = "frame,id,x,y\n0,zoe,0,0\n0,007,1,0\n0,7,2,0\n0,1e99,9,0\n0,-1,9,1";
    replay(trace, "--radius 3").prints(
        r#"{"tick":1,"watcher":7,"enter":["007","zoe"]}
        {"tick":1,"watcher":"-1","enter":["1e99"]}
        {"tick":1,"watcher":"007","enter":[7,"zoe"]}
        {"tick":1,"watcher":"1e99","enter":["-1"]}
        {"tick":1,"watcher":"zoe","enter":[7,"007"]}"#,
    );
}

#[test]
fn why_takes_and_gives_names() {
    replay("0,ann,0,0\n0,bob,40,0", "--radius 30 --why ann,bob")
        .prints(r#"{"tick":1,"id":"ann","target":"bob","sees":false,"because":"distance"}"#);
    let said = replay("0,ann,0,0\n0,bob,40,0", "--radius 30 --why ann,bob").stdout;
    assert!(said.contains("bob is 40 away, and ann's view reaches 30"), "{said}");
    replay(PLAYERS, "--why ann,dan").fails_with("names that the trace has");
}

#[test]
fn a_name_stays_text_in_the_csv_and_the_page() {
    let folder = Folder::new().with("trace", "frame;id;x;y\n0;=1+1;0;0\n0;</script>,<b>;0;0");
    folder.run("replay trace --csv events.csv --report page.html").says("enters 2");
    assert!(folder.read("events.csv").ends_with("1,0,enter,'=1+1,\"</script>,<b>\",false,\n"));
    assert!(folder.read("page.html").contains(r#""\u003c/script>,\u003cb>""#));
}

#[test]
fn what_is_no_name_is_refused() {
    replay("frame,id,x,y\n0,1,0,0\n0,N/A,0,0", "").fails_with("line 3: id is `N/A`");
    replay("0,ann,0,0\n0,ann,1,1", "").fails_with("line 2: id `ann` comes twice");
    replay(b"frame,id,x,y\n0,\xb6\xab,0,0", "")
        .fails_with("line 2: id has bytes that are not UTF-8");
}
