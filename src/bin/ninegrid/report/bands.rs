//! Load per band: a table with bars.

use super::{milliseconds, plot::short};
use indicatif::HumanCount;
use ninegrid::Stats;

/// `now`, without the ticks and the work that had been done by `before`.
pub fn work_between(before: &Stats, mut now: Stats) -> Stats {
    now.tick -= before.tick;
    now.coordinator_busy -= before.coordinator_busy;
    for (band, earlier) in now.bands.iter_mut().zip(&before.bands) {
        band.busy -= earlier.busy;
    }
    now
}

pub fn draw(stats: &Stats) -> String {
    let per_tick = |busy| milliseconds(busy) / stats.tick.max(1) as f64;
    let busiest = stats.bands.iter().map(|band| band.busy).fold(stats.coordinator_busy, Ord::max);
    let work = |class: &str, ms: f64| {
        let percent = if busiest.is_zero() { 0.0 } else { 100.0 * ms / per_tick(busiest) };
        let bar = format!("<div class='bar {class}' style='width:{percent:.1}%'></div>");
        format!("<td>{}</td><td>{bar}</td>", short(ms))
    };

    let mut bands = String::new();
    // From the highest rows down, as on the map.
    for (number, band) in stats.bands.iter().enumerate().rev() {
        let (rows, entities) = (&band.rows, HumanCount(band.entities as u64));
        let work = work("ticks", per_tick(band.busy));
        bands +=
            &format!("<tr><th>band {number}</th><td>{rows:?}</td><td>{entities}</td>{work}</tr>\n");
    }
    let coordinator = work("slowest", per_tick(stats.coordinator_busy));
    format!(
        "<table>\n<tr><th></th><th>rows</th><th>entities</th><th>ms a tick</th><th></th></tr>\n\
         {bands}<tr><th>coordinator</th><td></td><td></td>{coordinator}</tr>\n</table>\n\
         <p class='note'>Busy time is the run's mean. Rows and entities are as at its end.</p>\n"
    )
}
