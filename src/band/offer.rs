//! Whether a cohort's change is right for one of its watchers just as it is. If not, that one gets a visit.

use crate::{
    index::CellChanges,
    world::{Flags, Slot, World},
};
use std::cell::OnceCell;

/// A watcher with more hides than this always gets a visit.
const FEW_HIDES: usize = 8;

pub(super) struct Offer<'a> {
    world: &'a World,
    /// Its news are all moves.
    changes: &'a CellChanges,
    /// The places among the orders of the signals at its targets, which it leaves out.
    signals: &'a [u32],
    cost: OnceCell<u64>,
}

impl<'a> Offer<'a> {
    pub fn new(world: &'a World, changes: &'a CellChanges, signals: &'a [u32]) -> Self {
        Self { world, changes, signals, cost: OnceCell::new() }
    }

    /// The watcher has nothing waiting, or it would have had a visit already.
    #[inline]
    pub fn suits(&self, watcher: Slot) -> bool {
        let world = self.world;
        let is_in_earshot = |&place: &u32| world.is_in_earshot(place, world.now.body(watcher));
        !self.signals.iter().any(is_in_earshot)
            && (!world.personal.contains(watcher)
                || self.fits_budgets(watcher) && !self.shows_the_hidden(watcher))
    }

    fn fits_budgets(&self, watcher: Slot) -> bool {
        let (is, CellChanges { entered, news, .. }) =
            (self.world.now.properties(watcher), self.changes);
        !is.silent
            && is.has_budgets_for(entered.len(), news.len())
            && is
                .bandwidth
                .is_none_or(|bandwidth| *self.cost.get_or_init(|| self.add_up()) < bandwidth.into())
    }

    fn add_up(&self) -> u64 {
        let (CellChanges { left, entered, news, .. }, costs) =
            (self.changes, &self.world.rules().view.costs);
        let enters = entered
            .slots
            .iter()
            .map(|&it| self.world.now.properties(it).enter_cost.unwrap_or(costs.enter));
        enters.map(u64::from).sum::<u64>()
            + left.len() as u64 * u64::from(costs.leave)
            + news.len() as u64 * u64::from(costs.r#move)
    }

    fn shows_the_hidden(&self, watcher: Slot) -> bool {
        let (world, CellChanges { left, entered, news, .. }) = (self.world, self.changes);
        let is_shown = |hidden| {
            // Hiding one of the family of a beacon for the whole world may hide the others.
            world.now.body(hidden).has(Flags::FAMILY)
                || [&left.slots, &entered.slots, news].iter().any(|all| all.contains(&hidden))
        };
        // A hide ends when its target is removed.
        let mut hides = [&world.now, world.last()]
            .into_iter()
            .filter_map(|it| it.links.hides.forward.get(watcher));
        hides.any(|hides| hides.len() > FEW_HIDES || hides.iter().any(is_shown))
    }
}
