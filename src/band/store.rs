//! The entries of all of a band's lists, in one stretch of memory. They lie in the order of the walk,
//! but for the lists that have outgrown their room since they were last packed.

use super::{
    entries::{Entries, Entry, Standing},
    renumbering::Local,
};
use crate::{
    collections::{
        buffers,
        prefetch::{LINE, prefetch_lines},
    },
    sight::kernel::LANES,
};
use fearless_simd::prelude::*;
use std::{
    mem::take,
    ops::{Deref, DerefMut, Range},
};

/// So many blocks may always lie unused.
const FEW_BLOCKS: usize = 64;

/// Whole blocks for one list, so that no kernel has a last few entries to deal with. All past `len`
/// are padding.
#[derive(Clone, Copy, Default)]
pub(super) struct Room {
    first_block: u32,
    blocks: u32,
    len: u32,
}

impl Room {
    #[inline(always)]
    fn range(self) -> Range<usize> {
        let start = LANES * self.first_block as usize;
        start..start + LANES * self.blocks as usize
    }
}

#[derive(Default)]
pub(super) struct Store {
    /// All past the last room are padding.
    entries: Vec<Entry>,
    usage: Usage,
}

/// In blocks.
#[derive(Default)]
struct Usage {
    /// Of the last room.
    end: usize,
    in_rooms: usize,
}

impl Usage {
    fn new_room(&mut self, blocks: usize, len: u32) -> Room {
        let first_block = self.end as u32;
        (self.end, self.in_rooms) = (self.end + blocks, self.in_rooms + blocks);
        Room { first_block, blocks: blocks as u32, len }
    }
}

impl Store {
    /// A room's entries from one of its blocks on. Those past a short list are likely to be the next one's.
    #[inline(always)]
    pub fn prefetch(&self, room: Room, block: u32) {
        const LINES: usize = 6;
        const ENTRIES: usize = LINES * LINE / size_of::<Entry>();
        let Range { start, end } = room.range();
        let start = start + LANES * block as usize;
        prefetch_lines(&self.entries, start, LINES);
        if end > start + ENTRIES {
            prefetch_lines(&self.entries, start + ENTRIES, LINES);
        }
    }

    #[inline(always)]
    pub fn block(&self, room: Room, block: u32) -> Option<&[Entry; LANES]> {
        self.entries.as_chunks().0.get((room.first_block + block) as usize)
    }

    /// The list may come to have up to `most` entries.
    #[inline(always)]
    pub fn open<'a>(&'a mut self, place: &'a mut Room, most: usize) -> EntryList<'a> {
        let end = LANES * self.usage.end;
        buffers::entry(&mut self.entries, end + LANES * blocks_for(most), Entry::PADDING);
        let (rooms, spare) = self.entries.split_at_mut(end);
        let (room, len) = (&mut rooms[place.range()], place.len);
        EntryList { room, len, spare, place, usage: &mut self.usage }
    }

    /// A new room, with a copy of one of another store. It is no smaller, as its list would grow again.
    pub fn copy(&mut self, from: &Self, room: Room, rename: impl Fn(Entry) -> Entry) -> Room {
        let copy = self.usage.new_room(room.blocks as usize, room.len);
        self.entries.resize(self.entries.len().max(copy.range().end), Entry::PADDING);
        let entries = &from.entries[room.range()][..room.len as usize];
        self.entries[copy.range()].iter_mut().zip(entries).for_each(|(to, &it)| *to = rename(it));
        copy
    }

    /// An empty one with the memory for a copy of all these rooms.
    pub fn successor(&self) -> Self {
        Self { entries: Vec::with_capacity(LANES * self.usage.in_rooms), ..Self::default() }
    }

    pub fn clear(&mut self) {
        self.entries[..LANES * self.usage.end].fill(Entry::PADDING);
        self.usage = Usage::default();
    }

    pub fn free(&mut self, room: Room) {
        self.usage.in_rooms -= room.blocks as usize;
    }

    /// Whether its rooms had better be copied to a new one.
    pub fn is_wasteful(&self) -> bool {
        let Usage { end, in_rooms } = self.usage;
        end > in_rooms + in_rooms / 4 + FEW_BLOCKS
    }
}

/// With some to spare.
#[inline(always)]
fn blocks_for(entries: usize) -> usize {
    (entries + entries / 8).div_ceil(LANES)
}

/// A list's entries while they may change. One that outgrows its room moves past the last, where it
/// has all the room that it can need until this is dropped.
pub(super) struct EntryList<'a> {
    room: &'a mut [Entry],
    len: u32,
    /// Empty once the list has moved there.
    spare: &'a mut [Entry],
    place: &'a mut Room,
    usage: &'a mut Usage,
}

impl Drop for EntryList<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.place.len = self.len;
        if self.spare.is_empty() || self.room.len() > 2 * self.len() + 2 * LANES {
            self.fit();
        }
    }
}

impl EntryList<'_> {
    /// Gives back what it no longer needs.
    #[cold]
    fn fit(&mut self) {
        let blocks = blocks_for(self.len());
        self.usage.in_rooms -= self.place.blocks as usize;
        if self.spare.is_empty() {
            *self.place = self.usage.new_room(blocks, self.len);
        } else {
            (self.place.blocks, self.usage.in_rooms) =
                (blocks as u32, self.usage.in_rooms + blocks);
        }
    }

    #[cold]
    fn move_out(&mut self) {
        self.spare[..self.len as usize].copy_from_slice(&self.room[..self.len as usize]);
        self.room = take(&mut self.spare);
    }

    #[inline(always)]
    pub fn blocks(&self) -> &[[Entry; LANES]] {
        &self.room.as_chunks().0[..self.len.div_ceil(LANES as u32) as usize]
    }

    #[inline(always)]
    pub fn place_of<S: Simd>(&self, simd: S, target: Local) -> Option<usize> {
        for (block, entries) in self.blocks().iter().enumerate() {
            let lanes = Entries::new(simd, entries).targets().simd_eq(target).to_bitmask();
            if lanes != 0 {
                let place = LANES * block + lanes.trailing_zeros() as usize;
                return (place < self.len()).then_some(place);
            }
        }
        None
    }

    #[inline(always)]
    pub fn append(&mut self, entries: impl ExactSizeIterator<Item = Entry>) {
        let (first, end) = (self.len as usize, self.len as usize + entries.len());
        if end > self.room.len() {
            self.move_out();
        }
        self.room[first..end].iter_mut().zip(entries).for_each(|(place, entry)| *place = entry);
        self.len = end as u32;
    }

    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        self[len..].fill(Entry::PADDING);
        self.len = len as u32;
    }

    /// Of those from `first` on.
    #[inline(never)]
    pub fn drop_gone(&mut self, first: usize) {
        let (entries, mut end) = (&mut **self, first);
        for place in first..entries.len() {
            entries[end] = entries[place];
            end += usize::from(entries[end].standing() != Standing::Gone);
        }
        self.truncate(end);
    }
}

impl Deref for EntryList<'_> {
    type Target = [Entry];

    #[inline(always)]
    fn deref(&self) -> &[Entry] {
        &self.room[..self.len as usize]
    }
}

impl DerefMut for EntryList<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Entry] {
        &mut self.room[..self.len as usize]
    }
}
