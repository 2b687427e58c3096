//! The values of properties.

use super::prelude::*;
use crate::{Beacon, Linger, View};

/// Not a watcher: it sees nothing.
pub const NINEGRID_VIEW_NONE: u32 = 0;
/// The cells at most `cells` from its own, on both axes. 1 is the nine-grid.
pub const NINEGRID_VIEW_CELLS: u32 = 1;
/// Everything within `radius`.
pub const NINEGRID_VIEW_RADIUS: u32 = 2;

/// How far an entity sees.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct NinegridView {
    /// A `NINEGRID_VIEW_` constant.
    pub kind: u32,
    pub cells: u32,
    pub radius: f32,
}

/// Not a beacon.
pub const NINEGRID_BEACON_NONE: u32 = 0;
/// Seen from within `distance`.
pub const NINEGRID_BEACON_WITHIN: u32 = 1;
/// Seen from anywhere in its space.
pub const NINEGRID_BEACON_WORLD: u32 = 2;

/// From how far every watcher sees an entity, whatever that watcher's view and limit.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct NinegridBeacon {
    /// A `NINEGRID_BEACON_` constant.
    pub kind: u32,
    pub distance: f32,
}

/// The `limit` of a watcher that has none.
pub const NINEGRID_NO_LIMIT: u32 = 0xFFFF_FFFF;

pub(super) fn to_limit(limit: u32) -> Option<u32> {
    (limit != NINEGRID_NO_LIMIT).then_some(limit)
}

/// The `linger` of an entity that watchers keep until it is removed, hidden or no longer allowed, or
/// either changes its space.
pub const NINEGRID_LINGER_FOREVER: u32 = 0xFFFF_FFFF;

pub(super) fn to_linger(ticks: u32) -> Linger {
    if ticks == NINEGRID_LINGER_FOREVER { Linger::Forever } else { Linger::Ticks(ticks) }
}

pub(super) fn ticks_of(linger: Linger) -> u32 {
    match linger {
        Linger::Ticks(ticks) => ticks,
        Linger::Forever => NINEGRID_LINGER_FOREVER,
    }
}

impl NinegridView {
    pub(super) fn to_view(self) -> Result<View, Failure> {
        match self.kind {
            NINEGRID_VIEW_NONE if self == Self::default() => Ok(View::None),
            NINEGRID_VIEW_CELLS if self.radius == 0.0 => Ok(View::Cells(self.cells)),
            NINEGRID_VIEW_RADIUS if self.cells == 0 => Ok(View::Radius(self.radius)),
            NINEGRID_VIEW_NONE | NINEGRID_VIEW_CELLS | NINEGRID_VIEW_RADIUS => Err(unused("view")),
            kind => Err(Failure::unknown("properties.view.kind", kind)),
        }
    }
}

impl NinegridBeacon {
    pub(super) fn to_beacon(self) -> Result<Option<Beacon>, Failure> {
        match self.kind {
            NINEGRID_BEACON_WITHIN => Ok(Some(Beacon::Within(self.distance))),
            NINEGRID_BEACON_NONE if self.distance == 0.0 => Ok(None),
            NINEGRID_BEACON_WORLD if self.distance == 0.0 => Ok(Some(Beacon::World)),
            NINEGRID_BEACON_NONE | NINEGRID_BEACON_WORLD => Err(unused("beacon")),
            kind => Err(Failure::unknown("properties.beacon.kind", kind)),
        }
    }
}

fn unused(name: &str) -> Failure {
    Failure::invalid(format_args!("`properties.{name}` has a value that its `kind` doesn't use"))
}

impl From<View> for NinegridView {
    fn from(view: View) -> Self {
        match view {
            View::None => Self::default(),
            View::Cells(cells) => Self { kind: NINEGRID_VIEW_CELLS, cells, radius: 0.0 },
            View::Radius(radius) => Self { kind: NINEGRID_VIEW_RADIUS, cells: 0, radius },
        }
    }
}

impl From<Option<Beacon>> for NinegridBeacon {
    fn from(beacon: Option<Beacon>) -> Self {
        match beacon {
            None => Self::default(),
            Some(Beacon::Within(distance)) => Self { kind: NINEGRID_BEACON_WITHIN, distance },
            Some(Beacon::World) => Self { kind: NINEGRID_BEACON_WORLD, distance: 0.0 },
        }
    }
}
