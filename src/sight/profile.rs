//! An entity's properties, with what follows from them in a given world.

use crate::{
    geometry::{Cell, Position, Site},
    model::{
        properties::{Beacon, Properties, View},
        rules::Rules,
    },
};
use serde::{Deserialize, Serialize};

/// The number of one distinct [`Profile`].
pub(crate) type ProfileId = u32;

/// An entity at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    pub at: Position,
    pub cell: Cell,
    pub space: u32,
    pub profile: ProfileId,
}

impl State {
    #[inline]
    pub fn site(&self) -> Site {
        Site { space: self.space, cell: self.cell }
    }

    /// Whether two states are the same but for a step within a cell.
    #[inline]
    pub fn are_alike(a: Option<Self>, b: Option<Self>) -> bool {
        a.map(|a| (a.site(), a.profile)) == b.map(|b| (b.site(), b.profile))
    }
}

/// What many entities have in common: all their properties but the space.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Profile {
    pub properties: Properties,
    /// What its view holds follows from positions alone, and it needs no moves. Such a view is
    /// served by the short cut, and its targets are not stored.
    pub is_plain: bool,
    /// How much farther it sees a target that it saw.
    pub margin: f32,
    /// No target in its view is farther than this on either axis …
    pub span: f32,
    /// … or more cells away than this.
    pub steps: u32,
    /// A beacon of at most this distance shows it nothing that its view doesn't.
    pub covers: f32,
    /// From how far it can be seen as a beacon, margins included. Infinite for a world beacon.
    pub beacon_span: Option<f32>,
}

impl Profile {
    pub fn new(properties: Properties, rules: &Rules) -> Self {
        let (grid, cell_margin) = (&rules.grid, rules.view.cell_margin);
        let margin = rules.view.radius_margin;
        let (span, steps, covers) = match properties.view {
            View::None => (0.0, 0, -1.0),
            View::Cells(steps) => (
                grid.span_of(steps, cell_margin),
                steps,
                grid.surely_within(steps, cell_margin) - margin,
            ),
            View::Radius(radius) => {
                (radius + margin, grid.steps_for(radius + margin, cell_margin), radius)
            }
        };
        let is_limited = properties.limit.is_some();
        Self {
            properties,
            is_plain: properties.watches() && !is_limited && rules.allows_plain_views(),
            margin,
            span,
            steps,
            covers: if is_limited { -1.0 } else { covers },
            beacon_span: properties.beacon.map(|beacon| beacon.distance() + margin),
        }
    }

    #[inline]
    pub fn watches(&self) -> bool {
        self.properties.watches()
    }
}

impl Beacon {
    #[inline]
    pub(crate) fn distance(self) -> f32 {
        match self {
            Self::Within(distance) => distance,
            Self::World => f32::INFINITY,
        }
    }
}
