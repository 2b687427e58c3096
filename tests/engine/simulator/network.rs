//! The coordinator, its bands, and the messages on their way between them.

use super::story::{Layout, Story};
use fastrand::Rng;
use fearless_simd::Level;
use ninegrid::{
    Answers, Batch, Config, Error, Query, Rejected, Snapshot, Tick,
    internals::{Band, Coordinator, Outcome, Request},
};
use std::{collections::VecDeque, time::Duration};

pub struct Network {
    pub coordinator: Coordinator,
    wires: Wires,
}

struct Wires {
    config: Config,
    rng: Rng,
    /// `None` for a band that has crashed.
    links: Vec<Option<Link>>,
}

struct Link {
    band: Band,
    requests: VecDeque<Request>,
    outcomes: VecDeque<(Outcome, Request)>,
    /// How many more messages it lives for.
    life: u32,
}

/// The best instruction set that this processor has, and the least.
fn levels() -> Vec<Level> {
    vec![Level::new(), Level::baseline()]
}

impl Wires {
    fn link(&mut self) -> Option<Link> {
        let band = Band::new(&self.config, self.rng.choice(levels()).unwrap());
        Some(Link { band, requests: VecDeque::new(), outcomes: VecDeque::new(), life: u32::MAX })
    }

    /// Takes the coordinator's requests, and lets a few messages arrive.
    fn stir(&mut self, coordinator: &mut Coordinator) {
        while let Some((band, request)) = coordinator.next_request() {
            if let Some(link) = &mut self.links[band] {
                link.requests.push_back(request);
            }
        }
        for _ in 0..self.rng.usize(..3) * self.links.len() {
            let band = self.rng.usize(..self.links.len());
            let Some(link) = &mut self.links[band] else { continue };
            if link.life == 0 {
                self.links[band] = None;
            } else if let Some(mut request) =
                self.rng.bool().then(|| link.requests.pop_front()).flatten()
            {
                link.life -= 1;
                link.outcomes.push_back((link.band.handle(&mut request), request));
            } else if let Some((outcome, request)) = link.outcomes.pop_front() {
                link.life -= 1;
                // Uneven times make the balancer move borders of its own accord.
                let took = Duration::from_micros(self.rng.u64(..1000));
                coordinator.hear(band, outcome, request, took);
            }
        }
    }

    fn await_answers(&mut self, coordinator: &mut Coordinator) {
        for _ in 0..100_000 {
            self.stir(coordinator);
            let Some(band) = coordinator.awaited() else { return };
            if self.links[band].is_none() {
                coordinator.rebuild(band, false).unwrap();
                self.links[band] = self.link();
            }
        }
        panic!("band {:?} is awaited for ever", coordinator.awaited());
    }
}

impl Network {
    pub fn start(story: &Story) -> Self {
        let config = story.config(&story.setup, story.bands);
        Self::around(Coordinator::start(config.clone()), config, story.luck)
    }

    /// Another network, from the bytes of this one's snapshot.
    pub fn restore(&self, config: Config, luck: u64) -> Result<Self, Error> {
        let snapshot = Snapshot::from_bytes(&self.coordinator.snapshot().to_bytes()).unwrap();
        Ok(Self::around(Coordinator::restore(config.clone(), snapshot)?, config, luck))
    }

    fn around(coordinator: Coordinator, config: Config, luck: u64) -> Self {
        let mut wires = Wires { config, rng: Rng::with_seed(luck), links: Vec::new() };
        wires.links = (0..wires.config.bands()).map(|_| wires.link()).collect();
        Self { coordinator, wires }
    }

    pub fn crash(&mut self, band: usize, after: u32) {
        let band = band % self.wires.links.len();
        self.wires.links[band].iter_mut().for_each(|link| link.life = after);
    }

    pub fn apply(&mut self, batch: &Batch) -> Vec<Rejected> {
        self.coordinator.apply(batch, |coordinator| self.wires.stir(coordinator))
    }

    pub fn tick(&mut self, layout: Option<&Layout>) -> Result<Tick, Error> {
        self.coordinator.begin_tick();
        self.wires.await_answers(&mut self.coordinator);
        let tick = self.coordinator.finish_tick(Vec::new())?;
        self.wires.stir(&mut self.coordinator);
        self.coordinator.commit();
        (0..self.wires.rng.u8(..4)).for_each(|_| _ = self.coordinator.tidy());
        if let Some(Layout { first_cells, cut }) = layout {
            self.coordinator.lay_out(first_cells, cut.clone());
        }
        Ok(tick)
    }

    pub fn query(&mut self, queries: &[Query]) -> Result<Answers, Error> {
        let plan = self.coordinator.begin_queries(queries);
        self.wires.await_answers(&mut self.coordinator);
        self.coordinator.finish_queries(plan)
    }

    pub fn picture(&mut self) -> Result<Tick, Error> {
        let plan = self.coordinator.begin_picture();
        self.wires.await_answers(&mut self.coordinator);
        self.coordinator.finish_picture(plan)
    }
}
