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
    collections::{buffers::push_if, sorted},
    model::events::Waits,
    sight::Eye,
};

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

        enters.extend(draft.entered.drain(..).map(|target| Debt { target, since: tick }));
        if !enters.is_empty() {
            let waiting = marks.begin(bodies, 0);
            enters.iter().for_each(|debt| waiting.set(&bodies[debt.target], 0));
            let is_told = |target: &Local| waiting.get(&bodies[*target]).is_none();
            draft.moved.retain(is_told);
            draft.jumped.retain(is_told);
            let kin =
                list.seen().iter().map(|it| it.target()).filter(|&it| bodies[it].has(flag::KIN));
            let roots =
                self.roots_to_enter(bodies, &eye, enters, kin.filter(is_told).chain([watcher]));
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
        for target in draft.moved.drain(..) {
            push_if(moves, Debt { target, since: tick }, owed.get(&bodies[target]).is_none());
        }
        self.keys.clear();
        self.keys.extend(moves.iter().map(|&Debt { target, since }| {
            let (body, ticks) = (&bodies[target], tick.wrapping_sub(since).saturating_add(1));
            let weight = ticks.saturating_mul(u32::from(flag::priority(body.flags)) + 1);
            key(weight, eye.distance_squared(body.point))
        }));
        let last = self.last_within(eye.profile.properties.move_budget, |index| {
            bodies[moves[index].target].id
        });
        let is_paid = |index: usize, target: Local| {
            last.is_none_or(|(key, id)| {
                self.keys[index] < key || self.keys[index] == key && Some(bodies[target].id) <= id
            })
        };
        pay(moves, is_paid, tick, &mut draft.moved, &mut arrears.moves);

        arrears.open_account(bodies[watcher].slot, &debts, |target| bodies[target].slot);
        list.debts = Some(debts).filter(|_| eye.profile.has_budgets());
    }

    /// The roots of the families that enter, sorted, or `None` for all. Those of `known` cost nothing.
    fn roots_to_enter(
        &mut self,
        bodies: &Bodies,
        eye: &Eye,
        waiting: &[Debt],
        known: impl Iterator<Item = Local>,
    ) -> Option<Vec<Local>> {
        let budget =
            eye.profile.properties.enter_budget.filter(|&it| (it as usize) < waiting.len())?;
        let free = sorted::set_of(known.map(|target| root_of(bodies, target)));
        let mut roots = sorted::set_of(waiting.iter().map(|debt| root_of(bodies, debt.target)));
        roots.retain(|root| free.binary_search(root).is_err());
        self.keys.clear();
        self.keys.extend(roots.iter().map(|&root| {
            key(flag::priority(bodies[root].flags).into(), eye.distance_squared(bodies[root].point))
        }));
        let last = self.last_within(Some(budget), |index| bodies[roots[index]].id)?;
        let chosen = roots
            .iter()
            .zip(&self.keys)
            .filter(|&(&root, &key)| (key, Some(bodies[root].id)) <= last);
        Some(sorted::set_of(chosen.map(|(&root, _)| root).chain(free)))
    }

    /// The key and the id of the last that a budget has room for, or `None` if it has for all.
    fn last_within(
        &mut self,
        budget: Option<u32>,
        id_of: impl Fn(usize) -> u64,
    ) -> Option<(u64, Option<u64>)> {
        let budget = budget.map(|it| it as usize).filter(|&it| it < self.keys.len())?;
        self.ranked.clone_from(&self.keys);
        // The first that there is no room for. Those with its key that come before it by id get in.
        let (before, &mut key, _) = self.ranked.select_nth_unstable(budget);
        let Some(equals) = before.iter().filter(|&&it| it == key).count().checked_sub(1) else {
            return Some((key, None));
        };
        self.ranked.clear();
        self.ranked.extend((0..self.keys.len()).filter(|&it| self.keys[it] == key).map(id_of));
        Some((key, Some(*self.ranked.select_nth_unstable(equals).1)))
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
    debts.moves.retain(|debt| marking.get(&bodies[debt.target]).is_none());
    debts.enters.retain(|debt| {
        let body = &bodies[debt.target];
        marking.get(body).inspect(|_| marking.set(body, UNTOLD)).is_none()
    });
    left.retain(|&target| marking.get(&bodies[target]) == Some(TOLD));
}

/// Moves the debts that are paid now to `told`, which is empty.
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
