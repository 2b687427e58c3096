//! The second half of the schedule stage: what a watcher's budgets let through, and what waits.

use crate::{
    band::{
        bodies::Bodies,
        body::{Body, flag},
        lists::List,
        marks::{Marking, Marks},
        protocol::{Arrears, Debt, Debts},
        renumbering::Local,
        scene::{Draft, Scene},
    },
    collections::buffers::{self, keep_if},
    model::{EntityId, events::Waits},
    sight::{
        Eye,
        kernel::{self, LANES},
    },
};
use fearless_simd::{i32x8, prelude::*, u32x8};
use std::{cmp::Reverse, hint::select_unpredictable, mem::take};

#[derive(Default)]
pub(in crate::band) struct Budgets {
    /// Of those that compete for a budget.
    grades: Vec<Grade>,
    rivals: Vec<Debt>,
    /// Their places, for those of one grade.
    equals: Vec<usize>,
    /// The watcher, and those with a family that it has been told of.
    known: Vec<Local>,
    paid: Vec<Debt>,
}

/// The marks of a family's root.
const WAITS: usize = 0;
const ENTERS: usize = 1;

/// The lower, the sooner: by higher weight, then by smaller distance, then by lower id.
fn claim(eye: &Eye, body: &Body, waited: u32) -> (Reverse<u32>, u32, EntityId) {
    let weight = waited.saturating_add(1).saturating_mul(u32::from(flag::priority(body.flags)) + 1);
    (Reverse(weight), eye.distance_squared(body.point).to_bits(), body.id)
}

/// The leading bits of a [`claim`]. Of two with different grades, the lower is sooner.
type Grade = i32;

const NEVER: Grade = Grade::MAX;

#[inline(always)]
fn grades_of<S: Simd>(
    simd: S,
    eye: &Eye,
    bodies: &[Body],
    tick: u32,
    debts: &[Debt; LANES],
) -> [Grade; LANES] {
    const HEAVIEST: u32 = (1 << 11) - 1;
    let [xs, ys, zs, flags] =
        kernel::transposed(simd, |lane| bodies[debts[lane].target as usize].head());
    let distances = kernel::distances_squared([xs, ys, zs], eye.point, eye.profile.distance);
    let (flags, distances): (u32x8<S>, u32x8<S>) = (flags.bitcast(), distances.bitcast());
    let waited = u32x8::splat(simd, tick) - u32x8::load_array(simd, debts.map(|debt| debt.since));
    let heaviest = u32x8::splat(simd, HEAVIEST);
    let weights = (waited.min(heaviest) + 1) * ((flags >> flag::PRIORITY_SHIFT) + 1);
    let grades = (heaviest - weights) << 20 | distances >> 11;
    let grades: i32x8<S> =
        weights.simd_lt(heaviest).select(grades, u32x8::splat(simd, 0)).bitcast();
    grades.to_array()
}

impl Budgets {
    /// Turns the change of a watcher's sight into what it is told. `eye` is `None` if that is nothing.
    #[expect(clippy::too_many_arguments, reason = "a stage names its inputs and outputs")]
    #[inline(never)]
    pub fn apply<S: Simd>(
        &mut self,
        simd: S,
        scene: &Scene,
        marks: &mut Marks,
        watcher: Local,
        eye: Option<Eye>,
        list: &mut List,
        draft: &mut Draft,
        arrears: &mut Arrears,
    ) {
        let (bodies, tick) = (scene.bodies, scene.order.number as u32);
        let mut debts = list.debts.take().unwrap_or_default();
        cancel_left(bodies, marks, &mut debts, &mut draft.left);
        let Some(eye) = eye else { return };
        let Debts { enters, moves } = &mut *debts;

        let enter_budget = eye.profile.properties.enter_budget.unwrap_or(u32::MAX) as usize;
        if !enters.is_empty() || draft.entered.len() > enter_budget {
            enters.extend(draft.entered.drain(..).map(|target| Debt { target, since: tick }));
            let waiting = marks.begin(bodies, 0);
            enters.iter().for_each(|debt| waiting.set(&bodies[debt.target], 0));
            let is_told = |target: Local| waiting.get(&bodies[target]).is_none();
            keep_if(&mut draft.moved, is_told);
            keep_if(&mut draft.jumped, is_told);
            let seen = list.seen().iter().map(|it| it.target());
            let known =
                seen.filter(|&it| bodies[it].has(flag::KIN) && is_told(it)).chain([watcher]);
            let roots = (enters.len() > enter_budget).then(|| {
                self.known.clear();
                self.known.extend(known);
                self.choose_families(simd, scene, &eye, marks, enter_budget, enters)
            });
            let enters_now = |_, target| {
                roots.is_none_or(|it| {
                    it.get(&bodies[scene.families.root_of(target)]) == Some(ENTERS)
                })
            };
            pay(
                enters,
                enters_now,
                tick,
                (&mut self.paid, &mut draft.entered),
                &mut arrears.enters,
            );
        }

        if !eye.profile.properties.moves {
            moves.clear();
        }
        let owed = marks.begin(bodies, 0);
        moves.iter().for_each(|debt| owed.set(&bodies[debt.target], 0));
        keep_if(&mut draft.moved, |target| owed.get(&bodies[target]).is_none());
        moves.extend(draft.moved.iter().map(|&target| Debt { target, since: tick }));
        let move_budget = eye.profile.properties.move_budget.unwrap_or(u32::MAX) as usize;
        let last = self.last_within(simd, scene, &eye, move_budget, moves);
        let grades = &self.grades[..moves.len()];
        let is_paid = |index: usize, _| grades[index] <= last;
        pay(moves, is_paid, tick, (&mut self.paid, &mut draft.moved), &mut arrears.moves);

        arrears.open_account(bodies[watcher].slot, &debts, |target| bodies[target].slot);
        list.debts = Some(debts).filter(|_| eye.profile.has_budgets());
    }

    /// Marks the root of each family that waits with whether it enters now. Those of `self.known` cost nothing.
    #[inline(never)]
    fn choose_families<S: Simd>(
        &mut self,
        simd: S,
        scene: &Scene,
        eye: &Eye,
        marks: &mut Marks,
        budget: usize,
        waiting: &[Debt],
    ) -> Marking {
        let (bodies, mut rivals) = (scene.bodies, take(&mut self.rivals));
        let roots = marks.begin(bodies, ENTERS);
        self.known.iter().for_each(|&it| roots.set(&bodies[scene.families.root_of(it)], ENTERS));
        rivals.clear();
        for root in waiting.iter().map(|debt| scene.families.root_of(debt.target)) {
            if roots.get(&bodies[root]).is_none() {
                roots.set(&bodies[root], WAITS);
                // How long an enter has waited gives it no weight.
                rivals.push(Debt { target: root, since: scene.order.number as u32 });
            }
        }
        let last = self.last_within(simd, scene, eye, budget, &rivals);
        let chosen = rivals.iter().zip(&self.grades).filter(|&(_, &grade)| grade <= last);
        chosen.for_each(|(root, _)| roots.set(&bodies[root.target], ENTERS));
        self.rivals = rivals;
        roots
    }

    /// Grades some rivals, and gives the highest grade that a budget has room for. Where that would
    /// split equal grades, those of the later claims become [`NEVER`].
    #[inline(never)]
    fn last_within<S: Simd>(
        &mut self,
        simd: S,
        scene: &Scene,
        eye: &Eye,
        budget: usize,
        rivals: &[Debt],
    ) -> Grade {
        let (bodies, tick, grades) =
            (scene.bodies.all(), scene.order.number as u32, &mut self.grades);
        if budget >= rivals.len() {
            grades.clear();
            grades.resize(rivals.len(), 0);
            return 0;
        }
        grades.resize(rivals.len().next_multiple_of(LANES), 0);
        let (last, surplus) = simd.vectorize(
            #[inline(always)]
            || {
                let (full, last) = kernel::in_blocks(rivals);
                for (debts, grades) in full.iter().chain(&last).zip(grades.as_chunks_mut().0) {
                    *grades = grades_of(simd, eye, bodies, tick, debts);
                }
                bisect(simd, grades, rivals.len(), budget)
            },
        );
        if surplus > 0 {
            let claim = |Debt { target, since }| {
                claim(eye, &bodies[target as usize], tick.wrapping_sub(since))
            };
            let equals = &mut self.equals;
            equals.clear();
            equals.extend((0..rivals.len()).filter(|&it| grades[it] == last));
            equals.select_nth_unstable_by_key(surplus - 1, |&index| Reverse(claim(rivals[index])));
            equals[..surplus].iter().for_each(|&index| grades[index] = NEVER);
        }
        last
    }
}

/// A grade that at least `wanted` of the first `len` don't pass, and how many more than that there are.
/// Those all have this very grade. The rest of `grades` are repeats.
#[inline(always)]
fn bisect<S: Simd>(simd: S, grades: &mut [Grade], len: usize, wanted: usize) -> (Grade, usize) {
    let (mut low, mut high) =
        grades.iter().fold((NEVER, 0), |(low, high), &it| (low.min(it), high.max(it)));
    grades[len..].fill(NEVER);
    let mut within_high = len;
    while low < high && within_high > wanted {
        let (middle, mut beyond) = (low + (high - low) / 2, i32x8::splat(simd, 0));
        for grades in grades.as_chunks().0 {
            beyond = i32x8::load_array_ref(simd, grades)
                .simd_gt(middle)
                .select(i32x8::splat(simd, 1), i32x8::splat(simd, 0))
                + beyond;
        }
        let within = grades.len() - beyond.to_array().into_iter().sum::<i32>() as usize;
        (low, high, within_high) = select_unpredictable(
            within >= wanted,
            (low, middle, within),
            (middle + 1, high, within_high),
        );
    }
    (high, within_high - wanted)
}

/// A leave cancels a debt. If that was the enter, the leave isn't told either.
fn cancel_left(bodies: &Bodies, marks: &mut Marks, debts: &mut Debts, left: &mut Vec<Local>) {
    const TOLD: usize = 0;
    const UNTOLD: usize = 1;
    if left.is_empty() {
        return;
    }
    let marking = marks.begin(bodies, UNTOLD);
    left.iter().for_each(|&target| marking.set(&bodies[target], TOLD));
    keep_if(&mut debts.moves, |debt| marking.get(&bodies[debt.target]).is_none());
    debts.enters.retain(|debt| {
        let body = &bodies[debt.target];
        marking.get(body).inspect(|_| marking.set(body, UNTOLD)).is_none()
    });
    left.retain(|&target| marking.get(&bodies[target]) == Some(TOLD));
}

/// Moves the debts that are paid now to `told`, in place of what it held.
#[inline(always)]
fn pay(
    debts: &mut Vec<Debt>,
    is_paid: impl Fn(usize, Local) -> bool,
    tick: u32,
    (paid, told): (&mut Vec<Debt>, &mut Vec<Local>),
    waits: &mut Waits,
) {
    let (mut kept, mut sum) = (0, Waits::default());
    buffers::entry(paid, debts.len(), Debt { target: 0, since: 0 });
    let (all, payments) = (&mut debts[..], &mut paid[..]);
    // Without a branch, since no processor could guess it.
    for index in 0..all.len() {
        let debt = all[index];
        (all[kept], payments[index - kept]) = (debt, debt);
        kept += usize::from(!is_paid(index, debt.target));
    }
    told.clear();
    told.extend(paid[..debts.len() - kept].iter().map(|debt| {
        let waited = u64::from(tick.wrapping_sub(debt.since));
        sum.late += u64::from(waited > 0);
        sum.late_ticks += waited;
        sum.longest_ticks = sum.longest_ticks.max(waited);
        debt.target
    }));
    debts.truncate(kept);
    waits.add(Waits { waiting: kept as u64, ..sum });
}
