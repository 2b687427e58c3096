//! Moves band borders towards an even share of the measured work, and picks the spaces to fold.

use super::census::Census;
use crate::{
    band::{Folds, protocol::RowWork},
    buffers::Map,
    grid::Borders,
};
use std::time::Duration;

/// The ticks over which work is summed before it is judged.
const WINDOW_TICKS: u32 = 4;
/// A tick that costs the busiest band less than this isn't worth moving anything for.
const TRIVIAL: Duration = Duration::from_micros(200);
/// New borders must promise the busiest band this much relief, several windows running …
const SLIGHT_GAIN: f64 = 0.08;
const SLIGHT_WINDOWS: u32 = 3;
/// … or this much in one.
const PLAIN_GAIN: f64 = 0.3;
/// A border passes at most this share of the entities a tick, or else one occupied row.
const STEP_SHARE: usize = 32;
/// A space is unfolded once it has more than this share of a band's entities …
const FOLDED_SHARE: usize = 4;
/// … or more than this many.
const MOST_FOLDED: usize = 4096;
/// So is one of more than this many that overloads its home row.
const FEW_MEMBERS: usize = 256;

#[derive(Clone, Copy)]
struct Sample {
    /// Seconds for a unit of the band's work. The least in the window, as being descheduled only
    /// ever adds to it.
    cost: f64,
    least_busy: Duration,
}

const NO_SAMPLE: Sample = Sample { cost: f64::INFINITY, least_busy: Duration::MAX };

pub(super) struct Balancer {
    work: Map<u32, u64>,
    samples: Vec<Sample>,
    ticks: u32,
    windows_uneven: u32,
    goal: Option<Borders>,
    /// The rows that each had more than a band's share of the work in the last window.
    overloaded: Vec<u32>,
    /// Borders that a test wants at once.
    pub forced: Option<Borders>,
    /// Folds that a test wants from now on.
    pub forced_folds: Option<Folds>,
}

impl Balancer {
    pub fn new(bands: usize) -> Self {
        Self {
            work: Map::default(),
            samples: vec![NO_SAMPLE; bands],
            ticks: 0,
            windows_uneven: 0,
            goal: None,
            overloaded: Vec::new(),
            forced: None,
            forced_folds: None,
        }
    }

    /// Takes in one band's tick.
    pub fn observe(&mut self, band: usize, rows: &[RowWork], busy: Duration) {
        if self.goal.is_some() {
            return;
        }
        let mut total = 0;
        for &RowWork { row, work } in rows {
            *self.work.entry(row).or_default() += work;
            total += work;
        }
        let sample = &mut self.samples[band];
        sample.cost = sample.cost.min(busy.as_secs_f64() / total.max(1) as f64);
        sample.least_busy = sample.least_busy.min(busy);
    }

    /// The borders for the next tick, if they differ.
    pub fn advise(&mut self, borders: &Borders, census: &Census) -> Option<Borders> {
        if self.goal.is_none() {
            self.ticks += 1;
            if self.ticks == WINDOW_TICKS {
                self.goal = self.judge(borders);
                self.samples.fill(NO_SAMPLE);
                crate::buffers::recycle_map(&mut self.work);
                self.ticks = 0;
            }
        }
        let next = step_towards(self.goal.as_ref()?, borders, census);
        self.goal.take_if(|goal| *goal == next || next == *borders);
        (next != *borders).then_some(next)
    }

    /// Unfolds the spaces that are too much for one band. Any change takes a pass over all entities, so
    /// those that have shrunk are folded again only if it may `refold`, and only at half the size.
    pub fn advise_folds(&self, folds: &Folds, census: &Census, refold: bool) -> Folds {
        let most = (census.total() / self.samples.len() / FOLDED_SHARE).min(MOST_FOLDED);
        let overloads = |home, members| {
            members > FEW_MEMBERS
                && 4 * members > census.of_row(home)
                && self.overloaded.contains(&home)
        };
        let is_large = |&(&space, &members): &(&u32, &usize)| match folds.home(space) {
            Some(home) => members > most || overloads(home, members),
            None => members > most.min(FEW_MEMBERS) / 2,
        };
        let large = census.of_spaces().iter().filter(is_large).map(|(&space, _)| space);
        let kept = folds.unfolded().iter().copied().filter(|_| !refold);
        self.forced_folds.clone().unwrap_or_else(|| folds.all_but(large.chain(kept)))
    }

    fn judge(&mut self, borders: &Borders) -> Option<Borders> {
        let windows_uneven = std::mem::take(&mut self.windows_uneven) + 1;
        self.overloaded.clear();
        if self.samples.iter().all(|sample| sample.least_busy < TRIVIAL) {
            return None;
        }
        let seconds = |(&row, &work): (&u32, &u64)| {
            (row, work as f64 * self.samples[borders.owner(row)].cost)
        };
        let mut loads: Vec<_> = self.work.iter().map(seconds).collect();
        loads.sort_unstable_by_key(|&(row, _)| row);
        let share = loads.iter().map(|&(_, load)| load).sum::<f64>() / borders.bands() as f64;
        self.overloaded
            .extend(loads.iter().filter(|&&(_, load)| load > share).map(|&(row, _)| row));
        let even = borders.moved_to(even_cuts(&loads, borders.bands()));
        let gain = 1.0 - heaviest(&loads, &even) / heaviest(&loads, borders);
        if gain >= PLAIN_GAIN || gain >= SLIGHT_GAIN && windows_uneven >= SLIGHT_WINDOWS {
            return Some(even);
        }
        self.windows_uneven = if gain >= SLIGHT_GAIN { windows_uneven } else { 0 };
        None
    }
}

/// The first row of each band but the first, so that each takes an even share of what is left.
fn even_cuts(mut loads: &[(u32, f64)], bands: usize) -> Vec<u32> {
    let mut remaining: f64 = loads.iter().map(|&(_, load)| load).sum();
    let mut cuts = Vec::new();
    for bands_left in (2..=bands).rev() {
        let (share, mut taken) = (remaining / bands_left as f64, 0.0);
        let mut cut = cuts.last().map_or(0, |cut| cut + 1);
        while let Some((&(row, load), rest)) = loads.split_first()
            && (taken == 0.0 || taken + load / 2.0 <= share)
        {
            (loads, taken, cut) = (rest, taken + load, row + 1);
        }
        remaining -= taken;
        cuts.push(cut);
    }
    cuts
}

fn heaviest(loads: &[(u32, f64)], borders: &Borders) -> f64 {
    let bands = loads.chunk_by(|a, b| borders.owner(a.0) == borders.owner(b.0));
    bands.map(|rows| rows.iter().map(|&(_, load)| load).sum()).fold(0.0, f64::max)
}

fn step_towards(goal: &Borders, borders: &Borders, census: &Census) -> Borders {
    let allowance = census.total() / STEP_SHARE;
    let step = |(&from, &to): (&u32, &u32)| {
        let (mut cut, mut passed) = (from, 0);
        while cut != to {
            let (next, row) = if to > cut { (cut + 1, cut) } else { (cut - 1, cut - 1) };
            if passed > 0 && passed + census.of_row(row) > allowance {
                break;
            }
            (cut, passed) = (next, passed + census.of_row(row));
        }
        cut
    };
    borders.moved_to(borders.inner().iter().zip(goal.inner()).map(step))
}
