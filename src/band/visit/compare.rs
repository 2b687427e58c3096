//! Compares the new sight with the old, and writes the edits to what the watcher stores.

use super::{Lists, Seen, Visit, marks::Mark, view::Judged};
use crate::{
    band::output::Output,
    model::{events::Span, limits::DEFERRED_PAIR_WEIGHT},
    world::{Attention, Flags, Pending, SightEdit, Slot},
};

/// A target in sight that needs a closer look.
#[derive(Clone, Copy)]
pub(super) struct Eventful {
    pub target: Slot,
    pub flags: Flags,
    pub mark: Mark,
}

impl Visit<'_> {
    /// Finds what was gained and lost, clears the marks, and drafts the moves that need no closer look.
    #[inline]
    pub(super) fn compare(&mut self, out: &mut Output) -> SightEdit {
        let mut stayers = self.sift();
        let Self { work, marks, old, old_shares, shares, .. } = self;
        let Lists { eventful, gained, lost, also_marked, newly_unshared, .. } = &mut **work;
        let numbers = &mut out.edits.numbers;
        gained.clear();
        lost.clear();
        if !newly_unshared.is_empty() {
            lost.append(newly_unshared);
        }

        let start = numbers.len() as u32;
        for Eventful { target, mark, .. } in eventful.iter_mut() {
            if mark.contains(Mark::SHARED | Mark::STORED) {
                marks.set(*target, *mark);
            } else if mark.contains(Mark::STORED) {
                stayers += 1;
            } else if !mark.contains(Mark::SHARED) {
                numbers.push(*target);
                mark.set(Mark::SAW, old_shares.holds(*target));
            }
            if !mark.contains(Mark::SAW) {
                gained.push(*target);
            }
        }
        let added = Span { start, end: numbers.len() as u32 };

        // The stored targets that still have a mark are those to store no more.
        for (place, &target) in (0..).zip(&old.stored) {
            if stayers == old.stored.len() {
                break;
            }
            if !marks.get(target).is_empty() {
                stayers += 1;
                numbers.push(place);
                if !marks.take(target).contains(Mark::SHARED) && !shares.holds(target) {
                    lost.push(target);
                }
            }
        }
        let dropped = Span { start: added.end, end: numbers.len() as u32 };
        also_marked.iter().for_each(|&slot| _ = marks.take(slot));

        let mut flipped = Span::default();
        if self.eye.margin > 0.0 || self.world.rules().view.height_margin > 0.0 {
            flipped =
                Span::append(numbers, self.work.gained.iter().chain(&self.work.lost).copied());
        }
        self.count_wakers(out);
        SightEdit { watcher: self.eye.slot, dropped, added, flipped, attention: Attention::None }
    }

    /// Goes through the sight once. Most targets stay and have at most a move, which is drafted here.
    /// The others are listed as eventful. Gives how many of the former are stored.
    #[inline(always)]
    fn sift(&mut self) -> usize {
        let (due, mut notable) =
            if self.hears() { (Flags::DUE, Flags::NEWS - Flags::DUE) } else { Default::default() };
        notable.set(Flags::CHANGED, self.eye.properties.has_budget());
        let (is_steady, mut stored) = (self.is_steady(), self.held);
        let Lists { sighted, judged, eventful, draft, .. } = self.work;
        eventful.clear();
        for &Judged { tile, judgement, .. } in &*judged {
            if self.are_held_marked {
                self.marks.set_lanes(tile, judgement.held, Mark::empty());
            }
            if !due.is_empty() {
                self.indexes.get(tile).append(judgement.held & judgement.due, &mut draft.moved);
            }
        }
        for &Seen { target, distance_squared, mut flags } in sighted.iter() {
            let (mark, ring) =
                (self.marks.take(target), self.world.past.rings.ring_at(distance_squared));
            flags -= Flags::DUE - Flags::from_bits_retain(1 << ring);
            if !is_steady
                || mark & (Mark::SAW | Mark::EVENTFUL) != Mark::SAW
                || flags.intersects(notable)
            {
                eventful.push(Eventful { target, flags, mark });
                continue;
            }
            // No processor could guess which moves are due, so there is no branch on that.
            draft.moved.push(target);
            draft.moved.truncate(draft.moved.len() - usize::from(!flags.intersects(due)));
            stored += usize::from(mark.contains(Mark::STORED));
        }
        stored
    }

    #[inline]
    fn count_wakers(&self, out: &mut Output) {
        let (woke, wakes) = (i32::from(self.was.wakes), i32::from(self.eye.properties.wakes));
        if !self.world.rules().view.report_watched || woke + wakes == 0 {
            return;
        }
        out.count_wakers(self.work.lost.iter().copied(), -woke);
        out.count_wakers(self.work.gained.iter().copied(), wakes);
        if woke != wakes {
            let stayers = self.work.eventful.iter().filter(|entry| entry.mark.contains(Mark::SAW));
            out.count_wakers(stayers.map(|entry| entry.target), wakes - woke);
        }
    }

    /// Hands over the edits, if there are any.
    #[inline]
    pub(super) fn store(&mut self, mut edit: SightEdit, pending: Pending, out: &mut Output) {
        let (world, watcher, is) = (self.world, self.eye.slot, self.eye.properties);
        let has_pending =
            pending.terrain.is_some() || pending.overdraft > 0 || !pending.deferred.is_empty();
        let keeps_lingerers = world.past.lingering.of(watcher).is_some()
            || out.edits.lingering.last().is_some_and(|edit| edit.watcher == watcher);
        // What came into sight by another rule has the margin from now on, which may change its rank.
        let may_rank_anew = is.limit.is_some()
            && !self.work.gained.is_empty()
            && (self.sees_far
                || !self.shares.is_empty()
                || self.any_flags.intersects(Flags::BEACON));
        edit.attention = if !is.watches() {
            Attention::None
        } else if pending.len() > 0 || pending.overdraft > 0 || may_rank_anew {
            Attention::Restless
        } else if self.sees_far || has_pending || keeps_lingerers || is.silent {
            Attention::Far
        } else {
            Attention::None
        };
        if edit.added.len() + edit.dropped.len() + edit.flipped.len() > 0
            || edit.attention != world.attention(watcher)
        {
            out.edits.sights.push(edit);
        }

        let old = self.old.pending.as_deref();
        let deferred_growth = pending.len() as i64 - old.map_or(0, Pending::len) as i64;
        let growth = i64::from(edit.added.len()) - i64::from(edit.dropped.len())
            + deferred_growth * DEFERRED_PAIR_WEIGHT as i64;
        out.edits.growth += growth;
        // A silent watcher's shared pairs are neither stored nor told, but they take time to count.
        let untold = if is.silent { self.work.gained.len() as i64 } else { 0 };
        out.summary.gained_pairs += growth.max(untold) as u64;
        if old.map_or(has_pending, |old| *old != pending) {
            out.edits.deferred += pending.len();
            out.edits.pending.push((watcher, has_pending.then(|| Box::new(pending))));
        }
    }
}
