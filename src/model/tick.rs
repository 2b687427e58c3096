//! What a tick tells its caller.

use super::{
    EntityId,
    change::{Change, Changes},
    error::Rejected,
    events::{Draft, EventCounts, Events, Joined, Span},
};
use crate::grid::Position;
use std::{fmt, sync::Arc};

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
        Changes::new(&self.0)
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
