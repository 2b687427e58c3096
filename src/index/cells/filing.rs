//! How an entity is filed in the cells.

use crate::{
    geometry::{Area, Cell, Gid, Grid},
    index::layout::{Layout, STRIP_WIDTH},
    model::{
        EntityId,
        properties::{Properties, View},
    },
    sight::{Appearance, CellView},
    world::{Flags, Slot, State, World},
};
use std::{
    hash::{Hash, Hasher},
    ops::Range,
};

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
    pub target: Appearance,
}

impl Kind {
    /// The bit for the width of its view, if it reads the cells.
    #[inline]
    pub fn view_bit(self) -> u64 {
        self.reader.map_or(0, |reader| 1 << reader.cells)
    }
}

/// How an entity is filed in one state. It is the default if the cells have no use for it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Filing {
    pub space: u32,
    pub cell: Cell,
    pub kind: Kind,
}

/// A child shows in the cell of its family's root, and watches from its own. So it has a filing for each.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Main,
    WatchingChild,
}

impl Part {
    /// Those that an entity has now, or had at the last tick.
    #[inline]
    pub fn all_of(world: &World, slot: Slot) -> &'static [Self] {
        match world.now.body(slot).has(Flags::CHILD) || world.last().body(slot).has(Flags::CHILD) {
            true => &[Self::Main, Self::WatchingChild],
            false => &[Self::Main],
        }
    }

    #[inline]
    pub fn gid(self, state: &State, slot: Slot) -> Gid {
        if self == Self::Main { Appearance::gid(state, slot) } else { state.body(slot).gid }
    }
}

impl Filing {
    #[inline]
    pub(super) fn of(state: &State, grid: &Grid, slot: Slot, part: Part) -> Self {
        let (body, mut kind) = (state.body(slot), Kind::default());
        if part == Part::Main {
            kind.target = Appearance::of(state, slot);
        }
        if body.has(Flags::READS_CELLS) && body.has(Flags::CHILD) == (part == Part::WatchingChild) {
            let Properties { view, sees, moves, wakes, beacons, .. } = *state.properties(slot);
            let cells = if let View::Cells(cells) = view { cells as u8 } else { 0 };
            kind.reader = Some(Reader { sees, cells, moves, wakes, beacons });
        }
        let filing = Self { space: body.space, cell: grid.cell_of(part.gid(state, slot)), kind };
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
        view.holds(self.space, self.cell, self.kind.target)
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
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Crossing {
    pub id: EntityId,
    pub slot: Slot,
    pub before: Filing,
    pub after: Filing,
    pub changes_appearance: bool,
    /// Whether a view that loses it may keep it all the same: it lingers, or is special now.
    pub may_linger: bool,
}

/// One end of a crossing's way.
#[derive(Clone, Copy)]
pub(crate) enum End {
    Before,
    After,
}

impl Crossing {
    #[inline]
    pub(super) fn of(world: &World, slot: Slot, part: Part) -> Self {
        let (grid, body) = (&world.rules().grid, world.now.body(slot));
        let after = Filing::of(&world.now, grid, slot, part);
        let before = match after.is_filed() && !body.has(Flags::CHANGED) {
            true => Filing { cell: grid.cell_of(part.gid(world.last(), slot)), ..after },
            false => Filing::of(world.last(), grid, slot, part),
        };
        Self {
            id: world.now.id(slot),
            slot,
            before,
            after,
            changes_appearance: before.kind.target != after.kind.target,
            may_linger: after.kind.target.lingers || body.has(Flags::SPECIAL),
        }
    }

    /// Whether two watchers differ from the last tick only in their views, and in the same way, so that
    /// they lose and gain the same targets, and not each other.
    #[inline]
    pub fn has_the_same_turnover(&self, other: &Self) -> bool {
        let Self { before, after, .. } = self;
        let sees_its_kind =
            |end: &Filing| end.kind.reader.map(|it| end.kind.target.shows_to(it.sees));
        (before, after) == (&other.before, &other.after)
            && (before.space, before.cell) == (after.space, after.cell)
            && !self.changes_appearance
            && sees_its_kind(before) == sees_its_kind(after)
    }

    /// One end, and then the other.
    #[inline(always)]
    pub(super) fn ends(&self, first: End) -> [&Filing; 2] {
        match first {
            End::Before => [&self.before, &self.after],
            End::After => [&self.after, &self.before],
        }
    }

    #[inline(always)]
    pub(super) fn at(&self, end: End) -> &Filing {
        self.ends(end)[0]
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
    /// The cell at a column that counts from its first.
    #[inline(always)]
    pub fn cell(self, column: u32) -> Cell {
        Cell { row: self.row, column: self.first_column + column }
    }

    /// Those of some of the grid's columns that it has, counted from its first.
    #[inline(always)]
    pub(super) fn columns_of(self, columns: &Range<u32>) -> Range<u32> {
        let own = |column: u32| column.saturating_sub(self.first_column).min(STRIP_WIDTH);
        own(columns.start)..own(columns.end)
    }

    /// The cells that a view of so many cells can hold from some of its columns.
    #[inline]
    pub(super) fn surroundings(self, columns: Range<u32>, cells: u32, grid: &Grid) -> Area {
        let columns = self.first_column + columns.start
            ..(self.first_column + columns.end).min(grid.cells_x());
        grid.widened(&Area { rows: self.row..self.row + 1, columns }, cells)
    }

    #[inline(always)]
    pub(super) fn owner(self, layout: &Layout, grid: &Grid) -> usize {
        layout.owner(layout.key(self.space, grid.gid(self.cell(0))))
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
