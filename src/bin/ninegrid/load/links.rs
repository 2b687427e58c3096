//! The bytes that each client's link must carry, second by second.

use super::{quantity::Rate, step::Arrival};
use crate::report::Samples;
use foldhash::fast::RandomState;
use indicatif::{DecimalBytes, HumanCount};
use ninegrid::{Change, Costs, EntityId, Properties, Tick, View};
use serde::Serialize;
use std::{collections::HashMap, mem};

/// A silent watcher is told nothing, and one that wakes nobody is a monster or a trap on the server.
fn is_client(properties: &Properties) -> bool {
    properties.view != View::None && !properties.silent && properties.wakes
}

#[derive(Default)]
pub struct Links {
    network: Network,
    enter_costs: HashMap<EntityId, u32, RandomState>,
    /// The bytes of each client in this second so far. Whoever replaces one takes its link over.
    sent: HashMap<EntityId, u64, RandomState>,
    ticks_this_second: u64,
    ticks: u64,
    total_bytes: u64,
}

impl Links {
    pub fn new(event_bytes: Costs, Rate(tick_rate): Rate) -> Self {
        let network = Network { tick_rate, event_bytes, ..Network::default() };
        Self { network, ..Self::default() }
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
                self.network.watcher_events_per_tick.record(events, 1);
                idle -= 1;
            }
        }
        self.network.watcher_events_per_tick.record(0, idle);
        self.ticks += 1;
        self.ticks_this_second += 1;
        if self.ticks_this_second as f64 >= self.network.tick_rate {
            self.end_second();
        }
    }

    fn events_and_bytes(&self, change: Change<'_>) -> (u64, u64) {
        let Costs { enter, leave, r#move, touch, jump, signal, cell, .. } =
            self.network.event_bytes;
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
        let seconds = mem::take(&mut self.ticks_this_second) as f64 / self.network.tick_rate;
        for sent in self.sent.values_mut() {
            let bytes_per_s = mem::take(sent) as f64 / seconds;
            self.network.watcher_bytes_per_s.record(bytes_per_s.round() as u64, 1);
        }
    }

    /// Goes by the tick rate that was asked for, so that the figures don't depend on the machine.
    pub fn finish(mut self) -> Network {
        // Part of a second would overstate bursts, so it counts only if the run has nothing longer.
        if self.ticks > 0 && self.ticks == self.ticks_this_second {
            self.end_second();
        }
        let bytes_per_s =
            self.total_bytes as f64 * self.network.tick_rate / self.ticks.max(1) as f64;
        Network {
            watchers: self.sent.len() as u64,
            bytes_per_s: bytes_per_s as u64,
            ..self.network
        }
    }
}

/// Its watchers are those that are clients.
#[derive(Default, Serialize)]
pub struct Network {
    watchers: u64,
    watcher_events_per_tick: Samples,
    watcher_bytes_per_s: Samples,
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
