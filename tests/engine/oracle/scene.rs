//! A settled world, in which entities go by their place in the order of ids. A watcher's place is
//! called `w`, and a target's `t`.

use super::{Entity, World, client::Pair};
use ninegrid::Roles;
use std::{collections::BTreeSet, iter::successors, ops::Range};

pub struct Scene<'a> {
    pub world: &'a World,
    pub all: Vec<&'a Entity>,
    pub parents: Vec<Option<usize>>,
    pub roots: Vec<usize>,
    /// Everyone, with each parent before its children.
    pub parents_first: Vec<usize>,
    /// Those that have a parent, in the same order.
    pub children: Vec<usize>,
    pub groups: Vec<Vec<(u64, Roles)>>,
    /// For each root, the highest priority in its family.
    priorities: Vec<u8>,
    ids: Vec<u64>,
}

impl<'a> Scene<'a> {
    pub fn new(world: &'a World) -> Self {
        let all: Vec<_> = world.entities.values().collect();
        let ids: Vec<_> = world.entities.keys().copied().collect();
        let place = |id: u64| ids.binary_search(&id).unwrap();
        let parents: Vec<_> = all.iter().map(|entity| entity.parent.map(place)).collect();
        let roots: Vec<_> = all.iter().map(|entity| place(world.root(entity).id)).collect();
        let mut parents_first: Vec<_> = (0..all.len()).collect();
        parents_first.sort_by_cached_key(|&t| world.lineage(all[t]).count());
        let children = parents_first.iter().copied().filter(|&t| parents[t].is_some()).collect();
        let mut groups = vec![Vec::new(); all.len()];
        for (&(id, group), &roles) in &world.roles {
            groups[place(id)].push((group, roles));
        }
        let mut priorities = vec![0_u8; all.len()];
        for (member, &root) in all.iter().zip(&roots) {
            priorities[root] = priorities[root].max(member.properties.priority);
        }
        Self { world, all, parents, roots, parents_first, children, groups, priorities, ids }
    }

    pub fn everyone(&self) -> Range<usize> {
        0..self.all.len()
    }

    /// The place of a pair's target, unless that has been removed.
    pub fn place_of(&self, pair: &Pair) -> Option<usize> {
        self.ids.binary_search(&pair.id).ok().filter(|&t| self.all[t].life == pair.life)
    }

    pub fn ancestors(&self, t: usize) -> impl Iterator<Item = usize> {
        successors(self.parents[t], |&ancestor| self.parents[ancestor])
    }

    pub fn priority(&self, t: usize) -> u8 {
        self.priorities[self.roots[t]]
    }

    pub fn distance_squared(&self, from: usize, to: usize) -> f32 {
        self.world.setup.distance_squared(self.all[from].point(), self.all[to].point())
    }

    /// For each entity, whether it is among `w`'s targets in `pairs`.
    pub fn targets(&self, w: usize, pairs: &BTreeSet<(u64, u64)>) -> Vec<bool> {
        let mut is_target = vec![false; self.all.len()];
        for (_, target) in pairs.range((self.ids[w], 0)..=(self.ids[w], u64::MAX)) {
            is_target[self.ids.binary_search(target).unwrap()] = true;
        }
        is_target
    }

    pub fn hidden_from(&self, w: usize) -> Vec<bool> {
        let mut hidden = self.targets(w, &self.world.hides);
        for &t in &self.children {
            hidden[t] |= hidden[self.parents[t].unwrap()];
        }
        hidden
    }

    pub fn sees_in(&self, w: usize, group: u64) -> bool {
        self.groups[w].iter().any(|&(own, roles)| own == group && roles.sees)
    }

    /// Whether `t` is seen in a group in which `w` sees.
    pub fn is_shown_by_group(&self, w: usize, t: usize) -> bool {
        self.groups[t].iter().any(|&(group, roles)| roles.seen && self.sees_in(w, group))
    }

    pub fn is_in_audience(&self, w: usize, t: usize) -> bool {
        self.all[t].properties.audience.is_none_or(|group| self.sees_in(w, group))
    }

    pub fn is_on_layers(&self, w: usize, t: usize) -> bool {
        self.all[w].properties.sees & self.all[t].properties.layers != 0
    }

    pub fn is_allowed(&self, w: usize, t: usize) -> bool {
        self.is_on_layers(w, t) && self.is_in_audience(w, t)
    }
}
