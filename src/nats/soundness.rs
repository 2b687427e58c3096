//! Checks that all that a band's findings point at exists. Whether they are true can't be checked
//! without doing the band's work.

use crate::{
    band::protocol::Summary,
    collections::{Set, ones},
    index::Layout,
    model::events::{EventCounts, Span},
    snapshot::soundness::is_sound_terrain,
    world::{Address, Edits, Loans, Patch, PatchEdit, PendingEdit, SightEdit, Slot, World},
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

/// Whether some lanes of a tile hold entities that are there now.
fn are_present(Patch { tile, lanes }: Patch, world: &World) -> bool {
    let seats = world.now.occupants.get(tile as usize);
    seats.is_some_and(|seats| ones(lanes).all(|lane| is_present(seats[lane], world)))
}

fn is_occupied(address: Address, world: &World) -> bool {
    are_present(Patch { tile: address.tile(), lanes: address.bit() }, world)
}

/// Whether the tick in hand can be committed with one band's edits.
pub(super) fn are_possible_edits(edits: &Edits, world: &World) -> bool {
    let (mut edited, mut tiles) = (Set::default(), Set::default());
    let is_within = |span: Span, len| span.start <= span.end && span.end as usize <= len;
    let is_possible_edit = |&SightEdit { watcher, patches, flipped }: &SightEdit| {
        let fits =
            is_within(patches, edits.patches.len()) && is_within(flipped, edits.flipped.len());
        if !(fits && is_occupied(watcher, world) && edited.insert(watcher)) {
            return false;
        }
        let stored = &world.past.sight(world.now.member(watcher)).stored;
        tiles.clear();
        patches.of(&edits.patches).iter().all(|&PatchEdit { tile, dropped, added }| {
            let place = stored.binary_search_by_key(&tile, |patch| patch.tile);
            dropped & !place.map_or(0, |place| stored[place].lanes) == 0
                && dropped | added != 0
                && are_present(Patch { tile, lanes: added }, world)
                && tiles.insert(tile)
        })
    };
    let is_possible_pending = |edit: &PendingEdit| {
        is_occupied(edit.watcher, world)
            && is_within(edit.deferred, edits.deferred.len())
            && edit.terrain.iter().all(|terrain| is_sound_terrain(world.rules(), terrain))
    };
    edits.sights.iter().all(is_possible_edit)
        && edits.growth.unsigned_abs() < MAX_COUNT
        && edits.flipped.iter().all(|&target| exists(target, world))
        && edits.attentions.iter().all(|&(watcher, _)| is_occupied(watcher, world))
        && edits.pending.iter().all(is_possible_pending)
        && edits.deferred.iter().all(|deferred| is_occupied(deferred.target, world))
        && edits.lingering.iter().all(|it| exists(it.watcher, world) && exists(it.target, world))
}

/// Whether possible edits change only the sights of a band's own watchers, so that they can't clash with
/// another band's.
pub(super) fn are_own_edits(edits: &Edits, world: &World, layout: &Layout, band: usize) -> bool {
    let owner =
        |edit: &SightEdit| layout.owner(layout.key_of(world, world.now.member(edit.watcher)));
    edits.sights.iter().all(|edit| owner(edit) == band)
}
