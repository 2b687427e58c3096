//! Moves the borders between bands so that each has about as much to do.

use crate::index::{Key, Layout};
use std::time::Duration;

/// The borders are judged over this many ticks, and sooner in a world's first ticks.
const WINDOW_TICKS: u64 = 8;
/// They move only if that takes at least this share off the busiest band.
const LEAST_RELIEF: f64 = 0.04;
/// A tick with less work than this is over before another thread would have woken.
const LIGHT_TICK: Duration = Duration::from_micros(150);

/// A place at which a band was working, and the seconds that this stands for.
#[derive(Clone, Copy)]
struct Sample {
    key: Key,
    seconds: f64,
}

pub(super) struct Balancer {
    /// Whether a light world may go to the first band alone, as it may unless the config says how
    /// many bands there are to be.
    may_use_one_band: bool,
    samples: Vec<Sample>,
    /// By band, its busy time as of the last tick.
    busy: Vec<Duration>,
    /// All bands' work in the tick in hand, and in the last.
    work: Duration,
    last_work: Duration,
    /// The most work in any tick of the window.
    most_work: Duration,
}

impl Balancer {
    pub fn new(may_use_one_band: bool) -> Self {
        let (samples, busy, work, most_work) = Default::default();
        Self { may_use_one_band, samples, busy, work, last_work: Duration::MAX, most_work }
    }

    pub fn is_light(&self) -> bool {
        self.last_work < LIGHT_TICK
    }

    pub fn uses_one_band(&self, layout: &Layout) -> bool {
        self.may_use_one_band && layout.borders.first().is_none_or(|&first| first == Key::END)
    }

    /// Takes in where a band worked in a tick, and how long it has now been busy in all.
    pub fn observe(&mut self, band: usize, keys: &[Key], busy: Duration) {
        self.busy.resize(self.busy.len().max(band + 1), Duration::ZERO);
        let took = busy - std::mem::replace(&mut self.busy[band], busy);
        let seconds = took.as_secs_f64() / keys.len().max(1) as f64;
        self.work += took;
        self.samples.extend(keys.iter().map(|&key| Sample { key, seconds }));
    }

    /// Ends a tick, and gives new borders if there should be any.
    pub fn advise(&mut self, tick: u64, layout: &Layout, may_move: bool) -> Option<Vec<Key>> {
        self.last_work = std::mem::take(&mut self.work);
        self.most_work = self.most_work.max(self.last_work);
        let has_outgrown_one_band = self.uses_one_band(layout) && self.last_work > 8 * LIGHT_TICK;
        if !(tick.is_multiple_of(WINDOW_TICKS)
            || tick < WINDOW_TICKS && tick.is_power_of_two()
            || has_outgrown_one_band)
        {
            return None;
        }
        let most_work = std::mem::take(&mut self.most_work);
        let borders = match () {
            () if !may_move || layout.bands() == 1 => None,
            () if self.may_use_one_band && most_work < LIGHT_TICK => {
                Some(vec![Key::END; layout.bands() - 1])
            }
            () if self.uses_one_band(layout) && most_work < 3 * LIGHT_TICK => None,
            () => self.even_borders(layout),
        };
        self.samples.clear();
        borders.filter(|borders| *borders != layout.borders)
    }

    /// The borders that share out the window's work most evenly, if they are worth moving to.
    fn even_borders(&mut self, layout: &Layout) -> Option<Vec<Key>> {
        self.samples.sort_unstable_by_key(|sample| sample.key);
        let total: f64 = self.samples.iter().map(|sample| sample.seconds).sum();
        let (mut borders, mut before) = (Vec::new(), 0.0);
        for place in self.samples.chunk_by(|a, b| a.key == b.key) {
            let seconds: f64 = place.iter().map(|sample| sample.seconds).sum();
            // A cell goes to the band whose share its middle falls in.
            let band = ((before + seconds / 2.0) / total * layout.bands() as f64) as usize;
            borders.resize(band.clamp(borders.len(), layout.bands() - 1), place[0].key);
            before += seconds;
        }
        borders.resize(layout.bands() - 1, Key::END);
        let is_worth_it = self.busiest(&layout.with_borders(borders.clone()))
            < (1.0 - LEAST_RELIEF) * self.busiest(layout);
        is_worth_it.then_some(borders)
    }

    /// The most seconds of the window that any band would have had under a layout.
    fn busiest(&self, layout: &Layout) -> f64 {
        let mut seconds = vec![0.0; layout.bands()];
        self.samples.iter().for_each(|sample| seconds[layout.owner(sample.key)] += sample.seconds);
        seconds.into_iter().fold(0.0, f64::max)
    }
}
