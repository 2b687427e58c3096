//! A tick's ghosts and arrivals in gid order, so that those of a row of cells lie side by side.

use super::{
    index::Index,
    protocol::{Motion, Record, Side, Site, Slot},
};
use crate::{
    EntityId, Grid,
    buffers::recycle,
    grid::{Area, Cell},
};

/// Where a target is for views at one tick.
#[derive(Clone, Copy)]
pub(super) struct Presence {
    pub site: Site,
    /// 0 if it is not in the world, or is a beacon: those are tested apart from their cells.
    pub layers: u32,
}

/// A ghost or an arrival, as a target.
#[derive(Clone, Copy)]
pub(super) struct Passer {
    pub id: EntityId,
    pub slot: Slot,
    /// Its place among the band's jumps.
    pub jump: u32,
    pub side: Side,
    pub here: Presence,
    /// At the other tick.
    pub there: Presence,
    pub motion: Motion,
}

impl Passer {
    #[inline]
    pub fn new(index: &Index, record: &Record, jump: u32, side: Side) -> Self {
        let is_beacon = record.states().any(|state| index.body(state).profile.is_beacon);
        let presence = |side| match index.body_on(record, side) {
            Some(body) if !is_beacon => Presence { site: body.site(), layers: body.profile.layers },
            _ => Presence { site: Site { space: 0, cell: Cell { row: 0, column: 0 } }, layers: 0 },
        };
        let Record { id, slot, .. } = *record;
        Self {
            id,
            slot,
            jump,
            side,
            here: presence(side),
            there: presence(side.other()),
            motion: record.motion(),
        }
    }

    #[inline]
    pub fn on(&self, side: Side) -> &Presence {
        if side == self.side { &self.here } else { &self.there }
    }
}

/// Sorts by space, then by gid.
#[inline]
pub(super) fn key(grid: &Grid, site: Site) -> u64 {
    u64::from(site.space) << 32 | u64::from(grid.gid(site.cell).0)
}

/// How many keys around a hint are tried before a full search.
const WINDOW: usize = 6;

#[derive(Default)]
pub(super) struct Passers {
    order: Vec<(u64, u32, Side)>,
    /// In step with `list`, and then a [`WINDOW`] of keys that are above every other.
    keys: Vec<u64>,
    list: Vec<Passer>,
    /// Cells, each with a passer that can be news to a nine-grid there, if that was worth listing.
    notices: Option<Vec<(u64, u32)>>,
    /// For each of the last few rows, where its last search ended. A sweep's next is close by.
    hints: [std::cell::Cell<usize>; 8],
}

impl Passers {
    pub fn collect(&mut self, index: &Index) {
        recycle(&mut self.order);
        recycle(&mut self.keys);
        recycle(&mut self.list);
        for (place, sites) in (0..).zip(index.jump_sites()) {
            for (site, side) in sites.into_iter().zip([Side::Old, Side::New]) {
                self.order.extend(site.map(|site| (key(&index.rules.grid, site), place, side)));
            }
        }
        self.order.sort_unstable_by_key(|&(key, ..)| key);
        self.keys.extend(self.order.iter().map(|&(key, ..)| key).chain([u64::MAX; WINDOW]));
        self.hints = Default::default();
        let passer = |&(_, jump, side): &(u64, u32, Side)| {
            Passer::new(index, &index.jump_at(jump).record, jump, side)
        };
        self.list.extend(self.order.iter().map(passer));
        let has_nine_grids = || index.profiles.iter().any(|profile| profile.cells == Some(1));
        let is_worth_it = self.list.len() < index.store.occupied_cells() && has_nine_grids();
        self.notices = is_worth_it
            .then(|| self.notices.take())
            .map(|spare| self.notify(&index.rules.grid, spare.unwrap_or_default()));
    }

    /// A step is news in three cells of nine, so telling those beats every cell looking around.
    fn notify(&self, grid: &Grid, mut notices: Vec<(u64, u32)>) -> Vec<(u64, u32)> {
        recycle(&mut notices);
        for (place, &Passer { here, there, .. }) in (0..).zip(&self.list) {
            let (space, mut area) = (here.site.space, grid.around(here.site.cell, 1));
            if (space, here.layers) == (there.site.space, there.layers) {
                area = area.beyond(&grid.around(there.site.cell, 1));
            }
            for row in area.rows {
                let cells =
                    area.columns.clone().map(|column| Site { space, cell: Cell { row, column } });
                notices.extend(cells.map(|site| (key(grid, site), place)));
            }
        }
        notices.sort_unstable_by_key(|&(key, _)| key);
        notices
    }

    /// Those that can be news to a nine-grid stayer at `key`, if they are listed. `cursor` is as for
    /// [`Self::at`].
    #[inline(always)]
    pub fn noticed_at(
        &self,
        key: u64,
        cursor: &mut usize,
    ) -> Option<impl Iterator<Item = &Passer> + use<'_>> {
        let notices = self.notices.as_ref()?;
        *cursor += notices[*cursor..].iter().take_while(|notice| notice.0 < key).count();
        let here = notices[*cursor..].iter().take_while(move |notice| notice.0 == key);
        Some(here.map(|&(_, place)| &self.list[place as usize]))
    }

    /// How many pairs of them share a cell.
    pub fn cellmates(&self) -> u64 {
        self.keys[..self.list.len()]
            .chunk_by(|a, b| a == b)
            .map(|cell| (cell.len() as u64).pow(2))
            .sum()
    }

    /// Those at `key`. Keys must be asked for in rising order, with a `cursor` that starts at 0.
    #[inline]
    pub fn at(&self, key: u64, cursor: &mut usize) -> &[Passer] {
        *cursor += self.keys[*cursor..].iter().take_while(|&&other| other < key).count();
        let len = self.keys[*cursor..].iter().take_while(|&&other| other == key).count();
        &self.list[*cursor..*cursor + len]
    }

    /// One that a sweep at `cursor` comes to soon.
    #[inline]
    pub fn later(&self, cursor: usize) -> Option<&Passer> {
        self.list.get(cursor + 3)
    }

    /// The place of the first key that is not below `wanted`.
    #[inline(always)]
    fn find(&self, wanted: u64, hint: &std::cell::Cell<usize>) -> usize {
        let start = hint.get().saturating_sub(1);
        let below =
            self.keys[start..start + WINDOW].iter().map(|&key| usize::from(key < wanted)).sum();
        hint.set(match below {
            0 if start == 0 => 0,
            0 | WINDOW => self.keys.partition_point(|&key| key < wanted),
            _ => start + below,
        });
        hint.get()
    }

    #[inline(always)]
    pub fn visit(&self, grid: &Grid, space: u32, area: &Area, mut visit: impl FnMut(&Passer)) {
        for row in area.rows.clone() {
            let first = key(grid, Site { space, cell: Cell { row, column: area.columns.start } });
            let end = first + area.columns.len() as u64;
            let mut place = self.find(first, &self.hints[row as usize % self.hints.len()]);
            while self.keys[place] < end {
                visit(&self.list[place]);
                place += 1;
            }
        }
    }
}
