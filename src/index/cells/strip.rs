//! Some neighbouring cells of one row: who stays in them, and who comes and goes in the tick in hand.

use super::filing::{Crossing, Filing, Kind};
use crate::{
    collections::{
        buffers::{push_if, recycle, reserve_gently},
        prefetch,
    },
    index::layout::STRIP_WIDTH,
    model::EntityId,
    world::Slot,
};
use std::ops::Range;

/// Some entities, as two columns that are in step.
#[derive(Clone, Default)]
pub(crate) struct Members {
    pub ids: Vec<EntityId>,
    pub slots: Vec<Slot>,
}

impl Members {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.ids.clear();
        self.slots.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, id: EntityId, slot: Slot) {
        self.ids.push(id);
        self.slots.push(slot);
    }

    #[inline(always)]
    pub fn push_if(&mut self, is_wanted: bool, id: EntityId, slot: Slot) {
        push_if(&mut self.ids, is_wanted, id);
        push_if(&mut self.slots, is_wanted, slot);
    }

    #[inline(always)]
    pub fn extend(&mut self, other: &Self) {
        self.ids.extend_from_slice(&other.ids);
        self.slots.extend_from_slice(&other.slots);
    }

    pub fn set(&mut self, id: EntityId, slot: Slot, is_member: bool) {
        if let Some(place) = self.slots.iter().position(|&own| own == slot) {
            self.ids.swap_remove(place);
            self.slots.swap_remove(place);
        }
        self.push_if(is_member, id, slot);
    }

    /// Takes out those that `gone` names, by rising slot.
    fn remove(&mut self, gone: &[Crossing]) {
        let mut end = self.len();
        for _ in gone {
            let place = match gone {
                [one] => self.slots[..end].iter().rposition(|&slot| slot == one.slot),
                _ => self.slots[..end]
                    .iter()
                    .rposition(|slot| gone.binary_search_by_key(slot, |it| it.slot).is_ok()),
            };
            end = place.expect("whoever departs is filed there");
            self.ids.swap_remove(end);
            self.slots.swap_remove(end);
        }
        if self.slots.capacity() > 4 * self.len() + 16 {
            self.ids.shrink_to(2 * self.len());
            self.slots.shrink_to(2 * self.len());
        }
    }
}

/// The members of one cell that are of one kind, and are filed as they were at the last tick.
#[derive(Clone)]
pub(crate) struct Stayers {
    /// It counts from the strip's first.
    pub column: u32,
    pub kind: Kind,
    pub members: Members,
}

/// For each column of a strip and one more, where its items begin in a list that is in their order.
#[derive(Clone, Default)]
struct Starts([u32; STRIP_WIDTH as usize + 1]);

impl Starts {
    #[inline]
    fn of(columns: impl Iterator<Item = u32>) -> Self {
        let mut starts = [0; _];
        columns.for_each(|column| starts[(column % STRIP_WIDTH) as usize + 1] += 1);
        (1..starts.len()).for_each(|column| starts[column] += starts[column - 1]);
        Self(starts)
    }

    #[inline(always)]
    fn places(&self, columns: &Range<u32>) -> Range<usize> {
        self.0[columns.start as usize] as usize..self.0[columns.end as usize] as usize
    }
}

/// The crossings at one end of their way, in the order of their columns there.
#[derive(Clone, Default)]
pub(crate) struct Crossings {
    pub all: Vec<Crossing>,
    starts: Starts,
}

impl Crossings {
    fn sort(&mut self, end: impl Fn(&Crossing) -> &Filing) {
        self.all.sort_unstable_by_key(|it| (end(it).cell.column, end(it).kind, it.slot));
        self.starts = Starts::of(self.all.iter().map(|crossing| end(crossing).cell.column));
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

#[derive(Clone, Default)]
pub(crate) struct Strip {
    /// By column and kind. None is empty.
    pub stayers: Vec<Stayers>,
    starts: Starts,
    pub(super) traffic: Option<Box<Traffic>>,
    /// A bit for each width of view that a stayer or an arrival has.
    pub views: u64,
}

impl Strip {
    #[inline(always)]
    pub fn stayers_within(&self, columns: &Range<u32>) -> &[Stayers] {
        &self.stayers[self.starts.places(columns)]
    }

    pub fn arrivals(&self) -> &[Crossing] {
        self.traffic.as_ref().map_or(&[], |traffic| &traffic.arrivals.all)
    }

    pub fn departures(&self) -> &[Crossing] {
        self.traffic.as_ref().map_or(&[], |traffic| &traffic.departures.all)
    }

    /// Where the stayers that are filed so are, or would be.
    #[inline]
    fn place(&self, filing: &Filing) -> Result<usize, usize> {
        let column = filing.cell.column % STRIP_WIDTH;
        let places = self.starts.places(&(column..column + 1));
        let found = self.stayers[places.clone()].binary_search_by_key(&filing.kind, |it| it.kind);
        found.map(|place| places.start + place).map_err(|place| places.start + place)
    }

    #[inline]
    pub(super) fn add(&mut self, filing: &Filing, id: EntityId, slot: Slot) {
        let place = self.place(filing).unwrap_or_else(|place| {
            let (column, kind) = (filing.cell.column % STRIP_WIDTH, filing.kind);
            reserve_gently(&mut self.stayers, 1);
            self.stayers.insert(place, Stayers { column, kind, members: Members::default() });
            self.starts.0[column as usize + 1..].iter_mut().for_each(|start| *start += 1);
            self.views |= kind.view_bit();
            place
        });
        let members = &mut self.stayers[place].members;
        reserve_gently(&mut members.ids, 1);
        reserve_gently(&mut members.slots, 1);
        members.push(id, slot);
    }

    /// Asks for the memory that its traffic will change.
    #[inline]
    pub(super) fn prefetch(&self, depth: Depth) {
        let ends = self
            .arrivals()
            .iter()
            .map(|it| &it.after)
            .chain(self.departures().iter().map(|it| &it.before));
        for column in ends.map(|end| end.cell.column % STRIP_WIDTH) {
            for stayers in self.stayers_within(&(column..column + 1)).iter().take(2) {
                match depth {
                    Depth::Lists => prefetch(stayers),
                    Depth::Members => {
                        prefetch(&stayers.members.ids[..stayers.members.len().min(32)]);
                        prefetch(&stayers.members.slots[..stayers.members.len().min(32)]);
                    }
                }
            }
        }
    }

    /// Makes stayers of the last tick's arrivals, and gives the memory of its traffic.
    pub(super) fn forget_traffic(&mut self) -> Option<Box<Traffic>> {
        let mut traffic = self.traffic.take()?;
        traffic.arrivals.all.iter().for_each(|it| self.add(&it.after, it.id, it.slot));
        recycle(&mut traffic.arrivals.all);
        recycle(&mut traffic.departures.all);
        Some(traffic)
    }

    /// Takes the tick's departures out of their cells.
    pub(super) fn settle_traffic(&mut self) {
        let Some(mut traffic) = self.traffic.take() else { return };
        traffic.arrivals.sort(|crossing| &crossing.after);
        traffic.departures.sort(|crossing| &crossing.before);
        let mut has_emptied = false;
        for gone in traffic.departures.all.chunk_by(|a, b| a.before == b.before) {
            let place = self.place(&gone[0].before).expect("whoever departs is filed there");
            self.stayers[place].members.remove(gone);
            has_emptied |= self.stayers[place].members.len() == 0;
        }
        if has_emptied {
            self.stayers.retain(|stayers| stayers.members.len() > 0);
            self.starts = Starts::of(self.stayers.iter().map(|stayers| stayers.column));
            self.views = self.stayers.iter().fold(0, |views, it| views | it.kind.view_bit());
        }
        self.views |=
            traffic.arrivals.all.iter().fold(0, |views, it| views | it.after.kind.view_bit());
        self.traffic = Some(traffic);
    }
}

/// How far a prefetch follows the pointers of a strip.
#[derive(Clone, Copy)]
pub(super) enum Depth {
    Lists,
    Members,
}
