//! What the events mean for the network: what each client's link needs, and what budgets hold back.

use super::{
    links::{Links, Network},
    quantity::Rate,
    step::Arrival,
};
use indicatif::HumanCount;
use ninegrid::{Costs, Tick, Waits};
use serde::Serialize;

pub struct Meter {
    pub links: Links,
    backlog: Backlog,
}

impl Meter {
    pub fn new(everyone: &[Arrival], costs: Costs, tick_rate: Rate) -> Self {
        Self { links: Links::new(everyone, costs, tick_rate), backlog: Backlog::default() }
    }

    pub fn add(&mut self, tick: &Tick) {
        self.links.add(tick);
        let Backlog { enter_waits, move_waits, cell_waits, full_links } = &mut self.backlog;
        enter_waits.add(tick.enter_waits());
        move_waits.add(tick.move_waits());
        cell_waits.add(tick.cell_waits());
        full_links.last = tick.full_links();
        full_links.most = full_links.most.max(tick.full_links());
    }

    pub fn finish(self) -> Traffic {
        Traffic { network: self.links.finish(), backlog: self.backlog }
    }
}

#[derive(Serialize)]
pub struct Traffic {
    pub network: Network,
    #[serde(flatten)]
    backlog: Backlog,
}

impl Traffic {
    pub fn facts(&self) -> impl Iterator<Item = (&'static str, String)> {
        let Backlog { enter_waits, move_waits, cell_waits, full_links } = &self.backlog;
        let held_back = [
            ("Enter wait", enter_waits.describe()),
            ("Move wait", move_waits.describe()),
            ("Cell wait", cell_waits.describe()),
            ("Full links", full_links.describe()),
        ];
        let happened = held_back.into_iter().filter_map(|(name, value)| Some((name, value?)));
        happened.chain(self.network.facts())
    }
}

#[derive(Default, Serialize)]
struct Backlog {
    enter_waits: Waited,
    move_waits: Waited,
    cell_waits: Waited,
    full_links: FullLinks,
}

/// The watchers whose `bandwidth` held something back in one tick.
#[derive(Default, Serialize)]
struct FullLinks {
    last: u64,
    most: u64,
}

impl FullLinks {
    fn describe(&self) -> Option<String> {
        let [last, most] = [self.last, self.most].map(HumanCount);
        (self.most > 0).then(|| format!("{last} in the last tick; up to {most}"))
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
