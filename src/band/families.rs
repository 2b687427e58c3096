//! Who is attached to whom. A band that holds one of a family holds them all.

use super::{bodies::Bodies, body::flag, renumbering::Local};
use crate::{collections::buffers, table::Kin};
use std::{iter, mem};

const NOBODY: Local = Local::MAX;

/// An entity's place among its parent's children, and the first of its own.
#[derive(Clone, Copy)]
struct Links {
    parent: Local,
    previous: Local,
    next: Local,
    first_child: Local,
}

const UNLINKED: Links =
    Links { parent: NOBODY, previous: NOBODY, next: NOBODY, first_child: NOBODY };

#[derive(Default)]
pub(super) struct Families {
    /// By local. Empty until the band has heard of a child.
    links: Vec<Links>,
    /// Whether any attachment has begun or ended since the last tick.
    pub have_changed: bool,
}

impl Families {
    #[inline]
    pub fn note(&mut self, local: Local, kin: Kin) {
        self.have_changed |= kin.is_new;
        if kin.parent.is_some() {
            self.of(local);
        }
    }

    /// Takes in the entities that have changed, and has those who see their parents look again.
    pub fn catch_up(&mut self, bodies: &mut Bodies) {
        for index in 0..if self.links.is_empty() { 0 } else { bodies.recorded().len() } {
            let child = bodies.recorded()[index];
            if bodies[child].has(flag::CHANGED) {
                let parent = parent_of(bodies, child);
                self.link(child, parent.unwrap_or(NOBODY));
                parent.inspect(|&parent| bodies.flag(parent, flag::CHANGED));
            }
        }
    }

    pub fn renumber(&mut self, bodies: &Bodies) {
        if !mem::take(&mut self.links).is_empty() {
            for child in 0..bodies.all().len() as Local {
                parent_of(bodies, child).inspect(|&parent| self.link(child, parent));
            }
        }
    }

    fn of(&mut self, local: Local) -> &mut Links {
        buffers::entry(&mut self.links, local as usize, UNLINKED)
    }

    fn link(&mut self, child: Local, parent: Local) {
        let old = *self.of(child);
        if old.parent == parent {
            return;
        }
        if old.previous != NOBODY {
            self.of(old.previous).next = old.next;
        } else if old.parent != NOBODY {
            self.of(old.parent).first_child = old.next;
        }
        if old.next != NOBODY {
            self.of(old.next).previous = old.previous;
        }
        let next = match parent {
            NOBODY => NOBODY,
            _ => mem::replace(&mut self.of(parent).first_child, child),
        };
        if next != NOBODY {
            self.of(next).previous = child;
        }
        *self.of(child) = Links { parent, previous: NOBODY, next, ..old };
    }

    /// Replaces some entities with all the members of their families.
    #[inline]
    pub fn widen(&self, bodies: &Bodies, members: &mut Vec<Local>) {
        members.iter_mut().for_each(|member| *member = root_of(bodies, *member));
        members.sort_unstable();
        members.dedup();
        let mut done = 0;
        while let Some(&parent) = members.get(done) {
            self.children_of(parent).for_each(|child| members.push(child));
            done += 1;
        }
    }

    #[inline(always)]
    pub fn children_of(&self, parent: Local) -> impl Iterator<Item = Local> {
        let anybody = |local: Local| (local != NOBODY).then_some(local);
        let first = self.links.get(parent as usize).and_then(|it| anybody(it.first_child));
        iter::successors(first, move |&child| anybody(self.links[child as usize].next))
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
