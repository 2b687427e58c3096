//! The rules, by brute force: every pair is tested at every tick, and who sees whom is stored.
//! It shares no code with the engine, not even its geometry.

mod client;
mod encoding;
mod events;
mod faults;
mod listing;
mod pairs;
mod questions;
mod retuning;
mod scene;
mod settling;
mod setup;
mod shapes;
mod sight;
mod signals;
mod telling;
mod terrain;
mod updates;
mod why;
mod world;

pub use events::{Change, Events, sorted};
pub use questions::{Question, Shape};
pub use setup::{Axis, Point, Setup};
pub use updates::differences;
pub use world::{Entity, World};

use client::Client;
use events::Target;
use ninegrid::{Because, Command, Gid, Reason, Tick};
use scene::Scene;
use sight::Sights;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

#[derive(Clone)]
pub struct Oracle {
    pub world: World,
    /// It is shared, since tests copy the oracle before every tick that may be refused.
    last: Arc<LastTick>,
}

#[derive(Clone, Default)]
struct LastTick {
    number: u64,
    entities: BTreeMap<u64, Entity>,
    room_links: world::RoomLinks,
    /// Every entity has one, even if it has no view.
    clients: BTreeMap<u64, Client>,
    /// For each entity, why it saw each entity or didn't, by rising id. A retune voids them.
    reasons: Option<BTreeMap<u64, Vec<Because>>>,
    /// The id and the life of each entity that was watched.
    watched: BTreeSet<(u64, u64)>,
}

impl LastTick {
    /// The targets that a watcher was told, lingering ones included, by rising id.
    fn told(&self, watcher: u64) -> impl Iterator<Item = &Entity> {
        let pairs = self.clients.get(&watcher).into_iter().flat_map(Client::told);
        pairs.map(|pair| &self.entities[&pair.id])
    }

    fn watchers_of(&self, target: u64) -> impl Iterator<Item = &Entity> {
        let is_told =
            move |watcher: &&Entity| self.clients[&watcher.id].told().any(|pair| pair.id == target);
        self.entities.values().filter(is_told)
    }

    fn parents(&self) -> BTreeMap<u64, u64> {
        self.entities.values().filter_map(|child| Some((child.id, child.parent?))).collect()
    }

    /// An entity's client, unless the entity has been added since.
    fn client_of(&self, entity: &Entity) -> Option<&Client> {
        entity.then.map(|_| &self.clients[&entity.id])
    }
}

/// A command's place in its batch, and all that is wrong with it. The engine may name any of that.
pub type Refusal = (usize, Vec<Reason>);

impl Oracle {
    pub fn new(setup: Setup) -> Self {
        Self { world: World::new(setup), last: Arc::default() }
    }

    pub fn ticks(&self) -> u64 {
        self.last.number
    }

    pub fn apply_all(&mut self, commands: &[Command]) -> Vec<Refusal> {
        let refusal = |(index, &command)| Some((index, self.world.apply(command).err()?));
        commands.iter().enumerate().filter_map(refusal).collect()
    }

    pub fn tick(&mut self) -> Events {
        let number = self.last.number + 1;
        self.world.settle();
        let (world, last) = (&self.world, &*self.last);
        let mut next = LastTick { number, ..LastTick::default() };
        let mut events = Events { number, ..Events::default() };
        let mut reasons = BTreeMap::new();

        let scene = Scene::new(world);
        let sights = Sights::new(&scene, last);
        for w in scene.everyone() {
            let (watcher, outlook) = (scene.all[w], sights.outlook(w));
            if world.setup.report_watched && watcher.properties.wakes {
                let seen = scene.everyone().filter(|&t| outlook.sees(t));
                next.watched.extend(seen.map(|t| (scene.all[t].id, scene.all[t].life)));
            }
            let before = last.client_of(watcher).filter(|_| !watcher.news.is_refreshed);
            let client = telling::tell(&outlook, before.unwrap_or(&Client::default()), &mut events);
            reasons.insert(watcher.id, outlook.into_reasons(&client));
            next.clients.insert(watcher.id, client);
        }
        self.add_resets(&mut events);
        events.unwatched = last.watched.difference(&next.watched).map(|&(id, _)| id).collect();
        events.watched = next.watched.difference(&last.watched).map(|&(id, _)| id).collect();

        self.world.end_tick(number);
        next.entities = self.world.entities.clone();
        next.room_links = self.world.room_links.clone();
        next.reasons = Some(reasons);
        events.old_parents = self.last.parents();
        events.parents = next.parents();
        self.last = Arc::new(next);
        events
    }

    /// Those that were removed or refreshed leave all that they were told.
    fn add_resets(&self, events: &mut Events) {
        for (&id, old) in &self.last.entities {
            let now = self.world.entities.get(&id);
            let is_refreshed = now.is_some_and(|now| now.news.is_refreshed);
            let restarts = is_refreshed || now.is_none_or(|now| now.life != old.life);
            if !(restarts && old.is_told()) {
                continue;
            }
            let mut change = events.changes.remove(&id).unwrap_or_default();
            change.left = self.last.told(id).map(|target| target.id).collect();
            change.cells_left = self.last.clients[&id].terrain.told().collect();
            if is_refreshed || change != Change::default() {
                events.changes.insert(id, Change { reset: true, ..change });
            }
        }
    }

    /// The targets that lingered for a watcher at the last tick.
    pub fn lingering(&self, watcher: u64) -> impl Iterator<Item = &Entity> {
        let pairs = self.last.clients[&watcher].told().filter(|pair| !pair.state.is_in_sight());
        pairs.map(|pair| &self.last.entities[&pair.id])
    }

    /// What was in a watcher's sight at the last tick, told or not.
    pub fn sight(&self, watcher: u64) -> impl Iterator<Item = &Entity> {
        self.last.clients[&watcher].sight().map(|pair| &self.last.entities[&pair.id])
    }

    /// `answers` are to `visible_to` and `watchers_of`.
    #[track_caller]
    pub fn assert_sights(&self, id: u64, answers: &ninegrid::Answers) {
        let expected: [Vec<_>; 2] = [
            self.last.told(id).map(|target| target.id).collect(),
            self.last.watchers_of(id).map(|watcher| watcher.id).collect(),
        ];
        for (answer, expected) in answers.iter().zip(expected) {
            assert_eq!(sorted(answer.unwrap().to_vec()), expected, "of {id}");
        }
    }

    #[track_caller]
    pub fn assert_entity(&self, id: u64, actual: Option<ninegrid::Entity>) {
        let gid = |entity: &Entity| Gid(self.world.gid(entity));
        let expected = self.world.entities.get(&id);
        assert_eq!(
            actual.map(|got| (got.id, got.position, got.z, got.gid, got.properties)),
            expected.map(|ours| (id, ours.at, ours.z, gid(ours), ours.properties))
        );
    }

    /// A picture's cells may come in any order.
    #[track_caller]
    pub fn assert_picture(&self, picture: &Tick) {
        let last = &self.last;
        let change = |(&watcher, client): (&u64, &Client)| {
            let placed = |target| Target::placed(target, &self.world.setup);
            let change = Change {
                entered: last.told(watcher).map(placed).collect(),
                cells_entered: client.terrain.told().collect(),
                ..Change::default()
            };
            (change != Change::default()).then_some((watcher, change))
        };
        let mut actual = Events::from(picture);
        for change in actual.changes.values_mut() {
            change.cells_entered.sort_unstable();
        }
        actual.assert_same(&Events {
            number: last.number,
            changes: last.clients.iter().filter_map(change).collect(),
            watched: last.watched.iter().map(|&(id, _)| id).collect(),
            parents: last.parents(),
            ..Events::default()
        });
    }
}
