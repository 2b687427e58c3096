//! Tells the bands, as a tick begins, what ties their watchers to others, and then what scouts lend.

use super::{exchange::Exchange, groups::Group, router::Router, world::World};
use crate::{
    band::protocol::{Lent, RosterUpdate, Ties},
    collections::{
        bits::Bits,
        buffers::Map,
        shared_set::{SetMaker, SharedSet},
        sorted,
    },
    model::GroupId,
    partition::BandSet,
    table::{Slot, Tie, When},
};
use std::mem::take;

/// Bands keep what they were lent for up to this long, so most ticks lend only what is new.
const TICKS_OF_A_LOAN: u64 = 32;

/// Only after a flush, and with another to follow.
pub(super) fn send_ties(world: &mut World, router: &Router, exchange: &mut Exchange) {
    for id in take(&mut world.table.ties.unsent_groups) {
        if world.groups.concern(&world.table, id) {
            send_group(world, router, exchange, id);
        }
    }
    for watcher in take(&mut world.table.ties.unsent_watchers).iter() {
        if let Some(owner) = router.owner(watcher) {
            exchange.outboxes[owner].ties.push((watcher, ties_of(world, watcher)));
            exchange.post_if_full(owner);
        }
    }
}

fn send_group(world: &mut World, router: &Router, exchange: &mut Exchange, id: GroupId) {
    let World { table, groups, .. } = world;
    let has_other_ties = groups.settle(table, id);
    let (group, ties) = (groups.all.entry(id).or_default(), &mut table.ties);
    let viewers: Vec<_> = ties[Tie::Sees].slots_of(id, When::Now).collect();
    if has_other_ties {
        viewers.iter().for_each(|&viewer| _ = ties.unsent_watchers.insert(viewer));
    }
    let holders = viewers.iter().filter_map(|&viewer| router.owner(viewer)).collect();
    let held = std::mem::replace(&mut group.holders, holders);
    if held != holders {
        ties[Tie::Seen]
            .slots_of(id, When::Now)
            .for_each(|member| table.entities.mark_unsent(member));
    }

    let mut concerned = Bits::default();
    if group.old.is_some() || group.now.is_some() {
        let viewers = viewers.into_iter().chain(ties[Tie::Sees].slots_of(id, When::LastTick));
        viewers
            .filter_map(|viewer| router.owner(viewer))
            .for_each(|band| _ = concerned.insert(band as u32));
    }
    let told = std::mem::replace(&mut group.told, concerned);
    let group = &world.groups.all[&id];
    for band in told.iter().filter(|&band| !group.told.contains(band)) {
        exchange.outboxes[band as usize].rosters.push((id, RosterUpdate::End));
    }
    for band in
        group.told.iter().filter(|&band| !told.contains(band) || !held.contains(band as usize))
    {
        let old = world.groups.old_roster(id).cloned().unwrap_or_default();
        let known = old.shown().map(|slot| world.known(slot)).collect();
        exchange.outboxes[band as usize].rosters.push((id, RosterUpdate::Start(old, known)));
    }
    send_roster(id, group, exchange);
}

fn send_roster(id: GroupId, group: &Group, exchange: &mut Exchange) {
    for band in group.told.iter() {
        let roster = group.now.as_ref().map(|now| now.roster.clone()).unwrap_or_default();
        exchange.outboxes[band as usize].rosters.push((id, RosterUpdate::Now(roster)));
        exchange.post_if_full(band as usize);
    }
}

fn ties_of(World { table, groups, .. }: &World, watcher: Slot) -> Ties {
    let (entities, ties) = (&table.entities, &table.ties);
    let watches = |state| entities.profile(state).is_some_and(|profile| profile.watches());
    let old_groups =
        ties[Tie::Sees].keys_of(watcher, When::LastTick).filter(|_| watches(entities.old(watcher)));
    let old_rosters = old_groups.filter(|&id| groups.old_roster(id).is_some()).collect();
    if !watches(entities.now(watcher)) {
        return Ties { old_rosters, ..Ties::default() };
    }
    let sees_in: Box<[_]> = ties[Tie::Sees].keys_of(watcher, When::Now).collect();
    let followed =
        ties[Tie::Follows].targets_of(watcher, When::Now).filter(|&it| entities.now(it).is_some());
    let showing = || sees_in.iter().filter_map(|id| groups.all.get_key_value(id));
    let members = showing().flat_map(|(_, group)| &group.listed).copied();
    Ties {
        certain: sorted::set_of(followed.chain(members.filter(|&member| member != watcher))),
        hidden: ties[Tie::Hides].targets_of(watcher, When::Now).collect(),
        scouts_for: ties[Tie::Scouts].keys_of(watcher, When::Now).collect(),
        rosters: showing().filter_map(|(&id, group)| group.now.as_ref().map(|_| id)).collect(),
        old_rosters,
        sees_in,
    }
}

/// Between the halves of a tick: gives each group's viewers what the scouts of all bands see.
pub(super) fn send_lent(
    world: &mut World,
    router: &mut Router,
    exchange: &mut Exchange,
    lent: Vec<Lent>,
) {
    let mut parts = Map::<GroupId, Vec<SharedSet>>::default();
    lent.into_iter().flatten().for_each(|(id, part)| parts.entry(id).or_default().push(part));
    let (World { tick, table, groups, .. }, mut seen) = (world, SetMaker::default());
    if tick.is_multiple_of(TICKS_OF_A_LOAN) {
        router.forget_borrowers();
        groups.all.values_mut().for_each(|group| group.borrowers = BandSet::default());
    }
    for id in sorted::set_of(table.ties[Tie::Scouts].keys()) {
        parts.get(&id).into_iter().flatten().for_each(|part| seen.add_set(part));
        let held = groups.all[&id].borrowed();
        let has_changed = groups.lend(table, id, seen.finish());
        let group = groups.all.get_mut(&id).expect("it has been settled");
        group.borrowers = group.holders;
        let shown = group.borrowed();
        for (held, shown) in [(&held.lent, &shown.lent), (&held.offered, &shown.offered)] {
            shown
                .without(held)
                .for_each(|target| router.lend(table, target, group.holders, exchange));
        }
        if has_changed {
            send_roster(id, group, exchange);
        }
    }
}
