//! The ways in which a band finds entities by place. Each is built when something needs it, and
//! dropped once nothing has for a while.

mod beacons;
mod buckets;
mod cells;
mod tiles;
mod tiling;

pub(super) use beacons::BeaconIndex;
pub(super) use cells::{CellIndex, Group};
pub(super) use tiles::TileIndex;
