//! Everything at once: concurrent callers, band panics, dropped futures and
//! restarts from snapshots, with every event checked against the oracle.
//!
//! The oracle has to know the order in which the engine took the calls. So a caller holds a lock
//! while it hands a call over, and lets go before it waits: several calls are in flight at a time.

use crate::{
    generator::Generator,
    oracle::{Events, Oracle},
    sabotage::Saboteur,
    support::{assert_answers, assert_same, for_seeds, poll_once},
};
use ninegrid::{Batch, BlockingEngine, Engine, Query, Snapshot, Subscription, Tick};
use std::{collections::BTreeMap, pin::Pin, sync::Mutex, thread, time::Duration};

struct Shared {
    random: Generator,
    oracle: Oracle,
    saboteur: Saboteur,
    /// By band. One more in a row would end the engine.
    kills_left: [u8; 5],
    /// What each tick must say, by number.
    expected: BTreeMap<u64, Events>,
    /// The numbers of the ticks that callers were given.
    received: Vec<u64>,
    rejections_due: usize,
    rejections_heard: usize,
}

impl Shared {
    fn batch(&mut self) -> Batch {
        let orders = self.random.orders(&mut self.oracle.clone());
        self.rejections_due += self.oracle.apply_all(&orders).len();
        orders.into_iter().collect()
    }

    fn receive(&mut self, tick: &Tick) {
        assert_same(&Events::from(tick), &self.expected[&tick.number()]);
        self.received.push(tick.number());
        self.rejections_heard += tick.rejected().len();
    }
}

/// A call that the engine has accepted.
struct InFlight<F: Future>(Result<F::Output, Pin<Box<F>>>);

impl<F: Future> InFlight<F> {
    fn start(future: F) -> Self {
        let mut future = Box::pin(future);
        Self(poll_once(future.as_mut()).ok_or(future))
    }

    /// Waits for the answer if `patient`, and otherwise drops the call unless it has one.
    fn end(self, patient: bool) -> Option<F::Output> {
        let runtime = || tokio::runtime::Builder::new_current_thread().build().unwrap();
        self.0.map_or_else(|future| patient.then(|| runtime().block_on(future)), Some)
    }
}

fn call(engine: &Engine, lock: &Mutex<Shared>) {
    let mut shared = lock.lock().unwrap();
    let rng = &mut shared.random.rng;
    let (kind, patient, band, count) =
        (rng.u8(..10), rng.u8(..3) > 0, rng.usize(..5), rng.u32(1..3));
    match kind {
        0 | 1 => engine.try_submit(&mut shared.batch()).unwrap(),
        2 | 3 => {
            let mut batch = shared.batch();
            let call = InFlight::start(engine.apply(&mut batch));
            drop(shared);
            let rejected = call.end(patient).map_or(0, |rejected| rejected.unwrap().len());
            lock.lock().unwrap().rejections_heard += rejected;
        }
        4 | 5 => {
            let questions: Vec<_> = (0..6).map(|_| shared.random.question()).collect();
            let call = InFlight::start(
                engine.query_batch(questions.iter().map(|&question| Query::from(question))),
            );
            let oracle = shared.oracle.clone();
            drop(shared);
            call.end(patient)
                .inspect(|answers| assert_answers(answers.as_ref().unwrap(), &questions, &oracle));
        }
        6..9 => {
            let mut batch = shared.batch();
            let mut call = Some(InFlight::start(engine.tick(&mut batch)));
            let hasty = call.take_if(|_| !patient && count == 1).and_then(|call| call.end(false));
            // Whether a new tick runs depends on who has dropped what, so the engine is asked.
            if engine.blocking().stats().unwrap().tick > shared.oracle.ticks() {
                let events = shared.oracle.tick();
                shared.expected.insert(events.number, events);
            }
            drop(shared);
            if let Some(tick) = hasty.or_else(|| call?.end(patient)) {
                lock.lock().unwrap().receive(&tick.unwrap());
            }
        }
        _ if shared.kills_left[band] == 0 => {}
        _ => {
            shared.kills_left[band] -= 1;
            shared.saboteur.kill_band(band, 1);
        }
    }
}

/// Checks the ticks that a subscriber has got, and counts them.
fn drain(subscription: &mut Subscription, shared: &Shared) -> usize {
    let ticks = std::iter::from_fn(|| subscription.recv_timeout(Duration::ZERO).unwrap());
    ticks.inspect(|tick| assert_same(&Events::from(tick), &shared.expected[&tick.number()])).count()
}

#[test]
fn no_fault_loses_repeats_or_changes_an_event() {
    for_seeds(100, |seed| {
        let random = Generator::new(seed + (5 << 32), 25);
        let saboteur = Saboteur::new();
        let (config, oracle) =
            (saboteur.mark(random.setup.config()), Oracle::new(random.setup.clone()));
        let (expected, received) = Default::default();
        let mut lock = Mutex::new(Shared {
            random,
            oracle,
            saboteur,
            kills_left: [3; 5],
            expected,
            received,
            rejections_due: 0,
            rejections_heard: 0,
        });
        let (mut engine, mut published) =
            (BlockingEngine::start(config.clone().with_bands(3)).unwrap(), 0);
        for _ in 0..2 {
            let mut subscription = engine.subscribe(64).unwrap();
            thread::scope(|scope| {
                (0..3).for_each(|_| {
                    _ = scope.spawn(|| (0..12).for_each(|_| call(engine.as_async(), &lock)))
                });
            });
            let (shared, bytes) = (lock.get_mut().unwrap(), engine.snapshot().unwrap().to_bytes());
            published += drain(&mut subscription, shared);
            engine.shutdown().unwrap();
            let config = config.clone().with_bands(shared.random.rng.usize(1..6));
            engine =
                BlockingEngine::restore(config, Snapshot::from_bytes(&bytes).unwrap()).unwrap();
        }

        let shared = lock.get_mut().unwrap();
        assert_eq!(published, shared.expected.len());
        let last = shared.oracle.tick();
        shared.expected.insert(last.number, last);
        while shared.received.len() < shared.expected.len() {
            shared.receive(&engine.tick(&mut Batch::new()).unwrap());
        }
        shared.received.sort_unstable();
        assert!(
            shared.received.iter().eq(shared.expected.keys()),
            "callers got {:?}",
            shared.received
        );
        assert_eq!(shared.rejections_heard, shared.rejections_due);
    });
}
