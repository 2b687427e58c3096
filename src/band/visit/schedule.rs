//! What is due of each eventful target in sight: its enter, or its move, fields, jump and signals.

use super::{Visit, compare::Eventful, marks::Mark};
use crate::world::{Deferred, Flags, Slot};

impl Visit<'_> {
    #[inline]
    pub(super) fn schedule(&mut self) {
        let work = &mut *self.work;
        work.enters.clear();
        work.updates.clear();
        work.deferred.clear();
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
            let (signals, body) =
                (&self.world.news.orders.signals, self.world.now.body(self.eye.slot));
            let reaches = |&&place: &&u32| signals[place as usize].reaches(body, self.eye.rules);
            self.work.signals.extend(self.near.signals.iter().filter(reaches));
        }
    }

    #[inline]
    fn schedule_target(&mut self, Eventful { target, distance_squared, flags, mark }: Eventful) {
        let (world, tick) = (self.world, self.world.tick());
        let (goes_on, saw) = (self.goes_on(), mark.contains(Mark::SAW));
        let record = self.work.records.get(target).filter(|_| goes_on);
        let mut update = record.copied().unwrap_or(Deferred::of(target));
        let lingerer = (goes_on && !saw)
            .then(|| world.past.lingering.of(self.eye.slot)?.get(&target))
            .flatten();
        if let Some(lingerer) = lingerer {
            self.work.returned.insert(target);
            update.owe(tick, world.rules().view.report_moves, lingerer.untold_fields);
        } else if update.enters {
            return self.work.enters.push(update);
        } else if !(goes_on && saw) {
            return self.work.enters.push(Deferred {
                since: tick as u32,
                enters: true,
                ..Deferred::of(target)
            });
        }

        if flags.intersects(Flags::CHILD) && self.eye.properties.has_budget() {
            self.work.told_roots.insert(world.now.root(target));
        }
        if !self.hears() {
            return;
        }
        if flags.intersects(Flags::TOUCHED) {
            update.piled_fields |= world.news.orders.touched.get(&target).copied().unwrap_or(0);
        }
        let is_its_turn = || world.past.rings.period_at(distance_squared) <= world.turn(target);
        let is_flushed = update.piled_fields != 0 && (lingerer.is_some() || is_its_turn());
        let fields = if is_flushed { std::mem::take(&mut update.piled_fields) } else { 0 };
        update.owe(tick, flags.intersects(Flags::DUE), fields);
        if update.is_owed() {
            self.work.updates.push(update);
        } else if update.piled_fields != 0 {
            self.work.deferred.push(Deferred { since: 0, ..update });
        }
        if flags.intersects(Flags::JUMPED) {
            self.work.draft.jumped.push(target);
        }
        self.hear_signals_of(target);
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
