//! Reads all bands' cells as one map: what a view of cells holds, and what it has gained and lost.

use super::{
    Cells,
    filing::{Crossing, Filing, Member, Reader, StripKey},
    strip::{Crossings, Members, Stayers, Strip, Traffic},
};
use crate::{
    geometry::{Area, Cell, Grid},
    index::layout::{Layout, STRIP_WIDTH},
    sight::CellView,
    world::{Slot, World},
};
use std::{ops::Range, sync::Arc};

/// What a view of cells has lost and gained, and which of those that stay have news.
#[derive(Default)]
pub(crate) struct CellChanges {
    pub left: Members,
    pub entered: Members,
    /// Whether any that has left is special now.
    pub has_lost_specials: bool,
    pub news: Vec<Slot>,
}

/// The cells of all bands, to read.
#[derive(Clone, Copy)]
pub(crate) struct CellMap<'a> {
    pub parts: &'a [Arc<Cells>],
    pub layout: &'a Layout,
    pub grid: &'a Grid,
}

impl<'a> CellMap<'a> {
    #[inline(always)]
    fn strip(&self, key: StripKey) -> Option<&'a Strip> {
        self.parts[key.owner(self.layout, self.grid)].strips.get(&key)
    }

    /// Hands `take` each strip that an area touches, with the area's columns in it.
    #[inline(always)]
    fn for_strips(&self, space: u32, area: &Area, mut take: impl FnMut(&'a Strip, Range<u32>)) {
        let Range { start, end } = area.columns;
        for row in area.rows.clone() {
            let mut first_column = start / STRIP_WIDTH * STRIP_WIDTH;
            while first_column < end {
                if let Some(strip) = self.strip(StripKey { space, row, first_column }) {
                    take(
                        strip,
                        start.saturating_sub(first_column)..(end - first_column).min(STRIP_WIDTH),
                    );
                }
                first_column += STRIP_WIDTH;
            }
        }
    }

    /// Hands `take` each member of an area, as of the latest tick that the cells have been taken to.
    pub fn for_members(&self, space: u32, area: &Area, mut take: impl FnMut(Member)) {
        self.for_strips(space, area, |strip, columns| {
            for Stayers { kind, members, .. } in strip.stayers_within(&columns) {
                members.slots.iter().for_each(|&slot| take(Member { slot, kind: *kind }));
            }
            if let Some(traffic) = &strip.traffic {
                traffic.arrivals.within(&columns).iter().map(Crossing::member).for_each(&mut take);
            }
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
        let reader_from = |from: Cell, reader: Option<Reader>| {
            reader.filter(|it| from.cells_to(cell) <= it.cells.into())
        };
        let area = self.grid.around(cell, widest);
        for key @ StripKey { row, first_column, .. } in StripKey::of_area(space, &area) {
            let strip = self.strip(key);
            let Some(strip) = strip.filter(|strip| strip.views >> row.abs_diff(cell.row) != 0)
            else {
                continue;
            };
            for Stayers { column, kind, members } in &strip.stayers {
                if let Some(reader) =
                    reader_from(Cell { row, column: first_column + column }, kind.reader)
                {
                    members.slots.iter().for_each(|&slot| take(slot, reader));
                }
            }
            for Crossing { slot, after, .. } in strip.arrivals() {
                reader_from(after.cell, after.kind.reader).inspect(|&reader| take(*slot, reader));
            }
        }
    }

    /// Lists what the view of `watcher` lost and gained between the last tick and the one in hand. Either
    /// end may be missing. `news` is left empty.
    pub fn compare(
        &self,
        old: Option<&CellView>,
        new: Option<&CellView>,
        watcher: Slot,
        changes: &mut CellChanges,
    ) {
        let CellChanges { left, entered, has_lost_specials, news } = changes;
        news.clear();
        *has_lost_specials = self.only_in(
            old,
            new,
            watcher,
            left,
            |traffic| &traffic.departures,
            |it| [&it.before, &it.after],
        );
        self.only_in(
            new,
            old,
            watcher,
            entered,
            |traffic| &traffic.arrivals,
            |it| [&it.after, &it.before],
        );
    }

    /// Lists what `view` holds at one end of the tick, and `other` doesn't at the other. Gives whether any
    /// of that is special now.
    #[inline(always)]
    fn only_in(
        &self,
        view: Option<&CellView>,
        other: Option<&CellView>,
        watcher: Slot,
        found: &mut Members,
        crossings: impl Fn(&Traffic) -> &Crossings,
        ends: impl Fn(&Crossing) -> [&Filing; 2],
    ) -> bool {
        found.clear();
        let (Some(view), mut has_specials) = (view, false) else { return false };
        self.for_traffic(view.space, &view.area, |traffic, columns| {
            for crossing in crossings(traffic).within(columns) {
                let [here, there] = ends(crossing);
                let is_found = (here.kind.layers & view.sees != 0)
                    & !other.is_some_and(|other| there.is_in(other))
                    & (crossing.slot != watcher);
                found.push_if(is_found, crossing.id, crossing.slot);
                has_specials |= is_found & crossing.is_special;
            }
        });
        let mut add_stayers = |area: &Area, unless_on: u32| {
            self.for_strips(view.space, area, |strip, columns| {
                for Stayers { kind, members, .. } in strip.stayers_within(&columns) {
                    if kind.layers & view.sees != 0 && kind.layers & unless_on == 0 {
                        found.extend(members);
                    }
                }
            });
        };
        match other.filter(|other| other.space == view.space) {
            None => add_stayers(&view.area, 0),
            Some(other) if other == view => {}
            Some(other) => {
                view.area.beyond(&other.area).for_each(|area| add_stayers(&area, 0));
                if other.sees != view.sees {
                    add_stayers(&view.area.within(&other.area), other.sees);
                }
            }
        }
        has_specials
    }

    #[inline(always)]
    pub(super) fn for_traffic(
        &self,
        space: u32,
        area: &Area,
        mut take: impl FnMut(&'a Traffic, &Range<u32>),
    ) {
        self.for_strips(space, area, |strip, columns| {
            if let Some(traffic) = &strip.traffic {
                take(traffic, &columns);
            }
        });
    }

    /// Those strips of a band from which a view could reach a strip with traffic or a target with news. It
    /// gives up if to go through all the band's strips would be quicker.
    pub fn stirred_strips(
        &self,
        world: &World,
        band: usize,
    ) -> Option<Vec<(&'a StripKey, &'a Strip)>> {
        let (own, widest) = (&self.parts[band].strips, world.widest_cell_view().unwrap_or(0));
        let with_news = world
            .agenda
            .newsworthy
            .iter()
            .map(|slot| Filing::of(&world.now, self.grid, slot).strip());
        let sources = self.parts.iter().flat_map(|part| part.busy.iter().copied()).chain(with_news);
        let most = own.len() / (2 * widest as usize + 1).pow(2);
        let sources: Vec<_> = sources.take(most + 1).collect();
        if sources.len() > most {
            return None;
        }
        let mut found = Vec::new();
        for source in sources {
            let keys = StripKey::of_area(source.space, &source.surroundings(widest, self.grid));
            found.extend(keys.filter_map(|key| own.get_key_value(&key)));
        }
        Some(found)
    }

    /// Lists the targets with news that a view held at the last tick and still holds.
    pub fn find_news(&self, world: &World, old: &CellView, new: &CellView, news: &mut Vec<Slot>) {
        let has_news = |&slot: &Slot| world.agenda.newsworthy.contains(slot);
        if old.space == new.space {
            self.for_strips(new.space, &new.area.within(&old.area), |strip, columns| {
                for Stayers { kind, members, .. } in strip.stayers_within(&columns) {
                    if kind.layers & old.sees != 0 && kind.layers & new.sees != 0 {
                        news.extend(members.slots.iter().copied().filter(has_news));
                    }
                }
            });
        }
        self.for_traffic(new.space, &new.area, |traffic, columns| {
            let arrivals = traffic.arrivals.within(columns).iter();
            let held = arrivals.filter(|it| it.after.is_in(new) && it.before.is_in(old));
            news.extend(held.map(|crossing| crossing.slot).filter(has_news));
        });
    }
}
