//! Plays a standard scene on hosts, and checks its digest.

use crate::{
    cluster::wait_for,
    sabotage::Saboteur,
    scene::{CELL, Command, RADIUS, Scene, mix},
};
use ninegrid::{Batch, BlockingEngine, Config, Grid, Nats, Properties, View};

/// A deadline that no healthy host misses, however loaded the machine.
pub const PATIENT_MS: u32 = 60_000;

/// A deadline for tests that wait for it to pass.
pub const BRISK_MS: u32 = 1500;

pub const CELLS: View = View::Cells(1);
pub const CIRCLE: View = View::Radius(RADIUS);

/// After 10 ticks with seed 0: with [`CELLS`], and with [`CIRCLE`].
pub const DIGESTS: [(&str, [u64; 2]); 7] = [
    ("small", [0xebb79157475abd80, 0x87de86b1674a5157]),
    ("open", [0x2a8b9d49b81b9c73, 0xbb36e5c0b1b0d6b4]),
    ("siege", [0x4d32a1c174957520, 0x59ee5a8f3a835338]),
    ("churn", [0x5d3ae34559eb1fe9, 0xfd9a567c886853a0]),
    ("coast", [0x6c534246eaf64b41, 0x21cb99ccb7c765c3]),
    ("realm", [0x9c33f3a485fe3d58, 0x643bd7b1daccadac]),
    ("million", [0xe8e624a29565d721, 0x293e3f28f4b60346]),
];

pub fn nats(url: &str, deadline_ms: u32) -> Nats {
    Nats::new(url).with_deadline_ms(deadline_ms)
}

pub fn tiny_world(nats: Nats) -> Config {
    Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5).unwrap()).with_nats(nats)
}

/// Where the bands run, sorted and joined by spaces.
pub fn placement(engine: &BlockingEngine) -> String {
    let bands = engine.stats().unwrap().bands.into_iter();
    let mut hosts: Vec<_> = bands.map(|band| band.host.unwrap_or("local".into())).collect();
    hosts.sort();
    hosts.join(" ")
}

/// A scene on four bands.
pub struct Play {
    pub engine: BlockingEngine,
    pub saboteur: Saboteur,
    scene: Scene,
    view: View,
    next_step: u64,
    digest: u64,
    expected: u64,
}

impl Play {
    pub fn start(name: &str, view: View, nats: Nats) -> Self {
        let scene = Scene::named(name, 0).unwrap();
        let (side, cells) = (scene.side as f32, (scene.side as f32 / CELL) as u32);
        let config = Config::new(Grid::new(0.0..side, cells, 0.0..side, cells).unwrap());
        let saboteur = Saboteur::new();
        let engine =
            BlockingEngine::start(saboteur.mark(config).with_bands(4).with_nats(nats)).unwrap();
        let (_, digests) = DIGESTS.into_iter().find(|known| known.0 == name).unwrap();
        let expected = digests[usize::from(view == CIRCLE)];
        Self { engine, saboteur, scene, view, next_step: 0, digest: 0, expected }
    }

    /// Starts once the hosts `a` and `b` have two bands each.
    pub fn on_both(name: &str, view: View, nats: Nats) -> Self {
        let play = Self::start(name, view, nats);
        play.idle_until("a a b b");
        play
    }

    /// Runs ticks without commands, which leave the digest alone, until the bands are so placed.
    #[track_caller]
    pub fn idle_until(&self, wanted: &str) {
        wait_for(wanted, || {
            assert_eq!(self.engine.tick(&mut Batch::new()).unwrap().changes().count(), 0);
            (placement(&self.engine) == wanted).then_some(())
        });
    }

    pub fn through(&mut self, last_step: u64) {
        for step in self.next_step..=last_step {
            let mut batch = Batch::new();
            for command in self.scene.commands(step) {
                match command {
                    Command::Add { id, at, watches } => {
                        let view = if watches { self.view } else { View::None };
                        batch.add_with(id, at, Properties::new().with_view(view))
                    }
                    Command::Move { id, to } => batch.move_to(id, to),
                    Command::Remove { id } => batch.remove(id),
                };
            }
            let tick = self.engine.tick(&mut batch).unwrap();
            for change in tick.changes().take_while(|_| step > 0) {
                for (kind, targets) in [(0, change.entered()), (1, change.left())] {
                    let watcher = mix(mix(2 * step + kind) ^ change.watcher());
                    let events = targets.iter().map(|target| mix(watcher ^ target));
                    self.digest = events.fold(self.digest, u64::wrapping_add);
                }
            }
        }
        self.next_step = last_step + 1;
    }

    pub fn restarts(&self) -> u64 {
        self.engine.stats().unwrap().band_restarts
    }

    /// Plays the remaining steps, and checks the digest.
    #[track_caller]
    pub fn finish(&mut self) {
        self.through(10);
        assert_eq!(format!("{:016x}", self.digest), format!("{:016x}", self.expected));
    }

    /// Also checks that the bands are on `hosts`, and that none ever failed.
    #[track_caller]
    pub fn finish_unharmed_on(&mut self, hosts: &str) {
        self.finish();
        assert_eq!((&*placement(&self.engine), self.restarts()), (hosts, 0));
    }
}
