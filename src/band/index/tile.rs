//! One tile's entries, sorted by `x` and packed for the vector kernels.

use super::pyramid::{ANYONE, Presence};
use crate::{
    band::renumbering::Local,
    collections::buffers::push_if,
    geometry::{Position, Site},
    sight::kernel::{LANES, Mask, Positions},
};

const ENTRIES_PER_BIN: usize = 2;

/// Eight entries.
#[derive(Clone, Copy)]
#[repr(C)]
pub(in crate::band) struct Block {
    pub at: Positions,
    pub was: Positions,
    pub layers: [u32; LANES],
    pub locals: [Local; LANES],
    pub priorities: [u8; LANES],
    /// Those that the band owns now.
    pub owned: Mask,
}

const EMPTY_BLOCK: Block = Block {
    at: Positions::NOWHERE,
    was: Positions::NOWHERE,
    layers: [0; LANES],
    locals: [0; LANES],
    priorities: [0; LANES],
    owned: 0,
};

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// What it is sorted by.
    pub x: f32,
    pub at: Position,
    pub was: Position,
    pub layers: u32,
    pub local: Local,
    pub priority: u8,
    pub is_owned: bool,
    pub watches: bool,
}

#[derive(Default)]
pub(super) struct Tile {
    pub blocks: Vec<Block>,
    /// The entries are sorted into bins of equal width. This has each bin's first, then their count.
    starts: Vec<u32>,
    min_x: f32,
    bins_per_unit: f32,
    /// The band's own watchers with radius views, by `x`.
    pub watchers: Vec<Local>,
    /// What the pyramid has been told of it.
    pub listed: Option<(Site, Presence)>,
}

impl Tile {
    /// A counting sort. Leaves the entries' indexes in `sorted`, in their new order.
    pub fn pack(&mut self, entries: &[Entry], sorted: &mut Vec<u32>) -> Presence {
        let widen = |(min, max): (f32, f32), &Entry { x, .. }: &Entry| {
            (if x < min { x } else { min }, if x > max { x } else { max })
        };
        let (min_x, max_x) = entries.iter().fold((f32::INFINITY, f32::NEG_INFINITY), widen);
        let bins = entries.len() / ENTRIES_PER_BIN + 1;
        (self.min_x, self.bins_per_unit) = (min_x, (bins as f32 / (max_x - min_x)).min(f32::MAX));
        self.starts.clear();
        self.starts.resize(bins + 1, 0);
        for entry in entries {
            let bin = self.bin(entry.x);
            self.starts[bin] += 1;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        sorted.resize(entries.len(), 0);
        for (index, entry) in (0..).zip(entries) {
            let bin = self.bin(entry.x);
            self.starts[bin] -= 1;
            sorted[self.starts[bin] as usize] = index;
        }

        let blocks = entries.len().div_ceil(LANES);
        self.blocks.truncate(blocks.saturating_sub(1));
        self.blocks.shrink_to(2 * blocks);
        self.blocks.reserve_exact(blocks - self.blocks.len());
        self.blocks.resize(blocks, EMPTY_BLOCK);
        self.watchers.clear();
        let mut presence = 0;
        for (block, indexes) in self.blocks.iter_mut().zip(sorted.chunks(LANES)) {
            block.owned = 0;
            for (lane, &index) in indexes.iter().enumerate().take(LANES) {
                let entry = &entries[index as usize];
                block.at.set(lane, entry.at);
                block.was.set(lane, entry.was);
                (block.layers[lane], block.locals[lane]) = (entry.layers, entry.local);
                block.priorities[lane] = entry.priority;
                block.owned |= Mask::from(entry.is_owned) << lane;
                presence |=
                    (ANYONE | Presence::from(entry.layers)) * Presence::from(entry.is_owned);
                push_if(&mut self.watchers, entry.local, entry.watches);
            }
        }
        presence
    }

    /// It never falls as `x` rises.
    #[inline(always)]
    fn bin(&self, x: f32) -> usize {
        let bin = ((x - self.min_x) * self.bins_per_unit) as i32;
        (bin.max(0) as usize).min(self.starts.len() - 2)
    }

    /// The block in which an entry at `x` would be, or one past the last.
    #[inline(always)]
    pub fn block_at(&self, x: f32) -> usize {
        self.starts[self.bin(x)] as usize / LANES
    }

    /// The blocks that hold every entry from `min_x` to `max_x`.
    #[inline(always)]
    pub fn between(&self, min_x: f32, max_x: f32) -> &[Block] {
        let (first, end) = (self.block_at(min_x), self.starts[self.bin(max_x) + 1] as usize);
        &self.blocks[first..end.div_ceil(LANES).max(first)]
    }
}
