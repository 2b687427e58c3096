//! The part of an entity that every test of it reads.

use super::address::Address;
use crate::{
    geometry::{Gid, Point},
    model::{
        limits::MAX_TIERS,
        properties::{Linger, Properties, View},
    },
};

/// An entity's place in the world's columns. It is free for another once a tick has seen it go.
pub(crate) type Slot = u32;
pub(super) const NOBODY: Slot = Slot::MAX;

/// Half a cache line, so that one load from memory is enough to judge most targets.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(crate) struct Body {
    pub point: Point,
    pub flags: Flags,
    pub layers: u32,
    pub space: u32,
    pub gid: Gid,
    pub address: Address,
}

bitflags::bitflags! {
    /// What is unusual about an entity, so that nothing has to be looked up for a usual one.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u32 {
        /// A bit for each ring of distance in which its move is due in this tick.
        const DUE = (1 << 17) - 1;
        const JUMPED = 1 << 17;
        const TOUCHED = 1 << 18;
        const SIGNALLED = 1 << 19;
        /// Since the last tick it was added, removed or refreshed, or its properties, links or family changed.
        const CHANGED = 1 << 20;
        /// It or its family's root has left its cell since the last tick, though it may be back.
        const CHANGED_CELL = 1 << 21;
        /// A command has said that it jumps.
        const TOLD_TO_JUMP = 1 << 22;

        const CHILD = 1 << 23;
        const PARENT = 1 << 24;
        const CARRIED = 1 << 25;
        /// It has a range, an audience, a room or a linger.
        const RULED = 1 << 26;
        /// It has a size or a beacon, or its family has a priority.
        const WEIGHTED = 1 << 27;
        /// It, or one of its family, has a rule that cells and layers can't settle, so views of cells must
        /// judge and store it. Any other target is *plain*.
        const SPECIAL = 1 << 28;
        /// It is seen in some group.
        const GROUPED = 1 << 29;
        /// It is a watcher that stores all that its view holds.
        const LISTS_VIEW = 1 << 30;
        /// It is a watcher that reads the plain targets of its view from the cells, and stores none.
        const READS_CELLS = 1 << 31;

        const FAMILY = Self::CHILD.bits() | Self::PARENT.bits();
        /// A test of it must heed more of its properties than its space and layers.
        const TRAITS = Self::RULED.bits() | Self::WEIGHTED.bits();
        const WATCHES = Self::LISTS_VIEW.bits() | Self::READS_CELLS.bits();
        /// There is something to tell those who see it.
        const NEWS = Self::DUE.bits() | Self::JUMPED.bits() | Self::TOUCHED.bits() | Self::SIGNALLED.bits();
        /// All that holds for one tick only.
        const EVENTFUL = Self::NEWS.bits() | Self::CHANGED.bits() | Self::CHANGED_CELL.bits() | Self::TOLD_TO_JUMP.bits();
    }
}

const _: () = assert!(Flags::DUE.bits().count_ones() as usize == MAX_TIERS + 1);

impl Flags {
    /// The flags that follow from properties alone. With `lists_all`, no view reads the cells.
    pub fn of(properties: &Properties, lists_all: bool) -> Self {
        let Properties { view, limit, height, room, range, audience, linger, size, beacon, .. } =
            *properties;
        let mut flags = match view {
            View::None => Self::empty(),
            View::Cells(_) if limit.is_none() && height.is_none() && room == 0 && !lists_all => {
                Self::READS_CELLS
            }
            _ => Self::LISTS_VIEW,
        };
        flags.set(
            Self::RULED,
            range.is_some() || audience.is_some() || room != 0 || linger != Linger::Ticks(0),
        );
        flags.set(Self::WEIGHTED, size > 0.0 || beacon.is_some());
        flags.set(
            Self::SPECIAL,
            range.is_some() || audience.is_some() || room != 0 || beacon.is_some(),
        );
        flags
    }
}

impl Body {
    /// It is nowhere and on no layer, so it fails every test.
    pub const ABSENT: Self = Self {
        point: Point::NOWHERE,
        flags: Flags::empty(),
        layers: 0,
        space: 0,
        gid: Gid(0),
        address: Address::FIRST,
    };

    #[inline(always)]
    pub fn is_present(&self) -> bool {
        !self.point.at.x.is_nan()
    }

    /// Gives whether this is the first time since the last tick that it leaves a cell.
    #[inline]
    pub(super) fn enter_cell(&mut self, gid: Gid) -> bool {
        let is_first = self.gid != gid && !self.has(Flags::CHANGED_CELL);
        self.flags.set(Flags::CHANGED_CELL, is_first || self.has(Flags::CHANGED_CELL));
        self.gid = gid;
        is_first
    }

    /// Whether it has any of `flags`.
    #[inline(always)]
    pub fn has(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }
}
