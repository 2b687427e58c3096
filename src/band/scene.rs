//! All that a band reads while it carries out one request.

use crate::{
    index::{CellMap, Key},
    world::{Slot, World},
};
use fearless_simd::Level;

#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub world: &'a World,
    pub cells: CellMap<'a>,
    pub level: Level,
    pub band: usize,
}

impl Scene<'_> {
    #[inline]
    pub fn key_of(&self, slot: Slot) -> Key {
        self.cells.layout.key_of(self.world, slot)
    }
}
