//! Some neighbouring cells of one row: who stays in them, and who comes and goes in the tick in hand.

use super::{
    filing::{Crossing, End, Filing, Kind},
    members::{Members, Run},
};
use crate::{
    collections::{
        buffers::{recycle, reserve_gently},
        prefetch,
    },
    index::layout::STRIP_WIDTH,
    sight::Appearance,
};
use std::ops::Range;

/// The members of one cell that are of one kind, and are filed as they were at the last tick.
#[derive(Clone)]
pub(crate) struct Group {
    /// It counts from the strip's first.
    pub column: u32,
    pub kind: Kind,
    /// Where they are among the strip's stayers.
    start: u32,
    len: u32,
}

impl Group {
    #[inline(always)]
    fn places(&self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// For each column of a strip and one more, where its items begin in a list that is in their order.
#[derive(Clone, Default)]
pub(super) struct Starts(pub [u32; STRIP_WIDTH as usize + 1]);

impl Starts {
    #[inline]
    pub fn of(columns: impl Iterator<Item = u32>) -> Self {
        let mut starts = [0; _];
        columns.for_each(|column| starts[(column % STRIP_WIDTH) as usize + 1] += 1);
        (1..starts.len()).for_each(|column| starts[column] += starts[column - 1]);
        Self(starts)
    }

    #[inline(always)]
    pub fn places(&self, columns: &Range<u32>) -> Range<usize> {
        self.0[columns.start as usize] as usize..self.0[columns.end as usize] as usize
    }
}

/// The crossings at one end of their way, in the order of their columns and kinds there.
#[derive(Clone, Default)]
pub(crate) struct Crossings {
    pub all: Vec<Crossing>,
    starts: Starts,
}

impl Crossings {
    #[inline(always)]
    fn sort(&mut self, end: End) {
        self.all.sort_unstable_by_key(|it| (it.at(end).cell.column, it.at(end).kind, it.slot));
        self.starts = Starts::of(self.all.iter().map(|crossing| crossing.at(end).cell.column));
    }

    #[inline(always)]
    pub fn within(&self, columns: &Range<u32>) -> &[Crossing] {
        &self.all[self.starts.places(columns)]
    }
}

#[derive(Clone, Default)]
pub(crate) struct Traffic {
    pub arrivals: Crossings,
    pub departures: Crossings,
}

impl Traffic {
    #[inline(always)]
    pub fn at(&self, end: End) -> &Crossings {
        match end {
            End::Before => &self.departures,
            End::After => &self.arrivals,
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Strip {
    /// The members of each group in turn, so that those of neighbouring cells are one run.
    stayers: Members,
    stayer_starts: Starts,
    /// By column and kind. None is empty.
    pub groups: Vec<Group>,
    starts: Starts,
    pub(super) traffic: Option<Box<Traffic>>,
    /// A bit for each width of view that a stayer or an arrival has.
    pub views: u64,
    /// A bit for each column in which a stayer has a view.
    pub watched_from: u32,
    /// The layers that all stayers are on. It is 0 if any of them is a child or may linger.
    pub common_layers: u32,
}

impl Strip {
    #[inline(always)]
    pub fn groups_within(&self, columns: &Range<u32>) -> &[Group] {
        &self.groups[self.starts.places(columns)]
    }

    #[inline(always)]
    pub fn members_of(&self, group: &Group) -> Run<'_> {
        Run { list: &self.stayers, places: group.places() }
    }

    #[inline(always)]
    pub fn stayers_within(&self, columns: &Range<u32>) -> Run<'_> {
        Run { list: &self.stayers, places: self.stayer_starts.places(columns) }
    }

    /// The crossings that have this end in some of its columns.
    #[inline(always)]
    pub(super) fn crossings_within(&self, end: End, columns: &Range<u32>) -> &[Crossing] {
        self.traffic.as_ref().map_or(&[], |traffic| traffic.at(end).within(columns))
    }

    pub fn arrivals(&self) -> &[Crossing] {
        self.traffic.as_ref().map_or(&[], |traffic| &traffic.arrivals.all)
    }

    pub fn departures(&self) -> &[Crossing] {
        self.traffic.as_ref().map_or(&[], |traffic| &traffic.departures.all)
    }

    /// Asks for the memory that the crossings with one end in it will change.
    #[inline]
    pub(super) fn prefetch(&self, end: End) {
        let crossings = self.traffic.iter().flat_map(|traffic| &traffic.at(end).all);
        if let Some(first) = crossings.map(|it| it.at(end).cell.column % STRIP_WIDTH).min() {
            let places = self.stayer_starts.places(&(first..STRIP_WIDTH));
            prefetch(&self.groups[..]);
            prefetch(&self.stayers.slots[places.clone()]);
            prefetch(&self.stayers.ids[places]);
        }
    }

    /// The place of the group that is filed so, or of the first after where it would be.
    #[inline]
    fn place(&self, filing: &Filing) -> Result<usize, usize> {
        let column = filing.cell.column % STRIP_WIDTH;
        let places = self.starts.places(&(column..column + 1));
        let found = self.groups[places.clone()].binary_search_by_key(&filing.kind, |it| it.kind);
        found.map(|place| places.start + place).map_err(|place| places.start + place)
    }

    /// Makes stayers of the last tick's arrivals, and gives the memory of its traffic.
    pub(super) fn forget_traffic(&mut self) -> Option<Box<Traffic>> {
        let mut traffic = self.traffic.take()?;
        if !traffic.arrivals.all.is_empty() {
            self.admit(&traffic.arrivals.all);
        }
        recycle(&mut traffic.arrivals.all);
        recycle(&mut traffic.departures.all);
        Some(traffic)
    }

    /// Puts the tick's traffic in order, and takes its departures out of their cells.
    pub(super) fn take_in_traffic(&mut self) {
        let Some(mut traffic) = self.traffic.take() else { return };
        traffic.arrivals.sort(End::After);
        traffic.departures.sort(End::Before);
        if !traffic.departures.all.is_empty() {
            self.dismiss(&traffic.departures.all);
        }
        for arrival in &traffic.arrivals.all {
            self.views |= arrival.after.kind.view_bit();
        }
        self.traffic = Some(traffic);
    }

    /// It works from the back, so that no stayer is shifted twice.
    fn admit(&mut self, arrivals: &[Crossing]) {
        let (known_groups, known) = (self.groups.len(), self.stayers.len());
        let (mut unshifted, mut waiting) = (known, arrivals.len());
        self.stayers.resize_gently(known + waiting);
        for alike in arrivals.chunk_by(|a, b| a.after == b.after).rev() {
            let (Filing { cell, kind, .. }, len) = (alike[0].after, alike.len() as u32);
            let end = match self.place(&alike[0].after) {
                Ok(place) => {
                    self.groups[place].len += len;
                    self.groups[place].places().end - alike.len()
                }
                Err(next) => {
                    let column = cell.column % STRIP_WIDTH;
                    reserve_gently(&mut self.groups, 1);
                    self.groups.push(Group { column, kind, start: 0, len });
                    self.groups[..known_groups].get(next).map_or(known, |it| it.start as usize)
                }
            };
            self.stayers.shift(end..unshifted, end + waiting);
            (unshifted, waiting) = (end, waiting - alike.len());
            for (place, arrival) in (end + waiting..).zip(alike) {
                self.stayers.put(place, arrival.id, arrival.slot);
            }
        }
        if self.groups.len() > known_groups {
            self.groups.sort_unstable_by_key(|group| (group.column, group.kind));
            self.survey_kinds();
        }
        self.line_up_groups();
    }

    fn dismiss(&mut self, departures: &[Crossing]) {
        let (mut kept, mut unshifted, mut has_emptied) = (0, 0, false);
        for gone in departures.chunk_by(|a, b| a.before == b.before) {
            let place = self.place(&gone[0].before).expect("whoever departs is filed there");
            let (group, stayers) = (&mut self.groups[place], &mut self.stayers);
            let (former_end, mut unsearched) = (group.places().end, group.places().end);
            // The last of the group takes the place of each that is gone.
            for _ in gone {
                let slots = &stayers.slots[..unsearched];
                let found = match gone {
                    [one] => slots.iter().rposition(|&slot| slot == one.slot),
                    _ => slots
                        .iter()
                        .rposition(|slot| gone.binary_search_by_key(slot, |it| it.slot).is_ok()),
                };
                unsearched = found.expect("whoever departs is filed there");
                group.len -= 1;
                let last = group.places().end;
                stayers.put(unsearched, stayers.ids[last], stayers.slots[last]);
            }
            stayers.shift(unshifted..group.places().end, kept);
            (kept, unshifted) = (kept + group.places().end - unshifted, former_end);
            has_emptied |= group.len == 0;
        }
        self.stayers.shift(unshifted..self.stayers.len(), kept);
        self.stayers.resize_gently(self.stayers.len() - departures.len());
        if has_emptied {
            self.groups.retain(|group| group.len > 0);
            self.survey_kinds();
        }
        self.line_up_groups();
    }

    /// Works out what follows from which groups there are.
    fn survey_kinds(&mut self) {
        self.starts = Starts::of(self.groups.iter().map(|group| group.column));
        (self.views, self.watched_from, self.common_layers) = (0, 0, u32::MAX);
        for Group { kind, column, .. } in &self.groups {
            let Appearance { layers, depth, lingers, .. } = kind.target;
            self.views |= kind.view_bit();
            self.watched_from |= u32::from(kind.reader.is_some()) << column;
            self.common_layers &= if depth > 0 || lingers { 0 } else { layers };
        }
    }

    /// Works out what follows from their lengths.
    #[inline]
    fn line_up_groups(&mut self) {
        let mut end = 0;
        for group in &mut self.groups {
            group.start = end;
            end += group.len;
        }
        let start = |group: u32| self.groups.get(group as usize).map_or(end, |group| group.start);
        self.stayer_starts = Starts(self.starts.0.map(start));
    }
}
