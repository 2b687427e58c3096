//! The bytes that each client's link must carry, second by second.

use super::{quantity::Rate, step::Arrival};
use foldhash::fast::RandomState;
use hdrhistogram::Histogram;
use indicatif::{DecimalBytes, HumanCount};
use ninegrid::{Change, Costs, EntityId, Properties, Tick, View};
use serde::Serialize;
use std::{collections::HashMap, fmt, mem};

/// A silent watcher is told nothing, and one that wakes nobody is a monster or a trap on the server.
fn is_client(properties: &Properties) -> bool {
    properties.view != View::None && !properties.silent && properties.wakes
}

pub struct Links {
    costs: Costs,
    tick_rate: Rate,
    enter_costs: HashMap<EntityId, u32, RandomState>,
    /// The bytes of each client in this second so far. Whoever replaces one takes its link over.
    sent: HashMap<EntityId, u64, RandomState>,
    ticks_this_second: u64,
    ticks: u64,
    total_bytes: u64,
    events_per_tick: Samples,
    bytes_per_s: Samples,
}

impl Links {
    pub fn new(everyone: &[Arrival], costs: Costs, tick_rate: Rate) -> Self {
        let mut links = Self {
            costs,
            tick_rate,
            enter_costs: HashMap::default(),
            sent: HashMap::default(),
            ticks_this_second: 0,
            ticks: 0,
            total_bytes: 0,
            events_per_tick: Samples::new(),
            bytes_per_s: Samples::new(),
        };
        links.renew(everyone);
        links
    }

    pub fn renew(&mut self, arrivals: &[Arrival]) {
        for Arrival { id, properties, replaces, .. } in arrivals {
            let mut sent = None;
            if let Some(leaver) = replaces {
                self.enter_costs.remove(leaver);
                sent = self.sent.remove(leaver);
            }
            self.enter_costs.extend(properties.enter_cost.map(|cost| (*id, cost)));
            if is_client(properties) {
                self.sent.insert(*id, sent.unwrap_or(0));
            }
        }
    }

    pub fn add(&mut self, tick: &Tick) {
        let mut idle = self.sent.len() as u64;
        for change in tick.changes() {
            let (events, bytes) = self.events_and_bytes(change);
            if let Some(sent) = self.sent.get_mut(&change.watcher()) {
                *sent += bytes;
                self.total_bytes = self.total_bytes.saturating_add(bytes);
                self.events_per_tick.record(events, 1);
                idle -= 1;
            }
        }
        self.events_per_tick.record(0, idle);
        self.ticks += 1;
        self.ticks_this_second += 1;
        if self.ticks_this_second as f64 >= self.tick_rate.0 {
            self.end_second();
        }
    }

    fn events_and_bytes(&self, change: Change<'_>) -> (u64, u64) {
        let Costs { enter, leave, r#move, touch, jump, signal, cell, .. } = self.costs;
        let enter_cost = |target| u64::from(*self.enter_costs.get(target).unwrap_or(&enter));
        let mut events = change.entered().len() as u64;
        let mut bytes = change.entered().iter().map(enter_cost).sum();
        for (count, cost) in [
            (change.left().len() + change.cells_left().len(), leave),
            (change.moved().len(), r#move),
            (change.touched().len(), touch),
            (change.jumped().len(), jump),
            (change.signals().len(), signal),
            (change.cells_entered().len(), cell),
        ] {
            events += count as u64;
            bytes += count as u64 * u64::from(cost);
        }
        (events, bytes)
    }

    fn end_second(&mut self) {
        let seconds = mem::take(&mut self.ticks_this_second) as f64 / self.tick_rate.0;
        for sent in self.sent.values_mut() {
            self.bytes_per_s.record((mem::take(sent) as f64 / seconds).round() as u64, 1);
        }
    }

    /// Goes by the tick rate that was asked for, so that the figures don't depend on the machine.
    pub fn finish(mut self) -> Network {
        // Part of a second would overstate bursts, so it counts only if the run has nothing longer.
        if self.ticks > 0 && self.ticks == self.ticks_this_second {
            self.end_second();
        }
        let Rate(tick_rate) = self.tick_rate;
        Network {
            watchers: self.sent.len() as u64,
            watcher_events_per_tick: self.events_per_tick.spread(),
            watcher_bytes_per_s: self.bytes_per_s.spread(),
            bytes_per_s: (self.total_bytes as f64 * tick_rate / self.ticks.max(1) as f64) as u64,
            tick_rate,
            event_bytes: self.costs,
        }
    }
}

struct Samples {
    histogram: Histogram<u64>,
    most: u64,
}

impl Samples {
    fn new() -> Self {
        Self { histogram: Histogram::new(3).expect("three digits are allowed"), most: 0 }
    }

    fn record(&mut self, value: u64, times: u64) {
        // The histogram can grow no further than this.
        let held = value.min(u64::MAX / 4);
        self.histogram.record_n(held, times).expect("the histogram grows to fit");
        self.most = self.most.max(value);
    }

    fn spread(&self) -> Spread {
        let [p50, p99] =
            [0.5, 0.99].map(|rank| self.histogram.value_at_quantile(rank).min(self.most));
        Spread { p50, p99, max: self.most }
    }
}

#[derive(Serialize)]
struct Spread {
    p50: u64,
    p99: u64,
    max: u64,
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [p50, p99, max] = [self.p50, self.p99, self.max].map(HumanCount);
        write!(f, "median {p50}, p99 {p99}, most {max}")
    }
}

/// Its watchers are those that are clients.
#[derive(Serialize)]
pub struct Network {
    watchers: u64,
    watcher_events_per_tick: Spread,
    watcher_bytes_per_s: Spread,
    bytes_per_s: u64,
    tick_rate: f64,
    event_bytes: Costs,
}

impl Network {
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let Some(mean) = self.bytes_per_s.checked_div(self.watchers) else { return Vec::new() };
        let [clients, mean] = [self.watchers, mean].map(HumanCount);
        let all = DecimalBytes(self.bytes_per_s);
        vec![
            ("Events", format!("to a client in a tick: {}", self.watcher_events_per_tick)),
            ("Link", format!("bytes to a client in a second: {}", self.watcher_bytes_per_s)),
            ("Network", format!("{all}/s to {clients} clients, a mean of {mean} B/s each")),
        ]
    }

    pub fn sizes(&self) -> String {
        let Costs { enter, leave, r#move: moved, touch, jump, signal, cell, .. } = self.event_bytes;
        format!(
            "enter {enter} B, leave {leave}, move {moved}, touch {touch}, jump {jump}, \
             signal {signal}, cell {cell}; {} ticks a second",
            self.tick_rate
        )
    }
}
