//! The limit: of all that the view admits, it keeps the best.
//!
//! Once a limit is full, its worst target is the *cutoff*, and the search reaches only as far as one
//! could still beat that. So in any crowd, a watcher that keeps 100 judges only a few tiles. Each of the
//! others costs it one look at how far that tile is.

use super::{
    Visit,
    view::{Optics, Viewed},
};
use crate::{
    collections::ones,
    geometry::padded,
    index::{Cut, Ranks},
    model::EntityId,
    sight::Rank,
    world::{LANES, Lanes},
};
use fearless_simd::{f32x16, prelude::*};

/// To pick the nearest tile takes a look at them all. After this many picks, it is quicker to judge the rest
/// in any order.
const MOST_PICKS: usize = 64;

/// A target that is as near as the cutoff. The lesser of two is the better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Tie {
    id: EntityId,
    /// The place of its tile among those that are viewed.
    place: usize,
    lane: usize,
}

#[derive(Default)]
pub(super) struct Ranking {
    /// In step with the tiles that are viewed.
    ranks: Ranks,
    ties: Vec<Tie>,
}

impl Visit<'_> {
    #[inline(always)]
    pub(super) fn limit(&self) -> usize {
        self.watcher.properties.limit.map_or(usize::MAX, |limit| limit as usize)
    }

    /// Whether the tiles within a reach hold far more than the limit keeps. A tile is taken to be half full,
    /// and a search pays only with two full tiles to spare.
    #[inline(always)]
    pub(super) fn is_in_a_crowd<S: Simd>(&self, simd: S, reach: f32) -> bool {
        let Some(limit) = self.watcher.properties.limit else { return false };
        let mut tiles = 0;
        for run in self.work.gaps.runs() {
            tiles += self.work.gaps.within(simd, run, reach).count_ones() as usize;
        }
        tiles * LANES / 2 > limit as usize + 2 * LANES
    }

    /// Judges the tiles with targets that the watcher saw, and then the nearest of the others for as long as
    /// one of those could beat the cutoff. If it gives up, it gives the reach of the tiles that are left.
    #[inline(always)]
    pub(super) fn search_crowd<S: Simd>(
        &mut self,
        simd: S,
        optics: &Optics,
        widest: f32,
    ) -> Option<f32> {
        let (mut marked, mut picks) = (0..self.work.marks.len(), 0..MOST_PICKS);
        let (mut reach, mut enough) = (widest, self.limit());
        loop {
            let place = match marked.next().map(|marked| &self.work.marks[marked]) {
                Some(marks) => match self.near.place_of(marks.tile) {
                    Some(place) if marks.saw != 0 && self.work.gaps.get(place) <= reach => place,
                    _ => continue,
                },
                None => {
                    if self.viewed >= enough
                        && let Some(cutoff) = self.enforce_limit(simd)
                    {
                        reach = self.rule_out_the_beaten(simd, optics, cutoff, widest)?;
                        enough = self.limit() + self.limit().max(LANES);
                    }
                    if picks.next().is_none() {
                        return Some(reach);
                    }
                    self.work.gaps.nearest(simd, reach)?
                }
            };
            self.work.gaps.rule_out(place);
            self.judge(simd, optics, self.near.tiles[place].tile);
        }
    }

    /// Rules out the tiles in which no target could beat a cutoff, and gives how far the rest can be, if
    /// there are any.
    #[inline(always)]
    fn rule_out_the_beaten<S: Simd>(
        &mut self,
        simd: S,
        optics: &Optics,
        cutoff: Rank,
        widest: f32,
    ) -> Option<f32> {
        // Of the targets that are left, only one that was shared can have the margin.
        let margin = if self.old_shares.is_empty() { 0.0 } else { self.watcher.margin };
        let reach = match cutoff.distance() + padded(margin) {
            _ if self.near.priority > cutoff.priority() => widest,
            ..0.0 => return None,
            distance => padded(distance).powi(2).min(widest),
        };
        let (mut highest_id, mut has_any) = (None, false);
        for run in self.work.gaps.runs() {
            for place in ones(self.work.gaps.within(simd, run, reach)).map(|place| run + place) {
                let neighbour = self.near.tiles[place];
                let index = self.indexes.get(neighbour.tile);
                let margin = if self.maybe_shared(index, optics) != 0 { margin } else { 0.0 };
                let best = Rank::new(index.priority, self.work.gaps.get(place), margin);
                if best == cutoff && highest_id.is_none() {
                    self.list_ties(simd, cutoff.distance());
                    highest_id = self.work.ranking.ties.iter().map(|tie| tie.id).max();
                }
                if best > cutoff || best == cutoff && Some(neighbour.lowest_id) > highest_id {
                    self.work.gaps.rule_out(place);
                } else {
                    has_any = true;
                }
            }
        }
        has_any.then_some(reach)
    }

    /// Drops what the view has admitted beyond the limit. If the limit is full, it gives the cutoff.
    #[inline(never)]
    pub(super) fn enforce_limit<S: Simd>(&mut self, simd: S) -> Option<Rank> {
        if !self.shared_lists.is_empty() {
            self.drop_the_exempt();
        }
        (self.viewed >= self.limit()).then(|| {
            simd.vectorize(
                #[inline(always)]
                || self.keep_the_best(simd),
            )
        })
    }

    /// What a shared group or the world's beacons show anyway doesn't count towards the limit.
    fn drop_the_exempt(&mut self) {
        for place in 0..self.work.viewed.len() {
            let tile = self.work.viewed[place].tile;
            let exempt =
                self.shared_lists.iter().map(|shared_list| shared_list.own_lanes(self.world, tile));
            self.drop(place, exempt.fold(0, |all, lanes| all | lanes));
        }
    }

    #[inline(always)]
    fn keep_the_best<S: Simd>(&mut self, simd: S) -> Rank {
        let (priority, places_left) = self.contested_priority(simd);
        let mut farthest = f32x16::splat(simd, f32::NEG_INFINITY);
        self.work.ranking.ranks.clear();
        for place in 0..self.work.viewed.len() {
            let Viewed { tile, marked, lanes: mut entrants, .. } = self.work.viewed[place];
            let index = self.indexes.get(tile);
            if self.near.priority > 0 {
                let worthy = index.with_priority_from(simd, priority);
                self.drop(place, !worthy);
                entrants &= worthy;
                if let Some(higher) = priority.checked_add(1) {
                    entrants &= !index.with_priority_from(simd, higher);
                }
            }
            let distances = index.distances(simd, self.watcher.point, self.watcher.measure());
            let lanes = [entrants, self.work.marks[marked as usize].saw];
            farthest = self.work.ranking.ranks.push(
                simd,
                &distances,
                lanes,
                self.watcher.margin,
                farthest,
            );
        }
        // Mostly those that it saw stay, and no other is as near as the farthest of them.
        let (guess, mut beyond) = (farthest.reduce_max(), 0);
        for (place, viewed) in self.work.viewed.iter_mut().enumerate() {
            viewed.beyond = self.work.ranking.ranks.beyond(simd, place, guess);
            beyond += viewed.beyond.count_ones() as usize;
        }
        let (excess_before, mut cut) =
            (self.viewed - self.limit(), Cut { distance: guess, excess: 0 });
        if beyond != excess_before {
            let ranks = &self.work.ranking.ranks;
            let guess = if beyond < excess_before { guess.next_down() } else { guess };
            cut = ranks.cut(
                simd,
                places_left,
                places_left + excess_before,
                -self.watcher.margin,
                guess,
            );
            for (place, viewed) in self.work.viewed.iter_mut().enumerate() {
                viewed.beyond = ranks.beyond(simd, place, cut.distance);
            }
        }
        for &mut Viewed { marked, ref mut lanes, beyond, .. } in &mut self.work.viewed {
            *lanes ^= beyond;
            self.work.marks[marked as usize].seen ^= beyond;
        }
        let Cut { distance, excess } = cut;
        self.viewed = self.limit() + excess;
        if excess > 0 {
            self.list_ties(simd, distance);
            self.drop_highest_ids(excess);
        }
        Rank::at(priority, distance)
    }

    /// The lowest priority of which any target is kept, and how many of it are.
    #[inline(always)]
    fn contested_priority<S: Simd>(&self, simd: S) -> (u8, usize) {
        // At least as many as the limit have `low` or more, and `above` have more than `high`.
        let (mut low, mut high, mut above) = (0, self.near.priority, 0);
        while low < high {
            let (middle, mut count) = (if low == 0 { 1 } else { high - (high - low) / 2 }, 0);
            for &Viewed { tile, lanes, .. } in &self.work.viewed {
                count +=
                    (lanes & self.indexes.get(tile).with_priority_from(simd, middle)).count_ones();
            }
            match count as usize {
                count if count < self.limit() => (high, above) = (middle - 1, count),
                _ => low = middle,
            }
        }
        (low, self.limit() - above)
    }

    /// Lists the targets that are still admitted and whose rank is just this distance.
    #[inline(always)]
    fn list_ties<S: Simd>(&mut self, simd: S, distance: f32) {
        let Ranking { ranks, ties } = &mut self.work.ranking;
        ties.clear();
        for (place, &Viewed { tile, lanes, .. }) in self.work.viewed.iter().enumerate() {
            let (ids, tied) = (&self.indexes.get(tile).ids, ranks.at(simd, place, distance));
            ties.extend(ones(lanes & tied).map(|lane| Tie { id: ids[lane], place, lane }));
        }
    }

    #[inline(never)]
    fn drop_highest_ids(&mut self, count: usize) {
        let kept = self.work.ranking.ties.len() - count;
        self.work.ranking.ties.select_nth_unstable(kept);
        for tie in kept..kept + count {
            let Tie { place, lane, .. } = self.work.ranking.ties[tie];
            self.drop(place, 1 << lane);
        }
    }

    /// Takes some lanes of the viewed tile at `place` out of the view.
    #[inline(always)]
    fn drop(&mut self, place: usize, lanes: Lanes) {
        let viewed = &mut self.work.viewed[place];
        let dropped = viewed.lanes & lanes;
        viewed.lanes ^= dropped;
        self.work.marks[viewed.marked as usize].seen ^= dropped;
        self.viewed -= dropped.count_ones() as usize;
    }
}
