//! Load per band: a table with bars.

use super::{milliseconds, plot::Short};
use indicatif::HumanCount;
use ninegrid::Stats;
use std::{
    fmt::{self, Formatter},
    time::Duration,
};

pub fn draw(f: &mut Formatter<'_>, before: Option<&Stats>, now: &Stats) -> fmt::Result {
    let ticks = (now.tick - before.map_or(0, |before| before.tick)).max(1);
    let per_tick = |now: Duration, before: Option<Duration>| {
        milliseconds(now - before.unwrap_or_default()) / ticks as f64
    };
    let coordinator_ms = per_tick(now.coordinator_busy, before.map(|stats| stats.coordinator_busy));
    let busy_ms =
        |band: usize| per_tick(now.bands[band].busy, before.map(|stats| stats.bands[band].busy));
    let busiest_ms = (0..now.bands.len()).map(busy_ms).fold(coordinator_ms, f64::max);
    let work = |class: &str, ms: f64| {
        let percent = if busiest_ms > 0.0 { 100.0 * ms / busiest_ms } else { 0.0 };
        let bar = format!("<div class='bar {class}' style='width:{percent:.1}%'></div>");
        format!("<td>{}</td><td>{bar}</td>", Short(ms))
    };

    writeln!(
        f,
        "<table>\n<tr><th></th><th>rows</th><th>entities</th><th>ms a tick</th><th></th></tr>"
    )?;
    // From the highest rows down, as on the map.
    for (number, band) in now.bands.iter().enumerate().rev() {
        let (rows, entities) = (&band.rows, HumanCount(band.entities as u64));
        let work = work("ticks", busy_ms(number));
        writeln!(f, "<tr><th>band {number}</th><td>{rows:?}</td><td>{entities}</td>{work}</tr>")?;
    }
    let work = work("slowest", coordinator_ms);
    writeln!(f, "<tr><th>coordinator</th><td></td><td></td>{work}</tr>\n</table>")?;
    writeln!(
        f,
        "<p class='note'>Busy time is the run's mean. Rows and entities are as at its end.</p>"
    )
}
