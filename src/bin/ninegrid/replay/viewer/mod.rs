//! The part of a replay's report in which one steps through the ticks, and asks who saw whom.

mod reel;
mod runs;
mod span;
mod still;

pub use span::Span;

use super::{input::trace::Frame, names::Names};
use crate::{engine::Engine, report::Report};
use anyhow::Result;
use ninegrid::{Config, Stats, Tick};
use reel::Reel;
use serde_json::json;
use std::rc::Rc;

/// What the ticks may take of a page.
const MAX_BYTES: usize = 40 << 20;
const MAX_TICKS: usize = 2000;

const SCRIPTS: [&str; 4] = [
    include_str!("page/still.js"),
    include_str!("page/why.js"),
    include_str!("page/map.js"),
    include_str!("page/controls.js"),
];

pub struct Viewer {
    /// The config's `[world]` and `[view]`, as JSON.
    rules: String,
    span: Span,
    names: Rc<Names>,
    reel: Reel,
    /// The last tick, if it was passed over and the engine is still as it left it.
    passed_over: Option<(Tick, Option<Frame>)>,
    /// The engine's figures at the start, plus the work that the viewer has given it.
    other_work: Stats,
}

impl Viewer {
    pub fn new(config: &Config, engine: &Engine, span: Span, names: Rc<Names>) -> Result<Self> {
        let config = serde_json::to_value(config)?;
        Ok(Self {
            rules: json!({ "world": config["world"], "view": config["view"] }).to_string(),
            span,
            names,
            reel: Reel::new(MAX_BYTES, MAX_TICKS),
            passed_over: None,
            other_work: engine.stats()?,
        })
    }

    /// Straight after each tick.
    pub fn tick(&mut self, engine: &Engine, tick: &Tick, frame: Option<Frame>) -> Result<()> {
        self.passed_over = None;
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
        if let Some((tick, frame)) = self.passed_over.take() {
            let last = self.take_still(engine, &tick, frame)?;
            last.into_iter().for_each(|last| self.reel.end_with(last));
        }
        let (shown, all) = (self.reel.stills().count(), self.reel.ticks());
        let gaps = (shown < all).then(|| match shown {
            0 => "No tick is shown: the world is too large for a page.".into(),
            _ => format!(
                "Only {shown} of {all} ticks fit in the page. To see a stretch in full, replay with \
                 --report-ticks FIRST..LAST."
            ),
        });
        let note = match &gaps {
            Some(gaps) => gaps.clone(),
            None if all == 0 => format!("There is no tick{} to show.", self.span),
            None => format!("Every tick{} is shown.", self.span),
        };
        report.set_viewer(self.section(&note, gaps.is_some()));
        report.count_work_since(self.other_work);
        Ok(gaps)
    }

    fn take_still(
        &mut self,
        engine: &Engine,
        tick: &Tick,
        frame: Option<Frame>,
    ) -> Result<Option<String>> {
        let before = engine.stats()?;
        let still = still::take(engine, &before, tick, frame, &self.names, MAX_BYTES)?;
        let after = engine.stats()?;
        self.other_work.coordinator_busy += after.coordinator_busy - before.coordinator_busy;
        for (band, total) in self.other_work.bands.iter_mut().enumerate() {
            total.busy += after.bands[band].busy - before.bands[band].busy;
        }
        Ok(still)
    }

    /// The stills come escaped, and the rest is numbers and this program's own words.
    fn section(&self, note: &str, is_warning: bool) -> String {
        let class = if is_warning { "warning" } else { "note" };
        let mut html = format!(
            "<style>\n{}</style>\n<section id='viewer'><h2>Who sees whom</h2>\n\
             <p id='coverage' class='{class}'>{note}</p>\n",
            include_str!("page/viewer.css")
        );
        if self.reel.stills().next().is_some() {
            html += include_str!("page/viewer.html");
            html.extend([
                "<script type='application/json' id='rules'>",
                &self.rules,
                "</script>\n",
            ]);
            for still in self.reel.stills() {
                html.extend([
                    "<script type='application/json' class='still'>",
                    still,
                    "</script>\n",
                ]);
            }
            html += &format!("<script type='module'>\n{}</script>\n", SCRIPTS.join("\n"));
        }
        html + "</section>"
    }
}
