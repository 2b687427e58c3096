//! General spatial indexes as AOI engines: bring the index up to date, query it for each watcher on
//! every core and in cell order, and compare each sorted view with the last.

use crate::{
    harness::scene::{CELL, Command, RADIUS},
    packed::report,
    peer::{Events, Peer},
};
use foldhash::HashMap;
use kiddo::{ImmutableKdTree, SquaredEuclidean};
use rayon::prelude::*;
use rstar::{AABB, RTree, primitives::GeomWithData};
use std::ops::ControlFlow;

type Point = [f32; 2];

/// For views of cells, the points are columns and rows.
#[derive(Clone, Copy)]
pub struct Reach {
    half_side: f32,
    radius_squared: f32,
}

pub trait Index: Sync {
    fn update(&mut self, points: &[Point]);
    /// Visits at least the points within `reach`.
    fn visit(&self, centre: Point, reach: Reach, visit: impl FnMut(usize, Point));
}

/// Bulk loading is much faster than inserting, and gives the better tree.
#[derive(Default)]
pub struct Rstar(RTree<GeomWithData<Point, u32>>);

impl Index for Rstar {
    fn update(&mut self, points: &[Point]) {
        self.0 = RTree::bulk_load(
            (0..).zip(points).map(|(slot, &point)| GeomWithData::new(point, slot)).collect(),
        );
    }

    fn visit(&self, centre: Point, reach: Reach, mut visit: impl FnMut(usize, Point)) {
        let envelope = AABB::from_corners(
            centre.map(|v| v - reach.half_side),
            centre.map(|v| v + reach.half_side),
        );
        let _: ControlFlow<()> = self.0.locate_in_envelope_int(envelope, |found| {
            visit(found.data as usize, *found.geom());
            ControlFlow::Continue(())
        });
    }
}

/// The immutable tree is the faster to query, and the only one that takes many equal points.
#[derive(Default)]
pub struct Kiddo(Option<ImmutableKdTree<f32, 2>>);

impl Index for Kiddo {
    fn update(&mut self, points: &[Point]) {
        self.0 = Some(ImmutableKdTree::new_from_slice(points).unwrap());
    }

    fn visit(&self, centre: Point, reach: Reach, mut visit: impl FnMut(usize, Point)) {
        let query = self
            .0
            .as_ref()
            .unwrap()
            .query(&centre)
            .within::<SquaredEuclidean<f32>>(reach.radius_squared);
        // It has tested the distance already.
        query.unsorted().visit(|found| visit(found.item as usize, centre));
    }
}

/// Made for moving points, so it is kept and not rebuilt.
pub struct FlatSpatial {
    grid: flat_spatial::Grid<u32, Point>,
    placed: Vec<(flat_spatial::grid::GridHandle, Point)>,
}

impl FlatSpatial {
    pub fn new(by_cells: bool) -> Self {
        Self {
            grid: flat_spatial::Grid::new(if by_cells { 1 } else { RADIUS as i32 }),
            placed: Vec::new(),
        }
    }
}

impl Index for FlatSpatial {
    fn update(&mut self, points: &[Point]) {
        for (handle, _) in self.placed.drain(points.len().min(self.placed.len())..) {
            self.grid.remove(handle);
        }
        for (slot, &point) in points.iter().enumerate() {
            match self.placed.get_mut(slot) {
                Some((_, old)) if *old == point => {}
                Some((handle, old)) => {
                    self.grid.set_position(*handle, point);
                    *old = point;
                }
                None => self.placed.push((self.grid.insert(point, slot as u32), point)),
            }
        }
        self.grid.maintain();
    }

    fn visit(&self, centre: Point, reach: Reach, mut visit: impl FnMut(usize, Point)) {
        let (low, high) =
            (centre.map(|v| v - reach.half_side), centre.map(|v| v + reach.half_side));
        self.grid.query_visitor(low, high, |(handle, point)| {
            if reach.holds(centre, point) {
                visit(*self.grid.get(handle).unwrap().1 as usize, point);
            }
        });
    }
}

impl Reach {
    fn holds(self, [x, y]: Point, [other_x, other_y]: Point) -> bool {
        let (dx, dy) = (other_x - x, other_y - y);
        dx * dx + dy * dy <= self.radius_squared
    }
}

pub struct Indexed<I> {
    index: I,
    by_cells: bool,
    slots: HashMap<u64, usize>,
    ids: Vec<u64>,
    points: Vec<Point>,
    /// `None` for an entity that doesn't watch.
    views: Vec<Option<Vec<u64>>>,
}

impl<I: Index> Indexed<I> {
    pub fn new(index: I, by_cells: bool) -> Self {
        Self {
            index,
            by_cells,
            slots: HashMap::default(),
            ids: Vec::new(),
            points: Vec::new(),
            views: Vec::new(),
        }
    }

    fn apply(&mut self, command: Command, events: &mut Events) {
        let point = |at: Point| if self.by_cells { at.map(|v| (v / CELL).floor()) } else { at };
        match command {
            Command::Add { id, at, watches } => {
                self.slots.insert(id, self.ids.len());
                self.ids.push(id);
                self.points.push(point(at));
                self.views.push(watches.then(Vec::new));
            }
            Command::Move { id, to } => self.points[self.slots[&id]] = point(to),
            Command::Remove { id } => {
                let slot = self.slots.remove(&id).unwrap();
                self.ids.swap_remove(slot);
                self.points.swap_remove(slot);
                report(id, &self.views.swap_remove(slot).unwrap_or_default(), &[], events);
                self.ids.get(slot).map(|&shifted| self.slots.insert(shifted, slot));
            }
        }
    }
}

impl<I: Index> Peer for Indexed<I> {
    fn tick(&mut self, commands: &[Command], events: &mut [Events]) {
        commands.iter().for_each(|&command| self.apply(command, &mut events[0]));
        self.index.update(&self.points);
        let Self { index, ids, points, views, by_cells, .. } = self;
        let (half_side, radius_squared) =
            if *by_cells { (1.0, 2.0) } else { (RADIUS, RADIUS * RADIUS) };
        let reach = Reach { half_side, radius_squared };
        let cell = |[x, y]: Point| ((y / half_side) as u32) << 16 | (x / half_side) as u32;
        let watchers = views
            .iter_mut()
            .enumerate()
            .filter_map(|(slot, view)| Some((cell(points[slot]), slot, view.as_mut()?)));
        let mut watchers: Vec<_> = watchers.collect();
        watchers.par_sort_unstable_by_key(|watcher| watcher.0);
        let share = watchers.len().div_ceil(events.len()).max(1);
        watchers.par_chunks_mut(share).zip(events).for_each(|(watchers, events)| {
            let mut view = Vec::new();
            for &mut (_, slot, ref mut last_view) in watchers {
                index.visit(points[slot], reach, |other, at| {
                    if other != slot && reach.holds(points[slot], at) {
                        view.push(ids[other]);
                    }
                });
                view.sort_unstable();
                report(ids[slot], last_view, &view, events);
                last_view.clear();
                last_view.append(&mut view);
            }
        });
    }
}
