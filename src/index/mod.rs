//! What bands look things up in, and which band owns what.

mod cells;
mod layout;
mod tile_index;

pub(crate) use cells::{CellChanges, CellMap, Cells, Crossing, Filing, Member, Strip, StripKey};
pub(crate) use layout::{Key, Layout};
pub(crate) use tile_index::{Probe, TileIndex, TileIndexes};
