//! The part of a config that decides the events, and the checks that follow from it.

use super::{
    error::{ConfigError, Reason, Rejection},
    limits::{MAX_TIERS, MAX_VIEW_CELLS},
    properties::{Properties, View},
    tiers::Tier,
};
use crate::geometry::{Distance, Grid, Place, Position};
use serde::{Deserialize, Serialize};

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
        let ViewRules { cell_margin, radius_margin, height_margin, ref tiers, .. } = self.view;
        let side = self.grid.shorter_side();
        let refuse = |problem: String| Err(ConfigError(format!("[view] {problem}")));
        if !(0.0..side / 2.0).contains(&cell_margin) {
            return refuse(format!(
                "cell_margin is {cell_margin}, but must be at least 0 and under {}, half of a \
                 cell's shorter side",
                side / 2.0
            ));
        }
        if !(0.0..=side).contains(&radius_margin) {
            return refuse(format!(
                "radius_margin is {radius_margin}, but must be from 0 to {side}, a cell's shorter side"
            ));
        }
        if !is_distance(height_margin) {
            return refuse(format!(
                "height_margin is {height_margin}, but must be finite and at least 0"
            ));
        }
        if tiers.len() > MAX_TIERS {
            return refuse(format!(
                "tiers has {} entries, but at most {MAX_TIERS} are allowed",
                tiers.len()
            ));
        }
        for (index, &Tier { beyond, every }) in tiers.iter().enumerate() {
            if !is_distance(beyond) {
                return refuse(format!(
                    "tiers: beyond is {beyond}, but must be finite and at least 0"
                ));
            }
            if !every.is_power_of_two() {
                return refuse(format!(
                    "tiers: every is {every}, but must be a power of two: 1, 2, 4, …"
                ));
            }
            if tiers[..index].iter().any(|other| other.beyond == beyond) {
                return refuse(format!(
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
        let invalid = |message: String| Err(Rejection::new(Reason::InvalidValue, message));
        let side = self.grid.shorter_side();
        let widest = MAX_VIEW_CELLS as f32 * side;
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
        if let Some(margin) = properties.margin.filter(|margin| !(0.0..=side).contains(margin)) {
            return invalid(format!(
                "margin is {margin}, but must be from 0 to {side}, a cell's shorter side"
            ));
        }
        check_distance("range", properties.range.unwrap_or(0.0))?;
        check_distance("height", properties.height.unwrap_or(0.0))?;
        check_distance("the beacon's distance", properties.beacon_distance().unwrap_or(0.0))
    }
}

fn is_distance(value: f32) -> bool {
    value.is_finite() && value >= 0.0
}

#[inline]
pub(crate) fn check_distance(what: &str, value: f32) -> Result<(), Rejection> {
    let message = format_args!("{what} is {value}, but must be finite and at least 0");
    if is_distance(value) { Ok(()) } else { Err(Rejection::new(Reason::InvalidValue, message)) }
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
