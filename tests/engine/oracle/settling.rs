//! How a tick begins and ends for the entities: families settle, and moves and turns are noted.

use super::{Entity, Setup, World, setup::Point, world::News};
use ninegrid::Position;

/// An entity at the last tick.
#[derive(Clone, Copy, Debug)]
pub struct Then {
    pub point: Point,
    pub space: u32,
    parent_life: Option<u64>,
    root_life: u64,
    was_carried: bool,
}

/// A carried child's count, which began at the last tick or at a later attach.
#[derive(Clone, Copy, Debug)]
pub struct Carry {
    pub parent_then: Point,
    pub is_given_place: bool,
    pub is_given_z: bool,
    /// Whether it had another position before the count began, or has been clamped.
    pub is_displaced: bool,
}

impl Carry {
    pub fn new(parent_then: Point) -> Self {
        Self { parent_then, is_given_place: false, is_given_z: false, is_displaced: false }
    }
}

impl Entity {
    fn settle_under(&mut self, parent: &Entity, setup: &Setup) {
        if self.properties.space != parent.properties.space {
            let had_parent = self.then.is_some_and(|then| then.parent_life == Some(parent.life));
            if had_parent && self.has_changed_space() {
                return self.detach();
            }
            self.properties.space = parent.properties.space;
        }
        let Some(mut carry) = self.carry else { return };
        let carried = |is_given: bool, own: f32, then: f32, now: f32| {
            if is_given || then == now { own } else { now + (own - then) }
        };
        let (then, then_z) = carry.parent_then;
        let x = carried(carry.is_given_place, self.at.x, then.x, parent.at.x);
        let y = carried(carry.is_given_place, self.at.y, then.y, parent.at.y);
        let z = carried(carry.is_given_z, self.z, then_z, parent.z);
        self.go_to(setup.clamped(Position::new(x, y)), setup);
        self.z = z.clamp(f32::MIN, f32::MAX);
        carry.is_displaced |= self.point() != (Position::new(x, y), z);
        self.carry = Some(carry);
        self.properties.room = parent.properties.room;
    }

    fn counts_as_moved(&self, then: Then) -> bool {
        let has_moved = match self.carry {
            Some(carry) => carry.is_given_place || carry.is_given_z || carry.is_displaced,
            None => self.point() != then.point,
        };
        has_moved || then.was_carried && self.news.is_reattached
    }

    /// Whether tick `number` is its turn for `n`.
    pub(super) fn has_turn(&self, root: &Entity, number: u64, n: u32) -> bool {
        // Each `n` divides 2^64, so the sum may wrap.
        self.news.has_new_root || number.wrapping_add(root.id).is_multiple_of(n.into())
    }
}

impl World {
    pub(super) fn settle(&mut self) {
        let mut parents_first: Vec<_> = self.entities.keys().copied().collect();
        parents_first.sort_by_cached_key(|id| self.lineage(&self.entities[id]).count());
        for id in parents_first {
            let mut entity = self.entities[&id];
            if let Some(parent) = entity.parent {
                entity.settle_under(&self.entities[&parent], &self.setup);
            }
            if let Some(then) = entity.then {
                entity.news.jumps |= entity.has_changed_space();
                entity.news.has_new_root = self.root(&entity).life != then.root_life;
                if self.setup.report_moves && entity.counts_as_moved(then) {
                    entity.unsent = u32::MAX;
                }
            }
            self.entities.insert(id, entity);
        }
    }

    /// Makes tick `number` the last tick.
    pub(super) fn end_tick(&mut self, number: u64) {
        let ended = |entity: &Entity| {
            let parent = entity.parent.map(|id| &self.entities[&id]);
            let root = self.root(entity);
            let periods = (0..32).map(|power| 1 << power);
            let turns: u32 = periods.take_while(|&n| entity.has_turn(root, number, n)).sum();
            let then = Then {
                point: entity.point(),
                space: entity.properties.space,
                parent_life: parent.map(|parent| parent.life),
                root_life: root.life,
                was_carried: entity.is_carried(),
            };
            Entity {
                then: Some(then),
                carry: entity.carry.and(parent).map(|parent| Carry::new(parent.point())),
                news: News::default(),
                unsent: entity.unsent & !turns,
                ..*entity
            }
        };
        self.entities = self.entities.iter().map(|(&id, entity)| (id, ended(entity))).collect();
        self.resends.clear();
        self.signals.clear();
        self.is_regridded = false;
    }

    /// Moves the entities on as a tick does, for a generator that has no use for its events.
    pub fn skip_tick(&mut self) {
        self.settle();
        self.end_tick(0);
    }
}
