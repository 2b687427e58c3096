//! Keeps each band's copy of the entities in step with the table.
//!
//! An entity has one *owner*, which works out what it sees. Its *holders* are the bands whose watchers
//! may see it: by their views, by its beacon, or by following it. That is the one way in which any
//! target reaches a band.

use super::{exchange::Exchange, world::World};
use crate::{
    band::protocol::{Duty, Record, Task},
    collections::{buffers, prefetch::AHEAD},
    partition::{BandSet, Census, Layout},
    sight::State,
    table::{Slot, Table},
};
use std::ops::Range;

/// Updates go out in chunks of about this weight, so that bands work while the rest is routed.
pub(super) const CHUNK_WEIGHT: usize = 8192;
/// A target with more followers goes to every band, which spares asking where they all are.
const MOST_FOLLOWERS_ASKED: usize = 64;

/// Where the bands last heard that an entity belongs.
#[derive(Clone, Copy, Default)]
struct Route {
    holders: BandSet,
    owner: Option<u8>,
}

pub(super) struct Router {
    pub layout: Layout,
    pub census: Census,
    /// By slot.
    routes: Vec<Route>,
    /// The watchers of this flush that have a new owner.
    handed_over: Vec<Slot>,
}

impl Router {
    pub fn new(layout: Layout) -> Self {
        Self { census: Census::new(&layout), layout, routes: Vec::new(), handed_over: Vec::new() }
    }

    /// Fills the outboxes with all that the bands have yet to hear. Each must be posted before the
    /// next command is applied, as a later step must not overtake a record.
    pub fn flush(&mut self, world: &mut World, exchange: &mut Exchange) {
        let profiles = world.table.entities.profiles.take_unsent();
        for band in 0..self.layout.bands() {
            exchange.outboxes[band].profiles.extend_from_slice(&profiles);
        }
        for band in BandSet::WIDTH..self.layout.bands() {
            exchange.outboxes[band].steps = exchange.outboxes[band % BandSet::WIDTH].steps.clone();
        }
        self.prepare(&mut world.table);
        for index in 0..world.table.entities.unsent().len() {
            let slot = world.table.entities.unsent()[index];
            let (before, route) = (self.routes[slot as usize], self.route(&world.table, slot));
            self.routes[slot as usize] = route;
            world.table.entities.set_listeners(slot, route.holders.0);
            let owners = [before.owner, route.owner, self.old_owner(&world.table, slot)];
            let told = owners.into_iter().flatten().map(usize::from).collect::<BandSet>();
            for band in (told | before.holders | route.holders).iter(self.layout.bands()) {
                self.send_record(&world.table, slot, band, exchange);
            }
            if before.owner != route.owner {
                self.handed_over.push(slot);
            }
        }
        world.table.entities.clear_unsent();
        for &watcher in &self.handed_over {
            self.hand_over(world, watcher, exchange);
        }
        buffers::recycle(&mut self.handed_over);
        for watcher in std::mem::take(&mut world.table.unsent_follows) {
            self.send_follows(&world.table, watcher, true, exchange);
        }
    }

    /// Finds what else the unsent entities make unsent: the rows that a watcher now sees into, and
    /// the targets of a follower that changes bands.
    fn prepare(&mut self, table: &mut Table) {
        buffers::entry(&mut self.routes, table.entities.slots().len(), Route::default());
        let mut narrower = None;
        for index in 0..table.entities.unsent().len() {
            let (entities, unsent) = (&table.entities, table.entities.unsent());
            unsent.get(index + AHEAD).inspect(|&&later| entities.prefetch(later));
            let Some(now) = entities.now(unsent[index]) else { continue };
            let (slot, owner) = (unsent[index], self.layout.owner(now.site()));
            let steps = entities.profiles[now.profile].steps;
            if steps > self.layout.reaches[owner] && self.layout.home(now.space).is_none() {
                narrower.get_or_insert_with(|| self.layout.clone());
                self.layout.reaches[owner] = steps;
            }
            if self.routes[slot as usize].owner != Some(owner as u8) {
                table
                    .follows
                    .targets_of(slot)
                    .for_each(|target| table.entities.mark_unsent(target));
            }
        }
        if let Some(narrower) = narrower {
            self.find_misplaced(&narrower, table);
        }
    }

    /// Makes now the last tick. Gives how many entities end it with another band.
    pub fn commit(&mut self, tick: u64, table: &mut Table) -> u64 {
        let (Self { layout, census, .. }, mut handovers) = (self, 0);
        table.commit(tick, |profiles, [old, new]| {
            for (state, change) in [(old, -1), (new, 1)] {
                state.inspect(|it| census.count(layout, it.site(), &profiles[it.profile], change));
            }
            let [from, to] = [old, new].map(|state| state.map(|state| layout.owner(state.site())));
            handovers += u64::from(from.zip(to).is_some_and(|(from, to)| from != to));
        });
        handovers
    }

    /// Takes up another layout. Only straight after a commit, and with a flush to follow.
    pub fn lay_out(&mut self, layout: Layout, table: &mut Table) {
        let before = std::mem::replace(&mut self.layout, layout);
        self.find_misplaced(&before, table);
        // Only now is it known how far each band's new watchers see.
        let narrower = self.layout.clone();
        for (reach, needed) in self.layout.reaches.iter_mut().zip(self.census.reaches()) {
            *reach = needed.max(*reach);
        }
        if self.layout != narrower {
            self.find_misplaced(&narrower, table);
        }
    }

    fn find_misplaced(&mut self, before: &Layout, table: &mut Table) {
        let (layout, entities) = (&self.layout, &mut table.entities);
        for slot in entities.slots() {
            let Some(now) = entities.now(slot) else { continue };
            let (site, profile) = (now.site(), &entities.profiles[now.profile]);
            let owner = |layout: &Layout| (layout.owner(site), layout.home(site.space));
            if owner(before) != owner(layout) {
                self.census.count(before, site, profile, -1);
                self.census.count(layout, site, profile, 1);
            } else if before.around(site, 0) == layout.around(site, 0)
                && profile.beacon_span.is_none()
            {
                continue;
            }
            entities.mark_unsent(slot);
        }
    }

    /// Tells empty bands all that they should know. Only after a flush.
    pub fn load(&self, bands: Range<usize>, world: &World, exchange: &mut Exchange) {
        let (table, entities) = (&world.table, &world.table.entities);
        for band in bands.clone() {
            exchange.outboxes[band].profiles.extend(entities.profiles.all());
        }
        for slot in entities.slots() {
            let held = entities
                .old(slot)
                .map_or(BandSet::default(), |old| self.layout.around(old.site(), 0));
            let holders = (held | self.routes[slot as usize].holders).iter(self.layout.bands());
            for band in holders.filter(|band| bands.contains(band)) {
                self.send_record(table, slot, band, exchange);
            }
        }
        let is_theirs = |&slot: &Slot| self.owner(slot).is_some_and(|owner| bands.contains(&owner));
        entities
            .slots()
            .filter(is_theirs)
            .for_each(|watcher| self.hand_over(world, watcher, exchange));
    }

    fn owner(&self, slot: Slot) -> Option<usize> {
        self.routes[slot as usize].owner.map(usize::from)
    }

    fn old_owner(&self, table: &Table, slot: Slot) -> Option<u8> {
        table.entities.old(slot).map(|old| self.layout.owner(old.site()) as u8)
    }

    /// A removed entity goes back to its owner of the last tick, to leave what it saw.
    fn route(&self, table: &Table, slot: Slot) -> Route {
        let Some(now) = table.entities.now(slot) else {
            return Route { holders: BandSet::default(), owner: self.old_owner(table, slot) };
        };
        let mut holders = self.near(table, &now);
        for (count, follower) in table.follows.followers_of(slot).enumerate() {
            if count == MOST_FOLLOWERS_ASKED {
                holders = (0..self.layout.bands()).collect();
                break;
            }
            let owner = table.entities.now(follower).map(|it| self.layout.owner(it.site()));
            holders = holders | owner.into_iter().collect();
        }
        Route { holders, owner: Some(self.layout.owner(now.site()) as u8) }
    }

    /// The bands whose watchers may see an entity by their views or by its beacon.
    pub fn near(&self, Table { rules, entities, .. }: &Table, state: &State) -> BandSet {
        let beacon_span = entities.profiles[state.profile].beacon_span;
        let steps =
            beacon_span.map_or(0, |span| rules.grid.steps_for(span, rules.view.cell_margin));
        self.layout.around(state.site(), steps)
    }

    fn send_record(&self, table: &Table, slot: Slot, band: usize, exchange: &mut Exchange) {
        let (entities, Route { holders, owner }) = (&table.entities, self.routes[slot as usize]);
        let (old, now, old_owner) =
            (entities.old(slot), entities.now(slot), self.old_owner(table, slot));
        let was_plain = entities.profile(old).is_some_and(|profile| profile.is_plain);
        let duty = Duty {
            owned: old_owner == Some(band as u8),
            owns: owner == Some(band as u8),
            is_split: was_plain && owner != old_owner || entities.shares_its_id(slot),
            is_cut: now.is_some_and(|now| self.layout.home(now.space).is_none()),
        };
        exchange.outboxes[band].records.push(Record {
            slot,
            id: entities.id(slot),
            old,
            new: now.filter(|_| holders.contains(band)),
            last_move: entities.last_move(slot),
            is_refreshed: entities.is_refreshed(slot),
            duty,
        });
        post_if_full(band, exchange);
    }

    /// Gives a watcher's owner its list and its follows.
    fn hand_over(
        &self,
        World { table, sights, .. }: &World,
        watcher: Slot,
        exchange: &mut Exchange,
    ) {
        if let (Some(owner), seen @ [_, ..]) = (self.owner(watcher), sights.list(watcher)) {
            let seen = seen.iter().map(|&target| (target, table.entities.id(target)));
            exchange.outboxes[owner].lists.push((watcher, seen.collect()));
            post_if_full(owner, exchange);
        }
        self.send_follows(table, watcher, false, exchange);
    }

    fn send_follows(
        &self,
        table: &Table,
        watcher: Slot,
        even_if_none: bool,
        exchange: &mut Exchange,
    ) {
        let (Some(owner), entities) = (self.owner(watcher), &table.entities) else { return };
        let watches = || entities.profile(entities.now(watcher)).is_some_and(|it| it.watches());
        let targets = table.follows.targets_of(watcher);
        let targets: Vec<_> =
            targets.filter(|&it| watches() && entities.now(it).is_some()).collect();
        if even_if_none || !targets.is_empty() {
            exchange.outboxes[owner].follows.push((watcher, targets));
            post_if_full(owner, exchange);
        }
    }
}

fn post_if_full(band: usize, exchange: &mut Exchange) {
    if exchange.outboxes[band].weight() >= 2 * CHUNK_WEIGHT {
        exchange.post(band, Task::None);
    }
}
