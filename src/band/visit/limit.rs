//! The limit: of all that the view admits, it keeps the best.

use super::{Seen, Visit, marks::Mark, view::Judged};
use crate::{index::Probe, model::EntityId, sight::Rank};

/// With more than this many over a limit, one selection costs less than finding the worst each time.
const FEW_TOO_MANY: usize = 8;

/// The lesser of two is the better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Contestant {
    pub rank: Rank,
    pub id: EntityId,
}

/// The view's targets that aren't held. They are the last of those that are sighted.
#[derive(Default)]
pub(super) struct Ranking {
    /// Where they begin.
    first: usize,
    /// In step with them, for a watcher with a limit.
    contestants: Vec<Contestant>,
    /// How many of them weren't stored, and the best rank among those, since any were last dropped.
    newcomers: usize,
    best_newcomer: Option<Rank>,
    selection: Vec<Contestant>,
}

impl Ranking {
    #[inline]
    pub fn begin(&mut self, first: usize) {
        (self.first, self.newcomers, self.best_newcomer) = (first, 0, None);
        self.contestants.clear();
    }

    #[inline]
    pub fn note_newcomer(&mut self, rank: Rank) {
        self.newcomers += 1;
        self.best_newcomer = Some(self.best_newcomer.map_or(rank, |best| best.min(rank)));
    }
}

impl Visit<'_> {
    /// How many targets the view has admitted so far.
    #[inline(always)]
    pub(super) fn ranked(&self) -> usize {
        self.held + self.work.sighted.len() - self.work.ranking.first
    }

    #[inline(always)]
    fn limit(&self) -> usize {
        self.eye.properties.limit.map_or(usize::MAX, |limit| limit as usize)
    }

    #[inline(always)]
    pub(super) fn rank(&self, seen: &Seen, saw: bool) -> Rank {
        Rank::new(
            self.world.now.priority(seen.target),
            seen.distance_squared,
            self.eye.margin_for(saw),
        )
    }

    #[inline(always)]
    pub(super) fn push_ranked(&mut self, seen: Seen, rank: Rank) {
        self.push(seen);
        if self.eye.properties.limit.is_some() {
            self.work
                .ranking
                .contestants
                .push(Contestant { rank, id: self.world.now.id(seen.target) });
        }
    }

    /// If the limit is full, a contestant that no target worse than it can beat. `known` is one already.
    #[inline(always)]
    pub(super) fn cutoff(&mut self, known: Option<Contestant>) -> Option<Contestant> {
        let excess = self.ranked().checked_sub(self.limit())?;
        if excess > FEW_TOO_MANY {
            self.drop_excess();
        } else if known.is_some() {
            return known;
        }
        let farthest =
            self.work.judged.iter().fold(0.0, |farthest, it| it.judgement.farthest.max(farthest));
        let worst_held = (self.held > 0).then(|| Contestant {
            rank: Rank::new(0, farthest, self.eye.margin),
            id: EntityId::MAX,
        });
        self.work.ranking.contestants.iter().copied().max().max(worst_held)
    }

    #[inline(always)]
    pub(super) fn enforce_limit(&mut self) {
        if self.ranked() > self.limit() {
            self.drop_excess();
        }
    }

    #[inline(never)]
    fn drop_excess(&mut self) {
        // A held target that is better than every newcomer stays, if the newcomers alone are the excess.
        let is_over_without_them = self.ranked() - self.work.ranking.newcomers > self.limit();
        let best = self
            .work
            .ranking
            .best_newcomer
            .filter(|best| best.priority() == 0 && !is_over_without_them);
        let safe_distance = best.map(|best| (best.distance() + self.eye.margin) * 0.9999);
        self.release(
            safe_distance
                .filter(|&distance| distance > 1e-15)
                .map_or(-1.0, |distance| distance * distance),
        );

        (self.work.ranking.newcomers, self.work.ranking.best_newcomer) = (0, None);
        let kept = self.limit() - self.held;
        let (ranking, sighted) = (&mut self.work.ranking, &mut self.work.sighted);
        let mut drop = |contestants: &mut Vec<Contestant>, place: usize| {
            contestants.swap_remove(place);
            sighted.swap_remove(ranking.first + place);
        };
        if ranking.contestants.len() > kept + FEW_TOO_MANY {
            ranking.selection.clone_from(&ranking.contestants);
            let best_dropped = *ranking.selection.select_nth_unstable(kept).1;
            for place in (0..ranking.contestants.len()).rev() {
                if ranking.contestants[place] >= best_dropped {
                    drop(&mut ranking.contestants, place);
                }
            }
        }
        while ranking.contestants.len() > kept {
            let worst =
                (0..ranking.contestants.len()).max_by_key(|&place| ranking.contestants[place]);
            drop(&mut ranking.contestants, worst.unwrap_or(0));
        }
    }

    /// Makes contestants of the held targets that are beyond a squared distance.
    fn release(&mut self, reach_squared: f32) {
        let probe = Probe {
            centre: self.eye.point,
            measure: self.eye.measure(),
            reach_squared,
            layers: None,
            region: None,
        };
        let mut judged = std::mem::take(&mut self.work.judged);
        for &mut Judged { tile, ref mut judgement, .. } in
            judged.iter_mut().filter(|it| it.judgement.farthest > reach_squared)
        {
            let index = self.indexes.get(tile);
            let released = judgement.held & !index.scan(self.scene.level, &probe);
            (judgement.held, judgement.farthest) =
                (judgement.held & !released, reach_squared.max(0.0));
            self.held -= released.count_ones() as usize;
            self.marks.set_lanes(tile, released, Mark::ORDINARY);
            index.for_each(released, |target| {
                let seen = self.seen(target);
                self.push_ranked(seen, self.rank(&seen, true));
            });
        }
        self.work.judged = judged;
    }
}
