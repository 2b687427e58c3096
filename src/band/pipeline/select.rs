//! The select stage: who makes the limit, and who comes in through scouts and families.

use super::{
    candidates::{Candidates, Watcher},
    test,
};
use crate::{
    band::{
        bodies::flag,
        cover::Bar,
        families::lineage,
        lists::{List, Standing},
        renumbering::Local,
    },
    collections::bits::ones,
    model::EntityId,
};
use std::cmp::Reverse;

pub(super) struct Contender {
    priority: Reverse<u8>,
    rank: f32,
    id: EntityId,
    place: u32,
}

/// No target that fails to beat this can enter. With a full view, it is about the last one in that.
#[inline(always)]
pub(super) fn bar(watcher: &Watcher, list: &List, found: &Candidates) -> Bar {
    let (eye, has_priorities) = (&watcher.eye, watcher.scene.order.views.top_priority > 0);
    let bar = |priority, rank: f32| Bar { priority, rank: rank.min(eye.profile.radius).max(0.0) };
    if list.in_view < watcher.limit {
        return bar(0, f32::INFINITY);
    }
    if !found.is_touched && !has_priorities {
        return bar(0, eye.rank(found.farthest, true));
    }
    // By priority and then distance. Distances are in the order of their bits.
    let last_of = |places: std::ops::Range<usize>, saw| {
        let key = |place| {
            let key = u64::from(!found.priority(place)) << 32
                | u64::from(found.distance(place).to_bits());
            (key + 1) * u64::from(list.entries[place].standing() == Standing::InView)
        };
        let key = places.map(key).max()?.checked_sub(1)?;
        Some(bar(!((key >> 32) as u8), eye.rank(f32::from_bits(key as u32), saw)))
    };
    let seen = list.seen as usize;
    let lasts = last_of(0..seen, true).into_iter().chain(last_of(seen..list.entries.len(), false));
    let last = lasts.max_by(|a, b| b.priority.cmp(&a.priority).then(a.rank.total_cmp(&b.rank)));
    last.unwrap_or(bar(u8::MAX, 0.0))
}

/// Puts those in view that don't make the limit out.
#[inline(never)]
pub(super) fn limit(
    watcher: &Watcher,
    contenders: &mut Vec<Contender>,
    list: &mut List,
    found: &mut Candidates,
) {
    let (eye, bodies, seen) = (&watcher.eye, watcher.scene.bodies, list.seen as usize);
    let excess = list.in_view.saturating_sub(watcher.limit) as usize;
    let is_in_view = |&place: &usize| list.entries[place].standing() == Standing::InView;
    let contender = |place: usize| {
        let body = &bodies[list.entries[place].target()];
        let rank = eye.rank(found.distance(place), place < seen || watcher.was_shown(body.slot));
        Contender {
            priority: Reverse(found.priority(place)),
            rank,
            id: body.id,
            place: place as u32,
        }
    };
    let order = |a: &Contender, b: &Contender| {
        a.priority.cmp(&b.priority).then(a.rank.total_cmp(&b.rank)).then(a.id.cmp(&b.id))
    };
    contenders.clear();
    contenders.extend((seen..list.entries.len()).filter(is_in_view).map(contender));

    // While those it saw would fit by themselves, any of them that beats every newcomer is safe.
    let best = contenders.iter().min_by(|a, b| order(a, b)).filter(|_| contenders.len() >= excess);
    let (priority, safe) = best.map_or((u8::MAX, 0.0), |best| {
        (best.priority.0, 0.999 * (best.rank + eye.allowance(true)).powi(2) - f32::MIN_POSITIVE)
    });
    for (block, measures) in found.measures[..seen.div_ceil(8)].iter().enumerate() {
        let lanes = measures.distances.iter().zip(&measures.flags).enumerate();
        let at_risk = lanes.fold(0, |mask, (lane, (&distance, &flags))| {
            let (its, priority) = (flags >> 24, u32::from(priority));
            mask | u32::from((its < priority) | (its == priority) & (distance >= safe)) << lane
        });
        let places = ones(at_risk.into()).map(|lane| 8 * block + lane as usize);
        contenders.extend(places.filter(|place| *place < seen && is_in_view(place)).map(contender));
    }

    let winners = contenders.len() - excess;
    contenders.select_nth_unstable_by(winners, order);
    for loser in &contenders[winners..] {
        found.set(list, loser.place as usize, Standing::Out);
    }
}

/// Admits what scouts offer, the ancestors of all that is in sight, and then their children.
#[inline(never)]
pub(super) fn kin(
    watcher: &Watcher,
    queue: &mut Vec<Local>,
    list: &mut List,
    found: &mut Candidates,
) {
    let (scene, bodies) = (watcher.scene, watcher.scene.bodies);
    queue.clear();
    queue.push(watcher.local);
    for place in 0..list.entries.len() {
        let entry = list.entries[place];
        match entry.standing() {
            Standing::Attached => found.set(list, place, Standing::Gone),
            Standing::Borrowed => {
                let standing = test::judge(watcher, entry.target(), true).min(Standing::Out);
                found.set(list, place, standing);
            }
            Standing::Certain | Standing::InView if found.flags(place) & flag::KIN != 0 => {
                queue.push(entry.target());
            }
            _ => {}
        }
    }

    let mut admit = |target: Local, queue: &mut Vec<Local>| {
        let place = found.place_of(bodies, list, target);
        let is_in = place.is_some_and(|place| list.entries[place].standing().is_in_sight());
        if is_in || target == watcher.local || watcher.is_hidden(target) {
            return;
        }
        let has_parent = bodies.detail(target).kin.parent.is_some();
        let standing = if has_parent { Standing::Attached } else { Standing::Borrowed };
        match place {
            Some(place) => found.set(list, place, standing),
            None => _ = found.push(watcher, list, target, standing),
        }
        queue.push(target);
    };
    let rosters = watcher.ties.iter().flat_map(|ties| &ties.rosters);
    let offered = rosters.flat_map(|group| &*scene.rosters[group].now.offered);
    let offered = offered.filter_map(|&slot| bodies.find_present(slot));
    offered.filter(|&it| watcher.is_in_audience(it)).for_each(|target| admit(target, queue));
    for index in 0..queue.len() {
        let ancestors = lineage(bodies, queue[index]).skip(1);
        ancestors.for_each(|ancestor| admit(ancestor, queue));
    }
    while let Some(parent) = queue.pop() {
        for child in scene.families.children_of(bodies, parent) {
            if watcher.eye.sees_layers(bodies.layers()[child as usize])
                && watcher.is_in_audience(child)
            {
                admit(child, queue);
            }
        }
    }
}
