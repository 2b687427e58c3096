//! Views of whole cells. Only jumps change what they hold, so they need positions only for moves.

use super::{
    atlas::BucketId,
    index::Index,
    nine_grids::{ALL_NINE, NineGrids},
    passers::{Passer, Passers},
    profile::{Body, Profile},
    protocol::{Motion, Side},
    store::Bucket,
};
use crate::{
    EntityId, Position,
    buffers::{append_range, push_if},
    grid::{EVERY_ROW, Rows},
    model::events::Draft,
};

#[derive(Clone, Copy)]
pub(super) struct CellViews<'a> {
    pub index: &'a Index,
    pub passers: &'a Passers,
    pub nine_grids: &'a NineGrids,
}

impl CellViews<'_> {
    /// `false` if the bucket's stayers with this profile are known to have no change.
    #[inline(always)]
    pub fn may_have_news(self, bucket: BucketId, profile: &Profile) -> bool {
        !self.knows_nine_grid(profile) || self.nine_grids.has_notices(bucket)
    }

    #[inline(always)]
    fn knows_nine_grid(self, profile: &Profile) -> bool {
        profile.reach == 1 && self.nine_grids.is_ready()
    }

    /// Lists the leaves or the enters of every stayer of `bucket` that sees as `profile` does.
    #[inline(always)]
    pub fn list_stayers(
        self,
        bucket: BucketId,
        profile: &Profile,
        side: Side,
        list: &mut Vec<EntityId>,
    ) {
        match self.knows_nine_grid(profile) {
            true => self.nine_grids.list_news(bucket, profile.sees, side, list),
            false => self.look_around(bucket, profile, side, list),
        }
    }

    #[inline(never)]
    fn look_around(
        self,
        bucket: BucketId,
        profile: &Profile,
        side: Side,
        list: &mut Vec<EntityId>,
    ) {
        let Self { index, passers, .. } = self;
        let cell = index.store.bucket(bucket).site.cell;
        let watcher = Body { at: Position::NOWHERE, cell, profile };
        let area = index.rules.grid.around(cell, profile.reach);
        index.store.atlas.visit(profile.space, &area, |bucket| {
            for target in passers.on(bucket, side) {
                push_if(list, target.id, is_news(profile, Some(&watcher), target));
            }
        });
    }

    /// Drafts the change of the stayers of `bucket` that see as `profile` does, with moves and
    /// positions. It leaves out beacons, and the moves of `members`, which are in rising order.
    pub fn draft_with_moves(
        self,
        bucket: BucketId,
        profile: &Profile,
        members: &[usize],
        draft: &mut Draft,
    ) {
        let Self { index, passers, .. } = self;
        let (store, cell) = (&index.store, index.store.bucket(bucket).site.cell);
        let watcher = Body { at: Position::NOWHERE, cell, profile };
        let is_seen = |target: &Profile| (profile.sees & target.layers != 0) & !target.is_beacon;
        store.atlas.visit(profile.space, &index.rules.grid.around(cell, profile.reach), |near| {
            let stayers = store.bucket(near).stayers();
            let sees_all =
                near != bucket && index.shared_profile(store.bucket(near)).is_some_and(is_seen);
            let is_told = |member| {
                is_seen(index.profile_at(member))
                    && (near != bucket || members.binary_search(&member).is_err())
            };
            let targets = store.ids[stayers.clone()].iter().zip(&store.spots[stayers.clone()]);
            for (member, (&id, spot)) in stayers.zip(targets) {
                if spot.was != spot.at && (sees_all || is_told(member)) {
                    draft.moved.push(id, Some(spot.at));
                }
            }
            for target in passers.at(near).iter().filter(|it| profile.sees & it.here.layers != 0) {
                let Motion { was, at, .. } = target.motion;
                match (target.side, watcher.admits_presence(&target.there)) {
                    (Side::Old, false) => draft.left.push(target.id),
                    (Side::New, false) => draft.entered.push(target.id, Some(at)),
                    (Side::New, true) if was != at => draft.moved.push(target.id, Some(at)),
                    _ => {}
                }
            }
        });
    }

    /// Lists what the passer at `place` sees in its cell, with the profile `here`, and doesn't see
    /// as it is `there`.
    #[inline(always)]
    pub fn list_half(
        self,
        place: usize,
        here: &Profile,
        there: Option<Body>,
        list: &mut Vec<EntityId>,
    ) {
        let Self { index, passers, nine_grids } = self;
        let watcher = &passers.all()[place];
        if is_plain(here, there) && self.knows_nine_grid(here) {
            let nine_grid = nine_grids.of_passer(place);
            nine_grids.prefetch_after(place, &index.store);
            for bucket in nine_grid.each(if there.is_some() { nine_grid.fresh } else { ALL_NINE }) {
                self.list_seen(index.store.bucket(bucket), here, None, list);
            }
            let passed = nine_grid.cells(|bucket| passers.any_on(bucket, watcher.side));
            for bucket in nine_grid.each(passed) {
                self.list_passers(bucket, watcher, here, there.as_ref(), list);
            }
        } else {
            self.list_half_in(&EVERY_ROW, watcher, here, there, list);
        }
    }

    /// [`Self::list_half`] for any view, and for the targets in `rows`.
    #[inline(never)]
    pub fn list_half_in(
        self,
        rows: &Rows,
        watcher: &Passer,
        here: &Profile,
        there: Option<Body>,
        list: &mut Vec<EntityId>,
    ) {
        let (index, grid) = (self.index, &self.index.rules.grid);
        let area = grid.around(watcher.here.site.cell, here.reach);
        index.store.atlas.visit(here.space, &area.clone().within_rows(rows), |bucket| {
            self.list_passers(bucket, watcher, here, there.as_ref(), list)
        });
        let area = match there.filter(|_| is_plain(here, there)) {
            Some(there) => area.beyond(&grid.around(there.cell, here.reach)),
            None => area,
        };
        index.visit(here.space, &area.within_rows(rows), |bucket| {
            self.list_seen(bucket, here, there, list)
        });
    }

    /// Lists the passers of a bucket in view that `watcher` sees `here` and not `there`.
    #[inline(always)]
    fn list_passers(
        self,
        bucket: BucketId,
        watcher: &Passer,
        here: &Profile,
        there: Option<&Body>,
        list: &mut Vec<EntityId>,
    ) {
        for target in self.passers.on(bucket, watcher.side) {
            if is_news(here, there, target) & (target.slot != watcher.slot) {
                list.push(target.id);
            }
        }
    }

    /// Lists the stayers of a bucket in view that are seen `here` and not `there`.
    #[inline(always)]
    fn list_seen(
        self,
        bucket: &Bucket,
        here: &Profile,
        there: Option<Body>,
        list: &mut Vec<EntityId>,
    ) {
        let (index, ids) = (self.index, &self.index.store.ids);
        let is_news = |target: &Profile| {
            (here.sees & target.layers != 0)
                & !target.is_beacon
                & !there.is_some_and(|there| there.admits(bucket.site.cell, target))
        };
        match index.shared_profile(bucket) {
            Some(profile) if is_news(profile) => append_range(list, ids, bucket.stayers()),
            Some(_) => {}
            None => {
                for member in bucket.stayers() {
                    push_if(list, ids[member], is_news(index.profile_at(member)));
                }
            }
        }
    }
}

/// Whether a watcher has kept its profile. Then only the cells that its view has moved over hold
/// stayers that are news.
#[inline(always)]
fn is_plain(here: &Profile, there: Option<Body>) -> bool {
    there.is_none_or(|there| std::ptr::eq(there.profile, here))
}

/// For a target in the view's cells on its own side.
#[inline(always)]
fn is_news(here: &Profile, there: Option<&Body>, target: &Passer) -> bool {
    (here.sees & target.here.layers != 0)
        & !there.is_some_and(|there| there.admits_presence(&target.there))
}
