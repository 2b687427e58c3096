//! Why a watcher saw a target at the last tick, or didn't: it takes the pair through the steps of a
//! sight again, with the state and the margins that the tick had.

use super::{Rank, Shares, Watcher};
use crate::{
    collections::Set,
    model::{GroupId, why::Because},
    world::{Past, Role, Slot},
};

/// A [`Because`], with what it took to find that.
pub(super) enum Verdict {
    /// A reason that needs no more than the pair to explain.
    Plain(Because),
    Group(GroupId),
    Scout {
        scout: Slot,
        group: GroupId,
    },
    /// The target is an ancestor of this one.
    Ancestor(Slot),
    /// The target is a child of this one.
    Child(Slot),
    /// With the last target that the limit keeps.
    Limit(Option<Slot>),
}

/// One watcher, as the last tick saw it.
pub(super) struct Witness<'a> {
    pub past: &'a Past,
    pub watcher: Watcher<'a>,
    shares: Shares<'a>,
    stored: Set<Slot>,
    flipped: Set<Slot>,
}

impl<'a> Witness<'a> {
    pub fn new(past: &'a Past, watcher: Slot) -> Self {
        Self {
            past,
            watcher: Watcher::new(&past.state, &past.rules, watcher),
            shares: Shares::new(&past.state, &past.rules, watcher),
            stored: past.stored(past.sight(watcher)).collect(),
            flipped: past.flips_of(watcher).iter().copied().collect(),
        }
    }

    pub fn has_in_sight(&self, target: Slot) -> bool {
        self.stored.contains(&target) || self.shares.holds(target)
    }

    /// Whether the tick gave a target the margins.
    pub fn saw(&self, target: Slot) -> bool {
        self.has_in_sight(target) != self.flipped.contains(&target)
    }

    pub fn verdict(&self, target: Slot) -> Verdict {
        let (past, watcher, properties) = (self.past, self.watcher.slot, self.watcher.properties);
        Verdict::Plain(if target == watcher {
            Because::Itself
        } else if !properties.watches() {
            Because::NoView
        } else if properties.silent {
            Because::Silent
        } else if past
            .sight(watcher)
            .waiting_enters()
            .any(|waiting| Some(waiting) == past.address(target))
        {
            Because::Budget
        } else if self.has_in_sight(target) {
            let admission = self.before_families(target).or_else(|| self.through_family(target));
            // Only a last tick under other rules leaves no rule to name.
            return admission.unwrap_or(Verdict::Plain(Because::View));
        } else if past.lingering.keepers.contains(target, watcher) {
            Because::Linger
        } else {
            match self.view_verdict(target) {
                Because::View if properties.limit.is_some() => {
                    return Verdict::Limit(self.kept(None).pop());
                }
                Because::View => Because::Distance,
                obstacle => obstacle,
            }
        })
    }

    fn view_verdict(&self, target: Slot) -> Because {
        self.watcher.verdict(target, self.watcher.distance_squared(target), self.saw(target))
    }

    fn before_families(&self, target: Slot) -> Option<Verdict> {
        self.by_itself(target).or_else(|| self.through_scout(target))
    }

    /// Follows, groups, beacons and the view: what a scout lends.
    fn by_itself(&self, target: Slot) -> Option<Verdict> {
        if target == self.watcher.slot
            || !self.watcher.properties.watches()
            || self.watcher.hidden(target).is_some()
        {
            return None;
        }
        let is_kept =
            || self.watcher.properties.limit.is_none() || self.kept(Some(target)).contains(&target);
        let by_view =
            || (self.view_verdict(target) == Because::View && is_kept()).then_some(Because::View);
        self.beyond_the_limit(target).or_else(|| by_view().map(Verdict::Plain))
    }

    fn beyond_the_limit(&self, target: Slot) -> Option<Verdict> {
        let links = &self.watcher.state.links;
        if links.follows.forward.contains(self.watcher.slot, target) {
            return Some(Verdict::Plain(Because::Follow));
        }
        let group =
            links.groups(Role::Seen).of(target).filter(|&group| self.watcher.sees_in(group)).min();
        let is_lit = || self.watcher.sees_beacon(target, self.saw(target));
        group.map(Verdict::Group).or_else(|| is_lit().then_some(Verdict::Plain(Because::Beacon)))
    }

    /// Those that made the limit, best first. If it was full they are all stored, so only a
    /// `rival` that may be shared needs ranking too.
    fn kept(&self, rival: Option<Slot>) -> Vec<Slot> {
        let (watcher, state) = (&self.watcher, self.watcher.state);
        let is_ranked = |&target: &Slot| {
            self.view_verdict(target) == Because::View && self.beyond_the_limit(target).is_none()
        };
        let rival = rival.filter(|rival| !self.stored.contains(rival));
        let mut kept: Vec<_> = self.stored.iter().copied().chain(rival).filter(is_ranked).collect();
        kept.sort_by_cached_key(|&target| {
            let margin = watcher.margin_for(self.saw(target));
            (
                Rank::new(state.priority(target), watcher.distance_squared(target), margin),
                state.id(target),
            )
        });
        kept.truncate(watcher.properties.limit.map_or(usize::MAX, |limit| limit as usize));
        kept
    }

    /// The scout with the lowest id in the lowest group, so that the answer doesn't depend on slots.
    fn through_scout(&self, target: Slot) -> Option<Verdict> {
        let links = &self.watcher.state.links;
        if self.watcher.hidden(target).is_some() || !self.watcher.is_in_audience(target) {
            return None;
        }
        let mut groups: Vec<_> = links.groups(Role::Sees).of(self.watcher.slot).collect();
        groups.sort_unstable();
        groups.into_iter().find_map(|group| {
            let lends = |&scout: &Slot| Witness::new(self.past, scout).by_itself(target).is_some();
            let scout =
                self.by_id(links.members(Role::Scouts).of(group)).into_iter().find(lends)?;
            Some(Verdict::Scout { scout, group })
        })
    }

    fn through_family(&self, target: Slot) -> Option<Verdict> {
        let state = self.watcher.state;
        let brings = |&slot: &Slot| {
            slot == self.watcher.slot
                || self.has_in_sight(slot) && self.before_families(slot).is_some()
        };
        let descendant = self.by_id(state.subtree(target).skip(1)).into_iter().find(brings);
        descendant.map(Verdict::Ancestor).or(state.parent(target).map(Verdict::Child))
    }

    fn by_id(&self, slots: impl Iterator<Item = Slot>) -> Vec<Slot> {
        let mut slots: Vec<_> = slots.collect();
        slots.sort_unstable_by_key(|&slot| self.watcher.state.id(slot));
        slots
    }
}
