//! Looks a target up by its address: in the copy of its tile if the band has renewed that, which is in the
//! caches, and otherwise in the table, which mostly isn't.

use crate::{
    geometry::Point,
    index::TileIndexes,
    model::{
        EntityId,
        events::{Described, Directory},
        tiers::Period,
    },
    world::{Address, Flags, Slot, World},
};

#[derive(Clone, Copy)]
pub(super) struct Looks<'a> {
    pub world: &'a World,
    pub indexes: &'a TileIndexes,
}

#[derive(Clone, Copy)]
pub(super) struct Look {
    pub id: EntityId,
    pub slot: Slot,
    pub point: Point,
    pub flags: Flags,
}

impl Looks<'_> {
    #[inline(always)]
    pub fn at(&self, target: Address) -> Look {
        let (now, lane) = (&self.world.now, target.lane());
        let slot = now.member(target);
        match self.indexes.renewed(self.world, target.tile()) {
            Some(index) => Look {
                id: index.ids[lane],
                slot,
                point: index.point(lane),
                flags: index.flags(lane),
            },
            None => Look {
                id: now.id(slot),
                slot,
                point: now.body(slot).point,
                flags: now.body(slot).flags,
            },
        }
    }

    /// The longest period for which this tick is a target's turn.
    #[inline(always)]
    pub fn turn(&self, look: &Look) -> Period {
        match look.flags.intersects(Flags::CHILD | Flags::CHANGED) {
            true => self.world.turn(look.slot),
            false => self.world.past.rings.turn(self.world.tick(), look.id),
        }
    }

    /// The priority of a target's family.
    #[inline(always)]
    pub fn priority(&self, look: &Look) -> u8 {
        if look.flags.intersects(Flags::WEIGHTED) { self.world.now.priority(look.slot) } else { 0 }
    }

    /// The root of a target's family.
    #[inline(always)]
    pub fn root(&self, look: &Look) -> Slot {
        if look.flags.intersects(Flags::CHILD) { self.world.now.root(look.slot) } else { look.slot }
    }
}

impl Directory<Address> for Looks<'_> {
    #[inline(always)]
    fn describe(&self, target: Address) -> Described {
        let Look { id, slot, point, .. } = self.at(target);
        Described { id, key: slot, point, space: self.world.tiles[target.tile()].space }
    }
}
