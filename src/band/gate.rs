//! Two bytes for each target that spare a search most of those which the watcher's view could never
//! hold: the attached, and other people's loot.

use crate::{model::GroupId, sight::kernel::LANES};
use fearless_simd::{mask32x8, prelude::*, u32x8};

/// Where each of a gate's locks begins. A lock is the number of one of 32 keys.
const LOCKS: [u32; 3] = [0, 5, 10];
const LAST_KEY: u32 = 31;
/// A gate with this bit opens to nobody.
const SHUT_SHIFT: u32 = 15;

/// The keys that a view needs to hold a target. Audiences share keys, but seldom all three.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Gate(u16);

/// A set for each lock.
#[derive(Clone, Copy)]
pub(super) struct Keys([u32; LOCKS.len()]);

impl Gate {
    /// Everyone has key 0, which no audience uses.
    pub const OPEN: Self = Self(0);

    pub fn new(has_parent: bool, audience: Option<GroupId>) -> Self {
        let Self(locks) = audience.map_or(Self::OPEN, Self::of_audience);
        Self(locks | u16::from(has_parent) << SHUT_SHIFT)
    }

    #[inline(always)]
    pub fn has_audience(self) -> bool {
        self.key(LOCKS[0]) != 0
    }

    #[inline(always)]
    pub fn has_parent(self) -> bool {
        self.0 >> SHUT_SHIFT != 0
    }

    #[inline]
    fn of_audience(group: GroupId) -> Self {
        let hash = (group.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32;
        let key = |lock: u32| 1 + (hash >> (2 * lock)) % LAST_KEY;
        Self(LOCKS.iter().fold(0, |locks, &lock| locks | key(lock) << lock) as u16)
    }

    #[inline(always)]
    fn key(self, lock: u32) -> u32 {
        u32::from(self.0) >> lock & LAST_KEY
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
        let gates = || groups.iter().map(|&group| Gate::of_audience(group)).chain([Gate::OPEN]);
        Self(LOCKS.map(|lock| gates().fold(0, |keys, gate| keys | 1 << gate.key(lock))))
    }

    #[inline(always)]
    pub fn open(self, gate: Gate) -> bool {
        let fits = |(keys, lock): (u32, u32)| keys >> gate.key(lock) & 1 == 1;
        self.0.into_iter().zip(LOCKS).fold(!gate.has_parent(), |all, it| all & fits(it))
    }

    /// The vector twin of [`Self::open`].
    #[inline(always)]
    pub fn open_all<S: Simd>(self, simd: S, gates: &[Gate; LANES]) -> mask32x8<S> {
        let gates = u32x8::load_array(simd, gates.map(|it| it.0.into()));
        let mut fits = !(gates >> SHUT_SHIFT);
        for (keys, lock) in self.0.into_iter().zip(LOCKS) {
            fits &= u32x8::splat(simd, keys) >> (gates >> lock & LAST_KEY);
        }
        (fits & 1).simd_eq(1)
    }
}
