//! The first half of the test stage, and all of it for most watchers in most ticks: one pass of vector
//! code over the list, which picks the few entries that need a closer look.

use super::candidates::{Candidates, Watcher};
use crate::{
    band::lists::{Entries, List, Standing},
    sight::kernel::{self, Mask},
};
use fearless_simd::{f32x8, prelude::*, u32x8};

/// Gives whether any entry is doubtful.
#[inline(always)]
pub(super) fn measure<S: Simd>(
    simd: S,
    watcher: &Watcher,
    list: &List,
    found: &mut Candidates,
) -> bool {
    let (eye, tiers, bodies) = (watcher.eye, watcher.scene.tiers, watcher.scene.bodies.all());
    let (outer, heeds_heights) = (eye.bound(eye.profile.radius, true), eye.heeds_heights());
    let (mut farthest, mut nearest) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, f32::INFINITY));
    let (mut any_flags, mut any_doubtful) = (u32x8::splat(simd, 0), 0);

    // Repeats change no extreme.
    let (full, last) = kernel::in_blocks(&list.entries);
    let mut outputs = found.measures.iter_mut().zip(&mut found.picks);
    for blocks in [full, last.as_slice()] {
        for (entries, (measures, picks)) in blocks.iter().zip(&mut outputs) {
            let head = |lane: usize| bodies[entries[lane].target() as usize].head();
            let ([xs, ys, zs, flags], entries) =
                (kernel::transposed(simd, head), Entries::new(simd, entries));
            let flags: u32x8<S> = flags.bitcast();
            let (is_in_view, is_borrowed) =
                (entries.stand(Standing::InView), entries.stand(Standing::Borrowed));

            let distances =
                kernel::distances_squared([xs, ys, zs], eye.point, eye.profile.distance);
            let (mut is_beyond, mut may_enter) =
                (distances.simd_gt(outer), entries.stand(Standing::Out));
            if heeds_heights {
                let is_off_level = (zs - eye.point.z).abs().simd_gt(eye.height(true));
                (is_beyond, may_enter) = (is_beyond | is_off_level, may_enter & !is_off_level);
            }
            let doubtful = (is_in_view & is_beyond)
                | (is_borrowed & !is_beyond)
                | !(flags & watcher.doubts).simd_eq(0);
            // An absent target's distance is NaN, which `max` and `min` would let wipe out a lane.
            farthest = (is_in_view & distances.simd_gt(farthest)).select(distances, farthest);
            nearest = (may_enter & distances.simd_lt(nearest)).select(distances, nearest);
            any_flags |= flags;

            (measures.distances, measures.flags) = (distances.to_array(), flags.to_array());
            picks.doubtful = doubtful.to_bitmask() as Mask;
            picks.due = tiers.are_reported(flags, distances).to_bitmask() as Mask;
            any_doubtful |= picks.doubtful;
        }
    }
    (found.farthest, found.nearest) = (farthest.reduce_max(), nearest.reduce_min());
    found.any_flags = any_flags.to_array().into_iter().fold(0, |all, flags| all | flags);
    any_doubtful != 0
}
