//! Which threads do the work changes no result. A large batch is shared among the engine's threads, and a
//! small world's tick stays on the caller's.

use crate::{
    generator::Generator,
    oracle::{Events, Oracle},
    sabotage::Saboteur,
    support::{assert_rejected, assert_same, config, for_seeds, start, tick},
};
use ninegrid::{Batch, BlockingEngine, Config, Error, Grid, InlineEngine, Properties, View};
use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};
use tracing::{Subscriber, span};
use tracing_subscriber::{Layer, layer::Context, prelude::*};

#[test]
fn a_large_batch_gives_the_same_on_many_threads_as_on_one() {
    const COUNT: u64 = 20_000;
    let grid = Grid::new(0.0..4000.0, 200, 0.0..4000.0, 200).unwrap();
    let config = Config::new(grid).with_report_moves(true).with_bands(4);
    let (threads, mut inline) = (start(config.clone()), InlineEngine::start(config).unwrap());
    let mut rng = fastrand::Rng::with_seed(1);
    let mut places: Vec<_> = (0..COUNT).map(|_| [(); 2].map(|()| 4000.0 * rng.f32())).collect();
    let mut batch = Batch::new();
    for (id, &at) in (0..).zip(&places) {
        let view = if id % 3 == 0 { View::Cells(1) } else { View::Radius(25.0) };
        batch.add_with(id, at, Properties::new().with_view(view));
    }
    for round in 0..8 {
        let expected = inline.tick(&mut batch.clone()).unwrap();
        let actual = threads.tick(&mut batch).unwrap();
        assert_same(&Events::from(&actual), &Events::from(&expected));
        assert_eq!(actual.rejected(), expected.rejected());
        assert!(actual.enters() > 0 && actual.rejected().is_empty() == (round == 0));
        // Some move twice, and some while they are gone.
        for step in 0..COUNT {
            let id = rng.u64(..COUNT);
            let at = &mut places[id as usize];
            *at = at.map(|it| (it + 10.0 * rng.f32() - 5.0).clamp(0.0, 3999.0));
            match rng.u16(..500) {
                0 => batch.move_to(COUNT + id, *at),
                1 => batch.move_to(id, [f32::NAN, 0.0]),
                2..100 if step < 500 => batch.remove(id),
                100..400 if step < 500 && round % 2 == 1 => batch.add(id, *at),
                _ => batch.move_to(id, *at),
            };
        }
    }
}

/// Ticks until the engine has found its world so small that a tick runs on this thread.
fn tick_until_it_stays_here(engine: &BlockingEngine) {
    struct Ticked(Arc<AtomicBool>);
    impl<S: Subscriber> Layer<S> for Ticked {
        fn on_new_span(&self, span: &span::Attributes, _: &span::Id, _: Context<S>) {
            self.0.fetch_or(span.metadata().name() == "tick", Ordering::Relaxed);
        }
    }
    let here = Arc::new(AtomicBool::new(false));
    let _listening = tracing_subscriber::registry().with(Ticked(here.clone())).set_default();
    let stays = |_| tick(engine).enters() == 0 && here.load(Ordering::Relaxed);
    assert!((0..100_000).any(stays), "every tick crossed to another thread");
}

fn small_world(saboteur: &Saboteur) -> BlockingEngine {
    let engine = start(saboteur.mark(Config::new(config().grid().clone())));
    tick_until_it_stays_here(&engine);
    engine
}

#[test]
fn small_worlds_agree_with_the_oracle_whichever_thread_takes_each_call() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    for_seeds(30, |seed| {
        let mut random = Generator::new(seed + (2 << 32), 12);
        let (engine, mut oracle) =
            (start(random.setup.config()), Oracle::new(random.setup.clone()));
        tick_until_it_stays_here(&engine);
        (0..tick(&engine).number()).for_each(|_| drop(oracle.tick()));
        for _ in 0..20 {
            let orders = random.orders(&mut oracle.clone());
            let rejected = oracle.apply_all(&orders);
            let mut batch = orders.into_iter().collect();
            let tick = match random.rng.u8(..4) {
                0 => runtime.block_on(engine.as_async().tick(&mut batch)).unwrap(),
                _ => engine.tick(&mut batch).unwrap(),
            };
            assert_rejected(tick.rejected(), &rejected);
            assert_same(&Events::from(&tick), &oracle.tick());
        }
    });
}

#[test]
fn callers_on_several_threads_each_get_a_tick_of_their_own() {
    let engine = small_world(&Saboteur::new());
    let first = tick(&engine).number() + 1;
    let play = || (0..300).map(|_| tick(&engine).number()).collect::<Vec<_>>();
    let mut numbers: Vec<_> = thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(play)).into_iter().flat_map(|it| it.join().unwrap()).collect()
    });
    numbers.sort_unstable();
    assert!(numbers.into_iter().eq(first..first + 1200));
}

#[test]
fn a_band_that_panics_on_the_callers_thread_is_rebuilt_or_ends_the_engine() {
    let saboteur = Saboteur::new();
    let engine = small_world(&saboteur);
    saboteur.kill_band(0, 2);
    let ticked = engine.tick(Batch::new().add(1, [5.0, 5.0]).add(2, [6.0, 6.0])).unwrap();
    assert_eq!((ticked.enters(), engine.stats().unwrap().band_restarts), (2, 2));

    tick_until_it_stays_here(&engine);
    saboteur.kill_band(0, 4);
    let failed = engine.tick(Batch::new().remove(1)).unwrap_err();
    assert_eq!(failed.to_string(), "the engine failed: band 0 failed 4 times in a row");
    assert!(matches!(engine.shutdown(), Err(Error::Failed { .. })));
}

#[test]
fn a_small_world_takes_no_call_after_its_shutdown() {
    let engine = small_world(&Saboteur::new());
    engine.shutdown().unwrap();
    assert!(matches!(engine.tick(&mut Batch::new()), Err(Error::Stopped)));
}
