//! What each watcher sees. Entities go by their place in the order of ids.

use super::{Entity, LastTick, World, setup::steps};
use ninegrid::{Beacon, Because, Roles, View};
use std::collections::BTreeSet;

/// Every entity and its sight, both by rising id.
pub fn of_everyone<'a>(world: &'a World, last: &LastTick) -> Vec<(&'a Entity, Vec<&'a Entity>)> {
    let scene = Scene::new(world);
    let own: Vec<_> = scene.everyone().map(|w| scene.own_sight(w, last)).collect();
    let sight = |w| scene.whole_sight(w, &own).into_iter().map(|t| scene.all[t]).collect();
    scene.everyone().map(|w| (scene.all[w], sight(w))).collect()
}

/// For every entity by rising id, why `watcher` saw it or didn't at `tick`, which was made of `world`
/// and came after `before`.
pub fn why(world: &World, before: &LastTick, tick: &LastTick, watcher: u64) -> Vec<Because> {
    let scene = Scene::new(world);
    let w = scene.place(watcher).unwrap();
    let (own, eye) = (scene.own_rules(w, before), scene.all[w].properties);
    let lent: BTreeSet<_> = scene.scouts_of(w).flat_map(|it| scene.own_sight(it, before)).collect();
    let because = |t: usize| {
        let sighted = tick.sights[&watcher].iter().find(|it| it.id == scene.all[t].id);
        match (own[t], sighted) {
            _ if t == w => Because::Itself,
            _ if eye.view == View::None => Because::NoView,
            _ if eye.silent => Because::Silent,
            (_, Some(sighted)) if !sighted.is_told() => Because::Budget,
            (Because::Follow | Because::Group | Because::Beacon | Because::View, _) | (_, None) => {
                own[t]
            }
            _ if lent.contains(&t) && scene.is_in_audience(w, t) => Because::Scout,
            _ => Because::Family,
        }
    };
    scene.everyone().map(because).collect()
}

struct Scene<'a> {
    world: &'a World,
    all: Vec<&'a Entity>,
    parents: Vec<Option<usize>>,
    /// Those that have a parent, each after that parent.
    children: Vec<usize>,
    groups: Vec<Vec<(u64, Roles)>>,
}

impl<'a> Scene<'a> {
    fn new(world: &'a World) -> Self {
        let all: Vec<_> = world.entities.values().collect();
        let place = |id| all.binary_search_by_key(&id, |it| it.id).unwrap();
        let parents: Vec<_> = all.iter().map(|it| it.parent.map(place)).collect();
        let mut children: Vec<_> = (0..all.len()).filter(|&t| parents[t].is_some()).collect();
        children.sort_by_cached_key(|&t| world.lineage(all[t]).count());
        let mut groups = vec![Vec::new(); all.len()];
        for (&(id, group), &roles) in &world.roles {
            groups[place(id)].push((group, roles));
        }
        Self { world, all, parents, children, groups }
    }

    fn everyone(&self) -> std::ops::Range<usize> {
        0..self.all.len()
    }

    fn place(&self, id: u64) -> Option<usize> {
        self.all.binary_search_by_key(&id, |it| it.id).ok()
    }

    /// For each entity, whether it is among `w`'s targets in `pairs`.
    fn targets(&self, w: usize, pairs: &BTreeSet<(u64, u64)>) -> Vec<bool> {
        let (id, mut is_target) = (self.all[w].id, vec![false; self.all.len()]);
        for &(_, target) in pairs.range((id, 0)..=(id, u64::MAX)) {
            is_target[self.place(target).unwrap()] = true;
        }
        is_target
    }

    fn hidden_from(&self, w: usize) -> Vec<bool> {
        let mut hidden = self.targets(w, &self.world.hides);
        for &t in &self.children {
            hidden[t] |= hidden[self.parents[t].unwrap()];
        }
        hidden
    }

    fn seen_before(&self, w: usize, last: &LastTick) -> Vec<bool> {
        let mut saw = vec![false; self.all.len()];
        for old in last.sight_of(self.all[w]) {
            self.place(old.id).inspect(|&t| saw[t] = self.all[t].life == old.life);
        }
        saw
    }

    fn sees_in(&self, w: usize, group: u64) -> bool {
        self.groups[w].iter().any(|&(it, roles)| it == group && roles.sees)
    }

    /// Whether `t` has a role in a group in which `w` sees.
    fn serves(&self, t: usize, w: usize, role: impl Fn(Roles) -> bool) -> bool {
        self.groups[t].iter().any(|&(group, roles)| role(roles) && self.sees_in(w, group))
    }

    fn is_in_audience(&self, w: usize, t: usize) -> bool {
        self.all[t].properties.audience.is_none_or(|group| self.sees_in(w, group))
    }

    fn is_on_layers(&self, w: usize, t: usize) -> bool {
        self.all[w].properties.sees & self.all[t].properties.layers != 0
    }

    /// Follows, groups, beacons and the view: what a scout lends.
    fn own_sight(&self, w: usize, last: &LastTick) -> Vec<usize> {
        use Because::*;
        let rules = self.own_rules(w, last).into_iter().enumerate();
        rules
            .filter(|(_, it)| matches!(it, Follow | Group | Beacon | View))
            .map(|it| it.0)
            .collect()
    }

    /// For each entity, which of those admits it, or else what keeps it out of the view.
    fn own_rules(&self, w: usize, last: &LastTick) -> Vec<Because> {
        let (setup, watcher) = (&self.world.setup, self.all[w]);
        let eye = &watcher.properties;
        if eye.view == View::None {
            return vec![Because::NoView; self.all.len()];
        }
        let (hidden, saw) = (self.hidden_from(w), self.seen_before(w, last));
        let (followed, mut ranked) = (self.targets(w, &self.world.follows), Vec::new());
        let rule = |t: usize| {
            let target = self.all[t];
            let (margin, height_margin) = match saw[t] {
                true => (eye.margin.unwrap_or(setup.radius_margin), setup.height_margin),
                false => (0.0, 0.0),
            };
            let squared = setup.distance_squared(watcher.point(), target.point());
            let within = |r: f32| squared <= (r + margin) * (r + margin);
            let is_lit = match target.properties.beacon {
                Some(Beacon::Within(distance)) => within(distance),
                other => other.is_some(),
            };
            let is_in_view = match eye.view {
                View::Cells(k) => steps(watcher.cell, target.cell) <= k,
                View::Radius(r) => within(r),
                _ => false,
            };
            let is_level = |height: f32| (target.z - watcher.z).abs() <= height + height_margin;
            match () {
                () if t == w => Because::Itself,
                () if hidden[t] => Because::Hidden,
                () if followed[t] => Because::Follow,
                () if self.serves(t, w, |roles| roles.seen) => Because::Group,
                () if !self.is_in_audience(w, t) => Because::Audience,
                () if target.parent.is_some() => Because::Attached,
                () if eye.space != target.properties.space => Because::Space,
                () if !self.is_on_layers(w, t) => Because::Layers,
                () if eye.beacons && is_lit => Because::Beacon,
                () if !is_in_view => Because::Distance,
                () if !target.properties.range.is_none_or(within) => Because::Range,
                () if !eye.height.is_none_or(is_level) => Because::Height,
                () => {
                    ranked.push((u8::MAX - target.properties.priority, squared.sqrt() - margin, t));
                    Because::View
                }
            }
        };
        let mut rules: Vec<_> = self.everyone().map(rule).collect();
        if let Some(limit) = eye.limit {
            ranked.sort_by(|a, b| a.partial_cmp(b).unwrap());
            ranked.iter().skip(limit as usize).for_each(|&(.., t)| rules[t] = Because::Limit);
        }
        rules
    }

    fn scouts_of(&self, w: usize) -> impl Iterator<Item = usize> {
        self.everyone().filter(move |&it| self.serves(it, w, |roles| roles.scouts))
    }

    /// Adds what scouts lend, and then families.
    fn whole_sight(&self, w: usize, own: &[Vec<usize>]) -> Vec<usize> {
        if self.all[w].properties.view == View::None {
            return Vec::new();
        }
        let (hidden, mut sees) = (self.hidden_from(w), vec![false; self.all.len()]);
        own[w].iter().for_each(|&t| sees[t] = true);
        for scout in self.scouts_of(w) {
            own[scout].iter().for_each(|&t| sees[t] |= !hidden[t] && self.is_in_audience(w, t));
        }
        sees[w] = true;
        for &t in self.children.iter().rev() {
            sees[self.parents[t].unwrap()] |= sees[t];
        }
        for &t in &self.children {
            let is_admitted = self.is_on_layers(w, t) && self.is_in_audience(w, t);
            sees[t] |= sees[self.parents[t].unwrap()] && is_admitted;
        }
        self.everyone().filter(|&t| sees[t] && t != w && !hidden[t]).collect()
    }
}
