//! What bands look things up in, and which band owns what.

mod cells;
mod kernels;
mod layout;
mod regions;
mod standings;
mod tile_index;
mod tile_indexes;

pub(crate) use cells::{
    CellChanges, CellMap, Cells, Crossing, Filing, Members, Passers, Stayers, Strip, StripKey,
};
pub(crate) use kernels::{Distances, Heights, Lens, Probe};
pub(crate) use layout::{Key, Layout, STRIP_WIDTH};
pub(crate) use regions::{Gaps, Regions};
pub(crate) use standings::{Cut, Standings};
pub(crate) use tile_index::TileIndex;
pub(crate) use tile_indexes::TileIndexes;
