//! The report, as a real browser lays it out.
#![cfg(unix)]

use crate::{
    chromium::{chromium, findings},
    run::{Folder, WORLD, load, number},
};
use serde_json::json;
use std::fs;

/// Appended to a copy of the page. It replaces the page with what it measured.
const PROBE: &str = r#"<script>
const box = selector => document.querySelector(selector).getBoundingClientRect();
const within = (inner, outer) => inner.left >= outer.left - 1 && inner.right <= outer.right + 1
    && inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1;
const all = selector => [...document.querySelectorAll(selector)];
const map = box('#density .frame'), crowd = box('.tiles path:last-child');
document.documentElement.textContent = JSON.stringify({
    title: document.querySelector('h1').textContent,
    verdictLeads: box('.verdict').bottom < box('.headlines').top,
    images: all('img').length,
    widths: ['#timeline .line', '#distribution .line', '#bands table', '.tiles'].map(s => box(s).width),
    strays: all('svg path[class], svg text')
        .filter(e => !within(e.getBoundingClientRect(), e.closest('section').getBoundingClientRect()))
        .length,
    overflows: document.documentElement.scrollWidth > innerWidth,
    borders: all('path.border').filter(e => within(e.getBoundingClientRect(), map)).length,
    crowd: [(crowd.left - map.left) / map.width, (map.bottom - crowd.bottom) / map.height]
        .map(share => Math.round(5 * share)),
}).replaceAll('<', '\\u003c').replaceAll('>', '\\u003e');
</script>"#;

#[test]
#[ignore = "needs chromium"]
fn chromium_draws_every_chart() {
    let (folder, name) = (Folder::new(), "<img src=x> 'mine'.toml");
    let groups = "[[population]]\ncount = 100\n\
                  [[population]]\ncount = 300\ncrowd = { x = 350, y = 150, radius = 40 }";
    let page = folder.path("report.html");
    load("--ticks 50 --tick-rate 200 --bands 3 --clients 1")
        .with("--scenario", folder.write(name, format!("{WORLD}{groups}")))
        .with("--report", &page)
        .text();

    let probed = folder.write("probed.html", fs::read_to_string(&page).unwrap() + PROBE);
    let seen = findings(&probed);
    assert_eq!(seen["title"], name);
    assert_eq!(seen["verdictLeads"], true);
    assert_eq!(seen["images"], 0);
    assert!(seen["widths"].as_array().unwrap().iter().all(|width| number(width) > 300.0), "{seen}");
    assert_eq!(seen["strays"], 0);
    assert_eq!(seen["overflows"], false);
    assert_eq!(seen["borders"], 2);
    assert_eq!(seen["crowd"], json!([3, 1]));

    let screenshot = folder.path("report.png");
    chromium(&format!("--screenshot={}", screenshot.display()), &page);
    assert!(screenshot.metadata().unwrap().len() > 30_000, "a blank page compresses to far less");
}
