//! The second half of the schedule stage: what a watcher's budgets let through, and what waits.

use crate::{
    band::{
        bodies::{Bodies, flag},
        families::root_of,
        lists::List,
        marks::Marks,
        protocol::{Arrears, Debt, Debts},
        renumbering::Local,
        scene::{Draft, Scene},
    },
    collections::{buffers::keep_if, sorted},
    model::{EntityId, events::Waits},
    sight::Eye,
};
use std::cmp::Reverse;

#[derive(Default)]
pub(in crate::band) struct Budgets {
    /// The lower, the sooner.
    keys: Vec<u64>,
    ranked: Vec<u64>,
}

impl Budgets {
    /// Turns the change of a watcher's sight into what it is told. `eye` is `None` if that is nothing.
    #[expect(clippy::too_many_arguments, reason = "a stage names its inputs and outputs")]
    #[inline(never)]
    pub fn apply(
        &mut self,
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
            let roots = (enters.len() > enter_budget)
                .then(|| self.roots_to_enter(bodies, &eye, enter_budget, enters, known));
            let enters_now = |_, target| {
                roots.as_ref().is_none_or(|it| it.binary_search(&root_of(bodies, target)).is_ok())
            };
            pay(enters, enters_now, tick, &mut draft.entered, &mut arrears.enters);
        }

        if !eye.profile.properties.moves {
            moves.clear();
        }
        let owed = marks.begin(bodies, 0);
        moves.iter().for_each(|debt| owed.set(&bodies[debt.target], 0));
        keep_if(&mut draft.moved, |target| owed.get(&bodies[target]).is_none());
        moves.extend(draft.moved.iter().map(|&target| Debt { target, since: tick }));
        self.keys.clear();
        self.keys.extend(moves.iter().map(|&Debt { target, since }| {
            let (body, ticks) = (&bodies[target], tick.wrapping_sub(since).saturating_add(1));
            let weight = ticks.saturating_mul(u32::from(flag::priority(body.flags)) + 1);
            key(weight, eye.distance_squared(body.point))
        }));
        let move_budget = eye.profile.properties.move_budget.unwrap_or(u32::MAX) as usize;
        let last = self.last_within(move_budget, |index| bodies[moves[index].target].id);
        let is_paid = |index: usize, _| last.is_some_and(|last| self.keys[index] <= last);
        pay(moves, is_paid, tick, &mut draft.moved, &mut arrears.moves);

        arrears.open_account(bodies[watcher].slot, &debts, |target| bodies[target].slot);
        list.debts = Some(debts).filter(|_| eye.profile.has_budgets());
    }

    /// The roots of the families that enter, sorted. Those of `known` cost nothing.
    fn roots_to_enter(
        &mut self,
        bodies: &Bodies,
        eye: &Eye,
        budget: usize,
        waiting: &[Debt],
        known: impl Iterator<Item = Local>,
    ) -> Vec<Local> {
        let free = sorted::set_of(known.map(|target| root_of(bodies, target)));
        let mut roots = sorted::set_of(waiting.iter().map(|debt| root_of(bodies, debt.target)));
        roots.retain(|root| free.binary_search(root).is_err());
        self.keys.clear();
        self.keys.extend(roots.iter().map(|&root| {
            key(flag::priority(bodies[root].flags).into(), eye.distance_squared(bodies[root].point))
        }));
        let last = self.last_within(budget, |index| bodies[roots[index]].id);
        let chosen = roots.iter().zip(&self.keys).filter(|&(_, &key)| Some(key) <= last);
        sorted::set_of(chosen.map(|(&root, _)| root).chain(free))
    }

    /// The highest key that a budget has room for. Where that would split equal keys, those of the
    /// higher ids are raised.
    fn last_within(&mut self, budget: usize, id_of: impl Fn(usize) -> EntityId) -> Option<u64> {
        let Self { keys, ranked } = self;
        if budget >= keys.len() {
            return Some(u64::MAX);
        }
        ranked.clone_from(keys);
        let (_, &mut last, after) = ranked.select_nth_unstable(budget.checked_sub(1)?);
        let surplus = after.iter().filter(|&&key| key == last).count();
        if surplus > 0 {
            let mut equals: Vec<_> = (0..keys.len()).filter(|&it| keys[it] == last).collect();
            equals.sort_unstable_by_key(|&index| Reverse(id_of(index)));
            equals[..surplus].iter().for_each(|&index| keys[index] = u64::MAX);
        }
        Some(last)
    }
}

/// By higher weight, and then by smaller distance.
#[inline(always)]
fn key(weight: u32, distance_squared: f32) -> u64 {
    u64::from(!weight) << 32 | u64::from(distance_squared.to_bits())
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
    told: &mut Vec<Local>,
    waits: &mut Waits,
) {
    let (mut kept, mut sum) = (0, Waits::default());
    told.resize(debts.len(), 0);
    // Without a branch, since no processor could guess it.
    for index in 0..debts.len() {
        let debt = debts[index];
        let is_paid = is_paid(index, debt.target);
        (debts[kept], told[index - kept]) = (debt, debt.target);
        kept += usize::from(!is_paid);
        let waited = u64::from(tick.wrapping_sub(debt.since)) * u64::from(is_paid);
        sum.late += u64::from(waited > 0);
        sum.late_ticks += waited;
        sum.longest_ticks = sum.longest_ticks.max(waited);
    }
    told.truncate(debts.len() - kept);
    debts.truncate(kept);
    waits.add(Waits { waiting: kept as u64, ..sum });
}
