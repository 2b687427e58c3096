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
};
use std::ops::Range;

/// The members of one cell that are of one kind, and are filed as they were at the last tick.
#[derive(Clone)]
pub(crate) struct Group {
    /// It counts from the strip's first.
    pub column: u32,
    pub kind: Kind,
    /// Where they are among the strip's stayers, and how many there is room for.
    start: u32,
    len: u32,
    room: u32,
}

impl Group {
    #[inline(always)]
    fn places(&self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    /// Gives it room at the end of `to` for so many members, and a few more. That room has yet to be filled.
    fn make_room(&mut self, members: u32, to: &mut Members) {
        (self.start, self.room) = (to.len() as u32, members + members / 4 + 1);
        to.lengthen_gently(self.room as usize);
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
    /// The members of all groups, with room to spare between them, and how many they are.
    stayers: Members,
    population: usize,
    /// By column and kind. None is empty.
    pub groups: Vec<Group>,
    starts: Starts,
    pub(super) traffic: Option<Box<Traffic>>,
    /// A bit for each width of view that a stayer or an arrival has.
    pub views: u64,
    /// A bit for each column in which a stayer has a view.
    pub watched_from: u32,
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

    pub fn arrivals(&self) -> &[Crossing] {
        self.traffic.as_ref().map_or(&[], |traffic| &traffic.arrivals.all)
    }

    pub fn departures(&self) -> &[Crossing] {
        self.traffic.as_ref().map_or(&[], |traffic| &traffic.departures.all)
    }

    /// Asks for the groups that its traffic will change, or for their members.
    #[inline]
    pub(super) fn prefetch(&self, end: End, wants_members: bool) {
        for crossing in self.traffic.iter().flat_map(|traffic| &traffic.at(end).all) {
            let column = crossing.at(end).cell.column % STRIP_WIDTH;
            for group in self.groups_within(&(column..column + 1)).iter().take(2) {
                prefetch(group);
                if wants_members {
                    let places = group.places();
                    prefetch(&self.stayers.slots[places.start..places.end.min(places.start + 32)]);
                    prefetch(&self.stayers.ids[places.start..places.end.min(places.start + 32)]);
                }
            }
        }
    }

    /// The place of the group that is filed so.
    #[inline]
    fn place(&self, filing: &Filing) -> Option<usize> {
        let column = filing.cell.column % STRIP_WIDTH;
        let places = self.starts.places(&(column..column + 1));
        let found = self.groups[places.clone()].binary_search_by_key(&filing.kind, |it| it.kind);
        found.ok().map(|place| places.start + place)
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

    fn admit(&mut self, arrivals: &[Crossing]) {
        let known_groups = self.groups.len();
        for alike in arrivals.chunk_by(|a, b| a.after == b.after) {
            let Filing { cell, kind, .. } = alike[0].after;
            let place = self.place(&alike[0].after).unwrap_or_else(|| {
                let column = cell.column % STRIP_WIDTH;
                reserve_gently(&mut self.groups, 1);
                self.groups.push(Group { column, kind, start: 0, len: 0, room: 0 });
                self.groups.len() - 1
            });
            let (group, stayers) = (&mut self.groups[place], &mut self.stayers);
            if group.len + alike.len() as u32 > group.room {
                let former = group.places();
                group.make_room(group.len + alike.len() as u32, stayers);
                stayers.copy_within(former, group.start as usize);
            }
            for arrival in alike {
                stayers.put(group.places().end, arrival.id, arrival.slot);
                group.len += 1;
            }
        }
        self.population += arrivals.len();
        if self.groups.len() > known_groups {
            self.groups.sort_unstable_by_key(|group| (group.column, group.kind));
            self.survey_groups();
        }
        self.pack_if_loose();
    }

    fn dismiss(&mut self, departures: &[Crossing]) {
        let mut has_emptied = false;
        for gone in departures.chunk_by(|a, b| a.before == b.before) {
            let place = self.place(&gone[0].before).expect("whoever departs is filed there");
            let (group, stayers) = (&mut self.groups[place], &mut self.stayers);
            let mut unsearched = group.places().end;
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
            has_emptied |= group.len == 0;
        }
        self.population -= departures.len();
        if has_emptied {
            self.groups.retain(|group| group.len > 0);
            self.survey_groups();
        }
        self.pack_if_loose();
    }

    fn survey_groups(&mut self) {
        self.starts = Starts::of(self.groups.iter().map(|group| group.column));
        (self.views, self.watched_from) = (0, 0);
        for Group { kind, column, .. } in &self.groups {
            self.views |= kind.view_bit();
            self.watched_from |= u32::from(kind.reader.is_some()) << column;
        }
    }

    /// Takes back the room that groups have left behind, once that is much.
    #[inline]
    fn pack_if_loose(&mut self) {
        if self.stayers.len() > 2 * (self.population + self.groups.len()) + 16 {
            let former = std::mem::take(&mut self.stayers);
            for group in &mut self.groups {
                let members = Run { list: &former, places: group.places() };
                group.make_room(group.len, &mut self.stayers);
                for (place, (id, slot)) in group.places().zip(members.iter()) {
                    self.stayers.put(place, id, slot);
                }
            }
        }
    }
}
