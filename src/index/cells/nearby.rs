//! Who comes into the views from one strip and who goes out of them, found once for all its columns.

use super::{
    filing::{Crossing, End, StripKey},
    map::CellMap,
    members::{Members, Run},
    strip::Starts,
    turnover::Turnover,
};
use crate::collections::{buffers::push_if, ones};
use std::cmp::Reverse;

/// An entity that is at one end of its way in the views from some columns, and may not be at the other.
#[derive(Clone, Copy)]
struct NearbyCrossing<'a> {
    crossing: &'a Crossing,
    /// A bit for each column from which a view reaches its cell at this end, and at the other.
    from_here: u32,
    from_there: u32,
}

/// Those that leave, or those that enter.
#[derive(Default)]
struct Side<'a> {
    nearby: Vec<NearbyCrossing<'a>>,
    /// Each column whose views one of them passes through.
    passages: Vec<(u32, &'a Crossing)>,
    /// Those of each column in turn.
    sorted: Members,
    starts: Starts,
    /// A bit for each column with one that may linger.
    lingering: u32,
}

impl<'a> Side<'a> {
    #[inline(always)]
    fn add(&mut self, crossings: &'a [Crossing], key: StripKey, cells: u32, end: End) {
        for crossing in crossings {
            let [from_here, from_there] = crossing.ends(end).map(|it| key.columns_near(it, cells));
            let may_pass = (from_here & !from_there != 0) | crossing.changes_appearance;
            push_if(&mut self.nearby, may_pass, NearbyCrossing { crossing, from_here, from_there });
        }
    }

    #[inline(always)]
    fn sort(&mut self, sees: u32, wanted: u32, end: End) {
        self.passages.clear();
        self.lingering = 0;
        for &NearbyCrossing { crossing, from_here, from_there } in &self.nearby {
            let [shows_here, shows_there] =
                crossing.ends(end).map(|it| u32::from(it.kind.target.shows_to(sees)));
            let columns = wanted & (from_here * shows_here) & !(from_there * shows_there);
            self.lingering |= columns * u32::from(crossing.may_linger);
            ones(columns.into()).for_each(|column| self.passages.push((column as u32, crossing)));
        }
        self.starts = Starts::of(self.passages.iter().map(|&(column, _)| column));
        // The spare places at the end let the last columns be copied as quickly as the others.
        self.sorted.resize(self.passages.len() + Turnover::FEW);
        let mut next = self.starts.clone();
        for &(column, crossing) in &self.passages {
            self.sorted.put(next.0[column as usize] as usize, crossing.id, crossing.slot);
            next.0[column as usize] += 1;
        }
    }

    #[inline(always)]
    fn of(&self, column: u32) -> Run<'_> {
        Run { list: &self.sorted, places: self.starts.places(&(column..column + 1)) }
    }
}

#[derive(Default)]
pub(crate) struct NearbyCrossings<'a> {
    leaving: Side<'a>,
    entering: Side<'a>,
}

impl<'a> NearbyCrossings<'a> {
    /// For the views that reach so many cells from some columns of a strip. Gives those that may have any.
    pub fn find(&mut self, map: CellMap<'a>, key: StripKey, columns: u32, cells: u32) -> u32 {
        let Self { leaving, entering } = self;
        leaving.nearby.clear();
        entering.nearby.clear();
        let span = columns.trailing_zeros()..u32::BITS - columns.leading_zeros();
        map.for_strips(key.space, &key.surroundings(span, cells, map.grid), |_, strip, columns| {
            if let Some(traffic) = &strip.traffic {
                leaving.add(traffic.departures.within(&columns), key, cells, End::Before);
                entering.add(traffic.arrivals.within(&columns), key, cells, End::After);
            }
        });
        leaving.nearby.sort_unstable_by_key(|it| Reverse(it.crossing.before.kind.target.depth));
        entering.nearby.sort_unstable_by_key(|it| it.crossing.after.kind.target.depth);
        let passed = |it: &NearbyCrossing| {
            it.from_here & if it.crossing.changes_appearance { u32::MAX } else { !it.from_there }
        };
        columns & leaving.nearby.iter().chain(&entering.nearby).fold(0, |all, it| all | passed(it))
    }

    /// Readies the turnovers of the views from some columns that see these layers.
    pub fn sort(&mut self, sees: u32, columns: u32) {
        self.leaving.sort(sees, columns, End::Before);
        self.entering.sort(sees, columns, End::After);
    }

    /// What a view from one column lost and gained, as [`Comparison`](super::Comparison) would find it.
    #[inline(always)]
    pub fn turnover(&self, column: u32) -> Turnover<'_> {
        Turnover {
            left: self.leaving.of(column),
            entered: self.entering.of(column),
            may_linger: self.leaving.lingering >> column & 1 != 0,
            may_have_lingered: self.entering.lingering >> column & 1 != 0,
        }
    }
}
