//! Plain radius views: the targets that cross the circle.

use crate::{
    band::{
        index::{Block, Visit},
        renumbering::Local,
        scene::{Draft, Scene},
    },
    collections::buffers::{push_if, reborrowed},
    geometry::{Extent, Point, Position},
    model::events::Crossing,
    sight::{
        Eye,
        kernel::{self, LANES, on_layers},
    },
};
use fearless_simd::{prelude::*, u32x8};
use std::array;

/// The most watchers that share a look at their neighbourhood. Their masks for a block fill a word.
pub(in crate::band) const ABREAST: usize = 64 / LANES;

/// A watcher with a plain radius view.
#[derive(Clone, Copy)]
pub(in crate::band) struct Walker {
    pub local: Local,
    /// At the last tick and now.
    pub ends: [Position; 2],
}

/// Working memory that is kept from walker to walker.
#[derive(Default)]
pub(in crate::band) struct Neighbourhood<'a> {
    visit: Visit<'a>,
    blocks: Vec<&'a Block>,
    /// In step with `blocks`: for each walker, the lanes that crossed its circle.
    masks: Vec<[u8; ABREAST]>,
    /// Those that aren't empty.
    hits: Vec<(&'a Block, u64)>,
    pub crossings: Vec<Crossing<Local>>,
}

impl<'a> Neighbourhood<'a> {
    /// For another scene, with its memory.
    pub fn reborrowed<'b>(self) -> Neighbourhood<'b> {
        let Self { visit, blocks, masks, hits, crossings } = self;
        let (visit, blocks, hits) = (visit.reborrowed(), reborrowed(blocks), reborrowed(hits));
        Neighbourhood { visit, blocks, masks, hits, crossings }
    }

    /// How many blocks the last walkers looked at.
    pub fn len(&self) -> usize {
        self.blocks.len()
    }

    /// Adds their crossings to `draft`, as if they were one walker's.
    #[inline(always)]
    pub fn draft(&self, draft: &mut Draft) {
        for &Crossing { target, enters, .. } in &self.crossings {
            if enters { &mut draft.entered } else { &mut draft.left }.push(target);
        }
    }

    /// Finds the crossings of up to [`ABREAST`] walkers near each other. `eye` has all that they
    /// have in common, which is all but the place.
    #[inline(always)]
    pub fn sweep<S: Simd>(&mut self, simd: S, scene: &Scene<'a>, eye: &Eye, walkers: &[Walker]) {
        let (tiles, radius) = (scene.tiles(), eye.profile.radius);
        let mut extent = Extent::EMPTY;
        for &Walker { ends: [from, to], .. } in walkers {
            extent = extent.including(from).including(to);
        }
        self.blocks.clear();
        tiles.revisit(
            &mut self.visit,
            eye.space,
            extent.grown(radius + tiles.longest_step()),
            #[inline(always)]
            |blocks| self.blocks.extend(blocks),
        );
        self.masks.clear();
        self.masks.resize(self.blocks.len(), [0; ABREAST]);
        if walkers.len() > ABREAST / 2 {
            let ends =
                array::from_fn(|it| walkers.get(it).map_or([Position::NOWHERE; 2], |it| it.ends));
            self.test::<S, ABREAST>(simd, radius, 0, &ends);
        } else {
            for (place, walker) in walkers.iter().enumerate() {
                self.test(simd, radius, place, &[walker.ends]);
            }
        }

        self.hits.clear();
        for (&block, masks) in self.blocks.iter().zip(&self.masks) {
            push_if(&mut self.hits, (block, u64::from_le_bytes(*masks)), *masks != [0; ABREAST]);
        }
        self.crossings.clear();
        // One loop over all bits, as no processor could guess how many each word has.
        let mut done = 0;
        while let Some((block, bits)) = self.hits.get_mut(done) {
            let bit = bits.trailing_zeros() as usize;
            *bits &= *bits - 1;
            done += usize::from(*bits == 0);
            let (Walker { local, ends }, lane) = (&walkers[bit / LANES], bit % LANES);
            let (target, enters) =
                (block.locals[lane], block.at.get(lane).is_within(radius, ends[1]));
            let is_news = eye.sees_layers(block.layers[lane])
                & (target != *local)
                & (!block.is_twin_or_listed(lane) || crosses(scene, eye, ends, target, enters));
            scene.bodies.prefetch_id(target);
            push_if(
                &mut self.crossings,
                Crossing { watcher: (bit / LANES) as u8, enters, target },
                is_news,
            );
        }
    }

    #[inline(always)]
    fn test<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        radius: f32,
        first: usize,
        ends: &[[Position; 2]; N],
    ) {
        for (block, masks) in self.blocks.iter().zip(&mut self.masks) {
            let (was, at) = (block.was, block.at);
            for (mask, &[from, to]) in masks[first..first + N].iter_mut().zip(ends) {
                let crossed =
                    was.within(simd, radius * radius, from) ^ at.within(simd, radius * radius, to);
                *mask = crossed.to_bitmask() as u8;
            }
        }
    }
}

/// Drafts all that a view holds now as enters, or all that it held as leaves.
#[inline(always)]
pub(super) fn whole<S: Simd>(
    simd: S,
    scene: &Scene,
    watcher: Local,
    eye: &Eye,
    enters: bool,
    draft: &mut Draft,
) {
    let (tiles, radius, sees) = (scene.tiles(), eye.profile.radius, eye.profile.properties.sees);
    let list = if enters { &mut draft.entered } else { &mut draft.left };
    tiles.visit(
        eye.space,
        Extent::point(eye.point.at).grown(radius + tiles.longest_step()),
        #[inline(always)]
        |blocks| {
            kernel::append(
                list,
                blocks.iter(),
                #[inline(always)]
                |block| {
                    let locals = u32x8::load_array_ref(simd, &block.locals);
                    let places = if enters { &block.at } else { &block.was };
                    let is_near = places.within(simd, radius * radius, eye.point.at);
                    let is_shown = on_layers(simd, &block.layers, sees) & !block.listed(simd);
                    (locals, is_near & is_shown & !locals.simd_eq(watcher))
                },
            );
        },
    );
}

/// The view's test at both ticks, for a target whose entry doesn't tell all.
#[inline(never)]
fn crosses(scene: &Scene, eye: &Eye, ends: &[Position; 2], target: Local, enters: bool) -> bool {
    let (bodies, [from, to]) = (scene.bodies, *ends);
    let holds = |at, state| {
        Eye { point: Point { at, z: 0.0 }, ..*eye }.has_in_view(&bodies.plain_spot(state), false)
    };
    [holds(from, bodies.old(target)), holds(to, bodies.now(target))] == [!enters, enters]
}
