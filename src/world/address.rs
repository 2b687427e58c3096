//! Where entities lie in the tiles, one by one and many at a time.

use crate::collections::ones;
use serde::{Deserialize, Serialize};

pub(crate) type TileId = u32;

/// Each member of a tile has one of its *lanes*, for as long as it stays. This is a bit for each lane.
pub(crate) type Lanes = u64;
pub(crate) const LANES: usize = Lanes::BITS as usize;

/// One lane of one tile.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub(crate) struct Address(u32);

impl Address {
    pub const FIRST: Self = Self(0);

    #[inline(always)]
    pub fn new(tile: TileId, lane: usize) -> Self {
        Self(tile * Lanes::BITS + lane as u32)
    }

    #[inline(always)]
    pub fn tile(self) -> TileId {
        self.0 / Lanes::BITS
    }

    #[inline(always)]
    pub fn lane(self) -> usize {
        (self.0 % Lanes::BITS) as usize
    }

    /// Its place among the lanes of all tiles.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Its lane, as a set of one.
    #[inline(always)]
    pub fn bit(self) -> Lanes {
        1 << self.lane()
    }
}

/// Some lanes of one tile.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, packed(4))]
pub(crate) struct Patch {
    pub tile: TileId,
    pub lanes: Lanes,
}

impl Patch {
    #[inline(always)]
    pub fn addresses(self) -> impl Iterator<Item = Address> {
        ones(self.lanes).map(move |lane| Address::new(self.tile, lane))
    }
}

/// A set of addresses, as the lanes of each tile.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Addresses(Vec<Lanes>);

impl Addresses {
    /// Makes room for the tiles below `bound`. Only those can be added to it.
    pub fn lengthen(&mut self, bound: TileId) {
        crate::collections::buffers::lengthen(&mut self.0, bound as usize, || 0);
    }

    #[inline(always)]
    pub fn of(&self, tile: TileId) -> Lanes {
        self.0.get(tile as usize).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn contains(&self, address: Address) -> bool {
        self.of(address.tile()) & address.bit() != 0
    }

    #[inline(always)]
    pub fn insert(&mut self, address: Address) {
        self.0[address.tile() as usize] |= address.bit();
    }

    #[inline]
    pub fn set(&mut self, address: Address, is_member: bool) {
        let lanes = &mut self.0[address.tile() as usize];
        *lanes = *lanes & !address.bit() | Lanes::from(is_member) << address.lane();
    }

    /// Its lanes in each tile.
    #[inline(always)]
    pub fn lanes_mut(&mut self) -> &mut [Lanes] {
        &mut self.0
    }

    pub fn insert_tile(&mut self, tile: TileId) {
        self.0[tile as usize] = Lanes::MAX;
    }

    pub fn insert_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }

    pub fn remove_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= !other);
    }

    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, lanes| all | lanes) == 0
    }

    /// Its lanes in each tile in which it has any.
    pub fn patches(&self) -> impl Iterator<Item = Patch> {
        (0..)
            .zip(&self.0)
            .filter(|(_, lanes)| **lanes != 0)
            .map(|(tile, &lanes)| Patch { tile, lanes })
    }
}
