//! What a tick tells its caller.

use super::{
    EntityId,
    error::Rejected,
    events::{Draft, EventCounts, Events, Group, Joined, Span},
};
use crate::{
    grid::Position,
    prefetch::{AHEAD, prefetch, prefetch_lines},
};
use std::{fmt, slice, sync::Arc};

/// The net change since the tick before. Cheap to clone.
///
/// ```
/// # use ninegrid::{Batch, BlockingEngine, Config, Grid};
/// # let engine = BlockingEngine::start(Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?))?;
/// let tick = engine.tick(Batch::new().add(1, [10.0, 10.0]).add(2, [20.0, 20.0]))?;
/// assert_eq!((tick.number(), tick.enters()), (1, 2));
/// for change in tick.changes() {
///     println!("{} now sees {:?}", change.watcher(), change.entered());
/// }
/// # Ok::<(), ninegrid::Error>(())
/// ```
#[derive(Clone)]
pub struct Tick(pub(crate) Arc<TickData>);

#[derive(Default)]
pub(crate) struct TickData {
    pub number: u64,
    pub parts: Vec<Events>,
    pub joined: Vec<Joined>,
    pub counts: EventCounts,
    pub unwatched: Vec<EntityId>,
    pub watched: Vec<EntityId>,
    pub rejected: Vec<Rejected>,
    pub unlisted_rejections: u64,
}

impl TickData {
    /// Writes one watcher's change into the last part.
    pub fn push(&mut self, watcher: EntityId, reset: bool, draft: &Draft) {
        if draft.len() == 0 {
            return;
        }
        let part = self.parts.len() - 1;
        let lists = self.parts[part].write(draft);
        let [left, entered, moved] =
            [lists.left(), lists.entered(), lists.moved()].map(|range| Span::new(part, range));
        self.joined.push(Joined { watcher, reset, left, entered, moved });
        self.counts.add_lists(lists, 1);
    }

    #[inline]
    pub fn ids(&self, span: Span) -> &[EntityId] {
        &self.parts[span.part as usize].ids[span.range()]
    }

    #[inline]
    pub fn positions(&self, span: Span) -> &[Position] {
        self.parts[span.part as usize].positions(span.range())
    }
}

impl Tick {
    /// Counts from 1.
    pub fn number(&self) -> u64 {
        self.0.number
    }

    /// One change for each watcher that has any, in no particular order.
    #[inline]
    pub fn changes(&self) -> impl Iterator<Item = Change<'_>> {
        Changes {
            tick: &self.0,
            parts: self.0.parts.iter(),
            part: None,
            groups: [].iter(),
            watchers: [].iter(),
            shared: Change::default(),
            slides: false,
            joined: self.0.joined.iter(),
        }
    }

    /// The number of leave events, over all watchers.
    pub fn leaves(&self) -> u64 {
        self.0.counts.leaves
    }

    /// The number of enter events, over all watchers.
    pub fn enters(&self) -> u64 {
        self.0.counts.enters
    }

    /// The number of moved events, over all watchers.
    pub fn moves(&self) -> u64 {
        self.0.counts.moves
    }

    /// With `report_watched`: the entities that lost their last watcher, or were removed while
    /// watched. Handle these before [`watched`](Self::watched): an id that was reused is in both.
    pub fn unwatched(&self) -> &[EntityId] {
        &self.0.unwatched
    }

    /// With `report_watched`: the entities that gained their first watcher.
    pub fn watched(&self) -> &[EntityId] {
        &self.0.watched
    }

    /// The commands that were rejected, in order: first those of calls since the last tick that
    /// didn't wait for an answer, then those of this tick's own batch.
    pub fn rejected(&self) -> &[Rejected] {
        &self.0.rejected
    }

    /// How many more commands were rejected while
    /// [`MAX_WAITING_REJECTIONS`](crate::limits::MAX_WAITING_REJECTIONS) were already waiting.
    pub fn unlisted_rejections(&self) -> u64 {
        self.0.unlisted_rejections
    }
}

impl fmt::Debug for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tick")
            .field("number", &self.number())
            .field("leaves", &self.leaves())
            .field("enters", &self.enters())
            .field("moves", &self.moves())
            .field("rejected", &self.rejected().len())
            .finish_non_exhaustive()
    }
}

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

struct Changes<'a> {
    tick: &'a TickData,
    parts: slice::Iter<'a, Events>,
    part: Option<&'a Events>,
    groups: slice::Iter<'a, Group>,
    /// The rest of the watchers that `shared` is true for.
    watchers: slice::Iter<'a, EntityId>,
    shared: Change<'a>,
    /// See [`Group::slides`].
    slides: bool,
    joined: slice::Iter<'a, Joined>,
}

impl<'a> Changes<'a> {
    /// The change of the watcher that has just been taken from a sliding group.
    #[inline(always)]
    fn slide(&mut self) -> Change<'a> {
        fn between<'a, T>(list: &mut &'a [T], watchers_left: usize) -> &'a [T] {
            *list = list.get(1..).unwrap_or_default();
            &list[..list.len().saturating_sub(watchers_left + 1)]
        }
        Change {
            moved: between(&mut self.shared.moved, self.watchers.len()),
            moved_positions: between(&mut self.shared.moved_positions, self.watchers.len()),
            ..self.shared
        }
    }
}

impl<'a> Iterator for Changes<'a> {
    type Item = Change<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Change<'a>> {
        loop {
            if let Some(&watcher) = self.watchers.next() {
                return Some(Change {
                    watcher,
                    ..if self.slides { self.slide() } else { self.shared }
                });
            }
            if let (Some(group), Some(part)) = (self.groups.next(), self.part) {
                let lists = group.lists;
                // Another core wrote these, so they are far away.
                prefetch(self.groups.as_slice(), AHEAD);
                prefetch_lines(&part.ids, lists.left().start + 8 * AHEAD, 3);
                (self.watchers, self.slides) = (part.ids[group.watchers()].iter(), group.slides);
                self.shared = Change {
                    left: &part.ids[lists.left()],
                    entered: &part.ids[lists.entered()],
                    moved: &part.ids[lists.moved()],
                    entered_positions: part.positions(lists.entered()),
                    moved_positions: part.positions(lists.moved()),
                    ..Change::default()
                };
            } else if let Some(part) = self.parts.next() {
                (self.part, self.groups) = (Some(part), part.groups.iter());
            } else {
                if let Some(later) = self.joined.as_slice().get(AHEAD / 4) {
                    for span in [later.left, later.entered] {
                        prefetch_lines(self.tick.ids(span), 0, 6);
                    }
                }
                return self.joined.next().map(|joined| Change {
                    watcher: joined.watcher,
                    reset: joined.reset,
                    left: self.tick.ids(joined.left),
                    entered: self.tick.ids(joined.entered),
                    moved: self.tick.ids(joined.moved),
                    entered_positions: self.tick.positions(joined.entered),
                    moved_positions: self.tick.positions(joined.moved),
                });
            }
        }
    }
}
