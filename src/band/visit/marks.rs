//! What the visit in hand knows of each entity.

use crate::{
    collections::buffers::lengthen,
    index::{Lanes, for_each_lane},
    world::{Slot, TILE_CAPACITY, TileId, World},
};
use fearless_simd::{mask8x64, prelude::*, u8x64};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct Mark: u8 {
        /// The watcher stored it at the last tick.
        const STORED = 1;
        /// It was in sight at the last tick. A shared target may lack this mark.
        const SAW = 2;
        /// It has been dealt with. What the view admits gets this mark only if a later step needs it.
        const TAKEN = 4;
        /// It is in sight only because it is shared, and so isn't to be stored.
        const SHARED = 8;
        /// It needs a closer look than a target that merely stays in sight.
        const EVENTFUL = 16;

        /// It was stored, and nothing more is known of it.
        const ORDINARY = Self::STORED.bits() | Self::SAW.bits();
    }
}

/// A mark for each entity, at the entity's [address](crate::world::Tiles::addresses). So the marks of
/// a tile's members lie together, in the order of its lanes. Each visit leaves them all clear.
pub(super) struct Marks<'a> {
    marks: &'a mut [u8],
    addresses: &'a [u32],
}

/// The members of one tile, by their marks.
pub(super) struct TileMarks {
    pub ordinary: Lanes,
    /// Those that are stored and not taken, the ordinary ones among them.
    pub stored: Lanes,
    /// Those that are neither.
    pub strangers: Lanes,
}

impl<'a> Marks<'a> {
    #[inline]
    pub fn new(memory: &'a mut Vec<u8>, world: &'a World) -> Self {
        lengthen(memory, world.tiles.address_bound, || 0);
        Self { marks: memory, addresses: &world.tiles.addresses }
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Mark {
        Mark::from_bits_retain(self.marks[self.addresses[slot as usize] as usize])
    }

    #[inline(always)]
    pub fn has(&self, slot: Slot, mark: Mark) -> bool {
        self.get(slot).intersects(mark)
    }

    #[inline(always)]
    pub fn set(&mut self, slot: Slot, mark: Mark) {
        self.marks[self.addresses[slot as usize] as usize] = mark.bits();
    }

    #[inline(always)]
    pub fn set_all(&mut self, slots: &[Slot], mark: Mark) {
        let (marks, addresses) = (&mut *self.marks, self.addresses);
        let (fours, rest) = slots.as_chunks::<4>();
        let mut set = |slot: Slot| marks[addresses[slot as usize] as usize] = mark.bits();
        fours.iter().for_each(|four| four.iter().copied().for_each(&mut set));
        rest.iter().copied().for_each(set);
    }

    /// Gives the mark as it was.
    #[inline(always)]
    pub fn add(&mut self, slot: Slot, mark: Mark) -> Mark {
        let old = self.get(slot);
        self.set(slot, old | mark);
        old
    }

    #[inline(always)]
    pub fn take(&mut self, slot: Slot) -> Mark {
        Mark::from_bits_retain(std::mem::take(
            &mut self.marks[self.addresses[slot as usize] as usize],
        ))
    }

    #[inline(always)]
    fn halves(&mut self, tile: TileId) -> &mut [[u8; 64]] {
        self.marks[tile as usize * TILE_CAPACITY..][..TILE_CAPACITY].as_chunks_mut().0
    }

    pub fn set_lanes(&mut self, tile: TileId, lanes: Lanes, mark: Mark) {
        let marks = self.halves(tile).as_flattened_mut();
        for_each_lane(lanes, |place| marks[place] = mark.bits());
    }

    #[inline(always)]
    pub fn of_tile<S: Simd>(&mut self, simd: S, tile: TileId) -> TileMarks {
        let mut found = TileMarks { ordinary: 0, stored: 0, strangers: 0 };
        for (first, half) in [0, 64].into_iter().zip(self.halves(tile)) {
            let marks = u8x64::load_array_ref(simd, half);
            let standing = marks & (Mark::STORED | Mark::TAKEN).bits();
            found.ordinary |=
                Lanes::from(marks.simd_eq(Mark::ORDINARY.bits()).to_bitmask()) << first;
            found.stored |=
                Lanes::from(standing.simd_eq(Mark::STORED.bits()).to_bitmask()) << first;
            found.strangers |= Lanes::from(standing.simd_eq(0).to_bitmask()) << first;
        }
        found
    }

    #[inline(always)]
    pub fn clear_lanes<S: Simd>(&mut self, simd: S, tile: TileId, lanes: Lanes) {
        for (first, half) in [0, 64].into_iter().zip(self.halves(tile)) {
            let is_cleared = mask8x64::from_bitmask(simd, (lanes >> first) as u64);
            is_cleared
                .select(u8x64::splat(simd, 0), u8x64::load_array_ref(simd, half))
                .store_array(half);
        }
    }
}
