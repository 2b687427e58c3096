//! Who is attached to whom. A band that holds one of a family holds them all.

use super::{
    bodies::Bodies,
    body::flag,
    renumbering::{Local, Renumbering},
};
use crate::{
    collections::{
        buffers,
        prefetch::{prefetch, prefetch_lines},
    },
    table::{Kin, Slot},
};
use std::{iter, mem};

const NOBODY: Local = Local::MAX;

/// An entity's place among its parent's children, and the first of its own.
#[derive(Clone, Copy)]
struct Links {
    /// As last heard. The others follow from these as a tick begins.
    parents_slot: Option<Slot>,
    parent: Local,
    previous: Local,
    next: Local,
    first_child: Local,
}

const UNLINKED: Links = Links {
    parents_slot: None,
    parent: NOBODY,
    previous: NOBODY,
    next: NOBODY,
    first_child: NOBODY,
};

#[derive(Default)]
pub(super) struct Families {
    /// By local. Empty until the band has heard of a child.
    links: Vec<Links>,
    /// Families were last numbered from here on.
    first: usize,
    /// Whether any attachment has begun or ended since the last tick.
    pub have_changed: bool,
}

impl Families {
    #[inline]
    pub fn note(&mut self, local: Local, kin: Kin) {
        self.have_changed |= kin.is_new;
        if kin.parent.is_some() || (local as usize) < self.links.len() {
            self.of(local).parents_slot = kin.parent;
        }
    }

    /// Takes in the entities that have changed, and has those who see their parents look again.
    pub fn catch_up(&mut self, bodies: &mut Bodies) {
        for index in 0..if self.links.is_empty() { 0 } else { bodies.recorded().len() } {
            let child = bodies.recorded()[index];
            if bodies[child].has(flag::CHANGED) {
                self.relink(bodies, child).inspect(|&parent| bodies.flag(parent, flag::CHANGED));
            }
        }
    }

    /// After that of `bodies`.
    pub fn renumber(&mut self, bodies: &Bodies, numbers: &Renumbering) {
        let links = mem::take(&mut self.links);
        self.first = bodies.all().partition_point(|body| !body.has(flag::KIN));
        for (child, &old) in (0..).zip(&numbers.olds) {
            if let Some(slot) = links.get(old as usize).and_then(|it| it.parents_slot) {
                self.of(child).parents_slot = Some(slot);
                self.relink(bodies, child);
            }
        }
    }

    /// Gives the parent.
    fn relink(&mut self, bodies: &Bodies, child: Local) -> Option<Local> {
        let parent = self.of(child).parents_slot.and_then(|slot| bodies.find_present(slot));
        self.link(child, parent.unwrap_or(NOBODY));
        parent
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

    /// Fetches what is asked of the families that are numbered next to an entity, if any are.
    #[inline(always)]
    pub fn prefetch_from(&self, bodies: &Bodies, from: Local) {
        if (self.first..self.links.len()).contains(&(from as usize)) {
            prefetch_lines(&self.links, from as usize, 2);
            prefetch(bodies.layers(), from as usize);
            prefetch(bodies.gates(), from as usize);
        }
    }

    #[inline(always)]
    pub fn children_of(&self, parent: Local) -> impl Iterator<Item = Local> {
        let first = self.links.get(parent as usize).and_then(|it| anybody(it.first_child));
        iter::successors(first, move |&child| anybody(self.links[child as usize].next))
    }

    #[inline(always)]
    pub fn parent_of(&self, child: Local) -> Option<Local> {
        anybody(self.links.get(child as usize)?.parent)
    }

    /// An entity, its parent, and so on up to the root.
    #[inline(always)]
    pub fn lineage(&self, local: Local) -> impl Iterator<Item = Local> {
        iter::successors(Some(local), |&child| self.parent_of(child))
    }

    #[inline]
    pub fn root_of(&self, local: Local) -> Local {
        self.lineage(local).last().unwrap_or(local)
    }
}

#[inline(always)]
fn anybody(local: Local) -> Option<Local> {
    (local != NOBODY).then_some(local)
}
