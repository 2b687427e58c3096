//! Checks that all that a band's findings point at exists. Whether they are true can't be checked
//! without doing the band's work.

use crate::{
    band::protocol::Summary,
    collections::Bits,
    index::Layout,
    model::events::{EventCounts, Span},
    snapshot::soundness::is_sound_terrain,
    world::{Edits, Loans, Pending, SightEdit, Slot, World},
};

/// No sum over all bands of counts below this overflows.
const MAX_COUNT: u64 = 1 << 48;

pub(super) fn exists(slot: Slot, world: &World) -> bool {
    world.now.slots().contains(&slot)
}

fn is_present(slot: Slot, world: &World) -> bool {
    exists(slot, world) && world.now.body(slot).is_present()
}

pub(super) fn are_possible_loans(loans: &Loans, world: &World) -> bool {
    loans.values().flat_map(|loans| loans.keys()).all(|&slot| is_present(slot, world))
}

pub(super) fn is_possible_summary(summary: &Summary, world: &World) -> bool {
    let EventCounts { leaves, enters, moves, jumps, touches, signals, cells_left, cells_entered } =
        summary.counts;
    let counts = [leaves, enters, moves, jumps, touches, signals, cells_left, cells_entered];
    counts.into_iter().chain([summary.held]).all(|count| count < MAX_COUNT)
        && summary.wakers.iter().all(|&(slot, _)| exists(slot, world))
}

/// Whether the tick in hand can be committed with one band's edits.
pub(super) fn are_possible_edits(edits: &Edits, world: &World) -> bool {
    let mut edited = Bits::default();
    let is_possible_edit = |edit: &SightEdit| {
        let numbers = |span: Span| edits.numbers.get(span.start as usize..span.end as usize);
        let [Some(dropped), Some(added), Some(flipped)] =
            [edit.dropped, edit.added, edit.flipped].map(numbers)
        else {
            return false;
        };
        if !exists(edit.watcher, world) || edited.contains(edit.watcher) {
            return false;
        }
        edited.insert(edit.watcher);
        let stored = world.past.sight(edit.watcher).stored.len();
        dropped.is_sorted_by(|a, b| a < b)
            && dropped.last().is_none_or(|&place| (place as usize) < stored)
            && added.iter().all(|&target| is_present(target, world))
            && flipped.iter().all(|&target| exists(target, world))
    };
    let is_possible_pending = |pending: &Pending| {
        pending.deferred.iter().all(|deferred| is_present(deferred.target, world))
            && pending.terrain.iter().all(|terrain| is_sound_terrain(world.rules(), terrain))
    };
    edits.sights.iter().all(is_possible_edit)
        && edits.growth.unsigned_abs() < MAX_COUNT
        && edits.pending.iter().all(|(watcher, pending)| {
            exists(*watcher, world) && pending.as_deref().is_none_or(is_possible_pending)
        })
        && edits.lingering.iter().all(|it| exists(it.watcher, world) && exists(it.target, world))
}

/// Whether possible edits change only the stored lists of a band's own watchers, so that they can't
/// clash with another band's.
pub(super) fn are_own_edits(edits: &Edits, world: &World, layout: &Layout, band: usize) -> bool {
    edits.sights.iter().all(|&SightEdit { watcher, .. }| {
        // A watcher that has left its id to another is dealt with by that one's band.
        let is_succeeded = !is_present(watcher, world) && world.has_successor(watcher);
        let successor = is_succeeded.then(|| world.find(world.now.id(watcher)).ok()).flatten();
        let body = world.latest_body(successor.unwrap_or(watcher));
        layout.owner(layout.key_of(body, &world.rules().grid)) == band
    })
}
