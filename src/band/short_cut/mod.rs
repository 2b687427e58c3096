//! The one short cut beside the pipeline. What a *plain* view holds (one with no limit, in a world
//! with no margin, moves or other rule that needs lists) follows from positions alone. So nothing is
//! stored for it, and its events are the pairs that pass the view's test at one tick and fail it at
//! the other.

mod cell_views;
mod radius_views;

pub(super) use cell_views::{News, Notices, Passage, Passer, Passers, Whom};
pub(super) use radius_views::{ABREAST, Neighbourhood, Walker};

use super::{
    renumbering::Local,
    scene::{Draft, Scene},
};
use crate::{model::properties::View, sight::Eye};
use fearless_simd::Simd;

/// Adds a plain view's change to `draft`. The view is at least one of `old` and `new`. If it is both,
/// they differ only in their place within a space.
#[inline(always)]
pub(super) fn change<'a, S: Simd>(
    simd: S,
    scene: &Scene<'a>,
    (passers, neighbourhood): (&Passers, &mut Neighbourhood<'a>),
    watcher: Local,
    eyes @ [old, new]: [Option<&Eye>; 2],
    draft: &mut Draft,
) {
    let Some(eye) = old.or(new) else { return };
    match eye.view() {
        View::Cells(_) => News { scene, passers, eyes, of: Whom::Watcher(watcher) }.draft(draft),
        View::Radius(_) => match eyes {
            [Some(old), Some(new)] => {
                let ends = [old.point.at, new.point.at];
                neighbourhood.sweep(simd, scene, eye, &[Walker { local: watcher, ends }]);
                neighbourhood.draft(draft);
            }
            _ => radius_views::whole(simd, scene, watcher, eye, new.is_some(), draft),
        },
        View::None => {}
    }
}
