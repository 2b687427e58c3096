//! The targets of a few rows, column by column, in the kernel's layout. Those around any cell lie
//! side by side, and the next cell along the row needs only one more column.

use super::{
    atlas::{NO_BUCKET, STRIP_CELLS, StripBuckets},
    columns::{Gathered, WIDTH},
    index::Index,
    kernel::Scope,
    passers::{Passer, Passers},
    protocol::Side,
    store::{Bucket, Spot},
};
use crate::{
    Position,
    grid::{Area, Cell, Extent, Rows},
    prefetch::prefetch_lines,
};
use fearless_simd::{Level, dispatch, prelude::*, u32x8};
use std::ops::{Range, RangeInclusive};

/// A ribbon starts anew once this many lanes lie behind, so that it stays in the nearest cache.
const MOST_BEHIND: u32 = 768;

const PASSER: u32 = 1 << 31;

/// Whom a lane stands for.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// A place in the store's columns.
    Stayer(usize),
    /// A place among the passers.
    Passer(usize),
}

/// Which of a column's members a ribbon holds.
#[derive(Clone, PartialEq)]
struct Breadth {
    space: u32,
    rows: Rows,
    /// Of the other rows, it has only those with a `y` in `fringe`.
    whole_rows: Rows,
    fringe: RangeInclusive<f32>,
    /// Whether many of them will be picked.
    is_busy: bool,
}

impl Default for Breadth {
    fn default() -> Self {
        Self { space: 0, rows: 0..0, whole_rows: 0..0, fringe: 0.0..=0.0, is_busy: false }
    }
}

/// Where some watchers stand, and how far they see.
pub(super) struct Outpost {
    pub space: u32,
    pub places: Extent,
    pub extent: f32,
    /// Whether they are many. `places` is then as high as a cell, so that the next cell will want
    /// the same rows.
    pub is_busy: bool,
}

#[derive(Default)]
pub(super) struct Ribbon {
    pub lanes: Gathered,
    breadth: Breadth,
    columns: Range<u32>,
    /// The first lane of each column, and of the one to come.
    cuts: Vec<u32>,
    /// For each row: the strip of the last column.
    strips: Vec<StripBuckets>,
}

impl Ribbon {
    /// Must come between two ticks' calls of [`Self::cover`].
    pub fn forget(&mut self) {
        self.columns = 0..0;
    }

    /// Gathers all that can be seen from `outpost`, and some that can't. Layers are not looked at,
    /// and beacons are left out.
    #[inline(always)]
    pub fn cover(
        &mut self,
        level: Level,
        index: &Index,
        passers: &Passers,
        outpost: Outpost,
    ) -> Scope {
        let Outpost { space, places, extent, is_busy } = outpost;
        let (grid, margin, seen) =
            (&index.rules.grid, index.rules.view.cell_margin, places.grown(extent));
        let Area { rows, columns } = grid.covering(seen, margin);
        let had = &self.breadth;
        let has_whole_rows = had.whole_rows.start <= rows.start && rows.end <= had.whole_rows.end;
        let fringe = seen.min.y..=seen.max.y;
        let goes_on = (space, &rows, &fringe) == (had.space, &had.rows, &had.fringe)
            || space == had.space && has_whole_rows && had.rows.len() <= rows.len() + 2;
        if !(goes_on
            && self.columns.contains(&columns.start)
            && self.cut(columns.start) < MOST_BEHIND)
        {
            let whole_rows = if is_busy { grid.centred_in(seen).rows } else { rows.clone() };
            self.breadth = Breadth { space, rows, whole_rows, fringe, is_busy };
            (self.columns, self.lanes.len) = (columns.start..columns.start, 0);
            self.cuts.clear();
            self.cuts.push(0);
        }
        dispatch!(level, simd => {
            while self.columns.end < columns.end {
                self.add_column(simd, index, passers);
            }
            self.lanes.make_room(0);
            self.lanes.columns.set_vectors(simd, self.lanes.len, &[[Spot::NOWHERE; WIDTH]]);
        });
        let vectors =
            |start, end| self.cut(start) as usize / WIDTH..(self.cut(end) as usize).div_ceil(WIDTH);
        let seen_from = |column| grid.territory(Cell { row: 0, column }, margin).grown(extent);
        Scope {
            all: vectors(columns.start, columns.end),
            // With one column this is empty, and every watcher that can see the column needs it all.
            core: vectors(columns.start + 1, columns.end - 1),
            west: seen_from(columns.start).max.x,
            east: seen_from(columns.end - 1).min.x,
        }
    }

    #[inline(always)]
    pub fn source(&self, lane: u32) -> Source {
        match self.lanes.sources[lane as usize] {
            member if member & PASSER == 0 => Source::Stayer(member as usize),
            passer => Source::Passer((passer & !PASSER) as usize),
        }
    }

    #[inline]
    fn cut(&self, column: u32) -> u32 {
        self.cuts[(column - self.columns.start) as usize]
    }

    #[inline(always)]
    fn add_column<S: Simd>(&mut self, simd: S, index: &Index, passers: &Passers) {
        let (strip, cell) = (self.columns.end / STRIP_CELLS, self.columns.end % STRIP_CELLS);
        if cell == 0 || self.columns.is_empty() {
            let of_row = |row| *index.store.atlas.strip(self.breadth.space, row, strip);
            self.strips.clear();
            self.strips.extend(self.breadth.rows.clone().map(of_row));
        }
        for (place, row) in self.breadth.rows.clone().enumerate() {
            let id = self.strips[place][cell as usize];
            if id == NO_BUCKET {
                continue;
            }
            let (bucket, places) = (index.store.bucket(id), passers.places(id));
            self.lanes.make_room(bucket.stayers().len() + places.len());
            if self.breadth.whole_rows.contains(&row) {
                self.add_stayers(simd, index, bucket);
            } else {
                self.add_fringe(index, bucket);
            }
            for place in places {
                self.lanes.push(spot_of(&passers.all()[place]), PASSER | place as u32);
            }
        }
        self.columns.end += 1;
        self.cuts.push(self.lanes.len as u32);
    }

    #[inline(always)]
    fn add_fringe(&mut self, index: &Index, bucket: &Bucket) {
        let (low, high) = self.breadth.fringe.clone().into_inner();
        let is_above = bucket.site.cell.row >= self.breadth.whole_rows.end;
        for (member, spot) in bucket.stayers().zip(&index.store.spots[bucket.stayers()]) {
            let is_in = match is_above {
                true => (spot.was.y <= high) | (spot.at.y <= high),
                false => (spot.was.y >= low) | (spot.at.y >= low),
            };
            if is_in && (index.beacons.is_empty() || !index.profile_at(member).is_beacon) {
                self.lanes.push(*spot, member as u32);
            }
        }
    }

    #[inline(always)]
    fn add_stayers<S: Simd>(&mut self, simd: S, index: &Index, bucket: &Bucket) {
        let (store, members) = (&index.store, bucket.stayers());
        // Compaction lays a row's cells out one after another.
        prefetch_lines(&store.spots, members.start + 48, 5);
        if self.breadth.is_busy {
            prefetch_lines(&store.ids, members.start, 3);
            if index.rules.view.radius_margin > 0.0 || index.common_layers == 0 {
                prefetch_lines(&store.tags, members.start, 4);
            }
        }
        // Copying whole vectors, past the cell's last member, is faster than stopping at it.
        let vectors = members.len().div_ceil(WIDTH);
        match store.spots[members.start..].as_chunks().0.get(..vectors) {
            Some(padded) => self.lanes.columns.set_vectors(simd, self.lanes.len, padded),
            None => self.lanes.columns.set(self.lanes.len, &store.spots[members.clone()]),
        }
        let mut sources = u32x8::simd_from(simd, [0, 1, 2, 3, 4, 5, 6, 7]) + members.start as u32;
        for vector in &mut self.lanes.sources[self.lanes.len..].as_chunks_mut().0[..vectors] {
            (*vector, sources) = (*sources, sources + WIDTH as u32);
        }
        if !index.beacons.is_empty() && index.shared_profile(bucket).is_none_or(|it| it.is_beacon) {
            for (lane, member) in (self.lanes.len..).zip(members.clone()) {
                if index.profile_at(member).is_beacon {
                    self.lanes.columns.set(lane, &[Spot::NOWHERE]);
                }
            }
        }
        self.lanes.len += members.len();
    }
}

/// One that has changed its space or its layers is nowhere at the other tick, so that it crosses
/// the circle of every watcher that it is near.
#[inline(always)]
fn spot_of(passer: &Passer) -> Spot {
    let here = passer.here;
    let at = |side, at| {
        let then = passer.on(side);
        let is_alike = (then.site.space, then.layers) == (here.site.space, here.layers);
        if is_alike { at } else { Position::NOWHERE }
    };
    Spot { was: at(Side::Old, passer.motion.was), at: at(Side::New, passer.motion.at) }
}
