//! What a tick tells its caller.

use super::{
    EntityId,
    broadcast::Broadcast,
    change::Change,
    error::Rejected,
    events::{Delays, EventCounts, Page, Waits},
    targets::{self, Target},
};
use crate::collections::Map;
use std::{
    fmt,
    sync::{Arc, OnceLock},
};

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
pub struct Tick {
    pub(crate) data: Arc<TickData>,
    /// How many of the last rejections are of the batch that this tick's caller gave.
    pub(crate) own_rejections: usize,
}

#[derive(Default)]
pub(crate) struct TickData {
    pub number: u64,
    pub pages: Vec<Page>,
    pub key_count: usize,
    pub counts: EventCounts,
    pub delays: Delays,
    pub unwatched: Vec<EntityId>,
    pub watched: Vec<EntityId>,
    pub rejected: Vec<Rejected>,
    pub unlisted_rejections: u64,
    /// Each of these is made by the first call that needs it.
    pub by_watcher: OnceLock<Map<EntityId, ChangeAddress>>,
    pub targets: OnceLock<Vec<Target>>,
}

#[derive(Clone, Copy)]
pub(crate) struct ChangeAddress {
    page: u32,
    entry: u32,
    watcher: u32,
}

impl TickData {
    /// The `part`th of `parts` runs of changes that hold about as many events.
    fn chunk(&self, part: usize, parts: usize) -> impl Iterator<Item = Change<'_>> + Send {
        let total: usize = self.pages.iter().map(Page::len).sum();
        let cut = |part: usize| (total as u128 * part as u128 / parts as u128) as usize;
        let (start, end) = (cut(part), cut(part + 1));
        let mut before = 0;
        let broadcasts = self.pages.iter().flat_map(move |page| {
            let entries_before = |cut: usize| {
                let share = cut.saturating_sub(before).min(page.len()) as u128;
                (share * page.entries.len() as u128 / page.len().max(1) as u128) as usize
            };
            let entries = &page.entries[entries_before(start)..entries_before(end)];
            before += page.len();
            entries.iter().map(move |entry| Broadcast { entry, page })
        });
        broadcasts.flat_map(Broadcast::changes)
    }

    fn addresses(&self) -> Map<EntityId, ChangeAddress> {
        let mut addresses = Map::default();
        addresses.reserve(self.pages.iter().map(|page| page.watchers.len()).sum());
        for (page, written) in (0..).zip(&self.pages) {
            for (entry, shared) in (0..).zip(&written.entries) {
                for (watcher, &id) in (0..).zip(shared.watchers.of(&written.watchers)) {
                    addresses.insert(id, ChangeAddress { page, entry, watcher });
                }
            }
        }
        addresses
    }
}

impl From<TickData> for Tick {
    fn from(data: TickData) -> Self {
        Self { data: Arc::new(data), own_rejections: 0 }
    }
}

/// Declares a getter for each of these fields of [`TickData`].
macro_rules! totals {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $group:ident.$field:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> $type {
            self.data.$group.$field
        }
    )*};
}

impl Tick {
    /// Counts from 1.
    pub fn number(&self) -> u64 {
        self.data.number
    }

    /// One change for each watcher that has any, in no particular order.
    #[inline]
    pub fn changes(&self) -> impl Iterator<Item = Change<'_>> {
        self.broadcasts().flat_map(Broadcast::changes)
    }

    /// The same changes, with the watchers that share one together.
    #[inline]
    pub fn broadcasts(&self) -> impl Iterator<Item = Broadcast<'_>> {
        let pages = self.data.pages.iter();
        pages.flat_map(|page| page.entries.iter().map(move |entry| Broadcast { entry, page }))
    }

    /// Each entity that any watcher has in `entered`, `moved`, `jumped` or `touched`, once. The first
    /// call on a tick, or on any clone of it, takes a pass over the events.
    pub fn targets(&self) -> &[Target] {
        self.data.targets.get_or_init(|| targets::list(&self.data.pages, self.data.key_count))
    }

    /// Every [key](Target::key) of this tick is below this, which is about the number of entities.
    pub fn key_count(&self) -> usize {
        self.data.key_count
    }

    /// The change of one watcher, if it has any. The first call on a tick, or on any clone of it,
    /// indexes the watchers that have one. Later calls take constant time.
    pub fn change_for(&self, watcher: EntityId) -> Option<Change<'_>> {
        let addresses = self.data.by_watcher.get_or_init(|| self.data.addresses());
        let address = addresses.get(&watcher)?;
        let page = &self.data.pages[address.page as usize];
        Some(page.change(&page.entries[address.entry as usize], address.watcher))
    }

    /// Splits [`changes`](Self::changes) into `count` chunks of about the same size, without a
    /// copy, for as many threads. Each change is in exactly one. Some may be empty, and a `count`
    /// of 0 gives one.
    ///
    /// ```
    /// # use ninegrid::{Batch, Config, Grid, InlineEngine};
    /// # let mut engine = InlineEngine::start(Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?))?;
    /// # fn send(_: ninegrid::Change) {}
    /// let tick = engine.tick(Batch::new().add(1, [10.0, 10.0]).add(2, [20.0, 20.0]))?;
    /// std::thread::scope(|scope| {
    ///     for chunk in tick.chunks(4) {
    ///         scope.spawn(|| chunk.for_each(send));
    ///     }
    /// });
    /// # Ok::<(), ninegrid::Error>(())
    /// ```
    pub fn chunks(
        &self,
        count: usize,
    ) -> impl ExactSizeIterator<Item = impl Iterator<Item = Change<'_>> + Send> {
        let parts = count.max(1);
        (0..parts).map(move |part| self.data.chunk(part, parts))
    }

    /// [`changes`](Self::changes), on rayon's threads. Needs the cargo feature `rayon`.
    #[cfg(feature = "rayon")]
    pub fn par_changes(&self) -> impl rayon::iter::ParallelIterator<Item = Change<'_>> {
        use rayon::prelude::*;
        // More chunks than threads, so that a thread that is slowed down holds little up.
        let parts = 8 * rayon::current_num_threads();
        (0..parts).into_par_iter().flat_map_iter(move |part| self.data.chunk(part, parts))
    }

    totals! {
        /// The number of leave events, over all watchers.
        leaves: u64 = counts.leaves;
        /// The number of enter events, over all watchers.
        enters: u64 = counts.enters;
        /// The number of moved events, over all watchers.
        moves: u64 = counts.moves;
        /// The number of jumps, over all watchers.
        jumps: u64 = counts.jumps;
        /// The number of targets in [`touched`](Change::touched), over all watchers.
        touches: u64 = counts.touches;
        /// The number of signals that were delivered, over all watchers.
        signals: u64 = counts.signals;
        /// The number of cells of terrain that were left, over all watchers.
        cells_left: u64 = counts.cells_left;
        /// The number of cells of terrain that were entered, over all watchers.
        cells_entered: u64 = counts.cells_entered;
        /// The enters that an `enter_budget` or a `bandwidth` holds back, or did.
        enter_waits: Waits = delays.enters;
        /// The updates that a `move_budget` or a `bandwidth` holds back, or did. A target's move and its
        /// touched fields are one update.
        move_waits: Waits = delays.updates;
        /// The cells of terrain that a `bandwidth` holds back, or did.
        cell_waits: Waits = delays.cells;
        /// The number of watchers whose `bandwidth` held something back in this tick.
        full_links: u64 = delays.full_links;
    }

    /// With `report_watched`: the entities that lost their last watcher, or were removed while
    /// watched. Handle these before [`watched`](Self::watched): an id that was reused is in both.
    pub fn unwatched(&self) -> &[EntityId] {
        &self.data.unwatched
    }

    /// With `report_watched`: the entities that gained their first watcher.
    pub fn watched(&self) -> &[EntityId] {
        &self.data.watched
    }

    /// All the commands that were rejected since the last tick, in order: first the
    /// [earlier](Self::earlier_rejections) ones, and then the tick's [own](Self::own_rejections).
    pub fn rejected(&self) -> &[Rejected] {
        &self.data.rejected
    }

    /// The rejected commands of the batch that was given to the call that returned this tick. Each
    /// `index` is a place in that batch.
    pub fn own_rejections(&self) -> &[Rejected] {
        &self.data.rejected[self.earlier_rejections().len()..]
    }

    /// The rejected commands of other batches: those that were submitted, those of a refused tick, and
    /// those of a call that was dropped. A [label](crate::Batch::label) tells which.
    pub fn earlier_rejections(&self) -> &[Rejected] {
        &self.data.rejected[..self.data.rejected.len() - self.own_rejections]
    }

    /// How many more commands were rejected while
    /// [`MAX_WAITING_REJECTIONS`](crate::limits::MAX_WAITING_REJECTIONS) were already waiting.
    pub fn unlisted_rejections(&self) -> u64 {
        self.data.unlisted_rejections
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
