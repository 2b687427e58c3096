//! The paths for a cell's stayers.

use super::{Sweep, jumpers::news_on};
use crate::{
    EntityId,
    band::{
        atlas::BucketId,
        circle_views::Rover,
        ledger::Ledger,
        profile::{Profile, Shortcut},
        protocol::{Side, Slot},
        store::{Bucket, Spot},
        watcher::{Role, Watcher},
    },
    model::events::{Group, Lists},
    prefetch::prefetch_lines,
};
use std::{mem, ops::Range};

impl<'a> Sweep<'a> {
    #[inline(always)]
    pub(super) fn visit_stayers(&mut self, id: BucketId, bucket: &'a Bucket) {
        let (index, store) = (self.index, &self.index.store);
        let is_concerned = |&spot| self.beacons.concern(spot);
        let are_alike = !index.follows_anyone()
            && (self.beacons.unsteady.is_empty()
                || !store.spots[bucket.stayers()].iter().any(is_concerned));
        match index.shared_profile(bucket).map(|profile| (profile, profile.shortcut)) {
            Some((_, Shortcut::Skip)) => {}
            Some((profile, Shortcut::Cells)) if are_alike => {
                self.share(id, profile, &store.ids, bucket.stayers());
            }
            Some((profile, Shortcut::Circle)) if are_alike => {
                let (ids, spots) = (&store.ids[bucket.stayers()], &store.spots[bucket.stayers()]);
                let members = ids.iter().zip(spots).zip(bucket.stayers());
                self.rovers.extend(members.map(|((&id, &spot), member)| Rover {
                    id,
                    spot,
                    profile,
                    role: Role::Stayer,
                    place: member as u32,
                }));
            }
            _ => self.visit_each_stayer(id, bucket),
        }
    }

    #[inline(never)]
    fn visit_each_stayer(&mut self, id: BucketId, bucket: &'a Bucket) {
        let (index, store) = (self.index, &self.index.store);
        if index.follows_anyone() {
            for tag in &store.tags[bucket.stayers()] {
                prefetch_lines(index.followed_by(tag.slot), 0, 2);
            }
        }
        for member in bucket.stayers().filter(|&member| index.profile_at(member).watches) {
            let (profile, beacons) = (index.profile_at(member), &self.beacons);
            let follows = index.followed_by(store.tags[member].slot);
            let is_plain = follows
                .iter()
                .all(|followed| self.is_no_news(profile, store.spots[member], followed.slot))
                && (beacons.unsteady.is_empty() || !beacons.concern(store.spots[member]));
            match profile.shortcut {
                Shortcut::Cells if is_plain => self.scratch.sharers.push(member),
                Shortcut::Cells if follows.is_empty() => {
                    self.visit_with_beacons(id, &Watcher::stayer(index, bucket, member))
                }
                Shortcut::CellsWithMoves
                    if is_plain && !beacons.is_uneven && !profile.is_beacon =>
                {
                    self.scratch.sharers.push(member)
                }
                Shortcut::Circle if is_plain => {
                    let (id, spot, place) = (store.ids[member], store.spots[member], member as u32);
                    self.rovers.push(Rover { id, spot, profile, role: Role::Stayer, place });
                }
                _ => self.watchers.push(Watcher::stayer(index, bucket, member)),
            }
        }
        if !self.scratch.sharers.is_empty() {
            self.share_by_kind(id);
        }
    }

    /// The change of a stayer with a plain view of cells: its cell's news, and its own of beacons.
    fn visit_with_beacons(&mut self, bucket: BucketId, watcher: &Watcher) {
        if self.recorder.is_full() {
            return;
        }
        let books = &mut self.scratch.books;
        books.draft.clear();
        for side in [Side::Old, Side::New] {
            let list = news_on(side, &mut books.draft);
            self.cell_views.list_stayers(bucket, watcher.here.profile, side, list);
        }
        let mut ledger = Ledger::open(self.index, self.order, watcher, books);
        self.beacons.unsteady.iter().for_each(|beacon| ledger.note_beacon(beacon));
        ledger.close();
        self.recorder.work += 32;
        self.record(watcher);
    }

    /// Whether a stayer's short cut would say nothing of a target, which is right for one that it follows.
    #[inline]
    fn is_no_news(&self, profile: &Profile, watcher: Spot, target: Slot) -> bool {
        let crosses = |target: Spot| {
            let (old, new) =
                (watcher.was.distance_squared(target.was), watcher.at.distance_squared(target.at));
            [profile.view.inner, profile.view.outer].iter().any(|&rim| (old <= rim) != (new <= rim))
        };
        !self.scratch.passing.contains(target)
            && match profile.shortcut {
                Shortcut::Cells => true,
                Shortcut::Circle => !self.index.store.spot(target).is_some_and(crosses),
                _ => false,
            }
    }

    fn share_by_kind(&mut self, bucket: BucketId) {
        let index = self.index;
        let (mut sharers, mut ids) =
            (mem::take(&mut self.scratch.sharers), mem::take(&mut self.scratch.ids));
        let kind =
            |&member: &usize| (index.profile_at(member).lens, index.profile_at(member).wakes);
        sharers.sort_by_key(kind);
        for alike in sharers.chunk_by(|a, b| kind(a) == kind(b)) {
            let profile = index.profile_at(alike[0]);
            ids.clear();
            if profile.shortcut == Shortcut::CellsWithMoves {
                self.share_with_moves(bucket, profile, alike, &mut ids);
            } else {
                ids.extend(alike.iter().map(|&member| index.store.ids[member]));
                self.share(bucket, profile, &ids, 0..ids.len());
            }
        }
        sharers.clear();
        (self.scratch.sharers, self.scratch.ids) = (sharers, ids);
    }

    /// Stayers with the same view of whole cells have the same change, which is written once.
    #[inline(always)]
    fn share(
        &mut self,
        bucket: BucketId,
        profile: &Profile,
        ids: &[EntityId],
        watchers: Range<usize>,
    ) {
        let Self { cell_views, recorder, .. } = self;
        if !cell_views.may_have_news(bucket, profile) || watchers.is_empty() || recorder.is_full() {
            return;
        }
        let list = &mut recorder.report.events.ids;
        let start = list.len();
        cell_views.list_stayers(bucket, profile, Side::Old, list);
        let middle = list.len();
        cell_views.list_stayers(bucket, profile, Side::New, list);
        let lists = Lists::new(start, middle, list.len());
        recorder.work += 16 + lists.len() as u64;
        if lists.len() > 0 {
            recorder.add_group(Group::new(lists, watchers.len(), profile.wakes), ids, watchers);
        }
    }

    /// Their moves are the same too, but for each one's own. Those that would hear of themselves
    /// make a [sliding](Group::slides) group, and the rest a plain one.
    fn share_with_moves(
        &mut self,
        bucket: BucketId,
        profile: &Profile,
        members: &[usize],
        ids: &mut Vec<EntityId>,
    ) {
        let Self { index, cell_views, beacons, recorder, scratch, .. } = self;
        let (store, draft) = (&index.store, &mut scratch.books.draft);
        let sees_itself_move = |&&member: &&usize| {
            let spot = store.spots[member];
            spot.was != spot.at && profile.sees & index.profile_at(member).layers != 0
        };
        draft.clear();
        for &member in members.iter().filter(sees_itself_move) {
            draft.moved.push(store.ids[member], Some(store.spots[member].at));
        }
        let movers = draft.moved.ids.len();
        cell_views.draft_with_moves(bucket, profile, members, draft);
        for beacon in &beacons.unsteady {
            let (motion, body) = (beacon.motion(), index.body_on(beacon, Side::New));
            if motion.was != motion.at
                && body.is_some_and(|it| it.profile.layers & profile.sees != 0)
            {
                draft.moved.push(beacon.id, Some(motion.at));
            }
        }
        recorder.work += 32 + draft.len() as u64 / 2;

        ids.extend(members.iter().filter(|it| !sees_itself_move(it)).map(|&it| store.ids[it]));
        if !ids.is_empty() && draft.len() > 0 && !recorder.is_full() {
            let lists = recorder.report.events.write(draft);
            recorder.add_group(Group::new(lists, ids.len(), profile.wakes), ids, 0..ids.len());
        }
        if movers > 0 && draft.len() > 1 && !recorder.is_full() {
            draft.moved.ids.extend_from_within(..movers);
            draft.moved.positions.extend_from_within(..movers);
            let lists = recorder.report.events.write(draft);
            let group = Group { slides: true, ..Group::new(lists, movers, profile.wakes) };
            recorder.add_group(group, &draft.moved.ids, 0..movers);
        }
    }
}
