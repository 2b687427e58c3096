//! Band borders follow the load. That they change no event is tested on random worlds.

use crate::support::start;
use ninegrid::{Batch, Config, Grid, Properties, View};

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
fn without_balancing_borders_stay() {
    assert_eq!(first_bands_share(false), [20_000; 20]);
}
