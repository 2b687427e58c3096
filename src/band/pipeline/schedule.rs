//! The schedule stage: which moves are reported in this tick.

use super::candidates::Candidates;
use crate::{
    band::{bodies::{Bodies, Local}, renumbering::Renumbering},
    collections::{bits::Bits, buffers},
    sight::Tiers,
};

/// The entities that have a move which may still be due.
#[derive(Default)]
pub(in crate::band) struct RecentMoves {
    movers: Bits,
    /// By local.
    last_moves: Vec<u64>,
}

impl RecentMoves {
    pub fn is_empty(&self) -> bool {
        self.movers.is_empty()
    }

    pub fn note(&mut self, local: Local, last_move: u64) {
        *buffers::entry(&mut self.last_moves, local as usize, 0) = last_move;
        self.movers.insert(local);
    }

    pub fn renumbered(&self, numbers: &Renumbering) -> Self {
        let mut moves = Self::default();
        for (new, &old) in (0..).zip(&numbers.olds).filter(|it| self.movers.contains(*it.1)) {
            moves.note(new, self.last_moves[old as usize]);
        }
        moves
    }

    /// Works out once for each target to whom its move is due.
    pub fn begin_tick(&mut self, tick: u64, tiers: &Tiers, bodies: &mut Bodies) {
        self.movers.insert_all(bodies.changed());
        self.last_moves.resize(bodies.all().len(), 0);
        self.movers.retain(|local| {
            let (body, last_move) = (&bodies[local], &mut self.last_moves[local as usize]);
            // False for one that is absent at either tick.
            if (body.spot.at.x - body.was.x).abs() + (body.spot.at.y - body.was.y).abs() > 0.0 {
                *last_move = tick;
            }
            bodies.set_due(local, tiers.due(tick, body.id, *last_move));
            tiers.remember(tick, *last_move)
        });
    }
}

/// Lists the targets that `stayed` and whose moves are due.
#[inline(always)]
pub(super) fn moves(
    tiers: &Tiers,
    stayed: &[Local],
    found: &mut Candidates,
    moved: &mut Vec<Local>,
) {
    tiers.narrow(&mut found.dues, &found.distances);
    moved.resize(stayed.len() + 1, 0);
    // Without a branch, since no processor could guess it.
    let mut len = 0;
    for (&target, due) in stayed.iter().zip(&found.dues) {
        moved[len] = target;
        len += usize::from(due.is_reported());
    }
    moved.truncate(len);
}
