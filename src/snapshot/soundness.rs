//! Checks what a checksum can't: that a snapshot is one that an engine could have written, or at least
//! one that no engine can trip over.
//!
//! The counts of wakers are taken on trust, as checking them is all the work of a tick. Wrong ones
//! spoil only `watched` and `unwatched`.

use super::Snapshot;
use crate::{
    collections::Set,
    geometry::{CellMargins, Point},
    model::{
        limits::{MAX_CHAIN_LEN, MAX_ENTITIES, MAX_VIEW_CELLS},
        properties::Properties,
        rules::Rules,
    },
    world::{
        Link, Orders, SignalSource, Slot, Terrain,
        saved::{Placed, SavedEntity, SavedWorld},
    },
};
use std::{hash::Hash, iter};

/// Picks an entity at the last tick, or now.
type When = fn(&SavedEntity) -> Option<Placed>;
const LAST: When = |entity| entity.last;
const NOW: When = |entity| entity.now;

const IMPOSSIBLE_PAIR: &str = "a pair of entities is impossible";

pub(super) fn require(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}

fn are_distinct<T: Eq + Hash>(items: impl IntoIterator<Item = T>) -> bool {
    let mut seen = Set::default();
    items.into_iter().all(|item| seen.insert(item))
}

fn placed(saved: &SavedWorld, slot: Slot, when: When) -> Option<Placed> {
    saved.entities.get(slot as usize).and_then(when)
}

fn is_finite(point: Point) -> bool {
    point.axes().iter().all(|axis| axis.is_finite())
}

pub(super) fn checked(snapshot: Snapshot) -> Result<Snapshot, String> {
    let Snapshot { rules, saved, backlog } = &snapshot;
    rules.validate().map_err(|why| why.to_string())?;
    let have_happened =
        backlog.unclaimed.iter().all(|tick| (1..=saved.tick).contains(&tick.number()));
    require(have_happened, "it holds a tick that has not happened")?;
    check_world(rules, saved)?;
    Ok(snapshot)
}

pub(crate) fn check_world(rules: &Rules, saved: &SavedWorld) -> Result<(), String> {
    require(saved.tick < 1 << 63, "its tick number is too large")?;
    check_entities(rules, saved)?;
    check_links(saved, saved.links.iter().copied(), LAST)?;
    check_links(saved, saved.present_links(), NOW)?;
    let links: Set<_> = saved.links.iter().collect();
    let have_held = saved.ended_links.iter().all(|link| links.contains(link));
    require(have_held, "a link has ended that never held")?;
    check_sights(rules, saved)?;
    check_orders(saved)
}

fn check_entities(rules: &Rules, saved: &SavedWorld) -> Result<(), String> {
    require(saved.entities.len() <= 2 * MAX_ENTITIES, "it has too many entities")?;
    for profile in &saved.profiles {
        rules.check(&profile.0).map_err(|why| why.to_string())?;
    }
    let margins = CellMargins::new(&rules.grid, rules.view.cell_margin);
    // A last tick under other rules may have had an entity outside today's world.
    for (when, may_be_outside) in [(LAST, saved.lists_all), (NOW, false)] {
        let is_possible = |this: Placed| {
            let keeps = |cell| may_be_outside || margins.keeps(cell, this.point.at);
            (this.profile as usize) < saved.profiles.len()
                && is_finite(this.point)
                && rules.grid.cell(this.gid).is_some_and(keeps)
                && has_root(saved, this, when)
                && (this.parent.is_some() || !this.is_carried)
        };
        let present = saved.entities.iter().filter_map(|entity| Some((entity.id, when(entity)?)));
        if let Some((id, _)) = present.clone().find(|&(_, this)| !is_possible(this)) {
            return Err(format!("entity {id} is impossible"));
        }
        require(are_distinct(present.map(|(id, _)| id)), "two entities have the same id")?;
    }
    let is_sound =
        |entity: &SavedEntity| entity.last.is_some() || entity.wakers == 0 && !entity.is_watched;
    require(saved.entities.iter().all(is_sound), "an entity is watched that wasn't there")
}

/// Whether its ancestors are all there, and few enough.
fn has_root(saved: &SavedWorld, this: Placed, when: When) -> bool {
    let chain = iter::successors(Some(this), |child| placed(saved, child.parent?, when));
    chain.take(MAX_CHAIN_LEN).any(|member| member.parent.is_none())
}

fn check_links(
    saved: &SavedWorld,
    mut links: impl Iterator<Item = Link>,
    when: When,
) -> Result<(), String> {
    let (mut seen, is_there) = (Set::default(), |slot| placed(saved, slot, when).is_some());
    let is_possible = |link| match link {
        Link::Follow { watcher, target } | Link::Hide { watcher, target } => {
            watcher != target && is_there(watcher) && is_there(target)
        }
        Link::Member { member, .. } => is_there(member),
        Link::Rooms(link) => link.rooms[0] < link.rooms[1],
    };
    require(links.all(|link| is_possible(link) && seen.insert(link)), IMPOSSIBLE_PAIR)
}

fn check_sights(rules: &Rules, saved: &SavedWorld) -> Result<(), String> {
    let existed = |slot| placed(saved, slot, LAST).is_some();
    let was = |slot, such: fn(&Properties) -> bool| {
        placed(saved, slot, LAST).is_some_and(|it| such(saved.properties(it)))
    };
    let watchers = saved.sights.iter().map(|(watcher, _)| watcher);
    require(are_distinct(watchers), "a watcher has two sights")?;
    for &(watcher, ref sight) in &saved.sights {
        // No tick would ever let go of such a sight.
        require(was(watcher, Properties::watches), "an entity without a view has seen something")?;
        let are_targets = |targets: &[Slot]| {
            targets.iter().all(|&target| target != watcher && existed(target))
                && are_distinct(targets)
        };
        require(are_targets(&sight.stored), IMPOSSIBLE_PAIR)?;
        let Some(pending) = &sight.pending else { continue };
        let deferred: Vec<_> = pending.deferred.iter().map(|deferred| deferred.target).collect();
        let is_sound = are_targets(&deferred)
            && pending.terrain.iter().all(|terrain| is_sound_terrain(rules, terrain))
            && was(watcher, Properties::is_told);
        require(is_sound, "an event that waits is impossible")?;
    }
    let are_sound = saved.lingering.iter().all(|edit| {
        was(edit.watcher, Properties::is_told)
            && existed(edit.target)
            && edit.watcher != edit.target
            && edit.lingerer.is_some_and(|lingerer| lingerer.since <= saved.tick)
    });
    require(are_sound, "a lingering target is impossible")?;
    let mut lent = saved.loans.values().flat_map(|loans| loans.keys());
    require(lent.all(|&slot| existed(slot)), "a group is impossible")?;
    let mut flipped =
        saved.flips.iter().flat_map(|(watcher, targets)| targets.iter().chain([watcher]));
    require(flipped.all(|&slot| (slot as usize) < saved.entities.len()), IMPOSSIBLE_PAIR)
}

pub(crate) fn is_sound_terrain(
    rules: &Rules,
    Terrain { area, waiting, former_columns, .. }: &Terrain,
) -> bool {
    let (grid, widest) = (&rules.grid, 2 * MAX_VIEW_CELLS as usize + 1);
    let is_in_a_grid = match *former_columns {
        Some(columns) => {
            u64::from(area.rows.end) * u64::from(columns) <= u32::MAX.into()
                && area.columns.end <= columns
        }
        None => {
            let is_in_area = |gid| grid.cell(gid).is_some_and(|cell| area.contains(cell));
            !area.is_empty()
                && area.rows.end <= grid.cells_y()
                && area.columns.end <= grid.cells_x()
                && waiting.iter().all(|cell| is_in_area(cell.gid))
        }
    };
    is_in_a_grid
        && area.rows.len().max(area.columns.len()) <= widest
        && waiting.is_sorted_by(|a, b| a.gid < b.gid)
}

fn check_orders(saved: &SavedWorld) -> Result<(), String> {
    let Orders { refreshed, resends, signals, carries, .. } = &saved.orders;
    let (is_there, existed) =
        (|slot| placed(saved, slot, NOW).is_some(), |slot| placed(saved, slot, LAST).is_some());
    let mut named = refreshed
        .iter()
        .chain(&saved.jumped)
        .chain(saved.touched.iter().map(|(slot, _)| slot))
        .chain(carries.keys());
    let mut resent = resends.iter().flat_map(|(watcher, targets)| targets.keys().chain([watcher]));
    let has_source =
        |source| !matches!(source, SignalSource::Entity(slot) if !is_there(slot) && !existed(slot));
    require(
        named.all(|&slot| is_there(slot))
            && resent.all(|&slot| existed(slot))
            && signals.iter().all(|it| has_source(it.source)),
        "a command is about an entity that isn't there",
    )?;
    // Carrying counts from the parent's place at the last tick, or else at the attach.
    let has_a_start = |(slot, entity): (Slot, &SavedEntity)| {
        let Some(now) = entity.now.filter(|now| now.is_carried) else { return true };
        let anchor = carries.get(&slot).and_then(|carry| carry.anchor);
        anchor.map_or(entity.last.is_some_and(|last| last.parent == now.parent), is_finite)
    };
    require((0..).zip(&saved.entities).all(has_a_start), "an attachment is impossible")
}
