//! Brings into a visit the shared targets that something has happened to. The rest of what a watcher
//! shares is the same as at the last tick, and needs no look.

use super::{Visit, marks::Single};
use crate::world::Slot;
use std::mem;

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
        let (was, is) = (self.was, self.eye.properties);
        self.is_refreshed
            || (was.is_told(), was.sees) != (is.is_told(), is.sees)
            || self.eye.rules.heeds_change_of_wakes(was.wakes, is.wakes)
            || self.world.agenda.relinked.contains(&self.eye.slot)
    }

    fn add_cells(&mut self, needs_all: bool) {
        let (cells, old, new) =
            (self.scene.cells, self.old_shares.view.clone(), self.shares.view.clone());
        let mut changes = mem::take(&mut self.work.cell_changes);
        cells.compare(old.as_ref(), new.as_ref(), self.eye.slot, &mut changes);
        for &target in changes.left.slots.iter().chain(&changes.entered.slots) {
            self.examine(target);
        }
        match (&old, &new) {
            (Some(_), Some(new)) if needs_all => {
                cells.for_members(new.space, &new.area, |member| self.examine(member.slot))
            }
            (Some(old), Some(new)) if self.world.agenda.has_news && self.hears => {
                cells.find_news(self.world, old, new, &mut changes.news);
                changes.news.iter().for_each(|&target| self.add_stayer(target));
            }
            _ => {}
        }
        self.work.cell_changes = changes;
    }

    fn add_sources(&mut self, needs_all: bool) {
        for source in self.old_shares.sources.clone() {
            if needs_all || !self.shares.sources.contains(&source) {
                self.old_shares.candidates(source).for_each(|target| self.examine(target));
            }
        }
        let rosters = mem::take(&mut self.rosters);
        for roster in &rosters {
            let source = roster.source;
            if needs_all || !self.old_shares.sources.contains(&source) {
                self.shares.candidates(source).for_each(|target| self.examine(target));
                continue;
            }
            roster.changed.iter().for_each(|&target| self.examine(target));
            if self.hears {
                roster.news.iter().for_each(|&target| self.add_stayer(target));
            }
        }
        self.rosters = rosters;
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

    /// Adds a target that was shared and still is, hides aside.
    #[inline(always)]
    fn add_stayer(&mut self, target: Slot) {
        if self.eye.has_hides() {
            return self.examine(target);
        }
        let address = self.world.now.body(target).address;
        let marked = self.work.marks.place(address.tile());
        let marks = &mut self.work.marks[marked];
        let added = if target == self.eye.slot { 0 } else { marks.open() & address.bit() };
        marks.saw |= added;
        marks.seen |= added;
        marks.shared |= added;
        self.work.singles.push(Single { target, marked: marked as u32 });
    }
}
