//! One tile's entries, sorted by `x` and packed for the vector kernels.

use super::{
    pyramid::{ANYONE, Presence},
    tiling::{MOST_STEPS, step_at},
};
use crate::{
    band::{gate::Gate, renumbering::Local},
    collections::{
        bits::ones,
        buffers,
        prefetch::{prefetch, prefetch_all},
    },
    geometry::Position,
    sight::{
        ProfileId,
        kernel::{LANES, Mask, Positions},
    },
};
use fearless_simd::{mask32x8, prelude::*};
use std::{array, ops::Range};

const ENTRIES_PER_BIN: usize = 2;

/// Eight entries. One that is nowhere at both ticks is a hole.
///
/// It has four cache lines, in the order of how many searches read them.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(in crate::band) struct Block {
    pub at: Positions,
    pub locals: [Local; LANES],
    pub gates: [Gate; LANES],
    pub priorities: [u8; LANES],
    kinds: [u8; LANES],
    pub layers: [u32; LANES],
    pub profiles: [ProfileId; LANES],
    pub was: Positions,
}

/// The bits of an entry's kind.
pub(super) mod kind {
    /// The band owns it now …
    pub const OWNED: u8 = 1;
    /// … and it has a radius view.
    pub const WATCHER: u8 = 2;
    /// It has leapt, and was there at both ticks.
    pub const TWIN: u8 = 4;
    /// Plain views have it in their lists, or not at all: it is on no
    /// [plain layer](crate::sight::Profile::plain_layers).
    pub const LISTED: u8 = 8;
}

impl Block {
    /// How many of its cache lines a query reads, and how many a view's search does.
    pub const QUERIED_LINES: usize = 2;
    pub const SEARCHED_LINES: usize = 3;

    const EMPTY: Self = Self {
        at: Positions::NOWHERE,
        was: Positions::NOWHERE,
        layers: [0; LANES],
        locals: [0; LANES],
        profiles: [0; LANES],
        gates: [Gate::OPEN; LANES],
        priorities: [0; LANES],
        kinds: [0; LANES],
    };

    #[inline(always)]
    fn of_kind(&self, kind: u8) -> Mask {
        let lowest_bits = u64::from_le_bytes(self.kinds) >> kind.ilog2() & 0x0101_0101_0101_0101;
        // The product has them side by side in its highest byte.
        (lowest_bits.wrapping_mul(0x0102_0408_1020_4080) >> 56) as Mask
    }

    #[inline(always)]
    pub fn owned<S: Simd>(&self, simd: S) -> mask32x8<S> {
        mask32x8::from_bitmask(simd, self.of_kind(kind::OWNED).into())
    }

    #[inline(always)]
    pub fn listed<S: Simd>(&self, simd: S) -> mask32x8<S> {
        mask32x8::from_bitmask(simd, self.of_kind(kind::LISTED).into())
    }

    /// The lanes of the band's own watchers with radius views.
    #[inline(always)]
    pub fn watchers(&self) -> impl Iterator<Item = usize> + use<> {
        ones(self.of_kind(kind::WATCHER).into()).map(|lane| lane as usize % LANES)
    }

    #[inline(always)]
    pub fn is_twin_or_listed(&self, lane: usize) -> bool {
        self.kinds[lane] & (kind::TWIN | kind::LISTED) != 0
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> Entry {
        Entry {
            at: self.at.get(lane),
            was: self.was.get(lane),
            layers: self.layers[lane],
            local: self.locals[lane],
            profile: self.profiles[lane],
            priority: self.priorities[lane],
            gate: self.gates[lane],
            kind: self.kinds[lane],
        }
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, entry: Entry) {
        self.at.set(lane, entry.at);
        self.was.set(lane, entry.was);
        (self.layers[lane], self.locals[lane]) = (entry.layers, entry.local);
        (self.profiles[lane], self.priorities[lane]) = (entry.profile, entry.priority);
        (self.gates[lane], self.kinds[lane]) = (entry.gate, entry.kind);
    }

    /// What the entries are sorted by. NaN for a hole.
    #[inline(always)]
    fn xs(&self) -> [f32; LANES] {
        array::from_fn(|it| if self.at.xs[it].is_nan() { self.was.xs[it] } else { self.at.xs[it] })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub at: Position,
    pub was: Position,
    pub layers: u32,
    pub local: Local,
    pub profile: ProfileId,
    pub priority: u8,
    pub gate: Gate,
    pub kind: u8,
}

/// Working memory for [`Tile::pack`].
#[derive(Default)]
pub(super) struct Packing {
    blocks: Vec<Block>,
    bins: Vec<[u32; LANES]>,
    sorted: Vec<u32>,
}

#[derive(Default)]
pub(in crate::band) struct Tile {
    pub blocks: Vec<Block>,
    /// The entries are sorted into bins of equal width. This has each bin's first, then their count.
    starts: Vec<u32>,
    min_x: f32,
    bins_per_unit: f32,
    /// The band's own watchers with radius views, by `x`.
    pub watchers: Vec<Local>,
    /// Their [`Duty::is_cut`](crate::band::protocol::Duty::is_cut).
    pub is_cut: bool,
    /// How many lanes are taken, holes included.
    len: usize,
    /// How many of them are nowhere now.
    absent: usize,
    /// What the pyramid has been told of it.
    pub(super) presence: Presence,
}

impl Tile {
    /// [`Self::pack`] comes before the next search, as it does after [`Self::erase`].
    #[inline]
    pub(super) fn push(&mut self, entry: Entry) {
        if self.len.is_multiple_of(LANES) {
            buffers::reserve_gently(&mut self.blocks, 1, 0);
            self.blocks.push(Block::EMPTY);
        }
        self.blocks[self.len / LANES].set(self.len % LANES, entry);
        self.len += 1;
    }

    #[inline]
    pub(super) fn erase(&mut self, place: usize) {
        self.blocks[place / LANES].set(place % LANES, Block::EMPTY.get(0));
    }

    /// Makes now the last tick. Gives whether that leaves so many holes that it had better be packed.
    pub(super) fn commit(&mut self, has_short_cut: bool) -> bool {
        if has_short_cut || self.absent > 0 {
            self.blocks.iter_mut().for_each(|block| block.was = block.at);
        }
        4 * self.absent > self.len
    }

    /// A counting sort. `place` hears the new place of each entry that is somewhere now. `is_present`
    /// is asked about the others.
    pub(super) fn pack(
        &mut self,
        Packing { blocks: old, bins, sorted }: &mut Packing,
        mut place: impl FnMut(Local, u32),
        is_present: impl Fn(Local) -> bool,
    ) -> Presence {
        self.blocks.clone_into(old);
        self.sort(bins, sorted);
        let blocks = sorted.len().div_ceil(LANES);
        self.blocks.truncate(blocks.saturating_sub(1));
        self.blocks.shrink_to(blocks + blocks / 4 + usize::from(blocks > 0));
        self.blocks.resize(blocks, Block::EMPTY);
        self.watchers.clear();
        (self.len, self.absent) = (sorted.len(), 0);
        let mut presence = 0;
        for ((first, block), indexes) in
            (0..).step_by(LANES).zip(&mut self.blocks).zip(sorted.chunks(LANES))
        {
            for (lane, &index) in indexes.iter().enumerate().take(LANES) {
                let mut entry = old[index as usize / LANES].get(index as usize % LANES);
                if entry.at.x.is_nan() {
                    entry.kind = kind::TWIN * u8::from(is_present(entry.local));
                    self.absent += 1;
                } else {
                    entry.kind &= !(kind::TWIN * u8::from(!entry.was.x.is_nan()));
                    place(entry.local, first + lane as u32);
                }
                block.set(lane, entry);
                presence |= (ANYONE | Presence::from(entry.layers))
                    * Presence::from(entry.kind & kind::OWNED);
                buffers::push_if(&mut self.watchers, entry.local, entry.kind & kind::WATCHER != 0);
            }
        }
        presence
    }

    /// Makes the bins anew, and leaves the places of all entries but the holes in `sorted`.
    fn sort(&mut self, bins: &mut Vec<[u32; LANES]>, sorted: &mut Vec<u32>) {
        let (mut lows, mut highs) = ([f32::INFINITY; LANES], [f32::NEG_INFINITY; LANES]);
        for xs in self.blocks.iter().map(Block::xs) {
            lows = array::from_fn(|it| if xs[it] < lows[it] { xs[it] } else { lows[it] });
            highs = array::from_fn(|it| if xs[it] > highs[it] { xs[it] } else { highs[it] });
        }
        let (count, max_x) = (
            (self.len / ENTRIES_PER_BIN + 1).min(MOST_STEPS as usize),
            highs.into_iter().fold(f32::NEG_INFINITY, f32::max),
        );
        self.min_x = lows.into_iter().fold(f32::INFINITY, f32::min);
        self.bins_per_unit = (count as f32 / (max_x - self.min_x)).min(f32::MAX);
        self.starts.clear();
        self.starts.resize(count + 1, 0);

        // The holes get a bin of their own, after the others.
        let bin = |x: f32| if x.is_nan() { count as u32 } else { self.bin(x) as u32 };
        bins.clear();
        bins.extend(self.blocks.iter().map(|block| block.xs().map(bin)));
        let (bins, starts, mut end) = (bins.as_flattened(), &mut self.starts[..], 0);
        bins.iter().for_each(|&bin| starts[bin as usize] += 1);
        for start in &mut *starts {
            end += *start;
            *start = end;
        }
        sorted.resize(bins.len(), 0);
        for (place, &bin) in bins.iter().enumerate().rev() {
            starts[bin as usize] -= 1;
            sorted[starts[bin as usize] as usize] = place as u32;
        }
        sorted.truncate(starts[count] as usize);
    }

    /// It never falls as `x` rises.
    #[inline(always)]
    fn bin(&self, x: f32) -> usize {
        step_at((x - self.min_x) * self.bins_per_unit, self.starts.len() as u32 - 2) as usize
    }

    #[inline(always)]
    pub(super) fn prefetch_bin(&self, x: f32) {
        prefetch(&self.starts, self.bin(x));
    }

    #[inline(always)]
    pub(super) fn prefetch_bins(&self) {
        prefetch_all(&self.starts);
    }

    /// The block in which an entry at `x` would be, or one past the last.
    #[inline(always)]
    pub fn block_at(&self, x: f32) -> usize {
        self.starts[self.bin(x)] as usize / LANES
    }

    /// The blocks that hold every entry that was from `min_x` to `max_x` when it was packed.
    #[inline(always)]
    pub fn between(&self, min_x: f32, max_x: f32) -> &[Block] {
        &self.blocks[self.places_between(min_x, max_x)]
    }

    #[inline(always)]
    pub(super) fn places_between(&self, min_x: f32, max_x: f32) -> Range<usize> {
        let (first, end) = (self.block_at(min_x), self.starts[self.bin(max_x) + 1] as usize);
        first..end.div_ceil(LANES).max(first)
    }
}
