//! The view: it tests again what the watcher stores, and then scans the tiles for newcomers.
//!
//! Once a limit is full, its worst target is the *cutoff*, and the scan reaches only as far as one
//! could still beat that. So a watcher that keeps 100 does about the same work in any crowd.

use super::{Visit, sighted::Mark};
use crate::{
    geometry::{Region, padded},
    index::{Probe, TileIndex},
    model::{EntityId, why::Because},
    sight::Rank,
    world::{Flags, Slot},
};
use fearless_simd::dispatch;

/// With more than this many over a limit, one selection costs less than finding the worst each time.
const FEW_TOO_MANY: usize = 8;

#[derive(Default)]
pub(super) struct Ranking {
    /// Where in the sight the view's targets begin.
    first: usize,
    /// In step with those, once anything has needed them.
    ranks: Vec<Rank>,
    contestants: Vec<Contestant>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Contestant {
    rank: Rank,
    id: EntityId,
}

impl Visit<'_> {
    #[inline]
    pub(super) fn admit_view(&mut self) {
        let limit = self.eye.properties.limit.map_or(usize::MAX, |limit| limit as usize);
        if limit == 0 {
            return;
        }
        self.work.ranking.first = self.work.sighted.len();
        self.work.ranking.ranks.clear();
        let farthest = self.keep_stored();
        let mut cutoff = match self.ranked() {
            count if count < limit => None,
            count if count == limit && !self.work.sighted.any_flags.intersects(Flags::WEIGHTED) => {
                Some(Contestant {
                    rank: Rank::new(0, farthest, self.eye.margin),
                    id: EntityId::MAX,
                })
            }
            _ => Some(self.trim(limit)),
        };
        let mut probe = self.probe();
        for neighbour in &self.near.tiles {
            if neighbour.gap_squared
                > self.reach_squared(self.near.size, self.near.priority, cutoff)
            {
                break;
            }
            let index = self.indexes.get(neighbour.tile);
            let hits = self.scan(index, &mut probe, cutoff);
            index.for_each(
                hits,
                #[inline(always)]
                |target| {
                    if !self.work.marks.has(target, Mark::STORED | Mark::TAKEN) {
                        self.consider(target, cutoff);
                    }
                },
            );
            if self.ranked() >= limit.saturating_add(cutoff.map_or(0, |_| FEW_TOO_MANY)) {
                cutoff = Some(self.trim(limit));
            }
        }
        if self.ranked() > limit {
            self.drop_excess(limit);
        }
        self.sees_far |= self.shares.view.is_some() && self.ranked() > 0
            || self.work.sighted.any_flags.intersects(Flags::WEIGHTED);
    }

    #[inline(always)]
    fn ranked(&self) -> usize {
        self.work.sighted.len() - self.work.ranking.first
    }

    /// Whether the view is to store a target.
    #[inline(always)]
    fn holds(
        eye: &crate::sight::Eye,
        shares: &crate::sight::Shares,
        target: Slot,
        distance_squared: f32,
        saw: bool,
    ) -> bool {
        let body = eye.state.body(target);
        (shares.view.is_none() || body.has(Flags::SPECIAL))
            && eye.verdict(target, distance_squared, saw) == Because::View
            && !(body.has(Flags::GROUPED | Flags::BEACON) && shares.exempts(target))
    }

    /// Keeps the stored targets that the view still holds, and gives the farthest one's squared distance.
    #[inline(always)]
    fn keep_stored(&mut self) -> f32 {
        let Self { eye, shares, work, old, .. } = self;
        let (bodies, marks, room) =
            (&eye.state.bodies[..], &work.marks.0[..], work.sighted.room(old.stored.len()));
        let (point, measure, quick_verdict) = (eye.point, eye.measure(), eye.quick_verdict());
        let mut doubts = Flags::CHILD | Flags::RULED | Flags::WEIGHTED;
        doubts.set(Flags::GROUPED | Flags::BEACON, !shares.sources.is_empty());
        let (mut count, mut farthest, mut any_flags) = (0, 0, Flags::empty());
        for &target in &old.stored {
            let body = &bodies[target as usize];
            let distance = point.distance_squared(body.point, measure);
            let is_held = match &quick_verdict {
                Some(holds) if !body.has(doubts) => holds(body, distance),
                _ => Self::holds(eye, shares, target, distance, true),
            };
            if is_held && !marks[target as usize].intersects(Mark::TAKEN) {
                (room.slots[count], room.distances[count], room.flags[count]) =
                    (target, distance, body.flags);
                count += 1;
                // The bits of a squared distance are in its order.
                farthest = distance.to_bits().max(farthest);
                any_flags |= body.flags;
            }
        }
        work.sighted.commit(count, any_flags);
        f32::from_bits(farthest)
    }

    #[inline(always)]
    fn probe(&self) -> Probe {
        let (eye, mut region) = (&self.eye, None);
        if eye.area.is_some() || eye.properties.height.is_some() {
            let (mut within, height) = (
                eye.state.view_region(eye.slot, eye.rules).grown(self.near.size),
                padded(eye.height(true)),
            );
            (within.min[2], within.max[2]) = (eye.point.z - height, eye.point.z + height);
            region = Some(within);
        }
        Probe {
            centre: eye.point,
            measure: eye.measure(),
            reach_squared: 0.0,
            layers: Some(eye.properties.sees),
            region,
        }
    }

    /// How far away a newcomer of at most this size and priority can be and still get in, squared.
    /// It is negative if none can.
    #[inline(always)]
    fn reach_squared(&self, size: f32, priority: u8, cutoff: Option<Contestant>) -> f32 {
        // A target that was shared is not stored, and yet has the margin.
        let margin = if self.old_shares.is_empty() { 0.0 } else { padded(self.eye.margin) };
        let reach = match cutoff {
            Some(Contestant { rank, .. }) if priority < rank.priority() => return -1.0,
            Some(Contestant { rank, .. }) if priority == rank.priority() => {
                rank.distance().min(self.eye.radius + size)
            }
            _ => self.eye.radius + size,
        };
        if reach + margin < 0.0 { -1.0 } else { padded(reach + margin).powi(2) }
    }

    #[inline(always)]
    fn scan(&self, index: &TileIndex, probe: &mut Probe, cutoff: Option<Contestant>) -> u128 {
        let wanted = if self.shares.view.is_some() { index.specials } else { u128::MAX };
        let gap = index.extent.gap_squared(&Region::point(self.eye.point), probe.measure);
        probe.reach_squared = self.reach_squared(index.size, index.priority, cutoff);
        if gap > probe.reach_squared
            || wanted == 0
            || probe.region.is_some_and(|region| !region.is_near(&index.extent, 0.0))
        {
            return 0;
        }
        let Some(Contestant { rank, id }) = cutoff else {
            return index.scan(self.scene.level, probe) & wanted;
        };
        if index.priority > rank.priority() {
            let prioritised = index.scan(self.scene.level, probe) & index.prioritised;
            probe.reach_squared = self.reach_squared(index.size, 0, cutoff);
            return prioritised | index.scan(self.scene.level, probe);
        }
        let loses_every_tie = index.lowest_id > id
            && self.old_shares.is_empty()
            && Rank::new(index.priority, gap, 0.0) >= rank;
        if loses_every_tie { 0 } else { index.scan(self.scene.level, probe) }
    }

    /// Admits a newcomer if the view holds it and it beats the cutoff.
    #[inline(never)]
    fn consider(&mut self, target: Slot, cutoff: Option<Contestant>) {
        let (distance, saw) = (self.eye.distance_squared(target), self.old_shares.holds(target));
        if !Self::holds(&self.eye, &self.shares, target, distance, saw) {
            return;
        }
        let now = &self.world.now;
        if self.eye.properties.limit.is_some() {
            let rank = Rank::new(now.priority(target), distance, self.eye.margin_for(saw));
            if cutoff.is_some_and(|cutoff| Contestant { rank, id: now.id(target) } > cutoff) {
                return;
            }
            self.rank_stored();
            self.work.ranking.ranks.push(rank);
        }
        self.work.sighted.push(target, distance, now.body(target).flags);
    }

    /// Ranks the targets that were stored, unless they have their ranks.
    #[inline]
    fn rank_stored(&mut self) {
        let (sighted, ranking, margin) =
            (&self.work.sighted, &mut self.work.ranking, self.eye.margin);
        let (distances, ranks) = (&sighted.distances()[ranking.first..], &mut ranking.ranks);
        if !ranks.is_empty() {
            return;
        }
        if sighted.any_flags.intersects(Flags::WEIGHTED) {
            let priorities = sighted.slots()[ranking.first..]
                .iter()
                .map(|&target| self.world.now.priority(target));
            return ranks.extend(
                priorities
                    .zip(distances)
                    .map(|(priority, &distance)| Rank::new(priority, distance, margin)),
            );
        }
        ranks.resize(distances.len(), Rank::default());
        dispatch!(self.scene.level, _ => for (rank, &distance) in ranks.iter_mut().zip(distances) {
            *rank = Rank::new(0, distance, margin);
        });
    }

    /// Keeps the best `limit` of at least that many, and gives the new cutoff.
    fn trim(&mut self, limit: usize) -> Contestant {
        self.drop_excess(limit);
        self.contestant(self.worst())
    }

    fn drop_excess(&mut self, limit: usize) {
        self.rank_stored();
        if self.ranked() > limit + FEW_TOO_MANY {
            let mut contestants = std::mem::take(&mut self.work.ranking.contestants);
            contestants.clear();
            contestants.extend((0..self.ranked()).map(|place| self.contestant(place)));
            let cutoff = *contestants.select_nth_unstable(limit - 1).1;
            self.work.ranking.contestants = contestants;
            for place in (0..self.ranked()).rev() {
                if self.contestant(place) > cutoff {
                    self.drop(place);
                }
            }
        }
        while self.ranked() > limit {
            self.drop(self.worst());
        }
    }

    /// Here and below, a place counts from the view's first target.
    #[inline]
    fn contestant(&self, place: usize) -> Contestant {
        let (ranking, slots) = (&self.work.ranking, self.work.sighted.slots());
        Contestant {
            rank: ranking.ranks[place],
            id: self.world.now.id(slots[ranking.first + place]),
        }
    }

    fn worst(&self) -> usize {
        let ranks = &self.work.ranking.ranks[..];
        let (mut worst, mut ties, mut sum_of_places) = (Rank::default(), 0, 0);
        // Written like this, both loops become vector code.
        dispatch!(self.scene.level, _ => {
            worst = Rank::worst(ranks);
            for (place, &rank) in ranks.iter().enumerate() {
                ties += usize::from(rank == worst);
                sum_of_places += if rank == worst { place } else { 0 };
            }
        });
        if ties == 1 {
            return sum_of_places;
        }
        let tied = (0..ranks.len()).filter(|&place| ranks[place] == worst);
        tied.max_by_key(|&place| self.contestant(place)).unwrap_or(0)
    }

    #[inline]
    fn drop(&mut self, place: usize) {
        self.work.ranking.ranks.swap_remove(place);
        self.work.sighted.swap_remove(self.work.ranking.first + place);
    }
}
