//! The second half of the select stage: who comes in through scouts and families.

use super::{
    candidates::{Candidates, Watcher},
    test,
};
use crate::{
    band::{body::flag, entries::Standing, lists::List, renumbering::Local},
    collections::buffers::push_if,
};
use fearless_simd::Simd;
use std::mem::take;

/// One family while a watcher looks at it, with each parent before its children.
#[derive(Default)]
pub(super) struct Family(Vec<Member>);

#[derive(Clone, Copy)]
struct Member {
    local: Local,
    /// Its place in the family.
    parent: Option<usize>,
    /// Its place in the list.
    place: Option<usize>,
    /// It is in sight, or is the watcher.
    is_admitted: bool,
}

/// Those with a family that have come into sight or gone out of it.
#[inline(always)]
pub(super) fn note_relatives(list: &List, found: &mut Candidates) {
    let mut relatives = take(&mut found.relatives);
    found.flipped.for_each(0, list.entries.len(), |place| {
        push_if(&mut relatives, list.entries[place].target(), found.flags(place) & flag::KIN != 0);
    });
    found.relatives = relatives;
}

/// Admits what scouts offer, the ancestors of all that is in sight, and then their children. An entity
/// with no relatives is a family of one. In most ticks only those of [`Candidates::relatives`] are looked at.
#[inline(always)]
pub(super) fn kin<S: Simd>(
    simd: S,
    watcher: &Watcher,
    family: &mut Family,
    list: &mut List,
    found: &mut Candidates,
) {
    let mut roots = take(&mut found.relatives);
    if watcher.doubts_all_families() {
        list_all_relatives(watcher, list, found, &mut roots);
    }
    roots.iter_mut().for_each(|it| *it = watcher.scene.families.root_of(*it));
    roots.sort_unstable();
    roots.dedup();
    for &root in &roots {
        family.gather(simd, watcher, root, list, found);
        family.admit(watcher, list, found);
    }
    found.relatives = roots;
}

#[inline(never)]
fn list_all_relatives(watcher: &Watcher, list: &List, found: &Candidates, all: &mut Vec<Local>) {
    all.push(watcher.local);
    for (place, entry) in list.entries.iter().enumerate() {
        let is_relative =
            found.flags(place) & flag::KIN != 0 || !entry.standing().is_seen_unaided();
        push_if(all, entry.target(), is_relative & entry.standing().is_in_sight());
    }
    let offered = watcher.rosters().flat_map(|roster| roster.offered.iter());
    all.extend(offered.filter_map(|slot| watcher.scene.bodies.find_present(slot)));
}

impl Family {
    /// Takes in a root and all under it, of which those are admitted that need no relative for that.
    #[inline(always)]
    fn gather<S: Simd>(
        &mut self,
        simd: S,
        watcher: &Watcher,
        root: Local,
        list: &List,
        found: &mut Candidates,
    ) {
        let (Self(members), scene) = (self, watcher.scene);
        let member = |local, parent| Member { local, parent, place: None, is_admitted: false };
        members.clear();
        members.push(member(root, None));
        let mut done = 0;
        while let Some(Member { local, place, is_admitted, .. }) = members.get_mut(done) {
            *place = found.place_of(simd, scene, list, *local);
            *is_admitted = place.is_some_and(|it| list.entries[it].standing().is_seen_unaided())
                || *local == watcher.local
                || watcher.is_offered(*local);
            scene.families.children_of(*local).for_each(|it| members.push(member(it, Some(done))));
            done += 1;
        }
    }

    /// Gives each member the standing that the others earn it, or takes that back.
    #[inline(always)]
    fn admit(&mut self, watcher: &Watcher, list: &mut List, found: &mut Candidates) {
        let (Self(members), bodies) = (self, watcher.scene.bodies);
        for index in (0..members.len()).rev() {
            let Member { parent, is_admitted, .. } = members[index];
            parent.inspect(|&parent| members[parent].is_admitted |= is_admitted);
        }
        for index in 0..members.len() {
            let Member { local, parent, place, is_admitted } = members[index];
            let standing = place.map_or(Standing::Gone, |it| list.entries[it].standing());
            if standing.is_seen_unaided() || local == watcher.local {
                continue;
            }
            let comes_with_parent = || {
                parent.is_some_and(|it| members[it].is_admitted)
                    && watcher.eye.sees_layers(bodies.layers()[local as usize])
                    && watcher.is_in_audience(local)
            };
            let is_admitted = (is_admitted || comes_with_parent()) && !watcher.is_hidden(local);
            members[index].is_admitted = is_admitted;
            let standing = match standing {
                _ if is_admitted && parent.is_some() => Standing::Attached,
                _ if is_admitted => Standing::Borrowed,
                Standing::Attached => Standing::Gone,
                Standing::Borrowed => test::judge(watcher, local, true).min(Standing::Out),
                _ => continue,
            };
            match place {
                Some(place) => found.set(list, place, standing),
                None => found.push(watcher, list, local, standing),
            }
        }
    }
}
