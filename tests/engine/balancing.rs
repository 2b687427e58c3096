//! How the load is shared among the bands. That this changes no event is tested on random worlds.

use crate::support::{config, start, tick};
use ninegrid::{Batch, BlockingEngine, Config, Grid, Properties, View};

/// Has watchers step to and fro at `home`, and gives the bands' entities after each tick.
fn shares(
    config: Config,
    count: u64,
    home: impl Fn(u64) -> ([f32; 2], u32),
) -> impl Iterator<Item = Vec<usize>> {
    let (engine, mut batch) = (start(config.with_report_moves(true)), Batch::new());
    for id in 0..count {
        let seeing = Properties::new().with_view(View::Radius(10.0)).with_space(home(id).1);
        batch.add_with(id, home(id).0, seeing);
    }
    (1..=200).map(move |step| {
        engine.tick(&mut batch).unwrap();
        for id in 0..count {
            let ([x, y], _) = home(id);
            batch.move_to(id, [x + (step % 2) as f32, y]);
        }
        entities(&engine)
    })
}

fn entities(engine: &BlockingEngine) -> Vec<usize> {
    let bands = engine.stats().unwrap().bands;
    assert!(bands.iter().flat_map(|band| band.rows.clone()).eq(0..engine.grid().cells_y()));
    bands.iter().map(|band| band.entities).collect()
}

fn is_even(shares: Vec<usize>) -> bool {
    let mean = shares.iter().sum::<usize>() / shares.len();
    shares.iter().all(|share| (mean / 2..=mean * 3 / 2).contains(share))
}

/// Everyone is in the lowest tenth of the rows.
fn coast(balance: bool) -> impl Iterator<Item = Vec<usize>> {
    let grid = Grid::new(0.0..1000.0, 100, 0.0..2000.0, 200).unwrap();
    let home = |id| ([(id % 100 * 10) as f32, (id / 100 * 4) as f32], 0);
    shares(Config::new(grid).with_bands(2).with_balance(balance), 5000, home)
}

#[test]
fn a_border_moves_into_the_crowd() {
    assert!(coast(true).any(is_even));
}

#[test]
fn without_balancing_borders_stay() {
    assert!(coast(false).take(20).all(|shares| shares == [5000, 0]));
}

#[test]
fn a_crowd_in_one_row_is_shared_among_more_bands_than_there_are_rows() {
    let grid = Grid::new(0.0..4000.0, 400, 0.0..20.0, 2).unwrap();
    let home = |id| ([(id / 2) as f32, (11 + id % 2) as f32], 0);
    assert!(shares(Config::new(grid).with_bands(4), 5000, home).any(is_even));
}

/// A hundred spaces, each with twenty entities in the first row.
fn instances(config: Config) -> impl Iterator<Item = Vec<usize>> {
    shares(config, 2000, |id| ([5.0, 5.0], 1 + id as u32 / 20))
}

#[test]
fn instances_on_one_spot_are_shared_among_the_bands() {
    assert!(instances(config().with_bands(3)).any(is_even));
}

#[test]
fn without_balancing_instances_go_by_their_rows() {
    assert!(instances(config().with_balance(false)).take(20).all(|shares| shares == [2000, 0]));
}

#[test]
fn an_instance_that_has_all_the_work_is_cut_by_rows() {
    let grid = Grid::new(0.0..100.0, 1, 0.0..10_000.0, 100).unwrap();
    let home = |id| ([5.0, (4000 + id) as f32], 7);
    assert!(shares(Config::new(grid).with_bands(2), 2000, home).any(is_even));
}

#[test]
fn a_border_does_not_chase_one_walker() {
    let engine = start(config().with_report_moves(true));
    let (seeing, mut batch) = (Properties::new().with_view(View::Radius(10.0)), Batch::new());
    for id in 0..10_000 {
        batch.add_with(id, [(id % 100 * 10) as f32, (id / 100 * 10) as f32], seeing);
    }
    engine.apply(&mut batch).unwrap();
    let share_after = |step| {
        engine.move_to(0, [(50 + step % 2) as f32, 450.0]).unwrap();
        tick(&engine);
        entities(&engine)
    };
    let shares: Vec<_> = (0..100).map(share_after).collect();
    assert!(shares[20..].iter().all(|share| *share == shares[20]), "{shares:?}");
}
