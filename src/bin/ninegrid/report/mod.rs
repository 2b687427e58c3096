//! One self-contained HTML page about a run: inline SVG, with nothing to fetch. Only a replay's
//! viewer has scripts.

mod bands;
mod density;
mod distribution;
mod latencies;
mod plot;
mod timeline;
mod verdict;

pub use latencies::{Latencies, milliseconds};
pub use verdict::{Tone, Verdict};

use crate::{destination::cannot_write, engine::Engine};
use anyhow::Context;
use indicatif::HumanCount;
use ninegrid::{Stats, WorldDump, internals::save_file};
use plot::Short;
use std::{fmt, path::Path, time::Duration};
use timeline::{Limits, Timeline};

/// Collects what the page shows while a run goes on. Its memory is bounded however long that is.
#[derive(Default)]
pub struct Report {
    title: Text,
    verdicts: Vec<Verdict>,
    facts: Vec<Fact>,
    timeline: Timeline,
    ticks: Latencies,
    queries: Latencies,
    limits: Limits,
    work_since: Option<Stats>,
    viewer: String,
}

struct Fact {
    name: Text,
    value: Text,
}

impl Report {
    /// `title` is shown as text.
    pub fn new(title: &str) -> Self {
        Self { title: Text(title.into()), ..Self::default() }
    }

    pub fn record_tick(&mut self, took: Duration) {
        self.timeline.record(milliseconds(took));
        self.ticks.record(took);
    }

    /// Numbers the timeline's ticks as those that follow `tick`, as a recording's do.
    pub fn start_after_tick(&mut self, tick: u64) {
        self.timeline.ticks_before = tick;
    }

    /// The first that is added is the page's headline.
    pub fn add_verdict(&mut self, verdict: Verdict) {
        self.verdicts.push(verdict);
    }

    /// Adds a line to the table at the top.
    pub fn add_fact(&mut self, name: &str, value: impl fmt::Display) {
        self.facts.push(Fact { name: Text(name.into()), value: Text(value.to_string()) });
    }

    /// Shows the queries' latencies beside the ticks'.
    pub fn set_queries(&mut self, queries: Latencies) {
        self.queries = queries;
    }

    /// Draws the tick period across the tick times, and the budget if that is another.
    pub fn set_limits(&mut self, period_ms: f64, budget_ms: Option<f64>) {
        let budget_ms = budget_ms.filter(|&budget_ms| budget_ms != period_ms);
        self.limits = Limits { period_ms: Some(period_ms), budget_ms };
    }

    /// Puts this section, which is HTML, above the charts.
    pub fn set_viewer(&mut self, section: String) {
        self.viewer = section;
    }

    /// Leaves out the work that the engine had done by `stats`, such as a warm-up's.
    pub fn count_work_since(&mut self, stats: Stats) {
        self.work_since = Some(stats);
    }

    /// Reads the bands and the density from `engine`, and writes the page.
    pub fn write(&self, engine: &Engine, path: &Path) -> anyhow::Result<()> {
        self.write_with(&Ending::of(engine)?, path)
    }

    pub fn write_with(&self, ending: &Ending, path: &Path) -> anyhow::Result<()> {
        let page = Page { report: self, ending }.to_string();
        save_file(path, page.as_bytes()).with_context(|| cannot_write(path))
    }
}

/// An engine's bands and entities as a run left them.
pub struct Ending {
    stats: Stats,
    world: WorldDump,
}

impl Ending {
    pub fn of(engine: &Engine) -> anyhow::Result<Self> {
        Ok(Self { stats: engine.stats()?, world: engine.dump()? })
    }
}

/// Text from outside, which is displayed escaped so that it stays text.
#[derive(Default)]
struct Text(String);

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            _ => write!(f, "{character}"),
        })
    }
}

struct Page<'a> {
    report: &'a Report,
    ending: &'a Ending,
}

impl Page<'_> {
    fn write_headlines(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ticks = &self.report.ticks;
        let time = |share| match ticks.len() {
            0 => "–".into(),
            _ => format!("{} <small>ms</small>", Short(ticks.quantile_ms(share))),
        };
        let headlines = [
            ("median tick", time(0.5)),
            ("p99 tick", time(0.99)),
            ("slowest tick", time(1.0)),
            ("ticks", HumanCount(ticks.len()).to_string()),
            ("entities at the end", HumanCount(self.ending.stats.entities as u64).to_string()),
        ];
        writeln!(f, "<div class='headlines'>")?;
        for (name, value) in headlines {
            writeln!(f, "<p><b>{value}</b>{name}</p>")?;
        }
        writeln!(f, "</div>\n<dl>")?;
        for Fact { name, value } in &self.report.facts {
            writeln!(f, "<div><dt>{name}</dt><dd>{value}</dd></div>")?;
        }
        writeln!(f, "</dl>")
    }
}

impl fmt::Display for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { title, timeline, ticks, queries, limits, work_since, .. } = self.report;
        writeln!(
            f,
            "<!doctype html>\n<html lang='en'>\n<meta charset='utf-8'>\n\
             <meta name='viewport' content='width=device-width, initial-scale=1'>\n\
             <title>{title} · ninegrid</title>\n<style>\n{}</style>\n\
             <header><p>ninegrid report</p><h1>{title}</h1></header>",
            include_str!("style.css")
        )?;
        self.report.verdicts.iter().try_for_each(|verdict| verdict.draw(f))?;
        self.write_headlines(f)?;
        f.write_str(&self.report.viewer)?;
        writeln!(f, "<main>\n<section id='timeline'><h2>Tick time over the run</h2>")?;
        timeline.draw(f, *limits)?;
        writeln!(f, "</section>\n<section id='distribution'><h2>Latency distribution</h2>")?;
        distribution::draw(f, ticks, queries)?;
        writeln!(f, "</section>\n<section id='density'><h2>Density and band borders</h2>")?;
        density::draw(f, &self.ending.world)?;
        writeln!(f, "</section>\n<section id='bands'><h2>Load per band</h2>")?;
        bands::draw(f, work_since.as_ref(), &self.ending.stats)?;
        writeln!(f, "</section>\n</main>\n</html>")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ninegrid::{Config, Grid};

    fn page_of(report: &Report) -> String {
        let grid = Grid::new(0.0..10.0, 1, 0.0..10.0, 1).unwrap();
        let engine = Engine::start(Config::new(grid), false).unwrap();
        Page { report, ending: &Ending::of(&engine).unwrap() }.to_string()
    }

    #[test]
    fn an_empty_world_with_no_ticks_says_so() {
        let page = page_of(&Report::new("nothing"));
        assert!(page.contains("No tick was measured.") && page.contains("The world is empty."));
        assert!(!page.contains("NaN") && !page.contains("inf"));
    }

    #[test]
    fn a_tick_that_took_no_time_can_be_drawn() {
        let mut report = Report::new("instant");
        report.record_tick(Duration::ZERO);
        let page = page_of(&report);
        assert!(page.contains("class='line ticks'"));
        assert!(!page.contains("NaN") && !page.contains("inf"));
    }

    #[test]
    fn text_stays_text() {
        let mut report = Report::new("</title><script>");
        report.add_verdict(Verdict { name: "Budget", text: "<img>".into(), tone: Tone::Bad });
        report.add_fact("<img>", "a & 'b'");
        let page = page_of(&report);
        assert!(!page.contains("<script") && !page.contains("<img"));
        assert!(page.contains("<dt>&#60;img&#62;</dt><dd>a &#38; &#39;b&#39;</dd>"));
    }
}
