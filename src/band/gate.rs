//! A byte for each target that spares a search most of those which the watcher's view could never
//! hold: the attached, and other people's loot.

use crate::model::GroupId;

/// Which of 64 keys a view needs to hold a target. Audiences share their keys.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Gate(u8);

#[derive(Clone, Copy)]
pub(super) struct Keys(u64);

impl Gate {
    pub const OPEN: Self = Self(0);
    const SHUT: Self = Self(1);

    pub fn new(has_parent: bool, audience: Option<GroupId>) -> Self {
        if has_parent { Self::SHUT } else { audience.map_or(Self::OPEN, Self::of_audience) }
    }

    #[inline]
    fn of_audience(group: GroupId) -> Self {
        Self(((group.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 58) as u8).max(Self::SHUT.0 + 1))
    }
}

impl Keys {
    /// Of a watcher that sees in these groups.
    #[inline]
    pub fn new(groups: &[GroupId]) -> Self {
        let gates = groups.iter().map(|&group| Gate::of_audience(group)).chain([Gate::OPEN]);
        Self(gates.fold(0, |keys, gate| keys | 1 << gate.0))
    }

    #[inline(always)]
    pub fn open(self, gate: Gate) -> bool {
        self.0 >> gate.0 & 1 == 1
    }
}
