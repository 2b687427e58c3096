//! What budgets have held back in a run.

use indicatif::HumanCount;
use ninegrid::{Tick, Waits};
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Backlog {
    enter_waits: Waited,
    move_waits: Waited,
    cell_waits: Waited,
    full_links: FullLinks,
}

impl Backlog {
    pub fn add(&mut self, tick: &Tick) {
        self.enter_waits.add(tick.enter_waits());
        self.move_waits.add(tick.move_waits());
        self.cell_waits.add(tick.cell_waits());
        self.full_links.last = tick.full_links();
        self.full_links.most = self.full_links.most.max(tick.full_links());
    }

    pub fn facts(&self) -> impl Iterator<Item = (&'static str, String)> {
        let [last, most] = [self.full_links.last, self.full_links.most].map(HumanCount);
        let facts = [
            ("Enter wait", self.enter_waits.describe()),
            ("Move wait", self.move_waits.describe()),
            ("Cell wait", self.cell_waits.describe()),
            ("Full links", (most.0 > 0).then(|| format!("{last} in the last tick; up to {most}"))),
        ];
        facts.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }
}

/// The watchers whose `bandwidth` held something back in one tick.
#[derive(Default, Serialize)]
struct FullLinks {
    last: u64,
    most: u64,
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
