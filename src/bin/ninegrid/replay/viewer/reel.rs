//! An evenly spaced choice of a run's ticks, within a size, however long the run turns out to be.

use super::verdicts::Verdicts;
use std::collections::BTreeMap;

/// What the verdicts may take of a page. Its ticks have equal shares.
const MAX_VERDICT_BYTES: usize = 12 << 20;
const MAX_VERDICT_BYTES_A_TICK: usize = 2 << 20;

/// One tick of the page.
pub struct Shown {
    pub still: String,
    pub verdicts: Verdicts,
}

pub struct Reel {
    /// What the stills may take, without their verdicts.
    max_bytes: usize,
    max_stills: usize,
    /// By the tick's place in the run.
    pub shown: BTreeMap<usize, Shown>,
    pub ticks: usize,
    /// One tick in this many is kept.
    stride: usize,
}

impl Reel {
    pub fn new(max_bytes: usize, max_stills: usize) -> Self {
        Self { max_bytes, max_stills, shown: BTreeMap::new(), ticks: 0, stride: 1 }
    }

    /// Counts a tick. If it is wanted, [`Self::add`] comes next.
    pub fn wants_next(&mut self) -> bool {
        self.ticks += 1;
        (self.ticks - 1).is_multiple_of(self.stride)
    }

    /// `None` is a tick that was too large. The next may be too, so they are tried ever more seldom.
    pub fn add(&mut self, shown: Option<Shown>) {
        match shown {
            Some(shown) => _ = self.shown.insert(self.ticks - 1, shown),
            None => self.stride = self.stride.saturating_mul(2),
        }
        self.make_room(0, 0);
        self.share_out_verdicts();
    }

    /// Keeps the last tick, though it wasn't wanted.
    pub fn end_with(&mut self, last: Shown) {
        self.make_room(last.still.len(), 1);
        self.shown.insert(self.ticks - 1, last);
        self.share_out_verdicts();
    }

    fn make_room(&mut self, bytes: usize, stills: usize) {
        while self.shown.len() > 1 {
            let taken: usize = self.shown.values().map(|shown| shown.still.len()).sum();
            if taken + bytes <= self.max_bytes && self.shown.len() + stills <= self.max_stills {
                break;
            }
            self.stride = self.stride.saturating_mul(2);
            self.shown.retain(|place, _| place.is_multiple_of(self.stride));
        }
    }

    fn share_out_verdicts(&mut self) {
        let max_bytes = verdict_bytes_each(self.shown.len());
        self.shown.values_mut().for_each(|shown| shown.verdicts.cut_to(max_bytes));
    }
}

pub fn verdict_bytes_each(ticks: usize) -> usize {
    (MAX_VERDICT_BYTES / ticks.max(1)).min(MAX_VERDICT_BYTES_A_TICK)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn three_bytes() -> Shown {
        Shown { still: "abc".into(), verdicts: Verdicts { lines: "".into(), has_every_pair: true } }
    }

    #[test]
    fn either_bound_thins_it_evenly() {
        for mut reel in [Reel::new(12, 100), Reel::new(1000, 4)] {
            for _ in 0..100 {
                if reel.wants_next() {
                    reel.add(Some(three_bytes()));
                }
            }
            assert!(reel.shown.keys().eq(&[0, 32, 64, 96]));
            reel.end_with(three_bytes());
            assert!(reel.shown.keys().eq(&[0, 64, 99]));
        }
    }

    #[test]
    fn ticks_that_are_too_large_are_tried_ever_more_seldom() {
        let mut reel = Reel::new(12, 100);
        let tried = (0..1000).filter(|_| reel.wants_next().then(|| reel.add(None)).is_some());
        assert_eq!((tried.count(), reel.shown.len()), (10, 0));
    }
}
