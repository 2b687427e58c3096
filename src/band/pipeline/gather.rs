//! The gather stage: which targets beside the stored ones are worth a test.

use super::{
    candidates::{Candidates, Watcher},
    test,
};
use crate::{
    band::{bodies::Local, scene::Scene},
    collections::bits::ones,
    geometry::{Extent, padded},
    model::properties::View,
    sight::kernel::{LANES, Mask, on_layers},
};
use fearless_simd::Simd;

/// The lanes of a block that a search found.
pub(super) type Hits = ([Local; LANES], Mask);

/// Those that no view or limit applies to. A follow ends when its target is removed.
#[inline(always)]
pub(super) fn certain(
    scene: &Scene,
    watcher: &Watcher,
    follows: &mut Vec<Local>,
    found: &mut Candidates,
) {
    let bodies = scene.bodies;
    follows.retain(|&target| bodies[target].spot.is_present());
    follows.iter().for_each(|&target| test::followed(bodies, watcher, target, found));
    scene.beacons.visit(&watcher.eye, watcher.profile.covers, |target| {
        test::beacon(bodies, watcher, target, found)
    });
}

/// Those that have come into view, or at least all of them that can make the limit.
#[inline(always)]
pub(super) fn newcomers<S: Simd>(
    simd: S,
    scene: &Scene,
    watcher: &Watcher,
    hits: &mut Vec<Hits>,
    found: &mut Candidates,
) {
    let eye = &watcher.eye;
    match eye.view {
        _ if watcher.profile.is_plain => {}
        View::None => {}
        View::Cells(steps) => {
            let area = scene.rules.grid.around(eye.cell, steps);
            scene.cells().visit(eye.space, &area, |members| {
                members
                    .iter()
                    .for_each(|&target| test::nearby(scene.bodies, watcher, target, found));
            });
        }
        View::Radius(radius) => {
            let limit = watcher.profile.properties.limit.map_or(usize::MAX, |limit| limit as usize);
            let kept = found.in_view_within(f32::INFINITY);
            let mut rank = first_rank_to_search(watcher, found, kept, limit, radius);
            loop {
                let reach = (padded(rank) as f32).min(radius);
                within(simd, scene, watcher, reach, hits, found);
                // Whoever lies beyond ranks after all of these.
                let ahead = || kept + found.newcomers.iter().filter(|it| it.rank <= rank).count();
                if reach == radius || ahead() >= limit {
                    break;
                }
                found.newcomers.clear();
                rank = (2.0 * rank).max(radius / 16.0);
            }
        }
    }
}

/// With a full list, a newcomer has to beat its last member. Otherwise this guesses how far a crowd
/// as dense as the list would fill it.
#[inline(always)]
fn first_rank_to_search(
    watcher: &Watcher,
    found: &Candidates,
    kept: usize,
    limit: usize,
    radius: f32,
) -> f32 {
    if limit > 16 * kept.max(64) {
        return radius;
    }
    let farthest = found.farthest_in_view();
    match kept {
        _ if kept >= limit => watcher.eye.rank(farthest, true).max(0.0),
        0 => radius / 4.0,
        _ => 1.1 * (farthest * limit as f32 / kept as f32).sqrt(),
    }
}

/// Counts first: if no more are within `reach` than the watcher knows of there, none is new.
#[inline(always)]
fn within<S: Simd>(
    simd: S,
    scene: &Scene,
    watcher: &Watcher,
    reach: f32,
    hits: &mut Vec<Hits>,
    found: &mut Candidates,
) {
    let (eye, mut present) = (watcher.eye, 0);
    hits.clear();
    scene.tiles().visit(
        eye.space,
        Extent::point(eye.at).grown(reach),
        #[inline(always)]
        |blocks| {
            for block in blocks {
                let mask =
                    block.at.within(simd, reach, eye.at) & on_layers(simd, &block.layers, eye.sees);
                present += mask.count_ones() as usize;
                hits.push((block.locals, mask));
            }
        },
    );
    let bound = reach * reach;
    let settled = found.settled.iter().filter(|&&distance| distance <= bound).count();
    if present > found.in_view_within(bound) + settled {
        for (locals, mask) in &*hits {
            for lane in ones((*mask).into()) {
                test::nearby(scene.bodies, watcher, locals[lane as usize % LANES], found);
            }
        }
    }
}
