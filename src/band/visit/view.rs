//! The view: it tests again what the watcher stores, and then looks for newcomers.
//!
//! Most stored targets pass the vector test and need nothing more. They are *held*: they stay as bits in
//! their tile's [`Judgement`], lose their marks, and never enter the list of what is sighted.
//!
//! Once a limit is full, its worst target is the *cutoff*, and the search reaches only as far as one
//! could still beat that. So a watcher that keeps 100 does about the same work in any crowd.

use super::{Seen, Visit, limit::Contestant, marks::Mark};
use crate::{
    geometry::{Region, padded},
    index::{Judgement, Lanes, Lens, Probe, TileIndex},
    model::why::Because,
    sight::{Eye, Rank},
    world::{Flags, Slot, TileId},
};
use fearless_simd::{Simd, dispatch};

/// With more hides or linked rooms than this, a watcher judges each target by itself.
const FEW: usize = 32;

/// A tile of the neighbourhood in which the watcher had stored targets.
pub(super) struct Judged {
    place: usize,
    pub tile: TileId,
    pub judgement: Judgement,
}

impl<'a> Visit<'a> {
    #[inline]
    pub(super) fn admit_view(&mut self) {
        if self.eye.properties.limit != Some(0) {
            self.work.ranking.begin(self.work.sighted.len());
            dispatch!(self.scene.level, simd => self.admit_view_with(simd));
            self.enforce_limit();
            let stores_specials = self.shares.view.is_some() && self.ranked() > 0;
            // A large body may have been far away, in a tile that has since forgotten its size.
            self.sees_far |= stores_specials || self.near.size > 0.0;
        }
    }

    #[inline(always)]
    fn admit_view_with<S: Simd>(&mut self, simd: S) {
        let (lens, may_hold) = self.lens();
        let mut gaps = std::mem::take(&mut self.work.gaps);
        self.near.extents.measure(simd, lens.centre, lens.measure, &mut gaps);
        let widest = self.reach_squared(self.near.size, u8::MAX, None, self.eye.margin);
        let (mut unfound, mut next) = (self.old.stored.len() - self.taken_stored, 0);
        while let Some(place) = gaps.next_within(simd, next, widest).filter(|_| unfound > 0) {
            next = place + 1;
            unfound -= self.test_stored(simd, place, &lens, may_hold);
        }

        // A target that was shared is not stored, and yet has the margin.
        let margin = if self.old_shares.is_empty() { 0.0 } else { self.eye.margin };
        let mut cutoff = self.cutoff(None);
        let mut reach = self.reach_squared(self.near.size, self.near.priority, cutoff, margin);
        let Eye { state, rules, slot, .. } = self.eye;
        let region = self.eye.area.as_ref().map(|_| state.view_region(slot, rules));
        let (mut judged, mut next) = (0, 0);
        while let Some(place) = gaps.next_within(simd, next, reach) {
            next = place + 1;
            let (tile, index) =
                (self.near.tiles[place].tile, self.indexes.get(self.near.tiles[place].tile));
            let candidates = region.map_or(Lanes::MAX, |it| self.strangers_in(simd, tile, it));
            if candidates == 0 {
                continue;
            }
            while self.work.judged.get(judged).is_some_and(|it| it.place < place) {
                judged += 1;
            }
            let judgement = match self.work.judged.get(judged).filter(|it| it.place == place) {
                Some(it) => it.judgement,
                None if self.loses_every_tie(index, gaps.get(place), cutoff) => continue,
                None => index.judge(simd, &lens, 0, self.marks.of_tile(simd, tile).strangers),
            };
            if judgement.nearest_stranger <= reach {
                let passed = candidates & judgement.passed & !judgement.held;
                self.admit_newcomers(index, passed, cutoff, margin);
                cutoff = self.cutoff(cutoff);
                reach = self.reach_squared(self.near.size, self.near.priority, cutoff, margin);
            }
        }
        self.work.gaps = gaps;
    }

    /// The members of a tile that a view of cells doesn't store and might have to. The vector test
    /// knows no cells, and would pass the whole tile.
    #[inline(always)]
    fn strangers_in<S: Simd>(&mut self, simd: S, tile: TileId, region: Region) -> Lanes {
        let index = self.indexes.get(tile);
        let storable = if self.shares.view.is_some() { index.specials } else { Lanes::MAX };
        if storable == 0 || !index.extent.is_near(&region, 0.0) {
            return 0;
        }
        let inside = index.scan(self.scene.level, &Probe::of_region(region, None));
        inside & storable & self.marks.of_tile(simd, tile).strangers
    }

    /// Keeps the stored targets of one tile that the view still holds. Gives how many it had.
    #[inline(always)]
    fn test_stored<S: Simd>(
        &mut self,
        simd: S,
        place: usize,
        lens: &Lens,
        may_hold: Lanes,
    ) -> usize {
        let tile = self.near.tiles[place].tile;
        let (index, marks) = (self.indexes.get(tile), self.marks.of_tile(simd, tile));
        if marks.stored == 0 {
            return 0;
        }
        let mut doubtful = index.doubtful;
        doubtful |= if self.eye.properties.limit.is_some() { index.prioritised } else { 0 };
        doubtful |= if self.shares.sources.is_empty() { 0 } else { index.shareable };
        let judgement =
            index.judge(simd, lens, marks.ordinary & may_hold & !doubtful, marks.strangers);
        self.marks.clear_lanes(simd, tile, judgement.held);
        self.held += judgement.held.count_ones() as usize;
        self.work.judged.push(Judged { place, tile, judgement });
        let undecided = judgement.passed & marks.stored & !judgement.held;
        if undecided != 0 {
            self.judge_stored(index, undecided);
        }
        marks.stored.count_ones() as usize
    }

    /// The view for the vector test, and the lanes in which that test may be the last word.
    #[inline(always)]
    fn lens(&mut self) -> (Lens<'a>, Lanes) {
        let (world, eye, is) = (self.world, &self.eye, self.eye.properties);
        let doors = world.now.links.doors.get([is.space, is.room]);
        let linked_rooms = doors
            .map_or(Some(&[][..]), |doors| doors.as_slice().filter(|rooms| rooms.len() <= FEW));
        let (first_ring_ends, later_ring_ends) = world.past.rings.ends();
        let is_measured_by_scouts = !self.shares.sources.is_empty() && !world.now.loans.is_empty();
        let mut may_hold = eye.area.is_none()
            && linked_rooms.is_some()
            && self.is_steady()
            && !is_measured_by_scouts;
        if let Some(hides) = eye.hides {
            may_hold &= hides.len() <= FEW;
            for hidden in hides.iter().take(FEW) {
                self.marks.add(hidden, Mark::EVENTFUL);
                self.work.also_marked.push(hidden);
            }
        }
        let lens = Lens {
            centre: eye.point,
            measure: eye.measure(),
            sees: is.sees,
            radius: eye.radius,
            margin: eye.margin,
            height: eye.height(true),
            room: is.room,
            linked_rooms,
            first_ring_ends,
            later_ring_ends,
        };
        (lens, if may_hold { Lanes::MAX } else { 0 })
    }

    /// Whether the view is to store a target.
    #[inline(always)]
    fn holds(&self, target: Slot, distance_squared: f32, saw: bool) -> bool {
        let body = self.world.now.body(target);
        (self.shares.view.is_none() || body.has(Flags::SPECIAL))
            && self.eye.verdict(target, distance_squared, saw) == Because::View
            && !(body.has(Flags::GROUPED | Flags::BEACON) && self.shares.exempts(target))
    }

    #[inline(never)]
    fn judge_stored(&mut self, index: &TileIndex, lanes: Lanes) {
        index.for_each(
            lanes,
            #[inline(always)]
            |target| {
                let seen = self.seen(target);
                if self.holds(target, seen.distance_squared, true) {
                    self.push_ranked(seen, self.rank(&seen, true));
                }
            },
        );
    }

    /// How far away a target of at most this size, priority and margin can be and still get in,
    /// squared. It is negative if none can.
    #[inline(always)]
    fn reach_squared(
        &self,
        size: f32,
        priority: u8,
        cutoff: Option<Contestant>,
        margin: f32,
    ) -> f32 {
        let reach = match cutoff {
            Some(Contestant { rank, .. }) if priority < rank.priority() => return -1.0,
            Some(Contestant { rank, .. }) if priority == rank.priority() => {
                rank.distance().min(self.eye.radius + size)
            }
            _ => self.eye.radius + size,
        };
        let reach = reach + padded(margin);
        if reach < 0.0 { -1.0 } else { padded(reach).powi(2) }
    }

    /// Whether a tile of a crowd on one spot has only ids that are too high to get in.
    #[inline(always)]
    fn loses_every_tie(
        &self,
        index: &TileIndex,
        gap_squared: f32,
        cutoff: Option<Contestant>,
    ) -> bool {
        cutoff.is_some_and(|Contestant { rank, id }| {
            index.lowest_id > id
                && self.old_shares.is_empty()
                && Rank::new(index.priority, gap_squared, 0.0) >= rank
        })
    }

    /// Admits those among `passed` that weren't stored, that the view holds, and that beat the cutoff.
    #[inline(never)]
    fn admit_newcomers(
        &mut self,
        index: &TileIndex,
        mut passed: Lanes,
        cutoff: Option<Contestant>,
        margin: f32,
    ) {
        let eye = &self.eye;
        let within = |priority| {
            let reach_squared = self.reach_squared(index.size, priority, cutoff, margin);
            index.scan(
                self.scene.level,
                &Probe {
                    centre: eye.point,
                    measure: eye.measure(),
                    reach_squared,
                    layers: None,
                    region: None,
                },
            )
        };
        passed &= within(0)
            | if index.priority > 0 { within(index.priority) & index.prioritised } else { 0 };
        index.for_each(
            passed,
            #[inline(always)]
            |target| {
                if self.marks.has(target, Mark::STORED | Mark::TAKEN) {
                    return;
                }
                let (seen, saw) = (self.seen(target), self.old_shares.holds(target));
                let rank = self.rank(&seen, saw);
                let beats = |cutoff| Contestant { rank, id: self.world.now.id(target) } <= cutoff;
                if self.holds(target, seen.distance_squared, saw) && cutoff.is_none_or(beats) {
                    self.work.ranking.note_newcomer(rank);
                    self.push_ranked(seen, rank);
                }
            },
        );
    }

    #[inline(always)]
    pub(super) fn seen(&self, target: Slot) -> Seen {
        Seen {
            target,
            distance_squared: self.eye.distance_squared(target),
            flags: self.world.now.body(target).flags,
        }
    }
}
