//! A world around a trace.

use ninegrid::{Grid, GridError, Position};
use std::ops::Range;

/// The farthest that a world reaches from the origin.
const MAX_COORDINATE: f32 = 1e15;
/// No two positions are this far apart, so a longer radius sees no more.
pub const LONGEST_RADIUS: f32 = 4.0 * MAX_COORDINATE;
const MOST_CELLS_ACROSS: f32 = 4096.0;
/// With no radius to go by.
const USUAL_CELLS_ACROSS: f32 = 10.0;
/// A cell's side against the largest coordinate, which leaves it several steps of an `f32`.
const FINEST_SIDE: f32 = 1e-6;

/// A grid with room for every position that a world can hold, whose cells suit `radius`.
pub fn grid_around(
    positions: impl Iterator<Item = Position> + Clone,
    radius: Option<f32>,
) -> Result<Grid, GridError> {
    let possible =
        positions.filter(|at| at.x.abs() <= MAX_COORDINATE && at.y.abs() <= MAX_COORDINATE);
    let (x, y) = (span(possible.clone().map(|at| at.x)), span(possible.map(|at| at.y)));
    let length = (x.end - x.start).max(y.end - y.start);
    let largest = [x.start, x.end, y.start, y.end].map(f32::abs).into_iter().fold(1.0, f32::max);
    let side = radius
        .unwrap_or(length / USUAL_CELLS_ACROSS)
        .max(length / MOST_CELLS_ACROSS)
        .max(largest * FINEST_SIDE)
        .min(MAX_COORDINATE);
    let [(x, cells_x), (y, cells_y)] = [x, y].map(|span| {
        let padded =
            (span.start - side).max(-MAX_COORDINATE)..(span.end + side).min(MAX_COORDINATE);
        let cells = ((padded.end - padded.start) / side) as u32;
        (padded, cells.max(1))
    });
    Grid::new(x, cells_x, y, cells_y)
}

/// The gap between neighbouring `f32`s at the largest coordinate that a world can hold.
pub fn precision(positions: impl Iterator<Item = Position>) -> f32 {
    let sizes = positions.flat_map(|at| [at.x.abs(), at.y.abs()]);
    let largest = sizes.filter(|&size| size <= MAX_COORDINATE).fold(0.0, f32::max);
    largest.next_up() - largest
}

/// From the lowest value to the highest, which is included.
fn span(values: impl Iterator<Item = f32> + Clone) -> Range<f32> {
    values.clone().reduce(f32::min).unwrap_or(0.0)..values.reduce(f32::max).unwrap_or(0.0)
}
