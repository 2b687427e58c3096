//! Gathers the targets around a group of watchers for the kernel.

use super::{
    index::Index,
    kernel::{self, Block, Eye, Pick, WIDTH},
    ledger::{Distances, Ledger, Target},
    profile::{Body, Profile},
    protocol::{Halves, Motion, Record, Side},
    store::{Bucket, Spot},
    watcher::{Role, Watcher},
};
use crate::{
    Position,
    grid::{Cell, Extent},
};
use fearless_simd::Simd;

/// Which stayers can be news to a group.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stayers {
    None,
    Moving,
    All,
}

#[derive(Default)]
pub(super) struct Lanes {
    blocks: Vec<Block>,
    /// For each lane: a place in the store's columns, or `JUMPER` and a place in `jumpers`.
    sources: Vec<u32>,
    jumpers: Vec<Target>,
    len: usize,
}

const JUMPER: u32 = 1 << 31;

/// The watcher that stands for its group, at the last tick and now.
struct Lens<'a> {
    old: Body<'a>,
    new: Body<'a>,
}

impl Lens<'_> {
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
        self.len
    }

    /// `group` shares a cell and its [`Watcher::kin`].
    #[inline(always)]
    pub fn gather(&mut self, index: &Index, group: &[Watcher]) {
        let (rules, first) = (&index.rules, &group[0]);
        let lens = Lens {
            old: *first.on(Side::Old).unwrap_or(&first.here),
            new: *first.on(Side::New).unwrap_or(&first.here),
        };
        let (mut places, mut farthest, mut stayers) = (Extent::EMPTY, 0f32, Stayers::None);
        for watcher in group {
            places = places.including(watcher.here.at);
            if let (Role::Stayer, Some(there)) = (watcher.role, watcher.there) {
                places = places.including(there.at);
            }
            farthest = farthest.max(watcher.here.profile.view.extent);
            stayers = stayers.max(stayers_for(watcher, index));
        }
        let within = places.grown(farthest);
        let area = match first.here.profile.cells {
            Some(cells) => rules.grid.around(first.here.cell, cells),
            None => rules.grid.covering(within, rules.view.cell_margin),
        };
        self.len = 0;
        self.jumpers.clear();
        index.visit(
            first.here.profile.space,
            &area,
            #[inline(always)]
            |bucket| {
                if stayers != Stayers::None {
                    self.gather_stayers(index, bucket, &lens, &within, stayers == Stayers::All);
                }
                for side in [Side::Old, Side::New] {
                    for jump in index.jumps(bucket, side) {
                        self.gather_jumper(index, &jump.record, side, &lens);
                    }
                }
            },
        );
        self.make_room(0);
        for lane in self.len..self.len.next_multiple_of(WIDTH) {
            self.blocks[lane / WIDTH].set(lane % WIDTH, Position::NOWHERE, Position::NOWHERE);
        }
    }

    #[inline(always)]
    fn gather_stayers(
        &mut self,
        index: &Index,
        bucket: &Bucket,
        lens: &Lens,
        within: &Extent,
        still_too: bool,
    ) {
        let (members, cell) = (bucket.stayers(), bucket.site.cell);
        self.make_room(members.len());
        let all_plain = index.shared_profile(bucket).is_some_and(|profile| {
            lens.old.admits(cell, profile) && lens.new.admits(cell, profile) && !profile.is_beacon
        });
        let inside = |at: Position| {
            (at.x >= within.min.x)
                & (at.x <= within.max.x)
                & (at.y >= within.min.y)
                & (at.y <= within.max.y)
        };
        for (member, &spot) in members.clone().zip(&index.store.spots[members]) {
            let spot = if all_plain {
                Some(spot)
            } else {
                lens.filter(cell, index.profile_at(member), spot)
            };
            if let Some(Spot { was, at }) = spot {
                // Written first and counted only if wanted, which spares a branch that can't be predicted.
                self.write(was, at, member as u32);
                self.len += usize::from((inside(was) | inside(at)) & (still_too | (was != at)));
            }
        }
    }

    #[inline(always)]
    fn gather_jumper(&mut self, index: &Index, record: &Record, side: Side, lens: &Lens) {
        if index.is_beacon(record) {
            return;
        }
        let seen = |watcher: &Body, side| {
            let target = index
                .body_on(record, side)
                .filter(|target| watcher.admits(target.cell, target.profile));
            target.map_or(Position::NOWHERE, |target| target.at)
        };
        self.make_room(1);
        self.write(
            seen(&lens.old, Side::Old),
            seen(&lens.new, Side::New),
            JUMPER | self.jumpers.len() as u32,
        );
        self.len += 1;
        self.jumpers.push(Target {
            slot: record.slot,
            id: record.id,
            role: Role::of(side),
            motion: record.motion(),
        });
    }

    #[inline(always)]
    fn make_room(&mut self, more: usize) {
        let needed = self.len + more + WIDTH;
        if self.sources.len() < needed {
            self.blocks.resize((2 * needed).div_ceil(WIDTH), Block::EMPTY);
            self.sources.resize(self.blocks.len() * WIDTH, 0);
        }
    }

    #[inline(always)]
    fn write(&mut self, was: Position, at: Position, source: u32) {
        self.blocks[self.len / WIDTH].set(self.len % WIDTH, was, at);
        self.sources[self.len] = source;
    }

    /// Shows the ledger each gathered target that can be news to its watcher.
    #[inline(always)]
    pub fn show<S: Simd>(&self, simd: S, index: &Index, watcher: &Watcher, ledger: &mut Ledger) {
        let eye = |side| {
            watcher.on(side).map_or(Eye::SHUT, |body| Eye { at: body.at, view: body.profile.view })
        };
        let (old, new) = (eye(Side::Old), eye(Side::New));
        let blocks = &self.blocks[..self.len.div_ceil(WIDTH)];
        kernel::pick(
            simd,
            blocks,
            old,
            new,
            pick_for(watcher, index),
            #[inline(always)]
            |lane| {
                let [was, at] = blocks[lane / WIDTH].get(lane % WIDTH);
                let distances = Distances {
                    old: old.at.distance_squared(was),
                    new: new.at.distance_squared(at),
                };
                ledger.note(self.target(index, lane), distances);
            },
        );
    }

    #[inline(always)]
    fn target(&self, index: &Index, lane: usize) -> Target {
        let source = self.sources[lane];
        if source & JUMPER != 0 {
            return self.jumpers[(source & !JUMPER) as usize];
        }
        let (store, member) = (&index.store, source as usize);
        let (slot, Spot { was, at }) = (store.tags[member].slot, store.spots[member]);
        let motion = Motion { was, at, last_move: index.last_move(slot) };
        Target { slot, id: store.ids[member], role: Role::Stayer, motion }
    }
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
        Pick::CrossingEither
    } else {
        Pick::Crossing
    }
}
