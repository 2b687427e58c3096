//! What budgets and bandwidth promise a client, whatever order they pick: checked on the events alone.

use crate::{
    clients::Game,
    oracle::{Change, Entity, Events},
    support::for_seeds,
};
use ninegrid::{Command, Properties, Update};
use std::collections::{BTreeMap, BTreeSet};

/// The roots of the families that enter at once for a watcher whose client has handled its leaves.
fn known_roots(game: &Game, watcher: u64) -> BTreeSet<u64> {
    let world = &game.oracle.world;
    let known = game.clients.get(&watcher).into_iter().flat_map(|client| client.targets.keys());
    known.chain([&watcher]).map(|id| world.root(&world.entities[id]).id).collect()
}

#[test]
fn no_budget_is_ever_exceeded() {
    let check = |_: &[Command], events: &Events, game: &Game| {
        let world = &game.oracle.world;
        for (id, change) in &events.changes {
            let Some(watcher) = world.entities.get(id) else { continue };
            let Properties { enter_budget, move_budget, .. } = watcher.properties;
            let roots =
                change.entered.iter().map(|target| world.root(&world.entities[&target.id]).id);
            let paid = roots.collect::<BTreeSet<_>>().difference(&known_roots(game, *id)).count();
            assert!(enter_budget.is_none_or(|most| paid <= most as usize), "{id}: {change:?}");
            let updated =
                change.moved.iter().chain(change.touched.iter().map(|(target, _)| target));
            let updates = updated.map(|target| target.id).collect::<BTreeSet<_>>().len();
            assert!(move_budget.is_none_or(|most| updates <= most as usize), "{id}: {change:?}");
        }
    };
    for_seeds(100, |seed| _ = Game::play(seed, check));
}

/// What a change costs, but for its signals.
struct Bill {
    urgent: u64,
    /// The cost of each cell, family and update that could have waited.
    items: Vec<u64>,
}

impl Bill {
    fn of(change: &Change, watcher: &Entity, game: &Game) -> Self {
        let world = &game.oracle.world;
        let costs = world.setup.costs;
        let leaves = if change.reset { 0 } else { change.left.len() + change.cells_left.len() };
        let mut urgent = leaves as u64 * u64::from(costs.leave);
        urgent += change.jumped.len() as u64 * u64::from(costs.jump);

        // An item is a family or an update, and goes by its root or its target.
        let mut families = BTreeMap::<u64, u64>::new();
        let mut cells: BTreeSet<_> = change.cells_entered.iter().copied().collect();
        let known = known_roots(game, watcher.id);
        let mut entered: Vec<_> =
            change.entered.iter().map(|new| &world.entities[&new.id]).collect();
        // A cell that several roots stand in comes with one that can't wait, if there is one.
        entered.sort_by_key(|member| !known.contains(&world.root(member).id));
        for member in entered {
            let root = world.root(member).id;
            let is_on_ground =
                member.id == root && member.properties.space == watcher.properties.space;
            let has_cell = is_on_ground && cells.remove(&world.gid(member));
            let cost = member.properties.enter_cost.unwrap_or(costs.enter);
            let bill =
                if known.contains(&root) { &mut urgent } else { families.entry(root).or_default() };
            *bill += u64::from(cost + if has_cell { costs.cell } else { 0 });
        }
        let mut updates = BTreeMap::<u64, u64>::new();
        let moves = change.moved.iter().map(|target| (target.id, costs.r#move));
        for (id, cost) in
            moves.chain(change.touched.iter().map(|(target, _)| (target.id, costs.touch)))
        {
            *updates.entry(id).or_default() += u64::from(cost);
        }
        let cells = cells.iter().map(|_| u64::from(costs.cell));
        Self {
            urgent,
            items: families.into_values().chain(updates.into_values()).chain(cells).collect(),
        }
    }

    /// The most that one item can have cost, as any of the families may have brought a cell.
    fn dearest_item(&self, change: &Change, cell: u32) -> Option<u64> {
        let cell = if change.cells_entered.is_empty() { 0 } else { u64::from(cell) };
        self.items.iter().max().map(|dearest| dearest + cell)
    }
}

/// A link's queue is all that it was told since its last refresh, less what it has carried. Nothing
/// that can wait is put in the queue once that holds a tick's worth.
#[test]
fn a_watcher_is_told_no_more_than_its_bandwidth_plus_one_item_and_what_cannot_wait() {
    for_seeds(100, |seed| {
        let mut queues = BTreeMap::<u64, u64>::new();
        Game::play(seed + (7 << 32), |commands, events, game| {
            let (world, nothing) = (&game.oracle.world, Change::default());
            let costs = world.setup.costs;
            for (id, watcher) in &world.entities {
                let queued = queues.remove(&watcher.life);
                let Some(bandwidth) = watcher.properties.bandwidth.filter(|_| watcher.is_told())
                else {
                    continue;
                };
                let is_refreshed = commands.contains(&Command::Refresh { id: *id });
                let change = events.changes.get(id).unwrap_or(&nothing);
                let bill = Bill::of(change, watcher, game);
                let mut queued = queued.filter(|_| !is_refreshed).unwrap_or(0);
                queued += bill.urgent + bill.items.iter().sum::<u64>();
                if let Some(dearest) = bill.dearest_item(change, costs.cell) {
                    let most = u64::from(bandwidth) + dearest;
                    assert!(queued < most, "{id} has {queued} queued after {change:?}");
                }
                queued += change.signals.len() as u64 * u64::from(costs.signal);
                queues.insert(watcher.life, queued.saturating_sub(bandwidth.into()));
            }
        });
    });
}

/// Ticks until nothing has happened or waited for longer than the slowest tier or a grace time takes.
fn let_stand(game: &mut Game) {
    // A budget of 0 holds everything back for good, and a trickle takes too long.
    let opened = |(&id, entity): (&u64, &Entity)| {
        let Properties { enter_budget, move_budget, bandwidth, .. } = entity.properties;
        let update = Update::new()
            .with_enter_budget(enter_budget.map(|most| most.max(1)))
            .with_move_budget(move_budget.map(|most| most.max(1)))
            .with_bandwidth(bandwidth.map(|most| most.max(300)));
        Command::Set { id, update }
    };
    let commands: Vec<_> = game.oracle.world.entities.iter().map(opened).collect();
    game.tick(&commands);
    let mut still_ticks = 0;
    for _ in 0..2000 {
        let events = game.tick(&[]);
        let waits = [events.enter_waits, events.move_waits, events.cell_waits];
        let is_still = events.changes.is_empty() && waits.iter().all(|waits| waits.waiting == 0);
        still_ticks = if is_still { still_ticks + 1 } else { 0 };
        if still_ticks > 8 {
            return;
        }
    }
    panic!("the events never end");
}

#[test]
fn a_still_world_leaves_every_client_exactly_right() {
    for_seeds(100, |seed| {
        let mut game = Game::play(seed + (6 << 32), |_, _, _| {});
        let_stand(&mut game);
        let mut clients = std::mem::take(&mut game.clients);
        let (oracle, world) = (&game.oracle, &game.oracle.world);
        for (&id, watcher) in world.entities.iter().filter(|(_, watcher)| watcher.is_told()) {
            let mut client = clients.remove(&id).unwrap_or_default();
            for target in oracle.sight(id) {
                let replica = client.targets.remove(&target.id);
                let replica = replica.unwrap_or_else(|| panic!("{id} lacks {}", target.id));
                // A client draws a carried child on its parent.
                let is_in_place = target.is_carried() || replica.point == target.point();
                assert!(is_in_place, "{id} has {target:?} at {:?}", replica.point);
                assert_eq!(
                    replica.versions,
                    game.versions(target),
                    "{id}'s state of {}",
                    target.id
                );
            }
            let lingering = oracle.lingering(id).map(|target| &target.id);
            assert!(
                client.targets.keys().eq(lingering),
                "{id} also has {:?}",
                client.targets.keys()
            );
            let terrain = watcher.properties.terrain.map(|k| world.gids_around(watcher, k));
            assert_eq!(Vec::from_iter(client.cells), terrain.unwrap_or_default(), "{id}'s terrain");
        }
        for (id, client) in clients {
            assert!(client.targets.is_empty() && client.cells.is_empty(), "{id} is told nothing");
        }
    });
}
