//! The commonest view, the nine-grid, worked out from the passers' side. A step is news in three
//! cells of nine, so telling those beats every cell looking around.

use super::{
    atlas::{BucketId, NO_BUCKET, NineGridReader},
    index::Index,
    passers::{Passer, Passers},
    protocol::Side,
    store::{Link, Store},
};
use crate::{
    EntityId,
    bits::ones,
    buffers::{fit, push_if, recycle},
    prefetch::{prefetch, prefetch_lines},
};
use std::num::NonZero;

/// A passer's nine-grid. Each set of its cells is nine bits, in the order of `buckets`.
#[derive(Clone, Copy, Default)]
pub(super) struct NineGrid {
    pub buckets: [BucketId; 9],
    /// The cells that its nine-grid lacks at the other tick.
    pub fresh: u16,
}

pub(super) const ALL_NINE: u16 = 0x1ff;

impl NineGrid {
    #[inline(always)]
    fn of(reader: &mut NineGridReader, &Passer { here, there, .. }: &Passer) -> Self {
        // Of three cells in a line, those within one of a cell that is `to - from` from the middle.
        let shared = |from: u32, to: u32, bits: u32, three: u32| {
            let offset = to.wrapping_sub(from).wrapping_add(2).min(5);
            (three << (bits * offset) >> (2 * bits)) & three
        };
        let (from, to) = (here.site.cell, there.site.cell);
        let rows = shared(from.row, to.row, 3, 0b001_001_001);
        // The product repeats the columns' three bits in each of those rows.
        let both = (rows * shared(from.column, to.column, 1, 0b111)) as u16;
        Self {
            buckets: reader.around(here.site),
            fresh: if here.site.space == there.site.space { ALL_NINE & !both } else { ALL_NINE },
        }
    }

    #[inline(always)]
    pub fn each(&self, cells: u16) -> impl Iterator<Item = BucketId> {
        ones(cells.into()).map(|cell| self.buckets[cell as usize])
    }

    /// The cells that pass `test`, with no branch on any.
    #[inline(always)]
    pub fn cells(&self, test: impl Fn(BucketId) -> bool) -> u16 {
        let mut cells = 0;
        for (cell, &bucket) in self.buckets.iter().enumerate() {
            cells |= u16::from(test(bucket)) << cell;
        }
        cells
    }
}

/// Tells one cell's nine-grid watchers of a passer.
struct Notice {
    id: EntityId,
    /// The layers on which they can see it at its own tick, and at the other.
    here: u32,
    there: u32,
    bucket: BucketId,
    next: Link,
}

#[derive(Default)]
pub(super) struct NineGrids {
    is_ready: bool,
    /// In step with the passers.
    of_passer: Vec<NineGrid>,
    notices: Vec<Notice>,
    /// By bucket and side: the first of its notices.
    first: Vec<[Link; 2]>,
}

impl NineGrids {
    /// Does nothing where no watcher has a nine-grid, or where passers are so many that their
    /// notices would take far more memory than the cells do.
    pub fn prepare(&mut self, index: &Index, passers: &Passers) {
        self.notices.iter().for_each(|notice| self.first[notice.bucket as usize] = [None; 2]);
        recycle(&mut self.of_passer);
        recycle(&mut self.notices);
        let passers = passers.all();
        self.is_ready = index.has_nine_grids && passers.len() < 2 * index.store.occupied_cells();
        fit(&mut self.first, if self.is_ready { index.store.buckets.len() } else { 0 });
        if self.is_ready {
            let mut reader = NineGridReader::new(&index.store.atlas);
            for passer in passers {
                // The rows that are mirrored for a far watcher hold no news for a nine-grid.
                let (site, row) = (passer.here.site, passer.here.site.cell.row);
                let owned = index.territory.owned_in(site.space);
                if row + 1 < owned.start || row > owned.end {
                    self.of_passer.push(NineGrid::default());
                    continue;
                }
                let nine_grid = NineGrid::of(&mut reader, passer);
                self.of_passer.push(nine_grid);
                let (here, there) = (passer.here.layers, passer.there.layers);
                let told = if here & !there == 0 { nine_grid.fresh } else { ALL_NINE };
                for cell in ones(told.into()) {
                    let bucket = nine_grid.buckets[cell as usize];
                    if bucket != NO_BUCKET {
                        let there = if nine_grid.fresh >> cell & 1 == 1 { 0 } else { there };
                        let link = NonZero::new(self.notices.len() as u32 + 1);
                        let first = &mut self.first[bucket as usize][passer.side as usize];
                        let next = std::mem::replace(first, link);
                        self.notices.push(Notice { id: passer.id, here, there, bucket, next });
                    }
                }
            }
        }
    }

    /// Whether the other methods have answers.
    #[inline]
    pub fn is_ready(&self) -> bool {
        self.is_ready
    }

    #[inline]
    pub fn of_passer(&self, place: usize) -> &NineGrid {
        &self.of_passer[place]
    }

    /// Fetches the cells that the passers after `place` will list.
    #[inline(always)]
    pub fn prefetch_after(&self, place: usize, store: &Store) {
        if let Some([soon, _, later]) = self.of_passer.get(place + 2..place + 5) {
            later.each(later.fresh).for_each(|bucket| prefetch(&store.buckets, bucket as usize));
            for bucket in soon.each(soon.fresh) {
                prefetch_lines(&store.ids, store.bucket(bucket).stayers().start, 4);
            }
        }
    }

    #[inline]
    pub fn has_notices(&self, bucket: BucketId) -> bool {
        self.first[bucket as usize] != [None; 2]
    }

    /// Lists the leaves or the enters of a bucket's stayers that have a nine-grid and `sees`.
    #[inline(always)]
    pub fn list_news(&self, bucket: BucketId, sees: u32, side: Side, list: &mut Vec<EntityId>) {
        let mut link = self.first[bucket as usize][side as usize];
        while let Some(notice) = link.map(|link| &self.notices[link.get() as usize - 1]) {
            push_if(list, notice.id, (sees & notice.here != 0) & (sees & notice.there == 0));
            link = notice.next;
        }
    }
}
