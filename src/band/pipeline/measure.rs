//! The first half of the test stage, and all of it for most watchers in most ticks: one pass of vector
//! code over the list, which tells whether any entry needs a closer look.

use super::candidates::{Candidates, Measures, Watcher};
use crate::{
    band::{
        body::flag,
        entries::{Entries, Standing},
        lists::List,
    },
    geometry::Distance,
    sight::kernel::{self, Mask},
};
use fearless_simd::{prelude::*, u32x8};

#[inline(always)]
pub(super) fn measure<S: Simd>(simd: S, watcher: &Watcher, list: &List, found: &mut Candidates) {
    let (eye, bodies) = (watcher.eye, watcher.scene.bodies.all());
    let (heeds_heights, zero) = (eye.heeds_heights(), u32x8::splat(simd, 0));
    // A distance's bits are in its order, and an absent target's NaN comes last.
    let (mut farthest, mut nearest, mut any_flags) = (zero, [!zero; 2], zero);
    for (entries, measures) in
        list.blocks().iter().zip(&mut found.measures[list.resting as usize..])
    {
        let head = |lane: usize| bodies[entries[lane].target() as usize].head();
        let ([xs, ys, zs, flags], entries) =
            (kernel::transposed(simd, head), Entries::new(simd, entries));
        let mut flags: u32x8<S> = flags.bitcast();
        let is_in_view = entries.stand(Standing::InView);
        let mut may_enter = [entries.stand(Standing::Out), entries.stand(Standing::Borrowed)];
        let mut distances = kernel::distances_squared([xs, ys, zs], eye.point, Distance::Flat);
        if heeds_heights {
            let is_off_level = (zs - eye.point.z).abs().simd_gt(eye.height(true));
            distances = kernel::distances_squared([xs, ys, zs], eye.point, eye.profile.distance);
            // That is as doubtful as a distance of its own.
            flags = (is_off_level & is_in_view).select(flags | flag::RANGED, flags);
            may_enter = [may_enter[0] & !is_off_level, may_enter[1] & !is_off_level];
        }
        *measures = Measures { distances: distances.to_array(), flags: flags.to_array() };
        farthest = farthest.max(is_in_view.select(distances.bitcast(), zero));
        for (nearest, may_enter) in nearest.iter_mut().zip(may_enter) {
            *nearest = nearest.min(may_enter.select(distances.bitcast(), !zero));
        }
        any_flags |= flags;
    }
    found.farthest = f32::from_bits(farthest.reduce_max());
    found.nearest = least(nearest[0]);
    if list.borrowed > 0 {
        found.nearest_borrowed = least(nearest[1]);
    }
    found.any_flags = any_flags.to_array().into_iter().fold(0, |all, flags| all | flags);
}

#[inline(always)]
fn least<S: Simd>(distances: u32x8<S>) -> f32 {
    f32::from_bits(distances.reduce_min().min(f32::INFINITY.to_bits()))
}

/// Picks the measured entries whose standings may have changed. False if there is none.
#[inline(always)]
pub(super) fn pick_doubtful<S: Simd>(
    simd: S,
    watcher: &Watcher,
    list: &List,
    found: &mut Candidates,
) -> bool {
    let outer = watcher.eye.bound(watcher.eye.profile.radius, true);
    let has_news = found.any_flags & watcher.doubts != 0;
    if (found.farthest <= outer) & !has_news {
        return false;
    }
    let (first, mut any) = (list.resting as usize, 0);
    let blocks = list.blocks().iter().zip(&found.measures[first..]);
    for ((entries, measures), picks) in blocks.zip(&mut found.doubtful[first..]) {
        let (entries, (distances, flags)) = (Entries::new(simd, entries), measures.load(simd));
        let doubtful = (entries.stand(Standing::InView) & distances.simd_gt(outer))
            | !((flags & watcher.doubts).simd_eq(0) | entries.stand(Standing::Gone));
        *picks = doubtful.to_bitmask() as Mask;
        any |= *picks;
    }
    any != 0
}
