//! Properties in the form that the tests for sight want them.

use super::{
    passers::Presence,
    protocol::{Site, State},
};
use crate::{Beacon, Position, Properties, View, grid::Cell, model::rules::Rules};

/// A circle and its margin, as squared distances.
#[derive(Clone, Copy, Debug)]
pub(super) struct Circle {
    pub inner: f32,
    pub outer: f32,
    /// The outer radius itself.
    pub extent: f32,
}

impl Circle {
    pub const NONE: Self = Self { inner: -1.0, outer: -1.0, extent: 0.0 };

    pub fn new(radius: f32, margin: f32) -> Self {
        let extent = radius + margin;
        Self { inner: radius * radius, outer: extent * extent, extent }
    }

    /// With a margin that holds its own wherever its centre goes within `slack`, whatever the rounding.
    pub fn blurred(&self, slack: f32) -> Self {
        let blur = 1.01 * slack + 1e-5 * self.extent + 1e-18;
        let (core, extent) = (self.inner.sqrt() - blur, self.extent + blur);
        Self {
            inner: if core > 0.0 { core * core } else { Self::NONE.inner },
            outer: extent * extent,
            extent,
        }
    }

    #[inline]
    pub fn is_bounded(&self) -> bool {
        (0.0..f32::INFINITY).contains(&self.inner)
    }
}

/// What can stand in for the ledger, for a watcher that no follow or beacon concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shortcut {
    /// It has no view.
    Skip,
    Cells,
    /// Only for a stayer.
    CellsWithMoves,
    Circle,
    /// It has a limit, or moves to report that depend on its position.
    None,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Profile {
    pub shortcut: Shortcut,
    pub space: u32,
    pub layers: u32,
    pub sees: u32,
    pub watches: bool,
    pub wakes: bool,
    pub is_beacon: bool,
    /// `k`, for a view of cells.
    pub cells: Option<u32>,
    pub limit: Option<u32>,
    /// How many cells away a target in view can be.
    pub reach: u32,
    /// `sees`, `reach` and the kind of view, in one number.
    pub lens: u64,
    /// Endless for a view of cells.
    pub view: Circle,
    pub beacon: Circle,
}

impl Profile {
    pub fn new(properties: &Properties, rules: &Rules) -> Self {
        let circle = |radius| Circle::new(radius, rules.view.radius_margin);
        let (cells, view) = match properties.view {
            View::None => (None, Circle::NONE),
            View::Cells(cells) => (Some(cells), circle(f32::INFINITY)),
            View::Radius(radius) => (None, circle(radius)),
        };
        let reach = rules.reach(properties.view);
        let shortcut = match properties.view {
            View::None => Shortcut::Skip,
            _ if properties.limit.is_some() || rules.has_tiers() => Shortcut::None,
            View::Cells(_) if rules.view.report_moves => Shortcut::CellsWithMoves,
            _ if rules.view.report_moves => Shortcut::None,
            View::Cells(_) => Shortcut::Cells,
            View::Radius(_) => Shortcut::Circle,
        };
        Self {
            shortcut,
            space: properties.space,
            layers: properties.layers,
            sees: properties.sees,
            watches: properties.watches(),
            wakes: properties.wakes,
            is_beacon: properties.beacon.is_some(),
            cells,
            limit: properties.limit,
            reach,
            lens: u64::from(properties.sees) << 32
                | u64::from(reach) << 1
                | u64::from(cells.is_some()),
            view,
            beacon: match properties.beacon {
                None => Circle::NONE,
                Some(Beacon::Within(distance)) => circle(distance),
                Some(Beacon::World) => circle(f32::INFINITY),
            },
        }
    }

    /// Targets within this squared distance are in view whatever came before. With a limit none is.
    #[inline]
    pub fn certain(&self) -> f32 {
        if self.limit.is_some() { Circle::NONE.inner } else { self.view.inner }
    }
}

/// A [`State`] with its profile looked up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Body<'a> {
    pub at: Position,
    pub cell: Cell,
    pub profile: &'a Profile,
}

impl<'a> Body<'a> {
    #[inline]
    pub fn new(state: &State, profiles: &'a [Profile]) -> Self {
        Self { at: state.at, cell: state.cell, profile: &profiles[state.profile as usize] }
    }

    #[inline]
    pub fn site(&self) -> Site {
        Site { space: self.profile.space, cell: self.cell }
    }

    /// Whether spaces and layers let this watcher see such a target.
    #[inline]
    pub fn can_see(&self, target: &Profile) -> bool {
        self.profile.space == target.space && self.profile.sees & target.layers != 0
    }

    /// [`Self::admits`], with no branch on the target.
    #[inline(always)]
    pub fn admits_presence(&self, &Presence { site, layers }: &Presence) -> bool {
        let is_near = self.cell.steps_to(site.cell) <= self.profile.cells.unwrap_or(u32::MAX);
        (self.profile.space == site.space) & (self.profile.sees & layers != 0) & is_near
    }

    /// Whether such a target in `cell` is in this watcher's view, if it is near enough.
    #[inline]
    pub fn admits(&self, cell: Cell, target: &Profile) -> bool {
        self.can_see(target) && self.profile.cells.is_none_or(|k| self.cell.steps_to(cell) <= k)
    }
}
