//! All the rules of sight, applied pair by pair. `cell_views` and `circle_views` are short cuts for
//! the watchers to whom few of them apply.

use super::{
    beacons::NearBeacons,
    held::{Held, Holder},
    index::Index,
    profile::{Body, Circle},
    protocol::{Followed, Halves, Motion, Record, Side, Slot, TickOrder},
    watcher::{Role, Watcher},
};
use crate::{EntityId, Position, Tier, bits::Bits, model::events::Draft};
use std::hint::select_unpredictable;

#[derive(Clone, Copy)]
pub(super) struct Target {
    pub slot: Slot,
    pub id: EntityId,
    pub role: Role,
    pub motion: Motion,
}

/// A pair's squared distance at the last tick and now. NaN where spaces, layers or cells rule the
/// pair out.
#[derive(Clone, Copy)]
pub(super) struct Distances {
    pub old: f32,
    pub new: f32,
}

/// Where a watcher stands to a target's beacon.
#[derive(Clone, Copy, Default)]
struct Lit {
    was_inside: bool,
    is_inside: bool,
    is_in_margin: bool,
}

/// A target that is seen only if it makes the limit.
struct Contender {
    rank: f32,
    saw: bool,
    target: Target,
}

/// What lasts from one watcher to the next.
#[derive(Default)]
pub(super) struct Books {
    pub draft: Draft,
    /// What will be held after this tick.
    pub held: Held,
    /// The targets that the open watcher saw, though positions don't show it.
    remembered: Bits,
    contenders: Vec<Contender>,
}

/// One watcher's change, as it is worked out.
pub(super) struct Ledger<'a, 'b> {
    index: &'a Index,
    pub order: &'a TickOrder,
    pub watcher: &'b Watcher<'a>,
    pub books: &'b mut Books,
    was_held: &'a [Slot],
    /// Seen whatever else holds, so the other rules pass them over.
    follows: &'a [Followed],
    pub certain_before: f32,
    view: Circle,
    /// The places that are still to be given out.
    pub limit: Option<u32>,
}

impl<'a, 'b> Ledger<'a, 'b> {
    #[inline(always)]
    pub fn open(
        index: &'a Index,
        order: &'a TickOrder,
        watcher: &'b Watcher<'a>,
        books: &'b mut Books,
    ) -> Self {
        let (old, new) = (watcher.on(Side::Old), watcher.on(Side::New));
        let (mut was_held, mut follows) = (&[][..], index.followed_by(watcher.slot));
        if old.is_some() {
            was_held = index.held.of(watcher.slot);
        }
        for &slot in was_held {
            books.remembered.insert(slot);
        }
        if watcher.role == Role::Arrival {
            for followed in follows.iter().filter(|_| old.is_some()) {
                books.remembered.insert(followed.slot);
            }
            follows = order.refollows.get(&watcher.slot).map_or(follows, |list| list);
        }
        Self {
            index,
            order,
            watcher,
            books,
            was_held,
            follows,
            certain_before: old.map_or(Circle::NONE.inner, |old| old.profile.certain()),
            view: new.map_or(Circle::NONE, |new| new.profile.view),
            limit: new.and_then(|new| new.profile.limit),
        }
    }

    /// Judges a target that is no beacon.
    #[inline(always)]
    pub fn note(&mut self, target: Target, distances: Distances) {
        self.judge(target, distances, Lit::default());
    }

    pub fn note_beacon(&mut self, beacon: &Record) {
        let measure = |side| {
            let pair = self.watcher.on(side).zip(self.index.body_on(beacon, side));
            pair.map_or((f32::NAN, f32::NAN, Circle::NONE), |(watcher, target)| {
                measure(watcher, &target)
            })
        };
        let ((old, old_lit, old_beacon), (new, new_lit, new_beacon)) =
            (measure(Side::Old), measure(Side::New));
        let lit = Lit {
            was_inside: old_lit <= old_beacon.inner,
            is_inside: new_lit <= new_beacon.inner,
            is_in_margin: new_lit <= new_beacon.outer,
        };
        // A beacon is listed once, so it answers for both of its sides, as a stayer does.
        let target = Target {
            slot: beacon.slot,
            id: beacon.id,
            role: Role::Stayer,
            motion: beacon.motion(),
        };
        self.judge(target, Distances { old, new }, lit);
    }

    /// Whether a target is the watcher itself, or one that it follows.
    #[inline(always)]
    pub fn passes_over(&self, target: Slot) -> bool {
        let is_followed =
            || self.follows.binary_search_by_key(&target, |followed| followed.slot).is_ok();
        (target == self.watcher.slot) | (!self.follows.is_empty() && is_followed())
    }

    /// Whether the watcher saw a target, though positions don't show it.
    #[inline(always)]
    pub fn remembers(&self, target: Slot) -> bool {
        self.books.remembered.contains(target)
    }

    /// How many targets contend for the limit so far.
    pub fn contenders(&self) -> usize {
        self.books.contenders.len()
    }

    #[inline(always)]
    pub fn rank(&self, distance: Distances, saw: bool) -> f32 {
        distance.new.sqrt() - self.index.rules.view.radius_margin * f32::from(saw)
    }

    #[inline(always)]
    fn judge(&mut self, target: Target, distance: Distances, lit: Lit) {
        if self.passes_over(target.slot) {
            return;
        }
        let finds = |side| self.watcher.role.finds(side) && target.role.finds(side);
        let saw =
            (distance.old <= self.certain_before) | lit.was_inside | self.remembers(target.slot);
        let is_lit = lit.is_inside | saw & lit.is_in_margin;
        let is_inside = distance.new <= self.view.inner;
        let in_view = is_inside | saw & (distance.new <= self.view.outer);
        let leaves_all = self.watcher.halves != Halves::Net && self.watcher.role == Role::Ghost;
        if leaves_all || !(is_lit | in_view) {
            if saw && finds(Side::Old) {
                self.leave(target);
            }
        } else if finds(Side::New) {
            if is_lit || self.limit.is_none() {
                self.see(target, saw, lit.is_inside | is_inside & self.limit.is_none());
            } else {
                let rank = self.rank(distance, saw);
                self.books.contenders.push(Contender { rank, saw, target });
            }
        }
    }

    #[inline(always)]
    fn leave(&mut self, target: Target) {
        self.books.remembered.remove(target.slot);
        self.books.draft.left.push(target.id);
    }

    /// `evident` says that positions alone will show next tick that it is seen.
    #[inline(always)]
    fn see(&mut self, target: Target, saw: bool, evident: bool) {
        self.books.remembered.remove(target.slot);
        if !evident {
            self.books.held.hold(target.slot);
        }
        self.report(target.id, target.motion, saw);
    }

    #[inline(always)]
    fn report(&mut self, id: EntityId, motion: Motion, saw: bool) {
        let (rules, halves) = (&self.index.rules.view, self.watcher.halves);
        if !saw || halves != Halves::Net {
            self.books.draft.entered.push(id, rules.report_moves.then_some(motion.at));
        }
        let may_move = halves == Halves::Whole || saw && halves == Halves::Net;
        let every = || {
            let passed = rules
                .tiers
                .iter()
                .rfind(|tier| !self.watcher.here.at.is_within(tier.beyond, motion.at));
            passed.map_or(1, |tier| tier.every)
        };
        if rules.report_moves
            && may_move
            && is_due(self.order.number, every(), longest_period(&rules.tiers), id, motion)
        {
            self.books.draft.moved.push(id, Some(motion.at));
        }
    }

    /// [`Self::close`], for a watcher that other bands may be looking around for too. Its owner sees to
    /// the beacons and follows.
    pub fn close_part(mut self) {
        let (index, site) = (self.index, self.watcher.here.site());
        if index.territory.owned_in(site.space).contains(&site.cell.row) {
            let mut beacons = NearBeacons::default();
            beacons.move_to(index, site);
            beacons.seen.iter().for_each(|beacon| self.note_beacon(beacon));
        } else {
            self.follows = &[];
        }
        self.close();
    }

    /// Completes the change in the books' draft.
    #[inline(always)]
    pub fn close(mut self) {
        if !self.books.contenders.is_empty() {
            self.apply_limit();
        }
        if !self.follows.is_empty() {
            self.apply_follows();
        }
        let Watcher { slot, role, here, .. } = *self.watcher;
        for &target in self.was_held {
            // A stayer looks only at the pairs that cross a circle. The others stay as they were.
            if self.books.remembered.remove(target) && role == Role::Stayer {
                self.books.held.hold(target);
            }
        }
        if role == Role::Arrival {
            for followed in self.index.followed_by(slot) {
                self.books.remembered.remove(followed.slot);
            }
        }
        self.books.held.finish(Holder::new(slot, here.site()));
    }

    fn apply_limit(&mut self) {
        let mut contenders = std::mem::take(&mut self.books.contenders);
        let limit = self.limit.map_or(usize::MAX, |limit| limit as usize);
        if limit < contenders.len() {
            contenders.select_nth_unstable_by(limit, |a, b| {
                a.rank.total_cmp(&b.rank).then(a.target.id.cmp(&b.target.id))
            });
        }
        for (place, Contender { saw, target, .. }) in contenders.drain(..).enumerate() {
            if place < limit {
                self.see(target, saw, false);
            } else if saw && self.watcher.role == Role::Stayer {
                self.leave(target);
            }
        }
        self.books.contenders = contenders;
    }

    /// A watcher whose follows change has whole halves, so with net ones each follow is steady.
    fn apply_follows(&mut self) {
        let is_steady = self.watcher.there.is_some() && self.watcher.halves == Halves::Net;
        for followed in self.follows {
            if self.watcher.role != Role::Ghost {
                let unreported =
                    Motion { was: Position::NOWHERE, at: Position::NOWHERE, last_move: 0 };
                let motion = self.order.followed.get(&followed.slot).copied().unwrap_or(unreported);
                self.report(followed.id, motion, is_steady);
            } else if !is_steady {
                self.books.draft.left.push(followed.id);
            }
        }
    }
}

/// The squared distance as the watcher's view sees it and as the target's beacon does, and that
/// beacon.
#[inline]
fn measure(watcher: &Body, target: &Body) -> (f32, f32, Circle) {
    let distance = watcher.at.distance_squared(target.at);
    let if_so = |so| if so { distance } else { f32::NAN };
    (
        if_so(watcher.admits(target.cell, target.profile)),
        if_so(watcher.can_see(target.profile)),
        target.profile.beacon,
    )
}

/// Whether `watcher` saw `target` at the last tick, follows aside. Both are as they were then.
pub(super) fn saw(watcher: &Body, target: &Body, is_held: impl FnOnce() -> bool) -> bool {
    let (viewed, lit, beacon) = measure(watcher, target);
    let in_margin = viewed <= watcher.profile.view.outer || lit <= beacon.outer;
    viewed <= watcher.profile.certain() || lit <= beacon.inner || in_margin && is_held()
}

/// Whether a target that stays in view is reported as moved in this tick, to a watcher for which it
/// lies in a tier of `every`.
#[inline(always)]
pub(super) fn is_due(tick: u64, every: u32, longest: u32, id: EntityId, motion: Motion) -> bool {
    // Each period is a power of two, so a sum that wraps has the same remainders.
    let is_turn = |period: u32| tick.wrapping_add(id) & u64::from(period - 1) == 0;
    let period = select_unpredictable(is_turn(longest), longest, every);
    let has_moved =
        (motion.was != motion.at) | (motion.last_move > tick.saturating_sub(period.into()));
    is_turn(period) & has_moved
}

#[inline(always)]
pub(super) fn longest_period(tiers: &[Tier]) -> u32 {
    tiers.iter().map(|tier| tier.every).max().unwrap_or(1)
}
