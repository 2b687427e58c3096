//! The diff stage: from standings to leaves, enters and the new list.

use crate::{
    band::{
        bodies::Bodies,
        lists::{List, Standing},
        protocol::{ListEdit, ListEdits},
        renumbering::Local,
        scene::Draft,
    },
    collections::buffers,
};

/// `lost` has the place of every target that was seen and is out of sight. Gives how many stayed,
/// which are then the first of the list.
#[inline(never)]
pub(super) fn apply(
    bodies: &Bodies,
    watcher: Local,
    list: &mut List,
    lost: &mut Vec<u32>,
    draft: &mut Draft,
    edits: &mut ListEdits,
) -> usize {
    let (entries, mut seen) = (&mut list.entries, list.seen as usize);
    lost.retain(|&place| !entries[place as usize].standing().is_in_sight());
    lost.sort_unstable_by(|a, b| b.cmp(a));
    lost.dedup();
    for &place in &*lost {
        seen -= 1;
        entries.swap(place as usize, seen);
        draft.left.push(entries[seen].target());
        edits.lost.push(place);
    }

    let (stayed, mut end) = (seen, seen);
    for place in stayed..entries.len() {
        let entry = entries[place];
        entries[end] = entry;
        if entry.standing().is_in_sight() {
            entries.swap(end, seen);
            draft.entered.push(entry.target());
            edits.gained.push(bodies[entry.target()].slot);
            seen += 1;
        }
        end += usize::from(entry.standing() != Standing::Gone);
    }
    entries.truncate(end);
    buffers::trim(entries);
    list.seen = seen as u32;
    let (lost, gained) = (lost.len() as u32, (seen - stayed) as u32);
    if lost + gained > 0 {
        edits.edits.push(ListEdit { watcher: bodies[watcher].slot, lost, gained });
    }
    stayed
}
