//! The steps of a sight other than the view: follows, groups, beacons, what scouts lend, and families.

use super::{Visit, marks::Mark, view::Judged};
use crate::{
    sight::Source,
    world::{Flags, Role, Slot},
};

impl Visit<'_> {
    /// Puts a target in sight, unless it is there already or is hidden.
    #[inline(always)]
    fn admit(&mut self, target: Slot) {
        if !self.marks.has(target, Mark::TAKEN) && self.eye.hidden(target).is_none() {
            self.taken_stored +=
                usize::from(self.marks.add(target, Mark::TAKEN).contains(Mark::STORED));
            self.push(self.seen(target));
            self.sees_far = true;
        }
    }

    fn take_sighted(&mut self) {
        for seen in &self.work.sighted {
            self.marks.add(seen.target, Mark::TAKEN);
        }
    }

    /// Marks all that is in sight so far as taken, the held targets too.
    pub(super) fn take_all(&mut self) {
        self.take_sighted();
        self.are_held_marked = true;
        for &Judged { tile, judgement, .. } in &self.work.judged {
            self.marks.set_lanes(tile, judgement.held, Mark::ORDINARY | Mark::TAKEN);
        }
    }

    #[inline]
    pub(super) fn admit_follows_and_groups(&mut self) {
        let (now, watcher) = (&self.world.now, self.eye.slot);
        if !self.world.is_related(watcher) {
            return;
        }
        if let Some(followed) = now.links.follows.forward.get(watcher) {
            followed.iter().for_each(
                #[inline(always)]
                |target| self.admit(target),
            );
        }
        if now.links.groups(Role::Sees).is_empty() {
            return;
        }
        for group in now.links.groups(Role::Sees).of(watcher) {
            if Source::of_group(now, group).is_none() {
                now.links.members(Role::Seen).of(group).for_each(|member| self.admit(member));
            }
        }
        for (source, roster) in self.shares.sources.clone().into_iter().zip(self.rosters.clone()) {
            if let Source::Group(_) = source {
                roster.closed.iter().for_each(|&member| self.admit(member));
            }
        }
    }

    #[inline]
    pub(super) fn admit_beacons(&mut self) {
        if !self.eye.properties.beacons {
            return;
        }
        for beacon in &self.near.beacons {
            let widest = beacon.reach + self.eye.margin;
            if self.eye.point.distance_squared(beacon.point, self.eye.measure()) <= widest * widest
                && self.eye.sees_beacon(beacon.slot, self.saw(beacon.slot))
            {
                self.admit(beacon.slot);
            }
        }
        if let Some(Source::Beacons(_)) = self.shares.sources.first() {
            for &beacon in &self.rosters[0].clone().closed {
                if self.eye.sees_beacon(beacon, false) {
                    self.admit(beacon);
                }
            }
        }
    }

    /// Admits what scouts lend and the watcher doesn't share.
    #[inline]
    pub(super) fn admit_loans(&mut self) {
        if self.rosters.iter().all(|roster| roster.closed_loans.is_empty()) {
            return;
        }
        self.take_all();
        for roster in self.rosters.clone() {
            for &target in &roster.closed_loans {
                if self.eye.is_in_audience(target) {
                    self.admit(target);
                }
            }
        }
    }

    #[inline]
    pub(super) fn admit_families(&mut self) {
        let (now, watcher) = (&self.world.now, self.eye.slot);
        if !(self.any_flags | now.body(watcher).flags).intersects(Flags::FAMILY) {
            return;
        }
        // No member of a family is held.
        self.take_sighted();
        if self.any_flags.intersects(Flags::CHILD) {
            self.drop_telltales();
            for place in 0..self.work.sighted.len() {
                now.ancestors(self.work.sighted[place].target)
                    .for_each(|ancestor| self.admit(ancestor));
            }
        }
        now.ancestors(watcher).for_each(|ancestor| self.admit(ancestor));
        self.admit_children(watcher);
        let mut place = 0;
        while let Some(&seen) = self.work.sighted.get(place) {
            if seen.flags.intersects(Flags::PARENT) {
                self.admit_children(seen.target);
            }
            place += 1;
        }
    }

    #[inline]
    fn admit_children(&mut self, parent: Slot) {
        for child in self.world.now.children(parent) {
            if self.eye.allows(child) {
                self.admit(child);
            }
        }
    }

    /// Leaves out again each child that would give an ancestor away.
    fn drop_telltales(&mut self) {
        let (work, marks) = (&mut *self.work, &mut self.marks);
        let first = work.also_marked.len();
        for place in (0..work.sighted.len()).rev() {
            let target = work.sighted[place].target;
            if self.eye.gives_away(target, |ancestor| marks.has(ancestor, Mark::TAKEN)) {
                work.sighted.swap_remove(place);
                work.also_marked.push(target);
            }
        }
        for &target in &work.also_marked[first..] {
            marks.set(target, marks.get(target) - Mark::TAKEN);
        }
    }
}
