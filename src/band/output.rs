//! A band's report, as it is being written.

use super::protocol::{Bounds, Report, Spares, Summary};
use crate::{
    collections::Map,
    index::Key,
    model::events::{Columns, Page},
    world::{Edits, Slot},
};
use std::mem;

/// A page is closed once it holds this many items, so that none has to grow by doubling a large block.
const PAGE_ITEMS: usize = 1 << 16;
/// Up to this many changes in who keeps whom awake are listed one by one. More are added up by target.
const FEW_WAKERS: usize = 1 << 18;
/// The bounds are looked at after about this much work.
const WORK_PER_CHECK: usize = 2048;
const MOST_SAMPLES: usize = 512;

pub(super) struct Output {
    /// The one that is being written.
    pub page: Page,
    pub edits: Edits,
    pub summary: Summary,
    full_pages: Vec<Page>,
    spare_pages: Vec<Page>,
    columns: Columns,
    bounds: Bounds,
    /// How many items it has put in full pages or let go.
    put_away: u64,
    /// With more changes in the summary's wakers than this, those of each target are added up.
    most_wakers: usize,
    work_per_sample: usize,
    unsampled_work: usize,
    unchecked_work: usize,
    is_hopeless: bool,
}

impl Output {
    pub fn new(columns: Columns, bounds: Bounds, Spares { pages, mut edits }: Spares) -> Self {
        edits.recycle();
        let mut output = Self {
            page: Page::default(),
            edits,
            summary: Summary::default(),
            most_wakers: FEW_WAKERS,
            full_pages: Vec::new(),
            spare_pages: pages,
            columns,
            bounds,
            put_away: 0,
            work_per_sample: 64,
            unsampled_work: 0,
            unchecked_work: 0,
            is_hopeless: false,
        };
        output.spare_pages.reverse();
        output.page = output.blank_page();
        output
    }

    fn blank_page(&mut self) -> Page {
        let mut page = self.spare_pages.pop().unwrap_or_default();
        page.recycle(self.columns);
        page
    }

    /// Whether the tick is sure to be refused, so that more work is of no use.
    #[inline]
    pub fn is_hopeless(&self) -> bool {
        self.is_hopeless
    }

    #[inline]
    pub fn count_wakers(&mut self, targets: impl IntoIterator<Item = Slot>, change: i32) {
        self.summary.wakers.extend(targets.into_iter().map(|target| (target, change)));
        if self.summary.wakers.len() > self.most_wakers {
            self.add_up_wakers();
        }
    }

    #[cold]
    fn add_up_wakers(&mut self) {
        let mut sums = Map::<Slot, i32>::default();
        self.summary
            .wakers
            .drain(..)
            .for_each(|(target, change)| *sums.entry(target).or_default() += change);
        self.summary.wakers.extend(sums.into_iter().filter(|&(_, change)| change != 0));
        self.most_wakers = FEW_WAKERS + 2 * self.summary.wakers.len();
    }

    /// Ends the work on one watcher, or on several that share a change. A unit of `work` is about
    /// what telling one move takes.
    #[inline(always)]
    pub fn end_change(&mut self, key: impl FnOnce() -> Key, work: usize) {
        self.unchecked_work += work;
        if self.unchecked_work >= self.work_per_sample.min(WORK_PER_CHECK) {
            self.check(key());
        }
    }

    #[inline(never)]
    fn check(&mut self, key: Key) {
        self.unsampled_work += mem::take(&mut self.unchecked_work);
        self.sample(key);
        self.is_hopeless = self.summary.counts.limited() > self.bounds.max_events
            || self.summary.gained_pairs > self.bounds.max_pairs;
        if self.held() > self.bounds.most_held {
            self.let_go();
        } else if self.page.len() >= PAGE_ITEMS {
            self.put_away += self.page.len() as u64;
            let blank = self.blank_page();
            self.full_pages.push(mem::replace(&mut self.page, blank));
        }
    }

    #[inline]
    fn held(&self) -> u64 {
        self.put_away + (self.page.len() + self.edits.len()) as u64
    }

    #[cold]
    fn let_go(&mut self) {
        self.put_away = self.held();
        self.full_pages.clear();
        self.page.recycle(self.columns);
        let growth = self.edits.growth;
        self.edits.recycle();
        self.edits.growth = growth;
    }

    fn sample(&mut self, key: Key) {
        let samples = &mut self.summary.samples;
        while self.unsampled_work >= self.work_per_sample {
            self.unsampled_work -= self.work_per_sample;
            samples.push(key);
            if samples.len() == MOST_SAMPLES {
                *samples = samples.iter().copied().step_by(2).collect();
                self.work_per_sample *= 2;
            }
        }
    }

    pub fn finish(mut self) -> Report {
        self.summary.held = self.held();
        self.full_pages.push(self.page);
        Report { pages: self.full_pages, edits: self.edits, summary: self.summary }
    }
}
