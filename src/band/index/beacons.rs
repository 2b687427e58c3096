//! The beacons that may be seen from a place, for one tick.

use super::{scatter::Scatter, tiling::Tiling};
use crate::{
    band::{bodies::Bodies, body::flag, renumbering::Local},
    collections::lazy::Lazy,
    geometry::{Area, Extent, Grid, Site},
};
use std::ops::RangeInclusive;

pub(in crate::band) struct BeaconIndex<'a> {
    pub grid: &'a Grid,
    pub bodies: &'a Bodies,
    /// The longest distance of any in the world.
    pub farthest: Option<f32>,
    pub classes: &'a BeaconClasses,
}

/// Made for the first watcher of a tick whose view doesn't cover them all. The farthest come first.
pub(in crate::band) type BeaconClasses = Lazy<Vec<Class>>;

/// Beacons of about the same distance.
pub(in crate::band) struct Class {
    /// Up to a power of four, so that classes are few.
    distances: RangeInclusive<f32>,
    tiling: Tiling,
    farthest: f32,
    /// They are world beacons that haven't changed, and so are news to no watcher that hasn't either.
    is_settled: bool,
    beacons: Scatter<Local>,
}

impl Class {
    fn new(grid: &Grid, distance: f32, is_settled: bool) -> Self {
        let side = 4f32.powf(distance.max(1e-9).log(4.0).ceil());
        Self {
            distances: distance.min(side / 4.0)..=distance.max(side),
            tiling: Tiling::new(grid, side, 1.0),
            farthest: 0.0,
            is_settled,
            beacons: Scatter::default(),
        }
    }
}

impl BeaconIndex<'_> {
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
        self.classes.get(|classes| {
            for class in &mut *classes {
                class.beacons.clear();
                class.farthest = 0.0;
            }
            self.bodies.beacons().iter().for_each(|beacon| self.file(beacon, classes));
            classes.iter_mut().for_each(|class| class.beacons.sort());
            classes.retain(|class| !class.beacons.all().is_empty());
            classes.sort_unstable_by(|a, b| b.farthest.total_cmp(&a.farthest));
        })
    }

    fn file(&self, beacon: Local, classes: &mut Vec<Class>) {
        let (body, profile) = (&self.bodies[beacon], self.bodies.profile_of(beacon));
        let distance = profile.properties.beacon.map_or(0.0, |it| it.distance());
        let is_settled = distance.is_infinite() && !body.has(flag::CHANGED);
        let fits = |it: &Class| it.is_settled == is_settled && it.distances.contains(&distance);
        let place = classes.iter().position(fits).unwrap_or_else(|| {
            classes.push(Class::new(self.grid, distance, is_settled));
            classes.len() - 1
        });
        let (class, space) = (&mut classes[place], self.bodies.detail(beacon).space);
        class.farthest = class.farthest.max(distance);
        class.beacons.push(Site { space, cell: class.tiling.tile_at(body.point.at) }, beacon);
    }
}
