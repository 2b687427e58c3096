//! Follows, hides, attachments and the roles in groups.

use super::{
    entities::Entities,
    relation::{Relation, When},
    rows::Slot,
};
use crate::{
    collections::bits::Bits,
    model::{
        GroupId,
        error::{Reason, Rejection},
        limits::{MAX_CHAIN_LEN, MAX_GROUP_MEMBERS, MAX_GROUPS_PER_ENTITY, MAX_HIDES_PER_WATCHER},
        properties::Roles,
    },
};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, iter, ops::Index};

/// The first three tie an entity to a target, and the others to a group.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tie {
    Follows,
    Hides,
    Parent,
    Sees,
    Seen,
    Scouts,
}

impl Tie {
    pub const ALL: [Self; 6] =
        [Self::Follows, Self::Hides, Self::Parent, Self::Sees, Self::Seen, Self::Scouts];
    pub const ROLES: [Self; 3] = [Self::Sees, Self::Seen, Self::Scouts];

    pub fn has_target(self) -> bool {
        !Self::ROLES.contains(&self)
    }
}

/// An entity's place in its family.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Kin {
    pub parent: Option<Slot>,
    /// How many ancestors it has, and had at the last tick.
    pub depth: u8,
    pub old_depth: u8,
    pub has_children: bool,
    /// It has gained or lost a parent or a child since the last tick.
    pub is_new: bool,
}

/// A follow of a removed target stays listed until the tick that reports the removal, so that
/// however many follow it, they don't hold that tick up.
#[derive(Default)]
pub(crate) struct Ties {
    relations: [Relation; Tie::ALL.len()],
    /// Those that have ever had a tie, at either end. It spares the others all look-ups.
    tied: Bits,
    /// Likewise for attachments.
    kindred: Bits,
    new_kin: Bits,
    /// What the bands have yet to hear: whose ties, which groups, and whose families have changed.
    pub unsent_watchers: Bits,
    pub unsent_groups: BTreeSet<GroupId>,
    pub unsent_families: Vec<Slot>,
}

impl Index<Tie> for Ties {
    type Output = Relation;

    fn index(&self, tie: Tie) -> &Relation {
        &self.relations[tie as usize]
    }
}

impl Ties {
    #[inline]
    pub fn has_any(&self, slot: Slot) -> bool {
        self.tied.contains(slot)
    }

    /// Whether there is more than follows.
    pub fn need_lists(&self) -> bool {
        !self.relations[1..].iter().all(Relation::is_unused)
    }

    pub fn set(&mut self, entities: &mut Entities, tie: Tie, slot: Slot, key: u64, holds: bool) {
        let target = key as Slot;
        // Nobody sees itself, so a party's loop needn't leave that pair out.
        if tie.has_target() && target == slot || !self.relations[tie as usize].set(slot, key, holds)
        {
            return;
        }
        self.tied.insert(slot);
        match tie.has_target() {
            true => self.tied.insert(target),
            false => self.unsent_groups.insert(key),
        };
        if !matches!(tie, Tie::Parent | Tie::Seen) {
            self.unsent_watchers.insert(slot);
        }
        match tie {
            Tie::Follows => entities.mark_unsent(target),
            Tie::Hides if self[tie].count_slots(target) <= 1 => self.regroup(Tie::Seen, target),
            Tie::Parent => {
                for relative in [slot, target] {
                    self.kindred.insert(relative);
                    self.new_kin.insert(relative);
                    self.unsent_families.push(relative);
                    self.regroup(Tie::Seen, relative);
                    entities.mark_unsent(relative);
                }
            }
            Tie::Seen => entities.mark_unsent(slot),
            Tie::Hides | Tie::Sees | Tie::Scouts => {}
        }
    }

    /// Makes the groups in which an entity has a role unsent.
    pub fn regroup(&mut self, role: Tie, slot: Slot) {
        self.unsent_groups.extend(self.relations[role as usize].keys_of(slot, When::Now));
    }

    pub(super) fn join(
        &mut self,
        entities: &mut Entities,
        slot: Slot,
        group: GroupId,
        roles: Roles,
    ) -> Result<(), Rejection> {
        let roles = || Tie::ROLES.into_iter().zip([roles.sees, roles.seen, roles.scouts]);
        for (role, _) in
            roles().filter(|&(role, has_it)| has_it && !self[role].contains(slot, group))
        {
            let groups = "groups in which one entity has the same role";
            check_room(self[role].count_keys(slot), MAX_GROUPS_PER_ENTITY, groups)?;
            check_room(
                self[role].count_slots(group),
                MAX_GROUP_MEMBERS,
                "members of one group with the same role",
            )?;
        }
        roles().for_each(|(role, has_it)| self.set(entities, role, slot, group, has_it));
        Ok(())
    }

    pub(super) fn hide(
        &mut self,
        entities: &mut Entities,
        watcher: Slot,
        target: Slot,
    ) -> Result<(), Rejection> {
        if !self[Tie::Hides].contains(watcher, target.into()) {
            check_room(
                self[Tie::Hides].count_keys(watcher),
                MAX_HIDES_PER_WATCHER,
                "targets hidden from one watcher",
            )?;
        }
        self.set(entities, Tie::Hides, watcher, target.into(), true);
        Ok(())
    }

    pub(super) fn attach(
        &mut self,
        entities: &mut Entities,
        child: Slot,
        parent: Slot,
    ) -> Result<(), Rejection> {
        if self.parent(child, When::Now) == Some(parent) {
            return Ok(());
        }
        if self.lineage(parent, When::Now).any(|ancestor| ancestor == child) {
            let [child, parent] = [child, parent].map(|slot| entities.id(slot));
            let message = format_args!("attaching {child} to {parent} would make a circle");
            return Err(Rejection::new(Reason::InvalidValue, message));
        }
        let others = self.lineage(parent, When::Now).count() + self.generations_under(child);
        check_room(others, MAX_CHAIN_LEN, "entities in a chain of attachments")?;
        self.end(entities, Tie::Parent, child);
        self.set(entities, Tie::Parent, child, parent.into(), true);
        Ok(())
    }

    fn generations_under(&self, parent: Slot) -> usize {
        let children = self[Tie::Parent].slots_of(parent, When::Now);
        children.map(|child| 1 + self.generations_under(child)).max().unwrap_or(0)
    }

    /// Ends an entity's ties of one kind.
    pub(super) fn end(&mut self, entities: &mut Entities, tie: Tie, slot: Slot) {
        for key in self[tie].keys_of(slot, When::Now).collect::<Vec<_>>() {
            self.set(entities, tie, slot, key, false);
        }
    }

    pub(super) fn remove(&mut self, entities: &mut Entities, slot: Slot) {
        if !self.has_any(slot) {
            return;
        }
        // Unless it was there at the last tick, its slot is about to serve again.
        let follows_stay = entities.old(slot).is_some();
        for tie in Tie::ALL {
            self.end(entities, tie, slot);
            if tie.has_target() && !(tie == Tie::Follows && follows_stay) {
                for other in self[tie].slots_of(slot, When::Now).collect::<Vec<_>>() {
                    self.set(entities, tie, other, slot.into(), false);
                }
            }
        }
    }

    /// As part of the commit that reports its removal.
    pub(super) fn forget(&mut self, slot: Slot) {
        self.kindred.remove(slot);
        if self.tied.remove(slot) {
            self.relations[Tie::Follows as usize].forget(slot.into());
        }
    }

    pub(super) fn commit(&mut self) {
        self.relations.iter_mut().for_each(Relation::commit);
        self.new_kin.clear();
    }

    #[inline]
    pub fn parent(&self, child: Slot, when: When) -> Option<Slot> {
        self.kindred.contains(child).then(|| self[Tie::Parent].targets_of(child, when).next())?
    }

    /// An entity, its parent, and so on up to the root.
    pub fn lineage(&self, slot: Slot, when: When) -> impl Iterator<Item = Slot> {
        iter::successors(Some(slot), move |&child| self.parent(child, when))
    }

    pub fn depth(&self, slot: Slot, when: When) -> u8 {
        self.lineage(slot, when).count() as u8 - 1
    }

    pub fn root(&self, slot: Slot, when: When) -> Slot {
        self.lineage(slot, when).last().unwrap_or(slot)
    }

    /// An entity's root, and all under that.
    pub fn family(&self, slot: Slot, when: When) -> Vec<Slot> {
        let (mut family, mut done) = (vec![self.root(slot, when)], 0);
        while let Some(&parent) = family.get(done) {
            family.extend(self[Tie::Parent].slots_of(parent, when));
            done += 1;
        }
        family
    }

    #[inline]
    pub fn has_family(&self, slot: Slot) -> bool {
        self.kindred.contains(slot)
            && self[Tie::Parent].count_keys(slot) + self[Tie::Parent].count_slots(slot) > 0
    }

    #[inline]
    pub fn kin(&self, slot: Slot) -> Kin {
        if !self.kindred.contains(slot) {
            return Kin::default();
        }
        Kin {
            parent: self.parent(slot, When::Now),
            depth: self.depth(slot, When::Now),
            old_depth: self.depth(slot, When::LastTick),
            has_children: self[Tie::Parent].count_slots(slot) > 0,
            is_new: self.new_kin.contains(slot),
        }
    }
}

fn check_room(taken: usize, most: usize, what: &str) -> Result<(), Rejection> {
    let message = format_args!("there can be at most {most} {what}");
    if taken < most { Ok(()) } else { Err(Rejection::new(Reason::InvalidValue, message)) }
}
