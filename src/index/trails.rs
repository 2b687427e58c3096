//! Finds the watchers that read the cells and that a special target has come into reach of, or gone out of
//! reach of. It tests one target against all of a tile's watchers at a time, at both ends of the tick.

use super::{
    columns::{Column, distances, lanes_where},
    tile_index::TileIndex,
};
use crate::{
    collections::{ones, prefetch},
    geometry::{Cell, Distance, Point, Region, padded},
    model::{GroupId, properties::View},
    world::{Flags, Lanes, Patch, Slot, World},
};
use fearless_simd::{f32x16, prelude::*};

/// Where an entity is at one end of the tick.
#[derive(Clone, Copy)]
struct Location {
    point: Point,
    cell: Cell,
}

impl Location {
    /// At the last tick and now, for the member in a lane of a tile.
    #[inline]
    fn both(world: &World, index: &TileIndex, lane: usize, slot: Slot) -> [Self; 2] {
        let (grid, last) = (&world.rules().grid, world.last().body(slot));
        let is_refiled = index.events.refiled >> lane & 1 != 0;
        let gid = if is_refiled { world.now.body(slot).gid } else { last.gid };
        [
            Self { point: last.point, cell: grid.cell_of(last.gid) },
            Self { point: index.point(lane), cell: grid.cell_of(gid) },
        ]
    }
}

/// From where a special target can be seen, by a view or by its beacon.
pub(crate) struct Zone {
    ends: [Location; 2],
    /// It holds both ends.
    way: Region,
    reach: f32,
    is_beacon: bool,
    flags: Flags,
    pub audience: Option<GroupId>,
}

impl Zone {
    /// Adds those of some special targets of a tile.
    pub fn list(world: &World, index: &TileIndex, specials: Patch, zones: &mut Vec<Self>) {
        let space = world.tiles[specials.tile].space;
        for (lane, slot) in ones(specials.lanes).zip(world.now.members(specials)) {
            let (ends, flags) = (Location::both(world, index, lane, slot), index.flags(lane));
            let way = Region::point(ends[1].point).including(&Region::point(ends[0].point));
            let has_audience = index.kinds.with_audience >> lane & 1 != 0;
            let audience = if has_audience { world.now.audience(slot) } else { None };
            let zone = |reach, is_beacon| Self { ends, way, reach, is_beacon, flags, audience };
            let traits = index.traits.as_deref();
            // A watcher that reads the cells is in room 0.
            let rooms = [0, traits.map_or(0, |traits| traits.rooms[lane])];
            let range = traits.map_or(f32::INFINITY, |traits| traits.ranges[lane]);
            let may_differ = range < f32::INFINITY || index.events.refiled >> lane & 1 != 0;
            if may_differ && !flags.intersects(Flags::CHILD) && world.now.links.joins(space, rooms)
            {
                zones.push(zone(range, false));
            }
            if let Some(traits) = traits.filter(|_| index.kinds.beacons >> lane & 1 != 0) {
                zones.push(zone(traits.beacons[lane], true));
            }
        }
    }
}

/// Where some watchers of a tile are at one end of the tick.
struct Places {
    axes: [Column<f32>; 3],
    rows: Column<f32>,
    columns: Column<f32>,
}

/// The ways that some watchers of a tile have taken in the tick in hand.
pub(crate) struct Trails {
    ends: [Places; 2],
    widths: Column<f32>,
    margins: Column<f32>,
    widest_margin: f32,
    /// It holds all their points.
    extent: Region,
}

/// The watchers that are in a zone at one end of the tick.
struct Within {
    strictly: Lanes,
    with_margins: Lanes,
}

impl Trails {
    pub fn of(world: &World, index: &TileIndex, readers: Patch) -> Self {
        world.now.members(readers).for_each(|slot| prefetch(world.last().body(slot)));
        let blank = Column::of(f32::NAN);
        let ends = [(); 2].map(|()| Places { axes: [blank; 3], rows: blank, columns: blank });
        let mut trails =
            Self { ends, widths: blank, margins: blank, widest_margin: 0.0, extent: index.extent };
        for (lane, slot) in ones(readers.lanes).zip(world.now.members(readers)) {
            let Some(own) = index.watcher(lane) else { continue };
            let locations = Location::both(world, index, lane, slot);
            for (end, Location { point, cell }) in trails.ends.iter_mut().zip(locations) {
                [end.axes[0][lane], end.axes[1][lane], end.axes[2][lane]] = point.axes();
                (end.rows[lane], end.columns[lane]) = (cell.row as f32, cell.column as f32);
            }
            trails.widths[lane] =
                if let View::Cells(cells) = own.view { cells as f32 } else { 0.0 };
            trails.margins[lane] = own.margin.unwrap_or(world.rules().view.radius_margin);
            trails.widest_margin = trails.widest_margin.max(trails.margins[lane]);
            trails.extent = trails.extent.including(&Region::point(locations[0].point));
        }
        if world.rules().view.distance == Distance::Flat {
            trails.extent = trails.extent.at_every_height();
        }
        trails
    }

    /// The watchers that have come into a zone, or have gone out of it and its margin. If its target has
    /// changed, all that are in it or its margin have come into it.
    #[inline(always)]
    pub fn crossing<S: Simd>(&self, simd: S, zone: &Zone, measure: Distance) -> Lanes {
        if !self.extent.is_near(&zone.way, padded(zone.reach + self.widest_margin)) {
            return 0;
        }
        let [before, after] =
            [self.within(simd, 0, zone, measure), self.within(simd, 1, zone, measure)];
        let is_changed = zone.flags.intersects(Flags::CHANGED);
        let come = if is_changed { after.with_margins } else { after.strictly & !before.strictly };
        come | before.with_margins & !after.with_margins
    }

    /// `end` is 0 for the last tick, and 1 for the one in hand.
    #[inline(always)]
    fn within<S: Simd>(&self, simd: S, end: usize, zone: &Zone, measure: Distance) -> Within {
        let (Places { axes, rows, columns }, Location { point, cell }) =
            (&self.ends[end], zone.ends[end]);
        let in_view = lanes_where!(block => {
            let down = rows.block(simd, block) - cell.row as f32;
            let across = columns.block(simd, block) - cell.column as f32;
            down.abs().max(across.abs()).simd_le(self.widths.block(simd, block))
        });
        let in_view = if zone.is_beacon { Lanes::MAX } else { in_view };
        let at = distances(simd, axes, point, measure);
        let near = lanes_where!(block => at.0[block].simd_le(zone.reach * zone.reach));
        let near_enough_to_stay = lanes_where!(block => {
            let reach: f32x16<S> = self.margins.block(simd, block) + zone.reach;
            at.0[block].simd_le(reach * reach)
        });
        Within { strictly: in_view & near, with_margins: in_view & near_enough_to_stay }
    }
}
