//! The world between ticks, and the commands that change it.

use super::{
    settling::{Carry, Then},
    setup::{Cell, Point, Setup, height_of},
    signals::Signal,
    updates::updated,
};
use ninegrid::{Command, Place, Position, Properties, Reason, Roles, Update, View};
use std::{
    collections::{BTreeMap, BTreeSet},
    iter::successors,
};

#[derive(Clone, Copy, Debug)]
pub struct Entity {
    pub id: u64,
    pub at: Position,
    pub z: f32,
    pub properties: Properties,
    pub parent: Option<u64>,
    /// No other entity has had this number, even if it had the same id.
    pub life: u64,
    pub(super) cell: Cell,
    pub(super) carry: Option<Carry>,
    /// How it stood at the last tick, if it was there.
    pub(super) then: Option<Then>,
    pub(super) news: News,
    /// The sum of each power of two `n` such that it has moved since its last turn for `n`.
    pub(super) unsent: u32,
}

/// What has happened to an entity since the last tick.
#[derive(Clone, Copy, Debug, Default)]
pub struct News {
    pub is_refreshed: bool,
    pub jumps: bool,
    pub touched: u32,
    /// Whether it has lost its parent, or been attached other than by a repeat.
    pub is_reattached: bool,
    pub has_new_root: bool,
}

impl Entity {
    pub fn point(&self) -> Point {
        (self.at, self.z)
    }

    pub fn is_carried(&self) -> bool {
        self.carry.is_some()
    }

    /// Whether it is a watcher that isn't silent.
    pub fn is_told(&self) -> bool {
        self.properties.view != View::None && !self.properties.silent
    }

    /// Whether it gets moves, jumps, touches and signals.
    pub(super) fn hears_news(&self) -> bool {
        self.is_told() && self.properties.moves
    }

    pub(super) fn has_changed_space(&self) -> bool {
        self.then.is_some_and(|then| then.space != self.properties.space)
    }

    pub(super) fn go_to(&mut self, at: Position, setup: &Setup) {
        self.at = at;
        if !setup.keeps(self.cell, at) {
            self.cell = setup.cell_at(at);
        }
    }

    pub(super) fn detach(&mut self) {
        self.news.is_reattached |= self.parent.take().is_some();
        self.carry = None;
    }
}

/// Each link is a space and two of its rooms, the lower first.
#[derive(Clone, Default)]
pub struct RoomLinks(pub BTreeSet<(u32, [u32; 2])>);

impl RoomLinks {
    fn link(space: u32, [a, b]: [u32; 2]) -> (u32, [u32; 2]) {
        (space, [a.min(b), a.max(b)])
    }

    /// Whether `entity` is in `room` of its space, or in one that is linked to that.
    pub(super) fn shows(&self, room: u32, entity: &Entity) -> bool {
        let Properties { space, room: other, .. } = entity.properties;
        room == other || self.0.contains(&Self::link(space, [room, other]))
    }
}

#[derive(Clone)]
pub struct World {
    pub setup: Setup,
    pub entities: BTreeMap<u64, Entity>,
    /// Follows, hides and resends go by watcher, then target.
    pub follows: BTreeSet<(u64, u64)>,
    pub hides: BTreeSet<(u64, u64)>,
    pub(super) resends: BTreeMap<(u64, u64), u32>,
    /// Roles go by member, then group.
    pub roles: BTreeMap<(u64, u64), Roles>,
    pub room_links: RoomLinks,
    pub(super) signals: Vec<Signal>,
    /// Whether it has been given another grid since the last tick.
    pub(super) is_regridded: bool,
    lives: u64,
}

impl World {
    pub(super) fn new(setup: Setup) -> Self {
        Self {
            setup,
            entities: BTreeMap::new(),
            follows: BTreeSet::new(),
            hides: BTreeSet::new(),
            resends: BTreeMap::new(),
            roles: BTreeMap::new(),
            room_links: RoomLinks::default(),
            signals: Vec::new(),
            is_regridded: false,
            lives: 0,
        }
    }

    /// An entity, its parent, and so on to its root.
    pub fn lineage<'a>(&'a self, entity: &'a Entity) -> impl Iterator<Item = &'a Entity> {
        successors(Some(entity), |child| Some(&self.entities[&child.parent?]))
    }

    pub fn root<'a>(&'a self, entity: &'a Entity) -> &'a Entity {
        self.lineage(entity).last().unwrap()
    }

    pub fn gid(&self, entity: &Entity) -> u32 {
        self.setup.gid(entity.cell)
    }

    /// A command that is refused gives all that is wrong with it.
    pub fn apply(&mut self, command: Command) -> Result<(), Vec<Reason>> {
        let faults = self.faults(command);
        if !faults.is_empty() {
            return Err(faults);
        }
        match command {
            Command::Add { id, place, properties } => self.add(id, place, properties),
            Command::Move { id, place } => self.give(id, Some(place), height_of(place)),
            Command::Set { id, update } => self.set(id, &update),
            Command::Remove { id, .. } => self.remove(id),
            Command::Refresh { id } => self.entity(id).news.is_refreshed = true,
            Command::Follow { id, target } | Command::Hide { id, target } if id == target => {}
            Command::Follow { id, target } => _ = self.follows.insert((id, target)),
            Command::Unfollow { id, target } => _ = self.follows.remove(&(id, target)),
            Command::Hide { id, target } => _ = self.hides.insert((id, target)),
            Command::Unhide { id, target } => _ = self.hides.remove(&(id, target)),
            Command::Join { id, group, roles } => _ = self.roles.insert((id, group), roles),
            Command::Part { id, group } => _ = self.roles.remove(&(id, group)),
            Command::Attach { id, parent } => self.attach(id, parent, false),
            Command::AttachCarried { id, parent } => self.attach(id, parent, true),
            Command::Detach { id } => self.entity(id).detach(),
            Command::Touch { id, fields } => self.entity(id).news.touched |= fields,
            Command::Resend { id, target, fields } => {
                *self.resends.entry((id, target)).or_default() |= fields;
            }
            Command::Signal { tag, id, radius } => {
                self.signals.push(Signal::at_entity(tag, &self.entities[&id], radius));
            }
            Command::SignalAt { tag, position, z, space, radius } => {
                self.signals.push(Signal::at_place(tag, (position, z), space, radius));
            }
            Command::LinkRooms { rooms: [a, b], .. } if a == b => {}
            Command::LinkRooms { space, rooms } => {
                self.room_links.0.insert(RoomLinks::link(space, rooms));
            }
            Command::UnlinkRooms { space, rooms } => {
                self.room_links.0.remove(&RoomLinks::link(space, rooms));
            }
            _ => unreachable!("the oracle doesn't know {command:?}"),
        }
        Ok(())
    }

    fn entity(&mut self, id: u64) -> &mut Entity {
        self.entities.get_mut(&id).unwrap()
    }

    fn add(&mut self, id: u64, place: Place, properties: Properties) {
        let at = self.setup.locate(place).unwrap();
        self.lives += 1;
        let entity = Entity {
            id,
            at,
            z: height_of(place).unwrap_or(0.0),
            properties,
            parent: None,
            life: self.lives,
            cell: self.setup.cell_at(at),
            carry: None,
            then: None,
            news: News::default(),
            unsent: 0,
        };
        self.entities.insert(id, entity);
    }

    fn set(&mut self, id: u64, update: &Update) {
        self.give(id, update.place(), update.z());
        let entity = self.entity(id);
        entity.properties = updated(entity.properties, update);
        entity.news.jumps |= update.jump();
    }

    /// Gives an entity coordinates.
    fn give(&mut self, id: u64, place: Option<Place>, z: Option<f32>) {
        let entity = self.entities.get_mut(&id).unwrap();
        if let Some(place) = place {
            entity.go_to(self.setup.locate(place).unwrap(), &self.setup);
        }
        entity.z = z.unwrap_or(entity.z);
        if let Some(carry) = &mut entity.carry {
            carry.is_given_place |= place.is_some();
            carry.is_given_z |= z.is_some();
        }
    }

    fn attach(&mut self, id: u64, parent: u64, is_carried: bool) {
        let parent_then = self.entities[&parent].point();
        let child = self.entity(id);
        if child.parent == Some(parent) && child.is_carried() == is_carried {
            return;
        }
        let is_displaced = child.then.is_some_and(|then| then.point != child.point());
        child.parent = Some(parent);
        child.carry = is_carried.then_some(Carry { is_displaced, ..Carry::new(parent_then) });
        child.news.is_reattached = true;
    }

    fn remove(&mut self, id: u64) {
        let gone = self.entities[&id];
        let covers = |target: u64| self.lineage(&gone).any(|member| member.id == target);
        let hides = self.hides.iter().filter(|&&(_, target)| covers(target));
        let hidden_from: Vec<_> = hides.map(|&(watcher, _)| watcher).collect();
        for signal in &mut self.signals {
            signal.note_removal(&gone, &hidden_from);
        }

        self.entities.remove(&id);
        for pairs in [&mut self.follows, &mut self.hides] {
            pairs.retain(|&(watcher, target)| watcher != id && target != id);
        }
        self.roles.retain(|&(member, _), _| member != id);
        for child in self.entities.values_mut().filter(|child| child.parent == Some(id)) {
            child.detach();
        }
    }
}
