//! A band's cells: their plain targets, the watchers that read them, and who has come and gone in the
//! tick in hand. What a view of cells gains and loses follows from these, with no pair stored.

mod map;

pub(crate) use map::{CellChanges, CellMap};

use super::layout::{Layout, STRIP_WIDTH};
use crate::{
    collections::Map,
    geometry::{Area, Cell, Grid},
    model::{EntityId, properties::View},
    sight::CellView,
    world::{Flags, Slot, State, World},
};
use std::ops::Range;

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

#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub id: EntityId,
    pub slot: Slot,
    /// These are 0 unless it is a plain target.
    pub layers: u32,
    pub reader: Option<Reader>,
}

/// How an entity is filed in one state.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Filing {
    pub space: u32,
    pub cell: Cell,
    pub layers: u32,
    pub reader: Option<Reader>,
}

impl Filing {
    /// It is the default for an entity that the cells have no use for.
    #[inline]
    fn of(state: &State, grid: &Grid, slot: Slot) -> Self {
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
        let filing = Self { space: body.space, cell: grid.cell_of(body.gid), layers, reader };
        if filing.is_filed() { filing } else { Self::default() }
    }

    #[inline]
    fn is_filed(&self) -> bool {
        self.layers != 0 || self.reader.is_some()
    }

    #[inline]
    fn strip(&self) -> StripKey {
        StripKey {
            space: self.space,
            row: self.cell.row,
            first_column: self.cell.column / STRIP_WIDTH * STRIP_WIDTH,
        }
    }

    #[inline(always)]
    fn is_in(&self, view: &CellView) -> bool {
        view.holds(self.space, self.cell, self.layers)
    }

    #[inline]
    pub fn view(&self, grid: &Grid) -> Option<CellView> {
        let view = |reader: Reader| CellView {
            space: self.space,
            area: grid.around(self.cell, reader.cells.into()),
            sees: reader.sees,
        };
        self.reader.map(view)
    }
}

/// An entity that is filed otherwise than at the last tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Crossing {
    pub id: EntityId,
    pub slot: Slot,
    pub before: Filing,
    pub after: Filing,
}

impl Crossing {
    #[inline]
    pub fn member(&self) -> Member {
        Member {
            id: self.id,
            slot: self.slot,
            layers: self.after.layers,
            reader: self.after.reader,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct StripKey {
    pub space: u32,
    pub row: u32,
    pub first_column: u32,
}

impl StripKey {
    /// The cells that a view of so many cells can hold from anywhere in the strip.
    pub fn surroundings(self, cells: u32, grid: &Grid) -> Area {
        let Area { rows, columns } =
            grid.around(Cell { row: self.row, column: self.first_column }, cells);
        Area {
            rows,
            columns: columns.start..(self.first_column + STRIP_WIDTH + cells).min(grid.cells_x()),
        }
    }

    #[inline]
    fn owner(self, layout: &Layout, grid: &Grid) -> usize {
        layout.owner(
            layout.key(self.space, grid.gid(Cell { row: self.row, column: self.first_column })),
        )
    }
}

/// The crossings at one end of their way, in the order of their columns there.
#[derive(Clone, Default)]
struct Crossings {
    all: Vec<Crossing>,
    /// For each column of the strip and one more, where its crossings begin.
    starts: [u32; STRIP_WIDTH as usize + 1],
}

impl Crossings {
    fn sort(&mut self, end: impl Fn(&Crossing) -> &Filing) {
        self.all.sort_unstable_by_key(|crossing| (end(crossing).cell.column, crossing.slot));
        self.starts = Default::default();
        for crossing in &self.all {
            self.starts[(end(crossing).cell.column % STRIP_WIDTH) as usize + 1] += 1;
        }
        for column in 1..self.starts.len() {
            self.starts[column] += self.starts[column - 1];
        }
    }

    #[inline(always)]
    fn within(&self, columns: &Range<u32>) -> &[Crossing] {
        &self.all[self.starts[columns.start as usize] as usize
            ..self.starts[columns.end as usize] as usize]
    }
}

#[derive(Clone, Default)]
struct Traffic {
    arrivals: Crossings,
    departures: Crossings,
}

/// Some neighbouring cells of one row. Its columns count from its own first.
#[derive(Clone, Default)]
pub(crate) struct Strip {
    /// A bit for each column that is in `stayers`.
    occupied: u32,
    /// For each such column, the members that are filed as they were at the last tick.
    stayers: Vec<Vec<Member>>,
    traffic: Option<Box<Traffic>>,
    /// No view among its stayers and arrivals is wider, and it is `None` if they have none.
    pub widest_view: Option<u8>,
}

impl Strip {
    #[inline(always)]
    fn rank(&self, column: u32) -> usize {
        (self.occupied & ((1 << column) - 1)).count_ones() as usize
    }

    #[inline(always)]
    fn stayers_within(&self, columns: &Range<u32>) -> &[Vec<Member>] {
        &self.stayers[self.rank(columns.start)..self.rank(columns.end)]
    }

    /// Each occupied column, with its stayers.
    pub fn cells(&self) -> impl Iterator<Item = (u32, &[Member])> {
        let columns = crate::collections::ones(self.occupied.into());
        columns.zip(&self.stayers).map(|(column, members)| (column as u32, &members[..]))
    }

    pub fn arrivals(&self) -> &[Crossing] {
        self.traffic.as_ref().map_or(&[], |traffic| &traffic.arrivals.all)
    }

    pub fn departures(&self) -> &[Crossing] {
        self.traffic.as_ref().map_or(&[], |traffic| &traffic.departures.all)
    }

    fn add(&mut self, column: u32, member: Member) {
        let rank = self.rank(column);
        if self.occupied & 1 << column == 0 {
            self.occupied |= 1 << column;
            self.stayers.insert(rank, Vec::new());
        }
        crate::collections::buffers::reserve_gently(&mut self.stayers[rank], 1);
        self.stayers[rank].push(member);
        self.widest_view = self.widest_view.max(member.reader.map(|reader| reader.cells));
    }

    /// Makes stayers of the last tick's arrivals.
    fn forget_traffic(&mut self) {
        let Some(mut traffic) = self.traffic.take() else { return };
        for arrival in &traffic.arrivals.all {
            self.add(arrival.after.cell.column % STRIP_WIDTH, arrival.member());
        }
        crate::collections::buffers::recycle(&mut traffic.arrivals.all);
        crate::collections::buffers::recycle(&mut traffic.departures.all);
        self.traffic = Some(traffic);
    }

    /// Takes the tick's departures out of their cells.
    fn settle_traffic(&mut self) {
        let Some(mut traffic) = self.traffic.take() else { return };
        traffic.arrivals.sort(|crossing| &crossing.after);
        traffic.departures.sort(|crossing| &crossing.before);
        for gone in traffic.departures.all.chunk_by(|a, b| a.before.cell == b.before.cell) {
            let column = gone[0].before.cell.column % STRIP_WIDTH;
            let rank = self.rank(column);
            let members = &mut self.stayers[rank];
            match gone {
                [one] => {
                    _ = members
                        .iter()
                        .position(|member| member.slot == one.slot)
                        .map(|place| members.swap_remove(place))
                }
                _ => members.retain(|member| {
                    gone.binary_search_by_key(&member.slot, |crossing| crossing.slot).is_err()
                }),
            }
            if members.is_empty() {
                self.stayers.remove(rank);
                self.occupied &= !(1 << column);
            } else if members.capacity() > 4 * members.len() + 16 {
                members.shrink_to(2 * members.len());
            }
        }
        let width = |reader: Option<Reader>| reader.map(|reader| reader.cells);
        if traffic.departures.all.iter().any(|crossing| width(crossing.before.reader) > Some(1)) {
            self.widest_view =
                self.stayers.iter().flatten().filter_map(|member| width(member.reader)).max();
        }
        let arriving =
            traffic.arrivals.all.iter().filter_map(|crossing| width(crossing.after.reader));
        self.widest_view = self.widest_view.max(arriving.max());
        let is_busy = traffic.arrivals.all.len() + traffic.departures.all.len() > 0;
        self.traffic = is_busy.then_some(traffic);
    }
}

/// The cells of one band. Only that band changes them, and the others read them during a tick.
#[derive(Clone, Default)]
pub(crate) struct Cells {
    strips: Map<StripKey, Strip>,
    /// The strips that have traffic.
    busy: Vec<StripKey>,
}

impl Cells {
    /// A band's cells as they are in `state`.
    pub fn of(state: &State, grid: &Grid, layout: &Layout, band: usize) -> Self {
        let (mut cells, own) = (Self::default(), layout.keys(band));
        for (slot, body) in (0..).zip(&state.bodies) {
            if body.is_present() && own.contains(&layout.strip_key(body.space, body.gid, grid)) {
                let filing = Filing::of(state, grid, slot);
                if filing.is_filed() {
                    let member = Member {
                        id: state.id(slot),
                        slot,
                        layers: filing.layers,
                        reader: filing.reader,
                    };
                    cells
                        .strips
                        .entry(filing.strip())
                        .or_default()
                        .add(filing.cell.column % STRIP_WIDTH, member);
                }
            }
        }
        cells
    }

    /// Takes a band's cells from the last tick to the one in hand. `slots` has, once each, every
    /// entity that may have come to them or gone from them.
    pub fn advance(&mut self, world: &World, layout: &Layout, band: usize, slots: &[Slot]) {
        let grid = &world.rules().grid;
        for key in &self.busy {
            self.strips.get_mut(key).map(Strip::forget_traffic);
        }
        for &slot in slots {
            let (before, after) =
                (Filing::of(world.last(), grid, slot), Filing::of(&world.now, grid, slot));
            let crossing = Crossing { id: world.now.id(slot), slot, before, after };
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
        let strips = &mut self.strips;
        self.busy.retain(|key| {
            let Some(strip) = strips.get_mut(key) else { return false };
            strip.settle_traffic();
            let is_busy = strip.traffic.is_some();
            if !is_busy && strip.occupied == 0 {
                strips.remove(key);
            }
            is_busy
        });
    }

    fn traffic(&mut self, key: StripKey) -> &mut Traffic {
        self.strips.entry(key).or_default().traffic.get_or_insert_with(|| {
            self.busy.push(key);
            Box::default()
        })
    }

    pub fn has_traffic(&self) -> bool {
        !self.busy.is_empty()
    }

    pub fn strips(&self) -> impl Iterator<Item = (&StripKey, &Strip)> {
        self.strips.iter()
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
