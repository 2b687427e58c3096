//! The ways in which a band finds entities by place. Each is built when something needs it, and
//! dropped once nothing has for a while.

mod arrivals;
mod atlas;
mod beacons;
mod cells;
mod pyramid;
mod scatter;
mod sites;
mod tile;
mod tiles;
mod tiling;

pub(super) use arrivals::{ArrivalIndex, Arrivals};
pub(super) use beacons::{BeaconClasses, BeaconIndex};
pub(super) use cells::{CellIndex, Member, Members};
pub(super) use pyramid::ANYONE;
pub(super) use scatter::Scatter;
pub(super) use tile::{Block, Tile};
pub(super) use tiles::{Stretches, TileIndex, Visit};
