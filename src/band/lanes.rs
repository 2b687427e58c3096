//! Gathers the targets around a group of watchers for the kernel.

use super::{
    beacons::Cover,
    columns::{Gathered, WIDTH},
    index::Index,
    kernel::{self, Eye, Pick},
    ledger::{Ledger, Target},
    mask::Mask,
    passers::{Passer, Passers},
    profile::{Body, Profile, Shortcut},
    protocol::{COMMON_REACH, Halves, Motion, Side},
    steady::{Look, Steady},
    store::{Bucket, Spot},
    watcher::{Role, Watcher},
};
use crate::{
    Position,
    grid::{Area, Cell, Extent, Rows},
};
use fearless_simd::Level;

/// Which stayers can be news to a group.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stayers {
    None,
    Moving,
    All,
}

#[derive(Default)]
pub(super) struct Lanes {
    /// A source is a place in the store's columns, or `JUMPER` and a place in `jumpers`.
    gathered: Gathered,
    jumpers: Vec<Target>,
    picked: Mask,
    steady: Steady,
    /// Whether `steady` knows the gathered targets.
    is_enrolled: bool,
    /// Whether they are for one radius view alone, which sees too few of them to be worth enrolling all.
    is_for_one_circle: bool,
}

const JUMPER: u32 = 1 << 31;

/// For so few watchers, the kernel dismisses a target faster than sifting does.
const FEW_WATCHERS: usize = 4;

/// What a group can see. `old` and `new` are the watcher that stands for it.
struct Lens<'a> {
    old: Body<'a>,
    new: Body<'a>,
    /// Where a target has to be, at one tick or the other, for any of the group to see it.
    within: Extent,
    stayers: Stayers,
    /// The cells whose stayers are mostly `within`, so that sifting them isn't worth it.
    unsifted: Area,
    /// Whether no stayer at all is ruled out by its profile or its cell.
    admits_all: bool,
    /// Whether it is one far circle, to which a stayer is news only by crossing it.
    is_ring: bool,
}

impl<'a> Lens<'a> {
    #[inline(always)]
    fn new(index: &Index, group: &[Watcher<'a>]) -> Self {
        let (mut places, mut farthest, mut stayers) = (Extent::EMPTY, 0f32, Stayers::None);
        for watcher in group {
            places = places.including(watcher.here.at);
            if let (Role::Stayer, Some(there)) = (watcher.role, watcher.there) {
                places = places.including(there.at);
            }
            if watcher.here.profile.view.extent > farthest {
                farthest = watcher.here.profile.view.extent;
            }
            if stayers != Stayers::All {
                stayers = stayers.max(stayers_for(watcher, index));
            }
        }
        let [old, new] =
            [Side::Old, Side::New].map(|side| *group[0].on(side).unwrap_or(&group[0].here));
        let (grid, within) = (&index.rules.grid, places.grown(farthest));
        let unsifted =
            if group.len() <= FEW_WATCHERS { grid.whole() } else { grid.centred_in(within) };
        let admits_all = group[0].kin.is_some()
            && new.profile.sees & index.common_layers != 0
            && index.beacons.is_empty();
        let is_ring =
            matches!(group, [Watcher { kin: Some(_), there: Some(_), halves: Halves::Net, .. }])
                && new.profile.reach > COMMON_REACH
                && [old, new].iter().all(|body| body.profile.shortcut == Shortcut::Circle);
        Self { old, new, within, stayers, unsifted, admits_all, is_ring }
    }

    /// Whether a ring has all of a cell inside it at both ticks, or all outside.
    #[inline(always)]
    fn is_settled(&self, index: &Index, cell: Cell) -> bool {
        self.is_ring && {
            let territory = index.rules.grid.territory(cell, index.rules.view.cell_margin);
            let cover = |body: &Body| Cover::of(&territory, body.at, &body.profile.view);
            cover(&self.old) != Cover::Part && cover(&self.old) == cover(&self.new)
        }
    }

    /// Blanks the sides on which a target in `cell` is ruled out.
    #[inline(always)]
    fn filter(&self, cell: Cell, target: &Profile, spot: Spot) -> Option<Spot> {
        let (old, new) = (self.old.admits(cell, target), self.new.admits(cell, target));
        let keep = |so, at| if so { at } else { Position::NOWHERE };
        ((old | new) & !target.is_beacon)
            .then(|| Spot { was: keep(old, spot.was), at: keep(new, spot.at) })
    }
}

impl Lanes {
    pub fn len(&self) -> usize {
        self.gathered.len
    }

    /// Gathers from `rows`. `group` shares a cell and its `kin`. Between ticks there are no `passers`,
    /// and only ghosts count.
    pub fn gather(
        &mut self,
        index: &Index,
        passers: Option<&Passers>,
        group: &[Watcher],
        rows: &Rows,
    ) {
        let (rules, first, lens) = (&index.rules, &group[0], Lens::new(index, group));
        let area = match first.here.profile.cells {
            Some(cells) => rules.grid.around(first.here.cell, cells),
            None => rules.grid.covering(lens.within, rules.view.cell_margin),
        };
        self.gathered.len = 0;
        self.jumpers.clear();
        self.is_enrolled = false;
        self.is_for_one_circle = group.len() == 1 && first.here.profile.cells.is_none();
        let space = first.here.profile.space;
        index.store.atlas.visit(space, &area.within_rows(rows), |id| {
            let bucket = index.store.bucket(id);
            if lens.stayers != Stayers::None && !lens.is_settled(index, bucket.site.cell) {
                self.gather_stayers(index, bucket, &lens);
            }
            match passers {
                Some(passers) => passers.at(id).iter().for_each(|it| self.gather_passer(it, &lens)),
                None => index.ghosts(bucket).for_each(|ghost| {
                    self.gather_passer(&Passer::new(index, ghost, 0, Side::Old), &lens);
                }),
            }
        });
        self.gathered.make_room(0);
        self.gathered.columns.set(self.gathered.len, &[Spot::NOWHERE; WIDTH]);
    }

    #[inline(always)]
    fn gather_stayers(&mut self, index: &Index, bucket: &Bucket, lens: &Lens) {
        let (members, cell, spots) = (bucket.stayers(), bucket.site.cell, &index.store.spots);
        self.gathered.make_room(members.len());
        let is_plain = |profile: &Profile| {
            lens.old.admits(cell, profile) & lens.new.admits(cell, profile) & !profile.is_beacon
        };
        let shared = index.shared_profile(bucket);
        if lens.stayers == Stayers::All && lens.unsifted.contains(cell) {
            // Copying whole vectors, past the cell's last member, is faster than stopping at it.
            let padded = members.start
                ..spots.len().min(members.start + members.len().next_multiple_of(WIDTH));
            self.gathered.columns.set(self.gathered.len, &spots[padded.clone()]);
            self.gathered.sources[self.gathered.len..]
                .iter_mut()
                .zip(padded)
                .for_each(|(source, member)| *source = member as u32);
            if !lens.admits_all && !shared.is_some_and(is_plain) {
                for (lane, member) in (self.gathered.len..).zip(members.clone()) {
                    let profile = index.profile_at(member);
                    if !is_plain(profile) {
                        self.gathered.columns.set(
                            lane,
                            &[lens.filter(cell, profile, spots[member]).unwrap_or(Spot::NOWHERE)],
                        );
                    }
                }
            }
            self.gathered.len += members.len();
            return;
        }
        for (member, &spot) in members.clone().zip(&spots[members]) {
            if (lens.stayers == Stayers::All || spot.was != spot.at)
                && (lens.within.contains(spot.at) || lens.within.contains(spot.was))
                && let Some(spot) =
                    lens.filter(cell, shared.unwrap_or_else(|| index.profile_at(member)), spot)
            {
                self.gathered.push(spot, member as u32);
            }
        }
    }

    #[inline(always)]
    fn gather_passer(&mut self, passer: &Passer, lens: &Lens) {
        let Passer { slot, id, side, motion, .. } = *passer;
        let seen = |watcher: &Body, side, at| {
            if watcher.admits_presence(passer.on(side)) { at } else { Position::NOWHERE }
        };
        let spot = Spot {
            was: seen(&lens.old, Side::Old, motion.was),
            at: seen(&lens.new, Side::New, motion.at),
        };
        self.gathered.make_room(1);
        self.gathered.push(spot, JUMPER | self.jumpers.len() as u32);
        self.jumpers.push(Target { slot, id, role: Role::of(side), motion });
    }

    /// Shows the ledger each gathered target that can be news to its watcher. A stayer's ledger must
    /// have been shown the beacons, as they may contend for its limit.
    #[inline(always)]
    pub fn show(&mut self, level: Level, index: &Index, watcher: &Watcher, ledger: &mut Ledger) {
        let eye = |side| {
            watcher.on(side).map_or(Eye::SHUT, |body| Eye { at: body.at, view: body.profile.view })
        };
        let Self { gathered, jumpers, picked, steady, is_enrolled, is_for_one_circle } = self;
        let look = Look { level, gathered, eyes: [eye(Side::Old), eye(Side::New)] };
        kernel::pick(level, gathered, &look.eyes, pick_for(watcher, index), picked);
        let (is_limited, reports_moves) = (ledger.limit.is_some(), index.rules.view.report_moves);
        if is_limited || reports_moves && watcher.there.is_some() && !*is_for_one_circle {
            if (is_limited || watcher.role != Role::Ghost) && !std::mem::replace(is_enrolled, true)
            {
                let targets = (0..gathered.len).map(|lane| target(index, gathered, jumpers, lane));
                steady.enrol(targets, &index.rules, ledger.order.number);
            }
            steady.settle(&look, &index.rules, picked, ledger);
        }
        picked.for_each(
            #[inline(always)]
            |lane| ledger.note(target(index, gathered, jumpers, lane), look.distances(lane)),
        );
    }
}

#[inline(always)]
fn target(index: &Index, gathered: &Gathered, jumpers: &[Target], lane: usize) -> Target {
    let (store, member) = match gathered.sources[lane] {
        member if member & JUMPER == 0 => (&index.store, member as usize),
        jumper => return jumpers[(jumper & !JUMPER) as usize],
    };
    let (slot, Spot { was, at }) = (store.tags[member].slot, store.spots[member]);
    let motion = Motion { was, at, last_move: index.last_move(slot) };
    Target { slot, id: store.ids[member], role: Role::Stayer, motion }
}

#[inline(always)]
fn stayers_for(watcher: &Watcher, index: &Index) -> Stayers {
    let profile = watcher.here.profile;
    let moved = || watcher.there.is_some_and(|there| there.at != watcher.here.at);
    if watcher.role != Role::Stayer || profile.limit.is_some() || index.rules.has_tiers() {
        Stayers::All
    } else if profile.cells.is_none() {
        if moved() { Stayers::All } else { Stayers::Moving }
    } else if index.rules.view.report_moves {
        Stayers::Moving
    } else {
        Stayers::None
    }
}

#[inline(always)]
fn pick_for(watcher: &Watcher, index: &Index) -> Pick {
    let rules = &index.rules.view;
    let limited = |body: &Body| body.profile.limit.is_some();
    let has_margin = rules.radius_margin > 0.0;
    // An arrival's held list is made anew, so it has to see all that lie in its margin.
    if rules.report_moves
        || watcher.halves != Halves::Net
        || limited(&watcher.here)
        || watcher.there.as_ref().is_some_and(limited)
        || has_margin && watcher.role == Role::Arrival
    {
        Pick::Near
    } else if has_margin {
        Pick::Margin
    } else {
        Pick::Crossing
    }
}
