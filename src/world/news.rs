//! What has happened since the last tick, beyond what the two states show.

use super::{
    World,
    body::{Body, Slot},
    links::Link,
};
use crate::{
    collections::{
        Bits, Map, Set,
        buffers::{recycle, recycle_map},
    },
    geometry::Point,
    model::EntityId,
};
use serde::{Deserialize, Serialize};

/// Its size is bounded by the world's and by the limits on signals and resends, however many
/// commands come between two ticks.
#[derive(Clone, Default)]
pub(crate) struct News {
    /// Every entity that anything has happened to, a move included.
    pub active: Bits,
    /// Those with the flag `CHANGED`, and those with `CHANGED_CELL`.
    pub changed: Vec<Slot>,
    pub changed_cell: Vec<Slot>,
    /// The entities of the last tick that are gone.
    pub removed: Map<EntityId, Slot>,
    /// The links that hold now and didn't at the last tick, or the other way round.
    pub toggled: Set<Link>,
    pub orders: Orders,
    /// The slots that have the flag `TOUCHED`, and by slot their fields, which are 0 after a remove.
    pub touched: Vec<Slot>,
    pub(super) fields: Vec<u32>,
    /// For each entity with signals, their places in the orders.
    pub signals_of: Map<Slot, Vec<u32>>,
}

/// The commands that change no state, and act at the next tick.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Orders {
    pub refreshed: Set<Slot>,
    /// By watcher and target, the fields to resend.
    pub resends: Map<Slot, Map<Slot, u32>>,
    #[serde(skip)]
    pub resend_count: usize,
    pub signals: Vec<Signal>,
    /// For each removed entity with signals, the watchers that it was hidden from when it went.
    pub hidden_when_removed: Map<Slot, Set<Slot>>,
    pub carries: Map<Slot, Carry>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Signal {
    pub tag: u64,
    pub source: SignalSource,
    pub space: u32,
    pub point: Point,
    pub radius: Option<f32>,
}

impl World {
    /// Whether a watcher is within the radius of the signal at a place among the orders, if it has one.
    #[inline]
    pub fn is_in_earshot(&self, place: u32, watcher: &Body) -> bool {
        let Signal { space, point, radius, .. } = self.news.orders.signals[place as usize];
        radius.is_none_or(|radius| {
            watcher.space == space
                && point.distance_squared(watcher.point, self.rules().view.distance)
                    <= radius * radius
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum SignalSource {
    Place,
    Entity(Slot),
    /// An entity that came and went between two ticks, so that nobody was told of it.
    Gone,
}

/// What commands have done to a carried child since the last tick.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Carry {
    /// Where its parent was when it was attached, if that was since the last tick.
    pub anchor: Option<Point>,
    /// Whether it has been given `x` and `y`, and `z`, since then.
    pub has_place: bool,
    pub has_z: bool,
    /// Whether it counts as moved for what happened before it was attached.
    pub had_moved: bool,
}

impl News {
    pub(super) fn clear(&mut self) {
        self.active.clear();
        recycle(&mut self.changed);
        recycle(&mut self.changed_cell);
        recycle_map(&mut self.removed);
        recycle_map(&mut self.signals_of);
        self.touched.iter().for_each(|&slot| self.fields[slot as usize] = 0);
        recycle(&mut self.touched);
        self.toggled = Set::default();
        self.orders = Orders::default();
    }

    /// The fields of an entity that were touched.
    #[inline]
    pub fn fields(&self, slot: Slot) -> u32 {
        self.fields.get(slot as usize).copied().unwrap_or(0)
    }
}
