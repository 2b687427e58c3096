//! What several test files need.

use crate::{
    oracle::{Events, Oracle, Question, Refusal},
    sabotage,
};
use ninegrid::{Answers, Batch, BlockingEngine, Config, Grid, Rejected, Tick};
use std::{
    io::{self, Write},
    panic,
    pin::{Pin, pin},
    sync::{Arc, Mutex, mpsc},
    task::{Context, Poll, Waker},
};

/// Runs `test` for `count` seeds, and names the one that fails. `NINEGRID_SEEDS=N` or `=FROM..TO`
/// picks others.
pub fn for_seeds(count: u64, test: impl Fn(u64)) {
    sabotage::install();
    let seeds = std::env::var("NINEGRID_SEEDS").map_or(0..count, |text| {
        let (from, to) = text.split_once("..").unwrap_or(("0", &text));
        from.parse().unwrap()..to.parse().unwrap()
    });
    for seed in seeds {
        let passed = panic::catch_unwind(panic::AssertUnwindSafe(|| test(seed))).is_ok();
        assert!(passed, "seed {seed} failed: repeat it with NINEGRID_SEEDS={seed}..{}", seed + 1);
    }
}

#[track_caller]
pub fn assert_same(actual: &Events, expected: &Events) {
    actual.assert_same(expected);
}

#[track_caller]
pub fn assert_rejected(actual: &[Rejected], expected: &[Refusal]) {
    let fits = |(actual, (index, reasons)): (&Rejected, &Refusal)| {
        actual.index == *index && reasons.contains(&actual.rejection.reason())
    };
    let is_same = actual.len() == expected.len() && actual.iter().zip(expected).all(fits);
    assert!(is_same, "rejected {actual:?}, not {expected:?}");
}

#[track_caller]
pub fn assert_answers(answers: &Answers, questions: &[Question], oracle: &Oracle) {
    assert_eq!((answers.len(), answers.tick()), (questions.len(), oracle.ticks()));
    for (&question, answer) in questions.iter().zip(answers.iter()) {
        oracle.assert_answer(question, answer);
    }
}

/// Ten cells by ten, of 100 units each, in two bands.
pub fn config() -> Config {
    Config::new(Grid::new(0.0..1000.0, 10, 0.0..1000.0, 10).unwrap()).with_bands(2)
}

pub fn start(config: Config) -> BlockingEngine {
    sabotage::install();
    BlockingEngine::start(config).unwrap()
}

pub fn tick(engine: &BlockingEngine) -> Tick {
    engine.tick(&mut Batch::new()).unwrap()
}

/// Starts a call, and leaves it unfinished unless its answer is there at once.
pub fn poll_once<F: Future>(future: Pin<&mut F>) -> Option<F::Output> {
    match future.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    }
}

/// Runs a tick to its end, and drops the future before it is polled again.
pub fn abandon_tick(engine: &BlockingEngine, mut batch: Batch) {
    let stall = Stall::new(engine);
    let mut call = pin!(engine.as_async().tick(&mut batch));
    assert!(poll_once(call.as_mut()).is_none());
    drop(stall);
    engine.stats().unwrap();
}

/// A file in memory, which its clones share.
#[derive(Clone, Default)]
pub struct Disk(Arc<Mutex<Vec<u8>>>);

impl Disk {
    pub fn bytes(&self) -> Vec<u8> {
        self.0.lock().unwrap().clone()
    }
}

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Stops the coordinator in its tracks until this is dropped.
pub struct Stall(#[expect(dead_code, reason = "it acts by being dropped")] mpsc::Sender<()>);

impl Stall {
    pub fn new(engine: &BlockingEngine) -> Self {
        Self::then(engine, || {})
    }

    /// The coordinator does `act` when it goes on.
    pub fn then(engine: &BlockingEngine, act: fn()) -> Self {
        let (release, released) = mpsc::channel();
        let released = Mutex::new(released);
        sabotage::on_coordinator(engine, move || {
            let _ = released.lock().unwrap().recv();
            act();
        });
        Self(release)
    }
}
