//! What is due of each target in sight beyond a plain move: its enter, fields, jump and signals.

use super::{Visit, compare::Eventful, marks::Mark, view::Judged};
use crate::world::{Deferred, Flags, Slot};

impl Visit<'_> {
    /// Brings the records up to date with the targets that something has happened to.
    #[inline]
    pub(super) fn schedule(&mut self) {
        let work = &mut *self.work;
        work.enters.clear();
        work.signals.clear();
        for set in [&mut work.told_roots, &mut work.returned] {
            if !set.is_empty() {
                *set = Default::default();
            }
        }
        self.work.draft.reset |= self.is_reset();
        if self.eye.properties.is_told() {
            for place in 0..self.work.eventful.len() {
                self.schedule_target(self.work.eventful[place]);
            }
        }
        if self.hears() {
            let (news, body) = (&self.world.news, self.world.now.body(self.eye.slot));
            let reaches =
                |&&place: &&u32| news.orders.signals[place as usize].reaches(body, self.eye.rules);
            self.work.signals.extend(self.near.signals.iter().filter(reaches));
            for &Judged { tile, judgement, .. } in
                self.work.judged.iter().filter(|_| !news.touched.is_empty())
            {
                let index = self.indexes.get(tile);
                index.for_each(judgement.held & index.touched, |target| {
                    self.work.records.entry(target).piled_fields |= news.fields(target);
                });
            }
        }
    }

    #[inline]
    fn schedule_target(&mut self, Eventful { target, flags, mark }: Eventful) {
        let (world, tick, reports_moves) =
            (self.world, self.world.tick(), self.eye.rules.view.report_moves);
        let (goes_on, saw) = (self.goes_on(), mark.contains(Mark::SAW));
        let lingerer = (goes_on && !saw)
            .then(|| world.past.lingering.of(self.eye.slot)?.get(&target))
            .flatten();
        if lingerer.is_some() {
            self.work.returned.insert(target);
        } else if !(goes_on && saw) {
            // Only a forged snapshot has a record of a target that was out of sight.
            if !saw {
                self.work.records.cancel(target);
            }
            return self.work.enters.push(Deferred {
                since: tick as u32,
                enters: true,
                ..Deferred::of(target)
            });
        } else if self.work.records.get(target).is_some_and(|record| record.enters) {
            return;
        }
        if flags.intersects(Flags::CHILD) && self.eye.properties.has_budget() {
            self.work.told_roots.insert(world.now.root(target));
        }
        if !self.hears() {
            return;
        }
        let (resent, fields) = (self.resent(target), world.news.fields(target));
        if let Some(lingerer) = lingerer {
            let untold = lingerer.untold_fields | fields | resent.unwrap_or(0);
            self.work.records.entry(target).owe(tick, reports_moves, untold);
        } else if fields != 0 || resent.is_some() || flags.intersects(Flags::DUE) {
            let record = self.work.records.entry(target);
            record.piled_fields |= fields;
            record.owe(
                tick,
                flags.intersects(Flags::DUE) || resent.is_some() && reports_moves,
                resent.unwrap_or(0),
            );
        }
        if flags.intersects(Flags::JUMPED) {
            self.work.draft.jumped.push(target);
        }
        self.hear_signals_of(target);
    }

    /// The fields of a resend of a target, if there is one.
    #[inline]
    pub(super) fn resent(&self, target: Slot) -> Option<u32> {
        self.resends?.get(&target).copied()
    }

    /// Owes the piled fields whose turn has come, and sorts the records into the enters and updates
    /// that are owed and the fields that go on piling up.
    #[inline]
    pub(super) fn gather_what_is_owed(&mut self) {
        let (world, goes_on, hears) = (self.world, self.goes_on(), self.hears());
        self.work.updates.clear();
        self.work.deferred.clear();
        if self.work.records.all().is_empty() || !goes_on {
            return;
        }
        let super::Lists { records, lost, draft, enters, updates, deferred, .. } = self.work;
        lost.iter().for_each(|&target| records.cancel(target));
        // A move that is due again is one with the move that is owed already.
        if records.all().iter().any(|record| record.moves) {
            draft.moved.retain(|&target| records.get(target).is_none_or(|record| !record.moves));
        }
        for mut record in records.all().iter().copied().filter(|record| record.enters || hears) {
            if record.piled_fields != 0 {
                let own = self.eye.distance_squared(record.target);
                let distance = world.now.nearest_eye(&self.shares.sources, record.target, own);
                if world.past.rings.period_at(distance) <= world.turn(record.target) {
                    let fields = std::mem::take(&mut record.piled_fields);
                    record.owe(world.tick(), false, fields);
                }
            }
            match record {
                // Only a forged snapshot has a record of a target that isn't there.
                _ if !world.now.body(record.target).is_present() => {}
                Deferred { enters: true, .. } => enters.push(record),
                _ if record.is_owed() => updates.push(record),
                Deferred { piled_fields: 1.., .. } => {
                    deferred.push(Deferred { since: 0, ..record })
                }
                _ => {}
            }
        }
    }

    /// Makes one update of each plain move and whatever else is owed or piled of its target.
    pub(super) fn merge_moves_into_updates(&mut self) {
        let (tick, work) = (self.world.tick(), &mut *self.work);
        work.records.clear();
        for &record in work.updates.iter().chain(&work.deferred) {
            *work.records.entry(record.target) = record;
        }
        for target in work.draft.moved.drain(..) {
            work.records.entry(target).owe(tick, true, 0);
        }
        work.updates.clear();
        work.deferred.clear();
        for &record in work.records.all() {
            if record.is_owed() { &mut work.updates } else { &mut work.deferred }.push(record);
        }
    }

    /// Notes the signals at a target that the watcher is told.
    #[inline]
    pub(super) fn hear_signals_of(&mut self, target: Slot) {
        let (news, body) = (&self.world.news, self.world.now.body(self.eye.slot));
        if self.world.now.body(target).has(Flags::SIGNALLED) && self.hears() {
            let reaches =
                |&&place: &&u32| news.orders.signals[place as usize].reaches(body, self.eye.rules);
            self.work
                .signals
                .extend(news.signals_of.get(&target).into_iter().flatten().filter(reaches));
        }
    }
}
