//! The rules, by brute force: every pair is tested at every tick, and who sees whom is stored.
//! It shares no code with the engine, not even its geometry.

mod events;
mod listing;
mod questions;
mod retuning;
mod setup;
mod sight;
mod telling;
mod why;
mod world;

pub use events::{Events, sorted};
pub use questions::{Question, Shape};
pub use setup::{Axis, Setup};
pub use world::{Entity, Order, Setting, World};

use events::{Change, Target};
use ninegrid::{Gid, Reason, View};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};
use telling::{Sighted, Telling};

#[derive(Clone)]
pub struct Oracle {
    pub world: World,
    /// Shared, since tests copy the oracle before every tick that may be refused.
    last: Arc<LastTick>,
    /// What the last tick was made of: the world then, and the tick before. A retune voids it.
    causes: Option<(Arc<World>, Arc<LastTick>)>,
    had_any_outside: bool,
}

#[derive(Clone, Default)]
struct LastTick {
    number: u64,
    entities: BTreeMap<u64, Entity>,
    /// For every entity, by rising id.
    sights: BTreeMap<u64, Vec<Sighted>>,
    /// Ids and lives.
    watched: BTreeSet<(u64, u64)>,
}

impl LastTick {
    fn told(&self, watcher: u64) -> impl Iterator<Item = &Entity> {
        let sight = self.sights.get(&watcher).into_iter().flatten();
        sight.filter(|it| it.is_told()).map(|it| &self.entities[&it.id])
    }

    fn parents(&self) -> BTreeMap<u64, u64> {
        self.entities.values().filter_map(|it| Some((it.id, it.parent?))).collect()
    }

    /// What an entity saw, unless it is a later one with the same id.
    fn sight_of(&self, entity: &Entity) -> &[Sighted] {
        let is_same = self.entities.get(&entity.id).is_some_and(|old| old.life == entity.life);
        if is_same { &self.sights[&entity.id] } else { &[] }
    }
}

/// A command's place in its batch, and all that is wrong with it. The engine may name any of that.
pub type Refusal = (usize, Vec<Reason>);

impl Oracle {
    pub fn new(setup: Setup) -> Self {
        Self {
            world: World::new(setup),
            last: Arc::default(),
            causes: None,
            had_any_outside: false,
        }
    }

    pub fn ticks(&self) -> u64 {
        self.last.number
    }

    pub fn apply_all(&mut self, orders: &[Order]) -> Vec<Refusal> {
        let refusal = |(index, &order)| Some((index, self.world.apply(order).err()?));
        orders.iter().enumerate().filter_map(refusal).collect()
    }

    /// `answers` are to `visible_to` and `watchers_of`.
    #[track_caller]
    pub fn assert_sights(&self, id: u64, answers: &ninegrid::Answers) {
        let last = &self.last;
        let watchers = last.sights.keys().filter(|&&it| last.told(it).any(|it| it.id == id));
        let expected: [Vec<_>; 2] =
            [last.told(id).map(|it| it.id).collect(), watchers.copied().collect()];
        for (answer, expected) in answers.iter().zip(expected) {
            let mut found = answer.unwrap().to_vec();
            found.sort_unstable();
            assert_eq!(found, expected, "of {id}");
        }
    }

    #[track_caller]
    pub fn assert_entity(&self, id: u64, actual: Option<ninegrid::Entity>) {
        let gid = |it: &Entity| Gid(it.cell[1] * self.world.setup.x.cells + it.cell[0]);
        let expected = self.world.entities.get(&id);
        assert_eq!(
            actual.map(|it| (it.id, it.position, it.z, it.gid, it.properties)),
            expected.map(|it| (id, it.at, it.z, gid(it), it.properties))
        );
    }

    /// What was in a watcher's sight at the last tick, told or not.
    pub fn sight(&self, watcher: u64) -> impl Iterator<Item = &Entity> {
        self.last.sights[&watcher].iter().map(|it| &self.last.entities[&it.id])
    }

    pub fn tick(&mut self) -> Events {
        let (last, number) = (&*self.last, self.last.number + 1);
        for entity in self.world.entities.values_mut() {
            if let Some(old) = last.entities.get(&entity.id).filter(|old| old.life == entity.life) {
                entity.moved_in =
                    entity.moved_in.max((old.point() != entity.point()).then_some(number));
                entity.jumps |= old.properties.space != entity.properties.space;
            }
        }
        let mut next = LastTick { number, ..LastTick::default() };
        let mut events = Events { number, ..Events::default() };
        let Self { world, .. } = &*self;
        for (watcher, sight) in sight::of_everyone(world, last) {
            if world.setup.report_watched && watcher.properties.wakes {
                next.watched.extend(sight.iter().map(|it| (it.id, it.life)));
            }
            let telling = Telling { world, number, watcher };
            let sight = telling.tell(last.sight_of(watcher), &sight, &mut events);
            next.sights.insert(watcher.id, sight);
        }
        self.add_resets(&mut events);
        events.unwatched = last.watched.difference(&next.watched).map(|it| it.0).collect();
        events.watched = next.watched.difference(&last.watched).map(|it| it.0).collect();

        for entity in self.world.entities.values_mut() {
            (entity.refreshed, entity.jumps) = (false, false);
        }
        next.entities = self.world.entities.clone();
        (events.old_parents, events.parents) = (last.parents(), next.parents());
        let before = std::mem::replace(&mut self.last, Arc::new(next));
        self.causes = Some((Arc::new(self.world.clone()), before));
        self.had_any_outside = false;
        events
    }

    /// Those that were removed or refreshed leave all that they were told.
    fn add_resets(&self, events: &mut Events) {
        for (&id, old) in &self.last.entities {
            let now = self.world.entities.get(&id);
            let is_refreshed = now.is_some_and(|now| now.refreshed);
            let restarts = is_refreshed || now.is_none_or(|now| now.life != old.life);
            if restarts && old.properties.view != View::None && !old.properties.silent {
                let left: Vec<_> = self.last.told(id).map(|it| it.id).collect();
                if is_refreshed || !left.is_empty() || events.changes.contains_key(&id) {
                    let change = events.changes.entry(id).or_default();
                    (change.reset, change.left) = (true, left);
                }
            }
        }
    }

    pub fn picture(&self) -> Events {
        let last = &self.last;
        let change = |&watcher: &u64| {
            let placed = |it| Target::placed(it, &self.world.setup);
            let entered: Vec<_> = last.told(watcher).map(placed).collect();
            (!entered.is_empty()).then(|| (watcher, Change { entered, ..Change::default() }))
        };
        Events {
            number: last.number,
            changes: last.sights.keys().filter_map(change).collect(),
            watched: last.watched.iter().map(|it| it.0).collect(),
            parents: last.parents(),
            ..Events::default()
        }
    }
}
