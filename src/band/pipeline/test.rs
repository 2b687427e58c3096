//! The test stage: which rule, if any, admits a target.

use super::candidates::{Candidates, Watcher};
use crate::{
    band::{
        body::flag,
        cover::Bar,
        entries::{Entries, Standing},
        lists::List,
        renumbering::Local,
        scene::Draft,
    },
    collections::bits::ones,
    sight::kernel::{LANES, Mask},
};
use fearless_simd::prelude::*;

/// The rules for follows, groups, beacons and views. [`Standing::InView`] is subject
/// to the limit. `was_listed` says whether the target was in the list's part of its sight.
#[inline(never)]
pub(super) fn judge(watcher: &Watcher, target: Local, was_listed: bool) -> Standing {
    judge_knowing(watcher, target, was_listed, false)
}

/// With `has_only_walked`, the target is known to be one that the view may hold, and no tie does.
/// That spares most targets all but a look at their bodies.
#[inline(always)]
fn judge_knowing(
    watcher: &Watcher,
    target: Local,
    was_listed: bool,
    has_only_walked: bool,
) -> Standing {
    let (eye, bodies) = (&watcher.eye, watcher.scene.bodies);
    let body = &bodies[target];
    // The short cut has those in a plain view.
    let is_plain = eye.profile.is_plain;
    if !body.is_present()
        || target == watcher.local
        || is_plain && eye.has_in_view(&bodies.plain_spot(bodies.now(target)), false)
        || watcher.is_hidden(target)
    {
        return Standing::Gone;
    }
    let saw = was_listed || watcher.was_shown(body.slot);
    let standing = match watcher.rosters().any(|roster| roster.members.contains(body.slot)) {
        true => Standing::Gone,
        false => by_sight(watcher, target, saw, has_only_walked),
    };
    // New ties stir a watcher, and from then on its list or its plain view has their targets.
    let is_tied = watcher.has_certain
        && !has_only_walked
        && standing != Standing::Certain
        && (was_listed || watcher.is_stirred || is_plain)
        && watcher.ties.is_some_and(|ties| ties.certain.binary_search(&body.slot).is_ok());
    if is_tied { Standing::Certain } else { standing }
}

/// The rules for beacons and views.
#[inline(always)]
fn by_sight(watcher: &Watcher, target: Local, saw: bool, has_only_walked: bool) -> Standing {
    let (eye, bodies) = (&watcher.eye, watcher.scene.bodies);
    let (body, spot, mut is_in_range) = (&bodies[target], || bodies.spot(target), true);
    if body.has(flag::RULED) {
        if bodies.gates()[target as usize].has_parent() || !watcher.is_in_audience(target) {
            return Standing::Gone;
        }
        let properties = &bodies.profile_of(target).properties;
        if properties.beacon.is_some_and(|beacon| eye.sees_beacon(&spot(), beacon, saw)) {
            return Standing::Certain;
        }
        is_in_range = properties.range.is_none_or(|it| eye.is_within(it, body.point, saw));
    }
    if eye.profile.is_plain || !(has_only_walked || eye.may_have_in_view(&spot())) {
        Standing::Gone
    } else if eye.reaches(body.point, saw) & is_in_range {
        Standing::InView
    } else {
        Standing::Out
    }
}

/// Judges the entries that [`pick_doubtful`](super::measure::pick_doubtful) picked, or all of a stirred watcher's.
#[inline(never)]
pub(super) fn doubtful(watcher: &Watcher, list: &mut List, found: &mut Candidates) {
    let len = list.entries.len();
    for block in list.resting as usize..len.div_ceil(LANES) {
        let doubtful = if watcher.is_stirred { Mask::MAX } else { found.doubtful[block] };
        for place in ones(doubtful.into()).map(|lane| block * LANES + lane as usize) {
            let Some(&entry) = list.entries.get(place) else { break };
            let was_listed = place < list.seen as usize;
            let has_only_walked = entry.standing() == Standing::InView
                && !watcher.is_stirred
                && found.flags(place) & watcher.doubts == 0;
            let standing = match judge_knowing(watcher, entry.target(), was_listed, has_only_walked)
            {
                // It waits for `near`. Let in now, a far one would lower the bar for all.
                Standing::InView if !was_listed => Standing::Out,
                standing => standing,
            };
            let (flags, is_borrowed) = (found.flags(place), entry.standing() == Standing::Borrowed);
            let is_kin =
                flags & flag::KIN != 0 || is_borrowed || entry.standing() == Standing::Attached;
            let is_news = watcher.is_stirred || flags & flag::CHANGED != 0;
            // Only news can end what a family admits.
            if is_news
                || standing.is_in_sight()
                || !(is_borrowed || entry.standing() == Standing::Attached)
            {
                found.set(list, place, standing);
            }
            found.relatives.extend((is_kin && is_news).then_some(entry.target()));
        }
    }
}

/// Judges a target, unless the list has it.
#[inline(always)]
pub(super) fn stranger<S: Simd>(
    simd: S,
    watcher: &Watcher,
    target: Local,
    list: &mut List,
    found: &mut Candidates,
) {
    if found.place_of(simd, watcher.scene, list, target).is_none() {
        unlisted(watcher, target, list, found);
    }
}

#[inline(never)]
fn unlisted(watcher: &Watcher, target: Local, list: &mut List, found: &mut Candidates) {
    let standing = judge(watcher, target, false);
    if standing != Standing::Gone {
        found.push(watcher, list, target, standing);
    }
}

/// A plain view takes targets from its list, and gives them back, as they cross its edge.
#[inline(always)]
pub(super) fn crossers<S: Simd>(
    simd: S,
    watcher: &Watcher,
    view: &Draft,
    list: &mut List,
    found: &mut Candidates,
) {
    let bodies = watcher.scene.bodies;
    let is_listable = |&&target: &&Local| bodies.listable().contains(target);
    for &target in view.entered.iter().filter(is_listable) {
        if let Some(place) = found.place_of(simd, watcher.scene, list, target) {
            found.set(list, place, Standing::Gone);
        }
    }
    for &target in view.left.iter().filter(is_listable) {
        stranger(simd, watcher, target, list, found);
    }
}

/// Judges the entries that are out or borrowed, and near enough to beat the bar.
#[inline(always)]
pub(super) fn near<S: Simd>(
    simd: S,
    watcher: &Watcher,
    bar: Bar,
    list: &mut List,
    found: &mut Candidates,
) {
    let seen = list.seen as usize;
    rivals(simd, watcher, bar, Standing::Out, list, found, |place, target| {
        // One that it saw has been judged with its margin.
        (place >= seen).then(|| judge_knowing(watcher, target, false, true))
    });
    if list.borrowed > 0 {
        rivals(simd, watcher, bar, Standing::Borrowed, list, found, |_, target| {
            Some(judge(watcher, target, true)).filter(|standing| standing.is_in_sight())
        });
    }
}

/// Lets `judge` give a new standing to each entry of this one that may beat the bar.
#[inline(always)]
fn rivals<S: Simd>(
    simd: S,
    watcher: &Watcher,
    bar: Bar,
    standing: Standing,
    list: &mut List,
    found: &mut Candidates,
    judge: impl Fn(usize, Local) -> Option<Standing>,
) {
    let (head_start, first, nearest) = match standing.is_in_sight() {
        true => (watcher.eye.allowance(true), list.first_place(), found.nearest_borrowed),
        false => (watcher.head_start(), list.seen as usize, found.nearest),
    };
    let bound = |rank: f32| 1.0001 * (rank + head_start).powi(2) + f32::MIN_POSITIVE;
    let (of_equals, of_betters) = (bound(bar.rank), bound(watcher.eye.profile.radius));
    let has_betters = watcher.scene.order.views.top_priority > bar.priority;
    if nearest > if has_betters { of_betters } else { of_equals } {
        return;
    }
    for block in first / LANES..list.entries.len().div_ceil(LANES) {
        let (distances, flags) = found.measures[block].load(simd);
        let priorities = flags >> flag::PRIORITY_SHIFT;
        let beats = priorities.simd_eq(u32::from(bar.priority)) & distances.simd_le(of_equals)
            | priorities.simd_gt(u32::from(bar.priority)) & distances.simd_le(of_betters);
        let stands = Entries::new(simd, &list.entries.blocks()[block]).stand(standing);
        for place in ones((beats & stands).to_bitmask()).map(|lane| block * LANES + lane as usize) {
            if let Some(standing) = judge(place, list.entries[place].target()) {
                found.set(list, place, standing);
            }
        }
    }
}
