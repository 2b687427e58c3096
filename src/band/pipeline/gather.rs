//! The gather stage: which targets beside the listed ones are worth a test.

use super::{
    candidates::{Candidates, Watcher},
    test,
};
use crate::{
    band::{
        body::flag,
        cover::{Bar, Cover},
        index::{Block, Stretches},
        lists::{Header, List, Lists},
        renumbering::Local,
        scene::Scene,
    },
    collections::buffers::{keep_if, push_if},
    geometry::Extent,
    model::properties::View,
    sight::kernel::{self, on_layers},
};
use fearless_simd::{prelude::*, u32x8};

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
        let view = bodies.profile(first.profile).properties.view;
        let may_have_arrivals = scene.order.views.any_listed
            && match view {
                View::Radius(_) => scene.arrivals.any_in(scene.tiles().tiling(), first.space),
                _ => true,
            };
        if !may_have_arrivals && scene.order.views.farthest_beacon.is_none() {
            return;
        }
        let (mut extent, mut reach, mut covers) =
            (Extent::point(first.point.at), 0f32, f32::INFINITY);
        for &watcher in watchers {
            extent = extent.including(bodies[watcher].point.at);
            covers = covers.min(bodies.profile_of(watcher).covers);
            if let Some(Header { cover, .. }) =
                lists.get(watcher).filter(|it| it.cover.reach >= 0.0)
            {
                extent = extent.including(cover.from);
                reach = reach.max(cover.reach).max(cover.wide_reach);
            }
        }
        if scene.beacons.any_beyond(covers) {
            let widest_margin = scene.order.views.widest_margin;
            scene.beacons.near(first.space, extent.grown(widest_margin), &mut self.beacons);
        }
        match view {
            _ if reach == 0.0 || !may_have_arrivals => {}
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
pub(super) fn certain<S: Simd>(
    simd: S,
    watcher: &Watcher,
    around: &Surroundings,
    offered: &mut Vec<Local>,
    list: &mut List,
    found: &mut Candidates,
) {
    let (Watcher { scene, eye, .. }, bodies) = (watcher, watcher.scene.bodies);
    let sees_beacons = scene.beacons.any_beyond(eye.profile.covers);
    offered.clear();
    // World beacons come first, so that they can rest.
    if watcher.is_stirred && sees_beacons {
        scene.beacons.settled(eye.space, |beacon| offered.push(beacon));
        offered.sort_by_key(|&beacon| !scene.landmarks.contains(beacon));
    }
    for &beacon in if sees_beacons { &around.beacons[..] } else { &[] } {
        let distance = bodies.profile_of(beacon).properties.beacon.map_or(0.0, |it| it.distance());
        push_if(offered, beacon, eye.is_within(distance, bodies[beacon].point, true));
    }
    if let Some(ties) = watcher.ties.filter(|_| watcher.is_stirred) {
        offered.extend(ties.certain.iter().filter_map(|&slot| bodies.find(slot)));
    }
    for &target in &*offered {
        test::stranger(simd, watcher, target, list, found);
    }
}

/// Those that have turned up inside the cover.
#[inline(always)]
pub(super) fn arrivals<S: Simd>(
    simd: S,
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
        let is_inside = reach >= 0.0 && body.point.at.is_within(reach, list.cover.from);
        if is_inside && watcher.has_key_to(target) {
            test::stranger(simd, watcher, target, list, found);
        }
    }
}

/// Lists all that can beat the bar, and a little more, as out, in place of those that were near.
#[inline(never)]
pub(super) fn search<S: Simd>(
    simd: S,
    watcher: &Watcher,
    bar: Bar,
    (hits, stretches): (&mut Vec<Local>, &mut Stretches),
    list: &mut List,
    found: &mut Candidates,
) {
    let (Watcher { scene, eye, .. }, bodies) = (watcher, watcher.scene.bodies);
    let mut kept = list.seen as usize;
    hits.clear();
    found.flipped.for_each(kept, list.entries.len(), |place| hits.push(place as u32));
    for place in hits.drain(..).map(|place| place as usize) {
        list.entries[kept] = list.entries[place];
        found.note(kept, found.distance(place), found.flags(place));
        [place, kept].into_iter().for_each(|it| found.flipped.flip_if(it, true));
        kept += 1;
    }
    list.entries.truncate(kept);

    match eye.view() {
        View::Radius(radius) => simd.vectorize(
            #[inline(always)]
            || in_tiles(simd, watcher, radius, bar, &mut list.cover, (hits, stretches)),
        ),
        View::Cells(steps) => {
            let (all, area) = (f32::INFINITY, scene.rules.grid.around(eye.cell, steps));
            list.cover.renew(scene.drift, eye.point.at, Bar { priority: 0, rank: all }, Some(all));
            scene
                .cells()
                .visit(eye.space, &area, |cell| hits.extend(cell.all().map(|it| it.local)));
            keep_if(hits, |it| {
                eye.sees_layers(bodies.layers()[it as usize]) & watcher.has_key_to(it)
            });
        }
        View::None => {}
    }
    let marking = found.mark(bodies, list);
    keep_if(hits, |target| marking.get(&bodies[target]).is_none() & (target != watcher.local));
    if list.resting > 0 {
        // It has them all as beacons, or never can.
        keep_if(hits, |target| !scene.landmarks.contains(target));
    }
    found.push_out(watcher, list, hits);
    found.nearest = 0.0;

    if let View::Radius(radius) = eye.view() {
        // A wider skin means fewer searches, and more to measure in each tick.
        let factor = if hits.len() > 8 + list.in_view as usize / 8 { 0.8 } else { 1.25 };
        let widest = radius.max(scene.tiles().radius());
        list.cover.skin = (factor * list.cover.skin).min(widest).max(radius / 64.0);
    }
}

/// Renews the cover of a radius view, and appends all that is in it.
#[inline(always)]
fn in_tiles<S: Simd>(
    simd: S,
    watcher: &Watcher,
    radius: f32,
    bar: Bar,
    cover: &mut Cover,
    (hits, stretches): (&mut Vec<Local>, &mut Stretches),
) {
    let (Watcher { scene, eye, .. }, head_start) = (watcher, watcher.head_start());
    if cover.skin < 0.0 {
        // Each its own, so that their searches fall in different ticks.
        cover.skin =
            bar.rank * (0.06 + 0.0004 * (watcher.local.wrapping_mul(0x9E37_79B9) >> 24) as f32);
    }
    let has_betters = scene.order.views.top_priority > bar.priority;
    let (bar, at) = (Bar { rank: bar.rank + head_start, ..bar }, eye.point.at);
    cover.renew(scene.drift, at, bar, has_betters.then_some(radius + head_start));
    let (Cover { reach, wide_reach, .. }, sees) = (*cover, eye.profile.properties.sees);
    scene.tiles().visit_many(
        [(0, eye.space, Extent::point(at).grown(reach.max(wide_reach)))].into_iter(),
        stretches,
        Block::SEARCHED_LINES,
        #[inline(always)]
        |_, blocks| {
            kernel::append(
                hits,
                blocks.iter(),
                #[inline(always)]
                |block| {
                    let mut near = block.at.within(simd, reach * reach, at);
                    if has_betters | (bar.priority > 0) {
                        let wide = block.at.within(simd, wide_reach * wide_reach, at);
                        let priorities = u32x8::load_array(simd, block.priorities.map(u32::from));
                        let equals = priorities.simd_eq(u32::from(bar.priority));
                        let betters = priorities.simd_gt(u32::from(bar.priority));
                        near = near & equals | wide & betters;
                    }
                    if scene.bodies.has_gates {
                        near &= watcher.keys.open_all(simd, &block.gates);
                    }
                    (
                        u32x8::load_array_ref(simd, &block.locals),
                        near & on_layers(simd, &block.layers, sees),
                    )
                },
            );
        },
    );
}
