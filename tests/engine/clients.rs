//! A random game whose clients know nothing but what the events tell them, over links that lose
//! updates.

use crate::{
    generator::Generator,
    oracle::{Change, Entity, Events, Oracle, Point},
};
use ninegrid::{Batch, Command, InlineEngine};
use std::collections::{BTreeMap, BTreeSet};

/// For each field of an entity's state, how often it has changed.
pub type Versions = [u32; 32];

/// A client's copy of a target.
#[derive(Clone, Copy, Debug)]
pub struct Replica {
    pub point: Point,
    pub versions: Versions,
}

#[derive(Default)]
pub struct Client {
    pub targets: BTreeMap<u64, Replica>,
    pub cells: BTreeSet<u32>,
}

pub struct Game {
    engine: InlineEngine,
    random: Generator,
    pub oracle: Oracle,
    pub clients: BTreeMap<u64, Client>,
    /// The state of each entity, by its life.
    versions: BTreeMap<u64, Versions>,
    /// The resends for what the last tick's packets lost.
    lost: Vec<Command>,
}

fn bits(fields: u32) -> impl Iterator<Item = usize> {
    (0..32).filter(move |bit| fields >> bit & 1 == 1)
}

impl Game {
    /// Plays a seed. `check` is shown each tick's commands and events, after the clients have handled
    /// the leaves and before the rest.
    pub fn play(seed: u64, mut check: impl FnMut(&[Command], &Events, &Self)) -> Self {
        let random = Generator::for_clients(seed);
        let mut game = Self {
            engine: InlineEngine::start(random.setup.config()).unwrap(),
            oracle: Oracle::new(random.setup.clone()),
            random,
            clients: BTreeMap::new(),
            versions: BTreeMap::new(),
            lost: Vec::new(),
        };
        for round in 0..30 {
            let draft = &mut game.oracle.clone();
            let commands = match round % 10 {
                0..4 => game.random.orders(draft),
                _ => game.random.walk(draft),
            };
            let events = game.run(&commands);
            check(&commands, &events, &game);
            game.deliver(&events, 0.1);
        }
        game
    }

    /// A tick whose packets all arrive.
    pub fn tick(&mut self, commands: &[Command]) -> Events {
        let events = self.run(commands);
        self.deliver(&events, 0.0);
        events
    }

    pub fn versions(&self, entity: &Entity) -> Versions {
        self.versions.get(&entity.life).copied().unwrap_or_default()
    }

    /// Ticks, and has the clients handle the leaves.
    fn run(&mut self, commands: &[Command]) -> Events {
        let mut batch = Batch::new();
        for command in self.lost.drain(..).chain(commands.iter().copied()) {
            batch.push(command);
            if let (Ok(()), Command::Touch { id, fields }) =
                (self.oracle.world.apply(command), command)
            {
                let versions =
                    self.versions.entry(self.oracle.world.entities[&id].life).or_default();
                bits(fields).for_each(|bit| versions[bit] += 1);
            }
        }
        let events = Events::from(&self.engine.tick(&mut batch).unwrap());
        self.oracle.tick();
        for (&watcher, change) in &events.changes {
            let client = self.clients.entry(watcher).or_default();
            assert!(change.left.iter().all(|id| client.targets.remove(id).is_some()));
            assert!(change.cells_left.iter().all(|gid| client.cells.remove(gid)));
        }
        events
    }

    /// Each watcher's moves and touches are lost together, with the chance `loss`.
    fn deliver(&mut self, events: &Events, loss: f32) {
        for (&watcher, change) in &events.changes {
            let mut client = self.clients.remove(&watcher).unwrap();
            for target in &change.entered {
                let versions = self.versions(&self.oracle.world.entities[&target.id]);
                let replica = Replica { point: target.point.unwrap(), versions };
                assert!(client.targets.insert(target.id, replica).is_none());
            }
            assert!(change.cells_entered.iter().all(|&gid| client.cells.insert(gid)));
            match self.random.rng.f32() < loss {
                true => self.ask_for_resends(watcher, change),
                false => self.update(&mut client, change),
            }
            self.clients.insert(watcher, client);
        }
    }

    fn update(&self, client: &mut Client, change: &Change) {
        for target in &change.moved {
            client.targets.get_mut(&target.id).unwrap().point = target.point.unwrap();
        }
        for &(target, fields) in &change.touched {
            let versions = self.versions(&self.oracle.world.entities[&target.id]);
            let replica = client.targets.get_mut(&target.id).unwrap();
            bits(fields).for_each(|bit| replica.versions[bit] = versions[bit]);
        }
    }

    fn ask_for_resends(&mut self, id: u64, change: &Change) {
        let updates = change.moved.iter().map(|&target| (target, 0)).chain(change.touched.clone());
        self.lost.extend(updates.map(|(target, fields)| Command::Resend {
            id,
            target: target.id,
            fields,
        }));
    }
}
