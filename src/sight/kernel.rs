//! The vector kernels: eight targets at a time. They repeat [`Position::distance_squared`]
//! operation for operation, with no fused multiply-add, so every instruction set agrees with it.

use crate::geometry::Position;
use fearless_simd::{f32x8, prelude::*, u32x8};

pub(crate) const LANES: usize = 8;

/// A bit for each lane.
pub(crate) type Mask = u8;

/// Eight positions. An unused lane is nowhere.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(crate) struct Positions {
    xs: [f32; LANES],
    ys: [f32; LANES],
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

    /// The twin of [`Position::is_within`].
    #[inline(always)]
    pub fn within<S: Simd>(&self, simd: S, distance: f32, of: Position) -> Mask {
        let dx = f32x8::splat(simd, of.x) - f32x8::load_array_ref(simd, &self.xs);
        let dy = f32x8::splat(simd, of.y) - f32x8::load_array_ref(simd, &self.ys);
        (dx * dx + dy * dy).simd_le(distance * distance).to_bitmask() as Mask
    }
}

/// The lanes that are on one of the layers in `sees`.
#[inline(always)]
pub(crate) fn on_layers<S: Simd>(simd: S, layers: &[u32; LANES], sees: u32) -> Mask {
    let shared = u32x8::load_array_ref(simd, layers) & u32x8::splat(simd, sees);
    !(shared.simd_eq(u32x8::splat(simd, 0)).to_bitmask() as Mask)
}
