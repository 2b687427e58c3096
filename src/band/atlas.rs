//! Finds the occupied cells of an area without looking at the empty ones.

use super::protocol::Site;
use crate::{
    bits::ones,
    buffers::Map,
    grid::{Area, Cell, Rows},
};

pub(super) type BucketId = u32;

/// The bucket of every cell that is not occupied. It is always empty.
pub(super) const NO_BUCKET: BucketId = 0;

pub(super) const STRIP_CELLS: u32 = 16;

/// The buckets of a strip's cells.
pub(super) type StripBuckets = [BucketId; STRIP_CELLS as usize];

/// Sixteen adjacent cells of a row, so that one lookup serves a row of a nine-grid.
#[derive(Default)]
struct Strip {
    occupied: u16,
    /// The cells that a tick has to look at.
    due: u16,
    buckets: StripBuckets,
}

/// Sorts by row, then column.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct StripKey(u64);

impl StripKey {
    #[inline]
    fn new(row: u32, index: u32) -> Self {
        Self(u64::from(row) << 32 | u64::from(index))
    }

    #[inline]
    fn of(cell: Cell) -> (Self, u32) {
        (Self::new(cell.row, cell.column / STRIP_CELLS), cell.column % STRIP_CELLS)
    }

    #[inline]
    fn row(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// The strip's cells that are in `area`, as bits.
    #[inline]
    fn mask(self, area: &Area) -> u16 {
        let (row, first) = (self.row(), self.0 as u32 * STRIP_CELLS);
        let below = |column: u32| (1u32 << column.saturating_sub(first).min(STRIP_CELLS)) - 1;
        let columns = below(area.columns.end) & !below(area.columns.start);
        if area.rows.contains(&row) { columns as u16 } else { 0 }
    }
}

type Strips = Map<StripKey, Strip>;

#[derive(Default)]
pub(super) struct Atlas {
    spaces: Map<u32, Strips>,
    due: Vec<(u32, StripKey)>,
}

impl Atlas {
    #[inline]
    pub fn get(&self, site: Site) -> Option<BucketId> {
        let (key, bit) = StripKey::of(site.cell);
        let strip = self.spaces.get(&site.space)?.get(&key)?;
        (strip.occupied >> bit & 1 == 1).then(|| strip.buckets[bit as usize])
    }

    /// The cells of `row` from column `index * STRIP_CELLS` on.
    #[inline]
    pub fn strip(&self, space: u32, row: u32, index: u32) -> &StripBuckets {
        buckets_of(self.spaces.get(&space), row, index)
    }

    fn three_strips(&self, space: u32, row: u32, index: u32) -> [&StripBuckets; 3] {
        let strips = self.spaces.get(&space);
        let of_row = |row| buckets_of(strips, row, index);
        [of_row(row.wrapping_sub(1)), of_row(row), of_row(row + 1)]
    }

    pub fn insert(&mut self, site: Site, bucket: BucketId) {
        let (key, bit) = StripKey::of(site.cell);
        let strip = self.spaces.entry(site.space).or_default().entry(key).or_default();
        strip.occupied |= 1 << bit;
        strip.buckets[bit as usize] = bucket;
    }

    pub fn remove(&mut self, site: Site) {
        let (key, bit) = StripKey::of(site.cell);
        let strips = self.spaces.get_mut(&site.space).expect("the cell is occupied");
        let strip = strips.get_mut(&key).expect("the cell is occupied");
        strip.occupied &= !(1 << bit);
        strip.buckets[bit as usize] = NO_BUCKET;
        if strip.occupied == 0 {
            strips.remove(&key);
        }
        if strips.is_empty() {
            self.spaces.remove(&site.space);
        }
    }

    /// Calls `visit` for each occupied cell of `area`.
    #[inline(always)]
    pub fn visit(&self, space: u32, area: &Area, mut visit: impl FnMut(BucketId)) {
        let Some(strips) = self.spaces.get(&space) else { return };
        let Some(keys) = keys_of(area, strips) else { return scan(strips, area, &mut visit) };
        for row in area.rows.clone() {
            for index in keys.clone() {
                let key = StripKey::new(row, index);
                if let Some(strip) = strips.get(&key) {
                    for bit in ones((strip.occupied & key.mask(area)).into()) {
                        visit(strip.buckets[(bit % STRIP_CELLS) as usize]);
                    }
                }
            }
        }
    }

    /// Marks the occupied cells of `area` for [`Self::take_due`].
    pub fn mark_due(&mut self, space: u32, area: &Area) {
        let Some(strips) = self.spaces.get_mut(&space) else { return };
        let mut mark = |key: StripKey, strip: &mut Strip| {
            let cells = strip.occupied & key.mask(area);
            if strip.due == 0 && cells != 0 {
                self.due.push((space, key));
            }
            strip.due |= cells;
        };
        let Some(keys) = keys_of(area, strips) else {
            return strips.iter_mut().for_each(|(&key, strip)| mark(key, strip));
        };
        for row in area.rows.clone() {
            for key in keys.clone().map(|index| StripKey::new(row, index)) {
                if let Some(strip) = strips.get_mut(&key) {
                    mark(key, strip);
                }
            }
        }
    }

    /// Lists the occupied cells of some rows of each space, as [`Self::take_due`] would.
    pub fn list_rows(&self, rows_in: impl Fn(u32) -> Rows, buckets: &mut Vec<BucketId>) {
        let mut listed = Vec::new();
        for (&space, strips) in &self.spaces {
            let rows = rows_in(space);
            let wanted = strips.iter().filter(|(key, _)| rows.contains(&key.row()));
            listed.extend(wanted.map(|(&key, strip)| ((space, key), strip)));
        }
        listed.sort_unstable_by_key(|&(place, _)| place);
        for (_, strip) in listed {
            buckets.extend(ones(strip.occupied.into()).map(|bit| strip.buckets[bit as usize]));
        }
    }

    /// Unmarks the marked cells and lists them, by space and then by gid.
    pub fn take_due(&mut self, buckets: &mut Vec<BucketId>) {
        self.due.sort_unstable();
        for (space, key) in self.due.drain(..) {
            let strip = self.spaces.get_mut(&space).and_then(|strips| strips.get_mut(&key));
            let strip = strip.expect("no cell is vacated while marked");
            let due = std::mem::take(&mut strip.due);
            buckets.extend(ones(due.into()).map(|bit| strip.buckets[bit as usize]));
        }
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
        if self.last.replace([space, cell.row, index]) != self.last {
            self.strips = atlas.three_strips(space, cell.row, index);
        }
        let [a, b, c] = self.strips;
        match (cell.column % STRIP_CELLS) as usize {
            0 => {
                let [x, y, z] = atlas.three_strips(space, cell.row, index.wrapping_sub(1));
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

#[inline(always)]
fn buckets_of(strips: Option<&Strips>, row: u32, index: u32) -> &StripBuckets {
    let strip = strips.and_then(|strips| strips.get(&StripKey::new(row, index)));
    strip.map_or(&[NO_BUCKET; STRIP_CELLS as usize], |strip| &strip.buckets)
}

/// The strips to look up in each row of `area`, or `None` if scanning the whole space is less work.
#[inline]
fn keys_of(area: &Area, strips: &Strips) -> Option<std::ops::Range<u32>> {
    let keys = area.columns.start / STRIP_CELLS..area.columns.end.div_ceil(STRIP_CELLS);
    (keys.len() * area.rows.len() <= strips.capacity().max(16)).then_some(keys)
}

#[inline(never)]
fn scan(strips: &Strips, area: &Area, visit: &mut dyn FnMut(BucketId)) {
    for (key, strip) in strips {
        ones((strip.occupied & key.mask(area)).into())
            .for_each(|bit| visit(strip.buckets[bit as usize]));
    }
}
