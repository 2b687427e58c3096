//! A band's own copy of a tile's members, as columns that are tested sixteen at a time.

use super::columns::Column;
use crate::{
    collections::{ones, prefetch},
    geometry::{Distance, Point, Position, Region},
    model::{
        EntityId, GroupId,
        properties::{Linger, Properties, View},
        rules::Rules,
    },
    world::{Flags, LANES, Lanes, Patch, Slot, Tile, TileId, World},
};
use fearless_simd::{Level, Simd, dispatch};
use smallvec::SmallVec;
use std::sync::Arc;

/// What stands in for the properties of a member without the flags `TRAITS`.
static USUAL: Properties = Properties::new();

/// The columns that only a tile with a member that has the flags `TRAITS` has.
pub(super) struct TraitColumns {
    pub ranges: Column<f32>,
    pub sizes: Column<f32>,
    pub beacons: Column<f32>,
    pub rooms: Column<u32>,
    /// The [digest](audience_digest) of each audience.
    pub audiences: Column<u32>,
    pub priorities: Column<u8>,
}

/// Few groups have the same.
#[inline(always)]
pub(super) fn audience_digest(group: GroupId) -> u32 {
    (group.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32
}

/// The columns that only a tile that a view of cells has looked at has.
pub(super) struct CellColumns {
    pub rows: Column<u32>,
    pub columns: Column<u32>,
}

/// The members that have something in common.
#[derive(Default)]
pub(crate) struct Kinds {
    pub children: Lanes,
    pub parents: Lanes,
    /// The parents whose children are all in the tile too, and have no audience or children of their own.
    pub with_broods: Lanes,
    pub specials: Lanes,
    /// Those that have a range or a size.
    pub bounded: Lanes,
    pub(super) in_rooms: Lanes,
    pub sized: Lanes,
    pub with_audience: Lanes,
    pub lingering: Lanes,
    /// Those whose beacons have a distance.
    pub beacons: Lanes,
    with_traits: Lanes,
    pub related: Lanes,
}

/// The members that have flags for this tick.
#[derive(Default)]
pub(crate) struct Events {
    pub any: Lanes,
    pub changed: Lanes,
    /// Those, and the ones that have left their cells.
    pub refiled: Lanes,
    pub touched: Lanes,
    pub jumped: Lanes,
    pub signalled: Lanes,
}

#[repr(C)]
pub(crate) struct TileIndex {
    /// The [clock](crate::world::Tiles::clock) at which it was last renewed.
    pub(super) clock: u64,
    pub(super) last_used: u64,
    /// Whether no member has anything that a view must heed beside its point and layers, or has signalled.
    pub is_usual: bool,
    pub(super) traits: Option<Box<TraitColumns>>,
    pub(super) cells: Option<Box<CellColumns>>,
    /// In step with the lanes of `kinds.related`, the targets that each follows.
    follows: Vec<SmallVec<[Slot; 4]>>,
    /// For each parent among `kinds.with_broods`, its children.
    broods: Option<Box<[Lanes; LANES]>>,
    /// The fields of the members that were touched.
    fields: Option<Box<Column<u32>>>,
    pub events: Events,
    pub kinds: Kinds,
    /// The smallest region that holds the members.
    pub extent: Region,
    /// No member's size, beacon's distance or priority is higher.
    pub size: f32,
    pub beacon: f32,
    pub priority: u8,
    /// The widest radius with its margin, and the widest view of cells, that any member has.
    widest_radius: Option<f32>,
    pub widest_cell_view: Option<u32>,
    /// A vacant lane is nowhere, so it fails every test.
    pub(super) axes: [Column<f32>; 3],
    pub(super) layers: Column<u32>,
    pub(super) flags: Column<u32>,
    pub ids: [EntityId; LANES],
    /// Only the watchers'.
    properties: [Option<Arc<Properties>>; LANES],
}

impl TileIndex {
    pub(super) fn empty() -> Box<Self> {
        Box::new(Self {
            clock: 0,
            last_used: 0,
            is_usual: true,
            traits: None,
            cells: None,
            fields: None,
            broods: None,
            follows: Vec::new(),
            events: Events::default(),
            kinds: Kinds::default(),
            extent: Region::EMPTY,
            size: 0.0,
            beacon: 0.0,
            priority: 0,
            widest_radius: None,
            widest_cell_view: None,
            axes: [Column::of(f32::NAN); 3],
            layers: Column::of(0),
            flags: Column::of(0),
            ids: [0; LANES],
            properties: [const { None }; LANES],
        })
    }

    #[inline(always)]
    pub fn position(&self, lane: usize) -> Position {
        Position::new(self.axes[0][lane], self.axes[1][lane])
    }

    #[inline(always)]
    pub fn point(&self, lane: usize) -> Point {
        Point { at: self.position(lane), z: self.axes[2][lane] }
    }

    #[inline(always)]
    pub fn flags(&self, lane: usize) -> Flags {
        Flags::from_bits_retain(self.flags[lane])
    }

    /// The children of some of the parents that have broods.
    #[inline(always)]
    pub fn broods(&self, parents: Lanes) -> Lanes {
        self.broods
            .as_ref()
            .map_or(0, |broods| ones(parents).fold(0, |all, lane| all | broods[lane]))
    }

    /// Only for a member that was touched.
    #[inline(always)]
    pub fn fields(&self, lane: usize) -> u32 {
        self.fields.as_ref().map_or(0, |fields| fields[lane])
    }

    /// The properties of a member, if it is a watcher.
    #[inline(always)]
    pub fn watcher(&self, lane: usize) -> Option<&Properties> {
        self.properties[lane].as_deref()
    }

    /// What a member follows, if it is [related](World::is_related).
    #[inline(always)]
    pub fn follows(&self, lane: usize) -> Option<&[Slot]> {
        (self.kinds.related >> lane & 1 != 0).then(|| &self.follows[self.related_before(lane)][..])
    }

    #[inline(always)]
    fn related_before(&self, lane: usize) -> usize {
        (self.kinds.related & ((1 << lane) - 1)).count_ones() as usize
    }

    /// Holds the [view region](crate::sight::Watcher::view_region) of each member.
    pub fn view_region(&self, rules: &Rules) -> Region {
        let (grid, margin) = (&rules.grid, rules.view.cell_margin);
        let mut region = self.widest_radius.map_or(Region::EMPTY, |it| self.extent.grown(it));
        if let Some(cells) = self.widest_cell_view {
            region = region.including(&grid.region_in_view(&self.extent, cells, margin));
        }
        if rules.view.distance == Distance::Flat { region.at_every_height() } else { region }
    }

    /// Brings it up to date, at the cost of the lanes in which something has happened.
    #[inline(always)]
    fn refresh<S: Simd>(&mut self, simd: S, world: &World, id: TileId) {
        let (tiles, tile) = (&world.tiles, &world.tiles[id]);
        let missed = if self.clock < tile.last_dirty { Lanes::MAX } else { 0 };
        let dirty = missed | tiles.dirty.of(id);
        if self.events.any != 0 {
            self.clear_flags(simd, Flags::EVENTFUL);
            self.events = Events::default();
        }
        if dirty == 0 {
            return;
        }
        let (occupants, bodies) = (&world.now.occupants[id as usize], &world.now.bodies[..]);
        for lane in ones(dirty & tile.occupied) {
            let body = &bodies[occupants[lane] as usize];
            [self.axes[0][lane], self.axes[1][lane], self.axes[2][lane]] = body.point.axes();
            self.flags[lane] = body.flags.bits();
        }
        self.copy_cells(world, id, dirty);
        let having = |flags| self.having(simd, flags) & tile.occupied;
        self.events = Events {
            any: having(Flags::EVENTFUL),
            changed: having(Flags::CHANGED),
            refiled: having(Flags::CHANGED | Flags::CHANGED_CELL),
            touched: having(Flags::TOUCHED),
            jumped: having(Flags::JUMPED),
            signalled: having(Flags::SIGNALLED),
        };
        for lane in ones(self.events.touched) {
            self.fields.get_or_insert_with(|| Box::new(Column::of(0)))[lane] =
                world.news.fields(occupants[lane]);
        }
        let redefined = missed | tiles.reassigned.of(id) | self.events.changed;
        if redefined != 0 {
            self.redefine_all(world, id, redefined);
        }
        self.extent = self.measure_extent(simd);
    }

    #[inline(always)]
    fn copy_cells(&mut self, world: &World, tile: TileId, lanes: Lanes) {
        let Some(cells) = &mut self.cells else { return };
        for lane in ones(lanes & world.tiles[tile].occupied) {
            let body = world.now.body(world.now.occupants[tile as usize][lane]);
            let cell = world.rules().grid.cell_of(body.gid);
            (cells.rows[lane], cells.columns[lane]) = (cell.row, cell.column);
        }
    }

    /// Copies what only a command other than a move can change.
    fn redefine_all(&mut self, world: &World, tile: TileId, lanes: Lanes) {
        let (Tile { listers, readers, occupied, .. }, now) = (world.tiles[tile], &world.now);
        let had_watchers = ones(lanes).any(|lane| self.properties[lane].is_some());
        for slot in now.members(Patch { tile, lanes: lanes & occupied }).map(|slot| slot as usize) {
            prefetch(&now.ids[slot]);
            prefetch(&now.properties[slot]);
        }
        for slot in now.members(Patch { tile, lanes: lanes & occupied }) {
            if now.body(slot).has(Flags::WATCHES | Flags::TRAITS) {
                prefetch(now.properties(slot));
            }
        }
        ones(lanes).for_each(|lane| self.redefine(world, tile, lane));
        self.survey_traits();
        self.survey_families(world, tile);
        if had_watchers || lanes & (listers | readers) != 0 {
            self.survey_views(world);
        }
    }

    fn redefine(&mut self, world: &World, tile: TileId, lane: usize) {
        let slot = world.now.occupants[tile as usize][lane] as usize;
        if self.follows(lane).is_some() {
            self.follows.remove(self.related_before(lane));
            self.kinds.related ^= 1 << lane;
        }
        if world.is_related(slot as Slot) {
            let targets = world.now.links.follows.forward.of(slot as Slot).collect();
            self.follows.insert(self.related_before(lane), targets);
            self.kinds.related ^= 1 << lane;
        }
        let Some(body) = world.now.bodies.get(slot) else {
            self.axes.iter_mut().for_each(|axis| axis[lane] = f32::NAN);
            (self.layers[lane], self.flags[lane], self.properties[lane]) = (0, 0, None);
            return self.classify(lane, Flags::empty(), &USUAL, 0);
        };
        (self.ids[lane], self.layers[lane]) = (world.now.ids[slot], body.layers);
        self.properties[lane] =
            body.has(Flags::WATCHES).then(|| world.now.properties[slot].clone());
        let own = if body.has(Flags::TRAITS) { &world.now.properties[slot] } else { &USUAL };
        self.classify(lane, body.flags, own, world.now.priority(slot as Slot));
    }

    /// `priority` is that of the member's family.
    fn classify(&mut self, lane: usize, flags: Flags, own: &Properties, priority: u8) {
        let &Properties { range, size, room, audience, linger, .. } = own;
        let (range, beacon) =
            (range.unwrap_or(f32::INFINITY), own.beacon_distance().unwrap_or(f32::NAN));
        let kinds = &mut self.kinds;
        for (lanes, has) in [
            (&mut kinds.children, flags.intersects(Flags::CHILD)),
            (&mut kinds.parents, flags.intersects(Flags::PARENT)),
            (&mut kinds.specials, flags.intersects(Flags::SPECIAL)),
            (&mut kinds.bounded, range < f32::INFINITY || size > 0.0),
            (&mut kinds.in_rooms, room != 0),
            (&mut kinds.sized, size > 0.0),
            (&mut kinds.lingering, linger != Linger::Ticks(0)),
            (&mut kinds.with_audience, audience.is_some()),
            (&mut kinds.beacons, !beacon.is_nan()),
            (&mut kinds.with_traits, flags.intersects(Flags::TRAITS)),
        ] {
            *lanes = *lanes & !(1 << lane) | Lanes::from(has) << lane;
        }
        if kinds.with_traits == 0 {
            self.traits = None;
            return;
        }
        let columns = self.traits.get_or_insert_with(|| {
            let [ranges, sizes, beacons] = [f32::INFINITY, 0.0, f32::NAN].map(Column::of);
            let (rooms, audiences, priorities) = (Column::of(0), Column::of(0), Column::of(0));
            Box::new(TraitColumns { ranges, sizes, beacons, rooms, audiences, priorities })
        });
        (columns.ranges[lane], columns.sizes[lane], columns.beacons[lane]) = (range, size, beacon);
        (columns.rooms[lane], columns.priorities[lane]) = (room, priority);
        columns.audiences[lane] = audience.map_or(0, audience_digest);
    }

    fn survey_traits(&mut self) {
        let highest =
            |column: &Column<f32>, lanes| ones(lanes).map(|lane| column[lane]).fold(0.0, f32::max);
        (self.size, self.beacon, self.priority) =
            self.traits.as_ref().map_or((0.0, 0.0, 0), |it| {
                let priority = it.priorities.iter().copied().fold(0, u8::max);
                (
                    highest(&it.sizes, self.kinds.sized),
                    highest(&it.beacons, self.kinds.beacons),
                    priority,
                )
            });
    }

    fn survey_families(&mut self, world: &World, tile: TileId) {
        let simple_children =
            self.kinds.children & !(self.kinds.parents | self.kinds.with_audience);
        self.kinds.with_broods = 0;
        for parent in (Patch { tile, lanes: self.kinds.parents }).addresses() {
            let brood = world.now.children(world.now.member(parent)).try_fold(0, |brood, child| {
                let address = world.now.body(child).address;
                (address.tile() == tile && simple_children & address.bit() != 0)
                    .then_some(brood | address.bit())
            });
            if let Some(brood) = brood {
                self.broods.get_or_insert_with(|| Box::new([0; LANES]))[parent.lane()] = brood;
                self.kinds.with_broods |= parent.bit();
            }
        }
    }

    fn survey_views(&mut self, world: &World) {
        let (mut radius, mut cells) = (-1.0, None);
        for own in self.properties.iter().flatten() {
            match own.view {
                View::Radius(own_radius) => {
                    let reach = own_radius + own.margin.unwrap_or(world.rules().view.radius_margin);
                    radius = if reach > radius { reach } else { radius };
                }
                View::Cells(own_cells) => cells = cells.max(Some(own_cells)),
                View::None => {}
            }
        }
        (self.widest_radius, self.widest_cell_view) = ((radius >= 0.0).then_some(radius), cells);
    }

    /// Brings it up to the world's clock.
    #[inline]
    pub(super) fn renew(&mut self, level: Level, world: &World, tile: TileId) {
        dispatch!(level, simd => self.refresh(simd, world, tile));
        let Kinds { children, bounded, in_rooms, with_audience, .. } = self.kinds;
        self.is_usual = children | bounded | in_rooms | with_audience | self.events.signalled == 0;
        (self.clock, self.last_used) = (world.tiles.clock, world.past.tick);
    }

    #[inline]
    pub(super) fn add_cells(&mut self, world: &World, tile: TileId) {
        if self.cells.is_none() {
            self.cells =
                Some(Box::new(CellColumns { rows: Column::of(0), columns: Column::of(0) }));
            self.copy_cells(world, tile, Lanes::MAX);
        }
    }

    #[inline]
    pub(super) fn prefetch_for_renewal(&self) {
        prefetch(&self.clock);
        prefetch(&self.events);
        prefetch(&self.kinds);
        prefetch(&self.extent);
        prefetch(&self.axes);
        prefetch(&self.flags);
    }

    #[inline]
    pub(super) fn prefetch_watchers(&self, world: &World, watchers: Patch) {
        ones(watchers.lanes).filter_map(|lane| self.watcher(lane)).for_each(prefetch);
        for slot in
            world.now.members(Patch { lanes: watchers.lanes & self.events.changed, ..watchers })
        {
            prefetch(world.last().properties(slot));
        }
        for &target in self.follows.iter().flat_map(|targets| targets.iter().take(8)) {
            prefetch(world.now.body(target));
            prefetch(&world.now.ids[target as usize]);
        }
    }
}
