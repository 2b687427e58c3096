//! The test stage: which rule, if any, admits a target.

use super::candidates::{Candidates, Newcomer, Verdict, Watcher};
use crate::band::bodies::{Bodies, Body, Local};

/// Tests what the watcher saw against its view. A plain view's targets are not the list's business.
#[inline(always)]
pub(super) fn stored(bodies: &Bodies, watcher: &Watcher, seen: &[Local], found: &mut Candidates) {
    let (eye, marking, has_view) = (watcher.eye, watcher.marking, !watcher.profile.is_plain);
    let (bodies, len) = (bodies.all(), seen.len());
    let (verdicts, distances, dues) =
        (&mut found.verdicts[..len], &mut found.distances[..len], &mut found.dues[..len]);
    for place in 0..len {
        let body = &bodies[seen[place] as usize];
        let (spot, due) = (body.spot, body.due);
        let in_view = eye.has_in_view(&spot, true) & has_view;
        verdicts[place] = if in_view { Verdict::InView } else { Verdict::Out };
        (distances[place], dues[place]) = (eye.distance_squared(&spot), due);
        marking.set(body, place);
    }
    settle(watcher, &bodies[watcher.local as usize], found);
}

/// Admits a target that the watcher follows.
#[inline(always)]
pub(super) fn followed(bodies: &Bodies, watcher: &Watcher, target: Local, found: &mut Candidates) {
    admit_if(bodies, watcher, target, found, |_| true);
}

#[inline(always)]
pub(super) fn beacon(bodies: &Bodies, watcher: &Watcher, target: Local, found: &mut Candidates) {
    let body = &bodies[target];
    if let Some(beacon) = bodies.profile(body.profile).properties.beacon {
        admit_if(bodies, watcher, target, found, |saw| {
            watcher.eye.sees_beacon(&body.spot, beacon, saw)
        });
    }
}

/// Tests a target near the watcher against its view, unless it has been dealt with.
#[inline(always)]
pub(super) fn nearby(bodies: &Bodies, watcher: &Watcher, target: Local, found: &mut Candidates) {
    let (body, eye) = (&bodies[target], &watcher.eye);
    if watcher.marking.get(body).is_none() && eye.has_in_view(&body.spot, false) {
        let rank = eye.rank(eye.distance_squared(&body.spot), false);
        found.newcomers.push(Newcomer { local: target, rank });
    }
}

/// Makes a target certain if `rule` holds, given whether the watcher saw it.
#[inline(always)]
fn admit_if(
    bodies: &Bodies,
    watcher: &Watcher,
    target: Local,
    found: &mut Candidates,
    rule: impl FnOnce(bool) -> bool,
) {
    let body = &bodies[target];
    let place = watcher.marking.get(body);
    let is_open = place
        .is_none_or(|place| found.verdicts.get(place).is_some_and(|&it| it != Verdict::Certain));
    let is_listed = || !(watcher.profile.is_plain && watcher.eye.has_in_view(&body.spot, false));
    if is_open && rule(place.is_some()) && is_listed() {
        match place {
            Some(place) => found.verdicts[place] = Verdict::Certain,
            None => found.gained.push(target),
        }
        settle(watcher, body, found);
    }
}

/// Takes a target out of the view's hands.
#[inline(always)]
fn settle(Watcher { eye, marking, .. }: &Watcher, body: &Body, found: &mut Candidates) {
    if marking.get(body).is_none() {
        marking.set(body, found.verdicts.len());
    }
    if eye.can_see(&body.spot) {
        found.settled.push(eye.distance_squared(&body.spot));
    }
}
