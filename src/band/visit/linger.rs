//! What becomes of the targets that a watcher was told and that are out of its sight.

use super::Visit;
use crate::{
    band::output::Output,
    collections::{Map, Set},
    model::{limits::DEFERRED_PAIR_WEIGHT, properties::Linger},
    world::{Address, Flags, LingerEdit, Lingerer, Slot},
};
use std::{cmp::Reverse, mem};

impl Visit<'_> {
    #[inline]
    pub(super) fn leave_or_linger(&mut self, out: &mut Output) {
        let kept = self.world.past.lingering.of(self.watcher.slot);
        if !self.was.is_told() || self.goes_on && self.work.lost.is_empty() && kept.is_none() {
            return;
        }
        let mut leaving = mem::take(&mut self.work.leaving);
        leaving.clear();
        leaving.extend(&self.work.lost);
        if !self.goes_on {
            let stayers = self.work.eventful.iter().filter(|entry| entry.saw);
            leaving.extend(stayers.map(|entry| entry.target));
        }
        leaving.retain(|&target| {
            self.work.deferred_table.get(target).is_none_or(|record| !record.enters)
        });
        let may_linger = |&target: &Address| {
            self.looks().at(target).flags.intersects(Flags::RULED | Flags::FAMILY)
        };
        if kept.is_some() || self.goes_on && leaving.iter().any(may_linger) {
            self.sort_out_lingerers(&mut leaving, kept, out);
        }
        self.draft_leaves(&mut leaving);
        self.work.leaving = leaving;
    }

    /// Takes those that begin to linger out of `leaving`, and puts those that cease to in.
    fn sort_out_lingerers(
        &mut self,
        leaving: &mut Vec<Address>,
        kept: Option<&Map<Slot, Lingerer>>,
        out: &mut Output,
    ) {
        let (world, watcher) = (self.world, self.watcher.slot);
        let lost: Set<_> = leaving
            .iter()
            .map(|&target| world.now.member(target))
            .filter(|&target| world.now.body(target).has(Flags::PARENT))
            .collect();
        let mut edit = |target, old: Option<&Lingerer>, lingerer: Option<Lingerer>| {
            if old.copied() != lingerer {
                let growth = (i64::from(lingerer.is_some()) - i64::from(old.is_some()))
                    * DEFERRED_PAIR_WEIGHT as i64;
                out.edits.lingering.push(LingerEdit { watcher, target, lingerer });
                out.edits.growth += growth;
            }
            lingerer.is_some()
        };
        leaving.retain(|&address| {
            let target = world.now.member(address);
            !edit(target, None, self.lingerer(target, None, kept, &lost))
        });
        let Some(all) = kept else { return };
        for target in self.lingerers_to_check(all) {
            let Some(old) = all.get(&target) else { continue };
            if self.work.returned.contains(&target) {
                edit(target, Some(old), None);
            } else if !edit(target, Some(old), self.lingerer(target, Some(old), kept, &lost)) {
                leaving.push(world.now.body(target).address);
            }
        }
    }

    /// The lingering targets that something may have happened to, once each.
    fn lingerers_to_check(&self, kept: &Map<Slot, Lingerer>) -> Vec<Slot> {
        let (agenda, watcher, was, is) =
            (&self.world.agenda, self.watcher.slot, self.was, self.watcher.properties);
        if !self.goes_on
            || (was.space, was.sees, was.moves) != (is.space, is.sees, is.moves)
            || agenda.relinked.contains(&watcher)
        {
            return kept.keys().copied().collect();
        }
        let resent = self.resends.into_iter().flat_map(|resends| resends.keys().copied());
        let returned = self.work.returned.iter().flat_map(|&target| self.world.now.subtree(target));
        let mut targets: Vec<_> = agenda
            .lingerers
            .get(&watcher)
            .into_iter()
            .flatten()
            .copied()
            .chain(resent)
            .chain(returned)
            .collect();
        targets.sort_unstable();
        targets.dedup();
        targets
    }

    /// How a target that was told and is out of sight lingers, if it does. `old` is how it did at the
    /// last tick, and `lost` has the parents that have just gone out of sight.
    fn lingerer(
        &self,
        target: Slot,
        old: Option<&Lingerer>,
        kept: Option<&Map<Slot, Lingerer>>,
        lost: &Set<Slot>,
    ) -> Option<Lingerer> {
        let (world, now, tick) = (self.world, &self.world.now, self.world.tick());
        let may_stay = self.goes_on
            && self.was.space == self.watcher.properties.space
            && world.last().body(target).space == now.body(target).space
            && self.watcher.allows(target)
            && self.watcher.hidden(target).is_none();
        if !may_stay {
            return None;
        }
        let since = old.map_or(tick, |old| old.since);
        let deadline = match (now.parent(target), now.properties(target).linger) {
            (Some(parent), _) => {
                let of_parent = kept
                    .and_then(|kept| kept.get(&parent))
                    .filter(|_| !self.work.returned.contains(&parent));
                (of_parent.is_some() || lost.contains(&parent)).then_some(())?;
                self.lingerer(parent, of_parent, kept, lost)?;
                None
            }
            (None, Linger::Ticks(ticks)) => {
                Some(Some(since + u64::from(ticks)).filter(|&deadline| deadline > tick)?)
            }
            (None, Linger::Forever) => None,
        };
        let untold_fields = old.map_or(0, |old| old.untold_fields)
            | self
                .work
                .deferred_table
                .get(now.body(target).address)
                .map_or(0, |record| record.owed_fields | record.piled_fields)
            | self.resent(target).unwrap_or(0)
            | world.news.fields(target);
        Some(Lingerer {
            since,
            deadline,
            untold_fields: if self.hears { untold_fields } else { 0 },
        })
    }

    fn draft_leaves(&mut self, leaving: &mut [Address]) {
        let (world, looks) = (self.world, self.looks());
        // A target that is in no family now, and unchanged, was in none at the last tick.
        if leaving
            .iter()
            .any(|&target| looks.at(target).flags.intersects(Flags::CHILD | Flags::CHANGED))
        {
            leaving.sort_unstable_by_key(|&it| {
                Reverse(world.last().ancestors(world.now.member(it)).count())
            });
        }
        self.work.draft.left.extend(leaving.iter().map(|&target| looks.at(target).id));
        let removed_sources = &world.news.orders.hidden_when_removed;
        if !removed_sources.is_empty() && self.goes_on {
            for target in leaving.iter().map(|&address| world.now.member(address)) {
                if removed_sources
                    .get(&target)
                    .is_some_and(|hiders| !hiders.contains(&self.watcher.slot))
                {
                    self.hear_signals_of(target);
                }
            }
        }
    }
}
