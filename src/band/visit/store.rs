//! The end of a visit: what the watcher is left with for the next tick, beyond its sight.

use super::Visit;
use crate::{
    band::output::Output,
    model::limits::DEFERRED_PAIR_WEIGHT,
    world::{Attention, Pending, PendingEdit},
};

impl Visit<'_> {
    /// Hands over what the watcher is left with, if that has changed.
    pub(super) fn store_pending(&mut self, new: PendingEdit, out: &mut Output) {
        let (watcher, old, edits) =
            (self.watcher.slot, self.old.pending.as_deref(), &mut out.edits);
        self.sees_far |= !new.is_empty()
            || self.watcher.properties.silent
            || self.world.past.lingering.of(watcher).is_some()
            || edits.lingering.last().is_some_and(|edit| edit.watcher == watcher);
        self.is_restless |= new.waiting() > 0 || new.overdraft > 0;
        self.growth += (new.waiting() as i64 - old.map_or(0, Pending::len) as i64)
            * DEFERRED_PAIR_WEIGHT as i64;
        let is_same = |old: &Pending| {
            (old.overdraft, &old.terrain) == (new.overdraft, &new.terrain)
                && old.deferred == new.deferred.of(&edits.deferred)
        };
        if old.map_or(new.is_empty(), is_same) || !self.is_present() {
            edits.deferred.truncate(new.deferred.start as usize);
        } else {
            edits.pending.push(new);
        }
    }

    /// Hands over how many pairs the watcher has gained, and the attention that it needs.
    #[inline(always)]
    pub(super) fn store(&mut self, out: &mut Output) {
        let is = self.watcher.properties;
        // What came into sight by another rule has the margin from now on, which may change its rank.
        let may_rank_anew = self.viewed + self.gained > self.limit()
            && self.gained > 0
            && (self.sees_far || !self.shares.is_empty() || self.near.has_beacons);
        let attention = match () {
            () if !is.watches() => Attention::None,
            () if self.is_restless || may_rank_anew => Attention::Restless,
            () if self.sees_far && self.shares.has_groups() => Attention::Sharing,
            () if self.sees_far => Attention::Far,
            () => Attention::None,
        };
        if attention != self.world.past.sights.attention(self.last_address) && self.is_present() {
            out.edits.attentions.push((self.address, attention));
        }
        if self.has_shares && is.wakes && self.watcher.rules.view.report_watched {
            out.count_wakers(self.work.plain.left_cells.slots.iter().copied(), -1);
            out.count_wakers(self.work.plain.entered_cells.slots.iter().copied(), 1);
        }
        out.edits.growth += self.growth;
        // A silent watcher's shared pairs are neither stored nor told, but they take time to count.
        let untold = if is.silent { self.gained as i64 } else { 0 };
        out.summary.gained_pairs += self.growth.max(untold) as u64;
    }
}
