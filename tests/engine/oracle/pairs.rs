//! What a tick does to each pair before any budget: which targets wait or linger, and what is owed.

use super::{
    client::{Client, Owed, State},
    sight::Outlook,
};
use ninegrid::Linger;

impl Outlook<'_> {
    /// For each entity, its state in tick `number` if it is in sight or lingers.
    pub fn states(&self, before: &Client, number: u64) -> Vec<Option<State>> {
        let scene = self.scene;
        let mut states = vec![None; scene.all.len()];
        for pair in &before.pairs {
            if let Some(t) = scene.place_of(pair) {
                states[t] = Some(pair.state);
            }
        }
        for &t in &scene.parents_first {
            states[t] = match states[t] {
                old if self.sees(t) => Some(self.in_sight(t, old, number)),
                Some(old) => self.out_of_sight(t, old, number, &states),
                None => None,
            };
        }
        states
    }

    /// The fields of a resend, if there was one.
    fn resent(&self, t: usize) -> Option<u32> {
        self.scene.world.resends.get(&(self.watcher().id, self.scene.all[t].id)).copied()
    }

    fn in_sight(&self, t: usize, old: Option<State>, number: u64) -> State {
        let (scene, watcher) = (self.scene, self.watcher());
        let (setup, target) = (&scene.world.setup, scene.all[t]);
        let (mut piled, mut owed) = match old {
            _ if !watcher.is_told() => return State::Unsaid,
            None | Some(State::Unsaid) => return State::Waits { since: number },
            Some(waits @ State::Waits { .. }) => return waits,
            _ if !watcher.hears_news() => return State::UP_TO_DATE,
            Some(State::Told { piled, owed }) => (piled | target.news.touched, owed),
            Some(State::Lingers { untold, .. }) => {
                (0, Owed::add(None, number, setup.report_moves, untold | target.news.touched))
            }
        };
        let has_turn = |n: u32| target.has_turn(scene.all[scene.roots[t]], number, n);
        let largest = setup.largest_every();
        let n = if has_turn(largest) { largest } else { setup.every(self.distance_squared(t)) };
        if has_turn(n) {
            owed = Owed::add(owed, number, target.unsent & n != 0, piled);
            piled = 0;
        }
        if let Some(fields) = self.resent(t) {
            owed = Owed::add(owed, number, setup.report_moves, fields);
        }
        State::Told { piled, owed }
    }

    /// The state of the target's parent in `states` is that of this tick already.
    fn out_of_sight(
        &self,
        t: usize,
        old: State,
        number: u64,
        states: &[Option<State>],
    ) -> Option<State> {
        let (scene, watcher) = (self.scene, self.watcher());
        let target = scene.all[t];
        let (since, untold) = match old {
            State::Unsaid | State::Waits { .. } => return None,
            State::Told { piled, owed } => (number, piled | owed.map_or(0, |owed| owed.fields)),
            State::Lingers { since, untold } => (since, untold),
        };
        let has_time = match (scene.parents[t], target.properties.linger) {
            (Some(parent), _) => matches!(states[parent], Some(State::Lingers { .. })),
            (None, Linger::Ticks(ticks)) => number - since < u64::from(ticks),
            (None, _) => true,
        };
        let is_cut_short = !watcher.is_told()
            || self.is_hidden(t)
            || !scene.is_allowed(self.w, t)
            || watcher.has_changed_space()
            || target.has_changed_space();
        let untold = match watcher.hears_news() {
            true => untold | target.news.touched | self.resent(t).unwrap_or(0),
            false => 0,
        };
        (has_time && !is_cut_short).then_some(State::Lingers { since, untold })
    }
}
