//! What each watcher stores from one tick to the next. It lies by the watcher's address, so that a band
//! reads it in the order in which it goes through the tiles.

use super::{
    address::{Address, Addresses, Lanes, Patch, TileId},
    crew::Crew,
    edits::{Attention, Edits, PatchEdit, PendingEdit, SightEdit},
    pending::{Deferred, Pending, Terrain},
};
use crate::collections::{
    buffers::{lengthen, reserve_gently},
    prefetch,
};
use smallvec::SmallVec;

/// What a watcher stores. Its whole sight is `stored`, and what it [shares](crate::sight::Shares).
#[derive(Clone, Debug, Default)]
pub(crate) struct Sight {
    /// The addresses that its targets had at the last tick, by rising tile. No patch is empty.
    pub stored: SmallVec<[Patch; 8]>,
    pub pending: Option<Box<Pending>>,
}

impl Sight {
    #[inline]
    pub fn deferred(&self) -> &[Deferred] {
        self.pending.as_ref().map_or(&[], |pending| &pending.deferred)
    }

    #[inline]
    pub fn terrain(&self) -> Option<&Terrain> {
        self.pending.as_ref()?.terrain.as_ref()
    }

    /// The addresses of the targets that have yet to enter.
    pub fn waiting_enters(&self) -> impl Iterator<Item = Address> {
        self.deferred().iter().filter(|deferred| deferred.enters).map(|enter| enter.target)
    }

    /// `edits` are of different tiles.
    #[inline]
    pub(super) fn edit(&mut self, edits: &[PatchEdit]) {
        let (known, mut has_gaps) = (self.stored.len(), false);
        for &PatchEdit { tile, dropped, added } in edits {
            match self.stored[..known].binary_search_by_key(&tile, |patch| patch.tile) {
                Ok(place) => {
                    let lanes = self.stored[place].lanes & !dropped | added;
                    self.stored[place].lanes = lanes;
                    has_gaps |= lanes == 0;
                }
                Err(_) => {
                    if self.stored.len() == self.stored.capacity() {
                        self.stored.reserve_exact(4 + self.stored.len() / 4);
                    }
                    self.stored.push(Patch { tile, lanes: added });
                }
            }
        }
        if self.stored.len() > known {
            self.stored.sort_unstable_by_key(|patch| patch.tile);
        }
        if has_gaps {
            self.stored.retain(|patch| patch.lanes != 0);
            if self.stored.capacity() > 2 * self.stored.len() {
                self.stored.shrink_to_fit();
            }
        }
    }

    fn set_pending(&mut self, edit: &PendingEdit, deferred: &[Deferred]) {
        if edit.is_empty() {
            self.pending = None;
            return;
        }
        let (pending, deferred) =
            (self.pending.get_or_insert_default(), edit.deferred.of(deferred));
        pending.deferred.clear();
        reserve_gently(&mut pending.deferred, deferred.len());
        pending.deferred.extend_from_slice(deferred);
        pending.deferred.shrink_to(2 * deferred.len() + 16);
        (pending.terrain, pending.overdraft) = (edit.terrain.clone(), edit.overdraft);
    }

    /// Asks for what it points to.
    #[inline(always)]
    fn prefetch_more(&self) {
        if self.stored.spilled() {
            prefetch(&self.stored[..self.stored.len().min(16)]);
        }
        if let Some(pending) = self.pending.as_deref() {
            prefetch(pending);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.stored.is_empty() && self.pending.is_none()
    }
}

/// The sights of one tile's members.
#[derive(Clone, Default)]
struct TileSights {
    /// The lanes whose sights aren't empty, and those sights in the same order.
    lanes: Lanes,
    sights: Vec<Sight>,
}

impl TileSights {
    #[inline(always)]
    fn place(&self, address: Address) -> Result<usize, usize> {
        let place = (self.lanes & (address.bit() - 1)).count_ones() as usize;
        if self.lanes & address.bit() != 0 { Ok(place) } else { Err(place) }
    }

    #[inline(always)]
    fn get(&self, address: Address) -> Option<&Sight> {
        self.sights.get(self.place(address).ok()?)
    }

    #[inline]
    fn change(&mut self, address: Address, change: impl FnOnce(&mut Sight)) {
        let place = self.place(address).unwrap_or_else(|place| {
            reserve_gently(&mut self.sights, 1);
            self.sights.insert(place, Sight::default());
            self.lanes |= address.bit();
            place
        });
        change(&mut self.sights[place]);
        if self.sights[place].is_empty() {
            self.take(address);
        }
    }

    fn take(&mut self, address: Address) -> Sight {
        let Ok(place) = self.place(address) else { return Sight::default() };
        self.lanes &= !address.bit();
        let sight = self.sights.remove(place);
        if self.sights.capacity() > 2 * self.sights.len() + 4 {
            self.sights.shrink_to_fit();
        }
        sight
    }
}

/// Makes those of a band's edits that are of a run of tiles, which begins with `first`.
fn edit_part<Edit>(
    tiles: &mut [TileSights],
    first: TileId,
    edits: &[Edit],
    watcher: impl Fn(&Edit) -> Address,
    make: impl Fn(&Edit, &mut Sight),
) {
    let (len, place) =
        (tiles.len(), |edit: &Edit| watcher(edit).tile().wrapping_sub(first) as usize);
    let mut own = edits.iter().filter(|edit| place(edit) < len);
    while let batch @ [_, ..] = &own.by_ref().take(32).collect::<SmallVec<[_; 32]>>()[..] {
        let sights = || batch.iter().filter_map(|edit| tiles[place(edit)].get(watcher(edit)));
        sights().for_each(prefetch);
        sights().for_each(Sight::prefetch_more);
        for edit in batch {
            tiles[place(edit)].change(watcher(edit), |sight| make(edit, sight));
        }
    }
}

/// All sights, by the addresses of the last tick.
#[derive(Clone, Default)]
pub(crate) struct Sights {
    by_tile: Vec<TileSights>,
    /// The watchers with the [`Attention`] of these names. All are among the first.
    pub far: Addresses,
    sharing: Addresses,
    restless: Addresses,
}

impl Sights {
    pub(super) fn lengthen(&mut self, bound: TileId) {
        lengthen(&mut self.by_tile, bound as usize, TileSights::default);
        self.far.lengthen(bound);
        self.sharing.lengthen(bound);
        self.restless.lengthen(bound);
    }

    /// With no address, it is empty.
    #[inline(always)]
    pub fn at(&self, address: Option<Address>) -> &Sight {
        static NOTHING: Sight = Sight { stored: SmallVec::new_const(), pending: None };
        let found = address.and_then(|it| self.by_tile.get(it.tile() as usize)?.get(it));
        found.unwrap_or(&NOTHING)
    }

    #[inline(always)]
    pub fn attention(&self, address: Option<Address>) -> Attention {
        match address.filter(|&address| self.far.contains(address)) {
            Some(address) if self.restless.contains(address) => Attention::Restless,
            Some(address) if self.sharing.contains(address) => Attention::Sharing,
            Some(_) => Attention::Far,
            None => Attention::None,
        }
    }

    #[inline]
    pub fn prefetch(&self, tile: TileId) {
        if let Some(tile) = self.by_tile.get(tile as usize) {
            prefetch(&tile.sights[..]);
        }
    }

    /// Asks for what the sights of a tile point to.
    #[inline]
    pub fn prefetch_more(&self, tile: TileId) {
        self.by_tile
            .get(tile as usize)
            .into_iter()
            .flat_map(|tile| &tile.sights)
            .for_each(Sight::prefetch_more);
    }

    /// Asks for what those point to in turn.
    #[inline]
    pub fn prefetch_deferred(&self, tile: TileId) {
        let restless = Patch { tile, lanes: self.restless.of(tile) };
        restless.addresses().for_each(|address| prefetch(self.at(Some(address)).deferred()));
    }

    /// The watchers of a tile that have a sight or need attention.
    pub(super) fn lanes(&self, tile: TileId) -> Lanes {
        self.by_tile.get(tile as usize).map_or(0, |tile| tile.lanes) | self.far.of(tile)
    }

    #[inline]
    pub(super) fn change(&mut self, address: Address, change: impl FnOnce(&mut Sight)) {
        self.by_tile[address.tile() as usize].change(address, change);
    }

    #[inline]
    pub(super) fn attend(&mut self, address: Address, attention: Attention) {
        self.far.set(address, attention != Attention::None);
        self.sharing.set(address, attention == Attention::Sharing);
        self.restless.set(address, attention == Attention::Restless);
    }

    /// The edits of all bands, whose watchers have their new addresses already.
    pub(super) fn edit(&mut self, all: &[Edits], crew: &mut Crew) {
        let count = crew.parts(
            2 * all.iter().map(|edits| edits.sights.len() + edits.pending.len()).sum::<usize>(),
        );
        let len = self.by_tile.len().div_ceil(count).max(1);
        crew.share(
            count,
            (0..).step_by(len).zip(self.by_tile.chunks_mut(len)),
            |(first, tiles)| {
                for edits in all {
                    let edit = |edit: &SightEdit, sight: &mut Sight| {
                        sight.edit(edit.patches.of(&edits.patches))
                    };
                    edit_part(tiles, first, &edits.sights, |edit| edit.watcher, edit);
                    let edit = |edit: &PendingEdit, sight: &mut Sight| {
                        sight.set_pending(edit, &edits.deferred)
                    };
                    edit_part(tiles, first, &edits.pending, |edit| edit.watcher, edit);
                }
            },
        );
        for &(watcher, attention) in all.iter().flat_map(|edits| &edits.attentions) {
            self.attend(watcher, attention);
        }
    }

    pub(super) fn take(&mut self, address: Address) -> (Sight, Attention) {
        let attention = self.attention(Some(address));
        self.attend(address, Attention::None);
        (self.by_tile[address.tile() as usize].take(address), attention)
    }
}
