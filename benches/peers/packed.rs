//! A packed Hilbert R-tree, rebuilt each tick and queried in its own order on every core.
//! Each watcher's sorted view is compared with its last, so the events are the exact net change.

use crate::harness::scene::{CELL, Command, RADIUS};
use crate::peer::{Events, Peer};
use foldhash::HashMap;
use rayon::prelude::*;
use static_aabb2d_index::StaticAABB2DIndexBuilder;
use std::cmp::Ordering;

struct Entity {
    id: u64,
    at: [f32; 2],
    watches: bool,
    view: Vec<u64>,
}

pub struct Packed {
    by_cells: bool,
    entities: Vec<Entity>,
    slots: HashMap<u64, usize>,
}

pub fn report(watcher: u64, before: &[u64], after: &[u64], events: &mut Events) {
    let (mut i, mut j) = (0, 0);
    while i < before.len() && j < after.len() {
        match before[i].cmp(&after[j]) {
            Ordering::Equal => (i, j) = (i + 1, j + 1),
            Ordering::Less => {
                events.leaves.push((watcher, before[i]));
                i += 1;
            }
            Ordering::Greater => {
                events.enters.push((watcher, after[j]));
                j += 1;
            }
        }
    }
    events.leaves.extend(before[i..].iter().map(|&target| (watcher, target)));
    events.enters.extend(after[j..].iter().map(|&target| (watcher, target)));
}

impl Packed {
    pub fn new(by_cells: bool) -> Self {
        Self { by_cells, entities: Vec::new(), slots: HashMap::default() }
    }

    fn apply(&mut self, command: Command, events: &mut Events) {
        match command {
            Command::Add { id, at, watches } => {
                self.slots.insert(id, self.entities.len());
                self.entities.push(Entity { id, at, watches, view: Vec::new() });
            }
            Command::Move { id, to } => self.entities[self.slots[&id]].at = to,
            Command::Remove { id } => {
                let slot = self.slots.remove(&id).unwrap();
                report(id, &self.entities.swap_remove(slot).view, &[], events);
                if let Some(shifted) = self.entities.get(slot) {
                    self.slots.insert(shifted.id, slot);
                }
            }
        }
    }
}

impl Peer for Packed {
    fn tick(&mut self, commands: &[Command], events: &mut [Events]) {
        for &command in commands {
            self.apply(command, &mut events[0]);
        }
        let by_cells = self.by_cells;
        let reach = if by_cells { 1.0 } else { RADIUS };
        let key = |at: [f32; 2]| {
            if by_cells { at.map(|v| (v / CELL).floor()) } else { at }
        };
        let points: Vec<_> =
            self.entities.iter().map(|entity| (key(entity.at), entity.id)).collect();
        let mut builder = StaticAABB2DIndexBuilder::new(points.len());
        for &([x, y], _) in &points {
            builder.add(x, y, x, y);
        }
        let tree = builder.build().unwrap();

        let mut by_slot: Vec<_> =
            self.entities.iter_mut().map(|e| e.watches.then_some(e)).collect();
        let mut watchers: Vec<_> =
            tree.item_indices().iter().filter_map(|&slot| by_slot[slot].take()).collect();
        let share = watchers.len().div_ceil(events.len()).max(1);
        watchers.par_chunks_mut(share).zip(events).for_each(|(watchers, events)| {
            let (mut stack, mut view) = (Vec::new(), Vec::new());
            for watcher in watchers {
                let [x, y] = key(watcher.at);
                let mut visit = |slot: usize| {
                    let ([tx, ty], id) = points[slot];
                    let (dx, dy) = (tx - x, ty - y);
                    if id != watcher.id && (by_cells || dx * dx + dy * dy <= RADIUS * RADIUS) {
                        view.push(id);
                    }
                };
                tree.visit_query_with_stack(
                    x - reach,
                    y - reach,
                    x + reach,
                    y + reach,
                    &mut visit,
                    &mut stack,
                );
                view.sort_unstable();
                report(watcher.id, &watcher.view, &view, events);
                watcher.view.clear();
                watcher.view.append(&mut view);
            }
        });
    }
}
