//! The gather stage: which targets beside the listed ones are worth a test.

use super::{
    candidates::{Candidates, Watcher},
    test,
};
use crate::{
    band::{
        bodies::flag,
        cover::Bar,
        lists::{List, Lists, Standing},
        renumbering::Local,
        scene::Scene,
    },
    collections::bits::ones,
    geometry::Extent,
    model::properties::View,
    sight::kernel::{LANES, Mask, on_layers},
};
use fearless_simd::Simd;

/// With more arrivals than this around it, a watcher had better search.
const MOST_ARRIVALS: usize = 96;

/// What is looked up once for a few watchers that are near each other.
#[derive(Default)]
pub(in crate::band) struct Surroundings {
    beacons: Vec<Local>,
    arrivals: Vec<Local>,
}

impl Surroundings {
    /// The watchers are in one space, and their views are all radii or all the same cells.
    pub fn look_up(&mut self, scene: &Scene, lists: &Lists, watchers: &[Local]) {
        let bodies = scene.bodies;
        self.beacons.clear();
        self.arrivals.clear();
        let Some(first) = bodies.now(watchers[0]) else { return };
        let (mut extent, mut reach, mut covers) =
            (Extent::point(first.point.at), 0f32, f32::INFINITY);
        for &watcher in watchers {
            extent = extent.including(bodies[watcher].point.at);
            covers = covers.min(bodies.profile_of(watcher).covers);
            if let Some(List { cover, .. }) = lists.get(watcher).filter(|it| it.cover.reach >= 0.0)
            {
                extent = extent.including(cover.from);
                reach = reach.max(cover.reach).max(cover.wide_reach);
            }
        }
        if scene.beacons.any_beyond(covers) {
            let widest_margin = scene.order.views.widest_margin;
            scene.beacons.near(first.space, extent.grown(widest_margin), &mut self.beacons);
        }
        match bodies.profile(first.profile).properties.view {
            _ if reach == 0.0 => {}
            View::None => {}
            View::Cells(steps) => {
                let area = scene.rules.grid.around(first.cell, steps);
                scene.arrivals.in_cells(first.space, &area, &mut self.arrivals);
            }
            View::Radius(_) => {
                let tiling = scene.tiles().tiling();
                scene.arrivals.near(tiling, first.space, extent.grown(reach), &mut self.arrivals);
            }
        }
    }
}

/// Those that no view or limit applies to.
#[inline(always)]
pub(super) fn certain(
    watcher: &Watcher,
    around: &Surroundings,
    list: &mut List,
    found: &mut Candidates,
) {
    let (Watcher { scene, eye, .. }, bodies) = (watcher, watcher.scene.bodies);
    let sees_beacons = scene.beacons.any_beyond(eye.profile.covers);
    if watcher.is_stirred {
        let tied = watcher.ties.iter().flat_map(|ties| &ties.certain);
        tied.filter_map(|&slot| bodies.find(slot))
            .for_each(|it| test::stranger(watcher, it, list, found));
        if sees_beacons {
            scene.beacons.settled(eye.space, |beacon| test::stranger(watcher, beacon, list, found));
        }
    }
    for &beacon in if sees_beacons { &around.beacons[..] } else { &[] } {
        let distance = bodies.profile_of(beacon).properties.beacon.map_or(0.0, |it| it.distance());
        if eye.is_within(distance, bodies[beacon].point, true) {
            test::stranger(watcher, beacon, list, found);
        }
    }
}

/// Those that have turned up inside the cover.
#[inline(always)]
pub(super) fn arrivals(
    watcher: &Watcher,
    around: &Surroundings,
    list: &mut List,
    found: &mut Candidates,
) {
    if around.arrivals.len() > MOST_ARRIVALS {
        return list.cover.void();
    }
    for &target in &around.arrivals {
        let body = &watcher.scene.bodies[target];
        let reach = list.cover.reach_for(flag::priority(body.flags));
        if reach >= 0.0 && body.point.at.is_within(reach, list.cover.from) {
            test::stranger(watcher, target, list, found);
        }
    }
}

/// Lists all that can beat the bar, and a little more, in place of those that were near.
#[inline(always)]
pub(super) fn search<S: Simd>(
    simd: S,
    watcher: &Watcher,
    bar: Bar,
    list: &mut List,
    found: &mut Candidates,
) {
    let (Watcher { scene, eye, .. }, bodies) = (watcher, watcher.scene.bodies);
    let mut kept = list.seen as usize;
    for place in kept..list.entries.len() {
        if list.entries[place].standing().is_in_sight() {
            list.entries[kept] = list.entries[place];
            found.note(kept, found.distance(place), found.flags(place));
            kept += 1;
        }
    }
    list.entries.truncate(kept);
    let marking = found.mark(bodies, list);
    let mut consider = |list: &mut List, target: Local| {
        if marking.get(&bodies[target]).is_none() {
            test::stranger(watcher, target, list, found);
        }
    };

    let radius = match eye.view() {
        View::Radius(radius) => radius,
        View::Cells(steps) => {
            list.cover.renew(
                scene.drift,
                eye.point.at,
                Bar { priority: 0, rank: f32::INFINITY },
                Some(f32::INFINITY),
            );
            return scene.cells().visit(
                eye.space,
                &scene.rules.grid.around(eye.cell, steps),
                |members| {
                    members.iter().for_each(|&target| consider(list, target));
                },
            );
        }
        View::None => return,
    };
    if list.cover.skin < 0.0 {
        // Each its own, so that their searches fall in different ticks.
        list.cover.skin =
            radius * (0.06 + 0.0004 * (watcher.local.wrapping_mul(0x9E37_79B9) >> 24) as f32);
    }
    let has_betters = scene.order.views.top_priority > bar.priority;
    let bar = Bar { rank: bar.rank + watcher.head_start(), ..bar };
    list.cover.renew(
        scene.drift,
        eye.point.at,
        bar,
        has_betters.then_some(radius + watcher.head_start()),
    );
    let (cover, at, sees) = (list.cover, eye.point.at, eye.profile.properties.sees);
    scene.tiles().visit(
        eye.space,
        Extent::point(at).grown(cover.reach.max(cover.wide_reach)),
        #[inline(always)]
        |blocks| {
            for block in blocks {
                let mut hits = block.at.within(simd, cover.reach * cover.reach, at);
                if has_betters | (bar.priority > 0) {
                    let from = |least: u16| {
                        let lanes = block.priorities.iter().enumerate();
                        lanes.fold(0, |mask, (lane, &it)| {
                            mask | Mask::from(u16::from(it) >= least) << lane
                        })
                    };
                    let wide = block.at.within(simd, cover.wide_reach * cover.wide_reach, at);
                    hits =
                        hits & from(bar.priority.into()) | wide & from(u16::from(bar.priority) + 1);
                }
                for lane in ones((hits & on_layers(simd, &block.layers, sees)).into()) {
                    consider(list, block.locals[lane as usize % LANES]);
                }
            }
        },
    );

    // A wider skin means fewer searches, and more to measure in each tick.
    let near = list.entries[kept..].iter().filter(|it| it.standing() == Standing::Out).count();
    let factor = if near > 6 + list.in_view as usize / 5 { 0.8 } else { 1.25 };
    list.cover.skin =
        (factor * cover.skin).min(radius.max(scene.tiles().radius())).max(radius / 64.0);
}
