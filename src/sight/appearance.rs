//! How the cells show a plain target, and which of those a view of cells holds.

use crate::{
    geometry::{Area, Cell, Gid, Grid},
    model::properties::Linger,
    world::{Flags, Slot, State},
};

/// All that a view of cells needs to know of a plain target, beside its cell. The default shows to nobody.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Appearance {
    /// A watcher must see one of its own layers, and one of those of its family's root.
    pub layers: u32,
    pub root_layers: u32,
    /// How many ancestors it has. A parent enters before its children, and leaves after them.
    pub depth: u8,
    /// Whether its family may linger, which is a matter for each watcher's own visit.
    pub lingers: bool,
}

impl Appearance {
    #[inline]
    pub fn of(state: &State, slot: Slot) -> Self {
        let (body, root) = (state.body(slot), state.root(slot));
        if body.has(Flags::SPECIAL) || body.layers == 0 {
            return Self::default();
        }
        Self {
            layers: body.layers,
            root_layers: state.body(root).layers,
            depth: state.ancestors(slot).count() as u8,
            lingers: state.body(root).has(Flags::RULED)
                && state.properties(root).linger != Linger::Ticks(0),
        }
    }

    #[inline(always)]
    pub fn shows_to(self, sees: u32) -> bool {
        (self.layers & sees != 0) & (self.root_layers & sees != 0)
    }

    /// The cell in which a plain target shows, which is that of its family's root.
    #[inline]
    pub fn gid(state: &State, slot: Slot) -> Gid {
        state.body(state.root(slot)).gid
    }
}

/// What a view that reads the cells holds.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CellView {
    pub space: u32,
    pub area: Area,
    pub sees: u32,
}

impl CellView {
    #[inline(always)]
    pub fn holds(&self, space: u32, cell: Cell, target: Appearance) -> bool {
        (space == self.space) & self.area.contains(cell) & target.shows_to(self.sees)
    }

    #[inline]
    pub fn holds_entity(&self, state: &State, grid: &Grid, slot: Slot) -> bool {
        let cell = grid.cell_of(Appearance::gid(state, slot));
        self.holds(state.body(slot).space, cell, Appearance::of(state, slot))
    }
}
