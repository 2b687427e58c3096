//! Tick time over the run.

use super::plot::{self, Plot, short};
use indicatif::HumanCount;

/// Even, so that the spans can be merged in pairs.
const MAX_SPANS: usize = 600;

/// A limit more than this many times the slowest tick would flatten the line, so it goes off the scale.
const MAX_HEADROOM: f64 = 10.0;

/// A time that is drawn across the ticks.
struct Limit {
    class: &'static str,
    name: &'static str,
    ms: f64,
}

/// Consecutive ticks that are drawn as one point.
#[derive(Clone, Copy)]
struct Span {
    ticks: u64,
    total_ms: f64,
    slowest_ms: f64,
}

impl Span {
    fn and(self, next: Self) -> Self {
        Self {
            ticks: self.ticks + next.ticks,
            total_ms: self.total_ms + next.total_ms,
            slowest_ms: self.slowest_ms.max(next.slowest_ms),
        }
    }
}

/// When it is full its spans double in length, so a run of any length keeps its slowest ticks.
#[derive(Default)]
pub struct Timeline {
    spans: Vec<Span>,
    doublings: u32,
    limits: Vec<Limit>,
    /// The number of the tick before the first.
    pub ticks_before: u64,
}

impl Timeline {
    pub fn record(&mut self, ms: f64) {
        let (tick, length) = (Span { ticks: 1, total_ms: ms, slowest_ms: ms }, self.span_length());
        if let Some(last) = self.spans.last_mut().filter(|last| last.ticks < length) {
            *last = last.and(tick);
            return;
        }
        if self.spans.len() == MAX_SPANS {
            self.spans = self.spans.chunks(2).map(|pair| pair[0].and(pair[1])).collect();
            self.doublings += 1;
        }
        self.spans.push(tick);
    }

    /// Draws the tick period across the ticks, and the budget if that is another.
    pub fn set_limits(&mut self, period_ms: f64, budget_ms: Option<f64>) {
        self.limits = vec![Limit { class: "period", name: "tick period", ms: period_ms }];
        if let Some(ms) = budget_ms.filter(|&ms| ms != period_ms) {
            self.limits.push(Limit { class: "budget", name: "budget", ms });
        }
    }

    fn span_length(&self) -> u64 {
        1 << self.doublings
    }

    pub fn draw(&self) -> String {
        if self.spans.is_empty() {
            return plot::NO_TICKS.into();
        }
        let slowest_ms = self.spans.iter().map(|span| span.slowest_ms).fold(0.0, f64::max);
        let limits = self.limits.iter().map(|limit| limit.ms);
        let near_limits = limits.filter(|&ms| ms <= MAX_HEADROOM * slowest_ms);
        let longest_ms = near_limits.fold(slowest_ms, f64::max);
        let mut plot = Plot::new("Tick time over the run", 1060.0, longest_ms);

        let (ticks, length) = (self.spans.iter().map(|span| span.ticks).sum(), self.span_length());
        let across = |tick: u64| tick as f64 / ticks as f64;
        let step = plot::round_step(ticks as f64, 10.0).max(1.0) as usize;
        let to_round_number = (step as u64 - self.ticks_before % step as u64) % step as u64;
        for tick in (to_round_number..=ticks).step_by(step) {
            plot.mark(across(tick), HumanCount(self.ticks_before + tick));
        }
        let points = |ms: fn(&Span) -> f64| {
            let spans = self.spans.iter().zip(0..);
            spans.map(move |(span, index)| (across(index * length + span.ticks), ms(span)))
        };
        if length > 1 {
            plot.line("slowest", points(|span| span.slowest_ms));
            plot.key("ticks", format!("mean of every {length} ticks"));
            plot.key("slowest", "slowest of them");
        } else {
            plot.key("ticks", "each tick, by number");
        }
        plot.line("ticks", points(|span| span.total_ms / span.ticks as f64));
        for &Limit { class, name, ms } in &self.limits {
            plot.rule(&format!("line {class}"), ms);
            let place = if ms > plot.top_ms { ", off the scale" } else { "" };
            plot.key(class, format!("{name}, {} ms{place}", short(ms)));
        }
        plot.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_stays_small_and_keeps_its_slowest_tick_in_place() {
        let mut timeline = Timeline::default();
        for tick in 0..1_000_000 {
            timeline.record(if tick == 777_777 { 90.0 } else { 1.0 });
        }
        assert!(timeline.spans.len() <= MAX_SPANS);
        assert_eq!(timeline.spans.iter().map(|span| span.ticks).sum::<u64>(), 1_000_000);
        assert_eq!(timeline.spans[777_777 / timeline.span_length() as usize].slowest_ms, 90.0);
    }
}
