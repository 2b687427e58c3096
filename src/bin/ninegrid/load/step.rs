//! The ready list of one step's commands.

use ninegrid::{Batch, EntityId, GroupId, Place, Position, Properties, Query, Roles, Update};

/// An entity that logs in.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub id: EntityId,
    pub at: Position,
    pub z: Option<f32>,
    pub properties: Properties,
    /// Whether it may get about, as a party's members do.
    pub walks: bool,
    /// Who logs out to make room. Every arrival after step 0 replaces someone.
    pub replaces: Option<EntityId>,
}

impl Arrival {
    /// One of a scene or a game, which have no heights.
    pub fn flat(
        id: EntityId,
        at: [f32; 2],
        properties: Properties,
        replaces: Option<EntityId>,
    ) -> Self {
        Self { id, at: at.into(), z: None, properties, walks: true, replaces }
    }
}

/// A fraction of the size of a [`ninegrid::Command`], because reading the list is part of a tick's time.
pub enum Order {
    Move { id: EntityId, to: Position },
    Fly { id: EntityId, to: Position, z: f32 },
    Jump { id: EntityId, to: Position, z: f32 },
    Arrive { arrival: usize },
    Follow { id: EntityId, target: EntityId },
    Hide { id: EntityId, target: EntityId },
    Join { id: EntityId, group: GroupId, roles: Roles },
    Attach { id: EntityId, parent: EntityId },
    Carry { id: EntityId, parent: EntityId },
    Touch { id: EntityId, fields: u32 },
    Signal { id: EntityId, tag: u64 },
    Room { id: EntityId, room: u32 },
    Link { space: u32, rooms: [u32; 2] },
    Unlink { space: u32, rooms: [u32; 2] },
}

#[derive(Default)]
pub struct Step {
    pub orders: Vec<Order>,
    pub arrivals: Vec<Arrival>,
    /// Asked as one batch, after the tick.
    pub queries: Vec<Query>,
}

impl Step {
    pub fn arrive(&mut self, arrival: Arrival) {
        self.orders.push(Order::Arrive { arrival: self.arrivals.len() });
        self.arrivals.push(arrival);
    }

    /// Appends `orders`, which are some or all of this step's, to `batch`.
    pub fn fill(&self, batch: &mut Batch, orders: &[Order]) {
        for order in orders {
            match *order {
                Order::Move { id, to } => batch.move_to(id, to),
                Order::Fly { id, to, z } => batch.move_to(id, [to.x, to.y, z]),
                Order::Jump { id, to, z } => batch.jump_to(id, [to.x, to.y, z]),
                Order::Hide { id, target } => batch.hide(id, target),
                Order::Join { id, group, roles } => batch.join(id, group, roles),
                Order::Attach { id, parent } => batch.attach(id, parent),
                Order::Carry { id, parent } => batch.attach_carried(id, parent),
                Order::Touch { id, fields } => batch.touch(id, fields),
                Order::Signal { id, tag } => batch.signal(tag, id, None),
                Order::Room { id, room } => batch.set(id, Update::new().with_room(room)),
                Order::Link { space, rooms } => batch.link_rooms(space, rooms),
                Order::Unlink { space, rooms } => batch.unlink_rooms(space, rooms),
                Order::Follow { id, target } => batch.follow(id, target),
                Order::Arrive { arrival } => {
                    let Arrival { id, at, z, properties, replaces, .. } = self.arrivals[arrival];
                    if let Some(id) = replaces {
                        batch.remove(id);
                    }
                    let place = Place::from(at);
                    batch.add_with(id, z.map_or(place, |z| place.with_z(z)), properties)
                }
            };
        }
    }
}
