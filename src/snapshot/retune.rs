//! Carries an image over to other rules, so that its next tick reports the difference.

use crate::{
    band::protocol::{Debt, Debts},
    collections::sorted,
    coordinator::image::{EntityImage, Image, Pair},
    geometry::{CellMargins, Grid, Position},
    model::{limits::MAX_VIEW_CELLS, properties::View, rules::Rules},
    table::Tie,
};
use std::{collections::BTreeMap, mem};

/// The error names an entity that `to` has no room for.
pub(super) fn retune(image: &mut Image, from: &Rules, to: &Rules) -> Result<(), String> {
    image.entities.iter().try_for_each(|entity| check(image, entity, to))?;
    // What plain views held follows from the old rules alone, so it is written out under those.
    if mem::take(&mut image.has_short_cut) {
        image.add_evident_pairs(from);
    }
    image.is_retuned = true;
    if !to.view.report_watched {
        image.entities.iter_mut().for_each(|entity| entity.wakers = 0);
    }
    if !to.view.report_moves {
        image.debts.iter_mut().for_each(|(_, debts)| debts.moves.clear());
        image.debts.retain(|(_, debts)| !debts.is_empty());
    } else if from.view.report_moves && from.view.tiers != to.view.tiers {
        owe_thinned_moves(image, from);
    }
    narrow_past_views(image, &to.grid);
    find_cells(image, &from.grid, to);
    Ok(())
}

fn check(image: &Image, entity: &EntityImage, rules: &Rules) -> Result<(), String> {
    let (id, Some(now)) = (entity.id, entity.new) else { return Ok(()) };
    if !rules.grid.contains(now.point.at) {
        let (at, world) = (now.point.at, rules.grid.bounds());
        return Err(format!("entity {id} is at {at}, which is outside the world: {world}"));
    }
    rules.check(image.properties(now)).map_err(|why| format!("entity {id}: {why}"))
}

/// A profile that is too wide by now is one of the last tick, whose sights are stored.
fn narrow_past_views(image: &mut Image, grid: &Grid) {
    let side = grid.shorter_side();
    for properties in &mut image.profiles {
        properties.margin = properties.margin.map(|margin| margin.min(side));
        if let View::Radius(radius) = &mut properties.view {
            *radius = radius.min(MAX_VIEW_CELLS as f32 * side);
        }
    }
}

fn find_cells(image: &mut Image, old_grid: &Grid, Rules { grid, view, .. }: &Rules) {
    let (margins, is_same_grid) = (CellMargins::new(grid, view.cell_margin), old_grid == grid);
    for EntityImage { old, new, .. } in &mut image.entities {
        if let Some(old) = old.as_mut().filter(|old| !grid.contains(old.point.at)) {
            old.point.at = stand_in(grid, old.point.at, new.map(|new| new.point.at));
        }
        for placed in old.iter_mut().chain(new) {
            if !(is_same_grid && margins.keeps(placed.cell, placed.point.at)) {
                placed.cell = grid.cell_at(placed.point.at);
            }
        }
    }
}

/// For a position of the last tick that is outside: the nearest from which `now` is still a move.
fn stand_in(grid: &Grid, outside: Position, now: Option<Position>) -> Position {
    let nearest = grid.clamp(outside);
    let near = [nearest.x, nearest.x.next_up(), nearest.x.next_down()];
    let mut near = near.into_iter().map(|x| Position::new(x, nearest.y));
    near.find(|&at| grid.contains(at) && Some(at) != now).unwrap_or(nearest)
}

/// Other tiers might never report a move that the old ones were still holding back. So it is owed to
/// all who were told of its target.
fn owe_thinned_moves(image: &mut Image, from: &Rules) {
    let longest = from.view.tiers.iter().map(|tier| u64::from(tier.every)).fold(1, u64::max);
    let is_held_back = |target: u32| {
        let EntityImage { id, last_move, .. } = image.entities[target as usize];
        let since_its_turn = image.tick.wrapping_add(id) % longest;
        last_move > image.tick.saturating_sub(since_its_turn)
    };
    let hears_moves = |watcher: u32| {
        let properties = image.entities[watcher as usize].old.map(|old| image.properties(old));
        properties.is_some_and(|it| it.watches() && !it.silent && it.moves)
    };
    let is_owed = |&(watcher, target): &Pair| {
        watcher != target && is_held_back(target) && hears_moves(watcher)
    };
    let pairs = sorted::set_of(image.seen.iter().copied().chain(shown(image)).filter(is_owed));

    let mut all: BTreeMap<_, Debts> = mem::take(&mut image.debts).into_iter().collect();
    let since = (image.tick + 1) as u32;
    for pairs in pairs.chunk_by(|a, b| a.0 == b.0) {
        let Debts { enters, moves } = all.entry(pairs[0].0).or_default();
        let waiting = sorted::set_of(enters.iter().chain(&*moves).map(|debt| debt.target));
        let targets =
            pairs.iter().map(|pair| pair.1).filter(|it| waiting.binary_search(it).is_err());
        moves.extend(targets.map(|target| Debt { target, since }));
    }
    image.debts = all.into_iter().collect();
}

/// Each member that saw in a group, with each target on that group's roster.
fn shown(Image { old_ties, rosters, .. }: &Image) -> impl Iterator<Item = Pair> {
    old_ties[Tie::Sees as usize].iter().flat_map(|&(watcher, group)| {
        let roster = rosters.binary_search_by_key(&group, |it| it.0).map(|it| &rosters[it].1);
        roster.into_iter().flat_map(move |it| it.shown().map(move |target| (watcher, target)))
    })
}
