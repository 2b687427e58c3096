//! The first half of the select stage: who makes the limit.

use super::candidates::{Candidates, Watcher};
use crate::{
    band::{body::flag, cover::Bar, entries::Standing, lists::List},
    collections::bits::ones,
    sight::kernel::LANES,
};
use fearless_simd::{f32x8, i32x8, prelude::*, u32x8};

/// A target's [`Grade`] and its place, in the order of the grades.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Contender(u64);

impl Contender {
    #[inline(always)]
    fn new(grade: Grade, place: usize) -> Self {
        Self(u64::from(grade) << 32 | place as u64)
    }

    #[inline(always)]
    fn grade(self) -> Grade {
        (self.0 >> 32) as Grade
    }

    #[inline(always)]
    fn place(self) -> usize {
        self.0 as u32 as usize
    }
}

/// Working memory for the limit.
#[derive(Default)]
pub(super) struct Contest {
    /// In step with [`List::seen_blocks`].
    grades: Vec<[Grade; LANES]>,
    contenders: Vec<Contender>,
}

/// A priority and the leading bits of a rank in one word, for the vector kernels. Of two targets with
/// different grades, the limit keeps the one with the lower. It is 0 for one that isn't in view.
type Grade = u32;

/// A limit past this is seldom reached, so no guess is made at where.
const MOST_GUESSED: u32 = 4096;
/// So many are picked one by one, which takes no branch that the processor has to guess at.
const FEW_LOSERS: usize = 4;
const RANK_BITS_LOST: u32 = 32 - flag::PRIORITY_SHIFT;
const SIGN: u32 = 1 << 31;

#[inline(always)]
fn grades_of<S: Simd>(ranks: f32x8<S>, flags: u32x8<S>) -> u32x8<S> {
    let ranks: i32x8<S> = ranks.bitcast();
    // So that a float's bits are in its order.
    let ranks: u32x8<S> = (ranks ^ (ranks >> 31 | SIGN as i32)).bitcast();
    !flags >> flag::PRIORITY_SHIFT << flag::PRIORITY_SHIFT | ranks >> RANK_BITS_LOST
}

#[inline(always)]
fn rank(watcher: &Watcher, list: &List, found: &Candidates, place: usize) -> f32 {
    let slot = || watcher.scene.bodies[list.entries[place].target()].slot;
    let saw = place < list.seen as usize || watcher.has_rosters && watcher.was_shown(slot());
    watcher.eye.rank(found.distance(place), saw)
}

/// Puts the `winners` first, whatever their grades: by higher priority, then by lower rank, then by lower id.
#[cold]
fn part_exactly(
    watcher: &Watcher,
    list: &List,
    found: &Candidates,
    all: &mut [Contender],
    winners: usize,
) {
    let id = |place: usize| watcher.scene.bodies[list.entries[place].target()].id;
    all.select_nth_unstable_by(winners, |a, b| {
        let [a, b] = [a.place(), b.place()];
        (found.priority(b).cmp(&found.priority(a)))
            .then(rank(watcher, list, found, a).total_cmp(&rank(watcher, list, found, b)))
            .then(id(a).cmp(&id(b)))
    });
}

impl Contest {
    /// Grades the targets that it saw, and gives the highest grade in each lane.
    #[inline(always)]
    fn grade<S: Simd>(
        &mut self,
        simd: S,
        watcher: &Watcher,
        list: &List,
        found: &Candidates,
    ) -> u32x8<S> {
        let (seen, zero) = (list.seen_blocks(simd), u32x8::splat(simd, 0));
        let mut highest = zero;
        self.grades.resize(seen.len(), [0; LANES]);
        for ((grades, measures), entries) in
            self.grades.iter_mut().zip(found.measures_of(list)).zip(seen)
        {
            let (distances, flags) = measures.load(simd);
            let graded = grades_of(watcher.eye.ranks_of_seen(distances), flags);
            let graded = entries.stand(Standing::InView).select(graded, zero);
            (*grades, highest) = (graded.to_array(), highest.max(graded));
        }
        highest
    }

    /// No target that fails to beat this can enter. With a full view, it is about the last one in that.
    #[inline(always)]
    pub fn bar<S: Simd>(
        &mut self,
        simd: S,
        watcher: &Watcher,
        list: &List,
        found: &Candidates,
    ) -> Bar {
        let (priority, rank) = match list.in_view < watcher.limit {
            true => (0, f32::INFINITY),
            false => self.last(simd, watcher, list, found),
        };
        Bar { priority, rank: rank.min(watcher.eye.profile.radius).max(0.0) }
    }

    /// For a view with room that may be in a crowd: a bar that about enough to fill it will beat.
    #[inline(always)]
    pub fn guess<S: Simd>(
        &mut self,
        simd: S,
        watcher: &Watcher,
        list: &List,
        found: &Candidates,
    ) -> Option<Bar> {
        let (radius, limit) = (watcher.eye.profile.radius, watcher.limit);
        let had_room = list.cover.priority == 0 && list.cover.reach >= radius;
        if list.in_view >= limit || had_room || limit > MOST_GUESSED || radius.is_infinite() {
            return None;
        }
        let (priority, rank) = match list.in_view {
            0 => (0, radius / 4.0),
            in_view => {
                let (priority, last) = self.last(simd, watcher, list, found);
                let next = Some(found.nearest.sqrt()).filter(|it| it.is_finite()).unwrap_or(0.0);
                (priority, 1.02 * last.max(next) * (limit as f32 / in_view as f32).sqrt())
            }
        };
        Some(Bar { priority, rank: rank.max(radius / 16.0) })
            .filter(|guess| 0.0 < guess.rank && guess.rank < radius)
    }

    /// The priority of the last in view, and at least its rank.
    #[inline(always)]
    fn last<S: Simd>(
        &mut self,
        simd: S,
        watcher: &Watcher,
        list: &List,
        found: &Candidates,
    ) -> (u8, f32) {
        match found.is_touched || watcher.scene.order.views.top_priority > 0 {
            true => self.find_last(simd, watcher, list, found),
            false => (0, watcher.eye.rank(found.farthest, true)),
        }
    }

    #[inline(never)]
    fn find_last<S: Simd>(
        &mut self,
        simd: S,
        watcher: &Watcher,
        list: &List,
        found: &Candidates,
    ) -> (u8, f32) {
        simd.vectorize(
            #[inline(always)]
            || {
                let grade = self.grade(simd, watcher, list, found).reduce_max();
                let rank = (grade << RANK_BITS_LOST | ((1 << RANK_BITS_LOST) - 1)).max(SIGN) ^ SIGN;
                // The bits that were filled in make NaN of infinity.
                let mut last = (flag::priority(!grade), f32::from_bits(rank).min(f32::INFINITY));
                newcomers(list, found, |place| {
                    let it =
                        (found.priority(place), watcher.eye.rank(found.distance(place), false));
                    last = if (last.0, it.1) > (it.0, last.1) { it } else { last };
                });
                last
            },
        )
    }

    /// Puts those in view that don't make the limit out.
    #[inline(never)]
    pub fn limit<S: Simd>(
        &mut self,
        simd: S,
        watcher: &Watcher,
        list: &mut List,
        found: &mut Candidates,
    ) {
        let excess = (list.in_view - watcher.limit) as usize;
        simd.vectorize(
            #[inline(always)]
            || self.find_contenders(simd, watcher, list, found, excess),
        );
        let (winners, contenders) = (self.contenders.len() - excess, &mut self.contenders[..]);
        if excess > FEW_LOSERS {
            contenders.select_nth_unstable(winners);
        } else {
            for end in (winners..contenders.len()).rev() {
                let worst = (0..=end).zip(&*contenders).max_by_key(|&(_, &it)| it);
                contenders.swap(worst.map_or(end, |(index, _)| index), end);
            }
        }
        let best_loser = contenders[winners].grade();
        if contenders[..winners].iter().fold(false, |any, it| any | (it.grade() == best_loser)) {
            part_exactly(watcher, list, found, contenders, winners);
        }
        for loser in &contenders[winners..] {
            found.set(list, loser.place(), Standing::Out);
        }
    }

    /// Some of those in view, among which are the last `excess`.
    #[inline(always)]
    fn find_contenders<S: Simd>(
        &mut self,
        simd: S,
        watcher: &Watcher,
        list: &List,
        found: &Candidates,
        excess: usize,
    ) {
        // A target is safe if the highest of that many lanes have higher grades than it has.
        let mut highest = self.grade(simd, watcher, list, found);
        for _ in 1..excess.min(LANES + 1) {
            highest = highest.simd_eq(highest.reduce_max()).select(u32x8::splat(simd, 0), highest);
        }
        let safe = highest.reduce_max().saturating_sub(1);

        let Self { grades, contenders } = self;
        contenders.clear();
        newcomers(
            list,
            found,
            #[inline(always)]
            |place| {
                let rank = f32x8::splat(simd, rank(watcher, list, found, place));
                let grade = grades_of(rank, u32x8::splat(simd, found.flags(place))).to_array()[0];
                contenders.push(Contender::new(grade, place));
            },
        );
        for (eighth, blocks) in grades.chunks(8).enumerate() {
            let mut at_risk = 0;
            for (block, grades) in blocks.iter().enumerate() {
                let is_at_risk = u32x8::load_array_ref(simd, grades).simd_gt(safe);
                at_risk |= is_at_risk.to_bitmask() << (LANES * block);
            }
            for bit in ones(at_risk).map(|bit| bit as usize) {
                let place = list.first_place() + 64 * eighth + bit;
                contenders.push(Contender::new(blocks.as_flattened()[bit], place));
            }
        }
    }
}

/// Shows `visit` the places of those in view that it didn't see.
#[inline(always)]
fn newcomers(list: &List, found: &Candidates, mut visit: impl FnMut(usize)) {
    found.flipped.for_each(
        list.seen as usize,
        list.entries.len(),
        #[inline(always)]
        |place| {
            if list.entries[place].standing() == Standing::InView {
                visit(place);
            }
        },
    );
}
