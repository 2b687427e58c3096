//! Brings into a visit the shared targets that something has happened to. The rest of what a watcher
//! shares is the same as at the last tick, and needs no look.

use super::{Visit, marks::Mark};
use crate::world::Slot;
use std::mem;

impl Visit<'_> {
    #[inline]
    pub(super) fn add_shared(&mut self) {
        if !(self.old_shares.is_empty() && self.shares.is_empty()) {
            self.take_all();
            let needs_all = self.needs_whole_sight();
            self.add_cells(needs_all);
            self.add_sources(needs_all);
            for &target in self.resends.into_iter().flat_map(|resends| resends.keys()) {
                self.examine(target);
            }
            self.measure_from_nearest_eye();
        }
    }

    /// Whether even the shared targets that nothing has happened to may be news.
    fn needs_whole_sight(&self) -> bool {
        let (was, is) = (self.was, self.eye.properties);
        self.is_refreshed
            || (was.is_told(), was.wakes, was.sees) != (is.is_told(), is.wakes, is.sees)
            || self.world.agenda.relinked.contains(&self.eye.slot)
    }

    fn add_cells(&mut self, needs_all: bool) {
        let (cells, old, new) =
            (self.scene.cells, self.old_shares.view.clone(), self.shares.view.clone());
        let mut changes = mem::take(&mut self.work.cell_changes);
        cells.compare(old.as_ref(), new.as_ref(), &mut changes);
        for member in changes.left.iter().chain(&changes.entered) {
            self.examine(member.slot);
        }
        match (&old, &new) {
            (Some(_), Some(new)) if needs_all => {
                cells.for_members(new.space, &new.area, |member| self.examine(member.slot))
            }
            (Some(old), Some(new)) if self.world.agenda.has_news && self.hears() => {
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
        for (source, roster) in self.shares.sources.clone().into_iter().zip(self.rosters.clone()) {
            if needs_all || !self.old_shares.sources.contains(&source) {
                self.shares.candidates(source).for_each(|target| self.examine(target));
                continue;
            }
            roster.changed.iter().for_each(|&target| self.examine(target));
            if self.hears() {
                roster.news.iter().for_each(|&target| self.add_stayer(target));
            }
        }
    }

    /// Finds out whether a target was in sight and whether it is, and notes what follows.
    #[inline]
    fn examine(&mut self, target: Slot) {
        let mark = self.marks.get(target);
        if mark.intersects(Mark::TAKEN) {
            return;
        }
        let saw = self.saw(target);
        if self.shares.holds(target) {
            self.add(target, saw);
        } else if saw && !mark.intersects(Mark::STORED) {
            self.marks.add(target, Mark::TAKEN);
            self.work.also_marked.push(target);
            self.work.newly_unshared.push(target);
        }
    }

    /// Adds a target that was shared and still is, hides aside.
    #[inline(always)]
    fn add_stayer(&mut self, target: Slot) {
        if self.eye.has_hides() {
            self.examine(target);
        } else if !self.marks.has(target, Mark::TAKEN) {
            self.add(target, true);
        }
    }

    #[inline(always)]
    fn add(&mut self, target: Slot, saw: bool) {
        let mut mark = self.marks.get(target) | Mark::TAKEN | Mark::SHARED;
        mark.set(Mark::SAW, saw);
        if mark.intersects(Mark::STORED) {
            mark |= Mark::EVENTFUL;
        }
        self.marks.set(target, mark);
        self.push(self.seen(target));
    }

    fn measure_from_nearest_eye(&mut self) {
        if !self.world.now.loans.is_empty() && self.world.past.rings.thin_out() {
            let (now, sources) = (&self.world.now, &self.shares.sources);
            for seen in &mut self.work.sighted {
                seen.distance_squared =
                    now.nearest_eye(sources, seen.target, seen.distance_squared);
            }
        }
    }
}
