//! Reads all bands' cells as one map: what a view of cells holds, and what it has gained and lost.

use super::{Cells, Crossing, Filing, Member, Reader, Strip, StripKey, Traffic};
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
    pub left: Vec<Member>,
    pub entered: Vec<Member>,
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

    #[inline(always)]
    fn for_stayers(&self, space: u32, area: &Area, mut take: impl FnMut(&'a [Member])) {
        self.for_strips(space, area, |strip, columns| {
            strip.stayers_within(&columns).iter().for_each(|members| take(members));
        });
    }

    /// Hands `take` each member of an area, as of the latest tick that the cells have been taken to.
    pub fn for_members(&self, space: u32, area: &Area, mut take: impl FnMut(Member)) {
        self.for_strips(space, area, |strip, columns| {
            strip.stayers_within(&columns).iter().flatten().copied().for_each(&mut take);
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
        let mut offer = |from: Cell, member: Member| {
            if let Some(reader) =
                member.reader.filter(|reader| from.cells_to(cell) <= reader.cells.into())
            {
                take(member.slot, reader);
            }
        };
        let area = self.grid.around(cell, widest);
        for row in area.rows {
            for first_column in (area.columns.start / STRIP_WIDTH * STRIP_WIDTH..area.columns.end)
                .step_by(STRIP_WIDTH as usize)
            {
                let Some(strip) = self.strip(StripKey { space, row, first_column }) else {
                    continue;
                };
                let Some(reach) = strip
                    .widest_view
                    .map(u32::from)
                    .filter(|&reach| row.abs_diff(cell.row) <= reach)
                else {
                    continue;
                };
                for (column, members) in strip.cells() {
                    let from = Cell { row, column: first_column + column };
                    if from.cells_to(cell) <= reach {
                        members.iter().for_each(|&member| offer(from, member));
                    }
                }
                strip
                    .arrivals()
                    .iter()
                    .for_each(|arrival| offer(arrival.after.cell, arrival.member()));
            }
        }
    }

    /// Whether anyone has come to an area or gone from it, or to or from a strip that it touches.
    pub fn has_traffic(&self, space: u32, area: &Area) -> bool {
        let mut has_traffic = false;
        self.for_strips(space, area, |strip, _| has_traffic |= strip.traffic.is_some());
        has_traffic
    }

    /// Lists what a view lost and gained between the last tick and the one in hand. Either end may
    /// be missing. `news` is left empty.
    pub fn compare(
        &self,
        old: Option<&CellView>,
        new: Option<&CellView>,
        changes: &mut CellChanges,
    ) {
        let CellChanges { left, entered, news } = changes;
        left.clear();
        entered.clear();
        news.clear();
        let is_in =
            |filing: &Filing, view: Option<&CellView>| view.is_some_and(|view| filing.is_in(view));
        let mut depart = |traffic: &Traffic, columns: &Range<u32>| {
            let departures = traffic.departures.within(columns).iter();
            left.extend(
                departures
                    .filter(|it| is_in(&it.before, old) & !is_in(&it.after, new))
                    .map(Crossing::member),
            );
        };
        let mut arrive = |traffic: &Traffic, columns: &Range<u32>| {
            let arrivals = traffic.arrivals.within(columns).iter();
            entered.extend(
                arrivals
                    .filter(|it| is_in(&it.after, new) & !is_in(&it.before, old))
                    .map(Crossing::member),
            );
        };
        if let Some(view) = old.filter(|_| old == new) {
            return self.for_traffic(view, |traffic, columns| {
                depart(traffic, columns);
                arrive(traffic, columns);
            });
        }
        if let Some(old) = old {
            self.for_traffic(old, depart);
            self.stayers_only_in(old, new, left);
        }
        if let Some(new) = new {
            self.for_traffic(new, arrive);
            self.stayers_only_in(new, old, entered);
        }
    }

    #[inline(always)]
    fn for_traffic(&self, view: &CellView, mut take: impl FnMut(&Traffic, &Range<u32>)) {
        self.for_strips(view.space, &view.area, |strip, columns| {
            if let Some(traffic) = &strip.traffic {
                take(traffic, &columns);
            }
        });
    }

    fn stayers_only_in(&self, view: &CellView, other: Option<&CellView>, found: &mut Vec<Member>) {
        let mut add = |area: &Area, unless_on: u32| {
            self.for_stayers(view.space, area, |members| {
                let is_found = |member: &&Member| {
                    (member.layers & view.sees != 0) & (member.layers & unless_on == 0)
                };
                match members.iter().all(|member| is_found(&member)) {
                    true => found.extend_from_slice(members),
                    false => found.extend(members.iter().filter(is_found)),
                }
            });
        };
        let Some(other) = other.filter(|other| other.space == view.space) else {
            return add(&view.area, 0);
        };
        view.area.beyond(&other.area).for_each(|area| add(&area, 0));
        if other.sees != view.sees {
            add(&view.area.within(&other.area), other.sees);
        }
    }

    /// Lists the targets with news that a view held at the last tick and still holds.
    pub fn find_news(&self, world: &World, old: &CellView, new: &CellView, news: &mut Vec<Slot>) {
        let has_news = |slot| world.agenda.newsworthy.contains(slot);
        if old.space == new.space {
            self.for_stayers(new.space, &new.area.within(&old.area), |members| {
                let held = members
                    .iter()
                    .filter(|it| it.layers & old.sees != 0 && it.layers & new.sees != 0);
                news.extend(held.map(|member| member.slot).filter(|&slot| has_news(slot)));
            });
        }
        self.for_traffic(new, |traffic, columns| {
            let held = traffic
                .arrivals
                .within(columns)
                .iter()
                .filter(|it| it.after.is_in(new) && it.before.is_in(old));
            news.extend(held.map(|crossing| crossing.slot).filter(|&slot| has_news(slot)));
        });
    }
}
