//! The distances by which a limit ranks the targets of some tiles, and the search for the last that it keeps.

use super::columns::{BLOCKS, Column, Distances, lanes_where, margins, mask_of};
use crate::world::Lanes;
use fearless_simd::{f32x16, prelude::*};

/// For each tile, the vector twin of [`Rank::distance`](crate::sight::Rank::distance). It is minus infinity
/// in the lanes that don't take part.
#[derive(Default)]
pub(crate) struct Ranks(Vec<Column<f32>>);

/// How a distance divides the ranks.
struct Division {
    beyond: usize,
    /// The greatest of the others, and the least of those.
    below: f32,
    above: f32,
}

/// The distance of the last target that is kept.
pub(crate) struct Cut {
    pub distance: f32,
    /// How many of the targets at just that distance aren't kept.
    pub excess: usize,
}

#[inline(always)]
fn greatest<S: Simd>([a, b, c, d]: [f32x16<S>; BLOCKS]) -> f32x16<S> {
    a.max(b).max(c.max(d))
}

#[inline(always)]
fn least<S: Simd>([a, b, c, d]: [f32x16<S>; BLOCKS]) -> f32x16<S> {
    a.min(b).min(c.min(d))
}

impl Ranks {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds the `entrants` of a tile, of which those in `saw` have the margin. Gives `farthest` with the
    /// distances of the latter taken in.
    #[inline(always)]
    pub fn push<S: Simd>(
        &mut self,
        simd: S,
        at: &Distances<S>,
        [entrants, saw]: [Lanes; 2],
        margin: f32,
        farthest: f32x16<S>,
    ) -> f32x16<S> {
        let absent = f32x16::splat(simd, f32::NEG_INFINITY);
        let (mut column, mut of_seen) = (Column::of(0.0), [absent; BLOCKS]);
        for (block, ranks) in column.as_chunks_mut().0.iter_mut().enumerate() {
            let distances = at.0[block].sqrt() - margins(simd, saw, block, margin);
            let own = mask_of(simd, entrants, block).select(distances, absent);
            own.store_array(ranks);
            of_seen[block] = mask_of(simd, saw, block).select(own, absent);
        }
        self.0.push(column);
        farthest.max(greatest(of_seen))
    }

    /// The lanes of the tile at `place` that are farther than a distance.
    #[inline(always)]
    pub fn beyond<S: Simd>(&self, simd: S, place: usize, distance: f32) -> Lanes {
        let column = &self.0[place];
        lanes_where!(block => column.block(simd, block).simd_gt(distance))
    }

    #[inline(always)]
    pub fn at<S: Simd>(&self, simd: S, place: usize, distance: f32) -> Lanes {
        let column = &self.0[place];
        lanes_where!(block => column.block(simd, block).simd_eq(distance))
    }

    #[inline(always)]
    fn divide<S: Simd>(&self, simd: S, distance: f32) -> Division {
        let (lowest, highest) =
            (f32x16::splat(simd, f32::NEG_INFINITY), f32x16::splat(simd, f32::INFINITY));
        let (mut beyond, mut below, mut above) = (0, lowest, highest);
        for column in &self.0 {
            let (mut nearer, mut farther) = ([lowest; BLOCKS], [highest; BLOCKS]);
            let lanes = lanes_where!(block => {
                let ranks = column.block(simd, block);
                let is_beyond = ranks.simd_gt(distance);
                (nearer[block], farther[block]) = (is_beyond.select(lowest, ranks), is_beyond.select(ranks, highest));
                is_beyond
            });
            beyond += lanes.count_ones() as usize;
            (below, above) = (below.max(greatest(nearer)), above.min(least(farther)));
        }
        Division { beyond, below: below.reduce_max(), above: above.reduce_min() }
    }

    /// Where the nearest `kept` of `all` entrants end. `kept` is from 1 to `all`, and none is nearer than
    /// `least`. With a good `guess`, this takes one or two passes.
    #[inline(always)]
    pub fn cut<S: Simd>(&self, simd: S, kept: usize, all: usize, least: f32, guess: f32) -> Cut {
        // The cut is from `low` to `high`. `nearer` are below the first, and `within` at most the second.
        // Until a probe has had enough, `within` is the greatest number.
        let (mut low, mut nearer, mut high, mut within) = (least, 0, f32::INFINITY, usize::MAX);
        let mut probe = guess;
        loop {
            let Division { beyond, below, above } = self.divide(simd, probe);
            let at_most = all - beyond;
            if at_most >= kept {
                (high, within) = (below, at_most);
            } else {
                (low, nearer) = (above, at_most);
            }
            if within == kept || low >= high && within != usize::MAX {
                return Cut { distance: high, excess: within - kept };
            }
            // Each probe rules out at least one distance. Close to the cut it steps, and farther off it interpolates.
            probe = if within - kept <= 2 {
                high.next_down()
            } else if kept - nearer <= 2 || low == f32::INFINITY {
                low
            } else if within == usize::MAX {
                // A crowd that is spread evenly grows with the square of the distance. This aims a little beyond.
                low + (low - least) * ((kept as f32 / nearer.max(1) as f32).sqrt() - 0.98)
            } else {
                let share = ((kept - nearer) as f32 / (within - nearer) as f32).clamp(0.05, 0.95);
                (low + (high - low) * share).min(high.next_down())
            };
        }
    }
}
