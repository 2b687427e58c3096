//! What the events mean for the network: how many each watcher gets, and what budgets hold back.

use super::quantity::Rate;
use hdrhistogram::Histogram;
use indicatif::{DecimalBytes, HumanCount};
use ninegrid::{Tick, Waits};
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// What one event of each kind takes on a client's link.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct EventBytes {
    enter: u16,
    leave: u16,
    r#move: u16,
    jump: u16,
}

/// An id of 8 bytes; with three coordinates for a move, a space too for a jump, and some state too
/// for an enter.
impl Default for EventBytes {
    fn default() -> Self {
        Self { enter: 64, leave: 8, r#move: 20, jump: 24 }
    }
}

impl FromStr for EventBytes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        toml::from_str(&text.replace(',', "\n")).map_err(|error| {
            format!("{}. Give sizes such as enter=100,move=12", error.message().trim_end())
        })
    }
}

/// One sample for each watcher and tick.
struct Samples {
    histogram: Histogram<u64>,
    most: u64,
    sum: u64,
}

impl Samples {
    fn new() -> Self {
        Self { histogram: Histogram::new(3).expect("three digits are allowed"), most: 0, sum: 0 }
    }

    fn record(&mut self, value: u64, times: u64) {
        self.histogram.record_n(value, times).expect("the histogram grows to fit");
        (self.most, self.sum) = (self.most.max(value), self.sum + value * times);
    }

    fn spread(&self, factor: f64) -> Spread {
        let [p50, p99, max] = [0.5, 0.99, 1.0].map(|rank| {
            (self.histogram.value_at_quantile(rank).min(self.most) as f64 * factor).round() as u64
        });
        Spread { p50, p99, max }
    }
}

#[derive(Serialize)]
struct Spread {
    p50: u64,
    p99: u64,
    max: u64,
}

pub struct Meter {
    watchers: u64,
    sizes: EventBytes,
    events: Samples,
    bytes: Samples,
    ticks: u64,
    waits: [Waited; 2],
}

impl Meter {
    /// Whoever logs out is replaced by its like, so the number of watchers never changes.
    pub fn new(watchers: u64, sizes: EventBytes) -> Self {
        let (events, bytes) = (Samples::new(), Samples::new());
        Self { watchers, sizes, events, bytes, ticks: 0, waits: Default::default() }
    }

    pub fn add(&mut self, tick: &Tick) {
        let EventBytes { enter, leave, r#move, jump } = self.sizes;
        let (sizes, mut idle) = ([enter, leave, r#move, jump].map(u64::from), self.watchers);
        // A reset is of a watcher that has logged out, so nothing is sent for it.
        for change in tick.changes().filter(|change| !change.is_reset()) {
            let counts = [change.entered(), change.left(), change.moved(), change.jumped()]
                .map(|ids| ids.len() as u64);
            self.events.record(counts.iter().sum(), 1);
            self.bytes.record(counts.iter().zip(sizes).map(|(count, size)| count * size).sum(), 1);
            idle = idle.saturating_sub(1);
        }
        self.events.record(0, idle);
        self.bytes.record(0, idle);
        self.waits[0].add(tick.enter_waits());
        self.waits[1].add(tick.move_waits());
        self.ticks += 1;
    }

    /// Goes by the tick rate that was asked for, so that the figures don't depend on the machine.
    pub fn finish(self, Rate(tick_rate): Rate) -> Traffic {
        let [enter_waits, move_waits] = self.waits;
        let network = Network {
            watchers: self.watchers,
            watcher_events_per_tick: self.events.spread(1.0),
            watcher_bytes_per_s: self.bytes.spread(tick_rate),
            bytes_per_s: (self.bytes.sum as f64 * tick_rate / self.ticks.max(1) as f64) as u64,
            tick_rate,
            event_bytes: self.sizes,
        };
        Traffic { network, enter_waits, move_waits }
    }
}

/// The [`Waits`] of a run.
#[derive(Default, Serialize)]
struct Waited {
    waiting: u64,
    most_waiting: u64,
    late: u64,
    late_ticks: u64,
    longest_ticks: u64,
}

impl Waited {
    fn add(&mut self, waits: Waits) {
        self.waiting = waits.waiting;
        self.most_waiting = self.most_waiting.max(waits.waiting);
        self.late += waits.late;
        self.late_ticks += waits.late_ticks;
        self.longest_ticks = self.longest_ticks.max(waits.longest_ticks);
    }

    fn describe(&self) -> Option<String> {
        let (mean, longest) =
            (self.late_ticks as f64 / self.late.max(1) as f64, self.longest_ticks);
        let [late, most] = [self.late, self.most_waiting].map(HumanCount);
        (self.late + self.most_waiting > 0).then(|| {
            format!("{late} late by {mean:.1} ticks (most {longest}); up to {most} waiting")
        })
    }
}

#[derive(Serialize)]
pub struct Traffic {
    network: Network,
    enter_waits: Waited,
    move_waits: Waited,
}

#[derive(Serialize)]
struct Network {
    watchers: u64,
    watcher_events_per_tick: Spread,
    watcher_bytes_per_s: Spread,
    bytes_per_s: u64,
    tick_rate: f64,
    event_bytes: EventBytes,
}

impl Traffic {
    pub fn facts(&self) -> impl Iterator<Item = (&'static str, String)> {
        let Network { bytes_per_s, tick_rate, event_bytes, .. } = self.network;
        let EventBytes { enter, leave, r#move: moved, jump } = event_bytes;
        let each = |unit: &str, &Spread { p50, p99, max }: &Spread| {
            let [p50, p99, max] = [p50, p99, max].map(HumanCount);
            Some(format!("for each watcher a {unit}: median {p50}, p99 {p99}, most {max}"))
        };
        let all = format!(
            "{}/s at {tick_rate} ticks/s; enter {enter} B, leave {leave}, move {moved}, jump {jump}",
            DecimalBytes(bytes_per_s)
        );
        let facts = [
            ("Enter wait", self.enter_waits.describe()),
            ("Move wait", self.move_waits.describe()),
            ("Events", each("tick", &self.network.watcher_events_per_tick)),
            ("Bytes", each("second", &self.network.watcher_bytes_per_s)),
            ("Network", Some(all)),
        ];
        facts.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }
}
