//! The events that need no more thought. They stay as lanes, and are written from the tiles' copies.

use crate::{
    collections::{buffers::push_if, ones},
    index::{Members, TileIndexes},
    model::events::{List, Page},
    world::{Address, Patch, State},
};

/// Some members of tiles that the band has copies of.
#[derive(Default)]
pub(super) struct Patches {
    patches: Vec<Patch>,
    /// How many members that is.
    pub count: usize,
}

impl Patches {
    #[inline(always)]
    pub fn push(&mut self, patch: Patch) {
        push_if(&mut self.patches, patch.lanes != 0, patch);
        self.count += { patch.lanes }.count_ones() as usize;
    }

    #[inline(always)]
    fn clear(&mut self) {
        self.patches.clear();
        self.count = 0;
    }

    /// Takes its members out, and hands each to `take`.
    #[inline(always)]
    pub fn drain(&mut self, mut take: impl FnMut(Address)) {
        self.patches.iter().for_each(|patch| patch.addresses().for_each(&mut take));
        self.clear();
    }
}

#[derive(Default)]
pub(super) struct PlainEvents {
    pub left: Patches,
    pub entered: Patches,
    pub moved: Patches,
    /// Those of the cells that a watcher reads.
    pub left_cells: Members,
    pub entered_cells: Members,
}

impl PlainEvents {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.left.count
            + self.entered.count
            + self.moved.count
            + self.left_cells.len()
            + self.entered_cells.len()
            == 0
    }

    /// Takes the targets of one list out, and appends them to a page.
    #[inline(always)]
    pub fn write(&mut self, list: List, indexes: &TileIndexes, state: &State, page: &mut Page) {
        if list == List::Left && self.left_cells.len() > 0 {
            page.left.extend(&self.left_cells.ids);
            self.left_cells.clear();
        } else if list == List::Entered && self.entered_cells.len() > 0 {
            page.ids.append(&mut self.entered_cells.ids);
            page.keys.append(&mut self.entered_cells.slots);
            page.locate_the_rest(state);
        }
        let targets = match list {
            List::Left => &mut self.left,
            List::Entered => &mut self.entered,
            List::Moved => &mut self.moved,
        };
        if targets.count == 0 {
            return;
        }
        let tiles = || {
            targets
                .patches
                .iter()
                .map(|patch| (patch.tile, indexes.get(patch.tile), ones(patch.lanes)))
        };
        if list == List::Left {
            for (_, index, lanes) in tiles() {
                page.left.extend(lanes.map(|lane| index.ids[lane]));
            }
            return targets.clear();
        }
        let ((ids, keys, positions), mut place) = (page.make_room(targets.count), 0);
        for (tile, index, lanes) in tiles() {
            let occupants = &state.occupants[tile as usize];
            for lane in lanes {
                (ids[place], keys[place]) = (index.ids[lane], occupants[lane]);
                if let Some(position) = positions.get_mut(place) {
                    *position = index.position(lane);
                }
                place += 1;
            }
        }
        if page.columns.positions && page.columns.heights {
            for (_, index, lanes) in tiles() {
                page.heights.extend(lanes.map(|lane| index.point(lane).z));
            }
        }
        targets.clear();
    }
}
