//! Checks what a checksum can't: that an image is one that an engine could have written.
//!
//! The counts of wakers are taken on trust, as checking them is all the work of a tick. Wrong ones
//! spoil only `watched` and `unwatched`.

use crate::{
    coordinator::image::{EntityImage, Image, Pair, Placed},
    geometry::CellMargins,
    model::rules::Rules,
};

/// Picks an entity at the last tick, or now.
type When = fn(&EntityImage) -> Option<Placed>;

const OLD: When = |entity| entity.old;
const NEW: When = |entity| entity.new;

pub(super) fn check(rules: &Rules, image: &Image) -> Result<(), String> {
    let require = |holds: bool, problem: &str| if holds { Ok(()) } else { Err(problem.to_owned()) };
    require(image.tick < 1 << 63, "its tick number is too large")?;
    require(
        image.backlog.unclaimed.iter().all(|tick| (1..=image.tick).contains(&tick.number())),
        "it holds a tick that has not happened",
    )?;
    image
        .profiles
        .iter()
        .try_for_each(|properties| rules.check(properties))
        .map_err(|why| why.to_string())?;
    require(
        image.entities.is_sorted_by_key(|entity| entity.old.is_none()),
        "its entities are out of order",
    )?;

    let margins = CellMargins::new(&rules.grid, rules.view.cell_margin);
    let is_possible = |placed: Placed| {
        (placed.profile as usize) < image.profiles.len() && margins.keeps(placed.cell, placed.at)
    };
    for entity in &image.entities {
        let states = || entity.old.into_iter().chain(entity.new);
        if states().count() == 0 || !states().all(is_possible) || entity.last_move > image.tick {
            return Err(format!("entity {} is impossible", entity.id));
        }
    }
    for when in [OLD, NEW] {
        let mut ids: Vec<_> = image
            .entities
            .iter()
            .filter(|entity| when(entity).is_some())
            .map(|entity| entity.id)
            .collect();
        ids.sort_unstable();
        require(ids.is_sorted_by(|a, b| a < b), "two entities have the same id")?;
    }
    for (pairs, when) in [(&image.old_follows, OLD), (&image.follows, NEW), (&image.seen, OLD)] {
        let exists = |place: u32| image.entities.get(place as usize).and_then(when).is_some();
        let is_possible = |&Pair { watcher, target }: &Pair| {
            watcher != target && exists(watcher) && exists(target)
        };
        require(
            pairs.is_sorted_by(|a, b| a < b) && pairs.iter().all(is_possible),
            "a pair of entities is impossible",
        )?;
    }
    // No tick would ever let go of such a pair.
    let had_view = |pair: &Pair| {
        let old = image.entities[pair.watcher as usize].old;
        old.is_some_and(|old| image.profiles[old.profile as usize].watches())
    };
    require(image.seen.iter().all(had_view), "an entity without a view has seen something")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Config, Grid, Tick, model::tick::TickData};

    #[test]
    fn an_unclaimed_tick_is_one_that_has_happened() {
        let rules = Config::new(Grid::new(0.0..1.0, 1, 0.0..1.0, 1).unwrap()).rules;
        for (number, is_sound) in [(0, false), (1, true), (2, true), (3, false)] {
            let tick = Tick(TickData { number, ..TickData::default() }.into());
            let mut image = Image { tick: 2, ..Image::default() };
            image.backlog.unclaimed.push(tick);
            assert_eq!(check(&rules, &image).is_ok(), is_sound, "tick {number}");
        }
    }
}
