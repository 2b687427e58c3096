//! The diff stage: from standings to leaves, enters and the new list.

use super::candidates::Candidates;
use crate::band::{
    bodies::Bodies,
    lists::List,
    protocol::{ListEdit, ListEdits},
    renumbering::Local,
    scene::Draft,
};

/// Gives how many stayed, which are then the first of the list. `places` is working memory.
#[inline(always)]
pub(super) fn apply(
    bodies: &Bodies,
    watcher: Local,
    list: &mut List,
    found: &mut Candidates,
    places: &mut Vec<u32>,
    draft: &mut Draft,
    edits: &mut ListEdits,
) -> usize {
    let (mut seen, entries) = (list.seen as usize, &mut list.entries);
    found.flipped.drain_into(entries.len(), places);
    let (lost, gained) = places.split_at(places.iter().filter(|&&it| it < seen as u32).count());
    for &place in lost.iter().rev() {
        seen -= 1;
        entries.swap(place as usize, seen);
        draft.left.push(entries[seen].target());
        edits.lost.push(place);
    }
    let stayed = seen;
    for &place in gained {
        let entry = entries[place as usize];
        entries.swap(place as usize, seen);
        draft.entered.push(entry.target());
        edits.gained.push(bodies[entry.target()].slot);
        seen += 1;
    }
    if found.has_gone {
        entries.drop_gone(seen);
    }
    list.seen = seen as u32;
    let (lost, gained) = (lost.len() as u32, gained.len() as u32);
    if lost + gained > 0 {
        edits.edits.push(ListEdit { watcher: bodies[watcher].slot, lost, gained });
    }
    stayed
}
