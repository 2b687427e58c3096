//! A tick's ghosts and arrivals, by cell.

use super::{
    atlas::{BucketId, NO_BUCKET},
    index::Index,
    profile::Body,
    protocol::{Halves, Jump, Motion, ProfileId, Record, Side, Site, Slot},
    store::Spot,
};
use crate::{
    EntityId, Position,
    buffers::{fit, recycle},
    grid::Cell,
    prefetch::{AHEAD, prefetch},
};
use std::ops::Range;

/// Where a target is for views at one tick.
#[derive(Clone, Copy)]
pub(super) struct Presence {
    pub site: Site,
    /// 0 if it is not in the world, or is a beacon: those are tested apart from their cells.
    pub layers: u32,
}

impl Presence {
    /// Out of every view's reach.
    const ABSENT: Self =
        Self { site: Site { space: 0, cell: Cell { row: 1 << 30, column: 1 << 30 } }, layers: 0 };
}

/// A ghost or an arrival.
#[derive(Clone, Copy)]
pub(super) struct Passer {
    pub id: EntityId,
    pub slot: Slot,
    /// Its place among the band's jumps.
    pub jump: u32,
    /// Its jump's number.
    pub number: u32,
    pub side: Side,
    pub here: Presence,
    /// At the other tick.
    pub there: Presence,
    pub motion: Motion,
    /// Its profile, if it has only moved, come or gone.
    pub plain: Option<ProfileId>,
}

impl Passer {
    #[inline(always)]
    pub fn new(
        index: &Index,
        &Jump { record, number, halves }: &Jump,
        jump: u32,
        side: Side,
    ) -> Self {
        let Record { id, slot, old, new, .. } = record;
        let (here, there) = if side == Side::Old { (old, new) } else { (new, old) };
        let here = here.expect("a passer is in the world on its own side");
        let own = index.body(&here);
        let other = there.map(|there| index.body(&there));
        let is_beacon = own.profile.is_beacon | other.is_some_and(|other| other.profile.is_beacon);
        let presence = |body: Body| Presence {
            site: body.site(),
            layers: if is_beacon { 0 } else { body.profile.layers },
        };
        let is_plain =
            halves == Halves::Net && there.is_none_or(|there| there.profile == here.profile);
        Self {
            id,
            slot,
            jump,
            number,
            side,
            here: presence(own),
            there: other.map_or(Presence::ABSENT, presence),
            motion: record.motion(),
            plain: is_plain.then_some(here.profile),
        }
    }

    #[inline]
    pub fn on(&self, side: Side) -> &Presence {
        if side == self.side { &self.here } else { &self.there }
    }

    /// Whether it is in the world at the other tick.
    #[inline]
    pub fn is_there(&self) -> bool {
        self.there.site.cell != Presence::ABSENT.site.cell
    }

    /// Nowhere at a tick at which it is not in the world.
    #[inline]
    pub fn spot(&self) -> Spot {
        let is_new = self.side == Side::New && !self.is_there();
        Spot { was: if is_new { Position::NOWHERE } else { self.motion.was }, at: self.motion.at }
    }
}

#[derive(Default)]
pub(super) struct Passers {
    /// In step with `list`: a bucket, a side and a jump, packed to sort in that order.
    order: Vec<u64>,
    list: Vec<Passer>,
    /// By bucket: where in `list` its ghosts start, where its arrivals do, and where they end.
    cuts: Vec<[u32; 3]>,
}

impl Passers {
    pub fn collect(&mut self, index: &Index) {
        let bucket = |key: u64| (key >> 33) as usize;
        self.order.iter().for_each(|&key| self.cuts[bucket(key)] = [0; 3]);
        fit(&mut self.cuts, index.store.buckets.len());
        recycle(&mut self.order);
        recycle(&mut self.list);
        for (jump, buckets) in (0..).zip(index.jump_buckets()) {
            for (side, bucket) in (0..).zip(buckets).filter(|&(_, bucket)| bucket != NO_BUCKET) {
                self.order.push(u64::from(bucket) << 33 | side << 32 | jump);
            }
        }
        self.order.sort_unstable();
        self.list.reserve(self.order.len());
        for (place, &key) in (0..).zip(&self.order) {
            if let Some(&later) = self.order.get(place as usize + AHEAD / 2) {
                index.prefetch_jump(later as u32);
                prefetch(&self.cuts, bucket(later));
            }
            let (jump, side) = (key as u32, if key >> 32 & 1 == 0 { Side::Old } else { Side::New });
            self.list.push(Passer::new(index, index.jump_at(jump), jump, side));
            let [start, arrivals, end] = &mut self.cuts[bucket(key)];
            if *end == 0 {
                (*start, *arrivals) = (place, place);
            }
            *arrivals += u32::from(side == Side::Old);
            *end = place + 1;
        }
    }

    #[inline]
    pub fn all(&self) -> &[Passer] {
        &self.list
    }

    /// The places in [`Self::all`] of a bucket's ghosts and arrivals.
    #[inline]
    pub fn places(&self, bucket: BucketId) -> Range<usize> {
        let [start, _, end] = self.cuts[bucket as usize];
        start as usize..end as usize
    }

    #[inline]
    pub fn at(&self, bucket: BucketId) -> &[Passer] {
        &self.list[self.places(bucket)]
    }

    /// A bucket's ghosts, or its arrivals.
    #[inline]
    pub fn on(&self, bucket: BucketId, side: Side) -> &[Passer] {
        let cuts = &self.cuts[bucket as usize][side as usize..];
        &self.list[cuts[0] as usize..cuts[1] as usize]
    }

    #[inline]
    pub fn any_on(&self, bucket: BucketId, side: Side) -> bool {
        let cuts = &self.cuts[bucket as usize][side as usize..];
        cuts[0] != cuts[1]
    }

    /// Whether more than `most` pairs of them share a cell.
    pub fn have_more_cellmates(&self, most: u64) -> bool {
        let pairs = |passers: &[u64]| (passers.len() as u64).pow(2);
        let cells = self.order.chunk_by(|a, b| a >> 33 == b >> 33);
        pairs(&self.order) > most && cells.map(pairs).sum::<u64>() > most
    }
}
