//! The schedule stage: which moves and jumps are due in this tick.

use super::candidates::Candidates;
use crate::{
    band::{
        bodies::Bodies,
        body::flag,
        lists::List,
        renumbering::{Local, Renumbering},
        scene::Draft,
    },
    collections::{bits::Bits, buffers, prefetch::prefetch},
    sight::{Tiers, kernel},
};
use fearless_simd::Simd;
use std::mem::take;

/// The entities that have a move which may still be due.
#[derive(Default)]
pub(in crate::band) struct RecentMoves {
    movers: Bits,
    /// By local.
    last_moves: Vec<u64>,
    /// Working memory.
    rested: Vec<Local>,
}

impl RecentMoves {
    pub fn is_empty(&self) -> bool {
        self.movers.is_empty()
    }

    pub fn movers(&self) -> &Bits {
        &self.movers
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
        let mut movers = take(&mut self.movers);
        movers.insert_all(bodies.changed());
        buffers::entry(&mut self.last_moves, bodies.all().len(), 0);
        movers.for_each_with_later(|local, later| {
            bodies.prefetch_points(later);
            prefetch(&self.last_moves, later as usize);
            if !self.work_out(local, tick, tiers, bodies) {
                self.rested.push(local);
            }
        });
        self.rested.drain(..).for_each(|local| _ = movers.remove(local));
        self.movers = movers;
    }

    /// The same for one target. Gives whether its move may still be due, now or later.
    #[inline(always)]
    pub fn work_out(
        &mut self,
        local: Local,
        tick: u64,
        tiers: &Tiers,
        bodies: &mut Bodies,
    ) -> bool {
        let (body, last_move) = (&bodies[local], &mut self.last_moves[local as usize]);
        let was = bodies.old_point(local);
        let has_moved = (body.point != was) & body.is_present() & !was.at.x.is_nan();
        *last_move = if has_moved { tick } else { *last_move };
        bodies.set_due(local, tiers.due(tick, body.id, *last_move));
        tiers.remember(tick, *last_move)
    }
}

/// Lists the targets that stay in the list, and that have jumped or whose moves are due.
#[inline(always)]
pub(super) fn moves<S: Simd>(
    simd: S,
    tiers: &Tiers,
    list: &List,
    found: &Candidates,
    draft: &mut Draft,
) {
    kernel::append(
        &mut draft.moved,
        list.seen_blocks(simd).zip(found.measures_of(list)),
        #[inline(always)]
        |(entries, measures)| {
            let (distances, flags) = measures.load(simd);
            (entries.targets(), tiers.are_reported(flags, distances) & entries.are_in_sight())
        },
    );
    if found.any_flags & flag::JUMPED != 0 {
        let seen = list.seen().iter().enumerate().skip(list.first_place());
        let stays = seen.filter(|(_, entry)| entry.standing().is_in_sight());
        let jumped = stays.filter(|&(place, _)| found.flags(place) & flag::JUMPED != 0);
        draft.jumped.extend(jumped.map(|(_, entry)| entry.target()));
    }
}
