//! The part of a replay's report in which one steps through the ticks, and asks who saw whom.

mod reel;
mod runs;
mod span;
mod still;
mod verdicts;

pub use span::Span;

use super::{
    input::{Names, trace::Frame},
    pair::Pair,
};
use crate::{engine::Engine, report::Report};
use anyhow::{Result, bail};
use ninegrid::{Config, Stats, Tick};
use reel::{Reel, Shown, verdict_bytes_each};
use serde_json::json;
use std::ops::RangeInclusive;
use still::Moment;
use verdicts::Verdicts;

/// What the ticks may take of a page, without their verdicts.
const MAX_BYTES: usize = 40 << 20;
const MAX_TICKS: usize = 2000;

const SCRIPTS: [&str; 5] = [
    include_str!("page/still.js"),
    include_str!("page/reel.js"),
    include_str!("page/map.js"),
    include_str!("page/panel.js"),
    include_str!("page/controls.js"),
];

pub struct Viewer<'a> {
    /// The config's `[world]` and `[view]`, as JSON.
    rules: String,
    span: Span,
    names: &'a Names,
    /// The pairs of `--why`.
    asked: Vec<Pair>,
    reel: Reel,
    /// The ticks so far, in the span or not.
    played: Option<RangeInclusive<u64>>,
    /// The last tick, if it was passed over and the engine is still as it left it.
    passed_over: Option<(Tick, Option<Frame>)>,
    /// The engine's figures at the start, plus the work that the viewer has given it.
    other_work: Stats,
}

impl<'a> Viewer<'a> {
    pub fn new(
        config: &Config,
        engine: &Engine,
        span: Span,
        names: &'a Names,
        asked: &[Pair],
    ) -> Result<Self> {
        let config = serde_json::to_value(config)?;
        Ok(Self {
            rules: json!({ "world": config["world"], "view": config["view"] }).to_string(),
            span,
            names,
            asked: asked.to_vec(),
            played: None,
            reel: Reel::new(MAX_BYTES, MAX_TICKS),
            passed_over: None,
            other_work: engine.stats()?,
        })
    }

    /// Straight after each tick.
    pub fn tick(&mut self, engine: &Engine, tick: &Tick, frame: Option<Frame>) -> Result<()> {
        self.passed_over = None;
        let first = self.played.as_ref().map_or(tick.number(), |played| *played.start());
        self.played = Some(first..=tick.number());
        if !self.span.contains(tick.number()) {
            return Ok(());
        }
        if self.reel.wants_next() {
            let still = self.take_still(engine, tick, frame)?;
            self.reel.add(still);
        } else {
            self.passed_over = Some((tick.clone(), frame));
        }
        Ok(())
    }

    /// Commands have come since the last tick.
    pub fn commands(&mut self) {
        self.passed_over = None;
    }

    /// Adds itself to `report`. Gives the page's note on ticks that were left out, if any were.
    pub fn finish(mut self, engine: &Engine, report: &mut Report) -> Result<Option<String>> {
        if self.reel.ticks == 0 && self.span != Span::default() {
            let has = self.played.map_or("no ticks".into(), |played| {
                format!("the ticks {}..{}", played.start(), played.end())
            });
            bail!("--report-ticks asks for the ticks{}, but the file has {has}", self.span);
        }
        if let Some((tick, frame)) = self.passed_over.take()
            && let Some(last) = self.take_still(engine, &tick, frame)?
        {
            self.reel.end_with(last);
        }
        let (shown, all) = (self.reel.shown.len(), self.reel.ticks);
        let gaps = (shown < all).then(|| match shown {
            0 => "No tick is shown: the world is too large for a page.".into(),
            _ => format!(
                "Only {shown} of {all} ticks fit in the page. To see a stretch in full, replay with \
                 --report-ticks FIRST..LAST."
            ),
        });
        let mut note = match &gaps {
            Some(gaps) => gaps.clone(),
            None if all == 0 => "There is no tick to show.".into(),
            None => format!("Every tick{} is shown.", self.span),
        };
        if !self.reel.shown.values().all(|shown| shown.verdicts.has_every_pair) {
            note += " The reasons of some pairs didn't fit.";
        }
        report.set_viewer(self.section(&note, gaps.is_some()));
        report.count_work_since(self.other_work);
        Ok(gaps)
    }

    fn take_still(
        &mut self,
        engine: &Engine,
        tick: &Tick,
        frame: Option<Frame>,
    ) -> Result<Option<Shown>> {
        let stats = &engine.stats()?;
        let snapshot = engine.snapshot()?;
        self.other_work.coordinator_busy +=
            engine.stats()?.coordinator_busy - stats.coordinator_busy;

        let mut moment = Moment::new(snapshot, tick, self.names)?;
        let Some(still) = still::take(&mut moment, frame, stats, MAX_BYTES)? else {
            return Ok(None);
        };
        let max_bytes = verdict_bytes_each(self.reel.shown.len() + 1);
        let verdicts = Verdicts::ask(moment, &self.asked, max_bytes)?;
        Ok(Some(Shown { still, verdicts }))
    }

    /// The stills and verdicts come escaped, and the rest is numbers and this program's own words.
    fn section(&self, note: &str, is_warning: bool) -> String {
        let script = |attributes, text: &str| format!("<script {attributes}>{text}</script>\n");
        let class = if is_warning { "warning" } else { "note" };
        let mut html = format!(
            "<style>\n{}</style>\n<section id='viewer'><h2>Who sees whom</h2>\n\
             <p id='coverage' class='{class}'>{note}</p>\n",
            include_str!("page/viewer.css")
        );
        if !self.reel.shown.is_empty() {
            html += include_str!("page/viewer.html");
            html += &script("type='application/json' id='rules'", &self.rules);
            for Shown { still, verdicts } in self.reel.shown.values() {
                html += &script("type='application/json' class='still'", still);
                html += &script("type='text/plain' class='verdicts'", &verdicts.lines);
            }
            html += &script("type='module'", &format!("\n{}", SCRIPTS.join("\n")));
        }
        html + "</section>"
    }
}
