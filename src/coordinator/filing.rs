//! Routes adds, removes and moves by gid to the bands that own their cells.

use super::{Coordinator, exchange::Job};
use crate::{
    band::protocol::Answer,
    geometry::Grid,
    index::{Cells, Layout, Part},
    world::{Slot, World},
};
use std::sync::Arc;

/// The cells are kept up for this many ticks after the last watcher that reads them has gone.
const GRACE_TICKS: u32 = 64;

/// Between a band's requests, its cells lie here, so that the others can be lent them.
#[derive(Default)]
pub(crate) struct Files {
    /// By band. It is empty while no watcher reads the cells, and a band's are missing while it has
    /// them or has yet to build them.
    parts: Vec<Option<Arc<Cells>>>,
    unread_ticks: u32,
}

impl Files {
    pub fn take(&mut self, band: usize) -> Option<Arc<Cells>> {
        self.parts[band].take()
    }

    pub fn put(&mut self, band: usize, cells: Arc<Cells>) {
        self.parts[band] = Some(cells);
    }

    pub fn lend(&self) -> Vec<Arc<Cells>> {
        self.parts.iter().flatten().cloned().collect()
    }

    /// Drops the cells. The bands build them from the last tick's state when they are next needed.
    pub fn discard(&mut self) {
        self.parts.clear();
    }

    pub fn share_out(&mut self, layout: &Layout, grid: &Grid) {
        let mut parts: Vec<_> = self.parts.drain(..).flatten().map(Arc::unwrap_or_clone).collect();
        Cells::share_out(&mut parts, layout, grid);
        self.parts.extend(parts.into_iter().map(|part| Some(Arc::new(part))));
    }

    /// Each band whose cells the tick in hand changes, with the entities that have come to them or
    /// gone from them.
    pub fn route(&mut self, world: &World, layout: &Layout) -> Vec<(usize, Vec<Slot>)> {
        let is_read = world.widest_cell_view().or(world.past.widest_cell_view).is_some();
        self.unread_ticks = if is_read { 0 } else { self.unread_ticks.saturating_add(1) };
        if !is_read && (self.parts.is_empty() || self.unread_ticks > GRACE_TICKS) {
            self.discard();
            return Vec::new();
        }
        let mut routed = vec![Vec::new(); layout.bands()];
        for slot in world.refiled() {
            for state in [world.last(), &world.now] {
                let body = state.body(slot);
                for part in Part::all_of(world, slot).iter().filter(|_| body.is_present()) {
                    let key =
                        layout.strip_key(body.space, part.gid(state, slot), &world.rules().grid);
                    let slots: &mut Vec<_> = &mut routed[layout.owner(key)];
                    if slots.last() != Some(&slot) {
                        slots.push(slot);
                    }
                }
            }
        }
        self.parts.resize(layout.bands(), None);
        let has_work = |(band, slots): &(usize, Vec<Slot>)| {
            !slots.is_empty() || self.parts[*band].as_ref().is_none_or(|cells| cells.has_traffic())
        };
        routed.into_iter().enumerate().filter(has_work).collect()
    }
}

impl Coordinator {
    /// Has each band bring its cells up to the tick in hand.
    pub(super) fn file_for_tick(&mut self) {
        for (band, slots) in self.files.route(&self.world, &self.layout) {
            self.exchange.give(band, Job::File(Arc::new(slots)));
        }
    }

    /// Has the bands build their cells, if the last tick had any that are missing.
    pub(super) fn file_for_queries(&mut self) {
        if self.files.parts.is_empty() && self.world.past.widest_cell_view.is_some() {
            self.files.parts.resize(self.layout.bands(), None);
            (0..self.layout.bands())
                .for_each(|band| self.exchange.give(band, Job::File(Arc::default())));
        }
    }

    pub(super) fn take_filed_cells(&mut self) {
        for (band, answer) in self.exchange.take_answers() {
            if let Answer::Filed(cells) = answer {
                self.files.put(band, cells);
            }
        }
    }
}
