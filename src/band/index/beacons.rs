//! The beacons that may be seen from a place, for one tick.

use super::{scatter::Scatter, tiling::Tiling};
use crate::{
    band::{bodies::Bodies, body::flag, renumbering::Local},
    geometry::{Area, Extent, Grid, Site},
};
use std::{cell::OnceCell, collections::BTreeMap};

pub(in crate::band) struct BeaconIndex<'a> {
    grid: &'a Grid,
    bodies: &'a Bodies,
    /// The longest distance of any in the world.
    farthest: Option<f32>,
    /// Made for the first watcher whose view doesn't cover them all. The farthest come first.
    classes: OnceCell<Vec<Class>>,
}

/// Beacons of about the same distance.
struct Class {
    tiling: Tiling,
    farthest: f32,
    /// They are world beacons that haven't changed, and so are news to no watcher that hasn't either.
    is_settled: bool,
    beacons: Scatter<Local>,
}

impl<'a> BeaconIndex<'a> {
    pub fn new(grid: &'a Grid, bodies: &'a Bodies, farthest: Option<f32>) -> Self {
        Self { grid, bodies, farthest, classes: OnceCell::new() }
    }

    /// Whether any is seen from farther than a view [covers](crate::sight::Profile::covers).
    #[inline(always)]
    pub fn any_beyond(&self, covers: f32) -> bool {
        self.farthest.is_some_and(|farthest| farthest > covers)
    }

    /// The same, but for world beacons that haven't changed.
    #[inline]
    pub fn any_unsettled_beyond(&self, covers: f32) -> bool {
        self.any_beyond(covers)
            && self.classes().iter().any(|class| !class.is_settled && class.farthest > covers)
    }

    /// Those that can be seen from somewhere in `extent`, and may be news there.
    pub fn near(&self, space: u32, extent: Extent, found: &mut Vec<Local>) {
        for class in self.classes().iter().filter(|class| !class.is_settled) {
            let extent = extent.grown(class.farthest);
            class.beacons.visit(space, &class.tiling.covering(extent), |&beacon| {
                found.extend(extent.contains(self.bodies[beacon].point.at).then_some(beacon));
            });
        }
    }

    /// The others.
    pub fn settled(&self, space: u32, mut found: impl FnMut(Local)) {
        for class in self.classes().iter().filter(|class| class.is_settled) {
            class
                .beacons
                .visit(space, &Area { rows: 0..1, columns: 0..1 }, |&beacon| found(beacon));
        }
    }

    fn classes(&self) -> &[Class] {
        self.classes.get_or_init(|| {
            let mut classes = BTreeMap::new();
            for beacon in self.bodies.beacons().iter() {
                let (body, profile) = (&self.bodies[beacon], self.bodies.profile_of(beacon));
                let distance = profile.properties.beacon.map_or(0.0, |it| it.distance());
                let is_settled = distance.is_infinite() && !body.has(flag::CHANGED);
                // A power of four, so that classes are few.
                let side = 4f32.powf(distance.max(1e-9).log(4.0).ceil());
                let class = classes.entry((side.to_bits(), is_settled)).or_insert_with(|| Class {
                    tiling: Tiling::new(self.grid, side, 1.0),
                    farthest: 0.0,
                    is_settled,
                    beacons: Scatter::default(),
                });
                class.farthest = class.farthest.max(distance);
                let (space, cell) =
                    (self.bodies.detail(beacon).space, class.tiling.tile_at(body.point.at));
                class.beacons.push(Site { space, cell }, beacon);
            }
            classes.values_mut().for_each(|class| class.beacons.sort());
            classes.into_values().rev().collect()
        })
    }
}
