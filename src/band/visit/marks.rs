//! What the visit in hand knows of each entity: a few bits, which lie by tile and lane.

use crate::{
    collections::{buffers::lengthen, ones},
    world::{Address, Lanes, Patch, Slot, TileId},
};
use std::{
    hint::select_unpredictable,
    ops::{Deref, DerefMut},
};

/// The marks of one tile's members.
#[derive(Clone, Copy, Default)]
pub(super) struct TileMarks {
    pub tile: TileId,
    /// Whether the vector code has measured the tile, and set `due`.
    pub is_measured: bool,
    /// The lanes that the watcher stored. Their targets may have other addresses by now.
    pub recalled: Lanes,
    /// In sight at the last tick. A shared target may lack this mark.
    pub saw: Lanes,
    /// In sight now, but for the shared targets that nothing has happened to.
    pub seen: Lanes,
    /// Those of them that are in sight only because they are shared, and so aren't to be stored.
    pub shared: Lanes,
    /// These are hidden from the watcher.
    pub barred: Lanes,
    /// These need a closer look than a target that merely stays in sight.
    pub eventful: Lanes,
    /// Their moves are due at their distances.
    pub due: Lanes,
}

impl TileMarks {
    #[inline(always)]
    pub fn patch(&self, lanes: Lanes) -> Patch {
        Patch { tile: self.tile, lanes }
    }

    /// The members that no step has admitted or barred.
    #[inline(always)]
    pub fn open(&self) -> Lanes {
        !(self.seen | self.barred)
    }
}

/// A target that was put in sight by itself, and not with its tile. It may be listed twice.
#[derive(Clone, Copy)]
pub(super) struct Single {
    pub target: Slot,
    /// The place of its tile's marks.
    pub marked: u32,
}

/// It derefs to the marks of each tile that has any.
#[derive(Default)]
pub(super) struct Marks {
    /// Those from `len` on mean nothing.
    tiles: Vec<TileMarks>,
    len: usize,
    /// By tile, a place in `tiles`. It counts only if the marks there are of that tile, so nothing has
    /// to be cleared.
    places: Vec<u32>,
}

impl Deref for Marks {
    type Target = [TileMarks];

    #[inline(always)]
    fn deref(&self) -> &[TileMarks] {
        &self.tiles[..self.len]
    }
}

impl DerefMut for Marks {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [TileMarks] {
        &mut self.tiles[..self.len]
    }
}

impl Marks {
    /// Makes room for the tiles below `bound`.
    pub fn lengthen(&mut self, bound: TileId) {
        lengthen(&mut self.places, bound as usize, || 0);
    }

    /// Starts anew with what a watcher stored. Gives whether any of that has been `reassigned`.
    #[inline(always)]
    pub fn recall(&mut self, stored: &[Patch], reassigned: impl Fn(TileId) -> Lanes) -> bool {
        lengthen(&mut self.tiles, stored.len() + 1, TileMarks::default);
        let (places, mut strays) = (&mut self.places[..], 0);
        for ((place, &Patch { tile, lanes }), marks) in (0..).zip(stored).zip(&mut self.tiles) {
            let saw = lanes & !reassigned(tile);
            *marks = TileMarks { tile, recalled: lanes, saw, ..TileMarks::default() };
            places[tile as usize] = place;
            strays |= lanes ^ saw;
        }
        self.len = stored.len();
        strays != 0
    }

    #[inline(always)]
    fn find(&self, tile: TileId) -> Option<usize> {
        let place = self.places[tile as usize] as usize;
        self.get(place).is_some_and(|marks| marks.tile == tile).then_some(place)
    }

    /// The place of a tile's marks, which are added if it has none. No processor could guess whether it
    /// has, so there is no branch on that.
    #[inline(always)]
    pub fn place(&mut self, tile: TileId) -> usize {
        lengthen(&mut self.tiles, self.len + 1, TileMarks::default);
        let (tiles, noted) = (&mut self.tiles[..=self.len], &mut self.places[tile as usize]);
        tiles[self.len] = TileMarks { tile, ..TileMarks::default() };
        let guess = (*noted as usize).min(self.len);
        let place = select_unpredictable(tiles[guess].tile == tile, guess, self.len);
        *noted = place as u32;
        self.len += usize::from(place == self.len);
        place
    }

    /// The marks of the tile of an address.
    #[inline(always)]
    pub fn around(&mut self, address: Address) -> &mut TileMarks {
        let place = self.place(address.tile());
        &mut self.tiles[place]
    }

    #[inline]
    pub fn is_seen(&self, address: Address) -> bool {
        self.find(address.tile()).is_some_and(|place| self[place].seen & address.bit() != 0)
    }
}

/// Those of some lanes that pass a test.
#[inline(always)]
pub(super) fn lanes_that(lanes: Lanes, mut passes: impl FnMut(usize) -> bool) -> Lanes {
    ones(lanes).fold(0, |passed, lane| passed | Lanes::from(passes(lane)) << lane)
}

#[inline(always)]
pub(super) fn all_if(holds: bool) -> Lanes {
    Lanes::from(holds).wrapping_neg()
}
