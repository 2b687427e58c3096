//! Takes one target through the steps of one watcher's sight, as they were at the last tick.

use super::verdict::Verdict;
use crate::{
    collections::sorted,
    coordinator::world::World,
    model::{GroupId, properties::Properties},
    sight::Eye,
    table::{Slot, Tie, When::LastTick},
};
use std::{cell::OnceCell, collections::BTreeSet};

/// Every list is sorted.
pub(super) struct Watcher<'a> {
    pub world: &'a World,
    pub slot: Slot,
    pub eye: Eye<'a>,
    follows: Vec<Slot>,
    hides: Vec<Slot>,
    sees_in: Vec<GroupId>,
    /// Its sight one tick before the last. Most scouts are passed over without it.
    earlier_sight: OnceCell<BTreeSet<Slot>>,
}

impl<'a> Watcher<'a> {
    /// `None` if it wasn't there at the last tick.
    pub fn new(world: &'a World, slot: Slot) -> Option<Self> {
        let ties = &world.table.ties;
        Some(Self {
            world,
            slot,
            eye: world.old_eye(slot)?,
            follows: ties[Tie::Follows].targets_of(slot, LastTick).collect(),
            hides: ties[Tie::Hides].targets_of(slot, LastTick).collect(),
            sees_in: ties[Tie::Sees].keys_of(slot, LastTick).collect(),
            earlier_sight: OnceCell::new(),
        })
    }

    pub fn verdict(&self, target: Slot) -> Verdict {
        let (waiting, _) = self.world.ledger.slices(self.slot);
        if target == self.slot {
            Verdict::Itself
        } else if !self.eye.profile.watches() {
            Verdict::NoView
        } else if !self.eye.profile.is_told() {
            Verdict::Silent
        } else if let Some(debt) = waiting.iter().find(|debt| debt.target == target) {
            Verdict::Budget(debt.since)
        } else if self.world.had_in_sight(self.slot, target) {
            self.admission(target)
        } else {
            let obstacle = self.obstacle(target, self.saw(target));
            obstacle.unwrap_or_else(|| match self.eye.profile.properties.limit {
                Some(_) => Verdict::Limit(self.kept().pop()),
                // The last tick was under other rules.
                None => Verdict::Distance,
            })
        }
    }

    /// Whether the last tick gave it the margins.
    pub fn saw(&self, target: Slot) -> bool {
        let World { sights, groups, .. } = self.world;
        let earlier = || {
            let mut sight = sights.earlier_list(self.slot);
            sight
                .extend(groups.earlier_rosters(self.slot, &self.sees_in).flat_map(|it| it.shown()));
            sight
        };
        self.earlier_sight.get_or_init(earlier).contains(&target)
    }

    pub fn properties(&self, target: Slot) -> Properties {
        self.world.old_eye(target).map(|it| it.profile.properties).unwrap_or_default()
    }

    pub fn distance_squared(&self, target: Slot) -> f32 {
        self.eye.distance_squared(self.world.old_spot(target).point)
    }

    /// Of a target that is in sight.
    fn admission(&self, target: Slot) -> Verdict {
        self.before_families(target, true)
            .or_else(|| self.through_family(target))
            // A world that was filled from an image has no earlier sights, so its ranks may be off.
            .or_else(|| self.before_families(target, false))
            .unwrap_or(Verdict::View)
    }

    fn before_families(&self, target: Slot, heeds_limits: bool) -> Option<Verdict> {
        self.by_itself(target, heeds_limits).or_else(|| self.through_scout(target, heeds_limits))
    }

    /// Follows, groups, beacons and the view: what a scout lends.
    fn by_itself(&self, target: Slot, heeds_limit: bool) -> Option<Verdict> {
        self.before_limit(target, true)?;
        let verdict = self.before_limit(target, self.saw(target))?;
        let is_ranked = verdict == Verdict::View && self.eye.profile.properties.limit.is_some();
        (!(is_ranked && heeds_limit) || self.kept().contains(&target)).then_some(verdict)
    }

    fn before_limit(&self, target: Slot, saw: bool) -> Option<Verdict> {
        if target == self.slot || !self.eye.profile.watches() || self.hidden(target).is_some() {
            return None;
        }
        if self.follows.binary_search(&target).is_ok() {
            return Some(Verdict::Follow);
        }
        let mut seen_in = self.world.table.ties[Tie::Seen].keys_of(target, LastTick);
        if let Some(group) = seen_in.find(|group| self.sees_in.binary_search(group).is_ok()) {
            return Some(Verdict::Group(group));
        }
        let (beacon, spot) = (self.properties(target).beacon, self.world.old_spot(target));
        let is_lit = beacon.is_some_and(|beacon| self.eye.sees_beacon(&spot, beacon, saw));
        match self.obstacle(target, saw) {
            None | Some(Verdict::Distance | Verdict::Range(_) | Verdict::Height) if is_lit => {
                Some(Verdict::Beacon)
            }
            None => Some(Verdict::View),
            Some(_) => None,
        }
    }

    /// The first thing that keeps a target out of the view, the limit aside.
    fn obstacle(&self, target: Slot, saw: bool) -> Option<Verdict> {
        let (eye, spot) = (&self.eye, self.world.old_spot(target));
        let is_beyond = |distance| !eye.is_within(distance, spot.point, saw);
        let range = self.properties(target).range;
        let parent = self.world.table.ties.parent(target, LastTick);
        (self.hidden(target).map(Verdict::Hidden))
            .or(self.missed_audience(target).map(Verdict::Audience))
            .or(parent.map(Verdict::Attached))
            .or((eye.space != spot.space).then_some(Verdict::Space))
            .or((!eye.sees_layers(spot.layers)).then_some(Verdict::Layers))
            .or((!eye.may_have_in_view(&spot)).then_some(Verdict::Distance))
            .or(is_beyond(eye.profile.radius).then_some(Verdict::Distance))
            .or(range.filter(|&range| is_beyond(range)).map(Verdict::Range))
            .or((!eye.has_in_view(&spot, saw)).then_some(Verdict::Height))
    }

    /// The target, or the nearest of its ancestors, that is hidden.
    fn hidden(&self, target: Slot) -> Option<Slot> {
        let mut lineage = self.world.table.ties.lineage(target, LastTick);
        lineage.find(|it| self.hides.binary_search(it).is_ok())
    }

    fn missed_audience(&self, target: Slot) -> Option<GroupId> {
        self.properties(target).audience.filter(|group| self.sees_in.binary_search(group).is_err())
    }

    /// Those that made the limit, best first. They are all in sight, so nobody else needs ranking.
    fn kept(&self) -> Vec<Slot> {
        let World { table, sights, groups, .. } = self.world;
        let rosters = self.sees_in.iter().filter_map(|&id| groups.old_roster(id));
        let listed = sights.list(self.slot).iter().copied();
        let mut kept = sorted::set_of(listed.chain(rosters.flat_map(|it| it.shown())));
        kept.retain(|&it| self.before_limit(it, self.saw(it)) == Some(Verdict::View));
        let priority = |target| self.properties(target).priority;
        let rank = |target| self.eye.rank(self.distance_squared(target), self.saw(target));
        kept.sort_by(|&a, &b| {
            let by_id = table.entities.id(a).cmp(&table.entities.id(b));
            priority(b).cmp(&priority(a)).then(rank(a).total_cmp(&rank(b))).then(by_id)
        });
        kept.truncate(self.eye.profile.properties.limit.map_or(usize::MAX, |it| it as usize));
        kept
    }

    /// The scout with the lowest id in the lowest group, so that the answer doesn't depend on slots.
    fn through_scout(&self, target: Slot, heeds_limits: bool) -> Option<Verdict> {
        if self.hidden(target).is_some() || self.missed_audience(target).is_some() {
            return None;
        }
        let lends = |&scout: &Slot| {
            let scout = Watcher::new(self.world, scout);
            scout.is_some_and(|scout| scout.by_itself(target, heeds_limits).is_some())
        };
        self.sees_in.iter().find_map(|&group| {
            let scouts = self.world.table.ties[Tie::Scouts].slots_of(group, LastTick);
            let scouts = self.by_id(scouts.filter(|&it| self.world.had_in_sight(it, target)));
            scouts.into_iter().find(lends).map(|scout| Verdict::Scout(scout, group))
        })
    }

    fn through_family(&self, target: Slot) -> Option<Verdict> {
        let ties = &self.world.table.ties;
        let is_under = |&it: &Slot| ties.lineage(it, LastTick).skip(1).any(|it| it == target);
        let descendants = self.by_id(ties.family(target, LastTick).into_iter().filter(is_under));
        let brings = |&it: &Slot| it == self.slot || self.before_families(it, true).is_some();
        let as_ancestor = descendants.into_iter().find(brings).map(Verdict::Ancestor);
        as_ancestor.or(ties.parent(target, LastTick).map(Verdict::Child))
    }

    fn by_id(&self, slots: impl Iterator<Item = Slot>) -> Vec<Slot> {
        let mut slots: Vec<_> = slots.collect();
        slots.sort_unstable_by_key(|&slot| self.world.table.entities.id(slot));
        slots
    }
}
