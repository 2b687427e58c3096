//! The second half of the diff stage, for a watcher with rosters: its sight is its list and those.

use crate::{
    band::{
        body::flag,
        lists::List,
        renumbering::Local,
        rosters::{Movers, News, Showing},
        scene::{Draft, Scene},
    },
    collections::{
        bits::{Bits, ones},
        buffers::push_if,
    },
    model::GroupId,
    sight::{
        Eye,
        kernel::{self, LANES, Mask},
    },
};
use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};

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
    /// For each block of a roster's movers: those that aren't settled.
    open: Vec<Mask>,
    settled: Settled,
}

/// The targets that have had their say in a watcher's change.
#[derive(Default)]
struct Settled {
    set: Bits,
    all: Vec<(Local, Clue)>,
}

impl Settled {
    /// Whether it is new to them.
    #[inline(always)]
    fn insert(&mut self, target: Local, clue: Clue) -> bool {
        self.all.push((target, clue));
        self.set.insert(target)
    }

    /// Less those that a group's roster has just gained or lost, which aren't among its movers.
    fn elsewhere(&self, group: GroupId) -> impl Iterator<Item = Local> {
        let others =
            self.all.iter().filter(move |it| !matches!(it.1, Clue::Shown(of, _) if of == group));
        others.map(|&(target, _)| target)
    }

    fn clear(&mut self) {
        self.all.drain(..).for_each(|(target, _)| _ = self.set.remove(target));
    }
}

impl Union {
    /// Turns the change of a list, of which the first `stayed` did, into that of the sight. With
    /// `restarts`, all else that stays is listed as left and entered. `eye` is `None` if it is told no moves.
    #[expect(clippy::too_many_arguments, reason = "a stage names its inputs and outputs")]
    #[inline(never)]
    pub fn apply<S: Simd>(
        &mut self,
        simd: S,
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
        stayers.chain([watcher]).for_each(|target| _ = settled.insert(target, Clue::None));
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
        for &(target, clue) in candidates.iter().filter(|it| settled.insert(it.0, it.1)) {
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
            let News { movers, blocks, .. } = scene.rosters[group].news(bodies, scene.movers());
            self.open.clear();
            self.open.resize(blocks.len(), Mask::MAX);
            for place in settled.elsewhere(*group).filter_map(|it| movers.binary_search(&it).ok()) {
                self.open[place / LANES] &= !(1 << (place % LANES));
            }
            let Draft { moved, jumped, .. } = draft;
            let (first_move, first_jump) = (moved.len(), jumped.len());
            simd.vectorize(
                #[inline(always)]
                || {
                    kernel::append(
                        moved,
                        blocks.iter().zip(&self.open),
                        #[inline(always)]
                        |(block, &open)| {
                            let (due, has_jumped) = schedule(simd, scene, eye, block);
                            ones((has_jumped & open).into())
                                .for_each(|it| jumped.push(block.locals[it as usize]));
                            (
                                u32x8::load_array(simd, block.locals),
                                due & mask32x8::from_bitmask(simd, open.into()),
                            )
                        },
                    );
                },
            );
            if Some(group) != ties.rosters.last() {
                let told = moved[first_move..].iter().chain(&jumped[first_jump..]);
                told.for_each(|&target| _ = settled.insert(target, Clue::None));
            }
        }
    }
}

/// Those whose moves are due, and those that have jumped.
#[inline(always)]
fn schedule<S: Simd>(simd: S, scene: &Scene, eye: &Eye, block: &Movers) -> (mask32x8<S>, Mask) {
    let [xs, ys, zs] = &block.coordinates;
    let points = [
        f32x8::load_array_ref(simd, xs),
        f32x8::load_array_ref(simd, ys),
        f32x8::load_array_ref(simd, zs),
    ];
    let distances = kernel::distances_squared(points, eye.point, eye.profile.distance);
    let flags = u32x8::load_array_ref(simd, &block.flags);
    let has_jumped = (flags & flag::JUMPED).simd_eq(flag::JUMPED).to_bitmask() as Mask;
    (scene.tiers.are_reported(flags, distances), has_jumped)
}
