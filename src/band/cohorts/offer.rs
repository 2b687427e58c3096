//! Whether a cohort's change is right for one of its watchers just as it is. If not, that one gets a visit.

use super::news::News;
use crate::{
    index::Turnover,
    world::{Flags, Slot, World},
};
use std::cell::OnceCell;

/// A watcher with more hides than this always gets a visit.
const FEW_HIDES: usize = 8;

pub(super) struct Offer<'a> {
    world: &'a World,
    turnover: &'a Turnover<'a>,
    news: &'a News,
    cost: OnceCell<u64>,
}

impl<'a> Offer<'a> {
    pub fn new(world: &'a World, turnover: &'a Turnover, news: &'a News) -> Self {
        Self { world, turnover, news, cost: OnceCell::new() }
    }

    /// The watcher has nothing waiting, or it would have had a visit already.
    #[inline]
    pub fn suits(&self, watcher: Slot) -> bool {
        let (world, body) = (self.world, self.world.now.body(watcher));
        let has_extras = self.news.len() > self.news.draft.moved.len();
        let is_personal = world.personal.contains(watcher);
        !(has_extras && (is_personal || body.has(Flags::NEWS - Flags::DUE))
            || self.news.signals.iter().any(|&place| world.is_in_earshot(place, body))
            || self.turnover.may_have_lingered && self.brings_back_a_lingerer(watcher)
            || is_personal && (!self.fits_budgets(watcher) || self.shows_the_hidden(watcher)))
    }

    fn brings_back_a_lingerer(&self, watcher: Slot) -> bool {
        let kept = self.world.past.lingering.of(watcher);
        kept.is_some_and(|kept| {
            self.turnover.entered.slots().iter().any(|it| kept.contains_key(it))
        })
    }

    fn fits_budgets(&self, watcher: Slot) -> bool {
        let is = self.world.now.properties(watcher);
        !is.silent
            && is.has_budgets_for(self.turnover.entered.len(), self.news.len())
            && is
                .bandwidth
                .is_none_or(|bandwidth| *self.cost.get_or_init(|| self.add_up()) < bandwidth.into())
    }

    fn add_up(&self) -> u64 {
        let (Turnover { left, entered, .. }, costs) =
            (self.turnover, &self.world.rules().view.costs);
        let enter_cost =
            |&slot: &Slot| self.world.now.properties(slot).enter_cost.unwrap_or(costs.enter);
        entered.slots().iter().map(enter_cost).map(u64::from).sum::<u64>()
            + left.len() as u64 * u64::from(costs.leave)
            + self.news.len() as u64 * u64::from(costs.r#move)
    }

    fn shows_the_hidden(&self, watcher: Slot) -> bool {
        let (world, Turnover { left, entered, .. }) = (self.world, self.turnover);
        let is_shown = |hidden| {
            // Hiding one of a family may hide the others.
            world.now.body(hidden).has(Flags::FAMILY)
                || world.last().body(hidden).has(Flags::FAMILY)
                || [left.slots(), entered.slots(), &self.news.targets]
                    .iter()
                    .any(|all| all.contains(&hidden))
        };
        // A hide ends when its target is removed.
        let mut hides = [&world.now, world.last()]
            .into_iter()
            .filter_map(|it| it.links.hides.forward.get(watcher));
        hides.any(|hides| hides.len() > FEW_HIDES || hides.iter().any(is_shown))
    }
}
