//! Plain radius views: the targets that cross the circle.

use crate::{
    band::{
        bodies::Local,
        scene::{Draft, Scene},
    },
    collections::bits::ones,
    geometry::{Extent, Position},
    sight::{
        Eye,
        kernel::{LANES, on_layers},
    },
};
use fearless_simd::Simd;

#[inline(always)]
pub(super) fn change<S: Simd>(
    simd: S,
    scene: &Scene,
    watcher: Local,
    radius: f32,
    [old, new]: [Option<&Eye>; 2],
    draft: &mut Draft,
) {
    let (Some(eye), tiles) = (old.or(new), scene.tiles()) else { return };
    let [was, at] = [old, new].map(|eye| eye.map_or(Position::NOWHERE, |eye| eye.at));
    tiles.visit(
        eye.space,
        Extent::point(eye.at).including(at).grown(radius + tiles.longest_step()),
        #[inline(always)]
        |blocks| {
            for block in blocks {
                let now = block.at.within(simd, radius, at);
                let crossed = now ^ block.was.within(simd, radius, was);
                if crossed == 0 {
                    continue;
                }
                for lane in ones((crossed & on_layers(simd, &block.layers, eye.sees)).into()) {
                    let list =
                        if now >> lane & 1 == 1 { &mut draft.entered } else { &mut draft.left };
                    let target = block.locals[lane as usize % LANES];
                    if target != watcher {
                        list.push(target);
                    }
                }
            }
        },
    );
}
