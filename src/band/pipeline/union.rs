//! The second half of the diff stage, for a watcher with rosters: its sight is its list and those.

use crate::{
    band::{
        bodies::flag,
        lists::List,
        marks::Marks,
        renumbering::Local,
        scene::{Draft, Scene},
    },
    collections::buffers::push_if,
    sight::Eye,
};

/// A target's mark.
const SETTLED: usize = 0;
const LOST: usize = 1;
const GAINED: usize = 2;

#[derive(Default)]
pub(in crate::band) struct Union {
    candidates: Vec<Local>,
}

impl Union {
    /// Turns the change of a list, of which the first `stayed` did, into that of the sight. With
    /// `restarts`, all else that stays is listed as left and entered. `eye` is `None` if it is told no moves.
    #[expect(clippy::too_many_arguments, reason = "a stage names its inputs and outputs")]
    pub fn apply(
        &mut self,
        scene: &Scene,
        marks: &mut Marks,
        watcher: Local,
        eye: Option<Eye>,
        list: &List,
        stayed: usize,
        restarts: bool,
        draft: &mut Draft,
    ) {
        let (Some(ties), bodies, candidates) = (&list.ties, scene.bodies, &mut self.candidates)
        else {
            return;
        };
        let marking = marks.begin(bodies, GAINED);
        list.seen()[..stayed]
            .iter()
            .for_each(|entry| marking.set(&bodies[entry.target()], SETTLED));
        marking.set(&bodies[watcher], SETTLED);
        candidates.clear();
        for (changed, mark) in [(&mut draft.left, LOST), (&mut draft.entered, GAINED)] {
            changed.iter().for_each(|&target| marking.set(&bodies[target], mark));
            candidates.append(changed);
        }
        let is_steady =
            |group| !restarts && ties.rosters.contains(group) && ties.old_rosters.contains(group);
        for group in ties.old_rosters.iter().filter(|it| !is_steady(it)) {
            candidates.extend(scene.rosters[group].old.shown().filter_map(|it| bodies.find(it)));
        }
        for group in &ties.rosters {
            let showing = &scene.rosters[group];
            match is_steady(group) {
                true => candidates.extend_from_slice(&showing.news(bodies, scene.movers()).changed),
                false => candidates.extend(showing.now.shown().filter_map(|it| bodies.find(it))),
            }
        }

        let stay = |target: Local, draft: &mut Draft| {
            let (Some(eye), body) = (&eye, &bodies[target]) else { return };
            let is_due = scene.tiers.is_reported(body.flags, eye.distance_squared(body.point));
            push_if(&mut draft.moved, target, is_due);
            draft.jumped.extend(body.has(flag::JUMPED).then_some(target));
        };
        for &target in &*candidates {
            let (body, mark) = (&bodies[target], marking.get(&bodies[target]));
            if mark == Some(SETTLED) {
                continue;
            }
            marking.set(body, SETTLED);
            let before = mark == Some(LOST)
                || ties.old_rosters.iter().any(|group| scene.rosters[group].old.shows(body.slot));
            let now = mark == Some(GAINED)
                || ties.rosters.iter().any(|group| scene.rosters[group].now.shows(body.slot));
            if before && now && !restarts {
                stay(target, draft);
            } else {
                draft.left.extend(before.then_some(target));
                draft.entered.extend(now.then_some(target));
            }
        }
        for group in ties.rosters.iter().filter(|it| eye.is_some() && is_steady(it)) {
            for &target in &scene.rosters[group].news(bodies, scene.movers()).movers {
                if marking.get(&bodies[target]).is_none() {
                    marking.set(&bodies[target], SETTLED);
                    stay(target, draft);
                }
            }
        }
    }
}
