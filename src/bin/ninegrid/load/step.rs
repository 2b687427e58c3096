//! The ready list of one step's commands.

use ninegrid::{Batch, EntityId, Position, Properties};

/// An entity that logs in.
pub struct Arrival {
    pub id: EntityId,
    pub at: Position,
    pub properties: Properties,
    /// Who logs out to make room. Every arrival after step 0 replaces someone.
    pub replaces: Option<EntityId>,
}

/// A third of the size of a [`ninegrid::Command`], because reading the list is part of a tick's time.
pub enum Order {
    Move { id: EntityId, to: Position },
    Arrive { arrival: usize },
    Follow { id: EntityId, target: EntityId },
}

#[derive(Default)]
pub struct Step {
    pub orders: Vec<Order>,
    pub arrivals: Vec<Arrival>,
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
                Order::Follow { id, target } => batch.follow(id, target),
                Order::Arrive { arrival } => {
                    let Arrival { id, at, properties, replaces } = self.arrivals[arrival];
                    if let Some(id) = replaces {
                        batch.remove(id);
                    }
                    batch.add_with(id, at, properties)
                }
            };
        }
    }
}
