//! What a watcher is told in a tick, within its budgets and its bandwidth.

use super::{
    Setup,
    client::{Client, Pair, State},
    events::{Change, Events, Target},
    sight::Outlook,
    terrain::Terrain,
};
use std::{cmp::Reverse, collections::BTreeMap};

/// Something that can wait. Of two that rank alike, the lesser goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Cell { gid: u32 },
    Family { root: usize },
    Update { t: usize },
}

/// The least goes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    urgency: Reverse<u64>,
    /// The bits of a squared distance, which is never negative or NaN, order as it does.
    distance: u32,
    item: Item,
}

struct Telling<'a> {
    outlook: &'a Outlook<'a>,
    setup: &'a Setup,
    events: &'a mut Events,
    states: Vec<Option<State>>,
    /// For each root, the members of its family that have yet to enter.
    families: BTreeMap<usize, Vec<usize>>,
    terrain: Terrain,
    change: Change,
    /// It starts as the overdraft.
    spent: u64,
}

/// Adds the watcher's change to `events`, and gives its client. After a reset, `before` is empty, and
/// the leaves are for the caller to add.
pub fn tell(outlook: &Outlook, before: &Client, events: &mut Events) -> Client {
    let (scene, watcher) = (outlook.scene, outlook.watcher());
    let setup = &scene.world.setup;
    let states = outlook.states(before, events.number);
    let (terrain, cells_left) = before.terrain.next(watcher, scene.world, events.number);
    let stays =
        |pair: &Pair| scene.place_of(pair).and_then(|t| states[t]).is_some_and(State::is_told);
    let left = before.told().filter(|pair| !stays(pair)).map(|pair| pair.id).collect();
    let mut families = BTreeMap::<_, Vec<_>>::new();
    for t in scene.everyone().filter(|&t| matches!(states[t], Some(State::Waits { .. }))) {
        families.entry(scene.roots[t]).or_default().push(t);
    }
    let change = Change { left, cells_left, ..Change::default() };
    let spent = before.overdraft;

    let mut telling = Telling { outlook, setup, events, states, families, terrain, change, spent };
    telling.tell_what_cannot_wait();
    telling.tell_what_fits();
    telling.finish(before)
}

impl Telling<'_> {
    fn charge(&mut self, cost: u32) {
        self.spent += u64::from(cost);
    }

    fn bandwidth(&self) -> Option<u64> {
        let watcher = self.outlook.watcher();
        watcher.properties.bandwidth.filter(|_| watcher.is_told()).map(u64::from)
    }

    fn target(&self, t: usize) -> Target {
        Target::reported(self.outlook.scene.all[t], self.setup)
    }

    /// Step 1.
    fn tell_what_cannot_wait(&mut self) {
        let (scene, watcher) = (self.outlook.scene, self.outlook.watcher());
        for _ in 0..self.change.left.len() + self.change.cells_left.len() {
            self.charge(self.setup.costs.leave);
        }
        let mut known_roots = vec![scene.roots[self.outlook.w]];
        for t in scene.everyone() {
            let Some(state) = self.states[t].filter(|state| state.is_told()) else { continue };
            known_roots.push(scene.roots[t]);
            let hears_jumps = self.setup.report_jumps && watcher.hears_news();
            if hears_jumps && state.is_in_sight() && scene.all[t].news.jumps {
                self.change.jumped.push(self.target(t));
                self.charge(self.setup.costs.jump);
            }
        }
        for root in known_roots {
            self.tell_family(root);
        }
    }

    /// Step 3.
    fn tell_what_fits(&mut self) {
        for Rank { item, .. } in self.ranked() {
            let has_credit = self.bandwidth().is_none_or(|bandwidth| self.spent < bandwidth);
            match item {
                // It came with a family.
                Item::Cell { gid } if !self.terrain.waits(gid) => {}
                _ if !has_credit => return self.events.full_links += 1,
                Item::Cell { gid } => self.tell_cell(gid),
                Item::Family { root } => self.tell_family(root),
                Item::Update { t } => self.tell_update(t),
            }
        }
    }

    /// Step 2.
    fn ranked(&self) -> Vec<Rank> {
        let (scene, watcher) = (self.outlook.scene, self.outlook.watcher());
        let rank = |item, since: u64, priority: u8, squared: f32| {
            let nearness = self.setup.largest_every() / self.setup.every(squared);
            let waited = self.events.number - since + 1;
            let urgency = waited * (u64::from(priority) + 1) * u64::from(nearness);
            Rank { urgency: Reverse(urgency), distance: squared.to_bits(), item }
        };
        let rank_as = |t: usize, item, since| {
            rank(item, since, scene.priority(t), self.outlook.distance_squared(t))
        };
        let (mut families, mut updates) = (Vec::new(), Vec::new());
        for t in scene.everyone() {
            match self.states[t] {
                Some(State::Waits { since }) if scene.roots[t] == t => {
                    families.push(rank_as(t, Item::Family { root: t }, since));
                }
                Some(State::Told { owed: Some(owed), .. }) => {
                    updates.push(rank_as(t, Item::Update { t }, owed.since));
                }
                _ => {}
            }
        }
        let cell = |(gid, since)| {
            rank(Item::Cell { gid }, since, 0, self.setup.squared_to_cell(watcher.at, gid))
        };
        let mut all: Vec<_> = self.terrain.waiting().map(cell).collect();
        let eye = &watcher.properties;
        for (mut ranks, budget) in [(families, eye.enter_budget), (updates, eye.move_budget)] {
            if let Some(budget) = budget {
                ranks.sort_unstable();
                ranks.truncate(budget as usize);
            }
            all.extend(ranks);
        }
        // The order of the rest matters only to a bandwidth.
        if self.bandwidth().is_some() {
            all.sort_unstable();
        }
        all
    }

    fn tell_cell(&mut self, gid: u32) {
        let Some(since) = self.terrain.tell(gid) else { return };
        self.events.cell_waits.note(self.events.number - since);
        self.change.cells_entered.push(gid);
        self.charge(self.setup.costs.cell);
    }

    fn tell_family(&mut self, root: usize) {
        let (scene, watcher) = (self.outlook.scene, self.outlook.watcher());
        for t in self.families.remove(&root).unwrap_or_default() {
            let Some(State::Waits { since }) = self.states[t] else { unreachable!() };
            let member = scene.all[t];
            self.states[t] = Some(State::UP_TO_DATE);
            self.events.enter_waits.note(self.events.number - since);
            self.change.entered.push(self.target(t));
            self.charge(member.properties.enter_cost.unwrap_or(self.setup.costs.enter));
            if t == root && member.properties.space == watcher.properties.space {
                self.tell_cell(scene.world.gid(member));
            }
        }
    }

    fn tell_update(&mut self, t: usize) {
        let Some(State::Told { piled, owed: Some(owed) }) = self.states[t] else { unreachable!() };
        self.states[t] = Some(State::Told { piled, owed: None });
        self.events.move_waits.note(self.events.number - owed.since);
        if owed.has_move {
            self.change.moved.push(self.target(t));
            self.charge(self.setup.costs.r#move);
        }
        if owed.fields != 0 {
            self.change.touched.push((self.target(t), owed.fields));
            self.charge(self.setup.costs.touch);
        }
    }

    /// Adds the signals, which are step 4, and counts what still waits.
    fn finish(mut self, before: &Client) -> Client {
        let (scene, watcher) = (self.outlook.scene, self.outlook.watcher());
        let pair = |t: usize| {
            Some(Pair { state: self.states[t]?, id: scene.all[t].id, life: scene.all[t].life })
        };
        let pairs = scene.everyone().filter_map(pair).collect();
        let mut client = Client { pairs, terrain: std::mem::take(&mut self.terrain), overdraft: 0 };
        for signal in &scene.world.signals {
            if signal.reaches(watcher, before, &client, self.setup) {
                self.change.signals.push(signal.tag);
                self.charge(self.setup.costs.signal);
            }
        }
        client.overdraft = self.bandwidth().map_or(0, |most| self.spent.saturating_sub(most));

        let is_owed = |pair: &&Pair| matches!(pair.state, State::Told { owed: Some(_), .. });
        self.events.enter_waits.waiting += client.waiting().count() as u64;
        self.events.move_waits.waiting += client.pairs.iter().filter(is_owed).count() as u64;
        self.events.cell_waits.waiting += client.terrain.waiting().count() as u64;

        let nearness = |&gid: &u32| (self.setup.squared_to_cell(watcher.at, gid).to_bits(), gid);
        self.change.cells_entered.sort_by_cached_key(nearness);
        if self.change != Change::default() {
            self.events.changes.insert(watcher.id, self.change);
        }
        client
    }
}
