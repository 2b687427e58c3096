//! Checks what a checksum can't: that an image is one that an engine could have written.
//!
//! The counts of wakers are taken on trust, as checking them is all the work of a tick. Wrong ones
//! spoil only `watched` and `unwatched`.

use crate::{
    Beacon, View,
    grid::Leash,
    model::{
        image::{EntityImage, Image, Pair, Placed},
        rules::Rules,
    },
};

/// Picks an entity at the last tick, or now.
type When = fn(&EntityImage) -> Option<Placed>;

const OLD: When = |entity| entity.old;
const NEW: When = |entity| entity.new;

pub(super) fn check(rules: &Rules, image: &Image) -> Result<(), String> {
    let require = |holds: bool, problem: &str| if holds { Ok(()) } else { Err(problem.to_owned()) };
    require(image.tick < 1 << 63, "its tick number is too large")?;
    require(
        image.unclaimed.iter().all(|unclaimed| (1..=image.tick).contains(&unclaimed.number)),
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

    let leash = Leash::new(&rules.grid, rules.view.cell_margin);
    let is_possible = |placed: Placed| {
        (placed.profile as usize) < image.profiles.len()
            && rules.grid.cell(placed.gid).is_some_and(|cell| leash.keeps(cell, placed.at))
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
    for (pairs, when) in [(&image.old_follows, OLD), (&image.follows, NEW), (&image.held, OLD)] {
        let exists = |place: u32| image.entities.get(place as usize).and_then(when).is_some();
        let is_possible = |&Pair { watcher, target }: &Pair| {
            watcher != target && exists(watcher) && exists(target)
        };
        require(
            pairs.is_sorted_by(|a, b| a < b) && pairs.iter().all(is_possible),
            "a pair of entities is impossible",
        )?;
    }
    // A held pair is one that could be seen: otherwise no tick would ever let go of it.
    let could_see = |pair: &Pair| {
        let [watcher, target] = [pair.watcher, pair.target].map(|place| {
            let placed = image.entities[place as usize].old.expect("checked above");
            (placed, image.profiles[placed.profile as usize])
        });
        let (seer, seen) = (watcher.1, target.1);
        let cells = |placed: Placed| rules.grid.cell(placed.gid).expect("checked above");
        let within = |distance: f32| {
            watcher.0.at.is_within(distance + rules.view.radius_margin, target.0.at)
        };
        let in_view = match seer.view {
            View::None => false,
            View::Cells(k) => {
                seer.limit.is_some() && cells(watcher.0).steps_to(cells(target.0)) <= k
            }
            View::Radius(radius) => within(radius),
        };
        let is_lit = matches!(seen.beacon, Some(Beacon::Within(distance)) if within(distance));
        let is_admitted =
            seer.space == seen.space && seer.sees & seen.layers != 0 && (in_view || is_lit);
        seer.watches() && (is_admitted || image.old_follows.binary_search(pair).is_ok())
    };
    require(
        image.held.iter().all(could_see),
        "a watcher remembers a target that it could not have seen",
    )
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
            let image = Image { tick: 2, unclaimed: vec![(&tick).into()], ..Image::default() };
            assert_eq!(check(&rules, &image).is_ok(), is_sound, "tick {number}");
        }
    }
}
