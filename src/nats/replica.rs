//! A host's copy of a world, and the band that reads it.
//!
//! It does to its world what the coordinator did to its own. The same commands give the same slots
//! and addresses, and the same edits the same sights, so what its band reports holds for the coordinator's world too.

use super::{
    contents::{Findings, Opening, PackedReport, Response, Step},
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
    snapshot::soundness::check_world,
    world::{Crew, World, replication::WholeWorld},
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
        let (world, crew) = (Arc::make_mut(&mut self.world), &mut Crew::default());
        match step {
            Step::Load(whole, layout) => {
                self.load(*whole)?;
                self.file(layout)?;
            }
            Step::Apply(commands) => {
                let batch = take_batch(commands, format::VERSION);
                world.apply(&batch.map_err(|_| Ending::Undecodable)?, crew);
            }
            Step::Prepare(layout) => {
                world.prepare(crew);
                self.file(layout)?;
            }
            Step::Scout { most } => return Ok(Some(self.respond(Task::Scout { most }))),
            Step::Tick(bounds, loans) => {
                require(soundness::are_possible_loans(&loans, world))?;
                world.now.loans = loans.into_owned();
                let spares = mem::take(&mut self.spares);
                return Ok(Some(self.respond(Task::Tick { bounds, spares })));
            }
            Step::Commit(all) => {
                require(all.iter().all(|edits| soundness::are_possible_edits(edits, world)))?;
                world.commit(all.into_owned(), crew);
            }
            Step::Abandon => {
                world.abandon();
                self.files.discard();
            }
        }
        Ok(None)
    }

    fn load(&mut self, whole: WholeWorld) -> Result<(), Ending> {
        let config = &self.opening.config;
        require(check_world(&config.rules, &whole.saved).is_ok())?;
        let world = whole.into_world(config.rules.clone(), config.engine.max_entities);
        self.world = Arc::new(world.ok_or(Ending::Nonsense)?);
        self.band = Band::new(Level::new());
        self.files.discard();
        Ok(())
    }

    /// Brings the cells up to the tick in hand.
    fn file(&mut self, layout: Layout) -> Result<(), Ending> {
        require(layout.bands() == self.layout.bands() && self.opening.number < layout.bands())?;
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
        Ok(())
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
        Response {
            findings,
            took_ns: started.elapsed().as_nanos() as u64,
            history: self.world.tiles.history,
        }
    }

    fn ask(&mut self, band: usize, task: Task) -> Answer {
        let (world, layout, cells) = (self.world.clone(), self.layout.clone(), self.files.lend());
        self.band.handle(Request { world, generation: 0, layout, cells, band, task }).0
    }
}
