//! Which ticks a report's viewer holds. `browser.rs` tests what it shows of them.

use crate::{
    recordings::two_ticks,
    support::{Folder, Run, WALK},
};
use serde_json::Value;

fn report(input: impl AsRef<[u8]>, flags: &str) -> (Run, String) {
    let folder = Folder::new().with("input", input);
    (folder.run(&format!("replay input --report page.html {flags}")), folder.read("page.html"))
}

fn ticks(page: &str) -> Vec<u64> {
    let tick = |rest: &str| {
        let still: Value = serde_json::from_str(rest.split_once('<').unwrap().0).unwrap();
        still["tick"].as_str().unwrap().parse().unwrap()
    };
    page.split("class='still'>").skip(1).map(tick).collect()
}

#[test]
fn a_short_run_has_every_tick_and_fetches_nothing() {
    let (_, page) = report(WALK, "--radius 3");
    assert_eq!(ticks(&page), [1, 2, 3, 4]);
    assert!(page.contains("Every tick is shown."));
    for outside in ["http", "src=", "href=", "url(", "import", "fetch(", "innerHTML"] {
        assert!(!page.contains(outside), "{outside}");
    }
}

#[test]
fn a_recordings_ticks_have_their_own_numbers_on_the_slider_and_the_timeline() {
    let (_, page) = report(two_ticks(), "");
    assert_eq!(ticks(&page), [2, 3]);
    let timeline = page.split_once("id='timeline'").unwrap().1.split_once("</svg>").unwrap().0;
    let marks = timeline.split("text-anchor='middle'>").skip(1);
    let marks: Vec<_> = marks.map(|rest| rest.split_once('<').unwrap().0).collect();
    assert_eq!(marks, ["1", "2", "3"]);
}

#[test]
fn a_long_run_is_thinned_up_to_its_last_tick_and_says_so() {
    let script = "{\"op\":\"tick\"}\n".repeat(2002);
    let (run, page) = report(&script, "--inline");
    assert_eq!(ticks(&page), (1..2002).step_by(2).chain([2002]).collect::<Vec<_>>());
    run.says("page.html: Only 1002 of 2002 ticks");
    assert!(page.contains("class='warning'>Only 1002 of 2002 ticks"));

    // The engine no longer has the last tick's world.
    let (_, page) = report(script + r#"{"op":"add","id":1,"gid":0}"#, "--inline");
    assert_eq!(ticks(&page).last(), Some(&2001));
}

#[test]
fn a_stretch_can_be_chosen() {
    for (span, expected, note) in [
        ("2..3", &[2, 3][..], "Every tick from 2 up to 3 is shown."),
        ("3..", &[3, 4], "Every tick from 3 is shown."),
        ("2", &[2], "Every tick from 2 up to 2 is shown."),
        ("4..9", &[4], "Every tick from 4 up to 9 is shown."),
    ] {
        let (_, page) = report(WALK, &format!("--report-ticks {span}"));
        assert!(ticks(&page) == expected && page.contains(note), "{span}");
    }
    let folder = Folder::new().with("walk", WALK);
    for span in ["3..2", "two", "1..2..3"] {
        let flags = format!("replay walk --report page.html --report-ticks {span}");
        folder.run(&flags).fails_with("such as 100..120");
    }
    folder.run("replay walk --report page.html --report-ticks 9..").fails_with(
        "walk: --report-ticks asks for the ticks from 9, but the file has the ticks 1..4",
    );
    assert!(!folder.path("page.html").exists());
    folder.run("replay walk --report-ticks 2").fails_with("--report");
}

#[test]
fn reasons_keep_to_their_size_and_the_pairs_that_matter_keep_theirs() {
    // In the last tick, 159 steps up to 158.
    let row = |(tick, id)| {
        format!("{tick},{id},{},0\n", if (tick, id) == (9, 159) { 1581 } else { id * 10 })
    };
    let rows = (1..=9).flat_map(|tick| (0..160).map(move |id| (tick, id))).map(row);
    let (_, page) = report(rows.collect::<String>(), "--radius 3 --why 0,159");
    let verdicts = page.split("class='verdicts'>").skip(1);
    let verdicts: Vec<_> = verdicts.map(|rest| rest.split_once('<').unwrap().0).collect();
    assert!((11 << 20..=12 << 20).contains(&verdicts.concat().len()));
    assert!(page.contains("The reasons of some pairs didn't fit."));
    assert!(verdicts[0].contains("159 is 1590 away") && !verdicts[0].contains("is 1580 away"));
    assert!(verdicts[8].contains("159 is 1 away, and 158's view reaches 3"));
    for line in verdicts[0].trim().lines() {
        serde_json::from_str::<Value>(line).unwrap();
    }
}
