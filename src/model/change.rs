//! One watcher's part of a tick, and the way through them all.

use super::{
    EntityId,
    events::{Events, Group, Joined},
    tick::TickData,
};
use crate::{
    grid::Position,
    prefetch::{AHEAD, prefetch, prefetch_lines},
};
use std::slice;

/// What changed for one watcher. Handle [`left`](Self::left), then [`entered`](Self::entered), then
/// [`moved`](Self::moved): an id that was removed and added again is in the first two.
#[derive(Clone, Copy, Debug, Default)]
pub struct Change<'a> {
    watcher: EntityId,
    reset: bool,
    left: &'a [EntityId],
    entered: &'a [EntityId],
    moved: &'a [EntityId],
    entered_positions: &'a [Position],
    moved_positions: &'a [Position],
}

impl<'a> Change<'a> {
    /// Whose view changed.
    #[inline]
    pub fn watcher(&self) -> EntityId {
        self.watcher
    }

    /// Whether the watcher was removed or refreshed since the last tick. Its leaves are then for
    /// the game's bookkeeping alone, as the client that they concern is gone.
    #[inline]
    pub fn is_reset(&self) -> bool {
        self.reset
    }

    /// The targets it saw and no longer sees.
    #[inline]
    pub fn left(&self) -> &'a [EntityId] {
        self.left
    }

    /// The targets it sees and didn't.
    #[inline]
    pub fn entered(&self) -> &'a [EntityId] {
        self.entered
    }

    /// With `report_moves`: the targets it saw and still sees that have moved.
    #[inline]
    pub fn moved(&self) -> &'a [EntityId] {
        self.moved
    }

    /// With `report_moves`: where each target of [`entered`](Self::entered) is. Otherwise empty.
    #[inline]
    pub fn entered_positions(&self) -> &'a [Position] {
        self.entered_positions
    }

    /// Where each target of [`moved`](Self::moved) is.
    #[inline]
    pub fn moved_positions(&self) -> &'a [Position] {
        self.moved_positions
    }
}

/// The rest of one group's changes.
#[derive(Default)]
struct Shared<'a> {
    watchers: slice::Iter<'a, EntityId>,
    change: Change<'a>,
    /// See [`Group::slides`].
    slides: bool,
}

impl<'a> Shared<'a> {
    /// Of the first of `groups`.
    #[inline(always)]
    fn take(part: &'a Events, groups: &mut slice::Iter<'a, Group>) -> Option<Self> {
        let group @ &Group { lists, slides, .. } = groups.next()?;
        // Another core wrote these, so they are far away.
        prefetch(groups.as_slice(), AHEAD);
        prefetch_lines(&part.ids, lists.left().start + 8 * AHEAD, 3);
        let change = Change {
            left: &part.ids[lists.left()],
            entered: &part.ids[lists.entered()],
            moved: &part.ids[lists.moved()],
            entered_positions: part.positions(lists.entered()),
            moved_positions: part.positions(lists.moved()),
            ..Change::default()
        };
        Some(Self { watchers: part.ids[group.watchers()].iter(), change, slides })
    }

    #[inline(always)]
    fn next(&mut self) -> Option<Change<'a>> {
        fn between<'a, T>(list: &mut &'a [T], watchers_left: usize) -> &'a [T] {
            *list = list.get(1..).unwrap_or_default();
            &list[..list.len().saturating_sub(watchers_left + 1)]
        }
        let mut change = Change { watcher: *self.watchers.next()?, ..self.change };
        if self.slides {
            change.moved = between(&mut self.change.moved, self.watchers.len());
            change.moved_positions = between(&mut self.change.moved_positions, self.watchers.len());
        }
        Some(change)
    }
}

pub(super) struct Changes<'a> {
    tick: &'a TickData,
    /// The first is the one that `groups` are of.
    parts: &'a [Events],
    groups: slice::Iter<'a, Group>,
    shared: Shared<'a>,
    joined: slice::Iter<'a, Joined>,
}

impl<'a> Changes<'a> {
    #[inline]
    pub fn new(tick: &'a TickData) -> Self {
        let (parts, joined) = (&tick.parts[..], tick.joined.iter());
        Self { tick, parts, groups: groups_of_first(parts), shared: Shared::default(), joined }
    }

    #[inline(always)]
    fn next_group(&mut self) -> Option<Shared<'a>> {
        loop {
            let (part, rest) = self.parts.split_first()?;
            if let Some(shared) = Shared::take(part, &mut self.groups) {
                return Some(shared);
            }
            (self.parts, self.groups) = (rest, groups_of_first(rest));
        }
    }

    #[inline(always)]
    fn next_joined(&mut self) -> Option<Change<'a>> {
        let (tick, joined) = (self.tick, self.joined.next()?);
        if let Some(later) = self.joined.as_slice().get(AHEAD / 4) {
            for span in [later.left, later.entered] {
                prefetch_lines(tick.ids(span), 0, 7);
            }
        }
        Some(Change {
            watcher: joined.watcher,
            reset: joined.reset,
            left: tick.ids(joined.left),
            entered: tick.ids(joined.entered),
            moved: tick.ids(joined.moved),
            entered_positions: tick.positions(joined.entered),
            moved_positions: tick.positions(joined.moved),
        })
    }
}

#[inline]
fn groups_of_first(parts: &[Events]) -> slice::Iter<'_, Group> {
    parts.first().map(|part| part.groups.iter()).unwrap_or_default()
}

impl<'a> Iterator for Changes<'a> {
    type Item = Change<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Change<'a>> {
        loop {
            if let Some(change) = self.shared.next() {
                return Some(change);
            }
            match self.next_group() {
                Some(shared) => self.shared = shared,
                None => return self.next_joined(),
            }
        }
    }
}
