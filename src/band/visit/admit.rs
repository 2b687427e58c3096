//! The steps of a sight other than the view: follows, groups, beacons, what scouts lend, and families.

use super::{Visit, sighted::Mark};
use crate::{
    sight::Source,
    world::{Flags, Role, Slot},
};

impl Visit<'_> {
    /// Puts a target in sight, unless it is there already or is hidden.
    #[inline]
    fn admit(&mut self, target: Slot) {
        if !self.work.marks.has(target, Mark::TAKEN) && self.eye.hidden(target).is_none() {
            self.work.marks.add(target, Mark::TAKEN);
            self.work.sighted.push(
                target,
                self.eye.distance_squared(target),
                self.world.now.body(target).flags,
            );
            self.sees_far = true;
        }
    }

    /// Marks all that is in sight so far as taken.
    pub(super) fn take_all(&mut self) {
        for &target in self.work.sighted.slots() {
            self.work.marks.add(target, Mark::TAKEN);
        }
    }

    #[inline]
    pub(super) fn admit_follows_and_groups(&mut self) {
        let (now, watcher) = (&self.world.now, self.eye.slot);
        if !self.world.is_related(watcher) {
            return;
        }
        now.links.follows.forward.of(watcher).for_each(|target| self.admit(target));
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
        if !(self.work.sighted.any_flags | now.body(watcher).flags).intersects(Flags::FAMILY) {
            return;
        }
        self.take_all();
        if self.work.sighted.any_flags.intersects(Flags::CHILD) {
            self.drop_telltales();
            for place in 0..self.work.sighted.len() {
                now.ancestors(self.work.sighted.slots()[place])
                    .for_each(|ancestor| self.admit(ancestor));
            }
        }
        now.ancestors(watcher).for_each(|ancestor| self.admit(ancestor));
        self.admit_children(watcher);
        let mut place = 0;
        while let Some(flags) = self.work.sighted.flags().get(place) {
            if flags.intersects(Flags::PARENT) {
                self.admit_children(self.work.sighted.slots()[place]);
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
        let work = &mut *self.work;
        let first = work.also_marked.len();
        for place in (0..work.sighted.len()).rev() {
            let target = work.sighted.slots()[place];
            if self.eye.gives_away(target, |ancestor| work.marks.has(ancestor, Mark::TAKEN)) {
                work.sighted.swap_remove(place);
                work.also_marked.push(target);
            }
        }
        for &target in &work.also_marked[first..] {
            work.marks.set(target, work.marks.get(target) - Mark::TAKEN);
        }
    }
}
