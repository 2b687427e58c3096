//! The viewer, worked in a real browser.
#![cfg(unix)]

use crate::{
    chromium::findings,
    support::{Case, Folder, cases, json_lines},
};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// Runs `work`, a function of a `User` and the page's index, on each page. See `probe.js`.
fn in_chromium(pages: &[String], work: &str) -> Value {
    let frame = |page: &String| {
        let page = page.replace('&', "&amp;").replace('"', "&quot;");
        format!("<iframe width='1150' height='1400' srcdoc=\"{page}\"></iframe>")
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
        const lists = () => [user.listed('#sees'), user.listed('#seen-by')];
        found.title = [user.text('h1'), user.find('img')];
        found.borders = [50, 100, 150, 200].filter(y => user.colour(at(170, y)) === 'band').length;
        found.cells = [user.colour(at(150, 20)) !== 'blank', user.colour(at(140, 20))];
        user.click(at(61, 61));
        found.about = user.text('#about');
        found.colours = [[60, 60], [80, 60], [60, 80], [120, 60], [220, 220], [180, 30], [25, 60], [15, 60]]
            .map(place => user.colour(at(...place)));
        user.click(at(120, 60), { shiftKey: true });
        found.first = [user.text('#tick'), ...lists(), user.text('#why'), user.text('#why-back')];
        user.enter('#slider', 1);
        found.second = [user.text('#tick'), ...lists(), user.text('#why')];

        user.enter('#first', '3');
        found.absent = user.text('#about');
        user.enter('#first', '6');
        found.space = [user.find('#space').value, user.colour(at(180, 30)), user.colour(at(220, 220))];
        user.enter('#space', '0', 'change');
        user.point('WheelEvent', 'wheel', at(60, 60), { deltaY: -300 });
        user.drag(at(10, 10), at(10, 40));
        found.dragged = user.find('#first').value;
        user.click(at(100, 90));
        found.zoomed = user.find('#first').value;
        user.find('#fit').click();
        found.fitted = user.colour(at(80, 60));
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
            "Tick 1", ["2", "3"], ["2", max],
            format!("1 doesn't see {max} (distance): {max} is 60 away, and 1's view reaches 40."),
            format!("{max} sees 1: 1 is 60 away."),
        ],
        "second": ["Tick 2", ["2", max], ["2", max], format!("1 sees {max}: {max} is 30 away.")],
        "absent": "There is no entity 3 at this tick.",
        "space": ["4", "first", "blank"],
        "dragged": "6",
        "zoomed": "2",
        "fitted": "first",
        "overflows": false,
    });
    assert_eq!(in_chromium(&[folder.read("page.html")], work)[0], expected);
}

/// A case's page, and the engine's answers for some of its pairs after each tick: the slider's place,
/// the watcher, the target, and `because` or "sees".
fn whys_of(Case { script, config, .. }: &Case) -> (String, Vec<(usize, String, String, String)>) {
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
    let answers = json_lines(&run.stdout);
    let whys = asked.into_iter().filter_map(|(line, slider, id, target)| {
        let answer = answers.iter().find(|answer| answer["line"] == line).unwrap();
        let because = if answer["sees"] == true { "sees" } else { answer["because"].as_str()? };
        Some((slider, id.to_string(), target.to_string(), because.into()))
    });
    (folder.read("page.html"), whys.collect())
}

#[test]
#[ignore = "needs chromium"]
fn it_names_the_same_causes_as_the_engine() {
    let mut cases = cases();
    cases.retain(|case| !case.name.starts_with("grid/") && !case.name.starts_with("queries/"));
    let (pages, whys): (Vec<_>, Vec<_>) = cases.iter().map(whys_of).unzip();
    let work = format!(
        "(user, index) => {}[index].map(why => [...why.slice(0, 3), user.why(...why)])",
        json!(whys)
    );
    let found = in_chromium(&pages, &work);
    for (index, case) in cases.iter().enumerate() {
        assert_eq!(found[index], json!(whys[index]), "{}", case.name);
    }
    let causes: BTreeSet<_> = whys.iter().flatten().map(|why| &why.3).collect();
    assert_eq!(causes.len(), 1 + 13, "{causes:?}");
}

#[test]
#[ignore = "needs chromium"]
fn one_of_ten_thousand_can_be_picked() {
    let row = |id: u32| format!("0.5,{id},{},{}\n", id % 100 * 10 + 5, id / 100 * 10 + 5);
    let world =
        "world = { min_x = 0, max_x = 1000, cells_x = 40, min_y = 0, max_y = 1000, cells_y = 40 }";
    let trace = "frame,id,x,y\n".to_owned() + &(0..10_000).map(row).collect::<String>();
    let folder = Folder::new().with("trace", trace).with("world.toml", world);
    folder.run("replay trace --config world.toml --radius 10 --report page.html").says("ticks 1");
    let work = "user => {
        const count = user.text('#about');
        user.click(user.pixel([315, 405], 1000));
        user.click(user.pixel([335, 405], 1000), { shiftKey: true });
        return [user.text('#tick'), count, user.listed('#sees'), user.listed('#seen-by'), user.text('#why')];
    }";
    let neighbours = ["3931", "4030", "4032", "4131"];
    let expected = json!([
        "Tick 1, frame 0.5",
        "Entities at this tick: 10,000.",
        neighbours,
        neighbours,
        "4031 doesn't see 4033 (distance): 4033 is 20 away, and 4031's view reaches 10.",
    ]);
    assert_eq!(in_chromium(&[folder.read("page.html")], work)[0], expected);
}
