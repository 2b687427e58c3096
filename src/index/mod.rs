//! What bands look things up in, and which band owns what.

mod cells;
mod kernels;
mod layout;
mod tile_index;

pub(crate) use cells::{CellChanges, CellMap, Cells, Crossing, Filing, Member, Strip, StripKey};
pub(crate) use kernels::{Gaps, Judgement, Lens, Probe, Regions};
pub(crate) use layout::{Key, Layout};
pub(crate) use tile_index::{Lanes, TileIndex, TileIndexes, for_each_lane};
