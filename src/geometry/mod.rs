//! Positions, cells, gids and nine-grids.

mod area;
mod axis;
mod cell_margin;
mod grid;
mod position;
mod region;
mod shape;

pub(crate) use area::{Area, Cell, Rows};
pub use axis::{GridError, MAX_CELLS_PER_AXIS};
pub(crate) use cell_margin::CellMargins;
pub use grid::{Bounds, Grid, MAX_CELLS};
pub(crate) use position::Point;
pub use position::{Distance, Gid, Place, Position};
pub(crate) use region::{Region, padded};
pub(crate) use shape::Shape;
