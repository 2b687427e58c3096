//! `--report` writes one bounded, self-contained page.

use crate::run::{Folder, Load, WORLD, load};
use std::fs;

fn page_of(run: Load) -> String {
    let folder = Folder::new();
    run.with("--report", folder.path("report.html")).text();
    fs::read_to_string(folder.path("report.html")).unwrap()
}

#[test]
fn the_page_shows_the_run_and_fetches_nothing() {
    let page = page_of(load("--scene small --ticks 10 --unpaced --bands 3"));
    assert!(page.contains("ebb79157475abd80"));
    assert_eq!(page.matches("<svg").count(), 3);
    assert_eq!(page.matches("<th>band ").count(), 3);
    assert_eq!(page.matches("<path class='border'").count(), 2);
    for outside in ["<script", "http", "src=", "href=", "url(", "@import", "NaN"] {
        assert!(!page.contains(outside), "{outside}");
    }
}

#[test]
fn the_page_leads_with_its_verdict_and_draws_the_period() {
    let folder = Folder::new();
    for (budget, verdict) in
        [("1e9", "good'><b>Budget</b> met"), ("1e-6", "bad'><b>Budget</b> MISSED")]
    {
        let run = load(&format!("--scene small --ticks 3 --unpaced --budget-ms {budget}"));
        run.with("--report", folder.path("a.html")).output();
        let page = fs::read_to_string(folder.path("a.html")).unwrap();
        assert!(page.contains(&format!("</header>\n<p class='verdict {verdict}")), "{page}");
        assert!(page.contains("class='line period'") && page.contains("tick period, 50 ms"));
    }
}

#[test]
fn a_capacity_page_leads_with_the_capacity() {
    let page =
        page_of(load("--scene small --ticks 2 --unpaced --capacity --budget-ms 1e9 --up-to 1500"));
    assert!(page.contains("</header>\n<p class='verdict good'><b>Capacity</b> 1,500 entities"));
    assert!(page.contains("<dt>Trial 2</dt><dd>1,500 entities: p99"));
}

#[test]
fn the_map_shows_a_crowd_in_its_cell() {
    let folder = Folder::new();
    let crowd = "[[population]]\ncount = 64\ncrowd = { x = 350, y = 150, radius = 40 }";
    let scenario = folder.write("crowd.toml", format!("{WORLD}{crowd}"));
    let page = page_of(load("--ticks 1 --unpaced").with("--scenario", scenario));
    assert_eq!(page.matches("h1v1h-1z").count(), 1);
    assert!(page.contains("'M3 1h1v1h-1z'") && page.contains(">64</span>"));
}

#[test]
fn a_huge_grid_and_a_long_run_make_a_small_page() {
    let folder = Folder::new();
    let world = WORLD.replace("= 5\n", "= 16000\n");
    let file = format!("{world}[[population]]\ncount = 60000\nmovers = 0\nwatchers = 0");
    let wide =
        page_of(load("--ticks 1 --unpaced").with("--scenario", folder.write("a.toml", file)));
    assert!(wide.len() < 500_000, "{}", wide.len());

    let long = page_of(load("--scene small --entities 5 --ticks 2500 --unpaced"));
    assert!(long.contains("mean of every 8 ticks") && long.len() < 50_000);
}

#[test]
fn a_path_that_cannot_serve_is_refused_before_the_run() {
    let folder = Folder::new();
    let file = format!("{WORLD}[[population]]\ncount = 5");
    let scenario = folder.write("a.toml", &file);
    for (path, cause) in [
        (folder.path("absent/report.html"), "its folder doesn't exist"),
        (folder.path(""), "it is a folder"),
        (scenario.clone(), "that would overwrite"),
    ] {
        load("--ticks 1").with("--scenario", &scenario).with("--report", path).fails_with(cause);
    }
    assert_eq!(fs::read_to_string(scenario).unwrap(), file);
}
