//! Watchers with a plain radius view: no limit, follow, beacon or move to report. They are most of a
//! radius world, so they skip the ledger, and a whole cell's worth goes through the kernel at once.

use super::{
    held::{Held, Holder},
    index::Index,
    kernel::{self, Crossing, Eye, MOST_WATCHERS, Scope},
    margins::Margins,
    passers::{Passer, Passers},
    profile::Profile,
    protocol::{Half, Report, Side, Site, Slot},
    ribbon::{Outpost, Ribbon, Source},
    store::Spot,
    watcher::Role,
};
use crate::{
    EntityId, Position,
    bits::{Bits, ones},
    buffers::push_if,
    grid::Extent,
    model::events::{EventCounts, Group, Lists},
};
use fearless_simd::{Level, Simd, dispatch};
use std::array::from_fn;

/// For so few rovers, it pays to gather only around where they stand.
const FEW_ROVERS: usize = 4;

/// A watcher with a plain radius view.
#[derive(Clone, Copy)]
pub(super) struct Rover<'a> {
    pub id: EntityId,
    /// Nowhere at a tick at which it is not in the world.
    pub spot: Spot,
    pub profile: &'a Profile,
    pub role: Role,
    /// In the store's columns for a stayer, or else among the passers.
    pub place: u32,
}

impl<'a> Rover<'a> {
    #[inline]
    pub fn passer(passer: &Passer, place: usize, profile: &'a Profile) -> Self {
        let (id, role) = (passer.id, Role::of(passer.side));
        Self { id, spot: passer.spot(), profile, role, place: place as u32 }
    }

    #[inline(always)]
    fn eyes(&self) -> [Eye; 2] {
        let view = self.profile.view;
        [Eye { at: self.spot.was, view }, Eye { at: self.spot.at, view }]
    }

    /// An arrival's held list is made anew. With no margin before, all that are in it now cross.
    #[inline(always)]
    fn eyes_with_margin(&self) -> [Eye; 2] {
        let [mut old, new] = self.eyes();
        if self.role == Role::Arrival {
            old.view.outer = old.view.inner;
        }
        [old, new]
    }
}

/// An enter or a leave.
#[derive(Clone, Copy)]
struct Sighting {
    id: EntityId,
    /// Twice the rover's place, and one more for an enter.
    list: u32,
}

/// A rover and a target that the kernel has picked.
struct Pair {
    id: EntityId,
    /// By side: whether this is the cell in which its leave, or its enter, is to be found.
    finds: [bool; 2],
    /// Squared distances, or NaN where layers rule the pair out.
    old: f32,
    new: f32,
}

/// What a tick reads.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub index: &'a Index,
    pub passers: &'a Passers,
    pub level: Level,
}

/// Where its results go.
pub(super) struct Output<'a> {
    pub report: &'a mut Report,
    pub held: &'a mut Held,
    pub visited: &'a mut Bits,
}

/// Working memory that is kept from tick to tick.
#[derive(Default)]
pub(super) struct CircleViews {
    ribbon: Ribbon,
    crossings: Vec<Crossing>,
    margins: Margins,
    sightings: Sightings,
}

impl CircleViews {
    /// Forgets the last tick's targets, and gives back the memory that a burst took.
    pub fn begin_tick(&mut self) {
        const KEPT: usize = 1 << 18;
        if self.crossings.capacity().max(self.ribbon.lanes.columns.capacity()) > KEPT {
            *self = Self::default();
        }
        self.ribbon.forget();
    }

    /// Gathers all that some rovers of one cell can see.
    #[inline(never)]
    pub fn gather(&mut self, input: Input, site: Site, rovers: &[Rover]) -> Scope {
        let Input { index, passers, level } = input;
        let (mut lows, mut highs, mut extent) = ([f32::INFINITY; 4], [f32::NEG_INFINITY; 4], 0.0);
        for &Rover { spot: Spot { was, at }, role, profile, .. } in rovers {
            let mut spot = [was.x, was.y, at.x, at.y];
            match role {
                Role::Stayer => {}
                Role::Ghost => spot = [was.x, was.y, was.x, was.y],
                Role::Arrival => spot = [at.x, at.y, at.x, at.y],
            }
            lows = from_fn(|lane| if lows[lane] < spot[lane] { lows[lane] } else { spot[lane] });
            highs = from_fn(|lane| if highs[lane] > spot[lane] { highs[lane] } else { spot[lane] });
            extent = if extent > profile.view.extent { extent } else { profile.view.extent };
        }
        let corners = [lows, highs].map(|[a, b, c, d]| [Position::new(a, b), Position::new(c, d)]);
        let mut places = corners.into_iter().flatten().fold(Extent::EMPTY, Extent::including);
        let is_busy = rovers.len() > FEW_ROVERS;
        if is_busy {
            // A hair short of the cell's height, or a radius of one cell would always reach two.
            let grid = &index.rules.grid;
            let Extent { min, max } = grid.territory(site.cell, index.rules.view.cell_margin);
            let hair = grid.cell_height() / 4096.0;
            (places.min.y, places.max.y) =
                (places.min.y.min(min.y + hair), places.max.y.max(max.y - hair));
        }
        let outpost = Outpost { space: site.space, places, extent, is_busy };
        self.ribbon.cover(level, index, passers, outpost)
    }

    /// For at most [`MOST_WATCHERS`] of the rovers that `scope` was gathered for.
    #[inline(never)]
    pub fn sweep(
        &mut self,
        input: Input,
        site: Site,
        scope: &Scope,
        rovers: &[Rover],
        out: Output,
    ) {
        let (level, lanes, found) = (input.level, &self.ribbon.lanes.columns, &mut self.crossings);
        self.sightings.0.clear();
        out.report.events.prefetch_room();
        if input.index.rules.view.radius_margin > 0.0 {
            rovers.iter().for_each(|rover| input.index.held.prefetch(input.slot_of(rover)));
            out.held.prefetch_room();
            kernel::crossings::<_, true>(
                level,
                lanes,
                scope,
                rovers,
                Rover::eyes_with_margin,
                found,
            );
            dispatch!(level, simd => self.judge_with_margin(simd, input, site, rovers, out.held, out.visited));
        } else {
            kernel::crossings::<_, false>(level, lanes, scope, rovers, Rover::eyes, found);
            for &Crossing { watcher, lane } in &self.crossings {
                let rover = &rovers[watcher as usize];
                let (pair, view) =
                    (input.pair(rover, self.ribbon.source(lane)), rover.profile.view);
                self.sightings.note(watcher, &pair, pair.old <= view.inner, pair.new <= view.inner);
            }
        }
        self.sightings.write(input.passers, rovers, out.report);
    }

    /// The ledger's rule for margins, for pairs to which no other applies.
    #[inline(always)]
    fn judge_with_margin<S: Simd>(
        &mut self,
        simd: S,
        input: Input,
        site: Site,
        rovers: &[Rover],
        held: &mut Held,
        visited: &mut Bits,
    ) {
        let Self { ribbon, crossings, margins, sightings } = self;
        margins.load(simd, &input.index.held, rovers.iter().map(|rover| input.slot_of(rover)));
        for &Crossing { watcher, lane } in &*crossings {
            let (rover, source) = (&rovers[watcher as usize], ribbon.source(lane));
            let (pair, target, view) =
                (input.pair(rover, source), input.slot_at(source), rover.profile.view);
            let is_inside = pair.new <= view.inner;
            let is_in_margin = !is_inside & (pair.new <= view.outer);
            let was_held = margins.review(simd, watcher, target, is_in_margin);
            let saw = (pair.old <= view.inner) | was_held;
            let is_listed = was_held & (rover.role == Role::Stayer);
            margins.add_if(
                watcher,
                target,
                saw & is_in_margin & !is_listed & pair.finds[Side::New as usize],
            );
            sightings.note(watcher, &pair, saw, is_inside | saw & is_in_margin);
        }
        margins.close();
        for (watcher, rover) in rovers.iter().enumerate() {
            let slot = input.slot_of(rover);
            margins.store(simd, watcher, rover.role == Role::Stayer, held);
            held.finish(Holder::new(slot, site));
            visited.insert(slot);
        }
    }
}

#[derive(Default)]
struct Sightings(Vec<Sighting>);

impl Sightings {
    #[inline(always)]
    fn note(&mut self, watcher: u32, pair: &Pair, saw: bool, sees: bool) {
        let [finds_leave, finds_enter] = pair.finds;
        let sighting = Sighting { id: pair.id, list: 2 * watcher + u32::from(sees) };
        push_if(&mut self.0, sighting, saw & !sees & finds_leave | !saw & sees & finds_enter);
    }

    /// Sorts them into their rovers' lists by counting, which takes no branch on either.
    #[inline(always)]
    fn write(&self, passers: &Passers, rovers: &[Rover], report: &mut Report) {
        let Report { events, halves, counts, .. } = report;
        let (mut cursors, mut changed, mut enters) = ([0u32; 2 * MOST_WATCHERS], 0u32, 0);
        for &Sighting { list, .. } in &self.0 {
            cursors[list as usize % cursors.len()] += 1;
            changed |= 1 << (list / 2);
            enters += u64::from(list % 2);
        }
        counts.add(EventCounts { leaves: self.0.len() as u64 - enters, enters, moves: 0 });
        let mut end = events.ids.len();
        events.ids.resize(end + self.0.len() + changed.count_ones() as usize, 0);
        let ids = &mut events.ids[..];
        for watcher in ones(changed.into()).map(|watcher| watcher as usize) {
            let (rover, cursors) = (&rovers[watcher], &mut cursors[2 * watcher..][..2]);
            let (start, middle) = (end, end + cursors[0] as usize);
            end = middle + cursors[1] as usize;
            (cursors[0], cursors[1]) = (start as u32, middle as u32);
            let lists = Lists::new(start, middle, end);
            if rover.role == Role::Stayer {
                (ids[end], end) = (rover.id, end + 1);
                events.groups.push(Group::new(lists, 1, rover.profile.wakes));
            } else {
                let Passer { number, side, .. } = passers.all()[rover.place as usize];
                halves.push(Half { number, side, lists });
            }
        }
        for &Sighting { id, list } in &self.0 {
            let cursor = &mut cursors[list as usize % cursors.len()];
            ids[*cursor as usize] = id;
            *cursor += 1;
        }
        events.ids.truncate(end);
    }
}

impl Input<'_> {
    #[inline(always)]
    fn pair(self, rover: &Rover, source: Source) -> Pair {
        let (index, sees) = (self.index, rover.profile.sees);
        let (id, role, spot) = match source {
            Source::Stayer(member) => {
                let is_seen =
                    sees & index.common_layers != 0 || sees & index.profile_at(member).layers != 0;
                let spot = if is_seen { index.store.spots[member] } else { Spot::NOWHERE };
                (index.store.ids[member], Role::Stayer, spot)
            }
            Source::Passer(place) => {
                let passer = &self.passers.all()[place];
                let is_other = rover.role == Role::Stayer || passer.slot != self.slot_of(rover);
                let at = |side, at| {
                    let then = passer.on(side);
                    let is_seen = then.site.space == rover.profile.space && sees & then.layers != 0;
                    if is_other && is_seen { at } else { Position::NOWHERE }
                };
                let (was, at) = (at(Side::Old, passer.motion.was), at(Side::New, passer.motion.at));
                (passer.id, Role::of(passer.side), Spot { was, at })
            }
        };
        let old = rover.spot.was.distance_squared(spot.was);
        let finds = |side| rover.role.finds(side) & role.finds(side);
        Pair {
            id,
            finds: [finds(Side::Old), finds(Side::New)],
            old,
            new: rover.spot.at.distance_squared(spot.at),
        }
    }

    #[inline(always)]
    fn slot_at(self, source: Source) -> Slot {
        match source {
            Source::Stayer(member) => self.index.store.tags[member].slot,
            Source::Passer(place) => self.passers.all()[place].slot,
        }
    }

    #[inline(always)]
    pub fn slot_of(self, rover: &Rover) -> Slot {
        let place = rover.place as usize;
        self.slot_at(if rover.role == Role::Stayer {
            Source::Stayer(place)
        } else {
            Source::Passer(place)
        })
    }
}
