//! One watcher, and what the stages know of the targets in its list.

use super::flips::Flips;
use crate::{
    band::{
        bodies::Bodies,
        body::flag,
        entries::{Entry, Standing},
        gate::Keys,
        lists::List,
        marks::{Marking, Marks},
        protocol::{Roster, Ties},
        renumbering::Local,
        scene::Scene,
    },
    collections::buffers,
    sight::{
        Eye,
        kernel::{LANES, Mask},
    },
    table::Slot,
};
use fearless_simd::{f32x8, prelude::*, u32x8};

/// A list is scanned for this many targets. For more, it is cheaper to mark its entries.
const MOST_SCANS: u32 = 10;

/// A watcher that has a view now.
pub(super) struct Watcher<'a> {
    pub scene: &'a Scene<'a>,
    pub local: Local,
    pub eye: Eye<'a>,
    pub ties: Option<&'a Ties>,
    pub limit: u32,
    /// The flags of a target that make its standing doubtful.
    pub doubts: u32,
    /// All its standings are doubtful.
    pub is_stirred: bool,
    /// These four spare most targets a look at `ties`.
    pub keys: Keys,
    pub has_certain: bool,
    pub has_rosters: bool,
    pub hides: bool,
}

impl Watcher<'_> {
    /// Whether a roster showed it a target at the last tick.
    #[inline(always)]
    pub fn was_shown(&self, target: Slot) -> bool {
        let groups = self.ties.filter(|_| self.has_rosters).map_or(&[][..], |it| &it.old_rosters);
        groups.iter().any(|group| self.scene.rosters[group].old.shows(target))
    }

    /// Whether any family may now stand otherwise with it, and not only those with news.
    #[inline(always)]
    pub fn doubts_all_families(&self) -> bool {
        self.is_stirred | self.has_rosters
    }

    /// False for most of the targets that its view could never hold.
    #[inline(always)]
    pub fn has_key_to(&self, target: Local) -> bool {
        self.keys.open(self.scene.bodies.gates()[target as usize])
    }

    /// How much better than its distance a target that isn't in its list may rank.
    #[inline(always)]
    pub fn head_start(&self) -> f32 {
        self.eye.allowance(self.has_rosters)
    }

    #[inline(always)]
    pub fn is_hidden(&self, target: Local) -> bool {
        let bodies = self.scene.bodies;
        self.ties.filter(|_| self.hides).is_some_and(|Ties { hidden, .. }| {
            self.scene
                .families
                .lineage(target)
                .any(|it| hidden.binary_search(&bodies[it].slot).is_ok())
        })
    }

    #[inline(always)]
    pub fn is_in_audience(&self, target: Local) -> bool {
        let sees_in = |group| self.ties.is_some_and(|it| it.sees_in.binary_search(&group).is_ok());
        let bodies = self.scene.bodies;
        !bodies.gates()[target as usize].has_audience()
            || bodies.profile_of(target).properties.audience.is_none_or(sees_in)
    }

    /// Whether it has a target from what scouts offer.
    #[inline(always)]
    pub fn is_offered(&self, target: Local) -> bool {
        let body = &self.scene.bodies[target];
        self.rosters().any(|roster| roster.offered.contains(body.slot))
            && body.is_present()
            && self.is_in_audience(target)
            && !self.is_hidden(target)
    }

    /// As they are now.
    #[inline(always)]
    pub fn rosters(&self) -> impl Iterator<Item = &Roster> {
        let groups = self.ties.filter(|_| self.has_rosters).map_or(&[][..], |it| &it.rosters);
        groups.iter().map(|group| &self.scene.rosters[group].now)
    }
}

/// Of eight entries. Distances are squared.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Measures {
    pub distances: [f32; LANES],
    pub flags: [u32; LANES],
}

impl Measures {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> (f32x8<S>, u32x8<S>) {
        (f32x8::load_array_ref(simd, &self.distances), u32x8::load_array_ref(simd, &self.flags))
    }
}

#[derive(Default)]
pub(super) struct Candidates {
    /// These two are in step with the list, and may be longer.
    pub measures: Vec<Measures>,
    /// Their standings may have changed.
    pub doubtful: Vec<Mask>,
    /// The flags of all entries together, as measured, and perhaps some more.
    pub any_flags: u32,
    /// The squared distances, as measured, of the farthest in view, the nearest that is out, and the
    /// nearest that is borrowed, if any is.
    pub farthest: f32,
    pub nearest: f32,
    pub nearest_borrowed: f32,
    /// Whether any standing has changed since then, any to [`Standing::Gone`], and any from [`Standing::Certain`].
    pub is_touched: bool,
    pub has_gone: bool,
    pub has_lost_certain: bool,
    /// Those that have a family, and have come into sight, gone out of it or changed.
    pub relatives: Vec<Local>,
    pub flipped: Flips,
    /// Made once the list has been searched a few times. Each target has its place.
    marking: Option<Marking>,
    searches: u32,
    pub marks: Marks,
}

impl Candidates {
    #[inline(always)]
    pub fn start(&mut self, entries: usize) {
        if self.doubtful.len() <= entries / LANES {
            self.grow(entries);
        }
        (self.is_touched, self.has_gone, self.has_lost_certain) = Default::default();
        (self.marking, self.searches) = (None, 0);
        self.relatives.clear();
    }

    #[cold]
    fn grow(&mut self, entries: usize) {
        buffers::entry(&mut self.measures, entries / LANES, Measures::default());
        buffers::entry(&mut self.doubtful, entries / LANES, 0);
        self.flipped.make_room(entries);
    }

    /// In step with [`List::blocks`].
    #[inline(always)]
    pub fn measures_of(&self, list: &List) -> &[Measures] {
        &self.measures[list.resting as usize..]
    }

    #[inline(always)]
    pub fn distance(&self, place: usize) -> f32 {
        self.measures[place / LANES].distances[place % LANES]
    }

    #[inline(always)]
    pub fn flags(&self, place: usize) -> u32 {
        self.measures[place / LANES].flags[place % LANES]
    }

    #[inline(always)]
    pub fn priority(&self, place: usize) -> u8 {
        flag::priority(self.flags(place))
    }

    #[inline(always)]
    pub fn note(&mut self, place: usize, distance: f32, flags: u32) {
        let measures = &mut self.measures[place / LANES];
        (measures.distances[place % LANES], measures.flags[place % LANES]) = (distance, flags);
    }

    #[inline(always)]
    pub fn set(&mut self, list: &mut List, place: usize, standing: Standing) {
        let entry = list.entries[place];
        if entry.standing() == standing {
            return;
        }
        list.entries[place] = Entry::new(entry.target(), standing);
        list.in_view += u32::from(standing == Standing::InView);
        list.in_view -= u32::from(entry.standing() == Standing::InView);
        list.borrowed += u32::from(standing == Standing::Borrowed);
        list.borrowed -= u32::from(entry.standing() == Standing::Borrowed);
        self.is_touched = true;
        self.has_gone |= standing == Standing::Gone;
        self.has_lost_certain |= entry.standing() == Standing::Certain;
        self.flipped.flip_if(place, standing.is_in_sight() != entry.standing().is_in_sight());
    }

    /// Appends a target that the list lacks.
    #[inline(always)]
    pub fn push(&mut self, watcher: &Watcher, list: &mut List, target: Local, standing: Standing) {
        let (body, place) = (&watcher.scene.bodies[target], list.entries.len());
        if self.doubtful.len() <= place / LANES {
            self.grow(place);
        }
        list.entries.append([Entry::new(target, Standing::Out)].into_iter());
        self.note(place, watcher.eye.distance_squared(body.point), body.flags);
        if let Some(marking) = self.marking {
            self.marks.extend(marking, place);
            marking.set(body, place);
        }
        self.set(list, place, standing);
    }

    /// Appends targets that the list lacks, as out.
    #[inline(always)]
    pub fn push_out(&mut self, watcher: &Watcher, list: &mut List, targets: &[Local]) {
        let (first, end) = (list.entries.len(), list.entries.len() + targets.len());
        if self.doubtful.len() <= end / LANES {
            self.grow(end);
        }
        list.entries.append(targets.iter().map(|&target| Entry::new(target, Standing::Out)));
        for (place, &target) in (first..).zip(targets) {
            let body = &watcher.scene.bodies[target];
            self.note(place, watcher.eye.distance_squared(body.point), body.flags);
        }
        self.marking = None;
    }

    #[inline(always)]
    pub fn place_of<S: Simd>(
        &mut self,
        simd: S,
        scene: &Scene,
        list: &List,
        target: Local,
    ) -> Option<usize> {
        self.searches += 1;
        if self.marking.is_none() && self.searches <= MOST_SCANS
            || list.may_rest(scene.landmarks, target)
        {
            return list.entries.place_of(simd, target);
        }
        let marking = self.marking.unwrap_or_else(|| self.mark(scene.bodies, list));
        marking.get(&scene.bodies[target])
    }

    /// All but those that rest.
    pub fn mark(&mut self, bodies: &Bodies, list: &List) -> Marking {
        let marking = self.marks.begin(bodies, list.entries.len());
        for (place, entry) in list.entries.iter().enumerate().skip(list.first_place()) {
            marking.set(&bodies[entry.target()], place);
        }
        *self.marking.insert(marking)
    }
}
