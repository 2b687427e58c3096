//! Beacons and the view, which the vector code tests a tile at a time. It leaves the few members that it
//! can't judge to the [`Watcher`](crate::sight::Watcher).

use super::{
    Visit,
    marks::{all_if, lanes_that},
};
use crate::{
    collections::ones,
    geometry::padded,
    index::{Distances, Heights, Lens, TileIndex},
    model::why::Because,
    world::{Flags, Lanes, Patch, Role, TileId},
};
use fearless_simd::Simd;

/// With more hides or linked rooms than this, a watcher judges each target by itself.
const FEW: usize = 32;

/// The members of one tile that the view admits.
#[derive(Clone, Copy)]
pub(super) struct Viewed {
    pub tile: TileId,
    /// The place of the tile's marks.
    pub marked: u32,
    pub lanes: Lanes,
    /// While the limit is being enforced, those of them that are about to be dropped.
    pub beyond: Lanes,
}

/// What the vector code needs to know of one watcher.
pub(super) struct Optics<'a> {
    pub lens: Lens<'a>,
    /// All lanes if it can't be the last word on any, and otherwise none.
    all_doubtful: Lanes,
    /// Likewise, if any target may have been shared, and so may have the margins though it isn't stored.
    all_maybe_shared: Lanes,
    /// Whether it reads the cells, and so stores only special targets.
    is_reader: bool,
    /// Whether a radius and layers are all that it has to heed.
    is_usual: bool,
}

impl<'a> Visit<'a> {
    /// Also measures how far the watcher is from each tile around it.
    #[inline(always)]
    pub(super) fn focus<S: Simd>(&mut self, simd: S) -> Optics<'a> {
        let (watcher, is) = (&self.watcher, self.watcher.properties);
        self.near.extents.measure(simd, watcher.point, watcher.measure(), &mut self.work.gaps);
        let doors = self.world.now.links.doors.get([is.space, is.room]);
        let linked_rooms = doors
            .map_or(Some(&[][..]), |doors| doors.as_slice().filter(|rooms| rooms.len() <= FEW));
        let margin = watcher.rules.view.height_margin;
        let lens = Lens {
            sees: is.sees,
            radius: watcher.radius,
            margin: watcher.margin,
            area: watcher.area.clone(),
            slab: is.height.map(|height| Heights { z: watcher.point.z, height, margin }),
            room: is.room,
            linked_rooms,
        };
        let all_doubtful =
            all_if(linked_rooms.is_none() | (watcher.has_hides() && !self.bar_the_hidden()));
        let all_maybe_shared = all_if(self.has_shares && self.may_have_shared_any());
        let is_usual = lens.area.is_none()
            & lens.slab.is_none()
            & (lens.room == 0)
            & (all_doubtful == 0)
            & !self.has_shares
            & !self.has_budget;
        Optics {
            lens,
            all_doubtful,
            all_maybe_shared,
            is_reader: self.flags.intersects(Flags::READS_CELLS),
            is_usual,
        }
    }

    /// Bars the watcher's hidden targets. Gives false, and bars none, if there are more than [`FEW`].
    #[inline(never)]
    fn bar_the_hidden(&mut self) -> bool {
        let Some(hides) = self.watcher.hides.filter(|hides| hides.len() <= FEW) else {
            return false;
        };
        for address in hides.iter().map(|hidden| self.world.now.body(hidden).address) {
            self.work.marks.around(address).barred |= address.bit();
        }
        true
    }

    /// Whether any target at all may have ceased to be shared. If not, only a parent or one that has changed can have.
    #[inline(never)]
    fn may_have_shared_any(&self) -> bool {
        let (old, new) = (&self.old_shares, &self.shares);
        old.view.is_some() && new.view.is_none()
            || !old.sources.is_empty() && (old.sources != new.sources || old.has_loans())
    }

    #[inline(always)]
    pub(super) fn admit_near_beacons<S: Simd>(&mut self, simd: S, optics: &Optics) {
        if !(self.near.has_beacons && self.watcher.properties.beacons) {
            return;
        }
        let reach = |beacon: f32, margin| padded(beacon + margin).powi(2);
        for (run, with_beacons) in self.work.gaps.runs().zip(&self.near.beacons) {
            let near =
                self.work.gaps.within(simd, run, reach(self.near.beacon, self.watcher.margin));
            for place in ones(near & with_beacons).map(|place| run + place) {
                let tile = self.near.tiles[place].tile;
                if self.work.gaps.get(place)
                    <= reach(self.indexes.get(tile).beacon, self.watcher.margin)
                {
                    self.admit_beacons_of(simd, optics, tile);
                }
            }
        }
    }

    #[inline(always)]
    fn admit_beacons_of<S: Simd>(&mut self, simd: S, optics: &Optics, tile: TileId) {
        let index = self.indexes.get(tile);
        let (marked, distances) = self.measure(simd, tile, index);
        self.mark_eventful(marked, index);
        let marks = &self.work.marks[marked];
        let maybe_shared = self.maybe_shared(index, optics) & !marks.saw;
        let mut lit = index.shining(simd, &optics.lens, &distances, marks.saw | maybe_shared)
            & marks.open()
            & !self.closed_lanes(simd, index)
            & self.others(tile);
        let doubtful =
            lit & (index.kinds.with_audience | maybe_shared | all_if(self.watcher.has_hides()));
        if doubtful != 0 {
            lit &= !self.rejected_one_by_one(marked, doubtful, Because::Beacon);
        }
        self.work.marks[marked].seen |= lit;
        self.sees_far |= lit != 0;
        self.note_relatives(Patch {
            tile,
            lanes: lit & (index.kinds.parents | index.kinds.children),
        });
    }

    #[inline(always)]
    pub(super) fn admit_view<S: Simd>(&mut self, simd: S, optics: &Optics) {
        let limit = self.limit();
        if limit == 0 || self.near.tiles.is_empty() {
            return;
        }
        if self.watcher.area.is_some() {
            self.near.extents.rule_out_beyond(
                simd,
                &self.watcher.view_region(),
                &mut self.work.gaps,
            );
        }
        let reach = padded(self.watcher.radius + self.near.size + self.watcher.margin).powi(2);
        let rest = match self.is_in_a_crowd(simd, reach) {
            true => self.search_crowd(simd, optics, reach),
            false => Some(reach),
        };
        if let Some(reach) = rest {
            for run in self.work.gaps.runs() {
                for place in ones(self.work.gaps.within(simd, run, reach)) {
                    self.judge(simd, optics, self.near.tiles[run + place].tile);
                }
            }
        }
        if self.viewed > limit {
            self.enforce_limit(simd);
        }
        if self.near.has_specials || self.near.size > 0.0 {
            self.note_far_targets();
        }
    }

    /// Admits all of a tile that the view holds, the limit aside.
    #[inline(always)]
    pub(super) fn judge<S: Simd>(&mut self, simd: S, optics: &Optics, tile: TileId) {
        let (index, is_reader) = (self.indexes.get(tile), optics.is_reader);
        if is_reader && index.kinds.specials == 0 {
            return;
        }
        let (marked, distances) = self.measure(simd, tile, index);
        let marks = &self.work.marks[marked];
        let mut lanes = marks.open() & self.others(tile);
        if optics.is_usual & index.is_usual {
            lanes &= index.in_radius(simd, &optics.lens, &distances, marks.saw);
        } else {
            let (kinds, maybe_shared) =
                (&index.kinds, self.maybe_shared(index, optics) & !marks.saw);
            lanes &= (kinds.specials | all_if(!is_reader))
                & !(kinds.children | self.closed_lanes(simd, index));
            lanes &= index.in_view(simd, &optics.lens, &distances, marks.saw | maybe_shared);
            let doubtful = lanes & (kinds.with_audience | maybe_shared | optics.all_doubtful);
            if doubtful != 0 {
                lanes &= !self.rejected_one_by_one(marked, doubtful, Because::View);
            }
            self.mark_eventful(marked, index);
        }
        self.work.marks[marked].seen |= lanes;
        self.viewed += lanes.count_ones() as usize;
        self.work.viewed.push(Viewed { tile, marked: marked as u32, lanes, beyond: 0 });
    }

    /// Marks the members of a tile that are due. Gives the place of its marks, and its distances.
    #[inline(always)]
    fn measure<S: Simd>(
        &mut self,
        simd: S,
        tile: TileId,
        index: &TileIndex,
    ) -> (usize, Distances<S>) {
        let distances = index.distances(simd, self.watcher.point, self.watcher.measure());
        let marked = self.work.marks.place(tile);
        let marks = &mut self.work.marks[marked];
        marks.is_measured = true;
        if self.hears_moves {
            marks.due = index.due(simd, &self.world.past.rings, &distances);
        }
        (marked, distances)
    }

    #[inline(always)]
    fn mark_eventful(&mut self, marked: usize, index: &TileIndex) {
        self.work.marks[marked].eventful |= index.events.signalled & all_if(self.hears)
            | index.events.changed & all_if(self.has_budget);
    }

    /// All lanes of a tile but the watcher's own.
    #[inline(always)]
    pub(super) fn others(&self, tile: TileId) -> Lanes {
        !(Lanes::from(tile == self.address.tile()) << self.address.lane())
    }

    /// The members that may have been shared at the last tick, and may depend on the view now.
    #[inline(always)]
    pub(super) fn maybe_shared(&self, index: &TileIndex, optics: &Optics) -> Lanes {
        match self.has_shares {
            false => 0,
            true => optics.all_maybe_shared | index.events.changed | index.kinds.parents,
        }
    }

    /// Judges some members one by one, and gives those that aren't admitted for `reason`.
    #[inline(never)]
    fn rejected_one_by_one(&mut self, marked: usize, doubtful: Lanes, reason: Because) -> Lanes {
        let (watcher, marks) = (&self.watcher, &mut self.work.marks[marked]);
        let occupants = &self.world.now.occupants[marks.tile as usize];
        if !self.old_shares.is_empty() {
            marks.saw |=
                lanes_that(doubtful & !marks.saw, |lane| self.old_shares.holds(occupants[lane]));
        }
        lanes_that(doubtful, |lane| {
            let (target, saw) = (occupants[lane], marks.saw >> lane & 1 != 0);
            match reason {
                Because::Beacon => {
                    !watcher.sees_beacon(target, saw) || watcher.hidden(target).is_some()
                }
                _ => watcher.verdict(target, watcher.distance_squared(target), saw) != reason,
            }
        })
    }

    /// The members of a tile in whose audiences the watcher surely isn't.
    #[inline(always)]
    fn closed_lanes<S: Simd>(&self, simd: S, index: &TileIndex) -> Lanes {
        if index.kinds.with_audience == 0 || !self.world.is_related(self.watcher.slot) {
            return index.kinds.with_audience;
        }
        let groups = self.world.now.links.groups(Role::Sees).get(self.watcher.slot);
        groups
            .map_or(Some(&[][..]), |it| it.as_slice())
            .map_or(0, |groups| index.closed_to(simd, groups))
    }

    /// Notes whether the view stores a target that may next be anywhere.
    #[inline(always)]
    fn note_far_targets(&mut self) {
        for &Viewed { tile, lanes, .. } in &self.work.viewed {
            let kinds = &self.indexes.get(tile).kinds;
            // The tile that a large body or a special target leaves is found only from nearby, if at all.
            self.sees_far |= lanes & (kinds.sized | all_if(self.shares.view.is_some())) != 0;
        }
    }

    /// Admits the broods of the parents in the view, and notes the other parents.
    #[inline(always)]
    pub(super) fn admit_broods<S: Simd>(&mut self, simd: S) {
        for place in 0..self.work.viewed.len() {
            let Viewed { tile, marked, lanes, .. } = self.work.viewed[place];
            let index = self.indexes.get(tile);
            let with_broods = lanes & index.kinds.with_broods & all_if(!self.watcher.has_hides());
            if with_broods != 0 {
                let allowed =
                    index.on_layers(simd, self.watcher.properties.sees) & self.others(tile);
                self.work.marks[marked as usize].seen |= index.broods(with_broods) & allowed;
            }
            self.note_relatives(Patch { tile, lanes: lanes & index.kinds.parents & !with_broods });
        }
    }

    #[inline(always)]
    fn note_relatives(&mut self, relatives: Patch) {
        if relatives.lanes != 0 {
            self.work.relatives.extend(self.world.now.members(relatives));
        }
    }
}
