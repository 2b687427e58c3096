//! A change that several watchers share.

use super::{
    EntityId,
    change::Change,
    events::{Entry, Page},
};

/// One change for one or more watchers, from [`Tick::broadcasts`](crate::Tick::broadcasts). Nine-grid
/// watchers that stay in one cell are told the same, so a game can build their packet once.
///
/// ```
/// # use ninegrid::{Batch, Config, Grid, InlineEngine};
/// # let grid = Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?;
/// let mut engine = InlineEngine::start(Config::new(grid).with_report_moves(true))?;
/// engine.tick(Batch::new().add(1, [10.0, 10.0]).add(2, [20.0, 20.0]))?;
/// let tick = engine.tick(Batch::new().move_to(1, [11.0, 10.0]).move_to(2, [21.0, 20.0]))?;
/// for broadcast in tick.broadcasts() {
///     // Each client skips its own move.
///     println!("to {:?}: {:?}", broadcast.watchers(), broadcast.shared().moved());
/// }
/// assert_eq!(tick.broadcasts().count(), 1);
/// # Ok::<(), ninegrid::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Broadcast<'a> {
    pub(super) entry: &'a Entry,
    pub(super) page: &'a Page,
}

impl<'a> Broadcast<'a> {
    /// Those who are told it. There is at least one.
    #[inline]
    pub fn watchers(&self) -> &'a [EntityId] {
        self.entry.watchers.of(&self.page.watchers)
    }

    /// What all of them are told, as a change of the first. Its `moved` may hold some of the
    /// watchers themselves: each is told that list less itself.
    #[inline]
    pub fn shared(&self) -> Change<'a> {
        Change { moved: self.entry.moved, ..self.page.change(self.entry, 0) }
    }

    /// Each watcher's own change.
    #[inline]
    pub fn changes(self) -> impl ExactSizeIterator<Item = Change<'a>> + use<'a> {
        (0..self.entry.watchers.len()).map(move |place| self.page.change(self.entry, place))
    }
}

impl std::fmt::Debug for Broadcast<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Broadcast")
            .field("watchers", &self.watchers())
            .field("shared", &self.shared())
            .finish()
    }
}
