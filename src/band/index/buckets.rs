//! Numbered members, each in at most one bucket. Only occupied buckets take memory.

use crate::{
    collections::buffers::{self, Map},
    geometry::{Area, Cell, Site},
};
use std::hash::Hash;

pub(super) struct Bucket<K, T> {
    pub key: K,
    /// Empty only in a vacant bucket.
    pub members: Vec<u32>,
    pub extra: T,
}

#[derive(Clone, Copy)]
struct Home {
    bucket: u32,
    place: u32,
}

const HOMELESS: Home = Home { bucket: u32::MAX, place: 0 };

pub(super) struct Buckets<K, T = ()> {
    pub all: Vec<Bucket<K, T>>,
    numbers: Map<K, u32>,
    vacant: Vec<u32>,
    /// By member.
    homes: Vec<Home>,
}

impl<K, T> Default for Buckets<K, T> {
    fn default() -> Self {
        Self { all: Vec::new(), numbers: Map::default(), vacant: Vec::new(), homes: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash, T: Default> Buckets<K, T> {
    #[inline(always)]
    pub fn get(&self, key: K) -> Option<&Bucket<K, T>> {
        self.numbers.get(&key).map(|&number| &self.all[number as usize])
    }

    #[inline(always)]
    pub fn has(&self, member: u32) -> bool {
        self.homes.get(member as usize).is_some_and(|home| home.bucket != HOMELESS.bucket)
    }

    /// Puts a member in the bucket of `key`, or in none. `touch` hears the numbers of the buckets
    /// that it was and is in.
    #[inline(always)]
    pub fn put(&mut self, member: u32, key: Option<K>, mut touch: impl FnMut(u32)) {
        let home = self.homes.get(member as usize).copied().unwrap_or(HOMELESS);
        let before = self.all.get(home.bucket as usize).map(|bucket| bucket.key);
        if before.is_some() {
            touch(home.bucket);
        }
        if before != key {
            before.inspect(|_| self.remove(member, home));
            key.inspect(|&key| touch(self.insert(member, key)));
        }
    }

    fn insert(&mut self, member: u32, key: K) -> u32 {
        let number = *self.numbers.entry(key).or_insert_with(|| {
            self.vacant.pop().unwrap_or_else(|| {
                self.all.push(Bucket { key, members: Vec::new(), extra: T::default() });
                self.all.len() as u32 - 1
            })
        });
        let bucket = &mut self.all[number as usize];
        let home = Home { bucket: number, place: bucket.members.len() as u32 };
        *buffers::entry(&mut self.homes, member as usize, HOMELESS) = home;
        bucket.key = key;
        bucket.members.push(member);
        number
    }

    fn remove(&mut self, member: u32, Home { bucket: number, place }: Home) {
        let Bucket { key, members, .. } = &mut self.all[number as usize];
        members.swap_remove(place as usize);
        if let Some(&shifted) = members.get(place as usize) {
            self.homes[shifted as usize].place = place;
        }
        self.homes[member as usize] = HOMELESS;
        // A crowd that passes through leaves no memory behind.
        if members.capacity() > 4 * members.len() + 32 {
            members.shrink_to(2 * members.len());
        }
        if members.is_empty() {
            self.numbers.remove(key);
            self.vacant.push(number);
        }
    }
}

impl<T: Default> Buckets<Site, T> {
    /// Shows `found` the occupied buckets of an area, at a cost of at most all that there are.
    #[inline(always)]
    pub fn visit<'a>(
        &'a self,
        space: u32,
        area: &Area,
        mut found: impl FnMut(&'a Bucket<Site, T>),
    ) {
        let columns = area.columns.len();
        let is_vast = area.rows.len() * columns > self.all.len().max(64);
        let (mut everywhere, mut next) =
            (self.all.iter(), Cell { row: area.rows.start, column: area.columns.start });
        // One loop for both ways, so that `found` is compiled once.
        loop {
            let bucket = if is_vast {
                let Some(bucket @ Bucket { key, members, .. }) = everywhere.next() else { return };
                (key.space == space && area.contains(key.cell) && !members.is_empty())
                    .then_some(bucket)
            } else if next.row < area.rows.end && columns > 0 {
                let cell = next;
                next.column += 1;
                if next.column == area.columns.end {
                    next = Cell { row: next.row + 1, column: area.columns.start };
                }
                self.get(Site { space, cell })
            } else {
                return;
            };
            if let Some(bucket) = bucket {
                found(bucket);
            }
        }
    }
}
