//! Latency by percentile, on an axis that gives each further nine the same width.

use super::{
    Latencies,
    plot::{self, Plot, Point},
};
use indicatif::HumanCount;
use std::fmt::{self, Formatter};

const MARKS: [&str; 6] = ["min", "p90", "p99", "p99.9", "p99.99", "p99.999"];
const SAMPLES: u32 = 240;

pub fn draw(f: &mut Formatter<'_>, ticks: &Latencies, queries: &Latencies) -> fmt::Result {
    if ticks.len() == 0 {
        return plot::no_ticks(f);
    }
    let all = [("ticks", ticks), ("queries", queries)];
    let series = || all.into_iter().filter(|(_, latencies)| latencies.len() > 0);
    let nines = (ticks.len().max(queries.len()).ilog10() as usize + 1).clamp(2, MARKS.len() - 1);
    let longest_ms = ticks.quantile_ms(1.0).max(queries.quantile_ms(1.0));

    let plot = Plot::begin(f, "Latency by percentile", 500.0, longest_ms)?;
    for (index, mark) in MARKS[..nines].iter().enumerate() {
        plot.mark(f, index as f64 / nines as f64, mark)?;
    }
    plot.mark(f, 2f64.log10() / nines as f64, if nines <= 4 { "p50" } else { "" })?;
    plot.mark(f, 1.0, "max")?;
    for (class, latencies) in series() {
        let points = (0..=SAMPLES).map(|sample| {
            let across = f64::from(sample) / f64::from(SAMPLES);
            let slower = if sample == SAMPLES { 0.0 } else { 0.1f64.powf(across * nines as f64) };
            Point { across, ms: latencies.quantile_ms(1.0 - slower) }
        });
        plot.line(f, &format!("line {class}"), points)?;
    }
    plot.end(f)?;
    series().try_for_each(|(class, latencies)| {
        plot::key(f, class, format_args!("{} {class}", HumanCount(latencies.len())))
    })
}
