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
    sight::Rank,
    world::{Flags, Slot},
};
use fearless_simd::{Simd, dispatch};

/// With more hides or linked rooms than this, a watcher judges each target by itself.
const FEW: usize = 32;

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
        let widest = self.reach_squared(self.near.size, u8::MAX, None, self.eye.margin);
        let mut unfound = self.old.stored.len() - self.taken_stored;
        for neighbour in &self.near.tiles {
            if unfound == 0 || neighbour.gap_squared > widest {
                break;
            }
            let (index, marks) =
                (self.indexes.get(neighbour.tile), self.marks.of_tile(simd, neighbour.tile));
            if marks.stored == 0 {
                self.work.judgements.push(None);
                continue;
            }
            unfound -= marks.stored.count_ones() as usize;
            let judgement = index.judge(simd, &lens, marks.ordinary & may_hold, marks.strangers);
            self.marks.clear_lanes(simd, neighbour.tile, judgement.held);
            self.held += judgement.held.count_ones() as usize;
            self.work.judgements.push(Some(judgement));
            let doubtful = judgement.passed & marks.stored & !judgement.held;
            if doubtful != 0 {
                self.judge_stored(index, doubtful);
            }
        }

        // A target that was shared is not stored, and yet has the margin.
        let margin = if self.old_shares.is_empty() { 0.0 } else { self.eye.margin };
        let mut cutoff = self.cutoff(None);
        let mut reach = self.reach_squared(self.near.size, self.near.priority, cutoff, margin);
        for (place, neighbour) in self.near.tiles.iter().enumerate() {
            if neighbour.gap_squared > reach {
                break;
            }
            let judgement = match self.work.judgements.get(place) {
                Some(Some(judgement)) if judgement.nearest_stranger > reach => continue,
                Some(Some(judgement)) => *judgement,
                _ if neighbour.extent.gap_squared(&Region::point(lens.centre), lens.measure)
                    > reach =>
                {
                    continue;
                }
                _ if self.loses_every_tie(neighbour, cutoff) => continue,
                _ => {
                    let strangers = self.marks.of_tile(simd, neighbour.tile).strangers;
                    self.indexes.get(neighbour.tile).judge(simd, &lens, 0, strangers)
                }
            };
            if judgement.nearest_stranger <= reach {
                self.admit_newcomers(
                    self.indexes.get(neighbour.tile),
                    judgement.passed & !judgement.held,
                    cutoff,
                    margin,
                );
                cutoff = self.cutoff(cutoff);
                reach = self.reach_squared(self.near.size, self.near.priority, cutoff, margin);
            }
        }
    }

    /// The view for the vector test, and the lanes in which that test may be the last word.
    #[inline(always)]
    fn lens(&mut self) -> (Lens<'a>, Lanes) {
        let (world, eye, is) = (self.world, &self.eye, self.eye.properties);
        let doors = world.now.links.doors.get([is.space, is.room]);
        let linked_rooms = doors
            .map_or(Some(&[][..]), |doors| doors.as_slice().filter(|rooms| rooms.len() <= FEW));
        let mut doubts = Flags::RULED | Flags::PARENT | (Flags::NEWS - Flags::DUE);
        doubts.set(Flags::WEIGHTED, is.limit.is_some());
        doubts.set(Flags::GROUPED | Flags::BEACON, !self.shares.sources.is_empty());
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
            doubts,
            ring_ends: world.past.rings.ends(),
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
        neighbour: &crate::band::neighbourhood::Neighbour,
        cutoff: Option<Contestant>,
    ) -> bool {
        cutoff.is_some_and(|Contestant { rank, id }| {
            let gap =
                || neighbour.extent.gap_squared(&Region::point(self.eye.point), self.eye.measure());
            neighbour.lowest_id > id
                && self.old_shares.is_empty()
                && Rank::new(self.indexes.get(neighbour.tile).priority, gap(), 0.0) >= rank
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
        let region = eye.area.as_ref().map(|_| eye.state.view_region(eye.slot, eye.rules));
        let within = |priority| {
            let reach_squared = self.reach_squared(index.size, priority, cutoff, margin);
            index.scan(
                self.scene.level,
                &Probe {
                    centre: eye.point,
                    measure: eye.measure(),
                    reach_squared,
                    layers: None,
                    region,
                },
            )
        };
        passed &= if self.shares.view.is_some() { index.specials } else { Lanes::MAX };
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

    /// Each tile in which some targets are held, with its judgement.
    #[inline(always)]
    pub(super) fn holding<'b>(
        near: &'b crate::band::neighbourhood::Neighbourhood,
        judgements: &'b mut [Option<Judgement>],
    ) -> impl Iterator<Item = (crate::world::TileId, &'b mut Judgement)> {
        let judged = near.tiles.iter().zip(judgements);
        judged.filter_map(|(neighbour, judgement)| {
            Some((neighbour.tile, judgement.as_mut().filter(|it| it.held != 0)?))
        })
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
