//! Carries a saved world over to other rules, so that its next tick reports the difference.

use crate::{
    collections::Set,
    coordinator::LastTick,
    geometry::{CellMargins, Grid},
    model::{
        limits::MAX_VIEW_CELLS,
        properties::View,
        rules::{Rules, ViewRules},
    },
    world::{
        ALL_SENT, Deferred, World,
        saved::{SavedEntity, SavedSight, SavedWorld},
    },
};
use std::sync::Arc;

/// The error names an entity that `to` has no room for.
pub(super) fn retune(
    mut saved: SavedWorld,
    from: &Rules,
    to: &Rules,
) -> Result<SavedWorld, String> {
    let (report_jumps, costs) = (Some(from.view.reports_jumps()), from.view.costs);
    if from.grid == to.grid && from.view == (ViewRules { report_jumps, costs, ..to.view.clone() }) {
        return Ok(saved);
    }
    saved.entities.iter().try_for_each(|entity| check(&saved, entity, to))?;
    spell_out_sights(&mut saved, from);
    match to.view.report_watched {
        true => recount_wakers(&mut saved),
        false => saved
            .entities
            .iter_mut()
            .for_each(|entity| (entity.wakers, entity.is_watched) = (0, false)),
    }
    if !to.view.report_moves || from.view.tiers != to.view.tiers {
        settle_moves(&mut saved, to.view.report_moves);
    }
    narrow_past_properties(&mut saved, &to.grid);
    find_cells(&mut saved, &from.grid, to);
    Ok(saved)
}

fn check(saved: &SavedWorld, entity: &SavedEntity, rules: &Rules) -> Result<(), String> {
    let (id, Some(now)) = (entity.id, entity.now) else { return Ok(()) };
    if !rules.grid.contains(now.point.at) {
        let (at, world) = (now.point.at, rules.grid.bounds());
        return Err(format!("entity {id} is at {at}, which is outside the world: {world}"));
    }
    rules.check(saved.properties(now)).map_err(|why| format!("entity {id}: {why}"))
}

/// What watchers share follows from the old rules alone, so it is written out under those.
fn spell_out_sights(saved: &mut SavedWorld, from: &Rules) {
    let past = World::from_saved(from.clone(), usize::MAX, saved.clone()).past;
    saved.sights.clear();
    LastTick::sights(&past, |watcher, sight| {
        saved.sights.push((watcher, SavedSight::of(&past, past.sight(watcher), sight.to_vec())));
    });
    saved.lists_all = true;
}

/// Only for a saved world that lists all sights whole.
pub(super) fn recount_wakers(saved: &mut SavedWorld) {
    saved.entities.iter_mut().for_each(|entity| entity.wakers = 0);
    for (watcher, sight) in &saved.sights {
        if saved.entities[*watcher as usize].last.is_some_and(|last| saved.properties(last).wakes) {
            sight.stored.iter().for_each(|&target| saved.entities[target as usize].wakers += 1);
        }
    }
}

/// Other tiers might never report a move that the old ones were still holding back. So if moves are
/// still reported, it is owed to all who were told of its target. If not, no move is owed.
fn settle_moves(saved: &mut SavedWorld, reports_moves: bool) {
    let SavedWorld { tick, sights, entities, profiles, .. } = saved;
    for (watcher, SavedSight { stored, pending }) in sights {
        let properties =
            entities[*watcher as usize].last.map(|last| &profiles[last.profile as usize].0);
        let hears = reports_moves && properties.is_some_and(|it| it.is_told() && it.moves);
        let mut held_back: Set<_> = stored
            .iter()
            .copied()
            .filter(|&it| hears && entities[it as usize].unsent != ALL_SENT)
            .collect();
        for deferred in pending.iter_mut().flat_map(|pending| &mut pending.deferred) {
            deferred.moves &= reports_moves;
            if held_back.remove(&deferred.target) {
                deferred.owe(*tick + 1, true, 0);
            }
        }
        for target in held_back {
            let owed = Deferred { since: (*tick + 1) as u32, moves: true, ..Deferred::of(target) };
            pending.get_or_insert_default().deferred.push(owed);
        }
    }
    entities.iter_mut().for_each(|entity| entity.unsent = ALL_SENT);
}

/// Properties that are too wide by now are of the last tick, whose sights are stored.
fn narrow_past_properties(saved: &mut SavedWorld, grid: &Grid) {
    let (side, widest) = (grid.shorter_side(), MAX_VIEW_CELLS as f32 * grid.shorter_side());
    for profile in &mut saved.profiles {
        let properties = Arc::make_mut(&mut profile.0);
        properties.margin = properties.margin.map(|margin| margin.min(side));
        properties.size = properties.size.min(widest);
        if let View::Radius(radius) = &mut properties.view {
            *radius = radius.min(widest);
        }
    }
}

fn find_cells(saved: &mut SavedWorld, old_grid: &Grid, Rules { grid, view, .. }: &Rules) {
    let (margins, is_same_grid) = (CellMargins::new(grid, view.cell_margin), old_grid == grid);
    for placed in
        saved.entities.iter_mut().flat_map(|entity| entity.last.iter_mut().chain(&mut entity.now))
    {
        if !(is_same_grid && margins.keeps(grid.cell_of(placed.gid), placed.point.at)) {
            placed.gid = grid.gid(grid.cell_at(placed.point.at));
        }
    }
    let terrains =
        saved.sights.iter_mut().filter_map(|(_, sight)| sight.pending.as_mut()?.terrain.as_mut());
    for terrain in terrains.filter(|_| !is_same_grid) {
        terrain.former_columns.get_or_insert(old_grid.cells_x());
    }
}
