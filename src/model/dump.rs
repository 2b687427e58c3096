//! Cells with their members, for people to read.

use super::EntityId;
use crate::geometry::{Bounds, Gid, Grid, Place};
use std::{fmt, ops::Range};

/// One cell of one space. `Display` prints it on one line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CellDump {
    /// The cell.
    pub gid: Gid,
    /// The space.
    pub space: u32,
    /// The cell's bounds.
    pub bounds: Bounds,
    /// The entities in it, in rising order.
    pub members: Vec<EntityId>,
}

/// A world's bands and occupied cells. `Display` prints a line for each.
///
/// ```
/// # use ninegrid::{BlockingEngine, Config, Grid};
/// # let engine = BlockingEngine::start(Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?))?;
/// engine.add(7, [150.0, 50.0])?;
/// let world = engine.dump()?;
/// assert_eq!(world.cells[0].to_string(), "cell 1: x 100..200, y 0..100, members [7]");
/// # Ok::<(), ninegrid::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WorldDump {
    /// The world's geometry.
    pub grid: Grid,
    /// The rows that each band owns, as in [`BandStats::rows`](crate::BandStats::rows).
    pub bands: Vec<Range<u32>>,
    /// The occupied cells, by space and then by gid.
    pub cells: Vec<CellDump>,
}

impl CellDump {
    /// Of a place that a query has accepted.
    pub(crate) fn new(grid: &Grid, place: Place, space: u32, mut members: Vec<EntityId>) -> Self {
        members.sort_unstable();
        let gid = match place {
            Place::Position(at) | Place::PositionWithZ(at, _) => grid.gid(grid.cell_at(at)),
            Place::Cell(gid) | Place::CellWithZ(gid, _) => gid,
        };
        let bounds = grid.cell_bounds(gid).expect("the query has checked the place");
        Self { gid, space, bounds, members }
    }
}

impl fmt::Display for CellDump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cell {}", self.gid)?;
        if self.space != 0 {
            write!(f, " of space {}", self.space)?;
        }
        write!(f, ": {}, members {:?}", self.bounds, self.members)
    }
}

impl fmt::Display for WorldDump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "world: {}", self.grid)?;
        for (band, rows) in self.bands.iter().enumerate() {
            write!(f, "\nband {band}: rows {rows:?}")?;
        }
        self.cells.iter().try_for_each(|cell| write!(f, "\n{cell}"))
    }
}
