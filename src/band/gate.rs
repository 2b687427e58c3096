//! Two bytes for each target that spare a search most of those which the watcher's view could never
//! hold: the attached, and other people's loot.

use crate::{model::GroupId, sight::kernel::LANES};
use fearless_simd::{mask32x8, prelude::*, u32x8};

/// Which two of 32 keys a view needs to hold a target, as their numbers in two bytes. Audiences share their keys.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Gate(u16);

#[derive(Clone, Copy)]
pub(super) struct Keys(u32);

impl Gate {
    pub const OPEN: Self = Self(0);
    /// Nobody has this key.
    const SHUT: u16 = 1;

    pub fn new(has_parent: bool, audience: Option<GroupId>) -> Self {
        let Self(keys) = audience.map_or(Self::OPEN, Self::of_audience);
        Self(if has_parent { keys & 0xFF00 | Self::SHUT } else { keys })
    }

    #[inline(always)]
    pub fn has_audience(self) -> bool {
        self.0 >> 8 != 0
    }

    #[inline(always)]
    pub fn has_parent(self) -> bool {
        self.0 & 0xFF == Self::SHUT
    }

    #[inline]
    fn of_audience(group: GroupId) -> Self {
        let hash = group.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        Self(u16::from_le_bytes([48, 32].map(|shift| 2 + ((hash >> shift) as u16 % 30) as u8)))
    }

    #[inline(always)]
    fn keys(self) -> u32 {
        1 << (self.0 & 0xFF) | 1 << (self.0 >> 8)
    }
}

impl Default for Keys {
    fn default() -> Self {
        Self::new(&[])
    }
}

impl Keys {
    /// Of a watcher that sees in these groups.
    #[inline]
    pub fn new(groups: &[GroupId]) -> Self {
        let gates = groups.iter().map(|&group| Gate::of_audience(group)).chain([Gate::OPEN]);
        Self(gates.fold(0, |keys, gate| keys | gate.keys()))
    }

    #[inline(always)]
    pub fn open(self, gate: Gate) -> bool {
        gate.keys() & !self.0 == 0
    }

    /// The vector twin of [`Self::open`].
    #[inline(always)]
    pub fn open_all<S: Simd>(self, simd: S, gates: &[Gate; LANES]) -> mask32x8<S> {
        let (keys, gates) =
            (u32x8::splat(simd, self.0), u32x8::load_array(simd, gates.map(|it| it.0.into())));
        ((keys >> (gates & 0xFF)) & (keys >> (gates >> 8)) & 1).simd_eq(1)
    }
}
