//! The steps of a sight that go target by target: follows, groups, the world's beacons, what scouts lend,
//! and families.

use super::{Visit, marks::Single};
use crate::{
    sight::Source,
    world::{Flags, Patch, Role, Slot},
};
use fearless_simd::Simd;

/// A parent with more children than this has them admitted a tile at a time.
const FEW_CHILDREN: usize = 4;

impl Visit<'_> {
    /// Puts a target in sight, unless it is there already or is hidden.
    #[inline(always)]
    fn admit(&mut self, target: Slot) {
        if target == self.watcher.slot
            || self.watcher.has_hides() && self.watcher.hidden(target).is_some()
        {
            return;
        }
        let body = self.world.now.body(target);
        let marked = self.work.marks.place(body.address.tile());
        let marks = &mut self.work.marks[marked];
        if marks.open() & body.address.bit() != 0 {
            marks.seen |= body.address.bit();
            self.work.singles.push(Single { target, marked: marked as u32 });
            self.sees_far = true;
            if body.has(Flags::FAMILY) {
                self.work.relatives.push(target);
            }
        }
    }

    #[inline(always)]
    pub(super) fn admit_from_afar(&mut self) {
        match self.copy.map(|index| index.follows(self.address.lane())) {
            Some(Some(followed)) => self.admit_follows_and_groups(followed.iter().copied()),
            None if self.world.is_related(self.watcher.slot) => {
                self.admit_follows_and_groups(
                    self.world.now.links.follows.forward.of(self.watcher.slot),
                );
            }
            _ => {}
        }
        if self.has_shares
            && let Some(Source::Beacons(_)) = self.shares.sources.first()
            && !self.shared_lists[0].closed.is_empty()
        {
            self.admit_world_beacons();
        }
    }

    #[inline(never)]
    fn admit_follows_and_groups(&mut self, followed: impl Iterator<Item = Slot>) {
        let (now, watcher) = (&self.world.now, self.watcher.slot);
        // Whatever it is linked to may have news, wherever that is.
        self.sees_far = true;
        for target in followed {
            self.admit(target);
        }
        if now.links.groups(Role::Sees).is_empty() {
            return;
        }
        for group in now.links.groups(Role::Sees).of(watcher) {
            if Source::of_group(now, group).is_none() {
                now.links.members(Role::Seen).of(group).for_each(|member| self.admit(member));
            }
        }
        for shared_list in self.shared_lists.clone() {
            if let Source::Group(_) = shared_list.source {
                shared_list.closed.iter().for_each(|&member| self.admit(member));
            }
        }
    }

    /// Admits those that the watcher doesn't share.
    #[inline(never)]
    fn admit_world_beacons(&mut self) {
        for &beacon in &self.shared_lists[0].clone().closed {
            if self.watcher.sees_beacon(beacon, false) {
                self.admit(beacon);
            }
        }
    }

    /// Admits what scouts lend and the watcher doesn't share.
    #[inline(always)]
    pub(super) fn admit_loans(&mut self) {
        if self.has_shares
            && self.shared_lists.iter().any(|shared_list| !shared_list.closed_loans.is_empty())
        {
            self.admit_closed_loans();
        }
    }

    #[inline(never)]
    fn admit_closed_loans(&mut self) {
        for shared_list in self.shared_lists.clone() {
            for &target in &shared_list.closed_loans {
                if self.watcher.is_in_audience(target) {
                    self.admit(target);
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn admit_families<S: Simd>(&mut self, simd: S) {
        if self.near.has_parents {
            self.admit_broods(simd);
        }
        if !self.work.relatives.is_empty() || self.flags.intersects(Flags::FAMILY) {
            self.admit_relatives();
        }
    }

    #[inline(never)]
    fn admit_relatives(&mut self) {
        let (now, watcher) = (&self.world.now, self.watcher.slot);
        if self.work.relatives.iter().any(|&target| now.body(target).has(Flags::CHILD)) {
            self.drop_telltales();
            for place in 0..self.work.relatives.len() {
                now.ancestors(self.work.relatives[place]).for_each(|ancestor| self.admit(ancestor));
            }
        }
        now.ancestors(watcher).for_each(|ancestor| self.admit(ancestor));
        self.admit_children(watcher);
        while let Some(relative) = self.work.relatives.pop() {
            self.admit_children(relative);
        }
    }

    #[inline(always)]
    fn admit_children(&mut self, parent: Slot) {
        for (count, child) in self.world.now.children(parent).enumerate() {
            if count == FEW_CHILDREN && !self.watcher.has_hides() {
                return self.admit_large_brood(parent);
            }
            self.admit_if_allowed(child);
        }
    }

    #[inline(always)]
    fn admit_if_allowed(&mut self, child: Slot) {
        if self.watcher.allows(child) {
            self.admit(child);
        }
    }

    #[inline(never)]
    fn admit_large_brood(&mut self, parent: Slot) {
        let brood = self.work.broods.get(self.world, parent, self.watcher.properties.sees);
        brood.others.iter().for_each(|&child| self.admit_if_allowed(child));
        brood.eventful.iter().for_each(|&child| self.admit(child));
        for &Patch { tile, lanes } in &brood.patches {
            let marked = self.work.marks.place(tile);
            self.work.marks[marked].seen |= lanes & self.others(tile);
        }
        self.sees_far = true;
    }

    /// Leaves out again each child that would give an ancestor away.
    fn drop_telltales(&mut self) {
        let (now, marks) = (&self.world.now, &self.work.marks);
        let is_telltale = |target: &mut Slot| {
            self.watcher.gives_away(*target, |ancestor| marks.is_seen(now.body(ancestor).address))
        };
        for target in self.work.relatives.extract_if(.., is_telltale).collect::<Vec<_>>() {
            let address = now.body(target).address;
            self.work.marks.around(address).seen &= !address.bit();
        }
    }
}
