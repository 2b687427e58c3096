//! What a tick tells its caller.

use super::{
    EntityId,
    change::{Change, Changes},
    error::Rejected,
    events::{EventCounts, Page, Waits},
};
use crate::collections::buffers::Map;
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
pub struct Tick(pub(crate) Arc<TickData>);

#[derive(Default)]
pub(crate) struct TickData {
    pub number: u64,
    pub pages: Vec<Page>,
    pub counts: EventCounts,
    pub enter_waits: Waits,
    pub move_waits: Waits,
    pub unwatched: Vec<EntityId>,
    pub watched: Vec<EntityId>,
    pub rejected: Vec<Rejected>,
    pub unlisted_rejections: u64,
    /// Made by the first look-up.
    pub by_watcher: OnceLock<Map<EntityId, Address>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Address {
    page: u32,
    entry: u32,
}

impl TickData {
    fn entries(&self) -> usize {
        self.pages.iter().map(|page| page.entries.len()).sum()
    }

    /// The number of entries that start before the `id`th id, counted through all pages.
    fn entries_before(&self, mut id: usize) -> usize {
        let in_page = |page: &Page| {
            let before = page.entries.partition_point(|entry| entry.first_id < id);
            id = id.saturating_sub(page.ids.len());
            before
        };
        self.pages.iter().map(in_page).sum()
    }

    /// The `part`th of `parts` runs of changes that hold about as many ids.
    fn chunk(&self, part: usize, parts: usize) -> Changes<'_> {
        let ids: usize = self.pages.iter().map(|page| page.ids.len()).sum();
        let cut = |part| self.entries_before((ids as u128 * part as u128 / parts as u128) as usize);
        Changes::new(&self.pages, cut(part)..cut(part + 1))
    }

    fn addresses(&self) -> Map<EntityId, Address> {
        let mut addresses = Map::with_capacity_and_hasher(self.entries(), Default::default());
        for (page, written) in (0..).zip(&self.pages) {
            for (entry, it) in (0..).zip(&written.entries) {
                addresses
                    .extend(written.read(it).1.iter().map(|&id| (id, Address { page, entry })));
            }
        }
        addresses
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
        Changes::new(&self.0.pages, 0..self.0.entries())
    }

    /// The change of one watcher, if it has any. The first call on a tick, or on any clone of it,
    /// indexes the watchers that have one. Later calls take constant time.
    pub fn change_for(&self, watcher: EntityId) -> Option<Change<'_>> {
        let addresses = self.0.by_watcher.get_or_init(|| self.0.addresses());
        let &Address { page, entry } = addresses.get(&watcher)?;
        Some(self.0.pages[page as usize].change_for(entry as usize, watcher))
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
        (0..parts).map(move |part| self.0.chunk(part, parts))
    }

    /// [`changes`](Self::changes), on rayon's threads. Needs the cargo feature `rayon`.
    #[cfg(feature = "rayon")]
    pub fn par_changes(&self) -> impl rayon::iter::ParallelIterator<Item = Change<'_>> {
        use rayon::prelude::*;
        // More chunks than threads, so that a thread that is slowed down holds little up.
        let parts = 8 * rayon::current_num_threads();
        (0..parts).into_par_iter().flat_map_iter(move |part| self.0.chunk(part, parts))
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

    /// The number of jumps, over all watchers.
    pub fn jumps(&self) -> u64 {
        self.0.counts.jumps
    }

    /// The enters that an `enter_budget` holds back, or did.
    pub fn enter_waits(&self) -> Waits {
        self.0.enter_waits
    }

    /// The moves that a `move_budget` holds back, or did.
    pub fn move_waits(&self) -> Waits {
        self.0.move_waits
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
