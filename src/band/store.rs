//! The members of a band's cells, side by side in a few flat columns.

use super::{
    atlas::{Atlas, BucketId, NO_BUCKET},
    protocol::{ProfileId, Site, Slot},
};
use crate::{
    EntityId, Position,
    buffers::{self, reserve_gently},
    grid::Cell,
    prefetch::{AHEAD, prefetch},
};
use std::ops::Range;

const ABSENT: u32 = u32::MAX;

/// A place in a list of ghosts.
pub(super) type Link = Option<std::num::NonZero<u32>>;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spot {
    /// At the last tick.
    pub was: Position,
    pub at: Position,
}

impl Spot {
    pub const NOWHERE: Self = Self { was: Position::NOWHERE, at: Position::NOWHERE };
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tag {
    pub slot: Slot,
    pub profile: ProfileId,
    bucket: BucketId,
}

pub(super) struct Member {
    pub slot: Slot,
    pub id: EntityId,
    pub profile: ProfileId,
    pub spot: Spot,
}

/// An occupied cell. Its members are a stretch of the columns: stayers, arrivals, then spare room.
#[derive(Clone, Debug)]
pub(super) struct Bucket {
    pub site: Site,
    start: u32,
    stayers: u32,
    len: u32,
    /// 0 once it is closed.
    capacity: u32,
    /// The profile of all but `unlike` of the members.
    usual: ProfileId,
    unlike: u32,
    pub ghosts: Link,
}

impl Bucket {
    const CLOSED: Self = Self {
        site: Site { space: 0, cell: Cell { row: 0, column: 0 } },
        start: 0,
        stayers: 0,
        len: 0,
        capacity: 0,
        usual: 0,
        unlike: 0,
        ghosts: None,
    };

    #[inline]
    pub fn stayers(&self) -> Range<usize> {
        self.start as usize..(self.start + self.stayers) as usize
    }

    #[inline]
    pub fn members(&self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    /// The profile of every member, if they are known to share one.
    #[inline]
    pub fn shared_profile(&self) -> Option<ProfileId> {
        (self.unlike == 0 && self.len > 0).then_some(self.usual)
    }
}

#[derive(Default)]
pub(super) struct Store {
    pub atlas: Atlas,
    /// The first is [`NO_BUCKET`].
    pub buckets: Vec<Bucket>,
    vacant: Vec<BucketId>,
    pub ids: Vec<EntityId>,
    pub spots: Vec<Spot>,
    pub tags: Vec<Tag>,
    /// By slot: the member's place in the columns.
    index_of: Vec<u32>,
    members: usize,
    /// Places in the columns that no bucket has.
    abandoned: usize,
    most_members: usize,
}

impl Store {
    pub fn new() -> Self {
        Self { buckets: vec![Bucket::CLOSED], ..Self::default() }
    }

    pub fn occupied_cells(&self) -> usize {
        self.buckets.len() - self.vacant.len() - 1
    }

    #[inline]
    pub fn bucket(&self, bucket: BucketId) -> &Bucket {
        &self.buckets[bucket as usize]
    }

    #[inline]
    pub fn bucket_mut(&mut self, bucket: BucketId) -> &mut Bucket {
        &mut self.buckets[bucket as usize]
    }

    #[inline]
    pub fn bucket_of(&self, slot: Slot) -> Option<BucketId> {
        self.tags.get(self.index_of(slot)).map(|tag| tag.bucket)
    }

    #[inline]
    pub fn spot(&self, slot: Slot) -> Option<Spot> {
        self.spots.get(self.index_of(slot)).copied()
    }

    #[inline]
    pub fn spot_mut(&mut self, slot: Slot) -> Option<&mut Spot> {
        let index = self.index_of(slot);
        self.spots.get_mut(index)
    }

    /// Fetches all that it takes to move these members to these buckets. That lies several steps
    /// deep, so each step is taken for all of them before the next.
    pub fn prefetch_moves(&self, moves: &[(Slot, BucketId)]) {
        let fetch = |index: usize| {
            prefetch(&self.ids, index);
            prefetch(&self.spots, index);
            prefetch(&self.tags, index);
        };
        for &(slot, to) in moves {
            prefetch(&self.index_of, slot as usize);
            prefetch(&self.buckets, to as usize);
        }
        for &(slot, to) in moves {
            fetch(self.index_of(slot));
            fetch(self.bucket(to).members().end);
        }
        let from = |&(slot, _): &(Slot, _)| self.bucket_of(slot).unwrap_or(NO_BUCKET);
        moves.iter().for_each(|next| prefetch(&self.buckets, from(next) as usize));
        let last = |next| self.bucket(from(next)).stayers().end.saturating_sub(1);
        moves.iter().for_each(|next| fetch(last(next)));
        for tag in moves.iter().filter_map(|next| self.tags.get(last(next))) {
            prefetch(&self.index_of, tag.slot as usize);
        }
    }

    pub fn prefetch_spots(&self, slots: impl Iterator<Item = Slot>) {
        slots.for_each(|slot| prefetch(&self.spots, self.index_of(slot)));
    }

    /// Calls `change` on the spot of each item's slot, if it is a member's.
    #[inline]
    pub fn change_spots<T>(
        &mut self,
        items: &[T],
        slot_of: impl Fn(&T) -> Slot,
        change: impl Fn(&T, &mut Spot),
    ) {
        let Self { spots, index_of, .. } = self;
        let index = |item| index_of.get(slot_of(item) as usize).map_or(ABSENT, |&index| index);
        for (place, item) in items.iter().enumerate() {
            if let Some(later) = items.get(place + 2 * AHEAD) {
                prefetch(index_of, slot_of(later) as usize);
                prefetch(spots, index(&items[place + AHEAD]) as usize);
            }
            if let Some(spot) = spots.get_mut(index(item) as usize) {
                change(item, spot);
            }
        }
    }

    #[inline]
    fn index_of(&self, slot: Slot) -> usize {
        self.index_of.get(slot as usize).map_or(ABSENT, |&index| index) as usize
    }

    pub fn members(&self) -> usize {
        self.members
    }

    /// The bucket of `site`, which the caller must give a member or a ghost.
    pub fn open(&mut self, site: Site) -> BucketId {
        self.atlas.get(site).unwrap_or_else(|| self.create(site))
    }

    /// Adds an arrival.
    pub fn insert(&mut self, site: Site, member: Member) -> BucketId {
        let id = self.open(site);
        if self.bucket(id).len == self.bucket(id).capacity {
            self.enlarge(id);
        }
        let bucket = &mut self.buckets[id as usize];
        let index = bucket.members().end;
        if bucket.len == 0 {
            bucket.usual = member.profile;
        }
        bucket.len += 1;
        bucket.unlike += u32::from(member.profile != bucket.usual);
        self.ids[index] = member.id;
        self.spots[index] = member.spot;
        self.tags[index] = Tag { slot: member.slot, profile: member.profile, bucket: id };
        *buffers::entry(&mut self.index_of, member.slot as usize, ABSENT) = index as u32;
        self.members += 1;
        self.most_members = self.most_members.max(self.members);
        id
    }

    pub fn insert_stayer(&mut self, site: Site, member: Member) {
        let id = self.insert(site, member);
        let bucket = self.bucket_mut(id);
        let (first_arrival, last) = (bucket.stayers().end, bucket.members().end - 1);
        bucket.stayers += 1;
        self.swap(first_arrival, last);
    }

    /// Takes a member out of its bucket, which stays open until [`Self::close_if_empty`].
    pub fn remove(&mut self, slot: Slot) -> Option<BucketId> {
        let mut index = self.index_of(slot);
        let tag = *self.tags.get(index)?;
        let bucket = self.bucket_mut(tag.bucket);
        bucket.len -= 1;
        bucket.unlike -= u32::from(tag.profile != bucket.usual);
        let last = bucket.members().end;
        if bucket.stayers().contains(&index) {
            bucket.stayers -= 1;
            let last_stayer = bucket.stayers().end;
            self.relocate(last_stayer, index);
            index = last_stayer;
        }
        self.relocate(last, index);
        self.index_of[slot as usize] = ABSENT;
        self.members -= 1;
        let bucket = &mut self.buckets[tag.bucket as usize];
        if bucket.unlike == bucket.len && bucket.len > 0 {
            let tags = &self.tags[bucket.members()];
            bucket.usual = tags[0].profile;
            bucket.unlike = tags.iter().filter(|tag| tag.profile != bucket.usual).count() as u32;
        }
        Some(tag.bucket)
    }

    /// Makes a bucket's arrivals stayers, and forgets its ghosts.
    pub fn settle(&mut self, id: BucketId) {
        let bucket = self.bucket_mut(id);
        (bucket.stayers, bucket.ghosts) = (bucket.len, None);
        self.close_if_empty(id);
    }

    pub fn close_if_empty(&mut self, id: BucketId) {
        let bucket = &mut self.buckets[id as usize];
        if bucket.len == 0 && bucket.ghosts.is_none() && bucket.capacity > 0 {
            self.abandoned += std::mem::take(&mut bucket.capacity) as usize;
            self.atlas.remove(bucket.site);
            self.vacant.push(id);
        }
    }

    /// Drops every other cell.
    pub fn keep(&mut self, is_kept: impl Fn(Site) -> bool) {
        for id in 0..self.buckets.len() as BucketId {
            let bucket = &mut self.buckets[id as usize];
            if !is_kept(bucket.site) {
                for tag in &self.tags[bucket.members()] {
                    self.index_of[tag.slot as usize] = ABSENT;
                }
                self.members -= bucket.len as usize;
                (bucket.len, bucket.unlike) = (0, 0);
                self.settle(id);
            }
        }
    }

    /// Whether more than a quarter of the columns lies abandoned, or most members have gone.
    pub fn is_wasteful(&self) -> bool {
        const SMALL: usize = 256;
        self.abandoned > self.ids.len() / 4 + SMALL || self.most_members > 2 * self.members + SMALL
    }

    /// Lays the buckets out anew in gid order, which also puts neighbours near each other in memory.
    /// Renumbers them, and returns the new id for each old one.
    pub fn compact(&mut self) -> Vec<BucketId> {
        let mut order: Vec<_> = (0..self.buckets.len() as BucketId).collect();
        order.retain(|&id| self.bucket(id).capacity > 0);
        order.sort_unstable_by_key(|&id| self.bucket(id).site);
        let mut renumbered = vec![NO_BUCKET; self.buckets.len()];
        (1..).zip(&order).for_each(|(new, &old)| renumbered[old as usize] = new);
        let mut all: Vec<_> =
            [NO_BUCKET].iter().chain(&order).map(|&id| self.bucket(id).clone()).collect();
        let buckets = &mut all[1..];
        let room = |bucket: &Bucket| bucket.len + bucket.len / 4 + 2;
        let total = buckets.iter().map(|bucket| room(bucket) as usize).sum();
        self.ids = repack(&self.ids, buckets, room, total);
        self.spots = repack(&self.spots, buckets, room, total);
        self.tags = repack(&self.tags, buckets, room, total);
        self.atlas = Atlas::default();
        let mut start = 0;
        for (id, bucket) in (1..).zip(buckets) {
            (bucket.start, bucket.capacity) = (start, room(bucket));
            start += bucket.capacity;
            self.atlas.insert(bucket.site, id);
            for index in bucket.members() {
                self.tags[index].bucket = id;
                self.index_of[self.tags[index].slot as usize] = index as u32;
            }
        }
        (self.buckets, self.vacant) = (all, Vec::new());
        (self.abandoned, self.most_members) = (0, self.members);
        renumbered
    }

    fn create(&mut self, site: Site) -> BucketId {
        let id = self.vacant.pop().unwrap_or(self.buckets.len() as BucketId);
        *buffers::entry(&mut self.buckets, id as usize, Bucket::CLOSED) =
            Bucket { site, ..Bucket::CLOSED };
        self.atlas.insert(site, id);
        self.enlarge(id);
        id
    }

    /// Moves a full bucket to the end of the columns, with more room.
    fn enlarge(&mut self, id: BucketId) {
        let bucket = &mut self.buckets[id as usize];
        let (members, capacity) = (bucket.members(), bucket.len + bucket.len / 2 + 3);
        self.abandoned += bucket.capacity as usize;
        (bucket.start, bucket.capacity) = (self.ids.len() as u32, capacity);
        move_to_end(&mut self.ids, members.clone(), capacity as usize);
        move_to_end(&mut self.spots, members.clone(), capacity as usize);
        move_to_end(&mut self.tags, members, capacity as usize);
        for index in bucket.members() {
            self.index_of[self.tags[index].slot as usize] = index as u32;
        }
    }

    #[inline]
    fn relocate(&mut self, from: usize, to: usize) {
        if from != to {
            self.ids[to] = self.ids[from];
            self.spots[to] = self.spots[from];
            self.tags[to] = self.tags[from];
            self.index_of[self.tags[to].slot as usize] = to as u32;
        }
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.ids.swap(a, b);
        self.spots.swap(a, b);
        self.tags.swap(a, b);
        for index in [a, b] {
            self.index_of[self.tags[index].slot as usize] = index as u32;
        }
    }
}

fn move_to_end<T: Copy + Default>(column: &mut Vec<T>, members: Range<usize>, capacity: usize) {
    let end = column.len() + capacity;
    reserve_gently(column, capacity);
    column.extend_from_within(members);
    column.resize(end, T::default());
}

fn repack<T: Copy + Default>(
    column: &[T],
    buckets: &[Bucket],
    room: impl Fn(&Bucket) -> u32,
    total: usize,
) -> Vec<T> {
    let mut packed = Vec::with_capacity(total + total / 8);
    for bucket in buckets {
        let end = packed.len() + room(bucket) as usize;
        packed.extend_from_slice(&column[bucket.members()]);
        packed.resize(end, T::default());
    }
    packed
}
