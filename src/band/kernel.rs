//! The vector kernel: which of the gathered targets are worth a watcher's look.
//!
//! It repeats [`Position::distance_squared`] exactly, with no fused multiply-add, so every path
//! picks the same targets.

use super::profile::Circle;
use crate::{Position, bits::ones};
use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use serde::{Deserialize, Serialize};

pub(super) const WIDTH: usize = 8;

/// The coordinates of eight targets at the last tick and now. NaN where there is none to see.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Block {
    pub old_x: [f32; WIDTH],
    pub old_y: [f32; WIDTH],
    pub new_x: [f32; WIDTH],
    pub new_y: [f32; WIDTH],
}

impl Block {
    pub const EMPTY: Self = {
        let none = [f32::NAN; WIDTH];
        Self { old_x: none, old_y: none, new_x: none, new_y: none }
    };

    #[inline(always)]
    pub fn set(&mut self, lane: usize, old: Position, new: Position) {
        (self.old_x[lane], self.old_y[lane]) = (old.x, old.y);
        (self.new_x[lane], self.new_y[lane]) = (new.x, new.y);
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> [Position; 2] {
        [
            Position::new(self.old_x[lane], self.old_y[lane]),
            Position::new(self.new_x[lane], self.new_y[lane]),
        ]
    }
}

/// A watcher at one tick.
#[derive(Clone, Copy)]
pub(super) struct Eye {
    pub at: Position,
    pub view: Circle,
}

impl Eye {
    pub const SHUT: Self = Self { at: Position::NOWHERE, view: Circle::NONE };
}

/// Which targets to pick.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pick {
    /// Those that cross the view's circle, where there is no margin.
    Crossing,
    /// Those that cross the view's circle or its margin's.
    CrossingEither,
    /// All that are within the margin at either tick.
    Near,
}

/// Calls `found` with the place of each target that `pick` asks for.
#[inline(always)]
pub(super) fn pick<S: Simd>(
    simd: S,
    blocks: &[Block],
    old: Eye,
    new: Eye,
    pick: Pick,
    mut found: impl FnMut(usize),
) {
    let splat = |value| f32x8::splat(simd, value);
    let (old_inner, old_outer) = (splat(old.view.inner), splat(old.view.outer));
    let (new_inner, new_outer) = (splat(new.view.inner), splat(new.view.outer));
    for (group, blocks) in blocks.chunks(64 / WIDTH).enumerate() {
        let picked = match pick {
            Pick::Crossing => mask(
                simd,
                blocks,
                [old.at, new.at],
                #[inline(always)]
                |old, new| old.simd_le(old_inner) ^ new.simd_le(new_inner),
            ),
            Pick::CrossingEither => mask(
                simd,
                blocks,
                [old.at, new.at],
                #[inline(always)]
                |old, new| {
                    (old.simd_le(old_inner) ^ new.simd_le(new_inner))
                        | (old.simd_le(old_outer) ^ new.simd_le(new_outer))
                },
            ),
            Pick::Near => mask(
                simd,
                blocks,
                [old.at, new.at],
                #[inline(always)]
                |old, new| old.simd_le(old_outer) | new.simd_le(new_outer),
            ),
        };
        for lane in ones(picked) {
            found(64 * group + lane as usize);
        }
    }
}

/// One bit for each of up to 64 targets: what `test` makes of its two squared distances.
#[inline(always)]
fn mask<S: Simd>(
    simd: S,
    blocks: &[Block],
    [old, new]: [Position; 2],
    test: impl Fn(f32x8<S>, f32x8<S>) -> fearless_simd::mask32x8<S>,
) -> u64 {
    let mut bits = 0;
    for block in blocks.iter().rev() {
        let old = distances(simd, &block.old_x, &block.old_y, old);
        let new = distances(simd, &block.new_x, &block.new_y, new);
        bits = bits << WIDTH | test(old, new).to_bitmask();
    }
    bits
}

#[inline(always)]
fn distances<S: Simd>(simd: S, x: &[f32; WIDTH], y: &[f32; WIDTH], from: Position) -> f32x8<S> {
    let dx = f32x8::splat(simd, from.x) - f32x8::load_array_ref(simd, x);
    let dy = f32x8::splat(simd, from.y) - f32x8::load_array_ref(simd, y);
    dx * dx + dy * dy
}

/// One of the instruction sets that this processor can run the kernel on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct VectorPath(usize);

impl VectorPath {
    /// The best first.
    pub fn available() -> Vec<Self> {
        (0..levels().len()).map(Self).collect()
    }

    /// Such as `Avx2`.
    pub fn name(self) -> String {
        format!("{:?}", self.level()).chars().take_while(|&c| c != '(').collect()
    }

    pub(super) fn level(self) -> Level {
        let levels = levels();
        levels[self.0.min(levels.len() - 1)]
    }
}

fn levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![best];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    levels.extend(
        [best.as_avx2().map(Level::Avx2), best.as_sse4_2().map(Level::Sse4_2)]
            .into_iter()
            .flatten(),
    );
    levels.push(Level::baseline());
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

/// The kernel alone, for benchmarks.
pub struct KernelProbe {
    blocks: Vec<Block>,
    level: Level,
}

impl KernelProbe {
    /// Gathers targets, each given as its old and its new position.
    pub fn new(path: VectorPath, targets: &[[Position; 2]]) -> Self {
        let mut blocks = vec![Block::EMPTY; targets.len().div_ceil(WIDTH)];
        for (place, &[old, new]) in targets.iter().enumerate() {
            blocks[place / WIDTH].set(place % WIDTH, old, new);
        }
        Self { blocks, level: path.level() }
    }

    /// How many targets enter or leave the radius of a watcher that goes from `old` to `new`.
    pub fn crossings(&self, old: Position, new: Position, radius: f32) -> usize {
        let [old, new] = [old, new].map(|at| Eye { at, view: Circle::new(radius, 0.0) });
        let mut count = 0;
        dispatch!(self.level, simd => pick(simd, &self.blocks, old, new, Pick::Crossing, |_| count += 1));
        count
    }
}
