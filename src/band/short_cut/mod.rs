//! The one short cut beside the pipeline. What a *plain* view holds (one with no margin, limit or
//! moves) follows from positions alone. So nothing is stored for it, and its events are the pairs
//! that pass the view's test at one tick and fail it at the other.
//!
//! It may list a target as both left and entered, which [`emit`](super::emit) cancels.

mod cell_views;
mod radius_views;

pub(super) use cell_views::Passers;

use super::{
    bodies::Local,
    scene::{Draft, Scene},
};
use crate::{model::properties::View, sight::Eye};
use fearless_simd::Simd;

/// Adds a plain view's change to `draft`. The view is at least one of `old` and `new`. If it is both,
/// they differ only in their place within a space.
#[inline(always)]
pub(super) fn change<S: Simd>(
    simd: S,
    scene: &Scene,
    passers: &Passers,
    watcher: Local,
    eyes @ [old, new]: [Option<&Eye>; 2],
    draft: &mut Draft,
) {
    match old.or(new).map(|eye| eye.view) {
        Some(View::Cells(steps)) => cell_views::change(scene, passers, watcher, steps, eyes, draft),
        Some(View::Radius(radius)) => {
            radius_views::change(simd, scene, watcher, radius, eyes, draft)
        }
        Some(View::None) | None => {}
    }
}
