//! Reads format 2, and turns it into today's saved world. These types are frozen.

use super::{
    Snapshot,
    format_1::{self, Pair, Rejections},
    format_3::{Events, StoredChange, StoredTarget},
    soundness::{self, require},
};
use crate::{
    band::Band,
    collections::Set,
    coordinator::{Backlog, Coordinator},
    geometry::{Distance, Point},
    model::{
        config::Config,
        events::{Columns, Delays, Waits},
        properties::Properties,
        rules::{self, ViewRules},
        tiers::Rings,
    },
    world::{
        ALL_SENT, Deferred, Link, Role, Slot,
        saved::{self, Placed, SavedEntity, SavedSight, SavedWorld},
    },
};
use serde::Deserialize;
use std::{collections::BTreeMap, sync::Arc};

#[derive(Deserialize)]
pub(super) struct Payload {
    rules: format_1::Rules,
    report_jumps: bool,
    height_margin: f32,
    is_solid: bool,
    world: World,
    rejections: Rejections,
    unclaimed: Vec<Tick>,
}

#[derive(Default, Deserialize)]
pub(super) struct World {
    pub tick: u64,
    /// Whether `seen` may lack the pairs that follow from positions alone.
    pub leaves_out_evident_pairs: bool,
    pub _is_retuned: bool,
    pub profiles: Vec<Profile>,
    pub entities: Vec<Entity>,
    /// Follows, hides, parents, and the groups in which an entity sees, is seen and scouts.
    pub old_ties: [Vec<Pair<u64>>; 6],
    pub ties: [Vec<Pair<u64>>; 6],
    pub seen: Vec<Pair>,
    pub rosters: Vec<Roster>,
    pub debts: Vec<Debts>,
}

const PARENTS: usize = 2;
const SEES: usize = 3;

/// What a group showed to all that see in it, beyond `seen`.
#[derive(Deserialize)]
pub(super) struct Roster {
    group: u64,
    members: Vec<u32>,
    lent: Vec<u32>,
}

/// Each target comes with the tick in which it fell due.
#[derive(Deserialize)]
pub(super) struct Debts {
    watcher: u32,
    enters: Vec<Pair>,
    moves: Vec<Pair>,
}

/// Declares [`Profile`] with the properties that this format added.
macro_rules! profile {
    ($($field:ident: $type:ty),*) => {
        #[derive(Deserialize)]
        pub(super) struct Profile {
            base: format_1::Profile,
            $($field: $type),*
        }

        impl Profile {
            fn open(&self) -> Properties {
                Properties { $($field: self.$field,)* ..self.base.open() }
            }
        }

        impl From<format_1::Profile> for Profile {
            fn from(base: format_1::Profile) -> Self {
                Self { base, $($field: Properties::new().$field),* }
            }
        }
    };
}
profile!(
    moves: bool, range: Option<f32>, height: Option<f32>, audience: Option<u64>, silent: bool,
    margin: Option<f32>, beacons: bool, priority: u8, enter_budget: Option<u32>, move_budget: Option<u32>
);

#[derive(Deserialize)]
pub(super) struct Entity {
    base: format_1::Entity,
    /// At the last tick and now, unless both are 0.
    heights: Option<[f32; 2]>,
    was_told_to_jump: bool,
}

impl From<format_1::Entity> for Entity {
    fn from(base: format_1::Entity) -> Self {
        Self { base, heights: None, was_told_to_jump: false }
    }
}

#[derive(Deserialize)]
struct Tick {
    number: u64,
    has_positions: bool,
    has_spaces: bool,
    events: Events<Change>,
    enter_waits: Waits,
    move_waits: Waits,
    rejections: Rejections,
}

#[derive(Deserialize)]
struct Change {
    watcher: u64,
    reset: bool,
    left: Vec<u64>,
    entered: Vec<StoredTarget>,
    moved: Vec<StoredTarget>,
    jumped: Vec<StoredTarget>,
}

impl Payload {
    pub fn open(self) -> Result<Snapshot, String> {
        let mut rules = self.rules.open()?;
        let distance = if self.is_solid { Distance::Solid } else { Distance::Flat };
        let report_jumps = Some(self.report_jumps);
        rules.view =
            ViewRules { report_jumps, height_margin: self.height_margin, distance, ..rules.view };
        let open = |tick: Tick| {
            let positions = tick.has_positions;
            let columns = Columns { positions, heights: positions, spaces: tick.has_spaces };
            let delays =
                Delays { enters: tick.enter_waits, updates: tick.move_waits, ..Delays::default() };
            tick.events.open(tick.number, columns, delays, tick.rejections)
        };
        self.world.open(rules, self.rejections.open(self.unclaimed.into_iter().map(open).collect()))
    }
}

impl From<Change> for StoredChange {
    fn from(Change { watcher, reset, left, entered, moved, jumped }: Change) -> Self {
        Self { watcher, reset, left, entered, moved, jumped, ..Self::default() }
    }
}

impl World {
    pub fn open(self, rules: rules::Rules, backlog: Backlog) -> Result<Snapshot, String> {
        rules.validate().map_err(|why| why.to_string())?;
        let (old_links, links) = (links(&self.old_ties), links(&self.ties));
        let profile = |profile: &Profile| saved::Profile(Arc::new(profile.open()));
        let mut saved = SavedWorld {
            tick: self.tick,
            lists_all: !self.leaves_out_evident_pairs,
            profiles: self.profiles.iter().map(profile).collect(),
            entities: self.entities(&rules)?,
            ended_links: old_links.difference(&links).copied().collect(),
            new_links: links.difference(&old_links).copied().collect(),
            links: old_links.into_iter().collect(),
            ..SavedWorld::default()
        };
        let present = (0..).zip(&self.entities).filter(|(_, entity)| entity.base.new.is_some());
        for (slot, entity) in present {
            saved.orders.refreshed.extend(entity.base.is_refreshed.then_some(slot));
            saved.jumped.extend(entity.was_told_to_jump.then_some(slot));
        }
        let mut snapshot = soundness::checked(Snapshot { rules, saved, backlog })?;
        snapshot.saved.sights = self.sights(&snapshot.rules, &snapshot.saved)?;
        snapshot = soundness::checked(snapshot)?;
        // This format counted a whole group as one waker.
        if snapshot.saved.lists_all && snapshot.rules.view.report_watched {
            super::retune::recount_wakers(&mut snapshot.saved);
        }
        Ok(snapshot)
    }

    fn entities(&self, rules: &rules::Rules) -> Result<Vec<SavedEntity>, String> {
        let longest = Rings::new(&rules.view.tiers).longest;
        let open = |Entity { base, heights, .. }: &Entity| {
            let placed = |format_1::Placed { at, gid, profile }, z| Placed {
                point: Point { at, z },
                gid,
                profile,
                parent: None,
                is_carried: false,
            };
            // This format gave each entity the turns of its own id.
            let last_turn = |period: u8| {
                self.tick.saturating_sub(self.tick.wrapping_add(base.id) % (1_u64 << period))
            };
            let unsent = (0..=longest)
                .find(|&period| base.last_move > last_turn(period) && rules.view.report_moves);
            let [old_z, z] = heights.unwrap_or_default();
            SavedEntity {
                id: base.id,
                last: base.old.map(|old| placed(old, old_z)),
                now: base.new.map(|new| placed(new, z)),
                unsent: unsent.unwrap_or(ALL_SENT),
                wakers: base.wakers,
                is_watched: base.wakers > 0,
            }
        };
        let mut entities: Vec<_> = self.entities.iter().map(open).collect();
        for (is_old, ties) in [(true, &self.old_ties), (false, &self.ties)] {
            for &(child, parent) in &ties[PARENTS] {
                let entity = entities.get_mut(child as usize);
                let placed =
                    entity.and_then(|it| if is_old { it.last.as_mut() } else { it.now.as_mut() });
                placed.ok_or("an attachment is impossible")?.parent = Some(slot(parent));
            }
        }
        Ok(entities)
    }

    /// `saved` is sound, and has all but the sights.
    fn sights(
        &self,
        rules: &rules::Rules,
        saved: &SavedWorld,
    ) -> Result<Vec<(Slot, SavedSight)>, String> {
        let mut sights = BTreeMap::<Slot, SavedSight>::new();
        if self.leaves_out_evident_pairs {
            sights.extend(evident_sights(rules, saved));
        }
        for &(watcher, target) in &self.seen {
            sights.entry(watcher).or_default().stored.push(target);
        }
        let rises = |slots: &[u32]| slots.is_sorted_by(|a, b| a < b);
        require(
            self.rosters.iter().all(|roster| rises(&roster.members) && rises(&roster.lent)),
            "a group is impossible",
        )?;
        let rosters: BTreeMap<_, _> =
            self.rosters.iter().map(|roster| (roster.group, roster)).collect();
        for &(watcher, group) in &self.old_ties[SEES] {
            let had_view = saved.entities[watcher as usize]
                .last
                .is_some_and(|last| saved.properties(last).watches());
            if let Some(Roster { members, lent, .. }) = rosters.get(&group).filter(|_| had_view) {
                let shown = members.iter().chain(lent).filter(|&&target| target != watcher);
                sights.entry(watcher).or_default().stored.extend(shown);
            }
        }
        for Debts { watcher, enters, moves } in &self.debts {
            let pending = sights.entry(*watcher).or_default().pending.get_or_insert_default();
            for &(target, since) in enters {
                pending.deferred.push(Deferred { since, enters: true, ..Deferred::of(target) });
            }
            for &(target, since) in moves {
                pending.deferred.push(Deferred { since, moves: true, ..Deferred::of(target) });
            }
        }
        for sight in sights.values_mut() {
            sight.stored.sort_unstable();
            sight.stored.dedup();
        }
        Ok(sights.into_iter().collect())
    }
}

/// A place that is too large becomes one that no saved world has.
fn slot(place: u64) -> Slot {
    place.try_into().unwrap_or(Slot::MAX)
}

fn links([follows, hides, _, roles @ ..]: &[Vec<Pair<u64>>; 6]) -> Set<Link> {
    let follows =
        follows.iter().map(|&(watcher, target)| Link::Follow { watcher, target: slot(target) });
    let hides = hides.iter().map(|&(watcher, target)| Link::Hide { watcher, target: slot(target) });
    let members = Role::ALL.into_iter().zip(roles).flat_map(|(role, pairs)| {
        pairs.iter().map(move |&(member, group)| Link::Member { member, group, role })
    });
    follows.chain(hides).chain(members).collect()
}

/// What watchers would store after a tick in the saved world's last state, if nobody had seen anything yet
/// and no limit let anyone in.
fn evident_sights(rules: &rules::Rules, saved: &SavedWorld) -> Vec<(Slot, SavedSight)> {
    let mut new_world = SavedWorld { new_links: saved.links.clone(), ..SavedWorld::default() };
    for saved::Profile(properties) in &saved.profiles {
        let no_budgets = properties.with_enter_budget(None).with_move_budget(None);
        let properties = no_budgets.with_limit(properties.limit.map(|_| 0));
        new_world.profiles.push(saved::Profile(Arc::new(properties)));
    }
    for &entity in &saved.entities {
        let added =
            SavedEntity { last: None, now: entity.last, wakers: 0, is_watched: false, ..entity };
        new_world.entities.push(added);
    }
    let mut config = Config::new(rules.grid.clone())
        .with_bands(1)
        .with_max_events_per_tick(u64::MAX)
        .with_max_pairs(u64::MAX);
    let view = ViewRules { report_moves: false, report_jumps: None, ..rules.view.clone() };
    config.rules = rules::Rules { view, ..rules.clone() };
    let mut coordinator = Coordinator::new(config, new_world, Backlog::default());
    coordinator.begin_tick();
    coordinator.serve(&mut Band::new(fearless_simd::Level::new()));
    coordinator.finish_tick(Vec::new()).expect("it has no limits");
    coordinator.commit_in_place();
    SavedWorld::of(coordinator.world()).sights
}

/// A file of format 1 is one of format 2 that uses none of what that added.
impl format_1::Payload {
    pub fn open(self) -> Result<Snapshot, String> {
        let rules = self.rules.open()?;
        let columns = Columns { positions: rules.view.report_moves, ..Columns::default() };
        let open = |format_1::Tick { number, events, rejections }| {
            events.open(number, columns, Delays::default(), rejections)
        };
        let backlog = self.rejections.open(self.unclaimed.into_iter().map(open).collect());
        let only_follows = |follows| [follows, vec![], vec![], vec![], vec![], vec![]];
        let world = World {
            tick: self.tick,
            leaves_out_evident_pairs: true,
            entities: self.entities.into_iter().map(Entity::from).collect(),
            profiles: self.profiles.into_iter().map(Profile::from).collect(),
            old_ties: only_follows(self.old_follows),
            ties: only_follows(self.follows),
            seen: self.held,
            ..Default::default()
        };
        world.open(rules, backlog)
    }
}
