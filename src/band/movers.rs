//! A tick's moves and jumps, summed up so that the watchers of a roster can share the work on them.
//!
//! Most of a roster is beyond all of a watcher's tiers, where the same moves are due to everyone. Bodies
//! are numbered by place, so one test finds 64 of them to be that far.

use super::{bodies::Bodies, body::flag, renumbering::Local};
use crate::{
    collections::{
        bits::{Bits, ones},
        prefetch::prefetch,
        shared_set::SharedSet,
    },
    geometry::{Extent, Position},
    sight::{DUE_BITS, Tiers},
};

/// Those that have jumped, or whose move is due to anyone.
pub(super) struct Movers(Vec<Patch>);

/// Of 64 locals.
#[derive(Clone, Copy)]
struct Patch {
    movers: u64,
    due_afar: u64,
    have_jumped: u64,
    extent: Extent,
}

/// The movers in a set.
#[derive(Default)]
pub(super) struct MoversAmong {
    /// Those whose moves are due beyond all tiers, in rising order.
    due_afar: Vec<Local>,
    stretches: Vec<Stretch>,
}

/// Those of one patch.
struct Stretch {
    first: Local,
    /// Where they lie in `due_afar`.
    due_afar: [u32; 2],
    movers: u64,
    has_jumps: bool,
    extent: Extent,
}

impl Movers {
    pub fn new(bodies: &Bodies, recent_movers: &Bits, tiers: &Tiers) -> Self {
        let empty = Patch { movers: 0, due_afar: 0, have_jumped: 0, extent: Extent::EMPTY };
        let mut patches = vec![empty; bodies.all().len().div_ceil(64)];
        let mut note = |local: Local, later: Local| {
            prefetch(bodies.all(), later as usize);
            let (body, patch) = (&bodies[local], &mut patches[local as usize / 64]);
            let bit = |is_set| u64::from(is_set) << (local % 64);
            patch.movers |= bit(body.has(DUE_BITS | flag::JUMPED));
            patch.due_afar |= bit(tiers.is_reported(body.flags, f32::INFINITY));
            patch.have_jumped |= bit(body.has(flag::JUMPED));
            patch.extent = patch.extent.including(body.point.at);
        };
        recent_movers.for_each_with_later(&mut note);
        bodies.recorded().iter().for_each(|&local| note(local, local));
        Self(patches)
    }

    pub fn among(&self, locals: &SharedSet) -> MoversAmong {
        let (mut due_afar, mut stretches) = (Vec::new(), Vec::new());
        for (first, locals) in locals.words() {
            let (patch, start) = (&self.0[first as usize / 64], due_afar.len() as u32);
            if patch.movers & locals != 0 {
                due_afar.extend(ones(patch.due_afar & locals).map(|bit| first | bit));
                stretches.push(Stretch {
                    first,
                    due_afar: [start, due_afar.len() as u32],
                    movers: patch.movers & locals,
                    has_jumps: patch.have_jumped & locals != 0,
                    extent: patch.extent,
                });
            }
        }
        MoversAmong { due_afar, stretches }
    }
}

impl MoversAmong {
    /// For a watcher at `from`, and but for the `settled`: lists in `moved` those whose moves are sure
    /// to be due, and in `unsure` those that need a look.
    pub fn sort_out(
        &self,
        tiers: &Tiers,
        from: Position,
        settled: &Bits,
        moved: &mut Vec<Local>,
        unsure: &mut Vec<Local>,
    ) {
        let (last_bound, mut next) = (tiers.last_bound_squared(), 0);
        for &Stretch { first, due_afar: [start, end], movers, has_jumps, extent } in &self.stretches
        {
            let is_near = from.distance_squared(extent.nearest(from)) <= last_bound;
            let open = movers & !settled.word_at(first);
            if is_near | has_jumps | (open != movers) {
                moved.extend_from_slice(&self.due_afar[next..start as usize]);
                unsure.extend(ones(open).map(|bit| first | bit));
                next = end as usize;
            }
        }
        moved.extend_from_slice(&self.due_afar[next..]);
    }
}
