//! Who is attached to whom. A band that holds one of a family holds them all.

use super::{bodies::Bodies, body::flag, protocol::Record, renumbering::Local};
use crate::{
    collections::buffers::Map,
    table::{Children, Slot},
};
use std::{iter, slice};

#[derive(Default)]
pub(super) struct Families {
    children: Map<Slot, Vec<Slot>>,
    /// Whether any attachment has begun or ended since the last tick.
    pub have_changed: bool,
}

impl Families {
    /// Before `bodies` hears of the record.
    #[inline]
    pub fn record(&mut self, bodies: &Bodies, &Record { slot, new, kin, .. }: &Record) {
        self.have_changed |= kin.is_new;
        if self.children.is_empty() && kin.parent.is_none() {
            return;
        }
        let before = bodies.find_present(slot).and_then(|local| bodies.detail(local).kin.parent);
        let after = new.and(kin.parent);
        if before == after {
            return;
        }
        if let Some((parent, children)) =
            before.and_then(|it| Some((it, self.children.get_mut(&it)?)))
        {
            children.retain(|&child| child != slot);
            if children.is_empty() {
                self.children.remove(&parent);
            }
        }
        after.into_iter().for_each(|parent| self.children.entry(parent).or_default().push(slot));
    }

    /// Has those who see a parent look again at a child that has changed.
    pub fn alert_parents(&self, bodies: &mut Bodies) {
        for index in 0..if self.children.is_empty() { 0 } else { bodies.recorded().len() } {
            let child = bodies.recorded()[index];
            if let Some(parent) =
                parent_of(bodies, child).filter(|_| bodies[child].has(flag::CHANGED))
            {
                bodies.flag(parent, flag::CHANGED);
            }
        }
    }

    /// Replaces some entities with all the members of their families.
    pub fn widen(&self, bodies: &Bodies, members: &mut Vec<Local>) {
        members.iter_mut().for_each(|member| *member = root_of(bodies, *member));
        members.sort_unstable();
        members.dedup();
        let mut done = 0;
        while let Some(&parent) = members.get(done) {
            self.children_of(bodies, parent).for_each(|child| members.push(child));
            done += 1;
        }
    }

    #[inline]
    pub fn children_of<'a>(
        &'a self,
        bodies: &'a Bodies,
        parent: Local,
    ) -> impl Iterator<Item = Local> {
        let children = match &bodies.detail(parent).kin.children {
            Children::None => &[],
            Children::Only(child) => slice::from_ref(child),
            Children::Many => self.children.get(&bodies[parent].slot).map_or(&[][..], |it| it),
        };
        children.iter().filter_map(|&child| bodies.find_present(child))
    }
}

#[inline(always)]
pub(super) fn parent_of(bodies: &Bodies, child: Local) -> Option<Local> {
    let slot = bodies[child].has(flag::RULED).then(|| bodies.detail(child).kin.parent)??;
    bodies.find_present(slot)
}

/// An entity, its parent, and so on up to the root.
#[inline(always)]
pub(super) fn lineage(bodies: &Bodies, local: Local) -> impl Iterator<Item = Local> {
    iter::successors(Some(local), |&child| parent_of(bodies, child))
}

#[inline]
pub(super) fn root_of(bodies: &Bodies, local: Local) -> Local {
    lineage(bodies, local).last().unwrap_or(local)
}
