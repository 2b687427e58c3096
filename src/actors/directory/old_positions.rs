//! Where entities were at the last tick, as far as the next one can depend on it.

use super::table::Table;
use crate::{
    Position,
    band::protocol::Slot,
    bits::Bits,
    buffers::{Map, reserve_gently},
    prefetch::prefetch,
};

/// For an entity that it lacks, any position in the same cell gives the same events.
pub(super) enum OldPositions {
    /// `slots` spares all the others a look-up.
    Few { slots: Bits, positions: Map<Slot, Position> },
    /// By slot.
    All(Vec<Position>),
}

impl Default for OldPositions {
    fn default() -> Self {
        Self::Few { slots: Bits::default(), positions: Map::default() }
    }
}

impl OldPositions {
    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Option<Position> {
        match self {
            Self::Few { slots, positions } => slots.contains(slot).then(|| positions[&slot]),
            Self::All(positions) => positions.get(slot as usize).copied(),
        }
    }

    #[inline]
    pub fn prefetch(&self, slot: Slot) {
        if let Self::All(positions) = self {
            prefetch(positions, slot as usize);
        }
    }

    /// Keeps everyone's present position. `moved` has all that differ from what was kept before.
    pub fn keep_all(&mut self, table: &Table, moved: &Bits) {
        let mut positions = match std::mem::take(self) {
            Self::Few { .. } => Vec::new(),
            Self::All(positions) => positions,
        };
        let (known, unknown) = table.rows().split_at(positions.len());
        moved.iter().for_each(|slot| {
            if let Some(row) = known.get(slot as usize) {
                positions[slot as usize] = row.at;
            }
        });
        reserve_gently(&mut positions, unknown.len());
        positions.extend(unknown.iter().map(|row| row.at));
        *self = Self::All(positions);
    }

    pub fn keep_only(&mut self, table: &Table, kept: &[Slot]) {
        let mut slots = Bits::default();
        for &slot in kept {
            prefetch(table.rows(), slot as usize);
            slots.insert(slot);
        }
        let positions = kept.iter().map(|&slot| (slot, table[slot].at)).collect();
        *self = Self::Few { slots, positions };
    }
}
