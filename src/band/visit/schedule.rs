//! What is due of each target in sight beyond its plain events: its enter, fields, jump and signals.

use super::{Visit, Workspace, compare::Eventful, looks::Look};
use crate::world::{Deferred, Flags, Slot};

impl Visit<'_> {
    /// Brings the deferred table up to date with the targets that something has happened to.
    #[inline]
    pub(super) fn schedule(&mut self) {
        let work = &mut *self.work;
        for set in [&mut work.told_roots, &mut work.returned] {
            if !set.is_empty() {
                *set = Default::default();
            }
        }
        // The client that was told the last tick's sight is gone.
        self.work.draft.reset |= self.was.is_told() && (self.is_refreshed || !self.is_present());
        if self.watcher.properties.is_told() {
            for place in 0..self.work.eventful.len() {
                self.schedule_target(self.work.eventful[place]);
            }
        }
        if self.hears {
            self.hear(&self.near.signals);
            self.pile_touches();
        }
    }

    #[inline]
    fn schedule_target(&mut self, Eventful { target, slot, flags, saw }: Eventful) {
        let (world, tick, reports_moves) =
            (self.world, self.world.tick(), self.watcher.rules.view.report_moves);
        let lingerer = (self.goes_on && !saw)
            .then(|| world.past.lingering.of(self.watcher.slot)?.get(&slot))
            .flatten();
        if lingerer.is_some() {
            self.work.returned.insert(slot);
        } else if !(self.goes_on && saw) {
            // Only a forged snapshot has a record of a target that was out of sight.
            if !saw {
                self.work.deferred_table.cancel(target);
            }
            return self.work.enters.push(Deferred {
                since: tick as u32,
                enters: true,
                ..Deferred::of(target)
            });
        } else if self.work.deferred_table.get(target).is_some_and(|record| record.enters) {
            return;
        }
        if flags.intersects(Flags::CHILD) && self.has_budget {
            self.work.told_roots.insert(world.now.root(slot));
        }
        if !self.hears {
            return;
        }
        let (resent, is_due) = (self.resent(slot), flags.intersects(Flags::DUE));
        let fields = if flags.intersects(Flags::TOUCHED) { world.news.fields(slot) } else { 0 };
        if let Some(lingerer) = lingerer {
            let untold = lingerer.untold_fields | fields | resent.unwrap_or(0);
            self.work.deferred_table.entry(target).owe(tick, reports_moves, untold);
        } else if fields != 0 || resent.is_some() {
            let record = self.work.deferred_table.entry(target);
            record.piled_fields |= fields;
            record.owe(tick, is_due || resent.is_some() && reports_moves, resent.unwrap_or(0));
        } else if is_due {
            self.work.draft.moved.push(target);
        }
        if flags.intersects(Flags::JUMPED) {
            self.work.draft.jumped.push(target);
        }
        if flags.intersects(Flags::SIGNALLED) {
            self.hear_signals_of(slot);
        }
    }

    /// Piles up the fields of the targets that have been touched, and that need no closer look.
    fn pile_touches(&mut self) {
        for &patch in &self.work.touched {
            let index = self.indexes.get(patch.tile);
            for target in patch.addresses() {
                self.work.deferred_table.entry(target).piled_fields |= index.fields(target.lane());
            }
        }
    }

    /// The fields of a resend of a target, if there is one.
    #[inline]
    pub(super) fn resent(&self, target: Slot) -> Option<u32> {
        self.resends?.get(&target).copied()
    }

    /// Leaves only updates and piled fields in the deferred table, and owes those fields whose turn has come.
    #[inline]
    pub(super) fn gather_what_is_owed(&mut self) {
        if !self.goes_on {
            self.work.deferred_table.records.clear();
        }
        if self.work.deferred_table.records.is_empty() {
            return;
        }
        self.work
            .lost
            .iter()
            .chain(&self.work.gone)
            .for_each(|&target| self.work.deferred_table.cancel(target));
        let (mut records, mut owes_moves) =
            (std::mem::take(&mut self.work.deferred_table.records), false);
        for record in &mut records {
            if record.enters {
                self.work.enters.push(*record);
            }
            if record.enters || !self.hears {
                *record = Deferred::of(record.target);
            }
            if record.piled_fields != 0 {
                let look = self.looks().at(record.target);
                let is_ripe = self.world.past.rings.period_at(self.nearest_eye(&look))
                    <= self.looks().turn(&look);
                let ripe = record.piled_fields & u32::from(is_ripe).wrapping_neg();
                record.piled_fields ^= ripe;
                record.owe(self.world.tick(), false, ripe);
            }
            owes_moves |= record.moves;
        }
        self.work.deferred_table.records = records;
        // A move that is due again is one with the move that is owed already.
        if owes_moves {
            self.owe_plain_moves();
        }
    }

    /// Makes one update of each plain move and whatever else is owed of its target.
    pub(super) fn owe_plain_moves(&mut self) {
        let (tick, Workspace { plain, draft, deferred_table, .. }) =
            (self.world.tick(), &mut *self.work);
        plain.moved.drain(|target| deferred_table.entry(target).owe(tick, true, 0));
        draft.moved.drain(..).for_each(|target| deferred_table.entry(target).owe(tick, true, 0));
    }

    /// A target's squared distance for tiers and budgets.
    #[inline(always)]
    pub(super) fn nearest_eye(&self, target: &Look) -> f32 {
        let own = self.watcher.point.distance_squared(target.point, self.watcher.measure());
        if self.has_shares {
            self.world.now.nearest_eye(&self.shares.sources, target.slot, own)
        } else {
            own
        }
    }

    /// Notes the signals at a target that the watcher is told.
    pub(super) fn hear_signals_of(&mut self, target: Slot) {
        if self.hears {
            self.hear(self.world.news.signals_of.get(&target).map_or(&[], |places| places));
        }
    }

    /// Notes those among some signals, by their places in the orders, that reach the watcher.
    fn hear(&mut self, signals: &[u32]) {
        let reaches = |&&place: &&u32| {
            self.world.is_in_earshot(place, self.world.now.body(self.watcher.slot))
        };
        self.work.signals.extend(signals.iter().filter(reaches));
    }
}
