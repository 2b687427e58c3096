//! Keeps each band's copy of the entities in step with the table.
//!
//! An entity has one *owner*, which works out what it sees. Its *holders* are the bands whose watchers
//! may see it or one of its family: by their views, by its beacon, by following it, or through a group.
//! That is the one way in which any target reaches a band.

use super::{exchange::Exchange, world::World};
use crate::{
    band::protocol::{Duty, NewCell, Record, Sight},
    collections::{
        buffers::{self, Map},
        prefetch::{prefetch, prefetch_lines},
    },
    geometry::Extent,
    model::properties::View,
    partition::{BandSet, Census, Layout},
    sight::State,
    table::{Slot, Stride, Table, Tie, When},
};
use std::{mem, ops::Range};

/// A target with more followers goes to every band, which spares asking where they all are.
const MOST_FOLLOWERS_ASKED: usize = 64;

pub(super) struct Router {
    pub layout: Layout,
    pub census: Census,
    /// Plain views of cells have no use for positions. So steps end in the table, and the bands'
    /// positions go stale and may lie outside their cells, until a rule or a query first needs them.
    pub sends_steps: bool,
    /// Those of the layout as they were at the last tick. They have not shrunk since.
    old_reaches: Vec<u32>,
    /// By slot, as the bands last heard. The holders are the table's listeners.
    owners: Vec<Option<u8>>,
    /// By slot: the bands to which scouts have lent it.
    borrowers: Vec<BandSet>,
    lent: Vec<Slot>,
    /// By root: the holders of the families of this flush.
    families: Map<Slot, BandSet>,
    /// The watchers of this flush that have a new owner.
    handed_over: Vec<Slot>,
}

impl Router {
    pub fn new(layout: Layout, sends_steps: bool) -> Self {
        let (owners, borrowers, lent, families, handed_over) = Default::default();
        Self {
            census: Census::new(&layout),
            old_reaches: vec![0; layout.bands()],
            layout,
            sends_steps,
            owners,
            borrowers,
            lent,
            families,
            handed_over,
        }
    }

    /// Fills the outboxes with all that the bands have yet to hear. Each must be posted before the
    /// next command is applied, as a later step must not overtake a record.
    pub fn flush(&mut self, world: &mut World, exchange: &mut Exchange) {
        let profiles = world.table.entities.profiles.take_unsent();
        for band in 0..self.layout.bands() {
            exchange.outboxes[band].profiles.extend_from_slice(&profiles);
        }
        self.send_strides(&mut world.table, exchange);
        self.prepare(&mut world.table);
        self.keep_families_together(world);
        for index in 0..world.table.entities.unsent().len() {
            let slot = world.table.entities.unsent()[index];
            let held = BandSet(world.table.entities.earlier_listeners(index));
            let (holders, owner) = self.route(world, slot);
            let earlier_owner = mem::replace(&mut self.owners[slot as usize], owner);
            world.table.entities.set_listeners(slot, holders.0);
            let owners = [earlier_owner, owner, self.old_owner(&world.table, slot)];
            let told = owners.into_iter().flatten().map(usize::from).collect::<BandSet>();
            for band in (told | held | holders).iter(self.layout.bands()) {
                self.send_record(&world.table, slot, band, exchange);
            }
            if earlier_owner != owner {
                self.handed_over.push(slot);
            }
        }
        world.table.entities.clear_unsent();
        for &watcher in &self.handed_over {
            self.hand_over(world, watcher, exchange);
        }
        buffers::recycle(&mut self.handed_over);
    }

    /// An entity that only bands [near](Self::near) it hold, and that is no beacon, keeps its
    /// [route](Self::route) through most changes of cell. The new cell is then all that its holders lack.
    fn send_strides(&self, Table { entities, .. }: &mut Table, exchange: &mut Exchange) {
        let (mut strides, layout) = (mem::take(&mut entities.strides), &self.layout);
        let have_beacons = entities.profiles.have_beacons();
        for &Stride { slot, cells, listeners } in &strides {
            if layout.around_both(cells) != Some(BandSet(listeners))
                || have_beacons && entities.profile_of(slot).beacon_span.is_some()
            {
                entities.mark_unsent(slot);
            } else {
                for band in BandSet(listeners).iter(layout.bands()) {
                    exchange.outboxes[band].cells.push(NewCell { slot, cell: cells[1] });
                }
            }
        }
        buffers::recycle(&mut strides);
        entities.strides = strides;
    }

    /// Finds what else the unsent entities make unsent: the cells that a watcher now sees into, and
    /// the targets of a follower that changes bands.
    fn prepare(&mut self, table: &mut Table) {
        buffers::entry(&mut self.owners, table.entities.slots().len(), None);
        let mut narrower = None;
        for index in 0..table.entities.unsent().len() {
            let (entities, unsent) = (&table.entities, table.entities.unsent());
            prefetch(&self.owners, unsent[index] as usize);
            let Some(now) = entities.now(unsent[index]) else { continue };
            let (slot, owner) = (unsent[index], self.layout.owner(now.site()));
            let steps = entities.profiles[now.profile].reach();
            if steps > self.layout.reaches[owner] && self.layout.home(now.space).is_none() {
                narrower.get_or_insert_with(|| self.layout.clone());
                self.layout.reaches[owner] = steps;
            }
            if table.ties.has_any(slot) && self.owner(slot) != Some(owner) {
                let followed = table.ties[Tie::Follows].targets_of(slot, When::Now);
                followed.for_each(|target| table.entities.mark_unsent(target));
            }
        }
        if let Some(narrower) = narrower {
            self.find_misplaced(&narrower, table);
        }
    }

    /// Works out the holders of each family with an unsent member, and makes the others unsent if
    /// those, or the family, have changed.
    fn keep_families_together(&mut self, world: &mut World) {
        let (ties, entities) = (&mut world.table.ties, &world.table.entities);
        if ties[Tie::Parent].is_unused() && ties.unsent_families.is_empty() {
            return;
        }
        buffers::recycle_map(&mut self.families);
        let changed = mem::take(&mut ties.unsent_families).into_iter().map(|slot| (slot, true));
        let members: Vec<_> =
            changed.chain(entities.unsent().iter().map(|&slot| (slot, false))).collect();
        for (slot, has_changed) in members {
            let ties = &world.table.ties;
            if !ties.has_family(slot) || self.families.contains_key(&ties.root(slot, When::Now)) {
                continue;
            }
            let family = ties.family(slot, When::Now);
            let holders = family
                .iter()
                .fold(BandSet::default(), |all, &it| all | self.own_holders(world, it));
            self.families.insert(family[0], holders);
            for member in family {
                if has_changed || holders_of(&world.table, member) != holders {
                    world.table.entities.mark_unsent(member);
                }
            }
        }
    }

    pub fn forget_borrowers(&mut self) {
        self.lent.drain(..).for_each(|slot| self.borrowers[slot as usize] = BandSet::default());
    }

    /// Has more bands hold an entity, between the halves of a tick. No band may lose one then.
    #[inline]
    pub fn lend(
        &mut self,
        table: &mut Table,
        target: Slot,
        bands: BandSet,
        exchange: &mut Exchange,
    ) {
        let borrowers = buffers::entry(&mut self.borrowers, target as usize, BandSet::default());
        if bands.without(*borrowers) == BandSet::default() {
            return;
        }
        *borrowers = *borrowers | bands;
        self.lent.push(target);
        let lacking = bands.without(holders_of(table, target));
        if lacking != BandSet::default() {
            for member in table.ties.family(target, When::Now) {
                let holders = holders_of(table, member) | lacking;
                table.entities.set_listeners(member, holders.0);
                lacking
                    .iter(self.layout.bands())
                    .for_each(|band| self.send_record(table, member, band, exchange));
            }
        }
    }

    /// Makes now the last tick. Gives how many entities end it with another band.
    pub fn commit(&mut self, tick: u64, table: &mut Table) -> u64 {
        let (Self { layout, census, old_reaches, .. }, mut handovers) = (self, 0);
        table.commit(tick, |profiles, [old, new]| {
            for (state, change) in [(old, -1), (new, 1)] {
                state.inspect(|it| census.count(layout, it.site(), &profiles[it.profile], change));
            }
            let [from, to] = [old, new].map(|state| state.map(|state| layout.owner(state.site())));
            handovers += u64::from(from.zip(to).is_some_and(|(from, to)| from != to));
        });
        old_reaches.clone_from(&layout.reaches);
        handovers
    }

    /// Takes up another layout. Only straight after a commit, and with a flush to follow.
    pub fn lay_out(&mut self, layout: Layout, table: &mut Table) {
        let before = mem::replace(&mut self.layout, layout);
        self.find_misplaced(&before, table);
        // Only now is it known how far each band's new watchers see.
        let narrower = self.layout.clone();
        for (reach, needed) in self.layout.reaches.iter_mut().zip(self.census.reaches()) {
            *reach = needed.max(*reach);
        }
        if self.layout != narrower {
            self.find_misplaced(&narrower, table);
        }
        self.old_reaches.clone_from(&self.layout.reaches);
    }

    fn find_misplaced(&mut self, before: &Layout, table: &mut Table) {
        let (layout, entities) = (&self.layout, &mut table.entities);
        let (rows, has_same_homes) = (layout.rows_unlike(before), layout.cut == before.cut);
        for slot in entities.slots() {
            let Some(now) = entities.now(slot) else { continue };
            let (site, profile) = (now.site(), &entities.profiles[now.profile]);
            if has_same_homes && !rows.contains(site.cell.row) && profile.beacon_span.is_none() {
                continue;
            }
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
    pub fn load(&self, bands: Range<usize>, world: &mut World, exchange: &mut Exchange) {
        let (table, entities) = (&world.table, &world.table.entities);
        for band in bands.clone() {
            exchange.outboxes[band].profiles.extend(entities.profiles.all());
        }
        for slot in entities.slots() {
            let held = entities
                .old(slot)
                .map_or(BandSet::default(), |old| self.layout.around(old.site(), 0));
            let holders = (held | holders_of(table, slot)).iter(self.layout.bands());
            for band in holders.filter(|band| bands.contains(band)) {
                self.send_record(table, slot, band, exchange);
            }
        }
        let is_theirs = |&slot: &Slot| self.owner(slot).is_some_and(|owner| bands.contains(&owner));
        entities
            .slots()
            .filter(is_theirs)
            .for_each(|watcher| self.hand_over(world, watcher, exchange));
        for (&id, group) in &mut world.groups.all {
            if bands.clone().fold(false, |any, band| any | group.told.remove(band as u32)) {
                world.table.ties.unsent_groups.insert(id);
            }
        }
    }

    pub fn owner(&self, slot: Slot) -> Option<usize> {
        self.owners[slot as usize].map(usize::from)
    }

    fn old_owner(&self, table: &Table, slot: Slot) -> Option<u8> {
        table.entities.old(slot).map(|old| self.layout.owner(old.site()) as u8)
    }

    /// Its holders and its owner. A removed entity goes back to its owner of the last tick, to leave what it saw.
    fn route(&self, world: &World, slot: Slot) -> (BandSet, Option<u8>) {
        let table = &world.table;
        let Some(now) = table.entities.now(slot) else {
            return (BandSet::default(), self.old_owner(table, slot));
        };
        let holders = match table.ties.has_family(slot) {
            true => self.families[&table.ties.root(slot, When::Now)],
            false => self.own_holders(world, slot),
        };
        (holders, Some(self.layout.owner(now.site()) as u8))
    }

    /// Those that it would have without its family.
    #[inline]
    fn own_holders(&self, World { table, groups, .. }: &World, slot: Slot) -> BandSet {
        let near = table.entities.now(slot).map(|now| self.near(table, &now)).unwrap_or_default();
        let holders = near | self.borrowers.get(slot as usize).copied().unwrap_or_default();
        if !table.ties.has_any(slot) {
            return holders;
        }
        if table.ties[Tie::Follows].count_slots(slot) > MOST_FOLLOWERS_ASKED {
            return (0..self.layout.bands()).collect();
        }
        let followers = table.ties[Tie::Follows]
            .slots_of(slot, When::Now)
            .filter_map(|it| table.entities.now(it));
        let holders = holders | followers.map(|it| self.layout.owner(it.site())).collect();
        let groups =
            table.ties[Tie::Seen].keys_of(slot, When::Now).filter_map(|id| groups.all.get(&id));
        groups.fold(holders, |all, group| all | group.holders)
    }

    /// The bands whose watchers may see an entity by their views or by its beacon.
    pub fn near(&self, Table { rules, entities, .. }: &Table, state: &State) -> BandSet {
        let beacon_span = entities.profiles[state.profile].beacon_span;
        let steps =
            beacon_span.map_or(0, |span| rules.grid.steps_for(span, rules.view.cell_margin));
        self.layout.around(state.site(), steps)
    }

    /// Whether a watcher that has changed bands had a plain view of which its new owner didn't hold all.
    fn divides(&self, Table { rules, entities, .. }: &Table, old: &State, now: &State) -> bool {
        let profile = &entities.profiles[old.profile];
        let seen = match profile.properties.view {
            View::Radius(radius) => rules
                .grid
                .covering(Extent::point(old.point.at).grown(radius), rules.view.cell_margin),
            _ => rules.grid.around(old.cell, profile.steps),
        };
        let reach = self.old_reaches[self.layout.owner(now.site())];
        let was_held = seen.within(&self.layout.borders.block(now.cell).grown(reach)) == seen;
        profile.is_plain && !(old.space == now.space && was_held)
    }

    fn send_record(&self, table: &Table, slot: Slot, band: usize, exchange: &mut Exchange) {
        let (entities, holders, owner) =
            (&table.entities, holders_of(table, slot), self.owners[slot as usize]);
        let (old, now, old_owner) =
            (entities.old(slot), entities.now(slot), self.old_owner(table, slot));
        let is_divided = owner != old_owner
            && old.zip(now).is_some_and(|(old, now)| self.divides(table, &old, &now));
        let duty = Duty {
            owned: old_owner == Some(band as u8),
            owns: owner == Some(band as u8),
            is_split: is_divided || entities.shares_its_id(slot),
            is_cut: now.is_some_and(|now| self.layout.home(now.space).is_none()),
            is_far: !entities.profiles.has_short_cut
                && now.is_some_and(|now| !self.near(table, &now).contains(band)),
        };
        let records = &mut exchange.outboxes[band].records;
        prefetch_lines(records, records.len() + 4, 2);
        records.push(Record {
            slot,
            id: entities.id(slot),
            old,
            new: now.filter(|_| holders.contains(band)),
            last_move: entities.last_move(slot),
            is_refreshed: entities.is_refreshed(slot),
            has_jumped: table.rules.view.report_jumps
                && old.zip(now).is_some_and(|(old, now)| {
                    old.space != now.space || entities.was_told_to_jump(slot)
                }),
            kin: table.ties.kin(slot),
            duty,
        });
        exchange.post_if_full(band);
    }

    /// Gives a watcher's owner its list. Its ties follow as the tick begins.
    fn hand_over(&self, world: &mut World, watcher: Slot, exchange: &mut Exchange) {
        let Some(owner) = self.owner(watcher) else { return };
        let (seen, debts) = (world.sights.list(watcher), world.ledger.debts(watcher));
        if !(seen.is_empty() && debts.is_empty()) {
            let seen = seen.iter().map(|&target| world.known(target)).collect();
            let owed = debts.targets().map(|target| world.known(target)).collect();
            exchange.outboxes[owner].sights.push(Sight { watcher, seen, debts, owed });
            exchange.post_if_full(owner);
        }
        let ties = &mut world.table.ties;
        if ties.has_any(watcher) {
            ties.unsent_watchers.insert(watcher);
            let groups =
                [When::LastTick, When::Now].map(|when| ties[Tie::Sees].keys_of(watcher, when));
            let groups: Vec<_> = groups.into_iter().flatten().collect();
            ties.unsent_groups.extend(groups);
        }
    }
}

/// Empty for one that is unsent.
#[inline]
fn holders_of(table: &Table, slot: Slot) -> BandSet {
    BandSet(table.entities.listeners(slot))
}
