//! The second half of the diff stage, for a watcher with rosters: its sight is its list and those.

use crate::{
    band::{
        body::flag,
        lists::List,
        renumbering::Local,
        rosters::Showing,
        scene::{Draft, Scene},
    },
    collections::{bits::Bits, buffers::push_if},
    model::GroupId,
    sight::Eye,
};

/// What is known of a target whose place in a sight may have changed.
#[derive(Clone, Copy, PartialEq)]
enum Clue {
    None,
    /// It has come into the list, with true, or gone out of it …
    Listed(bool),
    /// … or a group's roster.
    Shown(GroupId, bool),
}

#[derive(Default)]
pub(in crate::band) struct Union {
    candidates: Vec<(Local, Clue)>,
    unsure: Vec<Local>,
    settled: Settled,
}

/// The targets that have had their say in a watcher's change.
#[derive(Default)]
struct Settled {
    set: Bits,
    all: Vec<Local>,
}

impl Settled {
    /// Whether it is new to them.
    #[inline(always)]
    fn insert(&mut self, target: Local) -> bool {
        self.all.push(target);
        self.set.insert(target)
    }

    fn clear(&mut self) {
        self.all.drain(..).for_each(|target| _ = self.set.remove(target));
    }
}

impl Union {
    /// Turns the change of a list, of which the first `stayed` did, into that of the sight. With
    /// `restarts`, all else that stays is listed as left and entered. `eye` is `None` if it is told no moves.
    #[expect(clippy::too_many_arguments, reason = "a stage names its inputs and outputs")]
    #[inline(never)]
    pub fn apply(
        &mut self,
        scene: &Scene,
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
        let settled = &mut self.settled;
        settled.clear();
        let stayers = list.seen()[..stayed].iter().map(|entry| entry.target());
        stayers.chain([watcher]).for_each(|target| _ = settled.insert(target));
        candidates.clear();
        for (changed, is_new) in [(&mut draft.left, false), (&mut draft.entered, true)] {
            candidates.extend(changed.drain(..).map(|target| (target, Clue::Listed(is_new))));
        }
        let unknown = |slot| Some((bodies.find(slot)?, Clue::None));
        let is_steady =
            |group| !restarts && ties.rosters.contains(group) && ties.old_rosters.contains(group);
        for group in ties.old_rosters.iter().filter(|it| !is_steady(it)) {
            candidates.extend(scene.rosters[group].old.shown().filter_map(unknown));
        }
        for group in &ties.rosters {
            let showing = &scene.rosters[group];
            match is_steady(group) {
                true => {
                    let changed = showing.news(bodies, scene.movers()).changed.iter();
                    candidates
                        .extend(changed.map(|&(it, is_new)| (it, Clue::Shown(*group, is_new))));
                }
                false => candidates.extend(showing.now.shown().filter_map(unknown)),
            }
        }

        let stay = |target: Local, draft: &mut Draft| {
            let (Some(eye), body) = (&eye, &bodies[target]) else { return };
            let is_due = scene.tiers.is_reported(body.flags, eye.distance_squared(body.point));
            push_if(&mut draft.moved, target, is_due);
            draft.jumped.extend(body.has(flag::JUMPED).then_some(target));
        };
        for &(target, clue) in candidates.iter().filter(|it| settled.insert(it.0)) {
            let shows = |&group: &GroupId, is_now: bool| match clue {
                Clue::Shown(known, is_new) if known == group => is_new == is_now,
                _ => {
                    let Showing { old, now, .. } = &scene.rosters[&group];
                    if is_now { now } else { old }.shows(bodies[target].slot)
                }
            };
            let before =
                clue == Clue::Listed(false) || ties.old_rosters.iter().any(|it| shows(it, false));
            let now = clue == Clue::Listed(true) || ties.rosters.iter().any(|it| shows(it, true));
            if before && now && !restarts {
                stay(target, draft);
            } else {
                draft.left.extend(before.then_some(target));
                draft.entered.extend(now.then_some(target));
            }
        }
        let Some(eye) = &eye else { return };
        for group in ties.rosters.iter().filter(|it| is_steady(it)) {
            let movers = &scene.rosters[group].news(bodies, scene.movers()).movers;
            let (first_move, first_jump) = (draft.moved.len(), draft.jumped.len());
            let (from, unsure) = (eye.point.at, &mut self.unsure);
            movers.sort_out(scene.tiers, from, &settled.set, &mut draft.moved, unsure);
            unsure.drain(..).for_each(|target| stay(target, draft));
            if Some(group) != ties.rosters.last() {
                let told = draft.moved[first_move..].iter().chain(&draft.jumped[first_jump..]);
                told.for_each(|&target| _ = settled.insert(target));
            }
        }
    }
}
