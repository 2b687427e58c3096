//! Positions, cells, gids and nine-grids.

mod area;
mod axis;
mod cell_margin;
mod grid;
mod position;

pub(crate) use area::{Area, Cell, Extent, Rows, Site, padded};
pub use axis::{GridError, MAX_CELLS_PER_AXIS};
pub(crate) use cell_margin::CellMargins;
pub use grid::{Bounds, Grid, MAX_CELLS};
pub use position::{Gid, Place, Position};
