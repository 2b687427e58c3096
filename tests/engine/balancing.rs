//! How the load is shared among the bands. That this changes no event is tested on random worlds.

use crate::support::{config, start, tick};
use ninegrid::{Batch, BlockingEngine, Config, Grid, Properties, View};

/// The first band's entities after each tick, with everyone in the lowest tenth of the rows.
fn first_bands_share(balance: bool) -> Vec<usize> {
    let grid = Grid::new(0.0..1000.0, 100, 0.0..2000.0, 200).unwrap();
    let (engine, mut batch) =
        (start(Config::new(grid).with_bands(2).with_balance(balance)), Batch::new());
    let at = |id: u64, step: u64| [(id % 200 * 5 + step % 2) as f32, (id / 200 * 2) as f32];
    (0..20_000).for_each(|id| {
        _ = batch.add_with(id, at(id, 0), Properties::new().with_view(View::Radius(10.0)))
    });
    let step = |step| {
        engine.tick(&mut batch).unwrap();
        (0..20_000).for_each(|id| _ = batch.move_to(id, at(id, step)));
        engine.stats().unwrap().bands[0].entities
    };
    (1..=20).map(step).collect()
}

#[test]
fn a_border_walks_into_the_crowd_a_row_at_a_time() {
    let shares = first_bands_share(true);
    assert!(shares.iter().any(|share| (9_000..=11_000).contains(share)), "{shares:?}");
    assert!(shares.windows(2).all(|pair| pair[0].abs_diff(pair[1]) <= 1_000), "{shares:?}");
}

#[test]
fn a_crowd_in_one_row_is_shared_among_the_bands() {
    let grid = Grid::new(0.0..4000.0, 400, 0.0..80.0, 8).unwrap();
    let config = Config::new(grid).with_bands(4).with_report_moves(true);
    let (engine, mut batch) = (start(config), Batch::new());
    let at = |id: u64, step: u64| [(id / 3 + step % 2) as f32, (71 + id % 3) as f32];
    let seeing = Properties::new().with_view(View::Radius(10.0));
    (0..10_000).for_each(|id| _ = batch.add_with(id, at(id, 0), seeing));
    let is_shared_after = |step| {
        engine.tick(&mut batch).unwrap();
        (0..10_000).for_each(|id| _ = batch.move_to(id, at(id, step)));
        let bands = engine.stats().unwrap().bands;
        assert!(bands.iter().flat_map(|band| band.rows.clone()).eq(0..8), "{bands:?}");
        bands.iter().all(|band| (1_000..=4_000).contains(&band.entities))
    };
    assert!((1..=100).any(is_shared_after), "{:?}", engine.stats());
}

#[test]
fn a_border_tires_of_chasing_one_walker() {
    let grid = Grid::new(0.0..1000.0, 10, 0.0..1000.0, 20).unwrap();
    let config = Config::new(grid).with_bands(2).with_report_moves(true);
    let (engine, mut batch) = (start(config), Batch::new());
    let seeing = Properties::new().with_view(View::Radius(10.0));
    for id in 0..10_000 {
        batch.add_with(id, [(id % 100 * 10) as f32, (id / 100 * 10) as f32], seeing);
    }
    let share_after = |step| {
        engine.tick(&mut batch).unwrap();
        batch.move_to(0, [(step % 2) as f32, 425.0]);
        engine.stats().unwrap().bands[0].entities
    };
    let shares: Vec<_> = (0..300).map(share_after).collect();
    let moves = shares[100..].windows(2).filter(|pair| pair[0] != pair[1]).count();
    assert!(moves < 50, "{shares:?}");
}

#[test]
fn without_balancing_borders_stay() {
    assert_eq!(first_bands_share(false), [20_000; 20]);
}

/// Each band's entities, once it has had a tick to act on the last.
fn shares(engine: &BlockingEngine) -> Vec<usize> {
    (0..2).for_each(|_| _ = tick(engine));
    engine.stats().unwrap().bands.iter().map(|band| band.entities).collect()
}

/// A hundred spaces, each with two entities in the first row.
fn with_instances(config: Config) -> BlockingEngine {
    let (engine, mut batch) = (start(config), Batch::new());
    for id in 0..200 {
        batch.add_with(id, [5.0, 5.0], Properties::new().with_space(1 + id as u32 / 2));
    }
    engine.apply(&mut batch).unwrap();
    engine
}

#[test]
fn instances_on_one_spot_are_shared_among_the_bands() {
    let shares = shares(&with_instances(config().with_bands(5)));
    assert!(shares.iter().all(|share| (36..=44).contains(share)), "{shares:?}");
}

#[test]
fn without_balancing_instances_go_by_their_rows() {
    assert_eq!(shares(&with_instances(config().with_balance(false))), [200, 0]);
}

#[test]
fn an_instance_is_cut_by_rows_for_as_long_as_it_is_large() {
    // A grid of two rows leaves the border no choice.
    let grid = Grid::new(0.0..100.0, 1, 0.0..200.0, 2).unwrap();
    let engine = with_instances(Config::new(grid).with_bands(2));
    let before = shares(&engine);
    let mut gains_with = {
        let mut members = 0;
        move |wanted: u64| {
            for n in members..wanted {
                let at = [5.0, 50.0 + 100.0 * (n % 2) as f32];
                engine.add_with(1000 + n, at, Properties::new().with_space(777)).unwrap();
            }
            (wanted..members).for_each(|n| engine.remove(1000 + n).unwrap());
            members = wanted;
            (0..64).for_each(|_| _ = tick(&engine));
            let now = shares(&engine);
            let gains = [now[0] - before[0], now[1] - before[1]];
            [gains[0].min(gains[1]), gains[0].max(gains[1])]
        }
    };
    assert_eq!([10, 100, 4].map(&mut gains_with), [[0, 10], [50, 50], [0, 4]]);
}

#[test]
fn an_instance_that_has_most_of_the_work_is_cut_by_rows() {
    let grid = Grid::new(0.0..100.0, 1, 0.0..10_000.0, 100).unwrap();
    let config = Config::new(grid).with_bands(2).with_report_moves(true);
    let (engine, mut batch) = (start(config), Batch::new());
    for id in 1000..21_000 {
        batch.add_with(id, [5.0, (id % 10_000) as f32], Properties::new().with_view(View::None));
    }
    let at = |id: u64, step: u64| [(step % 2) as f32, (4800 + id % 400) as f32];
    let fighter = Properties::new().with_view(View::Radius(100.0)).with_space(1);
    (0..800).for_each(|id| _ = batch.add_with(id, at(id, 0), fighter));
    for step in 1..=10 {
        engine.tick(&mut batch).unwrap();
        (0..800).for_each(|id| _ = batch.move_to(id, at(id, step)));
    }
    let first = &engine.stats().unwrap().bands[0];
    let fighters = first.entities - 200 * first.rows.len();
    assert!((1..800).contains(&fighters), "{first:?}");
}
