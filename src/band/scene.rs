//! What the stages of a tick read, and the change that they write.

use super::{
    bodies::{Bodies, Local},
    index::{BeaconIndex, CellIndex, TileIndex},
};
use crate::{model::rules::Rules, sight::Tiers};

/// A band's world, with every index that its views need up to date.
pub(super) struct Scene<'a> {
    pub rules: &'a Rules,
    pub tiers: &'a Tiers,
    pub bodies: &'a Bodies,
    pub cells: Option<&'a CellIndex>,
    pub tiles: Option<&'a TileIndex>,
    pub beacons: BeaconIndex<'a>,
}

impl<'a> Scene<'a> {
    #[inline(always)]
    pub fn cells(&self) -> &'a CellIndex {
        self.cells.expect("the coordinator says when there are views of cells")
    }

    #[inline(always)]
    pub fn tiles(&self) -> &'a TileIndex {
        self.tiles.expect("the coordinator says when there are radius views")
    }
}

/// One change while it is being worked out.
#[derive(Default)]
pub(super) struct Draft {
    pub left: Vec<Local>,
    pub entered: Vec<Local>,
    pub moved: Vec<Local>,
}

impl Draft {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.left.len() + self.entered.len() + self.moved.len()
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.left.clear();
        self.entered.clear();
        self.moved.clear();
    }
}
