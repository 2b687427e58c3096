//! The part of a config that decides the events, and the checks that follow from it.

use super::{
    error::{ConfigError, Reason, Rejection},
    limits::{MAX_TIERS, MAX_VIEW_CELLS},
    properties::{Beacon, Properties, View},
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

/// Thins out `moved` for far targets, without ever losing a last move.
///
/// ```
/// use ninegrid::{Config, Grid, Tier};
///
/// // Moves are reported on every tick up to 40 away, on one in 2 up to 80, and then on one in 4.
/// let config = Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?)
///     .with_report_moves(true)
///     .with_tiers([Tier::new(40.0, 2), Tier::new(80.0, 4)]);
/// # Ok::<(), ninegrid::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Tier {
    /// It applies to targets farther than this.
    pub beyond: f32,
    /// Their moves are reported once in this many ticks: a power of two.
    pub every: u32,
}

impl Tier {
    /// Reports the moves of targets farther than `beyond` once in `every` ticks.
    pub fn new(beyond: f32, every: u32) -> Self {
        Self { beyond, every }
    }
}

/// The `[view]` table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ViewRules {
    pub cell_margin: f32,
    pub radius_margin: f32,
    pub report_moves: bool,
    pub report_watched: bool,
    pub report_jumps: bool,
    pub height_margin: f32,
    pub distance: Distance,
    pub tiers: Vec<Tier>,
}

/// The `[world]` and `[view]` tables.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rules {
    pub grid: Grid,
    pub out_of_bounds: OutOfBounds,
    pub view: ViewRules,
}

impl Rules {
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

    /// Whether a view's events can follow from two ticks' positions alone.
    pub fn allows_plain_views(&self) -> bool {
        self.view.radius_margin == 0.0
            && !self.gives_positions()
            && self.view.distance == Distance::Flat
    }

    pub fn gives_positions(&self) -> bool {
        self.view.report_moves || self.view.report_jumps
    }

    pub fn check(&self, properties: &Properties) -> Result<(), Rejection> {
        let side = self.grid.shorter_side();
        let widest = MAX_VIEW_CELLS as f32 * side;
        for (what, distance) in [("range", properties.range), ("height", properties.height)] {
            distance.map_or(Ok(()), |distance| check_distance(what, distance))?;
        }
        if let Some(margin) = properties.margin.filter(|margin| !(0.0..=side).contains(margin)) {
            let message = format_args!(
                "margin is {margin}, but must be from 0 to {side}, a cell's shorter side"
            );
            return Err(Rejection::new(Reason::InvalidValue, message));
        }
        match properties.view {
            View::Cells(cells) if cells > MAX_VIEW_CELLS => Err(Rejection::new(
                Reason::InvalidValue,
                format_args!("the view is {cells} cells, but must be at most {MAX_VIEW_CELLS}"),
            )),
            View::Radius(radius) if !(0.0..=widest).contains(&radius) => Err(Rejection::new(
                Reason::InvalidValue,
                format_args!(
                    "the view's radius is {radius}, but must be from 0 to {widest}, \
                     {MAX_VIEW_CELLS} times a cell's shorter side"
                ),
            )),
            _ => match properties.beacon {
                Some(Beacon::Within(distance)) => check_distance("the beacon's distance", distance),
                _ => Ok(()),
            },
        }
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
