//! Who comes into the views from one strip and who goes out of them, found once for all its columns.

use super::{
    filing::{Crossing, End, StripKey},
    map::CellMap,
    members::{Members, Run},
    strip::Starts,
    turnover::Turnover,
};
use crate::{
    collections::{buffers::push_if, ones},
    model::EntityId,
    sight::Appearance,
    world::Slot,
};
use std::cmp::Reverse;

/// An entity that is at one end of its way in the views from some columns, and may not be at the other.
#[derive(Clone, Copy)]
struct NearbyCrossing {
    id: EntityId,
    slot: Slot,
    may_linger: bool,
    here: Showing,
    there: Showing,
}

/// How an entity shows at one end of its way.
#[derive(Clone, Copy)]
struct Showing {
    appearance: Appearance,
    /// A bit for each column from which a view reaches its cell.
    columns: u32,
}

/// One entity that passes through the edge of the views from one column.
struct Passage {
    column: u32,
    id: EntityId,
    slot: Slot,
}

/// Those that leave, or those that enter.
#[derive(Default)]
struct Side {
    nearby: Vec<NearbyCrossing>,
    passages: Vec<Passage>,
    /// Those of each column in turn.
    sorted: Members,
    starts: Starts,
    /// A bit for each column with one that may linger.
    lingering: u32,
}

impl Side {
    /// Gives a bit for each column whose views one of them may pass into or out of.
    #[inline(always)]
    fn add(&mut self, crossings: &[Crossing], key: StripKey, cells: u32, end: End) -> u32 {
        let mut all_columns = 0;
        for crossing @ &Crossing { id, slot, may_linger, changes_appearance, .. } in crossings {
            let [here, there] = crossing.ends(end).map(|it| Showing {
                appearance: it.kind.target,
                columns: key.columns_near(it, cells),
            });
            let columns = here.columns & !(there.columns * u32::from(!changes_appearance));
            push_if(
                &mut self.nearby,
                columns != 0,
                NearbyCrossing { id, slot, may_linger, here, there },
            );
            all_columns |= columns;
        }
        all_columns
    }

    #[inline(always)]
    fn sort(&mut self, sees: u32, wanted: u32) {
        self.passages.clear();
        self.lingering = 0;
        let seen_from = |end: Showing| end.columns * u32::from(end.appearance.shows_to(sees));
        for &NearbyCrossing { id, slot, may_linger, here, there } in &self.nearby {
            let columns = wanted & seen_from(here) & !seen_from(there);
            self.lingering |= columns * u32::from(may_linger);
            for column in ones(columns.into()) {
                self.passages.push(Passage { column: column as u32, id, slot });
            }
        }
        self.starts = Starts::of(self.passages.iter().map(|passage| passage.column));
        // The spare places at the end let the last columns be copied as quickly as the others.
        self.sorted.resize(self.passages.len() + Turnover::FEW);
        let mut next = self.starts.clone();
        for &Passage { column, id, slot } in &self.passages {
            self.sorted.put(next.0[column as usize] as usize, id, slot);
            next.0[column as usize] += 1;
        }
    }

    #[inline(always)]
    fn of(&self, column: u32) -> Run<'_> {
        Run { list: &self.sorted, places: self.starts.places(&(column..column + 1)) }
    }
}

#[derive(Default)]
pub(crate) struct NearbyCrossings {
    leaving: Side,
    entering: Side,
}

impl NearbyCrossings {
    /// For the views that reach so many cells from some columns of a strip. Gives those that may have any.
    pub fn find(&mut self, map: CellMap, key: StripKey, columns: u32, cells: u32) -> u32 {
        let (Self { leaving, entering }, mut passed) = (self, 0);
        leaving.nearby.clear();
        entering.nearby.clear();
        let span = columns.trailing_zeros()..u32::BITS - columns.leading_zeros();
        map.for_strips(key.space, &key.surroundings(span, cells, map.grid), |_, strip, columns| {
            if let Some(traffic) = &strip.traffic {
                passed |= leaving.add(traffic.departures.within(&columns), key, cells, End::Before);
                passed |= entering.add(traffic.arrivals.within(&columns), key, cells, End::After);
            }
        });
        leaving.nearby.sort_unstable_by_key(|it| Reverse(it.here.appearance.depth));
        entering.nearby.sort_unstable_by_key(|it| it.here.appearance.depth);
        columns & passed
    }

    /// Readies the turnovers of the views from some columns that see these layers.
    pub fn sort(&mut self, sees: u32, columns: u32) {
        self.leaving.sort(sees, columns);
        self.entering.sort(sees, columns);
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
