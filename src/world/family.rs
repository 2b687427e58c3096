//! Families: who is attached to whom.

use super::{
    body::{Flags, NOBODY, Slot},
    kin::{Kin, somebody},
    state::State,
};
use crate::collections::Values;
use std::iter::successors;

impl State {
    #[inline]
    pub fn parent(&self, slot: Slot) -> Option<Slot> {
        self.kin[slot as usize].parent()
    }

    /// Its parent, that one's parent, and so on.
    #[inline]
    pub fn ancestors(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        let parent = self.body(slot).has(Flags::CHILD).then(|| self.kin[slot as usize].parent);
        successors(parent, |&ancestor| self.parent(ancestor))
    }

    /// An entity if it is among some, or else the nearest of its ancestors that is.
    #[inline]
    pub fn first_among(&self, among: &Values<Slot>, slot: Slot) -> Option<Slot> {
        [slot].into_iter().chain(self.ancestors(slot)).find(|&slot| among.contains(slot))
    }

    #[inline]
    pub fn root(&self, slot: Slot) -> Slot {
        self.ancestors(slot).last().unwrap_or(slot)
    }

    #[inline]
    pub fn children(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        let first = somebody(self.kin[slot as usize].first_child);
        successors(first, |&child| somebody(self.kin[child as usize].next_sibling))
    }

    /// An entity and all that is attached under it, each parent before its children.
    #[inline]
    pub fn subtree(&self, top: Slot) -> impl Iterator<Item = Slot> {
        successors(Some(top), move |&member| {
            if self.body(member).has(Flags::PARENT) {
                return self.children(member).next();
            }
            let below_top = successors(Some(member), |&slot| self.parent(slot));
            below_top
                .take_while(|&slot| slot != top)
                .find_map(|slot| somebody(self.kin[slot as usize].next_sibling))
        })
    }

    /// The whole family of an entity, from its root down.
    #[inline]
    pub fn family(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        self.subtree(self.root(slot))
    }

    /// The priority of an entity's family.
    #[inline]
    pub fn priority(&self, slot: Slot) -> u8 {
        if self.body(slot).has(Flags::WEIGHTED) {
            self.kin[slot as usize].heritage.priority
        } else {
            0
        }
    }

    /// Takes a child from its parent and gives it to another, or to none. Gives the other entities
    /// whose [`Kin`] has changed.
    pub(super) fn set_parent(
        &mut self,
        child: Slot,
        parent: Option<Slot>,
    ) -> impl Iterator<Item = Slot> + use<> {
        let old = self.kin[child as usize];
        match (somebody(old.previous_sibling), somebody(old.parent)) {
            (Some(previous), _) => self.kin[previous as usize].next_sibling = old.next_sibling,
            (None, Some(parent)) => self.kin[parent as usize].first_child = old.next_sibling,
            (None, None) => {}
        }
        if let Some(next) = somebody(old.next_sibling) {
            self.kin[next as usize].previous_sibling = old.previous_sibling;
        }
        let mut next_sibling = NOBODY;
        if let Some(parent) = parent {
            next_sibling = std::mem::replace(&mut self.kin[parent as usize].first_child, child);
        }
        if let Some(next) = somebody(next_sibling) {
            self.kin[next as usize].previous_sibling = child;
        }
        let parent = parent.unwrap_or(NOBODY);
        self.kin[child as usize] = Kin { parent, next_sibling, previous_sibling: NOBODY, ..old };
        [old.parent, old.previous_sibling, old.next_sibling, parent, next_sibling]
            .into_iter()
            .filter_map(somebody)
    }
}
