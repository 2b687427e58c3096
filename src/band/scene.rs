//! All that a band reads while it carries out one request.

use crate::{index::CellMap, world::World};
use fearless_simd::Level;

#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub world: &'a World,
    pub cells: CellMap<'a>,
    pub level: Level,
    pub band: usize,
}
