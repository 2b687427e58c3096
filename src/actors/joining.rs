//! Puts the two halves of each jumping watcher's change together.

use super::{
    directory::{Directory, Sent},
    waking::Wakers,
};
use crate::{
    EntityId,
    band::protocol::{Half, Halves, Side},
    buffers::{Map, recycle},
    model::{
        events::{Draft, Joined, Lists, Span},
        tick::TickData,
    },
};

/// The halves of one jump.
#[derive(Clone, Copy, Default)]
struct Both {
    left: Span,
    entered: Span,
    moved: Span,
}

impl Both {
    #[inline]
    fn new(part: usize, lists: Lists) -> Self {
        let [left, entered, moved] =
            [lists.left(), lists.entered(), lists.moved()].map(|range| Span::new(part, range));
        Self { left, entered, moved }
    }
}

/// Working memory that is kept from tick to tick.
#[derive(Default)]
pub(super) struct Joiner {
    /// By jump number.
    jumps: Vec<Both>,
    /// A visitor's halves come in pieces. These are all but the first, with their jumps' numbers.
    pieces: Vec<(u32, Both)>,
    draft: Draft,
    /// What one watcher saw, and whether it still does.
    saw: Map<EntityId, bool>,
}

impl Joiner {
    pub fn begin(&mut self, directory: &Directory) {
        self.pieces.clear();
        recycle(&mut self.jumps);
        self.jumps.resize(directory.pending.len(), Both::default());
    }

    /// Takes in the halves that lie in one part of the tick.
    pub fn collect(&mut self, part: usize, halves: &[Half]) {
        for &Half { number, side, lists } in halves {
            let (both, piece) = (&mut self.jumps[number as usize], Both::new(part, lists));
            match side {
                Side::Old if both.left.is_empty() => both.left = piece.left,
                Side::New if both.entered.is_empty() && both.moved.is_empty() => {
                    (both.entered, both.moved) = (piece.entered, piece.moved)
                }
                _ => self.pieces.push((number, piece)),
            }
        }
    }

    /// Writes the halves that came in pieces anew.
    fn mend(&mut self, tick: &mut TickData) {
        let Self { jumps, pieces, draft, .. } = self;
        pieces.sort_by_key(|&(number, _)| number);
        for pieces in pieces.chunk_by(|a, b| a.0 == b.0) {
            let whole = &mut jumps[pieces[0].0 as usize];
            draft.clear();
            for piece in pieces.iter().map(|&(_, piece)| piece).chain([*whole]) {
                draft.left.extend(tick.ids(piece.left));
                for (targets, span) in
                    [(&mut draft.entered, piece.entered), (&mut draft.moved, piece.moved)]
                {
                    targets.ids.extend(tick.ids(span));
                    targets.positions.extend(tick.positions(span));
                }
            }
            let part = tick.parts.len() - 1;
            *whole = Both::new(part, tick.parts[part].write(draft));
        }
    }

    /// Adds the joined changes to `tick`, whose last part is free for what has to be written anew.
    pub fn join(&mut self, directory: &Directory, tick: &mut TickData) {
        self.mend(tick);
        for (number, pending) in directory.pending.iter().enumerate() {
            let Sent { id, new, halves, .. } = pending.sent.expect("a tick sends every jump");
            let Both { mut left, entered, moved } = self.jumps[number];
            let mut watched_before = pending.old;
            if new.is_none() {
                // If its id is in use again, the new entity's change takes these leaves along.
                if pending.old.is_none() || directory.table.find(id).is_some() {
                    continue;
                }
            } else if let Some(&removed) = directory.removed.get(&id) {
                let earlier = directory.jump_number(removed).expect("a removal is a jump") as usize;
                (left, watched_before) = (self.jumps[earlier].left, directory.pending[earlier].old);
            }
            if left.is_empty() && entered.is_empty() && moved.is_empty() {
                continue;
            }
            if halves == Halves::Whole {
                self.take_difference(directory, tick, Both { left, entered, moved });
                tick.push(id, false, &self.draft);
            } else {
                let had_view = |old| directory.profile(&old).properties.watches();
                let reset = (pending.refreshed || pending.old.is_none() || new.is_none())
                    && watched_before.is_some_and(had_view);
                tick.joined.push(Joined { watcher: id, reset, left, entered, moved });
            }
        }
    }

    /// Turns all that a watcher saw and all that it sees into its net change.
    fn take_difference(&mut self, directory: &Directory, tick: &TickData, whole: Both) {
        let Self { draft, saw, .. } = self;
        draft.clear();
        crate::buffers::recycle_map(saw);
        // An id that was removed is another entity now, if it is any.
        let lasting = tick.ids(whole.left).iter().filter(|id| !directory.removed.contains_key(id));
        saw.extend(lasting.map(|&id| (id, false)));
        let targets = |span| {
            let positions = tick.positions(span);
            tick.ids(span)
                .iter()
                .enumerate()
                .map(move |(place, &id)| (id, positions.get(place).copied()))
        };
        for (id, at) in targets(whole.entered) {
            match saw.get_mut(&id) {
                Some(still_sees) => *still_sees = true,
                None => draft.entered.push(id, at),
            }
        }
        targets(whole.moved)
            .filter(|(id, _)| saw.contains_key(id))
            .for_each(|(id, at)| draft.moved.push(id, at));
        draft.left.extend(tick.ids(whole.left).iter().filter(|id| saw.get(id) != Some(&true)));
    }

    /// Counts the tick's groups and halves into `wakers`.
    pub fn count_wakers(&self, directory: &Directory, tick: &TickData, wakers: &mut Wakers) {
        for part in &tick.parts {
            for group in part.groups.iter().filter(|group| group.wakes) {
                wakers.count(directory, Side::Old, &part.ids[group.lists.left()], group.watchers);
                wakers.count(
                    directory,
                    Side::New,
                    &part.ids[group.lists.entered()],
                    group.watchers,
                );
            }
        }
        for (pending, both) in directory.pending.iter().zip(&self.jumps) {
            let new = directory.table.state(pending.slot);
            for (side, state, span) in
                [(Side::Old, pending.old, both.left), (Side::New, new, both.entered)]
            {
                if state.is_some_and(|state| directory.profile(&state).properties.wakes) {
                    wakers.count(directory, side, tick.ids(span), 1);
                }
            }
        }
    }
}
