//! Latency by percentile, on an axis that gives each further nine the same width.

use super::{
    Latencies,
    plot::{NO_TICKS, Plot},
};
use indicatif::HumanCount;

const MARKS: [&str; 6] = ["min", "p90", "p99", "p99.9", "p99.99", "p99.999"];
const SAMPLES: u32 = 240;

pub fn draw(ticks: &Latencies, queries: &Latencies) -> String {
    if ticks.len() == 0 {
        return NO_TICKS.into();
    }
    let nines = (ticks.len().max(queries.len()).ilog10() as usize + 1).clamp(2, MARKS.len() - 1);
    let longest_ms = ticks.quantile_ms(1.0).max(queries.quantile_ms(1.0));

    let mut plot = Plot::new("Latency by percentile", 500.0, longest_ms);
    for (index, mark) in MARKS[..nines].iter().enumerate() {
        plot.mark(index as f64 / nines as f64, mark);
    }
    plot.mark(2f64.log10() / nines as f64, if nines <= 4 { "p50" } else { "" });
    plot.mark(1.0, "max");
    let series = [("ticks", ticks), ("queries", queries)];
    for (class, latencies) in series.into_iter().filter(|(_, latencies)| latencies.len() > 0) {
        let points = (0..=SAMPLES).map(|sample| {
            let across = f64::from(sample) / f64::from(SAMPLES);
            let slower = if sample == SAMPLES { 0.0 } else { 0.1f64.powf(across * nines as f64) };
            (across, latencies.quantile_ms(1.0 - slower))
        });
        plot.line(class, points);
        plot.key(class, format!("{} {class}", HumanCount(latencies.len())));
    }
    plot.finish()
}
