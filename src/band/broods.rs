//! The children of each parent that has many, worked out once for all the watchers that see the same layers.

use crate::{
    collections::{Map, buffers::recycle_map},
    world::{Flags, Lanes, Patch, Slot, TileId, World},
};
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Brood {
    /// Those that any such watcher sees with their parent, unless it hides them.
    pub patches: Vec<Patch>,
    /// Those of them that anything but an untold move has happened to.
    pub eventful: Vec<Slot>,
    /// Each watcher must judge these by itself, as they have audiences or children of their own.
    pub others: Vec<Slot>,
}

#[derive(Default)]
pub(super) struct Broods(Map<(Slot, u32), Arc<Brood>>);

impl Broods {
    pub fn get(&mut self, world: &World, parent: Slot, sees: u32) -> Arc<Brood> {
        self.0
            .entry((parent, sees))
            .or_insert_with(|| Arc::new(Brood::new(world, parent, sees)))
            .clone()
    }

    pub fn clear(&mut self) {
        recycle_map(&mut self.0);
    }
}

impl Brood {
    fn new(world: &World, parent: Slot, sees: u32) -> Self {
        let (mut brood, mut by_tile) = (Self::default(), Map::<TileId, Lanes>::default());
        for child in world.now.children(parent) {
            let body = world.now.body(child);
            if body.has(Flags::PARENT) || world.now.audience(child).is_some() {
                brood.others.push(child);
            } else if body.layers & sees != 0 {
                *by_tile.entry(body.address.tile()).or_default() |= body.address.bit();
                brood.eventful.extend(body.has(Flags::NEWS | Flags::CHANGED).then_some(child));
            }
        }
        brood.patches.extend(by_tile.into_iter().map(|(tile, lanes)| Patch { tile, lanes }));
        brood
    }
}
