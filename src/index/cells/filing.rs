//! How an entity is filed in the cells.

use crate::{
    geometry::{Area, Cell, Grid},
    index::layout::{Layout, STRIP_WIDTH},
    model::{EntityId, properties::View},
    sight::CellView,
    world::{Flags, Slot, State, World},
};
use std::hash::{Hash, Hasher};

/// All that matters of a watcher that reads the cells. Those in one cell that are alike in this
/// are told the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reader {
    pub sees: u32,
    pub cells: u8,
    pub moves: bool,
    pub wakes: bool,
    pub beacons: bool,
}

/// What the cells know of an entity, beside where it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Kind {
    pub reader: Option<Reader>,
    /// These are 0 unless it is a plain target.
    pub layers: u32,
}

impl Kind {
    /// The bit for the width of its view, if it reads the cells.
    #[inline]
    pub(super) fn view_bit(self) -> u64 {
        self.reader.map_or(0, |reader| 1 << reader.cells)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub slot: Slot,
    pub kind: Kind,
}

/// How an entity is filed in one state.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Filing {
    pub space: u32,
    pub cell: Cell,
    pub kind: Kind,
}

impl Filing {
    /// It is the default for an entity that the cells have no use for.
    #[inline]
    pub(super) fn of(state: &State, grid: &Grid, slot: Slot) -> Self {
        let body = state.body(slot);
        let layers = if body.has(Flags::SPECIAL) { 0 } else { body.layers };
        let reader = body.has(Flags::READS_CELLS).then(|| {
            let own = state.properties(slot);
            let cells = if let View::Cells(cells) = own.view { cells as u8 } else { 0 };
            Reader {
                sees: own.sees,
                cells,
                moves: own.moves,
                wakes: own.wakes,
                beacons: own.beacons,
            }
        });
        let filing =
            Self { space: body.space, cell: grid.cell_of(body.gid), kind: Kind { reader, layers } };
        if filing.is_filed() { filing } else { Self::default() }
    }

    #[inline]
    pub(super) fn is_filed(&self) -> bool {
        self.kind != Kind::default()
    }

    #[inline]
    pub(super) fn strip(&self) -> StripKey {
        let Cell { row, column } = self.cell;
        StripKey { space: self.space, row, first_column: column / STRIP_WIDTH * STRIP_WIDTH }
    }

    #[inline(always)]
    pub(super) fn is_in(&self, view: &CellView) -> bool {
        view.holds(self.space, self.cell, self.kind.layers)
    }

    #[inline]
    pub fn view(&self, grid: &Grid) -> Option<CellView> {
        let view = |reader: Reader| CellView {
            space: self.space,
            area: grid.around(self.cell, reader.cells.into()),
            sees: reader.sees,
        };
        self.kind.reader.map(view)
    }
}

/// An entity that is filed otherwise than at the last tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Crossing {
    pub id: EntityId,
    pub slot: Slot,
    pub before: Filing,
    pub after: Filing,
    pub is_special: bool,
}

impl Crossing {
    #[inline]
    pub(super) fn of(world: &World, slot: Slot) -> Self {
        let (grid, body) = (&world.rules().grid, world.now.body(slot));
        let after = Filing::of(&world.now, grid, slot);
        let before = match after.is_filed() && !body.has(Flags::CHANGED) {
            true => Filing { cell: grid.cell_of(world.last().body(slot).gid), ..after },
            false => Filing::of(world.last(), grid, slot),
        };
        Self { id: world.now.id(slot), slot, before, after, is_special: body.has(Flags::SPECIAL) }
    }

    #[inline]
    pub(super) fn member(&self) -> Member {
        Member { slot: self.slot, kind: self.after.kind }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct StripKey {
    pub space: u32,
    pub row: u32,
    pub first_column: u32,
}

impl Hash for StripKey {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let place = u64::from(self.row) << 16 | u64::from(self.first_column / STRIP_WIDTH);
        hasher.write_u64(place ^ u64::from(self.space).rotate_left(36));
    }
}

impl StripKey {
    /// Those of the strips that an area touches.
    pub fn of_area(space: u32, area: &Area) -> impl Iterator<Item = Self> + use<> {
        let columns = area.columns.start / STRIP_WIDTH * STRIP_WIDTH..area.columns.end;
        area.rows.clone().flat_map(move |row| {
            columns.clone().step_by(STRIP_WIDTH as usize).map(move |first_column| Self {
                space,
                row,
                first_column,
            })
        })
    }

    /// The cells that a view of so many cells can hold from anywhere in the strip.
    pub fn surroundings(self, cells: u32, grid: &Grid) -> Area {
        let columns = self.first_column..(self.first_column + STRIP_WIDTH).min(grid.cells_x());
        grid.widened(&Area { rows: self.row..self.row + 1, columns }, cells)
    }

    #[inline(always)]
    pub(super) fn owner(self, layout: &Layout, grid: &Grid) -> usize {
        layout.owner(
            layout.key(self.space, grid.gid(Cell { row: self.row, column: self.first_column })),
        )
    }

    /// A bit for each of its columns from which a view of so many cells holds an entity's cell.
    #[inline(always)]
    pub(super) fn columns_near(self, filing: &Filing, cells: u32) -> u32 {
        let offset = filing.cell.column as i32 - self.first_column as i32;
        let below = |column: i32| (1_u32 << column.clamp(0, STRIP_WIDTH as i32)) - 1;
        let is_near = (filing.space == self.space) & (filing.cell.row.abs_diff(self.row) <= cells);
        (below(offset + cells as i32 + 1) & !below(offset - cells as i32)) * u32::from(is_near)
    }
}
