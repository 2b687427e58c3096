//! The second half of the select stage: who comes in through scouts and families.

use super::{
    candidates::{Candidates, Watcher},
    test,
};
use crate::{
    band::{
        body::flag,
        entries::{Entries, Standing},
        lists::List,
        renumbering::Local,
    },
    collections::buffers::push_if,
    sight::kernel::LANES,
};
use fearless_simd::Simd;
use std::mem::take;

/// Those with a family that have come into sight or gone out of it.
#[inline(always)]
pub(super) fn note_relatives<S: Simd>(simd: S, list: &List, found: &mut Candidates) {
    let Candidates { measures, relatives, lost, .. } = found;
    let mut note = |place: usize| {
        let has_family = measures[place / LANES].flags[place % LANES] & flag::KIN != 0;
        push_if(relatives, list.entries[place].target(), has_family);
    };
    lost.iter().for_each(|&place| note(place as usize));
    list.entries.pick(simd, list.seen as usize, Entries::are_in_sight, note);
}

/// Admits what scouts offer, the ancestors of all that is in sight, and then their children.
/// In most ticks only the families of [`Candidates::relatives`] are looked at.
#[inline(always)]
pub(super) fn kin<S: Simd>(
    simd: S,
    watcher: &Watcher,
    queue: &mut Vec<Local>,
    list: &mut List,
    found: &mut Candidates,
) {
    let (scene, bodies) = (watcher.scene, watcher.scene.bodies);
    queue.clear();
    if watcher.doubts_all_families() {
        queue.push(watcher.local);
        (0..list.entries.len()).for_each(|place| reconsider(watcher, place, queue, list, found));
    } else {
        let mut members = take(&mut found.relatives);
        scene.families.widen(&mut members);
        for &member in &members {
            queue.extend((member == watcher.local).then_some(member));
            if let Some(place) = found.place_of(simd, bodies, list, member) {
                reconsider(watcher, place, queue, list, found);
            }
        }
        found.relatives = members;
    }

    let rosters = watcher.ties.iter().filter(|_| watcher.has_rosters).flat_map(|it| &it.rosters);
    let offered = rosters.flat_map(|group| scene.rosters[group].now.offered.iter());
    for target in offered.filter_map(|slot| bodies.find_present(slot)) {
        if watcher.is_in_audience(target) {
            admit(simd, watcher, target, queue, list, found);
        }
    }
    for index in 0..queue.len() {
        for ancestor in scene.families.lineage(queue[index]).skip(1) {
            admit(simd, watcher, ancestor, queue, list, found);
        }
    }
    while let Some(parent) = queue.pop() {
        for child in scene.families.children_of(parent) {
            if watcher.eye.sees_layers(bodies.layers()[child as usize])
                && watcher.is_in_audience(child)
            {
                admit(simd, watcher, child, queue, list, found);
            }
        }
    }
}

/// Puts a target in sight and in the queue, unless it is there or is hidden.
#[inline(always)]
fn admit<S: Simd>(
    simd: S,
    watcher: &Watcher,
    target: Local,
    queue: &mut Vec<Local>,
    list: &mut List,
    found: &mut Candidates,
) {
    let bodies = watcher.scene.bodies;
    let place = found.place_of(simd, bodies, list, target);
    let is_in = place.is_some_and(|place| list.entries[place].standing().is_in_sight());
    if is_in || target == watcher.local || watcher.is_hidden(target) {
        return;
    }
    let has_parent = watcher.scene.families.parent_of(target).is_some();
    let standing = if has_parent { Standing::Attached } else { Standing::Borrowed };
    match place {
        Some(place) => found.set(list, place, standing),
        None => _ = found.push(watcher, list, target, standing),
    }
    queue.push(target);
}

/// Takes back what a target's family has given it, or queues it if it is in sight by itself.
#[inline(always)]
fn reconsider(
    watcher: &Watcher,
    place: usize,
    queue: &mut Vec<Local>,
    list: &mut List,
    found: &mut Candidates,
) {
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
