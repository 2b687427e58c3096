//! The part of a config that decides the events, and the checks that follow from it.

use super::{
    error::{ConfigError, Reason, Rejection},
    limits::{MAX_TIERS, MAX_VIEW_CELLS},
    properties::{Properties, View},
    tiers::Tier,
};
use crate::geometry::{Distance, Grid, Place, Position};
use serde::{Deserialize, Serialize};
use std::fmt::Display;

/// What happens to a position outside the world. NaN and infinity are always rejected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OutOfBounds {
    /// The command or query is rejected.
    #[default]
    Reject,
    /// The nearest position inside is used.
    Clamp,
}

/// What each kind of event costs a watcher's [`bandwidth`](crate::Properties::bandwidth), in a unit of
/// the game's choosing, such as bytes.
///
/// ```
/// let mut costs = ninegrid::Costs::default();
/// costs.cell = 1024;
/// assert_eq!(costs.enter, 64);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Costs {
    /// An enter, unless its target has an `enter_cost`. The default is 64.
    pub enter: u32,
    /// A leave, or a cell that is left. The default is 8.
    pub leave: u32,
    /// A move. The default is 20.
    pub r#move: u32,
    /// A target's touched fields. The default is 16.
    pub touch: u32,
    /// A jump. The default is 24.
    pub jump: u32,
    /// A signal. The default is 16.
    pub signal: u32,
    /// A cell of terrain that is entered. The default is 256.
    pub cell: u32,
}

impl Default for Costs {
    fn default() -> Self {
        Self { enter: 64, leave: 8, r#move: 20, touch: 16, jump: 24, signal: 16, cell: 256 }
    }
}

/// The `[view]` table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ViewRules {
    pub cell_margin: f32,
    pub radius_margin: f32,
    pub report_moves: bool,
    pub report_watched: bool,
    /// If it isn't given, it is as `report_moves`.
    pub report_jumps: Option<bool>,
    pub height_margin: f32,
    pub distance: Distance,
    pub costs: Costs,
    pub tiers: Vec<Tier>,
}

impl ViewRules {
    #[inline]
    pub fn reports_jumps(&self) -> bool {
        self.report_jumps.unwrap_or(self.report_moves)
    }
}

/// It doesn't matter whether `report_jumps` was given or follows from `report_moves`.
impl PartialEq for ViewRules {
    fn eq(&self, other: &Self) -> bool {
        let resolved = |rules: &Self| {
            let Self {
                cell_margin,
                radius_margin,
                report_moves,
                report_watched,
                report_jumps: _,
                height_margin,
                distance,
                costs,
                tiers: _,
            } = *rules;
            (
                [cell_margin, radius_margin, height_margin],
                [report_moves, report_watched, rules.reports_jumps()],
                distance,
                costs,
            )
        };
        resolved(self) == resolved(other) && self.tiers == other.tiers
    }
}

/// The `[world]` and `[view]` tables.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rules {
    pub grid: Grid,
    pub out_of_bounds: OutOfBounds,
    pub view: ViewRules,
}

impl Rules {
    /// Whether all that a watcher sees must be counted anew, as it has begun or ceased to keep it awake.
    #[inline]
    pub(crate) fn heeds_change_of_wakes(&self, woke: bool, wakes: bool) -> bool {
        self.view.report_watched && woke != wakes
    }

    pub fn validate(&self) -> Result<(), ConfigError> {
        self.check_view_table().map_err(|problem| ConfigError(format!("[view] {problem}")))
    }

    fn check_view_table(&self) -> Result<(), Rejection> {
        let ViewRules { cell_margin, radius_margin, height_margin, ref tiers, .. } = self.view;
        let half = self.grid.shorter_side() / 2.0;
        let allowed = format_args!("at least 0 and under {half}, half of a cell's shorter side");
        require((0.0..half).contains(&cell_margin), "cell_margin", cell_margin, allowed)?;
        self.check_margin("radius_margin", radius_margin)?;
        check_distance("height_margin", height_margin)?;
        let count = tiers.len();
        if count > MAX_TIERS {
            return invalid(format_args!(
                "tiers has {count} entries, but at most {MAX_TIERS} are allowed"
            ));
        }
        for (index, &Tier { beyond, every }) in tiers.iter().enumerate() {
            check_distance("tiers: beyond", beyond)?;
            require(every.is_power_of_two(), "tiers: every", every, "a power of two: 1, 2, 4, …")?;
            if tiers[..index].iter().any(|other| other.beyond == beyond) {
                return invalid(format_args!(
                    "tiers: two have beyond = {beyond}, but each needs its own"
                ));
            }
        }
        Ok(())
    }

    /// The position in the world that `place` stands for.
    #[inline]
    pub fn locate(&self, place: Place) -> Result<Position, Rejection> {
        match place {
            Place::Position(at) if self.grid.contains(at) => Ok(at),
            Place::Position(at) => self.bring_inside(at),
            Place::Cell(gid) => {
                self.grid.cell(gid).map(|cell| self.grid.centre(cell)).ok_or_else(|| {
                    let last = self.grid.cells_x() * self.grid.cells_y() - 1;
                    Rejection::new(
                        Reason::UnknownCell,
                        format_args!("no cell has gid {gid}: the last is {last}"),
                    )
                })
            }
            Place::PositionWithZ(_, z) | Place::CellWithZ(_, z) => {
                check_number("z", z).and_then(|()| self.locate(place.split().0))
            }
        }
    }

    #[cold]
    fn bring_inside(&self, at: Position) -> Result<Position, Rejection> {
        check_finite(at)?;
        match self.out_of_bounds {
            OutOfBounds::Clamp => Ok(self.grid.clamp(at)),
            OutOfBounds::Reject => Err(Rejection::new(
                Reason::OutOfBounds,
                format_args!(
                    "{at} is outside the world: {}, upper ends excluded",
                    self.grid.bounds()
                ),
            )),
        }
    }

    pub fn gives_positions(&self) -> bool {
        self.view.report_moves || self.view.reports_jumps()
    }

    /// Refuses properties that this world can't take.
    pub fn check(&self, properties: &Properties) -> Result<(), Rejection> {
        let widest = MAX_VIEW_CELLS as f32 * self.grid.shorter_side();
        let (cells, radius) = match properties.view {
            View::None => (0, 0.0),
            View::Cells(cells) => (cells, 0.0),
            View::Radius(radius) => (0, radius),
        };
        for (what, cells) in [("the view", cells), ("terrain", properties.terrain.unwrap_or(0))] {
            if cells > MAX_VIEW_CELLS {
                return invalid(format!(
                    "{what} is {cells} cells, but must be at most {MAX_VIEW_CELLS}"
                ));
            }
        }
        for (what, length) in [("the view's radius", radius), ("size", properties.size)] {
            if !(0.0..=widest).contains(&length) {
                return invalid(format!(
                    "{what} is {length}, but must be from 0 to {widest}, {MAX_VIEW_CELLS} times a \
                     cell's shorter side"
                ));
            }
        }
        if let Some(margin) = properties.margin {
            self.check_margin("margin", margin)?;
        }
        check_distance("range", properties.range.unwrap_or(0.0))?;
        check_distance("height", properties.height.unwrap_or(0.0))?;
        check_distance("the beacon's distance", properties.beacon_distance().unwrap_or(0.0))
    }

    fn check_margin(&self, what: &str, margin: f32) -> Result<(), Rejection> {
        let side = self.grid.shorter_side();
        let allowed = format_args!("from 0 to {side}, a cell's shorter side");
        require((0.0..=side).contains(&margin), what, margin, allowed)
    }
}

fn invalid(message: impl Display) -> Result<(), Rejection> {
    Err(Rejection::new(Reason::InvalidValue, message))
}

#[inline]
pub(super) fn require(
    holds: bool,
    what: &str,
    value: impl Display,
    allowed: impl Display,
) -> Result<(), Rejection> {
    if holds { Ok(()) } else { invalid(format_args!("{what} is {value}, but must be {allowed}")) }
}

#[inline]
pub(crate) fn check_distance(what: &str, value: f32) -> Result<(), Rejection> {
    require(value.is_finite() && value >= 0.0, what, value, "finite and at least 0")
}

#[inline]
pub(crate) fn check_finite(at: Position) -> Result<(), Rejection> {
    let message = format_args!("{at} is not a finite position");
    if at.is_finite() { Ok(()) } else { Err(Rejection::new(Reason::NotFinite, message)) }
}

#[inline]
pub(crate) fn check_number(what: &str, value: f32) -> Result<(), Rejection> {
    let message = format_args!("{what} is {value}, but must be finite");
    if value.is_finite() { Ok(()) } else { Err(Rejection::new(Reason::NotFinite, message)) }
}
