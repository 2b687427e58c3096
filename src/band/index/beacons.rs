//! The beacons that may be seen from a place, for one tick.

use super::tiling::Tiling;
use crate::{
    band::bodies::{Bodies, Local},
    collections::buffers::Map,
    geometry::{Cell, Extent, Grid, Site},
    sight::Eye,
};
use std::{cell::OnceCell, ops::Range};

pub(in crate::band) struct BeaconIndex<'a> {
    grid: &'a Grid,
    bodies: &'a Bodies,
    /// The longest distance of any, or negative infinity.
    farthest: f32,
    /// Made for the first watcher whose view doesn't cover them all.
    classes: OnceCell<Vec<Class>>,
}

/// Beacons of about the same distance, each listed in the few tiles from which it can be seen.
struct Class {
    tiling: Tiling,
    farthest: f32,
    listed: Vec<(Site, Local)>,
    tiles: Map<Site, Range<usize>>,
}

impl<'a> BeaconIndex<'a> {
    pub fn new(grid: &'a Grid, bodies: &'a Bodies) -> Self {
        let distances = bodies.beacons().iter().map(|beacon| distance_of(bodies, beacon));
        let farthest = distances.fold(f32::NEG_INFINITY, f32::max);
        Self { grid, bodies, farthest, classes: OnceCell::new() }
    }

    /// Whether any is seen from farther than a view [covers](crate::sight::Profile::covers).
    #[inline(always)]
    pub fn any_beyond(&self, covers: f32) -> bool {
        self.farthest > covers
    }

    /// Shows `found` every such beacon that `eye` can be near enough to.
    #[inline(always)]
    pub fn visit(&self, eye: &Eye, covers: f32, mut found: impl FnMut(Local)) {
        if !self.any_beyond(covers) {
            return;
        }
        for class in self.classes.get_or_init(|| self.classify()) {
            let site = Site { space: eye.space, cell: class.tiling.tile_at(eye.at) };
            if let Some(run) = class.tiles.get(&site).filter(|_| class.farthest > covers) {
                class.listed[run.clone()].iter().for_each(|&(_, beacon)| found(beacon));
            }
        }
    }

    #[inline(never)]
    fn classify(&self) -> Vec<Class> {
        let mut classes: Map<u32, Class> = Map::default();
        for beacon in self.bodies.beacons().iter() {
            let body = &self.bodies[beacon];
            let span = self.bodies.profile(body.profile).beacon_span.unwrap_or(0.0);
            // A power of four, so that classes are few.
            let side = 4f32.powf(span.max(1e-9).log(4.0).ceil());
            let class = classes.entry(side.to_bits()).or_insert_with(|| Class {
                tiling: Tiling::new(self.grid, side, 1.0),
                farthest: 0.0,
                listed: Vec::new(),
                tiles: Map::default(),
            });
            class.farthest = class.farthest.max(distance_of(self.bodies, beacon));
            let area = class.tiling.covering(Extent::point(body.spot.at).grown(span));
            for row in area.rows {
                let site = |column| Site { space: body.spot.space, cell: Cell { row, column } };
                class.listed.extend(area.columns.clone().map(|column| (site(column), beacon)));
            }
        }
        for Class { listed, tiles, .. } in classes.values_mut() {
            listed.sort_unstable();
            for (place, &(site, _)) in listed.iter().enumerate() {
                tiles.entry(site).or_insert(place..place).end += 1;
            }
        }
        let mut classes: Vec<_> = classes.into_values().collect();
        classes.sort_by(|a, b| a.farthest.total_cmp(&b.farthest));
        classes
    }
}

fn distance_of(bodies: &Bodies, beacon: Local) -> f32 {
    bodies.profile(bodies[beacon].profile).properties.beacon.map_or(0.0, |it| it.distance())
}
