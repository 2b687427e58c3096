//! Reads all bands' cells as one map.

use super::{
    Cells,
    filing::{Crossing, End, Filing, Part, Reader, StripKey},
    strip::Strip,
};
use crate::{
    collections::{Map, Set, buffers::append_those},
    geometry::{Area, Cell, Grid},
    index::layout::{Layout, STRIP_WIDTH},
    sight::CellView,
    world::{Slot, World},
};
use std::{ops::Range, sync::Arc};

/// The cells of all bands, to read.
#[derive(Clone, Copy)]
pub(crate) struct CellMap<'a> {
    pub parts: &'a [Arc<Cells>],
    pub layout: &'a Layout,
    pub grid: &'a Grid,
}

impl<'a> CellMap<'a> {
    /// Hands `take` each strip that an area touches, with the area's columns in it.
    #[inline(always)]
    pub(super) fn for_strips(
        &self,
        space: u32,
        area: &Area,
        mut take: impl FnMut(StripKey, &'a Strip, Range<u32>),
    ) {
        let Range { start, end } = area.columns;
        for row in area.rows.clone() {
            let mut first_column = start / STRIP_WIDTH * STRIP_WIDTH;
            while first_column < end {
                let key = StripKey { space, row, first_column };
                if let Some(strip) = self.parts[key.owner(self.layout, self.grid)].strips.get(&key)
                {
                    take(key, strip, key.columns_of(&area.columns));
                }
                first_column += STRIP_WIDTH;
            }
        }
    }

    /// Hands `take` each target that a view holds, as of the latest tick that the cells have been taken to.
    pub fn for_targets(&self, view: &CellView, mut take: impl FnMut(Slot)) {
        self.for_strips(view.space, &view.area, |_, strip, columns| {
            for group in strip.groups_within(&columns) {
                if group.kind.target.shows_to(view.sees) {
                    strip.members_of(group).slots().iter().copied().for_each(&mut take);
                }
            }
            let arrivals = strip.crossings_within(End::After, &columns).iter();
            arrivals.filter(|it| it.after.is_in(view)).for_each(|arrival| take(arrival.slot));
        });
    }

    /// Hands `take` each watcher whose view, which is at most `widest` cells, reaches `cell`.
    pub fn for_readers(
        &self,
        space: u32,
        cell: Cell,
        widest: u32,
        mut take: impl FnMut(Slot, Reader),
    ) {
        self.for_strips(space, &self.grid.around(cell, widest), |key, strip, columns| {
            if strip.views >> key.row.abs_diff(cell.row) == 0 {
                return;
            }
            let reaches = |from: Cell, reader: Reader| from.cells_to(cell) <= reader.cells.into();
            for group in strip.groups_within(&columns) {
                if let Some(reader) =
                    group.kind.reader.filter(|&it| reaches(key.cell(group.column), it))
                {
                    strip.members_of(group).slots().iter().for_each(|&slot| take(slot, reader));
                }
            }
            for Crossing { slot, after, .. } in strip.arrivals() {
                if let Some(reader) = after.kind.reader.filter(|&it| reaches(after.cell, it)) {
                    take(*slot, reader);
                }
            }
        });
    }

    /// The strips that have traffic.
    pub fn busy_strips(&self) -> impl Iterator<Item = StripKey> {
        self.parts.iter().flat_map(|part| part.busy.iter().copied())
    }

    /// The strip of each target with news, which is the one that it was in if it is gone.
    pub fn strips_with_news(&self, world: &World) -> impl Iterator<Item = StripKey> {
        world.agenda.newsworthy.iter().map(|slot| {
            let state = if world.now.body(slot).is_present() { &world.now } else { world.last() };
            Filing::of(state, self.grid, slot, Part::Main).strip()
        })
    }

    /// Those strips of a band from which a view could reach any of some others. It gives up if to go
    /// through all the band's strips would be quicker.
    pub fn strips_near(
        &self,
        world: &World,
        band: usize,
        all_sources: impl Iterator<Item = StripKey>,
    ) -> Option<Map<StripKey, &'a Strip>> {
        let widest = world.widest_cell_view().unwrap_or(0);
        // To go through a strip takes about as long as to look a few dozen up.
        let own = self.parts[band].strips.len();
        let (most, mut sources) =
            ((own / 6).min(8 * own / (2 * widest as usize + 1)), Set::default());
        for source in all_sources {
            sources.insert(source);
            (sources.len() <= most).then_some(())?;
        }
        let mut found = Map::default();
        for source in sources {
            self.for_strips(
                source.space,
                &source.surroundings(0..STRIP_WIDTH, widest, self.grid),
                |key, strip, _| {
                    let may_reach =
                        strip.views >> key.row.abs_diff(source.row) != 0 || key == source;
                    if may_reach && key.owner(self.layout, self.grid) == band {
                        found.insert(key, strip);
                    }
                },
            );
        }
        Some(found)
    }

    /// Lists the targets with news that a view held at the last tick and still holds.
    pub fn find_news(&self, world: &World, old: &CellView, new: &CellView, news: &mut Vec<Slot>) {
        let has_news = |&slot: &Slot| world.agenda.newsworthy.contains(slot);
        self.for_strips(new.space, &new.area, |key, strip, columns| {
            if key.space == old.space && old.area.rows.contains(&key.row) {
                for group in
                    strip.groups_within(&key.columns_of(&new.area.within(&old.area).columns))
                {
                    if group.kind.target.shows_to(old.sees) && group.kind.target.shows_to(new.sees)
                    {
                        append_those(news, strip.members_of(group).slots(), has_news);
                    }
                }
            }
            let arrivals = strip.crossings_within(End::After, &columns).iter();
            let held = arrivals.filter(|it| it.after.is_in(new) && it.before.is_in(old));
            news.extend(held.map(|crossing| crossing.slot).filter(has_news));
        });
    }
}
