//! What a watcher is told of its sight: silence, budgets, tiers and jumps.

use super::{
    Entity, World,
    events::{Change, Events, Target},
};
use std::cmp::Reverse;

/// A target in a watcher's sight.
#[derive(Clone, Copy)]
pub struct Sighted {
    pub id: u64,
    pub life: u64,
    state: State,
}

/// Each number is the tick in which the event was first due.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Unsaid,
    EnterWaits(u64),
    Told,
    MoveWaits(u64),
}

impl Sighted {
    pub fn is_told(&self) -> bool {
        matches!(self.state, State::Told | State::MoveWaits(_))
    }

    pub fn owe_move(&mut self, due: u64) {
        if self.state == State::Told {
            self.state = State::MoveWaits(due);
        }
    }

    pub fn cancel_move(&mut self) {
        if self.is_told() {
            self.state = State::Told;
        }
    }
}

pub struct Telling<'a> {
    pub world: &'a World,
    /// The tick's.
    pub number: u64,
    pub watcher: &'a Entity,
}

impl Telling<'_> {
    /// Adds the watcher's change to `events`, but for the leaves of a reset.
    pub fn tell(&self, before: &[Sighted], sight: &[&Entity], events: &mut Events) -> Vec<Sighted> {
        let before = if self.watcher.refreshed { &[] } else { before };
        let sighted = |&&Entity { id, life, .. }: &&Entity| {
            let state = match find(before, id, life).map(|old| old.state) {
                _ if self.watcher.properties.silent => State::Unsaid,
                None | Some(State::Unsaid) => State::EnterWaits(self.number),
                Some(state) => state,
            };
            Sighted { id, life, state }
        };
        let mut now: Vec<_> = sight.iter().map(sighted).collect();
        let stays = |old: &Sighted| find(&now, old.id, old.life).is_some_and(Sighted::is_told);
        let left = before.iter().filter(|old| old.is_told() && !stays(old)).map(|old| old.id);
        let mut change = Change { left: left.collect(), ..Change::default() };

        let (setup, hears_moves) = (&self.world.setup, self.watcher.properties.moves);
        let target = |t: usize| Target::reported(sight[t], setup);
        for (t, it) in now.iter_mut().enumerate().filter(|(_, it)| it.is_told()) {
            if !hears_moves {
                it.state = State::Told;
                continue;
            }
            if setup.report_jumps && sight[t].jumps {
                change.jumped.push(target(t));
            }
            if setup.report_moves && it.state == State::Told && self.is_move_due(sight[t]) {
                it.state = State::MoveWaits(self.number);
            }
        }
        let (entering, moving) = (self.entering(sight, &now), self.moving(sight, &now));
        for (chosen, list, waits) in [
            (entering, &mut change.entered, &mut events.enter_waits),
            (moving, &mut change.moved, &mut events.move_waits),
        ] {
            for (t, due) in chosen {
                list.push(target(t));
                waits.note(self.number - due);
                now[t].state = State::Told;
            }
            list.sort_by_key(|it| it.id);
        }
        for it in &now {
            events.enter_waits.waiting += u64::from(matches!(it.state, State::EnterWaits(_)));
            events.move_waits.waiting += u64::from(matches!(it.state, State::MoveWaits(_)));
        }
        if change != Change::default() {
            events.changes.insert(self.watcher.id, change);
        }
        now
    }

    /// Orders as the distance does, which is never negative or NaN.
    fn nearness(&self, target: &Entity) -> u32 {
        self.world.setup.distance_squared(self.watcher.point(), target.point()).to_bits()
    }

    /// The places in `sight` of those that enter, and since when each was due.
    fn entering(&self, sight: &[&Entity], now: &[Sighted]) -> Vec<(usize, u64)> {
        let waiting = |(t, it): (usize, &Sighted)| match it.state {
            State::EnterWaits(due) => Some((t, due)),
            _ => None,
        };
        let mut waiting: Vec<_> = now.iter().enumerate().filter_map(waiting).collect();
        let Some(budget) = self.watcher.properties.enter_budget else { return waiting };
        let root = |t: usize| self.world.root(sight[t]);
        let mut admitted = vec![self.world.root(self.watcher).id];
        admitted.extend((0..now.len()).filter(|&t| now[t].is_told()).map(|t| root(t).id));
        let roots = waiting.iter().map(|&(t, _)| root(t)).filter(|it| !admitted.contains(&it.id));
        let mut ranked: Vec<_> =
            roots.map(|it| (Reverse(it.properties.priority), self.nearness(it), it.id)).collect();
        ranked.sort_unstable();
        ranked.dedup();
        admitted.extend(ranked.iter().take(budget as usize).map(|&(.., id)| id));
        waiting.retain(|&(t, _)| admitted.contains(&root(t).id));
        waiting
    }

    /// The same for those whose moves are told.
    fn moving(&self, sight: &[&Entity], now: &[Sighted]) -> Vec<(usize, u64)> {
        let owed = |(t, it): (usize, &Sighted)| match it.state {
            State::MoveWaits(due) => Some((t, due)),
            _ => None,
        };
        let mut owed: Vec<_> = now.iter().enumerate().filter_map(owed).collect();
        if let Some(budget) = self.watcher.properties.move_budget {
            owed.sort_by_cached_key(|&(t, due)| {
                let weight =
                    (self.number - due + 1) * (u64::from(sight[t].properties.priority) + 1);
                (Reverse(weight), self.nearness(sight[t]), sight[t].id)
            });
            owed.truncate(budget as usize);
        }
        owed
    }

    fn is_move_due(&self, target: &Entity) -> bool {
        let setup = &self.world.setup;
        let squared = setup.distance_squared(self.watcher.point(), target.point());
        // Each `every` divides 2^64, so the sum may wrap.
        let turn = |n: u32| self.number.wrapping_add(target.id).is_multiple_of(n.into());
        let largest = setup.tiers.iter().map(|tier| tier.every).max().unwrap_or(1);
        let passed = setup.tiers.iter().filter(|tier| squared > tier.beyond * tier.beyond);
        let farthest = passed.max_by(|a, b| a.beyond.total_cmp(&b.beyond));
        let n = if turn(largest) { largest } else { farthest.map_or(1, |tier| tier.every) };
        turn(n) && target.moved_in.is_some_and(|tick| tick + u64::from(n) > self.number)
    }
}

fn find(sight: &[Sighted], id: u64, life: u64) -> Option<&Sighted> {
    let place = sight.binary_search_by_key(&id, |it| it.id).ok()?;
    Some(&sight[place]).filter(|it| it.life == life)
}
