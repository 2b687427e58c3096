//! The first half of the test stage, and all of it for most watchers in most ticks: one pass of vector
//! code over the list, which picks the few entries that need a closer look.

use super::candidates::{Candidates, Watcher};
use crate::{
    band::lists::{Entry, List, Standing},
    sight::kernel::{self, LANES, Mask},
};
use fearless_simd::{f32x4, f32x8, prelude::*, u32x8};
use std::array;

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
    let (mut any_flags, mut any_doubtful, mut due) = (u32x8::splat(simd, 0), 0, 0);

    // The last block is filled up with repeats, which change no extreme.
    let (full, rest) = list.entries.as_chunks::<LANES>();
    let last: [Entry; LANES] = match rest.len() {
        0 => [Entry(0); LANES],
        len => array::from_fn(|lane| rest[lane.min(len - 1)]),
    };
    let blocks = list.entries.len().div_ceil(LANES);
    let outputs = found.measures[..blocks].iter_mut().zip(&mut found.doubtful);
    for (index, (measures, doubts)) in outputs.enumerate() {
        let entries = full.get(index).unwrap_or(&last);
        let head =
            |lane: usize| f32x4::load_array(simd, bodies[entries[lane].target() as usize].head());
        let pair = |lane| head(lane).combine(head(lane + 1));
        let (first, second) = (pair(0).deinterleave(pair(2)), pair(4).deinterleave(pair(6)));
        let ((xs, zs), (ys, flags)) =
            (first.0.deinterleave(second.0), first.1.deinterleave(second.1));
        let flags: u32x8<S> = flags.bitcast();
        let standings = u32x8::load_array(simd, array::from_fn(|lane| entries[lane].0))
            >> Entry::STANDING_SHIFT;
        let [is_out, is_borrowed, is_in_view] = [
            standings.simd_eq(Standing::Out as u32),
            standings.simd_eq(Standing::Borrowed as u32),
            standings.simd_eq(Standing::InView as u32),
        ];

        let distances = kernel::distances_squared([xs, ys, zs], eye.point, eye.profile.distance);
        let (mut is_beyond, mut may_enter) = (distances.simd_gt(outer), is_out);
        if heeds_heights {
            let is_off_level = (zs - eye.point.z).abs().simd_gt(eye.height(true));
            (is_beyond, may_enter) = (is_beyond | is_off_level, may_enter & !is_off_level);
        }
        let doubtful =
            (is_in_view & is_beyond) | is_borrowed | !(flags & watcher.doubts).simd_eq(0);
        // An absent target's distance is NaN, which `max` and `min` would let wipe out a lane.
        farthest = (is_in_view & distances.simd_gt(farthest)).select(distances, farthest);
        nearest = (may_enter & distances.simd_lt(nearest)).select(distances, nearest);
        any_flags |= flags;

        (measures.distances, measures.flags) = (distances.to_array(), flags.to_array());
        *doubts = doubtful.to_bitmask() as Mask;
        any_doubtful |= *doubts;
        let shift = index % 8 * LANES;
        due = if shift == 0 { 0 } else { due }
            | u64::from(tiers.are_reported(flags, distances)) << shift;
        found.due[index / 8] = due;
    }
    (found.farthest, found.nearest) = (farthest.reduce_max(), nearest.reduce_min());
    found.any_flags = any_flags.to_array().into_iter().fold(0, |all, flags| all | flags);
    any_doubtful != 0
}
