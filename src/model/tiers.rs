//! Tiers: how often a watcher is told of a target, by their distance.

use super::EntityId;
use serde::{Deserialize, Serialize};

/// Thins out `moved` for far targets, without ever losing a last move.
///
/// ```
/// use ninegrid::{Config, Grid, Tier};
///
/// // Moves are reported on every tick up to 40 away, on one in 2 up to 80, and then on one in 4.
/// let config = Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?)
///     .with_report_moves(true)
///     .with_tiers([Tier::new(40.0, 2), Tier::new(80.0, 4)]);
/// # Ok::<(), ninegrid::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Tier {
    /// It applies to targets farther than this.
    pub beyond: f32,
    /// Their moves are reported once in this many ticks: a power of two.
    pub every: u32,
}

impl Tier {
    /// Reports the moves of targets farther than `beyond` once in `every` ticks.
    pub fn new(beyond: f32, every: u32) -> Self {
        Self { beyond, every }
    }
}

/// A number of ticks that is a power of two, as its exponent.
pub(crate) type Period = u8;

/// A world's tiers, in the form that ticks use. They cut distance into *rings*: ring 0 is within
/// every tier, and each later ring is beyond one more.
#[derive(Clone, Debug)]
pub(crate) struct Rings {
    /// The squared distance at which each ring but the last ends, rising.
    ends: Vec<f32>,
    /// The first two again, which are all that most worlds have, so that they need no loop.
    first_ends: [f32; 2],
    periods: Vec<Period>,
    pub longest: Period,
    /// For each period up to one past the longest: a bit for each ring whose period is shorter.
    shorter: Vec<u32>,
}

impl Rings {
    pub fn new(tiers: &[Tier]) -> Self {
        let mut tiers = tiers.to_vec();
        tiers.sort_by(|a, b| a.beyond.total_cmp(&b.beyond));
        let ends: Vec<_> = tiers.iter().map(|tier| tier.beyond * tier.beyond).collect();
        let mut periods = vec![0];
        periods.extend(tiers.iter().map(|tier| tier.every.trailing_zeros() as Period));
        let longest = periods.iter().copied().max().unwrap_or(0);
        let shorter_than =
            |period| periods.iter().rfold(0, |rings, &own| rings << 1 | u32::from(own < period));
        let shorter = (0..=longest + 1).map(shorter_than).collect();
        let first_ends = [0, 1].map(|ring| ends.get(ring).copied().unwrap_or(f32::INFINITY));
        Self { ends, first_ends, periods, longest, shorter }
    }

    #[inline(always)]
    pub fn ends(&self) -> &[f32] {
        &self.ends
    }

    /// Whether some distance thins out what is told.
    pub fn thin_out(&self) -> bool {
        self.longest > 0
    }

    #[inline(always)]
    pub fn ring_at(&self, distance_squared: f32) -> usize {
        let beyond = |ends: &[f32]| {
            ends.iter().map(|&end| usize::from(distance_squared > end)).sum::<usize>()
        };
        beyond(&self.first_ends) + self.ends.get(self.first_ends.len()..).map_or(0, beyond)
    }

    #[inline(always)]
    pub fn period_at(&self, distance_squared: f32) -> Period {
        self.periods[self.ring_at(distance_squared)]
    }

    /// The longest period for which `tick` is the turn of the family of `root`. It is then the turn
    /// for each shorter period too.
    #[inline]
    pub fn turn(&self, tick: u64, root: EntityId) -> Period {
        (tick.wrapping_add(root).trailing_zeros() as Period).min(self.longest)
    }

    /// A bit for each ring in which a move is due on a `turn`, if the periods from `unsent` up have
    /// yet to be told of it. On the longest period's turn, it is due everywhere.
    #[inline]
    pub fn due(&self, unsent: Period, turn: Period) -> u32 {
        let is_told_to_all = (turn == self.longest) & (unsent <= turn);
        let told = std::hint::select_unpredictable(is_told_to_all, 0, unsent.min(self.longest + 1));
        self.shorter[usize::from(turn) + 1] & !self.shorter[usize::from(told)]
    }
}
