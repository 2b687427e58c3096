//! The six steps that build a watcher's sight. Each gives a rule for every entity: the first that
//! admits it, or else the first that keeps it out.

use super::{
    Entity, LastTick,
    client::{Client, State},
    scene::Scene,
    setup::steps,
};
use ninegrid::{Beacon, Because, View};
use std::{cmp::Reverse, collections::BTreeMap};

fn admits(rule: Because) -> bool {
    use Because::*;
    matches!(rule, Follow | Group | Beacon | View | Scout | Family)
}

pub struct Sights<'a> {
    scene: &'a Scene<'a>,
    /// For each watcher, the rules of its own steps 1 to 3.
    own: Vec<Vec<Because>>,
    /// For each group that has scouts, what they make of each entity.
    scouted: BTreeMap<u64, Vec<Scouted>>,
}

#[derive(Clone, Copy)]
struct Scouted {
    is_lent: bool,
    /// From the nearest scout that is, or has, a member of its family.
    distance_squared: f32,
}

/// One watcher's sight at this tick.
pub struct Outlook<'a> {
    pub scene: &'a Scene<'a>,
    pub w: usize,
    rules: Vec<Because>,
    scouted: Vec<&'a [Scouted]>,
}

impl<'a> Sights<'a> {
    pub(super) fn new(scene: &'a Scene<'a>, last: &LastTick) -> Self {
        let own: Vec<_> = scene.everyone().map(|w| own_rules(scene, w, last)).collect();
        let unscouted = Scouted { is_lent: false, distance_squared: f32::INFINITY };
        let mut scouted = BTreeMap::new();
        for scout in scene.everyone().filter(|&w| scene.all[w].properties.view != View::None) {
            for &(group, _) in scene.groups[scout].iter().filter(|(_, roles)| roles.scouts) {
                let all = scouted.entry(group).or_insert_with(|| vec![unscouted; own.len()]);
                let mut has_family = vec![false; own.len()];
                for t in scene.everyone() {
                    all[t].is_lent |= admits(own[scout][t]);
                    has_family[scene.roots[t]] |= t == scout || admits(own[scout][t]);
                }
                for t in scene.everyone().filter(|&t| has_family[scene.roots[t]]) {
                    let nearest = &mut all[t].distance_squared;
                    *nearest = nearest.min(scene.distance_squared(scout, t));
                }
            }
        }
        Self { scene, own, scouted }
    }

    pub fn outlook(&self, w: usize) -> Outlook<'_> {
        let scene = self.scene;
        let groups = scene.groups[w].iter().filter(|(_, roles)| roles.sees);
        let scouted = groups.filter_map(|(group, _)| Some(&self.scouted.get(group)?[..])).collect();
        let mut outlook = Outlook { scene, w, rules: self.own[w].clone(), scouted };
        if scene.all[w].properties.view != View::None {
            outlook.borrow_from_scouts();
            outlook.keep_parents_secret();
            outlook.add_families();
        }
        outlook
    }
}

/// Steps 1 to 3: follows, groups, beacons and the view.
fn own_rules(scene: &Scene, w: usize, last: &LastTick) -> Vec<Because> {
    let (world, watcher) = (scene.world, scene.all[w]);
    let eye = &watcher.properties;
    if eye.view == View::None {
        return vec![Because::NoView; scene.all.len()];
    }
    let mut saw = vec![false; scene.all.len()];
    let old_sight = last.client_of(watcher).into_iter().flat_map(Client::sight);
    for t in old_sight.filter_map(|pair| scene.place_of(pair)) {
        saw[t] = true;
    }
    let hidden = scene.hidden_from(w);
    let followed = scene.targets(w, &world.follows);
    let mut ranked = Vec::new();
    let rule = |t: usize| {
        let target = scene.all[t];
        let (margin, height_margin) = match saw[t] {
            true => (eye.margin.unwrap_or(world.setup.radius_margin), world.setup.height_margin),
            false => (0.0, 0.0),
        };
        let squared = scene.distance_squared(w, t);
        let within = |r: f32| squared <= (r + margin) * (r + margin);
        let is_lit = match target.properties.beacon {
            Some(Beacon::Within(distance)) => within(distance),
            other => other.is_some(),
        };
        let is_in_view = match eye.view {
            View::Cells(k) => steps(watcher.cell, target.cell) <= k,
            View::Radius(r) => within(r + target.properties.size),
            _ => false,
        };
        let is_level = |height: f32| (target.z - watcher.z).abs() <= height + height_margin;
        let shares_space = eye.space == target.properties.space;
        let is_on_layers = scene.is_on_layers(w, t);
        match () {
            () if t == w => Because::Itself,
            () if hidden[t] => Because::Hidden,
            () if followed[t] => Because::Follow,
            () if scene.is_shown_by_group(w, t) => Because::Group,
            () if !scene.is_in_audience(w, t) => Because::Audience,
            () if eye.beacons && is_lit && shares_space && is_on_layers => Because::Beacon,
            () if target.parent.is_some() => Because::Attached,
            () if !shares_space => Because::Space,
            () if !is_on_layers => Because::Layers,
            () if !is_in_view => Because::Distance,
            () if !target.properties.range.is_none_or(within) => Because::Range,
            () if !eye.height.is_none_or(is_level) => Because::Height,
            () if !world.room_links.shows(eye.room, target) => Because::Room,
            () => {
                ranked.push((Reverse(scene.priority(t)), squared.sqrt() - margin, t));
                Because::View
            }
        }
    };
    let mut rules: Vec<_> = scene.everyone().map(rule).collect();
    if let Some(limit) = eye.limit {
        ranked.sort_by(|a, b| a.partial_cmp(b).unwrap());
        for &(.., t) in ranked.iter().skip(limit as usize) {
            rules[t] = Because::Limit;
        }
    }
    rules
}

impl Outlook<'_> {
    pub fn watcher(&self) -> &Entity {
        self.scene.all[self.w]
    }

    pub fn sees(&self, t: usize) -> bool {
        admits(self.rules[t])
    }

    pub fn is_hidden(&self, t: usize) -> bool {
        self.rules[t] == Because::Hidden
    }

    /// From the nearest eye.
    pub fn distance_squared(&self, t: usize) -> f32 {
        let from_scouts = self.scouted.iter().map(|all| all[t].distance_squared);
        from_scouts.fold(self.scene.distance_squared(self.w, t), f32::min)
    }

    fn admit(&mut self, t: usize, rule: Because) {
        if t != self.w && !self.is_hidden(t) && !self.sees(t) {
            self.rules[t] = rule;
        }
    }

    /// Step 4.
    fn borrow_from_scouts(&mut self) {
        for t in self.scene.everyone() {
            let is_lent = self.scouted.iter().any(|all| all[t].is_lent);
            if is_lent && self.scene.is_in_audience(self.w, t) {
                self.admit(t, Because::Scout);
            }
        }
    }

    /// Step 5.
    fn keep_parents_secret(&mut self) {
        let (scene, w) = (self.scene, self.w);
        let is_own = |t: usize| t == w || scene.ancestors(w).any(|ancestor| ancestor == t);
        let is_secret = |t: usize| !scene.is_allowed(w, t) && !self.sees(t) && !is_own(t);
        let gives_away = |&t: &usize| self.sees(t) && scene.ancestors(t).any(is_secret);
        let left_out: Vec<_> = scene.children.iter().copied().filter(gives_away).collect();
        for t in left_out {
            let is_in_audience = scene.is_in_audience(w, t);
            self.rules[t] = if is_in_audience { Because::Attached } else { Because::Audience };
        }
    }

    /// Step 6.
    fn add_families(&mut self) {
        let (scene, w) = (self.scene, self.w);
        for &t in &scene.children {
            if t == w || self.sees(t) {
                for ancestor in scene.ancestors(t) {
                    self.admit(ancestor, Because::Family);
                }
            }
        }
        for &t in &scene.children {
            let parent = scene.parents[t].unwrap();
            if (parent == w || self.sees(parent)) && scene.is_allowed(w, t) {
                self.admit(t, Because::Family);
            }
        }
    }

    /// The answers to `why` for each entity, once the watcher's client has been told.
    pub fn into_reasons(self, client: &Client) -> Vec<Because> {
        let eye = self.watcher().properties;
        let mut reasons = self.rules;
        if eye.silent && eye.view != View::None {
            reasons.fill(Because::Silent);
        }
        for pair in &client.pairs {
            let reason = match pair.state {
                State::Waits { .. } => Because::Budget,
                State::Lingers { .. } => Because::Linger,
                _ => continue,
            };
            reasons[self.scene.place_of(pair).unwrap()] = reason;
        }
        reasons[self.w] = Because::Itself;
        reasons
    }
}
