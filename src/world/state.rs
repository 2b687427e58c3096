//! Every entity, and all that links them, at one moment.

use super::{
    address::{Address, LANES, Patch},
    body::{Body, Flags, Slot},
    kin::Kin,
    links::Links,
};
use crate::{
    collections::{Map, buffers::lengthen},
    geometry::padded,
    model::{
        EntityId, GroupId,
        events::{Described, Directory},
        properties::{Entity, Properties, View},
        rules::Rules,
        tiers::Period,
    },
};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, LazyLock};

/// The world has two of these, one for now and one for the last tick, so any rule can be asked of either.
/// Its columns are indexed by slot, and are equally long in both.
#[derive(Clone, Default)]
pub(crate) struct State {
    pub ids: Vec<EntityId>,
    pub bodies: Vec<Body>,
    /// Entities with the same properties mostly share them.
    pub properties: Vec<Arc<Properties>>,
    pub kin: Vec<Kin>,
    /// The shortest period whose turn has yet to come since the entity moved, or [`ALL_SENT`].
    pub unsent: Vec<Period>,
    /// Unlike the rest, this is by tile and lane: the entity that is there, or `NOBODY`.
    pub occupants: Vec<[Slot; LANES]>,
    pub links: Links,
    pub loans: Loans,
    /// Whether watchers store their whole sights, as they do after a tick under other rules.
    pub lists_all: bool,
}

pub(crate) const ALL_SENT: Period = Period::MAX;

/// For each group with scouts, what they know of the entities around them.
pub(crate) type Loans = Map<GroupId, Map<Slot, Loan>>;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Loan {
    /// From the nearest scout that is, or has in its own sight, a member of the entity's family.
    pub distance_squared: f32,
    /// Whether a scout has the entity itself in its own sight.
    pub is_lent: bool,
}

impl Loan {
    /// Takes in what another scout knows.
    pub fn merge(&mut self, other: Self) {
        self.distance_squared = self.distance_squared.min(other.distance_squared);
        self.is_lent |= other.is_lent;
    }
}

/// The properties of a slot that holds no entity.
pub(super) fn vacant() -> Arc<Properties> {
    static VACANT: LazyLock<Arc<Properties>> =
        LazyLock::new(|| Arc::new(Properties::new().with_view(View::None)));
    VACANT.clone()
}

impl State {
    pub fn slots(&self) -> std::ops::Range<Slot> {
        0..self.bodies.len() as Slot
    }

    #[inline(always)]
    pub fn id(&self, slot: Slot) -> EntityId {
        self.ids[slot as usize]
    }

    #[inline(always)]
    pub fn body(&self, slot: Slot) -> &Body {
        &self.bodies[slot as usize]
    }

    #[inline(always)]
    pub(super) fn body_mut(&mut self, slot: Slot) -> &mut Body {
        &mut self.bodies[slot as usize]
    }

    #[inline(always)]
    pub fn properties(&self, slot: Slot) -> &Properties {
        &self.properties[slot as usize]
    }

    #[inline(always)]
    pub fn member(&self, address: Address) -> Slot {
        self.occupants[address.tile() as usize][address.lane()]
    }

    /// The entities in some occupied lanes.
    #[inline(always)]
    pub fn members(&self, patch: Patch) -> impl Iterator<Item = Slot> + use<'_> {
        let occupants = &self.occupants[patch.tile as usize];
        crate::collections::ones(patch.lanes).map(|lane| occupants[lane])
    }

    #[inline]
    pub fn size(&self, slot: Slot) -> f32 {
        if self.body(slot).has(Flags::WEIGHTED) { self.properties(slot).size } else { 0.0 }
    }

    #[inline(always)]
    pub fn audience(&self, slot: Slot) -> Option<GroupId> {
        if self.body(slot).has(Flags::RULED) { self.properties(slot).audience } else { None }
    }

    /// How far beyond a watcher's view the entity can be and still be seen, for its size or beacon.
    #[inline]
    pub fn pad(&self, slot: Slot, rules: &Rules) -> f32 {
        if !self.body(slot).has(Flags::WEIGHTED) {
            return 0.0;
        }
        let properties = self.properties(slot);
        // No watcher's margin is wider than a cell.
        let beacon =
            properties.beacon_distance().map(|distance| distance + rules.grid.shorter_side());
        padded(beacon.unwrap_or(0.0).max(properties.size))
    }

    pub fn entity(&self, slot: Slot) -> Entity {
        let Body { point, gid, .. } = *self.body(slot);
        Entity {
            id: self.id(slot),
            position: point.at,
            z: point.z,
            gid,
            properties: *self.properties(slot),
        }
    }

    pub(super) fn lengthen(&mut self, slots: usize) {
        lengthen(&mut self.ids, slots, || 0);
        lengthen(&mut self.bodies, slots, || Body::ABSENT);
        lengthen(&mut self.properties, slots, vacant);
        lengthen(&mut self.kin, slots, || Kin::ALONE);
        lengthen(&mut self.unsent, slots, || ALL_SENT);
    }
}

/// A target's key in a tick is its slot.
impl Directory for State {
    #[inline(always)]
    fn describe(&self, slot: Slot) -> Described {
        let Body { point, space, .. } = *self.body(slot);
        Described { id: self.id(slot), key: slot, point, space }
    }
}
