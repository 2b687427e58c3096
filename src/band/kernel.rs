//! The vector kernel: which of the gathered targets are worth a watcher's look.
//!
//! It repeats [`Position::distance_squared`] exactly, with no fused multiply-add, so every path
//! picks the same targets.

use super::{profile::Circle, store::Spot};
use crate::Position;
use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use serde::{Deserialize, Serialize};
use std::ops::Range;

pub(super) const WIDTH: usize = 8;

/// The coordinates of some targets: old x, old y, new x and new y. NaN where there is none to see.
#[derive(Default)]
pub(super) struct Columns {
    values: Vec<f32>,
    /// Where the first column starts, so that no load straddles two cache lines.
    start: usize,
    /// A multiple of [`WIDTH`].
    capacity: usize,
}

impl Columns {
    #[inline]
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    #[cold]
    pub fn grow(&mut self, capacity: usize) {
        let capacity = capacity.next_multiple_of(WIDTH);
        let values = vec![f32::NAN; 4 * capacity + WIDTH];
        let start = values.as_ptr().align_offset(size_of::<[f32; WIDTH]>()).min(WIDTH);
        let old = std::mem::replace(self, Self { values, start, capacity });
        for (to, from) in self.slices_mut(0..old.capacity).into_iter().zip(old.slices(old.capacity))
        {
            to.copy_from_slice(from);
        }
    }

    #[inline(always)]
    fn slices(&self, len: usize) -> [&[f32]; 4] {
        let column = |place: usize| &self.values[self.start + place * self.capacity..][..len];
        [column(0), column(1), column(2), column(3)]
    }

    #[inline(always)]
    fn slices_mut(&mut self, lanes: Range<usize>) -> [&mut [f32]; 4] {
        let (old, new) = self.values[self.start..].split_at_mut(2 * self.capacity);
        let ((old_x, old_y), (new_x, new_y)) =
            (old.split_at_mut(self.capacity), new.split_at_mut(self.capacity));
        [
            &mut old_x[lanes.clone()],
            &mut old_y[lanes.clone()],
            &mut new_x[lanes.clone()],
            &mut new_y[lanes],
        ]
    }

    /// Overwrites the lanes from `first` on.
    #[inline(always)]
    pub fn set(&mut self, first: usize, spots: &[Spot]) {
        let [old_x, old_y, new_x, new_y] = self.slices_mut(first..first + spots.len());
        transpose(spots, old_x, old_y, new_x, new_y);
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Spot {
        let value = |column: usize| self.values[self.start + column * self.capacity + lane];
        Spot { was: Position::new(value(0), value(1)), at: Position::new(value(2), value(3)) }
    }
}

/// As arguments, the columns are known not to overlap, which lets the compiler use vectors.
#[inline]
fn transpose(
    spots: &[Spot],
    old_x: &mut [f32],
    old_y: &mut [f32],
    new_x: &mut [f32],
    new_y: &mut [f32],
) {
    for (spot, ((old_x, old_y), (new_x, new_y))) in
        spots.iter().zip(old_x.iter_mut().zip(old_y).zip(new_x.iter_mut().zip(new_y)))
    {
        (*old_x, *old_y, *new_x, *new_y) = (spot.was.x, spot.was.y, spot.at.x, spot.at.y);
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

/// A stayer with a radius view.
#[derive(Clone, Copy)]
pub(super) struct Rover {
    pub spot: Spot,
    pub view: Circle,
}

/// A target that crossed one of a rover's circles.
#[derive(Clone, Copy, Default)]
pub(super) struct Crossing {
    pub rover: u32,
    pub lane: u32,
}

/// Fills `masks` with a bit for each target, set if `pick` asks for it.
#[inline]
pub(super) fn pick(level: Level, targets: &Columns, eyes: &[Eye; 2], pick: Pick, masks: &mut [u8]) {
    dispatch!(level, simd => match pick {
        Pick::Crossing => pick_with(simd, targets, eyes, Pick::Crossing, masks),
        Pick::CrossingEither => pick_with(simd, targets, eyes, Pick::CrossingEither, masks),
        Pick::Near => pick_with(simd, targets, eyes, Pick::Near, masks),
    });
}

/// The crossings of the first `blocks` vectors of targets, by rover. The last two are working memory.
pub(super) fn crossings<'a>(
    level: Level,
    (targets, blocks): (&Columns, usize),
    rovers: &[Rover],
    has_margin: bool,
    masks: &mut Vec<u8>,
    found: &'a mut Vec<Crossing>,
) -> &'a [Crossing] {
    masks.clear();
    masks.resize((rovers.len() * blocks).next_multiple_of(8), 0);
    let count = dispatch!(level, simd => {
        for (&Rover { spot, view }, masks) in rovers.iter().zip(masks.chunks_mut(blocks.max(1))) {
            let eyes = [Eye { at: spot.was, view }, Eye { at: spot.at, view }];
            match has_margin {
                true => pick_with(simd, targets, &eyes, Pick::CrossingEither, masks),
                false => pick_with(simd, targets, &eyes, Pick::Crossing, masks),
            }
        }
        list_bits(masks, found)
    });
    let lanes = (blocks * WIDTH) as u32;
    for crossing in &mut found[..count] {
        *crossing = Crossing { rover: crossing.lane / lanes, lane: crossing.lane % lanes };
    }
    &found[..count]
}

/// Puts the place of each set bit in a `lane` of `found`, and returns how many there are.
#[inline(always)]
fn list_bits(masks: &[u8], found: &mut Vec<Crossing>) -> usize {
    let mut count = 0;
    for (index, bytes) in (0..).zip(masks.as_chunks().0) {
        if found.len() < count + 64 {
            found.resize(2 * count + 64, Crossing::default());
        }
        let (mut word, room) = (u64::from_le_bytes(*bytes), &mut found[count..count + 64]);
        count += word.count_ones() as usize;
        // Few words have more than four bits. Writing four, set or not, spares a guess at how many.
        for four in room.as_chunks_mut::<4>().0 {
            for crossing in four {
                crossing.lane = 64 * index + word.trailing_zeros();
                word &= word.wrapping_sub(1);
            }
            if word == 0 {
                break;
            }
        }
    }
    count
}

/// One mask for each vector of targets.
#[inline(always)]
fn pick_with<S: Simd>(
    simd: S,
    targets: &Columns,
    &[old, new]: &[Eye; 2],
    pick: Pick,
    masks: &mut [u8],
) {
    let (old_inner, old_outer) =
        (f32x8::splat(simd, old.view.inner), f32x8::splat(simd, old.view.outer));
    let (new_inner, new_outer) =
        (f32x8::splat(simd, new.view.inner), f32x8::splat(simd, new.view.outer));
    let [old_x, old_y, new_x, new_y] = targets.slices(masks.len() * WIDTH);
    let olds = old_x.as_chunks().0.iter().zip(old_y.as_chunks().0);
    let news = new_x.as_chunks().0.iter().zip(new_y.as_chunks().0);
    for (mask, ((old_x, old_y), (new_x, new_y))) in masks.iter_mut().zip(olds.zip(news)) {
        let (before, now) =
            (distances(simd, old_x, old_y, old.at), distances(simd, new_x, new_y, new.at));
        let (was_near, is_near) = (before.simd_le(old_outer), now.simd_le(new_outer));
        let picked = match pick {
            Pick::Crossing => was_near ^ is_near,
            Pick::CrossingEither => {
                (was_near ^ is_near) | (before.simd_le(old_inner) ^ now.simd_le(new_inner))
            }
            Pick::Near => was_near | is_near,
        };
        *mask = picked.to_bitmask() as u8;
    }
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
    levels.extend([Level::baseline(), Level::fallback()]);
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

/// The kernel alone, for benchmarks.
pub struct KernelProbe {
    targets: Columns,
    masks: Vec<u8>,
    level: Level,
}

impl KernelProbe {
    /// Gathers targets, each given as its old and its new position.
    pub fn new(path: VectorPath, targets: &[[Position; 2]]) -> Self {
        let (mut columns, len) = (Columns::default(), targets.len());
        columns.grow(len);
        columns.set(0, &targets.iter().map(|&[was, at]| Spot { was, at }).collect::<Vec<_>>());
        Self { targets: columns, masks: vec![0; len.div_ceil(WIDTH)], level: path.level() }
    }

    /// How many targets enter or leave the radius of a watcher that goes from `old` to `new`.
    pub fn crossings(&mut self, old: Position, new: Position, radius: f32) -> u32 {
        let eyes = [old, new].map(|at| Eye { at, view: Circle::new(radius, 0.0) });
        pick(self.level, &self.targets, &eyes, Pick::Crossing, &mut self.masks);
        self.masks.iter().map(|mask| mask.count_ones()).sum()
    }
}
