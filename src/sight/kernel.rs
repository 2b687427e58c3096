//! The vector kernels: eight targets at a time. They repeat [`Point::distance_squared`] operation
//! for operation, with no fused multiply-add, so every instruction set agrees with it.

use crate::geometry::{Distance, Extent, Point, Position};
use fearless_simd::{f32x4, f32x8, mask32x8, prelude::*, u32x8};
use std::array;

/// Runs `$work` with the vector instructions of a level. Each set of those is another copy of the
/// pipeline to compile, so x86-64 has two: AVX2, which holds the eight lanes, and its baseline.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch {
    ($level:expr, $simd:ident => $work:expr) => {
        match $level.as_avx2() {
            Some($simd) => fearless_simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $work,
            ),
            None => {
                let $simd = $level.as_sse2().expect("every x86-64 has it");
                fearless_simd::Simd::vectorize(
                    $simd,
                    #[inline(always)]
                    || $work,
                )
            }
        }
    };
}
#[cfg(target_arch = "x86_64")]
pub(crate) use dispatch;
#[cfg(not(target_arch = "x86_64"))]
pub(crate) use fearless_simd::dispatch;

pub(crate) const LANES: usize = 8;

/// A bit for each lane.
pub(crate) type Mask = u8;

/// Eight positions. An unused lane is nowhere.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(crate) struct Positions {
    pub xs: [f32; LANES],
    pub ys: [f32; LANES],
}

impl Positions {
    pub const NOWHERE: Self = Self { xs: [f32::NAN; LANES], ys: [f32::NAN; LANES] };

    #[inline(always)]
    pub fn set(&mut self, lane: usize, at: Position) {
        (self.xs[lane], self.ys[lane]) = (at.x, at.y);
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Position {
        Position::new(self.xs[lane], self.ys[lane])
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> [f32x8<S>; 2] {
        [f32x8::load_array_ref(simd, &self.xs), f32x8::load_array_ref(simd, &self.ys)]
    }

    /// The lanes that are at most a squared distance from a position, on the map.
    #[inline(always)]
    pub fn within<S: Simd>(&self, simd: S, bound: f32, of: Position) -> mask32x8<S> {
        flat_distances_squared(self.load(simd), of).simd_le(bound)
    }

    #[inline(always)]
    pub fn inside<S: Simd>(&self, simd: S, Extent { min, max }: Extent) -> mask32x8<S> {
        let [xs, ys] = self.load(simd);
        xs.simd_ge(min.x) & xs.simd_le(max.x) & ys.simd_ge(min.y) & ys.simd_le(max.y)
    }
}

#[inline(always)]
fn flat_distances_squared<S: Simd>([xs, ys]: [f32x8<S>; 2], from: Position) -> f32x8<S> {
    let (dx, dy) = (xs - from.x, ys - from.y);
    dx * dx + dy * dy
}

#[inline(always)]
pub(crate) fn distances_squared<S: Simd>(
    [xs, ys, zs]: [f32x8<S>; 3],
    from: Point,
    distance: Distance,
) -> f32x8<S> {
    let (flat, dz) = (flat_distances_squared([xs, ys], from.at), zs - from.z);
    match distance {
        Distance::Flat => flat,
        Distance::Solid => flat + dz * dz,
    }
}

/// The lanes that are on one of the layers in `sees`.
#[inline(always)]
pub(crate) fn on_layers<S: Simd>(simd: S, layers: &[u32; LANES], sees: u32) -> mask32x8<S> {
    let shared = u32x8::load_array_ref(simd, layers) & u32x8::splat(simd, sees);
    !shared.simd_eq(u32x8::splat(simd, 0))
}

/// Turns four numbers for each lane into a vector for each of the four.
#[inline(always)]
pub(crate) fn transposed<S: Simd>(simd: S, of_lane: impl Fn(usize) -> [f32; 4]) -> [f32x8<S>; 4] {
    // `array::from_fn` would not be inlined.
    let [a, b, c, d] = [of_lane(0), of_lane(1), of_lane(2), of_lane(3)];
    let [e, f, g, h] = [of_lane(4), of_lane(5), of_lane(6), of_lane(7)];
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        let [a, b, c, d] = transposed_in_halves(avx2, [a, b, c, d, e, f, g, h]);
        return [a.simd_into(simd), b.simd_into(simd), c.simd_into(simd), d.simd_into(simd)];
    }
    let (low_even, low_odd) = side_by_side(simd, a, b).deinterleave(side_by_side(simd, c, d));
    let (high_even, high_odd) = side_by_side(simd, e, f).deinterleave(side_by_side(simd, g, h));
    let (even, odd) = (low_even.deinterleave(high_even), low_odd.deinterleave(high_odd));
    [even.0, odd.0, even.1, odd.1]
}

#[inline(always)]
fn side_by_side<S: Simd>(simd: S, low: [f32; 4], high: [f32; 4]) -> f32x8<S> {
    f32x4::load_array(simd, low).combine(f32x4::load_array(simd, high))
}

// AVX2 is far quicker to shuffle within each half of a vector, which portable code can't ask for.
#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn transposed_in_halves(avx2: Avx2, lanes: [[f32; 4]; LANES]) -> [[f32; LANES]; 4] {
        use std::arch::x86_64::{_mm256_unpackhi_ps as high, _mm256_unpacklo_ps as low};
        let [a, b, c, d] =
            array::from_fn(|lane| side_by_side(avx2, lanes[lane], lanes[lane + 4]).into());
        let (low_ac, low_bd, high_ac, high_bd) = (low(a, c), low(b, d), high(a, c), high(b, d));
        [low(low_ac, low_bd), high(low_ac, low_bd), low(high_ac, high_bd), high(high_ac, high_bd)]
            .map(|vector| f32x8::simd_from(avx2, vector).to_array())
    }
);

/// The whole blocks of a list, and then the rest, filled up with repeats of the last item.
#[inline(always)]
pub(crate) fn in_blocks<T: Copy>(list: &[T]) -> (&[[T; LANES]], Option<[T; LANES]>) {
    let (full, rest) = list.as_chunks();
    (full, (!rest.is_empty()).then(|| array::from_fn(|lane| rest[lane.min(rest.len() - 1)])))
}

/// Appends some lanes of each of a few vectors, without a branch on which.
#[inline(always)]
pub(crate) fn append<S: Simd, I: ExactSizeIterator>(
    list: &mut Vec<u32>,
    blocks: I,
    mut pick: impl FnMut(I::Item) -> (u32x8<S>, mask32x8<S>),
) {
    let mut len = list.len();
    list.resize(len + LANES * blocks.len(), 0);
    let room = &mut list[..];
    for block in blocks {
        let (lanes, wanted) = pick(block);
        room[len..len + LANES].copy_from_slice(&lanes.compress(wanted).to_array());
        len += wanted.to_bitmask().count_ones() as usize;
    }
    list.truncate(len);
}
