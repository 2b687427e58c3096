//! Moves band borders towards an even share of the measured work, and picks the spaces to cut.

use super::{
    borders::Borders,
    census::{Census, Population},
    layout::Layout,
    resolve::{Promise, Resolve},
    work::{FineRows, Load, Work},
};
use crate::{
    collections::buffers::{Map, recycle_map},
    geometry::Cell,
};
use std::{collections::BTreeSet, time::Duration};

/// The ticks over which work is summed before it is judged.
const WINDOW_TICKS: u32 = 4;
/// A tick that costs the busiest band less than this isn't worth moving anything for.
const TRIVIAL: Duration = Duration::from_micros(200);
/// A band's speed is averaged over about this many windows. Other work on its core slows it for some
/// tens of ticks at a time, and following that would cost more than it gains.
const SPEED_WINDOWS: f64 = 32.0;
/// A border passes at most this share of the entities a tick, or else one occupied row.
const STEP_SHARE: usize = 32;
/// A border may come to lie within a row that has more than this share of a band's work.
const CROWDED_SHARE: f64 = 0.5;
/// A space is cut once it has more than this share of a band's entities or watchers …
const WHOLE_SHARE: usize = 4;
/// … or more entities than this.
const MOST_WHOLE: usize = 4096;

/// How often bands drop the rows that they hold for a far watcher that has gone, and spaces that
/// have shrunk are made whole again. Each takes a pass over all entities.
const TRIM_TICKS: u64 = 64;

#[derive(Clone, Copy)]
struct Sample {
    /// Seconds for a unit of the band's work. The least in the window, as being descheduled only
    /// ever adds to it.
    cost: f64,
    least_busy: Duration,
    work: u64,
}

const NO_SAMPLE: Sample = Sample { cost: f64::INFINITY, least_busy: Duration::MAX, work: 0 };

pub(crate) struct Balancer {
    work: Map<Cell, u64>,
    /// As of the last window.
    crowded: FineRows,
    samples: Vec<Sample>,
    /// By band: the logarithm of its time for a unit of work, less that of the others.
    slownesses: Vec<f64>,
    ticks: u32,
    resolve: Resolve,
    goal: Option<Borders>,
}

impl Balancer {
    pub fn new(bands: usize) -> Self {
        let samples = vec![NO_SAMPLE; bands];
        Self {
            work: Map::default(),
            crowded: FineRows::default(),
            samples,
            slownesses: vec![0.0; bands],
            ticks: 0,
            resolve: Resolve::NEW,
            goal: None,
        }
    }

    /// Takes in one band's tick.
    pub fn observe(&mut self, band: usize, Work { total, loads }: &Work, busy: Duration) {
        if self.goal.is_some() {
            return;
        }
        for &Load { cell, work } in loads {
            *self.work.entry(cell).or_default() += work;
        }
        let sample = &mut self.samples[band];
        sample.cost = sample.cost.min(busy.as_secs_f64() / (*total).max(1) as f64);
        sample.least_busy = sample.least_busy.min(busy);
        sample.work += total;
    }

    pub fn fine_rows(&self, borders: &Borders) -> FineRows {
        let within_rows = borders.inner().iter().filter(|cut| cut.column > 0);
        within_rows.map(|cut| cut.row).fold(self.crowded, FineRows::with)
    }

    /// The layout to follow `tick`, if that may be another. Borders move only in a world that keeps
    /// spaces whole.
    pub fn advise(&mut self, tick: u64, layout: &Layout, census: &Census) -> Option<Layout> {
        let trims = tick.is_multiple_of(TRIM_TICKS);
        let cut = layout.cut.as_ref().map(|cut| spaces_to_cut(cut, census, layout.bands(), trims));
        let borders = cut.as_ref().and_then(|_| self.next_borders(&layout.borders, census));
        (trims || borders.is_some() || cut != layout.cut).then(|| Layout {
            borders: borders.unwrap_or_else(|| layout.borders.clone()),
            cut,
            reaches: if trims { census.reaches() } else { layout.reaches.clone() },
        })
    }

    fn next_borders(&mut self, borders: &Borders, census: &Census) -> Option<Borders> {
        if self.goal.is_none() {
            self.ticks += 1;
            if self.ticks == WINDOW_TICKS {
                self.goal = self.judge(borders);
                self.samples.fill(NO_SAMPLE);
                recycle_map(&mut self.work);
                self.ticks = 0;
            }
        }
        let next = step_towards(self.goal.as_ref()?, borders, census);
        self.goal.take_if(|goal| *goal == next || next == *borders);
        Some(next)
    }

    fn judge(&mut self, borders: &Borders) -> Option<Borders> {
        self.crowded = FineRows::default();
        if self.samples.iter().all(|sample| sample.least_busy < TRIVIAL) {
            self.resolve.weigh(Promise::NOTHING);
            return None;
        }
        self.update_slownesses();
        let time = |(&cell, &work): (&Cell, &u64)| {
            (cell, work as f64 * self.slownesses[borders.owner(cell)].exp())
        };
        let mut loads: Vec<_> = self.work.iter().map(time).collect();
        loads.sort_unstable_by_key(|&(cell, _)| cell);
        let most = CROWDED_SHARE * total(&loads) / borders.bands() as f64;
        let crowded = loads.chunk_by(|a, b| a.0.row == b.0.row).filter(|row| total(row) > most);
        self.crowded = crowded.map(|row| row[0].0.row).fold(self.crowded, FineRows::with);
        let even = borders.moved_to(even_cuts(&loads, borders.bands()));
        let gain = 1.0 - heaviest(&loads, &even) / heaviest(&loads, borders);
        let lean = even.inner().cmp(borders.inner());
        self.resolve.weigh(Promise { gain, lean }).then_some(even)
    }

    /// A band with little work shows only what a tick costs in itself, so it is taken to be as fast as the others.
    fn update_slownesses(&mut self) {
        let most = self.samples.iter().map(|it| it.work).max().unwrap_or(0);
        let counts = |it: &Sample| it.least_busy >= TRIVIAL && it.work > most / 8;
        let counted = self.samples.iter().filter(|it| counts(it));
        let mean = counted.clone().map(|it| it.cost.ln()).sum::<f64>() / counted.count() as f64;
        for (slowness, sample) in self.slownesses.iter_mut().zip(&self.samples) {
            let now = if counts(sample) { sample.cost.ln() - mean } else { 0.0 };
            *slowness += (now - *slowness) / SPEED_WINDOWS;
        }
    }
}

/// A space that has shrunk is made whole again only if it `trims`, and only at half the size.
fn spaces_to_cut(cut: &BTreeSet<u32>, census: &Census, bands: usize, trims: bool) -> BTreeSet<u32> {
    let share = |all: usize| all / bands / WHOLE_SHARE;
    let most_entities = share(census.world.entities).min(MOST_WHOLE);
    let is_large = |&(space, &Population { entities, watchers }): &(&u32, &Population)| {
        let scale = if cut.contains(space) { 2 } else { 1 };
        scale * entities > most_entities || scale * watchers > share(census.world.watchers)
    };
    let large = census.spaces.iter().filter(is_large).map(|(space, _)| space);
    large.chain(cut.iter().filter(|_| !trims)).copied().collect()
}

/// Time in no unit, in the order of the cells.
type Loads = [(Cell, f64)];

fn total(loads: &Loads) -> f64 {
    loads.iter().map(|&(_, load)| load).sum()
}

/// The first cell of each band but the first, so that each takes an even share of what is left.
fn even_cuts(mut loads: &Loads, bands: usize) -> Vec<Cell> {
    let (mut remaining, mut cuts) = (total(loads), Vec::new());
    for bands_left in (2..=bands).rev() {
        let (share, mut taken) = (remaining / bands_left as f64, 0.0);
        let mut cut = Cell::first_of(cuts.last().map_or(0, |cut: &Cell| cut.row + 1));
        while let Some((&(cell, load), rest)) = loads.split_first()
            && (taken == 0.0 || taken + load / 2.0 <= share)
        {
            let next_row = Cell::first_of(cell.row + 1);
            cut = rest.first().map_or(next_row, |&(next, _)| next.min(next_row));
            (loads, taken) = (rest, taken + load);
        }
        remaining -= taken;
        cuts.push(cut);
    }
    cuts
}

fn heaviest(loads: &Loads, borders: &Borders) -> f64 {
    loads.chunk_by(|a, b| borders.owner(a.0) == borders.owner(b.0)).map(total).fold(0.0, f64::max)
}

fn step_towards(goal: &Borders, borders: &Borders, census: &Census) -> Borders {
    let allowance = census.world.entities / STEP_SHARE;
    let step = |(&from, &to): (&Cell, &Cell)| {
        let (mut cut, mut passed) = (from, 0);
        while cut != to {
            let row = cut.row - u32::from(to < cut && cut.column == 0);
            let entities = census.rows[row as usize] as usize;
            if passed > 0 && passed + entities > allowance {
                break;
            }
            cut = to.clamp(Cell::first_of(row), Cell::first_of(row + 1));
            passed += entities;
        }
        cut
    };
    borders.moved_to(borders.inner().iter().zip(goal.inner()).map(step))
}
