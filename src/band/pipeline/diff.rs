//! The diff stage: from standings to leaves, enters and the new list.

use super::candidates::Candidates;
use crate::band::{
    bodies::Bodies,
    entries::Entries,
    lists::List,
    protocol::{ListEdit, ListEdits},
    renumbering::Local,
    scene::Draft,
};
use fearless_simd::Simd;

/// Gives how many stayed, which are then the first of the list.
#[inline(always)]
pub(super) fn apply<S: Simd>(
    simd: S,
    bodies: &Bodies,
    watcher: Local,
    list: &mut List,
    found: &mut Candidates,
    draft: &mut Draft,
    edits: &mut ListEdits,
) -> usize {
    let (entries, places, mut seen) = (&mut list.entries, &mut found.lost, list.seen as usize);
    places.retain(|&place| !entries[place as usize].standing().is_in_sight());
    places.sort_unstable_by(|a, b| b.cmp(a));
    places.dedup();
    let (lost, stayed) = (places.len() as u32, seen - places.len());
    for place in places.drain(..) {
        seen -= 1;
        entries.swap(place as usize, seen);
        draft.left.push(entries[seen].target());
        edits.lost.push(place);
    }

    entries.pick(simd, stayed, Entries::are_in_sight, |place| places.push(place as u32));
    for &place in &*places {
        let entry = entries[place as usize];
        entries.swap(place as usize, seen);
        draft.entered.push(entry.target());
        edits.gained.push(bodies[entry.target()].slot);
        seen += 1;
    }
    if found.has_gone {
        entries.drop_gone(seen);
    }
    entries.trim();
    list.seen = seen as u32;
    let gained = (seen - stayed) as u32;
    if lost + gained > 0 {
        edits.edits.push(ListEdit { watcher: bodies[watcher].slot, lost, gained });
    }
    stayed
}
