//! The world between ticks, and the commands that change it.

use super::setup::{Cell, Point, Setup, is_distance};
use ninegrid::{Beacon, Command, Place, Position, Properties, Reason, Roles, Update, View};
use std::{
    collections::{BTreeMap, BTreeSet},
    iter::successors,
};

/// A command, in a form that the oracle can look into.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    Plain(Command),
    Set(u64, Setting),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Setting {
    pub properties: Option<Properties>,
    pub place: Option<Place>,
    /// Takes the place of any that `place` has.
    pub z: Option<f32>,
    pub jump: bool,
}

impl Order {
    /// The same order, with any properties that it gives changed.
    pub fn map_properties(mut self, change: impl Fn(Properties) -> Properties) -> Self {
        if let Self::Set(_, Setting { properties: Some(properties), .. })
        | Self::Plain(Command::Add { properties, .. }) = &mut self
        {
            *properties = change(*properties);
        }
        self
    }
}

impl From<Order> for Command {
    fn from(order: Order) -> Self {
        match order {
            Order::Plain(command) => command,
            Order::Set(id, Setting { properties, place, z, jump }) => {
                let update = properties.map_or(Update::new(), Update::from).with_jump(jump);
                let update = place.map_or(update, |place| update.with_place(place));
                Self::Set { id, update: z.map_or(update, |z| update.with_z(z)) }
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Entity {
    pub id: u64,
    pub at: Position,
    pub z: f32,
    pub properties: Properties,
    pub parent: Option<u64>,
    /// Tells it from others that had its id.
    pub(super) life: u64,
    pub(super) cell: Cell,
    pub(super) refreshed: bool,
    pub(super) jumps: bool,
    /// The last tick in which it moved.
    pub(super) moved_in: Option<u64>,
}

impl Entity {
    pub fn point(&self) -> Point {
        (self.at, self.z)
    }
}

#[derive(Clone)]
pub struct World {
    pub setup: Setup,
    pub entities: BTreeMap<u64, Entity>,
    /// By watcher, then target.
    pub follows: BTreeSet<(u64, u64)>,
    pub hides: BTreeSet<(u64, u64)>,
    /// By member, then group.
    pub roles: BTreeMap<(u64, u64), Roles>,
    lives: u64,
}

fn height_of(place: Place) -> Option<f32> {
    match place {
        Place::PositionWithZ(_, z) | Place::CellWithZ(_, z) => Some(z),
        _ => None,
    }
}

impl World {
    pub(super) fn new(setup: Setup) -> Self {
        let (entities, follows, hides, roles) = Default::default();
        Self { setup, entities, follows, hides, roles, lives: 0 }
    }

    /// An entity, its parent, and so on to its root.
    pub fn lineage<'a>(&'a self, entity: &'a Entity) -> impl Iterator<Item = &'a Entity> {
        successors(Some(entity), |it| Some(&self.entities[&it.parent?]))
    }

    pub fn root<'a>(&'a self, entity: &'a Entity) -> &'a Entity {
        self.lineage(entity).last().unwrap()
    }

    /// An order that is refused gives all that is wrong with it.
    pub fn apply(&mut self, order: Order) -> Result<(), Vec<Reason>> {
        let faults = self.faults(order);
        if !faults.is_empty() {
            return Err(faults);
        }
        match order {
            Order::Plain(command) => self.obey(command),
            Order::Set(id, setting) => self.set(id, setting),
        }
        Ok(())
    }

    fn faults(&self, order: Order) -> Vec<Reason> {
        let (id, mut setting) = match order {
            Order::Set(id, setting) => (id, setting),
            Order::Plain(command) => (command.id(), Setting::default()),
        };
        let (entity, mut faults) = (self.entities.get(&id), Vec::new());
        let mut require = |holds: bool, reason| faults.extend((!holds).then_some(reason));
        match order {
            Order::Plain(Command::Add { .. }) => require(entity.is_none(), Reason::DuplicateEntity),
            _ => require(entity.is_some(), Reason::UnknownEntity),
        }
        match order {
            Order::Plain(Command::Add { place, properties, .. }) => {
                (setting.place, setting.properties) = (Some(place), Some(properties));
            }
            Order::Plain(Command::Move { place, .. }) => setting.place = Some(place),
            Order::Plain(Command::Remove { place: Some(place), .. }) => {
                setting.place = Some(place);
                if let (Some(entity), Ok(at)) = (entity, self.setup.locate(place)) {
                    require(self.setup.keeps(entity.cell, at), Reason::WrongCell);
                }
            }
            Order::Plain(Command::Follow { target, .. } | Command::Hide { target, .. }) => {
                require(self.entities.contains_key(&target), Reason::UnknownEntity);
            }
            Order::Plain(Command::Attach { parent, .. }) => match self.entities.get(&parent) {
                Some(parent) => require(self.can_attach(id, parent), Reason::InvalidValue),
                None => require(false, Reason::UnknownEntity),
            },
            _ => {}
        }
        let Setting { properties, place, z, .. } = setting;
        require(properties.is_none_or(|it| self.is_valid(&it)), Reason::InvalidValue);
        require(z.or(place.and_then(height_of)).is_none_or(f32::is_finite), Reason::NotFinite);
        faults.extend(place.and_then(|place| self.setup.locate(place).err()));
        faults
    }

    fn can_attach(&self, id: u64, parent: &Entity) -> bool {
        let depth_under_it = |entity| self.lineage(entity).position(|it| it.id == id);
        let below = self.entities.values().filter_map(depth_under_it).max().unwrap_or(0);
        depth_under_it(parent).is_none() && self.lineage(parent).count() + 1 + below <= 16
    }

    pub(super) fn is_valid(&self, properties: &Properties) -> bool {
        let side = self.setup.side();
        let view = match properties.view {
            View::Cells(k) => k <= 32,
            View::Radius(r) => (0.0..=32.0 * side).contains(&r),
            _ => true,
        };
        view && !matches!(properties.beacon, Some(Beacon::Within(d)) if !is_distance(d))
            && [properties.range, properties.height].into_iter().flatten().all(is_distance)
            && properties.margin.is_none_or(|margin| (0.0..=side).contains(&margin))
    }

    fn entity(&mut self, id: u64) -> &mut Entity {
        self.entities.get_mut(&id).unwrap()
    }

    fn set(&mut self, id: u64, Setting { properties, place, z, jump }: Setting) {
        let entity = self.entities.get_mut(&id).unwrap();
        entity.properties = properties.unwrap_or(entity.properties);
        entity.at = place.map_or(entity.at, |place| self.setup.locate(place).unwrap());
        entity.z = z.or(place.and_then(height_of)).unwrap_or(entity.z);
        entity.jumps |= jump;
        if !self.setup.keeps(entity.cell, entity.at) {
            entity.cell = self.setup.cell_at(entity.at);
        }
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Add { id, place, properties } => self.add(id, place, properties),
            Command::Move { id, place } => {
                self.set(id, Setting { place: Some(place), ..Setting::default() });
            }
            Command::Remove { id, .. } => self.remove(id),
            Command::Refresh { id } => self.entity(id).refreshed = true,
            Command::Follow { id, target } | Command::Hide { id, target } if id == target => {}
            Command::Follow { id, target } => _ = self.follows.insert((id, target)),
            Command::Unfollow { id, target } => _ = self.follows.remove(&(id, target)),
            Command::Hide { id, target } => _ = self.hides.insert((id, target)),
            Command::Unhide { id, target } => _ = self.hides.remove(&(id, target)),
            Command::Join { id, group, roles } => _ = self.roles.insert((id, group), roles),
            Command::Part { id, group } => _ = self.roles.remove(&(id, group)),
            Command::Attach { id, parent } => self.entity(id).parent = Some(parent),
            Command::Detach { id } => self.entity(id).parent = None,
            _ => unreachable!(),
        }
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
            refreshed: false,
            jumps: false,
            moved_in: None,
        };
        self.entities.insert(id, entity);
    }

    fn remove(&mut self, id: u64) {
        self.entities.remove(&id);
        for pairs in [&mut self.follows, &mut self.hides] {
            pairs.retain(|&(watcher, target)| watcher != id && target != id);
        }
        self.roles.retain(|&(member, _), _| member != id);
        for entity in self.entities.values_mut() {
            entity.parent.take_if(|parent| *parent == id);
        }
    }
}
