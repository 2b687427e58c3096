//! An entity's *fence* is where its tile and its cell overlap, so a move within it changes neither.
//!
//! Which moves stay within fences decides the lanes that entities get. So when a batch begins, each fence
//! must follow from the world alone, and be the same in any copy of it.

use super::{
    World,
    address::Patch,
    body::{Flags, Slot},
};
use crate::{collections::buffers::lengthen, geometry::Region};
use std::mem;

impl World {
    /// That of a carried child is empty, as each of its moves must be noted.
    #[inline]
    pub(super) fn fence(&mut self, slot: Slot) {
        let body = self.now.body(slot);
        let cell = self.margins.region(self.rules().grid.cell_of(body.gid));
        let fence = match body.has(Flags::CARRIED) {
            true => Region::EMPTY,
            false => cell.overlap(&self.tiles[body.address.tile()].region),
        };
        lengthen(&mut self.fences, self.now.bodies.len(), || Region::EMPTY);
        self.fences[slot as usize] = fence;
    }

    pub(super) fn fence_recut_tiles(&mut self) {
        lengthen(&mut self.fences, self.now.bodies.len(), || Region::EMPTY);
        for tile in mem::take(&mut self.tiles.recut) {
            for address in (Patch { tile, lanes: self.tiles[tile].occupied }).addresses() {
                self.fence(self.now.member(address));
            }
        }
    }
}
