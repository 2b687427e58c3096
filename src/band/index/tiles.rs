//! Entities by position: for radius views and for queries by shape.
//!
//! A tile is about as high as the usual radius, and much wider. Its entries are sorted by `x`, so
//! those near a watcher are a few runs of memory, whatever the size of the world's cells.
//!
//! An entity is *filed* by where it once stood. A short step only changes its entry, and searches
//! reach as much farther as any entity has strayed.
//!
//! An entry has an entity's position now and, for the short cut, at the last tick. An entity that has
//! *leapt* (gone far, changed, come or gone) has an entry at each place instead, in which the other
//! position is nowhere.

use super::{
    pyramid::{Pyramid, Square},
    sites::Sites,
    tile::{Block, Entry, Packing, Tile, kind},
    tiling::Tiling,
};
use crate::{
    band::{bodies::Bodies, body::flag, gate::Gate, renumbering::Local},
    collections::{
        bits::Bits,
        buffers,
        prefetch::{AHEAD, prefetch, prefetch_lines},
    },
    geometry::{Area, Extent, Grid, Position, Site},
    model::properties::View,
    sight::kernel::LANES,
};
use fearless_simd::{Level, dispatch, f32x4, prelude::*};
use std::{
    mem::{replace, take},
    ops::Range,
};

const ASPECT: f32 = 12.0;
/// These four are in usual radii. The height leaves room for straying, so three rows hold a view.
const HEIGHT: f32 = 1.16;
/// Plain views search in every tick and stored lists seldom, so those put up with more.
const PLAIN_STRAY: f32 = 0.065;
const LISTED_STRAY: f32 = 0.25;
const LONGEST_STEP: f32 = 0.25;
/// The tiles stay until the usual radius is this many times what it was, or as much less.
const DRIFT: f32 = 1.5;
/// So many of a stretch are fetched ahead.
const FIRST_BLOCKS: usize = 4;
/// A walk fetches so many cache lines past a stretch, for its next visit.
const NEXT_LINES: usize = 8;

/// Where an entity's entry is. That of its old place, if it has leapt, is not on file.
#[derive(Clone, Copy)]
struct Filing {
    /// Nowhere if it has none.
    at: Position,
    tile: u32,
    place: u32,
}

const UNFILED: Filing = Filing { at: Position::NOWHERE, tile: 0, place: 0 };

/// The tiles of an area of a space.
#[derive(Default)]
pub(in crate::band) struct Visit<'a> {
    of: Option<(u32, Area)>,
    tiles: Vec<&'a Tile>,
}

impl Visit<'_> {
    /// Empty, with its memory.
    pub fn reborrowed<'b>(self) -> Visit<'b> {
        Visit { of: None, tiles: buffers::reborrowed(self.tiles) }
    }
}

/// Working memory for [`TileIndex::visit_many`].
#[derive(Default)]
pub(in crate::band) struct Stretches(Vec<Stretch>);

/// The part of a tile that an extent needs.
struct Stretch {
    extent: usize,
    tile: u32,
    xs: [f32; 2],
    blocks: Range<usize>,
}

pub(in crate::band) struct TileIndex {
    radius: f32,
    has_short_cut: bool,
    farthest_stray: f32,
    tiling: Tiling,
    tiles: Sites<Tile>,
    pyramid: Pyramid,
    /// By local.
    filings: Vec<Filing>,
    /// The tiles, by space, row and column.
    order: Vec<(Site, u32)>,
    /// The entities that have changed since [`Self::catch_up`].
    stale: Bits,
    /// Those that have leapt, and the tiles that need a [commit](Tile::commit), since the last tick.
    leapers: Bits,
    stirred: Bits,
    unpacked: Bits,
    /// On either axis: the longest step since the last tick, leaps aside …
    longest_step: f32,
    /// … and the farthest that any entity is from where it is filed.
    stray: f32,
    /// Those that may be elsewhere than where they are filed.
    strays: Bits,
    /// These two are working memory.
    misfiled: Vec<Local>,
    packing: Packing,
}

impl TileIndex {
    pub fn new(grid: &Grid, radius: f32, has_short_cut: bool, bodies: &Bodies) -> Self {
        let (tiles, filings, order, leapers, stirred, unpacked, strays, misfiled, packing) =
            Default::default();
        let (tiling, mut stale) = (Tiling::new(grid, HEIGHT * radius, ASPECT), Bits::default());
        (0..bodies.all().len() as Local).for_each(|local| _ = stale.insert(local));
        Self {
            radius,
            has_short_cut,
            farthest_stray: radius * if has_short_cut { PLAIN_STRAY } else { LISTED_STRAY },
            tiling,
            tiles,
            pyramid: Pyramid::new(tiling.last()),
            filings,
            order,
            stale,
            leapers,
            stirred,
            unpacked,
            longest_step: 0.0,
            stray: 0.0,
            strays,
            misfiled,
            packing,
        }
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
        for tile in self.stirred.iter().filter(|&tile| self.tiles[tile].commit(self.has_short_cut))
        {
            self.unpacked.insert(tile);
        }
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
        let mut strays = take(&mut self.strays);
        strays.iter().for_each(|local| {
            let (filing, at) = (&mut self.filings[local as usize], bodies[local].point.at);
            if filing.at.x.is_nan() {
                return;
            }
            self.unpacked.insert(filing.tile);
            match self.tiles.site(filing.tile).cell == self.tiling.tile_at(at) {
                true => filing.at = at,
                false => self.file(bodies, local),
            }
        });
        strays.clear();
        (self.strays, self.stray) = (strays, 0.0);
    }

    #[inline(always)]
    pub fn has_leapt(&self, local: Local) -> bool {
        self.leapers.contains(local)
    }

    pub fn catch_up(&mut self, bodies: &Bodies) {
        buffers::entry(&mut self.filings, bodies.all().len(), UNFILED);
        self.strays.insert_all(&self.stale);
        let mut misfiled = take(&mut self.misfiled);
        misfiled.extend(self.leapers.iter().filter(|&local| self.stale.remove(local)));
        dispatch!(Level::baseline(), simd => self.follow_steps(simd, bodies, &mut misfiled));
        self.stale.clear();
        misfiled.iter().for_each(|&local| self.file(bodies, local));
        buffers::recycle(&mut misfiled);
        self.misfiled = misfiled;
        let mut unpacked = take(&mut self.unpacked);
        unpacked.iter().for_each(|tile| self.pack(bodies, tile));
        self.stirred.insert_all(&unpacked);
        unpacked.clear();
        self.unpacked = unpacked;
    }

    /// Updates the entries of those that are stale and have only strayed a little, and lists the others.
    #[inline(always)]
    fn follow_steps<S: Simd>(&mut self, simd: S, bodies: &Bodies, misfiled: &mut Vec<Local>) {
        let (all, olds, filings) = (bodies.all(), bodies.old_points(), &self.filings[..]);
        let (tiles, stirred, far) =
            (&mut self.tiles.all[..], &mut self.stirred, self.farthest_stray);
        let has_short_cut = self.has_short_cut;
        // Each vector has a step and then a stray, on both axes.
        let allowed = f32x4::load_array(simd, [f32::INFINITY, f32::INFINITY, far, far]);
        let mut longest = f32x4::splat(simd, 0.0);
        self.stale.for_each_with_later(
            #[inline(always)]
            |local, later| {
                prefetch(all, later as usize);
                prefetch(olds, later as usize);
                prefetch(filings, later as usize + 4 * AHEAD);
                if let Some(&Filing { tile, place, .. }) = filings.get(later as usize) {
                    prefetch(tiles, tile as usize + 4);
                    tiles
                        .get(tile as usize)
                        .inspect(|it| prefetch(&it.1.blocks, place as usize / LANES));
                }
                let (body, filing) = (&all[local as usize], filings[local as usize]);
                let (at, was) = (body.point.at, olds[local as usize].at);
                let starts = f32x4::load_array(simd, [was.x, was.y, filing.at.x, filing.at.y]);
                let gaps = (f32x4::load_array(simd, [at.x, at.y, at.x, at.y]) - starts).abs();
                if gaps.simd_le(allowed).all_true() && !body.has(flag::CHANGED) {
                    let (tile, place) = (&mut tiles[filing.tile as usize].1, filing.place as usize);
                    tile.blocks[place / LANES].at.set(place % LANES, at);
                    longest = longest.max(gaps);
                    if has_short_cut && !stirred.contains(filing.tile) {
                        stirred.insert(filing.tile);
                    }
                } else if body.has(flag::CHANGED) || !body.has(flag::FAR) {
                    misfiled.push(local);
                }
            },
        );
        let [step_x, step_y, stray_x, stray_y] = longest.to_array();
        self.longest_step = self.longest_step.max(step_x).max(step_y);
        self.stray = self.stray.max(stray_x).max(stray_y);
    }

    #[inline(never)]
    fn file(&mut self, bodies: &Bodies, local: Local) {
        let (body, detail) = (&bodies[local], bodies.detail(local));
        let Filing { at, tile, place } = replace(&mut self.filings[local as usize], UNFILED);
        if !at.x.is_nan() {
            self.tiles[tile].erase(place as usize);
            self.unpacked.insert(tile);
        }
        let (mut was, mut kind) = (bodies.old_point(local).at, 0);
        let step = (body.point.at.x - was.x).abs().max((body.point.at.y - was.y).abs());
        let nobody = Entry {
            at: Position::NOWHERE,
            was,
            layers: 0,
            local,
            profile: 0,
            priority: 0,
            gate: Gate::OPEN,
            kind,
        };
        if step > LONGEST_STEP * self.radius || body.has(flag::CHANGED) || self.has_leapt(local) {
            let is_first_leap = self.leapers.insert(local);
            if let Some(old) = bodies.old(local) {
                let (tile, layers) =
                    (self.unpack(old.space, was), bodies.profile(old.profile).plain_layers);
                is_first_leap.then(|| self.tiles[tile].push(Entry { layers, ..nobody }));
                (was, kind) = (Position::NOWHERE, kind::TWIN);
            }
        } else {
            self.longest_step = self.longest_step.max(step);
        }
        if body.is_present() && !body.has(flag::FAR) {
            let (at, layers) = (body.point.at, bodies.layers()[local as usize]);
            let has_radius = matches!(bodies.profile_of(local).properties.view, View::Radius(_));
            let owned = kind::OWNED | (kind::WATCHER * u8::from(has_radius));
            kind |= owned * u8::from(detail.duty.owns);
            kind |= kind::LISTED * u8::from(bodies.plain_layers(local) == 0);
            let (tile, priority) = (self.unpack(detail.space, at), flag::priority(body.flags));
            self.tiles[tile].push(Entry {
                at,
                was,
                layers,
                local,
                profile: detail.profile,
                priority,
                gate: bodies.gates()[local as usize],
                kind,
            });
            self.tiles[tile].is_cut = detail.duty.is_cut;
            // Its place follows when the tile is packed.
            self.filings[local as usize] = Filing { at, tile, place: 0 };
        }
    }

    /// The tile of a place, for a change to its entries.
    fn unpack(&mut self, space: u32, at: Position) -> u32 {
        let tile = self.tiles.find_or_open(Site { space, cell: self.tiling.tile_at(at) });
        self.unpacked.insert(tile);
        tile
    }

    fn pack(&mut self, bodies: &Bodies, number: u32) {
        let (site, tile) = &mut self.tiles.all[number as usize];
        let place = |local: Local, place| self.filings[local as usize].place = place;
        let presence = tile.pack(&mut self.packing, place, |local| bodies[local].is_present());
        if replace(&mut tile.presence, presence) != presence {
            self.pyramid.set(*site, presence);
        }
        if tile.blocks.is_empty() {
            self.tiles.close(number);
        }
    }

    /// The tiles that hold every entry whose present position is in `extent`, and the stretch of each.
    #[inline(always)]
    fn reach(&self, extent: Extent) -> (Area, [f32; 2]) {
        let extent = extent.grown(self.stray);
        // It was packed at some place that is no farther from where it is filed.
        let Extent { min, max } = extent.grown(self.stray);
        (self.tiling.covering(extent), [min.x, max.x])
    }

    /// Shows `found` runs of blocks that hold every entry whose present position is in `extent`.
    #[inline(always)]
    pub fn visit<'a>(&'a self, space: u32, extent: Extent, mut found: impl FnMut(&'a [Block])) {
        let (area, [min_x, max_x]) = self.reach(extent);
        self.tiles.visit(
            space,
            &area,
            #[inline(always)]
            |tile| found(self.tiles[tile].between(min_x, max_x)),
        );
    }

    /// The same, for a walk from neighbour to neighbour, which mostly looks at the tiles of its last visit.
    #[inline(always)]
    pub fn revisit<'a>(
        &'a self,
        last: &mut Visit<'a>,
        space: u32,
        extent: Extent,
        mut found: impl FnMut(&'a [Block]),
    ) {
        let (area, [min_x, max_x]) = self.reach(extent);
        if last.of.as_ref().is_none_or(|of| (of.0, &of.1) != (space, &area)) {
            last.tiles.clear();
            self.tiles.visit(space, &area, |tile| last.tiles.push(&self.tiles[tile]));
            last.tiles.iter().for_each(|tile| tile.prefetch_bins());
            last.of = Some((space, area));
        }
        for tile in &last.tiles {
            let blocks = tile.places_between(min_x, max_x);
            prefetch_lines(&tile.blocks, blocks.end, NEXT_LINES);
            found(&tile.blocks[blocks]);
        }
    }

    /// [`Self::visit`] for a few numbered extents. A small one spends most of its time waiting for memory, so
    /// each step is taken for all before the next, and they wait together. `found` reads the first `lines`
    /// cache lines of a block.
    #[inline(always)]
    pub fn visit_many<'a>(
        &'a self,
        extents: impl Iterator<Item = (usize, u32, Extent)>,
        Stretches(stretches): &mut Stretches,
        lines: usize,
        mut found: impl FnMut(usize, &'a [Block]),
    ) {
        stretches.clear();
        for (number, space, extent) in extents {
            let (area, xs) = self.reach(extent);
            self.tiles.visit(space, &area, |tile| {
                prefetch_lines(&self.tiles.all, tile as usize, 2);
                stretches.push(Stretch { extent: number, tile, xs, blocks: 0..0 });
            });
        }
        stretches.iter().for_each(|it| self.tiles[it.tile].prefetch_bin(it.xs[0]));
        for Stretch { tile, xs: [min_x, max_x], blocks, .. } in &mut *stretches {
            let tile = &self.tiles[*tile];
            *blocks = tile.places_between(*min_x, *max_x);
            blocks
                .clone()
                .take(FIRST_BLOCKS)
                .for_each(|it| prefetch_lines(&tile.blocks, it, lines));
        }
        for Stretch { extent, tile, blocks, .. } in &*stretches {
            found(*extent, &self.tiles[*tile].blocks[blocks.clone()]);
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
        let halves = self
            .tiles
            .find(site)
            .map(|it| self.tiles[it].blocks.split_at(self.tiles[it].block_at(x)));
        let (before, after) = halves.unwrap_or_default();
        let pair = move |step| after.get(step).into_iter().chain(before.iter().nth_back(step));
        (0..before.len().max(after.len())).flat_map(pair)
    }

    /// Makes [`Self::watched`] go from neighbour to neighbour, which share their targets.
    pub fn sort(&mut self) {
        let Self { tiles, order, .. } = self;
        if take(&mut tiles.has_opened) {
            order.extend(
                (order.len()..tiles.all.len()).map(|tile| (tiles.all[tile].0, tile as u32)),
            );
            order.iter_mut().for_each(|(site, tile)| *site = tiles.site(*tile));
            order.sort();
        }
    }

    /// The tiles in which the band has watchers with radius views, with their spaces. Only after [`Self::sort`].
    pub fn watched(&self) -> impl Iterator<Item = (u32, &Tile)> {
        let all = self.order.iter().enumerate().map(|(index, &(site, tile))| {
            if let Some([(_, soon), .., (_, later)]) =
                self.order.get(index + AHEAD / 2..index + AHEAD)
            {
                prefetch_lines(&self.tiles.all, *later as usize, 2);
                prefetch(&self.tiles[*soon].watchers, 0);
            }
            (site.space, &self.tiles[tile])
        });
        all.filter(|(_, tile)| !tile.watchers.is_empty())
    }
}
