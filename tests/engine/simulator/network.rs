//! The coordinator, its bands, and the messages on their way between them.

use super::story::Story;
use fastrand::Rng;
use fearless_simd::Level;
use ninegrid::{
    Answers, Config, Error, Gid, Query, Snapshot, Tick,
    internals::{Band, Coordinator, Crew, Outcome, Request},
};
use std::time::Duration;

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
    in_flight: Option<Message>,
    /// How many more messages it lives for.
    life: u32,
}

enum Message {
    Request(Request),
    Outcome(Outcome),
}

/// The best instruction set that this processor has, and the least.
fn levels() -> Vec<Level> {
    vec![Level::new(), Level::baseline()]
}

impl Wires {
    fn link(&mut self) -> Option<Link> {
        let band = Band::new(self.rng.choice(levels()).unwrap());
        Some(Link { band, in_flight: None, life: u32::MAX })
    }

    /// Takes the coordinator's requests, and lets a few messages arrive.
    fn stir(&mut self, coordinator: &mut Coordinator) {
        while let Some((band, request)) = coordinator.next_request() {
            if let Some(link) = &mut self.links[band] {
                let earlier = link.in_flight.replace(Message::Request(request));
                assert!(earlier.is_none(), "band {band} was sent a request before it had answered");
            }
        }
        for _ in 0..self.rng.usize(..3) * self.links.len() {
            let band = self.rng.usize(..self.links.len());
            let Some(link) = &mut self.links[band] else { continue };
            if link.life == 0 {
                self.links[band] = None;
                continue;
            }
            let Some(message) = link.in_flight.take() else { continue };
            link.life -= 1;
            match message {
                Message::Request(request) => {
                    link.in_flight = Some(Message::Outcome(link.band.handle(request)));
                }
                Message::Outcome(outcome) => {
                    // Uneven times make the balancer move borders of its own accord.
                    let took = Duration::from_micros(self.rng.u64(..1000));
                    coordinator.hear(band, outcome, took);
                }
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

    fn around(mut coordinator: Coordinator, config: Config, luck: u64) -> Self {
        let mut wires = Wires { config, rng: Rng::with_seed(luck), links: Vec::new() };
        coordinator.crew = Crew::rehearsing(wires.rng.usize(1..5), Some(1));
        coordinator.limit_tiles(wires.rng.choice([2, 3, 4, 8, 16, 64, 64]).unwrap());
        wires.links = (0..wires.config.bands()).map(|_| wires.link()).collect();
        Self { coordinator, wires }
    }

    pub fn crash(&mut self, band: usize, after: u32) {
        let band = band % self.wires.links.len();
        self.wires.links[band].iter_mut().for_each(|link| link.life = after);
    }

    /// With a seed for `borders`, the bands are laid out anew after the tick.
    pub fn tick(&mut self, borders: Option<u64>) -> Result<Tick, Error> {
        self.coordinator.begin_tick();
        self.wires.await_answers(&mut self.coordinator);
        let tick = self.coordinator.finish_tick(Vec::new())?;
        self.coordinator.commit();
        if let Some(seed) = borders {
            self.coordinator.move_borders(&random_borders(seed, &self.wires.config));
        }
        self.wires.stir(&mut self.coordinator);
        Ok(tick)
    }

    pub fn query(&mut self, queries: &[Query]) -> Result<Answers, Error> {
        self.coordinator.begin_queries(queries);
        self.wires.await_answers(&mut self.coordinator);
        self.coordinator.finish_queries()
    }
}

/// The space and the cell at which each band but the first begins. Some bands may be left empty.
fn random_borders(seed: u64, config: &Config) -> Vec<(u32, Gid)> {
    let (mut rng, grid) = (Rng::with_seed(seed), config.grid());
    let unit = if rng.bool() { grid.cells_x() } else { 1 };
    let border = |_| {
        let space = rng.choice([0, 0, 0, 0, 0, 1, 2, u32::MAX]).unwrap();
        (space, Gid(rng.u32(..grid.cells_x() * grid.cells_y() / unit) * unit))
    };
    let mut borders: Vec<_> = (1..config.bands()).map(border).collect();
    borders.sort_unstable();
    borders
}
