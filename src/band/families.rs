//! Who is attached to whom. A band that holds one of a family holds them all.

use super::{
    bodies::Bodies,
    body::flag,
    renumbering::{Local, Renumbering},
};
use crate::{
    collections::buffers,
    table::{Kin, Slot},
};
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
    /// The children, present or past, that have been heard of since [`Self::catch_up`], with their parents.
    news: Vec<(Local, Option<Slot>)>,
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
        if (local as usize) < self.links.len() {
            self.news.push((local, kin.parent));
        }
    }

    /// Takes in the entities that have changed, and has those who see their parents look again.
    pub fn catch_up(&mut self, bodies: &mut Bodies) {
        let mut news = mem::take(&mut self.news);
        for &(child, parent) in news.iter().filter(|it| bodies[it.0].has(flag::CHANGED)) {
            self.link(child, parent.and_then(|it| bodies.find_present(it)).unwrap_or(NOBODY));
        }
        buffers::recycle(&mut news);
        self.news = news;
        for index in 0..if self.links.is_empty() { 0 } else { bodies.recorded().len() } {
            let child = bodies.recorded()[index];
            if bodies[child].has(flag::CHANGED) {
                self.parent_of(child).inspect(|&parent| bodies.flag(parent, flag::CHANGED));
            }
        }
    }

    pub fn renumbered(&self, numbers: &Renumbering) -> Self {
        let mut families = Self::default();
        for (child, &old) in (0..).zip(&numbers.olds) {
            self.parent_of(old).inspect(|&parent| families.link(child, numbers.of(parent)));
        }
        families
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
