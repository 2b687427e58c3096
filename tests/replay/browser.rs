//! The viewer, worked in a real browser.
#![cfg(unix)]

use crate::{
    chromium::findings,
    support::{Case, Folder, SMALL_WORLD, cases},
};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// Runs `work`, a function of a `User` and the page's index, on each page. See `probe.js`.
fn in_chromium(pages: &[String], work: &str) -> Value {
    let frame = |page: &String| {
        let page = page.replace('&', "&amp;").replace('"', "&quot;");
        format!("<iframe width='1280' height='800' srcdoc=\"{page}\"></iframe>")
    };
    let frames: String = pages.iter().map(frame).collect();
    let probe = include_str!("probe.js");
    let host = format!("<meta charset='utf-8'>{frames}<script>{probe}\nprobe({work})</script>");
    let folder = Folder::new().with("host.html", host);
    findings(&folder.path("host.html"))["found"].take()
}

#[test]
#[ignore = "needs chromium"]
fn the_map_answers_to_clicks_the_slider_and_the_wheel() {
    let script = r#"{"op":"add","id":1,"x":60,"y":60,"view":{"radius":40}}
        {"op":"add","id":2,"x":80,"y":60}
        {"op":"add","id":3,"x":60,"y":80,"view":"none"}
        {"op":"add","id":18446744073709551615,"x":120,"y":60}
        {"op":"add","id":5,"x":220,"y":220}
        {"op":"add","id":6,"x":180,"y":30,"space":4}
        {"op":"tick"}
        {"op":"move","id":18446744073709551615,"x":90,"y":60}
        {"op":"remove","id":3}
        {"op":"tick"}"#;
    let folder = Folder::new().with("<img>&'", script);
    folder.run("replay <img>&' --bands 2 --report page.html").says("ticks 2");
    let work = r#"user => {
        const at = (x, y) => user.pixel([x, y], 250), found = {};
        const lists = () => [user.listed('Sees'), user.listed('Seen by')];
        found.title = [user.text('h1'), user.find('img')];
        found.borders = [50, 100, 150, 200].filter(y => user.colour(at(170, y)) === 'band').length;
        found.cells = [user.colour(at(150, 20)) !== 'blank', user.colour(at(140, 20))];
        user.click(at(61, 61));
        found.about = user.text('#about');
        found.colours = [[60, 60], [80, 60], [60, 80], [120, 60], [220, 220], [180, 30], [25, 60], [15, 60]]
            .map(place => user.colour(at(...place)));
        user.click(at(120, 60), { shiftKey: true });
        found.first = [user.text('#when'), ...lists(), user.text('#why'), user.text('#why-back')];
        user.enter('#slider', 1);
        found.second = [user.text('#when'), ...lists(), user.text('#why')];

        user.enter('#first', '3');
        found.absent = user.text('#about');
        user.enter('#first', '6');
        found.space = [user.find('#space').value, user.colour(at(180, 30)), user.colour(at(220, 220))];
        user.enter('#space', '0', 'change');
        user.point('WheelEvent', 'wheel', at(60, 60), { deltaY: -300 });
        user.drag(at(10, 10), at(10, 40));
        found.dragged = user.find('#first').value;
        user.enter('#second', '5');
        user.enter('#slider', 0);
        user.click(at(170, 20));
        found.kept = [user.find('#space').value, user.find('#first').value];
        user.click(at(100, 90));
        found.zoomed = user.find('#first').value;
        user.find('#fit').click();
        found.fitted = user.colour(at(80, 60));
        found.hidden = ['#help', '#slider', '#map', '.legend']
            .filter(part => user.find(part).getBoundingClientRect().bottom > user.window.innerHeight);
        user.enter('#second', '18446744073709551615');
        found.clipped = user.find('#second').scrollWidth > user.find('#second').clientWidth;
        found.overflows = user.find('html').scrollWidth > user.window.innerWidth;
        return found;
    }"#;
    let max = u64::MAX.to_string();
    let expected = json!({
        "title": ["Replay of <img>&'", null],
        "borders": 1,
        "cells": [true, "blank"],
        "about": "At (60, 60), in cell 6 of space 0\nView: radius 40",
        "colours": ["first", "mutual", "seen", "watcher", "other", "blank", "tinted", "blank"],
        "first": [
            "Tick 1. Entities: 6.", ["2", "3"], ["2", max],
            format!("1 doesn't see {max} (distance): {max} is 60 away, and 1's view reaches 40."),
            format!("{max} sees 1 (view): 1 is 1 cell away, and {max}'s view reaches 1."),
        ],
        "second": ["Tick 2. Entities: 5.", ["2", max], ["2", max], format!("1 sees {max} (view): {max} is 30 away, and 1's view reaches 40.")],
        "absent": "There is no entity 3 at this tick. This page has it at tick 1.",
        "space": ["4", "first", "blank"],
        "dragged": "6",
        "kept": ["0", "6"],
        "zoomed": "2",
        "fitted": "first",
        "hidden": [],
        "clipped": false,
        "overflows": false,
    });
    assert_eq!(in_chromium(&[folder.read("page.html")], work)[0], expected);
}

#[test]
#[ignore = "needs chromium"]
fn the_panel_has_an_entitys_relations_and_what_it_was_told() {
    let script = r#"{"op":"add","id":1,"x":10,"y":10,"terrain":0,"size":0.1}
        {"op":"add","id":2,"x":20,"y":20}
        {"op":"add","id":3,"x":20,"y":20}
        {"op":"add","id":4,"x":20,"y":20}
        {"op":"add","id":5,"x":240,"y":240}
        {"op":"join","id":1,"group":18446744073709551615}
        {"op":"join","id":2,"group":18446744073709551615,"sees":false,"scouts":true}
        {"op":"attach","id":1,"parent":2}
        {"op":"tick"}
        {"op":"set","id":1,"x":60,"y":10,"enter_budget":1}
        {"op":"follow","id":1,"target":5}
        {"op":"add","id":6,"x":60,"y":40}
        {"op":"add","id":7,"x":60,"y":10}
        {"op":"attach","id":7,"parent":1,"carried":true}
        {"op":"remove","id":3}
        {"op":"move","id":4,"x":21,"y":20,"jump":true}
        {"op":"touch","id":2,"fields":17}
        {"op":"signal","id":2,"tag":18446744073709551614}
        {"op":"tick"}"#;
    let config = format!("{SMALL_WORLD}[view]\nreport_moves = true");
    let folder = Folder::new().with("script", script).with("world.toml", config);
    folder.run("replay script --config world.toml --report page.html").says("rejected 0");
    let work = "user => {
        const pixel = user.pixel([20, 20], 250);
        user.point('PointerEvent', 'pointermove', pixel);
        const hovered = user.text('#hover');
        const stack = [0, 1, 2, 3].map(() => (user.click(pixel), user.find('#first').value));
        user.enter('#first', '1');
        user.press('#forward');
        return [hovered, stack, user.text('#about'), user.lists()];
    }";
    let expected = json!([
        "2, 3, 4",
        ["2", "3", "4", "2"],
        "At (60, 10), in cell 1 of space 0\nView: cells 1, enter_budget 1, size 0.1, terrain 0",
        {
            "Sees": ["2", "4", "6", "7"], "Seen by": ["2", "4", "6", "7"],
            "Left": ["3"], "Entered": ["6", "7"], "Moved": ["4"], "Jumped": ["4"],
            "Touched": ["2 (fields 0x11)"], "Signals": ["18446744073709551614"],
            "Cells left": ["0"], "Cells entered": ["1"], "Waiting to enter": ["5"],
            "Group 18446744073709551615": ["1 (sees, seen)", "2 (seen, scouts)"],
            "Follows": ["5"], "Attached to": ["2"], "Children": ["7 (carried)"],
        },
    ]);
    assert_eq!(in_chromium(&[folder.read("page.html")], work)[0], expected);
}

#[test]
#[ignore = "needs chromium"]
fn the_panel_has_the_updates_and_cells_that_wait() {
    let script = r#"{"op":"add","id":1,"x":10,"y":10}
        {"op":"add","id":2,"x":20,"y":20}
        {"op":"tick"}
        {"op":"set","id":1,"terrain":1,"bandwidth":1}
        {"op":"touch","id":2,"fields":1}
        {"op":"set","id":1,"move_budget":0}
        {"op":"tick"}"#;
    let folder = Folder::new().with("script", script);
    folder.run("replay script --report page.html").says("cells entered 1");
    let work = "user => {
        user.enter('#first', '1');
        user.press('#forward');
        return ['Updates waiting', 'Cells entered', 'Cells waiting'].map(name => user.listed(name));
    }";
    let expected = json!([["2"], ["0"], ["1", "5", "6"]]);
    assert_eq!(in_chromium(&[folder.read("page.html")], work)[0], expected);
}

#[test]
#[ignore = "needs chromium"]
fn ticks_are_stepped_played_typed_and_kept_in_the_url() {
    let name = "<img src=x>&'";
    // The second is near at the ticks 4 to 6, and absent at tick 11.
    let rows = (1..=12).map(|tick| match tick {
        11 => format!("{tick},ann,0,0\n"),
        _ => format!(
            "{tick},ann,0,0\n{tick},{name},{},0\n",
            if (4..=6).contains(&tick) { 1 } else { 9 }
        ),
    });
    let folder =
        Folder::new().with("trace", "frame,id,x,y\n".to_owned() + &rows.collect::<String>());
    folder.run("replay trace --radius 3 --report page.html").says("ticks 12");
    let work = r#"user => {
        const found = {}, { location, history } = user.window, width = () => user.find('#slider').clientWidth;
        const narrow = width();
        user.enter('#first', 'ann');
        user.enter('#second', "<img src=x>&'");
        found.steps = ['#back', '#forward', '#forward', '#back'].map(button => user.press(button));
        found.later = [0, 1, 2, 3, 4].map(() => user.press('#next-change'));
        found.end = [user.text('#status'), width() === narrow];
        found.earlier = [0, 1, 2, 3].map(() => user.press('#last-change'));
        const saved = location.href;
        user.enter('#tick', '11', 'change');
        found.absent = user.text('#why');
        user.enter('#tick', '99', 'change');
        found.beyond = [user.find('#tick').value, user.text('#status')];

        let step;
        user.window.setInterval = callback => ((step = callback), 1);
        found.played = [user.press('#play'), user.text('#play')];
        for (let tick = 1; tick < 12; tick++) step();
        found.played.push(user.find('#tick').value, user.text('#play'));

        user.enter('#second', '');
        history.replaceState(null, '', saved);
        user.window.dispatchEvent(new user.window.Event('hashchange'));
        found.loaded = [user.text('#when'), user.text('#why'), user.listed('Sees'), user.find('img')];
        return found;
    }"#;
    let expected = json!({
        "steps": ["1", "2", "3", "2"],
        "later": ["4", "7", "11", "12", "12"],
        "end": ["This page has no later change of the pair.", true],
        "earlier": ["11", "7", "4", "4"],
        "absent": format!("There is no entity {name} at this tick. This page has it at tick 1 to 10, 12."),
        "beyond": ["12", "This page has no tick 99. It runs from 1 to 12."],
        "played": ["1", "Pause", "12", "Play"],
        "loaded": [
            "Tick 4, frame 4. Entities: 2.",
            format!("ann sees {name} (view): {name} is 1 away, and ann's view reaches 3."),
            [name],
            null,
        ],
    });
    assert_eq!(in_chromium(&[folder.read("page.html")], work)[0], expected);
}

/// A pair after a tick, and the engine's answer to `why`.
#[derive(serde::Serialize)]
struct Verdict {
    slider: usize,
    watcher: String,
    target: String,
    because: String,
    /// As the page should put it.
    words: String,
}

/// A case's page, and the verdicts on some of its pairs after each tick.
fn whys_of(Case { script, config, .. }: &Case) -> (String, Vec<Verdict>) {
    let steps: Vec<Value> = script.lines().filter_map(|it| serde_json::from_str(it).ok()).collect();
    let ids: BTreeSet<_> = steps.iter().filter_map(|step| step["id"].as_u64()).collect();
    let (mut lines, mut asked, mut ticks) = (Vec::new(), Vec::new(), 0);
    for step in &steps {
        lines.push(step.to_string());
        if step["op"] == "tick" {
            for (id, target) in
                ids.iter().take(3).flat_map(|a| ids.iter().take(6).map(move |b| (a, b)))
            {
                lines.push(json!({ "op": "why", "id": id, "target": target }).to_string());
                asked.push((lines.len(), ticks, id, target));
            }
            ticks += 1;
        }
    }
    let folder = Folder::new().with("script", lines.join("\n")).with("world.toml", config);
    let run = folder.run("replay script --config world.toml --report page.html");
    let answers: Vec<Value> = run.stdout.lines().map(|line| line.parse().unwrap()).collect();
    let whys = asked.into_iter().filter_map(|(line, slider, id, target)| {
        let answer = answers.iter().find(|answer| answer["line"] == line).unwrap();
        let (because, message) = (answer["because"].as_str()?, answer["message"].as_str()?);
        let sees = if answer["sees"] == true { "sees" } else { "doesn't see" };
        let words = format!("{id} {sees} {target} ({because}): {message}.");
        let (watcher, target) = (id.to_string(), target.to_string());
        Some(Verdict { slider, watcher, target, because: because.into(), words })
    });
    (folder.read("page.html"), whys.collect())
}

#[test]
#[ignore = "needs chromium"]
fn it_gives_the_engines_reason_for_seen_and_unseen_pairs() {
    let mut cases = cases();
    cases.retain(|case| !case.name.starts_with("grid/") && !case.name.starts_with("queries/"));
    let (pages, whys): (Vec<_>, Vec<_>) = cases.iter().map(whys_of).unzip();
    let work = format!(
        "(user, index) => {}[index].map(why => user.why(why.slider, why.watcher, why.target))",
        json!(whys)
    );
    let found = in_chromium(&pages, &work);
    for (index, case) in cases.iter().enumerate() {
        let words: Vec<_> = whys[index].iter().map(|why| &why.words).collect();
        assert_eq!(found[index], json!(words), "{}", case.name);
    }
    let causes: BTreeSet<_> = whys.iter().flatten().map(|why| &why.because).collect();
    assert_eq!(causes.len(), 7 + 14, "{causes:?}");
}

#[test]
#[ignore = "needs chromium"]
fn one_of_ten_thousand_can_be_picked() {
    let row = |id: u32| format!("0.5,{id},{},{}\n", id % 100 * 10 + 5, id / 100 * 10 + 5);
    let world =
        "world = { min_x = 0, max_x = 1000, cells_x = 40, min_y = 0, max_y = 1000, cells_y = 40 }";
    let trace = "frame,id,x,y\n".to_owned() + &(0..10_000).map(row).collect::<String>();
    let folder = Folder::new().with("trace", trace).with("world.toml", world);
    folder
        .run("replay trace --config world.toml --radius 10 --report page.html --why 4031,4033")
        .says("ticks 1");
    let work = "user => {
        user.click(user.pixel([315, 405], 1000));
        user.click(user.pixel([335, 405], 1000), { shiftKey: true });
        const found = [user.text('#when'), user.listed('Sees'), user.listed('Seen by'), user.text('#why')];
        user.enter('#second', '9999');
        return [...found, user.text('#why'), user.text('#coverage')];
    }";
    let neighbours = ["3931", "4030", "4032", "4131"];
    let expected = json!([
        "Tick 1, frame 0.5. Entities: 10,000.",
        neighbours,
        neighbours,
        "4031 doesn't see 4033 (distance): 4033 is 20 away, and 4031's view reaches 10.",
        "4031 doesn't see 9999. The reason didn't fit in this page. Run the same replay with \
         --why=4031,9999 to print it and put it here.",
        "Every tick is shown. The reasons of some pairs didn't fit.",
    ]);
    assert_eq!(in_chromium(&[folder.read("page.html")], work)[0], expected);
}

#[test]
#[ignore = "needs chromium"]
fn a_long_list_opens() {
    let trace: String = (0..400).map(|id| format!("0,{id},0,0\n")).collect();
    let folder = Folder::new().with("trace", trace);
    folder.run("replay trace --report page.html").says("ticks 1");
    let work = "user => {
        user.enter('#first', '0');
        const short = user.listed('Sees').length;
        user.press('.more');
        return [short, user.listed('Sees').length, user.listed('Sees').at(-1)];
    }";
    assert_eq!(in_chromium(&[folder.read("page.html")], work)[0], json!([300, 399, "399"]));
}
