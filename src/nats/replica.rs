//! A host's copy of a world, and the band that reads it.
//!
//! It does to its world what the coordinator did to its own. The same commands give the same slots,
//! and the same edits the same lists, so what its band reports holds for the coordinator's world too.

use super::{
    contents::{Findings, Opening, PackedReport, Response, Step, WholeWorld},
    ending::Ending,
    packing::PackedPage,
    soundness,
};
use crate::{
    band::{
        Band,
        protocol::{Answer, Report, Request, Spares, Task},
    },
    coordinator::Files,
    index::Layout,
    recording::format::{self, take_batch},
    snapshot::soundness::check_image,
    world::World,
};
use fearless_simd::Level;
use std::{mem, sync::Arc, time::Instant};

pub(super) struct Replica {
    opening: Opening,
    world: Arc<World>,
    layout: Arc<Layout>,
    /// The cells of all bands, as a view may reach into any.
    files: Files,
    band: Band,
    spares: Spares,
}

fn require(holds: bool) -> Result<(), Ending> {
    if holds { Ok(()) } else { Err(Ending::Nonsense) }
}

impl Replica {
    /// A replica of an empty world.
    pub fn new(opening: Opening) -> Self {
        let config = &opening.config;
        Self {
            world: Arc::new(World::new(config.rules.clone(), config.engine.max_entities)),
            layout: Arc::new(Layout::even(config.grid(), config.bands(), false)),
            files: Files::default(),
            band: Band::new(Level::new()),
            spares: Spares::default(),
            opening,
        }
    }

    /// Carries out a step, and gives the response if it asks for one.
    pub fn obey(&mut self, step: Step) -> Result<Option<Response>, Ending> {
        let world = Arc::make_mut(&mut self.world);
        match step {
            Step::Load(whole) => self.load(*whole)?,
            Step::Apply(commands) => {
                let batch = take_batch(commands, format::VERSION);
                world.apply(&batch.map_err(|_| Ending::Undecodable)?);
            }
            Step::Prepare(layout) => {
                require(layout.bands() == self.layout.bands())?;
                require(self.opening.number < layout.bands())?;
                world.prepare();
                self.file(layout);
            }
            Step::Scout => return Ok(Some(self.respond(Task::Scout))),
            Step::Tick(bounds, loans) => {
                require(soundness::are_possible_loans(&loans, world))?;
                world.now.loans = loans.into_owned();
                let spares = mem::take(&mut self.spares);
                return Ok(Some(self.respond(Task::Tick { bounds, spares })));
            }
            Step::Commit(all) => {
                require(all.iter().all(|edits| soundness::are_possible_edits(edits, world)))?;
                world.commit(all.into_owned());
            }
            Step::Abandon => {
                world.abandon();
                self.files.discard();
            }
        }
        Ok(None)
    }

    fn load(&mut self, WholeWorld { image, far, restless }: WholeWorld) -> Result<(), Ending> {
        let config = &self.opening.config;
        require(check_image(&config.rules, &image).is_ok())?;
        require(far.iter().chain(&restless).all(|&slot| (slot as usize) < image.entities.len()))?;
        let mut world = World::from_image(config.rules.clone(), config.engine.max_entities, image);
        for (set, slots) in [(&mut world.far, far), (&mut world.restless, restless)] {
            set.clear();
            slots.into_iter().for_each(|slot| set.insert(slot));
        }
        self.world = Arc::new(world);
        self.band = Band::new(Level::new());
        self.files.discard();
        Ok(())
    }

    /// Brings the cells up to the tick in hand.
    fn file(&mut self, layout: Layout) {
        if layout != *self.layout {
            self.files.share_out(&layout, self.opening.config.grid());
            self.layout = Arc::new(layout);
        }
        for (band, slots) in self.files.route(&self.world, &self.layout) {
            let task = Task::File { own: self.files.take(band), slots: Arc::new(slots) };
            if let Answer::Filed(cells) = self.ask(band, task) {
                self.files.put(band, cells);
            }
        }
    }

    fn respond(&mut self, task: Task) -> Response {
        let started = Instant::now();
        let findings = match self.ask(self.opening.number, task) {
            Answer::Scouted(loans) => Findings::Scouted(loans),
            Answer::Ticked(report) => {
                let Report { pages, edits, summary } = *report;
                let packed = pages.iter().map(PackedPage::new).collect();
                self.spares.pages = pages;
                Findings::Ticked(Box::new(PackedReport { pages: packed, edits, summary }))
            }
            _ => unreachable!("a host is asked only to scout and to tick"),
        };
        Response { findings, took_ns: started.elapsed().as_nanos() as u64 }
    }

    fn ask(&mut self, band: usize, task: Task) -> Answer {
        let (world, layout, cells) = (self.world.clone(), self.layout.clone(), self.files.lend());
        self.band.handle(Request { world, generation: 0, layout, cells, band, task }).0
    }
}
