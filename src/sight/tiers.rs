//! When a target's move is reported.

use crate::model::{EntityId, limits::MAX_TIERS, rules::Tier};
use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};

/// For one target in one tick: bit `n` says that its move is reported to the watchers that have it
/// beyond `n` tiers. The bits past [`DUE_BITS`] may hold anything.
pub(crate) type Due = u32;

pub(crate) const DUE_BITS: Due = (2 << MAX_TIERS) - 1;

#[derive(Clone, Debug)]
pub(crate) struct Tiers {
    /// Each tier's `beyond`, squared, in rising order.
    bounds: Vec<f32>,
    /// By the number of tiers passed.
    periods: Vec<u64>,
    longest: u64,
}

impl Tiers {
    pub fn new(tiers: &[Tier]) -> Self {
        let mut tiers = tiers.to_vec();
        tiers.sort_by(|a, b| a.beyond.total_cmp(&b.beyond));
        let everies = tiers.iter().map(|tier| tier.every.into());
        let periods: Vec<_> = [1].into_iter().chain(everies).collect();
        let bounds = tiers.iter().map(|tier| tier.beyond * tier.beyond).collect();
        Self { bounds, longest: periods.iter().copied().fold(1, u64::max), periods }
    }

    /// `last_move` is the last tick in which the target's position changed, or 0.
    #[inline]
    pub fn due(&self, tick: u64, id: EntityId, last_move: u64) -> Due {
        // Each period is a power of two, so a sum that wraps has the same remainders.
        let is_turn = |period: u64| tick.wrapping_add(id) & (period - 1) == 0;
        let is_due = |period| is_turn(period) & (last_move > tick.saturating_sub(period));
        let for_all = is_turn(self.longest);
        let bits = (0..).zip(&self.periods).map(|(passed, &period)| {
            u32::from(is_due(if for_all { self.longest } else { period })) << passed
        });
        bits.sum()
    }

    /// Whether a move in `last_move` can still be due in `tick` or after it.
    #[inline]
    pub fn remember(&self, tick: u64, last_move: u64) -> bool {
        last_move > tick.saturating_sub(self.longest)
    }

    /// To a watcher at this squared distance.
    #[inline(always)]
    pub fn is_reported(&self, due: Due, distance_squared: f32) -> bool {
        due >> self.bounds.iter().filter(|&&bound| distance_squared > bound).count() & 1 == 1
    }

    /// The vector twin of [`Self::is_reported`].
    #[inline(always)]
    pub fn are_reported<S: Simd>(
        &self,
        mut dues: u32x8<S>,
        distances_squared: f32x8<S>,
    ) -> mask32x8<S> {
        for &bound in &self.bounds {
            dues = distances_squared.simd_gt(bound).select(dues >> 1, dues);
        }
        (dues & 1).simd_eq(1)
    }
}
