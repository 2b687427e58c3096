//! What a band keeps for each of its own watchers from one tick to the next.

use super::{
    body::Body,
    cover::Cover,
    entries::{Entries, Entry, Standing},
    gate::Keys,
    landmarks::Landmarks,
    protocol::{Debts, Ties},
    renumbering::{Local, Renumbering},
    store::{EntryList, Room, Store},
};
use crate::{
    collections::{
        bits::Bits,
        buffers,
        prefetch::{prefetch, prefetch_all, prefetch_lines},
    },
    sight::{Profile, kernel::LANES},
};
use fearless_simd::Simd;
use std::{
    mem,
    ops::{Deref, DerefMut},
    slice,
};

/// A watcher's list during its visit.
pub(super) struct List<'a> {
    /// First its sight at the last tick, less what a plain view or a roster held, in the order of the
    /// coordinator's copy. Then the targets that are near.
    pub entries: EntryList<'a>,
    header: &'a mut Header,
}

/// All of a list but its entries.
#[derive(Clone, Default)]
pub(super) struct Header {
    /// How many entries are of the first kind …
    pub seen: u32,
    /// … and how many stand in view, and are borrowed.
    pub in_view: u32,
    pub borrowed: u32,
    /// How many whole blocks at its start are landmarks that it is certain of. They aren't measured.
    pub resting: u32,
    pub cover: Cover,
    /// Its standings can't be relied on.
    pub is_stirred: bool,
    /// These five spare most ticks a look at `ties`.
    pub keys: Keys,
    pub has_certain: bool,
    pub hides: bool,
    pub scouts: bool,
    pub has_rosters: bool,
    pub ties: Option<Box<Ties>>,
    pub debts: Option<Box<Debts>>,
}

impl Header {
    pub fn set_ties(&mut self, ties: Ties) {
        (self.hides, self.scouts) = (!ties.hidden.is_empty(), !ties.scouts_for.is_empty());
        (self.keys, self.has_certain) = (Keys::new(&ties.sees_in), !ties.certain.is_empty());
        self.has_rosters = !(ties.rosters.is_empty() && ties.old_rosters.is_empty());
        self.ties = (!ties.is_empty()).then(|| Box::new(ties));
    }
}

impl Deref for List<'_> {
    type Target = Header;

    #[inline(always)]
    fn deref(&self) -> &Header {
        self.header
    }
}

impl DerefMut for List<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Header {
        self.header
    }
}

impl List<'_> {
    #[inline(always)]
    pub fn seen(&self) -> &[Entry] {
        &self.entries[..self.seen as usize]
    }

    /// All but those that rest.
    #[inline(always)]
    pub fn blocks(&self) -> &[[Entry; LANES]] {
        &self.entries.blocks()[self.resting as usize..]
    }

    /// Of those, the ones that it saw, padded.
    #[inline(always)]
    pub fn seen_blocks<S: Simd>(&self, simd: S) -> impl ExactSizeIterator<Item = Entries<S>> {
        let seen = self.seen as usize - self.first_place();
        self.blocks()[..seen.div_ceil(LANES)].iter().enumerate().map(
            #[inline(always)]
            move |(block, entries)| Entries::new(simd, entries).first(seen - LANES * block),
        )
    }

    /// Of an entry that doesn't rest.
    #[inline(always)]
    pub fn first_place(&self) -> usize {
        LANES * self.resting as usize
    }

    #[inline(always)]
    pub fn may_rest(&self, landmarks: &Landmarks, target: Local) -> bool {
        self.resting > 0 && landmarks.contains(target)
    }

    /// Only for one that sees beacons. A plain view's list isn't looked at whenever the landmarks
    /// change, and a roster may ask for any entry in any tick.
    pub fn count_resting(&mut self, landmarks: &Landmarks, watcher: &Profile) {
        let rests =
            |it: &&Entry| it.standing() == Standing::Certain && landmarks.contains(it.target());
        let may_rest = watcher.properties.beacons && !watcher.is_plain && !self.has_rosters;
        let seen = if may_rest { self.seen() } else { &[] };
        self.resting = (seen.iter().take_while(rests).count() / LANES) as u32;
    }
}

/// Every watcher has a list, but for one with a plain view that has nothing to keep.
#[derive(Default)]
pub(super) struct Lists {
    all: Vec<(Header, Room)>,
    store: Store,
    vacant: Vec<u32>,
    removed: Vec<u32>,
    /// By watcher, for the `holders`.
    places: Vec<u32>,
    holders: Bits,
}

impl Lists {
    #[inline(always)]
    pub fn holders(&self) -> &Bits {
        &self.holders
    }

    pub fn is_empty(&self) -> bool {
        self.all.len() == self.vacant.len() + self.removed.len()
    }

    #[inline(always)]
    fn place(&self, watcher: Local) -> Option<usize> {
        self.holders.contains(watcher).then(|| self.places[watcher as usize] as usize)
    }

    #[inline(always)]
    pub fn get(&self, watcher: Local) -> Option<&Header> {
        self.place(watcher).map(|place| &self.all[place].0)
    }

    /// A new one if it has none. It may come to list up to `most` targets.
    #[inline(always)]
    pub fn open(&mut self, watcher: Local, most: usize) -> List<'_> {
        let new = || (Header { is_stirred: true, ..Header::default() }, Room::default());
        let place = self.place(watcher).unwrap_or_else(|| self.add(watcher, new()));
        let (header, room) = &mut self.all[place];
        List { entries: self.store.open(room, most), header }
    }

    /// Makes these a copy of just one of those, as watcher 0's.
    pub fn copy_one(&mut self, from: &Self, watcher: Local) {
        self.all.clear();
        self.holders.clear();
        self.store.clear();
        if let Some((header, room)) = from.place(watcher).map(|place| &from.all[place]) {
            let room = self.store.copy(&from.store, *room, |entry| entry);
            self.add(0, (header.clone(), room));
        }
    }

    fn add(&mut self, watcher: Local, list: (Header, Room)) -> usize {
        let place = self.vacant.pop().unwrap_or(self.all.len() as u32);
        buffers::put(&mut self.all, place as usize, list);
        *buffers::entry(&mut self.places, watcher as usize, 0) = place;
        self.holders.insert(watcher);
        place as usize
    }

    pub fn remove(&mut self, watcher: Local) {
        if self.holders.remove(watcher) {
            self.removed.push(self.places[watcher as usize]);
        }
    }

    /// Frees the lists that were removed, and packs the others if need be. A tick has no time for that.
    pub fn commit(&mut self) {
        for &place in &self.removed {
            self.store.free(mem::take(&mut self.all[place as usize]).1);
        }
        self.vacant.extend_from_slice(&self.removed);
        buffers::recycle(&mut self.removed);
        if self.store.is_wasteful() {
            let mut store = self.store.successor();
            self.all
                .iter_mut()
                .for_each(|(_, room)| *room = store.copy(&self.store, *room, |it| it));
            self.store = store;
        }
    }

    pub fn stir_all(&mut self) {
        self.all.iter_mut().for_each(|(header, _)| header.is_stirred = true);
    }

    pub fn renumbered(mut self, numbers: &Renumbering) -> Self {
        let mut lists = Self { store: self.store.successor(), ..Self::default() };
        for (new, &old) in (0..).zip(&numbers.olds) {
            let Some(place) = self.place(old) else { continue };
            let (mut header, room) = mem::take(&mut self.all[place]);
            let room =
                lists.store.copy(&self.store, room, |it| it.renamed(numbers.of(it.target())));
            header.debts.iter_mut().for_each(|debts| **debts = debts.map(|it| numbers.of(it)));
            lists.add(new, (header, room));
        }
        lists
    }

    #[inline(always)]
    pub fn prefetch_place(&self, watcher: Local) {
        prefetch(&self.places, watcher as usize);
    }

    #[inline(always)]
    pub fn prefetch_list(&self, watcher: Local) {
        self.places
            .get(watcher as usize)
            .inspect(|&&place| prefetch_lines(&self.all, place as usize, 2));
    }

    /// For a walk that comes to these watchers next. Each step fetches what the next one reads.
    #[inline(always)]
    pub fn prefetch(&self, watchers: &[Local], bodies: &[Body], has_short_cut: bool) {
        let list = |steps: usize| Some(&self.all[self.place(*watchers.get(steps)?)?]);
        if let Some((Header { resting, debts, ties, scouts, .. }, room)) = list(8) {
            self.store.prefetch(*room, *resting);
            debts.iter().for_each(|debts| prefetch_all(slice::from_ref(&**debts)));
            ties.iter()
                .filter(|_| *scouts | has_short_cut)
                .for_each(|ties| prefetch_all(slice::from_ref(&**ties)));
        }
        if let Some((Header { resting, debts, ties, scouts, .. }, room)) = list(4) {
            // Its party comes first, and may be anywhere.
            let first = self.store.block(*room, *resting).into_iter().flatten();
            first.for_each(|entry| prefetch(bodies, entry.target() as usize));
            debts.iter().for_each(|debts| prefetch_all(&debts.moves));
            ties.iter().filter(|_| *scouts).for_each(|ties| prefetch_all(&ties.scouts_for));
            ties.iter().filter(|_| has_short_cut).for_each(|ties| prefetch_all(&ties.certain));
        }
    }
}
