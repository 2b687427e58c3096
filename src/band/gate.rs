//! Two bytes for each target that spare a search most of those which the watcher's view could never
//! hold: the attached, and other people's loot.

use crate::model::GroupId;

/// Which two of 64 keys a view needs to hold a target. Audiences share their keys.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Gate([u8; 2]);

#[derive(Clone, Copy)]
pub(super) struct Keys(u64);

impl Gate {
    pub const OPEN: Self = Self([0; 2]);
    const SHUT: Self = Self([1; 2]);

    pub fn new(has_parent: bool, audience: Option<GroupId>) -> Self {
        if has_parent { Self::SHUT } else { audience.map_or(Self::OPEN, Self::of_audience) }
    }

    #[inline]
    fn of_audience(group: GroupId) -> Self {
        let hash = group.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        Self([58, 52].map(|shift| ((hash >> shift) as u8 % 64).max(Self::SHUT.0[0] + 1)))
    }

    #[inline(always)]
    fn keys(self) -> u64 {
        1 << self.0[0] | 1 << self.0[1]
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
}
