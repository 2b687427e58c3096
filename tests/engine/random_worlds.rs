//! Random worlds, band counts and commands, against the oracle.

use crate::{
    generator::Generator,
    oracle::{Events, Oracle},
    support::{assert_answers, assert_same, for_seeds},
};
use ninegrid::{
    Batch, BlockingEngine, Error, Snapshot,
    internals::{Fault, VectorPath},
};

struct Run {
    random: Generator,
    oracle: Oracle,
    engine: BlockingEngine,
    max_events: u64,
}

impl Run {
    fn new(mut random: Generator, max_events: u64) -> Self {
        let config = random
            .setup
            .config()
            .with_bands(random.rng.usize(1..7))
            .with_max_events_per_tick(max_events);
        let engine = BlockingEngine::start(config).unwrap();
        // Left alone, a space of a world this small is seldom folded for long.
        if random.rng.bool() {
            engine.inject(Fault::UnfoldOnly(vec![])).unwrap();
        }
        Self { oracle: Oracle::new(random.setup.clone()), random, engine, max_events }
    }

    fn command(&mut self) {
        let (mut batch, mut expected) = (Batch::new(), Vec::new());
        for (index, id) in self.random.turn().into_iter().enumerate() {
            let order = self.random.order_for(id, &self.oracle);
            expected.extend(self.oracle.apply(order).err().map(|reason| (index, id, reason)));
            batch.push(order.into());
        }
        let rejected = self.engine.apply(&mut batch).unwrap();
        let rejected: Vec<_> =
            rejected.iter().map(|r| (r.index, r.id, r.rejection.reason())).collect();
        assert_eq!(rejected, expected);
    }

    fn ask(&mut self) {
        let questions: Vec<_> =
            (0..self.random.rng.usize(..12)).map(|_| self.random.question()).collect();
        match self.engine.query_batch(questions.iter().map(|&question| question.into())) {
            Err(Error::AnswerTooLarge { limit, .. }) if limit < 1000 => {}
            answers => assert_answers(&answers.unwrap(), &questions, &self.oracle),
        }
        let id = self.random.id();
        let expected =
            self.oracle.entities.get(&id).map(|e| (e.at, self.oracle.gid(e), e.properties));
        assert_eq!(self.engine.get(id).ok().map(|e| (e.position, e.gid, e.properties)), expected);
    }

    fn tick(&mut self) {
        let mut ticked = self.oracle.clone();
        let (expected, actual) = (ticked.tick(), self.engine.tick(&mut Batch::new()));
        if expected.count() > self.max_events {
            return assert!(matches!(actual, Err(Error::TooManyEvents { .. })), "{actual:?}");
        }
        assert_same(&Events::from(&actual.unwrap()), &expected);
        self.oracle = ticked;
    }

    fn move_borders(&mut self) {
        let mut rows: Vec<_> =
            (0..6).map(|_| self.random.rng.u32(..self.random.setup.y.cells)).collect();
        rows.truncate(self.engine.stats().unwrap().bands.len() - 1);
        rows.sort_unstable();

        let faults = [Fault::MoveBorders(rows), self.random.unfolding()];
        for fault in &faults[self.random.rng.choice([0..1, 0..1, 0..2, 1..2]).unwrap()] {
            self.engine.inject(fault.clone()).unwrap();
        }
    }

    fn restore(&mut self) {
        let snapshot = Snapshot::from_bytes(&self.engine.snapshot().unwrap().to_bytes()).unwrap();
        let config = snapshot
            .config()
            .with_bands(self.random.rng.usize(1..7))
            .with_max_events_per_tick(self.max_events);
        self.engine = BlockingEngine::restore(config, snapshot).unwrap();
    }

    fn play(&mut self, steps: usize, disturb: fn(&mut Self)) {
        for _ in 0..steps {
            match self.random.rng.u8(..10) {
                0..4 => self.command(),
                4..7 => self.tick(),
                7..9 => self.ask(),
                _ => disturb(self),
            }
        }
        self.engine.shutdown().unwrap();
    }
}

const PLENTY: u64 = 1 << 24;

#[test]
fn every_vector_path_agrees_with_the_oracle() {
    for_seeds(150, |seed| {
        for path in VectorPath::available() {
            let mut run = Run::new(Generator::new(seed, 60), PLENTY);
            run.engine.inject(Fault::UseVectorPath(path)).unwrap();
            run.play(60, |run| {
                assert_same(&Events::from(&run.engine.picture().unwrap()), &run.oracle.picture())
            });
        }
    });
}

#[test]
fn crowded_worlds_agree_with_the_oracle() {
    for_seeds(12, |seed| Run::new(Generator::new(!seed, 400), PLENTY).play(30, Run::move_borders));
}

#[test]
fn moving_borders_change_no_event() {
    for_seeds(200, |seed| {
        Run::new(Generator::new(seed + (1 << 32), 50), PLENTY).play(80, Run::move_borders)
    });
}

#[test]
fn a_restored_engine_gives_the_same_events() {
    for_seeds(150, |seed| {
        Run::new(Generator::new(seed + (2 << 32), 40), PLENTY).play(70, Run::restore)
    });
}

#[test]
fn band_panics_change_no_answer() {
    for_seeds(150, |seed| {
        Run::new(Generator::new(seed + (3 << 32), 40), PLENTY).play(70, |run| {
            let rng = &mut run.random.rng;
            let (band, times, messages) = (rng.usize(..6), rng.u32(1..3), rng.u32(..6));
            match rng.u8(..3) {
                0 => run.engine.inject(Fault::PanicMidTick { band, times }).unwrap(),
                1 => run.engine.inject(Fault::PanicAfter { band, messages }).unwrap(),
                _ => run.move_borders(),
            }
        });
    });
}

#[test]
fn a_tick_is_refused_exactly_when_it_has_too_many_events_and_its_changes_stay_pending() {
    for_seeds(150, |seed| {
        Run::new(Generator::new(seed + (4 << 32), 25), 1 + seed % 150).play(80, Run::move_borders)
    });
}

/// Enough to a cell for the paths that only crowds take.
#[test]
fn dense_worlds_agree_with_the_oracle() {
    for_seeds(40, |seed| {
        Run::new(Generator::dense(seed + (5 << 32)), PLENTY).play(24, Run::move_borders)
    });
}

/// Views and queries over thousands of cells, with now a few far watchers and now many.
#[test]
fn vast_worlds_agree_with_the_oracle() {
    for_seeds(100, |seed| {
        Run::new(Generator::vast(seed + (6 << 32)), PLENTY).play(60, Run::move_borders)
    });
}
