//! Plain radius views: the targets that cross the circle.

use crate::{
    band::{
        index::{Block, TileIndex},
        renumbering::Local,
        scene::Draft,
    },
    collections::bits::ones,
    geometry::{Extent, Position},
    sight::{Profile, kernel::LANES},
};
use fearless_simd::Simd;

/// The blocks around a few watchers that are near each other.
#[derive(Default)]
pub(in crate::band) struct Neighbourhood<'a> {
    blocks: Vec<&'a Block>,
    /// For each 8 blocks, a bit for each entry: whether it is inside now, and whether it crossed.
    masks: Vec<[[u8; 8]; 2]>,
}

impl<'a> Neighbourhood<'a> {
    /// `extent` holds the watchers, now and at the last tick.
    #[inline(always)]
    pub fn look_up(&mut self, tiles: &'a TileIndex, space: u32, extent: Extent, radius: f32) {
        self.blocks.clear();
        tiles.visit(space, extent.grown(radius + tiles.longest_step()), |blocks| {
            self.blocks.extend(blocks)
        });
        if self.masks.len() <= self.blocks.len() / 8 {
            self.masks.resize(self.blocks.len() / 8 + 1, Default::default());
        }
    }

    pub fn len(&self) -> usize {
        self.blocks.len()
    }

    #[inline(always)]
    pub fn change<S: Simd>(
        &mut self,
        simd: S,
        watcher: Local,
        profile: &Profile,
        [was, at]: [Position; 2],
        draft: &mut Draft,
    ) {
        let bound = profile.radius * profile.radius;
        // First the masks alone, in a loop without a branch.
        for (index, block) in self.blocks.iter().enumerate() {
            let [now, before] = &mut self.masks[index / 8];
            now[index % 8] = block.at.within(simd, bound, at);
            before[index % 8] = block.was.within(simd, bound, was);
        }
        for (blocks, &[now, before]) in self.blocks.chunks(8).zip(&self.masks) {
            let (now, before) = (u64::from_le_bytes(now), u64::from_le_bytes(before));
            for bit in ones((now ^ before) & u64::MAX >> (64 - LANES * blocks.len())) {
                let (block, lane) = (blocks[bit as usize / LANES], bit as usize % LANES);
                let list = if now >> bit & 1 == 1 { &mut draft.entered } else { &mut draft.left };
                if block.layers[lane] & profile.properties.sees != 0
                    && block.locals[lane] != watcher
                {
                    list.push(block.locals[lane]);
                }
            }
        }
    }
}
