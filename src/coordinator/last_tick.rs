//! A copy of the last tick, from which any thread can work out a picture while the engine goes on.

use super::Coordinator;
use crate::{
    band::told,
    index::{CellMap, Cells, Layout},
    model::{
        error::Error,
        events::{Columns, Draft, Page},
        tick::{Tick, TickData},
    },
    world::{Flags, Past, Slot},
};
use std::sync::Arc;

pub(crate) struct LastTick {
    past: Past,
    columns: Columns,
    max_events: u64,
}

impl Coordinator {
    pub(crate) fn copy_last_tick(&self) -> LastTick {
        let (past, max_events) =
            (self.world.past.without_edits(), self.config.engine.max_events_per_tick);
        LastTick { past, columns: Columns { positions: true, ..self.world.columns() }, max_events }
    }

    /// Who was told whom at the last tick, as a tick in which everything enters.
    pub fn picture(&self) -> Result<Tick, Error> {
        self.copy_last_tick().picture()
    }
}

impl LastTick {
    pub fn picture(&self) -> Result<Tick, Error> {
        let (past, state, mut draft) = (&self.past, &self.past.state, Draft::default());
        let cells_of = |watcher| {
            past.sight(watcher)
                .terrain()
                .into_iter()
                .flat_map(|it| it.told(past.rules.grid.cells_x()))
        };
        let mut data =
            TickData { number: past.tick, key_count: state.bodies.len(), ..TickData::default() };
        Self::with_cells(past, |cells| {
            // Counting first keeps a picture that is too large from taking any memory.
            let mut events = 0;
            for watcher in Self::watchers(past) {
                told::told_to(past, cells, watcher, &mut draft.entered);
                events += (draft.entered.len() + cells_of(watcher).count()) as u64;
                if events > self.max_events {
                    return Err(Error::AnswerTooLarge { limit: self.max_events });
                }
            }
            let mut page = Page { columns: self.columns, ..Page::default() };
            for watcher in Self::watchers(past) {
                draft.clear();
                told::told_to(past, cells, watcher, &mut draft.entered);
                draft.entered.sort_by_key(|&target| state.ancestors(target).count());
                draft.cells_entered.extend(cells_of(watcher));
                let (grid, body) = (&past.rules.grid, state.body(watcher));
                let distance = |gid| {
                    grid.cell(gid)
                        .map(|cell| body.point.at.distance_squared(grid.centre(cell)).to_bits())
                };
                draft.cells_entered.sort_by_key(|&gid| distance(gid));
                if !draft.is_empty() {
                    let to = (state.id(watcher), body.space);
                    page.write_with(to, &draft, state, &mut data.counts, |_, _| {});
                }
            }
            data.pages.push(page);
            data.watched = past.watched.iter().map(|slot| state.id(slot)).collect();
            Ok(data.into())
        })
    }

    /// Each watcher's whole sight, with the pairs that it shares.
    pub fn sights(past: &Past, mut take: impl FnMut(Slot, &[Slot])) {
        Self::with_cells(past, |cells| {
            let mut sight = Vec::new();
            for watcher in Self::watchers(past) {
                told::sight_of(past, cells, watcher, &mut sight);
                take(watcher, &sight);
            }
        });
    }

    fn watchers(past: &Past) -> impl Iterator<Item = Slot> {
        past.state.slots().filter(|&slot| past.state.body(slot).has(Flags::WATCHES))
    }

    fn with_cells<T>(past: &Past, work: impl FnOnce(CellMap) -> T) -> T {
        let grid = &past.rules.grid;
        let layout = Layout::even(grid, 1, true);
        let parts: Vec<_> = past
            .widest_cell_view
            .map(|_| Arc::new(Cells::of(&past.state, grid, &layout, 0)))
            .into_iter()
            .collect();
        work(CellMap { parts: &parts, layout: &layout, grid })
    }
}
