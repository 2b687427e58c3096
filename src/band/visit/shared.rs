//! Brings into a visit the shared targets that something has happened to. The rest of what a watcher
//! shares is the same as at the last tick, and needs no look.

use super::{Visit, marks::Single};
use crate::{
    collections::{Bits, prefetch},
    index::{Comparison, Members, Run, Turnover},
    world::{Deferred, Flags, Slot},
};
use std::mem;

#[derive(Default)]
pub(super) struct Workspace {
    comparison: Comparison,
    news: Vec<Slot>,
    /// The targets that the visit has marks of. It is empty between visits.
    marked: Bits,
}

impl Visit<'_> {
    #[inline(always)]
    pub(super) fn add_shared(&mut self) {
        if self.has_shares {
            self.add_cells_and_sources();
        }
    }

    #[inline(never)]
    fn add_cells_and_sources(&mut self) {
        let needs_all = self.needs_whole_sight();
        if self.old_shares.view.is_some() || self.shares.view.is_some() {
            self.add_cells(needs_all);
        }
        self.add_sources(needs_all);
        for &target in self.resends.into_iter().flat_map(|resends| resends.keys()) {
            self.examine(target);
        }
    }

    /// Whether even the shared targets that nothing has happened to may be news.
    fn needs_whole_sight(&self) -> bool {
        let (was, is) = (self.was, self.watcher.properties);
        self.is_refreshed
            || (was.is_told(), was.sees) != (is.is_told(), is.sees)
            || self.watcher.rules.heeds_change_of_wakes(was.wakes, is.wakes)
            || self.world.agenda.relinked.contains(&self.watcher.slot)
    }

    fn add_cells(&mut self, needs_all: bool) {
        let (cells, old, new) =
            (self.scene.cells, self.old_shares.view.clone(), self.shares.view.clone());
        let mut work = mem::take(&mut self.work.cells);
        work.comparison.make(cells, old.as_ref(), new.as_ref(), self.watcher.slot);
        if !needs_all && work.comparison.turnover().len() > 0 {
            self.tell_plain_turnover(&mut work);
        }
        let Turnover { left, entered, .. } = work.comparison.turnover();
        for &target in left.slots().iter().chain(entered.slots()).take(256) {
            prefetch(self.world.now.body(target));
            prefetch(self.world.last().body(target));
        }
        left.slots().iter().for_each(|&target| self.examine(target));
        entered.slots().iter().for_each(|&target| self.examine_entrant(target));
        self.examine_waiting_families();
        match (&old, &new) {
            (Some(_), Some(new)) if needs_all => {
                cells.for_targets(new, |target| self.examine(target))
            }
            (Some(old), Some(new)) if self.world.agenda.has_news && self.hears => {
                cells.find_news(self.world, old, new, &mut work.news);
                work.news.drain(..).for_each(|target| self.add_stayer(target));
            }
            _ => {}
        }
        self.work.cells = work;
    }

    /// A family that waits must enter together, and in its order.
    fn examine_waiting_families(&mut self) {
        for place in 0..self.work.deferred_table.records.len() {
            if let Deferred { target, enters: true, .. } = self.work.deferred_table.records[place]
                && let slot = self.world.now.member(target)
                && self.world.now.body(slot).has(Flags::FAMILY)
            {
                self.examine_entrant(slot);
            }
        }
    }

    /// Takes the targets that nothing but the cells has a say in out of the turnover, as plain events.
    fn tell_plain_turnover(&mut self, Workspace { comparison, marked, .. }: &mut Workspace) {
        let (world, turnover) = (self.world, comparison.turnover());
        let has_signals =
            |run: &Run| run.slots().iter().any(|it| world.news.signals_of.contains_key(it));
        if !self.tells_at_once
            || self.has_budget
            || turnover.may_linger
            || self.watcher.has_hides()
            || self.resends.is_some()
            || self.shares.view.is_none()
            || self.shares.sources.len() + self.old_shares.sources.len() > 0
            || has_signals(&turnover.left)
            || has_signals(&turnover.entered)
        {
            return;
        }
        let known = || {
            let patches = self.work.marks.iter().map(|marks| marks.patch(marks.saw | marks.seen));
            patches.flat_map(|patch| world.now.members(patch)).chain([self.watcher.slot])
        };
        known().for_each(|target| marked.insert(target));
        let plain = &mut self.work.plain;
        let lists: [(&mut Members, _); 2] = [
            (&mut comparison.left.targets, &mut plain.left_cells),
            (&mut comparison.entered.targets, &mut plain.entered_cells),
        ];
        for (targets, plain) in lists {
            for (id, slot) in targets.all().iter() {
                plain.push_if(!marked.contains(slot), id, slot);
            }
            targets.retain(|slot| marked.contains(slot));
        }
        known().for_each(|target| marked.set(target, false));
    }

    fn add_sources(&mut self, needs_all: bool) {
        for source in self.old_shares.sources.clone() {
            if needs_all || !self.shares.sources.contains(&source) {
                self.old_shares.candidates(source).for_each(|target| self.examine(target));
            }
        }
        let shared_lists = mem::take(&mut self.shared_lists);
        for shared_list in &shared_lists {
            let source = shared_list.source;
            if needs_all || !self.old_shares.sources.contains(&source) {
                self.shares.candidates(source).for_each(|target| self.examine(target));
                continue;
            }
            shared_list.changed.iter().for_each(|&target| self.examine(target));
            if self.hears {
                shared_list.news.iter().for_each(|&target| self.add_stayer(target));
            }
        }
        self.shared_lists = shared_lists;
    }

    /// Finds out whether a target was in sight and whether it is, and notes what follows.
    #[inline]
    fn examine(&mut self, target: Slot) {
        let address = self.world.now.body(target).address;
        let (marked, bit) = (self.work.marks.place(address.tile()), address.bit());
        let marks = &mut self.work.marks[marked];
        if marks.seen & bit != 0 {
            return;
        }
        if marks.saw & bit == 0 && self.old_shares.holds(target) {
            marks.saw |= bit;
        }
        if self.shares.holds(target) {
            marks.seen |= bit;
            marks.shared |= bit;
            self.work.singles.push(Single { target, marked: marked as u32 });
        }
    }

    /// No budget holds a parent back whose child the watcher has been told, so new children need a look too.
    #[inline]
    fn examine_entrant(&mut self, target: Slot) {
        self.examine(target);
        if self.has_budget
            && self.world.now.body(target).flags.contains(Flags::PARENT | Flags::CHANGED)
        {
            self.world.now.subtree(target).for_each(|member| self.examine(member));
        }
    }

    /// Adds a target that was shared and still is, hides aside.
    #[inline(always)]
    fn add_stayer(&mut self, target: Slot) {
        if self.watcher.has_hides() {
            return self.examine(target);
        }
        let address = self.world.now.body(target).address;
        let marked = self.work.marks.place(address.tile());
        let marks = &mut self.work.marks[marked];
        let added = if target == self.watcher.slot { 0 } else { marks.open() & address.bit() };
        marks.saw |= added;
        marks.seen |= added;
        marks.shared |= added;
        self.work.singles.push(Single { target, marked: marked as u32 });
    }
}
