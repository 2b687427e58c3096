//! Views of whole cells, which need no positions: only jumps change them.

use super::{
    index::Index,
    passers::{Passer, Passers, key},
    profile::{Body, Profile},
    protocol::Side,
    watcher::Watcher,
};
use crate::{buffers::push_if, model::events::Draft};

/// The change of every stayer that stands where `watcher` does and sees as it does.
#[inline(always)]
pub(super) fn stayers_change(
    index: &Index,
    passers: &Passers,
    cursor: &mut usize,
    watcher: &Body,
    draft: &mut Draft,
) {
    let (grid, profile) = (&index.rules.grid, watcher.profile);
    let note = |passer: &Passer| {
        let is_news =
            (profile.sees & passer.here.layers != 0) & !watcher.admits_presence(&passer.there);
        push_if(&mut draft.left, passer.id, is_news & (passer.side == Side::Old));
        push_if(&mut draft.entered.ids, passer.id, is_news & (passer.side == Side::New));
    };
    match passers.noticed_at(key(grid, watcher.site()), cursor).filter(|_| profile.reach == 1) {
        Some(noticed) => noticed.for_each(note),
        None => passers.visit(grid, profile.space, &grid.around(watcher.cell, profile.reach), note),
    }
}

/// What a ghost or an arrival sees here and not on its other side.
pub(super) fn jumpers_half(index: &Index, passers: &Passers, watcher: &Watcher, draft: &mut Draft) {
    let (here, there, side) = (&watcher.here, watcher.there.as_ref(), watcher.role.side());
    let list = if side == Side::Old { &mut draft.left } else { &mut draft.entered.ids };
    let (grid, space) = (&index.rules.grid, here.profile.space);
    let area = grid.around(here.cell, here.profile.reach);
    passers.visit(grid, space, &area, |passer| {
        let is_seen = (passer.side == side)
            & (passer.slot != watcher.slot)
            & (here.profile.sees & passer.here.layers != 0);
        push_if(
            list,
            passer.id,
            is_seen & !there.is_some_and(|there| there.admits_presence(&passer.there)),
        );
    });
    // After a plain step, only the cells that the view has moved over can hold news.
    let area = match there.filter(|there| std::ptr::eq(there.profile, here.profile)) {
        Some(there) => area.beyond(&grid.around(there.cell, there.profile.reach)),
        None => area,
    };
    index.visit(
        space,
        &area,
        #[inline(always)]
        |bucket| {
            let (cell, ids) = (bucket.site.cell, &index.store.ids);
            let differs = |target: &Profile| {
                here.can_see(target)
                    && !target.is_beacon
                    && !there.is_some_and(|there| there.admits(cell, target))
            };
            match index.shared_profile(bucket) {
                Some(profile) if differs(profile) => list.extend_from_slice(&ids[bucket.stayers()]),
                Some(_) => {}
                None => list.extend(
                    bucket
                        .stayers()
                        .filter(|&member| differs(index.profile_at(member)))
                        .map(|member| ids[member]),
                ),
            }
        },
    );
}
