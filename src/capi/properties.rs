//! What an entity sees and how it is seen.

use super::status::Failure;
use crate::{Beacon, Properties, Update, View};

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

/// The bits of `NinegridProperties.has`.
pub const NINEGRID_HAS_VIEW: u32 = 1 << 0;
pub const NINEGRID_HAS_SPACE: u32 = 1 << 1;
pub const NINEGRID_HAS_LAYERS: u32 = 1 << 2;
pub const NINEGRID_HAS_SEES: u32 = 1 << 3;
pub const NINEGRID_HAS_BEACON: u32 = 1 << 4;
pub const NINEGRID_HAS_LIMIT: u32 = 1 << 5;
pub const NINEGRID_HAS_WAKES: u32 = 1 << 6;
const HAS_ALL: u32 = (NINEGRID_HAS_WAKES << 1) - 1;

/// The `limit` of a watcher that has none.
pub const NINEGRID_NO_LIMIT: u32 = 0xFFFF_FFFF;

/// Some or all of an entity's basic properties. Those left out keep their value in a set, and get their
/// default in an add. `NinegridMoreProperties` has the others.
#[repr(C)]
#[derive(Default, PartialEq)]
pub struct NinegridProperties {
    /// A `NINEGRID_HAS_` bit for each member that is given. The other members must be zero.
    pub has: u32,
    /// The default is the nine-grid.
    pub view: NinegridView,
    /// Which copy of the map it is in. The default is 0.
    pub space: u32,
    /// The layers it is on, as bits. The default is 1.
    pub layers: u32,
    /// The layers it can see, as bits. The default is all.
    pub sees: u32,
    /// The default is none.
    pub beacon: NinegridBeacon,
    /// The most targets it sees through its view. The default is `NINEGRID_NO_LIMIT`.
    pub limit: u32,
    /// Not 0 if what it sees counts as watched. The default is 1.
    pub wakes: u32,
}

impl NinegridProperties {
    pub(super) fn to_update(&self) -> Result<Update, Failure> {
        if self.has & !HAS_ALL != 0 {
            return Err(Failure::unknown("properties.has", self.has));
        }
        let view = self.given(NINEGRID_HAS_VIEW, "view", self.view)?;
        let beacon = self.given(NINEGRID_HAS_BEACON, "beacon", self.beacon)?;
        let limit = self.given(NINEGRID_HAS_LIMIT, "limit", self.limit)?;
        Ok(Update {
            view: view.map(NinegridView::to_view).transpose()?,
            space: self.given(NINEGRID_HAS_SPACE, "space", self.space)?,
            layers: self.given(NINEGRID_HAS_LAYERS, "layers", self.layers)?,
            sees: self.given(NINEGRID_HAS_SEES, "sees", self.sees)?,
            beacon: beacon.map(NinegridBeacon::to_beacon).transpose()?,
            limit: limit.map(|limit| (limit != NINEGRID_NO_LIMIT).then_some(limit)),
            wakes: self.given(NINEGRID_HAS_WAKES, "wakes", self.wakes)?.map(|wakes| wakes != 0),
            ..Update::new()
        })
    }

    fn given<T>(&self, bit: u32, name: &str, value: T) -> Result<Option<T>, Failure>
    where
        T: Default + PartialEq,
    {
        given("properties", self.has & bit != 0, name, value)
    }
}

/// A value without its bit is a slip that would otherwise go unnoticed.
pub(super) fn given<T: Default + PartialEq>(
    owner: &str,
    has_bit: bool,
    name: &str,
    value: T,
) -> Result<Option<T>, Failure> {
    if has_bit {
        Ok(Some(value))
    } else if value == T::default() {
        Ok(None)
    } else {
        Err(Failure::invalid(format_args!(
            "`{owner}.{name}` has a value, but `{owner}.has` lacks NINEGRID_HAS_{}",
            name.to_uppercase()
        )))
    }
}

impl NinegridView {
    fn to_view(self) -> Result<View, Failure> {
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
    fn to_beacon(self) -> Result<Option<Beacon>, Failure> {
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

impl From<Properties> for NinegridProperties {
    fn from(
        Properties { view, space, layers, sees, beacon, limit, wakes, .. }: Properties,
    ) -> Self {
        let (kind, cells, radius) = match view {
            View::None => (NINEGRID_VIEW_NONE, 0, 0.0),
            View::Cells(cells) => (NINEGRID_VIEW_CELLS, cells, 0.0),
            View::Radius(radius) => (NINEGRID_VIEW_RADIUS, 0, radius),
        };
        let view = NinegridView { kind, cells, radius };
        let (kind, distance) = match beacon {
            None => (NINEGRID_BEACON_NONE, 0.0),
            Some(Beacon::Within(distance)) => (NINEGRID_BEACON_WITHIN, distance),
            Some(Beacon::World) => (NINEGRID_BEACON_WORLD, 0.0),
        };
        let beacon = NinegridBeacon { kind, distance };
        let limit = limit.unwrap_or(NINEGRID_NO_LIMIT);
        Self { has: HAS_ALL, view, space, layers, sees, beacon, limit, wakes: wakes.into() }
    }
}
