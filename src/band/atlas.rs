//! Finds the occupied cells of an area without looking at the empty ones.

use super::protocol::Site;
use crate::{
    bits::ones,
    buffers::{self, Map},
    grid::{Area, Rows},
};
use std::{
    collections::BTreeMap,
    hash::{Hash, Hasher},
    ops::Range,
};

pub(super) type BucketId = u32;

/// The bucket of every cell that is not occupied. It is always empty.
pub(super) const NO_BUCKET: BucketId = 0;

pub(super) const STRIP_CELLS: u32 = 16;

/// The buckets of a strip's cells.
pub(super) type StripBuckets = [BucketId; STRIP_CELLS as usize];

/// A place in the atlas's lists.
type StripId = usize;

/// Stands for every strip that has no occupied cell.
const NO_STRIP: StripId = 0;

/// An area of more strips than this is walked in order, which passes over its empty parts.
const MOST_LOOKUPS: usize = 128;

/// Sixteen adjacent cells of a row: a cache line, and one lookup for a row of a nine-grid.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Strip(StripBuckets);

/// A bit for each cell of a strip.
#[derive(Clone, Copy, Default)]
struct Marks {
    occupied: u16,
    /// The cells that a tick has to look at.
    due: u16,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct StripKey {
    space: u32,
    row: u32,
    index: u32,
}

impl Hash for StripKey {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [space, row, index] = [self.space, self.row, self.index].map(u128::from);
        state.write_u128(space << 64 | row << 32 | index);
    }
}

impl StripKey {
    /// With the cell's place in the strip.
    #[inline]
    fn of(Site { space, cell }: Site) -> (Self, usize) {
        let key = Self { space, row: cell.row, index: cell.column / STRIP_CELLS };
        (key, (cell.column % STRIP_CELLS) as usize)
    }

    /// The strip's cells that are in `columns`, as bits.
    #[inline]
    fn mask(self, columns: &Range<u32>) -> u16 {
        let first = self.index * STRIP_CELLS;
        let below = |column: u32| (1u32 << column.saturating_sub(first).min(STRIP_CELLS)) - 1;
        (below(columns.end) & !below(columns.start)) as u16
    }
}

/// The strips that have an occupied cell. All spaces share it, so that a space costs only its cells.
#[derive(Default)]
struct Register {
    hashed: Map<StripKey, u32>,
    ordered: BTreeMap<StripKey, u32>,
}

impl Register {
    #[inline(always)]
    fn find(&self, key: StripKey) -> StripId {
        self.hashed.get(&key).map_or(NO_STRIP, |&id| id as StripId)
    }

    /// Calls `visit` with the strips of `area`, row by row. Some may be [`NO_STRIP`].
    #[inline(always)]
    fn visit(&self, space: u32, area: &Area, mut visit: impl FnMut(StripKey, StripId)) {
        let indices = area.columns.start / STRIP_CELLS..area.columns.end.div_ceil(STRIP_CELLS);
        if indices.len() * area.rows.len() > MOST_LOOKUPS {
            return self.walk(space, &area.rows, indices, &mut visit);
        }
        for row in area.rows.clone() {
            for key in indices.clone().map(|index| StripKey { space, row, index }) {
                visit(key, self.find(key));
            }
        }
    }

    #[inline(never)]
    fn walk(
        &self,
        space: u32,
        rows: &Rows,
        indices: Range<u32>,
        visit: &mut dyn FnMut(StripKey, StripId),
    ) {
        let end = StripKey { space, row: rows.end, index: indices.start };
        let from = |row| self.ordered.range(StripKey { row, ..end }..end);
        let mut strips = from(rows.start);
        while let Some((&key, &id)) = strips.next() {
            if indices.contains(&key.index) {
                visit(key, id as StripId);
            } else {
                strips = from(key.row + u32::from(key.index >= indices.end));
            }
        }
    }
}

pub(super) struct Atlas {
    register: Register,
    /// These two are by [`StripId`].
    strips: Vec<Strip>,
    marks: Vec<Marks>,
    vacant: Vec<StripId>,
    due: Vec<(StripKey, StripId)>,
}

impl Default for Atlas {
    fn default() -> Self {
        Self {
            register: Register::default(),
            strips: vec![Strip::default()],
            marks: vec![Marks::default()],
            vacant: Vec::new(),
            due: Vec::new(),
        }
    }
}

impl Atlas {
    #[inline(always)]
    pub fn get(&self, site: Site) -> Option<BucketId> {
        let (key, cell) = StripKey::of(site);
        Some(self.strips[self.register.find(key)].0[cell]).filter(|&bucket| bucket != NO_BUCKET)
    }

    /// The cells of `row` from column `index * STRIP_CELLS` on.
    #[inline(always)]
    pub fn strip(&self, space: u32, row: u32, index: u32) -> &StripBuckets {
        &self.strips[self.register.find(StripKey { space, row, index })].0
    }

    fn three_strips(&self, space: u32, row: u32, index: u32) -> [&StripBuckets; 3] {
        [
            self.strip(space, row.wrapping_sub(1), index),
            self.strip(space, row, index),
            self.strip(space, row + 1, index),
        ]
    }

    pub fn insert(&mut self, site: Site, bucket: BucketId) {
        let (key, cell) = StripKey::of(site);
        let id = *self.register.hashed.entry(key).or_insert_with(|| {
            let id = self.vacant.pop().unwrap_or(self.strips.len()) as u32;
            self.register.ordered.insert(key, id);
            id
        }) as StripId;
        buffers::entry(&mut self.strips, id, Strip::default()).0[cell] = bucket;
        buffers::entry(&mut self.marks, id, Marks::default()).occupied |= 1 << cell;
    }

    /// For an occupied cell.
    pub fn remove(&mut self, site: Site) {
        let (key, cell) = StripKey::of(site);
        let id = self.register.find(key);
        self.strips[id].0[cell] = NO_BUCKET;
        self.marks[id].occupied &= !(1 << cell);
        if self.marks[id].occupied == 0 {
            self.register.hashed.remove(&key);
            self.register.ordered.remove(&key);
            self.vacant.push(id);
        }
    }

    /// Calls `visit` for each occupied cell of `area`.
    #[inline(always)]
    pub fn visit(&self, space: u32, area: &Area, mut visit: impl FnMut(BucketId)) {
        self.register.visit(
            space,
            area,
            #[inline(always)]
            |key, id| {
                for bucket in self.buckets(id, self.marks[id].occupied & key.mask(&area.columns)) {
                    visit(bucket);
                }
            },
        );
    }

    #[inline(always)]
    fn buckets(&self, id: StripId, cells: u16) -> impl Iterator<Item = BucketId> {
        let Strip(buckets) = &self.strips[id];
        ones(cells.into()).map(|cell| buckets[(cell % STRIP_CELLS) as usize])
    }

    /// Marks the occupied cells of `area` for [`Self::take_due`].
    pub fn mark_due(&mut self, space: u32, area: &Area) {
        self.register.visit(space, area, |key, id| {
            let Marks { occupied, due } = &mut self.marks[id];
            let cells = *occupied & key.mask(&area.columns);
            if *due == 0 && cells != 0 {
                self.due.push((key, id));
            }
            *due |= cells;
        });
    }

    /// Lists the occupied cells of some rows of each space, as [`Self::take_due`] would.
    pub fn list_rows(&self, rows_in: impl Fn(u32) -> Rows, buckets: &mut Vec<BucketId>) {
        let (mut space, mut rows) = (0, rows_in(0));
        for (key, &id) in &self.register.ordered {
            if key.space != space {
                (space, rows) = (key.space, rows_in(key.space));
            }
            if rows.contains(&key.row) {
                self.buckets(id as StripId, self.marks[id as StripId].occupied)
                    .for_each(|bucket| buckets.push(bucket));
            }
        }
    }

    /// Unmarks the marked cells and lists them, by space and then by gid.
    pub fn take_due(&mut self, buckets: &mut Vec<BucketId>) {
        self.due.sort_unstable();
        for &(_, id) in &self.due {
            let due = std::mem::take(&mut self.marks[id].due);
            buckets.extend(self.buckets(id, due));
        }
        self.due.clear();
    }
}

/// Finds nine-grids, most quickly if each is in the same strip as the one before.
pub(super) struct NineGridReader<'a> {
    atlas: &'a Atlas,
    /// The space, row and index of the last strip.
    last: Option<[u32; 3]>,
    /// That strip, and those of the rows before and after it.
    strips: [&'a StripBuckets; 3],
}

impl<'a> NineGridReader<'a> {
    pub fn new(atlas: &'a Atlas) -> Self {
        Self { atlas, last: None, strips: [&[NO_BUCKET; STRIP_CELLS as usize]; 3] }
    }

    /// The cells around `site`, row by row.
    #[inline(always)]
    pub fn around(&mut self, Site { space, cell }: Site) -> [BucketId; 9] {
        const LAST: usize = STRIP_CELLS as usize - 1;
        let (atlas, index) = (self.atlas, cell.column / STRIP_CELLS);
        let strip = Some([space, cell.row, index]);
        if self.last != strip {
            self.last = strip;
            self.strips = atlas.three_strips(space, cell.row, index);
        }
        let [a, b, c] = self.strips;
        match (cell.column % STRIP_CELLS) as usize {
            0 if index == 0 => {
                [NO_BUCKET, a[0], a[1], NO_BUCKET, b[0], b[1], NO_BUCKET, c[0], c[1]]
            }
            0 => {
                let [x, y, z] = atlas.three_strips(space, cell.row, index - 1);
                [x[LAST], a[0], a[1], y[LAST], b[0], b[1], z[LAST], c[0], c[1]]
            }
            LAST => {
                let [x, y, z] = atlas.three_strips(space, cell.row, index + 1);
                [a[LAST - 1], a[LAST], x[0], b[LAST - 1], b[LAST], y[0], c[LAST - 1], c[LAST], z[0]]
            }
            n => [a[n - 1], a[n], a[n + 1], b[n - 1], b[n], b[n + 1], c[n - 1], c[n], c[n + 1]],
        }
    }
}
