//! Carries an image over to other rules, so that its next tick reports the difference.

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
        image::{EntityImage, Image, SightImage},
    },
};
use std::sync::Arc;

/// The error names an entity that `to` has no room for.
pub(super) fn retune(mut image: Image, from: &Rules, to: &Rules) -> Result<Image, String> {
    let (report_jumps, costs) = (Some(from.view.reports_jumps()), from.view.costs);
    if from.grid == to.grid && from.view == (ViewRules { report_jumps, costs, ..to.view.clone() }) {
        return Ok(image);
    }
    image.entities.iter().try_for_each(|entity| check(&image, entity, to))?;
    spell_out_sights(&mut image, from);
    match to.view.report_watched {
        true => recount_wakers(&mut image),
        false => image
            .entities
            .iter_mut()
            .for_each(|entity| (entity.wakers, entity.is_watched) = (0, false)),
    }
    if !to.view.report_moves || from.view.tiers != to.view.tiers {
        settle_moves(&mut image, to.view.report_moves);
    }
    narrow_past_properties(&mut image, &to.grid);
    find_cells(&mut image, &from.grid, to);
    Ok(image)
}

fn check(image: &Image, entity: &EntityImage, rules: &Rules) -> Result<(), String> {
    let (id, Some(now)) = (entity.id, entity.now) else { return Ok(()) };
    if !rules.grid.contains(now.point.at) {
        let (at, world) = (now.point.at, rules.grid.bounds());
        return Err(format!("entity {id} is at {at}, which is outside the world: {world}"));
    }
    rules.check(image.properties(now)).map_err(|why| format!("entity {id}: {why}"))
}

/// What watchers share follows from the old rules alone, so it is written out under those.
fn spell_out_sights(image: &mut Image, from: &Rules) {
    let past = World::from_image(from.clone(), usize::MAX, image.clone()).past;
    image.sights.clear();
    LastTick::sights(&past, |watcher, sight| {
        image.sights.push((watcher, SightImage::of(&past, past.sight(watcher), sight.to_vec())));
    });
    image.lists_all = true;
}

/// Only for an image that lists all sights whole.
pub(super) fn recount_wakers(image: &mut Image) {
    image.entities.iter_mut().for_each(|entity| entity.wakers = 0);
    for (watcher, sight) in &image.sights {
        if image.entities[*watcher as usize].last.is_some_and(|last| image.properties(last).wakes) {
            sight.stored.iter().for_each(|&target| image.entities[target as usize].wakers += 1);
        }
    }
}

/// Other tiers might never report a move that the old ones were still holding back. So if moves are
/// still reported, it is owed to all who were told of its target. If not, no move is owed.
fn settle_moves(image: &mut Image, reports_moves: bool) {
    let Image { tick, sights, entities, profiles, .. } = image;
    for (watcher, SightImage { stored, pending }) in sights {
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
fn narrow_past_properties(image: &mut Image, grid: &Grid) {
    let (side, widest) = (grid.shorter_side(), MAX_VIEW_CELLS as f32 * grid.shorter_side());
    for profile in &mut image.profiles {
        let properties = Arc::make_mut(&mut profile.0);
        properties.margin = properties.margin.map(|margin| margin.min(side));
        properties.size = properties.size.min(widest);
        if let View::Radius(radius) = &mut properties.view {
            *radius = radius.min(widest);
        }
    }
}

fn find_cells(image: &mut Image, old_grid: &Grid, Rules { grid, view, .. }: &Rules) {
    let (margins, is_same_grid) = (CellMargins::new(grid, view.cell_margin), old_grid == grid);
    for placed in
        image.entities.iter_mut().flat_map(|entity| entity.last.iter_mut().chain(&mut entity.now))
    {
        if !(is_same_grid && margins.keeps(grid.cell_of(placed.gid), placed.point.at)) {
            placed.gid = grid.gid(grid.cell_at(placed.point.at));
        }
    }
    let terrains =
        image.sights.iter_mut().filter_map(|(_, sight)| sight.pending.as_mut()?.terrain.as_mut());
    for terrain in terrains.filter(|_| !is_same_grid) {
        terrain.former_columns.get_or_insert(old_grid.cells_x());
    }
}
