//! The vector kernel: which of the gathered targets are worth a watcher's look.
//!
//! It repeats [`Position::distance_squared`] exactly, with no fused multiply-add, so every path
//! picks the same targets.

use super::{
    VectorPath,
    columns::{Columns, Gathered, WIDTH},
    mask::Mask,
    profile::Circle,
    store::Spot,
};
use crate::{Position, bits::ones};
use fearless_simd::{Level, dispatch, f32x8, i32x8, mask32x8, prelude::*};
use std::ops::Range;

/// The most watchers for one call of [`crossings`].
pub(super) const MOST_WATCHERS: usize = 32;

/// The vectors of targets whose results fit one vector of 32-bit lanes.
const PAGE: usize = 32;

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
    Margin,
    /// All that are within the margin at either tick.
    Near,
    /// Those that are within the view's circle at both ticks.
    Inside,
    /// Those that are within it now.
    InsideNow,
}

/// A target that crossed one of a watcher's circles.
#[derive(Clone, Copy, Default)]
pub(super) struct Crossing {
    pub watcher: u32,
    pub lane: u32,
}

/// Fills `mask` with the targets that `pick` asks for.
#[inline]
pub(super) fn pick(level: Level, targets: &Gathered, eyes: &[Eye; 2], pick: Pick, mask: &mut Mask) {
    dispatch!(level, simd => match pick {
        Pick::Crossing => pick_with(simd, targets, eyes, Pick::Crossing, mask),
        Pick::Margin => pick_with(simd, targets, eyes, Pick::Margin, mask),
        Pick::Near => pick_with(simd, targets, eyes, Pick::Near, mask),
        Pick::Inside => pick_with(simd, targets, eyes, Pick::Inside, mask),
        Pick::InsideNow => pick_with(simd, targets, eyes, Pick::InsideNow, mask),
    });
}

/// The vectors of targets that some watchers are tested against.
#[derive(Clone)]
pub(super) struct Scope {
    pub all: Range<usize>,
    /// A watcher needs those before these only if it has an `x` up to `west`, and those after them
    /// only if it has one from `east` on.
    pub core: Range<usize>,
    pub west: f32,
    pub east: f32,
}

/// Lists what [`Pick::Crossing`] picks for each watcher, or with a margin [`Pick::Margin`].
#[inline(always)]
pub(super) fn crossings<W, const HAS_MARGIN: bool>(
    level: Level,
    targets: &Columns,
    scope: &Scope,
    watchers: &[W],
    eyes: impl Fn(&W) -> [Eye; 2],
    found: &mut Vec<Crossing>,
) {
    found.clear();
    dispatch!(level, simd => {
        let pick = if HAS_MARGIN { Pick::Margin } else { Pick::Crossing };
        for first in scope.all.clone().step_by(PAGE) {
            let page = first..scope.all.end.min(first + PAGE);
            let mut hits = Hits::default();
            // Two at a time share the loads.
            for (place, two) in watchers.chunks(2).enumerate().take(MOST_WATCHERS / 2) {
                let two = [eyes(&two[0]), eyes(&two[two.len() - 1])];
                let vectors = scope.of(&two, &page);
                hits.note(simd, place, vectors.end, page_bits(simd, targets, vectors, &two, pick));
            }
            hits.list(watchers.len(), found);
        }
    });
}

impl Scope {
    #[inline(always)]
    fn of(&self, [[a, b], [c, d]]: &[[Eye; 2]; 2], page: &Range<usize>) -> Range<usize> {
        let any =
            |test: &dyn Fn(f32) -> bool| test(a.at.x) | test(b.at.x) | test(c.at.x) | test(d.at.x);
        let start = if any(&|x| x <= self.west) { page.start } else { self.core.start };
        let end = if any(&|x| x >= self.east) { page.end } else { self.core.end };
        start.max(page.start)..end.min(page.end)
    }
}

/// For each of two watchers and each lane: a bit for each of `vectors`, the last one's lowest.
#[inline(always)]
fn page_bits<S: Simd>(
    simd: S,
    targets: &Columns,
    vectors: Range<usize>,
    [first, second]: &[[Eye; 2]; 2],
    pick: Pick,
) -> [i32x8<S>; 2] {
    let [old_x, old_y, new_x, new_y] = targets.vectors(vectors.end);
    let [mut a, mut b] = [i32x8::splat(simd, 0); 2];
    for vector in vectors {
        let vector = [&old_x[vector], &old_y[vector], &new_x[vector], &new_y[vector]];
        // A picked lane is -1.
        a = a + a - picked(simd, vector, first, pick).to_vector();
        b = b + b - picked(simd, vector, second, pick).to_vector();
    }
    [a, b]
}

/// One page's results, by watcher. Listing them all at once takes far fewer branches.
#[derive(Default)]
struct Hits {
    bits: [[i32; WIDTH]; MOST_WATCHERS],
    /// Which of its lanes have any bit.
    lanes: [u8; MOST_WATCHERS],
    /// Where its vectors end.
    ends: [u32; MOST_WATCHERS],
}

impl Hits {
    #[inline(always)]
    fn note<S: Simd>(&mut self, simd: S, place: usize, end: usize, two: [i32x8<S>; 2]) {
        for (watcher, bits) in (2 * place..).zip(two) {
            (self.bits[watcher], self.ends[watcher]) = (*bits, end as u32);
            self.lanes[watcher] = !(bits.simd_eq(i32x8::splat(simd, 0)).to_bitmask() as u8);
        }
    }

    #[inline(always)]
    fn list(&mut self, watchers: usize, found: &mut Vec<Crossing>) {
        // An odd last watcher has been tested twice.
        if let Some(twin) = self.lanes.get_mut(watchers) {
            *twin = 0;
        }
        for (word, &bytes) in self.lanes.as_chunks().0.iter().enumerate() {
            for bit in ones(u64::from_le_bytes(bytes)) {
                let (watcher, lane) = (8 * word + bit as usize / WIDTH, bit % WIDTH as u32);
                for back in ones(u64::from(self.bits[watcher][lane as usize] as u32)) {
                    let lane = (self.ends[watcher] - 1 - back) * WIDTH as u32 + lane;
                    found.push(Crossing { watcher: watcher as u32, lane });
                }
            }
        }
    }
}

#[inline(always)]
fn pick_with<S: Simd>(simd: S, targets: &Gathered, eyes: &[Eye; 2], pick: Pick, mask: &mut Mask) {
    const WORD: usize = 64 / WIDTH;
    let vectors = targets.len.div_ceil(WIDTH);
    let [old_x, old_y, new_x, new_y] = targets.columns.vectors(vectors);
    mask.clear();
    for first in (0..vectors).step_by(WORD) {
        let mut word = 0;
        for place in (first..vectors.min(first + WORD)).rev() {
            let vector = [&old_x[place], &old_y[place], &new_x[place], &new_y[place]];
            word = word << WIDTH | picked(simd, vector, eyes, pick).to_bitmask();
        }
        mask.push(word);
    }
}

#[inline(always)]
fn picked<S: Simd>(
    simd: S,
    [old_x, old_y, new_x, new_y]: [&[f32; WIDTH]; 4],
    [old, new]: &[Eye; 2],
    pick: Pick,
) -> mask32x8<S> {
    let before = distances(simd, old_x, old_y, old.at);
    let now = distances(simd, new_x, new_y, new.at);
    let (was_near, is_near) = (before.simd_le(old.view.outer), now.simd_le(new.view.outer));
    match pick {
        Pick::Crossing => was_near ^ is_near,
        Pick::Margin => {
            (was_near ^ is_near) | (before.simd_le(old.view.inner) ^ now.simd_le(new.view.inner))
        }
        Pick::Near => was_near | is_near,
        Pick::Inside => before.simd_le(old.view.inner) & now.simd_le(new.view.inner),
        Pick::InsideNow => now.simd_le(new.view.inner),
    }
}

#[inline(always)]
fn distances<S: Simd>(simd: S, x: &[f32; WIDTH], y: &[f32; WIDTH], from: Position) -> f32x8<S> {
    let dx = f32x8::splat(simd, from.x) - f32x8::load_array_ref(simd, x);
    let dy = f32x8::splat(simd, from.y) - f32x8::load_array_ref(simd, y);
    dx * dx + dy * dy
}

/// The kernel alone, for benchmarks.
pub struct KernelProbe {
    targets: Columns,
    found: Vec<Crossing>,
    level: Level,
}

impl KernelProbe {
    /// Gathers targets, each given as its old and its new position.
    pub fn new(path: VectorPath, targets: &[[Position; 2]]) -> Self {
        let mut columns = Columns::default();
        columns.grow(targets.len());
        columns.set(0, &targets.iter().map(|&[was, at]| Spot { was, at }).collect::<Vec<_>>());
        Self { targets: columns, found: Vec::new(), level: path.level() }
    }

    /// How many targets enter or leave the radius of up to 32 watchers, given in the same way.
    pub fn crossings(&mut self, watchers: &[[Position; 2]], radius: f32) -> usize {
        let all = 0..self.targets.capacity() / WIDTH;
        let scope = Scope { core: all.clone(), all, west: f32::NAN, east: f32::NAN };
        let view = Circle::new(radius, 0.0);
        let eyes = |&[was, at]: &[Position; 2]| [Eye { at: was, view }, Eye { at, view }];
        crossings::<_, false>(self.level, &self.targets, &scope, watchers, eyes, &mut self.found);
        self.found.len()
    }
}
