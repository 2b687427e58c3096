//! Writes changes into a band's report, and sees to it that they don't grow too many.

use crate::{
    EntityId,
    band::{
        protocol::{Half, Halves, Report, RowWork},
        watcher::{Role, Watcher},
    },
    buffers::append_range,
    model::events::{Draft, Group},
};
use std::ops::Range;

/// The most ids in whole halves, which may cancel out and so don't count as events. With it, every
/// place in a report fits 32 bits.
const MAX_UNCOUNTED_IDS: u64 = 1 << 29;

#[derive(Default)]
pub(super) struct Recorder {
    pub report: Report,
    /// On the cell in hand, for the balancer.
    pub work: u64,
    /// Counts the events and keeps none.
    pub rehearsing: bool,
    max_events: u64,
    uncounted: u64,
}

impl Recorder {
    pub fn new(max_events: u64) -> Self {
        Self { max_events, ..Self::default() }
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.report.overflowed
    }

    /// Adds a group whose lists have just been written. Its watchers are `ids[watchers]`.
    #[inline(always)]
    pub fn add_group(&mut self, group: Group, ids: &[EntityId], watchers: Range<usize>) {
        let Report { events, counts, .. } = &mut self.report;
        counts.add_group(&group);
        events.groups.push(group);
        append_range(&mut events.ids, ids, watchers);
        self.check_size();
    }

    /// Adds a half whose lists have just been written.
    #[inline(always)]
    pub fn add_half(&mut self, half: Half, kind: Halves) {
        match kind {
            Halves::Whole => self.uncounted += half.lists.len() as u64,
            Halves::Net | Halves::Reset => self.report.counts.add_lists(half.lists, 1),
        }
        self.report.halves.push(half);
        self.check_size();
    }

    /// Adds one watcher's change, or its half.
    #[inline(always)]
    pub fn add_draft(&mut self, watcher: &Watcher, draft: &Draft) {
        if draft.len() == 0 {
            return;
        }
        let lists = self.report.events.write(draft);
        self.work += lists.len() as u64 / 4;
        if watcher.role == Role::Stayer {
            self.add_group(Group::new(lists, 1, watcher.here.profile.wakes), &[watcher.id], 0..1);
        } else {
            let half = Half { number: watcher.jump_number, side: watcher.role.side(), lists };
            self.add_half(half, watcher.halves);
        }
    }

    /// Must follow whatever is added to `report` directly.
    #[inline(always)]
    pub fn check_size(&mut self) {
        self.report.overflowed =
            self.report.counts.total() > self.max_events || self.uncounted > MAX_UNCOUNTED_IDS;
        if self.rehearsing {
            self.report.events.clear();
        }
    }

    #[inline(always)]
    pub fn end_cell(&mut self, row: u32, members: usize) {
        let work = std::mem::take(&mut self.work) + members as u64;
        match self.report.work.last_mut() {
            Some(last) if last.row == row => last.work += work,
            _ => self.report.work.push(RowWork { row, work }),
        }
    }
}
