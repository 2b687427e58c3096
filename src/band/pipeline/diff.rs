//! The diff stage: from verdicts to leaves, enters and the new list.

use super::candidates::{Candidates, Verdict};
use crate::band::{
    bodies::{Bodies, Local},
    protocol::{ListEdit, ListEdits},
    scene::Draft,
};
use crate::collections::buffers::extend_snugly;

/// Takes the targets that are out from the list and from `found`, which stay in step, and appends
/// those gained to the list. Gives how many stayed.
#[inline(always)]
pub(super) fn apply(
    bodies: &Bodies,
    watcher: Local,
    seen: &mut Vec<Local>,
    found: &mut Candidates,
    draft: &mut Draft,
    edits: &mut ListEdits,
) -> usize {
    let Candidates { verdicts, distances, dues, gained, .. } = found;
    let lost = verdicts.iter().map(|&verdict| u32::from(verdict == Verdict::Out)).sum::<u32>();
    if lost == 0 && gained.is_empty() {
        return seen.len();
    }
    let mut end = verdicts.len();
    for _ in 0..lost {
        end =
            verdicts[..end].iter().rposition(|&it| it == Verdict::Out).expect("they were counted");
        distances.swap_remove(end);
        dues.swap_remove(end);
        edits.lost.push(end as u32);
        draft.left.push(seen.swap_remove(end));
    }
    let stayed = seen.len();
    draft.entered.extend_from_slice(gained);
    extend_snugly(seen, gained);

    edits.gained.extend(gained.iter().map(|&target| bodies[target].slot));
    edits.edits.push(ListEdit { watcher: bodies[watcher].slot, lost, gained: gained.len() as u32 });
    stayed
}
