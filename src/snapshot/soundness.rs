//! Checks what a checksum can't: that an image is one that an engine could have written.
//!
//! The counts of wakers are taken on trust, as checking them is all the work of a tick. Wrong ones
//! spoil only `watched` and `unwatched`.

use crate::{
    collections::sorted,
    coordinator::image::{EntityImage, Image, Pair, Placed},
    geometry::CellMargins,
    model::{limits::MAX_CHAIN_LEN, rules::Rules},
    table::Tie,
};
use std::iter;

/// Picks an entity at the last tick, or now.
type When = fn(&EntityImage) -> Option<Placed>;

const OLD: When = |entity| entity.old;
const NEW: When = |entity| entity.new;

pub(super) fn require(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}

pub(super) fn rises<T: PartialOrd>(items: impl IntoIterator<Item = T>) -> bool {
    items.into_iter().is_sorted_by(|a, b| a < b)
}

pub(super) fn check(rules: &Rules, image: &Image) -> Result<(), String> {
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
        (placed.profile as usize) < image.profiles.len()
            && margins.keeps(placed.cell, placed.point.at)
            && placed.point.z.is_finite()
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
        require(rises(ids), "two entities have the same id")?;
    }
    check_ties(image, &image.old_ties, OLD)?;
    check_ties(image, &image.ties, NEW)?;
    let may_cut_short = image.suits_the_short_cut(rules) && !image.is_retuned;
    require(may_cut_short || !image.has_short_cut, "it leaves out who saw whom")?;
    check_sights(image)
}

fn placed(image: &Image, place: impl Into<u64>, when: When) -> Option<Placed> {
    image.entities.get(usize::try_from(place.into()).ok()?).and_then(when)
}

fn check_ties(
    image: &Image,
    ties: &[Vec<Pair<u64>>; Tie::ALL.len()],
    when: When,
) -> Result<(), String> {
    for (tie, pairs) in Tie::ALL.into_iter().zip(ties) {
        let is_possible = |&(place, key): &Pair<u64>| {
            placed(image, place, when).is_some()
                && (!tie.has_target()
                    || key != u64::from(place) && placed(image, key, when).is_some())
        };
        require(rises(pairs) && pairs.iter().all(is_possible), "a pair of entities is impossible")?;
    }
    let parents = &ties[Tie::Parent as usize];
    let parent_of = |&child: &u32| {
        Some(parents[parents.binary_search_by_key(&child, |it| it.0).ok()?].1 as u32)
    };
    let ends = |&(child, _): &Pair<u64>| {
        iter::successors(Some(child), parent_of).nth(MAX_CHAIN_LEN).is_none()
    };
    require(
        rises(parents.iter().map(|it| it.0)) && parents.iter().all(ends),
        "an attachment is impossible",
    )
}

fn check_sights(image: &Image) -> Result<(), String> {
    let Image { seen, rosters, debts, old_ties, .. } = image;
    let existed = |place: u32| placed(image, place, OLD).is_some();
    let is_possible =
        |&(watcher, target): &Pair| watcher != target && existed(watcher) && existed(target);
    require(rises(seen) && seen.iter().all(is_possible), "a pair of entities is impossible")?;
    // No tick would ever let go of such a pair.
    let had_view = |watcher: u32| {
        placed(image, watcher, OLD).is_some_and(|old| image.properties(old).watches())
    };
    require(
        seen.iter().all(|pair| had_view(pair.0)),
        "an entity without a view has seen something",
    )?;

    let are_sound = rosters.iter().all(|(_, roster)| roster.shown().all(existed));
    require(are_sound && rises(rosters.iter().map(|it| it.0)), "a group is impossible")?;

    let sees = &old_ties[Tie::Sees as usize];
    let saw = |watcher: u32, target: u32| {
        let groups = sees[sees.partition_point(|it| it.0 < watcher)..]
            .iter()
            .take_while(|it| it.0 == watcher);
        let mut shown =
            groups.filter_map(|(_, id)| rosters.binary_search_by_key(id, |it| it.0).ok());
        seen.binary_search(&(watcher, target)).is_ok()
            || shown.any(|it| rosters[it].1.shows(target))
    };
    let are_owed = debts.iter().all(|&(watcher, ref debts)| {
        let targets = sorted::set_of(debts.targets());
        had_view(watcher)
            && placed(image, watcher, OLD).is_some_and(|old| !image.properties(old).silent)
            && targets.len() == debts.enters.len() + debts.moves.len()
            && targets.iter().all(|&target| target != watcher && saw(watcher, target))
    });
    require(are_owed && rises(debts.iter().map(|it| it.0)), "an event that waits is impossible")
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
