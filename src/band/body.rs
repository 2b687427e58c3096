//! What a band knows of one entity.

use super::{protocol::Duty, renumbering::Local};
use crate::{
    geometry::{Cell, Point},
    model::EntityId,
    sight::{ProfileId, State},
    table::Slot,
};
use std::{cell, num::NonZero};

/// The bits of [`Body::flags`], between its [`Due`](crate::sight::Due) and its priority.
pub(super) mod flag {
    use crate::sight::DUE_BITS;

    /// Since the last tick it has come, gone, or changed in more than its place within a space.
    pub const CHANGED: u32 = DUE_BITS + 1;
    /// It has changed its cell since the last tick.
    pub const CROSSED: u32 = CHANGED << 1;
    /// It has jumped since the last tick.
    pub const JUMPED: u32 = CHANGED << 2;
    /// It has a distance of its own: a range, or a beacon's.
    pub const RANGED: u32 = CHANGED << 3;
    /// It has a parent or a child.
    pub const KIN: u32 = CHANGED << 4;
    /// It has a parent, an audience, a range or a beacon.
    pub const RULED: u32 = CHANGED << 5;
    /// See [`Duty::is_far`](super::Duty::is_far).
    pub const FAR: u32 = CHANGED << 6;
    pub const NEWS: u32 = CHANGED | CROSSED | JUMPED;

    pub const PRIORITY_SHIFT: u32 = 24;

    #[inline(always)]
    pub fn those<const N: usize>(flags: [(u32, bool); N]) -> u32 {
        flags.iter().fold(0, |all, &(flag, is_set)| all | (flag * u32::from(is_set)))
    }

    #[inline(always)]
    pub fn priority(flags: u32) -> u8 {
        (flags >> PRIORITY_SHIFT) as u8
    }
}

/// Half a cache line, with all that a usual tick asks of a target.
#[derive(Clone)]
#[repr(C, align(32))]
pub(super) struct Body {
    /// Nowhere if it is absent.
    pub point: Point,
    pub flags: u32,
    pub id: EntityId,
    pub slot: Slot,
    /// See [`Marks`](super::marks::Marks).
    pub mark: cell::Cell<u32>,
}

impl Body {
    #[inline(always)]
    pub fn is_present(&self) -> bool {
        !self.point.at.x.is_nan()
    }

    #[inline(always)]
    pub fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    /// With its flags as the bits of a fourth number, for one vector load.
    #[inline(always)]
    pub fn head(&self) -> [f32; 4] {
        [self.point.at.x, self.point.at.y, self.point.z, f32::from_bits(self.flags)]
    }
}

/// The rest of an entity, in another half.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Detail {
    pub cell: Cell,
    pub space: u32,
    pub profile: ProfileId,
    pub duty: Duty,
    /// How many ancestors it has, and had at the last tick.
    pub depth: u8,
    pub old_depth: u8,
    /// Its place among the pasts, once it has been altered since the last tick.
    pub past: Option<NonZero<u32>>,
}

/// Of an entity that is *altered*: since the last tick it has done more than step within its cell.
#[derive(Clone, Copy)]
pub(super) struct Past {
    pub local: Local,
    pub id: EntityId,
    pub old: Option<State>,
    /// But for its steps since.
    pub new: Option<State>,
    pub is_refreshed: bool,
    pub duty: Duty,
}
