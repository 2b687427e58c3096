//! An entity's properties, with what follows from them in a given world.

use crate::{
    geometry::{Cell, Distance, Point, Site},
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
    pub point: Point,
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

    /// Whether two states are the same but for their place within a space.
    #[inline]
    pub fn are_akin(a: Option<Self>, b: Option<Self>) -> bool {
        a.map(|a| (a.space, a.profile)) == b.map(|b| (b.space, b.profile))
    }
}

/// What many entities have in common: all their properties but the space.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Profile {
    pub properties: Properties,
    /// What its view holds follows from positions alone, and it needs no moves. Such a view is
    /// served by the short cut, and its targets are not stored.
    pub is_plain: bool,
    pub distance: Distance,
    /// Of its view. Infinite for a view of cells.
    pub radius: f32,
    /// How much farther it sees a target that it saw.
    pub margin: f32,
    /// How far above and below it sees a target that it didn't see, and one that it saw.
    pub heights: [f32; 2],
    /// No target in its view is farther than this on either axis …
    pub span: f32,
    /// … or more cells away than this.
    pub steps: u32,
    /// A beacon of at most this distance shows it nothing that its view doesn't.
    pub covers: f32,
    /// From how far it can be seen as a beacon, margins included. Infinite for a world beacon.
    pub beacon_span: Option<f32>,
    /// The layers on which plain views hold it. A world beacon has none: it stays in their lists
    /// wherever it is, so that it costs nothing to pass one.
    pub plain_layers: u32,
}

impl Profile {
    pub fn new(properties: Properties, rules: &Rules, has_short_cut: bool) -> Self {
        let (grid, cell_margin) = (&rules.grid, rules.view.cell_margin);
        let margin = properties.margin.unwrap_or(rules.view.radius_margin);
        let (radius, span, steps, covers) = match properties.view {
            View::None => (0.0, 0.0, 0, -1.0),
            View::Cells(steps) => {
                let covers = grid.surely_within(steps, cell_margin);
                (f32::INFINITY, grid.span_of(steps, cell_margin), steps, covers)
            }
            View::Radius(radius) => {
                (radius, radius + margin, grid.steps_for(radius + margin, cell_margin), radius)
            }
        };
        let is_plain = has_short_cut && properties.watches() && properties.limit.is_none();
        let height = properties.height.unwrap_or(f32::INFINITY);
        // No watcher's own margin is wider than a cell.
        let widest_margin = if has_short_cut { 0.0 } else { grid.shorter_side() };
        Self {
            properties,
            is_plain,
            distance: rules.view.distance,
            radius,
            margin,
            heights: [height, height + rules.view.height_margin],
            span,
            steps,
            covers: match properties.beacons {
                true if is_plain => covers,
                true => -1.0,
                false => f32::INFINITY,
            },
            beacon_span: properties.beacon.map(|beacon| beacon.distance() + widest_margin),
            plain_layers: match properties.beacon {
                Some(Beacon::World) => 0,
                _ => properties.layers,
            },
        }
    }

    #[inline]
    pub fn watches(&self) -> bool {
        self.properties.watches()
    }

    /// How many cells beyond its own its band holds. With the one more, a plain view of cells that
    /// steps over a border is known whole to its new band.
    #[inline]
    pub fn reach(&self) -> u32 {
        self.steps + u32::from(self.is_plain_of_cells())
    }

    #[inline]
    pub fn is_plain_of_cells(&self) -> bool {
        self.is_plain && self.radius.is_infinite()
    }

    /// Whether it gets changes.
    #[inline]
    pub fn is_told(&self) -> bool {
        self.watches() && !self.properties.silent
    }

    #[inline]
    pub fn has_budgets(&self) -> bool {
        self.properties.enter_budget.or(self.properties.move_budget).is_some()
    }

    #[inline]
    pub fn wakes(&self) -> bool {
        self.watches() && self.properties.wakes
    }
}

impl Properties {
    /// Whether they leave every view to follow from positions, layers and spaces alone.
    pub(crate) fn suit_the_short_cut(&self) -> bool {
        self.range.or(self.height).or(self.margin).is_none()
            && self.enter_budget.or(self.move_budget).is_none()
            && self.audience.is_none()
            && self.beacons
            && !self.silent
    }

    /// In a world with the short cut: whether they make any sight depend on more than cells.
    pub(crate) fn heed_distance(&self) -> bool {
        matches!(self.view, View::Radius(_))
            || matches!(self.beacon, Some(Beacon::Within(_)))
            || self.limit.is_some()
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
