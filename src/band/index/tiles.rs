//! Entities by position: for radius views and for queries by shape.
//!
//! A tile is about as high as the usual radius, and much wider. Its entries are sorted by `x`, so
//! those near a watcher are a few runs of memory, whatever the size of the world's cells.
//!
//! An entity is *filed* by where it once stood. A short step only changes its entry, and searches
//! reach as much farther as any entity has strayed.
//!
//! An entry has an entity's position now and at the last tick. An entity that has *leapt* (gone far,
//! changed, come or gone) has an entry at each place instead, in which the other position is nowhere.

use super::{
    buckets::{Bucket, Buckets},
    pyramid::{Pyramid, Square},
    tile::{Block, Entry, Tile},
    tiling::Tiling,
};
use crate::{
    band::{
        bodies::{Bodies, flag},
        renumbering::Local,
    },
    collections::{
        bits::Bits,
        buffers,
        prefetch::{AHEAD, prefetch, prefetch_lines},
    },
    geometry::{Extent, Grid, Position, Site},
    sight::kernel::LANES,
};
use std::mem::take;

const ASPECT: f32 = 12.0;
/// These four are in usual radii. The height leaves room for straying, so three rows hold a view.
const HEIGHT: f32 = 1.16;
/// Plain views search in every tick and stored lists seldom, so those put up with more.
const PLAIN_STRAY: f32 = 0.065;
const LISTED_STRAY: f32 = 0.25;
const LONGEST_STEP: f32 = 0.25;
/// The tiles stay until the usual radius is this many times what it was, or as much less.
const DRIFT: f32 = 1.5;

/// Where an entity's entry is.
#[derive(Clone, Copy)]
struct Filing {
    /// Nowhere if it is to be filed anew.
    at: Position,
    tile: u32,
    place: u32,
}

const UNFILED: Filing = Filing { at: Position::NOWHERE, tile: 0, place: 0 };

pub(in crate::band) struct TileIndex {
    radius: f32,
    farthest_stray: f32,
    tiling: Tiling,
    /// A member is twice a local, plus one for the old place of an entity that leapt.
    tiles: Buckets<Site, Tile>,
    pyramid: Pyramid,
    /// By local.
    filings: Vec<Filing>,
    /// The occupied tiles, by space, row and column.
    order: Vec<(Site, u32)>,
    /// The entities that have changed since [`Self::catch_up`].
    stale: Bits,
    /// Those that have leapt, and the tiles in which anything has moved, since the last tick.
    leapers: Bits,
    stirred: Bits,
    has_leapers: bool,
    unpacked: Bits,
    /// On either axis: the longest step since the last tick, leaps aside …
    longest_step: f32,
    /// … and the farthest that any entity is from where it is filed.
    stray: f32,
    entries: Vec<Entry>,
    sorted: Vec<u32>,
}

impl TileIndex {
    pub fn new(grid: &Grid, radius: f32, has_short_cut: bool, bodies: &Bodies) -> Self {
        let (tiles, filings, order, stale, leapers, stirred, unpacked, entries, sorted) =
            Default::default();
        let tiling = Tiling::new(grid, HEIGHT * radius, ASPECT);
        let (pyramid, longest_step, stray) = (Pyramid::new(tiling.last()), 0.0, 0.0);
        let mut index = Self {
            radius,
            farthest_stray: radius * if has_short_cut { PLAIN_STRAY } else { LISTED_STRAY },
            tiling,
            tiles,
            pyramid,
            filings,
            order,
            stale,
            leapers,
            stirred,
            unpacked,
            longest_step,
            stray,
            entries,
            sorted,
            has_leapers: false,
        };
        index.refile(bodies);
        index
    }

    /// The usual radius that it was made for.
    pub fn radius(&self) -> f32 {
        self.radius
    }

    pub fn tiling(&self) -> &Tiling {
        &self.tiling
    }

    pub fn suits(&self, radius: f32) -> bool {
        (self.radius / DRIFT..=self.radius * DRIFT).contains(&radius)
    }

    pub fn note(&mut self, changed: &Bits) {
        self.stale.insert_all(changed);
    }

    /// Straight after that of `bodies`.
    pub fn commit(&mut self, bodies: &Bodies) {
        self.stirred.iter().for_each(|tile| {
            let blocks = &mut self.tiles.all[tile as usize].extra.blocks;
            blocks.iter_mut().for_each(|block| block.was = block.at);
        });
        self.stirred.clear();
        self.leapers.iter().for_each(|local| self.filings[local as usize] = UNFILED);
        self.stale.insert_all(&self.leapers);
        self.leapers.clear();
        // Better all at once, and between ticks, than a few in nearly every tile in each tick.
        let (step, farthest) = (take(&mut self.longest_step), self.farthest_stray);
        if self.stray + step > farthest && 2.0 * step <= farthest {
            self.refile(bodies);
        }
        self.catch_up(bodies);
        self.stirred.clear();
    }

    fn refile(&mut self, bodies: &Bodies) {
        self.filings.resize(bodies.all().len(), UNFILED);
        for (local, (filing, body)) in (0..).zip(self.filings.iter_mut().zip(bodies.all())) {
            if filing.at != body.point.at {
                *filing = UNFILED;
                self.stale.insert(local);
            }
        }
        self.stray = 0.0;
    }

    #[inline(always)]
    pub fn has_leapt(&self, local: Local) -> bool {
        self.leapers.contains(local)
    }

    #[inline(always)]
    pub fn has_leapers(&self) -> bool {
        self.has_leapers
    }

    pub fn catch_up(&mut self, bodies: &Bodies) {
        buffers::entry(&mut self.filings, bodies.all().len(), UNFILED);
        let (mut stale, farthest) = (take(&mut self.stale), self.farthest_stray);
        stale.iter().for_each(|local| {
            let body = &bodies[local];
            if body.has(flag::FAR) && !body.has(flag::CHANGED) && !self.tiles.has(2 * local + 1) {
                return;
            }
            let (at, filing) = (body.point.at, self.filings[local as usize]);
            let (step, stray) = (gap(at, bodies.old_point(local).at), gap(at, filing.at));
            if stray <= farthest && !body.has(flag::CHANGED | flag::FAR) && !self.has_leapt(local) {
                let (place, blocks) =
                    (filing.place as usize, &mut self.tiles.all[filing.tile as usize].extra.blocks);
                blocks[place / LANES].at.set(place % LANES, at);
                self.stirred.insert(filing.tile);
                (self.stray, self.longest_step) =
                    (larger(self.stray, stray), larger(self.longest_step, step));
            } else {
                self.file(bodies, local, step);
            }
        });
        stale.clear();
        self.stale = stale;
        let mut unpacked = take(&mut self.unpacked);
        unpacked.iter().for_each(|tile| self.pack(bodies, tile));
        self.stirred.insert_all(&unpacked);
        unpacked.clear();
        (self.unpacked, self.has_leapers) = (unpacked, !self.leapers.is_empty());
    }

    #[inline(never)]
    fn file(&mut self, bodies: &Bodies, local: Local, step: f32) {
        let has_leapt = step > LONGEST_STEP * self.radius || bodies[local].has(flag::CHANGED);
        if has_leapt {
            self.leapers.insert(local);
        } else {
            self.leapers.remove(local);
            self.longest_step = larger(self.longest_step, step);
        }
        self.filings[local as usize].at = bodies[local].point.at;
        let old = if has_leapt { bodies.old(local) } else { None };
        let now = bodies.now(local).filter(|_| !bodies[local].has(flag::FAR));
        for (member, state) in [(2 * local, now), (2 * local + 1, old)] {
            let site =
                state.map(|it| Site { space: it.space, cell: self.tiling.tile_at(it.point.at) });
            self.tiles.put(member, site, |tile| _ = self.unpacked.insert(tile));
        }
    }

    #[inline(always)]
    fn entry(&self, bodies: &Bodies, member: u32) -> Entry {
        let (local, nowhere) = (member / 2, Position::NOWHERE);
        if member % 2 == 1 {
            let old = bodies.old_spot(local);
            let (was, layers) = (old.point.at, old.layers);
            return Entry {
                x: was.x,
                at: nowhere,
                was,
                layers,
                local,
                priority: 0,
                is_owned: false,
                watches: false,
            };
        }
        let (body, is_owned) = (&bodies[local], bodies.detail(local).duty.owns);
        Entry {
            x: self.filings[local as usize].at.x,
            at: body.point.at,
            was: if self.has_leapt(local) { nowhere } else { bodies.old_point(local).at },
            layers: bodies.layers()[local as usize],
            local,
            priority: flag::priority(body.flags),
            is_owned,
            watches: is_owned & body.has(flag::HAS_RADIUS),
        }
    }

    fn pack(&mut self, bodies: &Bodies, number: u32) {
        let mut entries = take(&mut self.entries);
        let members = &self.tiles.all[number as usize].members;
        entries.clear();
        entries.extend(members.iter().enumerate().map(|(index, &member)| {
            members
                .get(index + AHEAD)
                .inspect(|later| prefetch(bodies.all(), **later as usize / 2));
            self.entry(bodies, member)
        }));
        let bucket = &mut self.tiles.all[number as usize];
        let presence = bucket.extra.pack(&entries, &mut self.sorted);
        for (place, &index) in (0..).zip(&self.sorted) {
            let member = bucket.members[index as usize];
            if member.is_multiple_of(2) {
                let filing = &mut self.filings[member as usize / 2];
                (filing.tile, filing.place) = (number, place);
            }
        }
        self.entries = entries;

        let listed = (presence != 0).then_some((bucket.key, presence));
        let before = std::mem::replace(&mut bucket.extra.listed, listed);
        if before != listed {
            // Another bucket may have taken over the site that this one had.
            for (site, _) in before.into_iter().chain(listed) {
                let now =
                    self.tiles.get(site).and_then(|it| it.extra.listed).filter(|it| it.0 == site);
                self.pyramid.set(site, now.map_or(0, |(_, presence)| presence));
            }
        }
    }

    /// Shows `found` runs of blocks that hold every entry whose present position is in `extent`.
    #[inline(always)]
    pub fn visit<'a>(&'a self, space: u32, extent: Extent, mut found: impl FnMut(&'a [Block])) {
        let extent = extent.grown(self.stray);
        self.tiles.visit(
            space,
            &self.tiling.covering(extent),
            #[inline(always)]
            |bucket| found(bucket.extra.between(extent.min.x, extent.max.x)),
        );
    }

    /// Fetches the first blocks that a visit to a small extent will show.
    #[inline(always)]
    pub fn prefetch(&self, space: u32, extent: Extent) {
        let extent = extent.grown(self.stray);
        let area = self.tiling.covering(extent);
        if area.rows.len() * area.columns.len() <= 4 {
            self.tiles.visit(space, &area, |Bucket { extra: tile, .. }| {
                prefetch_lines(
                    &tile.blocks,
                    tile.block_at(extent.min.x),
                    2 * size_of::<Block>() / 64,
                );
            });
        }
    }

    /// An entry whose last position is within some distance of a place is found by a visit that
    /// reaches this much farther.
    #[inline(always)]
    pub fn longest_step(&self) -> f32 {
        self.longest_step
    }

    pub fn pyramid(&self) -> &Pyramid {
        &self.pyramid
    }

    /// Holds the present positions of a square's entries.
    pub fn extent_of(&self, square: Square) -> Extent {
        self.tiling.between(square.corners()).grown(self.stray)
    }

    /// A tile's blocks, from those at `x` outwards.
    pub fn blocks_from(&self, site: Site, x: f32) -> impl Iterator<Item = &Block> {
        let halves = self.tiles.get(site).map(|it| it.extra.blocks.split_at(it.extra.block_at(x)));
        let (before, after) = halves.unwrap_or_default();
        let pair = move |step| after.get(step).into_iter().chain(before.iter().nth_back(step));
        (0..before.len().max(after.len())).flat_map(pair)
    }

    /// Makes [`Self::watchers`] go from neighbour to neighbour, which share their targets.
    pub fn sort(&mut self) {
        let Self { tiles, order, .. } = self;
        let is_in_order = order.len() == tiles.all.len()
            && order.iter().all(|&(site, tile)| tiles.all[tile as usize].key == site);
        if !is_in_order {
            order.extend(
                (order.len()..tiles.all.len()).map(|tile| (tiles.all[tile].key, tile as u32)),
            );
            order.iter_mut().for_each(|(site, tile)| *site = tiles.all[*tile as usize].key);
            order.sort();
        }
    }

    /// The band's own watchers with radius views, tile by tile. Only after [`Self::sort`].
    pub fn watchers(&self) -> impl Iterator<Item = &[Local]> {
        let all =
            self.order.iter().map(|&(_, tile)| &self.tiles.all[tile as usize].extra.watchers[..]);
        all.filter(|watchers| !watchers.is_empty())
    }
}

/// On the axis on which it is larger. NaN if either is nowhere.
#[inline(always)]
fn gap(a: Position, b: Position) -> f32 {
    larger((a.x - b.x).abs(), (a.y - b.y).abs())
}

/// `a` if either is NaN.
#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if b > a { b } else { a }
}
