//! What budgets promise a client, whatever order they pick: checked on the events alone.

use crate::{
    generator::Generator,
    oracle::{Entity, Events, Oracle, Order, Setting},
    support::for_seeds,
};
use ninegrid::{Batch, InlineEngine, Position, Properties};
use std::collections::{BTreeMap, BTreeSet};

/// An engine, and what each watcher's client has made of its events.
struct Game {
    engine: InlineEngine,
    oracle: Oracle,
    clients: BTreeMap<u64, BTreeMap<u64, (Position, f32)>>,
}

impl Game {
    /// Plays a seed, and shows `check` each tick with the targets that its watchers kept through it.
    fn play(seed: u64, check: impl Fn(&Events, &Self)) -> Self {
        let mut random = Generator::with_budgets(seed);
        let engine = InlineEngine::start(random.setup.config()).unwrap();
        let oracle = Oracle::new(random.setup.clone());
        let mut game = Self { engine, oracle, clients: BTreeMap::new() };
        for round in 0..30 {
            let draft = &mut game.oracle.clone();
            let orders = if round % 10 < 5 { random.orders(draft) } else { random.walk(draft) };
            // A watcher that turns its moves off gives up on right positions.
            let with_moves = |order: Order| order.map_properties(|it| it.with_moves(true));
            game.tick(&orders.into_iter().map(with_moves).collect::<Vec<_>>(), &check);
        }
        game
    }

    /// `check` comes after the clients have handled the leaves, and before the rest.
    fn tick(&mut self, orders: &[Order], check: impl Fn(&Events, &Self)) {
        let mut batch: Batch = orders.iter().map(|&order| order.into()).collect();
        let events = Events::from(&self.engine.tick(&mut batch).unwrap());
        self.oracle.apply_all(orders);
        self.oracle.tick();
        for (&watcher, change) in &events.changes {
            let client = self.clients.entry(watcher).or_default();
            assert!(change.left.iter().all(|id| client.remove(id).is_some()));
        }
        check(&events, self);
        for (watcher, change) in &events.changes {
            let client = self.clients.get_mut(watcher).unwrap();
            assert!(
                change.entered.iter().all(|it| client.insert(it.id, it.point.unwrap()).is_none())
            );
            assert!(
                change.moved.iter().all(|it| client.insert(it.id, it.point.unwrap()).is_some())
            );
        }
    }
}

#[test]
fn no_budget_is_ever_exceeded() {
    let check = |events: &Events, game: &Game| {
        let world = &game.oracle.world;
        let root = |id: &u64| world.root(&world.entities[id]).id;
        for (id, change) in events.changes.iter().filter(|it| world.entities.contains_key(it.0)) {
            let Properties { enter_budget, move_budget, .. } = world.entities[id].properties;
            let free: BTreeSet<_> = game.clients[id].keys().chain([id]).map(root).collect();
            let families: BTreeSet<_> = change.entered.iter().map(|it| root(&it.id)).collect();
            let paid = families.difference(&free).count();
            assert!(enter_budget.is_none_or(|most| paid <= most as usize), "{id}: {change:?}");
            let moves = change.moved.len();
            assert!(move_budget.is_none_or(|most| moves <= most as usize), "{id}: {change:?}");
        }
    };
    for_seeds(150, |seed| _ = Game::play(seed, check));
}

#[test]
fn once_the_world_stands_still_every_client_has_its_sight_at_the_right_positions() {
    for_seeds(100, |seed| {
        let mut game = Game::play(seed + (6 << 32), |_, _| {});
        // A budget of 0 holds everything back for good.
        let opened = |it: Properties| {
            let [enters, moves] = [it.enter_budget, it.move_budget].map(|it| it.map(|n| n.max(1)));
            it.with_enter_budget(enters).with_move_budget(moves)
        };
        let entities = game.oracle.world.entities.clone();
        let set = |(&id, it): (&u64, &Entity)| {
            Order::Set(
                id,
                Setting { properties: Some(opened(it.properties)), ..Setting::default() },
            )
        };
        game.tick(&entities.iter().map(set).collect::<Vec<_>>(), |_, _| {});
        // One event a tick, after the slowest tier has had its turn.
        (0..entities.len() + 16).for_each(|_| game.tick(&[], |_, _| {}));

        for (id, watcher) in &entities {
            let sight = game.oracle.sight(*id).filter(|_| !watcher.properties.silent);
            let expected: BTreeMap<_, _> = sight.map(|it| (it.id, it.point())).collect();
            assert_eq!(game.clients.remove(id).unwrap_or_default(), expected, "watcher {id}");
        }
        assert!(game.clients.values().all(BTreeMap::is_empty), "a removed watcher kept targets");
    });
}
