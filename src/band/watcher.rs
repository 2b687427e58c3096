//! A watcher, as the cell that it is in or has left sees it.

use super::{
    index::Index,
    profile::Body,
    protocol::{Halves, Jump, Record, Side, Slot},
    store::Bucket,
};
use crate::EntityId;

/// In what capacity an entity is listed in a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Stayer,
    Ghost,
    Arrival,
}

impl Role {
    #[inline]
    pub fn of(side: Side) -> Self {
        match side {
            Side::Old => Self::Ghost,
            Side::New => Self::Arrival,
        }
    }

    #[inline]
    pub fn side(self) -> Side {
        if self == Self::Ghost { Side::Old } else { Side::New }
    }

    /// A pair's leave is found where both were, and its enter or move where both are.
    #[inline]
    pub fn finds(self, side: Side) -> bool {
        self != Self::of(side.other())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Watcher<'a> {
    pub id: EntityId,
    pub slot: Slot,
    pub role: Role,
    pub halves: Halves,
    pub jump_number: u32,
    /// Itself in this cell.
    pub here: Body<'a>,
    /// Itself at the other tick, if it has a view then.
    pub there: Option<Body<'a>>,
    /// Equal for watchers that admit the same targets at both ticks, from about the same area.
    pub kin: Option<u64>,
}

impl<'a> Watcher<'a> {
    /// The member at `member` of the store's columns, which must be a stayer with a view.
    #[inline]
    pub fn stayer(index: &'a Index, bucket: &Bucket, member: usize) -> Self {
        let spot = index.store.spots[member];
        let here = Body { at: spot.at, cell: bucket.site.cell, profile: index.profile_at(member) };
        Self {
            id: index.store.ids[member],
            slot: index.store.tags[member].slot,
            role: Role::Stayer,
            halves: Halves::Net,
            jump_number: 0,
            here,
            there: Some(Body { at: spot.was, ..here }),
            kin: Some(here.profile.lens),
        }
    }

    /// A ghost or an arrival, if it has a view on that side.
    #[inline]
    pub fn jumper(index: &'a Index, jump: &Jump, side: Side) -> Option<Self> {
        let Record { id, slot, .. } = jump.record;
        let watching = |side| index.body_on(&jump.record, side).filter(|body| body.profile.watches);
        let (here, there) = (watching(side)?, watching(side.other()));
        let alike = |there: Body| {
            (there.profile.lens, there.profile.space) == (here.profile.lens, here.profile.space)
        };
        let kin =
            (here.profile.cells.is_none() && there.is_none_or(alike)).then_some(here.profile.lens);
        Some(Self {
            kin,
            id,
            slot,
            role: Role::of(side),
            halves: jump.halves,
            jump_number: jump.number,
            here,
            there,
        })
    }

    #[inline]
    pub fn on(&self, side: Side) -> Option<&Body<'a>> {
        if side == self.role.side() { Some(&self.here) } else { self.there.as_ref() }
    }

    /// Whether it and `other`, in the same cell, can be tested against the same gathered targets.
    #[inline]
    pub fn shares_targets_with(&self, other: &Self) -> bool {
        self.kin.is_some() && self.kin == other.kin
    }
}
