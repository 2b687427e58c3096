//! What bands look things up in, and which band owns what.

mod cells;
mod columns;
mod kernels;
mod layout;
mod ranks;
mod regions;
mod tile_index;
mod tile_indexes;
mod trails;

pub(crate) use cells::{
    CellMap, Cells, Comparison, Crossing, Filing, Group, Members, NearbyCrossings, Part, Run,
    Strip, StripKey, Turnover,
};
pub(crate) use columns::Distances;
pub(crate) use kernels::{Heights, Lens, Probe};
pub(crate) use layout::{Key, Layout};
pub(crate) use ranks::{Cut, Ranks};
pub(crate) use regions::{Gaps, Regions};
pub(crate) use tile_index::TileIndex;
pub(crate) use tile_indexes::TileIndexes;
pub(crate) use trails::{Trails, Zone};
