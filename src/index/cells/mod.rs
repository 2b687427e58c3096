//! A band's cells: their plain targets, the watchers that read them, and who has come and gone in the
//! tick in hand. What a view of cells gains and loses follows from these, with no pair stored.

mod filing;
mod map;
mod members;
mod nearby;
mod strip;
mod turnover;

pub(crate) use filing::{Crossing, Filing, Part, StripKey};
pub(crate) use map::CellMap;
pub(crate) use members::{Members, Run};
pub(crate) use nearby::NearbyCrossings;
pub(crate) use strip::{Group, Strip};
pub(crate) use turnover::{Comparison, Turnover};

use super::layout::Layout;
use crate::{
    collections::{Map, prefetch},
    geometry::Grid,
    world::{Slot, State, World},
};
use filing::End;
use strip::Traffic;

/// The cells of one band. Only that band changes them, and the others read them during a tick.
#[derive(Clone, Default)]
pub(crate) struct Cells {
    strips: Map<StripKey, Strip>,
    /// The strips that have traffic.
    busy: Vec<StripKey>,
    #[expect(clippy::vec_box, reason = "strips take them as they are")]
    spare_traffic: Vec<Box<Traffic>>,
}

impl Cells {
    /// A band's cells as they are in `state`.
    pub fn of(state: &State, grid: &Grid, layout: &Layout, band: usize) -> Self {
        let (mut cells, own) = (Self::default(), layout.keys(band));
        for (slot, body) in (0..).zip(&state.bodies).filter(|(_, body)| body.is_present()) {
            for part in [Part::Main, Part::WatchingChild] {
                if own.contains(&layout.strip_key(body.space, part.gid(state, slot), grid))
                    && let after = Filing::of(state, grid, slot, part)
                    && after.is_filed()
                {
                    let arrival =
                        Crossing { id: state.id(slot), slot, after, ..Default::default() };
                    cells.traffic(after.strip()).arrivals.all.push(arrival);
                }
            }
        }
        cells.for_busy(End::After, |strip| {
            strip.take_in_traffic();
            strip.forget_traffic();
        });
        cells.busy.clear();
        cells
    }

    /// Takes a band's cells from the last tick to the one in hand. `slots` has, once each, every
    /// entity that may have come to them or gone from them.
    pub fn advance(&mut self, world: &World, layout: &Layout, band: usize, slots: &[Slot]) {
        let grid = &world.rules().grid;
        self.spare_traffic.clear();
        let mut spares = std::mem::take(&mut self.spare_traffic);
        self.for_busy(End::After, |strip| spares.extend(strip.forget_traffic()));
        self.spare_traffic = spares;
        self.busy.clear();
        for (place, &slot) in slots.iter().enumerate() {
            if let Some(&later) = slots.get(place + 8) {
                [world.now.body(later), world.last().body(later)].into_iter().for_each(prefetch);
                prefetch(&world.now.ids[later as usize]);
                prefetch(&world.now.properties[later as usize]);
            }
            for &part in Part::all_of(world, slot) {
                let crossing @ Crossing { before, after, .. } = Crossing::of(world, slot, part);
                let is_own = |end: Filing| {
                    before != after && end.is_filed() && end.strip().owner(layout, grid) == band
                };
                if is_own(before) {
                    self.traffic(before.strip()).departures.all.push(crossing);
                }
                if is_own(after) {
                    self.traffic(after.strip()).arrivals.all.push(crossing);
                }
            }
        }
        self.for_busy(End::Before, Strip::take_in_traffic);
    }

    /// Changes each strip that has traffic for the crossings with one end in it, and drops those that are left with nothing.
    fn for_busy(&mut self, end: End, mut change: impl FnMut(&mut Strip)) {
        for (place, key) in self.busy.iter().enumerate() {
            let later = |by: usize| self.strips.get(self.busy.get(place + by)?);
            if let Some(traffic) = later(6).and_then(|strip| strip.traffic.as_deref()) {
                prefetch(traffic);
            }
            if let Some(strip) = later(4) {
                prefetch(strip.arrivals());
                prefetch(strip.departures());
            }
            if let Some(strip) = later(2) {
                strip.prefetch(end);
            }
            let Some(strip) = self.strips.get_mut(key) else { continue };
            change(strip);
            if strip.traffic.is_none() && strip.groups.is_empty() {
                self.strips.remove(key);
            }
        }
    }

    fn traffic(&mut self, key: StripKey) -> &mut Traffic {
        self.strips.entry(key).or_default().traffic.get_or_insert_with(|| {
            self.busy.push(key);
            self.spare_traffic.pop().unwrap_or_default()
        })
    }

    pub fn has_traffic(&self) -> bool {
        !self.busy.is_empty()
    }

    pub fn strips(&self) -> impl Iterator<Item = (StripKey, &Strip)> {
        self.strips.iter().map(|(&key, strip)| (key, strip))
    }

    /// Hands each strip to the band that owns it under `layout`.
    pub fn share_out(parts: &mut [Self], layout: &Layout, grid: &Grid) {
        for band in 0..parts.len() {
            let is_lost = |key: &StripKey| key.owner(layout, grid) != band;
            parts[band].busy.retain(|key| !is_lost(key));
            for (key, strip) in
                parts[band].strips.extract_if(|key, _| is_lost(key)).collect::<Vec<_>>()
            {
                let part = &mut parts[key.owner(layout, grid)];
                part.busy.extend(strip.traffic.is_some().then_some(key));
                part.strips.insert(key, strip);
            }
        }
    }
}
