//! One self-contained HTML page about a run: inline SVG, with nothing to fetch. Only a replay's
//! viewer has scripts.

mod bands;
mod density;
mod distribution;
mod plot;
mod samples;
mod timeline;

pub use bands::work_between;
pub use samples::{Latencies, PERCENTILES, Samples, milliseconds};

use crate::{destination::cannot_write, engine::Engine};
use anyhow::Context;
use indicatif::HumanCount;
use ninegrid::{Stats, internals::save_file};
use plot::short;
use std::{fmt, path::Path, time::Duration};
use timeline::Timeline;

/// What the reader of a run must not miss, which leads the page.
pub struct Verdict {
    pub name: &'static str,
    pub text: String,
    pub tone: Tone,
}

#[derive(Clone, Copy)]
pub enum Tone {
    Good,
    Bad,
    Caution,
}

/// Collects what the page shows while a run goes on. Its memory is bounded however long that is.
/// Its strings are HTML, in which any text from outside has been escaped.
#[derive(Default)]
pub struct Report {
    title: String,
    verdicts: String,
    facts: String,
    viewer: String,
    density: String,
    bands: String,
    entities: u64,
    pub timeline: Timeline,
    ticks: Latencies,
    pub queries: Latencies,
    work_since: Option<Stats>,
}

impl Report {
    pub fn new(title: &str) -> Self {
        Self { title: escape(title), ..Self::default() }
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
    pub fn add_verdict(&mut self, Verdict { name, text, tone }: Verdict) {
        let class = match tone {
            Tone::Good => "good",
            Tone::Bad => "bad",
            Tone::Caution => "caution",
        };
        self.verdicts +=
            &format!("<p class='verdict {class}'><b>{name}</b> {}</p>\n", escape(&text));
    }

    /// Adds a line to the table at the top.
    pub fn add_fact(&mut self, name: &str, value: impl fmt::Display) {
        let [name, value] = [name, &value.to_string()].map(escape);
        self.facts += &format!("<div><dt>{name}</dt><dd>{value}</dd></div>\n");
    }

    /// Puts this section, which is HTML, above the charts.
    pub fn set_viewer(&mut self, section: String) {
        self.viewer = section;
    }

    /// Leaves out the work that the engine had done by `stats`, such as a warm-up's.
    pub fn count_work_since(&mut self, stats: Stats) {
        self.work_since = Some(stats);
    }

    /// Draws the bands and the density as they are now.
    pub fn draw_world(&mut self, engine: &Engine) -> anyhow::Result<()> {
        let mut stats = engine.stats()?;
        if let Some(before) = &self.work_since {
            stats = work_between(before, stats);
        }
        self.entities = stats.entities as u64;
        self.bands = bands::draw(&stats);
        self.density = density::draw(&engine.dump()?);
        Ok(())
    }

    /// Draws the world, and saves the page.
    pub fn write(&mut self, engine: &Engine, path: &Path) -> anyhow::Result<()> {
        self.draw_world(engine)?;
        self.save(path)
    }

    pub fn save(&self, path: &Path) -> anyhow::Result<()> {
        save_file(path, self.page().as_bytes()).with_context(|| cannot_write(path))
    }

    fn headlines(&self) -> String {
        let time = |share| match self.ticks.len() {
            0 => "–".into(),
            _ => format!("{} <small>ms</small>", short(self.ticks.quantile_ms(share))),
        };
        let headlines = [
            ("median tick", time(0.5)),
            ("p99 tick", time(0.99)),
            ("slowest tick", time(1.0)),
            ("ticks", HumanCount(self.ticks.len()).to_string()),
            ("entities at the end", HumanCount(self.entities).to_string()),
        ];
        headlines.map(|(name, value)| format!("<p><b>{value}</b>{name}</p>\n")).concat()
    }

    fn page(&self) -> String {
        let Self { title, verdicts, facts, viewer, density, bands, .. } = self;
        format!(
            "<!doctype html>\n<html lang='en'>\n<meta charset='utf-8'>\n\
             <meta name='viewport' content='width=device-width, initial-scale=1'>\n\
             <title>{title} · ninegrid</title>\n<style>\n{style}</style>\n\
             <header><p>ninegrid report</p><h1>{title}</h1></header>\n{verdicts}\
             <div class='headlines'>\n{headlines}</div>\n<dl>\n{facts}</dl>\n{viewer}<main>\n\
             <section id='timeline'><h2>Tick time over the run</h2>\n{timeline}</section>\n\
             <section id='distribution'><h2>Latency distribution</h2>\n{distribution}</section>\n\
             <section id='density'><h2>Density and band borders</h2>\n{density}</section>\n\
             <section id='bands'><h2>Load per band</h2>\n{bands}</section>\n\
             </main>\n</html>\n",
            style = include_str!("style.css"),
            headlines = self.headlines(),
            timeline = self.timeline.draw(),
            distribution = distribution::draw(&self.ticks, &self.queries),
        )
    }
}

/// Makes sure that text from outside stays text.
fn escape(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '&' | '<' | '>' | '"' | '\'' => format!("&#{};", u32::from(character)),
        _ => character.into(),
    });
    escaped.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use ninegrid::{Config, Grid};

    fn page_of(mut report: Report) -> String {
        let grid = Grid::new(0.0..10.0, 1, 0.0..10.0, 1).unwrap();
        report.draw_world(&Engine::start(Config::new(grid), false).unwrap()).unwrap();
        report.page()
    }

    #[test]
    fn an_empty_world_with_no_ticks_says_so() {
        let page = page_of(Report::new("nothing"));
        assert!(page.contains("No tick was measured.") && page.contains("The world is empty."));
        assert!(!page.contains("NaN") && !page.contains("inf"));
    }

    #[test]
    fn a_tick_that_took_no_time_can_be_drawn() {
        let mut report = Report::new("instant");
        report.record_tick(Duration::ZERO);
        let page = page_of(report);
        assert!(page.contains("class='line ticks'"));
        assert!(!page.contains("NaN") && !page.contains("inf"));
    }

    #[test]
    fn text_stays_text() {
        let mut report = Report::new("</title><script>");
        report.add_verdict(Verdict { name: "Budget", text: "<img>".into(), tone: Tone::Bad });
        report.add_fact("<img>", "a & 'b'");
        let page = page_of(report);
        assert!(!page.contains("<script") && !page.contains("<img"));
        assert!(page.contains("<dt>&#60;img&#62;</dt><dd>a &#38; &#39;b&#39;</dd>"));
    }
}
