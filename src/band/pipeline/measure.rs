//! The first half of the test stage, and all of it for most watchers in most ticks: one pass of vector
//! code over the list, which picks the few entries that need a closer look.

use super::candidates::{Candidates, Watcher};
use crate::{
    band::lists::{Entries, List, Standing},
    sight::kernel::{self, LANES, Mask},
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
    let distance = eye.profile.distance;
    let (mut farthest, mut nearest) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, f32::INFINITY));
    let (mut any_flags, mut any_doubtful) = (u32x8::splat(simd, 0), 0);

    // Repeats change no extreme.
    let (full, last) = kernel::in_blocks(&list.entries);
    let (due, mut due_len) = (&mut found.due[..], 0);
    let mut outputs = found.measures.iter_mut().zip(&mut found.doubtful);
    for (blocks, lanes) in [(full, LANES), (last.as_slice(), list.entries.len() % LANES)] {
        for (entries, (measures, picks)) in blocks.iter().zip(&mut outputs) {
            let head = |lane: usize| bodies[entries[lane].target() as usize].head();
            let ([xs, ys, zs, flags], entries) =
                (kernel::transposed(simd, head), Entries::new(simd, entries));
            let flags: u32x8<S> = flags.bitcast();
            let (is_in_view, is_borrowed) =
                (entries.stand(Standing::InView), entries.stand(Standing::Borrowed));

            let distances = kernel::distances_squared([xs, ys, zs], eye.point, distance);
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
            *picks = doubtful.to_bitmask() as Mask;
            any_doubtful |= *picks;
            let is_due = tiers.are_reported(flags, distances) & entries.are_in_sight();
            *due[due_len..].first_chunk_mut().expect("it is as long as the list") =
                entries.targets().compress(is_due).to_array();
            due_len += (is_due.to_bitmask() & ((1 << lanes) - 1)).count_ones() as usize;
        }
    }
    found.due_len = due_len;
    (found.farthest, found.nearest) = (farthest.reduce_max(), nearest.reduce_min());
    found.any_flags = any_flags.to_array().into_iter().fold(0, |all, flags| all | flags);
    any_doubtful != 0
}
