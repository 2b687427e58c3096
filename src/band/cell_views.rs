//! Views of whole cells, which need no positions: only jumps change them.

use super::{
    index::Index,
    profile::{Body, Profile},
    protocol::{Record, Side},
    watcher::Watcher,
};
use crate::{EntityId, model::events::Draft};

/// The change of every stayer that stands where `watcher` does and sees as it does.
#[inline]
pub(super) fn stayers_change(index: &Index, watcher: &Body, draft: &mut Draft) {
    let area = index.rules.grid.around(watcher.cell, watcher.profile.reach);
    index.visit(
        watcher.profile.space,
        &area,
        #[inline(always)]
        |bucket| {
            for jump in index.jumps(bucket, Side::Old) {
                if is_seen_only_on(Side::Old, index, watcher, Some(watcher), &jump.record) {
                    draft.left.push(jump.record.id);
                }
            }
            for jump in index.jumps(bucket, Side::New) {
                if is_seen_only_on(Side::New, index, watcher, Some(watcher), &jump.record) {
                    draft.entered.ids.push(jump.record.id);
                }
            }
        },
    );
}

/// What a ghost or an arrival sees here and not on its other side.
pub(super) fn jumpers_half(index: &Index, watcher: &Watcher, draft: &mut Draft) {
    let (here, there, side) = (&watcher.here, watcher.there.as_ref(), watcher.role.side());
    let list: &mut Vec<EntityId> =
        if side == Side::Old { &mut draft.left } else { &mut draft.entered.ids };
    let area = index.rules.grid.around(here.cell, here.profile.reach);
    index.visit(here.profile.space, &area, |bucket| {
        let cell = bucket.site.cell;
        let differs = |target: &Profile| {
            here.can_see(target)
                && !target.is_beacon
                && !there.is_some_and(|there| there.admits(cell, target))
        };
        let seen_from_both = there.is_some_and(|there| {
            std::ptr::eq(there.profile, here.profile)
                && there.cell.steps_to(cell) <= here.profile.reach
        });
        let ids = &index.store.ids;
        match index.shared_profile(bucket) {
            _ if seen_from_both => {}
            Some(profile) if differs(profile) => list.extend_from_slice(&ids[bucket.stayers()]),
            Some(_) => {}
            None => list.extend(
                bucket
                    .stayers()
                    .filter(|&member| differs(index.profile_at(member)))
                    .map(|member| ids[member]),
            ),
        }
        for record in index.jumps(bucket, side).map(|jump| &jump.record) {
            if record.slot != watcher.slot && is_seen_only_on(side, index, here, there, record) {
                list.push(record.id);
            }
        }
    });
}

/// For a target whose cell on `side` is in view of `here`.
#[inline(always)]
fn is_seen_only_on(
    side: Side,
    index: &Index,
    here: &Body,
    there: Option<&Body>,
    target: &Record,
) -> bool {
    let seen_there = there
        .zip(index.body_on(target, side.other()))
        .is_some_and(|(there, target)| there.admits(target.cell, target.profile));
    !seen_there
        && index.body_on(target, side).is_some_and(|target| here.can_see(target.profile))
        && !index.is_beacon(target)
}
