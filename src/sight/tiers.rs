//! When a target's move is reported.

use crate::model::{EntityId, limits::MAX_TIERS, rules::Tier};
use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};
use std::array;

/// For one target in one tick: bit `n` says that its move is reported to the watchers that have it
/// beyond `n` tiers. The bits past [`DUE_BITS`] may hold anything.
pub(crate) type Due = u32;

pub(crate) const DUE_BITS: Due = (2 << MAX_TIERS) - 1;

/// So many tiers are tested without a loop.
const USUAL_TIERS: usize = 2;

#[derive(Clone, Debug)]
pub(crate) struct Tiers {
    /// Each tier's `beyond`, squared, in rising order. Infinities make up the usual number.
    usual_bounds: [f32; USUAL_TIERS],
    more_bounds: Vec<f32>,
    /// By a number of bits: the tiers whose periods, which are powers of two, have no more than that.
    as_short_as: [Due; u64::BITS as usize + 2],
    longest: u64,
}

impl Tiers {
    pub fn new(tiers: &[Tier]) -> Self {
        let mut tiers = tiers.to_vec();
        tiers.sort_by(|a, b| a.beyond.total_cmp(&b.beyond));
        let periods = || [1].into_iter().chain(tiers.iter().map(|tier| u64::from(tier.every)));
        let mut bounds = tiers.iter().map(|tier| tier.beyond * tier.beyond);
        let as_short_as = array::from_fn(|bits| {
            let is_short = periods().map(|period| (period.ilog2() as usize) < bits);
            (0..).zip(is_short).map(|(passed, is_short)| Due::from(is_short) << passed).sum()
        });
        Self {
            usual_bounds: array::from_fn(|_| bounds.next().unwrap_or(f32::INFINITY)),
            more_bounds: bounds.collect(),
            as_short_as,
            longest: periods().fold(1, u64::max),
        }
    }

    /// `last_move` is the last tick in which the target's position changed, or 0. A move is due at
    /// each tier whose period divides `tick + id` and is longer than the move's age. When the longest
    /// does, it is due at all.
    #[inline]
    pub fn due(&self, tick: u64, id: EntityId, last_move: u64) -> Due {
        let turn = tick.wrapping_add(id);
        let in_turn = self.as_short_as[turn.trailing_zeros() as usize + 1];
        let age_bits = u64::BITS - tick.saturating_sub(last_move).leading_zeros();
        let is_for_all = turn & (self.longest - 1) == 0;
        let too_short = self.as_short_as[age_bits as usize] * Due::from(!is_for_all);
        (in_turn & !too_short) * Due::from(self.remember(tick, last_move))
    }

    /// Whether a move in `last_move` can still be due in `tick` or after it.
    #[inline]
    pub fn remember(&self, tick: u64, last_move: u64) -> bool {
        last_move > tick.saturating_sub(self.longest)
    }

    /// Beyond this, distance makes no difference.
    pub fn last_bound_squared(&self) -> f32 {
        let bounds = self.usual_bounds.iter().chain(&self.more_bounds);
        bounds.copied().filter(|bound| bound.is_finite()).fold(f32::NEG_INFINITY, f32::max)
    }

    /// To a watcher at this squared distance.
    #[inline(always)]
    pub fn is_reported(&self, due: Due, distance_squared: f32) -> bool {
        let bounds = self.usual_bounds.iter().chain(&self.more_bounds);
        due >> bounds.filter(|&&bound| distance_squared > bound).count() & 1 == 1
    }

    /// The vector twin of [`Self::is_reported`].
    #[inline(always)]
    pub fn are_reported<S: Simd>(
        &self,
        mut dues: u32x8<S>,
        distances_squared: f32x8<S>,
    ) -> mask32x8<S> {
        for bounds in [&self.usual_bounds[..], &self.more_bounds] {
            for &bound in bounds {
                dues = distances_squared.simd_gt(bound).select(dues >> 1, dues);
            }
        }
        (dues & 1).simd_eq(1)
    }
}
