//! Who saw and was told whom at the last tick, with the shared pairs spelled out.

use crate::{
    collections::Set,
    index::CellMap,
    sight::{Appearance, Shares, Source},
    world::{Attention, Flags, Past, Role, Slot, World},
};

/// Appends the plain targets that a watcher reads from the cells, which are of the same state as `shares`.
pub(super) fn list_cell_view(shares: &Shares, cells: CellMap, watcher: Slot, held: &mut Vec<Slot>) {
    let Some(view) = &shares.view else { return };
    let has_hides = shares.state.links.hides.forward.count(watcher) > 0;
    cells.for_targets(view, |target| {
        if target != watcher && (!has_hides || shares.holds(target)) {
            held.push(target);
        }
    });
}

/// Lists a watcher's sight. `cells` are those of the last tick.
pub(crate) fn sight_of(past: &Past, cells: CellMap, watcher: Slot, sight: &mut Vec<Slot>) {
    let (shares, own) = (Shares::new(&past.state, &past.rules, watcher), past.sight(watcher));
    sight.clear();
    list_cell_view(&shares, cells, watcher, sight);
    for &source in &shares.sources {
        sight.extend(shares.candidates(source).filter(|&target| shares.holds(target)));
    }
    let may_repeat = !shares.sources.is_empty() || !(sight.is_empty() || own.stored.is_empty());
    sight.extend(past.stored(own));
    if may_repeat {
        sight.sort_unstable();
        sight.dedup();
    }
}

/// Lists what a watcher was told.
pub(crate) fn told_to(past: &Past, cells: CellMap, watcher: Slot, told: &mut Vec<Slot>) {
    if !past.state.properties(watcher).is_told() {
        return told.clear();
    }
    sight_of(past, cells, watcher, told);
    let waiting: Set<_> =
        past.sight(watcher).waiting_enters().map(|at| past.state.member(at)).collect();
    if !waiting.is_empty() {
        told.retain(|target| !waiting.contains(target));
    }
    told.extend(past.lingering.targets_of(watcher));
}

/// Lists the watchers that were told a target. The world must keep track of who stores whom.
pub(super) fn watchers_of(world: &World, cells: CellMap, target: Slot, watchers: &mut Vec<Slot>) {
    let past = &world.past;
    watchers.clear();
    add_sharers(world, cells, target, watchers);
    let sharers = watchers.len();
    watchers.extend(world.storers.iter().flat_map(|storers| storers.of(target)));
    if sharers > 0
        && (sharers < watchers.len()
            || past.state.body(target).has(Flags::SPECIAL | Flags::FAMILY | Flags::GROUPED)
            || !past.state.loans.is_empty())
    {
        watchers.sort_unstable();
        watchers.dedup();
    }
    // A watcher that is silent, or has anything waiting, is among the far ones.
    watchers.retain(|&watcher| {
        past.attention(watcher) == Attention::None
            || !past.state.properties(watcher).silent
                && past.sight(watcher).waiting_enters().all(|at| Some(at) != past.address(target))
    });
    watchers.extend(past.lingering.keepers.of(target));
}

/// Adds the watchers that share a target, perhaps more than once.
fn add_sharers(world: &World, cells: CellMap, target: Slot, watchers: &mut Vec<Slot>) {
    let (state, rules, body) = (world.last(), world.rules(), world.last().body(target));
    let shares = |&watcher: &Slot| Shares::new(state, rules, watcher).holds(target);
    if let Some(widest) = world.past.widest_cell_view.filter(|_| !body.has(Flags::SPECIAL)) {
        let cell = cells.grid.cell_of(Appearance::gid(state, target));
        let appearance = Appearance::of(state, target);
        cells.for_readers(body.space, cell, widest, |watcher, reader| {
            let has_hides = state.links.hides.forward.count(watcher) > 0;
            if appearance.shows_to(reader.sees)
                && watcher != target
                && (!has_hides || shares(&watcher))
            {
                watchers.push(watcher);
            }
        });
    }
    if !body.has(Flags::SPECIAL | Flags::FAMILY | Flags::GROUPED) && state.loans.is_empty()
        || !state.is_open(target, u32::MAX)
    {
        return;
    }
    for member in state.family(target) {
        let lenders =
            state.loans.keys().copied().filter(|&group| Source::Group(group).lends(state, member));
        for group in state.links.groups(Role::Seen).of(member).chain(lenders) {
            if Source::of_group(state, group).is_some() {
                watchers.extend(state.links.members(Role::Sees).of(group).filter(shares));
            }
        }
    }
    if state.family(target).any(|member| state.links.world_beacons.contains(body.space, member)) {
        let is_there = |&slot: &Slot| {
            state.body(slot).has(Flags::WATCHES) && state.body(slot).space == body.space
        };
        watchers.extend(state.slots().filter(is_there).filter(shares));
    }
}
